//! Environments: what the VM keeps for each agent.

use std::ffi::c_void;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64, AtomicUsize};
use std::sync::{Once, OnceLock};

use jni_sys::{JNI_EDETACHED, JNI_EVERSION};
use parking_lot::Mutex;

use super::phase::{self, Phase};
use super::{Capabilities, Error, Out, Outcome, table};
use crate::jni::CFunction;
use crate::jvmti::heap::tags::Tags;
use crate::jvmti::{classes, debugging, events, threads};
use crate::release;

/// An environment is never freed, so one that has been disposed of can still be recognised.
pub type Env = &'static Environment;

/// A `jvmtiEnv *` points here.
#[repr(C)]
pub struct Environment {
    functions: &'static [CFunction; table::LENGTH],
    is_disposed: AtomicBool,
    next: OnceLock<Env>,
    pub(super) capability_bits: AtomicU64,
    storage: AtomicUsize,
    pub events: events::control::Settings,
    pub tags: Mutex<Tags>,
    pub native_prefixes: Mutex<Vec<Vec<u8>>>,
}

static FIRST: OnceLock<Env> = OnceLock::new();

fn ever_created() -> impl Iterator<Item = Env> {
    std::iter::successors(FIRST.get().copied(), |env| env.next.get().copied())
}

/// Those that are in use, in the order of their creation.
pub fn environments() -> impl Iterator<Item = Env> {
    ever_created().filter(|env| !env.is_disposed.load(Relaxed))
}

impl PartialEq for Environment {
    fn eq(&self, other: &Environment) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Environment {
    /// The environment that an agent has passed.
    pub(super) fn at(address: usize) -> Outcome<Env> {
        environments().find(|env| env.address() == address as u64).ok_or(Error::InvalidEnvironment)
    }

    pub fn address(&self) -> u64 {
        std::ptr::from_ref(self) as u64
    }

    pub fn capabilities(&self) -> Capabilities {
        Capabilities::from_bits_retain(self.capability_bits.load(Relaxed))
    }

    pub fn has(&self, capabilities: Capabilities) -> bool {
        self.capabilities().contains(capabilities)
    }
}

/// Whether this JDK has that version of the interface. From 9 on, a version is named after a release.
fn is_supported(version: i32) -> bool {
    match (version >> 16 & 0xfff, version >> 8 & 0xff) {
        (1, minor) => minor <= 2,
        (major @ (9 | 11 | 13..), 0) => major <= release::current().number().into(),
        _ => false,
    }
}

/// `GetEnv`. Fails with an error of JNI.
pub fn create(version: i32) -> Result<*mut c_void, i32> {
    static LISTENING: Once = Once::new();
    if !matches!(phase::current(), Phase::OnLoad | Phase::Live) {
        return Err(JNI_EDETACHED);
    }
    if !is_supported(version) {
        return Err(JNI_EVERSION);
    }
    LISTENING.call_once(|| {
        crate::jdk::events::JAVA_THREAD.subscribe(events::lifecycle::thread_step);
        crate::class::events::CLASS_UNLOADED.subscribe(classes::ids::forget_class);
    });
    let env: Env = Box::leak(Box::new(Environment {
        functions: &table::FUNCTIONS,
        is_disposed: AtomicBool::new(false),
        next: OnceLock::new(),
        capability_bits: AtomicU64::new(0),
        storage: AtomicUsize::new(0),
        events: Default::default(),
        tags: Mutex::default(),
        native_prefixes: Mutex::default(),
    }));
    // Another thread may take the end of the list first.
    while ever_created().last().map_or(&FIRST, |last| &last.next).set(env).is_err() {}
    Ok(env.address() as *mut c_void)
}

pub fn dispose(env: Env) -> Outcome {
    env.is_disposed.store(true, SeqCst);
    *env.tags.lock() = Tags::default();
    threads::records::forget_environment(env);
    classes::redefinition::publish_native_prefixes();
    events::control::apply_settings();
    // An agent that goes away before the VM has started has set no breakpoints, and has no thread.
    let _ = super::call::with_thread(env, debugging::breakpoints::clear_all);
    Ok(())
}

pub fn storage(env: Env, data: Out<usize>) -> Outcome {
    data.set(env.storage.load(SeqCst))
}

pub fn set_storage(env: Env, data: usize) -> Outcome {
    env.storage.store(data, SeqCst);
    Ok(())
}

pub fn version(_: Env, version: Out<i32>) -> Outcome {
    version.set(release::current().tool_interface_version())
}
