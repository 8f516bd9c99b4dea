//! The Notification Thread, which tells listeners of collections and of crossed thresholds.
//!
//! It starts when the first sensor or listener is set. Thresholds are checked after each collection. Class metadata and
//! compiled code also grow between collections, so while a usage threshold is set it is checked now and then too.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use parking_lot::Mutex;

use super::history::{self, Record};
use super::memory;
use super::pools::{Manager, Pool, Sample, Usage};
use crate::class::{self, string};
use crate::events::clock::current_time_millis;
use crate::heap::{RootCell, Strength};
use crate::jdk::service;
use crate::jni::Unused;
use crate::thread::{Handle, Result, Thread};

const CHECK_PERIOD: Duration = Duration::from_millis(100);

/// One threshold of one pool.
pub struct Watched {
    sensor: Option<RootCell>,
    /// Zero turns it off.
    threshold: usize,
    is_exceeded: bool,
}

impl Watched {
    pub const USAGE: usize = 0;
    pub const COLLECTION_USAGE: usize = 1;
}

static WATCHED: Mutex<[[Watched; 2]; Pool::ALL.len()]> =
    Mutex::new([const { [const { Watched { sensor: None, threshold: 0, is_exceeded: false } }; 2] }; Pool::ALL.len()]);
static HAS_LISTENER: [AtomicBool; Manager::ALL.len()] = [const { AtomicBool::new(false) }; Manager::ALL.len()];

fn start(thread: &mut Thread) -> Result<()> {
    if history::start_queueing() { service::spawn_hidden(thread, "Notification Thread", run) } else { Ok(()) }
}

pub fn set_sensor<const KIND: usize>(thread: &mut Thread, pool: Handle, sensor: Handle) -> Result<()> {
    let pool = Pool::of(thread, pool)?;
    WATCHED.lock()[pool as usize][KIND].sensor = Some(RootCell::new(Some(thread.get(sensor)), Strength::Strong));
    start(thread)
}

pub fn set_threshold<const KIND: usize>(thread: &mut Thread, pool: Handle, _old: i64, new: i64) -> Result<()> {
    let pool = Pool::of(thread, pool)?;
    WATCHED.lock()[pool as usize][KIND].threshold = new.max(0) as usize;
    history::wake_reader();
    Ok(())
}

pub fn set_collection_listener(thread: &mut Thread, _this: Unused, bean: Handle, listening: bool) -> Result<()> {
    HAS_LISTENER[Manager::of(thread, bean)? as usize].store(listening, Ordering::Relaxed);
    start(thread)
}

fn run(thread: &mut Thread) {
    loop {
        let has_threshold = WATCHED.lock().iter().any(|pool| pool[Watched::USAGE].threshold != 0);
        let collection = thread.safe_region(|| history::await_next(has_threshold.then_some(CHECK_PERIOD)));
        service::attempt(thread, "notifying of the use of memory", |thread| {
            let sample = collection.map_or_else(Sample::now, |collection| collection.after);
            for pool in Pool::ALL {
                check(thread, pool, Watched::USAGE, pool.usage(&sample))?;
            }
            let Some(collection) = collection else { return Ok(()) };
            for &pool in collection.collector.pools() {
                check(thread, pool, Watched::COLLECTION_USAGE, pool.usage(&sample))?;
            }
            announce(thread, &collection)
        });
    }
}

/// A usage threshold fires once for each crossing, and a collection threshold whenever it is found exceeded.
fn check(thread: &mut Thread, pool: Pool, kind: usize, usage: Usage) -> Result<()> {
    let (sensor, was_exceeded, is_exceeded) = {
        let watched = &mut WATCHED.lock()[pool as usize][kind];
        let is_exceeded = watched.threshold != 0 && usage.used >= watched.threshold;
        let sensor = thread.root_nullable(watched.sensor.as_ref().and_then(|cell| thread.load(cell)));
        (sensor, std::mem::replace(&mut watched.is_exceeded, is_exceeded), is_exceeded)
    };
    let Some(sensor) = sensor else { return Ok(()) };
    if is_exceeded && (!was_exceeded || kind == Watched::COLLECTION_USAGE) {
        let arguments = [1i32.into(), usage.to_java(thread)?.into()];
        class::call_virtual(thread, sensor, "trigger", "(ILjava/lang/management/MemoryUsage;)V", &arguments)?;
    } else if was_exceeded && !is_exceeded {
        class::call_virtual(thread, sensor, "clear", "()V", &[])?;
    }
    Ok(())
}

fn announce(thread: &mut Thread, collection: &Record) -> Result<()> {
    let manager = collection.collector;
    if !HAS_LISTENER[manager as usize].load(Ordering::Relaxed) {
        return Ok(());
    }
    let bean = manager.bean(thread)?;
    let builder = class::call_virtual(thread, bean, "getGcInfoBuilder", &format!("(){}", memory::builder_type()), &[])?;
    let builder = thread.non_null(builder.object())?;
    let arguments = [
        current_time_millis().into(),
        string::new(thread, manager.name())?.into(),
        string::new(thread, manager.action())?.into(),
        string::new(thread, &collection.cause.to_string())?.into(),
        memory::describe(thread, builder, collection)?.into(),
    ];
    let descriptor = "(JLjava/lang/String;Ljava/lang/String;Ljava/lang/String;Lcom/sun/management/GcInfo;)V";
    class::call_virtual(thread, bean, "createGCNotification", descriptor, &arguments).map(drop)
}
