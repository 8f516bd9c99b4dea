//! The fields of objects, numbered as the specification does for the callbacks of a walk.
//!
//! The fields of all interfaces that a class implements are counted first. Then come those of its superclasses, from
//! `Object` down, and its own. Static and instance fields share the numbering.

use std::rc::Rc;

use hashbrown::HashMap;

use crate::class::{Class, Field};
use crate::heap::{Ref, ShapeKind};

/// The class that an object stands for, if it is a mirror.
pub fn mirrored(object: Ref<'_>) -> Option<&Class> {
    (object.shape().kind == ShapeKind::Mirror && object.mirrored_shape() != 0).then(|| Class::from_mirror(object))
}

pub type NumberedFields<'t> = Rc<[(i32, &'t Field)]>;

/// Remembers the numbers for the length of one walk.
#[derive(Default)]
pub struct Numbering<'t>(HashMap<(&'t Class, bool), NumberedFields<'t>>);

impl<'t> Numbering<'t> {
    /// The instance fields of an object, or the static ones of the class that a mirror stands for.
    pub fn fields_in(&mut self, object: Ref<'t>) -> NumberedFields<'t> {
        let (class, is_static) = mirrored(object).map_or((Class::of(object), false), |class| (class, true));
        Rc::clone(self.0.entry((class, is_static)).or_insert_with(|| {
            let interfaces = class.all_interfaces().filter(|&interface| interface != class);
            let first = interfaces.map(|interface| interface.fields().len() as i32).sum::<i32>();
            let lineage: Vec<&Class> = class.superclass_chain().collect();
            let all = (first..).zip(lineage.into_iter().rev().flat_map(Class::fields));
            all.filter(|(_, field)| field.is_static() == is_static && (!is_static || field.class() == class)).collect()
        }))
    }
}
