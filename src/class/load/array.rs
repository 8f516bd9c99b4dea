//! Array classes and primitive types (JVMS 5.3.3).

use std::sync::atomic::Ordering;

use super::definition;
use super::virtual_calls::boot_class;
use crate::class::model::blueprint::Blueprint;
use crate::class::model::class::Traits;
use crate::class::model::layout::{InstanceLayout, StaticLayout};
use crate::class::model::lookup::MemberTable;
use crate::class::model::vtable::VtablePlan;
use crate::class::model::{Class, Loader, registry, settings};
use crate::classfile::descriptor::{self, MAX_ARRAY_DIMENSIONS};
use crate::classfile::{AccessFlags, BasicType};
use crate::heap::{Shape, ShapeKind, header};
use crate::thread::{Exception, Handle, Result, Thread};

/// The blueprint of a primitive type. Array classes, which have no class file either, start from it too.
fn primitive_blueprint(basic_type: BasicType) -> Blueprint<'static> {
    Blueprint {
        name: basic_type.java_name().as_bytes().into(),
        file: None,
        loader: Loader::boot(),
        package: Loader::boot().package(b"java/lang"),
        access: AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
        traits: Traits::empty(),
        basic_type,
        superclass: None,
        interfaces: Box::default(),
        component: None,
        // SAFETY: it is a class's, and has no fields.
        shape: unsafe { Shape::instance(ShapeKind::Instance, header::SIZE, &[], false) },
        instance_layout: InstanceLayout::starting_at(header::SIZE),
        static_layout: StaticLayout::empty(),
        field_offsets: Vec::new(),
        members: MemberTable::default(),
        signature_hashes: Vec::new(),
        vtable: VtablePlan::default(),
    }
}

pub(in crate::class) fn define_primitive(thread: &mut Thread, basic_type: BasicType) -> Result<&'static Class> {
    let blueprint = primitive_blueprint(basic_type);
    let block = blueprint.reserve(thread)?;
    // SAFETY: the boot loader keeps it for ever.
    let class = unsafe { blueprint.build(block) };
    registry::lock().add(class);
    Loader::boot().keep_nameless(class);
    Ok(class)
}

impl Class {
    /// The class of arrays of this type, which is defined on first use. Throws `IllegalArgumentException` for `void`,
    /// or past 255 dimensions.
    #[inline]
    pub fn array_class(&self, thread: &mut Thread) -> Result<&Class> {
        match self.existing_array_class() {
            Some(class) => Ok(class),
            None => thread.scope(|thread| self.define_array_class(thread)),
        }
    }

    #[cold]
    fn define_array_class(&self, thread: &mut Thread) -> Result<&Class> {
        if self.basic_type() == BasicType::Void || descriptor::array_dimensions(self.name()) >= MAX_ARRAY_DIMENSIONS {
            return Err(thread.throw_bare(Exception::IllegalArgumentException));
        }
        let object = boot_class(thread, "java/lang/Object")?;
        let kind = if self.is_primitive() { ShapeKind::PrimitiveArray } else { ShapeKind::ReferenceArray };
        let blueprint = Blueprint {
            name: [b"[", &*self.descriptor()].concat().into(),
            loader: self.loader(),
            package: self.package(),
            access: self.access() & AccessFlags::PUBLIC | AccessFlags::FINAL | AccessFlags::ABSTRACT,
            superclass: Some(object),
            interfaces: [boot_class(thread, "java/lang/Cloneable")?, boot_class(thread, "java/io/Serializable")?]
                .into(),
            component: Some(self),
            // SAFETY: it is a class's, whose elements are of this type.
            shape: unsafe { Shape::array(kind, self.basic_type().size().ilog2() as u8, self.shape.unloadable) },
            vtable: VtablePlan::inherited(object),
            ..primitive_blueprint(BasicType::Reference)
        };
        let block = blueprint.reserve(thread)?;
        let mirror =
            settings::is_done().then(|| definition::allocate_mirror(thread, StaticLayout::empty())).transpose()?;
        let mut registry = registry::lock();
        Ok(self.existing_array_class().unwrap_or_else(|| {
            // SAFETY: a class keeps its array class alive.
            let class = unsafe { blueprint.build(block) };
            mirror.into_iter().for_each(|mirror| class.attach_mirror(thread, mirror));
            registry.add(class);
            self.array.store(class.address(), Ordering::Release);
            class.mirror_cell.note_new_owner();
            class
        }))
    }
}

/// Allocates nested arrays, as `multianewarray` does. `class` has at least as many dimensions as there are lengths, of
/// which there is at least one.
pub fn new_multi_array<'s>(thread: &mut Thread<'s>, class: &Class, lengths: &[i32]) -> Result<Handle<'s>> {
    fn allocate<'s>(thread: &mut Thread<'s>, class: &Class, length: i32, inner: &[i32]) -> Result<Handle<'s>> {
        let array = thread.allocate_array(&class.shape, length)?;
        // At once, because a sampler takes an object to be the last bytes that its thread has allocated.
        thread.report_allocation(array);
        if let Some(((&next, rest), component)) = inner.split_first().zip(class.component_class()) {
            for index in 0..length as usize {
                thread.scope(|thread| {
                    let element = allocate(thread, component, next, rest)?;
                    thread.get(array).set_element(index, Some(thread.get(element)));
                    Ok(())
                })?;
            }
        }
        Ok(array)
    }
    if let Some(negative) = lengths.iter().find(|length| length.is_negative()) {
        return Err(thread.throw(Exception::NegativeArraySizeException, negative.to_string()));
    }
    allocate(thread, class, lengths[0], &lengths[1..])
}
