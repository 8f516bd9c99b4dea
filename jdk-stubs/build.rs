//! Gives the library the name that the JDK's libraries ask for, and keeps it mapped: daemon threads outlive `dlclose`.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-link-arg-cdylib=-Wl,-soname,libjvm.so,-z,nodelete");
    // The cache tells builds apart by it.
    println!("cargo::rustc-link-arg-cdylib=-Wl,--build-id");
}
