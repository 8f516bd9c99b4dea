//! Holds the import order: a top-level module names only those before it. Calls the other way go through
//! `src/hooks.rs`, which may name any module and which any module may name.

use std::fs;
use std::path::{Path, PathBuf};

const ORDER: &[&str] = &[
    "accounts",
    "arch",
    "cache",
    "classfile",
    "classpath",
    "verify",
    "heap",
    "thread",
    "class",
    "code",
    "interpreter",
    "jit",
    "jni",
    "jdk",
    "diagnostics",
    "launcher",
    "bench",
    "fuzz",
];
const OUTSIDE_THE_ORDER: &[&str] = &["hooks", "lib", "main"];

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(entries) => entries.flat_map(|entry| rust_files(&entry.unwrap().path())).collect(),
        Err(_) => {
            path.extension().filter(|extension| *extension == "rs").map(|_| path.to_owned()).into_iter().collect()
        }
    }
}

fn first_name(path: &str) -> &str {
    path.trim_start().split(|character: char| !character.is_alphanumeric() && character != '_').next().unwrap()
}

/// The first segments of the paths that start at `crate::`, those in a `crate::{a, b::{c}}` group included.
fn modules_named(source: &str) -> Vec<String> {
    let code = source.lines().filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n");
    let mut names = Vec::new();
    for path in code.split("crate::").skip(1) {
        let mut depth = 0;
        names.push(first_name(path));
        for (index, character) in path.char_indices() {
            depth += i32::from(character == '{') - i32::from(character == '}');
            match (depth, character) {
                (1, '{' | ',') => names.push(first_name(&path[index + 1..])),
                (..=0, _) => break,
                _ => {}
            }
        }
    }
    names.into_iter().filter(|name| !name.is_empty()).map(String::from).collect()
}

#[test]
fn grouped_imports_are_seen() {
    let source = "// crate::no\nuse crate::{a, b::{c, d},\n e};\nfn f() { crate::g::h(i, j) }";
    assert_eq!(modules_named(source), ["a", "b", "e", "g"]);
}

#[test]
fn modules_name_only_earlier_ones() {
    let position = |module: &str| ORDER.iter().position(|name| *name == module);
    let mut faults = Vec::new();
    for entry in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/src")).unwrap() {
        let path = entry.unwrap().path();
        let module = path.file_stem().unwrap().to_str().unwrap();
        if OUTSIDE_THE_ORDER.contains(&module) {
            continue;
        }
        assert!(position(module).is_some(), "{module} has no place in the order");
        for file in rust_files(&path) {
            let named = modules_named(&fs::read_to_string(&file).unwrap());
            let later = named.iter().filter(|name| position(name) > position(module));
            faults.extend(later.map(|name| format!("{} names {name}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}
