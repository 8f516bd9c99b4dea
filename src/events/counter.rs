//! Counters of how often things happen in the VM. They count only while statistics are on.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Counter {
    CacheHit(Cached),
    CacheMiss(Cached),
    /// A method whose saved code was never installed, with the reason.
    UnusedCode(&'static str),
    Compilation,
    /// A compilation that was made in haste.
    Draft,
    /// A compilation that went over its budget, and began again with less effort.
    CompilationRetry,
    /// A deoptimisation, with the name of its reason.
    Deoptimization(&'static str),
    CodeEviction,
    /// The compiler has had to guard a claim that it knew to be true.
    LostProof,
}

/// What the cache is asked for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cached {
    /// A whole file, by its name.
    File(&'static str),
    ClassFileCopy,
    ClassFileLayout,
    Compilation,
    Lambda,
    RegisterCode,
    Species,
    /// Another program's code, which runs until the method has been compiled for this one.
    StandIn,
    Verdict,
}

static IS_ON: AtomicBool = AtomicBool::new(false);
static COUNTS: Mutex<BTreeMap<Counter, u64>> = Mutex::new(BTreeMap::new());

pub(super) fn start() {
    IS_ON.store(true, Relaxed);
}

pub fn is_counting() -> bool {
    IS_ON.load(Relaxed)
}

pub fn counts() -> BTreeMap<Counter, u64> {
    COUNTS.lock().clone()
}

impl Counter {
    #[inline]
    pub fn increment(self) {
        if IS_ON.load(Relaxed) {
            *COUNTS.lock().entry(self).or_default() += 1;
        }
    }
}

impl fmt::Display for Counter {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Counter::CacheHit(kind) => write!(f, "cache hits, {}", kind.name()),
            Counter::CacheMiss(kind) => write!(f, "cache misses, {}", kind.name()),
            Counter::UnusedCode(reason) => write!(f, "cache misses, compilations {reason}"),
            Counter::Compilation => f.write_str("compilations"),
            Counter::Draft => f.write_str("compilations, drafts among them"),
            Counter::CompilationRetry => f.write_str("compilations, tried again more simply"),
            Counter::Deoptimization(reason) => write!(f, "deoptimisations, {}", reason.to_lowercase()),
            Counter::CodeEviction => f.write_str("evictions of cold code"),
            Counter::LostProof => f.write_str("checks that lost their proof"),
        }
    }
}

impl Cached {
    fn name(self) -> &'static str {
        match self {
            Cached::File(name) => name,
            Cached::ClassFileCopy => "copies",
            Cached::ClassFileLayout => "class files",
            Cached::Compilation => "compilations",
            Cached::Lambda => "lambdas",
            Cached::RegisterCode => "methods",
            Cached::Species => "species",
            Cached::StandIn => "compilations of other programs",
            Cached::Verdict => "verdicts",
        }
    }
}
