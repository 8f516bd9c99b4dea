//! The cache changes nothing but speed: whatever it holds, a run prints what it does with `-Xshare:off`.

mod ahead;
mod images;
mod sharing;

use std::fs::{self, File, Permissions};
use std::os::unix::fs::{PermissionsExt, chown, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::{Duration, SystemTime};

use rjvm_driver::{Jdk, Outcome, rjvm_under_test, run_with_limit};
use tempfile::TempDir;

static JDK: LazyLock<Jdk> = LazyLock::new(|| Jdk::find().unwrap());

const NOBODY: u32 = 65534;

/// Holds the folder `subject`, the programs `worker.jar` and `ahead.jar`, and the two versions of the
/// library as `first.jar` and `second.jar`.
static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
    let built = Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache-fixtures");
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("runtime-tests/cache/fixtures");
    let _ = fs::remove_dir_all(&built);
    fs::create_dir_all(&built).unwrap();
    let tool = |name, arguments: &str, source: Option<PathBuf>| {
        let mut command = JDK.command(JDK.tool(name));
        succeed(command.arg("-J-XX:TieredStopAtLevel=1").args(arguments.split(' ')).args(source).current_dir(&built));
    };
    for version in ["first", "second"] {
        tool("javac", &format!("-d {version}"), Some(fixtures.join(version).join("Library.java")));
        tool("jar", &format!("c0Mf {version}.jar -C {version} ."), None);
    }
    for source in ["Worker.java", "Greeter.java", "Ahead.java", "Strains.java"] {
        fs::copy(fixtures.join(source), built.join(source)).unwrap();
    }
    fs::write(built.join("manifest"), "Premain-Class: Ahead\n").unwrap();
    tool(
        "javac",
        "-cp first -d subject Worker.java Greeter.java Ahead.java Strains.java",
        Some(fixtures.join("Subject.java")),
    );
    tool("jar", "cfe worker.jar Worker -C subject Worker.class -C subject Worker$Neighbour.class", None);
    tool("jar", "cfm ahead.jar manifest -C subject Ahead.class", None);
    built
});

#[track_caller]
fn succeed(command: &mut Command) -> Outcome {
    let outcome = run_with_limit(command, Duration::from_secs(120)).unwrap();
    assert!(outcome.status.is_some_and(|status| status.success()), "{}\n{}", outcome.ending(), outcome.stderr);
    outcome
}

fn printed(command: &mut Command) -> String {
    String::from_utf8(succeed(command).stdout).unwrap()
}

/// What a run with `--stats` has printed.
struct Report {
    output: String,
    text: String,
}

impl Report {
    #[track_caller]
    fn of(command: &mut Command) -> Report {
        let outcome = succeed(command);
        Report { output: String::from_utf8(outcome.stdout).unwrap(), text: outcome.stderr }
    }

    fn count(&self, event: &str) -> u64 {
        let mut rows = self.text.lines().filter_map(|line| line.trim_start().split_once("  "));
        rows.find(|&(_, name)| name == event).map_or(0, |(count, _)| count.parse().unwrap())
    }
}

/// Overwrites a file in place, and sets its time stamp back.
fn replace_unnoticed(path: &Path, bytes: &[u8]) {
    let before = path.metadata().unwrap();
    assert_eq!(before.len(), bytes.len() as u64);
    fs::write(path, bytes).unwrap();
    File::open(path).unwrap().set_modified(before.modified().unwrap()).unwrap();
}

/// A user with a cache of their own, and the first version of the library.
struct User {
    home: TempDir,
    /// The VM, after whatever starts it.
    launcher: Vec<PathBuf>,
    variables: Vec<(&'static str, PathBuf)>,
}

impl User {
    fn new() -> User {
        let home = tempfile::tempdir().unwrap();
        fs::copy(BUILT.join("first.jar"), home.path().join("library.jar")).unwrap();
        let variables =
            vec![("XDG_CACHE_HOME", home.path().join("cache")), ("RJVM_SHARED_CACHE", home.path().join("shared"))];
        User { home, launcher: vec![rjvm_under_test(env!("CARGO_BIN_EXE_rjvm")).unwrap()], variables }
    }

    /// With a cache that holds all that the subject needs.
    fn warm() -> User {
        let user = User::new();
        user.check("");
        user
    }

    fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    fn files(&self) -> Vec<PathBuf> {
        fs::read_dir(self.path("cache/rjvm")).into_iter().flatten().flatten().map(|entry| entry.path()).collect()
    }

    fn rjvm(&self, options: &str) -> Command {
        let mut command = JDK.command(&self.launcher[0]);
        command.args(&self.launcher[1..]).args(options.split_whitespace()).current_dir(&self.home);
        command.env("HOME", self.home.path()).envs(self.variables.iter().cloned());
        command
    }

    fn subject(&self, options: &str) -> Command {
        let mut command = self.rjvm(options);
        command.arg("-cp").arg(format!("library.jar:{}/subject", BUILT.display())).arg("Subject");
        command
    }

    fn strain(&self, options: &str, task: &str) -> Command {
        self.rjvm(&format!("{options} -cp {}/subject Strains {task}", BUILT.display()))
    }

    /// Runs the subject twice, and gives what it prints with and without the cache alike.
    #[track_caller]
    fn check(&self, options: &str) -> String {
        let expected = printed(&mut self.subject(&format!("-Xshare:off {options}")));
        for _ in 0..2 {
            assert_eq!(printed(&mut self.subject(options)), expected, "with {options:?}");
        }
        expected
    }

    /// The kinds of entry that a run finds in the cache.
    fn hits(&self, options: &str) -> Vec<String> {
        let report = succeed(&mut self.subject(&format!("--stats {options}"))).stderr;
        report.lines().filter_map(|line| Some(line.split_once("cache hits, ")?.1.to_owned())).collect()
    }
}

const WITH_FIRST: &str = "value 11\nverified left\nconverted left\naccessed true\nserialisable 1\n";
const WITH_SECOND: &str =
    "value 22\nverified VerifyError\nconverted BootstrapMethodError\naccessed IllegalAccessError\nserialisable 3\n";

#[test]
fn a_later_run_uses_each_kind_of_entry_unless_an_option_forbids_it() {
    let user = User::warm();
    let hits = user.hits("");
    for kind in ["class files", "copies", "itinerary", "lambdas", "methods", "modules", "species", "verdicts"] {
        assert!(hits.iter().any(|hit| hit == kind), "no {kind} among {hits:?}");
    }
    let hits = user.hits("-XX:-ProgramCache");
    assert!(hits.contains(&"modules".into()) && !hits.contains(&"verdicts".into()), "{hits:?}");
    assert_eq!(user.hits("-Xshare:off"), [""; 0]);

    let newcomer = User::new();
    succeed(&mut newcomer.subject("-Xshare:off"));
    assert!(!newcomer.path("cache").exists());
}

#[test]
fn a_small_program_gathers_its_part_of_a_large_boot_archive() {
    let user = User::warm();
    let hello = |options: &str| {
        Report::of(user.rjvm(&format!("--stats {options}")).arg("-cp").arg(BUILT.join("subject")).arg("Greeter"))
    };
    let expected = hello("-Xshare:off").output;
    let size = || user.files().iter().map(|file| file.metadata().unwrap().len()).sum::<u64>();
    // The archive must be more than twice what the program needs.
    succeed(user.rjvm("-XX:-ProgramCache").arg("-cp").arg(BUILT.join("subject")).args(["Greeter", "in a large way"]));
    let mut sizes = vec![size()];
    for _ in 0..4 {
        assert_eq!(hello("").output, expected);
        sizes.push(size());
    }
    let is_large = |run: usize| sizes[run + 1].saturating_sub(sizes[run]) > 1 << 20;
    assert_eq!([0, 1, 2, 3].map(is_large), [false, true, false, false], "{sizes:?}");

    // The subject needs more of the JDK.
    let before = size();
    user.check("");
    assert!(size().saturating_sub(before) < 1 << 20);
}

#[test]
fn a_jar_is_rebuilt_with_the_same_size_and_time_stamp_and_other_supertypes() {
    let user = User::new();
    for (jar, start) in [("first.jar", WITH_FIRST), ("second.jar", WITH_SECOND), ("first.jar", WITH_FIRST)] {
        replace_unnoticed(&user.path("library.jar"), &fs::read(BUILT.join(jar)).unwrap());
        let output = user.check("");
        assert!(output.starts_with(start), "{output}");
    }
}

#[test]
fn two_loaders_have_classes_of_one_name() {
    let user = User::new();
    let run =
        |options, jars: [&str; 2]| printed(user.subject(options).arg("loaders").args(jars.map(|it| BUILT.join(it))));
    for jars in [["first.jar", "second.jar"], ["second.jar", "first.jar"]] {
        let expected = run("-Xshare:off", jars);
        assert!(expected.contains(WITH_FIRST) && expected.contains(WITH_SECOND), "{expected}");
        assert_eq!([run("", jars), run("", jars)], [&*expected; 2]);
    }
}

#[test]
fn options_differ_between_runs() {
    let user = User::warm();
    let plain = user.check("");
    for options in [
        "-Dsetting=5 -Duser.language=de",
        "-Djava.lang.Integer.IntegerCache.high=1000",
        "-ea -esa",
        "-Xmx24m",
        "--add-opens java.base/jdk.internal.misc=ALL-UNNAMED",
        "--limit-modules java.base",
    ] {
        assert_ne!(user.check(options), plain, "with {options}");
        // The other way round: the options make the cache.
        let other = User::new();
        succeed(&mut other.subject(options));
        assert_eq!(printed(&mut other.subject("")), plain, "after {options}");
    }
    assert_eq!(user.check(""), plain);
}

#[test]
fn the_jdk_gets_new_time_stamps_and_is_then_upgraded_in_place() {
    let mut user = User::new();
    let home = user.path("jdk");
    for folder in ["", "lib"] {
        fs::create_dir(home.join(folder)).unwrap();
        let entries = fs::read_dir(JDK.home.join(folder)).unwrap().flatten();
        for entry in entries.filter(|entry| entry.file_name() != "lib" && entry.file_name() != "modules") {
            symlink(entry.path(), home.join(folder).join(entry.file_name())).unwrap();
        }
    }
    let mut image = fs::read(JDK.home.join("lib/modules")).unwrap();
    fs::write(home.join("lib/modules"), &image).unwrap();
    user.variables.push(("JAVA_HOME", home.clone()));
    assert!(user.check("").contains(" 1231\n"));
    succeed(&mut user.subject("--cache-fill"));

    File::open(home.join("lib/modules")).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    for variable in ["XDG_CACHE_HOME", "RJVM_SHARED_CACHE"] {
        let run = Report::of(user.subject("--stats").env(variable, user.path("missing").join(variable)));
        assert!(run.count("cache hits, modules") == 1 && run.count("cache misses, verdicts") == 0, "{}", run.text);
    }

    // The bytecode of `value ? 1231 : 1237`.
    let places: Vec<_> = memchr::memmem::find_iter(&image, b"\x11\x04\xcf\xa7\x00\x06\x11\x04\xd5").collect();
    places.into_iter().for_each(|place| image[place + 2] += 1);
    replace_unnoticed(&home.join("lib/modules"), &image);
    let run = Report::of(&mut user.subject("--stats"));
    assert_eq!(run.text.matches("because the JDK's classes have changed").count(), 2, "{}", run.text);
    assert!(run.output.contains(" 1232\n") && user.check("").contains(" 1232\n"));
}

#[test]
fn another_build_shares_nothing() {
    let mut user = User::warm();
    let mut executable = fs::read(&user.launcher[0]).unwrap();
    let build_id = memchr::memmem::find(&executable, b"\x03\0\0\0GNU\0").unwrap() + 8;
    executable[build_id] ^= 1;
    fs::write(user.path("bytes"), executable).unwrap();
    // A file that this process had open for writing while another thread forked could not be executed yet.
    succeed(Command::new("install").args(["bytes", "rjvm"]).current_dir(&user.home));
    user.launcher = vec![user.path("rjvm")];
    assert_eq!(user.hits(""), [""; 0]);
    user.check("");
}

#[test]
#[ignore = "needs qemu-user"]
#[cfg(target_arch = "x86_64")]
fn code_is_used_on_any_processor_that_has_its_features() {
    let [mut old, mut new] = [User::new(), User::new()];
    let emulator = ["qemu-x86_64", "-cpu", "Nehalem"].map(PathBuf::from);
    let run =
        |user: &User| Report::of(user.rjvm("--stats -Xbatch -Xmx64m -jar").arg(BUILT.join("worker.jar")).arg("spin"));

    let expected = run(&new).output;
    new.launcher.splice(..0, emulator.clone());
    let older = run(&new);
    assert!(older.output == expected && older.count("cache hits, verdicts") > 0, "{}", older.text);
    assert!(older.count("cache hits, compilations") == 0 && older.text.contains("processor lacks"), "{}", older.text);

    old.launcher.splice(..0, emulator);
    run(&old);
    old.launcher.drain(..3);
    let newer = run(&old);
    assert!(newer.output == expected && newer.count("cache hits, compilations") > 0, "{}", newer.text);
}

#[test]
fn files_are_cut_short_or_have_bits_flipped() {
    let user = User::warm();
    let expected = user.check("");
    let whole: Vec<_> = user.files().into_iter().map(|path| (fs::read(&path).unwrap(), path)).collect();
    let damages: [fn(&mut Vec<u8>); 6] = [
        Vec::clear,
        |bytes| bytes.truncate(bytes.len() / 2),
        |bytes| _ = bytes.pop(),
        |bytes| bytes[1] ^= 2,
        |bytes| bytes.iter_mut().skip(7).step_by(97).for_each(|byte| *byte ^= 1),
        |bytes| bytes.iter_mut().skip(100).step_by(1009).for_each(|byte| *byte ^= 0x80),
    ];
    for damage in damages {
        for (mut bytes, path) in whole.iter().cloned() {
            damage(&mut bytes);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!([(); 2].map(|()| printed(&mut user.subject(""))), [&*expected; 2]);
    }
    assert!(user.hits("").contains(&"modules".into()));
}

#[test]
fn twenty_processes_start_at_once() {
    let user = User::new();
    let expected = printed(&mut user.subject("-Xshare:off"));
    std::thread::scope(|scope| {
        (0..20).for_each(|_| _ = scope.spawn(|| assert_eq!(printed(&mut user.subject("")), expected)));
    });
    assert!(user.hits("").contains(&"modules".into()));
    assert_eq!(user.check(""), expected);
}

#[test]
fn a_process_is_killed_as_it_writes() {
    for kind in [".modules", ".classes"] {
        let user = User::new();
        let mut child = user.subject("").stdout(Stdio::null()).spawn().unwrap();
        let has_begun = || user.files().iter().any(|path| path.to_string_lossy().contains(kind));
        while !has_begun() && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();
        // The signal may have come too late, so every finished file also gets the draft that it would have left.
        for path in user.files() {
            let bytes = fs::read(&path).unwrap();
            fs::write(format!("{}.{}", path.display(), child.id()), &bytes[..bytes.len() / 2]).unwrap();
        }
        user.check("");
        assert!(printed(&mut user.rjvm("--cache-info")).contains("unfinished: "));
    }
}

#[test]
fn there_is_no_room_to_write() {
    let mut user = User::new();
    user.launcher.splice(..0, ["sh", "-c", "ulimit -f 8; exec \"$0\" \"$@\""].map(PathBuf::from));
    user.check("");
    assert!(!user.hits("").contains(&"modules".into()));
    assert!(!printed(&mut user.rjvm("--cache-info")).contains("unfinished"));
}

#[test]
fn the_folder_is_read_only_or_not_the_users_own() {
    let user = User::new();
    let folder = user.path("cache/rjvm");
    let set_mode = |mode| fs::set_permissions(&folder, Permissions::from_mode(mode)).unwrap();
    fs::create_dir_all(&folder).unwrap();
    set_mode(0o500);
    user.check("");
    assert!(user.files().is_empty());

    set_mode(0o700);
    user.check("");
    // Only the superuser can give a folder away. Anyone can let others write to it.
    if chown(&folder, Some(NOBODY), None).is_err() {
        set_mode(0o777);
    }
    let files = user.files();
    assert_eq!(user.hits("-Dsetting=2"), [""; 0]);
    user.check("");
    assert_eq!(user.files(), files);
    assert!(printed(&mut user.rjvm("--cache-info")).contains("It is not used"));
}

#[test]
fn the_folder_is_missing() {
    let mut user = User::new();
    fs::write(user.path("cache"), "a file is in the way").unwrap();
    user.check("");

    user.variables.push(("XDG_CACHE_HOME", "".into()));
    user.check("");
    let made = user.path(".cache/rjvm").metadata().unwrap();
    assert_eq!(made.permissions().mode() & 0o777, 0o700);

    user.variables.push(("HOME", "".into()));
    assert_eq!(user.hits(""), [""; 0]);
}

#[test]
fn nothing_of_one_run_reaches_the_next() {
    let user = User::new();
    let first = printed(user.subject("-Dsecret=swordfish").env("SECRET", "swordfish").arg("swordfish"));
    assert!(first.contains("swordfish swordfish"));
    assert!(user.files().iter().all(|path| memchr::memmem::find(&fs::read(path).unwrap(), b"swordfish").is_none()));
    assert!(user.check("").contains("\nnull null "));

    let runs: Vec<_> = (0..8).map(|_| printed(user.subject("").arg("seeds"))).collect();
    for line in 0..2 {
        assert!(runs.iter().any(|run| run.lines().nth(line) != runs[0].lines().nth(line)), "{runs:?}");
    }
}

#[test]
fn code_that_has_folded_a_secret_is_not_saved() {
    const KEY: u64 = 0x5345_4352_4554_4342;
    for placement in [String::new(), format!("-Xbootclasspath/a:{}/subject", BUILT.display())] {
        let user = User::new();
        let options = format!("--stats -Xbatch {placement}");
        let report = Report::of(user.strain(&options, "secrets").env("KEY", KEY.to_string()));
        assert!(report.count("compilations") >= 2, "{}", report.text);
        for bytes in user.files().iter().map(|path| fs::read(path).unwrap()) {
            assert!([KEY, KEY + 1].iter().all(|key| memchr::memmem::find(&bytes, &key.to_le_bytes()).is_none()));
        }
    }
}

#[test]
fn the_folder_is_described_bounded_and_cleared() {
    let user = User::warm();
    fs::write(user.path("cache/rjvm/notes.txt"), "not the cache's").unwrap();
    let info = printed(&mut user.rjvm("--cache-info"));
    assert!(info.starts_with(&format!("Folder: {}\nLimit: 262144 KB\n", user.path("cache/rjvm").display())), "{info}");
    assert!(info.contains(&format!("Used: {} files", user.files().len() - 1)) && info.contains("modules: 1 file"));

    let size = || user.files().iter().map(|path| path.metadata().unwrap().len()).sum::<u64>();
    assert!(size() > 512 << 10);
    // Another program adds files.
    succeed(user.rjvm("-XX:CacheLimit=512k -jar").arg(BUILT.join("worker.jar")).arg("7"));
    assert!(size() <= 512 << 10);
    user.check("-XX:CacheLimit=512k");
    assert!(size() <= 512 << 10);

    assert!(printed(&mut user.rjvm("--cache-clear")).starts_with("Removed "));
    assert_eq!(user.files(), [user.path("cache/rjvm/notes.txt")]);
    user.check("");
}
