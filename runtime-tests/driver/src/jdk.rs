//! The JDK that compiles the cases, and whose class library both VMs run.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::Result;

pub struct Jdk {
    pub home: PathBuf,
    /// As in `17.0.2`.
    pub version: String,
}

impl Jdk {
    /// That of `JAVA_HOME`, or else of `javac` on `PATH`.
    pub fn find() -> Result<Jdk> {
        let on_path = || {
            let path = env::var_os("PATH")?;
            let javac = env::split_paths(&path).find_map(|folder| folder.join("javac").canonicalize().ok())?;
            Some(javac.parent()?.parent()?.to_owned())
        };
        let home = env::var_os("JAVA_HOME").filter(|home| !home.is_empty()).map(PathBuf::from).or_else(on_path);
        let home = home.ok_or("found no JDK: install openjdk-17-jdk-headless, or set JAVA_HOME")?;
        // Some builds have no `release` file. The launcher answers this without starting a VM.
        let java = home.join("bin/java");
        let answer = Command::new(&java).arg("-fullversion").output();
        let answer = answer.map_err(|error| format!("cannot run {}: {error}", java.display()))?;
        let text = String::from_utf8_lossy(&answer.stderr);
        let version =
            text.split(['"', '+']).nth(1).ok_or_else(|| format!("{} names no version: {text}", java.display()))?;
        Ok(Jdk { version: version.into(), home })
    }

    /// As in 17.
    pub fn release(&self) -> u32 {
        let version = self.version.strip_prefix("1.").unwrap_or(&self.version);
        version.split(['.', '-']).next().and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    /// A command whose behaviour does not depend on the user's locale, time zone or Java options.
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        command.env("JAVA_HOME", &self.home).env("LC_ALL", "C.UTF-8").env("TZ", "UTC");
        // The user's own cache is neither read nor filled.
        command.env("XDG_CACHE_HOME", concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tmp/cache"));
        command.env("RJVM_SHARED_CACHE", concat!(env!("CARGO_MANIFEST_DIR"), "/../../target/tmp/no-shared-cache"));
        for variable in ["CLASSPATH", "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS", "_JAVA_OPTIONS"] {
            command.env_remove(variable);
        }
        command
    }
}
