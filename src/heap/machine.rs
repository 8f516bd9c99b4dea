//! How much memory, and how many processors and open files, the process may use.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{LazyLock, OnceLock};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::control_group::{self, Controller};

/// Counting reads several files, and some programs ask for the count in their inner loops.
const RECOUNT_INTERVAL: Duration = Duration::from_millis(20);

static HEEDS_CONTROL_GROUP: AtomicBool = AtomicBool::new(true);
static GIVEN_PROCESSORS: OnceLock<usize> = OnceLock::new();
/// The latest count of processors, or zero until they have been counted.
static COUNTED_PROCESSORS: AtomicUsize = AtomicUsize::new(0);
/// Its lock is held while the affinity is read or changed.
static LAST_COUNTED: Mutex<Option<Instant>> = Mutex::new(None);

/// Sets `-XX:-UseContainerSupport`. Must precede every question about the machine.
pub fn ignore_control_group() {
    HEEDS_CONTROL_GROUP.store(false, Relaxed);
}

pub fn heeds_control_group() -> bool {
    HEEDS_CONTROL_GROUP.load(Relaxed)
}

fn controller(name: &str) -> Controller {
    static MEMBERSHIP: LazyLock<String> =
        LazyLock::new(|| std::fs::read_to_string("/proc/self/cgroup").unwrap_or_default());
    if heeds_control_group() {
        Controller::find(name, &MEMBERSHIP, control_group::MOUNT.as_ref())
    } else {
        Controller::default()
    }
}

/// Sets `-XX:ActiveProcessorCount`. Must precede the first [`processor_count`].
pub fn set_processor_count(count: usize) {
    GIVEN_PROCESSORS.get_or_init(|| count.max(1));
}

/// The processors that affinity and the control group's quota allowed when they were last counted.
pub fn processor_count() -> usize {
    match COUNTED_PROCESSORS.load(Relaxed) {
        0 => recount_processors(),
        count => count,
    }
}

/// Like [`processor_count`], but notices that the affinity or the quota has changed while the program runs.
pub fn recount_processors() -> usize {
    let mut last_counted = LAST_COUNTED.lock();
    if last_counted.is_none_or(|time| time.elapsed() >= RECOUNT_INTERVAL) {
        let count = || processors_by_affinity().min(controller("cpu").processor_quota().unwrap_or(usize::MAX));
        COUNTED_PROCESSORS.store(GIVEN_PROCESSORS.get().copied().unwrap_or_else(count), Relaxed);
        *last_counted = Some(Instant::now());
    }
    COUNTED_PROCESSORS.load(Relaxed)
}

/// That of the process's first thread, because native code may have tied the calling one to a processor.
fn affinity() -> Option<libc::cpu_set_t> {
    // SAFETY: zeros are a valid set, and the kernel is told its size.
    unsafe {
        let mut set: libc::cpu_set_t = std::mem::zeroed();
        (libc::sched_getaffinity(libc::getpid(), size_of_val(&set), &mut set) == 0).then_some(set)
    }
}

fn processors_by_affinity() -> usize {
    // SAFETY: neither function has a precondition.
    let count = unsafe {
        affinity().map_or_else(|| libc::sysconf(libc::_SC_NPROCESSORS_ONLN), |set| libc::CPU_COUNT(&set).into())
    };
    count.max(1) as usize
}

/// Keeps the process's first thread off the caller's processor while `wake` runs. In a virtual machine Linux often queues
/// a thread behind its waker until the next tick, although a processor is idle.
pub fn wake_first_thread_elsewhere(wake: impl FnOnce()) {
    let _affinity = LAST_COUNTED.lock();
    // SAFETY: neither has a precondition.
    let (is_filtered, own) = unsafe { (libc::prctl(libc::PR_GET_SECCOMP) != 0, libc::sched_getcpu()) };
    // A filter of system calls may answer a change of affinity by killing the process.
    let Some((all, own)) = affinity().filter(|_| !is_filtered).zip(usize::try_from(own).ok()) else { return wake() };
    // SAFETY: the kernel is told the set's size. It refuses an empty one.
    let set = |set: &libc::cpu_set_t| unsafe { libc::sched_setaffinity(libc::getpid(), size_of_val(set), set) == 0 };
    let mut others = all;
    // SAFETY: a set that the kernel has filled has room for every processor.
    unsafe { libc::CPU_CLR(own, &mut others) };
    let is_narrowed = set(&others);
    wake();
    if is_narrowed {
        // The kernel remembers what a thread has asked for, also when its control group gains processors. So this asks for
        // every processor, unless the thread turns out to have had fewer than its group.
        // SAFETY: any bits are a valid set.
        set(&unsafe { std::mem::transmute::<[u8; size_of::<libc::cpu_set_t>()], libc::cpu_set_t>([!0; _]) });
        // SAFETY: it has no precondition.
        if affinity().is_none_or(|now| !unsafe { libc::CPU_EQUAL(&now, &all) }) {
            set(&all);
        }
    }
}

/// The machine's memory in bytes, or the control group's limit if that is less.
pub fn physical_memory() -> usize {
    // SAFETY: `sysconf` has no preconditions.
    let installed = unsafe { libc::sysconf(libc::_SC_PHYS_PAGES) } as usize * super::address_space::page_size();
    controller("memory").memory_limit().map_or(installed, |limit| limit.min(installed))
}

/// What `ulimit -v` has set.
pub fn address_space_limit() -> Option<usize> {
    let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
    // SAFETY: `limit` is writable.
    unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) };
    (limit.rlim_cur != libc::RLIM_INFINITY).then_some(limit.rlim_cur as usize)
}

/// Raises the soft limit on open files to the hard one. Where the system refuses, the program keeps the limit it has.
pub fn raise_open_file_limit() {
    let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
    // SAFETY: `limit` is readable and writable.
    unsafe {
        if libc::getrlimit(libc::RLIMIT_NOFILE, &mut limit) == 0 && limit.rlim_cur < limit.rlim_max {
            limit.rlim_cur = limit.rlim_max;
            libc::setrlimit(libc::RLIMIT_NOFILE, &limit);
        }
    }
}
