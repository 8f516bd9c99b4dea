//! Starting sooner: what the VM takes from the cache as it starts, and leaves there for later runs.
//!
//! - `archive` keeps the objects of the module system.
//! - `preloader` keeps the order in which the JDK's classes are needed, for a second thread to build them.
//! - `errands` runs that thread's work.
//! - `species` keeps classes that `java.lang.invoke` generates.
//! - `call_site` links lambdas and string concatenations without `java.lang.invoke`.
//! - `residue` unmaps what has been read.
//! - `saving` decides when the cache is written.
//!
//! Each is optional: what is missing is made as it would be without a cache, and no program can tell the difference.
//! This module must not know the command line or the VM's natives. `docs/cache.md` has the figures.

pub mod archive;
mod call_site;
pub mod errands;
mod preloader;
mod residue;
mod saving;
pub mod species;

use std::path::PathBuf;

pub use preloader::start as preload;
pub use saving::{save, save_if_due};

use crate::release::{self, Feature};
use crate::{cache, class, classpath, heap};

/// What this module needs to know about the run.
pub struct Options<'a> {
    pub cache: cache::Options,
    /// The options that can change what is cached.
    pub cache_key: &'a [String],
    /// The file that holds the JDK's classes.
    pub jdk_classes: PathBuf,
    /// The main class, with the class path and the module path.
    pub program: Option<(&'a str, [Option<&'a str>; 2])>,
    pub properties: &'a [(String, String)],
    pub appends_to_boot_path: bool,
}

impl Options<'_> {
    fn has_property_under(&self, prefixes: &[&str]) -> bool {
        self.properties.iter().any(|(name, _)| prefixes.iter().any(|prefix| name.starts_with(prefix)))
    }
}

/// Properties that change what `java.lang.invoke` generates, or ask to see it.
const GENERATOR_PROPERTIES: [&str; 3] = ["java.lang.invoke.", "jdk.internal.lambda.", "jdk.invoke."];

/// Opens the cache, before any class is loaded.
pub fn open(options: &Options) {
    let memory = || heap::config().shares.memory();
    // The sizes of objects and the encoding of references follow from the alignment, and code has both built in.
    let key = [options.cache_key, &[format!("alignment {}", heap::alignment())]].concat();
    cache::open(options.cache, &options.jdk_classes, &key, options.program, memory);
    // Classes from a jar are hashed like a program's, but what the JDK generates rests on them too.
    if !release::has(Feature::Modules) && cache::is_on(cache::Scope::Jdk) {
        cache::rest_on_jdk(classpath::central_directory(&options.jdk_classes).unwrap_or(0..usize::MAX));
    }
    archive::choose_extent(options);
    residue::subscribe();
    if !options.cache.is_off && !options.has_property_under(&GENERATOR_PROPERTIES) {
        class::events::LINKING_CALL_SITE.subscribe(call_site::link);
    }
}

/// Whether an agent may change the JDK's classes as they load.
fn has_agents() -> bool {
    class::events::CLASS_FILE_LOADED.has_listeners()
}
