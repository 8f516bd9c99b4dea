//! What the launcher says in words of its own, which a comparison with HotSpot cannot check.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::process::Command;
use std::time::Duration;

use rjvm_driver::{Jdk, Outcome, rjvm_under_test, run_with_limit};
use tempfile::TempDir;

/// One run of rjvm, in an empty folder.
struct Launch {
    folder: TempDir,
    command: Command,
}

fn rjvm(arguments: &str) -> Launch {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Jdk::find().unwrap().command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
    command.args(arguments.split_whitespace()).current_dir(&folder);
    Launch { folder, command }
}

impl Launch {
    fn with_file(self, name: &str, content: impl AsRef<[u8]>) -> Launch {
        let path = self.folder.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    fn with_variable(mut self, name: &str, value: &str) -> Launch {
        self.command.env(name, value);
        self
    }

    #[track_caller]
    fn exits_with(mut self, status: i32) -> Outcome {
        let outcome = run_with_limit(&mut self.command, Duration::from_secs(60)).unwrap();
        assert_eq!(outcome.status.and_then(|status| status.code()), Some(status), "{}", outcome.stderr);
        outcome
    }

    #[track_caller]
    fn refuses_with(self, message: &str) {
        let Outcome { stdout, stderr, .. } = self.exits_with(1);
        assert!(stdout.is_empty() && stderr.contains("Error: ") && stderr.contains(message), "{stderr}");
    }

    #[track_caller]
    fn output(self) -> String {
        String::from_utf8(self.exits_with(0).stdout).unwrap()
    }
}

#[test]
fn unknown_options() {
    rjvm("--frobnicate Main").refuses_with("unknown option --frobnicate. `rjvm --help`");
    rjvm("-XX:+PrintCompilaton Main").refuses_with("Did you mean -XX:+PrintCompilation?");
    rjvm("-XX:G1ReservePrecent=25 Main").refuses_with("Did you mean -XX:G1ReservePercent=?");
    let mut not_text = rjvm("");
    not_text.command.arg(OsStr::from_bytes(b"-XX:\xff"));
    not_text.refuses_with("unknown option -XX:");
}

#[test]
fn missing_values() {
    rjvm("-cp").refuses_with("-cp needs a value, as in `-cp PATH`");
    rjvm("--add-opens -jar app.jar").refuses_with("--add-opens needs a value");
    rjvm("-jar").refuses_with("-jar needs a value");
    rjvm("-ea").refuses_with("no main class, jar, module or source file was given");
}

#[test]
fn bad_values() {
    for (option, reason) in [
        ("-Xmxlots", "expected a size"),
        ("-XX:MaxRAMPercentage=NaN", "expected a number from 0 to 100"),
        ("-Xss2g", "a thread's stack must be between 64k and 1g"),
        ("-XX:MaxMetaspaceSize=big", "expected a size"),
        ("-XX:TieredStopAtLevel=top", "expected a number"),
        ("-XX:NewRatio=-2", "expected a number from 0 up"),
        ("-XX:G1ReservePercent=99", "expected a number from 0 to 50"),
        ("-XX:UseG1GC=true", "it is a switch, so write -XX:+UseG1GC or -XX:-UseG1GC"),
        ("-XX:+MaxHeapSize", "it takes a value, so write -XX:MaxHeapSize=VALUE"),
        ("-XX:FlightRecorderOptions=colour=red", "'colour' is none of repository"),
        ("-XX:FlightRecorderOptions:maxchunksize=1k", "maxchunksize must be at least 1048576"),
        ("-XX:GCEvery=0", "expected a number from 1"),
        ("-XX:CompileRange=7", "expected two numbers"),
        ("-Xverify:some", "expected one of none, remote, all"),
        ("-verbose:all", "expected one of class, gc, jni"),
        ("--patch-module=java.base", "expected MODULE=PATH"),
        ("-agentlib:=help", "it names no library"),
    ] {
        rjvm(&format!("{option} Main")).refuses_with(&format!("cannot use {option}: {reason}"));
    }
    rjvm("-XX:StartFlightRecording:duration=1ms Main")
        .refuses_with("-XX:StartFlightRecording: Could not start recording");
    rjvm("-XX:StartFlightRecording -XX:-FlightRecorder Main").refuses_with("Flight Recorder is disabled");
    rjvm("-Xbootclasspath/p:boot Main").refuses_with("cannot use -Xbootclasspath: since Java 9");
}

#[test]
fn options_that_conflict() {
    rjvm("-Xms2g -Xmx1g Main").refuses_with("the initial heap size is larger than the maximum");
    rjvm("--source 17 -jar app.jar").refuses_with("--source applies to a source file");
}

#[test]
fn impossible_heaps() {
    rjvm("-Xmx127g Main").refuses_with("the maximum heap size is too large: the limit is 126 GB");
    rjvm("-Xmx512 Main").refuses_with("the maximum heap size is too small");
}

#[test]
fn bad_argument_files() {
    rjvm("@absent").refuses_with("cannot read the argument file absent: No such file");
    rjvm("@wide").with_file("wide", b"\xff\xfe-\0e\0a\0").refuses_with("save it as UTF-8");
    rjvm("@/dev/zero").refuses_with("it is larger than 64 MB");
}

#[test]
fn an_argument_file_saved_on_windows() {
    assert!(rjvm("@options").with_file("options", "\u{feff}-ea\r\n--help\r\n").output().starts_with("Usage:"));
}

#[test]
fn bad_files_of_options() {
    let with_options = |text: &str| rjvm("-XX:VMOptionsFile=vm Main").with_file("vm", text);
    rjvm("-XX:VMOptionsFile=absent Main")
        .refuses_with("cannot read the file of -XX:VMOptionsFile=absent: No such file");
    rjvm("-XX:Flags=/dev/zero Main").refuses_with("it is larger than 64 MB");
    with_options("-XX:VMOptionsFile=vm").refuses_with("one file of options cannot name another");
    with_options("-ea Other").refuses_with("vm may hold only options for the VM, not `Other`");
    with_options("-Da='b").refuses_with("vm has a quote that is not closed");
    rjvm("-XX:Flags=flags Main").with_file("flags", "+UseG1Gc").refuses_with("Did you mean -XX:+UseG1GC?");
}

#[test]
fn files_of_options_saved_on_windows() {
    let launch = rjvm("-XX:VMOptionsFile=vm -XX:Flags=flags -version");
    let launch = launch.with_file("vm", "\u{feff}# the heap\r\n-Xmx64m\r\n-XX:+PrintCommandLineFlags\r\n");
    let output = launch.with_file("flags", "\u{feff}NewRatio=3\r\nMaxHeapSize=1g").output();
    assert!(output.contains(" -XX:MaxHeapSize=67108864 -XX:NewRatio=3 "), "{output}");
}

#[test]
fn a_flag_that_only_tunes_hotspot_is_shown_as_without_effect() {
    let options =
        "-XX:+UseG1GC -XX:NewRatio=3 -XX:-UseCompressedOops -XX:+MaxFDLimit -XX:+PrintFlagsFinal --stats -version";
    let Outcome { stdout, stderr, .. } = rjvm(options).exits_with(0);
    assert!(
        stderr.ends_with("Without effect on rjvm: -XX:+UseG1GC -XX:NewRatio=3 -XX:-UseCompressedOops\n"),
        "{stderr}"
    );
    assert!(!stderr.contains("Warning"), "{stderr}");
    let table = String::from_utf8(stdout).unwrap();
    let rows: Vec<_> = table.lines().map(|row| Vec::from_iter(row.split_whitespace()).join(" ")).collect();
    for row in [
        "bool UseG1GC = false {no-effect product} {command line}",
        "bool UseCompressedOops = true {no-effect product} {command line}",
        "uintx NewRatio = 3 {no-effect product} {command line}",
        "bool MaxFDLimit = true {product} {command line}",
        "bool ProgramCache = true {rjvm product} {default}",
    ] {
        assert!(rows.iter().any(|printed| printed == row), "no `{row}` in {table}");
    }
}

#[test]
fn flags_that_nobody_has_set_describe_the_vm() {
    let table = rjvm("-XX:+UnlockDiagnosticVMOptions -XX:+PrintFlagsFinal -version").output();
    let value = |name: &str| {
        let mut rows = table.lines().map(|row| Vec::from_iter(row.split_whitespace()));
        rows.find(|words| words.get(1) == Some(&name)).map(|words| words[3].to_owned())
    };
    let has_wide_vectors = std::fs::read_to_string("/proc/cpuinfo").unwrap().contains(" avx2");
    assert_eq!(value("MaxVectorSize").as_deref(), Some(if has_wide_vectors { "32" } else { "16" }));
    assert_eq!(value("ImplicitNullChecks").as_deref(), Some("true"));
}

#[test]
fn a_flag_that_asks_for_what_is_missing_gets_a_warning() {
    let warnings = |options: &str| {
        let stderr = rjvm(&format!("{options} --version")).exits_with(0).stderr;
        Vec::from_iter(stderr.lines().map(String::from))
    };
    assert_eq!(warnings("-Xcheck:jni"), ["Warning: -XX:+CheckJNICalls is ignored: rjvm does not check the use of JNI"]);
    assert!(warnings("-XX:CompileCommand=quiet -XX:CompileCommand=blackhole,A.b")[0].ends_with("has no blackholes"));
    assert!(warnings("-XX:+UseParNewGC")[0].ends_with("has no such flag"));
    for quiet in ["-XX:+CheckJNICalls -XX:-CheckJNICalls", "-Xcheck:jni -XX:-PrintWarnings", "-XX:MaxPermSize=1g"] {
        assert_eq!(warnings(quiet), [""; 0], "{quiet}");
    }
}

#[test]
fn options_that_only_prepare_a_cache_run_no_program() {
    for option in ["-Xshare:dump", "-XX:AOTMode=create"] {
        assert_eq!(rjvm(&format!("{option} Absent")).output(), "");
    }
}

#[test]
fn bad_variables() {
    rjvm("Main").with_variable("JAVA_TOOL_OPTIONS", "-Da='b").refuses_with("JAVA_TOOL_OPTIONS has a quote that is not");
    rjvm("Main").with_variable("JDK_JAVA_OPTIONS", "-ea Other").refuses_with("only options for the VM, not `Other`");
    rjvm("Main").with_variable("_JAVA_OPTIONS", "-version").refuses_with("only options for the VM, not `-version`");
}

#[test]
fn bad_jars() {
    rjvm("-jar absent.jar").refuses_with("cannot open the jar file absent.jar: No such file");
    rjvm("-jar lib").with_file("lib/a.jar", "").refuses_with("cannot open the jar file lib: Is a directory");
    rjvm("-jar cut.jar").with_file("cut.jar", b"PK\x03\x04").refuses_with("cut.jar is not a jar file, or is cut short");
}

#[test]
fn a_missing_main_class() {
    rjvm("Absent").refuses_with("Could not find or load main class Absent");
}

#[test]
fn bad_jdks() {
    let with_release = |release: &str| rjvm("--java-home jdk Main").with_file("jdk/release", release);
    rjvm("Main")
        .with_variable("JAVA_HOME", "absent")
        .refuses_with("absent (from JAVA_HOME) is not a JDK: No such file");
    rjvm("--java-home . Main").refuses_with("its `release` file cannot be read");
    with_release("").refuses_with("its `release` file has no JAVA_VERSION");
    with_release("JAVA_VERSION=\"1.7.0_80\"")
        .refuses_with("(from --java-home) is Java 1.7.0_80, which rjvm does not support");
    with_release("JAVA_VERSION=\"17\"").refuses_with("it has no lib/modules. Install OpenJDK 8, 11, 17, 21 or 25");
    let damaged = with_release("JAVA_VERSION=\"17\"").with_file("jdk/lib/modules", "text");
    damaged.with_file("jdk/lib/libjava.so", "text").refuses_with("jdk/lib/");
}

#[test]
fn a_jdk_without_a_release_file_is_known_by_its_classes() {
    let jdk = Jdk::find().unwrap();
    for option in ["--full-version", "--version"] {
        let launch = rjvm(&format!("--java-home . {option}"));
        std::os::unix::fs::symlink(jdk.home.join("lib"), launch.folder.path().join("lib")).unwrap();
        let output = launch.output();
        assert!(output.starts_with(&format!("openjdk {}", jdk.version)), "{output}");
    }
}

#[test]
fn an_untested_release_is_tried_and_named_if_it_fails() {
    let files = [("release", "JAVA_VERSION=\"99-ea\""), ("lib/modules", "text"), ("lib/libjava.so", "text")];
    let launch =
        files.into_iter().fold(rjvm("--java-home . Main"), |launch, (name, text)| launch.with_file(name, text));
    launch.refuses_with("This JDK is Java 99. rjvm is tested with OpenJDK 8, ");
}

#[test]
fn a_library_that_lacks_a_field_is_refused_by_name() {
    // A class with no members.
    let class = b"\xca\xfe\xba\xbe\0\0\0\x34\0\x05\x01\0\x1bjava/lang/invoke/LambdaForm\x07\0\x01\
        \x01\0\x10java/lang/Object\x07\0\x03\0\x20\0\x02\0\x04\0\0\0\0\0\0\0\0";
    let release = Jdk::find().unwrap().release();
    rjvm("--patch-module java.base=patch Main")
        .with_file("patch/java/lang/invoke/LambdaForm.class", class)
        .refuses_with(&format!(
            "needs the field java.lang.invoke.LambdaForm.vmentry, which this JDK of Java {release} lacks"
        ));
}

#[test]
fn the_jdk_is_found_through_a_link_on_the_path() {
    let launch = rjvm("--full-version").with_variable("JAVA_HOME", "").with_variable("PATH", "absent:.");
    let files = [("release", "JAVA_VERSION=\"17.99\""), ("bin/java", ""), ("lib/modules", ""), ("lib/libjava.so", "")];
    let launch = files.into_iter().fold(launch, |launch, (name, text)| launch.with_file(&format!("jdk/{name}"), text));
    std::os::unix::fs::symlink("jdk/bin/java", launch.folder.path().join("java")).unwrap();
    assert_eq!(launch.output(), "openjdk 17.99\n");
}

#[test]
fn help_needs_no_jdk() {
    assert!(rjvm("--help").with_variable("JAVA_HOME", "absent").output().contains("-XmxSIZE"));
    assert!(rjvm("-X").exits_with(0).stderr.contains("-XX:GCEvery=N"));
}

#[test]
fn the_version_names_the_jdk_and_the_vm() {
    let output = rjvm("--version").output();
    assert!(output.contains(&Jdk::find().unwrap().version) && output.contains("\nrjvm 64-Bit "), "{output}");
    assert!(output.contains(concat!("-rjvm-", env!("CARGO_PKG_VERSION"), ", mixed mode")), "{output}");
    assert!(rjvm("-Xinternalversion").output().starts_with("rjvm 64-Bit Server VM for OpenJDK ("));
}
