//! The flags that ask for something that rjvm lacks, and that somebody would miss: a file, a report or a check.
//!
//! Flags that only tune HotSpot are passed over in silence, but these never are. Most get a warning, since the program
//! itself runs as it should. Those that would have kept HotSpot from running it are refused.

use super::{Setting, Value};

pub struct Lack {
    pub reason: &'static str,
    pub is_refused: bool,
}

const REFUSED: &[(&[&str], &str)] = &[
    (
        &["PrintSharedArchiveAndExit"],
        "rjvm has none of HotSpot's archives; `rjvm --cache-info` describes its own cache",
    ),
    (&["DumpSharedSpaces"], "rjvm has none of HotSpot's archives; -Xshare:dump fills its own cache"),
    (&["ReplayCompiles"], "rjvm cannot replay HotSpot's compilations"),
];

#[rustfmt::skip]
const WARNED: &[(&[&str], &str)] = &[
    (&["HeapDumpBeforeFullGC", "HeapDumpAfterFullGC", "PrintClassHistogramBeforeFullGC", "PrintClassHistogramAfterFullGC"],
        "rjvm does not inspect the heap at collections; `jcmd` can do so at any time"),
    (&["ArchiveClassesAtExit", "DumpLoadedClassList", "AOTCacheOutput", "AOTConfiguration"],
        "rjvm writes none of HotSpot's archives or class lists, and keeps a cache of its own instead"),
    (&["LogVMOutput", "LogCompilation", "LogTouchedMethods"], "rjvm does not write HotSpot's log file"),
    (&["PerfDataSaveToFile", "PerfDataSaveFile"], "rjvm does not save its performance counters at exit"),
    (&["PrintNMTStatistics", "PrintVMInfoAtExit", "PrintMetaspaceStatisticsAtExit", "PrintMemoryMapAtExit",
       "PrintStringTableStatistics", "PrintCodeCache", "PrintSafepointStatistics", "CITime"],
        "rjvm does not print this report; `--stats` prints its own"),
    (&["PrintInlining", "PrintIntrinsics", "PrintOptoAssembly"], "rjvm does not print this report; -XX:+PrintIR is its own"),
    (&["PrintFlagsRanges"], "rjvm does not list the ranges of flags"),
    (&["CheckJNICalls"], "rjvm does not check the use of JNI"),
    (&["DiagnoseSyncOnValueBasedClasses"], "rjvm does not report locking on value-based classes"),
    (&["AbortVMOnException", "AbortVMOnSafepointTimeout", "AbortVMOnVMOperationTimeout", "SafepointTimeout",
       "SelfDestructTimer", "MallocLimit"],
        "rjvm has no such watchdog"),
    (&["PauseAtStartup", "PauseAtExit", "ShowMessageBoxOnError"], "rjvm does not wait for a debugger"),
    (&["ExtendedDTraceProbes", "DTraceAllocProbes", "DTraceMethodProbes", "DTraceMonitorProbes"], "rjvm has no DTrace probes"),
    (&["EnableJVMCI", "EnableJVMCIProduct", "UseJVMCICompiler", "UseGraalJIT"], "rjvm has no JVMCI, and uses its own compiler"),
    (&["WhiteBoxAPI"], "rjvm has no white-box API"),
    (&["AllocateHeapAt", "AllocateOldGenAt"], "rjvm keeps its heap in ordinary memory"),
    (&["AllowParallelDefineClass", "RelaxAccessControlCheck", "PreserveAllAnnotations"],
        "rjvm loads classes only as the specification says"),
];

/// What rjvm lacks of that which a setting asks for. Turning a feature off asks for nothing.
pub fn lack(setting: &Setting) -> Option<Lack> {
    let text = match &setting.value {
        Value::Bool(false) | Value::Integer(0) => return None,
        Value::Double(number) if *number == 0.0 => return None,
        Value::Text(text) if text.is_empty() => return None,
        Value::Text(text) => text.as_str(),
        _ => "",
    };
    // A benchmark's work would be optimised away. JMH sees the flag's name in the warning, and does without.
    if setting.name == "CompileCommand" && text.lines().any(|command| command.starts_with("blackhole")) {
        return Some(Lack { reason: "rjvm's compiler has no blackholes", is_refused: false });
    }
    let reason_in = |table: &[(&[&str], &'static str)]| {
        table.iter().find(|(names, _)| names.contains(&setting.name)).map(|&(_, reason)| reason)
    };
    match reason_in(REFUSED) {
        Some(reason) => Some(Lack { reason, is_refused: true }),
        None => reason_in(WARNED).map(|reason| Lack { reason, is_refused: false }),
    }
}

#[cfg(test)]
mod tests {
    use super::{REFUSED, WARNED};
    use crate::jdk::flags::catalog;

    #[test]
    fn each_name_is_a_flag() {
        for name in REFUSED.iter().chain(WARNED).flat_map(|(names, _)| *names) {
            assert!(catalog::find(name).is_some(), "{name}");
        }
    }
}
