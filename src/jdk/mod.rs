//! What the JDK asks of a VM: the boot sequence, the `JVM_*` entry points and the native methods that the VM supplies.
//!
//! Only `native` methods are written here, never library code. One that libjava wraps is reached through its `JVM_*`
//! symbol; if it is hot, it is also bound directly, which spares the trip through JNI.

mod backtrace;
mod boot;
mod cds;
mod config;
mod fields;
mod invoke;
mod lang;
mod objects;
mod properties;
mod reflect;
mod release;
mod security;
mod unsafe_api;

pub use boot::{boot, config, make_thread_object, shut_down};
use boot::{release, start_time};
pub use config::{Assertions, Config};
pub use lang::thread::exit as end_thread;
pub use reflect::members::{reflect_field, reflect_method, reflected_field, reflected_method};
use release::Release;

use crate::class::Method;
pub use crate::class::VerifyMode;
use crate::jni::{VmFunction, VmNative};

const NATIVES: &[&[VmNative]] = &[
    unsafe_api::access::NATIVES,
    unsafe_api::memory::NATIVES,
    unsafe_api::NATIVES,
    invoke::NATIVES,
    lang::class::NATIVES,
    lang::object::NATIVES,
    lang::reference::NATIVES,
    lang::system::NATIVES,
    lang::thread::NATIVES,
    lang::throwable::NATIVES,
    reflect::array::NATIVES,
    reflect::invocation::NATIVES,
    security::NATIVES,
];

/// The VM's own implementation of a native method, if it has one.
pub fn find_vm_native(method: &Method) -> Option<VmFunction> {
    NATIVES.iter().copied().flatten().find(|native| native.implements(method)).map(|native| native.function)
}
