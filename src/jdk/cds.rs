//! `jdk.internal.misc.CDS`. Class data sharing is off, so the library builds everything itself.

use crate::jni::{Unused, jvm_exports};
use crate::thread::{Exception, Result, Thread};

jvm_exports! {
    JVM_IsSharingEnabled => is_off,
    JVM_IsCDSDumpingEnabled => is_off,
    JVM_IsDumpingClassList => is_off,
    JVM_InitializeFromArchive => |_: &mut Thread, _class: Unused| (),
    JVM_GetRandomSeedForDumping [no_env] => seed_for_dumping,
    JVM_DumpClassListToFile => dump,
    JVM_DumpDynamicArchive => dump,
}

fn is_off(_: &mut Thread) -> bool {
    false
}

/// Zero says that no archive is being written.
fn seed_for_dumping(_: &mut Thread) -> i64 {
    0
}

fn dump(thread: &mut Thread, _file: Unused) -> Result<()> {
    Err(thread.throw(Exception::UnsupportedOperationException, "rjvm writes no CDS archives or class lists"))
}
