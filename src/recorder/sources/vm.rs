//! The periodic events about the VM: its settings, and the figures of its threads, classes, heap and code.

use std::collections::BTreeMap;

use super::collections;
use super::periodic::Rows;
use crate::class::{self, Class, Loader};
use crate::diagnostics::thread_dump;
use crate::heap::address_space::CODE;
use crate::jdk::flags::{self, Origin};
use crate::jdk::pools::{Pool, Sample, Usage};
use crate::recorder::encoding::{Fields, Value, fields};
use crate::recorder::{classes, clock, threads};
use crate::thread::{self, Control, Result, Thread};
use crate::{code, heap, jdk, jit};

pub fn information(_: &mut Thread) -> Result<Rows> {
    let config = jdk::config();
    let version = jdk::vm_version(config.runtime_version.as_deref().unwrap_or_default(), crate::release::current());
    Ok(vec![fields![
        "jvmName" => jdk::VM_NAME,
        "jvmVersion" => format!("{} ({version}) for linux-{}", jdk::VM_NAME, std::env::consts::ARCH),
        "jvmArguments" => Some(config.arguments.join(" ")).filter(|arguments| !arguments.is_empty()),
        "javaArguments" => config.property("sun.java.command"),
        "jvmStartTime" => (clock::wall_time() - clock::ticks()) / 1_000_000,
        "pid" => std::process::id(),
    ]])
}

/// Ticks come from the operating system's clock, and never straight from the processor's counter.
pub fn clock_source(_: &mut Thread) -> Result<Rows> {
    Ok(vec![fields![
        "fastTimeEnabled" => false,
        "fastTimeAutoEnabled" => false,
        "osFrequency" => clock::TICKS_PER_SECOND,
    ]])
}

pub fn properties(_: &mut Thread) -> Result<Rows> {
    // The module options travel as properties, which programs do not see.
    let is_visible = |(key, _): &(String, String)| !key.starts_with("jdk.module.") || key.ends_with(".path");
    let properties = BTreeMap::from_iter(jdk::initial_properties(jdk::config()).into_iter().filter(is_visible));
    Ok(properties.into_iter().map(|(key, value)| fields!["key" => key, "value" => value]).collect())
}

/// The flags of some types. Those that mean nothing to rjvm are left out, unless an option has set them.
pub fn flags(types: &[&str]) -> Rows {
    let mut rows = Rows::new();
    for flag in flags::all().into_iter().filter(|flag| types.contains(&flag.declaration.type_name)) {
        if !flag.has_effect && flag.origin == Origin::Default && flag.value == flag.declaration.kind.neutral_value() {
            continue;
        }
        let value = match flag.value {
            flags::Value::Bool(value) => Value::from(value),
            flags::Value::Integer(value) => Value::from(value as i64),
            flags::Value::Double(value) => Value::from(value),
            flags::Value::Text(value) => Value::from(value),
        };
        let origin = match flag.origin {
            Origin::Default => "Default",
            Origin::Ergonomic => "Ergonomic",
            Origin::CommandLine => "Command line",
            Origin::Environment => "Environment variable",
            Origin::File => "Config file",
            Origin::Image => "JImage resource",
            Origin::Management => "Management",
            Origin::Attach => "Attach on demand",
        };
        rows.push(fields!["name" => flag.declaration.name, "value" => value, "origin" => origin]);
    }
    rows
}

pub fn collectors(_: &mut Thread) -> Result<Rows> {
    Ok(vec![fields![
        "youngCollector" => collections::YOUNG,
        "oldCollector" => collections::FULL,
        "parallelGCThreads" => heap::available_workers(),
        "concurrentGCThreads" => heap::config().tuning.concurrent_threads(),
        "pauseTarget" => heap::config().tuning.pause_goal().as_millis() as i64,
        "isExplicitGCConcurrent" => jdk::config().explicit_gc_is_concurrent,
        // A pause takes only as many threads as it has work and room for.
        "usesDynamicGCThreads" => true,
        "isExplicitGCDisabled" => jdk::config().disable_explicit_gc,
    ]])
}

pub fn heap_limits(_: &mut Thread) -> Result<Rows> {
    let alignment = flags::find("ObjectAlignmentInBytes").and_then(|flag| flag.value.to_string().parse::<i64>().ok());
    Ok(vec![fields![
        "minSize" => heap::config().initial_size,
        "initialSize" => heap::config().initial_size,
        "maxSize" => heap::statistics().max,
        "usesCompressedOops" => true,
        "compressedOopsMode" => "Zero based",
        "objectAlignment" => alignment,
        "heapAddressBits" => u32::BITS,
    ]])
}

fn usage_fields(usage: Usage) -> Fields<'static> {
    fields!["used" => usage.used, "committed" => usage.committed, "max" => usage.max]
}

pub fn heap_usage(_: &mut Thread) -> Result<Rows> {
    Ok(vec![usage_fields(Sample::now().of_heap())])
}

pub fn pool_usage(_: &mut Thread) -> Result<Rows> {
    let (sample, pools) = (Sample::now(), Pool::ALL.into_iter().filter(|pool| pool.is_heap()));
    Ok(pools.map(|pool| [fields!["name" => pool.name()], usage_fields(pool.usage(&sample))].concat()).collect())
}

pub fn class_counts(_: &mut Thread) -> Result<Rows> {
    let counts = class::statistics();
    Ok(vec![fields!["loadedClassCount" => counts.loaded, "unloadedClassCount" => counts.unloaded]])
}

pub fn loaders(thread: &mut Thread) -> Result<Rows> {
    let thread = &*thread;
    let mut by_loader = BTreeMap::<*const Loader, Vec<&Class>>::new();
    for class in class::all_classes(thread).into_iter().filter(|class| class.file().is_some()) {
        by_loader.entry(class.loader()).or_default().push(class);
    }
    let mut rows = Rows::new();
    for (address, defined) in by_loader {
        let loader = defined[0].loader();
        let (hidden, named): (Vec<&Class>, Vec<&Class>) = defined.iter().partition(|class| class.is_hidden());
        let size = |classes: &[&Class]| classes.iter().map(|class| class.metadata_size()).sum::<usize>();
        // Metadata is not kept in chunks, so both of HotSpot's sizes are the same here.
        rows.push(fields![
            "classLoader" => classes::loader(thread, loader),
            "parentClassLoader" => loader.parent(thread).map(|parent| classes::loader(thread, parent)),
            "classLoaderData" => address.addr(),
            "classCount" => named.len(),
            "chunkSize" => size(&named),
            "blockSize" => size(&named),
            "hiddenClassCount" => hidden.len(),
            "hiddenChunkSize" => size(&hidden),
            "hiddenBlockSize" => size(&hidden),
        ]);
    }
    Ok(rows)
}

pub fn compilations(_: &mut Thread) -> Result<Rows> {
    let (usage, history) = (jit::monitoring::code_usage(), jit::monitoring::compilations());
    Ok(vec![fields![
        "compileCount" => usage.installed,
        "bailoutCount" => history.failed,
        "invalidatedCount" => history.discarded,
        "nmethodCodeSize" => usage.used,
        "totalTimeSpent" => code::compiled::compilation_time().as_millis() as i64,
    ]])
}

pub fn code_limits(_: &mut Thread) -> Result<Rows> {
    let limit = jit::code_limit();
    Ok(vec![fields!["reservedSize" => limit, "startAddress" => CODE.start, "reservedTopAddress" => CODE.start + limit]])
}

pub fn code_usage(_: &mut Thread) -> Result<Rows> {
    let usage = jit::monitoring::code_usage();
    Ok(vec![fields![
        "codeBlobType" => "CodeCache",
        "startAddress" => CODE.start,
        "reservedTopAddress" => CODE.start + usage.limit,
        "entryCount" => usage.pieces,
        "methodCount" => usage.pieces,
        "unallocatedCapacity" => usage.limit.saturating_sub(usage.used),
    ]])
}

pub fn thread_counts(_: &mut Thread) -> Result<Rows> {
    let counts = thread::counts();
    Ok(vec![fields![
        "activeCount" => counts.live,
        "daemonCount" => counts.daemons,
        "accumulatedCount" => counts.started,
        "peakCount" => counts.peak,
    ]])
}

pub fn thread_dump(thread: &mut Thread) -> Result<Rows> {
    Ok(vec![fields!["result" => thread_dump::describe_threads(thread, false)?]])
}

pub fn thread_allocations(thread: &mut Thread) -> Result<Rows> {
    let mut rows = Rows::new();
    for handle in thread.all_java_threads() {
        let object = thread.get(handle);
        let allocated = Control::with_id(threads::java_id(object), Control::allocated_bytes);
        rows.extend(allocated.map(|bytes| fields!["allocated" => bytes, "thread" => threads::of(thread, object)]));
    }
    Ok(rows)
}
