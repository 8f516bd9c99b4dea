//! The natives that JDK 21 and 25 have added, or whose parameters they have changed.
//!
//! Where a `JVM_*` function has kept its name but not its parameters, the export is JDK 17's, and the later form is
//! bound here by its Java descriptor.

use std::ffi::{CString, c_void};
use std::os::unix::ffi::OsStringExt;
use std::sync::atomic::AtomicI64;
use std::time::Duration;

use crate::class::Class;
use crate::jdk::backtrace::Backtrace;
use crate::jdk::lang::{object, reference, throwable};
use crate::jdk::reflect::invocation;
use crate::jdk::{self, perf, unsafe_api};
use crate::jni::{Unused, VmNative, jvm_exports, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread};

pub const NATIVES: &[VmNative] = vm_natives! {
    "java/lang/Object" { "wait0" => object::wait }
    "java/lang/Thread" {
        "currentCarrierThread" => carrier,
        "setCurrentThread" => set_current_thread,
        "scopedValueCache" => scoped_value_cache,
        "setScopedValueCache" => set_scoped_value_cache,
        "ensureMaterializedForStackWalk" => |_: &mut Thread, _: Unused| (),
        "sleep0" => sleep,
    }
    "java/lang/StackTraceElement" {
        "initStackTraceElements" => |thread: &mut Thread, elements, backtrace: Handle, _depth: Unused| {
            let trace = Backtrace::from_object(thread, thread.get(backtrace));
            throwable::describe_each(thread, elements, &trace)
        },
    }
    "java/lang/ref/PhantomReference" { "clear0" => reference::clear }
    "jdk/internal/reflect/DirectMethodHandleAccessor$NativeAccessor" { "invoke0" => invocation::invoke }
    "jdk/internal/reflect/DirectConstructorHandleAccessor$NativeAccessor" { "newInstance0" => invocation::construct }
    "jdk/internal/misc/ScopedMemoryAccess" {
        "closeScope0" => |thread: &mut Thread, this, session| unsafe_api::close_scope(thread, this, session, Unused),
    }
    "jdk/internal/perf/Perf" { "attach0" => |thread: &mut Thread, this, id| perf::attach(thread, this, Unused, id, 0) }
    // With no features, the vector API uses no library of vectorised mathematics.
    "jdk/internal/vm/vector/VectorSupport" { "getCPUFeatures" => |thread: &mut Thread| crate::class::string::new(thread, "") }
};

jvm_exports! {
    JVM_CurrentCarrierThread => |thread: &mut Thread, _class: Unused| carrier(thread),
    JVM_SetCurrentThread => set_current_thread,
    JVM_ScopedValueCache => |thread: &mut Thread, _class: Unused| scoped_value_cache(thread),
    JVM_SetScopedValueCache => |thread: &mut Thread, _class: Unused, cache| set_scoped_value_cache(thread, cache),
    // The JDK searches the stack only for bindings that the VM has dropped, which this one never does.
    JVM_FindScopedValueBindings => |_: &mut Thread, _class: Unused| None::<Handle>,
    JVM_EnsureMaterializedForStackWalk_func => |_: &mut Thread, _: Unused, _: Unused| (),
    JVM_SleepNanos => |thread: &mut Thread, _class: Unused, nanos| sleep(thread, nanos),
    JVM_GetNextThreadIdOffset => |_: &mut Thread, _class: Unused| NEXT_THREAD_ID.as_ptr(),
    JVM_GetClassFileVersion => class_file_version,
    JVM_IsPreviewEnabled [no_env] => |_: &mut Thread| jdk::config().enable_preview,
    JVM_IsFinalizationEnabled => |_: &mut Thread| !jdk::config().disable_finalization,
    // This only informs the flight recorder.
    JVM_ReportFinalizationComplete => |_: &mut Thread, _object: Unused| (),
    JVM_IsContainerized [no_env] => |_: &mut Thread| is_containerized(),
    JVM_PrintWarningAtDynamicAgentLoad [no_env] => |_: &mut Thread| true,
    // No class is initialised ahead of time.
    JVM_NeedsClassInitBarrierForCDS => |_: &mut Thread, _class: Unused| false,
    JVM_GetCDSConfigStatus [no_env] => |_: &mut Thread| 0,
}

/// The JDK counts thread IDs in this word. The main thread has a lower one of its own.
static NEXT_THREAD_ID: AtomicI64 = AtomicI64::new(4);

fn carrier(thread: &mut Thread) -> Option<Handle> {
    thread.root_nullable(thread.object())
}

fn set_current_thread(thread: &mut Thread, _carrier: Unused, current: Handle) {
    thread.set_current_thread(thread.get(current));
}

fn scoped_value_cache(thread: &mut Thread) -> Option<Handle> {
    thread.root_nullable(thread.scoped_values())
}

fn set_scoped_value_cache(thread: &mut Thread, cache: Option<Handle>) {
    thread.set_scoped_values(thread.get_nullable(cache));
}

fn sleep(thread: &mut Thread, nanos: i64) -> Result<()> {
    let message = "nanosecond timeout value out of range";
    let nanos = u64::try_from(nanos).map_err(|_| thread.throw(Exception::IllegalArgumentException, message))?;
    thread.sleep(Duration::from_nanos(nanos))
}

/// The minor version in the upper half. A primitive type has the JDK's own version.
fn class_file_version(_: &mut Thread, class: &'static Class) -> i32 {
    let version = class.file().or(crate::class::well_known().object.file()).map(|file| file.version());
    version.map_or(0, |version| i32::from(version.minor) << 16 | i32::from(version.major))
}

/// Container engines mount the control groups read-only, or set limits in them.
fn is_containerized() -> bool {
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
    let path = CString::new(jdk::config().java_home.join("lib/libzip.so").into_os_string().into_vec());
    // SAFETY: the library is the JDK's own.
    path.map_or(std::ptr::null_mut(), |path| unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) })
}
