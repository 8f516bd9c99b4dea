//! Access to members, and the nests on which it depends (JVMS 5.4.4).

use std::sync::atomic::Ordering;

use crate::class::model::Class;
use crate::class::model::messages::{describe_throwable, is_boot_instance, whereabouts};
use crate::classfile::AccessFlags;
use crate::classfile::descriptor::binary_name;
use crate::thread::{Exception, Result, Thread};

impl Class {
    /// Whether this class can access a member with these flags, which `declarer` declares and is named through `named`.
    pub fn can_access_member(
        &self,
        thread: &mut Thread,
        named: &Class,
        declarer: &Class,
        access: AccessFlags,
    ) -> Result<bool> {
        Ok(self.can_access_without_nest(named, declarer, access)
            || access.is_private() && self.is_nestmate_of(thread, declarer)?)
    }

    /// Like [`Class::can_access_member`], but false for the private members of other classes.
    pub(super) fn can_access_without_nest(&self, named: &Class, declarer: &Class, access: AccessFlags) -> bool {
        if access.is_public() || self == declarer || self.is_unchecked() {
            return true;
        }
        let related = || access.is_static() || named.is_subtype_of(self) || self.is_subtype_of(named);
        !access.is_private()
            && (self.is_same_package(declarer) || access.is_protected() && self.is_subtype_of(declarer) && related())
    }

    /// The host of this class's nest. A class whose claim to a host does not hold is its own host. Only a
    /// `VirtualMachineError` is thrown.
    pub fn nest_host(&self, thread: &mut Thread) -> Result<&Class> {
        if let Some(host) = self.known_nest_host() {
            return Ok(host);
        }
        // No redefinition can change the host.
        let revision = self.original();
        let claimed =
            revision.file().and_then(|file| file.nest_host()).map(|index| revision.resolve_class(thread, index));
        let host = match claimed {
            Some(Ok(host)) if host.is_same_package(self) && host.lists_nest_member(self) => host,
            Some(Err(thrown)) => {
                if thread.pending_exception().is_some_and(|it| is_boot_instance(it, b"java/lang/VirtualMachineError")) {
                    return Err(thrown);
                }
                thread.scope(|thread| _ = thread.catch(thrown));
                self
            }
            _ => self,
        };
        // Of racing threads, the first decides.
        let _ = self.nest_host.compare_exchange(0, host.address(), Ordering::AcqRel, Ordering::Acquire);
        host.mirror_cell.note_new_owner();
        Ok(self.known_nest_host().unwrap_or(host))
    }

    fn lists_nest_member(&self, member: &Class) -> bool {
        self.file().is_some_and(|file| file.nest_members().any(|index| file.class_name(index) == member.name()))
    }

    /// Why the class is not in the nest that its class file claims, in HotSpot's words. Its host is already known.
    fn nest_fault(&self, thread: &mut Thread) -> Result<Option<String>> {
        let Some(file) = self.file().filter(|_| !self.is_hidden()) else { return Ok(None) };
        let Some(claim) = file.nest_host() else { return Ok(None) };
        if self.nest_host(thread)? != self {
            return Ok(None);
        }
        // The outcome of resolution sticks, so this is what `nest_host` saw.
        let host = match self.original().resolve_class(thread, claim) {
            Ok(host) => host,
            Err(thrown) => {
                let error = thread.catch(thrown);
                let (host, error) = (binary_name(file.class_name(claim)), describe_throwable(thread.get(error)));
                return Ok(Some(format!("Nest host resolution of {self} with host {host} failed: {error}")));
            }
        };
        let reason = if !host.is_same_package(self) {
            "types are in different packages"
        } else if host.is_array() {
            "host is not an instance class"
        } else {
            "current type is not listed as a nest member"
        };
        let [own_loader, host_loader] = [self, host].map(|class| class.loader().describe(thread));
        Ok(Some(format!(
            "Type {self} (loader: {own_loader}) is not a nest member of type {host} (loader: {host_loader}): {reason}"
        )))
    }

    pub fn is_nestmate_of(&self, thread: &mut Thread, other: &Class) -> Result<bool> {
        Ok(self.nest_host(thread)? == other.nest_host(thread)?)
    }
}

/// Throws `IllegalAccessError` unless [`Class::can_access_member`].
pub(in crate::class) fn check_member(
    thread: &mut Thread,
    caller: &Class,
    named: &Class,
    declarer: &Class,
    access: AccessFlags,
    member: impl FnOnce() -> String,
) -> Result<()> {
    if caller.can_access_member(thread, named, declarer, access)? {
        return Ok(());
    }
    let flags =
        [(access.is_abstract(), "abstract "), (access.is_protected(), "protected "), (access.is_private(), "private ")];
    let flags: String = flags.into_iter().filter_map(|(set, word)| set.then_some(word)).collect();
    let mut message =
        format!("class {caller} tried to access {flags}{} ({})", member(), whereabouts(thread, caller, declarer));
    if access.is_private() {
        let faults: Vec<_> = [caller.nest_fault(thread)?, declarer.nest_fault(thread)?].into_iter().flatten().collect();
        if !faults.is_empty() {
            message += &format!(", ({})", faults.join(", "));
        }
    }
    Err(thread.throw(Exception::IllegalAccessError, message))
}
