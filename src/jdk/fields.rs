//! The fields of the JDK's classes that the VM reads and writes.
//!
//! A field finds its offset on first use, from the object in hand, so using one never loads a class.

use std::sync::atomic::{AtomicU32, Ordering};

use crate::class::Class;
use crate::heap::{FieldOffset, Primitive, Ref};

/// An instance field of a class of the boot loader. Every accessor takes an instance of that class.
pub struct JavaField {
    class: &'static str,
    name: &'static str,
    offset: AtomicU32,
}

impl JavaField {
    pub const fn new(class: &'static str, name: &'static str) -> JavaField {
        JavaField { class, name, offset: AtomicU32::new(0) }
    }

    #[inline]
    pub fn offset(&self, object: Ref<'_>) -> FieldOffset {
        match self.offset.load(Ordering::Relaxed) {
            0 => self.find(Class::of(object)),
            offset => FieldOffset(offset),
        }
    }

    #[cold]
    fn find(&self, class: &'static Class) -> FieldOffset {
        let field = class
            .lineage()
            .filter(|class| class.is_boot() && class.name() == self.class.as_bytes())
            .flat_map(Class::fields)
            .find(|field| field.name() == self.name.as_bytes())
            .unwrap_or_else(|| panic!("{} has no field {}.{}", class.java_name(), self.class, self.name));
        self.offset.store(field.offset.0, Ordering::Relaxed);
        field.offset
    }

    #[inline]
    pub fn get<T: Primitive>(&self, object: Ref<'_>) -> T {
        object.get(self.offset(object))
    }

    #[inline]
    pub fn set<T: Primitive>(&self, object: Ref<'_>, value: T) {
        object.set(self.offset(object), value);
    }

    #[inline]
    pub fn get_ref<'t>(&self, object: Ref<'t>) -> Option<Ref<'t>> {
        object.get_ref(self.offset(object))
    }

    #[inline]
    pub fn set_ref<'v>(&self, object: Ref<'_>, value: impl Into<Option<Ref<'v>>>) {
        object.set_ref(self.offset(object), value.into());
    }
}

/// Declares a [`JavaField`] for each listed field of one class.
macro_rules! java_fields {
    ($class:literal { $($visibility:vis $constant:ident = $name:literal),* $(,)? }) => {
        $($visibility static $constant: $crate::jdk::fields::JavaField =
            $crate::jdk::fields::JavaField::new($class, $name);)*
    };
}
pub(super) use java_fields;
