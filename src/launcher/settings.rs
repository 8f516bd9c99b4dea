//! What the options ask for, and how that becomes the VM's configuration.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::PathBuf;

use super::error::LaunchError;
use super::{flags, options, wildcards};
use crate::jdk::{Config, Installation};
use crate::locale;
use crate::release::{Feature, Release, names};

#[derive(Default)]
pub struct Settings {
    pub config: Config,
    pub java_home: Option<PathBuf>,
    pub program: Option<Program>,
    pub program_arguments: Vec<OsString>,
    /// The arguments of `-javaagent`.
    pub agents: Vec<String>,
    /// Something to do instead of running a program.
    pub query: Option<Query>,
    pub show_version: Option<Stream>,
    /// The value of `-XshowSettings`, which the JDK interprets.
    pub show_settings: Option<String>,
    /// `--source`, until it has been applied to a source file.
    pub source_release: Option<String>,
    pub illegal_access: Option<String>,
    /// `-jar` was given. Other options may stand between it and the file.
    pub expects_jar: bool,
    /// `--jlink` was given. What follows it stands in `program_arguments`.
    pub runs_jlink: bool,
    pub dry_run: bool,
    pub ignore_unknown: bool,
    /// `-d64` was given.
    pub names_data_model: bool,
    /// `-XX:-PrintWarnings`.
    pub hides_warnings: bool,
    /// Held back, because `-XX:+IgnoreUnrecognizedVMOptions` also covers the options before it.
    pub first_unknown: Option<String>,
    /// The names of those that were given, though only the VM sets them.
    pub ignored_properties: Vec<String>,
    /// The file of `-XX:VMOptionsFile`, until the parser has read it.
    pub options_file: Option<PathBuf>,
    /// The file of `-XX:Flags`.
    pub flags_file: Option<PathBuf>,
    pub disable_argument_files: bool,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Program {
    Class(String),
    Jar(String),
    /// `module` or `module/class`.
    Module(String),
    /// The file is the first of the program's arguments.
    Source,
}

#[derive(Debug, PartialEq, Eq)]
pub enum Query {
    Help(Stream),
    ExtraHelp(Stream),
    LogHelp,
    Version(Stream),
    FullVersion(Stream),
    InternalVersion,
    /// Start the VM, which prints what the options ask of it and fills the cache, and do nothing more.
    Boot,
    /// The same, and then say that a program is missing.
    Usage,
    ListModules,
    DescribeModule(String),
    ValidateModules,
    CacheInfo,
    CacheClear,
    MakeHome(PathBuf),
    RunPasses(PathBuf),
}

/// As with `java`, the spellings with one dash answer on standard error and those with two on standard output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stream {
    Output,
    Error,
}

impl Stream {
    /// A closed pipe, as in `rjvm --help | head`, is no reason to fail.
    pub fn write(self, text: &str) {
        let _ = match self {
            Stream::Output => io::stdout().write_all(text.as_bytes()),
            Stream::Error => io::stderr().write_all(text.as_bytes()),
        };
    }
}

impl Program {
    /// What `LauncherHelper` is asked to load.
    pub fn name(&self, release: Release) -> &str {
        match self {
            Program::Class(name) | Program::Jar(name) | Program::Module(name) => name,
            Program::Source => names::source_launcher(release),
        }
    }
}

impl Settings {
    pub fn warn(&self, message: &str) {
        if !self.hides_warnings {
            Stream::Error.write(&format!("Warning: {message}\n"));
        }
    }

    pub fn refused_option(&self) -> Option<&str> {
        self.first_unknown.as_deref().filter(|_| !self.ignore_unknown)
    }

    pub fn set_property(&mut self, name: &str, value: &str) {
        self.config.properties.push((name.into(), value.into()));
    }

    /// The JDK reads a repeatable option from the properties `name.0`, `name.1` and so on.
    pub fn add_numbered_property(&mut self, name: &str, value: &str) {
        let is_earlier = |key: &str| key.rsplit_once('.').is_some_and(|(stem, _)| stem == name);
        let number = self.config.properties.iter().filter(|(key, _)| is_earlier(key)).count();
        self.set_property(&format!("{name}.{number}"), value);
    }

    pub fn set_class_path(&mut self, class_path: &str) {
        self.set_property("java.class.path", &wildcards::expand(class_path));
    }

    /// Sets the properties through which the JDK learns what is being launched.
    pub fn describe_program(&mut self) {
        self.set_property("sun.java.launcher", "SUN_STANDARD");
        let Some(program) = self.program.take() else { return };
        let is_by_name = matches!(program, Program::Class(_) | Program::Source) && self.source_release.is_none();
        if is_by_name && self.config.property("java.class.path").is_none() {
            self.set_property("java.class.path", ".");
        }
        match &program {
            Program::Class(_) => {}
            Program::Jar(path) => self.set_property("java.class.path", path),
            Program::Module(name) => {
                self.set_property("jdk.module.main", name.split_once('/').map_or(name, |(module, _)| module));
            }
            Program::Source => {
                self.add_numbered_property("jdk.module.addmods", "ALL-DEFAULT");
                self.config.arguments.push("--add-modules=ALL-DEFAULT".into());
                if let Some(release) = self.source_release.take() {
                    self.set_property("jdk.internal.javac.source", &release);
                }
            }
        }
        self.program = Some(program);
    }

    /// Takes the JDK that was found, and settles what depends on its release.
    pub fn adapt_to(&mut self, jdk: Installation) -> Result<(), LaunchError> {
        let release = jdk.release;
        (self.config.java_home, self.config.runtime_version) = (jdk.home, Some(jdk.runtime_version));
        let refuse = |option: &str, reason: String| Err(LaunchError::BadOption { option: option.into(), reason });
        for name in &self.ignored_properties {
            self.warn(&format!("-D{name} is ignored, because only the VM sets that property"));
        }
        flags::check(self, release)?;
        self.config.flag_has_effect = Some(options::heeds_flag);
        if self.names_data_model && !release.has(Feature::DataModelOption) {
            return refuse("-d64", "since Java 10 there is no such option, and rjvm is always a 64-bit VM".into());
        }
        if self.config.recordings().next().is_some() && !release.has(Feature::FlightRecorder) {
            let reason = format!("rjvm's Flight Recorder needs JDK 17 or later, and this is JDK {release}");
            return refuse("-XX:StartFlightRecording", reason);
        }
        if self.config.traces.max_depth == Some(0) && release.has(Feature::ZeroDepthMeansAll) {
            self.config.traces.max_depth = Some(usize::MAX);
        }
        let replaces_classes = self.config.boot_replacement.is_some() || !self.config.boot_prepend.is_empty();
        if replaces_classes && !release.has(Feature::ReplaceableBootClassPath) {
            return refuse("-Xbootclasspath", "since Java 9 the JDK's classes are replaced with --patch-module".into());
        }
        // The JDK would pass over these, and the program would miss its jars or get other versions.
        for (name, instead) in [("java.ext.dirs", "--class-path"), ("java.endorsed.dirs", "--upgrade-module-path")] {
            let is_set = self.config.property(name).is_some_and(|folders| !["", "\"\""].contains(&folders));
            if is_set && !release.has(Feature::ExtensionFolders) {
                return refuse(&format!("-D{name}"), format!("since Java 9 such jars are given with {instead}"));
            }
        }
        if let Some(mode) = self.illegal_access.take().filter(|_| release.has(Feature::RelaxedEncapsulation)) {
            self.set_property("jdk.module.illegalAccess", &mode);
        }
        // `-javaagent` asks for a module by itself.
        let is_module_option =
            |(name, value): &(String, String)| name.starts_with("jdk.module.") && value != "java.instrument";
        let needs_modules = !self.ignore_unknown && self.config.properties.iter().any(is_module_option)
            || matches!(self.program, Some(Program::Module(_)))
            || matches!(self.query, Some(Query::ListModules | Query::DescribeModule(_)));
        let needs_compiler = matches!(self.program, Some(Program::Source));
        if needs_modules && !release.has(Feature::Modules) || needs_compiler && !release.has(Feature::SourceLauncher) {
            return refuse("modules or source files", format!("{} is JDK {release}", self.config.java_home.display()));
        }
        let Some(program) = &self.program else { return Ok(()) };
        let arguments = self.program_arguments.iter().map(locale::decode);
        let command: Vec<_> = std::iter::once(program.name(release).into()).chain(arguments).collect();
        self.set_property("sun.java.command", &command.join(" "));
        Ok(())
    }
}
