//! What Flight Recorder does otherwise than on HotSpot, so that no comparison can check it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use rjvm_driver::{Jdk, rjvm_under_test, run_with_limit};
use tempfile::TempDir;

static CLASSES: LazyLock<PathBuf> = LazyLock::new(|| {
    let (jdk, folder) = (Jdk::find().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("recorder"));
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/runtime-tests/recorder/fixtures/Flood.java");
    assert!(jdk.command(jdk.tool("javac")).arg("-d").arg(&folder).arg(source).status().unwrap().success());
    folder
});

/// A run of `Flood`, with the numbers of the oldest and the newest event in its recording.
struct Run {
    oldest: usize,
    newest: usize,
    stderr: String,
    folder: TempDir,
}

/// `file_limit` is the most kilobytes that any file may have. No event between the oldest and the newest may be missing.
fn flood(file_limit: &str, options: &str, arguments: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Jdk::find().unwrap().command("bash");
    command.args(["-c", &format!("ulimit -f {file_limit}; exec \"$@\""), "bash"]).current_dir(&folder);
    command.arg(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap()).args(options.split(' '));
    command.args(["-Xlog:jfr+startup=off", "-Djava.io.tmpdir=.", "-cp"]).arg(&*CLASSES).arg("Flood").args(arguments);
    let outcome = run_with_limit(&mut command, Duration::from_secs(180)).unwrap();
    assert!(outcome.status.is_some_and(|status| status.success()), "{}", outcome.stderr);
    let stdout = String::from_utf8_lossy(outcome.stdout.as_ref()).into_owned();
    let numbers = Vec::from_iter(stdout.split_whitespace().map(|number| number.parse::<usize>().expect(&stdout)));
    assert_eq!(numbers[2], numbers[1] - numbers[0] + 1);
    Run { oldest: numbers[0], newest: numbers[1], stderr: outcome.stderr, folder }
}

#[test]
fn a_full_disk_ends_the_recording_and_keeps_what_was_written() {
    let run = flood("4000", "-Xshare:off -XX:StartFlightRecording:filename=flood.jfr,settings=none", &[]);
    assert!(
        run.stderr.starts_with("rjvm: warning: cannot write ") && run.stderr.lines().count() == 1,
        "{}",
        run.stderr
    );
    assert!(run.stderr.contains("Flight Recorder ends its recordings, and the program goes on"), "{}", run.stderr);
    assert!(run.oldest == 0 && (2000..4100).contains(&run.newest), "{}", run.newest);
}

#[test]
fn a_recording_in_memory_keeps_the_newest_events_beside_a_profile() {
    let options = "--profile out.svg -XX:FlightRecorderOptions:memorysize=2M -XX:StartFlightRecording:disk=false";
    let run = flood("unlimited", options, &["10000"]);
    assert!(run.newest == 9999 && run.oldest > 7000, "{}", run.oldest);
    assert!(fs::read_to_string(run.folder.path().join("out.svg")).unwrap().contains("Flood.main"));
}
