//! Emits the whole graph again, now that what each loop writes and how it counts is known.

use smallvec::SmallVec;

use super::counted::Counted;
use crate::code::Condition;
use crate::jit::constants::Constants;
use crate::jit::emit::Emitter;
use crate::jit::ir::{Block, Cfg, Graph, Op};

pub fn simplify(graph: &mut Graph, constants: &mut Constants<'_>) -> bool {
    let cfg = Cfg::analyze(graph);
    let mut ir = Emitter::new(graph, constants);
    let mut reached = vec![false; ir.graph.blocks.len()];
    for &block in &cfg.order {
        let is_forward = |from: &Block| !cfg.is_retreating(*from, block) && reached[from.index()];
        let from: SmallVec<[Block; 4]> = ir.graph[block].predecessors.iter().copied().filter(is_forward).collect();
        let (found, is_header) = (cfg.loop_at(block), cfg.is_header(ir.graph, block));
        let is_irreducible = is_header && found.is_none();
        let has_dominator = ir.graph[block].dominator.is_none_or(|dominator| reached[dominator.index()]);
        if block != Block::ENTRY && (!has_dominator || from.is_empty() && !is_irreducible) {
            continue;
        }
        reached[block.index()] = true;
        ir.start(block, if is_irreducible { &[] } else { &from });
        for phi in ir.graph[block].phis.clone() {
            ir.number(phi);
        }
        if let Some(found) = found {
            let ops = found.nodes(ir.graph).map(|value| ir.graph[value].op);
            let effects: Vec<Op> = ops.filter(|op| !op.is_optional()).collect();
            ir.forget(|space| effects.iter().any(|op| op.writes(space)));
            if let Some(counted) = Counted::find(ir.graph, found).filter(Counted::never_wraps) {
                let direction = if counted.is_ascending { Condition::Ge } else { Condition::Le };
                ir.relate(direction, counted.counter, ir.graph.resolve(counted.start));
            }
        }
        for value in std::mem::take(&mut ir.graph[block].nodes) {
            ir.emit_again(value);
        }
        fold_terminator(&mut ir, block);
    }
    true
}

fn fold_terminator(ir: &mut Emitter<'_, '_>, block: Block) {
    let last = ir.graph.terminator(block);
    let taken = match (ir.graph[last].op, ir.graph[last].arguments.first()) {
        (Op::Branch, Some(&condition)) => ir.truth(condition).map(|truth| usize::from(!truth)),
        (Op::Switch(table), Some(&key)) => ir.graph.integer(key).map(|key| {
            let case = ir.graph.switches[table as usize].iter().find(|case| i64::from(case.0) == key);
            case.map_or(ir.graph[block].successors.len() - 1, |case| case.1 as usize)
        }),
        _ => None,
    };
    let Some(taken) = taken.map(|index| ir.graph[block].successors[index]) else { return };
    for other in ir.graph[block].successors.clone().into_iter().filter(|&other| other != taken) {
        ir.graph.disconnect(block, other);
    }
    ir.graph[last].op = Op::Jump;
    ir.graph[last].arguments.clear();
}
