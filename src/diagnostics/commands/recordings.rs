//! The `JFR` commands, and the options that stand for them. The class library has a class for each, which does the work
//! through the natives of the module `recorder`.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::{Answer, Arguments, Caller, Failure};
use crate::class::{self, Class, boxing, string};
use crate::classfile::BasicType;
use crate::jdk::{self, flags, objects};
use crate::logging::{self, Level, Topic};
use crate::thread::{Handle, Result, Thread, Value};

const PACKAGE: &str = "jdk/jfr/internal/dcmd/";
const MEGABYTE: i64 = 1 << 20;

#[derive(Clone, Copy)]
enum Form {
    Path,
    Depth,
    /// A number or a size, which is at least this.
    Amount(i64),
    Switch,
}

/// What can be configured, in the order in which the class library takes it: the name in `-XX:FlightRecorderOptions`,
/// and the name in `JFR.configure`. Each release takes only one of the last two.
const SETTINGS: [(&str, &str, Form); 10] = [
    ("repository", "repositorypath", Form::Path),
    ("dumppath", "dumppath", Form::Path),
    ("stackdepth", "stackdepth", Form::Depth),
    ("numglobalbuffers", "globalbuffercount", Form::Amount(2)),
    ("globalbuffersize", "globalbuffersize", Form::Amount(64 << 10)),
    ("threadbuffersize", "thread_buffer_size", Form::Amount(4 << 10)),
    ("memorysize", "memorysize", Form::Amount(MEGABYTE)),
    ("maxchunksize", "maxchunksize", Form::Amount(MEGABYTE)),
    ("samplethreads", "samplethreads", Form::Switch),
    ("preserve-repository", "preserve-repository", Form::Switch),
];

/// These tune parts of HotSpot's recorder that this one does without.
const WITHOUT_EFFECT: [&str; 3] = ["retransform", "old-object-queue-size", "sampleprotection"];

enum Setting {
    Path(String),
    Number(BasicType, Value<'static>),
}

/// A value for each of [`SETTINGS`] that is given.
type Configuration = [Option<Setting>; SETTINGS.len()];

impl Form {
    fn parse(self, name: &str, text: &str) -> std::result::Result<Setting, String> {
        let number = flags::parse_integer(text).and_then(|number| i64::try_from(number).ok());
        match (self, number) {
            (Form::Path, _) => Ok(Setting::Path(text.into())),
            (Form::Depth, Some(depth @ 0..)) => {
                Ok(Setting::Number(BasicType::Int, i32::try_from(depth).unwrap_or(i32::MAX).into()))
            }
            (Form::Depth, _) => Err(format!("{name} is a number of frames, and not '{text}'")),
            (Form::Amount(least), Some(amount)) if amount >= least => {
                Ok(Setting::Number(BasicType::Long, amount.into()))
            }
            (Form::Amount(least), _) => Err(format!("{name} must be at least {least}, and not '{text}'")),
            (Form::Switch, _) => match text.to_ascii_lowercase().parse::<bool>() {
                Ok(is_on) => Ok(Setting::Number(BasicType::Boolean, is_on.into())),
                Err(_) => Err(format!("{name} is true or false, and not '{text}'")),
            },
        }
    }
}

fn parse_options(text: &str) -> std::result::Result<Configuration, String> {
    let mut configuration = Configuration::default();
    for option in text.split(',').filter(|option| !option.is_empty()) {
        let (name, value) = option.split_once('=').unwrap_or((option, "true"));
        match SETTINGS.iter().position(|&(known, ..)| known == name) {
            Some(index) => configuration[index] = Some(SETTINGS[index].2.parse(name, value.trim_matches(['"', '\'']))?),
            None if WITHOUT_EFFECT.contains(&name) => {}
            None => return Err(format!("'{name}' is none of {}", SETTINGS.map(|(name, ..)| name).join(", "))),
        }
    }
    Ok(configuration)
}

/// Checks the value of `-XX:FlightRecorderOptions`. An error says what is wrong with it.
pub fn check_options(text: &str) -> std::result::Result<(), String> {
    parse_options(text).map(drop)
}

/// Applies `-XX:FlightRecorderOptions`, unless that has been done. Start scripts pass the option to programs that never
/// record, so it waits until the recorder is first used.
pub fn apply_options(thread: &mut Thread) -> Result<()> {
    static IS_APPLIED: AtomicBool = AtomicBool::new(false);
    let configuration = flags::text("FlightRecorderOptions").and_then(|text| parse_options(&text).ok());
    match configuration.filter(|_| !IS_APPLIED.swap(true, Relaxed)) {
        Some(configuration) => apply(thread, configuration, false).map(drop),
        None => Ok(()),
    }
}

/// Whether `-XX:-FlightRecorder` has been given.
pub fn is_forbidden() -> bool {
    jdk::config().sets_flag("FlightRecorder") && !flags::is_on("FlightRecorder")
}

fn prepare(thread: &mut Thread) -> std::result::Result<(), Failure> {
    if is_forbidden() {
        return Err(Failure::Refused("Flight Recorder is disabled by -XX:-FlightRecorder".into()));
    }
    objects::load_module(thread, "jdk.jfr")?;
    Ok(apply_options(thread)?)
}

fn new_command<'s>(thread: &mut Thread<'s>, class: &str) -> Result<Handle<'s>> {
    objects::construct(thread, &format!("{PACKAGE}{class}"), "()V", &[])
}

/// Joins the lines of a `String[]`.
fn lines_of(thread: &Thread, lines: Value) -> String {
    let mut text = String::new();
    if let Some(lines) = thread.get_nullable(lines.object()) {
        for line in (0..lines.length() as usize).filter_map(|index| lines.element(index)) {
            text += &(string::to_string(line) + "\n");
        }
    }
    text
}

fn apply(thread: &mut Thread, configuration: Configuration, is_verbose: bool) -> Result<String> {
    let mut arguments = vec![Value::from(is_verbose)];
    for setting in configuration {
        arguments.push(Value::Object(match setting {
            None => None,
            Some(Setting::Path(path)) => Some(string::new(thread, &path)?),
            Some(Setting::Number(basic_type, value)) => boxing::box_value(thread, basic_type, value)?,
        }));
    }
    let takes_sampling = objects::declares(thread, "jdk/jfr/internal/Options", "getSampleThreads", "()Z")?;
    arguments.remove(if takes_sampling { SETTINGS.len() } else { SETTINGS.len() - 1 });
    let descriptor = format!(
        "(ZLjava/lang/String;Ljava/lang/String;Ljava/lang/Integer;{}Ljava/lang/Boolean;)[Ljava/lang/String;",
        "Ljava/lang/Long;".repeat(5)
    );
    let command = new_command(thread, "DCmdConfigure")?;
    let lines = class::call_virtual(thread, command, "execute", &descriptor, &arguments)?;
    Ok(lines_of(thread, lines))
}

/// `source` tells the class library who asks.
fn execute(thread: &mut Thread, class: &str, source: &str, text: &str, delimiter: char) -> Answer {
    prepare(thread)?;
    let command = new_command(thread, class)?;
    let arguments = [string::new(thread, source)?.into(), string::new(thread, text)?.into(), (delimiter as i32).into()];
    let descriptor = "(Ljava/lang/String;Ljava/lang/String;C)[Ljava/lang/String;";
    let lines = class::call_virtual(thread, command, "execute", descriptor, &arguments)?;
    Ok(lines_of(thread, lines))
}

/// The sentence for the user.
fn explain(thread: &mut Thread, failure: Failure) -> String {
    if let Failure::Refused(reason) = failure {
        return reason;
    }
    let class = thread.pending_exception().map(Class::of);
    let is_for_user = class.is_some_and(|class| class.name().starts_with(PACKAGE.as_bytes()));
    let text = failure.describe(thread);
    text.split_once(": ").filter(|_| is_for_user).map_or(text.as_str(), |(_, message)| message).into()
}

/// As on HotSpot, what goes wrong is an answer and not a failure.
fn answer_anyway(thread: &mut Thread, answer: Answer) -> Answer {
    Ok(answer.unwrap_or_else(|failure| explain(thread, failure) + "\n"))
}

/// Runs the command that this class of the library implements.
pub(super) fn run(thread: &mut Thread, class: &str, arguments: &Arguments) -> Answer {
    let source = if arguments.caller == Caller::Bean { "mbean" } else { "attach" };
    let answer = execute(thread, class, source, arguments.text_or_empty(""), ' ');
    answer_anyway(thread, answer)
}

pub(super) fn configure(thread: &mut Thread, arguments: &Arguments) -> Answer {
    let mut configuration = Configuration::default();
    for (setting, (_, name, form)) in configuration.iter_mut().zip(SETTINGS) {
        *setting = arguments.text(name).map(|text| form.parse(name, text)).transpose().map_err(Failure::Refused)?;
    }
    let answer = prepare(thread).and_then(|()| Ok(apply(thread, configuration, true)?));
    answer_anyway(thread, answer)
}

/// Starts a recording for each `-XX:StartFlightRecording`. An error says what is wrong with one.
pub fn start_from_options(thread: &mut Thread) -> std::result::Result<(), String> {
    for options in jdk::config().recordings() {
        let report = thread.scope(|thread| {
            let answer = execute(thread, "DCmdStart", "internal", options, ',');
            answer.map_err(|failure| explain(thread, failure))
        })?;
        thread.safe_region(|| logging::log_lines(Topic::RecorderStartup, Level::Info, report.trim_end()));
    }
    Ok(())
}
