//! What agents have asked of each `java.lang.Thread`, and what that thread must trace as a result.
//!
//! A thread's state has only the bits that its fast paths test. They are worked out from the records when the thread
//! starts or is mounted, and with the world stopped when an agent changes something.

use std::collections::BTreeMap;
use std::sync::Once;

use parking_lot::{Mutex, MutexGuard};

use super::access::{owner_of, states_on};
use super::{id_of, living};
use crate::heap::Ref;
use crate::jit::debugging::RunningCode;
use crate::jni::JObject;
use crate::jvmti::debugging::diversion::Diversion;
use crate::jvmti::debugging::frame_pops::WatchedFrame;
use crate::jvmti::events::{Event, EventSet, control};
use crate::jvmti::interface::phase::{self, Phase};
use crate::jvmti::interface::{Call, Env, Error, Out, Outcome, environments};
use crate::thread::{Handle, Thread, ThreadState, Traced, safepoint};

/// What one agent has asked of one thread.
pub struct Requests {
    pub env: Env,
    pub enabled: EventSet,
    pub watched_frames: Vec<WatchedFrame>,
    storage: usize,
}

#[derive(Default)]
pub struct Record {
    pub requests: Vec<Requests>,
    pub diversion: Option<Diversion>,
    /// For a virtual thread that is not as [`Records::are_virtual_suspended`] says.
    pub is_suspended: Option<bool>,
    is_agent: bool,
}

pub struct Records {
    /// By the ID of the thread.
    pub threads: BTreeMap<i64, Record>,
    pub are_virtual_suspended: bool,
}

pub fn lock() -> MutexGuard<'static, Records> {
    static RECORDS: Mutex<Records> = Mutex::new(Records { threads: BTreeMap::new(), are_virtual_suspended: false });
    RECORDS.lock()
}

impl Records {
    pub fn is_virtual_suspended(&self, id: i64) -> bool {
        self.threads.get(&id).and_then(|record| record.is_suspended).unwrap_or(self.are_virtual_suspended)
    }

    /// The record of the thread whose frames are on top of the caller's stack.
    pub fn own(&mut self, thread: &Thread) -> Option<&mut Record> {
        self.threads.get_mut(&owner_of(thread, thread.state())?)
    }

    fn requests(&self, id: i64, env: Env) -> Option<&Requests> {
        self.threads.get(&id)?.requests.iter().find(|requests| requests.env == env)
    }

    fn traced_by(&self, id: i64) -> Traced {
        let mut traced = Traced::empty();
        let mut add_if = |holds: bool, more: Traced| traced |= if holds { more } else { Traced::empty() };
        for env in environments() {
            let requests = self.requests(id, env);
            let events = control::effective(env, requests.map(|requests| requests.enabled).unwrap_or_default());
            add_if(events.has(Event::SingleStep), Traced::STEPS | Traced::INTERPRETED);
            add_if(events.has(Event::MethodEntry), Traced::ENTRIES | Traced::INTERPRETED);
            add_if(events.has(Event::MethodExit), Traced::EXITS | Traced::INTERPRETED);
            add_if(events.has(Event::Exception) || events.has(Event::ExceptionCatch), Traced::EXCEPTIONS);
            let watches = requests.is_some_and(|requests| !requests.watched_frames.is_empty());
            add_if(watches && events.has(Event::FramePop), Traced::EXITS);
        }
        let is_diverted = self.threads.get(&id).is_some_and(|record| record.diversion.is_some());
        add_if(is_diverted, Traced::DIVERSION | Traced::INTERPRETED);
        traced
    }

    /// Sets the bits of a state that is the observer's or is stopped. If its frames must be interpreted from now on,
    /// their code is added to `outdated`.
    fn refresh(&self, observer: &Thread, state: &ThreadState, outdated: &mut RunningCode) {
        let Some(id) = owner_of(observer, state) else { return };
        let traced = self.traced_by(id);
        let gained = traced - state.tracing.traced.replace(traced);
        if !traced.contains(Traced::STEPS) || traced.contains(Traced::DIVERSION) {
            state.tracing.passes_step.set(false);
        }
        if gained.intersects(Traced::INTERPRETED | Traced::EXITS) {
            outdated.add(state);
        }
    }
}

/// Brings the bits of all running threads up to date.
pub fn refresh_all(thread: &mut Thread) {
    safepoint::inspect(thread, |thread, world| {
        let (records, mut outdated) = (lock(), RunningCode::default());
        let states = world.threads().iter().flat_map(|carrier| states_on(carrier));
        states.for_each(|state| records.refresh(thread, state, &mut outdated));
        outdated.invalidate(world);
    });
}

pub fn refresh_own(thread: &mut Thread) {
    let mut outdated = RunningCode::default();
    lock().refresh(thread, thread.state(), &mut outdated);
    deoptimize(thread, outdated);
}

pub fn deoptimize(thread: &mut Thread, code: RunningCode) {
    if !code.is_empty() {
        safepoint::stop_the_world(thread, |world| code.invalidate(world));
    }
}

/// From now on, a virtual thread looks at its record each time that it is mounted.
pub fn follow_continuations() {
    static LISTENING: Once = Once::new();
    LISTENING.call_once(|| crate::thread::events::CONTINUATION_ENTERED.subscribe(continuation_entered));
}

fn continuation_entered(thread: &mut Thread) {
    let state = thread.state();
    let id = thread.current_thread().filter(|&current| super::is_virtual(current)).map_or(0, id_of);
    state.tracing.virtual_thread.set(id);
    if id != 0 && lock().is_virtual_suspended(id) {
        state.request_suspension();
    } else {
        state.end_suspension();
    }
    refresh_own(thread);
    thread.heed_suspension();
}

/// The calling thread has ended, as far as agents are concerned.
pub fn forget_own(thread: &Thread) {
    thread.state().tracing.traced.set(Traced::empty());
    owner_of(thread, thread.state()).and_then(|id| lock().threads.remove(&id));
}

pub fn forget_environment(env: Env) {
    lock().threads.values_mut().for_each(|record| record.requests.retain(|requests| requests.env != env));
}

pub fn is_enabled(thread: &Thread, env: Env, event: Event) -> bool {
    let is_enabled_for = |current| lock().requests(id_of(current), env).is_some_and(|own| own.enabled.has(event));
    thread.current_thread().is_some_and(is_enabled_for)
}

/// Changes what the calling agent has asked of a thread.
pub fn change<T>(call: &Call, target: Handle, change: impl FnOnce(&mut Requests) -> T) -> T {
    let (env, mut records) = (call.env, lock());
    let all = &mut records.threads.entry(id_of(call.thread.get(target))).or_default().requests;
    let index = all.iter().position(|requests| requests.env == env).unwrap_or_else(|| {
        all.push(Requests { env, enabled: EventSet::default(), watched_frames: Vec::new(), storage: 0 });
        all.len() - 1
    });
    change(&mut all[index])
}

pub fn note_agent_thread(java_thread: Ref<'_>) {
    lock().threads.entry(id_of(java_thread)).or_default().is_agent = true;
}

pub fn is_agent_thread(java_thread: Ref<'_>) -> bool {
    lock().threads.get(&id_of(java_thread)).is_some_and(|record| record.is_agent)
}

pub fn storage(call: &mut Call, target: JObject, data: Out<usize>) -> Outcome {
    let id = id_of(call.thread.get(living(call, target)?));
    data.set(lock().requests(id, call.env).map_or(0, |requests| requests.storage))
}

/// An agent's own thread cannot know when the VM dies, so it may still do this afterwards. A debugger's agent does as it
/// lets go of virtual threads, after it has resumed a program that then ends, and takes an error there for fatal.
pub fn set_storage(call: &mut Call, target: JObject, data: usize) -> Outcome {
    Error::WrongPhase.unless(phase::current() != Phase::Dead || call.thread.object().is_some_and(is_agent_thread))?;
    change(call, living(call, target)?, |requests| requests.storage = data);
    Ok(())
}
