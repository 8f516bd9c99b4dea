//! Counts the samples for `--profile` and `--stats`.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use parking_lot::Mutex;

use super::profile;
use super::sampler::{Client, Wanted};
use crate::code::stack::{self, Activation};
use crate::thread::ThreadState;

pub const INTERVAL: Duration = Duration::from_millis(2);

#[derive(Default)]
pub struct Samples {
    pub interpreted: u64,
    pub compiled: u64,
    pub native: u64,
    /// The count of each stack in its folded form, if a profile is wanted.
    pub stacks: BTreeMap<String, u64>,
}

static SAMPLES: Mutex<Option<Samples>> = Mutex::new(None);
static CLIENT: Client = Client {
    wanted: Wanted::Busy,
    limit: usize::MAX,
    take: |_, state| SAMPLES.lock().get_or_insert_default().add(state),
};

pub fn start() -> io::Result<()> {
    CLIENT.set_period(Some(INTERVAL))
}

/// Ends the sampling.
pub fn take_samples() -> Samples {
    // Only starting can fail.
    let _ = CLIENT.set_period(None);
    SAMPLES.lock().take().unwrap_or_default()
}

impl Samples {
    fn add(&mut self, state: &ThreadState) {
        *match stack::activations(state).next() {
            None => return,
            Some(Activation::Interpreted(_)) => &mut self.interpreted,
            Some(Activation::Compiled(_)) => &mut self.compiled,
            Some(Activation::Native(_)) => &mut self.native,
        } += 1;
        if super::options().profile.is_some() {
            *self.stacks.entry(profile::fold(state)).or_default() += 1;
        }
    }
}
