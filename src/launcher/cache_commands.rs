//! `--cache-info`, `--cache-clear` and `--cache-fill`.

use std::collections::BTreeMap;
use std::{fs, io};

use super::error::LaunchError;
use crate::cache::{self, Folder};

fn folder(options: cache::Options) -> Result<Folder, LaunchError> {
    options.writable_folder().ok_or(LaunchError::NoCacheFolder)
}

fn failure(folder: &Folder, cause: io::Error) -> LaunchError {
    LaunchError::CacheFolder { path: folder.path().to_owned(), cause }
}

fn amount(sizes: &[u64]) -> String {
    let plural = if sizes.len() == 1 { "" } else { "s" };
    format!("{} file{plural}, {} KB", sizes.len(), sizes.iter().sum::<u64>() >> 10)
}

/// Refuses `--cache-fill` if it could save nothing, since an image would then be slow for no visible reason.
pub fn check_filling(options: cache::Options) -> Result<(), LaunchError> {
    if !options.is_filling {
        return Ok(());
    }
    if options.is_off {
        let reason =
            "-Xshare:off, a native agent or an option that replaces classes of the JDK turns the cache off".into();
        return Err(LaunchError::BadOption { option: "--cache-fill".into(), reason });
    }
    let folder = folder(options)?;
    folder.prepare().map_err(|cause| failure(&folder, cause))
}

pub fn describe(options: cache::Options) -> Result<String, LaunchError> {
    let (own, shared) = (options.writable_folder(), Folder::shared());
    let mut text = String::new();
    if let Some(own) = &own {
        let limit = options.limit.unwrap_or(cache::DEFAULT_LIMIT) >> 10;
        text += &format!("Folder: {}\nLimit: {limit} KB\n{}", own.path().display(), contents(own)?);
    }
    if shared.path().exists() && own.is_none_or(|own| own.path() != shared.path()) {
        text += &format!("Shared folder: {}\n{}", shared.path().display(), contents(&shared)?);
    }
    if text.is_empty() { Err(LaunchError::NoCacheFolder) } else { Ok(text) }
}

fn contents(folder: &Folder) -> Result<String, LaunchError> {
    if let Some(cause) = folder.check().err().filter(|cause| cause.kind() != io::ErrorKind::NotFound) {
        return Ok(format!("It is not used: {cause}\n"));
    }
    let mut kinds = BTreeMap::<String, Vec<u64>>::new();
    for entry in folder.entries().map_err(|cause| failure(folder, cause))? {
        let kind = entry.path.extension().unwrap_or_default().to_string_lossy();
        let kind = if kind.parse::<u32>().is_ok() { "unfinished".into() } else { kind.into_owned() };
        kinds.entry(kind).or_default().push(entry.size);
    }
    let mut text = format!("Used: {}\n", amount(&kinds.values().flatten().copied().collect::<Vec<_>>()));
    text.extend(kinds.iter().map(|(kind, sizes)| format!("  {kind}: {}\n", amount(sizes))));
    Ok(text)
}

pub fn clear(options: cache::Options) -> Result<String, LaunchError> {
    let folder = folder(options)?;
    let mut removed = Vec::new();
    for entry in folder.entries().map_err(|cause| failure(&folder, cause))? {
        match fs::remove_file(&entry.path) {
            Ok(()) => removed.push(entry.size),
            // Another process got there first.
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => {}
            Err(cause) => return Err(failure(&folder, cause)),
        }
    }
    Ok(format!("Removed {} from {}\n", amount(&removed), folder.path().display()))
}
