//! What the cache tells the layers above it.

use crate::events::Event;

/// Another program's files have turned out to be those of a [relative](super::programs) of this one, so lookups that
/// have missed may now hit. The thread is defining a class or has just loaded the main class, and holds no lock of the
/// VM.
pub static RELATIVE_FOUND: Event<fn()> = Event::new();
