//! Which JDK release the VM runs on, and what differs between releases.
//!
//! The rest of `jdk` is written for JDK 17. Differences are found by probing the JDK's classes, and natives are bound by
//! name and descriptor, so the release's number decides almost nothing.

mod installation;
pub mod internal_accessors;
pub mod only_8;
mod probes;
pub mod since_21;
mod thread_snapshot;

pub use installation::{Installation, Unusable, release_field};
pub use probes::*;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release(u16);

impl Release {
    pub const SUPPORTED: [Release; 4] = [Release(8), Release(17), Release(21), Release(25)];

    /// The supported releases as a message lists them: `8, 17, 21 or 25`.
    pub fn supported_list() -> String {
        let [older @ .., newest] = Release::SUPPORTED.map(|release| release.0.to_string());
        format!("{} or {newest}", older.join(", "))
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

    fn reflects_through_handles(self) -> bool {
        self.0 > 17
    }

    pub fn has_modules(self) -> bool {
        self.0 > 8
    }

    /// Where the JDK's native libraries lie in its home.
    pub fn library_folder(self) -> String {
        if self.has_modules() {
            "lib".into()
        } else {
            format!("lib/{}", std::env::consts::ARCH.replace("x86_64", "amd64"))
        }
    }

    /// The version of the interface through which `libmanagement` reaches its VM.
    pub fn management_version(self) -> i32 {
        match self.0 {
            8 => 0x2001_0203,
            17 => 0x2003_0000,
            _ => 0x2004_0000,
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
        let releases = ["17.0.2", "1.8.0_402", "25-ea", "new"].map(Release::from_version);
        assert_eq!(releases, [Some(Release(17)), Some(Release(8)), Some(Release(25)), None]);
    }
}
