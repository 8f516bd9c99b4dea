//! The preloader: a second thread that builds the boot loader's classes ahead of the program, and takes their page
//! faults. It follows a class list, which is the order in which an earlier run needed them.
//!
//! A class list holds only names, and a class is published only when the program asks for it. So a list that is out of
//! date costs time and nothing else.

use parking_lot::Mutex;

use crate::cache::{self, Scope};
use crate::class::{self, Class};
use crate::classfile::{Reader, Writer};
use crate::heap;

const NAME: &str = "itinerary";
const MOST_CLASSES: usize = 4096;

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

fn follow(scope: Scope) -> Option<()> {
    let names = Reader::new(cache::load(scope, NAME)?.leak()).list(Reader::bytes)?;
    *KNOWN.lock() = Some((scope, names.len()));
    if !names.is_empty() && heap::processor_count() > 1 {
        class::prepared::expect(&names);
        let preloader = move || names.into_iter().for_each(|name| _ = class::prepared::prepare(name));
        // Without the thread, each class is built when it is needed.
        let _ = std::thread::Builder::new().name("preloader".into()).spawn(preloader);
    }
    Some(())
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
        writer.list(classes, |writer, class| writer.bytes(class.name()));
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
