//! Calling static methods and constructors by name, and making instances. These need an initialised class.

use crate::class::load::virtual_calls::{boot_class, find, with_receiver};
use crate::class::model::Class;
use crate::class::model::settings::well_known;
use crate::hooks;
use crate::thread::{Exception, Handle, Result, Thread, Value};

/// Calls a static method by name and descriptor, after initialising the class that declares it.
pub fn call_static<'s>(
    thread: &mut Thread<'s>,
    class: &Class,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> Result<Value<'s>> {
    let method = find(thread, class, name, descriptor)?;
    method.class().initialize(thread)?;
    hooks::call(thread, method, arguments)
}

/// Initialises `class`, allocates an instance and runs the constructor with this descriptor.
pub fn construct<'s>(
    thread: &mut Thread<'s>,
    class: &Class,
    descriptor: &str,
    arguments: &[Value],
) -> Result<Handle<'s>> {
    let constructor = find(thread, class, "<init>", descriptor)?;
    class.initialize(thread)?;
    let object = new_instance(thread, class)?;
    hooks::call(thread, constructor, &with_receiver(object, arguments))?;
    Ok(object)
}

/// An instance on which no constructor has run, as reflection, `Unsafe` and JNI ask for. Initialises the class.
pub fn allocate_instance<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    if class.file().is_none() || class.is_interface() || class.access().is_abstract() {
        return Err(thread.throw(Exception::InstantiationException, class.java_name()));
    }
    if class.shape.kind == crate::heap::ShapeKind::Mirror {
        return Err(thread.throw(Exception::IllegalAccessException, class.java_name()));
    }
    class.initialize(thread)?;
    new_instance(thread, class).map(|object| thread.report_native_allocation(object))
}

/// Allocates an instance, as the `new` instruction does. The class must be initialised, and neither abstract nor an
/// interface.
#[inline]
pub fn new_instance<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Handle<'s>> {
    // Only the VM can give a mirror its size and its class.
    if class.shape.kind == crate::heap::ShapeKind::Mirror {
        return Err(thread.throw(Exception::IllegalAccessError, class.java_name()));
    }
    thread.allocate(&class.shape)
}

/// Runs the code of `Object.<init>`, which the engines otherwise take to be empty.
pub fn call_object_constructor(thread: &mut Thread, object: Handle) -> Result<()> {
    let constructor = find(thread, well_known().object, "<init>", "()V")?;
    hooks::call(thread, constructor, &[object.into()]).map(drop)
}

/// Calls `Finalizer.register`. The engines do so at the end of `Object.<init>`'s invocation.
pub fn register_finalizer(thread: &mut Thread, object: Handle) -> Result<()> {
    let finalizer = boot_class(thread, "java/lang/ref/Finalizer")?;
    call_static(thread, finalizer, "register", "(Ljava/lang/Object;)V", &[object.into()]).map(drop)
}
