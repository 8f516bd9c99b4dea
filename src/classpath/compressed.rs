//! The resources that `jlink --compress` has packed, which the JDK's own `libjimage` unpacks.

use std::ffi::{CStr, CString, c_char, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::OnceLock;

type Open = unsafe extern "C" fn(path: *const c_char, error: *mut i32) -> *mut c_void;
type Find = unsafe extern "C" fn(*mut c_void, *const c_char, *const c_char, *const c_char, size: *mut i64) -> i64;
type Get = unsafe extern "C" fn(*mut c_void, location: i64, buffer: *mut u8, size: i64) -> i64;

pub(super) struct Unpacker {
    /// The address of the library's record of the image, which threads may share. It is never closed.
    image: usize,
    find: Find,
    get: Get,
}

static ZIP_LIBRARY: OnceLock<CString> = OnceLock::new();

/// The `libzip` beside the image that is being unpacked, or null. That may be before the VM has started.
pub fn load_zip_library() -> *mut c_void {
    // SAFETY: the library is the JDK's own.
    ZIP_LIBRARY.get().map_or(std::ptr::null_mut(), |path| unsafe { libc::dlopen(path.as_ptr(), libc::RTLD_LAZY) })
}

impl Unpacker {
    /// `image` is a home's `lib/modules`.
    pub fn open(image: &Path) -> Option<Unpacker> {
        let text = |path: &Path| CString::new(path.as_os_str().to_owned().into_vec()).ok();
        let _ = ZIP_LIBRARY.set(text(&image.with_file_name("libzip.so"))?);
        let (library, image) = (text(&image.with_file_name("libjimage.so"))?, text(image)?);
        // SAFETY: the library is the JDK's, in every release of which these functions have these types.
        unsafe {
            let library = libc::dlopen(library.as_ptr(), libc::RTLD_LAZY);
            let symbol = |name: &CStr| (!library.is_null()).then(|| libc::dlsym(library, name.as_ptr()));
            let open = std::mem::transmute::<*mut c_void, Option<Open>>(symbol(c"JIMAGE_Open")?)?;
            let find = std::mem::transmute::<*mut c_void, Option<Find>>(symbol(c"JIMAGE_FindResource")?)?;
            let get = std::mem::transmute::<*mut c_void, Option<Get>>(symbol(c"JIMAGE_GetResource")?)?;
            let image = open(image.as_ptr(), &mut 0).expose_provenance();
            (image != 0).then_some(Unpacker { image, find, get })
        }
    }

    pub fn read(&self, module: &[u8], path: &[u8]) -> Option<Vec<u8>> {
        let (module, path) = (CString::new(module).ok()?, CString::new(path).ok()?);
        let (image, mut size) = (std::ptr::with_exposed_provenance_mut(self.image), 0);
        // SAFETY: the image is open, and the names are strings. The library ignores the version.
        let location = unsafe { (self.find)(image, module.as_ptr(), c"9.0".as_ptr(), path.as_ptr(), &mut size) };
        if location == 0 || size as u64 > super::MAX_CLASS_FILE_SIZE {
            return None;
        }
        let mut bytes = vec![0; size as usize];
        // SAFETY: the buffer has the size that the library gave for this location.
        unsafe { (self.get)(image, location, bytes.as_mut_ptr(), size) };
        Some(bytes)
    }
}
