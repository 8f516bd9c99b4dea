//! Tests of the collector against a mock runtime.

mod cycles;
mod graphs;
mod scenarios;
mod world;

/// Runs `body` in a process of its own, because a process has only one heap.
fn isolated(body: impl FnOnce()) {
    const MARKER: &str = "RJVM_ISOLATED_TEST";
    if std::env::var_os(MARKER).is_some() {
        return body();
    }
    let mut child = std::process::Command::new(std::env::current_exe().unwrap());
    // The harness names each test's thread after the test.
    let output = child.args(["--exact", std::thread::current().name().unwrap()]).env(MARKER, "").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(report.contains("1 passed"), "{}\n{report}{}", output.status, String::from_utf8_lossy(&output.stderr));
}
