//! What the launcher, or a program that embeds the VM, asks of it.

use std::path::PathBuf;

use crate::class::VerifyMode;
use crate::code::EngineOptions;

/// Everything that is fixed before the VM starts. `None` leaves a choice to the VM.
#[derive(Default)]
pub struct Config {
    pub java_home: PathBuf,
    /// The JDK's version with its build, as in `17.0.2+8-86`. The launcher knows it better than the VM, since
    /// JDK 8 states it outside of `java_home`.
    pub runtime_version: Option<String>,
    /// System properties in command-line order; a later value wins. `java.class.path`, `sun.java.command` and the
    /// `jdk.module.*` options all travel here.
    pub properties: Vec<(String, String)>,
    /// The options as given, for `RuntimeMXBean.getInputArguments`.
    pub arguments: Vec<String>,
    /// What the options say about `-XX` flags, in order; a later value wins.
    pub flags: Vec<super::flags::Setting>,
    /// Tells by its name whether rjvm acts on a flag. Only the launcher's table of options knows.
    pub flag_has_effect: Option<fn(&str) -> bool>,
    /// The options that a run must have in common with another to share its cache.
    pub cache_key: Vec<String>,
    /// Searched by the boot loader after the run-time image.
    pub boot_append: Vec<PathBuf>,
    /// On JDK 8: searched before the JDK's jars, and in their place.
    pub boot_prepend: Vec<PathBuf>,
    pub boot_replacement: Option<Vec<PathBuf>>,
    /// `--patch-module`: a module's name, and the paths searched before it.
    pub patch_modules: Vec<(String, Vec<PathBuf>)>,
    pub initial_heap: Option<usize>,
    pub max_heap: Option<usize>,
    pub memory_shares: crate::heap::MemoryShares,
    /// `-XX:-UseContainerSupport`.
    pub ignores_control_group: bool,
    /// `-XX:-MaxFDLimit`.
    pub keeps_open_file_limit: bool,
    pub max_metaspace: Option<usize>,
    /// `-XX:SoftRefLRUPolicyMSPerMB`.
    pub soft_lifetime: Option<u64>,
    /// The stack size of a thread that asks for none.
    pub stack_size: Option<usize>,
    /// Collect at every Nth allocation, poison from-space and check the heap.
    pub gc_every: Option<u32>,
    pub active_processors: Option<u32>,
    pub contention: crate::class::Contention,
    pub assertions: Assertions,
    pub verify: VerifyMode,
    pub enable_preview: bool,
    /// `--finalization=disabled`.
    pub disable_finalization: bool,
    pub log: crate::logging::Options,
    pub disable_explicit_gc: bool,
    /// `-XX:+ExplicitGCInvokesConcurrent`.
    pub explicit_gc_is_concurrent: bool,
    pub collector: crate::heap::Tuning,
    /// `-Xrs`: install no handlers for the signals that end a process.
    pub leaves_signals: bool,
    pub traces: super::backtrace::TraceOptions,
    /// `-XX:+EnableDynamicAgentLoading`: the JDK is not to warn of an agent that attaches.
    pub expects_dynamic_agents: bool,
    /// What a program that embeds the VM wants called before Java ends the process.
    pub exit_hook: Option<extern "C" fn(status: i32)>,
    pub native_agents: Vec<NativeAgent>,
    pub engine: EngineOptions,
    pub diagnostics: DiagnosticOptions,
    pub cache: crate::cache::Options,
}

/// What `-agentlib`, `-agentpath` or `-Xrun` names.
#[derive(Clone)]
pub struct NativeAgent {
    /// A path, or a name such as `jdwp`.
    pub library: String,
    pub is_path: bool,
    pub options: Option<String>,
}

#[derive(Default)]
pub struct DiagnosticOptions {
    pub disable_attach: bool,
    pub crash_on_out_of_memory: bool,
    pub exit_on_out_of_memory: bool,
    pub crash: CrashOptions,
    /// Where the flame graph goes.
    pub profile: Option<PathBuf>,
    pub statistics: bool,
}

/// What happens after a fault in native code or in the VM.
#[derive(Default)]
pub struct CrashOptions {
    /// Write no report.
    pub is_silent: bool,
    /// Write the report to standard output, and not to standard error.
    pub reports_on_output: bool,
    /// Exit with status 1 and not by `SIGABRT`, so that the kernel writes no core file.
    pub avoids_core_dump: bool,
}

impl Config {
    /// The options of the cache, which others can turn off.
    pub fn cache_options(&self) -> crate::cache::Options {
        let is_patched =
            !self.patch_modules.is_empty() || !self.boot_prepend.is_empty() || self.boot_replacement.is_some();
        // A native agent must see every class being loaded and linked, and may change it.
        let has_agents = !self.native_agents.is_empty();
        crate::cache::Options { is_off: self.cache.is_off || is_patched || has_agents, ..self.cache }
    }

    /// Whether an option has set the flag.
    pub fn sets_flag(&self, name: &str) -> bool {
        self.flags.iter().any(|setting| setting.name == name)
    }

    /// The text of each `-XX:StartFlightRecording`. An empty one is the flag's default, and asks for nothing.
    pub fn recordings(&self) -> impl Iterator<Item = &str> {
        self.flags.iter().filter_map(|setting| match &setting.value {
            super::flags::Value::Text(text) if setting.name == "StartFlightRecording" && !text.is_empty() => {
                Some(text.as_str())
            }
            _ => None,
        })
    }

    /// The value that the options give a system property.
    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.iter().rfind(|(other, _)| other == name).map(|(_, value)| value.as_str())
    }
}

/// The `-ea`, `-da`, `-esa` and `-dsa` options.
#[derive(Default)]
pub struct Assertions {
    /// The default for classes that the boot loader did not define.
    pub user: bool,
    pub system: bool,
    /// Binary class names, in command-line order.
    pub classes: Vec<(String, bool)>,
    /// Package names without the trailing `...`, in command-line order. The unnamed package is the empty string.
    pub packages: Vec<(String, bool)>,
}

impl Assertions {
    /// Whether the class with this binary name has assertions on.
    pub fn enabled(&self, class_name: &str, is_system: bool) -> bool {
        let last = |directives: &[(String, bool)], name: &str| {
            directives.iter().rfind(|(directive, _)| directive == name).map(|&(_, enabled)| enabled)
        };
        let package = class_name.rsplit_once('.').map_or("", |(package, _)| package);
        let mut enclosing = std::iter::successors(Some(package), |name| name.rsplit_once('.').map(|(outer, _)| outer));
        last(&self.classes, class_name)
            .or_else(|| enclosing.find_map(|package| last(&self.packages, package)))
            .unwrap_or(if is_system { self.system } else { self.user })
    }
}

#[cfg(test)]
mod tests {
    use super::Assertions;

    #[test]
    fn the_most_specific_directive_wins() {
        let assertions = Assertions {
            user: true,
            system: false,
            classes: vec![("a.b.On".into(), false), ("a.b.On".into(), true)],
            packages: vec![("a.b".into(), false), ("a".into(), true), (String::new(), false)],
        };
        assert!(assertions.enabled("a.b.On", false));
        assert!(!assertions.enabled("a.b.c.Other", false));
        assert!(assertions.enabled("a.c.Other", true));
        assert!(!assertions.enabled("Unnamed", false));
        assert!(assertions.enabled("z.Other", false));
        assert!(!assertions.enabled("z.Other", true));
    }
}
