//! What the commands tell the recorder.

use crate::events::Event;
use crate::thread::Thread;

/// `VM.log` may have changed what is logged.
pub static LOGS_CONFIGURED: Event<fn(&Thread)> = Event::new();
