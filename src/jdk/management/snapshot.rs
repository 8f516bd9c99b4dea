//! What some or all threads are doing, holding and waiting for, as of one moment.

use hashbrown::{HashMap, HashSet};

use crate::class::{self, Class};
use crate::classfile::Bci;
use crate::code::stack::{self, JavaFrame};
use crate::heap::Ref;
use crate::jdk::backtrace::{Backtrace, Shown};
use crate::jdk::thread_fields::{DAEMON, ID, NAME, OWNABLE, OWNER, PARK_BLOCKER, PRIORITY, STATUS};
use crate::thread::{Control, Handle, Result, Status, Thread, ThreadState, frameless_locks, monitor, safepoint};

/// How much to find out.
#[derive(Clone, Copy, Default)]
pub struct Detail {
    pub frames: usize,
    pub monitors: bool,
    /// This takes a walk of the whole heap.
    pub synchronizers: bool,
}

/// Its handles last until the current scope ends.
pub struct Snapshot<'s> {
    pub object: Handle<'s>,
    pub id: i64,
    pub name: String,
    pub is_daemon: bool,
    /// Whether only thread dumps list it.
    pub is_hidden: bool,
    pub priority: i32,
    pub control: &'static Control,
    pub status: i32,
    pub is_in_native: bool,
    pub is_suspended: bool,
    /// The monitor or park blocker that it waits for, and that lock's owner.
    pub lock: Option<Handle<'s>>,
    pub lock_owner: Option<Handle<'s>>,
    /// The name of the class that it waits for another thread to initialise.
    pub awaited_class: Option<String>,
    /// Where on its machine stack it last entered Java, or zero if it has no Java frame.
    pub stack_address: usize,
    pub trace: Backtrace<'s>,
    /// Newest first, each with the index in `trace` of the frame that entered it, if that is known. A monitor
    /// that the thread has let go of to wait is among them.
    pub monitors: Vec<(Handle<'s>, Option<usize>)>,
    pub synchronizers: Vec<Handle<'s>>,
}

impl Snapshot<'_> {
    pub fn is_parked(&self) -> bool {
        self.status == Status::Parked as i32 || self.status == Status::TimedParked as i32
    }

    pub fn is_blocked(&self) -> bool {
        self.status == Status::Blocked as i32
    }
}

/// Looks at every live thread, with the world stopped.
pub fn of_all<'s>(thread: &mut Thread<'s>, detail: Detail) -> Result<Vec<Snapshot<'s>>> {
    let ownable = class::boot_class(thread, OWNABLE)?;
    Ok(with_world_stopped(thread, ownable, detail, |_| true))
}

/// Looks at the live threads that have these IDs, in no particular order.
///
/// Only they are stopped, with one exception. A monitor does not name its owner, so if one of them waits for a monitor
/// that is held, the thread that held it last time is stopped too. If that is not the owner, all threads are searched.
pub fn of_some<'s>(thread: &mut Thread<'s>, detail: Detail, ids: &[i64]) -> Result<Vec<Snapshot<'s>>> {
    let ownable = class::boot_class(thread, OWNABLE)?;
    let wanted = HashSet::<i64>::from_iter(ids.iter().copied());
    let is_wanted = |id| wanted.contains(&id);
    if !detail.synchronizers {
        let mut targets = Vec::new();
        for control in wanted.iter().filter_map(|&id| Control::with_id(id, |control| control)) {
            targets.push(control);
            targets.extend(*control.last_monitor_owner.lock());
        }
        let snapshots = safepoint::handshake(thread, &targets, |thread, states| {
            let survey = Survey::new(thread, states, ownable, detail);
            let mut asked = states.iter().filter(|state| survey.id_of(state).is_some_and(is_wanted));
            asked.all(|state| survey.knows_owner_for(state)).then(|| survey.snapshots(states, is_wanted))
        });
        if let Some(snapshots) = snapshots {
            return Ok(snapshots);
        }
    }
    Ok(with_world_stopped(thread, ownable, detail, is_wanted))
}

fn with_world_stopped<'s>(
    thread: &mut Thread<'s>,
    ownable: &Class,
    detail: Detail,
    is_wanted: impl Fn(i64) -> bool,
) -> Vec<Snapshot<'s>> {
    safepoint::inspect(thread, |thread, world| {
        let states = world.threads();
        let mut survey = Survey::new(thread, states, ownable, detail);
        if detail.synchronizers {
            world.for_each_object(thread, |object| survey.note_if_synchronizer(object));
        }
        survey.snapshots(states, is_wanted)
    })
}

/// Who holds which lock, among some stopped threads. Finding that once keeps the cost linear in their number.
struct Survey<'t, 's> {
    thread: &'t Thread<'s>,
    ownable: &'t Class,
    detail: Detail,
    /// By the address of the monitor's object.
    monitor_owners: HashMap<usize, &'t ThreadState>,
    /// By the address of their owner's `java.lang.Thread`.
    synchronizers: HashMap<usize, Vec<Handle<'s>>>,
}

impl<'t, 's> Survey<'t, 's> {
    fn new(thread: &'t Thread<'s>, states: &[&'t ThreadState], ownable: &'t Class, detail: Detail) -> Self {
        Survey {
            thread,
            ownable,
            detail,
            monitor_owners: monitor::owners(thread, states),
            synchronizers: HashMap::new(),
        }
    }

    /// A thread that is attaching has no ID until its constructor has run.
    fn id_of(&self, state: &ThreadState) -> Option<i64> {
        state.java_object(self.thread).map(|object| ID.get(object)).filter(|&id| id != 0)
    }

    fn synchronizer_owner<'o>(&self, object: Ref<'o>) -> Option<Ref<'o>> {
        if Class::of(object).is_subtype_of(self.ownable) { OWNER.get_ref(object) } else { None }
    }

    fn note_if_synchronizer(&mut self, object: Ref<'_>) {
        if let Some(owner) = self.synchronizer_owner(object) {
            self.synchronizers.entry(owner.address()).or_default().push(self.thread.root(object));
        }
    }

    /// The owner of the monitor that `waiter` waits on or for.
    fn monitor_owner_for(&self, waiter: &ThreadState) -> Option<&'t ThreadState> {
        self.monitor_owners.get(&waiter.blocked_on(self.thread)?.address()).copied()
    }

    fn knows_owner_for(&self, waiter: &ThreadState) -> bool {
        !waiter.blocked_on(self.thread).is_some_and(monitor::is_held) || self.monitor_owner_for(waiter).is_some()
    }

    fn snapshots(&self, states: &[&ThreadState], is_wanted: impl Fn(i64) -> bool) -> Vec<Snapshot<'s>> {
        let mut snapshots = Vec::new();
        for &state in states {
            // The owner is noted for every thread, wanted or not, so that asking about each in turn takes only one
            // search of all threads.
            if self.knows_owner_for(state) {
                *state.control().last_monitor_owner.lock() = self.monitor_owner_for(state).map(ThreadState::control);
            }
            if self.id_of(state).is_some_and(&is_wanted) {
                snapshots.extend(self.snapshot(state));
            }
        }
        snapshots
    }

    fn snapshot(&self, state: &ThreadState) -> Option<Snapshot<'s>> {
        let Survey { thread, detail, .. } = *self;
        let object = state.java_object(thread)?;
        let status = STATUS.get(object);
        let mut snapshot = Snapshot {
            object: thread.root(object),
            id: ID.get(object),
            name: NAME.get_ref(object).map(class::string::to_string).unwrap_or_default(),
            is_hidden: state.is_hidden(),
            is_daemon: DAEMON.get::<u8>(object) != 0,
            priority: PRIORITY.get(object),
            control: state.control(),
            status,
            is_in_native: status == Status::Runnable as i32 && state.is_safe() && state.is_in_native_method(),
            is_suspended: state.is_suspended(),
            lock: None,
            lock_owner: None,
            awaited_class: state.control().awaited_class.lock().clone(),
            stack_address: state.anchor.get().addr(),
            trace: Backtrace::capture_up_to(thread, stack::frames(state), detail.frames, Shown::All),
            monitors: if detail.monitors { monitors(thread, state, detail.frames, Shown::All) } else { Vec::new() },
            synchronizers: self.synchronizers.get(&object.address()).cloned().unwrap_or_default(),
        };
        let (lock, owner) = if snapshot.is_parked() {
            let blocker = PARK_BLOCKER.get_ref(object);
            (blocker, blocker.and_then(|blocker| self.synchronizer_owner(blocker)))
        } else {
            (state.blocked_on(thread), self.monitor_owner_for(state).and_then(|owner| owner.java_object(thread)))
        };
        (snapshot.lock, snapshot.lock_owner) = (thread.root_nullable(lock), thread.root_nullable(owner));
        Some(snapshot)
    }
}

/// The monitors that a thread holds, newest first, each with the depth of the frame that entered it.
///
/// The lock stack does not record frames, so its entries are assigned to frames by how many monitors each frame's code
/// must hold. If the counts do not add up, as with bytecode that guards its monitors in an unusual way, the frames stay
/// unknown. The monitors that only C code or the VM has entered come last, once each.
pub fn monitors<'s>(
    thread: &Thread<'s>,
    state: &ThreadState,
    max_depth: usize,
    shown: Shown,
) -> Vec<(Handle<'s>, Option<usize>)> {
    let mut entries = monitor::entries(thread, state);
    if entries.is_empty() {
        return Vec::new();
    }
    let frameless = frameless_locks::take_from(thread, state, &mut entries);
    let (mut depths, mut visible) = (Vec::new(), 0);
    let mut frames = stack::frames(state);
    for (count, virtual_locks) in stack::activations(state).map(stack::Activation::extent) {
        let mut held = Vec::new();
        for frame in frames.by_ref().take(count) {
            // The monitors of a frame that is not shown count as its caller's.
            held.extend(std::iter::repeat_n(visible, monitor_count(frame)));
            visible += usize::from(shown.includes(frame.method));
        }
        // The compiler has removed the locks of objects that no other thread can see.
        let is_real = |nesting: usize| virtual_locks.checked_shr(nesting as u32).is_none_or(|bits| bits & 1 == 0);
        for (index, &depth) in held.iter().enumerate() {
            // `held` begins with the innermost lock, and nesting counts from the outermost.
            if is_real(held.len() - 1 - index) {
                depths.push(depth);
            }
        }
    }
    let max_depth = max_depth.min(visible);
    let awaited = state.blocked_on(thread);
    let newest = crate::code::inspection::frames(state).next().and_then(|frame| frame.location);
    let is_returning = newest.is_some_and(|(code, pc)| code.mark_at(pc) == Some(crate::code::marks::Mark::Exit));
    if (awaited.is_some() || is_returning) && depths.len() == entries.len() + 1 {
        // The newest frame is a synchronized method that has not got its monitor yet, or has just left it.
        depths.remove(0);
    }
    let depth =
        |index: usize| depths.get(index).copied().filter(|&depth| depths.len() == entries.len() && depth < max_depth);
    let mut monitors =
        Vec::from_iter(entries.iter().rev().enumerate().map(|(index, &object)| (thread.root(object), depth(index))));
    let mut listed = HashSet::<usize>::from_iter(entries.iter().map(|object| object.address()));
    for object in frameless {
        if listed.insert(object.address()) {
            monitors.push((thread.root(object), None));
        }
    }
    monitors
}

/// How many monitors a frame holds. Java compilers guard each `synchronized` block with a handler that stores the
/// exception, loads the lock and exits it, so those handlers are counted.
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
    let index_of: HashMap<_, _> = snapshots.iter().zip(0..).map(|(snapshot, index)| (snapshot.id, index)).collect();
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
