//! Checking a `jmethodID`, which an agent may use long after its class has been unloaded or redefined.
//!
//! JNI makes the ID from the method's address and a check. A frame that still runs the code from before a redefinition
//! is shown with the ID of an *obsolete* method, which has the number of that revision in the bits between them.

use std::collections::BTreeMap;

use parking_lot::RwLock;

use super::equivalence;
use crate::class::{self, Class, Method, Revision, RevisionId};
use crate::classfile::{Code, MethodInfo};
use crate::code::RegisterCode;
use crate::jni::{self, MethodId};
use crate::jvmti::interface::{Error, Outcome};
use crate::thread::Thread;

const REVISION_SHIFT: u32 = 32;
/// The bits that hold one more than the number of the revision, or zero for the latest.
const REVISION_MASK: usize = 0xffff << REVISION_SHIFT;

/// The addresses of live classes, by the addresses at which they have a row of methods.
static KNOWN: RwLock<BTreeMap<u32, u32>> = RwLock::new(BTreeMap::new());

/// The declared methods lie in one row, and each added one apart.
fn row_starts(class: &Class) -> impl Iterator<Item = u32> {
    let added = class.methods_of_all_revisions().skip(class.methods().len());
    class.methods().first().into_iter().chain(added).map(Method::address)
}

/// Spares the search of all classes when the IDs of this one's methods come back.
pub fn remember_class(class: &Class) {
    KNOWN.write().extend(row_starts(class).map(|start| (start, class.address())));
}

pub fn forget_class(class: &Class) {
    let mut known = KNOWN.write();
    row_starts(class).for_each(|start| _ = known.remove(&start));
}

fn method_at(class: &Class, address: u32) -> Option<&Method> {
    let distance = address.wrapping_sub(class.methods().first().map_or(0, Method::address)) as usize;
    let declared = class.methods().get(distance / size_of::<Method>()).into_iter();
    declared
        .chain(class.methods_of_all_revisions().skip(class.methods().len()))
        .find(|method| method.address() == address)
}

fn live_method<'t>(thread: &'t Thread, address: u32) -> Option<&'t Method> {
    // SAFETY: a class is taken out of the table before it is freed, and no collection can start meanwhile.
    let nearest = KNOWN.read().range(..=address).next_back().map(|(_, &class)| unsafe { Class::from_address(class) });
    let method = nearest.and_then(|class| method_at(class, address)).or_else(|| {
        let found = class::all_classes(thread).into_iter().find_map(|class| method_at(class, address));
        found.inspect(|method| remember_class(method.class()))
    });
    method.filter(|method| method.class().is_alive())
}

/// The ID under which a frame that runs `code` is shown.
pub fn of_code(thread: &Thread, code: &RegisterCode) -> MethodId {
    let is_current = equivalence::is_current(thread, code.method(), code.owner());
    jni::method_id(code.method())
        | if is_current { 0 } else { (usize::from(code.owner().id().0) + 1) << REVISION_SHIFT }
}

/// A method as it is in one revision of its class. Both last for the scope.
#[derive(Clone, Copy)]
pub struct FoundMethod<'s> {
    pub method: &'s Method,
    pub revision: Revision<'s>,
}

impl<'s> FoundMethod<'s> {
    /// None for an added method that a later revision has deleted.
    pub fn info(self) -> Option<MethodInfo<'s>> {
        self.revision.method(self.method)
    }

    pub fn code(self) -> Option<Code<'s>> {
        self.info()?.code()
    }

    pub fn is_obsolete(self, thread: &Thread) -> bool {
        self.info().is_none() || !equivalence::is_current(thread, self.method, self.revision)
    }
}

pub fn find_method<'s>(thread: &Thread<'s>, id: MethodId) -> Outcome<FoundMethod<'s>> {
    let method = live_method(thread, id as u32).filter(|method| jni::method_id(method) == id & !REVISION_MASK);
    let method = method.ok_or(Error::InvalidMethodId)?.held(thread);
    let revision = match ((id & REVISION_MASK) >> REVISION_SHIFT) as u16 {
        0 => method.class().latest(thread),
        number => method.class().find_revision(thread, RevisionId(number - 1)).ok_or(Error::InvalidMethodId)?,
    };
    Ok(FoundMethod { method, revision: revision.held(thread) })
}
