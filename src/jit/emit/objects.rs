//! Folds questions about objects and classes, and loads of what can no longer change.

use std::mem::offset_of;

use super::Emitter;
use crate::class::{self, Class, Field, VtableIndex};
use crate::classfile::{AccessFlags, BasicType, VmAnnotations, descriptor};

use crate::code::Condition;
use crate::heap::{FieldOffset, ShapeKind};
use crate::jit::constants::Constants;
use crate::jit::ir::{Access, Op, Space, Value};

/// Whether the JDK never changes this final field once its holder is complete. Reflection may change other ones.
fn is_trusted_final(constants: &Constants<'_>, field: &Field, holder: &Class) -> bool {
    let (owner, name) = (field.class, field.class.name());
    if !field.access.contains(AccessFlags::FINAL) {
        return false;
    }
    if field.is_static() {
        // JLS 17.5.4: the standard streams are final, and change. Before version 53 any method could assign a final.
        let is_stream = name == b"java/lang/System" && matches!(field.name(), b"in" | b"out" | b"err");
        return !is_stream && !owner.assigns_finals_late() && constants.is_initialized(owner);
    }
    owner.is_hidden()
        || owner.is_record()
        || owner.is_boot()
            && match descriptor::package_name(name) {
                _ if name == b"java/lang/invoke/CallSite" => holder.name() == b"java/lang/invoke/ConstantCallSite",
                b"java/lang/invoke" | b"sun/invoke" => true,
                b"java/lang" => owner.access().contains(AccessFlags::FINAL) && name != b"java/lang/Class",
                b"java/util/concurrent/atomic" => name.ends_with(b"FieldUpdaterImpl"),
                _ => false,
            }
}

impl Emitter<'_, '_> {
    pub(super) fn simplify_object_query(&mut self, op: Op, arguments: &[Value]) -> Option<Value> {
        let subject = *arguments.first()?;
        let inner = &self.graph[subject];
        match op {
            Op::ArrayLength if inner.op == Op::NewArray => Some(inner.arguments[1]),
            Op::ArrayLength => {
                let length = self.as_object(subject).filter(|array| array.shape().is_array())?.length();
                Some(self.graph.int(length as i32))
            }
            Op::ClassOf if inner.op == Op::NewArray => Some(inner.arguments[0]),
            Op::ClassOf => {
                let known = self.ref_type(subject);
                known.class.filter(|_| known.exact).map(|class| self.class(class))
            }
            Op::Mirror => self.as_class(subject).map(|class| self.mirror(class)),
            Op::MirroredClass if inner.op == Op::Mirror => Some(inner.arguments[0]),
            Op::MirroredClass => {
                let mirror = self.as_object(subject).filter(|mirror| mirror.shape().kind == ShapeKind::Mirror)?;
                Some(self.class(Class::from_mirror(mirror)))
            }
            Op::IsSubtype => self.simplify_subtype(subject, arguments[1]),
            _ => None,
        }
    }

    fn simplify_subtype(&mut self, class: Value, supertype: Value) -> Option<Value> {
        if class == supertype {
            return Some(Value::ONE);
        }
        let wanted = self.as_class(supertype)?;
        if let Some(class) = self.as_class(class) {
            return Some(self.graph.int(class.is_subtype_of(wanted).into()));
        }
        if self.graph[class].op == Op::ClassOf {
            let known = self.ref_type(self.graph[class].arguments[0]).class.unwrap_or(class::well_known().object);
            let is_plain = |class: &Class| !class.is_interface() && !class.is_array();
            if known.is_subtype_of(wanted) {
                return Some(Value::ONE);
            } else if is_plain(known) && is_plain(wanted) && !wanted.is_subtype_of(known) {
                return Some(Value::ZERO);
            }
        }
        wanted.is_exact().then(|| self.compare(Condition::Eq, class, supertype))
    }

    fn constant_metadata(&mut self, class: &'static Class, offset: usize) -> Option<Value> {
        if offset == offset_of!(Class, component) {
            return Some(class.component_class().map_or(Value::ZERO, |component| self.class(component)));
        }
        let index = VtableIndex((offset.checked_sub(Class::VTABLE_OFFSET)? / 4) as u32);
        class.has_vtable_entry(index).then(|| self.method(class.vtable_entry(index)))
    }

    /// The value of a load from a constant, if it is final or `@Stable` and set.
    pub(super) fn constant_load(&mut self, access: Access, arguments: &[Value]) -> Option<Value> {
        let index = match self.graph[arguments[0]].op {
            Op::Class(class) => return self.constant_metadata(class.0, access.offset as usize),
            Op::Object(index) => index,
            _ => return None,
        };
        let object = self.constants.get(index);
        // The load may be in code that a failing check makes unreachable, so its holder is checked here too.
        let (offset, is_final, dimensions) = match access.space {
            Space::Field(field) => {
                let (field, class) = (field.0, Class::of(object));
                let is_stable = field.annotations().contains(VmAnnotations::STABLE);
                let is_final = is_trusted_final(self.constants, field, class);
                if !(is_stable || is_final) || !(field.is_static() || class.is_subtype_of(field.class)) {
                    return None;
                }
                let dimensions = if is_stable { descriptor::array_dimensions(field.descriptor()) } else { 0 };
                (field.offset, is_final, dimensions as u8)
            }
            Space::Element(element) => {
                let dimensions = self.constants.stable_dimensions(index).checked_sub(1)?;
                let actual = Class::of(object).component_class()?.basic_type();
                let position =
                    u32::try_from(self.graph.integer(arguments[1])?).ok().filter(|&n| n < object.length())?;
                (actual == element).then_some(())?;
                let offset = position.checked_mul(1 << object.shape().element_shift)?.checked_add(access.offset)?;
                (FieldOffset(offset), false, dimensions)
            }
            Space::Metadata | Space::Raw => return None,
        };
        if access.basic_type != BasicType::Reference {
            let bits = self.constants.number_at(index, offset, access.basic_type, is_final)?;
            return Some(self.graph.constant(access.kind(), bits));
        }
        let found = self.constants.object_at(index, offset, is_final)?;
        found.inspect(|&found| self.constants.mark_stable(found, dimensions));
        Some(self.object(found))
    }
}
