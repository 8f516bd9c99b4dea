//! Loading (JVMS 5.3): from a name or some bytes to a class in the registry, and unloading it again.
//!
//! A class is complete before another thread can see it, and once a loader has returned a class for a name, that name
//! always means that class to it. This stage may run a loader's Java code. It must not know of linking, initialisation
//! or resolution.

pub mod access;
pub mod array;
mod circularity;
pub mod definition;
pub mod derived;
pub mod fingerprint;
pub mod loading;
pub mod package_access;
pub mod prepared;
mod remains;
pub mod unloading;
pub mod virtual_calls;
