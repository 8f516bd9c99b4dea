//! The class file format (JVMS 4): parser, descriptors, modified UTF-8 and the instruction decoder.
//!
//! This module must not know the running VM: no loaded class, heap or thread. It asks `release` only which format rules
//! a JDK applies. A [`ClassFile`] is its bytes plus offsets into them, and what it hands out are `Copy` views that
//! borrow from it. Names are plain modified UTF-8.
//!
//! No input makes a function here panic. That holds for trusted classes too, whose names, descriptors and descriptive
//! attributes go unchecked: where those are damaged, accessors yield empty or partial results.

#![forbid(unsafe_code)]

mod addition;
mod annotations;
mod attributes;
#[cfg(test)]
pub mod builder;
pub mod bytecode;
mod class;
mod code;
pub mod descriptor;
mod extension;
mod flags;
mod members;
pub mod mutf8;
mod new_constants;
mod parse;
mod pool;
mod reader;
mod stored;
#[cfg(test)]
mod tests;
mod writer;

pub use addition::Addition;
pub use annotations::{AnnotationForm, VmAnnotations};
pub use attributes::{Attribute, Attributes};
pub use bytecode::Bci;
pub use class::{ClassFile, InnerClass, Version};
pub use code::Code;
pub use descriptor::BasicType;
pub use extension::Extension;
pub use flags::AccessFlags;
pub use members::{FieldInfo, MethodInfo};
pub use parse::{FormatError, FormatErrorKind, ParseOptions};
pub use pool::{Constant, ConstantPool, DynamicRef, MemberKind, MemberRef, PoolIndex, ReferenceKind};
pub use reader::Reader;
pub use writer::Writer;
