//! `System`, `Runtime`, `Shutdown`, and the JDK's internal `VM` and `VMSupport`.

use std::ffi::c_void;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::arch::features;
use crate::class::{self, Class, string};
use crate::events::clock::{current_time_millis, nano_time};
use crate::heap::{self, Cause};
use crate::jdk::{self, objects, properties};
use crate::jni::{Unused, VmNative, jvm_exports, vm_natives};
use crate::release;
use crate::thread::{Exception, Handle, Result, Thread};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/lang/System" {
        "arraycopy" => class::array_copy,
        "nanoTime" => |_: &mut Thread| nano_time(),
        "currentTimeMillis" => |_: &mut Thread| current_time_millis(),
    }
    "jdk/internal/misc/VM" {
        "getNanoTimeAdjustment" => |thread: &mut Thread, seconds: i64| nano_time_adjustment(thread, Unused, seconds),
    }
    "java/lang/Runtime" { "availableProcessors" => |thread: &mut Thread, _: Unused| processors(thread) }
    "jdk/internal/vm/vector/VectorSupport" {
        "registerNatives" => |_: &mut Thread| 0,
        "getMaxLaneCount" => max_lane_count,
        // With no features, it uses no library of vectorised mathematics.
        "getCPUFeatures" in since(25) => vector_features,
    }
    "jdk/vm/ci/runtime/JVMCI" {
        // The JDK takes this error to mean that no compiler written in Java is in use.
        "initializeRuntime" => |thread: &mut Thread| -> Result<usize> {
            Err(thread.throw(Exception::InternalError, "JVMCI is not enabled"))
        },
    }
};

jvm_exports! {
    JVM_ArrayCopy => |thread: &mut Thread, _class: Unused, source: Option<Handle>, from: i32, target: Option<Handle>, to: i32, count: i32| {
        class::array_copy(thread, source, from, target, to, count)
    },
    JVM_NanoTime => |_: &mut Thread, _class: Unused| nano_time(),
    JVM_CurrentTimeMillis => |_: &mut Thread, _class: Unused| current_time_millis(),
    JVM_GetNanoTimeAdjustment => nano_time_adjustment,
    JVM_GetProperties => vm_properties,
    JVM_GetVmArguments => vm_arguments,
    JVM_InitAgentProperties => agent_properties,
    JVM_GetTemporaryDirectory => temporary_directory,
    JVM_ActiveProcessorCount [no_env] => processors,
    JVM_IsUseContainerSupport [no_env] => |_: &mut Thread| heap::heeds_control_group(),
    JVM_SupportsCX8 [no_env] => |_: &mut Thread| cfg!(target_has_atomic = "64"),
    JVM_FreeMemory [no_env] => |_: &mut Thread| heap::statistics().free(),
    JVM_TotalMemory [no_env] => |_: &mut Thread| heap::statistics().total,
    JVM_MaxMemory [no_env] => |_: &mut Thread| heap::statistics().max,
    JVM_GC [no_env] => collect,
    JVM_MaxObjectInspectionAge [no_env] => millis_since_full_collection,
    JVM_BeforeHalt [no_env] => |thread: &mut Thread| jdk::boot::announce_shutdown(thread, "Shutdown requested from Java"),
    JVM_Halt [no_env] => halt,
    JVM_GetInterfaceVersion [no_env] => |_: &mut Thread| release::current().interface_version(),
    JVM_InitProperties => initialize_properties,
    JVM_IsPreviewEnabled [no_env] => |_: &mut Thread| jdk::config().enable_preview,
    JVM_IsFinalizationEnabled => |_: &mut Thread| !jdk::config().disable_finalization,
    // This only informs the flight recorder.
    JVM_ReportFinalizationComplete => |_: &mut Thread, _object: Unused| (),
    JVM_IsContainerized [no_env] => |_: &mut Thread| is_containerized(),
    JVM_PrintWarningAtDynamicAgentLoad [no_env] => |_: &mut Thread| true,
    // These are hints, which a VM may ignore.
    JVM_TraceInstructions [no_env] => |_: &mut Thread, _on: Unused| (),
    JVM_TraceMethodCalls [no_env] => |_: &mut Thread, _on: Unused| (),
    JVM_EnableCompiler => |_: &mut Thread, _class: Unused| (),
    JVM_DisableCompiler => |_: &mut Thread, _class: Unused| (),
    JVM_CompileClass => |_: &mut Thread, _class: Unused, _subject: Unused| false,
    JVM_CompileClasses => |_: &mut Thread, _class: Unused, _pattern: Unused| false,
    JVM_CompilerCommand => |_: &mut Thread, _class: Unused, _command: Unused| None::<Handle>,
}

fn nanos_since_epoch() -> i128 {
    match SystemTime::now().duration_since(UNIX_EPOCH) {
        Ok(after) => after.as_nanos() as i128,
        Err(before) => -(before.duration().as_nanos() as i128),
    }
}

/// Nanoseconds since `seconds` after the epoch, or -1 to ask for a nearer starting point.
fn nano_time_adjustment(_: &mut Thread, _class: Unused, seconds: i64) -> i64 {
    let nanos = nanos_since_epoch() - i128::from(seconds) * 1_000_000_000;
    if nanos.abs() < 1_000_000_000 << 32 { nanos as i64 } else { -1 }
}

/// Names and values in turn.
fn vm_properties<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let properties = properties::initial(jdk::config());
    let texts: Vec<_> = properties.into_iter().flat_map(|(name, value)| [name, value]).collect();
    objects::string_array(thread, &texts)
}

fn agent_properties<'s>(thread: &mut Thread<'s>, properties: Handle<'s>) -> Result<Handle<'s>> {
    let config = jdk::config();
    let command = config.properties.iter().rfind(|(name, _)| name == "sun.java.command");
    let entries = [
        ("sun.java.command", command.map_or("", |(_, command)| command)),
        ("sun.jvm.flags", ""),
        ("sun.jvm.args", &config.arguments.join(" ")),
    ];
    put_all(thread, properties, &entries)
}

/// Fills a `Properties`, and gives it back.
fn put_all<'s>(
    thread: &mut Thread<'s>,
    properties: Handle<'s>,
    entries: &[(impl AsRef<str>, impl AsRef<str>)],
) -> Result<Handle<'s>> {
    for (name, value) in entries {
        let arguments = [string::new(thread, name.as_ref())?.into(), string::new(thread, value.as_ref())?.into()];
        class::call_virtual(
            thread,
            properties,
            "put",
            "(Ljava/lang/Object;Ljava/lang/Object;)Ljava/lang/Object;",
            &arguments,
        )?;
    }
    Ok(properties)
}

fn processors(_: &mut Thread) -> i32 {
    heap::recount_processors() as i32
}

fn collect(thread: &mut Thread) {
    if !jdk::config().disable_explicit_gc {
        let start = std::time::Instant::now();
        if jdk::config().explicit_gc_is_concurrent {
            thread.collect_concurrently(Cause::Explicit);
        } else {
            thread.collect(Cause::Explicit);
        }
        jdk::events::COLLECTED_ON_REQUEST.listeners().for_each(|listener| listener(thread, start));
    }
}

fn millis_since_full_collection(_: &mut Thread) -> i64 {
    let heap::Statistics { full, cycles, .. } = heap::statistics();
    full.last_ended.max(cycles.last_ended).unwrap_or_else(jdk::start_time).elapsed().as_millis() as i64
}

fn halt(thread: &mut Thread, status: i32) {
    jdk::events::reach(thread, jdk::events::Stage::Dying);
    crate::startup::save(thread);
    // C's exit handlers may call back into the VM.
    thread.safe_region(|| {
        jdk::config().exit_hook.inspect(|hook| hook(status));
        std::process::exit(status)
    })
}

/// Container engines mount the control groups read-only, or set limits in them.
pub fn is_containerized() -> bool {
    let mounts = std::fs::read_to_string("/proc/self/mounts").unwrap_or_default();
    let fields = mounts.lines().map(|line| Vec::from_iter(line.split([' ', ','])));
    let mut groups = fields.filter(|fields| fields.get(2).is_some_and(|kind| kind.starts_with("cgroup"))).peekable();
    let is_limited = |file: &str| std::fs::read_to_string(file).is_ok_and(|limit| !limit.starts_with("max"));
    groups.peek().is_some() && groups.all(|fields| fields.contains(&"ro"))
        || ["/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/cpu.max"].into_iter().any(is_limited)
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsStaticallyLinked() -> bool {
    false
}

/// `libjimage` asks for this to read a compressed image.
#[unsafe(no_mangle)]
extern "C" fn JVM_LoadZipLibrary() -> *mut c_void {
    crate::classpath::load_zip_library()
}

fn vm_arguments<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    objects::string_array(thread, &jdk::config().arguments)
}

fn temporary_directory<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    string::new(thread, "/tmp")
}

/// How many lanes of a type the preferred species of the Vector API has.
fn max_lane_count(_: &mut Thread, element: &Class) -> i32 {
    let bytes = features::vector_api_bytes();
    if element.is_primitive() { (bytes / element.basic_type().size().max(1)) as i32 } else { -1 }
}

fn vector_features<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    string::new(thread, "")
}

fn initialize_properties<'s>(thread: &mut Thread<'s>, target: Handle<'s>) -> Result<Handle<'s>> {
    put_all(thread, target, &properties::initial(jdk::config()))
}
