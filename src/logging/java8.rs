//! The logs of JDK 8, which have no tags. Flags shape the lines about collections, which go to `-Xloggc` or else to
//! standard output. The lines about classes and native methods always go to standard output.
//!
//! ```text
//! 0.169: [GC (Allocation Failure)  8704K->255K(31680K), 0.0007441 secs]
//! ```

use std::sync::Once;
use std::time::Instant;

use parking_lot::Mutex;

use super::collections::{self, Cost, describe_heap};
use super::file::{self, Rotation};
use super::options::{Flags, Verbose};
use super::sink::{Sink, one_line};
use super::{decorators, runtime};
use crate::heap::{self, Occupancy, Statistics};
use crate::thread::events::{self, Collection, Safepoint};
use crate::{class, jni};

struct Log {
    flags: Flags,
    sink: Sink,
    /// When the program last went on after a safepoint.
    resumed: Instant,
}

/// The lock is never held across a safepoint.
static LOG: Mutex<Option<Log>> = Mutex::new(None);

fn with_log<T>(action: impl FnOnce(&mut Log) -> T) -> T {
    let new = || Log { flags: Flags::default(), sink: Sink::Stdout, resumed: super::start_time() };
    action(LOG.lock().get_or_insert_with(new))
}

/// Fails with a message for the user.
pub fn start(given: Flags) -> Result<(), String> {
    if let Some(name) = &given.file {
        let rotation = Rotation { marks_current: given.rotates, ..given.rotation() };
        let sink = Sink::open(&file::expand(name), rotation)?;
        with_log(|log| log.sink = sink);
    }
    change_flags(|flags| {
        *flags = Flags {
            collections: given.logs_collections(),
            time_stamps: given.time_stamps || given.file.is_some(),
            // `-verbose` may have set these already.
            class_loading: given.class_loading || flags.class_loading,
            class_unloading: given.class_unloading || flags.class_unloading,
            native_methods: given.native_methods || flags.native_methods,
            ..given
        };
    });
    Ok(())
}

pub fn is_verbose(what: Verbose) -> bool {
    with_log(|Log { flags, .. }| match what {
        Verbose::Classes => flags.class_loading,
        Verbose::Collections => flags.collections,
        Verbose::NativeMethods => flags.native_methods,
    })
}

pub fn set_verbose(what: Verbose, is_on: bool) {
    change_flags(|flags| match what {
        Verbose::Classes => (flags.class_loading, flags.class_unloading) = (is_on, is_on),
        Verbose::Collections => flags.collections = is_on,
        Verbose::NativeMethods => flags.native_methods = is_on,
    });
}

pub fn rotate() -> bool {
    with_log(|log| log.sink.rotate())
}

/// Changes the flags, and then listens to the events that they need.
pub fn change_flags(change: impl FnOnce(&mut Flags)) {
    static SUBSCRIBED: [Once; 4] = [const { Once::new() }; 4];
    let flags = with_log(|log| {
        change(&mut log.flags);
        log.flags.clone()
    });
    let sources: [(bool, fn()); 4] = [
        (flags.collections || flags.details || flags.heap, listen_to_collections),
        (flags.stopped_time || flags.running_time, || events::SAFEPOINT_ENDED.subscribe(log_safepoint)),
        (flags.class_loading || flags.class_unloading, listen_to_classes),
        (flags.native_methods, listen_to_natives),
    ];
    for ((is_needed, listen), once) in sources.into_iter().zip(&SUBSCRIBED) {
        if is_needed {
            once.call_once(listen);
        }
    }
}

fn print_if(is_on: fn(&Flags) -> bool, message: impl FnOnce() -> String) {
    if with_log(|log| is_on(&log.flags)) {
        Sink::Stdout.write(&one_line(&message()));
    }
}

fn listen_to_classes() {
    class::events::CLASS_DEFINED.subscribe(|_, class, source| {
        print_if(|flags| flags.class_loading, || format!("[Loaded {class} from {source}]"));
    });
    class::events::CLASS_UNLOADED
        .subscribe(|class| print_if(|flags| flags.class_unloading, || format!("[Unloading class {class}]")));
}

fn listen_to_natives() {
    jni::events::NATIVE_BOUND.subscribe(|method, bound_by| {
        print_if(|flags| flags.native_methods, || runtime::describe_binding(method, bound_by));
    });
}

fn listen_to_collections() {
    collections::measure_collections();
    events::COLLECTION_ENDED.subscribe(|collection| {
        let cost = Cost::of_this_collection();
        with_log(|log| log.sink.write(&describe_collection(&log.flags, collection, &cost)));
    });
    extern "C" fn log_exit() {
        let lines = describe_heap(&heap::statistics(), class::metaspace_usage().used >> 10).join("\n");
        with_log(|log| log.flags.details.then(|| log.sink.write(&format!("Heap\n{lines}\n"))));
    }
    super::at_exit(log_exit);
}

/// The date and the uptime that begin a line, as far as the flags ask for them.
fn stamps(flags: &Flags, moment: Instant) -> String {
    let mut text = String::new();
    if flags.date_stamps {
        text += &format!("{}: ", decorators::date_stamp(moment));
    }
    if flags.time_stamps {
        text += &format!("{:.3}: ", decorators::uptime(moment).as_secs_f64());
    }
    text
}

fn describe_collection(flags: &Flags, collection: &Collection, cost: &Cost) -> String {
    let line = if flags.collections || flags.details { summarize(flags, collection, cost) } else { String::new() };
    if !flags.heap {
        return line;
    }
    let heap = |when: &str, heap: &Statistics, metaspace| {
        let (all, full) = (heap.pauses(), heap.full.count);
        format!("Heap {when} GC invocations={all} (full {full}):\n{}\n", describe_heap(heap, metaspace).join("\n"))
    };
    let before = heap("before", &collection.before, cost.metaspace_before);
    format!("{{{before}{line}{}}}\n", heap("after", &collection.after, cost.metaspace_after))
}

fn summarize(flags: &Flags, collection: &Collection, cost: &Cost) -> String {
    let Collection { cause, start, end, before, after, .. } = collection;
    let change = |part: fn(&Statistics) -> Occupancy| {
        format!("{}K->{}K({}K)", part(before).used >> 10, part(after).used >> 10, part(after).size >> 10)
    };
    let (stamps, pause) = (stamps(flags, *start), (*end - *start).as_secs_f64());
    let number = if flags.numbers { format!("#{}: ", collection.number()) } else { String::new() };
    let cause = if flags.omits_cause { " ".into() } else { format!(" ({cause}) ") };
    let title = format!("{stamps}{number}[{}{cause}", if collection.is_full() { "Full GC" } else { "GC" });
    let whole = change(|heap| Occupancy { used: heap.used, size: heap.total });
    if !flags.details {
        return format!("{title} {whole}, {pause:.7} secs]\n");
    }
    let Cost { metaspace_before, metaspace_after, user, system } = cost;
    let (generation, metaspace) = if collection.is_full() {
        let metaspace = format!(", [Metaspace: {metaspace_before}K->{metaspace_after}K({metaspace_after}K)]");
        (format!("Tenured: {}", change(Statistics::old_generation)), metaspace)
    } else {
        (format!("DefNew: {}", change(Statistics::young_generation)), String::new())
    };
    let times = format!("[Times: user={user:.2} sys={system:.2}, real={pause:.2} secs]");
    format!("{title}{stamps}[{generation}, {pause:.7} secs] {whole}{metaspace}, {pause:.7} secs] {times} \n")
}

fn log_safepoint(&Safepoint { requested, reached, ended }: &Safepoint) {
    with_log(|log| {
        let running = (requested - std::mem::replace(&mut log.resumed, ended)).as_secs_f64();
        let (stopped, stopping) = ((ended - requested).as_secs_f64(), (reached - requested).as_secs_f64());
        let stamps = stamps(&log.flags, ended);
        if log.flags.running_time {
            log.sink.write(&format!("{stamps}Application time: {running:.7} seconds\n"));
        }
        if log.flags.stopped_time {
            log.sink.write(&format!(
                "{stamps}Total time for which application threads were stopped: {stopped:.7} seconds, \
                 Stopping threads took: {stopping:.7} seconds\n"
            ));
        }
    });
}
