//! A request to define a class.

use std::borrow::Cow;

use super::Class;
use crate::thread::Handle;

/// What `ClassLoader.defineClass`, `Lookup.defineClass` and JNI pass.
pub struct Definition<'a> {
    /// The internal name that the class must have. A hidden class takes it, whatever its file says.
    pub name: Option<&'a [u8]>,
    pub bytes: Cow<'static, [u8]>,
    /// The file from which a retransformation is to start, if an agent has changed `bytes` since.
    pub untransformed: Option<Box<[u8]>>,
    /// Whether an agent has changed `bytes`.
    pub is_transformed: bool,
    /// Where the bytes came from, as `-verbose:class` shows it.
    pub source: Option<&'a str>,
    pub protection_domain: Option<Handle<'a>>,
    pub hidden: Option<Hidden<'a>>,
    /// The VM vouches for the bytes, so they are neither checked nor verified.
    pub is_trusted: bool,
}

/// What is special about the definition of a hidden or anonymous class.
#[derive(Clone, Copy, Default)]
pub struct Hidden<'a> {
    /// The host of the nest that this class joins.
    pub nest_host: Option<&'a Class>,
    /// Whether it lasts as long as its loader.
    pub strong: bool,
    pub class_data: Option<Handle<'a>>,
    /// Whether it comes from `Unsafe.defineAnonymousClass`, whose caller vouches for it.
    pub is_anonymous: bool,
}

impl<'a> Definition<'a> {
    /// Takes the class file that an agent's transformer has made. `can_retransform` says that the transformer is run
    /// again when the class is retransformed.
    pub fn transform_to(&mut self, changed: Vec<u8>, can_retransform: bool) {
        self.is_transformed |= *self.bytes != *changed;
        let earlier = std::mem::replace(&mut self.bytes, changed.into());
        if can_retransform {
            self.untransformed.get_or_insert_with(|| earlier.into());
        }
    }

    pub fn new(name: Option<&'a [u8]>, bytes: Cow<'static, [u8]>) -> Self {
        Definition {
            name,
            bytes,
            untransformed: None,
            is_transformed: false,
            source: None,
            protection_domain: None,
            hidden: None,
            is_trusted: false,
        }
    }
}
