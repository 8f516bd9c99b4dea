//! The natives of `java.lang.Thread`, and the Java code that the VM runs when a thread starts, attaches and exits.

use std::sync::atomic::{AtomicI64, Ordering, fence};
use std::time::{Duration, Instant};

use hashbrown::HashMap;

use super::{object, throwable};
use crate::class::{self, string};
use crate::code::stack;
use crate::heap::Ref;
use crate::jdk::backtrace::{Backtrace, Shown};
use crate::jdk::events::{ThreadStep, announce};
use crate::jdk::thread_fields::{DAEMON, GROUP, INTERRUPTED, NAME, PRIORITY, STACK_SIZE, STATUS, STILLBORN};
use crate::jdk::{events, objects};
use crate::jni::{Unused, VmNative, jvm_exports, vm_natives};
use crate::thread::{Control, Exception, Handle, Result, SpawnOptions, Status, Thread, Thrown, monitor, safepoint};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/lang/Thread" {
        "currentThread" => current,
        "holdsLock" => |thread: &mut Thread, object: Handle| monitor::holds_lock(thread, thread.get(object)),
        "interrupt0" in until(13) => set_interrupted,
        "isInterrupted" in until(13) => is_interrupted,
        "currentCarrierThread" in since(19) => carrier,
        "setCurrentThread" in since(19) => set_current_thread,
        "scopedValueCache" in since(20) => scoped_value_cache,
        "setScopedValueCache" in since(20) => set_scoped_value_cache,
        "ensureMaterializedForStackWalk" in since(20) => |_: &mut Thread, _: Unused| (),
        "sleep0" in since(21) => sleep_nanos,
    }
};

jvm_exports! {
    JVM_CurrentThread => current_of_class,
    JVM_StartThread => start,
    JVM_Yield => |thread: &mut Thread, _class: Unused| thread.safe_region(std::thread::yield_now),
    JVM_Sleep => sleep,
    JVM_Interrupt => interrupt,
    JVM_HoldsLock => |thread: &mut Thread, _class: Unused, object: Handle| monitor::holds_lock(thread, thread.get(object)),
    // As on HotSpot for Linux, the scheduler is not told of priorities.
    JVM_SetThreadPriority => |_: &mut Thread, _thread: Unused, _priority: i32| (),
    JVM_SetNativeThreadName => set_native_name,
    JVM_GetAllThreads => all_threads,
    JVM_DumpThreads => stack_traces,
    JVM_StopThread => stop,
    JVM_SuspendThread => |thread: &mut Thread, target: Handle| thread.suspend(target),
    JVM_ResumeThread => |thread: &mut Thread, target: Handle| thread.resume(target),
    JVM_IsInterrupted => is_interrupted,
    JVM_IsThreadAlive => |thread: &mut Thread, target: Handle| Control::of(thread.get(target)).is_some(),
    JVM_CountStackFrames => count_frames,
    JVM_CurrentCarrierThread => carrier_of_class,
    JVM_SetCurrentThread => set_current_thread,
    JVM_ScopedValueCache => scoped_value_cache_of_class,
    JVM_SetScopedValueCache => |thread: &mut Thread, _class: Unused, cache: Option<Handle>| set_scoped_value_cache(thread, cache),
    // The JDK searches the stack only for bindings that the VM has dropped, which this one never does.
    JVM_FindScopedValueBindings => |_: &mut Thread, _class: Unused| None::<Handle>,
    JVM_EnsureMaterializedForStackWalk_func => |_: &mut Thread, _: Unused, _: Unused| (),
    JVM_SleepNanos => |thread: &mut Thread, _class: Unused, nanos| sleep_nanos(thread, nanos),
    JVM_GetNextThreadIdOffset => |_: &mut Thread, _class: Unused| NEXT_THREAD_ID.as_ptr(),
}

const THREAD: &str = "java/lang/Thread";

const NORMAL_PRIORITY: i32 = 5;

/// The JDK counts thread IDs in this word. The main thread has a lower one of its own.
static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

fn current<'s>(thread: &mut Thread<'s>) -> Option<Handle<'s>> {
    thread.root_nullable(thread.current_thread())
}

fn carrier<'s>(thread: &mut Thread<'s>) -> Option<Handle<'s>> {
    thread.root_nullable(thread.object())
}

fn set_current_thread(thread: &mut Thread, _carrier: Unused, current: Handle) {
    thread.set_current_thread(thread.get(current));
}

fn scoped_value_cache<'s>(thread: &mut Thread<'s>) -> Option<Handle<'s>> {
    thread.root_nullable(thread.scoped_values())
}

fn set_scoped_value_cache(thread: &mut Thread, cache: Option<Handle>) {
    thread.set_scoped_values(thread.get_nullable(cache));
}

fn is_new(java_thread: Ref<'_>) -> bool {
    STATUS.get::<i32>(java_thread) == Status::New as i32
}

fn start(thread: &mut Thread, java_thread: Handle) -> Result<()> {
    let object = thread.get(java_thread);
    if !is_new(object) {
        return Err(thread.throw_bare(Exception::IllegalThreadStateException));
    }
    let options = SpawnOptions {
        name: NAME.get_ref(object).map(string::to_string).unwrap_or_default(),
        stack_size: STACK_SIZE.get::<i64>(object).max(0) as usize,
        daemon: DAEMON.get::<u8>(object) != 0,
        is_hidden: false,
    };
    events::SPAWNING.listeners().for_each(|listener| listener(thread, java_thread));
    thread.spawn(java_thread, options, run).map_err(|_| {
        announce(thread, ThreadStep::FailedToSpawn);
        let message = "unable to create native thread: possibly out of memory or process/resource limits reached";
        thread.throw(Exception::OutOfMemoryError, message)
    })
}

fn run(thread: &mut Thread) {
    events::RUN_BEGINNING.listeners().for_each(|listener| listener(thread));
    announce(thread, ThreadStep::Started);
    if let Some(this) = current(thread).filter(|&this| STILLBORN.get::<u8>(thread.get(this)) == 0) {
        // An exception stays pending for `exit`.
        let _ = class::call_virtual(thread, this, "run", "()V", &[]);
    }
    exit(thread);
}

/// Gives a thread that has just attached its `java.lang.Thread`, in `group`. With no name, Java invents one.
pub fn adopt<'s>(thread: &mut Thread<'s>, group: Handle, name: Option<&str>, daemon: bool) -> Result<Handle<'s>> {
    let this = objects::blank(thread, THREAD)?;
    // The constructor takes its defaults from the current thread, which is the object that is being constructed.
    PRIORITY.set(thread.get(this), NORMAL_PRIORITY);
    thread.bind(this);
    let (descriptor, second) = match name {
        Some(name) => ("(Ljava/lang/ThreadGroup;Ljava/lang/String;)V", Some(string::new(thread, name)?)),
        None => ("(Ljava/lang/ThreadGroup;Ljava/lang/Runnable;)V", None),
    };
    objects::call(thread, THREAD, "<init>", descriptor, &[this.into(), group.into(), second.into()])?;
    DAEMON.set(thread.get(this), u8::from(daemon));
    // The constructor has given the thread its ID, and has reset its status.
    thread.bind(this);
    Ok(this)
}

/// The last Java code of a thread: hands a pending exception to its handler, and leaves the thread's group.
pub fn exit(thread: &mut Thread) {
    thread.refuse_stop();
    let uncaught = thread.pending_exception().is_some().then(|| thread.catch(Thrown));
    let Some(this) = current(thread) else { return };
    if let Some(uncaught) = uncaught {
        let arguments = [this.into(), uncaught.into()];
        if let Err(thrown) =
            objects::call(thread, THREAD, "dispatchUncaughtException", "(Ljava/lang/Throwable;)V", &arguments)
        {
            let class = class::Class::of(thread.get(thread.catch(thrown)));
            let name = NAME.get_ref(thread.get(this)).map(string::to_string).unwrap_or_default();
            let report =
                format!("\nException: {class} thrown from the UncaughtExceptionHandler in thread \"{name}\"\n");
            // A closed standard error leaves nobody to tell.
            let _ = std::io::Write::write_all(&mut std::io::stderr(), report.as_bytes());
        }
    }
    events::RUN_ENDED.listeners().for_each(|listener| listener(thread));
    if GROUP.get_ref(thread.get(this)).is_some()
        && let Err(thrown) = objects::call(thread, THREAD, "exit", "()V", &[this.into()])
    {
        thread.catch(thrown);
    }
    announce(thread, ThreadStep::Ending);
}

fn sleep(thread: &mut Thread, _class: Unused, millis: i64) -> Result<()> {
    let duration = object::timeout(thread, millis)?;
    let start = Instant::now();
    let outcome = thread.sleep(duration);
    events::SLEPT.listeners().for_each(|listener| listener(thread, start, millis));
    outcome
}

fn sleep_nanos(thread: &mut Thread, nanos: i64) -> Result<()> {
    let message = "nanosecond timeout value out of range";
    let nanos = u64::try_from(nanos).map_err(|_| thread.throw(Exception::IllegalArgumentException, message))?;
    thread.sleep(Duration::from_nanos(nanos))
}

fn interrupt(thread: &mut Thread, target: Handle) {
    if let Some(control) = Control::of(thread.get(target)) {
        control.interrupt();
    }
}

/// Up to JDK 13 the flag is the VM's, and only a thread that is alive has one.
fn set_interrupted(thread: &mut Thread, target: Handle) {
    if let Some(control) = Control::of(thread.get(target)) {
        INTERRUPTED.set(thread.get(target), 1u8);
        fence(Ordering::SeqCst);
        control.interrupt();
    }
}

fn is_interrupted(thread: &mut Thread, target: Handle, clear: bool) -> bool {
    let target = thread.get(target);
    let is_set = INTERRUPTED.get::<u8>(target) != 0 && Control::of(target).is_some();
    fence(Ordering::Acquire);
    if is_set && clear {
        INTERRUPTED.set(target, 0u8);
        fence(Ordering::SeqCst);
    }
    is_set
}

/// A thread can rename only itself.
fn set_native_name(thread: &mut Thread, target: Handle, name: Handle) {
    if thread.object() == Some(thread.get(target)) {
        let name = string::to_mutf8(thread.get(name));
        let name = [&name[..name.len().min(15)], &[0]].concat();
        // SAFETY: the name ends in a zero, and fits the kernel's 16 bytes.
        unsafe { libc::pthread_setname_np(libc::pthread_self(), name.as_ptr().cast()) };
    }
}

fn all_threads<'s>(thread: &mut Thread<'s>, _class: Unused) -> Result<Handle<'s>> {
    let class = objects::initialized(thread, THREAD)?;
    let threads = thread.all_java_threads();
    objects::array_with(thread, class, threads)
}

/// The stack trace of each thread, or null for one that is not alive.
fn stack_traces<'s>(thread: &mut Thread<'s>, _class: Unused, targets: Handle) -> Result<Handle<'s>> {
    let count = thread.get(targets).length() as usize;
    let controls = Vec::from_iter((0..count).filter_map(|index| Control::of(thread.get(targets).element(index)?)));
    let traces: Vec<_> = safepoint::handshake(thread, &controls, |thread, states| {
        let by_object: HashMap<_, _> =
            states.iter().map(|state| (Ref::address_of(state.java_object(thread)), state)).collect();
        let trace = |target: Ref<'_>| {
            let state = by_object.get(&target.address())?;
            Some(Backtrace::capture_up_to(thread, stack::frames(state), usize::MAX, Shown::All))
        };
        (0..count).map(|index| thread.get(targets).element(index).and_then(trace)).collect()
    });
    let component = objects::initialized(thread, "java/lang/StackTraceElement")?.array_class(thread)?;
    objects::sparse_array_of(thread, component, traces, |thread, trace| {
        trace.map(|trace| throwable::stack_trace(thread, &trace)).transpose()
    })
}

fn stop(thread: &mut Thread, target: Handle, exception: Handle) -> Result<()> {
    if thread.object() == Some(thread.get(target)) {
        return Err(thread.throw_object(thread.get(exception)));
    }
    // A thread that is stopped before it starts never runs its task.
    if !thread.stop(target, exception) {
        STILLBORN.set(thread.get(target), 1u8);
    }
    Ok(())
}

fn count_frames(thread: &mut Thread, target: Handle) -> Result<i32> {
    let count = safepoint::inspect_thread(thread, target, |_, state| {
        state.is_suspended().then(|| stack::frames(state).count() as i32)
    });
    match count {
        Some(Some(count)) => Ok(count),
        Some(None) => Err(thread.throw(Exception::IllegalThreadStateException, "this thread is not suspended")),
        None => Ok(0),
    }
}

fn current_of_class<'s>(thread: &mut Thread<'s>, _class: Unused) -> Option<Handle<'s>> {
    current(thread)
}

fn carrier_of_class<'s>(thread: &mut Thread<'s>, _class: Unused) -> Option<Handle<'s>> {
    carrier(thread)
}

fn scoped_value_cache_of_class<'s>(thread: &mut Thread<'s>, _class: Unused) -> Option<Handle<'s>> {
    scoped_value_cache(thread)
}
