//! How the two engines share the work.

use std::ops::Range;
use std::sync::OnceLock;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ExecutionMode {
    /// Interpret, and compile hot methods in the background.
    #[default]
    Mixed,
    Interpret,
    /// Compile each method at its first call, and wait for the code.
    CompileFirst,
}

#[derive(Clone, Debug, Default)]
pub struct EngineOptions {
    pub mode: ExecutionMode,
    /// A thread that asks for a compilation waits for it.
    pub waits_for_compiler: bool,
    pub print_compilation: bool,
    pub print_ir: bool,
    pub print_assembly: bool,
    pub trace_deoptimization: bool,
    /// Check the IR between passes.
    pub check_ir: bool,
    /// Deoptimise now and then for no reason.
    pub deoptimize_often: bool,
    /// Every method's first code is a draft, which is soon replaced.
    pub always_drafts: bool,
    /// Compiled code has no implicit null checks.
    pub tests_for_null: bool,
    /// Compiled loops use vectors of at most 256 bits.
    pub avoids_avx512: bool,
    pub perf_map: bool,
    /// Compile only the methods whose `Class::method` contains this.
    pub compile_only: Option<String>,
    /// Keep only the compilations with these numbers.
    pub compile_range: Option<Range<u32>>,
    /// Invocations after which a method is compiled.
    pub compile_threshold: Option<u32>,
    /// The most bytes of machine code.
    pub code_limit: Option<usize>,
}

static OPTIONS: OnceLock<EngineOptions> = OnceLock::new();

impl EngineOptions {
    /// Makes these the options of the process, which has one VM.
    pub fn install(&self) {
        OPTIONS.get_or_init(|| self.clone());
    }

    pub fn get() -> &'static EngineOptions {
        OPTIONS.get_or_init(EngineOptions::default)
    }
}
