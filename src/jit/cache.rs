//! The code cache: it installs machine code, withdraws it, and frees it once it has no frames.
//!
//! Code is *retired* when newer code takes its place or its speculation keeps failing. It is not entered again, but its
//! frames keep running. Code is *invalidated* when something that it assumed without a check stops being true. Then its
//! frames must be deoptimised too.
//!
//! Invalidation stops the world, and is over before the class that overrides a method can have an instance, or before a
//! redefinition returns. Every frame of the code is then stopped at a site, and each of the three ways to go on from
//! there leads to deoptimisation:
//!
//! - The slow path tests whether the code is invalid before it returns.
//! - A call of a Java method returns to an instruction that has been overwritten with a call of the runtime.
//! - An exception that would land in the frame is sent to that same instruction.
//!
//! So compiled code never tests whether it is valid.

use std::ops::Range;
use std::sync::LazyLock;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU32};

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use super::build::is_listed_intrinsic;
use super::eviction::{self, Probation};
use super::history::History;
use super::installed::Installed;
use super::lower::{MachineCode, Symbol};
use super::queue::{self, Task};
use super::space::{self, CodeSpace};
use super::vm::Vm;
use crate::arch::stubs;
use crate::class::{self, Class, Method};
use crate::code::compiled::CompiledCode;
use crate::code::stack::{self, Activation};
use crate::code::{RegisterCode, obsolete};
use crate::thread::{StoppedWorld, Thread, continuation, safepoint};

#[derive(Default)]
pub(super) struct Cache {
    pub space: CodeSpace,
    /// All code that has not been freed, by its address.
    pub code: HashMap<usize, Installed>,
    /// For the address of a method, the addresses of the code that assumes it to have no override.
    dependents: HashMap<u32, Vec<usize>>,
    pub probation: Probation,
    /// How many pieces of code have ever been installed.
    pub installed: u64,
}

/// Never held across a safepoint.
pub(super) static CACHE: LazyLock<Mutex<Cache>> = LazyLock::new(Mutex::default);

/// Why code was not installed.
pub enum Refusal {
    /// One of its assumptions has failed, or a method in it has been redefined.
    Outdated,
    NoRoom,
}

/// Makes the code the one that its method or loop runs, and tells where it lies.
pub fn install(task: Task, number: u32, code: MachineCode, vm: &Vm) -> Result<Range<usize>, Refusal> {
    let MachineCode { bytes, relocations, objects, mut tables, nodes, .. } = code;
    tables.shrink_to_fit();
    let (inlined, assumptions): (Box<[_]>, HashSet<_>) = (vm.inlined().into(), vm.assumptions().collect());
    let cells: Box<[_]> = objects.iter().map(|&index| vm.owned_cell(index)).collect();
    let locate = |symbol: Symbol| match symbol {
        Symbol::SlowPath => CodeSpace::SLOW_PATH,
        Symbol::InterpreterEntry => stubs::interpreter_entry_address(),
        Symbol::Resume => CodeSpace::RESUME,
        Symbol::ColdLeaf => CodeSpace::COLD_LEAF,
        Symbol::Leaf(leaf) => leaf.address(),
        Symbol::Class(class) => <&Class>::from(class).address() as usize,
        Symbol::Method(method) => <&Method>::from(method).address() as usize,
        Symbol::Cell(index) => cells[index as usize].address() as usize,
    };
    let mut cache = CACHE.lock();
    let is_current = !assumptions.iter().any(|method| method.is_overridden())
        && !is_outdated(task, &inlined)
        && super::debugging::has_current_marks(number)
        && vm.calls_object_constructor() == class::has_object_constructor()
        && vm.substitution_epoch == class::substitution_epoch();
    let Some(memory) = is_current.then(|| cache.space.place(bytes, &relocations, locate)).flatten() else {
        return Err(if is_current { Refusal::NoRoom } else { Refusal::Outdated });
    };
    let compiled = CompiledCode {
        number,
        root: task.code,
        loop_entry: task.loop_entry,
        inlined,
        memory: memory.clone(),
        tables,
        cells,
        is_stand_in: vm.is_stand_in,
        is_retired: AtomicBool::new(false),
        is_invalid: AtomicBool::new(false),
        misses: AtomicU32::new(0),
        samples: AtomicU32::new(0),
    };
    // SAFETY: its cells hold all that it names, and `free_unused_code` drops it when one of them has died.
    let installed = unsafe { Installed::new(compiled) };
    for method in assumptions {
        cache.dependents.entry(method.address()).or_default().push(memory.start);
    }
    let (counters, start) = (&task.code.method().code, memory.start);
    let replaced = match task.loop_entry {
        Some(pc) => task.code[pc].y.swap(start as u32, Release) as usize,
        None => counters.entry.swap(start, Release),
    };
    if task.loop_entry.is_none() {
        let history = History::of(task.code.method());
        history.set_compiled_size(nodes);
        if !installed.get().tables.is_draft {
            history.mark_proven();
        }
        let unused = counters.countdown.swap(0, Relaxed).max(0) as u32;
        counters.granted.store(counters.granted.load(Relaxed).saturating_sub(unused), Relaxed);
    }
    cache.code.get(&replaced).into_iter().for_each(|old| retire(old.get()));
    eviction::note_installed(&mut cache, installed.get());
    super::events::CODE_INSTALLED.listeners().for_each(|listener| listener(installed.get()));
    cache.installed += 1;
    cache.code.insert(start, installed);
    Ok(memory)
}

/// Stops the code from being entered.
pub fn retire(compiled: &CompiledCode) {
    compiled.is_retired.store(true, SeqCst);
    unlink(compiled);
}

/// Removes the code as the entry point of its method or loop, so that the interpreter runs that again.
pub(super) fn unlink(compiled: &CompiledCode) {
    let (root, start) = (compiled.root, compiled.memory.start);
    // The exchange fails if newer code has taken its place.
    let _ = match compiled.loop_entry {
        Some(pc) => root[pc].y.compare_exchange(start as u32, 0, SeqCst, Relaxed).is_ok(),
        None => root
            .method()
            .code
            .entry
            .compare_exchange(start, stubs::interpreter_entry_address(), SeqCst, Relaxed)
            .is_ok(),
    };
}

pub(super) fn invalidate(world: &StoppedWorld<'_>, compiled: &CompiledCode) {
    retire(compiled);
    if !compiled.is_invalid.swap(true, Relaxed) {
        space::intercept_returns(world, compiled);
    }
}

/// Invalidates the code that relied on class hierarchy analysis for `method`, which has just got an override.
pub fn method_overridden(thread: &mut Thread, method: &Method) {
    // The dependents stay listed until they are invalid, so a thread that links another override meanwhile waits too.
    if CACHE.lock().dependents.contains_key(&method.address()) {
        safepoint::stop_the_world(thread, |world| {
            let Cache { code, dependents, .. } = &mut *CACHE.lock();
            dependents
                .remove(&method.address())
                .iter()
                .flatten()
                .for_each(|start| invalidate(world, code[start].get()));
        });
    }
}

/// Whether a redefinition has overtaken the compilation. Code for on-stack replacement may have an obsolete root,
/// because a frame finishes in the bytecode that it began with. Every new call, inlined or not, must run the latest.
fn is_outdated(task: Task, inlined: &[&RegisterCode]) -> bool {
    task.loop_entry.is_none() && task.code.is_obsolete() || inlined.iter().any(|code| code.is_obsolete())
}

/// Invalidates the code that has inlined a redefined method, and retires the code of the redefined methods themselves.
pub fn classes_redefined(world: &StoppedWorld<'_>, classes: &[&Class]) {
    classes.iter().for_each(|class| obsolete::retire(world, class));
    // Any code may have left out a call of `Object.<init>`.
    let has_constructor = class::has_object_constructor() && classes.contains(&class::well_known().object);
    // Any code may have done the work of a method that is now wrapped or instrumented.
    let mut methods = classes.iter().flat_map(|class| class.methods());
    if methods.any(|method| method.is_instrumented() && is_listed_intrinsic(method.into())) {
        class::begin_substitution_epoch(world);
    }
    static EPOCH_SEEN: AtomicU32 = AtomicU32::new(0);
    let is_new_epoch = EPOCH_SEEN.swap(class::substitution_epoch(), Relaxed) != class::substitution_epoch();
    let affects_all = has_constructor || is_new_epoch;
    for code in CACHE.lock().code.values().map(Installed::get) {
        if affects_all || code.inlined.iter().any(|inlined| inlined.is_obsolete()) {
            invalidate(world, code);
        } else if code.loop_entry.is_none() && code.root.is_obsolete() {
            retire(code);
        }
    }
    // A native method's entry point may be a stub, which would pass its wrapper by.
    for method in classes.iter().flat_map(|class| class.methods()).filter(|method| method.is_wrapped()) {
        method.code.entry.store(stubs::interpreter_entry_address(), Release);
    }
}

/// After a marking: frees the code that cannot run again.
pub fn purge_code(world: &StoppedWorld<'_>, has_dead_class: bool) {
    queue::purge();
    free_unused_code(world);
    super::receivers::purge(has_dead_class);
    obsolete::purge(world);
}

/// Retires the code that names a dead object, and frees all retired code that has no frame in a thread or continuation.
pub(super) fn free_unused_code(world: &StoppedWorld<'_>) {
    let Cache { space, code: all, dependents, probation, .. } = &mut *CACHE.lock();
    if all.is_empty() {
        return;
    }
    let states = [world.threads(), &continuation::resident_states(world)].concat();
    let frames = states.iter().flat_map(|state| stack::activations(state));
    let mut running: HashSet<usize> = frames
        .filter_map(|frame| if let Activation::Compiled(it) = frame { Some(it.code.memory.start) } else { None })
        .collect();
    continuation::frozen_code(world, |start| _ = running.insert(start));
    all.values().map(Installed::get).filter(|code| code.cells.iter().any(|cell| cell.load() == 0)).for_each(retire);
    let is_unused = |code: &CompiledCode| code.is_retired() && !running.contains(&code.memory.start);
    dependents.retain(|_, list| {
        list.retain(|start| !is_unused(all[start].get()));
        !list.is_empty()
    });
    probation.parked.retain(|_, start| !all[start].get().is_retired());
    for (_, code) in all.extract_if(|_, code| is_unused(code.get())) {
        super::events::CODE_FREED.listeners().for_each(|listener| listener(code.get()));
        space.release(code.get().memory.clone());
    }
}
