//! The outputs of `-Xlog`, and sending a line to those that want it.

use std::fmt::Arguments;
use std::path::PathBuf;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, LazyLock};
use std::time::Instant;

use parking_lot::Mutex;

use super::decorators::Decorators;
use super::options::{Request, Target};
use super::selection::Selection;
use super::sink::{Sink, one_line};
use super::topics::{Level, Topic};
use super::{background, collections, file, runtime};

struct Output {
    /// As `VM.log list` shows it.
    name: String,
    /// A file's path, by which a later request finds it.
    path: Option<PathBuf>,
    levels: [Level; Topic::ALL.len()],
    decorators: Decorators,
    sink: Arc<Mutex<Sink>>,
    /// How many lines `-Xlog:async` has dropped since the last that it took.
    dropped: u64,
}

impl Output {
    fn new(name: String, path: Option<PathBuf>, sink: Sink) -> Output {
        let (levels, decorators) = ([Level::Off; Topic::ALL.len()], Decorators::default());
        Output { name, path, levels, decorators, sink: Arc::new(Mutex::new(sink)), dropped: 0 }
    }

    fn wants(&self, topic: Topic) -> bool {
        topic.level() >= self.levels[topic as usize]
    }

    fn select(&mut self, selections: &[Selection]) {
        for selection in selections {
            for &topic in Topic::ALL.iter().filter(|&&topic| selection.matches(topic)) {
                self.levels[topic as usize] = selection.level;
            }
        }
    }

    fn write(&mut self, topic: Topic, level: Level, moment: Instant, line: &str) {
        let prefix = self.decorators.prefix(topic, level, moment);
        let text = match self.dropped {
            0 => prefix + line,
            count => format!("{prefix}{count} messages dropped due to async logging\n{prefix}{line}"),
        };
        self.dropped = if background::submit(&self.sink, text) { 0 } else { self.dropped + 1 };
    }
}

/// Standard output, standard error, and then the files. The lock is never held across a safepoint.
static OUTPUTS: LazyLock<Mutex<Vec<Output>>> = LazyLock::new(|| {
    let levels = std::array::from_fn(|index| Topic::ALL[index].default_level());
    let stdout = Output { levels, ..Output::new("stdout".into(), None, Sink::Stdout) };
    Mutex::new(vec![stdout, Output::new("stderr".into(), None, Sink::Stderr)])
});

/// A bit for each topic that some output wants.
static WANTED: AtomicU64 = AtomicU64::new(0);
const _: () = assert!(Topic::ALL.len() <= u64::BITS as usize);

pub fn is_wanted(topic: Topic) -> bool {
    WANTED.load(Relaxed) & (1 << topic as u32) != 0
}

/// Changes the outputs, and then listens to the events that they need.
fn change<T>(change: impl FnOnce(&mut Vec<Output>) -> T) -> T {
    let mut outputs = OUTPUTS.lock();
    let result = change(&mut outputs);
    let wanted = Topic::ALL.iter().filter(|&&topic| outputs.iter().any(|output| output.wants(topic)));
    WANTED.store(wanted.map(|&topic| 1 << topic as u32).sum(), Relaxed);
    drop(outputs);
    collections::subscribe();
    runtime::subscribe();
    result
}

/// Applies a request, and opens its file if that is new. Fails with a message for the user.
pub fn configure(request: &Request) -> Result<(), String> {
    change(|outputs| {
        let index = match &request.target {
            Target::Index(index) => *index,
            Target::File(name) => find_or_open(outputs, name, request)?,
        };
        let output = outputs.get_mut(index).ok_or_else(|| format!("there is no log output #{index}"))?;
        output.select(&request.selections);
        output.decorators = request.decorators.clone();
        Ok(())
    })
}

fn find_or_open(outputs: &mut Vec<Output>, name: &str, request: &Request) -> Result<usize, String> {
    // Two outputs on one file would archive each other's lines, so the spellings of a path must not matter.
    let identify = |path: &PathBuf| path.canonicalize().ok();
    let path = file::expand(name);
    let is_same = |other: &PathBuf| *other == path || identify(other).is_some_and(|it| Some(it) == identify(&path));
    if let Some(index) = outputs.iter().position(|output| output.path.as_ref().is_some_and(is_same)) {
        return Ok(index);
    }
    let sink = Sink::open(&path, request.rotation)?;
    outputs.push(Output::new(format!("file={name}"), Some(path), sink));
    Ok(outputs.len() - 1)
}

/// Turns every log off, and closes the files.
pub fn disable() {
    change(|outputs| {
        outputs.truncate(Target::STDERR + 1);
        outputs.iter_mut().for_each(|output| output.levels.fill(Level::Off));
    });
}

pub fn select_on_stdout(selections: &[Selection]) {
    change(|outputs| outputs[Target::STDOUT].select(selections));
}

pub fn is_on_stdout(topic: Topic) -> bool {
    OUTPUTS.lock()[Target::STDOUT].wants(topic)
}

/// Tells whether any output has begun a new file.
pub fn rotate() -> bool {
    OUTPUTS.lock().iter().filter(|output| output.sink.lock().rotate()).count() > 0
}

pub fn describe() -> String {
    let mut text = String::new();
    for (index, output) in OUTPUTS.lock().iter().enumerate() {
        text += &format!(" #{index}: {} all=off", output.name);
        for (topic, level) in Topic::ALL.iter().zip(output.levels) {
            let is_default = index == Target::STDOUT && level == topic.default_level();
            if level != Level::Off && !is_default {
                text += &format!(",{}={}", topic.selector(), level.name());
            }
        }
        text += &format!(" {}", output.decorators.describe());
        if let Some(rotation) = output.sink.lock().rotation() {
            text += &format!(" filecount={},filesize={}", rotation.count, rotation.size);
        }
        text.push('\n');
    }
    text
}

/// Logs what is happening now.
pub fn log(topic: Topic, message: Arguments<'_>) {
    log_at(Instant::now(), topic, message);
}

/// Logs what happened at `moment`.
pub fn log_at(moment: Instant, topic: Topic, message: Arguments<'_>) {
    if is_wanted(topic) {
        let line = one_line(&message.to_string());
        for output in OUTPUTS.lock().iter_mut().filter(|output| output.wants(topic)) {
            output.write(topic, topic.level(), moment, &line);
        }
    }
}

/// The lowest level at which some output takes the topic's lines.
pub fn lowest_level(topic: Topic) -> Level {
    OUTPUTS.lock().iter().map(|output| output.levels[topic as usize]).min().unwrap_or(Level::Off)
}

/// Logs a message whose level does not follow from its topic. Each of its lines gets the decorators.
pub fn log_lines(topic: Topic, level: Level, message: &str) {
    let now = Instant::now();
    for output in OUTPUTS.lock().iter_mut().filter(|output| level >= output.levels[topic as usize]) {
        message.split('\n').for_each(|line| output.write(topic, level, now, &one_line(line)));
    }
}
