//! When the cache is written: as the program ends, and now and then while it runs, since a service may be killed.

use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::preloader;
use crate::cache::{self, Scope};
use crate::jit;
use crate::thread::Thread;

/// The time to the first save. It doubles with each, because a program learns less and less.
const FIRST_PERIOD: Duration = Duration::from_secs(5);
const LONGEST_PERIOD: Duration = Duration::from_secs(300);

enum State {
    Starting,
    Running { period: Duration, due: Instant },
    Ended,
}

/// Held while files are written, so that the process does not exit in the middle of that.
static STATE: Mutex<State> = Mutex::new(State::Starting);

fn write_files() {
    preloader::save();
    cache::save_items();
    jit::save();
}

/// Stores what this run has learnt so far if that is due, and tells how soon to call again. The caller must be in a safe
/// region.
pub fn save_if_due() -> Option<Duration> {
    let mut state = STATE.lock();
    let period = match *state {
        State::Starting if cache::is_on(Scope::Jdk) => FIRST_PERIOD,
        State::Starting | State::Ended => return None,
        State::Running { due, .. } if Instant::now() < due => return Some(due - Instant::now()),
        State::Running { period, .. } => {
            write_files();
            LONGEST_PERIOD.min(2 * period)
        }
    };
    *state = State::Running { period, due: Instant::now() + period };
    Some(period)
}

/// Stores what this run has learnt, for the last time. The shutdown hooks have run, but other threads may still be
/// running.
pub fn save(thread: &mut Thread) {
    if cache::is_filling() {
        jit::await_compilations(thread);
    }
    // Another process may have the turn to write, and collections must not wait for that.
    thread.safe_region(|| {
        let mut state = STATE.lock();
        if !matches!(std::mem::replace(&mut *state, State::Ended), State::Ended) {
            jit::count_unused_code();
            write_files();
        }
    });
}
