//! One compilation, from register code to installed machine code, with the diagnostics that options ask for.

use std::fs::File;
use std::io::Write;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicU32, Ordering};
use std::time::Instant;

use super::constants::Constants;
use super::history::History;
use super::ir::{Graph, Id, Op};
use super::lower::{Backend, Environment};
use super::queue::Task;
use super::{build, cache, opt, policy};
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

pub fn compile(thread: &mut Thread, backend: Result<&mut Backend, String>, task: Task) {
    let (options, method, start) = (EngineOptions::get(), task.code.method, Instant::now());
    let _span = crate::accounts::Activity::Compiling.begin();
    let entry = task.loop_entry.map(|pc| format!(" @ {}", task.code.origin(pc).bci)).unwrap_or_default();
    let name = format!("{:?}{entry}", Id(method));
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
pub fn optimized_graph(constants: &mut Constants<'_>, task: Task, name: &str) -> Graph {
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
    let mut graph = optimized_graph(&mut constants, task, name);
    let (mut objects, mut nodes) = (Vec::new(), 0);
    for &value in graph.blocks.iter().flat_map(|block| block.phis.iter().chain(&block.nodes)) {
        graph.for_each_use(value, &mut |used| {
            if let Op::Object(index) = graph[used].op {
                objects.push(index)
            }
        });
        nodes += 1;
    }
    objects.sort_unstable();
    let cells = constants.cells_for_code(|index| objects.binary_search(&index).is_ok());
    let invalid = Box::new(AtomicU32::new(0));
    let environment = Environment {
        cells: &cells,
        invalid: invalid.as_ptr() as usize,
        root: task.code.method,
        is_loop_entry: task.loop_entry.is_some(),
    };
    let lowered = constants.thread.safe_region(|| backend.compile(&mut graph, &environment));
    let cells: Box<[_]> = cells.into_iter().flatten().collect();
    let machine_code = lowered.inspect_err(|_| cells.iter().for_each(|cell| cell.free()))?;
    if let Some(listing) = &machine_code.listing {
        report(format_args!("Machine code of {name}\n{listing}"));
    }
    if task.loop_entry.is_none() {
        History::of(task.code.method).set_compiled_size(nodes);
    }
    let installed = cache::install(
        cache::Finished {
            task,
            number,
            machine_code,
            cells,
            invalid,
            inlined: std::mem::take(&mut constants.inlined).into(),
        },
        &constants.assumptions,
    )?;
    Ok(installed.map(|compiled| (compiled, nodes)))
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
