//! The invocation interface: the `JavaVM`, versions, and threads that C code started.

use std::ffi::{CStr, c_char, c_void};

use jni_sys::{
    JNI_EDETACHED, JNI_ENOMEM, JNI_ERR, JNI_EVERSION, JNI_OK, JNI_VERSION_1_1, JNI_VERSION_1_2, JNI_VERSION_1_4,
    JNI_VERSION_1_6, JNI_VERSION_1_8, JNI_VERSION_9, JNI_VERSION_10,
};
use parking_lot::Mutex;

use super::declare::CFunction;
use super::env::Env;
use super::events;
use super::reference::JObject;
use crate::classfile::mutf8;
use crate::release;
use crate::thread::{Thread, ThreadState};

/// The versions of JNI, oldest first. From 9 on, each version of JNI is named after its release.
const VERSIONS: [i32; 11] = [
    JNI_VERSION_1_1,
    JNI_VERSION_1_2,
    JNI_VERSION_1_4,
    JNI_VERSION_1_6,
    JNI_VERSION_1_8,
    JNI_VERSION_9,
    JNI_VERSION_10,
    19 << 16,
    20 << 16,
    21 << 16,
    24 << 16,
];

/// The versions of JNI that this JDK has.
fn versions() -> &'static [i32] {
    &VERSIONS[..VERSIONS.partition_point(|version| version >> 16 <= release::current().number().into())]
}

/// A `JavaVM *`.
type Vm = &'static &'static [CFunction; 8];

static VM: &[CFunction; 8] = &[
    CFunction::NULL,
    CFunction::NULL,
    CFunction::NULL,
    CFunction(destroy as _),
    CFunction(attach::<false> as _),
    CFunction(detach as _),
    CFunction(get_env as _),
    CFunction(attach::<true> as _),
];

/// The stage of life of the process's one VM.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Life {
    Unborn,
    Running,
    Destroyed,
}

static LIFE: Mutex<Life> = Mutex::new(Life::Unborn);

pub fn life() -> Life {
    *LIFE.lock()
}

pub(super) fn set_life(life: Life) {
    *LIFE.lock() = life;
}

/// Leaves the thread that booted the VM to the C code that called for it. Returns the `JavaVM *` and the `JNIEnv *`.
pub fn hand_to_c(thread: Thread<'static>) -> (*const c_void, *const c_void) {
    let env = Env::of(thread.state());
    // SAFETY: the token is given up. C code gets a new one for each call.
    unsafe { thread.state().enter_native() };
    (java_vm(), env.address() as *const c_void)
}

pub extern "C" fn version(_: Env) -> i32 {
    versions()[versions().len() - 1]
}

#[unsafe(no_mangle)]
extern "C" fn JVM_IsSupportedJNIVersion(version: i32) -> bool {
    versions().contains(&version)
}

pub extern "C" fn get_vm(_: Env, vm: &mut std::mem::MaybeUninit<Vm>) -> i32 {
    vm.write(&VM);
    JNI_OK
}

/// The `JavaVM *`.
pub fn java_vm() -> *const c_void {
    (&raw const VM).cast()
}

extern "C" fn get_env(_: Vm, env: &mut *mut c_void, version: i32) -> i32 {
    const INTERFACE_MASK: i32 = 0x7000_0000;
    const TOOL_INTERFACE: i32 = 0x3000_0000;
    if version & INTERFACE_MASK == TOOL_INTERFACE {
        let made =
            events::TOOL_ENV_REQUESTED.listeners().next().map_or(Err(JNI_EVERSION), |listener| listener(version));
        *env = made.unwrap_or(std::ptr::null_mut());
        return made.err().unwrap_or(JNI_OK);
    }
    let (found, status) = match Env::current() {
        None => (None, JNI_EDETACHED),
        Some(_) if !versions().contains(&version) => (None, JNI_EVERSION),
        found => (found, JNI_OK),
    };
    *env = found.map_or(0, Env::address) as *mut c_void;
    status
}

/// A `JavaVMAttachArgs`.
#[repr(C)]
struct AttachOptions {
    version: i32,
    name: *const c_char,
    group: JObject,
}

extern "C" fn attach<const DAEMON: bool>(_: Vm, env: &mut Option<Env>, options: Option<&AttachOptions>) -> i32 {
    *env = Env::current();
    if env.is_some() {
        return JNI_OK;
    }
    if life() == Life::Destroyed {
        return JNI_ERR;
    }
    attach_new(DAEMON, env, options)
}

fn attach_new(is_daemon: bool, env: &mut Option<Env>, options: Option<&AttachOptions>) -> i32 {
    let Ok(mut thread) = Thread::attach(is_daemon) else { return JNI_ENOMEM };
    let options = options.filter(|options| versions().contains(&options.version));
    // SAFETY: the name is null or a string.
    let name = options.filter(|options| !options.name.is_null()).map(|options| unsafe { CStr::from_ptr(options.name) });
    let adopted = thread.scope(|thread| {
        let group = thread.root_nullable(options.and_then(|options| options.group.get(thread)));
        let name = name.map(|name| mutf8::to_string(name.to_bytes()));
        events::THREAD_ATTACHED.listeners().try_for_each(|listener| listener(thread, name.as_deref(), group))
    });
    if let Err(thrown) = adopted {
        thread.catch(thrown);
        // SAFETY: the thread's work is over.
        unsafe { thread.detach() };
        return JNI_ERR;
    }
    *env = Some(Env::of(thread.state()));
    // SAFETY: the token is not used again. C code gets a new one for each call.
    unsafe { thread.state().enter_native() };
    JNI_OK
}

/// Attaches the calling thread, which must not be attached, and is then in native code. This works even while the
/// process exits, as a call from C that cannot be refused may come at any time.
pub fn attach_as_daemon() {
    attach_new(true, &mut None, None);
}

pub fn detach_current_thread() {
    detach(&VM);
}

/// Takes the calling thread out of native code for good, unless it has Java frames.
fn reclaim(state: &ThreadState) -> Option<Thread<'static>> {
    state.anchor.get().is_null().then(|| {
        state.leave_native();
        // SAFETY: the state is this thread's and is running. With no Java frames there is no other token.
        unsafe { Thread::from_state(state) }
    })
}

extern "C" fn detach(_: Vm) -> i32 {
    // SAFETY: the state is not used after the thread has detached.
    let Some(state) = (unsafe { ThreadState::current() }) else {
        return if life() == Life::Destroyed { JNI_ERR } else { JNI_OK };
    };
    let Some(mut thread) = reclaim(state) else { return JNI_ERR };
    events::THREAD_DETACHING.listeners().for_each(|listener| listener(&mut thread));
    // SAFETY: the thread's work is over.
    unsafe { thread.detach() };
    JNI_OK
}

extern "C" fn destroy(vm: Vm) -> i32 {
    let options = AttachOptions { version: JNI_VERSION_1_2, name: c"DestroyJavaVM".as_ptr(), group: JObject::NULL };
    let status = attach::<false>(vm, &mut None, Some(&options));
    // SAFETY: as in `detach`.
    let Some(state) = (unsafe { ThreadState::current() }) else { return status };
    let Some(thread) = reclaim(state) else { return JNI_ERR };
    // SAFETY: the state is not used again.
    unsafe { destroy_vm(thread) };
    JNI_OK
}

/// Shuts the VM down, and leaves the process running.
///
/// # Safety
/// Nothing that was borrowed through the token, such as its state or a class, is used afterwards.
pub unsafe fn destroy_vm(mut thread: Thread<'static>) {
    events::DESTROYING_VM.listeners().for_each(|listener| listener(&mut thread));
    // SAFETY: only the token of the outermost scope lasts that long, and it is given up.
    unsafe { thread.detach() };
    set_life(Life::Destroyed);
}

#[unsafe(no_mangle)]
extern "C" fn JNI_GetCreatedJavaVMs(first: Option<&mut Option<Vm>>, capacity: i32, count: Option<&mut i32>) -> i32 {
    let exists = life() == Life::Running;
    if let Some(first) = first.filter(|_| exists && capacity > 0) {
        *first = Some(&VM);
    }
    if let Some(count) = count {
        *count = exists.into();
    }
    JNI_OK
}

/// Whether `JavaVMInitArgs` may have this version. Version 1.1 had another structure.
pub fn accepts_init_arguments(version: i32) -> bool {
    VERSIONS[1..].contains(&version)
}

/// Reads only the version, with which the structure begins.
#[unsafe(no_mangle)]
extern "C" fn JNI_GetDefaultJavaVMInitArgs(version: &i32) -> i32 {
    if accepts_init_arguments(*version) { JNI_OK } else { JNI_ERR }
}
