//! Loading a class by name (JVMS 5.3.1 to 5.3.3).

use std::time::Instant;

use super::virtual_calls::call_virtual;
use super::{derived, prepared};
use crate::class::events::{CLASS_DEFINED, CLASS_FOUND};
use crate::class::model::messages::{is_exception, throw_with_cause};
use crate::class::model::module::JAVA_BASE;
use crate::class::model::offsets::offsets;
use crate::class::model::settings::settings;
use crate::class::model::{Class, Definition, Loader, Module, registry, string};
use crate::classfile::{BasicType, descriptor, mutf8};
use crate::classpath::{ClassPathError, Found, Source};
use crate::events::Activity;
use crate::thread::{Exception, Handle, Result, Thread, frameless_locks};

impl Loader {
    /// Loads a class, interface or array class by internal name, as resolution does: a missing one is a
    /// `NoClassDefFoundError`.
    pub fn load_class(&self, thread: &mut Thread, name: &[u8]) -> Result<&Class> {
        check_name_length(thread, name)?;
        match self.find_class(thread, name) {
            Ok(Some(class)) => Ok(class),
            Ok(None) => Err(thread.throw(Exception::NoClassDefFoundError, mutf8::to_string(name))),
            Err(thrown) => thread.scope(|thread| {
                let cause = thread.catch(thrown);
                Err(if is_exception(thread.get(cause), Exception::ClassNotFoundException) {
                    throw_with_cause(thread, Exception::NoClassDefFoundError, Some(&mutf8::to_string(name)), cause)
                } else {
                    thread.throw_object(thread.get(cause))
                })
            }),
        }
    }

    /// Like [`Loader::load_class`], but as `Class.forName` does: a missing one is a `ClassNotFoundException`.
    pub fn for_name(&self, thread: &mut Thread, name: &[u8]) -> Result<&Class> {
        let class = self.find_class(thread, name)?;
        class.ok_or_else(|| thread.throw(Exception::ClassNotFoundException, mutf8::to_string(name)))
    }

    /// The class of a field descriptor, or of `V`.
    pub fn class_of_descriptor(&self, thread: &mut Thread, descriptor: &[u8]) -> Result<&Class> {
        match descriptor::class_name(descriptor) {
            Some(name) => self.load_class(thread, name),
            None => Ok(Class::primitive(BasicType::of(descriptor))),
        }
    }

    /// Loads a class by internal name. Returns `None` if the boot loader has no such class, or another loader returned
    /// null or a class of another name. Whatever a loader throws is passed on.
    pub fn find_class(&self, thread: &mut Thread, name: &[u8]) -> Result<Option<&Class>> {
        if name.starts_with(b"[") {
            return self.find_array_class(thread, name);
        }
        if let known @ Some(_) = self.find_loaded(name) {
            return Ok(known);
        }
        thread.check_stack()?;
        let _span = Activity::Loading.begin();
        let start = CLASS_FOUND.has_listeners().then(Instant::now);
        let found = thread.scope(|thread| match thread.root_nullable(self.object(thread)) {
            None => find_boot_class(thread, name),
            Some(object) => with_loader_lock(thread, object, |thread| self.ask(thread, object, name)),
        })?;
        if let Some((class, start)) = found.zip(start) {
            CLASS_FOUND.listeners().for_each(|listener| listener(thread, self, class, start));
        }
        Ok(found)
    }

    fn find_array_class(&self, thread: &mut Thread, name: &[u8]) -> Result<Option<&Class>> {
        if !descriptor::is_field_descriptor(name) {
            return Ok(None);
        }
        let (dimensions, element) = name.split_at(descriptor::array_dimensions(name));
        let element = match descriptor::class_name(element) {
            Some(element) => self.find_class(thread, element)?,
            None => Some(Class::primitive(BasicType::of(element))),
        };
        element.map(|element| dimensions.iter().try_fold(element, |class, _| class.array_class(thread))).transpose()
    }

    /// Calls `loadClass` on the loader's `object`, and records this as an initiating loader of the result.
    fn ask(&self, thread: &mut Thread, object: Handle, name: &[u8]) -> Result<Option<&Class>> {
        if let known @ Some(_) = self.find_loaded(name) {
            return Ok(known);
        }
        let dotted: Vec<u8> = name.iter().map(|&byte| if byte == b'/' { b'.' } else { byte }).collect();
        let dotted = string::from_mutf8(thread, &dotted)?;
        let answer =
            call_virtual(thread, object, "loadClass", "(Ljava/lang/String;)Ljava/lang/Class;", &[dotted.into()]);
        let Some(mirror) = answer?.object() else { return Ok(None) };
        let class = Class::from_mirror(thread.get(mirror));
        if class.name() != name || class.is_hidden() || class.is_primitive() {
            return Ok(None);
        }
        let recorded = registry::lock().record_initiator(thread, self, class);
        recorded.map(|()| self.find_loaded(name)).map_err(|message| thread.throw(Exception::LinkageError, message))
    }
}

/// Refuses a name that is too long for a class file. A hidden class takes its name from the caller, so parsing would
/// not catch that.
pub(in crate::class) fn check_name_length(thread: &mut Thread, name: &[u8]) -> Result<()> {
    if name.len() <= u16::MAX.into() {
        return Ok(());
    }
    let message = format!("Class name exceeds maximum length of {}: {}", u16::MAX, mutf8::to_string(name));
    Err(thread.throw(Exception::NoClassDefFoundError, message))
}

/// Runs `body` holding the loader's monitor, unless the loader is parallel capable.
pub(in crate::class) fn with_loader_lock<'s, T>(
    thread: &mut Thread<'s>,
    loader: Handle,
    body: impl FnOnce(&mut Thread<'s>) -> Result<T>,
) -> Result<T> {
    if thread.get(loader).get_ref(offsets().loader_lock_map).is_some() {
        return body(thread);
    }
    frameless_locks::enter(thread, loader);
    let result = body(thread);
    frameless_locks::try_exit(thread, thread.get(loader));
    result
}

/// A package of a named module is searched for in that module alone, and any other on the appended path.
pub(in crate::class) fn search_boot_path(name: &[u8]) -> std::result::Result<Option<Found>, ClassPathError> {
    let package = Loader::boot().existing_package(descriptor::package_name(name));
    let module = package.and_then(|package| package.module()?.name());
    match module.or(Module::base().is_none().then_some(JAVA_BASE)) {
        Some(module) => derived::find_in_module(&settings().path, module, name),
        None => settings().path.find_appended(name),
    }
}

fn find_boot_class(thread: &mut Thread, name: &[u8]) -> Result<Option<&'static Class>> {
    let found = prepared::file(name).map_or_else(|| search_boot_path(name), |found| Ok(Some(found)));
    let found = found.map_err(|error| thread.throw(Exception::ClassFormatError, error.to_string()))?;
    let Some((bytes, source)) = found else { return Ok(None) };
    let location = || match &source {
        Source::Module(module) => format!("jrt:/{}", mutf8::to_string(module)),
        Source::Appended(path) => path.display().to_string(),
    };
    let shown = CLASS_DEFINED.has_listeners().then(location);
    let definition = Definition { source: shown.as_deref(), ..Definition::new(Some(name), bytes) };
    let class = Loader::boot().define_or_share(thread, definition, true)?;
    class.package().location.get_or_init(location);
    Ok(class.permanent())
}
