//! Which JDK release the VM runs on. Whatever differs between releases is decided here.

use std::path::Path;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Release(u16);

impl Release {
    const SUPPORTED: Release = Release(17);

    /// Reads the `release` file of a JDK, and refuses one whose class library the VM cannot serve.
    pub fn of(java_home: &Path) -> Result<Release, String> {
        let path = java_home.join("release");
        let text =
            std::fs::read_to_string(&path).map_err(|error| format!("cannot read {}: {error}", path.display()))?;
        match Release::parse(&text) {
            Some(Release::SUPPORTED) => Ok(Release::SUPPORTED),
            Some(Release(other)) => Err(format!(
                "{} is JDK {other}, but rjvm needs OpenJDK {}: choose one with --java-home or JAVA_HOME",
                java_home.display(),
                Release::SUPPORTED.0
            )),
            None => Err(format!("{} names no JAVA_VERSION", path.display())),
        }
    }

    fn parse(text: &str) -> Option<Release> {
        let version = text.lines().find_map(|line| line.strip_prefix("JAVA_VERSION="))?.trim_matches('"');
        let version = version.strip_prefix("1.").unwrap_or(version);
        version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok().map(Release)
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
