//! Fingerprints: digests that identify a class from one run to the next.
//!
//! A fingerprint covers all that decides a class's code, layout, method tables and place in the hierarchy, and no two
//! classes that are loaded at once share one. It says nothing of what the class's constants resolve to.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};
use smallvec::SmallVec;

use crate::cache::Digest;
use crate::class::model::settings::settings;
use crate::class::model::{Class, Kept, registry};
use crate::thread::StoppedWorld;

/// Identical classes get their fingerprints in the order of definition. Beyond this many, the class's address is used
/// instead, which may differ in the next run.
const MOST_TWINS: u32 = 64;

/// Maps classes to fingerprints and back. It is filled on demand, and always covers a prefix of the registry's list.
#[derive(Default)]
pub struct Fingerprints {
    by_address: HashMap<u32, Digest>,
    classes: HashMap<Digest, Kept<Class>>,
}

static FINGERPRINTS: LazyLock<Mutex<Fingerprints>> = LazyLock::new(Mutex::default);

/// The fingerprints of all classes that are loaded now.
pub fn fingerprints() -> MutexGuard<'static, Fingerprints> {
    let mut known = FINGERPRINTS.lock();
    known.catch_up();
    known
}

/// Removes classes that the registry has just dropped.
pub(in crate::class) fn forget(_: &StoppedWorld<'_>, dead: &[Kept<Class>]) {
    let Fingerprints { by_address, classes } = &mut *FINGERPRINTS.lock();
    for fingerprint in dead.iter().filter_map(|class| by_address.remove(&class.address())) {
        classes.remove(&fingerprint);
    }
}

/// The digest of a class's own file. A hidden class's name is left out, because it often holds a serial number and
/// nothing resolves it.
fn content(class: &Class) -> Digest {
    let Some(file) = class.file().filter(|_| class.is_hidden()) else { return class.digest() };
    let start = file.name().as_ptr().addr() - file.bytes().as_ptr().addr();
    Digest::of(("hidden", &file.bytes()[..start - size_of::<u16>()], &file.bytes()[start + file.name().len()..]))
}

impl Fingerprints {
    /// The fingerprint of `class`. Other threads go on defining classes while the table is locked, so it may have to
    /// catch up first.
    pub fn of(&mut self, class: &Class) -> Digest {
        if !self.by_address.contains_key(&class.address()) {
            self.catch_up();
        }
        self.by_address[&class.address()]
    }

    pub fn find(&self, fingerprint: Digest) -> Option<&Class> {
        self.classes.get(&fingerprint).map(|class| &**class)
    }

    fn catch_up(&mut self) {
        // SAFETY: nothing is freed while the fingerprints are locked.
        let keep = |&class: &&Class| unsafe { Kept::new(class) };
        let newcomers: Vec<_> = registry::lock().classes_from(self.classes.len()).iter().map(keep).collect();
        newcomers.into_iter().for_each(|class| self.add(class));
    }

    fn add(&mut self, class: Kept<Class>) {
        let parents = class.superclass().into_iter().chain(class.interfaces().iter().copied());
        let parents: SmallVec<[Digest; 4]> =
            parents.chain(class.component_class()).map(|parent| self.by_address[&parent.address()]).collect();
        // JVMS 5.4.5: run-time packages decide what overrides what.
        let neighbours: SmallVec<[bool; 16]> =
            class.superclass_chain().map(|above| above.is_same_package(&class)).collect();
        let traits =
            (class.loader().kind as u8, class.is_hidden(), class.shape.unloadable, settings().options.contention);
        let base = Digest::of((content(&class), parents, neighbours, traits));
        let by_chance = || (class.address()..).map(|number| base.nth(number));
        let mut candidates = (0..MOST_TWINS).map(|twin| base.nth(twin)).chain(by_chance());
        let fingerprint = candidates.find(|it| !self.classes.contains_key(it)).expect("there is no end of them");
        self.by_address.insert(class.address(), fingerprint);
        self.classes.insert(fingerprint, class);
    }
}
