//! The fields of `java.lang.Thread`, its subclass for virtual threads, and `java.lang.ThreadGroup`.

use std::sync::OnceLock;

use super::fields::java_fields;
use crate::class::{Class, Loader};
use crate::heap::Ref;
use crate::thread::Thread;

java_fields!("java/lang/Thread" {
    pub ID = "tid",
    pub NAME = "name",
    pub PRIORITY = "priority",
    pub DAEMON = "daemon",
    pub STACK_SIZE = "stackSize",
    pub STATUS = "threadStatus",
    pub STILLBORN = "stillborn",
    pub GROUP = "group",
    pub INTERRUPTED = "interrupted",
    pub PARK_BLOCKER = "parkBlocker",
    pub CONTEXT_LOADER = "contextClassLoader",
    pub INHERITED_CONTEXT = "inheritedAccessControlContext",
});

java_fields!("java/lang/VirtualThread" {
    pub CONTINUATION = "cont",
    pub CARRIER = "carrierThread",
    pub VIRTUAL_STATE = "state",
    pub ON_WAITING_LIST = "onWaitingList",
});

java_fields!("java/lang/ThreadGroup" {
    pub GROUP_NAME = "name",
    pub GROUP_PARENT = "parent",
    pub GROUP_MAX_PRIORITY = "maxPriority",
    pub GROUP_DAEMON = "daemon",
    pub SUBGROUPS = "groups",
});

pub fn is_virtual(java_thread: Ref<'_>) -> bool {
    Class::of(java_thread).is_jdk_class("java/lang/VirtualThread")
}

/// The group of all virtual threads. The JDK makes it when it first needs it.
pub fn virtual_thread_group<'t>(thread: &'t Thread) -> Option<Ref<'t>> {
    let holder = Loader::boot().find_loaded(b"java/lang/Thread$Constants")?;
    holder.mirror(thread).get_ref(holder.typed_field("VTHREAD_GROUP")?)
}

pub const OWNABLE: &str = "java/util/concurrent/locks/AbstractOwnableSynchronizer";

java_fields!(OWNABLE { pub OWNER = "exclusiveOwnerThread" });

/// Whether the current thread is about to park for a lock of `java.util.concurrent` that has an owner.
pub fn waits_for_owned_lock(thread: &Thread) -> bool {
    let blocker = thread.current_thread().and_then(|current| PARK_BLOCKER.get_ref(current));
    let lock = blocker.zip(ownable_class()).filter(|&(blocker, ownable)| Class::of(blocker).is_subtype_of(ownable));
    lock.and_then(|(lock, _)| OWNER.get_ref(lock)).is_some()
}

/// None until the class has been loaded.
fn ownable_class() -> Option<&'static Class> {
    static LOADED: OnceLock<&'static Class> = OnceLock::new();
    if let Some(&class) = LOADED.get() {
        return Some(class);
    }
    Loader::boot().find_loaded(OWNABLE.as_bytes()).map(|class| *LOADED.get_or_init(|| class))
}
