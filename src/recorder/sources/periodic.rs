//! The events that the class library asks for, at intervals or at the ends of a chunk.

use super::{loads, machine, vm};
use crate::jni::Unused;
use crate::recorder::encoding::Fields;
use crate::recorder::{clock, event, schema};
use crate::thread::{Result, Thread};

/// The values of the events that one request yields.
pub type Rows = Vec<Fields<'static>>;

enum Producer {
    /// It reads the kernel's files, and is called in a safe region.
    OfMachine(fn() -> Option<Rows>),
    OfVm(fn(&mut Thread) -> Result<Rows>),
    /// The flags with these types in HotSpot's catalog.
    Flags(&'static [&'static str]),
}

use Producer::{Flags, OfMachine, OfVm};

const PRODUCERS: &[(&str, Producer)] = &[
    ("jdk.BooleanFlag", Flags(&["bool"])),
    ("jdk.CPUInformation", OfMachine(machine::processors)),
    ("jdk.CPULoad", OfMachine(machine::load)),
    ("jdk.CPUTimeStampCounter", OfVm(vm::clock_source)),
    ("jdk.ClassLoaderStatistics", OfVm(vm::loaders)),
    ("jdk.ClassLoadingStatistics", OfVm(vm::class_counts)),
    ("jdk.CodeCacheConfiguration", OfVm(vm::code_limits)),
    ("jdk.CodeCacheStatistics", OfVm(vm::code_usage)),
    ("jdk.CompilerStatistics", OfVm(vm::compilations)),
    ("jdk.DoubleFlag", Flags(&["double"])),
    ("jdk.GCConfiguration", OfVm(vm::collectors)),
    ("jdk.GCHeapConfiguration", OfVm(vm::heap_limits)),
    ("jdk.GCHeapMemoryPoolUsage", OfVm(vm::pool_usage)),
    ("jdk.GCHeapMemoryUsage", OfVm(vm::heap_usage)),
    ("jdk.InitialEnvironmentVariable", OfMachine(machine::environment)),
    ("jdk.InitialSystemProperty", OfVm(vm::properties)),
    ("jdk.IntFlag", Flags(&["int"])),
    ("jdk.JVMInformation", OfVm(vm::information)),
    ("jdk.JavaThreadStatistics", OfVm(vm::thread_counts)),
    ("jdk.LongFlag", Flags(&["intx"])),
    ("jdk.NativeLibrary", OfMachine(machine::libraries)),
    ("jdk.OSInformation", OfMachine(machine::system)),
    ("jdk.PhysicalMemory", OfMachine(machine::memory)),
    ("jdk.ResidentSetSize", OfMachine(machine::resident_set)),
    ("jdk.StringFlag", Flags(&["ccstr", "ccstrlist"])),
    ("jdk.SwapSpace", OfMachine(machine::swap_space)),
    ("jdk.ThreadAllocationStatistics", OfVm(vm::thread_allocations)),
    ("jdk.ThreadCPULoad", OfVm(loads::of_all_threads)),
    ("jdk.ThreadContextSwitchRate", OfMachine(machine::context_switches)),
    ("jdk.ThreadDump", OfVm(vm::thread_dump)),
    ("jdk.UnsignedIntFlag", Flags(&["uint"])),
    ("jdk.UnsignedLongFlag", Flags(&["uintx", "size_t", "uint64_t"])),
];

/// Records the events of one type. False if rjvm has none of that type.
pub fn emit(thread: &mut Thread, id: i64, ticks: i64, _occasion: Unused) -> Result<bool> {
    let Some(event_type) = schema::get().with_id(id) else { return Ok(false) };
    let rows = match PRODUCERS.iter().find(|(name, _)| *name == event_type.name) {
        None => return Ok(false),
        Some((_, OfMachine(read))) => thread.safe_region(read).unwrap_or_default(),
        Some((_, OfVm(read))) => read(thread)?,
        Some((_, Flags(types))) => vm::flags(types),
    };
    let ticks = if ticks > 0 { ticks } else { clock::ticks() };
    rows.into_iter().for_each(|values| event::write(event_type, clock::at(ticks), values));
    Ok(true)
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_docs_list_every_event() {
        let docs = include_str!("../../../docs/recorder.md");
        let listened = super::super::SOURCES.into_iter().flatten().flat_map(|source| source.types);
        for name in super::PRODUCERS.iter().map(|&(name, _)| name).chain(listened.map(|it| it.name)) {
            assert!(docs.contains(&format!("`{}`", name.trim_start_matches("jdk."))), "{name}");
        }
    }
}
