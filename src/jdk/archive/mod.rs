//! What the VM takes from the cache as it starts, and leaves there for later runs. `docs/startup.md` has the figures.
//!
//! - `modules` keeps the objects of the module system, which `graph` writes and reads.
//! - `itinerary` keeps the order in which the JDK's classes and methods are needed, for a second thread to prepare them.
//! - `generated` keeps the classes that `java.lang.invoke` generates.
//!
//! Each is optional: what is missing is made as it would be without a cache.

mod encoding;
pub mod generated;
mod graph;
mod itinerary;
pub mod modules;

use std::sync::Once;

use super::Config;
use crate::cache;
use crate::thread::Thread;

/// Opens the cache, and sets the second thread going. The core classes are loaded, and no Java code has run.
pub fn open(config: &Config) {
    let main = config.property("sun.java.command").and_then(|command| command.split(' ').next());
    let paths = ["java.class.path", "jdk.module.path"].map(|name| config.property(name));
    // With a patch, the JDK's classes are no longer those of its image.
    let options = cache::Options { is_off: config.cache.is_off || !config.patch_modules.is_empty(), ..config.cache };
    cache::open(options, &config.java_home.join("lib/modules"), main.map(|main| (main, paths)));
    itinerary::follow();
}

/// Stores what this run has learnt. The shutdown hooks have run, but other threads may still be running.
pub fn save(_thread: &mut Thread) {
    static SAVED: Once = Once::new();
    SAVED.call_once(|| {
        itinerary::save();
        generated::save();
    });
}
