//! Recognising a JDK's folder and its release, before the VM starts.

use std::path::{Path, PathBuf};

use crate::classfile::{ClassFile, Constant, ParseOptions, mutf8};
use crate::classpath::{BootClassPath, Jimage};
use crate::release::{Feature, Release};

pub struct Installation {
    /// What `java.home` will be: absolute, and free of symbolic links. In a JDK 8 that is the folder `jre`.
    pub home: PathBuf,
    pub release: Release,
    /// With the build, as in `17.0.2+8-86`.
    pub runtime_version: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Unusable {
    #[error("is not a JDK: {0}")]
    NotAJdk(String),
    #[error("is Java {0}, which rjvm does not support")]
    Unsupported(String),
}

impl Installation {
    pub fn open(folder: &Path) -> Result<Installation, Unusable> {
        let folder = folder.canonicalize().map_err(|error| Unusable::NotAJdk(error.to_string()))?;
        let runtime_version = find_version(&folder)?;
        let release = Release::from_version(&runtime_version).filter(|&release| release >= Release::OLDEST);
        let release = release.ok_or_else(|| Unusable::Unsupported(runtime_version.clone()))?;

        let jre = folder.join("jre");
        let home = if !release.has(Feature::FlatHome) && jre.is_dir() { jre } else { folder };
        let natives = Path::new(&release.library_folder()).join("libjava.so");
        for file in [Path::new(release.classes_file()), &natives] {
            if !home.join(file).is_file() {
                return Err(Unusable::NotAJdk(format!("it has no {}", file.display())));
            }
        }
        Ok(Installation { home, release, runtime_version })
    }

    /// The text that `jlink --add-options` has put in the image, if any.
    pub fn built_in_options(&self) -> Option<Vec<u8>> {
        const MODULE: &[u8] = b"java.base";
        const RESOURCE: &[u8] = b"jdk/internal/vm/options";
        Jimage::has_resource(&self.home.join(self.release.classes_file()), MODULE, RESOURCE).then_some(())?;
        Some(BootClassPath::open(&self.home).ok()?.read_resource(MODULE, RESOURCE)?.into_owned())
    }
}

/// Asks the `release` file. Some builds have none, and then the classes tell.
fn find_version(folder: &Path) -> Result<String, Unusable> {
    match std::fs::read_to_string(folder.join("release")) {
        Ok(text) => {
            let version = release_field(&text, "JAVA_RUNTIME_VERSION").or_else(|| release_field(&text, "JAVA_VERSION"));
            version.map(String::from).ok_or_else(|| Unusable::NotAJdk("its `release` file has no JAVA_VERSION".into()))
        }
        Err(error) => version_of_image(folder).or_else(|| version_of_jars(folder)).ok_or_else(|| {
            Unusable::NotAJdk(format!("it has no class library, and its `release` file cannot be read: {error}"))
        }),
    }
}

/// The constant that the library itself reports as `java.runtime.version`.
fn version_of_image(home: &Path) -> Option<String> {
    let image = BootClassPath::open(home).ok()?;
    let (bytes, _) = image.find_in_module(b"java.base", b"java/lang/VersionProps").ok()??;
    let options = ParseOptions { trusted: false, newest_major: u16::MAX, preview: false, name: None };
    let file = ClassFile::parse(bytes, options).ok()?;
    // The name is in lower case in older releases.
    let field = file.fields().find(|field| field.name().eq_ignore_ascii_case(b"java_runtime_version"))?;
    match field.constant_value()? {
        Constant::String(version) => Some(mutf8::to_string(version).into_owned()),
        _ => None,
    }
}

/// JDK 8 is the only release with both `rt.jar` and `tzdb.dat`.
fn version_of_jars(folder: &Path) -> Option<String> {
    let home = [folder.join("jre"), folder.to_owned()].into_iter().find(|home| home.join("lib/rt.jar").is_file())?;
    Some(if home.join("lib/tzdb.dat").exists() { "1.8.0" } else { "1.7 or older" }.into())
}

/// A value in the text of a `release` file.
fn release_field<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    text.lines().find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.trim().trim_matches('"')))
}
