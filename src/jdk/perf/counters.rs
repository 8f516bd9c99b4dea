//! The VM's own counters, under the names that `jps`, `jstat` and VisualVM look for. One that rjvm does not measure is
//! left out, and `jstat` then shows a dash.

use std::time::Duration;

use super::layout::{Image, Units, Variability};
use crate::heap::Occupancy;
use crate::jdk::management::history;
use crate::jdk::management::pools::{Manager, Sample};
use crate::jdk::management::runtime::start_millis;
use crate::jdk::{self, properties, start_time};
use crate::jit::monitoring;
use crate::{class, code, thread};

/// HotSpot's limit too, to which `jps -v` cuts the options.
const LONGEST_TEXT: usize = 1024;

/// The counters that never change.
pub fn constants() -> Image {
    let (config, mut image) = (jdk::config(), Image::new());
    let mut text = |name: &str, text: &str| image.text(name, Variability::CONSTANT, text, text.len().min(LONGEST_TEXT));
    text("sun.rt.javaCommand", config.property("sun.java.command").unwrap_or(""));
    text("java.rt.vmArgs", &config.arguments.join(" "));
    text("java.rt.vmFlags", "");
    // The first of these digits says whether tools can attach.
    let can_attach = !config.diagnostics.disable_attach && !config.leaves_signals;
    text("sun.rt.jvmCapabilities", &format!("{:0<64}", u8::from(can_attach)));
    let properties = properties::initial(config);
    let vm_names =
        ["info", "name", "vendor", "version", "specification.name", "specification.vendor", "specification.version"];
    let names = ["class.path", "home", "library.path"].map(String::from).into_iter();
    for name in names.chain(vm_names.map(|name| format!("vm.{name}"))).map(|name| format!("java.{name}")) {
        if let Some((_, value)) = properties.iter().rfind(|(other, _)| *other == name) {
            text(&format!("java.property.{name}"), value);
        }
    }
    for (name, value) in [
        ("collector.0", Manager::Young.name()),
        ("collector.1", Manager::Full.name()),
        ("collector.2", Manager::Concurrent.name()),
        ("generation.0", "young"),
        ("generation.0.space.0", "eden"),
        ("generation.0.space.1", "s0"),
        ("generation.0.space.2", "s1"),
        ("generation.1", "old"),
        ("generation.1.space.0", "old"),
    ] {
        text(&format!("sun.gc.{name}.name"), value);
    }
    image.number("sun.os.hrt.frequency", Units::HERTZ, Variability::CONSTANT, 1_000_000_000);
    image.number("sun.rt.createVmBeginTime", Units::NONE, Variability::CONSTANT, start_millis());
    for (name, units) in [
        ("java.cls.sharedLoadedClasses", Units::EVENTS),
        ("java.cls.sharedUnloadedClasses", Units::EVENTS),
        ("sun.cls.sharedLoadedBytes", Units::BYTES),
        ("sun.cls.sharedUnloadedBytes", Units::BYTES),
    ] {
        // No class is shared with another process. `jstat` adds these to the other counts, so they must exist.
        image.number(name, units, Variability::CONSTANT, 0);
    }
    image
}

fn ticks(image: &mut Image, name: &str, time: Duration) {
    image.number(name, Units::TICKS, Variability::MONOTONIC, time.as_nanos() as i64);
}

fn events(image: &mut Image, name: &str, count: u64) {
    image.number(name, Units::EVENTS, Variability::MONOTONIC, count as i64);
}

fn size(image: &mut Image, name: &str, bytes: usize) {
    image.number(name, Units::BYTES, Variability::VARIABLE, bytes as i64);
}

/// Adds the counters that change.
pub fn add_present_values(image: &mut Image) {
    let (sample, classes, threads) = (Sample::now(), class::statistics(), thread::counts());
    ticks(image, "sun.os.hrt.ticks", start_time().elapsed());
    events(image, "java.cls.loadedClasses", classes.loaded as u64);
    events(image, "java.cls.unloadedClasses", classes.unloaded as u64);
    size(image, "sun.cls.loadedBytes", classes.loaded_bytes);
    size(image, "sun.cls.unloadedBytes", classes.unloaded_bytes);
    events(image, "java.threads.started", threads.started);
    for (name, count) in [("live", threads.live), ("livePeak", threads.peak), ("daemon", threads.daemons)] {
        image.number(&format!("java.threads.{name}"), Units::NONE, Variability::VARIABLE, count as i64);
    }
    events(image, "sun.ci.totalCompiles", sample.code.installed);
    ticks(image, "java.ci.totalTime", code::compilation_time());
    add_compilations(image);
    add_memory(image, &sample);
    add_collections(image, &sample);
}

fn add_compilations(image: &mut Image) {
    const LONGEST_NAME: usize = 160;
    let all = monitoring::compilations();
    events(image, "sun.ci.totalBailouts", all.failed);
    events(image, "sun.ci.totalInvalidates", all.discarded);
    size(image, "sun.ci.lastSize", all.last.as_ref().map_or(0, |last| last.bytecode_size));
    for (prefix, subject) in [("sun.ci.last", all.last), ("sun.ci.lastFailed", all.last_failed)] {
        // The tools number the kinds so: none, a method, a loop.
        let kind = subject.as_ref().map_or(0, |subject| 1 + i64::from(subject.is_for_loop));
        image.number(&format!("{prefix}Type"), Units::NONE, Variability::VARIABLE, kind);
        let name = subject.map(|subject| subject.name).unwrap_or_default();
        image.text(&format!("{prefix}Method"), Variability::VARIABLE, &name, LONGEST_NAME);
    }
}

fn add_memory(image: &mut Image, Sample { heap, metaspace, .. }: &Sample) {
    for (name, age) in [("tenuringThreshold", heap.tenuring_age), ("maxTenuringThreshold", heap.greatest_tenuring_age)]
    {
        image.number(&format!("sun.gc.policy.{name}"), Units::NONE, Variability::VARIABLE, age.into());
    }
    // Either generation may take any region. Survivors lie in one space, which `jstat` shows as the second, as for G1.
    for (generation, occupancy) in [(0, heap.young_generation()), (1, heap.old_generation())] {
        for (name, bytes) in [("minCapacity", 0), ("capacity", occupancy.size), ("maxCapacity", heap.max)] {
            size(image, &format!("sun.gc.generation.{generation}.{name}"), bytes);
        }
    }
    for (space, occupancy, max) in [
        ("0.space.0", heap.eden(), heap.max),
        ("0.space.1", Occupancy { used: 0, size: 0 }, 0),
        ("0.space.2", heap.survivors(), heap.max),
        ("1.space.0", heap.old_generation(), heap.max),
    ] {
        for (name, bytes) in [("used", occupancy.used), ("capacity", occupancy.size), ("maxCapacity", max)] {
            size(image, &format!("sun.gc.generation.{space}.{name}"), bytes);
        }
    }
    for (name, bytes) in [("used", metaspace.used), ("minCapacity", 0), ("capacity", metaspace.peak)] {
        size(image, &format!("sun.gc.metaspace.{name}"), bytes);
    }
    if let Some(limit) = metaspace.limit {
        size(image, "sun.gc.metaspace.maxCapacity", limit.min(i64::MAX as usize));
    }
}

fn add_collections(image: &mut Image, sample: &Sample) {
    const LONGEST_CAUSE: usize = 79;
    const COLLECTORS: [Manager; 3] = [Manager::Young, Manager::Full, Manager::Concurrent];
    for (index, collector) in COLLECTORS.into_iter().enumerate() {
        let (totals, last) = (collector.collections(&sample.heap), history::last(collector));
        let name = |counter| format!("sun.gc.collector.{index}.{counter}");
        events(image, &name("invocations"), totals.count);
        ticks(image, &name("time"), totals.time);
        ticks(image, &name("lastEntryTime"), last.map(|last| last.start - start_time()).unwrap_or_default());
        ticks(image, &name("lastExitTime"), last.map(|last| last.end - start_time()).unwrap_or_default());
    }
    let latest = COLLECTORS.into_iter().filter_map(history::last).max_by_key(|record| record.end);
    let cause = latest.map_or("No GC".into(), |record| record.cause.to_string());
    image.text("sun.gc.lastCause", Variability::VARIABLE, &cause, LONGEST_CAUSE);
    // The heap's figures cannot be read during a collection, so none is under way.
    image.text("sun.gc.cause", Variability::VARIABLE, "No GC", LONGEST_CAUSE);
}
