//! The events that tell profilers where machine code lies.

use std::ops::Range;

use super::posting::{Argument, post, post_to};
use super::service::{self, Job};
use super::{Event, control};
use crate::code::compiled::CompiledCode;
use crate::jit;
use crate::jni::{self, MethodId};
use crate::jvmti::interface::{Call, Env, Error, Outcome};
use crate::thread::Thread;

/// A `jvmtiAddrLocationMap`.
#[repr(C)]
struct MapEntry {
    address: usize,
    location: i64,
}

pub struct CodeDescription {
    method: MethodId,
    memory: Range<usize>,
    /// For the return address of each call, the place in the method at which that call, or its inlined caller, stands.
    map: Vec<MapEntry>,
}

impl CodeDescription {
    fn of(code: &CompiledCode) -> CodeDescription {
        let mut map = Vec::new();
        for site in &code.tables.sites {
            let mut position = code.position(site.position);
            while let Some(caller) = position.caller {
                position = code.position(caller);
            }
            let (address, bci) = (code.memory.start + site.offset as usize, position.code.origin(position.pc).bci);
            map.push(MapEntry { address, location: bci.0.into() });
        }
        CodeDescription { method: jni::method_id(code.root.method()), memory: code.memory.clone(), map }
    }

    pub fn post_load(&self, thread: &mut Thread, env: Env) {
        let (size, start, map) = (self.memory.len(), self.memory.start, self.map.as_ptr() as usize);
        let words = [self.method, size, start, self.map.len(), map, 0];
        post_to(thread, env, Event::CompiledMethodLoad, &words.map(|word| Argument::Word(word as u64)));
    }

    pub fn post_unload(&self, thread: &mut Thread) {
        post(
            thread,
            Event::CompiledMethodUnload,
            &[self.method, self.memory.start].map(|word| Argument::Word(word as u64)),
        );
    }
}

pub fn listen() {
    jit::events::CODE_INSTALLED.subscribe(|code| {
        if control::is_enabled_globally(Event::CompiledMethodLoad) {
            service::queue(Job::CodeLoaded(CodeDescription::of(code)));
        }
    });
    jit::events::CODE_FREED.subscribe(|code| {
        if control::is_enabled_globally(Event::CompiledMethodUnload) {
            service::queue(Job::CodeUnloaded(CodeDescription::of(code)));
        }
    });
}

/// `GenerateEvents`.
pub fn generate(call: &mut Call, event: i32) -> Outcome {
    match Event::with_number(event) {
        Some(event @ Event::CompiledMethodLoad) => Error::MustPossessCapability.unless(call.env.has(event.needs()))?,
        // The interpreter is part of the executable, and has symbols like any other function there.
        Some(Event::DynamicCodeGenerated) => return Ok(()),
        _ => return Err(Error::IllegalArgument),
    }
    let mut all = Vec::new();
    jit::monitoring::for_each_code(|code| all.push(CodeDescription::of(code)));
    all.iter().for_each(|code| code.post_load(call.thread, call.env));
    Ok(())
}
