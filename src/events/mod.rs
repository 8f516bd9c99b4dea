//! Typed events: how a layer tells the layers above it what has happened, without naming them.
//!
//! A module declares an [`Event`] as a `static`, with the types of its own layer as the payload, and calls the
//! listeners where the thing happens. Higher modules subscribe while the VM starts. Each module's events are in its
//! `events.rs`. [`Counter`] and [`Activity`] have no listeners: they gather the counts and times that `--stats` prints.
//!
//! Listeners run on the thread that caused the event, in the order in which they subscribed, and with no lock of this
//! module held. This module must not know what any payload is.

mod activity;
pub mod clock;
mod counter;

use std::sync::OnceLock;

pub use activity::Activity;
pub use counter::{Cached, Counter, counts, is_counting};

const MOST_LISTENERS: usize = 8;

/// Something that happens in the VM. `F` is the type of a listener: a pointer to a function of the payload.
pub struct Event<F>([OnceLock<F>; MOST_LISTENERS]);

impl<F: Copy> Event<F> {
    pub const fn new() -> Event<F> {
        Event([const { OnceLock::new() }; MOST_LISTENERS])
    }

    /// Adds a listener for the rest of the run. Panics if the event has no room for another.
    pub fn subscribe(&self, listener: F) {
        let has_room = self.0.iter().any(|place| place.set(listener).is_ok());
        assert!(has_room, "an event has too many listeners");
    }

    /// The listeners, in the order in which they subscribed. The code that raises the event calls each.
    #[inline]
    pub fn listeners(&self) -> impl Iterator<Item = F> {
        self.0.iter().map_while(|place| place.get().copied())
    }

    #[inline]
    pub fn has_listeners(&self) -> bool {
        self.0[0].get().is_some()
    }
}

/// Begins to record counters and activities. Until then each costs one load.
pub fn start_statistics() {
    activity::start();
    counter::start();
}

#[cfg(test)]
mod tests {
    use super::Event;

    #[test]
    fn listeners_run_in_the_order_of_subscription() {
        let event = Event::<fn(&mut Vec<u8>)>::new();
        assert!(!event.has_listeners());
        event.subscribe(|heard| heard.push(1));
        event.subscribe(|heard| heard.push(2));
        let mut heard = Vec::new();
        event.listeners().for_each(|listener| listener(&mut heard));
        assert_eq!(heard, [1, 2]);
    }
}
