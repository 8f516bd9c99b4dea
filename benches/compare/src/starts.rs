//! `--starts`: first and later runs side by side, and HotSpot with and without what a training run has saved: its
//! AOT cache from JDK 25 on, and before that an archive of the application's classes.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use rjvm_driver::{Case, CompiledCase, Jdk, Outcome, Result, Vm};

use crate::figures::{geometric_mean, median};
use crate::options::Options;

const SERIES: [&str; 5] = ["HotSpot", "trained", "no program", "first", "later"];
const HOTSPOT: usize = 0;
const TRAINED: usize = 1;
const WITHOUT_PROGRAM_CACHE: usize = 2;
const FIRST: usize = 3;
const LATER: usize = 4;

type Round = [Outcome; SERIES.len()];
type Ratio = (&'static str, fn(&Round) -> f64);

const RATIOS: [Ratio; 5] = [
    ("first/no prog", |round| round[FIRST].wall.div_duration_f64(round[WITHOUT_PROGRAM_CACHE].wall)),
    ("first/HotSpot", |round| round[FIRST].wall.div_duration_f64(round[HOTSPOT].wall)),
    ("later/HotSpot", |round| round[LATER].wall.div_duration_f64(round[HOTSPOT].wall)),
    ("later/trained", |round| round[LATER].wall.div_duration_f64(round[TRAINED].wall)),
    ("later memory", |round| round[LATER].peak_kilobytes as f64 / round[HOTSPOT].peak_kilobytes as f64),
];

/// Prints the table, and tells whether every case passed.
pub fn report(cases: &[Case], jdk: &Jdk, options: &Options) -> bool {
    println!("Wall time in ms, and ratios (lower is better): medians of {} rounds", options.runs);
    println!("`first` starts with an empty cache folder, as does `no program`, which has -XX:-ProgramCache");
    println!("`trained` is HotSpot after a run with -XX:{}", training_options(jdk)[0]);
    let headings =
        SERIES.map(|name| format!("{name:>11}")).concat() + &RATIOS.map(|(name, _)| format!("{name:>15}")).concat();
    println!("{:24}{headings}", "");
    let print_row = |label: &str, times: [Option<f64>; SERIES.len()], ratios: [Option<f64>; RATIOS.len()]| {
        let times = times.map(|time| time.map_or(" ".repeat(11), |time| format!("{time:11.1}")));
        println!(
            "{label:24}{}{}",
            times.concat(),
            ratios.map(|it| format!("{:15.2}", it.unwrap_or(f64::NAN))).concat()
        );
    };
    let mut all_passed = true;
    for group in cases.chunk_by(|one, next| one.group == next.group) {
        let mut rows = Vec::new();
        for case in group {
            match measure(case, jdk, options) {
                Ok(rounds) => {
                    let time = |series: usize| median(rounds.iter().map(|it| it[series].wall.as_secs_f64() * 1000.0));
                    let ratios = RATIOS.map(|(_, ratio)| median(rounds.iter().map(ratio)));
                    print_row(&crate::label(case), std::array::from_fn(time), ratios);
                    rows.push(ratios);
                }
                Err(error) => println!("{} FAILED\n{error}", crate::label(case)),
            }
        }
        all_passed &= rows.len() == group.len();
        let means = std::array::from_fn(|column| geometric_mean(rows.iter().filter_map(|row| row[column])));
        print_row(&format!("{}: geometric mean", group[0].group), [None; SERIES.len()], means);
    }
    all_passed
}

fn measure(case: &Case, jdk: &Jdk, options: &Options) -> Result<Vec<Round>> {
    let scratch = tempfile::tempdir()?;
    let compiled = case.compile(jdk, &crate::repository().join("target/tmp/classes"))?;
    let packed = compiled.packed_into(&scratch.path().join("classes.jar"))?;
    let trained = train_hotspot(case, &packed, jdk, options, scratch.path())?;
    let warm = compiled.with_cache(&scratch.path().join("warm"));
    // The second run still adds to what the first has left.
    (0..2).try_for_each(|_| warm.run(&options.rjvm).map(drop))?;
    let rjvm = &options.rjvm;
    let restricted = [&rjvm.options[..], &["-XX:-ProgramCache".into()]].concat();
    let restricted = Vm { program: rjvm.program.clone(), options: restricted, patience: rjvm.patience };
    let cold = |vm| compiled.with_cache(tempfile::tempdir()?.path()).run(vm);
    let round = |_| {
        let hotspot = compiled.run_on_hotspot(&options.hotspot_options, rjvm.patience)?;
        let round = [hotspot, packed.run(&trained)?, cold(&restricted)?, cold(rjvm)?, warm.run(rjvm)?];
        let differs = |(run, name): (&Outcome, _)| Some(format!("{name}:\n{}", run.difference_from(&round[HOTSPOT])?));
        let difference = round.iter().zip(SERIES).find_map(differs);
        difference.map_or(Ok(round), |report| Err(report.into()))
    };
    (0..options.runs).map(round).collect()
}

/// HotSpot's options that name the file to write in a training run, and to read afterwards. The AOT cache holds linked
/// classes and profiles.
fn training_options(jdk: &Jdk) -> [&'static str; 2] {
    if jdk.release() >= 25 { ["AOTCacheOutput", "AOTCache"] } else { ["ArchiveClassesAtExit", "SharedArchiveFile"] }
}

/// Runs the case once to train HotSpot, and gives the HotSpot that uses the archives of that run.
fn train_hotspot(case: &Case, packed: &CompiledCase<'_>, jdk: &Jdk, options: &Options, folder: &Path) -> Result<Vm> {
    let launcher = |option: &str, ending: &str| -> Result<Vm> {
        let archive = format!("-XX:{option}={}/archive", folder.display());
        let mut vm =
            Vm { program: jdk.tool("java"), options: vec!["-Xlog:disable".into()], patience: options.rjvm.patience };
        vm.options.extend_from_slice(&options.hotspot_options);
        if case.is_script() {
            // Each command line in the script gets an archive of its own.
            let command = format!("'{}' \"{archive}$(echo \"$*\" | cksum | tr -d ' ')\" \"$@\"", vm.program.display());
            vm.program = folder.join(option);
            fs::write(&vm.program, format!("#!/bin/sh\n{command}{ending}\n"))?;
            fs::set_permissions(&vm.program, fs::Permissions::from_mode(0o755))?;
        } else {
            vm.options.push(archive);
        }
        Ok(vm)
    };
    // HotSpot fails at exit if a folder on the class path has classes. Such a command then runs without an archive.
    let [writing, reading] = training_options(jdk);
    packed.run(&launcher(writing, " || true")?)?;
    let mut files = fs::read_dir(folder)?.flatten();
    if !files.any(|file| file.file_name().to_string_lossy().starts_with("archive")) {
        println!("{}: the training run saved nothing", crate::label(case));
    }
    launcher(reading, "")
}
