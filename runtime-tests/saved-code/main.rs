//! Compiled code from an earlier run is installed where it is right, and nowhere else.

mod drafts;

use std::fs;

use rjvm_driver::{Jdk, rjvm_under_test};
use tempfile::TempDir;

const SOURCE: &str = include_str!("fixtures/Subject.java");
const METHODS: [&str; 12] =
    ["inlined", "layout", "number", "box", "length", "same", "text", "type", "handle", "override", "late", "assertion"];

struct Program {
    jdk: Jdk,
    folder: TempDir,
}

struct Run {
    output: String,
    /// The methods that were installed from the cache.
    restored: Vec<String>,
}

impl Run {
    fn has_restored(&self, method: &str) -> bool {
        self.restored.contains(&format!("Subject::{method}"))
    }
}

impl Program {
    fn new() -> Program {
        let program = Program { jdk: Jdk::find().unwrap(), folder: tempfile::tempdir().unwrap() };
        program.compile(SOURCE);
        program
    }

    fn compile(&self, source: &str) {
        fs::write(self.folder.path().join("Subject.java"), source).unwrap();
        let mut javac = self.jdk.command(self.jdk.tool("javac"));
        assert!(javac.current_dir(&self.folder).args(["-d", "classes", "Subject.java"]).status().unwrap().success());
    }

    fn run(&self, cache: &TempDir, options: &[&str]) -> Run {
        let mut rjvm = self.jdk.command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
        rjvm.current_dir(&self.folder).env("XDG_CACHE_HOME", cache.path()).args(options);
        let outcome = rjvm.args(["-Xbatch", "-XX:+PrintCompilation", "-cp", "classes", "Subject"]).output().unwrap();
        assert!(outcome.status.success(), "{}", String::from_utf8_lossy(&outcome.stderr));
        let printed = String::from_utf8(outcome.stdout).unwrap();
        let (log, output): (Vec<&str>, Vec<&str>) = printed.lines().partition(|line| line.contains("::"));
        let restored = log.iter().filter(|line| line.contains("from the cache"));
        let restored = restored.map(|line| line.split_whitespace().nth(1).unwrap().into()).collect();
        Run { output: output.join("\n"), restored }
    }

    fn trained_cache(&self) -> (TempDir, Run) {
        let cache = tempfile::tempdir().unwrap();
        let run = self.run(&cache, &[]);
        (cache, run)
    }

    /// Runs with a change that should give another result, and that the saved code of `stale` cannot give.
    fn check_change(&self, (cache, before): (TempDir, Run), options: &[&str], stale: Option<&str>) {
        let (run, interpreted) = (self.run(&cache, options), self.run(&cache, &[options, &["-Xint"]].concat()));
        assert_eq!(run.output, interpreted.output, "{options:?}");
        assert_ne!(run.output, before.output, "{options:?}");
        assert!(stale.is_none_or(|method| !run.has_restored(method)), "{options:?}");
        assert!(!run.restored.is_empty(), "{options:?}");
    }
}

#[test]
fn a_second_run_installs_every_hot_method() {
    let program = Program::new();
    let (cache, first) = program.trained_cache();
    let second = program.run(&cache, &[]);
    assert_eq!((first.restored.len(), &first.output), (0, &second.output));
    assert_eq!(METHODS.into_iter().find(|method| !second.has_restored(method)), None);
    assert_eq!(second.restored.iter().filter(|method| *method == "Subject$Plugin::applyAsInt").count(), 2);
    assert!(program.run(&cache, &["-XX:-ProgramCache"]).restored.is_empty());
    assert_eq!(program.run(&cache, &["-XX:GCEvery=100"]).output, first.output);
}

#[test]
fn other_values_in_this_run_keep_out_the_code_that_folded_them() {
    let program = Program::new();
    for (option, stale) in [
        ("-Dnumber=8", Some("number")),
        ("-Dbox=8", Some("box")),
        ("-Dlength=8", Some("length")),
        ("-Dsame=true", Some("same")),
        ("-Dtext=true", Some("text")),
        ("-Dtype=true", Some("type")),
        ("-Dhandle=min", Some("handle")),
        ("-Doverride=true", Some("override")),
        ("-ea", Some("assertion")),
        // The class is initialised at its first use, and no sooner.
        ("-Dlate=2500", None),
        ("-Dplugin=1", None),
    ] {
        program.check_change(program.trained_cache(), &[option], stale);
    }
}

#[test]
fn a_changed_class_keeps_out_only_the_code_that_names_it() {
    let program = Program::new();
    let changes = [
        ("i + 3", "i + 4", "inlined", program.trained_cache()),
        ("/* more fields */ int first = 1", "int more = 70, first = 3", "layout", program.trained_cache()),
    ];
    for (old, new, stale, trained) in changes {
        program.compile(&SOURCE.replace(old, new));
        program.check_change(trained, &[], Some(stale));
    }
}

#[test]
fn an_agent_keeps_out_only_the_code_of_classes_that_it_changes() {
    let program = Program::new();
    let path = |name| program.folder.path().join(name);
    let mut changed = fs::read(path("classes/Subject$Callee.class")).unwrap();
    // The bytecode of `return i + 3`.
    let place = memchr::memmem::find(&changed, b"\x1a\x06\x60\xac").unwrap();
    changed[place + 1] += 1;
    fs::write(path("Callee.changed"), changed).unwrap();
    fs::write(path("Agent.java"), include_str!("fixtures/Agent.java")).unwrap();
    let manifest = "Premain-Class: Agent\nCan-Redefine-Classes: true\nCan-Retransform-Classes: true\n";
    fs::write(path("manifest"), manifest).unwrap();
    for (tool, arguments) in [("javac", "-d classes Agent.java"), ("jar", "cfm agent.jar manifest")] {
        let mut command = program.jdk.command(program.jdk.tool(tool));
        assert!(command.current_dir(&program.folder).args(arguments.split(' ')).status().unwrap().success());
    }
    let run = |cache: &TempDir, option: &str| program.run(cache, &[&format!("-javaagent:agent.jar={option}")]);

    let (cache, plain) = program.trained_cache();
    let watched = run(&cache, "watch");
    assert_eq!(watched.output, plain.output);
    assert_eq!(METHODS.into_iter().find(|method| !watched.has_restored(method)), None);

    for option in ["transform", "redefine"] {
        let (cache, _) = program.trained_cache();
        let [first, second] = [(); 2].map(|()| run(&cache, option));
        assert!(first.output != plain.output && second.output == first.output, "{option}");
        assert!(first.has_restored("layout") && !first.has_restored("inlined"), "{option}");
        assert_eq!(second.has_restored("inlined"), option == "transform");
        assert_eq!(program.run(&cache, &[]).output, plain.output, "{option}");
    }
}
