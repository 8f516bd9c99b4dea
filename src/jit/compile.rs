//! One compilation, from register code to installed machine code, with the diagnostics that options ask for.

use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use super::constants::Constants;
use super::history::History;
use super::ir::{Graph, Id, Op};
use super::lower::{Backend, MachineCode};
use super::queue::Task;
use super::{build, cache, opt, policy, saved};
use crate::code::compiled::{COMPILATION_NANOSECONDS, CompiledCode};
use crate::code::{EngineOptions, stack};
use crate::thread::Thread;

/// Larger methods, in instruction slots, stay in the interpreter.
const MAX_METHOD_SIZE: usize = 20_000;

static NUMBER: AtomicU32 = AtomicU32::new(1);

/// Prints a line of diagnostics. A closed standard output is no reason to stop the program.
pub fn report(line: std::fmt::Arguments<'_>) {
    let _ = writeln!(std::io::stdout(), "{line}");
}

fn name_of(task: Task) -> String {
    let entry = task.loop_entry.map(|pc| format!(" @ {}", task.code.origin(pc).bci)).unwrap_or_default();
    format!("{:?}{entry}", Id(task.code.method))
}

/// Installs code from an earlier run, whose facts `constants` has just found to hold.
pub fn install_restored(task: Task, code: MachineCode, constants: &mut Constants<'_>) -> Option<()> {
    let (options, number) = (EngineOptions::get(), NUMBER.fetch_add(1, Ordering::Relaxed));
    let compiled = cache::install(task, number, code, constants).ok()??;
    crate::accounts::count(|| "cache hits, compilations".into());
    if options.print_compilation {
        report(format_args!("{number:>6}  {}  (from the cache, {} bytes)", name_of(task), compiled.memory.len()));
    }
    if options.perf_map {
        add_to_perf_map(compiled, &name_of(task));
    }
    Some(())
}

pub fn compile(thread: &mut Thread, backend: Result<&mut Backend, String>, task: Task) {
    let (options, method, start) = (EngineOptions::get(), task.code.method, Instant::now());
    let _span = crate::accounts::Activity::Compiling.begin();
    let name = name_of(task);
    if stack::is_privileged_call(method) || options.compile_only.as_ref().is_some_and(|wanted| !name.contains(wanted)) {
        return History::of(method).refuse();
    }
    let number = NUMBER.fetch_add(1, Ordering::Relaxed);
    if options.compile_range.as_ref().is_some_and(|range| !range.contains(&number)) {
        return History::of(method).refuse();
    }
    let outcome = backend.and_then(|backend| compile_and_install(thread, backend, task, number, &name));
    COMPILATION_NANOSECONDS.fetch_add(start.elapsed().as_nanos() as u64, Ordering::Relaxed);
    match outcome {
        Ok(Some((compiled, nodes))) => {
            crate::accounts::count(|| "compilations".into());
            if options.print_compilation {
                let (bytes, time) = (compiled.memory.len(), start.elapsed().as_micros());
                report(format_args!("{number:>6}  {name}  ({nodes} nodes, {bytes} bytes, {time} us)"));
            }
            if options.perf_map {
                add_to_perf_map(compiled, &name);
            }
        }
        Ok(None) => {}
        Err(cause) => {
            History::of(method).refuse();
            assert!(!options.check_ir || !cause.starts_with("Verifier"), "{name}: {cause}");
            if options.print_compilation {
                report(format_args!("{number:>6}  {name}  stays interpreted: {cause}"));
            }
        }
    }
}

/// The optimised graph of a task.
fn optimized_graph(constants: &mut Constants<'_>, task: Task, name: &str) -> Graph {
    let options = EngineOptions::get();
    let mut graph = build::build(constants, task.code, task.loop_entry, policy::may_guess(task.code));
    opt::optimize(&mut graph, constants, &mut |pass, graph| {
        if let Some(Err(fault)) = options.check_ir.then(|| graph.check()) {
            panic!("{name}, after {pass}: {fault}\n{graph}");
        }
    });
    if options.print_ir {
        report(format_args!("IR of {name}\n{graph}"));
    }
    graph
}

fn machine_code(
    constants: &mut Constants<'_>,
    backend: &mut Backend,
    task: Task,
    name: &str,
) -> Result<MachineCode, String> {
    let mut graph = optimized_graph(constants, task, name);
    let mut objects: Vec<u32> = constants.ties().collect();
    for &value in graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)) {
        graph.for_each_use(value, &mut |used| {
            if let Op::Object(index) = graph[used].op {
                objects.push(index)
            }
        });
    }
    objects.sort_unstable();
    objects.dedup();
    constants.thread.safe_region(|| backend.compile(&mut graph, task, objects))
}

/// Compiles a method on the calling thread, and installs nothing.
#[cfg(feature = "bench")]
pub fn machine_code_size(thread: &mut Thread, code: &'static crate::code::RegisterCode) -> Result<usize, String> {
    let task = Task { code, loop_entry: None };
    machine_code(&mut Constants::new(thread), &mut Backend::new()?, task, "").map(|code| code.bytes.len())
}

/// The code and the size of its graph, or None if an assumption failed meanwhile.
fn compile_and_install(
    thread: &mut Thread,
    backend: &mut Backend,
    task: Task,
    number: u32,
    name: &str,
) -> Result<Option<(&'static CompiledCode, usize)>, String> {
    if task.code.instructions.len() > MAX_METHOD_SIZE {
        return Err("it is too large".into());
    }
    let mut constants = Constants::new(thread);
    let code = machine_code(&mut constants, backend, task, name)?;
    if let Some(listing) = &code.listing {
        report(format_args!("Machine code of {name}\n{listing}"));
    }
    saved::record(task, &constants, &code);
    let nodes = code.nodes;
    Ok(cache::install(task, number, code, &mut constants)?.map(|compiled| (compiled, nodes)))
}

/// Names the code for Linux's `perf`, in the file where that looks.
fn add_to_perf_map(compiled: &CompiledCode, name: &str) {
    static MAP: OnceLock<Option<File>> = OnceLock::new();
    let open = || {
        let path = format!("/tmp/perf-{}.map", std::process::id());
        let _ = std::fs::remove_file(&path);
        File::create_new(&path).inspect_err(|error| eprintln!("rjvm: cannot write {path}: {error}")).ok()
    };
    if let Some(mut map) = MAP.get_or_init(open).as_ref() {
        let line = format!("{:x} {:x} {}\n", compiled.memory.start, compiled.memory.len(), name.replace('\n', " "));
        let _ = map.write_all(line.as_bytes());
    }
}
