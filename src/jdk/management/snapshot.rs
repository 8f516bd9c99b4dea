//! What every thread is doing, holding and waiting for, as of one moment.

use crate::class::{self, Class};
use crate::classfile::Bci;
use crate::code::stack::{self, JavaFrame};
use crate::heap::Ref;
use crate::jdk::backtrace::{self, Backtrace};
use crate::jdk::fields::java_fields;
use crate::thread::{AnchorKind, Control, Handle, Result, Status, Thread, ThreadState, monitor, safepoint};

java_fields!("java/lang/Thread" { pub ID = "tid", STATUS = "threadStatus", PARK_BLOCKER = "parkBlocker" });
java_fields!("java/lang/Thread" { NAME = "name", DAEMON = "daemon", PRIORITY = "priority" });
java_fields!("java/util/concurrent/locks/AbstractOwnableSynchronizer" { OWNER = "exclusiveOwnerThread" });

/// How much to find out.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    pub frames: usize,
    pub monitors: bool,
    /// This takes a walk of the whole heap.
    pub synchronizers: bool,
}

/// Its handles last until the current scope ends.
pub struct Snapshot {
    pub object: Handle,
    pub id: i64,
    pub name: String,
    pub is_daemon: bool,
    pub priority: i32,
    pub control: &'static Control,
    pub status: i32,
    pub is_in_native: bool,
    /// The monitor or park blocker that it waits for, and that lock's owner.
    pub lock: Option<Handle>,
    pub lock_owner: Option<Handle>,
    pub trace: Backtrace,
    /// Newest first, each with the index in `trace` of the frame that entered it, if that is known. A monitor
    /// that the thread has let go of to wait is among them.
    pub monitors: Vec<(Handle, Option<usize>)>,
    pub synchronizers: Vec<Handle>,
}

impl Snapshot {
    pub fn is_parked(&self) -> bool {
        self.status == Status::Parked as i32 || self.status == Status::TimedParked as i32
    }

    pub fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }
}

/// Looks at each live thread whose ID `wanted` accepts.
pub fn take(thread: &mut Thread, detail: Detail, wanted: impl Fn(i64) -> bool) -> Result<Vec<Snapshot>> {
    let ownable = class::boot_class(thread, "java/util/concurrent/locks/AbstractOwnableSynchronizer")?;
    let is_owned = |object: Ref<'_>| Class::of(object).is_subtype_of(ownable) && OWNER.get_ref(object).is_some();
    let owned = if detail.synchronizers { thread.find_objects(is_owned) } else { Vec::new() };
    Ok(safepoint::inspect(thread, |thread, states| {
        let look = |state: &&ThreadState| {
            // A thread that is attaching has no ID until its constructor has run.
            let object =
                state.java_object(thread).filter(|&object| ID.get::<i64>(object) != 0 && wanted(ID.get(object)))?;
            let status = STATUS.get(object);
            let mut snapshot = Snapshot {
                object: thread.root(object),
                id: ID.get(object),
                name: NAME.get_ref(object).map(class::string::to_string).unwrap_or_default(),
                is_daemon: DAEMON.get::<u8>(object) != 0,
                priority: PRIORITY.get(object),
                control: state.control(),
                status,
                is_in_native: status == Status::Runnable as i32 && state.is_safe() && newest_anchor_is_native(state),
                lock: None,
                lock_owner: None,
                trace: Backtrace::capture(thread, visible_frames(state).take(detail.frames)),
                monitors: if detail.monitors { monitors(thread, state, detail.frames) } else { Vec::new() },
                synchronizers: owned
                    .iter()
                    .copied()
                    .filter(|&lock| OWNER.get_ref(thread.get(lock)) == Some(object))
                    .collect(),
            };
            let (lock, owner) = if snapshot.is_parked() {
                let blocker = PARK_BLOCKER.get_ref(object);
                (blocker, blocker.filter(|&blocker| is_owned(blocker)).and_then(|blocker| OWNER.get_ref(blocker)))
            } else {
                let lock = state.blocked_on(thread);
                (lock, lock.and_then(|lock| monitor::owner(thread, states, lock)?.java_object(thread)))
            };
            (snapshot.lock, snapshot.lock_owner) = (thread.root_nullable(lock), thread.root_nullable(owner));
            Some(snapshot)
        };
        states.iter().filter_map(look).collect()
    }))
}

fn newest_anchor_is_native(state: &ThreadState) -> bool {
    // SAFETY: the thread is stopped, so its anchors stay on its stack.
    unsafe { state.anchor.get().as_ref() }.is_some_and(|anchor| anchor.kind == AnchorKind::Native)
}

fn visible_frames(state: &ThreadState) -> impl Iterator<Item = JavaFrame> {
    stack::frames(state).filter(|frame| !backtrace::is_hidden(frame.method))
}

/// The lock stack does not record frames, so its entries are dealt out by how many each frame's code must hold.
/// If those do not add up, as when C code or the VM has entered a monitor, the frames stay unknown.
pub fn monitors(thread: &Thread, state: &ThreadState, max_depth: usize) -> Vec<(Handle, Option<usize>)> {
    let entries = monitor::entries(thread, state);
    let counts = visible_frames(state).map(monitor_count).enumerate();
    let mut depths = Vec::from_iter(counts.flat_map(|(depth, count)| std::iter::repeat_n(depth, count)));
    let awaited = state.blocked_on(thread);
    if awaited.is_some() && depths.len() == entries.len() + 1 {
        // The newest frame is a synchronized method that has not got its monitor yet.
        depths.remove(0);
    }
    let depth =
        |index: usize| depths.get(index).copied().filter(|&depth| depths.len() == entries.len() && depth < max_depth);
    entries.iter().rev().enumerate().map(|(index, &object)| (thread.root(object), depth(index))).collect()
}

/// Compilers guard each `synchronized` block with a handler that stores the exception, loads the lock and exits it.
fn monitor_count(frame: JavaFrame) -> usize {
    const MONITOREXIT: u8 = 0xc3;
    let blocks = frame.code().map_or(0, |code| {
        let exits = |Bci(handler)| code.bytecode[handler as usize..].iter().take(5).any(|&byte| byte == MONITOREXIT);
        let guards = code.exception_table().filter(|entry| entry.catch_type.is_none() && entry.covers(frame.bci));
        guards.filter(|entry| exits(entry.handler)).count()
    });
    blocks + usize::from(frame.method.access.is_synchronized())
}

/// The indices of the threads on each cycle of waiting for the next one's lock.
pub fn deadlocks(thread: &Thread, snapshots: &[Snapshot], with_synchronizers: bool) -> Vec<Vec<usize>> {
    let index_of: std::collections::HashMap<_, _> =
        snapshots.iter().zip(0..).map(|(snapshot, index)| (snapshot.id, index)).collect();
    let awaited = |snapshot: &Snapshot| {
        let owner =
            snapshot.lock_owner.filter(|_| snapshot.is_blocked() || with_synchronizers && snapshot.is_parked())?;
        index_of.get(&ID.get::<i64>(thread.get(owner))).copied()
    };
    cycles(&Vec::from_iter(snapshots.iter().map(awaited)))
}

/// The cycles of a graph where each node has at most one successor.
fn cycles(successors: &[Option<usize>]) -> Vec<Vec<usize>> {
    let mut first_reached_from = vec![None; successors.len()];
    let mut found = Vec::new();
    for start in 0..successors.len() {
        let mut next = Some(start);
        while let Some(node) = next.filter(|&node| first_reached_from[node].is_none()) {
            first_reached_from[node] = Some(start);
            next = successors[node];
        }
        if let Some(entry) = next.filter(|&node| first_reached_from[node] == Some(start)) {
            found.push(
                std::iter::successors(Some(entry), |&node| successors[node].filter(|&node| node != entry)).collect(),
            );
        }
    }
    found
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_thread_that_only_waits_for_a_deadlock_is_not_part_of_it() {
        let successors = [Some(1), Some(2), Some(1), None, Some(3), Some(0), Some(7), Some(6)];
        assert_eq!(super::cycles(&successors), [[1, 2], [6, 7]]);
    }
}
