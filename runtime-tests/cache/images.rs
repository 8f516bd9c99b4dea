//! The shared folder, which one user fills and others read, and what else happens to a cache in an image.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use super::{BUILT, JDK, NOBODY, Report, User, printed, succeed};

fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

fn contents(folder: &Path) -> Vec<(PathBuf, Vec<u8>)> {
    let mut paths = Vec::from_iter(fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()));
    paths.sort();
    paths.into_iter().map(|path| (path.clone(), fs::read(path).unwrap())).collect()
}

#[track_caller]
fn assert_warm(run: &Report) {
    for kind in ["modules", "verdicts", "methods"] {
        assert!(run.count(&format!("cache hits, {kind}")) > 0, "{}", run.text);
    }
    assert_eq!(run.count("cache misses, verdicts"), 0, "{}", run.text);
}

fn recipe_in(page: &str) -> String {
    let text = fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join(page)).unwrap();
    text.split("```dockerfile\n").nth(1).unwrap().split("```").next().unwrap().into()
}

/// The image is a folder. Only the superuser can run its command as another user.
#[test]
fn the_container_recipe_of_the_docs_works() {
    let recipe = recipe_in("docs/cache.md");
    assert_eq!(recipe, recipe_in("README.md"));
    let builder = User::new();
    let root = builder.home.path();
    set_mode(root, 0o755);
    let is_open = |path: &Path| path.ancestors().all(|folder| folder.metadata().unwrap().mode() & 1 != 0);
    let can_switch_user =
        is_open(root) && is_open(&JDK.home) && chown(builder.path("library.jar"), Some(NOBODY), Some(NOBODY)).is_ok();
    let in_image = |word: &str| if word.starts_with('/') { format!("{}{word}", root.display()) } else { word.into() };
    let command = |words: &[&str]| {
        assert_eq!(words[0], "rjvm");
        let mut command = JDK.command(in_image("/usr/local/bin/rjvm"));
        command.args(words[1..].iter().map(|word| in_image(word))).current_dir(root);
        command.env("RJVM_SHARED_CACHE", in_image("/var/cache/rjvm")).env("HOME", "").env_remove("XDG_CACHE_HOME");
        command
    };

    let (mut user, mut has_run) = (None, false);
    for line in recipe.lines() {
        let words = Vec::from_iter(line.split([' ', '[', ']', '"', ',']).filter(|word| !word.is_empty()));
        match words[..] {
            ["FROM", _] | ["RUN", "apt-get", ..] => {}
            ["COPY", name, folder] => {
                let source = if name == "rjvm" { builder.launcher[0].clone() } else { BUILT.join("worker.jar") };
                succeed(Command::new("install").arg("-D").arg(source).arg(in_image(folder) + name));
            }
            ["RUN", ..] => _ = succeed(&mut command(&words[1..])),
            ["USER", id] => user = Some(id.parse().unwrap()),
            ["CMD", ..] => {
                let filled = contents(&root.join("var/cache/rjvm"));
                let mut command = command(&[&[words[1], "--stats"], &words[2..], &["spin"]].concat());
                if can_switch_user {
                    command.uid(user.unwrap()).gid(user.unwrap());
                }
                let run = Report::of(&mut command);
                assert_warm(&run);
                assert!(run.count("cache hits, compilations") > 0, "{}", run.text);
                assert!(filled == contents(&root.join("var/cache/rjvm")));
                has_run = true;
            }
            _ => panic!("the test does not know `{line}`"),
        }
    }
    assert!(has_run);
}

#[test]
fn the_shared_folder_lies_beneath_the_users() {
    let user = User::new();
    let expected = printed(&mut user.subject("--cache-fill"));
    let filled = contents(&user.path("shared"));
    assert!(user.files().is_empty());
    assert!(filled.iter().all(|(path, _)| path.metadata().unwrap().mode() & 0o777 == 0o644));
    assert_warm(&Report::of(&mut user.subject("--stats")));

    // What the shared folder lacks goes to the user's.
    let worker = || Report::of(user.rjvm("--stats -jar").arg(BUILT.join("worker.jar")).arg("7"));
    assert_eq!([(); 2].map(|()| worker().count("cache misses, lambdas") > 0), [true, false]);
    assert_eq!(user.check(""), expected);
    assert!(filled == contents(&user.path("shared")));

    assert!(printed(&mut user.rjvm("--cache-info")).contains("Shared folder: "));
    succeed(&mut user.rjvm("--cache-fill --cache-clear"));
    assert!(contents(&user.path("shared")).is_empty() && !user.files().is_empty());
    assert_eq!(user.check(""), expected);
}

#[test]
fn a_shared_folder_or_file_that_another_user_can_write_is_not_used() {
    let mut user = User::new();
    user.variables.extend([("XDG_CACHE_HOME", "".into()), ("HOME", "".into())]);
    let expected = printed(&mut user.subject("--cache-fill"));
    let folder = user.path("shared");
    let archive = contents(&folder).into_iter().map(|(path, _)| path).find(|it| it.extension().unwrap() == "modules");

    for (path, mode) in [(folder, 0o755), (archive.unwrap(), 0o644)] {
        let assert_refused = |reason: &str| {
            let run = Report::of(&mut user.subject("--stats"));
            assert!(run.output == expected && run.count("cache hits, modules") == 0, "{}", run.text);
            assert!(run.text.contains(&format!("{} is not used: {reason}", path.display())), "{}", run.text);
        };
        for others in [0o020, 0o002] {
            set_mode(&path, mode | others);
            assert_refused("other users can write to it");
        }
        set_mode(&path, mode);
        // Only the superuser can give a file away.
        if chown(&path, Some(NOBODY), None).is_ok() {
            assert_refused("it belongs to another user");
            chown(&path, Some(0), None).unwrap();
        }
        assert_warm(&Report::of(&mut user.subject("--stats")));
    }
}

#[test]
fn filling_fails_if_it_can_save_nothing() {
    let user = User::new();
    let refusal = |options| {
        let outcome = user.subject(options).output().unwrap();
        assert!(outcome.status.code() == Some(1) && outcome.stdout.is_empty());
        String::from_utf8(outcome.stderr).unwrap()
    };
    assert!(refusal("--cache-fill -Xshare:off").contains("turns the cache off"));
    fs::create_dir(user.path("shared")).unwrap();
    set_mode(&user.path("shared"), 0o777);
    assert!(refusal("--cache-fill").contains("other users can write to it"));
}

#[test]
fn filling_ends_although_a_daemon_keeps_the_compiler_busy() {
    assert_eq!(super::printed(&mut User::new().strain("--cache-fill", "daemon")), "done\n");
}

/// Has each run begin with `mounts`, in a namespace of its own. False if the system does not let this user do that.
fn mount_privately(user: &mut User, mounts: &str) -> bool {
    let mut trial = Command::new("unshare");
    trial.args(["--mount", "sh", "-c", mounts]).current_dir(&user.home);
    let is_allowed = trial.output().is_ok_and(|outcome| outcome.status.success());
    let script = format!("{mounts} && exec \"$0\" \"$@\"");
    user.launcher.splice(..0, ["unshare", "--mount", "sh", "-c", &script].map(PathBuf::from));
    is_allowed
}

#[test]
fn the_file_system_is_read_only() {
    let mut user = User::warm();
    let expected = user.check("");
    if mount_privately(&mut user, "mount --bind cache cache && mount -o remount,bind,ro cache") {
        assert_eq!(user.check(""), expected);
        assert_warm(&Report::of(&mut user.subject("--stats")));
        let other = Report::of(user.rjvm("--stats -jar").arg(BUILT.join("worker.jar")).arg("7"));
        assert!(other.output == "7\n" && other.text.contains("Read-only file system"), "{}", other.text);
    }
}

#[test]
fn the_disk_fills_up_during_a_merge() {
    let mut user = User::warm();
    let expected = user.check("");
    let size: u64 = user.files().iter().map(|path| path.metadata().unwrap().len().next_multiple_of(4096)).sum();
    fs::rename(user.path("cache"), user.path("saved")).unwrap();
    fs::create_dir(user.path("cache")).unwrap();
    // The disk has room for the files and no more. The second run sees what the first has left on it.
    let worker = format!("\"$0\" --stats -jar {}/worker.jar 7", BUILT.display());
    let mount = format!("mount -t tmpfs -o size={size},mode=700 none cache && cp -a saved/rjvm cache");
    if mount_privately(&mut user, &mount) {
        user.launcher[4] = format!("{mount} && {worker} && \"$0\" --cache-info >&2 && exec \"$0\" \"$@\"").into();
        let run = Report::of(&mut user.subject("--stats"));
        assert_eq!(run.output, format!("7\n{expected}"));
        assert!(run.text.contains("No space left on device") && !run.text.contains("unfinished"), "{}", run.text);
        assert_warm(&Report { text: run.text.split_once("Folder: ").unwrap().1.into(), ..run });
    }
}
