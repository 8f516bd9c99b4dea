//! The constants for threads and their groups, and the threads that are excluded from recordings.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};

use parking_lot::Mutex;

use super::constants::Constant;
use super::encoding::fields;
use super::schema;
use crate::class::string;
use crate::heap::Ref;
use crate::jdk;
use crate::jdk::thread_fields::{GROUP, GROUP_NAME, GROUP_PARENT, ID, NAME, is_virtual, virtual_thread_group};
use crate::thread::{self, Control, Thread};

/// A live thread's constant has its Java ID as its number. These are added for one that is not alive, which has less to
/// tell, and to the operating system's number for a thread that is named without its `java.lang.Thread`.
const NOT_ALIVE: u64 = 1 << 40;
const NOT_JAVA: u64 = 1 << 41;
/// A chain of constants is freed by recursion, so the groups above this many are left out.
const DEEPEST_GROUP: usize = 256;

/// A thread, as its events name it.
#[derive(Clone)]
pub struct Identity {
    pub constant: Constant,
    pub is_excluded: bool,
}

struct Cached {
    java_id: i64,
    generation: u64,
    identity: Identity,
}

thread_local! {
    /// It is emptied as the thread ends. It has no destructor, so that it can still be used while the process exits.
    static CURRENT: RefCell<ManuallyDrop<Option<Cached>>> = const { RefCell::new(ManuallyDrop::new(None)) };
}

/// Changes whenever what threads have cached may be out of date.
static GENERATION: AtomicU64 = AtomicU64::new(0);
static EXCLUDED: Mutex<BTreeSet<i64>> = Mutex::new(BTreeSet::new());

pub fn subscribe() {
    jdk::events::RUN_ENDED.subscribe(|thread| _ = thread.object().map(|own| EXCLUDED.lock().remove(&java_id(own))));
    thread::events::THREAD_ENDING.subscribe(|| drop(CURRENT.with_borrow_mut(|current| current.take())));
}

/// Makes each thread look at its name and its exclusion again before its next event.
pub fn refresh() {
    GENERATION.fetch_add(1, Release);
}

pub fn java_id(object: Ref<'_>) -> i64 {
    ID.get(object)
}

pub fn set_excluded(object: Ref<'_>, is_excluded: bool) {
    let id = java_id(object);
    let has_changed = if is_excluded { EXCLUDED.lock().insert(id) } else { EXCLUDED.lock().remove(&id) };
    if has_changed {
        refresh();
    }
}

pub fn is_excluded(object: Ref<'_>) -> bool {
    EXCLUDED.lock().contains(&java_id(object))
}

/// The calling thread, or the virtual thread that is mounted on it.
pub fn current(thread: &Thread) -> Identity {
    CURRENT.with_borrow_mut(|cached| {
        let generation = GENERATION.load(Acquire);
        // A thread that is ending has lost its object by the time it wakes those that join it.
        let Some(object) = thread.current_thread().filter(|&object| java_id(object) != 0) else {
            let without_object = || Identity { constant: of_os_thread(), is_excluded: false };
            return cached.as_ref().map_or_else(without_object, |cached| cached.identity.clone());
        };
        let java_id = java_id(object);
        cached.take_if(|cached| cached.java_id != java_id || cached.generation != generation);
        let identify = || Identity { constant: of(thread, object), is_excluded: is_excluded(object) };
        cached.get_or_insert_with(|| Cached { java_id, generation, identity: identify() }).identity.clone()
    })
}

/// The calling thread, for what it does on the VM's behalf.
pub fn of_os_thread() -> Constant {
    // SAFETY: `gettid` has no preconditions.
    let (os_id, current) = (unsafe { libc::gettid() }, std::thread::current());
    let values = fields!["osName" => current.name(), "osThreadId" => os_id, "javaThreadId" => 0];
    Constant::new(schema::required(schema::THREAD), NOT_JAVA | os_id as u64, &values)
}

/// The constant for a `java.lang.Thread`.
pub fn of(thread: &Thread, object: Ref<'_>) -> Constant {
    let name = NAME.get_ref(object).map(string::to_string);
    let is_virtual = is_virtual(object);
    let os_id = Control::of(object).map(Control::os_id).filter(|_| !is_virtual);
    let group = if is_virtual { virtual_thread_group(thread) } else { GROUP.get_ref(object) };
    let values = fields![
        "osName" => name.as_deref().filter(|_| os_id.is_some()),
        "osThreadId" => os_id.unwrap_or(0),
        "javaName" => name.as_deref(),
        "javaThreadId" => java_id(object),
        "group" => of_group(group),
        "virtual" => is_virtual,
    ];
    let mark = if is_virtual || os_id.is_some() { 0 } else { NOT_ALIVE };
    Constant::new(schema::required(schema::THREAD), mark | java_id(object) as u64, &values)
}

fn of_group(group: Option<Ref<'_>>) -> Option<Constant> {
    let chain = Vec::from_iter(std::iter::successors(group, |&group| GROUP_PARENT.get_ref(group)).take(DEEPEST_GROUP));
    let mut constant = None;
    for group in chain.into_iter().rev() {
        let values = fields!["parent" => constant, "name" => GROUP_NAME.get_ref(group).map(string::to_string)];
        constant = Some(Constant::by_content(schema::required("jdk.types.ThreadGroup"), &values));
    }
    constant
}
