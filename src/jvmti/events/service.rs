//! The thread that sends the events which arise where no agent may be called: in a collection, or under the lock of the
//! code cache.

use std::collections::VecDeque;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;

use parking_lot::{Condvar, Mutex};

use super::compiled::CodeDescription;
use super::{Event, control};
use crate::jdk;
use crate::jvmti::heap::tags;
use crate::jvmti::interface::environments;
use crate::thread::Thread;

pub enum Job {
    ReportFreed,
    CodeLoaded(CodeDescription),
    CodeUnloaded(CodeDescription),
}

static JOBS: Mutex<VecDeque<Job>> = Mutex::new(VecDeque::new());
static QUEUED: Condvar = Condvar::new();

pub fn queue(job: Job) {
    let mut jobs = JOBS.lock();
    if !matches!((&job, jobs.back()), (Job::ReportFreed, Some(Job::ReportFreed))) {
        jobs.push_back(job);
        QUEUED.notify_one();
    }
}

/// Starts the thread, the first time that one of its events is enabled in the live phase.
pub fn start_if_needed(thread: &mut Thread) {
    static IS_STARTED: AtomicBool = AtomicBool::new(false);
    let events = [Event::ObjectFree, Event::CompiledMethodLoad, Event::CompiledMethodUnload];
    if events.into_iter().any(control::is_enabled_globally) && !IS_STARTED.swap(true, SeqCst) {
        let spawn = |thread: &mut Thread| jdk::service::spawn_hidden(thread, "Service Thread", serve);
        jdk::service::attempt(thread, "starting the thread that informs agents", spawn);
    }
}

fn serve(thread: &mut Thread) {
    loop {
        thread.safe_region(|| QUEUED.wait_while(&mut JOBS.lock(), |jobs| jobs.is_empty()));
        post_queued(thread);
    }
}

pub fn post_queued(thread: &mut Thread) {
    loop {
        let Some(job) = JOBS.lock().pop_front() else { return };
        match job {
            Job::ReportFreed => tags::report_freed(thread),
            Job::CodeLoaded(code) => environments().for_each(|env| code.post_load(thread, env)),
            Job::CodeUnloaded(code) => code.post_unload(thread),
        }
    }
}
