//! The preloader: a second thread that builds the boot loader's classes ahead of the program, and takes their page
//! faults. It follows a class list, which is the order in which an earlier run needed them. Then it gets the
//! register code of the methods that ran there.
//!
//! A class list holds only names and positions, and a class is published only when the program asks for it. So a list that is out of
//! date costs time and nothing else.

use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use crate::cache::{self, Scope};
use crate::class::{self, Class, Method, prepared};
use crate::classfile::{Reader, Writer};
use crate::{code, heap};

const NAME: &str = "itinerary";
const MOST_CLASSES: usize = 4096;
/// When the program has caught up, the preloader leaves it this many classes, so that neither waits for the other.
const LEAD: usize = 24;

/// The length of the class list that the cache has for this run, and whose list that is.
static KNOWN: Mutex<Option<(Scope, usize)>> = Mutex::new(None);

/// Starts the preloader on this program's class list, or else on the part that all programs have in common. In that case
/// it starts again if the program turns out to have run under another name.
pub fn start() {
    if follow(Scope::Program).is_none() {
        follow(Scope::Jdk);
        cache::events::RELATIVE_FOUND.subscribe(|| {
            if !matches!(*KNOWN.lock(), Some((Scope::Program, _))) {
                follow(Scope::Program);
            }
        });
    }
}

/// A class, and the positions of those of its methods that ran.
struct Stop {
    name: &'static [u8],
    methods: &'static [u8],
}

fn follow(scope: Scope) -> Option<()> {
    let stop = |reader: &mut Reader<'static>| Some(Stop { name: reader.bytes()?, methods: reader.bytes()? });
    let stops = Reader::new(cache::load(scope, NAME)?.leak()).list(stop)?;
    *KNOWN.lock() = Some((scope, stops.len()));
    if !stops.is_empty() && heap::processor_count() > 1 {
        prepared::expect(stops.iter().map(|stop| stop.name));
        // Without the thread, each class is built when it is needed.
        let _ = std::thread::Builder::new().name("preloader".into()).spawn(move || preload(&stops));
    }
    Some(())
}

fn preload(stops: &[Stop]) {
    let mut next = 0;
    while let Some(stop) = stops.get(next) {
        prepared::prepare(stop.name);
        next += 1;
        if prepared::is_caught_up() {
            next += LEAD;
        }
    }
    for stop in stops.iter().filter(|stop| !stop.methods.is_empty()) {
        let Some(class) = prepared::prepare(stop.name) else { continue };
        let positions = stop.methods.as_chunks().0.iter().map(|&bytes| u16::from_be_bytes(bytes));
        for method in positions.filter_map(|position| class.methods().get(usize::from(position))) {
            code::prepare_body(method);
        }
    }
}

/// The positions of the methods that have register code and were called.
fn methods_run(class: &Class) -> Vec<u8> {
    let has_run = |method: &Method| !method.is_native() && method.code.granted.load(Relaxed) > 0;
    let positions = (0..=u16::MAX).zip(class.methods()).filter(|(_, method)| has_run(method));
    positions.take(usize::from(u16::MAX) / 2).flat_map(|(position, _)| position.to_be_bytes()).collect()
}

/// Stores this run's class list, unless the cache has one that is about as long.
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
    let store = |scope, classes: &[&Class]| {
        let mut writer = Writer::default();
        writer.list(classes, |writer, class| {
            writer.bytes(class.name());
            writer.bytes(&if scope == Scope::Program { methods_run(class) } else { Vec::new() });
        });
        cache::store(scope, NAME, &writer.0);
    };
    let known = *KNOWN.lock();
    if known.is_none() && super::archive::is_default() {
        store(Scope::Jdk, &classes[..common.unwrap_or(classes.len())]);
    }
    if known.is_none_or(|(_, length)| classes.len().abs_diff(length) > length / 50) {
        store(Scope::Program, &classes);
        *KNOWN.lock() = Some((Scope::Program, classes.len()));
    }
}
