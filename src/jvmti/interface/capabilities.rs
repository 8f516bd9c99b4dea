//! What an agent can ask to be able to do, and what the VM does to prepare for that.

use std::sync::atomic::Ordering::SeqCst;

use super::phase::{self, Phase};
use super::{Env, Error, In, Out, Outcome};
use crate::code::marks;
use crate::jvmti::heap::sampling;
use crate::jvmti::{debugging, events, threads};
use crate::release::{self, Feature};
use crate::thread::events::NATIVE_ALLOCATED;

bitflags::bitflags! {
    /// The first word of a `jvmtiCapabilities`.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Capabilities: u64 {
        const TAGS = 1 << 0;
        const FIELD_MODIFICATION_EVENTS = 1 << 1;
        const FIELD_ACCESS_EVENTS = 1 << 2;
        const BYTECODES = 1 << 3;
        const SYNTHETIC_ATTRIBUTE = 1 << 4;
        const OWNED_MONITORS = 1 << 5;
        const CONTENDED_MONITOR = 1 << 6;
        const MONITOR_USAGE = 1 << 7;
        const POP_FRAME = 1 << 8;
        const REDEFINE = 1 << 9;
        const SIGNAL_THREAD = 1 << 10;
        const SOURCE_FILE_NAME = 1 << 11;
        const LINE_NUMBERS = 1 << 12;
        const SOURCE_DEBUG_EXTENSION = 1 << 13;
        const LOCAL_VARIABLES = 1 << 14;
        const ORIGINAL_METHOD_ORDER = 1 << 15;
        const SINGLE_STEP_EVENTS = 1 << 16;
        const EXCEPTION_EVENTS = 1 << 17;
        const FRAME_POP_EVENTS = 1 << 18;
        const BREAKPOINT_EVENTS = 1 << 19;
        const SUSPEND = 1 << 20;
        const REDEFINE_ANY = 1 << 21;
        const OWN_CPU_TIME = 1 << 22;
        const THREAD_CPU_TIME = 1 << 23;
        const METHOD_ENTRY_EVENTS = 1 << 24;
        const METHOD_EXIT_EVENTS = 1 << 25;
        const ALL_CLASS_HOOK_EVENTS = 1 << 26;
        const COMPILED_METHOD_EVENTS = 1 << 27;
        const MONITOR_EVENTS = 1 << 28;
        const VM_ALLOCATION_EVENTS = 1 << 29;
        const NATIVE_BIND_EVENTS = 1 << 30;
        const COLLECTION_EVENTS = 1 << 31;
        const OBJECT_FREE_EVENTS = 1 << 32;
        const EARLY_RETURN = 1 << 33;
        const MONITOR_DEPTHS = 1 << 34;
        const CONSTANT_POOL = 1 << 35;
        const NATIVE_PREFIX = 1 << 36;
        const RETRANSFORM = 1 << 37;
        const RETRANSFORM_ANY = 1 << 38;
        const HEAP_EXHAUSTION_EVENTS = 1 << 39;
        const THREAD_EXHAUSTION_EVENTS = 1 << 40;
        const EARLY_VM_START = 1 << 41;
        const EARLY_CLASS_HOOK_EVENTS = 1 << 42;
        const SAMPLED_ALLOCATION_EVENTS = 1 << 43;
        const VIRTUAL_THREADS = 1 << 44;
    }
}

impl Capabilities {
    /// Those that need marks in all register code, and so must first be asked for while agents load.
    const DEBUGGING: Capabilities = Capabilities::FIELD_MODIFICATION_EVENTS
        .union(Capabilities::FIELD_ACCESS_EVENTS)
        .union(Capabilities::POP_FRAME)
        .union(Capabilities::LOCAL_VARIABLES)
        .union(Capabilities::SINGLE_STEP_EVENTS)
        .union(Capabilities::EXCEPTION_EVENTS)
        .union(Capabilities::FRAME_POP_EVENTS)
        .union(Capabilities::BREAKPOINT_EVENTS)
        .union(Capabilities::METHOD_ENTRY_EVENTS)
        .union(Capabilities::METHOD_EXIT_EVENTS)
        .union(Capabilities::EARLY_RETURN);

    fn available_to(env: Env) -> Capabilities {
        let (mut available, is_loading) = (Capabilities::all(), phase::current() == Phase::OnLoad);
        available.set(Capabilities::DEBUGGING, is_loading || marks::is_debuggable());
        available.set(Capabilities::VM_ALLOCATION_EVENTS, is_loading || NATIVE_ALLOCATED.has_listeners());
        let early = Capabilities::EARLY_VM_START | Capabilities::EARLY_CLASS_HOOK_EVENTS;
        available.set(early, is_loading && release::has(Feature::Modules));
        available.set(Capabilities::SAMPLED_ALLOCATION_EVENTS, release::has(Feature::SampledAllocations));
        available.set(Capabilities::VIRTUAL_THREADS, release::has(Feature::VirtualThreads));
        available | env.capabilities()
    }
}

/// A whole `jvmtiCapabilities`, whose second half is unused.
type Record = [u32; 4];

fn to_record(capabilities: Capabilities) -> Record {
    [capabilities.bits() as u32, (capabilities.bits() >> 32) as u32, 0, 0]
}

fn from_record(record: In<Record>) -> Outcome<Capabilities> {
    /// The bits above these have no names, so an agent that sets each named one may leave them undefined.
    const NAMED: u64 = (1 << 45) - 1;
    let [low, high, ..] = record.get()?;
    Ok(Capabilities::from_bits_retain((u64::from(low) | u64::from(high) << 32) & NAMED))
}

pub fn get(env: Env, record: Out<Record>) -> Outcome {
    record.set(to_record(env.capabilities()))
}

pub fn potential(env: Env, record: Out<Record>) -> Outcome {
    record.set(to_record(Capabilities::available_to(env)))
}

pub fn add(env: Env, record: In<Record>) -> Outcome {
    let wanted = from_record(record)?;
    Error::NotAvailable.unless(Capabilities::available_to(env).contains(wanted))?;
    if wanted.intersects(Capabilities::DEBUGGING) {
        debugging::start();
    }
    if wanted.intersects(Capabilities::DEBUGGING | Capabilities::SUSPEND) {
        threads::records::follow_continuations();
    }
    if wanted.intersects(Capabilities::REDEFINE | Capabilities::RETRANSFORM | Capabilities::NATIVE_PREFIX) {
        crate::class::expect_redefinition();
    }
    if wanted.contains(Capabilities::VM_ALLOCATION_EVENTS) && !NATIVE_ALLOCATED.has_listeners() {
        NATIVE_ALLOCATED.subscribe(sampling::allocated_natively);
    }
    if wanted.intersects(Capabilities::OWNED_MONITORS | Capabilities::MONITOR_DEPTHS)
        && phase::current() == Phase::OnLoad
    {
        marks::keep_objects();
    }
    env.capability_bits.fetch_or(wanted.bits(), SeqCst);
    Ok(())
}

pub fn relinquish(env: Env, record: In<Record>) -> Outcome {
    env.capability_bits.fetch_and(!from_record(record)?.bits(), SeqCst);
    events::control::apply_settings();
    Ok(())
}
