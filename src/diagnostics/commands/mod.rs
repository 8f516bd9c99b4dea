//! The diagnostic commands, which `jcmd` and the `DiagnosticCommand` bean share.
//!
//! `table` declares each command with its parameters. Parsing, `help` and the bean's metadata all come from there.
//! Names, options and the layout of answers are HotSpot's, because scripts rely on them.

mod arguments;
mod loaders;
mod memory;
mod native_memory;
pub mod operations;
pub mod recordings;
mod services;
mod table;
mod vm;

use arguments::Arguments;
pub use arguments::{Kind, Parameter, Role};

use crate::class::{self, Class, string};
use crate::jdk::objects;
use crate::release::{self, Feature, Releases};
use crate::thread::{Thread, Thrown, Value};

pub enum Failure {
    /// The request is at fault, or asks for something that rjvm lacks.
    Refused(String),
    Thrown(Thrown),
}

impl From<Thrown> for Failure {
    fn from(thrown: Thrown) -> Failure {
        Failure::Thrown(thrown)
    }
}

impl Failure {
    /// What a tool is told. It takes the pending exception.
    pub fn describe(self, thread: &mut Thread) -> String {
        let exception = match self {
            Failure::Refused(reason) => return format!("java.lang.IllegalArgumentException: {reason}"),
            Failure::Thrown(thrown) => thread.get(thread.catch(thrown)),
        };
        let message = exception.get_ref(class::offsets().throwable_message).map(string::to_string);
        format!("{}{}", Class::of(exception), message.map(|message| format!(": {message}")).unwrap_or_default())
    }
}

pub type Answer = Result<String, Failure>;

pub struct Command {
    pub name: &'static str,
    pub about: &'static str,
    /// What it costs the program: `Low`, `Medium` or `High`, and why.
    pub impact: &'static str,
    pub parameters: &'static [Parameter],
    pub access: Access,
    releases: Releases,
    /// Whether the class library reads its arguments, so that its parameters only describe them.
    is_parsed_by_jdk: bool,
    run: fn(&mut Thread, &Arguments) -> Answer,
}

/// Who may run a command through the bean. `jcmd` may run all, since it has to be the VM's own user.
#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Anyone,
    /// Under a security manager, code with the `ManagementPermission` of this name.
    Management(&'static str),
    /// Under a security manager, code that may read this system property.
    Property(&'static str),
    /// Nobody: a remote client must not be able to copy the heap, load code or open a port.
    OnlyAttached,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Caller {
    Attached,
    Bean,
}

/// The commands that the caller may run on this release, sorted by name.
pub fn available(caller: Caller) -> impl Iterator<Item = &'static Command> {
    let is_allowed = move |command: &Command| caller == Caller::Attached || command.access != Access::OnlyAttached;
    table::COMMANDS.iter().filter(move |command| command.releases.apply() && is_allowed(command))
}

pub fn find(name: &str, caller: Caller) -> Result<&'static Command, Failure> {
    available(caller).find(|command| command.name == name).ok_or_else(|| {
        let lacks_recorder = name.starts_with("JFR.") && !release::has(Feature::FlightRecorder);
        let hint =
            if lacks_recorder { "rjvm's Flight Recorder needs JDK 17 or later" } else { "`help` lists the commands" };
        Failure::Refused(format!("Unknown diagnostic command {name}: {hint}"))
    })
}

/// Runs each line of `script`, and joins the answers.
pub fn run(thread: &mut Thread, script: &str, caller: Caller) -> Answer {
    let mut lines = Vec::from_iter(script.lines().map(str::trim).filter(|line| !line.is_empty()));
    if lines.is_empty() {
        lines.push("help");
    }
    // A further line would escape the permission that the bean has checked for the first.
    if caller == Caller::Bean && lines.len() > 1 {
        return Err(Failure::Refused("Invalid syntax: the bean runs one command at a time".into()));
    }
    let mut answers = String::new();
    for line in lines.into_iter().filter(|line| !line.starts_with('#')) {
        let (name, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
        let command = find(name, caller)?;
        if matches!(rest.trim(), "-h" | "-help" | "--help") {
            answers += &command.describe();
            continue;
        }
        let arguments = match command.is_parsed_by_jdk {
            true => Arguments::unparsed(rest, caller),
            false => Arguments::parse(command.parameters, rest, caller).map_err(Failure::Refused)?,
        };
        answers += &(command.run)(thread, &arguments)?;
    }
    Ok(answers)
}

fn help(_: &mut Thread, arguments: &Arguments) -> Answer {
    let commands = available(arguments.caller);
    if arguments.is_on("-all") {
        return Ok(commands.map(|command| format!("{}\n\t{}\n\n", command.name, command.about)).collect());
    }
    let Some(name) = arguments.text("command name") else {
        let names: String = commands.map(|command| format!("{}\n", command.name)).collect();
        let more = "For more information about a specific command use 'help <command>'.";
        return Ok(format!("The following commands are available:\n{names}\n{more}\n"));
    };
    let unavailable = |_| format!("Help unavailable : '{name}' : No such command\n");
    Ok(find(name, arguments.caller).map_or_else(unavailable, Command::describe))
}

impl Command {
    fn describe(&self) -> String {
        let Command { name, about, impact, parameters, .. } = self;
        let (options, operands): (Vec<_>, Vec<_>) = parameters.iter().partition(|it| it.role == Role::Option);
        let mut text = format!("{name}\n{about}\n\nImpact: {impact}\n\nSyntax : {name}");
        if !options.is_empty() {
            text += " [options]";
        }
        for Parameter { name, role, .. } in &operands {
            text += &if *role == Role::Operand { format!(" <{name}>") } else { format!(" [<{name}>]") };
        }
        text.push('\n');
        for (title, parameters) in [("Arguments:", operands), ("Options: (as <key> or <key>=<value>)", options)] {
            if !parameters.is_empty() {
                text += &format!("\n{title}\n");
                text.extend(parameters.into_iter().map(Parameter::describe));
            }
        }
        text
    }
}

/// Calls a static method of the JDK that gives its answer as bytes.
fn answer_from_jdk(thread: &mut Thread, class: &str, method: &str, descriptor: &str, arguments: &[Value]) -> Answer {
    let bytes = objects::call(thread, class, method, descriptor, arguments)?.object();
    let bytes = thread.non_null(bytes)?;
    Ok(String::from_utf8_lossy(thread.get(bytes).elements()).into_owned())
}
