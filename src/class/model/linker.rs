//! The signature-polymorphic methods that the engines implement (JVMS 2.9.3).
//!
//! A program can ask for any number of descriptors, so the collector frees the linkers that have no live user: a
//! class whose code calls one, or the `MethodType` of a `MemberName` that stands for it.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::settings::well_known;
use super::{Class, Method, offsets};
use crate::classfile::{AccessFlags, BasicType, descriptor};
use crate::heap::{Kept, Ref, RootCell, Strength};
use crate::thread::StoppedWorld;

/// A *linker* is one of the methods of `MethodHandle` that the VM implements. There is one `Method` for each kind and
/// each erased descriptor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Linker {
    InvokeBasic,
    ToStatic,
    ToSpecial,
    ToVirtual,
    ToInterface,
    /// Calls C. Its methods are native methods of the VM, so the engines never see it in [`Method::linker`].
    ToNative,
}

impl Linker {
    const ALL: [Linker; 6] =
        [Self::InvokeBasic, Self::ToStatic, Self::ToSpecial, Self::ToVirtual, Self::ToInterface, Self::ToNative];

    /// Its name in `MethodHandle`.
    pub fn name(self) -> &'static [u8] {
        match self {
            Linker::InvokeBasic => b"invokeBasic",
            Linker::ToStatic => b"linkToStatic",
            Linker::ToSpecial => b"linkToSpecial",
            Linker::ToVirtual => b"linkToVirtual",
            Linker::ToInterface => b"linkToInterface",
            Linker::ToNative => b"linkToNative",
        }
    }
}

/// The linker that `class` declares or inherits under this name.
pub(in crate::class) fn named(class: &Class, name: &[u8]) -> Option<Linker> {
    let linker = class.is_subtype_of(well_known().method_handle).then_some(Linker::ALL)?;
    linker.into_iter().find(|linker| linker.name() == name)
}

/// Every reference type becomes `Object`, and every type narrower than `int` becomes `int`.
fn erase(method_descriptor: &[u8]) -> Vec<u8> {
    let erased = |field: &[u8]| -> &'static [u8] {
        match BasicType::of(field) {
            BasicType::Reference => b"Ljava/lang/Object;",
            BasicType::Long => b"J",
            BasicType::Float => b"F",
            BasicType::Double => b"D",
            BasicType::Void => b"V",
            _ => b"I",
        }
    };
    let parameters: Vec<_> = descriptor::parameters(method_descriptor).map(erased).collect();
    [b"(", &*parameters.concat(), b")", erased(descriptor::return_type(method_descriptor))].concat()
}

struct Entry {
    method: Kept<Method>,
    /// The objects that keep the linker alive, in weak cells.
    users: Vec<RootCell>,
    is_permanent: bool,
}

type Linkers = HashMap<(Linker, Vec<u8>), Entry>;

/// Every linker, by kind and erased descriptor. The lock is never held across a safepoint.
static LINKERS: LazyLock<Mutex<Linkers>> = LazyLock::new(Mutex::default);

/// The method for calls of `linker` with this descriptor, which for `linkTo*` ends in the `MemberName`.
/// None if the class space is full.
///
/// # Safety
/// Before it next stops for a collection, the caller gives [`Method::keep_linker`] a user that lasts for `'c`.
pub unsafe fn linker_method<'c>(linker: Linker, descriptor: &[u8]) -> Option<&'c Method> {
    let key = (linker, erase(descriptor));
    let mut linkers = LINKERS.lock();
    if let Some(entry) = linkers.get(&key) {
        // SAFETY: the caller's promise.
        return Some(unsafe { Method::from_address(entry.method.address()) });
    }
    let method = Method::make_linker(well_known().method_handle, linker, key.1.clone())?;
    // SAFETY: only dropping the entry frees the method.
    linkers.insert(key, Entry { method: unsafe { Kept::new(method) }, users: Vec::new(), is_permanent: false });
    Some(method)
}

/// Like [`linker_method`], and keeps it for ever.
pub fn permanent_linker_method(linker: Linker, descriptor: &[u8]) -> Option<&'static Method> {
    // SAFETY: `keep_linker(None)` makes the linker permanent.
    unsafe { linker_method(linker, descriptor) }.inspect(|method| method.keep_linker(None))
}

impl Method {
    /// If this is a linker, keeps it for as long as `user` is alive, or with no user for ever.
    pub fn keep_linker(&self, user: Option<Ref<'_>>) {
        /// Only the newest users are searched for a duplicate. A repeat usually comes soon, and a missed one costs only
        /// a cell.
        const SEARCHED_USERS: usize = 64;
        let Some(linker) = self.linker.or(self.is_downcall().then_some(Linker::ToNative)) else { return };
        let mut linkers = LINKERS.lock();
        let entry = linkers.get_mut(&(linker, self.descriptor().to_vec())).expect("a linker was freed while in use");
        entry.is_permanent |= user.is_none();
        let is_listed = entry.users.iter().rev().take(SEARCHED_USERS).any(|cell| cell.load() == Ref::address_of(user));
        if !entry.is_permanent && !is_listed {
            entry.users.push(RootCell::new(user, Strength::Weak));
        }
    }
}

/// Frees the linkers whose users a marking has found dead. No code of those users is left.
pub(in crate::class) fn free_unused(_: &StoppedWorld<'_>) {
    LINKERS.lock().retain(|_, entry| {
        entry.users.retain(|cell| !entry.is_permanent && cell.load() != 0);
        let is_used = entry.is_permanent || !entry.users.is_empty();
        if !is_used {
            // SAFETY: whatever refers to a linker keeps one of its users alive.
            unsafe { Method::destroy_made(entry.method.address()) };
        }
        is_used
    });
}

impl Class {
    /// The signature-polymorphic method that this class declares or inherits under this name.
    pub fn polymorphic_method(&self, name: &[u8]) -> Option<&Method> {
        let declarer = self.superclass_chain().find(|class| {
            class.is_boot() && (class.name() == offsets::METHOD_HANDLE || class.name() == offsets::VAR_HANDLE)
        })?;
        let mut native =
            declarer.methods().iter().filter(|it| it.access.contains(AccessFlags::NATIVE | AccessFlags::VARARGS));
        native.find(|method| method.name() == name)
    }
}
