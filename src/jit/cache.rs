//! Installs machine code, gives it up when it is replaced or an assumption fails, and frees it once it has no frames.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, Release, SeqCst};

use hashbrown::{HashMap, HashSet};
use parking_lot::Mutex;

use super::constants::Constants;
use super::history::History;
use super::lower::{MachineCode, Symbol};
use super::queue::{self, Task};
use super::space::CodeSpace;
use crate::arch::stubs;
use crate::class::{self, Method};
use crate::code::RegisterCode;
use crate::code::compiled::CompiledCode;
use crate::code::obsolete;
use crate::code::stack::{self, Activation};
use crate::heap::{RootCell, Strength};
use crate::thread::ThreadState;

struct Cache {
    space: CodeSpace,
    /// All code that has not been freed, by its address.
    code: Option<HashMap<usize, &'static CompiledCode>>,
    /// For the address of a method, the code that assumes it to have no override.
    dependents: Option<HashMap<u32, Vec<&'static CompiledCode>>>,
}

/// Never held across a safepoint.
static CACHE: Mutex<Cache> = Mutex::new(Cache { space: CodeSpace::new(), code: None, dependents: None });

/// Makes the code the one that its method or loop runs. None if one of its assumptions has failed, or a method in it
/// has been redefined.
pub fn install(
    task: Task,
    number: u32,
    code: MachineCode,
    constants: &mut Constants<'_>,
) -> Result<Option<&'static CompiledCode>, String> {
    let MachineCode { bytes, relocations, objects, frame_size, slots_below_frame, tables, nodes, .. } = code;
    let (inlined, assumptions): (Box<[_]>, _) = (std::mem::take(&mut constants.inlined).into(), &constants.assumptions);
    let cells: Box<[_]> =
        objects.iter().map(|&index| RootCell::new(Some(constants.get(index)), Strength::Owned)).collect();
    let invalid = Box::new(AtomicU32::new(0));
    let locate = |symbol| match symbol {
        Symbol::SlowPath => CodeSpace::SLOW_PATH,
        Symbol::InterpreterEntry => stubs::interpreter_entry_address(),
        Symbol::Invalid => invalid.as_ptr() as usize,
        Symbol::Leaf(leaf) => leaf.address(),
        Symbol::Class(class) => class.0.address() as usize,
        Symbol::Method(method) => method.0.address() as usize,
        Symbol::Cell(index) => cells[index as usize].address() as usize,
    };
    let mut cache = CACHE.lock();
    let is_current = !assumptions.iter().any(|method| method.is_overridden()) && !is_outdated(task, &inlined);
    let Some(memory) = is_current.then(|| cache.space.place(bytes, &relocations, locate)).flatten() else {
        cells.iter().for_each(|cell| cell.free());
        return if is_current { Err("the code cache is full".into()) } else { Ok(None) };
    };
    let compiled: &'static CompiledCode = Box::leak(Box::new(CompiledCode {
        number,
        root: task.code,
        loop_entry: task.loop_entry,
        inlined,
        memory,
        frame_size,
        slots_below_frame,
        sites: tables.sites.into(),
        positions: tables.positions.into(),
        reference_slots: tables.reference_slots.into(),
        exits: tables.exits.into(),
        numbers: tables.numbers.into(),
        cells,
        invalid,
        exits_taken: AtomicU32::new(0),
    }));
    compiled.register();
    for method in assumptions {
        cache.dependents.get_or_insert_default().entry(method.address()).or_default().push(compiled);
    }
    let (counters, start) = (&task.code.method.code, compiled.memory.start);
    let replaced = match task.loop_entry {
        Some(pc) => task.code[pc].y.swap(start as u32, Release) as usize,
        None => counters.entry.swap(start, Release),
    };
    if task.loop_entry.is_none() {
        History::of(task.code.method).set_compiled_size(nodes);
        let unused = counters.countdown.swap(0, Relaxed).max(0) as u32;
        counters.granted.store(counters.granted.load(Relaxed).saturating_sub(unused), Relaxed);
    }
    let all = cache.code.get_or_insert_default();
    all.get(&replaced).into_iter().for_each(|old| invalidate(old));
    all.insert(start, compiled);
    Ok(Some(compiled))
}

/// Stops the code from being entered. Frames that are in it exit at their next check of its assumptions.
pub fn invalidate(compiled: &CompiledCode) {
    compiled.invalid.store(1, SeqCst);
    let (root, start) = (compiled.root, compiled.memory.start);
    // The exchange fails if newer code has taken its place.
    let _ = match compiled.loop_entry {
        Some(pc) => root[pc].y.compare_exchange(start as u32, 0, SeqCst, Relaxed).is_ok(),
        None => {
            root.method.code.entry.compare_exchange(start, stubs::interpreter_entry_address(), SeqCst, Relaxed).is_ok()
        }
    };
}

pub fn method_overridden(method: &'static Method) {
    let mut cache = CACHE.lock();
    let dependents = cache.dependents.as_mut().and_then(|all| all.remove(&method.address()));
    dependents.into_iter().flatten().for_each(invalidate);
}

/// A loop goes on in the code that its frame began with, but every call that is yet to come must run the latest.
fn is_outdated(task: Task, inlined: &[&'static RegisterCode]) -> bool {
    task.loop_entry.is_none() && task.code.is_obsolete() || inlined.iter().any(|code| code.is_obsolete())
}

pub fn classes_redefined() {
    for code in CACHE.lock().code.iter().flat_map(HashMap::values) {
        if is_outdated(Task { code: code.root, loop_entry: code.loop_entry }, &code.inlined) {
            invalidate(code);
        }
    }
}

/// After a full collection, with the world stopped: forgets dead classes, and frees the code that cannot run again.
pub fn purge_code(threads: &[&ThreadState]) {
    queue::purge();
    let mut has_dead_class = false;
    class::for_each_class(|class| has_dead_class |= !class.is_alive());
    if has_dead_class {
        class::for_each_class(|class| {
            class.methods().iter().filter_map(|method| method.code.body()).for_each(RegisterCode::purge_profiles);
        });
    }
    free_unused_code(threads);
    obsolete::purge();
}

fn free_unused_code(threads: &[&ThreadState]) {
    let Cache { space, code: Some(all), dependents } = &mut *CACHE.lock() else { return };
    let frames = threads.iter().flat_map(|state| stack::activations(state));
    let mut running: HashSet<usize> = frames
        .filter_map(|frame| if let Activation::Compiled(it) = frame { Some(it.code.memory.start) } else { None })
        .collect();
    crate::thread::continuation::frozen_code(|start| _ = running.insert(start));
    all.values().filter(|code| code.cells.iter().any(|cell| cell.load() == 0)).for_each(|code| invalidate(code));
    dependents.iter_mut().for_each(|dependents| {
        dependents.retain(|_, list| {
            list.retain(|code| code.is_valid());
            !list.is_empty()
        });
    });
    for (_, code) in all.extract_if(|start, code| !code.is_valid() && !running.contains(start)) {
        space.release(code.memory.clone());
        code.cells.iter().for_each(|cell| cell.free());
        // SAFETY: `install` leaked this box. The code has no frame and no entry, and is in no table any more.
        drop(unsafe { Box::from_raw(std::ptr::from_ref(code).cast_mut()) });
    }
}
