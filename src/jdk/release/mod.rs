//! Which JDK release the VM runs on, and what differs between releases.
//!
//! The rest of `jdk` is written for JDK 17. Differences are found by probing the JDK's classes, and natives are bound by
//! name and descriptor, so the release's number decides almost nothing.

mod probes;
pub mod since_21;

use std::path::Path;

pub use probes::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release(u16);

impl Release {
    pub const SUPPORTED: [Release; 3] = [Release(17), Release(21), Release(25)];

    /// The supported releases as a message lists them: `17, 21 or 25`.
    pub fn supported_list() -> String {
        let [older @ .., newest] = Release::SUPPORTED.map(|release| release.0.to_string());
        format!("{} or {newest}", older.join(", "))
    }

    /// Reads the `release` file of a JDK, and refuses one whose class library the VM cannot serve.
    pub fn of(java_home: &Path) -> Result<Release, String> {
        let path = java_home.join("release");
        let text =
            std::fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        match Release::parse(&text) {
            Some(release) if Release::SUPPORTED.contains(&release) => Ok(release),
            Some(Release(other)) => Err(format!(
                "{} is JDK {other}, but rjvm needs OpenJDK {}: choose one with --java-home or JAVA_HOME",
                java_home.display(),
                Release::supported_list()
            )),
            None => Err(format!("{} names no JAVA_VERSION", path.display())),
        }
    }

    fn parse(text: &str) -> Option<Release> {
        Release::from_version(text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"'))
    }

    /// Reads a version such as `17.0.2`, `25-ea` or `1.8.0_402`.
    pub fn from_version(version: &str) -> Option<Release> {
        let version = version.strip_prefix("1.").unwrap_or(version);
        version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok().map(Release)
    }

    /// The module and class that compile and run a source file.
    pub fn source_launcher(self) -> &'static str {
        if self.0 > 21 {
            "jdk.compiler/com.sun.tools.javac.launcher.SourceLauncher"
        } else {
            "jdk.compiler/com.sun.tools.javac.launcher.Main"
        }
    }

    /// The feature number, such as 17.
    pub fn feature(self) -> u16 {
        self.0
    }
}

#[cfg(test)]
mod tests {
    use super::Release;

    #[test]
    fn reads_old_and_new_version_strings() {
        assert_eq!(Release::parse("OS=\"Linux\"\nJAVA_VERSION=\"17.0.2\"\n"), Some(Release(17)));
        assert_eq!(Release::parse("JAVA_VERSION=\"1.8.0_402\""), Some(Release(8)));
        assert_eq!(Release::parse("JAVA_VERSION=\"25-ea\""), Some(Release(25)));
        assert_eq!(Release::parse("JAVA_VERSION_DATE=\"2024-01-16\""), None);
    }
}
