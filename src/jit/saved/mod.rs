//! Compiled code and profiles, kept from one run of a program for the next.
//!
//! Saved code is installed when its method is called, if every class that it names has been loaded with the same
//! fingerprint, and every [fact](super::vm::Fact) that it rests on holds. Checking that loads no class. Profiles need
//! no such check, because compiled code guards whatever it speculates from them.
//!
//! Code of another program is as right, but was optimised for that program's profile. So it is only a *stand-in*: it is
//! installed once the method is hot, and runs until the method has been compiled from this program's own profile.
#![forbid(unsafe_code)]

mod compilation;
mod encoding;
mod profile;
mod records;

use std::sync::OnceLock;

use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use self::compilation::Mismatch;
use self::records::{Record, Usage, Version};
use super::history::History;
use super::lower::MachineCode;
use super::queue::Task;
use super::vm::Vm;
use crate::cache::{self, Digest, Scope};
use crate::class::{self, Fingerprints, Method};
use crate::code::{EngineOptions, ExecutionMode, RegisterCode};
use crate::events::{self, Counter};
use crate::thread::Thread;

#[derive(Default)]
struct Saved {
    by_method: HashMap<Digest, Usage>,
    /// The size of the code that waits to be saved.
    new_bytes: usize,
}

/// Never held across a safepoint. It is taken before the fingerprints.
static SAVED: OnceLock<Mutex<Saved>> = OnceLock::new();

/// Begins to use and record saved code, unless an option asks for other code or wants to see it being made.
pub fn open() {
    let options = EngineOptions::get();
    let is_watched = options.print_ir || options.print_assembly || options.check_ir || options.deoptimize_often;
    let is_narrowed =
        options.compile_only.is_some() || options.compile_range.is_some() || options.compile_threshold.is_some();
    if options.mode == ExecutionMode::Mixed && !is_watched && !is_narrowed && cache::is_on(Scope::Program) {
        SAVED.get_or_init(Mutex::default);
        cache::events::RELATIVE_FOUND.subscribe(|| {
            class::for_each_class(|class| {
                class.methods().iter().for_each(|method| History::of(method).forget_unsaved())
            });
        });
    }
}

/// Whether earlier runs have saved the code of a large program. A small one is best off if it never starts the compiler.
pub fn is_plentiful() -> bool {
    const PLENTY: usize = 256 << 10;
    SAVED.get().is_some() && cache::records::size() >= PLENTY && cache::can_store(Scope::Program)
}

/// Writes the file, if this run has added enough since it last did. The calling thread need not be a Java thread.
pub fn save() {
    let Some(mut saved) = SAVED.get().map(Mutex::lock) else { return };
    if saved.new_bytes == 0 || !cache::records::is_worth_writing(saved.new_bytes) {
        return;
    }
    saved.new_bytes = 0;
    let take = |(&key, usage): (&Digest, &mut Usage)| Some((key, usage.take_change(&stored(key).unwrap_or_default())?));
    let changes = saved.by_method.iter_mut().filter_map(take).collect();
    saved.by_method.retain(|_, usage| !usage.is_empty());
    drop(saved);
    cache::records::update(changes, |change, latest| change.apply(latest.and_then(Record::decode).unwrap_or_default()));
}

/// Tells the statistics why saved code was not installed.
pub fn count_unused_code() {
    if let Some(saved) = SAVED.get().filter(|_| events::is_counting()) {
        for mismatch in saved.lock().by_method.values().filter_map(Usage::mismatch) {
            Counter::UnusedCode(mismatch.explanation()).increment();
        }
    }
}

/// What a method's record is found by. `None` if its class has been redefined: the fingerprint is then that of an old
/// revision.
fn key(method: &Method, fingerprints: &mut Fingerprints) -> Option<Digest> {
    let position = method.position().filter(|_| !method.class().is_redefined())?;
    Some(Digest::of((fingerprints.of(method.class()), position as u16)))
}

fn stored(key: Digest) -> Option<Record<'static>> {
    Record::decode(cache::records::get(key)?)
}

/// Notes a finished compilation, with the profiles from which it was made.
pub fn record(thread: &Thread, task: Task, vm: &Vm, code: &MachineCode) -> Option<()> {
    let saved = SAVED.get().filter(|_| cache::can_store(Scope::Program))?;
    let room = cache::room_in_memory();
    (saved.lock().new_bytes < room).then_some(())?;
    let (bytes, clock) = (compilation::encode(vm, code)?, class::statistics().loaded as u32);
    let (mut saved, mut fingerprints) = (saved.lock(), class::fingerprints());
    let root = key(task.code.method(), &mut fingerprints)?;
    for code in vm.inlined().into_iter().chain([task.code]) {
        let usage = saved.by_method.entry(key(code.method(), &mut fingerprints)?).or_default();
        usage.set_profile(profile::encode(thread, code, &mut fingerprints));
    }
    saved.new_bytes += bytes.len();
    saved.by_method.entry(root).or_default().add(Version { loop_entry: task.loop_entry, clock, bytes: bytes.into() });
    Some(())
}

/// Adds what earlier runs have seen to the profile of `code`.
pub fn restore_profile(thread: &Thread, code: &RegisterCode) -> Option<()> {
    SAVED.get().filter(|_| cache::records::exist())?;
    let mut fingerprints = class::fingerprints();
    let record = stored(key(code.method(), &mut fingerprints)?)?;
    profile::merge(thread, code, record.profile, &fingerprints)
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Restoration {
    Installed,
    /// There is saved code whose classes or facts do not hold yet, but may later in the run.
    Premature,
    Absent,
}

/// Installs one version if it is valid now. May collect.
fn install(thread: &mut Thread, task: Task, version: &Version<'_>, is_stand_in: bool) -> Result<(), Mismatch> {
    thread.scope(|thread| {
        let (code, mut vm) = compilation::decode(thread.reborrow(), &version.bytes)?;
        vm.is_stand_in = is_stand_in;
        super::compile::install_restored(task, code, &vm).ok_or(Mismatch::Fact)
    })
}

/// Installs the latest saved version of the task's code that is valid now, unless this run has already installed that
/// version or a later one. May collect.
pub fn restore(thread: &mut Thread, task: Task) -> Restoration {
    let history = History::of(task.code.method());
    let Some(saved) = SAVED.get().filter(|_| !history.is_unsaved() && cache::records::exist()) else {
        return Restoration::Absent;
    };
    let key = key(task.code.method(), &mut class::fingerprints());
    let Some((key, record)) = key.and_then(|key| Some((key, stored(key)?))).filter(|(_, it)| !it.versions.is_empty())
    else {
        history.mark_unsaved();
        return Restoration::Absent;
    };
    let candidates: SmallVec<[&Version<'_>; 4]> = {
        let saved = saved.lock();
        let is_untried = |version: &&Version<'_>| saved.by_method.get(&key).is_none_or(|it| it.is_behind(version));
        record.latest_first(task.loop_entry).take_while(is_untried).collect()
    };
    let mut outcome = Restoration::Absent;
    for version in candidates {
        if !thread.has_stack() {
            return Restoration::Premature;
        }
        match install(thread, task, version, false) {
            Ok(()) => {
                saved.lock().by_method.entry(key).or_default().note_installed(version);
                return Restoration::Installed;
            }
            Err(mismatch) => {
                if events::is_counting() {
                    saved.lock().by_method.entry(key).or_default().note_mismatch(mismatch);
                }
                if matches!(mismatch, Mismatch::Class | Mismatch::Fact) {
                    outcome = Restoration::Premature;
                }
            }
        }
    }
    outcome
}

/// Installs code that another program has saved for the method, and tells whether it did. May collect.
pub fn install_stand_in(thread: &mut Thread, task: Task) -> bool {
    let method = task.code.method();
    // The program's own code may only be waiting for a class, and is not looked for once the method has any.
    let has_own = cache::records::exist() && !History::of(method).is_unsaved();
    let is_wanted = SAVED.get().is_some() && !has_own && thread.has_stack() && method.code.compiled().is_none();
    if !is_wanted || !cache::records::exist_for_other_programs() || !History::of(method).try_borrow() {
        return false;
    }
    let Some(key) = key(method, &mut class::fingerprints()) else { return false };
    cache::records::of_other_programs(key).any(|bytes| {
        let record = Record::decode(&bytes).unwrap_or_default();
        record.latest_first(None).any(|version| install(thread, task, version, true).is_ok())
    })
}
