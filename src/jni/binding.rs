//! Binding a native method to the function that it runs.
//!
//! The first of these is taken: the VM's own function, one from `RegisterNatives`, one in `libjava` for a boot class,
//! one in a library of the class's loader, and one in the library of a native agent.

use std::ffi::{CStr, CString, c_char, c_void};
use std::sync::atomic::Ordering;

use jni_sys::{JNI_ERR, JNI_OK};
use parking_lot::RwLock;

use super::declare::VmFunction;
use super::events::{BoundBy, NATIVE_BOUND};
use super::{VmNative, library, mangle};
use crate::class::{self, Class, Method};
use crate::classfile::{BasicType, descriptor, mutf8};
use crate::thread::{Exception, Result, Thread};

fn announce(method: &Method, bound_by: BoundBy) {
    NATIVE_BOUND.listeners().for_each(|listener| listener(method, bound_by));
}

/// The function that the method is to run: this one, unless an agent puts another in its place.
fn offer_to_agents(thread: &mut Thread, method: &Method, function: *const c_void) -> *const c_void {
    super::events::NATIVE_BINDING.listeners().fold(function, |function, listener| listener(thread, method, function))
}

/// How C receives a parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Integer = 1,
    Float = 2,
    Object = 3,
}

impl Passing {
    pub fn of_parameters(method: &Method) -> impl Iterator<Item = Passing> {
        descriptor::parameters(method.descriptor()).map(|parameter| match BasicType::of(parameter) {
            BasicType::Float | BasicType::Double => Passing::Float,
            BasicType::Reference => Passing::Object,
            _ => Passing::Integer,
        })
    }
}

/// The word in [`Method::native`]: a function's address, and above it either a mark for the VM's own functions or
/// how the parameters are passed, if they are few. So a binding owns no memory, and changes with one store.
#[derive(Clone, Copy)]
pub struct Binding(usize);

pub(super) const ADDRESS_BITS: usize = 48;
const PACKED_PARAMETERS: usize = 7;
const IS_PACKED: usize = 1 << 62;
/// The stubs test this as the word's sign.
const IS_VM: usize = 1 << 63;

/// Sorted by the length of the name, which narrows a search without reading any.
static VM_NATIVES: RwLock<Vec<&VmNative>> = RwLock::new(Vec::new());
/// By [`AgentKind`].
static PREFIXES: RwLock<[Vec<Vec<u8>>; 2]> = RwLock::new([Vec::new(), Vec::new()]);

#[derive(Clone, Copy)]
pub enum AgentKind {
    Native,
    Java,
}

/// Adds native methods that the VM supplies. It must be done before their first call.
pub fn register_vm_natives(tables: &[&'static [VmNative]]) {
    let mut natives = VM_NATIVES.write();
    natives.extend(tables.iter().copied().flatten());
    natives.sort_by_key(|native| native.name.len());
}

/// Sets the prefixes that agents have put before the names of native methods, in the order in which they were applied.
pub fn set_native_prefixes(agents: AgentKind, prefixes: Vec<Vec<u8>>) {
    PREFIXES.write()[agents as usize] = prefixes;
}

/// The VM's own function for a method. `name` is the method's name in the JDK, which an agent may have changed.
fn find_vm_native(method: &Method, name: &[u8]) -> Option<&'static VmNative> {
    let name = crate::release::names::native_method(method.class().name(), name);
    let natives = VM_NATIVES.read();
    let longer = natives[natives.partition_point(|native| native.name.len() < name.len())..].iter().copied();
    longer.take_while(|native| native.name.len() == name.len()).find(|native| native.implements(method, name))
}

impl Binding {
    #[inline]
    pub fn of(method: &Method) -> Option<Binding> {
        Some(Binding(method.native.load(Ordering::Acquire))).filter(|binding| binding.0 != 0)
    }

    fn to_vm(method: &Method) -> Option<Binding> {
        let native =
            find_vm_native(method, method.name()).or_else(|| find_vm_native(method, unwrapped_name(method)?))?;
        Some(Binding(native.function as usize | IS_VM))
    }

    fn to_c(method: &Method, function: *const c_void) -> Binding {
        let address = function as usize & ((1 << ADDRESS_BITS) - 1);
        if Passing::of_parameters(method).count() > PACKED_PARAMETERS {
            return Binding(address);
        }
        let fields =
            Passing::of_parameters(method).enumerate().map(|(index, passing)| (passing as usize) << (2 * index));
        Binding(address | fields.sum::<usize>() << ADDRESS_BITS | IS_PACKED)
    }

    #[inline]
    pub fn address(self) -> *const c_void {
        (self.0 & ((1 << ADDRESS_BITS) - 1)) as *const c_void
    }

    #[inline]
    pub fn vm_function(self) -> Option<VmFunction> {
        // SAFETY: only `to_vm` sets the mark.
        (self.0 & IS_VM != 0).then(|| unsafe { std::mem::transmute::<*const c_void, VmFunction>(self.address()) })
    }

    /// How each parameter is passed, for as many as the method has, if that is recorded here.
    #[inline]
    pub fn packed_parameters(self) -> Option<impl Iterator<Item = Passing>> {
        let unpack = move |index: usize| match (self.0 >> (ADDRESS_BITS + 2 * index)) & 3 {
            2 => Passing::Float,
            3 => Passing::Object,
            _ => Passing::Integer,
        };
        (self.0 & IS_PACKED != 0).then(|| (0..PACKED_PARAMETERS).map(unpack))
    }
}

/// Binds `method` unless it is bound. May run Java.
pub fn bind(thread: &mut Thread, method: &Method) -> Result<Binding> {
    if let Some(binding) = Binding::of(method) {
        return Ok(binding);
    }
    // A method that was wrapped after `RegisterNatives` still holds the function that its new native is to run.
    let inherited = || Binding::of(method.class().declared_method(unwrapped_name(method)?, method.descriptor())?);
    let binding = match Binding::to_vm(method).or_else(inherited) {
        Some(binding) => binding,
        None => {
            let function = thread.scope(|thread| find_symbol(thread, method))?;
            announce(method, BoundBy::Symbol);
            Binding::to_c(method, offer_to_agents(thread, method, function))
        }
    };
    // A function that was registered meanwhile wins.
    Ok(method
        .native
        .compare_exchange(0, binding.0, Ordering::AcqRel, Ordering::Acquire)
        .map_or_else(Binding, |_| binding))
}

/// The name that a native method had before agents renamed it, and gave that name to a wrapper.
fn unwrapped_name(method: &Method) -> Option<&[u8]> {
    let mut name = method.name();
    for prefix in PREFIXES.read().iter().flatten().rev() {
        name = name.strip_prefix(&prefix[..]).unwrap_or(name);
    }
    method.class().declared_method(name, method.descriptor()).filter(|wrapper| !wrapper.is_native()).map(|_| name)
}

fn find_symbol(thread: &mut Thread, method: &Method) -> Result<*const c_void> {
    let [class, descriptor] = [method.class().name(), method.descriptor()].map(mutf8::to_utf16);
    let names = std::iter::once(method.name()).chain(unwrapped_name(method)).map(mutf8::to_utf16);
    let symbols: Vec<_> = names.flat_map(|name| mangle::symbol_names(&class, &name, &descriptor)).flatten().collect();
    for symbol in &symbols {
        let mut function = std::ptr::null();
        if method.class().is_boot() {
            function = library::find_in_libjava(&CString::new(&**symbol).expect("a mangled name has no NUL"));
        }
        if function.is_null() {
            function = class::find_native(thread, method, symbol)? as *const c_void;
        }
        if !function.is_null() {
            return Ok(function);
        }
    }
    let agents = library::AgentLibrary::registered();
    let mut c_names = symbols.into_iter().filter_map(|symbol| CString::new(symbol).ok());
    if let Some(function) = c_names.find_map(|name| agents.iter().find_map(|agent| agent.symbol(&name))) {
        return Ok(function);
    }
    Err(thread.throw(
        Exception::UnsatisfiedLinkError,
        class::missing_method(method.class(), method.name(), method.descriptor()),
    ))
}

/// A `JNINativeMethod`.
#[repr(C)]
pub struct Registration {
    name: *const c_char,
    descriptor: *const c_char,
    function: *const c_void,
}

/// `RegisterNatives`. The VM's own function for a method wins over the one that is registered.
pub fn register<'c>(thread: &mut Thread, class: &'c Class, registrations: *const Registration, count: i32) -> i32 {
    for index in 0..count.max(0) as usize {
        // SAFETY: C passes `count` entries, each with two strings.
        let (name, descriptor, function) = unsafe {
            let entry = &*registrations.add(index);
            (CStr::from_ptr(entry.name).to_bytes(), CStr::from_ptr(entry.descriptor).to_bytes(), entry.function)
        };
        let found = class.superclass_chain().find_map(|class| class.declared_method(name, descriptor));
        let wrapped = |wrapper: &'c Method| {
            let mut natives =
                wrapper.class().methods_of_all_revisions().filter(|it| it.is_native() && it.descriptor() == descriptor);
            natives.find(|native| unwrapped_name(native) == Some(name))
        };
        let Some(method) = found.filter(|method| method.is_native()).or_else(|| found.and_then(wrapped)) else {
            let fault = if found.is_some() { "is not declared as native" } else { "name or signature does not match" };
            let method = descriptor::java_method(class.name(), name, descriptor);
            thread.throw(Exception::NoSuchMethodError, format!("Method '{method}' {fault}"));
            return JNI_ERR;
        };
        let to_c = || Binding::to_c(method, offer_to_agents(thread, method, function));
        let binding = Binding::to_vm(method).or_else(|| (!function.is_null()).then(to_c));
        method.native.store(binding.map_or(0, |binding| binding.0), Ordering::Release);
        announce(method, BoundBy::Registration);
    }
    JNI_OK
}

pub fn unregister(_: &mut Thread, class: &Class) -> i32 {
    for method in class.methods_of_all_revisions().filter(|method| method.access.is_native()) {
        method.native.store(0, Ordering::Release);
    }
    JNI_OK
}
