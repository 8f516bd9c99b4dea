//! All assembly and every target `cfg`.

pub mod native;
pub mod stubs;
