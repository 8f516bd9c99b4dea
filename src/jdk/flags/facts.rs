//! What is true of this VM, under the names of HotSpot's flags. Libraries size their objects and buffers by these.

use super::Value;
use crate::arch::features;
use crate::code::ExecutionMode;
use crate::jdk::backtrace::DEFAULT_DEPTH;
use crate::jdk::{VerifyMode, config};
use crate::{cache, heap, jit, thread};

fn number(number: usize) -> Value {
    Value::Integer(number as i128)
}

/// The value of a flag that reports how the VM really is, even if an option has asked for something else.
pub fn true_value(name: &str) -> Option<Value> {
    let config = config();
    let value = match name {
        "MaxHeapSize" => number(heap::statistics().max),
        "InitialHeapSize" => number(heap::config().initial_size.unwrap_or(0)),
        "MaxRAM" => number(config.memory_shares.memory()),
        "MaxRAMPercentage" => Value::Double(config.memory_shares.max_percentage),
        "MinRAMPercentage" => Value::Double(config.memory_shares.small_machine_percentage),
        "InitialRAMPercentage" => Value::Double(config.memory_shares.initial_percentage.unwrap_or(0.0)),
        "ThreadStackSize" => number(thread::default_stack_size() / 1024),
        "ReservedCodeCacheSize" => number(jit::code_limit()),
        "CompileThreshold" => number(jit::compile_threshold() as usize),
        "ParallelGCThreads" => number(heap::available_workers()),
        "ConcGCThreads" => number(heap::config().tuning.concurrent_threads()),
        "MaxGCPauseMillis" => number(heap::config().tuning.pause_goal().as_millis() as usize),
        "ContendedPaddingWidth" => number(config.contention.padding as usize),
        "UseCompiler" => Value::Bool(config.engine.mode != ExecutionMode::Interpret),
        "UseInterpreter" => Value::Bool(config.engine.mode != ExecutionMode::CompileFirst),
        "BackgroundCompilation" => Value::Bool(!config.engine.waits_for_compiler),
        "BytecodeVerificationLocal" => Value::Bool(config.verify == VerifyMode::All),
        "BytecodeVerificationRemote" => Value::Bool(config.verify != VerifyMode::None),
        "ReduceSignalUsage" => Value::Bool(config.leaves_signals),
        "ObjectAlignmentInBytes" => number(heap::alignment()),
        "MaxVectorSize" => number(features::vector_api_bytes()),
        "UseCompressedOops" | "UseCompressedClassPointers" | "UseCompactObjectHeaders" | "CompactStrings" => {
            Value::Bool(true)
        }
        "ClassUnloading" | "UseTLAB" | "UseOnStackReplacement" | "PreserveFramePointer" | "VMContinuations" => {
            Value::Bool(true)
        }
        "UseSerialGC" | "UseParallelGC" | "UseParallelOldGC" | "UseParNewGC" | "UseConcMarkSweepGC" | "UseG1GC"
        | "UseZGC" | "UseShenandoahGC" | "UseEpsilonGC" => Value::Bool(false),
        "TieredCompilation" | "OmitStackTraceInFastThrow" | "EnableJVMCI" | "UseJVMCICompiler" => Value::Bool(false),
        _ => return None,
    };
    Some(value)
}

/// The default of a flag that has an effect, unless that is `false`, zero or empty.
pub fn default_value(name: &str) -> Option<Value> {
    let value = match name {
        "ActiveProcessorCount" => Value::Integer(-1),
        "AutoBoxCacheMax" => number(127),
        "CacheLimit" => number(cache::DEFAULT_LIMIT as usize),
        "MaxJavaStackTraceDepth" => number(DEFAULT_DEPTH),
        "MaxMetaspaceSize" => number(usize::MAX),
        "MaxRAMFraction" | "DefaultMaxRAMFraction" => number(4),
        "MinRAMFraction" => number(2),
        "SoftRefLRUPolicyMSPerMB" => number(heap::SOFT_LIFETIME as usize),
        "CreateCoredumpOnCrash"
        | "DisplayVMOutput"
        | "EnableContended"
        | "EnableDynamicAgentLoading"
        | "ImplicitNullChecks"
        | "MaxFDLimit"
        | "PrintWarnings"
        | "ProgramCache"
        | "RestrictContended"
        | "ShowCodeDetailsInExceptionMessages"
        | "StackTraceInThrowable"
        | "UseContainerSupport"
        | "UsePerfData"
        | "PrintGCCause" => Value::Bool(true),
        _ => return None,
    };
    Some(value)
}

/// Whether the VM chooses the flag's value when no option does. Scripts look for these in `-XX:+PrintCommandLineFlags`.
pub fn is_ergonomic(name: &str) -> bool {
    matches!(
        name,
        "InitialHeapSize"
            | "MaxHeapSize"
            | "ReservedCodeCacheSize"
            | "UseCompressedClassPointers"
            | "UseCompressedOops"
    )
}
