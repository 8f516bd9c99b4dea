//! The passes over a built graph.
//!
//! A pass may rely on nothing but the graph, and must leave every access proved and memory SSA true: the checker runs
//! after each under `-XX:+VerifyIR`. It may leave unused nodes and replacements behind, which `clean` takes away.
#![forbid(unsafe_code)]

mod boxes;
mod clean;
mod coarsen;
mod counted;
mod cursors;
mod escape;
mod finish;
mod flatten;
mod front_loop;
mod hoist;
mod iteration;
mod long_loops;
mod long_ranges;
mod loop_copy;
mod peel;
mod phi_types;
mod polls;
mod preheader;
mod ranges;
mod registers;
mod selects;
mod simplify;
mod unroll;
mod unswitch;
mod vector_boxes;
mod vectorize;

pub use self::escape::SINKING_SHARE;
use super::ir::{Graph, Op};
use super::vm::Vm;
use super::{Effort, OverBudget};

/// Removing one object can show that another does not escape, or make a test on a field constant.
const ALLOCATION_ROUNDS: usize = 3;
/// How many times loops are flattened, unswitched or peeled, each of which may let more be hoisted.
const MAX_LOOP_COPIES: usize = 3;

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    /// Tells whether it has changed the graph.
    run: for<'c> fn(&mut Graph<'c>, &mut Vm<'c>) -> bool,
}

macro_rules! passes {
    ($($constant:ident $name:literal = $run:expr;)*) => {
        $(const $constant: Pass = Pass { name: $name, run: $run };)*

        pub const PASSES: &[Pass] = &[$($constant),*];
    };
}

passes! {
    CLEAN "clean" = |_, _| true;
    SIMPLIFY "simplify" = simplify::simplify;
    TYPE_BOXES "type-boxes" = |graph, _| boxes::type_merges(graph);
    BOXES "boxes" = |graph, _| boxes::unbox(graph);
    TYPE_PHIS "type-phis" = |graph, _| phi_types::type_phis(graph);
    ESCAPE "escape" = |graph, vm| !vm.keeps_objects() && escape::remove_allocations(graph, vm);
    DELAY "delay" = |graph, vm| !vm.keeps_objects() && escape::delay_allocations(graph);
    CHECKPOINTS "checkpoints" = |graph, _| escape::drop_checkpoints(graph);
    TYPE_VECTORS "type-vectors" = |graph, vm| vector_boxes::type_merges(graph, vm);
    VECTOR_BOXES "vector-boxes" = |graph, _| vector_boxes::unbox(graph);
    SELECTS "selects" = |graph, _| selects::convert_branches(graph);
    COARSEN "coarsen" = |graph, _| coarsen::join_sections(graph);
    HOIST "hoist" = hoist::hoist;
    FLATTEN "flatten" = flatten::flatten;
    UNSWITCH "unswitch" = unswitch::unswitch;
    PEEL "peel" = peel::peel;
    LONG_LOOPS "long-loops" = long_loops::narrow_counters;
    CURSORS "cursors" = cursors::follow_counters;
    LONG_RANGES "long-ranges" = long_ranges::predicate;
    RANGES "ranges" = |graph, vm| ranges::predicate(graph, vm);
    POLLS "polls" = |graph, vm| polls::remove_from_short_loops(graph, vm);
    VECTORIZE "vectorize" = |graph, _| vectorize::vectorize(graph);
    UNROLL "unroll" = |graph, _| unroll::unroll(graph);
    ERASE "erase" = |graph, _| finish::erase_proofs(graph);
    REGISTERS "registers" = |graph, _| registers::hold_constants(graph);
}

impl Pass {
    /// Runs the pass, and tidies up after it.
    pub fn apply<'c>(self, graph: &mut Graph<'c>, vm: &mut Vm<'c>) -> bool {
        let changed = (self.run)(graph, vm);
        if changed {
            clean::clean(graph);
        }
        changed
    }
}

/// Optimises `graph`, and shows it to `observe` after each pass that has changed it. It still has its proofs then.
pub fn optimize<'c>(
    graph: &mut Graph<'c>,
    vm: &mut Vm<'c>,
    effort: Effort,
    observe: &mut dyn FnMut(Pass, &mut Graph<'c>),
) -> Result<Finishing, OverBudget> {
    let mut run = |graph: &mut Graph<'c>, pass: Pass| {
        vm.poll();
        let changed = pass.apply(graph, vm);
        if changed {
            observe(pass, graph);
        }
        effort.admit(graph).map(|()| changed)
    };
    run(graph, CLEAN)?;
    if effort == Effort::Plain {
        return Ok(Finishing(&[ERASE]));
    }
    if graph.is_draft {
        run(graph, CHECKPOINTS)?;
        run(graph, VECTOR_BOXES)?;
        return Ok(Finishing(&[ERASE]));
    }
    let has_loops = graph.placed().any(|value| graph[value].op == Op::LoopEntry);
    if has_loops {
        run(graph, TYPE_BOXES)?;
        run(graph, TYPE_PHIS)?;
        run(graph, SIMPLIFY)?;
    }
    for _ in 0..ALLOCATION_ROUNDS {
        let has_unboxed = run(graph, BOXES)?;
        // `escape` simplifies what it has changed.
        let is_simplified = run(graph, ESCAPE)?;
        if !has_unboxed && !is_simplified {
            break;
        }
        if run(graph, TYPE_BOXES)? | run(graph, TYPE_PHIS)? || !is_simplified {
            run(graph, SIMPLIFY)?;
        }
    }
    run(graph, DELAY)?;
    run(graph, CHECKPOINTS)?;
    if has_loops && run(graph, TYPE_VECTORS)? {
        run(graph, SIMPLIFY)?;
    }
    // This must come after the last step that builds, since lowering knows no `VectorBox`.
    run(graph, VECTOR_BOXES)?;
    run(graph, SELECTS)?;
    if run(graph, COARSEN)? {
        run(graph, SIMPLIFY)?;
    }
    if !has_loops {
        return Ok(Finishing(&[ERASE]));
    }
    for copies in 0..=MAX_LOOP_COPIES {
        if run(graph, HOIST)? {
            run(graph, SIMPLIFY)?;
        }
        if copies == MAX_LOOP_COPIES || !(run(graph, FLATTEN)? || run(graph, UNSWITCH)? || run(graph, PEEL)?) {
            break;
        }
    }
    run(graph, LONG_LOOPS)?;
    run(graph, CURSORS)?;
    run(graph, LONG_RANGES)?;
    let changed = run(graph, RANGES)? | run(graph, POLLS)? | run(graph, VECTORIZE)? | run(graph, UNROLL)?;
    if changed {
        run(graph, COARSEN)?;
    }
    Ok(Finishing(if changed { &[ERASE, SIMPLIFY, REGISTERS] } else { &[ERASE, REGISTERS] }))
}

/// The steps that are left between an optimised graph and lowering. They move nothing, and so need no proofs.
pub struct Finishing(&'static [Pass]);

impl Finishing {
    pub fn apply<'c>(self, graph: &mut Graph<'c>, vm: &mut Vm<'c>, observe: &mut dyn FnMut(Pass, &mut Graph<'c>)) {
        for &pass in self.0 {
            pass.apply(graph, vm);
            observe(pass, graph);
        }
        super::ir::memory::erase(graph);
    }
}
