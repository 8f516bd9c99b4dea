//! The events of compilations and deoptimisations.

use super::Source;
use crate::code::compiled::CompiledCode;
use crate::code::stack;
use crate::jit::events::{COMPILED, Compilation, DEOPTIMIZING};
use crate::recorder::encoding::fields;
use crate::recorder::event::EventType;
use crate::recorder::{classes, clock, traces};
use crate::thread::Thread;

const COMPILER: &str = "Cranelift";
/// Tools know the tiers by HotSpot's numbers. This is that of the optimising tier, which is rjvm's only one.
const TIER: i32 = 4;

static COMPILATION: EventType = EventType::new("jdk.Compilation");
static FAILURE: EventType = EventType::new("jdk.CompilationFailure");
static DEOPTIMIZATION: EventType = EventType::new("jdk.Deoptimization");

pub(super) static SOURCES: [Source; 2] = [
    Source::new(&[&COMPILATION, &FAILURE], || COMPILED.subscribe(record_compilation)),
    Source::new(&[&DEOPTIMIZATION], || DEOPTIMIZING.subscribe(record_deoptimization)),
];

fn record_compilation(thread: &Thread, compilation: &Compilation) {
    COMPILATION.record(thread, clock::since(compilation.start), || {
        fields![
            "compileId" => compilation.number,
            "compiler" => COMPILER,
            "method" => classes::method(thread, compilation.method),
            "compileLevel" => TIER,
            // The JDK spells the field so.
            "succeded" => compilation.outcome.is_ok(),
            "isOsr" => compilation.is_for_loop,
            "codeSize" => compilation.outcome.unwrap_or(0),
        ]
    });
    if let Err(reason) = compilation.outcome {
        FAILURE.record(thread, clock::now(), || fields!["failureMessage" => reason, "compileId" => compilation.number]);
    }
}

fn record_deoptimization(thread: &Thread, code: &CompiledCode, reason: &str) {
    DEOPTIMIZATION.record(thread, clock::now(), || {
        let frame = stack::frames(thread.state()).next();
        fields![
            "compileId" => code.number,
            "compiler" => COMPILER,
            "method" => frame.map(|frame| classes::method(thread, frame.method)),
            "lineNumber" => frame.map(traces::line_number),
            "bci" => frame.map(|frame| frame.bci.0),
            "reason" => reason.to_lowercase(),
        ]
    });
}
