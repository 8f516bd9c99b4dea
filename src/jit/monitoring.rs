//! What monitoring reads of the code cache and the compiler.

use parking_lot::Mutex;

use super::cache::CACHE;
use super::space::CodeSpace;
use crate::class::Method;
use crate::classfile::mutf8;
use crate::code::compiled::CompiledCode;

/// Sizes are in bytes.
#[derive(Clone, Copy)]
pub struct CodeUsage {
    pub used: usize,
    pub peak: usize,
    pub mapped: usize,
    pub limit: usize,
    /// How many pieces of code there are now, and how many have ever been installed.
    pub pieces: usize,
    pub installed: u64,
}

pub fn code_usage() -> CodeUsage {
    let cache = CACHE.lock();
    CodeUsage {
        used: cache.space.used(),
        peak: cache.space.peak,
        mapped: cache.space.mapped_size(),
        limit: CodeSpace::limit(),
        pieces: cache.code.len(),
        installed: cache.installed,
    }
}

pub fn reset_code_peak() {
    let space = &mut CACHE.lock().space;
    space.peak = space.used();
}

/// Visits all code that has not been freed, under a lock: `visit` must not stop at a safepoint.
pub fn for_each_code(mut visit: impl FnMut(&CompiledCode)) {
    CACHE.lock().code.values().for_each(|code| visit(code.get()));
}

/// What has been compiled, or has failed to be.
#[derive(Clone)]
pub struct Subject {
    /// The internal name of the class, a space, and the name of the method.
    pub name: String,
    pub bytecode_size: usize,
    pub is_for_loop: bool,
}

#[derive(Clone)]
pub struct Compilations {
    pub failed: u64,
    /// How many were out of date, or found no room, when they were to be installed.
    pub discarded: u64,
    pub last: Option<Subject>,
    pub last_failed: Option<Subject>,
}

static COMPILATIONS: Mutex<Compilations> =
    Mutex::new(Compilations { failed: 0, discarded: 0, last: None, last_failed: None });

pub fn compilations() -> Compilations {
    COMPILATIONS.lock().clone()
}

/// `outcome` has the installed code, if there is any.
pub(super) fn count_compilation<T, E>(method: &Method, is_for_loop: bool, outcome: &Result<Option<T>, E>) {
    let name = format!("{} {}", mutf8::to_string(method.class().name()), mutf8::to_string(method.name()));
    let bytecode_size = method.info().and_then(|info| info.code()).map_or(0, |code| code.bytecode.len());
    let (subject, mut all) = (Some(Subject { name, bytecode_size, is_for_loop }), COMPILATIONS.lock());
    match outcome {
        Ok(Some(_)) => all.last = subject,
        Ok(None) => all.discarded += 1,
        Err(_) => (all.failed, all.last_failed) = (all.failed + 1, subject),
    }
}
