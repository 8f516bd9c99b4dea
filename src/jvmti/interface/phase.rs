//! The phases of the VM's life, which decide what an agent may call and what it hears of.

use std::sync::atomic::AtomicU8;
use std::sync::atomic::Ordering::{Acquire, Release};

use super::{Capabilities, Env, Out, Outcome};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Phase {
    OnLoad,
    Primordial,
    /// The start phase for an agent that has asked for an early one, and still the primordial one for others.
    EarlyStart,
    Start,
    Live,
    Dead,
}

/// Sets of phases.
pub const ON_LOAD: u8 = 1 << Phase::OnLoad as u8;
pub const LIVE: u8 = 1 << Phase::Live as u8;
pub const LOAD_OR_LIVE: u8 = ON_LOAD | LIVE;
pub const STARTED: u8 = 1 << Phase::Start as u8 | LIVE;
pub const STARTED_OR_DEAD: u8 = STARTED | 1 << Phase::Dead as u8;
pub const ANY: u8 = u8::MAX;

static CURRENT: AtomicU8 = AtomicU8::new(Phase::OnLoad as u8);

pub fn enter(phase: Phase) {
    CURRENT.store(phase as u8, Release);
}

pub fn current() -> Phase {
    use Phase::*;
    [OnLoad, Primordial, EarlyStart, Start, Live, Dead][usize::from(CURRENT.load(Acquire))]
}

/// The phase as one agent sees it.
pub fn seen_by(env: Env) -> Phase {
    match current() {
        Phase::EarlyStart if env.has(Capabilities::EARLY_VM_START) => Phase::Start,
        Phase::EarlyStart => Phase::Primordial,
        phase => phase,
    }
}

pub fn is_among(env: Env, phases: u8) -> bool {
    phases & 1 << seen_by(env) as u8 != 0
}

pub fn get(env: Env, phase: Out<i32>) -> Outcome {
    phase.set(match seen_by(env) {
        Phase::OnLoad => 1,
        Phase::Primordial | Phase::EarlyStart => 2,
        Phase::Start => 6,
        Phase::Live => 4,
        Phase::Dead => 8,
    })
}
