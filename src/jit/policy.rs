//! When a method or a loop is compiled, and when its code is given up.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::history::History;
use super::queue::{self, Task};
use super::saved::{self, Restoration};
use super::vm::SpeculationLevel;
use super::{cache, eviction};
use crate::code::compiled::CompiledCode;
use crate::code::{EngineOptions, ExecutionMode, Form, Pc, RegisterCode};
use crate::thread::Thread;
use crate::{class, interpreter};

/// The hotness at which a method is compiled. A call counts one.
const THRESHOLD: u32 = 1_000;
/// The same once the program's hot methods come from the cache. The compiler then has time for the lukewarm ones, whose
/// code repays its cost in later runs.
const LATER_THRESHOLD: u32 = 250;
/// The loop iterations that count as one call.
const ITERATIONS_PER_CALL: u32 = 8;
/// How many calls of a method the interpreter makes between two reports to the policy.
const GRANT: u32 = 128;
/// A loop is compiled for on-stack replacement once its iterations reach this multiple of the threshold.
const LOOP_FACTOR: u32 = 16;
/// A loop also needs this many iterations for each call of its method, unless the method is already compiled. Shorter
/// loops are served well enough by compiling the method.
const LONG_LOOP: u32 = 500;

/// The number of misses (see [`count_miss`]) at which code is recompiled. A deoptimisation is far cheaper than a
/// compilation, so rare ones are tolerated, and one recompilation takes in all that they have recorded.
const MISSES_BEFORE_RECOMPILING: u32 = 40;
/// The number of misses at which code is retired, because interpreting is then faster while the new code is awaited.
const MISSES_BEFORE_RETIRING: u32 = 2_000;
/// The same for a stand-in. It goes sooner, so that the interpreter adds what it lacks to the profile.
const MISSES_OF_STAND_IN: u32 = 8;
/// A miss costs about as much as this many calls in the interpreter.
const HOTNESS_OF_MISS: u32 = 32;
/// After this many recompilations a method is compiled without its profile, and after twice as many with no
/// speculation.
const PROFILED_RETRIES: u32 = 10;

static IS_STARTED: AtomicBool = AtomicBool::new(false);

/// Installs the options, and subscribes the compiler to the events of the interpreter and of classes.
pub fn initialize(options: &EngineOptions) {
    options.install();
    interpreter::events::METHOD_ENTERED.subscribe(method_entered);
    interpreter::events::LOOP_ITERATED.subscribe(loop_iterated);
    class::events::METHOD_OVERRIDDEN.subscribe(cache::method_overridden);
    class::events::REDEFINED.subscribe(cache::classes_redefined);
    class::events::UNLOADING.subscribe(cache::purge_code);
    class::events::PURGING_PROFILES.subscribe(crate::code::profile::purge_class);
}

/// Lets compilation begin. Methods that are hot only while the VM boots are not worth compiling.
pub fn start() {
    saved::open();
    IS_STARTED.store(EngineOptions::get().mode != ExecutionMode::Interpret, Relaxed);
}

/// How much the next compilation of `code` may speculate, which depends on how often it has been recompiled.
pub fn speculation(code: &RegisterCode) -> SpeculationLevel {
    match History::of(code.method()).retries() / PROFILED_RETRIES {
        0 => SpeculationLevel::All,
        1 => SpeculationLevel::Unprofiled,
        _ => SpeculationLevel::None,
    }
}

/// How many calls make a method hot.
pub fn threshold() -> u32 {
    EngineOptions::get().compile_threshold.unwrap_or(THRESHOLD)
}

/// Adds to a method's hotness, and tells whether it is hot. What the VM's own start runs does not count, so that the
/// smallest programs need no compiler.
pub fn warm(code: &RegisterCode, amount: u32) -> bool {
    if !IS_STARTED.load(Relaxed) {
        return false;
    }
    let hotness = code.method().code.hotness.load(Relaxed).saturating_add(amount);
    code.method().code.hotness.store(hotness, Relaxed);
    hotness >= threshold() || hotness >= LATER_THRESHOLD && saved::is_plentiful()
}

/// Whether a method is being compiled before it has become hot.
pub fn is_lukewarm(code: &RegisterCode) -> bool {
    code.method().code.hotness.load(Relaxed) < threshold()
}

/// The interpreter has entered a method whose countdown of calls has run out. This refills the countdown, and installs
/// saved code or asks for a compilation when it is time.
fn method_entered(thread: &mut Thread, code: &RegisterCode, is_from_interpreter: bool) {
    let (counters, history) = (&code.method().code, History::of(code.method()));
    if history.unpark() && eviction::revive(code) {
        return;
    }
    let compiles_first = EngineOptions::get().mode == ExecutionMode::CompileFirst && !history.is_refused();
    let (task, granted) = (Task { code, loop_entry: None }, counters.granted.load(Relaxed));
    let grant = match saved::restore(thread, task) {
        Restoration::Installed => return,
        // The saved code needs classes or links that the first few calls tend to provide, so it is soon tried again.
        Restoration::Premature => granted.clamp(1, GRANT),
        Restoration::Absent if compiles_first => 1,
        Restoration::Absent => GRANT.min(threshold().max(1)),
    };
    counters.granted.store(granted.saturating_add(grant), Relaxed);
    counters.countdown.store(grant as i32 - 1, Relaxed);
    if compiles_first && IS_STARTED.load(Relaxed) {
        if history.try_queue() {
            queue::compile_now(thread, task);
        }
    } else if !(is_from_interpreter && is_best_interpreted(code))
        && warm(code, granted.min(grant))
        && history.try_queue()
    {
        request_first(thread, task);
    }
}

/// Whether interpreting the method costs an interpreted caller less than entering machine code would, as with a getter.
/// Most compiled callers inline it, so it is compiled only once those that do not have made it hot.
fn is_best_interpreted(code: &RegisterCode) -> bool {
    const LONGEST: usize = 6;
    let options = EngineOptions::get();
    code.instructions.len() <= LONGEST
        && code.positions().all(|pc| code.form(pc) != Form::Invoke)
        && !options.waits_for_compiler
        && options.compile_threshold.is_none()
}

/// Asks for the code of a method that has become hot. If another program has left some, that runs in the meantime.
fn request_first(thread: &mut Thread, task: Task) {
    if !EngineOptions::get().waits_for_compiler && saved::install_stand_in(thread, task) {
        queue::submit_deferred(task);
    } else {
        request(thread, task, queue::submit);
    }
}

/// Has the task compiled: by way of `submit`, unless the options ask to wait for it.
pub fn request(thread: &mut Thread, task: Task, submit: fn(Task)) {
    if EngineOptions::get().waits_for_compiler { queue::compile_now(thread, task) } else { submit(task) }
}

fn loop_iterated(thread: &mut Thread, code: &RegisterCode, pc: Pc, iterations: u32) {
    let (counters, history) = (&code.method().code, History::of(code.method()));
    let is_due = code[pc].y() == 0 && (code.iterations(pc) / iterations).is_power_of_two();
    if is_due && saved::restore(thread, Task { code, loop_entry: Some(pc) }) == Restoration::Installed {
        return;
    }
    if !warm(code, iterations / ITERATIONS_PER_CALL) || history.is_refused() {
        return;
    }
    let (calls, is_compiled) = (counters.invocations(), counters.compiled().is_some());
    if calls > 1 && !is_compiled && history.try_queue() {
        request_first(thread, Task { code, loop_entry: None });
    }
    let is_long = code.iterations(pc) >= threshold().saturating_mul(LOOP_FACTOR)
        && (is_compiled || code.iterations(pc) / calls.max(1) >= LONG_LOOP);
    if is_long && code[pc].y() == 0 {
        request(thread, Task { code, loop_entry: Some(pc) }, queue::submit);
    }
}

/// Counts a *miss*: compiled code has deoptimised, or gone to the runtime, for something that a new compilation would
/// handle. Enough misses have the code recompiled, and many more retire it.
pub fn count_miss(thread: &mut Thread, compiled: &CompiledCode) {
    let history = History::of(compiled.root.method());
    let misses = compiled.misses.fetch_add(1, Relaxed).wrapping_add(1);
    if compiled.is_retired() {
        return;
    }
    // Among recompilations that wait, the one whose code misses most often then goes first.
    warm(compiled.root, HOTNESS_OF_MISS);
    if compiled.is_stand_in {
        if misses >= MISSES_OF_STAND_IN {
            cache::retire(compiled);
        }
        return;
    }
    // Code without speculation misses only at instructions that were not linked when it was compiled. From then on the
    // number of misses that is tolerated doubles with each recompilation, which bounds their cost.
    let patience = history.retries().saturating_sub(2 * PROFILED_RETRIES).min(16);
    let is_due = misses == MISSES_BEFORE_RECOMPILING << patience;
    let task = Task { code: compiled.root, loop_entry: compiled.loop_entry };
    if (misses.is_power_of_two() || is_due) && saved::restore(thread, task) == Restoration::Installed {
        return;
    }
    if is_due {
        history.count_retry();
        if compiled.loop_entry.is_some() || history.try_queue() {
            request(thread, task, queue::submit);
        }
    } else if misses >= MISSES_BEFORE_RETIRING << patience && !history.is_refused() {
        cache::retire(compiled);
    }
}
