//! What the preloader has done ahead of a program does not show.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::Command;

use super::{BUILT, User, printed};

fn ahead(user: &User, argument: &str) -> Command {
    let jar = BUILT.join("ahead.jar");
    user.rjvm(&format!("-javaagent:{0} -cp {0} Ahead {argument}", jar.display()))
}

/// What `Ahead` prints if it sees this text for an empty optional, and the affinity that it has inherited.
fn expected(empty: &str) -> String {
    let status = fs::read_to_string("/proc/self/status").unwrap();
    let affinity = status.lines().find(|line| line.starts_with("Cpus_allowed:")).unwrap();
    format!("false\n{empty} {empty} true\n{affinity}\n")
}

#[test]
fn an_agent_replaces_a_class_to_which_the_jdk_has_been_resolved_ahead() {
    let user = User::new();
    for _ in 0..3 {
        assert_eq!(printed(&mut ahead(&user, "keep")), expected("OptionalLong.empty"));
    }
    assert_eq!(printed(&mut ahead(&user, "change")), expected("OptionalLong.EMPTY"));
}

#[test]
fn classes_that_the_program_does_not_ask_for_take_nothing_of_its_metaspace() {
    let user = User::new();
    printed(&mut user.strain("", "many"));
    assert_eq!(printed(&mut user.strain("-XX:MaxMetaspaceSize=3m", "few")), "done\n");
}

/// As systemd's `SystemCallFilter=~@resources` does.
fn forbid_changes_of_affinity() -> std::io::Result<()> {
    let step = |code: u32, skipped_if_false: u8, k: u32| libc::sock_filter {
        code: code as u16,
        jt: 0,
        jf: skipped_if_false,
        k,
    };
    let mut steps = [
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JEQ, 1, libc::SYS_sched_setaffinity as u32),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_KILL_PROCESS),
        step(libc::BPF_RET, 0, libc::SECCOMP_RET_ALLOW),
    ];
    let filter = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_mut_ptr() };
    // SAFETY: the kernel copies the filter, which is whole.
    let is_installed = unsafe {
        libc::prctl(libc::PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0
            && libc::prctl(libc::PR_SET_SECCOMP, libc::SECCOMP_MODE_FILTER, &raw const filter) == 0
    };
    if is_installed { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}

#[test]
fn a_filter_of_system_calls_kills_whoever_changes_affinity() {
    let user = User::new();
    for _ in 0..2 {
        let mut command = ahead(&user, "keep");
        // SAFETY: the function makes only system calls.
        unsafe { command.pre_exec(forbid_changes_of_affinity) };
        assert_eq!(printed(&mut command), expected("OptionalLong.empty"));
    }
}
