//! The pointers that agents pass, and the memory that they are given.
//!
//! Only C code makes an [`In`] or an [`Out`], as the argument of a function. It promises that the pointer is null or
//! good for that call, so using one is safe.

use std::ffi::{CStr, c_char, c_void};

use super::{Env, Error, Outcome};

/// Where a function is to put a result.
#[repr(transparent)]
pub struct Out<T>(*mut T);

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> Out<T> {
    pub fn is_wanted(self) -> bool {
        !self.0.is_null()
    }

    /// Fails now as [`Out::set`] would later.
    pub fn require(self) -> Outcome<Self> {
        Error::NullPointer.unless(self.is_wanted()).map(|()| self)
    }

    pub fn set(self, value: T) -> Outcome {
        self.set_all([value])
    }

    /// For a result that the agent may do without.
    pub fn set_if_wanted(self, make: impl FnOnce() -> Outcome<T>) -> Outcome {
        if self.is_wanted() { self.set(make()?) } else { Ok(()) }
    }

    /// Fills a buffer, with no more values than the specification says that it holds.
    pub fn set_all(self, values: impl IntoIterator<Item = T>) -> Outcome {
        self.require()?;
        // SAFETY: the agent's promise.
        values.into_iter().enumerate().for_each(|(index, value)| unsafe { self.0.add(index).write(value) });
        Ok(())
    }
}

impl<T> Out<*mut T> {
    /// Gives the agent a new array, and its length.
    pub fn set_array(self, count: Out<i32>, values: Vec<T>) -> Outcome {
        self.require()?;
        count.set(values.len() as i32)?;
        self.set(c_array(values)?)
    }
}

/// One or more values that a function reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

impl<T: Copy> In<T> {
    pub fn get(self) -> Outcome<T> {
        Ok(self.to_vec(1)?[0])
    }

    /// `count` is the argument that gives the length.
    pub fn to_vec(self, count: i32) -> Outcome<Vec<T>> {
        let count = usize::try_from(count).map_err(|_| Error::IllegalArgument)?;
        Error::NullPointer.unless(!self.0.is_null())?;
        // SAFETY: the agent's promise.
        Ok((0..count).map(|index| unsafe { self.0.add(index).read_unaligned() }).collect())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }
}

/// A C string in modified UTF-8, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl Text {
    pub const NULL: Text = Text(std::ptr::null());

    pub fn to_vec(self) -> Outcome<Vec<u8>> {
        Error::NullPointer.unless(!self.0.is_null())?;
        // SAFETY: the agent's promise.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_bytes().to_vec())
    }

    pub fn to_string(self) -> Outcome<String> {
        Ok(crate::classfile::mutf8::to_string(&self.to_vec()?).into_owned())
    }

    /// A copy for the agent, or null.
    pub fn optional(text: Option<&[u8]>) -> Outcome<Text> {
        text.map_or(Ok(Text::NULL), c_text)
    }
}

/// Memory that the agent frees with `Deallocate`. Null if `size` is zero.
pub fn c_memory(size: usize) -> Outcome<*mut u8> {
    if size == 0 {
        return Ok(std::ptr::null_mut());
    }
    // SAFETY: `malloc` has no preconditions.
    let memory = unsafe { libc::malloc(size) };
    Error::OutOfMemory.unless(!memory.is_null()).map(|()| memory.cast())
}

/// A copy of `values` that the agent frees.
pub fn c_array<T>(values: Vec<T>) -> Outcome<*mut T> {
    let array = c_memory(size_of_val(&*values))?.cast::<T>();
    // SAFETY: the memory has room for the values, and `malloc` aligns it for any of C's types.
    values.into_iter().enumerate().for_each(|(index, value)| unsafe { array.add(index).write(value) });
    Ok(array)
}

/// A copy of `text` that the agent frees.
pub fn c_text(text: &[u8]) -> Outcome<Text> {
    Ok(Text(c_array([text, &[0]].concat())?.cast()))
}

/// Memory from `Allocate` that the agent hands back, or null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Allocated(*mut c_void);

impl Allocated {
    pub const NULL: Allocated = Allocated(std::ptr::null_mut());

    /// Copies the first `length` bytes, which the agent has said that there are, and frees the memory.
    pub fn take(self, length: i32) -> Option<Vec<u8>> {
        let bytes = In(self.0.cast::<u8>()).to_vec(length).ok();
        // SAFETY: the agent's promise.
        unsafe { libc::free(self.0) };
        bytes
    }
}

pub fn allocate(_: Env, size: i64, memory: Out<*mut u8>) -> Outcome {
    let size = usize::try_from(size).map_err(|_| Error::IllegalArgument)?;
    memory.require()?.set(c_memory(size)?)
}

pub fn deallocate(_: Env, memory: Allocated) -> Outcome {
    memory.take(0);
    Ok(())
}
