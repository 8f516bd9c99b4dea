//! Entries follow content from one class path or program to another, and processes add to what others have left.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use super::{BUILT, Report, User, WITH_FIRST, WITH_SECOND, printed, succeed};

impl User {
    /// Runs `Worker` with the given tasks.
    fn worker(&self, options: &str, tasks: &str) -> Command {
        let mut command = self.rjvm(options);
        command.arg("-jar").arg(BUILT.join("worker.jar")).args(tasks.split(' '));
        command
    }

    /// Starts a worker, and returns once it has done a task. It ends when its input is closed.
    fn waiting_worker(&self, options: &str, task: &str) -> Child {
        let mut command = self.worker(options, &format!("{task} wait"));
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        assert!(BufReader::new(child.stdout.as_mut().unwrap()).read_line(&mut String::new()).unwrap() > 0);
        child
    }

    fn has_file(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.files().iter().any(|path| is_wanted(&path.file_name().unwrap().to_string_lossy()))
    }
}

#[test]
fn renamed_and_moved_jars_lose_nothing() {
    let user = User::new();
    let run = |program: &str, library: &str| {
        fs::create_dir_all(user.path(program).parent().unwrap()).unwrap();
        fs::copy(BUILT.join("worker.jar"), user.path(program)).unwrap();
        fs::copy(BUILT.join("first.jar"), user.path(library)).unwrap();
        Report::of(&mut user.rjvm(&format!("--stats -Xbatch -cp {library}:{program} Worker spin 3 library")))
    };
    let [_, _, warm] = [(); 3].map(|()| run("app-1.0.jar", "library.jar"));
    // Other programs come in between.
    user.check("");

    let moved = run("elsewhere/app-1.1.jar", "elsewhere/renamed.jar");
    assert_eq!(moved.output, warm.output);
    for kind in ["verdicts", "lambdas"] {
        assert_eq!(moved.count(&format!("cache misses, {kind}")), 0, "{}", moved.text);
    }
    assert!(moved.output.contains("\n3\n11\n") && moved.count("cache hits, compilations") > 0, "{}", moved.text);
    assert_eq!(moved.count("cache hits, itinerary"), 2, "that of the JDK, and then the program's");
}

#[test]
fn two_versions_of_a_library_lie_under_different_names() {
    let user = User::new();
    let run = |options: &str, jar: &str| {
        let class_path = format!("{0}/{jar}:{0}/subject", BUILT.display());
        Report::of(user.rjvm(options).args(["--stats", "-cp", &class_path, "Subject"]))
    };
    let expected = ["first.jar", "second.jar"].map(|jar| run("-Xshare:off", jar).output);
    assert!(expected[0].starts_with(WITH_FIRST) && expected[1].starts_with(WITH_SECOND));
    assert_eq!(run("", "first.jar").output, expected[0]);

    let upgraded = run("", "second.jar");
    assert_eq!(upgraded.output, expected[1]);
    assert!(upgraded.count("cache hits, verdicts") > 0, "{}", upgraded.text);
    // Each of these class paths is new, and finds the entries of both versions.
    for (jar, expected) in
        [("./first.jar", &expected[0]), ("./second.jar", &expected[1]), ("././first.jar", &expected[0])]
    {
        assert_eq!(&run("", jar).output, expected, "with {jar}");
    }
}

#[test]
fn another_programs_loaders_have_classes_of_the_same_names() {
    let user = User::warm();
    let run = |options, jars: [&str; 2]| {
        let mut command = user.rjvm(options);
        command.arg("-cp").arg(BUILT.join("subject")).args(["Subject", "loaders"]);
        printed(command.args(jars.map(|it| BUILT.join(it))))
    };
    for jars in [["second.jar", "first.jar"], ["first.jar", "second.jar"]] {
        assert_eq!(run("", jars), run("-Xshare:off", jars));
    }
    user.check("");
}

#[test]
fn a_first_run_starts_on_another_programs_code_unless_the_options_differ() {
    let user = User::new();
    succeed(&mut user.worker("-Xbatch", "spin"));
    let neighbour = |options: &str, class_path: &str, step: &str| {
        let mut command = user.rjvm(options);
        command.args(["--stats", "-cp"]).arg(BUILT.join(class_path)).args(["Worker$Neighbour", step]);
        Report::of(&mut command)
    };
    // The step is one that the borrowed code has never seen, and then one that it has.
    let first = neighbour("", "worker.jar", "-1");
    assert_eq!(first.output, neighbour("-Xshare:off", "worker.jar", "-1").output);
    assert!(first.count("cache hits, compilations of other programs") > 0, "{}", first.text);
    assert!(first.count("cache hits, verdicts") > 0, "{}", first.text);
    assert_eq!(neighbour("", "subject", "1").output, printed(&mut user.worker("-Xshare:off", "spin")));

    let other = neighbour("--finalization=disabled", "./worker.jar", "-1");
    assert_eq!(other.output, first.output);
    assert!(!other.text.contains("cache hits") && other.text.contains("had nothing for"), "{}", other.text);
}

#[test]
fn twenty_processes_that_end_together_keep_what_each_has_learnt() {
    let user = User::new();
    succeed(&mut user.worker("", "spin"));
    let mut children = Vec::from_iter((0..20).map(|number| user.waiting_worker("--stats", &number.to_string())));
    children.iter_mut().for_each(|child| drop(child.stdin.take()));
    let outcomes = Vec::from_iter(children.into_iter().map(|child| child.wait_with_output().unwrap()));
    assert!(outcomes.iter().all(|outcome| outcome.status.success()));
    // On a machine that stalls for seconds, a process gives up its turn.
    let impatient = outcomes.iter().filter(|it| String::from_utf8_lossy(&it.stderr).contains("has it locked")).count();

    let numbers = Vec::from_iter((0..20).map(|number| number.to_string()));
    let all = Report::of(&mut user.worker("--stats", &numbers.join(" ")));
    assert_eq!(all.output, numbers.join("\n") + "\n");
    assert!(all.count("cache misses, lambdas") <= impatient as u64, "{}", all.text);
}

#[test]
fn a_process_is_killed_in_the_middle_of_a_merge() {
    let user = User::new();
    succeed(&mut user.worker("", "0"));
    for number in 1..5 {
        let mut child = user.waiting_worker("", &number.to_string());
        let draft = format!(".classes.{}", child.id());
        drop(child.stdin.take());
        while !user.has_file(|name| name.ends_with(&draft)) && child.try_wait().unwrap().is_none() {}
        child.kill().unwrap();
        child.wait().unwrap();

        let next = Report::of(&mut user.worker("--stats", "0"));
        assert!(next.output == "0\n" && next.count("cache misses, lambdas") == 0, "{}", next.text);
        assert!(!next.text.contains("locked"), "{}", next.text);
    }
}

#[test]
fn a_writer_that_hangs_holds_up_no_other_for_long() {
    let user = User::new();
    succeed(&mut user.worker("", "0"));
    let folder = File::open(user.path("cache/rjvm")).unwrap();
    folder.lock().unwrap();
    let run = Report::of(&mut user.worker("--stats", "0 1"));
    assert!(run.output == "0\n1\n" && run.count("cache misses, lambdas") == 1, "{}", run.text);
    assert!(run.text.contains("another process has it locked"), "{}", run.text);
}

#[test]
fn a_service_saves_before_it_is_killed() {
    let user = User::new();
    let mut service = user.waiting_worker("-Xbatch", "spin");
    let start = Instant::now();
    while !user.has_file(|name| name.ends_with(".code")) && start.elapsed() < Duration::from_secs(600) {
        std::thread::sleep(Duration::from_millis(50));
    }
    service.kill().unwrap();
    service.wait().unwrap();
    let next = Report::of(&mut user.worker("--stats", "spin"));
    assert!(next.count("cache hits, code") == 1 && next.count("cache hits, methods") > 0, "{}", next.text);
}
