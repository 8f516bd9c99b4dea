//! The operations of the attach protocol, through which `jstack`, `jmap`, `jinfo` and the attach API work.

use super::{Answer, Caller, Failure, memory, services};
use crate::diagnostics::{heap_dump, histogram, print_threads, thread_dump};
use crate::jdk::flags;
use crate::locale;
use crate::thread::Thread;

pub fn perform(thread: &mut Thread, operation: &str, arguments: &[String; 3]) -> Answer {
    let [first, second, third] = arguments.each_ref().map(String::as_str);
    match operation {
        "jcmd" => super::run(thread, first, Caller::Attached),
        "threaddump" => Ok(thread_dump::describe_threads(thread, first.contains('l'))?),
        "datadump" => Ok(print_threads(thread).map(|()| String::new())?),
        "dumpheap" => {
            let compression = memory::compression(Some(third).filter(|level| !level.is_empty()))?;
            Ok(heap_dump::dump_and_describe(thread, &locale::path(first), second != "-all", compression))
        }
        "inspectheap" => inspect_heap(thread, first != "-all", second),
        "load" if first == "instrument" => services::attach_agent(thread, third),
        "load" => services::attach_native_agent(thread, first, second == "true", Some(third)),
        "properties" => services::system_properties(thread),
        "agentProperties" => services::agent_properties(thread),
        "printflag" => Ok(match flags::find(first) {
            Some(flag) => format!("-XX:{}\n", flag.value.as_option(first)),
            None => format!("no such flag '{first}'\n"),
        }),
        "setflag" => match flags::set(first, second, flags::Origin::Attach) {
            Ok(()) => Ok(String::new()),
            Err(error) => Err(Failure::Refused(error.to_string())),
        },
        _ => Err(Failure::Refused(format!("rjvm does not support the operation {operation}"))),
    }
}

fn inspect_heap(thread: &mut Thread, only_live: bool, file: &str) -> Answer {
    let text = histogram::describe_classes(thread, only_live);
    if file.is_empty() {
        return Ok(text);
    }
    let written = thread.safe_region(|| std::fs::write(locale::path(file), text));
    written.map_err(|error| Failure::Refused(format!("Unable to write {file}: {error}")))?;
    Ok(format!("Heap inspection file created: {file}\n"))
}
