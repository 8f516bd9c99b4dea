//! A full code space makes room at the cost of cold code, and compiling goes on.

use std::collections::BTreeSet;

use rjvm_driver::{Jdk, rjvm_under_test};

#[test]
fn cold_code_makes_way_and_hot_code_stays() {
    let (jdk, classes) = (Jdk::find().unwrap(), tempfile::tempdir().unwrap());
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/runtime-tests/code-space/fixtures/ManyMethods.java");
    assert!(jdk.command(jdk.tool("javac")).arg("-d").arg(classes.path()).arg(source).status().unwrap().success());
    let run = |options: &[&str]| {
        let mut rjvm = jdk.command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
        let output =
            rjvm.args(options).args(["-Xshare:off", "-cp"]).arg(classes.path()).arg("ManyMethods").output().unwrap();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let [expected, _] = run(&["-Xint"]);
    let [log, statistics] = run(&["-XX:ReservedCodeCacheSize=1m", "-Xbatch", "-XX:+PrintCompilation", "--stats"]);

    assert!(expected.starts_with("sum ") && log.contains(&expected), "{expected}");
    assert!(statistics.contains("evictions of cold code"), "{statistics}");
    let names = log.lines().filter_map(|line| line.split_whitespace().nth(1));
    let compiled: Vec<&str> =
        names.filter(|name| name.starts_with("ManyMethods$Work") && name.ends_with("Int")).collect();
    let (copies, original): (Vec<&str>, Vec<&str>) = compiled.iter().partition(|name| name.contains('/'));
    // A copy whose compilation finds the space full is not hot for long enough to ask again.
    assert!(copies.iter().collect::<BTreeSet<_>>().len() > 390, "{log}");
    assert_eq!(original.len(), 1, "{log}");
}

#[test]
fn a_small_container_is_spared_a_compilation_that_it_has_no_memory_for() {
    let (jdk, classes) = (Jdk::find().unwrap(), tempfile::tempdir().unwrap());
    let source = format!(
        "public class Huge {{
            static int[] cells = new int[64];
            static int mix(int x) {{ {} return x; }}
            static int small(int x) {{ return x + 1; }}
            public static void main(String[] args) {{
                int x = 1;
                for (int i = 0; i < 1300; i++) x = cells[i & 63] = mix(small(x));
                System.err.println(x);
            }}
        }}",
        "x = x * 31 + cells[x & 63];".repeat(4000)
    );
    std::fs::write(classes.path().join("Huge.java"), source).unwrap();
    assert!(jdk.command(jdk.tool("javac")).arg("Huge.java").current_dir(&classes).status().unwrap().success());
    let run = |memory: &str| {
        let mut rjvm = jdk.command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
        rjvm.args([memory, "-XX:-ProgramCache", "-Xbatch", "-XX:+PrintCompilation", "Huge"]).current_dir(&classes);
        let output = rjvm.output().unwrap();
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap())
    };
    let ([large, expected], [small, result]) = (run("-XX:MaxRAM=4g"), run("-XX:MaxRAM=64m"));
    assert_eq!(result, expected);
    assert!(large.contains("Huge::mix  (") && small.contains("Huge::small  ("), "{large}{small}");
    assert!(small.contains("Huge::mix  stays interpreted: its graph is too large"), "{small}");
}
