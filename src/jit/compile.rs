//! One compilation, from register code to installed machine code, with the diagnostics that options ask for.

use std::fs::File;
use std::io::Write;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use super::cache::Refusal;
use super::events::{COMPILED, Compilation};
use super::history::History;
use super::ir::Graph;
use super::lower::{Backend, MachineCode};
use super::queue::Task;
use super::space::CodeSpace;
use super::vm::{Method, Vm};
use super::{Effort, build, cache, eviction, opt, policy};
use crate::code::EngineOptions;
use crate::code::compiled::COMPILATION_NANOSECONDS;
use crate::events::{Cached, Counter};
use crate::thread::Thread;

/// How often one compilation builds and optimises its graph, if it keeps finding more to inline.
const MAX_BUILDS: usize = 3;

static NUMBER: AtomicU32 = AtomicU32::new(1);

/// The number that the next compilation to begin will have.
pub fn next_number() -> u32 {
    NUMBER.load(Ordering::Relaxed)
}

/// Prints a line of diagnostics. A closed standard output is no reason to stop the program.
pub fn report(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn name_of(task: Task) -> String {
    let entry = task.loop_entry.map(|pc| format!(" @ {}", task.code.origin(pc).bci)).unwrap_or_default();
    format!("{:?}{entry}", Method::from(task.code.method()))
}

/// Installs code from an earlier run, whose facts `vm` has just found to hold.
pub fn install_restored(task: Task, code: MachineCode, vm: &Vm<'_>) -> Option<()> {
    let (options, number) = (EngineOptions::get(), NUMBER.fetch_add(1, Ordering::Relaxed));
    let memory = cache::install(task, number, code, vm).ok()?;
    Counter::CacheHit(if vm.is_stand_in { Cached::StandIn } else { Cached::Compilation }).increment();
    if options.print_compilation {
        let source = if vm.is_stand_in { "another program" } else { "the cache" };
        report(format_args!("{number:>6}  {}  (from {source}, {} bytes)", name_of(task), memory.len()));
    }
    if options.perf_map {
        add_to_perf_map(&memory, &name_of(task));
    }
    Some(())
}

/// Compiles the task and installs its code. If that fails, the method is marked so that it is not tried again.
pub fn compile(thread: &mut Thread, backend: Result<&mut Backend, String>, task: Task, effort: Effort) {
    let (options, method, start) = (EngineOptions::get(), task.code.method(), Instant::now());
    let _span = crate::events::Activity::Compiling.begin();
    let name = name_of(task);
    if options.compile_only.as_ref().is_some_and(|wanted| !name.contains(wanted)) {
        return History::of(method).refuse();
    }
    let number = NUMBER.fetch_add(1, Ordering::Relaxed);
    if options.compile_range.as_ref().is_some_and(|range| !range.contains(&number)) {
        return History::of(method).refuse();
    }
    let outcome = backend.and_then(|backend| compile_and_install(thread, backend, task, effort, number, &name));
    COMPILATION_NANOSECONDS.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    super::monitoring::count_compilation(method, task.loop_entry.is_some(), &outcome);
    for listener in COMPILED.listeners() {
        let outcome = match &outcome {
            Ok(Some(installed)) => Ok(installed.memory.len()),
            Ok(None) => Err("the code was not installed"),
            Err(cause) => Err(cause.as_str()),
        };
        listener(thread, &Compilation { number, method, is_for_loop: task.loop_entry.is_some(), start, outcome });
    }
    match outcome {
        Ok(Some(Installation { memory, nodes, is_draft })) => {
            Counter::Compilation.increment();
            if is_draft {
                Counter::Draft.increment();
            }
            if options.print_compilation {
                let (bytes, time) = (memory.len(), start.elapsed().as_micros());
                let remark = if is_draft { "  draft" } else { "" };
                report(format_args!("{number:>6}  {name}  ({nodes} nodes, {bytes} bytes, {time} us){remark}"));
            }
            if options.perf_map {
                add_to_perf_map(&memory, &name);
            }
        }
        Ok(None) => {}
        Err(cause) => {
            History::of(method).refuse();
            if options.print_compilation {
                report(format_args!("{number:>6}  {name}  stays interpreted: {cause}"));
            }
        }
    }
}

fn machine_code<'c>(
    vm: &mut Vm<'c>,
    backend: &mut Backend,
    task: Task<'c>,
    effort: Effort,
) -> Result<MachineCode<'c>, String> {
    let options = EngineOptions::get();
    let mut check = |pass: opt::Pass, graph: &mut Graph| {
        if let Some(Err(fault)) = options.check_ir.then(|| graph.check()) {
            panic!("{}, after {}: {fault}\n{graph}", name_of(task), pass.name);
        }
    };
    vm.restore_profile(task.code.into());
    vm.inherit_receivers(task);
    let mut builds = 0;
    let (mut graph, finishing) = loop {
        let mut graph = build::build(vm, task.code.into(), task.loop_entry, effort)?;
        let finishing = opt::optimize(&mut graph, vm, effort, &mut check)?;
        builds += 1;
        if builds == MAX_BUILDS || graph.is_draft || !learn_receivers(&graph, vm) {
            break (graph, finishing);
        }
    };
    if options.print_ir {
        report(format_args!("IR of {}\n{graph}", name_of(task)));
    }
    finishing.apply(&mut graph, vm, &mut check);
    effort.admit_for_lowering(&mut graph)?;

    let mut objects: Vec<u32> = vm.ties().collect();
    for value in graph.placed() {
        graph.for_each_use(value, &mut |used| objects.extend(graph.as_object(used).map(|(index, _)| index)));
    }
    objects.sort_unstable();
    objects.dedup();
    let outcome = vm.while_safe(|| backend.compile(&mut graph, task.loop_entry.is_some(), objects));
    if let Err(cause) = &outcome {
        assert!(!options.check_ir || !cause.starts_with("Verifier"), "{}: {cause}", name_of(task));
    }
    let mut code = outcome?;
    code.tables.receivers = vm.receivers().to_vec();
    Ok(code)
}

/// Inlining again after optimisation: notes the receivers that the passes have found for indirect calls, and tells
/// whether building the graph anew would inline something there.
fn learn_receivers<'c>(graph: &Graph<'c>, vm: &mut Vm<'c>) -> bool {
    let mut has_learnt = false;
    for call in &graph.indirect_calls {
        let Some(class) = graph.as_class(graph.resolve(call.class)) else { continue };
        let code = class.select(call.dispatch, call.resolved).and_then(|method| vm.code_of(method));
        if code.is_some_and(build::is_small_enough) && vm.may_learn_receivers(call.path) {
            vm.learn_receiver(call.path, class);
            has_learnt = true;
        }
    }
    has_learnt
}

/// Compiles a method on the calling thread, and installs nothing.
#[cfg(feature = "bench")]
pub fn machine_code_size(thread: &mut Thread, code: &crate::code::RegisterCode) -> Result<usize, String> {
    let (vm, task) = (&mut Vm::new(thread.reborrow(), policy::speculation(code)), Task { code, loop_entry: None });
    machine_code(vm, &mut Backend::new()?, task, Effort::Full).map(|code| code.bytes.len())
}

struct Installation {
    memory: Range<usize>,
    /// The size of its graph.
    nodes: usize,
    is_draft: bool,
}

/// None if the code could not be installed this time.
fn compile_and_install(
    thread: &mut Thread,
    backend: &mut Backend,
    task: Task,
    effort: Effort,
    number: u32,
    name: &str,
) -> Result<Option<Installation>, String> {
    let mut vm = Vm::new(thread.reborrow(), policy::speculation(task.code));
    let code = match machine_code(&mut vm, backend, task, effort) {
        Ok(code) => code,
        Err(cause) => {
            Counter::CompilationRetry.increment();
            if EngineOptions::get().print_compilation {
                report(format_args!("{number:>6}  {name}  is tried again more simply: {cause}"));
            }
            drop(vm);
            vm = Vm::new(thread.reborrow(), policy::speculation(task.code));
            machine_code(&mut vm, backend, task, Effort::Plain)?
        }
    };
    if let Some(listing) = &code.listing {
        report(format_args!("Machine code of {name}\n{listing}"));
    }
    vm.save(task, &code);
    let (nodes, size, is_draft) = (code.nodes, code.bytes.len(), code.tables.is_draft);
    match cache::install(task, number, code, &vm) {
        Ok(memory) => Ok(Some(Installation { memory, nodes, is_draft })),
        Err(Refusal::Outdated) => Ok(None),
        Err(Refusal::NoRoom) if size > CodeSpace::limit() / 2 => Err("it is too large for the code space".into()),
        Err(Refusal::NoRoom) => {
            // The method asks again once it is hot again.
            task.code.method().code.hotness.store(0, Ordering::Relaxed);
            drop(vm);
            eviction::make_room(thread);
            Ok(None)
        }
    }
}

/// Names the code for Linux's `perf`, in the file where that looks.
fn add_to_perf_map(memory: &Range<usize>, name: &str) {
    static MAP: OnceLock<Option<File>> = OnceLock::new();
    let open = || {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let _ = std::fs::remove_file(&path);
        File::create_new(&path).inspect_err(|error| eprintln!("rjvm: cannot write {path}: {error}")).ok()
    };
    if let Some(mut map) = MAP.get_or_init(open).as_ref() {
        let line = format!("{:x} {:x} {}\n", memory.start, memory.len(), name.replace('\n', " "));
        let _ = map.write_all(line.as_bytes());
    }
}
