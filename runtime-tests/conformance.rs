//! The conformance suite. Each case is one test per mode, which passes if rjvm's standard output and exit status are
//! HotSpot's. No expected output is stored.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;
use std::process::ExitCode;
use std::sync::OnceLock;

use libtest_mimic::{Arguments, Failed, Trial};
use rjvm_driver::{Case, CompiledCase, Jdk, Outcome, Result, Vm, rjvm_under_test};

struct Mode {
    /// Ends the test's name, and is what the `modes` directive lists.
    name: &'static str,
    options: &'static [&'static str],
    patience: u32,
}

const MODES: &[Mode] = &[
    Mode { name: "default", options: &[], patience: 1 },
    Mode { name: "int", options: &["-Xint"], patience: 3 },
    Mode { name: "comp", options: &["-Xcomp"], patience: 3 },
    Mode { name: "gc", options: &["-XX:GCEvery=1000"], patience: 3 },
    Mode { name: "cycles", options: &["-XX:+StressConcurrentGC"], patience: 5 },
    Mode { name: "large", options: &["-Xmx100g"], patience: 1 },
    Mode { name: "checked", options: &["-Xbatch", "-XX:+VerifyIR"], patience: 3 },
    Mode { name: "drafts", options: &["-XX:+StressDrafts"], patience: 3 },
    Mode { name: "avx2", options: &["-Xbatch", "-XX:UseAVX=2"], patience: 3 },
    // It comes after the default mode, and finds what that has left in the cache.
    Mode { name: "warm", options: &[], patience: 1 },
];

/// The applications that every run of the suite includes.
const REPRESENTATIVE_APPS: &[&str] = &["ecj", "rhino", "h2", "jackson"];

/// The groups of benchmarks that run until they are warm.
const LONG_BENCHMARKS: &[&str] = &["steady", "further", "kernels", "sustained", "latency"];

/// The modes of the cases that have no `modes` directive.
fn modes_of_group(group: &str) -> &'static [&'static str] {
    match group {
        "language" => &["default", "int", "comp", "gc", "warm"],
        "jit" => &["default", "comp", "checked", "warm"],
        "optimiser" => &["default", "checked", "warm"],
        // These start the VM dozens of times, or do too much work for the slower modes.
        "launcher" | "apps" | "modern" | "stress" | "limits" | "systems" => &["default"],
        _ if LONG_BENCHMARKS.contains(&group) => &["default"],
        _ => &["default", "int", "comp"],
    }
}

/// The modes that the cases of a group also have with `--include-ignored`.
fn long_modes_of_group(group: &str) -> &'static [&'static str] {
    match group {
        "language" | "jit" | "stress" => &["cycles", "large", "drafts"],
        "apps" | "modern" | "loading" | "runtime" | "jni" => &["cycles", "drafts"],
        "optimiser" => &["drafts"],
        _ => &[],
    }
}

/// Whether the case runs only with `--include-ignored`.
fn is_long(case: &Case) -> bool {
    LONG_BENCHMARKS.contains(&case.group.as_str())
        || case.group == "systems"
        || case.words("length").eq(["long"])
        || (case.group == "apps" && !REPRESENTATIVE_APPS.contains(&case.name.as_str()))
}

/// A case, and what its modes share.
struct Subject {
    case: Case,
    jdk: &'static Jdk,
    reference: OnceLock<Result<(CompiledCase<'static>, Outcome)>>,
}

impl Subject {
    fn check(&'static self, mode: &Mode) -> std::result::Result<(), Failed> {
        let reference = self.reference.get_or_init(|| {
            let compiled = self.case.compile(self.jdk, &Path::new(env!("CARGO_TARGET_TMPDIR")).join("classes"))?;
            let outcome = compiled.run_on_hotspot(&[], 1)?;
            Ok((compiled, outcome))
        });
        let (compiled, expected) = reference.as_ref()?;
        let program = rjvm_under_test(env!("CARGO_BIN_EXE_rjvm"))?;
        let options = mode.options.iter().map(|&option| option.into()).collect();
        let slowness: u32 = env::var("RJVM_PATIENCE").map_or(Ok(1), |factor| factor.parse())?;
        let actual = compiled.run(&Vm { program, options, patience: mode.patience * slowness })?;
        actual.difference_from(expected).map_or(Ok(()), |report| Err(report.into()))
    }
}

/// The case's modes, each with whether it is long.
fn modes(case: &Case) -> Result<Vec<(&'static Mode, bool)>> {
    let mut names: Vec<_> = case.words("modes").collect();
    if names.is_empty() {
        names.extend(modes_of_group(&case.group));
    }
    let long_names = long_modes_of_group(&case.group).iter().filter(|name| !names.contains(name));
    let mut modes = Vec::new();
    for (name, is_long) in names.iter().map(|name| (name, is_long(case))).chain(long_names.map(|name| (name, true))) {
        let mode = MODES.iter().find(|mode| mode.name == *name).ok_or(format!("{}: no mode `{name}`", case.name))?;
        modes.push((mode, is_long));
    }
    Ok(modes)
}

fn run() -> Result<ExitCode> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let jdk: &Jdk = Box::leak(Box::new(Jdk::find()?));
    let mut cases = Case::in_groups(&root.join("runtime-tests"))?;
    cases.extend(Case::in_groups(&root.join("benches"))?);
    cases.retain(|case| case.applies_to(jdk));

    let arguments = Arguments::from_iter(env::args().filter(|argument| argument != "--packages"));
    let mut trials = Vec::new();
    let mut packages = BTreeSet::new();
    for case in cases {
        let subject: &Subject = Box::leak(Box::new(Subject { case, jdk, reference: OnceLock::new() }));
        let case = &subject.case;
        for (rank, (mode, is_long)) in modes(case)?.into_iter().enumerate() {
            let name = format!("{}::{}::{}", case.group, case.name, mode.name);
            let trial = Trial::test(name, move || subject.check(mode)).with_ignored_flag(is_long);
            if !arguments.is_filtered_out(&trial) && !arguments.is_ignored(&trial) {
                packages.extend(case.words("packages"));
            }
            trials.push((rank, trial));
        }
    }
    if env::args().any(|argument| argument == "--packages") {
        packages.iter().for_each(|package| println!("{package}"));
        return Ok(ExitCode::SUCCESS);
    }
    // The modes of one case, side by side, would all wait for the same run of HotSpot.
    trials.sort_by_key(|(rank, _)| *rank);
    Ok(libtest_mimic::run(&arguments, trials.into_iter().map(|(_, trial)| trial).collect()).exit_code())
}

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("{error}");
        ExitCode::FAILURE
    })
}
