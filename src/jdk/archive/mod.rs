//! What the VM takes from the cache as it starts, and leaves there as it ends.

use std::sync::Once;

use super::Config;
use crate::cache;
use crate::thread::Thread;

pub fn open_cache(config: &Config) {
    let main = config.property("sun.java.command").and_then(|command| command.split(' ').next());
    let paths = ["java.class.path", "jdk.module.path"].map(|name| config.property(name));
    cache::open(config.cache, &config.java_home.join("lib/modules"), main.map(|main| (main, paths)));
}

/// Stores what this run has learnt. The shutdown hooks have run, but other threads may still be running.
pub fn save(_thread: &mut Thread) {
    static SAVED: Once = Once::new();
    SAVED.call_once(|| ());
}
