//! Checks the invariants of a graph between passes.

use super::{Block, Cfg, Graph, Op, Value};

impl Graph {
    /// The first broken invariant.
    pub fn check(&mut self) -> Result<(), String> {
        let cfg = Cfg::analyze(self);
        let mut places: Vec<Option<(Block, usize)>> = vec![None; self.nodes.len()];
        for &block in &cfg.order {
            for (index, &value) in self[block].phis.iter().chain(&self[block].nodes).enumerate() {
                if places[value.index()].replace((block, index)).is_some() || self[value].block != block {
                    return Err(format!("{value} is misplaced in {block}"));
                }
            }
        }
        let available = |value: Value, block: Block, index: usize| {
            self[value].kind.is_some()
                && match places[value.index()] {
                    Some((home, place)) if home == block => place < index,
                    Some((home, _)) => self.dominates(home, block),
                    None => self[value].op.is_floating(),
                }
        };
        for &block in &cfg.order {
            let data = &self[block];
            for &phi in &data.phis {
                let fits = |(&input, &from): (&Value, &Block)| {
                    available(input, from, usize::MAX) && self[input].kind == self[phi].kind
                };
                let inputs = &self[phi].arguments;
                if inputs.len() != data.predecessors.len() || !inputs.iter().zip(&data.predecessors).all(fits) {
                    return Err(format!("the inputs of {phi} do not fit"));
                }
            }
            for (index, &value) in data.nodes.iter().enumerate() {
                let mut sound = self[value].op.is_terminator() == (index + 1 == data.nodes.len());
                self.for_each_use(value, &mut |used| sound &= available(used, block, data.phis.len() + index));
                if !sound || !self.is_well_typed(value) {
                    return Err(format!("{value} is out of place, or its operands do not fit"));
                }
            }
            let expected = match data.nodes.last().map(|&last| self[last].op) {
                Some(Op::Jump) => 1,
                Some(Op::Branch | Op::Try) => 2,
                Some(Op::Switch(_)) => data.successors.len().max(1),
                Some(_) => 0,
                None => return Err(format!("{block} is empty")),
            };
            let linked = |&next: &Block| {
                self[next].predecessors.contains(&block) && (expected == 1 || self[next].predecessors.len() == 1)
            };
            if data.successors.len() != expected || !data.successors.iter().all(linked) {
                return Err(format!("the edges of {block} do not fit"));
            }
        }
        Ok(())
    }

    fn is_well_typed(&self, value: Value) -> bool {
        let node = &self[value];
        let kind = |index: usize| self.kind(node.arguments[index]);
        match node.op {
            Op::Binary(op) => kind(1) == op.right_kind(kind(0)) && node.kind == Some(op.result_kind(kind(0))),
            Op::Unary(op) => node.kind == Some(op.result_kind(kind(0))),
            Op::Compare(_) => kind(0) == kind(1),
            Op::Select => kind(1) == kind(2) && node.kind == Some(kind(1)),
            Op::Store(access) => kind(node.arguments.len() - 1) == access.kind(),
            Op::Guard(super::Failure::Exit(_)) | Op::Exit(_) | Op::CheckValid | Op::CheckCurrent => {
                node.state.is_some()
            }
            _ => true,
        }
    }
}
