//! A draft gives way to full code if it stays hot, in this run or in a later one.

use std::fs;

use rjvm_driver::{Jdk, rjvm_under_test};

#[test]
fn a_draft_is_replaced_only_if_it_stays_hot() {
    let (jdk, folder) = (Jdk::find().unwrap(), tempfile::tempdir().unwrap());
    fs::write(folder.path().join("Drafted.java"), include_str!("fixtures/Drafted.java")).unwrap();
    let mut javac = jdk.command(jdk.tool("javac"));
    assert!(javac.current_dir(&folder).args(["-J-XX:TieredStopAtLevel=1", "Drafted.java"]).status().unwrap().success());
    let printed = |options: &str| {
        let mut rjvm = jdk.command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
        rjvm.current_dir(&folder).env("XDG_CACHE_HOME", folder.path().join("cache"));
        let outcome = rjvm.args(options.split(' ')).args(["-cp", ".", "Drafted"]).output().unwrap();
        assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
        String::from_utf8(outcome.stdout).unwrap()
    };
    // What became of `called` and of `looping`, in order.
    let histories = |sizes: &str| {
        let log = printed(&format!("-Xbatch -XX:+StressDrafts -XX:+PrintCompilation {sizes}"));
        assert_eq!(log.lines().find(|line| !line.contains("::")), printed(&format!("-Xint {sizes}")).lines().next());
        let kind = |line: &str| {
            let marks = [("from the cache", "restored"), (" @ ", "loop"), ("draft", "draft")];
            marks.into_iter().find(|(mark, _)| line.contains(mark)).map_or("full", |(_, kind)| kind)
        };
        ["Drafted::called", "Drafted::looping"]
            .map(|method| Vec::from_iter(log.lines().filter(|line| line.contains(method)).map(kind)).join(" "))
    };
    assert_eq!(histories("-Dcalls=1100 -Drehearsals=1100 -Diterations=1"), ["draft", "draft"]);
    assert_eq!(histories("-Dcalls=50000 -Diterations=100000"), ["restored full", "restored full loop"]);
    assert_eq!(histories("-Dcalls=50000 -Diterations=1"), ["restored", "restored"]);
}
