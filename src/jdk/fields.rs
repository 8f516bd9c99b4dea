//! The fields of the JDK's classes that the VM reads and writes.
//!
//! A field is resolved on first use, from the object in hand, so using one never loads a class.

use std::sync::OnceLock;

use crate::class::{Class, FieldType, Loader, UntypedField};
use crate::heap::{Object, Primitive, Ref, TypedField};
use crate::release;

pub const THREAD: &str = "java/lang/Thread";
pub const THREAD_HOLDER: &str = "java/lang/Thread$FieldHolder";

/// An instance field of a class of the boot loader. Every accessor takes an instance of that class.
///
/// Where this release has moved the field to a helper object, that is followed. If the release or the instance lacks
/// the field, it reads as zero and ignores what is written.
pub struct JavaField {
    class: &'static str,
    name: &'static str,
    path: OnceLock<Option<FieldPath>>,
}

impl JavaField {
    pub const fn new(class: &'static str, name: &'static str) -> JavaField {
        JavaField { class, name, path: OnceLock::new() }
    }

    /// The object that holds the field, and the field itself.
    #[inline(always)]
    fn place<'t, T: FieldType>(&self, object: Ref<'t>) -> Option<(Ref<'t>, TypedField<T>)> {
        let path = self.path.get().unwrap_or_else(|| self.find(object)).as_ref()?;
        let holder = path.holder.map_or(Some(object), |holder| object.get_ref(holder))?;
        Some((holder, path.field.typed().unwrap_or_else(|| self.refuse())))
    }

    #[cold]
    fn find(&self, object: Ref<'_>) -> &Option<FieldPath> {
        self.path.get_or_init(|| find_field(Class::of(object), self.class, self.name))
    }

    #[cold]
    fn refuse(&self) -> ! {
        release::refuse(format_args!("the field {}.{} with its usual type", self.class.replace('/', "."), self.name))
    }

    /// A field that every release has, and that none has moved.
    pub fn resolve<T: FieldType>(&self, object: Ref<'_>) -> TypedField<T> {
        self.place(object).expect("every release has the field").1
    }

    #[inline]
    pub fn get<T: Primitive>(&self, object: Ref<'_>) -> T {
        self.place(object).map(|(holder, field)| holder.get(field)).unwrap_or_default()
    }

    #[inline]
    pub fn set<T: Primitive>(&self, object: Ref<'_>, value: T) {
        self.place(object).inspect(|&(holder, field)| holder.set(field, value));
    }

    #[inline]
    pub fn get_ref<'t>(&self, object: Ref<'t>) -> Option<Ref<'t>> {
        self.place(object).and_then(|(holder, field)| holder.get_ref(field))
    }

    #[inline]
    pub fn set_ref<'v>(&self, object: Ref<'_>, value: impl Into<Option<Ref<'v>>>) {
        self.place(object).inspect(|&(holder, field)| holder.set_ref(field, value.into()));
    }
}

/// The way from an object to one of its fields.
struct FieldPath {
    /// The field with the helper object that holds it, if there is one.
    holder: Option<TypedField<Object>>,
    field: UntypedField,
}

/// Finds a field of the boot class `owner` in an instance of `class`. None if this release does without it.
fn find_field(class: &Class, owner: &str, name: &str) -> Option<FieldPath> {
    let declarer = class.superclass_chain().find(|class| class.is_jdk_class(owner));
    let own = declarer.and_then(|class| class.untyped_field(name)).map(|field| FieldPath { holder: None, field });
    // Since JDK 19, what only platform threads have lies in an object of its own.
    let path = own.or_else(|| {
        let holder = declarer.filter(|_| owner == THREAD)?.typed_field("holder");
        Some(FieldPath { holder, field: Loader::boot().find_loaded(THREAD_HOLDER.as_bytes())?.untyped_field(name)? })
    });
    if path.is_none() && !release::fields::may_be_absent(owner, name) {
        assert!(declarer.is_some(), "{class} is no subclass of {owner}");
        release::refuse(format_args!("the field {}.{name}", owner.replace('/', ".")));
    }
    path
}

/// Declares a [`JavaField`] for each listed field of one class.
macro_rules! java_fields {
    ($class:tt { $($visibility:vis $constant:ident = $name:literal),* $(,)? }) => {
        $($visibility static $constant: $crate::jdk::fields::JavaField =
            $crate::jdk::fields::JavaField::new($class, $name);)*
    };
}
pub(crate) use java_fields;
