//! `JNI_CreateJavaVM`: starting the VM from a program that has loaded `libjvm.so`.

use std::ffi::{CStr, OsStr, c_int, c_void};
use std::mem::MaybeUninit;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::{env, ptr, slice};

use jni_sys::{JNI_EEXIST, JNI_EINVAL, JNI_ERR, JNI_EVERSION, JNI_OK, JavaVMInitArgs};
use parking_lot::Mutex;

use super::command_line::{Arguments, Sources};
use super::error::LaunchError;
use super::java_home;
use super::settings::{Settings, Stream};
use crate::jdk::Installation;
use crate::jni::{self, Life};
use crate::locale;

/// # Safety
/// The arguments are as the JNI specification describes them.
#[unsafe(no_mangle)]
unsafe extern "C" fn JNI_CreateJavaVM(
    vm: &mut *const c_void,
    env: &mut *const c_void,
    arguments: &JavaVMInitArgs,
) -> i32 {
    static CREATING: Mutex<()> = Mutex::new(());
    (*vm, *env) = (ptr::null(), ptr::null());
    let Some(_alone) = CREATING.try_lock() else { return JNI_EEXIST };
    match jni::life() {
        Life::Unborn => {}
        Life::Running => return JNI_EEXIST,
        Life::Destroyed => return JNI_ERR,
    }
    if !jni::accepts_init_arguments(arguments.version) {
        return JNI_EVERSION;
    }
    let refuse = |error: LaunchError, status| {
        Stream::Error.write(&format!("Error: {error}\n"));
        status
    };
    // SAFETY: the caller's promise.
    let (options, exit_hook) = unsafe { read_options(arguments) };
    let mut sources = Sources::new(options, |name| env::var_os(name));
    let settings = match sources.parse(|settings| find_jdk(settings).ok()) {
        Ok(settings) => settings,
        Err(error) => return refuse(error, JNI_EINVAL),
    };
    let mut settings = match find_jdk(&settings).and_then(|jdk| sources.adapt(settings, jdk)) {
        Ok(settings) => settings,
        Err(error) => return refuse(error, JNI_ERR),
    };
    settings.config.exit_hook = exit_hook;
    let mut thread = match super::run::boot(settings.config) {
        Ok(thread) => thread,
        Err(error) => return refuse(error, JNI_ERR),
    };
    if thread.scope(|thread| super::run::start_tools(thread, &settings.agents)).is_err() {
        // SAFETY: nothing is borrowed from the token.
        unsafe { jni::destroy_vm(thread) };
        return JNI_ERR;
    }
    (*vm, *env) = jni::hand_to_c(thread);
    JNI_OK
}

/// # Safety
/// `arguments` has as many options as it says, each with a string, and with a function if that is `exit`.
unsafe fn read_options(arguments: &JavaVMInitArgs) -> (Arguments, Option<ExitHook>) {
    let count = usize::try_from(arguments.nOptions).unwrap_or(0);
    // SAFETY: the caller's promise.
    let options = if count == 0 { &[] } else { unsafe { slice::from_raw_parts(arguments.options, count) } };
    let (mut words, mut exit_hook) = (Vec::new(), None);
    for option in options {
        // SAFETY: the caller's promise.
        match unsafe { CStr::from_ptr(option.optionString) }.to_bytes() {
            // SAFETY: the caller's promise.
            b"exit" => exit_hook = unsafe { std::mem::transmute::<*mut c_void, Option<ExitHook>>(option.extraInfo) },
            b"abort" | b"vfprintf" => {}
            word => words.push(OsStr::from_bytes(word).to_owned()),
        }
    }
    (Arguments::Embedded { words, ignore_unknown: arguments.ignoreUnrecognized }, exit_hook)
}

type ExitHook = extern "C" fn(c_int);

fn find_jdk(settings: &Settings) -> Result<Installation, LaunchError> {
    let named = settings.java_home.clone().or_else(|| settings.config.property("java.home").map(locale::path));
    let around_library = library_path().and_then(|library| java_home::around(&library, "lib/server"));
    let own = around_library.or_else(java_home::around_executable);
    java_home::find(named.as_deref(), own)
}

/// The file that this code was loaded from.
fn library_path() -> Option<PathBuf> {
    let mut place = MaybeUninit::<libc::Dl_info>::uninit();
    // SAFETY: if `dladdr` succeeds, it has filled in the record, whose name lasts while the library is loaded.
    let name = unsafe {
        let is_found = libc::dladdr(library_path as *const c_void, place.as_mut_ptr()) != 0;
        is_found.then(|| CStr::from_ptr(place.assume_init().dli_fname))?
    };
    Path::new(OsStr::from_bytes(name.to_bytes())).canonicalize().ok()
}
