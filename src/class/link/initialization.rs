//! Initialising a class (JVMS 5.5). `sync::initialization` decides which thread does so, and has the argument for that.

use hashbrown::HashSet;

use super::calls::construct;
use super::errors;
use crate::class::events::{CLASS_INITIALIZING, INITIALIZER_DUE};
use crate::class::load::definition::thread_key;
use crate::class::load::virtual_calls::boot_class;
use crate::class::model::class::Traits;
use crate::class::model::messages::{is_boot_instance, throw_with_cause};
use crate::class::model::settings::well_known;
use crate::class::model::{Class, messages, offsets, string};
use crate::classfile::{BasicType, Constant};
use crate::hooks;
use crate::release::{self, Feature};
use crate::sync::initialization::{Requester, State, Turn, WaitingRoom};
use crate::thread::{Exception, Handle, Result, Thread, Thrown};

static WAITING: WaitingRoom = WaitingRoom::new();

/// A thread that needs a class to be initialised.
struct Request<'r, 's> {
    thread: &'r mut Thread<'s>,
    class: &'r Class,
}

impl Requester for Request<'_, '_> {
    type Error = Thrown;

    fn key(&self) -> usize {
        thread_key(self.thread)
    }

    fn prepare_to_claim(&mut self) -> Result<()> {
        // Overflowing the stack after the claim would leave the class erroneous.
        self.thread.check_stack()
    }

    fn block(&mut self, sleep: impl FnOnce()) {
        // The thread stays `RUNNABLE`, so only a thread dump shows that it waits.
        let control = self.thread.state().control();
        *control.awaited_class.lock() = Some(self.class.java_name());
        self.thread.wait_region(sleep);
        *control.awaited_class.lock() = None;
    }
}

impl Class {
    /// Whether initialisation has completed without an error.
    #[inline]
    pub fn is_initialized(&self) -> bool {
        self.has_reached(State::Initialized)
    }

    /// Whether initialisation has failed.
    pub fn is_erroneous(&self) -> bool {
        self.has_reached(State::Erroneous) && !self.is_initialized()
    }

    /// Links and initialises (JVMS 5.5). Returns at once if this thread is already doing so.
    #[inline]
    pub fn initialize(&self, thread: &mut Thread) -> Result<()> {
        if self.is_initialized() { Ok(()) } else { thread.scope(|thread| self.initialize_slowly(thread)) }
    }

    /// Initialises a class whose static fields the caller has filled in as its initialiser would, before any use of it.
    pub fn skip_initializer(&self, thread: &mut Thread) -> Result<()> {
        self.link(thread)?;
        self.initialize_supertypes(thread)?;
        self.progress.settle(&WAITING, Ok(()));
        Ok(())
    }

    fn initialize_slowly(&self, thread: &mut Thread) -> Result<()> {
        self.link(thread)?;
        self.await_announcement(thread);
        match self.progress.await_turn(&WAITING, &mut Request { thread, class: self })? {
            Turn::Proceed => return Ok(()),
            Turn::Fail(failure) => return Err(self.throw_erroneous(thread, &failure)),
            Turn::Initialize => {}
        }
        CLASS_INITIALIZING.listeners().for_each(|listener| listener(self));
        let outcome = self.set_constant_values(thread).and_then(|()| self.initialize_supertypes(thread));
        let (thrown, is_own) = match outcome.map(|()| self.run_initializer(thread)) {
            Ok(Ok(())) => {
                self.progress.settle(&WAITING, Ok(()));
                return Ok(());
            }
            Ok(Err(thrown)) => (thrown, true),
            Err(thrown) => (thrown, false),
        };
        let exception = thread.catch(thrown);
        self.progress.settle(&WAITING, Err(describe_failure(thread, exception).into()));
        if !is_own || is_boot_instance(thread.get(exception), b"java/lang/Error") {
            return Err(thread.throw_object(thread.get(exception)));
        }
        Err(errors::throw_made(thread, |thread| {
            let wrapper = boot_class(thread, Exception::ExceptionInInitializerError.class_name())?;
            construct(thread, wrapper, "(Ljava/lang/Throwable;)V", &[exception.into()])
        }))
    }

    fn throw_erroneous(&self, thread: &mut Thread, failure: &str) -> Thrown {
        let message = format!("Could not initialize class {self}");
        // If the error's own class is the erroneous one, there is no other way to end the recursion.
        if self.is_boot() && self.is_subtype_of(well_known().throwable) {
            return thread.throw(Exception::OutOfMemoryError, &message);
        }
        if !release::has(Feature::InitializationFailureAsCause) {
            return thread.throw(Exception::NoClassDefFoundError, message);
        }
        match errors::make(thread, Exception::ExceptionInInitializerError, Some(failure)) {
            Ok(cause) => throw_with_cause(thread, Exception::NoClassDefFoundError, Some(&message), cause),
            Err(thrown) => thrown,
        }
    }

    fn set_constant_values(&self, thread: &mut Thread) -> Result<()> {
        for field in self.fields().iter().filter(|field| field.is_static()) {
            let bits = match field.info().constant_value() {
                Some(Constant::String(text)) if field.basic_type == BasicType::Reference => {
                    let text = string::intern_mutf8(thread, text)?;
                    // SAFETY: the field is one of this class's static references.
                    unsafe { self.mirror(thread).write_ref(field.offset, Some(thread.get(text))) };
                    continue;
                }
                Some(Constant::Integer(value)) => value as u64,
                Some(Constant::Long(value)) => value as u64,
                Some(Constant::Float(value)) => value.to_bits().into(),
                Some(Constant::Double(value)) => value.to_bits(),
                _ => continue,
            };
            let mirror = self.mirror(thread);
            // SAFETY: the mirror has a static field of this type there.
            unsafe {
                match field.basic_type {
                    BasicType::Boolean => mirror.write(field.offset, bits as u8 & 1),
                    BasicType::Byte => mirror.write(field.offset, bits as u8),
                    BasicType::Char | BasicType::Short => mirror.write(field.offset, bits as u16),
                    BasicType::Int | BasicType::Float => mirror.write(field.offset, bits as u32),
                    BasicType::Long | BasicType::Double => mirror.write(field.offset, bits),
                    BasicType::Reference | BasicType::Void => {}
                }
            }
        }
        Ok(())
    }

    fn initialize_supertypes(&self, thread: &mut Thread) -> Result<()> {
        if self.is_interface() {
            return Ok(());
        }
        self.superclass().map_or(Ok(()), |superclass| superclass.initialize(thread))?;
        self.initialize_interfaces(thread, &mut HashSet::new())
    }

    /// Initialises the superinterfaces that declare a default method, each after its own superinterfaces.
    fn initialize_interfaces<'c>(&'c self, thread: &mut Thread, seen: &mut HashSet<&'c Class>) -> Result<()> {
        let is_due =
            |interface: &Class| interface.traits.contains(Traits::DEFAULT_METHODS) && !interface.is_initialized();
        for &interface in self.interfaces() {
            if interface.all_interfaces().any(is_due) && seen.insert(interface) {
                thread.check_stack()?;
                interface.initialize_interfaces(thread, seen)?;
                if is_due(interface) {
                    interface.initialize(thread)?;
                }
            }
        }
        Ok(())
    }

    fn run_initializer(&self, thread: &mut Thread) -> Result<()> {
        INITIALIZER_DUE.listeners().try_for_each(|listener| listener(thread, self))?;
        match self.declared_method(b"<clinit>", b"()V").filter(|method| method.is_static()) {
            Some(initializer) => hooks::call(thread, initializer, &[]).map(drop),
            None => Ok(()),
        }
    }
}

/// Describes a failed initialisation, for the errors that later attempts get. The exception itself is not kept, as its
/// stack trace would keep classes alive.
fn describe_failure(thread: &Thread, exception: Handle) -> String {
    let name = thread.object().and_then(|object| object.get_ref(offsets::thread_name(Class::of(object))?));
    let name = name.map(string::to_string).unwrap_or_default();
    format!("Exception {} [in thread \"{name}\"]", messages::describe_throwable(thread.get(exception)))
}
