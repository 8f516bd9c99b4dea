//! What the JDK asks of a VM: the boot sequence, the `JVM_*` entry points and the native methods that the VM supplies.
//!
//! Only `native` methods are written here, never library code. A native that libjava wraps is reached through its
//! `JVM_*` symbol. If it is hot, it is also bound directly, which spares the trip through JNI. Entry points are
//! declared with `jvm_exports!`. Directly bound natives are declared with `vm_natives!`, and their table must be listed
//! in `NATIVES` below.
//!
//! This module must not know the launcher or the diagnostics. It gets its options as a [`Config`], and tells the
//! diagnostics what happens through [`events`].

mod access_controller;
pub mod backtrace;
mod boot;
mod boot_from_jars;
mod cds;
mod config;
pub mod events;
pub mod fields;
pub mod flags;
mod foreign;
mod inflater;
mod installation;
mod instrument;
mod invoke;
mod lang;
mod management;
pub mod objects;
mod perf;
mod properties;
mod reflect;
mod security;
mod security_manager;
pub mod service;
mod signal;
mod system_calls;
pub mod thread_fields;
mod unsafe_api;

pub use boot::{boot, config, main_thread_group, start_time};
pub use config::{Config, DiagnosticOptions, NativeAgent};
pub use installation::{Installation, Unusable};
pub use instrument::{append_to_class_path, attach as attach_agent, let_module_read_agents, start_all as start_agents};
pub use invoke::member_name::method as method_of_member_name;
pub use lang::continuation::{has_frames, inspect_suspended};
pub use lang::system::is_containerized;
pub use management::{agent as jmx_agent, pools, snapshot};
pub use perf::withdraw as withdraw_counters;
pub use properties::{VM_NAME, initial as initial_properties, set_for_agent as set_initial_property, vm_version};

pub use crate::class::VerifyMode;
use crate::jni::VmNative;

const NATIVES: &[&[VmNative]] = &[
    unsafe_api::access::NATIVES,
    unsafe_api::memory::NATIVES,
    unsafe_api::sun_misc::NATIVES,
    unsafe_api::NATIVES,
    foreign::downcall::NATIVES,
    std::slice::from_ref(&foreign::downcall::LINK_TO_NATIVE),
    foreign::upcall::NATIVES,
    invoke::NATIVES,
    lang::continuation::NATIVES,
    lang::stack_walker::NATIVES,
    lang::class::NATIVES,
    lang::module::NATIVES,
    lang::object::NATIVES,
    lang::package::NATIVES,
    lang::reference::NATIVES,
    lang::system::NATIVES,
    lang::thread::NATIVES,
    lang::throwable::NATIVES,
    reflect::array::NATIVES,
    reflect::invocation::NATIVES,
    access_controller::NATIVES,
    security::NATIVES,
    inflater::NATIVES,
    perf::NATIVES,
    instrument::NATIVES,
    management::flags::NATIVES,
    management::memory::NATIVES,
    management::runtime::NATIVES,
    management::threads::NATIVES,
];
