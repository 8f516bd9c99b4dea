//! `ThreadMXBean`, with its `com.sun.management` extension.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::snapshot::{self, Detail, ID, Snapshot};
use crate::class;
use crate::classfile::BasicType;
use crate::jdk::lang::throwable;
use crate::jdk::objects;
use crate::jni::{Unused, VmNative, vm_natives};
use crate::thread::{self, Control, Exception, Handle, Result, Tally, Thread, Value};

// The counters always run. These switches only decide whether the JDK reports them.
static CONTENTION: AtomicBool = AtomicBool::new(false);
static CPU_TIME: AtomicBool = AtomicBool::new(true);
static ALLOCATION: AtomicBool = AtomicBool::new(true);

pub const NATIVES: &[VmNative] = vm_natives! {
    "sun/management/VMManagementImpl" {
        "isThreadContentionMonitoringEnabled" => |_: &mut Thread, _: Unused| CONTENTION.load(Ordering::Relaxed),
        "isThreadCpuTimeEnabled" => |_: &mut Thread, _: Unused| CPU_TIME.load(Ordering::Relaxed),
        "isThreadAllocatedMemoryEnabled" => |_: &mut Thread, _: Unused| ALLOCATION.load(Ordering::Relaxed),
    }
    "sun/management/ThreadImpl" {
        "setThreadContentionMonitoringEnabled0" => |_: &mut Thread, on: bool| CONTENTION.store(on, Ordering::Relaxed),
        "setThreadCpuTimeEnabled0" => |_: &mut Thread, on: bool| CPU_TIME.store(on, Ordering::Relaxed),
        "setThreadAllocatedMemoryEnabled0" => |_: &mut Thread, on: bool| ALLOCATION.store(on, Ordering::Relaxed),
        "getThreadTotalCpuTime0" => |thread: &mut Thread, id: i64| read(thread, &[id], cpu_time)[0],
        "getThreadUserCpuTime0" => |thread: &mut Thread, id: i64| read(thread, &[id], user_time)[0],
        "getThreadAllocatedMemory0" => |thread: &mut Thread, id: i64| read(thread, &[id], allocated)[0],
        "getThreadTotalCpuTime1" => |thread: &mut Thread, ids: Handle, to: Handle| read_into(thread, ids, to, cpu_time),
        "getThreadUserCpuTime1" => |thread: &mut Thread, ids: Handle, to: Handle| read_into(thread, ids, to, user_time),
        "getThreadAllocatedMemory1" => |thread: &mut Thread, ids: Handle, to: Handle| {
            read_into(thread, ids, to, allocated)
        },
        "getTotalThreadAllocatedMemory" => total_allocated,
        "resetPeakThreadCount0" => |_: &mut Thread| thread::reset_peak_count(),
        "resetContentionTimes0" => reset_contention_times,
        "findMonitorDeadlockedThreads0" => |thread: &mut Thread| find_deadlocked(thread, false),
        "findDeadlockedThreads0" => |thread: &mut Thread| find_deadlocked(thread, true),
        "getThreadInfo1" => fill_infos,
        "dumpThreads0" => dump,
    }
};

type Counter = fn(&Thread, &'static Control) -> Option<u64>;

fn cpu_time(_: &Thread, control: &Control) -> Option<u64> {
    control.cpu_time().map(|time| time.as_nanos() as u64)
}

fn user_time(_: &Thread, control: &Control) -> Option<u64> {
    control.user_time().map(|time| time.as_nanos() as u64)
}

fn allocated(thread: &Thread, control: &Control) -> Option<u64> {
    Some(if std::ptr::eq(control, thread.state().control()) {
        thread.allocated_bytes()
    } else {
        control.allocated_bytes()
    })
}

/// The counter of each thread, or -1 for one that is not alive. ID 0 is the calling thread.
fn read(thread: &mut Thread, ids: &[i64], counter: Counter) -> Vec<i64> {
    let own = thread.object().map_or(0, |object| ID.get(object));
    let others = if ids.iter().all(|&id| id == 0 || id == own) { Vec::new() } else { thread.all_java_threads() };
    let control = |id: i64| match id {
        _ if id == 0 || id == own => Some(thread.state().control()),
        _ => others
            .iter()
            .map(|&other| thread.get(other))
            .find(|&other| ID.get::<i64>(other) == id)
            .and_then(Control::of),
    };
    ids.iter()
        .map(|&id| control(id).and_then(|control| counter(thread, control)).map_or(-1, |value| value as i64))
        .collect()
}

fn ids_for(thread: &mut Thread, ids: Handle, results: Handle) -> Result<Vec<i64>> {
    if thread.get(ids).length() != thread.get(results).length() {
        return Err(thread.throw(Exception::IllegalArgumentException, "the arrays of IDs and results differ in length"));
    }
    Ok(thread.get(ids).elements().to_vec())
}

fn read_into(thread: &mut Thread, ids: Handle, results: Handle, counter: Counter) -> Result<()> {
    let ids = ids_for(thread, ids, results)?;
    let values = read(thread, &ids, counter);
    thread.get(results).set_elements(0, &values);
    Ok(())
}

fn total_allocated(thread: &mut Thread) -> i64 {
    let sum = |_: &Thread, states: &[&thread::ThreadState]| {
        Control::allocated_by_ended_threads()
            + states.iter().map(|state| state.control().allocated_bytes()).sum::<u64>()
    };
    thread::safepoint::inspect(thread, sum) as i64
}

/// ID 0 stands for every thread.
fn reset_contention_times(thread: &mut Thread, id: i64) -> Result<()> {
    for Snapshot { control, .. } in snapshot::take(thread, Detail::default(), |other| id == 0 || other == id)? {
        control.blocked.reset_time();
        control.waited.reset_time();
    }
    Ok(())
}

fn find_deadlocked(thread: &mut Thread, with_synchronizers: bool) -> Result<Option<Handle>> {
    let snapshots = snapshot::take(thread, Detail::default(), |_| true)?;
    let found = snapshot::deadlocks(thread, &snapshots, with_synchronizers).concat();
    if found.is_empty() {
        return Ok(None);
    }
    let class = class::boot_class(thread, "java/lang/Thread")?;
    objects::array_of(thread, class, found, |_, index| Ok(snapshots[index].object)).map(Some)
}

/// A `ThreadInfo` for each ID, or null for a thread that is not alive. With no IDs, one for every thread.
fn infos(thread: &mut Thread, ids: Option<Vec<i64>>, detail: Detail) -> Result<Handle> {
    let snapshots = snapshot::take(thread, detail, |id| ids.as_ref().is_none_or(|ids| ids.contains(&id)))?;
    let chosen: Vec<_> = match ids {
        Some(ids) => ids.iter().map(|&id| snapshots.iter().find(|snapshot| snapshot.id == id)).collect(),
        None => snapshots.iter().map(Some).collect(),
    };
    let class = class::boot_class(thread, "java/lang/management/ThreadInfo")?;
    objects::array_of(thread, class, chosen, |thread, snapshot| {
        snapshot.map(|snapshot| info(thread, snapshot)).transpose()
    })
}

/// A negative depth asks for every frame.
fn frame_limit(max_depth: i32) -> usize {
    max_depth.try_into().unwrap_or(usize::MAX)
}

fn fill_infos(thread: &mut Thread, ids: Handle, max_depth: i32, results: Handle) -> Result<()> {
    let ids = ids_for(thread, ids, results)?;
    let count = ids.len() as i32;
    let infos = infos(thread, Some(ids), Detail { frames: frame_limit(max_depth), ..Detail::default() })?;
    class::array_copy(thread, Some(infos), 0, Some(results), 0, count)
}

fn dump(
    thread: &mut Thread,
    ids: Option<Handle>,
    monitors: bool,
    synchronizers: bool,
    max_depth: i32,
) -> Result<Handle> {
    let ids = thread.get_nullable(ids).map(|ids| ids.elements().to_vec());
    infos(thread, ids, Detail { frames: frame_limit(max_depth), monitors, synchronizers })
}

fn info(thread: &mut Thread, snapshot: &Snapshot) -> Result<Handle> {
    const IN_NATIVE: i32 = 0x40_0000;
    let millis = |time: Duration| if CONTENTION.load(Ordering::Relaxed) { time.as_millis() as i64 } else { -1 };
    let tally = |tally: &Tally| [tally.count() as i64, millis(tally.time())].map(Value::Long);
    let ([blocked_count, blocked_time], [waited_count, waited_time]) =
        (tally(&snapshot.control.blocked), tally(&snapshot.control.waited));
    let object = class::well_known().object;
    let mut monitors = snapshot.monitors.clone();
    monitors.retain(|&(monitor, _)| {
        Some(thread.get(monitor)) != thread.get_nullable(snapshot.lock) || snapshot.is_parked()
    });
    let depths = Vec::from_iter(monitors.iter().map(|(_, depth)| depth.map_or(-1, |depth| depth as i32)));
    let arguments = [
        snapshot.object.into(),
        (snapshot.status | if snapshot.is_in_native { IN_NATIVE } else { 0 }).into(),
        snapshot.lock.into(),
        snapshot.lock_owner.into(),
        blocked_count,
        blocked_time,
        waited_count,
        waited_time,
        throwable::stack_trace(thread, &snapshot.trace)?.into(),
        objects::array_of(thread, object, &monitors, |_, &(monitor, _)| Ok(monitor))?.into(),
        objects::primitive_array(thread, BasicType::Int, &depths)?.into(),
        objects::array_of(thread, object, &snapshot.synchronizers, |_, &lock| Ok(lock))?.into(),
    ];
    let descriptor = "(Ljava/lang/Thread;ILjava/lang/Object;Ljava/lang/Thread;JJJJ[Ljava/lang/StackTraceElement;\
                      [Ljava/lang/Object;[I[Ljava/lang/Object;)V";
    objects::construct(thread, "java/lang/management/ThreadInfo", descriptor, &arguments)
}
