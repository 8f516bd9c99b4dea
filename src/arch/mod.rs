//! All assembly and every target `cfg`.

pub mod stubs;
