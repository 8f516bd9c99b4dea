//! Unrolls small counted loops, so that the test and the poll are paid once for several iterations.
//!
//! ```text
//!                                                for (; i < n - 3; i += 4) {
//! for (; i < n; i++)                                 h = h * 31 + a[i]; ... h = h * 31 + a[i + 3];
//!     h = h * 31 + a[i];                 =>      }
//!                                                for (; i < n; i++) h = h * 31 + a[i];
//! ```
//!
//! The copies run the same nodes in the same order as the iterations that they stand for, guards and their states
//! included. Only the test is left out, which [`FrontLoop`] has made for all of them.
//!
//! A search, such as `while (i < n && a[i] != key) i++`, has a *side exit*. A copy that would take it goes to the original
//! loop instead, which runs that iteration again from its start. So nothing with an effect may come before a side exit.

use hashbrown::HashSet;

use super::counted::{Counted, trip_count};
use super::front_loop::{FrontLoop, is_front_loop, loop_tested_at_head, poll_of};
use super::iteration::{Iterations, size_of_body};
use super::polls::remove_poll;
use crate::jit::ir::{Block, Cfg, Graph, Loop, Op, Value, memory};

/// The most nodes in an unrolled body.
const MAX_SIZE: usize = 64;
const MAX_ROUNDS: usize = 8;

pub fn unroll(graph: &mut Graph) -> bool {
    let mut changed = false;
    for found in &Cfg::analyze(graph).loops {
        let Some(counted) = loop_tested_at_head(graph, found).filter(|it| !is_front_loop(graph, it)) else { continue };
        let Some(size) = size_of_body(graph, found) else { continue };
        let rounds = (MAX_SIZE / size).min(MAX_ROUNDS).min(trip_count(graph, found) as usize / 4);
        if rounds >= 2 && graph[found.header].frequency >= 4.0 && leaves_before_effects(graph, found) {
            changed |= unroll_loop(graph, found, &counted, 1 << rounds.ilog2()).is_some();
        }
    }
    if changed {
        memory::rebuild(graph);
    }
    changed
}

/// Whether an iteration has had no effect by the time that it takes a side exit.
fn leaves_before_effects(graph: &Graph, found: &Loop) -> bool {
    let can_repeat = |op: Op| op.is_optional() || op.is_terminator() || matches!(op, Op::Guard(_));
    let mut after_effect: HashSet<Block> = HashSet::new();
    for &block in &found.blocks {
        let data = &graph[block];
        let follows_effect = data.predecessors.iter().any(|from| after_effect.contains(from));
        if follows_effect || !data.nodes.iter().all(|&value| can_repeat(graph[value].op)) {
            if block != found.header && data.successors.iter().any(|&next| !found.contains(next)) {
                return false;
            }
            after_effect.insert(block);
        }
    }
    true
}

fn unroll_loop(graph: &mut Graph, found: &Loop, counted: &Counted, rounds: usize) -> Option<()> {
    let frequencies: Vec<f32> = found.blocks.iter().map(|&block| graph[block].frequency / rounds as f32).collect();
    let mut front = FrontLoop::new(graph, found, counted, rounds, Value::ONE)?;
    let mut row = Iterations::new(found, counted, frequencies, front.body, &front.phis);
    for _ in 0..rounds {
        row.add(graph, |graph, copies, value, block| front.copy(graph, copies, value, block));
    }
    let poll = poll_of(graph, found).map(|poll| row.copies.translate(graph, poll));
    // After a side exit the original loop may find that another thread has changed an element, and go on for long.
    if !row.side_exits.is_empty() {
        front.join_side_exits(graph, &row.side_exits);
    } else if counted.never_wraps() {
        remove_poll(graph, found);
    }
    front.close(graph, row.end, &row.carried, poll);
    Some(())
}
