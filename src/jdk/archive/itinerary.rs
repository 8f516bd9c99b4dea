//! The order in which a program needs the JDK's classes and methods. On the next run a second thread, the scout, goes
//! through it ahead of the program: it builds the classes, translates the methods, and takes their page faults.
//!
//! An itinerary holds only names and positions, and the program is never shown what it does not ask for. So one that
//! no longer fits costs time and nothing else.

use std::sync::OnceLock;

use hashbrown::HashMap;

use super::encoding::{self, Writer};
use crate::cache::{self, Scope};
use crate::class::{self, Class};
use crate::classfile::Reader;
use crate::{code, heap};

const NAME: &str = "itinerary";
const MOST_CLASSES: usize = 4096;
/// In place of a method's position: the step is to build the class.
const NO_METHOD: u16 = u16::MAX;

/// A class's index, and a method's position in that class.
type Step = [u16; 2];

/// The number of steps in the itinerary that this run found.
static FOUND: OnceLock<usize> = OnceLock::new();

/// Starts the scout on this program's itinerary, or else on the part that all programs have in common.
pub fn follow() -> Option<()> {
    let blob = cache::load(Scope::Program, NAME).or_else(|| cache::load(Scope::Jdk, NAME))?;
    let reader = &mut Reader::new(blob.leak());
    let names = encoding::list(reader, encoding::bytes)?;
    let steps = encoding::list(reader, |reader| Some([reader.u16()?, reader.u16()?]))?;
    FOUND.get_or_init(|| steps.len());
    if heap::processor_count() > 1 {
        class::prepared::expect(&names);
        std::thread::Builder::new().name("scout".into()).spawn(move || scout(&names, &steps)).ok()?;
    }
    Some(())
}

fn scout(names: &[&[u8]], steps: &[Step]) {
    // The step that builds a class comes before those for its methods, and classes are numbered in that order.
    let mut classes = Vec::with_capacity(names.len());
    for &[class, position] in steps {
        if position == NO_METHOD {
            classes.push(names.get(usize::from(class)).and_then(|name| class::prepared::prepare(name)));
        } else if let Some(Some(class)) = classes.get(usize::from(class)) {
            class.methods().get(usize::from(position)).into_iter().for_each(code::prepared::prepare);
        }
    }
}

#[derive(Default)]
struct Itinerary {
    classes: Vec<&'static Class>,
    indices: HashMap<&'static Class, u16>,
    steps: Vec<Step>,
}

impl Itinerary {
    /// What this run has needed. The part for all programs ends at the first class that is not the JDK's own.
    fn of_this_run(scope: Scope) -> Itinerary {
        // Only classes that are never unloaded may be held on to.
        let mut loaded = Vec::new();
        class::for_each_class(|class| {
            if class.file().is_some() {
                loaded.push((class.is_boot() && !class.is_hidden() && class.module().is_named()).then_some(class));
            }
        });
        if scope == Scope::Jdk {
            loaded.truncate(loaded.iter().take_while(|class| class.is_some()).count());
        }
        let calls = code::prepared::first_calls().clone();
        let mut calls = calls.into_iter().peekable();
        let mut itinerary = Itinerary::default();
        for (earlier, class) in loaded.into_iter().enumerate() {
            class.into_iter().for_each(|class| itinerary.add_class(class));
            while let Some(call) = calls.next_if(|call| call.loaded_classes <= earlier + 1) {
                let step = itinerary.indices.get(call.method.class).zip(call.method.position());
                itinerary.steps.extend(step.map(|(&class, position)| [class, position as u16]));
            }
        }
        itinerary
    }

    fn add_class(&mut self, class: &'static Class) {
        if self.classes.len() < MOST_CLASSES {
            let index = self.classes.len() as u16;
            self.classes.push(class);
            self.indices.insert(class, index);
            self.steps.push([index, NO_METHOD]);
        }
    }

    fn store(&self, scope: Scope) {
        let mut writer = Writer::default();
        writer.list(&self.classes, |writer, class| writer.bytes(class.name()));
        writer.list(&self.steps, |writer, step| step.iter().for_each(|&word| writer.u16(word)));
        cache::store(scope, NAME, &writer.0);
    }
}

/// Stores this run's itinerary, unless the one that it found is about as long.
pub fn save() {
    let found = FOUND.get();
    if found.is_none() && super::modules::is_default() && cache::can_store(Scope::Jdk) {
        Itinerary::of_this_run(Scope::Jdk).store(Scope::Jdk);
    }
    if cache::is_on(Scope::Program) {
        let itinerary = Itinerary::of_this_run(Scope::Program);
        let length = found.copied().unwrap_or(0);
        if itinerary.steps.len().abs_diff(length) > length / 50 {
            itinerary.store(Scope::Program);
        }
    }
}
