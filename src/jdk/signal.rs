//! Signals. The handler only counts a signal; the Signal Dispatcher thread hands it to Java. Between
//! signals that thread keeps the performance counters up to date.

use std::ffi::{CStr, c_int};
use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use libc::{SIG_DFL, SIG_ERR, SIG_IGN, sighandler_t};

use super::{objects, service};
use crate::jni::jvm_exports;
use crate::sync::permit::Permit;
use crate::thread::{Result, Thread};

/// What `jdk.internal.misc.Signal` passes and expects for a handler written in Java.
const JAVA_HANDLER: sighandler_t = 2;

/// Java's shutdown hooks run on these, unless the process was started with them ignored, as by `nohup`.
const TERMINATING: [c_int; 3] = [libc::SIGHUP, libc::SIGINT, libc::SIGTERM];
/// Faults cannot be resumed from, and `SIGQUIT` prints the threads.
const RESERVED: [c_int; 4] = [libc::SIGFPE, libc::SIGILL, libc::SIGSEGV, libc::SIGQUIT];

static PENDING: [AtomicU32; 65] = [const { AtomicU32::new(0) }; 65];
static ARRIVAL: Permit = Permit::new();

extern "C" fn count(signal: c_int) {
    // SAFETY: the location is this thread's own. The code that was interrupted may be about to read it.
    let errno = unsafe { *libc::__errno_location() };
    if let Some(pending) = PENDING.get(signal as usize) {
        pending.fetch_add(1, Ordering::SeqCst);
        ARRIVAL.give();
    }
    // SAFETY: as above.
    unsafe { *libc::__errno_location() = errno };
}

extern "C" fn discard(_signal: c_int) {}

fn counting() -> sighandler_t {
    count as *const () as sighandler_t
}

/// Installs `handler`, if one is given, and returns the earlier one or `SIG_ERR`.
fn exchange(signal: c_int, handler: Option<sighandler_t>) -> sighandler_t {
    // SAFETY: a zeroed `sigaction` is valid. A handler is ours, a constant, or one that an earlier call returned.
    unsafe {
        let (mut new, mut old) = std::mem::zeroed::<(libc::sigaction, libc::sigaction)>();
        (new.sa_sigaction, new.sa_flags) = (handler.unwrap_or(SIG_DFL), libc::SA_RESTART);
        let new = if handler.is_some() { &raw const new } else { std::ptr::null() };
        if libc::sigaction(signal, new, &mut old) == 0 { old.sa_sigaction } else { SIG_ERR }
    }
}

/// Starts the dispatcher and installs the VM's own handlers, the first time that Java asks for any.
fn start(thread: &mut Thread) -> Result<()> {
    static STARTED: AtomicBool = AtomicBool::new(false);
    if STARTED.swap(true, Ordering::Relaxed) {
        return Ok(());
    }
    // A child process would inherit `SIG_IGN`, whereas a handler becomes the default again.
    for signal in [libc::SIGPIPE, libc::SIGXFSZ] {
        // A program that embeds the VM keeps its own handler, which spares the process just as well.
        if matches!(exchange(signal, None), SIG_DFL | SIG_IGN) {
            exchange(signal, Some(discard as *const () as sighandler_t));
        }
    }
    if !super::config().leaves_signals {
        exchange(libc::SIGQUIT, Some(counting()));
    }
    service::spawn(thread, "Signal Dispatcher", dispatch)
}

fn dispatch(thread: &mut Thread) {
    // The process may have been started with these blocked, and then no other thread takes them.
    // SAFETY: the set is initialised before it is used.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigemptyset(&mut set);
        for signal in TERMINATING.into_iter().chain([libc::SIGQUIT]) {
            libc::sigaddset(&mut set, signal);
        }
        libc::pthread_sigmask(libc::SIG_UNBLOCK, &set, std::ptr::null_mut());
    }
    loop {
        thread.safe_region(|| {
            let waits = [crate::startup::save_if_due(), super::perf::refresh_if_due()];
            ARRIVAL.take(waits.into_iter().flatten().min());
        });
        for (signal, pending) in (0..).zip(&PENDING) {
            for _ in 0..pending.swap(0, Ordering::SeqCst) {
                service::attempt(thread, "dispatching a signal", |thread| match signal {
                    libc::SIGQUIT => super::events::QUIT_SIGNAL.listeners().try_for_each(|listener| listener(thread)),
                    _ => objects::call(thread, "jdk/internal/misc/Signal", "dispatch", "(I)V", &[signal.into()])
                        .map(drop),
                });
            }
        }
    }
}

fn is_left_ignored(signal: c_int) -> bool {
    TERMINATING.contains(&signal) && exchange(signal, None) == SIG_IGN
}

fn register(thread: &mut Thread, signal: c_int, handler: sighandler_t) -> Result<sighandler_t> {
    start(thread)?;
    if RESERVED.contains(&signal) || super::config().leaves_signals && TERMINATING.contains(&signal) {
        return Ok(SIG_ERR);
    }
    if is_left_ignored(signal) {
        return Ok(SIG_IGN);
    }
    let old = exchange(signal, Some(if handler == JAVA_HANDLER { counting() } else { handler }));
    Ok(if old == counting() { JAVA_HANDLER } else { old })
}

jvm_exports! { JVM_RegisterSignal [no_env] => register }

#[unsafe(no_mangle)]
extern "C" fn JVM_RaiseSignal(signal: c_int) -> bool {
    // SAFETY: raising a signal runs only handlers that were installed for it.
    !is_left_ignored(signal) && unsafe { libc::raise(signal) } == 0
}

/// The number of a signal named without its `SIG`, or -1.
#[unsafe(no_mangle)]
unsafe extern "C" fn JVM_FindSignal(name: *const std::ffi::c_char) -> c_int {
    macro_rules! signals {
        ($($name:ident)*) => { [$((stringify!($name), libc::$name)),*] };
    }
    let signals = signals! {
        SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGIOT SIGKILL SIGPIPE SIGPOLL SIGPROF
        SIGPWR SIGQUIT SIGSEGV SIGSTKFLT SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2
        SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
    };
    // SAFETY: the JDK passes a string.
    let name = unsafe { CStr::from_ptr(name) }.to_bytes();
    signals.iter().find(|(full, _)| &full.as_bytes()[3..] == name).map_or(-1, |&(_, number)| number)
}
