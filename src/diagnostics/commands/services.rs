//! The commands whose work the class library does.

use super::{Answer, Arguments, Failure, answer_from_jdk};
use crate::class::string;
use crate::jdk::{self, flags, jmx_agent};
use crate::thread::Thread;

const SUPPORT: &str = "jdk/internal/vm/VMSupport";

pub fn system_properties(thread: &mut Thread) -> Answer {
    answer_from_jdk(thread, SUPPORT, "serializePropertiesToByteArray", "()[B", &[])
}

pub fn agent_properties(thread: &mut Thread) -> Answer {
    answer_from_jdk(thread, SUPPORT, "serializeAgentPropertiesToByteArray", "()[B", &[])
}

pub fn dump_threads(thread: &mut Thread, arguments: &Arguments) -> Answer {
    let method = match arguments.text("-format") {
        None | Some("plain") => "dumpThreads",
        Some("json") => "dumpThreadsToJson",
        Some(other) => return Err(Failure::Refused(format!("The format is plain or json, and not {other}"))),
    };
    let file = string::new(thread, arguments.text_or_empty("filepath"))?;
    let values = [file.into(), arguments.is_on("-overwrite").into()];
    answer_from_jdk(thread, "jdk/internal/vm/ThreadDumper", method, "(Ljava/lang/String;Z)[B", &values)
}

pub fn describe_virtual_threads(thread: &mut Thread, method: &str) -> Answer {
    answer_from_jdk(thread, "jdk/internal/vm/JcmdVThreadCommands", method, "()[B", &[])
}

pub fn load_agent(thread: &mut Thread, arguments: &Arguments) -> Answer {
    let jar = arguments.text_or_empty("library path");
    if !jar.ends_with(".jar") {
        return attach_native_agent(thread, jar, true, arguments.text("agent option"));
    }
    let argument = arguments.text("agent option").map_or_else(|| jar.into(), |options| format!("{jar}={options}"));
    attach_agent(thread, &argument)
}

fn require_dynamic_agents() -> Result<(), Failure> {
    if !flags::is_on("EnableDynamicAgentLoading") {
        let reason = "Dynamic agent loading is not enabled: the VM was started with -XX:-EnableDynamicAgentLoading";
        return Err(Failure::Refused(reason.into()));
    }
    Ok(())
}

/// Runs the agent of `jar` or `jar=options`, unless the options forbid that.
pub fn attach_agent(thread: &mut Thread, argument: &str) -> Answer {
    require_dynamic_agents()?;
    Ok(format!("return code: {}\n", jdk::attach_agent(thread, argument)))
}

/// The same for a native agent, which is named by its path or as `-agentlib` would.
pub fn attach_native_agent(thread: &mut Thread, library: &str, is_path: bool, options: Option<&str>) -> Answer {
    require_dynamic_agents()?;
    let agent = jdk::NativeAgent { library: library.into(), is_path, options: options.map(Into::into) };
    Ok(format!("return code: {}\n", crate::jvmti::attach(thread, &agent).map_err(Failure::Refused)?))
}

pub fn start_debugger(thread: &mut Thread, _: &Arguments) -> Answer {
    Ok(match crate::jvmti::start_debugger(thread) {
        Ok(crate::jvmti::StartedDebugger { is_new, transport, address }) => {
            let state = if is_new { "has been started" } else { "is already active" };
            format!("Debugging {state}.\nTransport : {transport}\nAddress : {address}\n")
        }
        Err(reason) => format!("Debugging has not been started: {reason}\n"),
    })
}

pub fn start_local_agent(thread: &mut Thread, _: &Arguments) -> Answer {
    jmx_agent::start_local(thread)?;
    Ok(String::new())
}

pub fn start_remote_agent(thread: &mut Thread, arguments: &Arguments) -> Answer {
    let settings = Vec::from_iter(arguments.all().map(|(name, value)| format!("com.sun.management.{name}={value}")));
    jmx_agent::start_remote(thread, &settings.join(","))?;
    Ok(String::new())
}

pub fn stop_remote_agent(thread: &mut Thread, _: &Arguments) -> Answer {
    jmx_agent::stop_remote(thread)?;
    Ok(String::new())
}

pub fn agent_status(thread: &mut Thread, _: &Arguments) -> Answer {
    Ok(jmx_agent::status(thread)? + "\n")
}
