//! The options: one table holds each one's names, form, check, effect and help.
//!
//! The parser, `--help`, the suggestions for misspelt names and `docs/options.md` all come from that table.
//!
//! HotSpot's many flags that have no effect here have no row. The catalog in `jdk::flags` knows their names and types.

mod help;
mod suggestion;
mod table;
mod values;

pub use help::{USAGE, help};

use super::settings::Settings;

/// An error says what is wrong with the value.
type Checked<T = ()> = Result<T, String>;
type Setter = fn(&mut Settings, &str) -> Checked;

struct Section {
    title: &'static str,
    /// Listed by `--help-extra` rather than `--help`.
    is_extra: bool,
    options: &'static [LaunchOption],
}

pub struct LaunchOption {
    /// All its spellings. If the value is a separate argument, the JDK is told the option under the first.
    pub names: &'static [&'static str],
    form: Form,
    help: &'static str,
    /// Whether it chooses the launcher's task, as `-jar` and `--help` do. Such an option is refused in an environment
    /// variable.
    pub chooses_task: bool,
    /// Whether `RuntimeMXBean.getInputArguments` lists it.
    pub is_input_argument: bool,
    /// Whether runs with and without it may share a cache. That is so if nothing that is saved depends on it, or only
    /// through what a run checks before it uses an entry. Any other option is part of the cache's key.
    is_harmless: bool,
}

/// How an option is written. Each text is the placeholder for its value in the help.
enum Form {
    /// The name alone.
    Flag(fn(&mut Settings)),
    /// `-XX:+Name` or `-XX:-Name`.
    Switch(fn(&mut Settings, bool)),
    /// The value follows the name directly: `-Xmx1g`.
    Joined(&'static str, Setter),
    /// The value is the next argument, or follows `=` if the name has two dashes.
    Separate(&'static str, Setter),
    /// A value may follow a colon, or in a flag `=`. Without one, the value is empty.
    Qualified(&'static str, Setter),
}

impl LaunchOption {
    const fn new(names: &'static [&'static str], form: Form, help: &'static str) -> LaunchOption {
        LaunchOption { names, form, help, chooses_task: false, is_input_argument: true, is_harmless: false }
    }

    /// Marks an option that only the launcher uses. The VM sees nothing of it but the program and properties that it
    /// sets.
    const fn for_launcher(self) -> LaunchOption {
        LaunchOption { is_input_argument: false, ..self.harmless() }
    }

    const fn harmless(self) -> LaunchOption {
        LaunchOption { is_harmless: true, ..self }
    }

    const fn task(self) -> LaunchOption {
        LaunchOption { chooses_task: true, ..self.for_launcher() }
    }

    /// If `word` is this option under `name`: its value, unless that is the next argument.
    fn matches<'w>(&self, name: &str, word: &'w str) -> Option<Option<&'w str>> {
        if let Form::Switch(_) = self.form {
            let (sign, rest) = word.strip_prefix("-XX:")?.split_at_checked(1)?;
            return (matches!(sign, "+" | "-") && rest == name).then_some(Some(sign));
        }
        match (&self.form, word.strip_prefix(name)?) {
            (Form::Separate(..), "") => Some(None),
            (Form::Joined(..), rest) | (_, rest @ "") => Some(Some(rest)),
            (Form::Separate(..), rest) if name.starts_with("--") => rest.strip_prefix('=').map(Some),
            (Form::Qualified(..), rest) if name.starts_with("-XX:") => rest.strip_prefix([':', '=']).map(Some),
            (Form::Qualified(..), rest) => rest.strip_prefix(':').map(Some),
            _ => None,
        }
    }

    /// `spelling` is the whole option as one word.
    pub fn apply(&self, settings: &mut Settings, value: &str, spelling: &str) -> Checked {
        if !self.is_harmless {
            settings.config.cache_key.push(spelling.into());
        }
        match self.form {
            Form::Flag(set) => set(settings),
            Form::Switch(set) => set(settings, value == "+"),
            Form::Joined(_, set) | Form::Separate(_, set) | Form::Qualified(_, set) => return set(settings, value),
        }
        Ok(())
    }

    /// How the option is written under `name`, as in `-cp PATH`.
    pub fn usage(&self, name: &str) -> String {
        match self.form {
            Form::Flag(_) => name.into(),
            Form::Switch(_) => format!("-XX:+{name}"),
            Form::Joined(value, _) => format!("{name}{value}"),
            Form::Separate(value, _) => format!("{name} {value}"),
            Form::Qualified(value, _) => format!("{name}[:{value}]"),
        }
    }

    /// Every way to start the option.
    pub fn spellings(&self) -> impl Iterator<Item = String> {
        let prefixes: &[&str] = if matches!(self.form, Form::Switch(_)) { &["-XX:+", "-XX:-"] } else { &[""] };
        self.names.iter().flat_map(move |name| prefixes.iter().map(move |prefix| format!("{prefix}{name}")))
    }
}

pub fn all() -> impl Iterator<Item = &'static LaunchOption> {
    table::SECTIONS.iter().flat_map(|section| section.options)
}

/// Every way to start an option, the flags without effect included.
pub fn spellings() -> impl Iterator<Item = String> {
    all().flat_map(LaunchOption::spellings).chain(super::flags::spellings())
}

/// Whether rjvm acts on the `-XX` flag of this name, which is so if the table has a row for it.
pub fn heeds_flag(flag: &str) -> bool {
    let is_flag = |name: &&str| name.trim_start_matches("-XX:").trim_end_matches('=') == flag;
    all().any(|option| option.names.iter().any(is_flag))
}

/// The option that `word` is, and its value unless that is the next argument.
pub fn find(word: &str) -> Option<(&'static LaunchOption, Option<&str>)> {
    all().find_map(|option| Some((option, option.names.iter().find_map(|name| option.matches(name, word))?)))
}

/// What the user may have meant by an unknown option.
pub fn suggest(word: &str) -> Option<String> {
    // A value is no part of the name: it follows `=`, or is the number in `-xmx512m`.
    let value_starts = |character: char| character == '=' || (character.is_ascii_digit() && !word.starts_with("-XX:"));
    let name = word.split(value_starts).next()?;
    suggestion::nearest(name, spellings().filter(|known| known.len() > 2))
}

#[cfg(test)]
mod tests {
    use super::{all, find, suggest};

    #[test]
    fn no_option_hides_another() {
        for option in all() {
            for spelling in option.spellings() {
                assert!(std::ptr::eq(find(&spelling).unwrap().0, option), "{spelling}");
            }
        }
    }

    #[test]
    fn near_misses_get_a_suggestion() {
        for (typed, meant) in [
            ("-XX:+PrintCompilaton", Some("-XX:+PrintCompilation")),
            ("-XX:-UseG1Gc", Some("-XX:-UseG1GC")),
            ("-XX:G1ReservePrecent=25", Some("-XX:G1ReservePercent=")),
            ("-XX:PrintIR", Some("-XX:+PrintIR")),
            ("-XX:MaxHeapsize=1g", Some("-XX:MaxHeapSize=")),
            ("-xmx512m", Some("-Xmx")),
            ("--classpath", Some("--class-path")),
            ("--add-open=a/b=c", Some("--add-opens")),
            ("--no-such-option", None),
            ("-", None),
        ] {
            assert_eq!(suggest(typed).as_deref(), meant);
        }
    }
}
