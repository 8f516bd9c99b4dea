//! The events at the beginning and the end of the VM and of its threads.

use super::posting::{Argument, post, post_to};
use super::{Event, control, runtime, service};
use crate::jdk::events::{Stage, ThreadStep};
use crate::jvmti::heap::tags;
use crate::jvmti::interface::phase::{self, Phase};
use crate::jvmti::interface::{Capabilities, environments};
use crate::jvmti::threads::records;
use crate::jvmti::{agents, classes, debugging};
use crate::thread::Thread;

const IN_THREAD: &[Argument] = &[Argument::Jni, Argument::Thread];

pub fn reach_stage(thread: &mut Thread, stage: Stage) {
    match stage {
        Stage::CoreLoaded => {
            classes::search::open_early_entries();
            start(thread, Phase::EarlyStart);
        }
        Stage::ModulesStarted => start(thread, Phase::Start),
        Stage::Live => {
            debugging::prepare_exceptions(thread);
            phase::enter(Phase::Live);
            control::apply_settings_on(thread);
            post(thread, Event::VmInit, IN_THREAD);
            post(thread, Event::ThreadStart, IN_THREAD);
        }
        Stage::Dying => die(thread),
    }
}

fn start(thread: &mut Thread, phase: Phase) {
    phase::enter(phase);
    for env in environments().filter(|env| env.has(Capabilities::EARLY_VM_START) == (phase == Phase::EarlyStart)) {
        post_to(thread, env, Event::VmStart, &[Argument::Jni]);
    }
}

fn die(thread: &mut Thread) {
    static DYING: std::sync::atomic::AtomicBool = std::sync::atomic::AtomicBool::new(false);
    if DYING.swap(true, std::sync::atomic::Ordering::SeqCst) {
        return;
    }
    service::post_queued(thread);
    tags::report_freed(thread);
    post(thread, Event::ThreadEnd, IN_THREAD);
    post(thread, Event::VmDeath, &[Argument::Jni]);
    phase::enter(Phase::Dead);
    agents::unload_all(thread);
}

pub fn thread_step(thread: &mut Thread, step: ThreadStep) {
    match step {
        ThreadStep::Started => {
            records::refresh_own(thread);
            post(thread, Event::ThreadStart, IN_THREAD);
        }
        ThreadStep::VirtualStarted => post(thread, Event::VirtualThreadStart, IN_THREAD),
        ThreadStep::Ending | ThreadStep::VirtualEnding => {
            post(
                thread,
                if step == ThreadStep::Ending { Event::ThreadEnd } else { Event::VirtualThreadEnd },
                IN_THREAD,
            );
            records::forget_own(thread);
        }
        ThreadStep::FailedToSpawn => runtime::threads_exhausted(thread),
    }
}
