//! Chooses where a value is stored to its home.
//!
//! That must happen on every path to a call that the value is live across. Its definition will always do. But a method's
//! usual path, or a loop's, often makes no call, and then the store is better made on the way to the calls.

use smallvec::{SmallVec, smallvec};

use crate::jit::ir::{Block, Graph};

/// The most blocks that store one value. Each also takes loads where control leaves its dominance.
const MAX_POINTS: usize = 4;
/// Other places are taken only if they are reached less often than this share of the definition's frequency. Up to there,
/// each guard must store the value for itself.
const RARER: f32 = 0.55;
/// How many dominators of the calls are considered.
const MAX_ASCENT: usize = 24;

/// None of them dominates another. There are none if the value is stored where it is defined.
pub type StorePoints = SmallVec<[Block; MAX_POINTS]>;

/// The blocks with calls that one value is live across.
#[derive(Clone, Default)]
pub struct CallBlocks {
    /// Those that no other dominates, up to one more than can be store points.
    first: SmallVec<[Block; MAX_POINTS + 1]>,
    common_dominator: Option<Block>,
}

impl CallBlocks {
    /// A block must be added after its dominators.
    pub fn add(&mut self, graph: &Graph, block: Block) {
        if self.first.iter().any(|&earlier| graph.dominates(earlier, block)) {
            return;
        }
        if self.first.len() <= MAX_POINTS {
            self.first.push(block);
        }
        self.common_dominator = Some(self.common_dominator.map_or(block, |other| graph.common_dominator(other, block)));
    }

    /// The blocks at whose start to store a value that `definition` makes.
    pub fn store_points(&self, graph: &Graph, definition: Block) -> StorePoints {
        let (mut best, mut cost) = (StorePoints::new(), RARER * graph[definition].frequency);
        let dominators = std::iter::successors(self.common_dominator, |&block| graph[block].dominator);
        for block in dominators.take_while(|&block| block != definition).take(MAX_ASCENT) {
            if graph[block].frequency <= cost && cost > 0.0 {
                (best, cost) = (smallvec![block], graph[block].frequency);
            }
        }
        let separate_cost: f32 = self.first.iter().map(|&block| graph[block].frequency).sum();
        let are_possible = self.first.len() <= MAX_POINTS && !self.first.contains(&definition);
        if are_possible && separate_cost < RARER * cost { self.first[..].into() } else { best }
    }
}
