//! The passes over a built graph. Each leaves it whole, with every replacement applied.
#![forbid(unsafe_code)]

mod boxes;
mod clean;
mod counted;
mod escape;
mod hoist;
mod polls;
mod ranges;
mod registers;
mod selects;
mod simplify;
mod unroll;
mod vectorize;

pub use self::escape::contents;
use super::constants::Constants;
use super::ir::{Graph, Op};

/// Optimises `graph`, and shows it to `observe` after each pass that ran.
pub fn optimize(graph: &mut Graph, constants: &mut Constants<'_>, observe: &mut dyn FnMut(&str, &mut Graph)) {
    let mut run = |name: &str, graph: &mut Graph, pass: &mut dyn FnMut(&mut Graph) -> bool| {
        let changed = pass(graph);
        clean::clean(graph);
        observe(name, graph);
        changed
    };
    run("build", graph, &mut |_| true);
    let has_loops = graph.nodes.iter().any(|node| node.op == Op::LoopEntry);
    if has_loops {
        run("simplify", graph, &mut |graph| simplify::simplify(graph, constants));
    }
    if !graph.boxes.is_empty() && run("boxes", graph, &mut boxes::unbox) {
        run("simplify", graph, &mut |graph| simplify::simplify(graph, constants));
    }
    // Removing one object can show that another does not escape, or make a test on a field constant.
    for _ in 0..3 {
        if !escape::has_candidates(graph) || !run("escape", graph, &mut escape::remove_allocations) {
            break;
        }
        run("simplify", graph, &mut |graph| simplify::simplify(graph, constants));
    }
    run("selects", graph, &mut selects::convert_branches);
    if has_loops {
        constants.thread.poll();
        run("hoist", graph, &mut hoist::hoist);
        run("simplify", graph, &mut |graph| simplify::simplify(graph, constants));
        let mut changed = run("ranges", graph, &mut ranges::predicate);
        changed |= run("polls", graph, &mut polls::remove_from_short_loops);
        changed |= run("vectorize", graph, &mut vectorize::vectorize);
        changed |= run("unroll", graph, &mut unroll::unroll);
        if changed {
            run("simplify", graph, &mut |graph| simplify::simplify(graph, constants));
        }
        run("registers", graph, &mut registers::hold_constants);
        run("finish", graph, &mut clean::drop_loop_entries);
    }
}
