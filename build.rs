//! Tells the linker what the executable needs: to stand in for `libjvm.so`, so that the JDK's native libraries bind to
//! it, and to have the functions that every start runs side by side.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// Written by `scripts/order-functions`.
const ORDER: &str = "start-up-functions.txt";

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rerun-if-changed={ORDER}");
    // The cache tells builds apart by it.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    for targets in ["bins", "benches"] {
        println!("cargo::rustc-link-arg-{targets}=-Wl,-soname,libjvm.so");
        for prefix in ["JVM_", "JNI_", "jio_"] {
            println!("cargo::rustc-link-arg-{targets}=-Wl,--export-dynamic-symbol={prefix}*");
        }
    }

    let folder = PathBuf::from(env::var_os("OUT_DIR").expect("Cargo sets it"));
    let script = folder.join("order.ld");
    let order = fs::read_to_string(ORDER).expect("the list is part of the package");
    fs::write(&script, linker_script(&order)).expect("Cargo's folder is writable");
    let argument = format!("-T{}", script.display());
    if linker_accepts(&argument, &folder) {
        println!("cargo::rustc-link-arg-bins={argument}");
    }
}

/// A script that puts the listed functions together, group by group, beside the C library's start-up code.
///
/// Linux maps at least 64 KB of a file at each page fault, so functions that are scattered over the executable make most of it
/// resident. A name that matches nothing is passed over, so a list that is out of date costs only some memory.
fn linker_script(order: &str) -> String {
    let mut script = String::from("SECTIONS {\n  .text.start : {\n    *(.text)\n");
    for group in order.split("\n\n").filter(|group| !group.starts_with('#')) {
        // A generic function has one name for all its instances, and no start runs those of the code generator.
        script += "    EXCLUDE_FILE(*cranelift_* *regalloc2*) *(\n";
        for name in group.lines() {
            script += &format!("      .text.{name} .text.unlikely.{name}\n");
        }
        script += "    )\n";
    }
    script + "  }\n} INSERT AFTER .plt;\n"
}

/// Whether an empty program can be linked with the argument. GNU ld and LLD read the script, but mold and gold do not.
fn linker_accepts(argument: &str, folder: &Path) -> bool {
    let variable = |name| env::var(name).unwrap_or_default();
    let source = folder.join("empty.rs");
    let mut rustc = Command::new(variable("RUSTC"));
    rustc.arg(&source).arg("--out-dir").arg(folder).args(["--target", &variable("TARGET")]);
    rustc.args(variable("CARGO_ENCODED_RUSTFLAGS").split('\x1f').filter(|flag| !flag.is_empty()));
    rustc.args(env::var("RUSTC_LINKER").map(|linker| format!("-Clinker={linker}")));
    rustc.arg(format!("-Clink-arg={argument}"));
    fs::write(&source, "fn main() {}").is_ok() && rustc.output().is_ok_and(|outcome| outcome.status.success())
}
