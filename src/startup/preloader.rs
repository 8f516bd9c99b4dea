//! The preloader: a second thread that goes ahead of the program through the JDK's classes, and takes their page faults.
//! It follows an *itinerary*, which lists classes and methods in the order in which an earlier run first needed them. It
//! builds each class, gets each method's register code, and resolves the constants which that code names.
//!
//! An itinerary holds only names and positions, and a class is published only when the program asks for it. So one that is
//! out of date costs time and nothing else.

use parking_lot::Mutex;

use crate::cache::{self, Scope};
use crate::class::{self, Class, Loader, prepared};
use crate::classfile::{Reader, Writer};
use crate::{code, heap};

const NAME: &str = "itinerary";
const MOST_CLASSES: usize = 4096;
/// When the program has caught up, the preloader leaves it this many methods, so that neither waits for the other.
const LEAD: usize = 40;
/// About how many classes the VM loads before it runs any Java.
const EARLY_CLASSES: usize = 92;

/// The length of the itinerary that the cache has for this run, and whose itinerary that is.
static KNOWN: Mutex<Option<(Scope, usize)>> = Mutex::new(None);

struct Itinerary<'n> {
    classes: Vec<&'n [u8]>,
    stops: Vec<Stop>,
}

/// A method of an itinerary.
struct Stop {
    /// The position of its class in the itinerary.
    class: u16,
    /// Its own position in that class.
    method: u16,
    /// As [`code::usage_of`] gave it.
    unreached: u32,
}

impl<'n> Itinerary<'n> {
    fn read(reader: &mut Reader<'n>) -> Option<Itinerary<'n>> {
        let stop =
            |reader: &mut Reader| Some(Stop { class: reader.u16()?, method: reader.u16()?, unreached: reader.u32()? });
        Some(Itinerary { classes: reader.list(Reader::bytes)?, stops: reader.list(stop)? })
    }

    fn store(&self, scope: Scope) {
        let mut writer = Writer::default();
        writer.list(&self.classes, |writer, name| writer.bytes(name));
        writer.list(&self.stops, |writer, stop| {
            writer.u16(stop.class);
            writer.u16(stop.method);
            writer.u32(stop.unreached);
        });
        cache::store(scope, NAME, &writer.0);
    }

    /// That of this run, as far as `classes` go.
    fn through(classes: &[&'n Class]) -> Itinerary<'n> {
        let mut used = Vec::new();
        for (number, class) in (0..=u16::MAX).zip(classes) {
            for (position, method) in (0..=u16::MAX).zip(class.methods()) {
                let stop = |unreached| Stop { class: number, method: position, unreached };
                used.extend(code::usage_of(method).map(|usage| (usage.rank, stop(usage.unreached))));
            }
        }
        used.sort_unstable_by_key(|&(rank, _)| rank);
        let stops = used.into_iter().map(|(_, stop)| stop).collect();
        Itinerary { classes: classes.iter().map(|class| class.name()).collect(), stops }
    }

    /// Its beginning, which needs only the first `count` classes.
    fn up_to(mut self, count: usize) -> Itinerary<'n> {
        self.classes.truncate(count);
        let end = self.stops.iter().position(|stop| usize::from(stop.class) >= count);
        self.stops.truncate(end.unwrap_or(self.stops.len()));
        self
    }

    fn follow(&self) {
        // The main thread needs these at once. So both threads build them, from opposite ends.
        self.build_classes((0..EARLY_CLASSES).rev().take_while(|&number| !self.is_loaded(number)));
        prepared::await_core_classes();
        // That it has caught up there says nothing about the rest.
        prepared::take_caught_up();

        let (mut next, mut built) = (0, EARLY_CLASSES);
        while let Some(stop) = self.stops.get(next) {
            let number = usize::from(stop.class);
            self.build_classes(built..number);
            let class = self.classes.get(number).and_then(|name| prepared::prepare(name));
            if let Some(method) = class.and_then(|class| class.methods().get(usize::from(stop.method))) {
                code::prepare_method(method, stop.unreached);
            }
            built = built.max(number);
            next += if prepared::take_caught_up() { LEAD } else { 1 };
        }
        self.build_classes(built..self.classes.len());
    }

    fn is_loaded(&self, number: usize) -> bool {
        self.classes.get(number).is_none_or(|name| Loader::boot().find_loaded(name).is_some())
    }

    fn build_classes(&self, numbers: impl Iterator<Item = usize>) {
        numbers.map_while(|number| self.classes.get(number)).for_each(|name| _ = prepared::prepare(name));
    }
}

/// Starts the preloader on this program's itinerary, or else on the part that all programs have in common. In that case
/// it starts again if the program turns out to have run under another name.
pub fn start() {
    if start_on(Scope::Program).is_none() {
        start_on(Scope::Jdk);
        cache::events::RELATIVE_FOUND.subscribe(|| {
            if !matches!(*KNOWN.lock(), Some((Scope::Program, _))) {
                start_on(Scope::Program);
            }
        });
    }
}

fn start_on(scope: Scope) -> Option<()> {
    let itinerary = Itinerary::read(&mut Reader::new(cache::load(scope, NAME)?.leak()))?;
    *KNOWN.lock() = Some((scope, itinerary.classes.len()));
    if !itinerary.classes.is_empty() && heap::processor_count() > 1 {
        prepared::expect(itinerary.classes.iter().copied());
        super::errands::send(move || itinerary.follow());
    }
    Some(())
}

/// Stores this run's itinerary, unless the cache has one that is about as long.
pub fn save() {
    if !cache::is_on(Scope::Jdk) {
        return;
    }
    let (mut classes, mut common) = (Vec::<&Class>::new(), None);
    class::for_each_class(|class| match class.file() {
        Some(_) if !class.is_boot() => _ = common.get_or_insert(classes.len()),
        Some(_) if !class.is_hidden() && class.module().is_named() && classes.len() < MOST_CLASSES => {
            classes.extend(class.permanent())
        }
        _ => {}
    });
    let (known, common) = (*KNOWN.lock(), common.unwrap_or(classes.len()));
    let is_about = |length: usize, count: usize| count.abs_diff(length) <= length / 50;
    if known.is_some_and(|(_, length)| is_about(length, classes.len())) {
        return;
    }
    let knows_start = known.is_some_and(|(scope, length)| scope == Scope::Jdk && is_about(length, common));
    let (stores_own, stores_start) = (cache::can_store(Scope::Program), !knows_start && super::archive::is_default());
    if stores_own || stores_start {
        let itinerary = Itinerary::through(&classes);
        itinerary.store(Scope::Program);
        if stores_start {
            itinerary.up_to(common).store(Scope::Jdk);
        }
    }
    *KNOWN.lock() = Some((Scope::Program, classes.len()));
}
