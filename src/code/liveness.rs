//! Which registers are live at each instruction, and with what kind of value.
//!
//! Every use of a register names a kind, and verified code never reaches a use with a value of another kind. So one
//! backward pass gives both the compiler's frame states and, with the additions of `locals`, the collector's maps.

use std::collections::BTreeSet;
use std::sync::OnceLock;

use smallvec::SmallVec;

use super::locals::HeldLocals;
use super::visible::Visible;
use super::{Kind, Pc, Register, RegisterCode};

/// A set of live registers with their kinds. Each register has a three-bit code, which is its kind plus one, or zero if
/// it is dead. The three bits lie in three separate words, so that 64 registers are merged at a time.
#[derive(Clone, PartialEq, Eq)]
pub struct LiveSet(SmallVec<[[u64; 3]; 1]>);

impl LiveSet {
    pub(super) fn new(registers: usize) -> LiveSet {
        LiveSet(smallvec::smallvec![[0; 3]; registers.div_ceil(64)])
    }

    pub(super) fn set(&mut self, register: Register, kind: Option<Kind>) {
        let (code, bit) = (kind.map_or(0, |kind| kind as u64 + 1), register.index() % 64);
        for (plane, word) in self.0[register.index() / 64].iter_mut().enumerate() {
            *word = *word & !(1 << bit) | (code >> plane & 1) << bit;
        }
    }

    pub fn kind(&self, register: Register) -> Option<Kind> {
        let bit = register.index() % 64;
        let code = self.0[register.index() / 64].iter().rev().fold(0, |code, word| code << 1 | word >> bit & 1);
        Kind::ALL.get((code as usize).checked_sub(1)?).copied()
    }

    /// Adds the registers of `other` that are dead here, and tells whether there were any.
    fn merge(&mut self, other: &LiveSet) -> bool {
        let mut grew = false;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            let new = (theirs[0] | theirs[1] | theirs[2]) & !(ours[0] | ours[1] | ours[2]);
            grew |= new != 0;
            ours.iter_mut().zip(theirs).for_each(|(ours, theirs)| *ours |= theirs & new);
        }
        grew
    }

    /// Removes the registers that `other` does not have with the same kind, and tells whether there were any.
    pub(super) fn keep_common(&mut self, other: &LiveSet) -> bool {
        let mut shrank = false;
        for (ours, theirs) in self.0.iter_mut().zip(&other.0) {
            let differing = ours[0] ^ theirs[0] | ours[1] ^ theirs[1] | ours[2] ^ theirs[2];
            shrank |= (ours[0] | ours[1] | ours[2]) & differing != 0;
            ours.iter_mut().for_each(|plane| *plane &= !differing);
        }
        shrank
    }

    pub fn iter(&self) -> impl Iterator<Item = (Register, Kind)> {
        self.0.iter().enumerate().flat_map(move |(chunk, planes)| {
            let mut live = planes[0] | planes[1] | planes[2];
            std::iter::from_fn(move || {
                let bit = (live != 0).then(|| live.trailing_zeros())?;
                live &= live - 1;
                let register = Register((chunk * 64) as u16 + bit as u16);
                Some((register, self.kind(register)?))
            })
        })
    }
}

/// Which moment of an instruction a frame is stopped at.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Moment {
    /// Its callee is running: the arguments have been passed, and the result has not arrived.
    InCall,
    /// It has yet to run.
    Before,
    /// It has thrown, and a handler is yet to be found.
    Throwing,
}

/// How many instructions a query walks back over at most.
const SPAN: usize = 8;

pub struct Liveness {
    /// The first instruction of each *span*: a straight run of at most [`SPAN`] instructions within one basic block.
    /// Liveness is stored only for these, and is recomputed for the instructions in between.
    starts: Box<[Pc]>,
    live_in: Box<[LiveSet]>,
    /// The locals that hold an object, live or not. It is computed on demand, as only interpreter frames need it.
    pub(super) held_locals: OnceLock<HeldLocals>,
    /// In debuggable code, the locals that count as live although nothing may read them.
    visible: Option<Visible>,
}

impl Liveness {
    pub fn analyze(code: &RegisterCode) -> Liveness {
        let leaders = code.leaders();
        let (mut starts, mut length) = (Vec::new(), 0);
        for pc in code.positions() {
            length = if leaders[pc.index()] || length == SPAN { 1 } else { length + 1 };
            if length == 1 {
                starts.push(pc);
            }
        }
        let live_in = vec![LiveSet::new(code.register_count()); starts.len()].into();
        let visible = super::marks::is_debuggable().then(|| Visible::analyze(code));
        let mut liveness = Liveness { starts: starts.into(), live_in, held_locals: OnceLock::new(), visible };

        let mut dependents = vec![SmallVec::<[u32; 2]>::new(); liveness.starts.len()];
        for span in 0..liveness.starts.len() {
            let positions = liveness.positions(code, span);
            let last = positions[positions.len() - 1];
            let handlers = positions.iter().flat_map(|&pc| code.handlers_at(pc)).map(|handler| handler.target);
            for target in code.successors(last).chain(handlers) {
                let list = &mut dependents[liveness.span_of(target)];
                if list.last() != Some(&(span as u32)) {
                    list.push(span as u32);
                }
            }
        }
        let mut pending: BTreeSet<u32> = (0..liveness.starts.len() as u32).collect();
        while let Some(span) = pending.pop_last().map(|span| span as usize) {
            let live = liveness.at(code, liveness.starts[span], Moment::Before);
            if liveness.live_in[span].merge(&live) {
                pending.extend(&dependents[span]);
            }
        }
        liveness
    }

    pub(super) fn span_count(&self) -> usize {
        self.starts.len()
    }

    pub(super) fn start_of(&self, span: usize) -> Pc {
        self.starts[span]
    }

    pub(super) fn span_of(&self, pc: Pc) -> usize {
        self.starts.partition_point(|&start| start <= pc) - 1
    }

    pub(super) fn positions(&self, code: &RegisterCode, span: usize) -> SmallVec<[Pc; SPAN]> {
        let end = self.starts.get(span + 1).copied().unwrap_or(code.end());
        std::iter::successors(Some(self.starts[span]), |&pc| Some(code.next(pc)).filter(|&next| next < end)).collect()
    }

    /// Adds what is needed if the instruction does not complete: by its handlers, and by a debugger.
    fn add_handlers(&self, code: &RegisterCode, pc: Pc, live: &mut LiveSet) {
        if let Some(visible) = &self.visible {
            live.merge(visible.at(pc));
        }
        for handler in code.handlers_at(pc) {
            live.merge(&self.live_in[self.span_of(handler.target)]);
        }
    }

    /// What is live where a block begins.
    pub fn at_leader(&self, pc: Pc) -> &LiveSet {
        &self.live_in[self.span_of(pc)]
    }

    pub fn at(&self, code: &RegisterCode, at: Pc, moment: Moment) -> LiveSet {
        let mut live = LiveSet::new(code.register_count());
        if moment == Moment::Throwing {
            self.add_handlers(code, at, &mut live);
            return live;
        }
        let positions = self.positions(code, self.span_of(at));
        for successor in code.successors(positions[positions.len() - 1]) {
            live.merge(&self.live_in[self.span_of(successor)]);
        }
        for &pc in positions.iter().rev().take_while(|&&pc| pc >= at) {
            if let Some((register, _)) = code.definition(pc) {
                live.set(register, None);
            }
            self.add_handlers(code, pc, &mut live);
            if pc != at || moment == Moment::Before {
                code.for_each_use(pc, |register, kind| live.set(register, Some(kind)));
            }
        }
        live
    }
}
