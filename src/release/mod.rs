//! Which release of the JDK the VM runs on, and how the releases differ.
//!
//! The rest of the VM is written with the names of JDK 17, and compares no release numbers. It learns of a difference in
//! one of four ways:
//!
//! - Where the class library shows the difference, the code looks for the field or method. That is the first choice,
//!   because it also holds for releases and backports that nobody has tried.
//! - Behaviour that the library does not show is a named [`Feature`].
//! - A class or a native method with another name is a row in [`names`], and a field that is missing is one in [`fields`].
//! - A native method that only some releases have is declared with its [`Releases`], beside the others of its class.
//!
//! This module must know nothing of class files or of the running VM. The release is set once, before
//! any class is loaded.

mod features;
pub mod fields;
pub mod names;

use std::fmt;
use std::io::Write;
use std::sync::OnceLock;

pub use features::Feature;

/// A feature release of the JDK, such as 17.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Release(u16);

static CURRENT: OnceLock<Release> = OnceLock::new();

/// The release that the VM runs on.
#[inline]
pub fn current() -> Release {
    *CURRENT.get().expect("the VM is not started")
}

/// Only the first call has an effect: a process starts one VM.
pub fn set_current(release: Release) {
    CURRENT.get_or_init(|| release);
}

/// Whether the release that the VM runs on has `feature`.
#[inline]
pub fn has(feature: Feature) -> bool {
    current().has(feature)
}

/// Ends the process, because the class library lacks something without which the VM cannot go on.
pub fn refuse(missing: impl fmt::Display) -> ! {
    let (release, tested) = (current(), Release::tested_list());
    let message = format!(
        "Error: rjvm needs {missing}, which this JDK of Java {release} lacks. It is tested with OpenJDK {tested}.\n"
    );
    // A closed standard error leaves nobody to tell.
    let _ = std::io::stderr().write_all(message.as_bytes());
    std::process::exit(1)
}

impl Release {
    /// The releases that the project's tests run on, oldest first.
    pub const TESTED: [Release; 5] = [Release(8), Release(11), Release(17), Release(21), Release(25)];

    /// No earlier release is tried.
    pub const OLDEST: Release = Release(8);

    /// What a release's number is short of the major version of its class files.
    const CLASS_FILE_OFFSET: u16 = 44;

    /// The tested releases as a message lists them: `8, 11, 17, 21 or 25`.
    pub fn tested_list() -> String {
        let [older @ .., newest] = Release::TESTED.map(|release| release.to_string());
        format!("{} or {newest}", older.join(", "))
    }

    /// Reads a version such as `17.0.2`, `25-ea` or `1.8.0_402`.
    pub fn from_version(version: &str) -> Option<Release> {
        let version = version.strip_prefix("1.").unwrap_or(version);
        version.split(|letter: char| !letter.is_ascii_digit()).next()?.parse().ok().map(Release)
    }

    /// The release whose own class files have this major version.
    pub fn from_class_file_version(major: u16) -> Release {
        Release(major.saturating_sub(Release::CLASS_FILE_OFFSET))
    }

    pub fn is_tested(self) -> bool {
        Release::TESTED.contains(&self)
    }

    pub fn number(self) -> u16 {
        self.0
    }

    #[inline]
    pub fn has(self, feature: Feature) -> bool {
        feature.releases().contains(self)
    }

    /// The file in the JDK's home that holds its classes, or most of them.
    pub fn classes_file(self) -> &'static str {
        if self.has(Feature::Modules) { "lib/modules" } else { "lib/rt.jar" }
    }

    /// Where the JDK's native libraries lie in its home.
    pub fn library_folder(self) -> String {
        if self.has(Feature::FlatHome) {
            "lib".into()
        } else {
            format!("lib/{}", std::env::consts::ARCH.replace("x86_64", "amd64"))
        }
    }

    /// The version of the `JVM_*` functions, which `libjava` checks up to JDK 11.
    pub fn interface_version(self) -> i32 {
        match self.0 {
            ..=8 => 4,
            9 | 10 => 5,
            11.. => 6,
        }
    }

    /// The version of JVMTI. From 11 on it is named after the release, except in 12.
    pub fn tool_interface_version(self) -> i32 {
        match self.0 {
            ..=8 => 0x3001_0203,
            9 | 10 => 0x3009_0000,
            11 | 12 => 0x300b_0000,
            13.. => 0x3000_0000 | i32::from(self.0) << 16,
        }
    }

    /// How many entries JNI's table of functions has.
    pub fn jni_table_length(self) -> i32 {
        match self.0 {
            ..=8 => 233,
            9..=18 => 234,
            19..=23 => 235,
            24.. => 236,
        }
    }

    /// The version of the interface through which `libmanagement` reaches its VM.
    pub fn management_version(self) -> i32 {
        match self.0 {
            ..=9 => 0x2001_0203,
            10..=13 => 0x2002_0000,
            14..=20 => 0x2003_0000,
            21.. => 0x2004_0000,
        }
    }
}

impl fmt::Display for Release {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(formatter)
    }
}

/// A range of releases. Both ends belong to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Releases {
    first: u16,
    last: u16,
}

impl Releases {
    pub const ALL: Releases = between(0, u16::MAX);

    #[inline]
    pub const fn contains(self, release: Release) -> bool {
        self.first <= release.0 && release.0 <= self.last
    }

    /// Whether the VM runs on one of these.
    #[inline]
    pub fn apply(self) -> bool {
        self.contains(current())
    }
}

pub const fn between(first: u16, last: u16) -> Releases {
    assert!(first <= last);
    Releases { first, last }
}

pub const fn since(first: u16) -> Releases {
    between(first, u16::MAX)
}

pub const fn until(last: u16) -> Releases {
    between(0, last)
}

#[cfg(test)]
mod tests {
    use super::{Release, between, since, until};

    #[test]
    fn reads_old_and_new_version_strings() {
        let releases = ["17.0.2", "1.8.0_402", "25-ea", "new"].map(Release::from_version);
        assert_eq!(releases, [Some(Release(17)), Some(Release(8)), Some(Release(25)), None]);
    }

    #[test]
    fn a_range_includes_both_of_its_ends() {
        let members = |range: super::Releases| Vec::from_iter((8..=13).filter(|&it| range.contains(Release(it))));
        assert_eq!(members(between(9, 11)), [9, 10, 11]);
        assert_eq!(members(since(12)), [12, 13]);
        assert_eq!(members(until(9)), [8, 9]);
    }
}
