//! Shared libraries: the JDK's `libjava`, which the VM loads itself, and the entry points that load all others.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::atomic::{AtomicPtr, Ordering};

use super::{Life, invocation, jvm_exports};
use crate::release::{self, Feature};
use crate::thread::{Exception, Result, Thread};

static LIBJAVA: AtomicPtr<c_void> = AtomicPtr::new(std::ptr::null_mut());

fn open(path: &CStr) -> std::result::Result<*mut c_void, String> {
    // Another thread may be loading the locale. That reads the environment, which a library is free to change.
    crate::locale::load();
    // SAFETY: whoever names a library vouches for its initialisers.
    let library = unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) };
    if library.is_null() {
        // SAFETY: after a failure, `dlerror` has a message for this thread.
        Err(unsafe { CStr::from_ptr(libc::dlerror()) }.to_string_lossy().into())
    } else {
        Ok(library)
    }
}

/// Loads the library with the natives of `java.base`, and the locale that it will ask for. Any thread may do so
/// ahead of [`initialize`].
pub fn load_libjava(library_folder: &Path) -> std::result::Result<(), String> {
    let path = CString::new(library_folder.join("libjava.so").into_os_string().into_vec());
    LIBJAVA.store(path.map_err(|error| error.to_string()).and_then(|path| open(&path))?, Ordering::Release);
    Ok(())
}

/// Must precede any Java code. Fails with a message for the user.
pub fn initialize(library_folder: &Path) -> std::result::Result<(), String> {
    load_libjava(library_folder).map_err(|error| format!("cannot load the JDK's native code: {error}"))?;
    invocation::set_life(Life::Running);
    Ok(())
}

/// The address of a symbol in `libjava`, or null.
pub fn find_in_libjava(symbol: &CStr) -> *const c_void {
    // SAFETY: the library is never closed.
    unsafe { libc::dlsym(LIBJAVA.load(Ordering::Acquire), symbol.as_ptr()) }
}

/// The library of a native agent. It is never closed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct AgentLibrary(usize);

static AGENTS: parking_lot::Mutex<Vec<AgentLibrary>> = parking_lot::Mutex::new(Vec::new());

impl AgentLibrary {
    pub fn open(path: std::path::PathBuf) -> std::result::Result<AgentLibrary, String> {
        let path = CString::new(path.into_os_string().into_vec()).map_err(|error| error.to_string())?;
        open(&path).map(|library| AgentLibrary(library as usize))
    }

    pub fn symbol(self, name: &CStr) -> Option<*const c_void> {
        // SAFETY: the library is open, and the name is a C string.
        Some(unsafe { libc::dlsym(self.0 as *mut c_void, name.as_ptr()) }.cast_const()).filter(|it| !it.is_null())
    }

    /// From now on, the library may supply the native methods of any class.
    pub fn register(self) {
        AGENTS.lock().push(self);
    }

    /// In the order in which they were loaded. A library is listed once for each time.
    pub fn registered() -> Vec<AgentLibrary> {
        AGENTS.lock().clone()
    }
}

fn load(thread: &mut Thread, path: &CStr, throw_on_failure: bool) -> Result<*mut c_void> {
    match thread.safe_region(|| open(path)) {
        Ok(library) => Ok(library),
        Err(_) if release::has(Feature::QuietLibraryLoading) && !throw_on_failure => Ok(std::ptr::null_mut()),
        Err(error) => {
            Err(thread.throw(Exception::UnsatisfiedLinkError, format!("{}: {error}", path.to_string_lossy())))
        }
    }
}

jvm_exports! { JVM_LoadLibrary [no_env] => load }

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_UnloadLibrary(library: *mut c_void) {
    // SAFETY: the JDK passes a library that it loaded, whose class loader is dead.
    unsafe { libc::dlclose(library) };
}

#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindLibraryEntry(library: *mut c_void, symbol: *const c_char) -> *mut c_void {
    // SAFETY: the JDK passes a loaded library and a string.
    unsafe { libc::dlsym(library, symbol) }
}

/// Paths need no conversion on Linux.
#[unsafe(no_mangle)]
extern "C" fn JVM_NativePath(path: *mut c_char) -> *mut c_char {
    path
}
