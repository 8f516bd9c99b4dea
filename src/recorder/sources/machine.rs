//! The periodic events about the machine and the process, from the kernel's files. Each is None if those cannot be read.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::time::Instant;

use parking_lot::Mutex;

use super::periodic::Rows;
use crate::events::clock::{ProcessTimes, process_times};
use crate::locale;
use crate::recorder::encoding::fields;

fn read(path: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(path).ok()?).into_owned())
}

/// What follows `name` and a colon on the first line of `text` that has it.
fn entry<'t>(text: &'t str, name: &str) -> Option<&'t str> {
    let mut entries = text.lines().filter_map(|line| line.split_once(':'));
    entries.find(|(key, _)| key.trim() == name).map(|(_, value)| value.trim())
}

fn bytes_in(text: &str, name: &str) -> Option<i64> {
    Some(entry(text, name)?.strip_suffix(" kB")?.parse::<i64>().ok()? << 10)
}

/// A line of `/proc/meminfo`, in bytes.
pub fn memory_figure(name: &str) -> Option<i64> {
    bytes_in(&read("/proc/meminfo")?, name)
}

pub fn memory() -> Option<Rows> {
    let (total, available) = (memory_figure("MemTotal")?, memory_figure("MemAvailable")?);
    Some(vec![fields!["totalSize" => total, "usedSize" => total - available]])
}

pub fn swap_space() -> Option<Rows> {
    Some(vec![fields!["totalSize" => memory_figure("SwapTotal")?, "freeSize" => memory_figure("SwapFree")?]])
}

pub fn resident_set() -> Option<Rows> {
    let status = read("/proc/self/status")?;
    Some(vec![fields!["size" => bytes_in(&status, "VmRSS")?, "peak" => bytes_in(&status, "VmHWM")?]])
}

pub fn system() -> Option<Rows> {
    let release = read("/etc/os-release").unwrap_or_default();
    let distribution = release.lines().find_map(|line| line.strip_prefix("PRETTY_NAME=")).unwrap_or_default();
    let [kernel, version] = ["ostype", "osrelease"].map(|name| read(&format!("/proc/sys/kernel/{name}")));
    let (distribution, architecture) = (distribution.trim_matches('"'), std::env::consts::ARCH);
    let text = format!("{distribution}\nuname: {} {} {architecture}", kernel?.trim(), version?.trim());
    Some(vec![fields!["osVersion" => text.trim_start().to_owned()]])
}

pub fn processors() -> Option<Rows> {
    let text = read("/proc/cpuinfo")?;
    let threads = Vec::from_iter(text.split("\n\n").filter(|block| entry(block, "processor").is_some()));
    let places = threads.iter().filter_map(|block| entry(block, "physical id").zip(entry(block, "core id")));
    let cores = BTreeSet::from_iter(places);
    let sockets = BTreeSet::from_iter(cores.iter().map(|(socket, _)| socket));
    let architecture = std::env::consts::ARCH;
    let model = entry(&text, "model name").map_or(architecture.into(), |name| format!("{name} ({architecture})"));
    let features = entry(&text, "flags").or(entry(&text, "Features")).unwrap_or_default();
    Some(vec![fields![
        "description" => format!("{model}\nFeatures: {features}"),
        "cpu" => model,
        "sockets" => Some(sockets.len()).filter(|&count| count > 0),
        "cores" => Some(cores.len()).filter(|&count| count > 0),
        "hwThreads" => threads.len(),
    ]])
}

pub fn environment() -> Option<Rows> {
    let text = |bytes| locale::decode(&bytes).into_owned();
    Some(std::env::vars_os().map(|(key, value)| fields!["key" => text(key), "value" => text(value)]).collect())
}

/// The files that have executable mappings, each with the range of all its mappings.
pub fn libraries() -> Option<Rows> {
    let (maps, mut files) = (read("/proc/self/maps")?, BTreeMap::new());
    for line in maps.lines() {
        let Some(path) = line.find('/').map(|start| &line[start..]) else { continue };
        let mut columns = line.split([' ', '-']);
        let [start, end] = [columns.next()?, columns.next()?].map(|address| u64::from_str_radix(address, 16).ok());
        let (_, top, is_code) = files.entry(path).or_insert((start, end, false));
        (*top, *is_code) = (end, *is_code || line.split(' ').nth(1)?.contains('x'));
    }
    let code = files.into_iter().filter(|&(_, (.., is_code))| is_code);
    Some(
        code.map(
            |(path, (base, top, _))| fields!["name" => path.to_owned(), "baseAddress" => base, "topAddress" => top],
        )
        .collect(),
    )
}

/// The counters from which rates are computed.
#[derive(Clone, Copy)]
struct Reading {
    moment: Instant,
    process: ProcessTimes,
    processor_count: usize,
    /// The time of all processors, in the kernel's units.
    total: u64,
    idle: u64,
    switches: u64,
}

impl Reading {
    fn take() -> Option<Reading> {
        let text = read("/proc/stat")?;
        let numbers = |name: &str| {
            let line = text.lines().find_map(|line| line.strip_prefix(name))?;
            line.split_whitespace().map(|number| number.parse().ok()).collect::<Option<Vec<u64>>>()
        };
        // The columns after these count the time of guests a second time.
        let [user, nice, system, idle, waiting, interrupts, soft_interrupts, stolen, ..] = numbers("cpu ")?[..] else {
            return None;
        };
        Some(Reading {
            moment: Instant::now(),
            process: process_times(),
            processor_count: text.lines().filter(|line| line.starts_with("cpu")).count().saturating_sub(1).max(1),
            total: user + nice + system + idle + waiting + interrupts + soft_interrupts + stolen,
            idle: idle + waiting,
            switches: *numbers("ctxt ")?.first()?,
        })
    }

    /// The last reading and a new one, which takes its place. None while the kernel's clock has not advanced.
    fn advance(last: &Mutex<Option<Reading>>) -> Option<(Reading, Reading)> {
        let (now, mut last) = (Reading::take()?, last.lock());
        let before = last.filter(|before| before.total < now.total)?;
        *last = Some(now);
        Some((before, now))
    }
}

static LAST_FOR_LOAD: Mutex<Option<Reading>> = Mutex::new(None);
static LAST_FOR_SWITCHES: Mutex<Option<Reading>> = Mutex::new(None);

pub fn begin_recording() {
    let reading = Reading::take();
    (*LAST_FOR_LOAD.lock(), *LAST_FOR_SWITCHES.lock()) = (reading, reading);
}

/// Each figure is a share of all the machine's processors.
pub fn load() -> Option<Rows> {
    let (before, now) = Reading::advance(&LAST_FOR_LOAD)?;
    let capacity = (now.moment - before.moment).as_secs_f64() * now.processor_count as f64;
    let user = (now.process.user.saturating_sub(before.process.user).as_secs_f64() / capacity).min(1.0);
    let system = (now.process.system.saturating_sub(before.process.system).as_secs_f64() / capacity).min(1.0 - user);
    let idle = now.idle.saturating_sub(before.idle) as f64 / (now.total - before.total) as f64;
    // The machine's figure is counted in coarser units, and must not fall below the part that is known exactly.
    Some(vec![fields!["jvmUser" => user, "jvmSystem" => system, "machineTotal" => (1.0 - idle).max(user + system)]])
}

pub fn context_switches() -> Option<Rows> {
    let (before, now) = Reading::advance(&LAST_FOR_SWITCHES)?;
    let count = now.switches.saturating_sub(before.switches) as f64;
    Some(vec![fields!["switchRate" => count / (now.moment - before.moment).as_secs_f64()]])
}
