//! Linking a class (JVMS 5.4): verifying it, imposing the loading constraints of its overriding methods, and marking
//! the methods that they override.
//!
//! Linking takes no lock. Threads that race may each do the work, and all get the same outcome, so no thread waits for
//! another that is running a class loader.

use parking_lot::{Condvar, Mutex};

use super::verification;
use crate::class::events::CLASS_LINKED;
use crate::class::load::definition::thread_key;
use crate::class::model::constraints::Occasion;
use crate::class::model::{Class, constraints};
use crate::release::{self, Feature};
use crate::sync::initialization::State;
use crate::thread::{Exception, Result, Thread};

/// The addresses of the classes for which [`CLASS_LINKED`] is being raised, each with the key of the thread.
static ANNOUNCING: Mutex<Vec<(u32, usize)>> = Mutex::new(Vec::new());
static ANNOUNCED: Condvar = Condvar::new();

impl Class {
    #[inline]
    pub fn is_linked(&self) -> bool {
        self.has_reached(State::Linked)
    }

    /// Links the supertypes and then this class. A failure is not remembered: the next attempt meets it again.
    pub fn link(&self, thread: &mut Thread) -> Result<()> {
        if self.is_linked() {
            return Ok(());
        }
        thread.check_stack()?;
        for supertype in self.superclass().iter().chain(self.interfaces()) {
            supertype.link(thread)?;
            let has_failed = supertype.has_reached(State::Erroneous) && !supertype.is_initialized();
            if has_failed && release::has(Feature::LinkingChecksInitialization) {
                return Err(thread.throw(Exception::NoClassDefFoundError, supertype.java_name()));
            }
        }
        verification::verify(thread, self)?;
        if !self.is_interface() {
            self.link_overrides(thread)?;
            self.constrain_interface_methods(thread)?;
            self.note_implementations();
        }
        if CLASS_LINKED.has_listeners() {
            self.announce_linked(thread);
        }
        self.progress.mark_linked();
        Ok(())
    }

    /// Marks the class as linked, and tells the listeners unless another thread was first.
    #[cold]
    fn announce_linked(&self, thread: &mut Thread) {
        let entry = (self.address(), thread_key(thread));
        ANNOUNCING.lock().push(entry);
        if self.progress.mark_linked() {
            CLASS_LINKED.listeners().for_each(|listener| listener(thread, self));
        }
        ANNOUNCING.lock().retain(|&other| other != entry);
        ANNOUNCED.notify_all();
    }

    /// Waits while another thread announces that the class is linked, so that a debugger can set its breakpoints first.
    pub(super) fn await_announcement(&self, thread: &mut Thread) {
        let own = (self.address(), thread_key(thread));
        let is_pending = |all: &mut Vec<_>| !all.contains(&own) && all.iter().any(|entry: &(_, _)| entry.0 == own.0);
        if CLASS_LINKED.has_listeners() && is_pending(&mut ANNOUNCING.lock()) {
            thread.wait_region(|| ANNOUNCED.wait_while(&mut ANNOUNCING.lock(), is_pending));
        }
    }

    fn link_overrides(&self, thread: &mut Thread) -> Result<()> {
        for (index, inherited) in self.superclass().into_iter().flat_map(Class::vtable) {
            let own = self.vtable_entry(index);
            if own != inherited {
                if !self.is_boot() {
                    constraints::impose(thread, own.descriptor(), self, inherited.class(), Occasion::Override(own))?;
                }
                inherited.note_override(thread);
            }
        }
        Ok(())
    }

    fn constrain_interface_methods(&self, thread: &mut Thread) -> Result<()> {
        let is_foreign = |class: &Class| class.loader() != self.loader() && class.superclass().is_some();
        if self.is_boot() || !self.superclass_chain().chain(self.all_interfaces()).any(is_foreign) {
            return Ok(());
        }
        for method in self.all_interfaces().flat_map(Class::methods).filter(|method| !method.is_static()) {
            if constraints::contestable_names(method.descriptor()).next().is_some()
                && let Some(selected) = self.try_select(method)
            {
                let occasion = Occasion::Implementation { receiver: self, method };
                constraints::impose(thread, method.descriptor(), method.class(), selected.class(), occasion)?;
            }
        }
        Ok(())
    }
}
