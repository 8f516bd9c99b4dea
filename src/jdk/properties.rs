//! The system properties that the VM, rather than the class library, supplies.

use std::path::Path;

use super::{Config, boot_from_jars};
use crate::code::ExecutionMode;
use crate::locale;
use crate::release::{self, Feature, Release};

/// Scripts take a VM whose name lacks `64-Bit` for a 32-bit one, and some want that as the name's second word. Libraries
/// that measure objects, such as JOL, refuse a VM whose name has neither `OpenJDK` nor `HotSpot`.
pub const VM_NAME: &str = "rjvm 64-Bit Server VM for OpenJDK";

/// The VM's own properties, and then the user's, which override them.
pub fn initial(config: &Config) -> Vec<(String, String)> {
    let release = release::current();
    let text = |path: &Path| locale::decode(path).into_owned();
    let boot_append: Vec<_> = config.boot_append.iter().map(|path| text(path)).collect();
    let mode = match config.engine.mode {
        ExecutionMode::Mixed => "mixed mode",
        ExecutionMode::Interpret => "interpreted mode",
        ExecutionMode::CompileFirst => "compiled mode",
    };
    let own = [
        ("java.home", text(&config.java_home)),
        ("java.class.path", String::new()),
        ("java.library.path", library_path(std::env::var_os("LD_LIBRARY_PATH").map(|path| text(path.as_ref())))),
        ("java.vm.info", if config.cache.is_off { mode.into() } else { format!("{mode}, sharing") }),
        ("java.vm.name", VM_NAME.into()),
        ("java.vm.specification.name", "Java Virtual Machine Specification".into()),
        ("java.vm.specification.vendor", "Oracle Corporation".into()),
        ("java.vm.specification.version", release.to_string()),
        ("java.vm.vendor", "The rjvm authors".into()),
        ("java.vm.version", vm_version(config.runtime_version.as_deref().unwrap_or_default(), release)),
        ("jdk.debug", "release".into()),
        ("sun.boot.library.path", text(&config.java_home.join(release.library_folder()))),
    ];
    let optional = [
        release.has(Feature::Modules).then(|| ("java.vm.compressedOopsMode", "Zero based".into())),
        (release.has(Feature::Modules) && !boot_append.is_empty())
            .then(|| ("jdk.boot.class.path.append", boot_append.join(":"))),
        (config.engine.mode != ExecutionMode::Interpret).then(|| ("sun.management.compiler", "Cranelift".into())),
    ];
    let old = (!release.has(Feature::Modules)).then(|| boot_from_jars::properties(config));
    let own = own.into_iter().chain(optional.into_iter().flatten()).chain(old.into_iter().flatten());
    let own = own.map(|(name, value)| (name.to_owned(), value));
    own.chain(config.properties.iter().cloned()).chain(FROM_AGENTS.lock().clone()).collect()
}

static FROM_AGENTS: parking_lot::Mutex<Vec<(String, String)>> = parking_lot::Mutex::new(Vec::new());

/// Sets a property for a native agent, before the class library has started.
pub fn set_for_agent(name: String, value: String) {
    FROM_AGENTS.lock().push((name, value));
}

/// The value of `java.vm.version`. Libraries parse it to learn the release, so it starts as HotSpot's does in that JDK, and
/// has rjvm's own version where a vendor's text may stand: `17.0.2+8-rjvm-0.1.0`.
pub fn vm_version(runtime_version: &str, release: Release) -> String {
    let own = concat!("rjvm-", env!("CARGO_PKG_VERSION"));
    let number_after = |mark: char| {
        let digits = runtime_version.split_once(mark)?.1.split(|letter: char| !letter.is_ascii_digit()).next()?;
        digits.parse::<u32>().ok()
    };
    if !release.has(Feature::SharedVersionNumber) {
        // The HotSpot of JDK 8 is version 25, and has the update as its minor number.
        return format!("25.{}-{own}", number_after('_').unwrap_or(0));
    }
    let number = runtime_version.split(['-', '+']).next().unwrap_or(runtime_version);
    format!("{number}+{}-{own}", number_after('+').unwrap_or(0))
}

/// Where `System.loadLibrary` looks: the user's folders, then those where distributions put JNI libraries.
fn library_path(from_environment: Option<String>) -> String {
    let multiarch = format!("{}-linux-gnu", std::env::consts::ARCH);
    let system = format!(
        "/usr/java/packages/lib:/usr/lib/{multiarch}/jni:/lib/{multiarch}:/usr/lib/{multiarch}:/usr/lib/jni:\
         /usr/lib64:/lib64:/lib:/usr/lib"
    );
    match from_environment {
        Some(folders) => format!("{folders}:{system}"),
        None => system,
    }
}

#[cfg(test)]
mod tests {
    use super::{Release, vm_version};

    #[test]
    fn the_version_starts_as_the_jdk_s_does() {
        for (jdk, start) in [
            ("17.0.15+6-Debian-1deb12u1", "17.0.15+6"),
            ("21.0.10-internal-adhoc.conda.src", "21.0.10+0"),
            ("26-ea+3", "26+3"),
            ("1.8.0_472-b08", "25.472"),
        ] {
            let expected = format!("{start}-rjvm-{}", env!("CARGO_PKG_VERSION"));
            assert_eq!(vm_version(jdk, Release::from_version(jdk).unwrap()), expected);
        }
    }
}
