//! What loading, linking and redefinition tell the layers above.

use std::time::Instant;

use super::model::{CallTarget, Class, Definition, Loader, Method, Revision};
use crate::classfile::{ClassFile, DynamicRef};
use crate::events::Event;
use crate::thread::{Result, StoppedWorld, Thread};

/// A class file is about to be parsed, and the listener may replace it. It has a listener only if there is an agent.
pub static CLASS_FILE_LOADED: Event<Transformer> = Event::new();
type Transformer = fn(&mut Thread, &Loader, &mut Definition) -> Result<()>;

/// A class file has been parsed whose superclass [is an event class](Class::is_event). The listener may give other bytes
/// to take its place. It also gets the class that is being redefined, if that is the occasion.
pub static EVENT_CLASS_PARSED: Event<EventClassListener> = Event::new();
type EventClassListener = fn(&mut Thread, &ClassFile, Option<&Class>) -> Result<Option<Vec<u8>>>;

/// A loader that did not know a class has found it, after a search that began at that moment.
pub static CLASS_FOUND: Event<fn(&Thread, &Loader, &Class, Instant)> = Event::new();

/// A class has been defined, from the source that the text names.
pub static CLASS_DEFINED: Event<fn(&Thread, &Class, &str)> = Event::new();

/// A class file is about to be parsed for a redefinition, and the listener may return another. It is raised first for
/// the transformers that cannot retransform, if the file is new, and then, with the flag set, for those that can.
pub static CLASS_FILE_REPLACING: Event<Retransformer> = Event::new();

type Retransformer = fn(&mut Thread, &Class, &[u8], bool) -> Result<Option<Vec<u8>>>;

/// Follows [`CLASS_DEFINED`], for a listener that may run Java.
pub static CLASS_PUBLISHED: Event<fn(&mut Thread, &Class)> = Event::new();

/// A class has been linked. No other thread initialises it until the listeners, which may run Java, have returned.
pub static CLASS_LINKED: Event<fn(&mut Thread, &Class)> = Event::new();

/// The calling thread is about to initialise the class.
pub static CLASS_INITIALIZING: Event<fn(&Class)> = Event::new();

/// The class's supertypes are initialised, and its own initialiser is next. The listener acts as the start of that.
pub static INITIALIZER_DUE: Event<fn(&mut Thread, &Class) -> Result<()>> = Event::new();

/// A dead class is being unloaded. The world is stopped, and the registry of classes is locked.
pub static CLASS_UNLOADED: Event<fn(&Class)> = Event::new();

/// A method that compiled code assumed to have no override has got one. The listener may stop the world.
pub static METHOD_OVERRIDDEN: Event<fn(&mut Thread, &Method)> = Event::new();

/// These classes have got new revisions.
pub static REDEFINED: Event<fn(&StoppedWorld, &[&Class])> = Event::new();

/// A marking has found which classes are dead, and they are about to be unloaded. The listeners drop whatever names
/// one.
///
/// The flag says whether any class is dead.
pub static UNLOADING: Event<fn(&StoppedWorld, bool)> = Event::new();

/// The profiles of this live class are to forget the dead ones. A listener may rely on no collection starting meanwhile.
pub static PURGING_PROFILES: Event<unsafe fn(&Class)> = Event::new();

/// An `invokedynamic` is about to be linked. The listener may link it itself, or call its last argument to have the JDK
/// link it. Only the first listener is called.
pub static LINKING_CALL_SITE: Event<CallSiteListener> = Event::new();

pub type CallSiteListener =
    for<'s> fn(&mut Thread<'s>, Revision, DynamicRef, LinkByJdk<'_, 's>) -> Result<CallTarget<'s>>;
pub type LinkByJdk<'f, 's> = &'f dyn Fn(&mut Thread<'s>) -> Result<CallTarget<'s>>;
