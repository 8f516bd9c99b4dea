//! What the targets share.

use std::path::{Path, PathBuf};

use libfuzzer_sys::fuzzer_mutate;

pub fn java_home() -> PathBuf {
    std::env::var_os("JAVA_HOME").expect("JAVA_HOME must name a JDK").into()
}

/// Where `fuzz/run` puts the classes that the corpus starts from.
pub fn seeds() -> &'static Path {
    Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/seeds"))
}

/// Mostly changes one method in place, because few changes elsewhere get past the parser. Returns the new size.
pub fn mutate_code(data: &mut [u8], size: usize, max_size: usize, seed: u32) -> usize {
    const MAJOR_VERSION: usize = 7;
    let ranges = rjvm::fuzz::code_ranges(&data[..size]);
    let (strategy, choice) = (seed % 32, seed as usize / 32);
    match strategy {
        _ if ranges.is_empty() => return fuzzer_mutate(data, size, max_size),
        0..4 => return fuzzer_mutate(data, size, max_size),
        // These two versions are verified by inference.
        4 => data[MAJOR_VERSION] = 49 + (choice % 2) as u8,
        _ => {
            let range = ranges[choice % ranges.len()].clone();
            fuzzer_mutate(&mut data[range.clone()], range.len(), range.len());
        }
    }
    size
}
