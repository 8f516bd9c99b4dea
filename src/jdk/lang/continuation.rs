//! `jdk.internal.vm.Continuation` and `java.lang.VirtualThread`.

use crate::class;
use crate::heap::Ref;
use crate::jdk::events::{BLOCKED_WHILE_PINNED, YIELD_REFUSED};
use crate::jdk::events::{ThreadStep, announce};
use crate::jdk::fields::java_fields;
use crate::jdk::objects::{BootClass, BootMethod};
use crate::jdk::thread_fields::ON_WAITING_LIST;
use crate::jni::{Unused, VmNative, jvm_exports, vm_natives};
use crate::thread::continuation::{self, Continuation, Pinned, VirtualThreadFields};
use crate::thread::{Exception, Handle, Result, Thread, ThreadState, Thrown};

pub const NATIVES: &[VmNative] = vm_natives! {
    "jdk/internal/vm/Continuation" {
        "enterSpecial" => enter,
        "doYield" => suspend,
        "isPinned0" => |thread: &mut Thread, _scope: Unused| pinned(thread),
        "pin" => |thread: &mut Thread| count_critical_section(thread, 1, "Too many pins"),
        "unpin" => |thread: &mut Thread| count_critical_section(thread, -1, "Not pinned"),
    }
    "java/lang/VirtualThread" {
        "registerNatives" => introduce_virtual_threads,
        "takeVirtualThreadListToUnblock" => next_to_unblock,
        "postPinnedEvent" => announce_pinned_wait,
        "notifyJvmtiStart" => |thread: &mut Thread, _: Unused| announce(thread, ThreadStep::VirtualStarted),
        "notifyJvmtiEnd" => |thread: &mut Thread, _: Unused| announce(thread, ThreadStep::VirtualEnding),
        // A continuation has a state of its own, so tools need not be told when it moves.
        "notifyJvmtiMount" => |_: &mut Thread, _: Unused, _: Unused| (),
        "notifyJvmtiUnmount" => |_: &mut Thread, _: Unused, _: Unused| (),
        "notifyJvmtiHideFrames" => |_: &mut Thread, _: Unused, _: Unused| (),
        "notifyJvmtiDisableSuspend" => |_: &mut Thread, _: Unused| (),
        "notifyJvmtiDisableSuspend" in until(22) => |_: &mut Thread, _: Unused, _: Unused| (),
        "notifyJvmtiHideFrames" in since(23) => |_: &mut Thread, _: Unused| (),
    }
};

jvm_exports! {
    JVM_IsContinuationsSupported [no_env] => |_: &mut Thread| true,
    // The natives above are bound on first use.
    JVM_RegisterContinuationMethods => |_: &mut Thread, _class: Unused| (),
}

static STACK_CHUNK: BootClass = BootClass::new("jdk/internal/vm/StackChunk");
static ENTER: BootMethod =
    BootMethod::new("jdk/internal/vm/Continuation", "enter", "(Ljdk/internal/vm/Continuation;Z)V");

java_fields!("jdk/internal/vm/Continuation" { CHUNK = "tail", PLACE = "place", FROZEN = "frozen" });
java_fields!("jdk/internal/vm/StackChunk" { CHUNK_SIZE = "size", CHUNK_BOTTOM = "bottom" });

/// Where the frames of a continuation are, if it has yielded and has not been resumed since.
fn suspended(thread: &Thread, continuation: Handle) -> Option<&'static Continuation> {
    // SAFETY: only `record` writes the injected field, and places are never freed.
    unsafe { (PLACE.get::<u64>(thread.get(continuation)) as *const Continuation).as_ref() }
}

/// Whether a continuation has begun and not ended.
pub fn has_frames(continuation: Ref<'_>) -> bool {
    CHUNK.get_ref(continuation).is_some()
}

/// Shows the state of a continuation, if it is suspended. Any thread may ask, at any time.
pub fn inspect_suspended<'s, T>(
    thread: &mut Thread<'s>,
    continuation: Handle,
    look: impl FnOnce(&Thread<'s>, &ThreadState) -> T,
) -> Result<Option<T>> {
    let Some(place) = suspended(thread, continuation) else { return Ok(None) };
    let is_current = |thread: &Thread| suspended(thread, continuation).is_some_and(|it| std::ptr::eq(it, place));
    place.inspect(thread, is_current, look).map_err(|error| no_stack(thread, &error))
}

fn no_stack(thread: &mut Thread, error: &std::io::Error) -> Thrown {
    thread.throw(Exception::OutOfMemoryError, format!("unable to map the stack of a virtual thread: {error}"))
}

/// Stores where the continuation is suspended, or None, in its Java object. The JDK treats a continuation with a chunk
/// as started, and one whose chunk is not empty as suspended, so the chunk's size is set to match.
fn record(thread: &Thread, continuation: Handle, place: Option<&'static Continuation>) {
    let object = thread.get(continuation);
    PLACE.set(object, place.map_or(0, |place| std::ptr::from_ref(place) as u64));
    if let Some(chunk) = CHUNK.get_ref(object) {
        // A chunk is empty if its `sp`, which stays zero, equals one of these. Which one differs between updates.
        CHUNK_SIZE.set(chunk, i32::from(place.is_some()));
        CHUNK_BOTTOM.set(chunk, i32::from(place.is_some()));
    }
}

fn enter(thread: &mut Thread, continuation: Handle, _is_continue: Unused, _is_virtual_thread: Unused) -> Result<()> {
    let place = if let Some(place) = suspended(thread, continuation) {
        record(thread, continuation, None);
        thread.resume_continuation(place).map_err(|error| {
            record(thread, continuation, Some(place));
            no_stack(thread, &error)
        })?
    } else {
        let chunk = STACK_CHUNK.blank(thread)?;
        CHUNK.set_ref(thread.get(continuation), thread.get(chunk));
        thread.start_continuation(continuation, FROZEN.resolve(thread.get(continuation)), run).map_err(|error| {
            CHUNK.set_ref(thread.get(continuation), None);
            no_stack(thread, &error)
        })?
    };
    record(thread, continuation, place);
    if thread.pending_exception().is_some() { Err(Thrown) } else { Ok(()) }
}

/// An exception stays pending for [`enter`].
fn run(thread: &mut Thread, continuation: Handle) {
    let _ = ENTER.call(thread, &[continuation.into(), false.into()]);
}

/// Why the current continuation cannot yield, as the JDK's number for the reason. Zero if it can.
fn pinned(thread: &mut Thread) -> i32 {
    obstacle(thread).map_or(0, |reason| reason as i32)
}

fn obstacle(thread: &Thread) -> Option<Pinned> {
    let is_virtual = thread.current_thread() != thread.object();
    let reason = thread.pinned(!(is_virtual && VirtualThreadFields::are_installed()));
    reason.filter(|_| thread.state().is_continuation())
}

fn suspend(thread: &mut Thread) -> i32 {
    let Some(reason) = obstacle(thread) else {
        thread.yield_continuation();
        return 0;
    };
    YIELD_REFUSED.listeners().for_each(|listener| listener(reason));
    reason as i32
}

fn announce_pinned_wait(thread: &mut Thread, operation: Handle) {
    for listener in BLOCKED_WHILE_PINNED.listeners() {
        listener(thread, &class::string::to_string(thread.get(operation)));
    }
}

fn count_critical_section(thread: &mut Thread, change: i32, complaint: &str) -> Result<()> {
    if thread.count_critical_section(change) {
        Ok(())
    } else {
        Err(thread.throw(Exception::IllegalStateException, complaint))
    }
}

/// Finds the fields that let a virtual thread leave its carrier while it waits on a monitor. Only the releases that
/// expect this have them.
fn introduce_virtual_threads(thread: &mut Thread) -> Result<()> {
    let class = class::boot_class(thread, "java/lang/VirtualThread")?;
    if let (Some(state), Some(notified), Some(timeout)) =
        (class.typed_field("state"), class.typed_field("notified"), class.typed_field("timeout"))
    {
        VirtualThreadFields { state, notified, timeout }.install();
    }
    Ok(())
}

/// Waits for a virtual thread that is no longer blocked. The JDK expects a list, and gets one with a single element.
fn next_to_unblock<'s>(thread: &mut Thread<'s>) -> Option<Handle<'s>> {
    continuation::await_unblocked(thread).inspect(|&next| ON_WAITING_LIST.set(thread.get(next), 1u8))
}
