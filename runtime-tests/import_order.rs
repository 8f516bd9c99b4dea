//! Holds the import order: a top-level module names only those before it. Calls the other way go through
//! `src/hooks.rs`, which may name any module and which any module may name.
//!
//! It also holds that the compiler reaches the running program only through `jit::vm`, which records what it learns.

use std::fs;
use std::path::{Path, PathBuf};

const ORDER: &[&str] = &[
    "events",
    "arch",
    "locale",
    "cache",
    "release",
    "classfile",
    "classpath",
    "verify",
    "sync",
    "heap",
    "thread",
    "class",
    "code",
    "interpreter",
    "jit",
    "jni",
    "logging",
    "startup",
    "jdk",
    "jvmti",
    "diagnostics",
    "recorder",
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

/// The code of a folder or a file, without its comments.
fn code_in(path: &str) -> String {
    let files = rust_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join(path));
    let text: String = files.iter().map(|file| fs::read_to_string(file).unwrap()).collect();
    text.lines().filter(|line| !line.trim_start().starts_with("//")).flat_map(|line| [line, "\n"]).collect()
}

/// The names of the methods in `code` that other files can call.
fn visible_methods(code: &str) -> Vec<&str> {
    let declarations = code.lines().filter(|line| line.starts_with("    pub"));
    declarations.filter_map(|line| line.split_once(" fn ")).map(|(_, rest)| first_name(rest)).collect()
}

#[test]
fn the_stages_of_a_class_name_only_earlier_ones() {
    const STAGES: [&str; 4] = ["model", "load", "link", "resolve"];
    let code = STAGES.map(|stage| code_in(&format!("src/class/{stage}")));
    let mut faults = Vec::new();
    for (position, stage) in STAGES.into_iter().enumerate() {
        let allowed = |name: &&str| STAGES[..position].contains(name) || *name == "events";
        let named = code[position].split("crate::class::").skip(1).map(first_name);
        faults.extend(named.filter(|name| !allowed(name)).map(|name| format!("{stage} names {name}")));

        // A later stage may add a method to a type of the model, and calling that needs no import.
        let known: Vec<&str> = code[..=position].iter().flat_map(|code| visible_methods(code)).collect();
        for method in code[position + 1..].iter().flat_map(|code| visible_methods(code)) {
            if !known.contains(&method) && code[position].contains(&format!(".{method}(thread")) {
                faults.push(format!("{stage} calls {method}"));
            }
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

#[test]
fn there_are_at_most_twelve_hooks() {
    let code = code_in("src/hooks.rs");
    let items = code.lines().filter(|line| line.starts_with("pub "));
    assert!(items.map(|item| 1 + item.matches(',').count()).sum::<usize>() <= 12);
}

#[test]
fn the_compiler_names_nothing_that_could_tell_it_of_the_running_program() {
    // Plain data, the rules of arithmetic, the layout of objects, and what the cache's key says of the processor
    // and the JDK.
    const MODULES: [&str; 7] = ["events", "arch", "release", "classfile", "code", "heap", "jit"];
    const LIVE_NAMES: [&str; 12] = [
        "EngineOptions",
        "RegisterCode",
        "CompiledCode",
        "Ref",
        "RootCell",
        "History",
        "hooks",
        "link",
        "stack",
        "obsolete",
        "policy",
        "saved",
    ];
    let mut faults = Vec::new();
    for part in ["ir", "emit", "build", "opt"] {
        for file in rust_files(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/jit").join(part)) {
            let source = fs::read_to_string(&file).unwrap();
            let code = source.lines().filter(|line| !line.trim_start().starts_with("//"));
            let words = code.flat_map(|line| line.split(|it: char| !it.is_alphanumeric() && it != '_' && it != ':'));
            let mut names: Vec<String> = modules_named(&source);
            names.retain(|name| !MODULES.contains(&name.as_str()));
            // A lower-case name counts only as part of a path.
            let segments = words.filter(|it| it.contains("::") || it.starts_with(char::is_uppercase));
            names.extend(segments.flat_map(|it| it.split("::")).filter(|it| LIVE_NAMES.contains(it)).map(String::from));
            faults.extend(names.iter().map(|name| format!("{} names {name}", file.display())));
        }
    }
    assert!(faults.is_empty(), "{}", faults.join("\n"));
}

/// Rust can hide the encoding of references from all but the heap, but cannot show it to one file elsewhere.
#[test]
fn one_file_of_the_compiler_knows_how_references_are_stored() {
    let sources = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let mut files = rust_files(&sources);
    files.retain(|file| fs::read_to_string(file).unwrap().contains("access_constants"));
    files.sort();
    assert_eq!(files, ["heap/access/mod.rs", "heap/mod.rs", "jit/lower/references.rs"].map(|name| sources.join(name)));
}
