//! Makes the executable stand in for `libjvm.so`, so that the JDK's native libraries bind to it.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    // The cache tells builds apart by it.
    println!("cargo::rustc-link-arg=-Wl,--build-id");
    for targets in ["bins", "benches"] {
        println!("cargo::rustc-link-arg-{targets}=-Wl,-soname,libjvm.so");
        for prefix in ["JVM_", "JNI_", "jio_"] {
            println!("cargo::rustc-link-arg-{targets}=-Wl,--export-dynamic-symbol={prefix}*");
        }
    }
}
