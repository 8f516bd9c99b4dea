//! Loading the libraries of agents, and calling their entry points.

use std::ffi::{CStr, CString, c_char, c_void};
use std::io::Write;
use std::os::unix::ffi::OsStringExt;
use std::path::PathBuf;

use super::events::posting::{Argument, run_agent_code};
use super::interface::phase::{self, Phase};
use crate::arch::native::CCall;
use crate::jdk::{self, NativeAgent};
use crate::jni::{self, AgentLibrary};
use crate::locale;
use crate::release::{self, Feature};
use crate::thread::Thread;

/// An agent that is named by its short name is looked for in the JDK, and then where the system looks.
fn open(agent: &NativeAgent) -> Result<AgentLibrary, String> {
    let mut path = locale::path(&agent.library);
    if !agent.is_path {
        let file = PathBuf::from(locale::encode(&format!("lib{}.so", agent.library)));
        let in_jdk = jdk::config().java_home.join(release::current().library_folder()).join(&file);
        path = if in_jdk.exists() { in_jdk } else { file };
    }
    AgentLibrary::open(path)
        .map_err(|error| format!("Could not find agent library {}, or could not load it: {error}", agent.library))
}

fn entry_point(agent: &NativeAgent, library: AgentLibrary, name: &CStr) -> Result<*const c_void, String> {
    let missing = || format!("the agent {} has no function {}", agent.library, name.to_string_lossy());
    library.symbol(name).ok_or_else(missing)
}

/// The options as a C string, or null. An agent may keep and change it, so it is never freed.
fn options_for_c(agent: &NativeAgent) -> *mut c_char {
    let text = agent.options.as_ref().and_then(|options| CString::new(locale::encode(options).into_vec()).ok());
    text.map_or(std::ptr::null_mut(), CString::into_raw)
}

/// Calls `Agent_OnLoad` of each agent that the options name. Fails with a message for the user.
pub fn load_all() -> Result<(), String> {
    for agent in &jdk::config().native_agents {
        let library = open(agent)?;
        let function = entry_point(agent, library, c"Agent_OnLoad")?;
        library.register();
        let mut call = CCall::default();
        [jni::java_vm() as u64, options_for_c(agent) as u64, 0].into_iter().for_each(|word| call.push_integer(word));
        // SAFETY: the specification gives the function these parameters.
        let status = unsafe { call.invoke(function) }.integer as i32;
        if status != 0 {
            return Err(format!("the agent {} failed to start, with the status {status}", agent.library));
        }
    }
    phase::enter(Phase::Primordial);
    Ok(())
}

/// Loads an agent into the running VM, and returns what its `Agent_OnAttach` does. Fails with a message for the user.
pub fn attach(thread: &mut Thread, agent: &NativeAgent) -> Result<i32, String> {
    let library = thread.safe_region(|| open(agent))?;
    let function = entry_point(agent, library, c"Agent_OnAttach")?;
    if release::has(Feature::DynamicAgentWarning) && !jdk::config().expects_dynamic_agents {
        let warning = "has been attached. To hide this warning, start the VM with -XX:+EnableDynamicAgentLoading";
        // A closed standard error leaves nobody to tell.
        let _ =
            thread.safe_region(|| writeln!(std::io::stderr(), "rjvm: warning: the agent {} {warning}", agent.library));
    }
    let arguments = [jni::java_vm() as u64, options_for_c(agent) as u64, 0].map(Argument::Word);
    // SAFETY: the specification gives the function these parameters.
    let status = unsafe { run_agent_code(thread, function, &arguments) } as i32;
    if status == 0 {
        library.register();
    }
    Ok(status)
}

/// Where the JDK's debugger agent listens.
pub struct StartedDebugger {
    /// False if an earlier command has started it.
    pub is_new: bool,
    pub transport: String,
    pub address: String,
}

/// Starts the JDK's debugger agent, which was loaded with `onjcmd=y`. Fails with a message for the user.
pub fn start_debugger(thread: &mut Thread) -> Result<StartedDebugger, String> {
    let mut libraries = AgentLibrary::registered().into_iter();
    let function = libraries.find_map(|library| library.symbol(c"debugInit_startDebuggingViaCommand"));
    let function = function.ok_or("Could not find jdwp agent.")?;
    let (mut transport, mut address, mut is_new) = (std::ptr::null(), std::ptr::null(), 0u8);
    let arguments = [
        Argument::Jni,
        Argument::Thread,
        Argument::pointer(&raw mut transport),
        Argument::pointer(&raw mut address),
        Argument::pointer(&raw mut is_new),
    ];
    // SAFETY: the agent gives the function these parameters.
    let error = unsafe { run_agent_code(thread, function, &arguments) } as *const c_char;
    // SAFETY: each text is null, or is a C string that the agent keeps.
    let text =
        |text: *const c_char| (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_string_lossy().into());
    let [transport, address] = [transport, address].map(|part| text(part).unwrap_or_else(|| "#unknown".into()));
    text(error).map_or(Ok(StartedDebugger { is_new: is_new != 0, transport, address }), Err)
}

/// Calls `Agent_OnUnload` of each agent that has one.
pub fn unload_all(thread: &mut Thread) {
    for function in AgentLibrary::registered().into_iter().filter_map(|library| library.symbol(c"Agent_OnUnload")) {
        // SAFETY: the specification gives the function this parameter.
        unsafe { run_agent_code(thread, function, &[Argument::Word(jni::java_vm() as u64)]) };
    }
}
