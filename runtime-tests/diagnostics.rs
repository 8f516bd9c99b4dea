//! The diagnostics whose words are rjvm's own, which a comparison with HotSpot cannot check.

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use rjvm_driver::{Jdk, Outcome, rjvm_under_test, run_with_limit};
use tempfile::TempDir;

const PROGRAM: &str = r#"
public class Program {
    static native void fault();
    static native int recurse(int depth);

    static void poke(sun.misc.Unsafe unsafe, long address) { unsafe.putInt(address, 1); }

    static void pokeUntilNull(sun.misc.Unsafe unsafe, long cell) {
        for (int left = 1_000_000; ; left--) poke(unsafe, cell * Integer.signum(left));
    }

    static long churn(int rounds) {
        long sum = 0;
        for (int i = 0; i < rounds; i++) sum += Integer.toString(i).hashCode();
        return sum;
    }

    public static void main(String[] args) throws Exception {
        System.loadLibrary("program");
        var field = sun.misc.Unsafe.class.getDeclaredField("theUnsafe");
        field.setAccessible(true);
        var unsafe = (sun.misc.Unsafe) field.get(null);
        switch (args[0]) {
            case "fault" -> fault();
            case "recurse" -> recurse(0);
            case "poke" -> pokeUntilNull(unsafe, unsafe.allocateMemory(4));
            case "exhaust" -> System.out.println(new long[100_000_000].length);
            case "exhaust-twice" -> exhaustWhileCommandRuns();
            default -> {
                for (long end = System.nanoTime() + 1_000_000_000, n = 0; n < 50 || System.nanoTime() < end; n++) churn(100_000);
                System.gc();
                System.exit(7);
            }
        }
    }

    /** Writes a script that lasts until a second thread has run out of memory too. */
    static void exhaustWhileCommandRuns() throws Exception {
        String script = "touch started; while [ ! -e caught ] && [ -e /proc/$1 ]; do sleep 0.05; done";
        java.nio.file.Files.writeString(java.nio.file.Path.of("script"), script.replace("$1", "" + ProcessHandle.current().pid()));
        new Thread(() -> {
            while (!new java.io.File("started").exists()) java.util.concurrent.locks.LockSupport.parkNanos(10_000_000);
            try {
                System.out.println(new long[100_000_000].length);
            } catch (OutOfMemoryError expected) {
                new java.io.File("caught").mkdir();
            }
        }).start();
        System.out.println(new long[100_000_000].length);
    }
}"#;

const LIBRARY: &str = "
void Java_Program_fault(void) { *(volatile int *) 8 = 1; }
int Java_Program_recurse(void *env, void *class, int depth) { return Java_Program_recurse(env, class, depth + 1) + 1; }";

/// The folder of the compiled program and its library.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let (jdk, folder) = (Jdk::find().unwrap(), Path::new(env!("CARGO_TARGET_TMPDIR")).join("diagnostics"));
    fs::create_dir_all(&folder).unwrap();
    fs::write(folder.join("Program.java"), PROGRAM).unwrap();
    fs::write(folder.join("program.c"), LIBRARY).unwrap();
    let (javac, gcc) = (jdk.tool("javac"), PathBuf::from("gcc"));
    for (tool, arguments) in [(javac, "Program.java"), (gcc, "-shared -fPIC -o libprogram.so program.c")] {
        let output = jdk.command(tool).args(arguments.split(' ')).current_dir(&folder).output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }
    folder
});

/// Runs the program in an empty folder.
fn run(options: &str, action: &str) -> (Outcome, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Jdk::find().unwrap().command(rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap());
    command.args(options.split_whitespace()).arg(format!("-Djava.library.path={}", BUILT.display()));
    command.arg("-cp").arg(&*BUILT).args(["Program", action]).current_dir(&folder);
    (run_with_limit(&mut command, Duration::from_secs(120)).unwrap(), folder)
}

#[track_caller]
fn assert_in_order(text: &str, parts: &[&str]) {
    parts.iter().fold(text, |rest, part| rest.split_once(part).unwrap_or_else(|| panic!("no {part:?} in {text}")).1);
}

#[track_caller]
fn assert_crash(options: &str, action: &str, parts: &[&str]) {
    let (outcome, _) = run(options, action);
    assert_eq!(outcome.status.and_then(|status| status.signal()), Some(6), "{}", outcome.stderr);
    assert_in_order(&outcome.stderr, parts);
}

#[test]
fn a_fault_in_native_code_is_reported_with_the_java_stack() {
    let first = "SIGSEGV in thread \"main\", at address 0x8\n";
    let stack = "\tat Program.fault(Native Method)\n\tat Program.main(Program.java:24)";
    assert_crash("", "fault", &[first, "libprogram.so+0x", "(Java_Program_fault)", stack]);
}

#[test]
fn a_crash_can_leave_a_file_and_then_run_commands() {
    let options = "-XX:ErrorFile=crash%p.log -XX:OnError=cat<crash%p.log>seen -XX:OnError=cat</proc/%p/cmdline>>seen";
    let (outcome, folder) = run(&format!("{options} -XX:-CreateCoredumpOnCrash"), "fault");
    assert_eq!(outcome.status.and_then(|status| status.code()), Some(1));
    let report = ["SIGSEGV", "at Program.fault(Native Method)"];
    assert_in_order(&outcome.stderr, &report);
    let seen = fs::read_to_string(folder.path().join("seen")).unwrap();
    assert_in_order(&seen, &[report[0], report[1], "Program\0fault\0"]);
    assert_crash("-XX:ErrorFile=missing/crash.log", "fault", &["-XX:ErrorFile cannot be created", "SIGSEGV"]);
}

#[test]
fn an_overflow_in_native_code_is_reported() {
    assert_crash("", "recurse", &["SIGSEGV", "(Java_Program_recurse)", "at Program.recurse(Native Method)"]);
}

#[test]
fn a_fault_through_unsafe_is_reported_in_both_engines() {
    assert_crash("-Xint", "poke", &["at address 0x0", "at Program.poke(", "at Program.main("]);
    assert_crash("-Xcomp -XX:CompileOnly=Program::poke", "poke", &["at address 0x0", "at Program.main("]);
}

#[test]
fn a_run_leaves_a_profile_statistics_and_a_log_of_collections() {
    let (outcome, folder) = run("--stats --profile out.svg -Xlog:gc:file=gc.log", "churn");
    assert_eq!((outcome.status.and_then(|status| status.code()), &outcome.stdout[..]), (Some(7), &b""[..]));
    let activities = ["loading", "verifying", "compiling", "collecting", "interpreting", "compiled code"];
    assert_in_order(&outcome.stderr, &activities);
    let loaded = outcome.stderr.lines().find_map(|line| line.strip_suffix("classes loaded")).unwrap();
    assert!(loaded.trim().parse::<u32>().unwrap() > 100);
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    assert_in_order(&read("out.svg"), &["<svg", "<title>Program.churn (", "</svg>"]);
    assert_in_order(&read("gc.log"), &["[info][gc] GC(0) Pause ", "Pause Full (System.gc())"]);
}

#[test]
fn the_log_of_classes_names_each_source_and_loader() {
    let (outcome, _) = run("-Xmx16m -Xlog:class+load", "exhaust");
    let own = format!("] Program source: file:{}/ loader: 'app'\n", BUILT.display());
    let lines = ["] java.lang.Object source: jrt:/java.base loader: 'bootstrap'\n", &own];
    assert_in_order(&String::from_utf8_lossy(&outcome.stdout), &lines);
}

#[test]
fn each_output_gets_what_it_has_selected() {
    let options = "-Xmx16m -Xlog:class+load -Xlog:disable -Xlog:async:stall -Xlog:gc*,gc+cpu=off,safepoint:a.log:none \
                   -Xlog:all=debug:b.log:tags -Xlog:jni+resolve=info:c.log -Xlog:os+thread:./a.log:none";
    let (outcome, folder) = run(options, "exhaust");
    assert_eq!(outcome.stdout, b"");
    let [a, b, c] = ["a.log", "b.log", "c.log"].map(|name| fs::read_to_string(folder.path().join(name)).unwrap());
    let collection =
        ["GC(0) Pause ", "GC(0) Eden regions: ", "GC(0) Old regions: ", "GC(0) Metaspace: ", "GC(0) Pause ", "ms\n"];
    assert_in_order(
        &a,
        &[&["Using ", "Heap Max Capacity: 16M\n"], &collection[..], &["Safepoint \"", "\nHeap\n"]].concat(),
    );
    assert!(a.contains("Thread \"main\" started") && !a.contains("User=") && !a.contains("source:"), "{a}");
    assert_in_order(&b, &["] java.lang.Object source", "[Dynamic-linking native", "Initializing 'Program'", "User="]);
    assert_eq!((c.as_str(), folder.path().read_dir().unwrap().count()), ("", 3));
}

#[test]
fn the_flags_of_jdk_8_shape_the_log_of_a_later_release() {
    let (outcome, folder) = run("-Xmx16m -Xloggc:gc.log -XX:+PrintGCDetails -XX:+PrintGCDateStamps", "exhaust");
    assert_eq!(outcome.stdout, b"");
    assert_in_order(
        &fs::read_to_string(folder.path().join("gc.log")).unwrap(),
        &["[20", "T", "s][info][gc", "Eden regions"],
    );
}

#[test]
fn a_full_disk_is_reported_once_and_the_program_goes_on() {
    let (outcome, _) = run("-Xmx16m -Xlog:gc*:/dev/full", "exhaust");
    assert_eq!(outcome.stderr.matches("cannot write the log /dev/full").count(), 1, "{}", outcome.stderr);
    assert_in_order(&outcome.stderr, &["OutOfMemoryError"]);
}

#[test]
fn a_file_that_cannot_be_written_is_refused_at_the_start() {
    for option in ["--profile missing/out.svg", "-Xloggc:missing/gc.log"] {
        let (outcome, _) = run(option, "churn");
        assert_eq!(outcome.status.and_then(|status| status.code()), Some(1));
        assert_in_order(&outcome.stderr, &["cannot write", "missing/"]);
    }
}

#[test]
fn exhaustion_can_run_a_command_and_abort() {
    let (outcome, folder) = run("-Xmx16m -XX:OnOutOfMemoryError=cat</proc/%p/cmdline>seen", "exhaust");
    assert_eq!(outcome.status.and_then(|status| status.code()), Some(1));
    assert!(fs::read(folder.path().join("seen")).unwrap().ends_with(b"Program\0exhaust\0"));
    assert_crash("-Xmx16m -XX:+CrashOnOutOfMemoryError", "exhaust", &["SIGABRT", "at Program.main("]);
}

#[test]
fn exhaustion_can_dump_the_heap_and_end_the_process() {
    let options = "-Xmx16m -XX:+ExitOnOutOfMemoryError -XX:+HeapDumpOnOutOfMemoryError -XX:HeapDumpPath=heap.hprof";
    let (outcome, folder) = run(options, "exhaust");
    assert_eq!(outcome.status.and_then(|status| status.code()), Some(3));
    let lines = ["Heap dump file created", "Terminating due to java.lang.OutOfMemoryError: Java heap space"];
    assert_in_order(&String::from_utf8_lossy(&outcome.stdout), &lines);
    assert!(fs::read(folder.path().join("heap.hprof")).unwrap().starts_with(b"JAVA PROFILE 1.0.2\0"));
}

#[test]
fn a_second_exhausted_thread_does_not_cut_the_command_short() {
    let (outcome, folder) =
        run("-Xmx16m -XX:+ExitOnOutOfMemoryError -XX:OnOutOfMemoryError=sh<script", "exhaust-twice");
    assert_eq!(outcome.status.and_then(|status| status.code()), Some(3), "{}", outcome.stderr);
    assert!(folder.path().join("caught").exists());
}
