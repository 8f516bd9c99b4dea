//! Makes the target that boots a VM stand in for `libjvm.so`, as the `rjvm` executable does.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-bin=translator=-Wl,-soname,libjvm.so");
    for prefix in ["JVM_", "JNI_", "jio_"] {
        println!("cargo::rustc-link-arg-bin=translator=-Wl,--export-dynamic-symbol={prefix}*");
    }
}
