//! `--cache-info` and `--cache-clear`.

use std::collections::BTreeMap;
use std::{fs, io};

use super::error::LaunchError;
use crate::cache::{self, Folder};

fn folder() -> Result<Folder, LaunchError> {
    Folder::of_user().ok_or(LaunchError::NoCacheFolder)
}

fn failure(folder: &Folder, cause: io::Error) -> LaunchError {
    LaunchError::CacheFolder { path: folder.path().to_owned(), cause }
}

fn amount(sizes: &[u64]) -> String {
    let plural = if sizes.len() == 1 { "" } else { "s" };
    format!("{} file{plural}, {} KB", sizes.len(), sizes.iter().sum::<u64>() >> 10)
}

pub fn describe(options: cache::Options) -> Result<String, LaunchError> {
    let folder = folder()?;
    let mut text = format!("Folder: {}\n", folder.path().display());
    if folder.is_refused() {
        return Ok(text + "It is not used, because it is not a folder that only this user can write to.\n");
    }
    let mut kinds = BTreeMap::<String, Vec<u64>>::new();
    for entry in folder.entries().map_err(|cause| failure(&folder, cause))? {
        let kind = entry.path.extension().unwrap_or_default().to_string_lossy();
        let kind = if kind.parse::<u32>().is_ok() { "unfinished".into() } else { kind.into_owned() };
        kinds.entry(kind).or_default().push(entry.size);
    }
    text += &format!("Limit: {} KB\n", options.limit.unwrap_or(cache::DEFAULT_LIMIT) >> 10);
    text += &format!("Used: {}\n", amount(&kinds.values().flatten().copied().collect::<Vec<_>>()));
    text.extend(kinds.iter().map(|(kind, sizes)| format!("  {kind}: {}\n", amount(sizes))));
    Ok(text)
}

pub fn clear() -> Result<String, LaunchError> {
    let folder = folder()?;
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
