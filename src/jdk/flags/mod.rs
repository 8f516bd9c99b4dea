//! The `-XX` flags as operators and programs see them: listing them, reading them, and setting the writable ones.
//!
//! Every flag of HotSpot is known by name and type, from the [`catalog`]. What a flag *does* on rjvm is declared in the
//! launcher's table of options; one that has no row there is without effect, and is marked so wherever it is shown.
//!
//! A flag's value is the first of these that exists:
//!
//! 1. What is [true of this VM](facts), whatever was asked for: the size of the heap, the layout of objects.
//! 2. What was last set, by an option or while the program runs.
//! 3. rjvm's default. For a flag without effect that is `false`, zero or empty, and never HotSpot's default.
//!
//! A run that names no flag never reads the catalog.

pub mod catalog;
mod facts;
mod lacking;
mod listing;
mod value;

pub use lacking::lack;
pub use listing::{describe_chosen, describe_table, describe_without_effect};
use parking_lot::Mutex;
pub use value::{Kind, Value, parse_integer};

use self::catalog::{Category, Declaration};
use super::config;
use crate::{heap, logging, release};

/// Where a flag's value came from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    Default,
    /// The VM has worked it out, as it does the size of the heap.
    Ergonomic,
    #[default]
    CommandLine,
    /// `JAVA_TOOL_OPTIONS` or `_JAVA_OPTIONS`.
    Environment,
    /// The file of `-XX:Flags`.
    File,
    /// What `jlink --add-options` has put in the JDK's image.
    Image,
    /// `setVMOption`.
    Management,
    /// `jcmd` or `jinfo`.
    Attach,
}

/// One setting of a flag, by an option or while the program runs.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub name: &'static str,
    pub value: Value,
    pub origin: Origin,
}

/// A flag as it stands now.
pub struct Flag {
    pub declaration: Declaration,
    pub value: Value,
    pub origin: Origin,
    pub has_effect: bool,
}

#[derive(Debug, thiserror::Error)]
pub enum SetError {
    #[error("flag {0} does not exist")]
    Unknown(String),
    #[error("flag {0} cannot be changed while the VM runs")]
    NotWritable(&'static str),
    #[error("cannot set {name}: {reason}")]
    BadValue { name: &'static str, reason: String },
}

/// The settings that have been made while the program runs, at most one for each flag.
static CHANGES: Mutex<Vec<Setting>> = Mutex::new(Vec::new());

/// The flags of the running JDK's release, and any others that an option has named, sorted by name. As on HotSpot, the
/// diagnostic and experimental ones are left out until they are unlocked.
pub fn all() -> Vec<Flag> {
    catalog::all().filter(is_visible).map(current).collect()
}

/// The flag of this name, if it is among [`all`].
pub fn find(name: &str) -> Option<Flag> {
    catalog::find(name).filter(is_visible).map(current)
}

/// Whether a boolean flag is on now. The VM asks this of the flags that can change while it runs.
pub fn is_on(name: &str) -> bool {
    let value = last_setting(name).map(|setting| setting.value).or_else(|| facts::default_value(name));
    value == Some(Value::Bool(true))
}

/// The present value of a flag that holds text, unless it is empty.
pub fn text(name: &str) -> Option<String> {
    match last_setting(name)?.value {
        Value::Text(text) if !text.is_empty() => Some(text),
        _ => None,
    }
}

/// Changes a writable flag. A boolean is given as `true`, `false`, `1` or `0`.
pub fn set(name: &str, text: &str, origin: Origin) -> Result<(), SetError> {
    let declaration = find(name).ok_or_else(|| SetError::Unknown(name.into()))?.declaration;
    let name = declaration.name;
    if !declaration.is_writable(release::current()) {
        return Err(SetError::NotWritable(name));
    }
    let refuse = |reason| SetError::BadValue { name, reason };
    let value = declaration.kind.parse(text).map_err(refuse)?;
    declaration.check_range(&value).map_err(refuse)?;
    let setting = Setting { name, value, origin };
    if let Some(lack) = lack(&setting).filter(|_| !has_effect(name)) {
        return Err(refuse(lack.reason.into()));
    }
    // The logs are told of a change. The other writable flags are read by name each time they matter.
    if let Value::Bool(on) = setting.value {
        logging::set_flag(name, on);
    }
    let mut changes = CHANGES.lock();
    changes.retain(|earlier| earlier.name != name);
    changes.push(setting);
    Ok(())
}

fn last_setting(name: &str) -> Option<Setting> {
    let changes = CHANGES.lock();
    config().flags.iter().chain(changes.iter()).rfind(|setting| setting.name == name).cloned()
}

fn has_effect(name: &str) -> bool {
    config().flag_has_effect.is_some_and(|has_effect| has_effect(name))
}

fn is_visible(declaration: &Declaration) -> bool {
    let is_unlocked = match declaration.category {
        Category::Diagnostic => is_on("UnlockDiagnosticVMOptions"),
        Category::Experimental => is_on("UnlockExperimentalVMOptions"),
        Category::Product | Category::Own => true,
        Category::Unlisted => false,
    };
    is_unlocked && declaration.releases.apply() || last_setting(declaration.name).is_some()
}

fn current(declaration: Declaration) -> Flag {
    let name = declaration.name;
    let (given, origin) = match last_setting(name) {
        Some(setting) => (Some(setting.value), setting.origin),
        None if facts::is_ergonomic(name) => (None, Origin::Ergonomic),
        None => (None, Origin::Default),
    };
    let value = facts::true_value(name).or(given).or_else(|| facts::default_value(name));
    let value = value.unwrap_or_else(|| declaration.kind.neutral_value());
    Flag { declaration, value, origin, has_effect: has_effect(name) }
}

/// Where the flags send the VM's own messages.
pub(super) fn output() -> heap::Output {
    // Of the two flags that choose a stream, the one that was turned on last counts.
    let chooses_stream =
        |setting: &&Setting| setting.name.starts_with("DisplayVMOutputTo") && setting.value == Value::Bool(true);
    let chosen = config().flags.iter().rfind(chooses_stream).map(|setting| setting.name);
    if !is_on("DisplayVMOutput") {
        heap::Output::Nowhere
    } else if chosen == Some("DisplayVMOutputToStderr") && is_on("DisplayVMOutputToStderr") {
        heap::Output::Error
    } else {
        heap::Output::Standard
    }
}

/// What the options say of JDK 8's flags for logs.
pub(super) fn log_flags() -> logging::Flags {
    let mut flags = config().log.flags.clone();
    for setting in &config().flags {
        if let Value::Bool(on) = setting.value {
            flags.set(setting.name, on);
        }
    }
    flags
}

/// Prints what the options have asked to see of the flags.
pub(super) fn print_if_asked() {
    let print = |text: String| heap::print_line(format_args!("{}", text.trim_end_matches('\n')));
    if is_on("PrintVMOptions") {
        print(listing::describe_options());
    }
    if is_on("PrintCommandLineFlags") {
        print(describe_chosen());
    }
    if is_on("PrintFlagsFinal") || is_on("PrintFlagsInitial") {
        print(describe_table());
    }
}
