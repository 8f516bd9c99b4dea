//! Switches. A jump through a table is predicted less well than a branch, so frequent cases are tested first, and a few
//! cases are found by a binary search that the profile balances.

use std::ops::RangeInclusive;

use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{self as clif, InstBuilder};
use cranelift_frontend::Switch;

use super::Lowering;
use crate::jit::ir::Node;

/// A case gets a test of its own if it takes this share of the runs that are left.
const FREQUENT: f32 = 0.35;
/// So do all cases, once no more than these are left.
const FEW_CASES: usize = 3;
/// The most cases that are searched. More go through a table.
const MAX_SEARCHED: usize = 10;

#[derive(Clone, Copy)]
struct Case {
    key: i32,
    target: clif::Block,
    frequency: f32,
}

/// The cases that a switch has yet to tell apart at some place in its code.
struct Choice {
    key: clif::Value,
    /// In the order of their keys.
    cases: Vec<Case>,
    default: clif::Block,
    default_frequency: f32,
    /// What the key is known to lie in.
    range: RangeInclusive<i32>,
}

impl Choice {
    fn frequency(&self) -> f32 {
        self.cases.iter().map(|case| case.frequency).sum()
    }

    /// Takes out the most frequent case, if it is to have a test of its own.
    fn take_frequent(&mut self) -> Option<Case> {
        let by_frequency =
            |one: &usize, other: &usize| self.cases[*one].frequency.total_cmp(&self.cases[*other].frequency);
        let index = (0..self.cases.len()).max_by(by_frequency)?;
        let is_frequent = self.cases[index].frequency > FREQUENT * (self.frequency() + self.default_frequency);
        (is_frequent || self.cases.len() <= FEW_CASES).then(|| self.cases.remove(index))
    }

    /// Takes out the upper cases, which have about half of the runs.
    fn take_upper_half(&mut self) -> Choice {
        let half = self.frequency() / 2.0;
        let imbalance = |count: &usize| (self.cases[..*count].iter().map(|it| it.frequency).sum::<f32>() - half).abs();
        let lower_count = (1..self.cases.len()).min_by(|one, other| imbalance(one).total_cmp(&imbalance(other)));
        let cases = self.cases.split_off(lower_count.expect("there are several cases"));
        let range = cases[0].key..=*self.range.end();
        self.range = *self.range.start()..=cases[0].key - 1;
        self.default_frequency /= 2.0;
        Choice { cases, range, ..*self }
    }
}

impl Lowering<'_, '_> {
    /// Ends the block. Each of `cases` is a key and an index into `targets`, whose last is the default.
    pub(super) fn switch(&mut self, node: &Node, cases: &[(i32, u32)], targets: &[clif::Block]) {
        let graph = self.graph;
        let frequencies: Vec<f32> = graph[node.block].successors.iter().map(|&next| graph[next].frequency).collect();
        // The profile is by target, so the keys of one target count as equally frequent.
        let mut key_counts = vec![0u32; targets.len()];
        cases.iter().for_each(|&(_, target)| key_counts[target as usize] += 1);
        let case = |&(key, target): &(i32, u32)| {
            let target = target as usize;
            Case { key, target: targets[target], frequency: frequencies[target] / key_counts[target] as f32 }
        };
        let mut cases: Vec<Case> = cases.iter().map(case).collect();
        cases.sort_unstable_by_key(|case| case.key);
        let (key, last) = (self.get(node.arguments[0]), targets.len() - 1);
        let (default, default_frequency) = (targets[last], frequencies[last]);
        self.choose(Choice { key, cases, default, default_frequency, range: i32::MIN..=i32::MAX });
    }

    fn choose(&mut self, mut choice: Choice) {
        while let Some(case) = choice.take_frequent() {
            let (low, high) = choice.range.into_inner();
            if low == high {
                self.b.ins().jump(case.target, &[]);
                return;
            }
            let is_other = self.b.ins().icmp_imm_s(IntCC::NotEqual, choice.key, i64::from(case.key));
            self.require(is_other, case.target);
            choice.range = low + i32::from(case.key == low)..=high - i32::from(case.key == high);
        }
        if (1..=MAX_SEARCHED).contains(&choice.cases.len()) && !self.is_cold() && !self.graph.is_draft {
            let (upper, upper_block) = (choice.take_upper_half(), self.next_block());
            let is_lower = self.b.ins().icmp_imm_s(IntCC::SignedLessThan, choice.key, i64::from(*upper.range.start()));
            self.require(is_lower, upper_block);
            self.choose(choice);
            self.continue_in(upper_block);
            self.choose(upper);
        } else {
            let mut table = Switch::new();
            choice.cases.iter().for_each(|case| table.set_entry((case.key as u32).into(), case.target));
            table.emit(&mut self.b, choice.key, choice.default);
        }
    }
}
