//! Snapshots of the optimised IR of the methods in `Passes.java`, a file for each pass. The IR is checked after every
//! pass on the way. `INSTA_UPDATE=always` rewrites them for review.

use std::collections::BTreeMap;
use std::path::Path;

use rjvm_driver::{Jdk, rjvm_under_test};

/// Numbers values and blocks by their first appearance, so that a snapshot changes only with the shape of the graph.
fn renumber(graph: &str) -> String {
    let mut seen: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    let mut text = String::new();
    for piece in graph.split_inclusive(|c: char| !c.is_alphanumeric()) {
        let word = piece.trim_end_matches(|c: char| !c.is_alphanumeric());
        let prefix = word.trim_end_matches(|c: char| c.is_ascii_digit());
        if prefix == word || !matches!(prefix, "v" | "b" | "object") {
            text += piece;
            continue;
        }
        let names = seen.entry(prefix).or_default();
        let number = names.iter().position(|name| *name == word).unwrap_or_else(|| {
            names.push(word);
            names.len() - 1
        });
        text += &format!("{prefix}{number}{}", &piece[word.len()..]);
    }
    text
}

/// Drops the estimate in `b1: frequency 0.50, from b0`.
fn without_frequency(line: &str) -> String {
    match line.split_once(" frequency ").and_then(|(block, rest)| Some((block, rest.split_once(',')?.1))) {
        Some((block, predecessors)) => format!("{block}{predecessors}\n"),
        None => format!("{line}\n"),
    }
}

#[test]
fn each_pass_fires_where_it_should_and_nowhere_else() {
    let (jdk, classes) = (Jdk::find().unwrap(), tempfile::tempdir().unwrap());
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime-tests/passes/fixtures/Passes.java");
    assert!(jdk.command(jdk.tool("javac")).arg("-d").arg(classes.path()).arg(source).status().unwrap().success());
    let mut rjvm = jdk.command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
    rjvm.args(["-Xshare:off", "-Xbatch", "-XX:+VerifyIR", "-XX:+PrintIR", "-XX:CompileOnly=Passes::", "-cp"]);
    let output = rjvm.arg(classes.path()).arg("Passes").output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));

    let printed = String::from_utf8(output.stdout).unwrap();
    let graphs = printed.split("IR of Passes::").skip(1).filter_map(|listing| listing.split_once('\n'));
    let mut passes: BTreeMap<&str, String> = BTreeMap::new();
    for (method, graph) in graphs.filter(|(method, _)| !method.contains('@')).collect::<BTreeMap<_, _>>() {
        let pass = method.split(char::is_uppercase).next().unwrap();
        let graph: String = graph.lines().map(without_frequency).collect();
        *passes.entry(pass).or_default() += &format!("{method}\n{}", renumber(&graph));
    }
    assert_eq!(passes.len(), 14, "{:?}", passes.keys());
    for (pass, graphs) in passes {
        insta::with_settings!({ omit_expression => true, prepend_module_to_snapshot => false }, {
            insta::assert_snapshot!(pass, graphs);
        });
    }
}
