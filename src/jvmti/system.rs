//! Properties, timers and the other functions that concern the whole VM.

use super::interface::{Call, Env, Error, In, Out, Outcome, Text, c_array, c_text};
use crate::classfile::mutf8;
use crate::events::clock;
use crate::jni::{CFunction, FunctionTable};
use crate::logging::{self, Verbose};
use crate::thread::safepoint;
use crate::{heap, jdk, release};

pub fn c_string(text: &str) -> Outcome<Text> {
    c_text(&mutf8::from_utf16(text.encode_utf16()))
}

/// The value with which a property starts. Agents do not see what the class library or the program has set.
pub fn initial_property(name: &str) -> Option<String> {
    jdk::initial_properties(jdk::config()).into_iter().rfind(|(other, _)| other == name).map(|(_, value)| value)
}

pub fn property_names(_: Env, count: Out<i32>, names: Out<*mut Text>) -> Outcome {
    let distinct = std::collections::BTreeMap::from_iter(jdk::initial_properties(jdk::config()));
    names.require()?.set_array(count.require()?, distinct.keys().map(|name| c_string(name)).collect::<Outcome<_>>()?)
}

pub fn property(_: Env, name: Text, value: Out<Text>) -> Outcome {
    value.require()?.set(c_string(&initial_property(&name.to_string()?).ok_or(Error::NotAvailable)?)?)
}

/// With no value, this only asks whether the property could be set.
pub fn set_property(_: Env, name: Text, value: Text) -> Outcome {
    let name = name.to_string()?;
    let is_fixed = name.starts_with("java.vm.") && name != "java.vm.info" || name == "jdk.debug";
    Error::NotAvailable.unless(!is_fixed && initial_property(&name).is_some())?;
    value.to_string().into_iter().for_each(|value| jdk::set_initial_property(name.clone(), value));
    Ok(())
}

/// A `jvmtiTimerInfo`.
#[repr(C)]
pub struct Timer {
    max_value: u64,
    may_skip_forward: bool,
    may_skip_backward: bool,
    kind: i32,
    reserved: [i64; 2],
}

fn steady_timer(kind: i32) -> Timer {
    Timer { max_value: u64::MAX, may_skip_forward: false, may_skip_backward: false, kind, reserved: [0; 2] }
}

pub fn cpu_timer(_: Env, timer: Out<Timer>) -> Outcome {
    const TOTAL_CPU: i32 = 31;
    timer.set(steady_timer(TOTAL_CPU))
}

pub fn elapsed_timer(_: Env, timer: Out<Timer>) -> Outcome {
    const ELAPSED: i32 = 32;
    timer.set(steady_timer(ELAPSED))
}

pub fn own_cpu_time(_: Env, nanoseconds: Out<i64>) -> Outcome {
    nanoseconds.set(clock::thread_time().as_nanos() as i64)
}

pub fn time(_: Env, nanoseconds: Out<i64>) -> Outcome {
    nanoseconds.set(clock::nano_time())
}

pub fn processors(_: Env, count: Out<i32>) -> Outcome {
    count.set(heap::processor_count() as i32)
}

pub fn location_format(_: Env, format: Out<i32>) -> Outcome {
    const BYTECODE_INDEX: i32 = 1;
    format.set(BYTECODE_INDEX)
}

pub fn set_verbose(_: Env, flag: i32, is_on: u8) -> Outcome {
    let what = match flag {
        // The specification leaves the meaning of "other" to the VM, and rjvm has no such output.
        0 => return Ok(()),
        1 => Verbose::Collections,
        2 => Verbose::Classes,
        4 => Verbose::NativeMethods,
        _ => return Err(Error::IllegalArgument),
    };
    logging::set_verbose(what, is_on != 0);
    Ok(())
}

/// There are no extension functions, and no extension events.
pub fn extensions(_: Env, count: Out<i32>, list: Out<*mut usize>) -> Outcome {
    list.set_array(count, Vec::new())
}

pub fn set_extension_callback(_: Env, _index: i32, _callback: usize) -> Outcome {
    Err(Error::IllegalArgument)
}

pub fn jni_functions(_: Env, table: Out<*mut CFunction>) -> Outcome {
    table.require()?.set(c_array(FunctionTable::installed().to_vec())?)
}

pub fn set_jni_functions(call: &mut Call, table: In<CFunction>) -> Outcome {
    let functions = table.to_vec(release::current().jni_table_length())?;
    safepoint::stop_the_world(call.thread, |world| FunctionTable::replace(world, &functions));
    Ok(())
}
