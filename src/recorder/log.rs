//! The class library's messages about the recorder, which go to the topics of `-Xlog:jfr*`.

use std::collections::BTreeMap;

use parking_lot::Mutex;

use crate::class::string;
use crate::heap::{RootCell, Strength};
use crate::jdk::fields::java_fields;
use crate::logging::{self, Level, Topic};
use crate::thread::{Handle, Result, Thread};

java_fields!("jdk/jfr/internal/LogTag" { LOWEST_LEVEL = "tagSetLevel" });
java_fields!("java/lang/Enum" { NAME = "name" });

/// The library numbers the levels in this order, from one.
const LEVELS: [Level; 6] = [Level::Trace, Level::Debug, Level::Info, Level::Warning, Level::Error, Level::Off];

/// Each `LogTag` with its topic, by the library's number for it, which differs between releases.
static TAGS: Mutex<BTreeMap<i32, (RootCell, Topic)>> = Mutex::new(BTreeMap::new());

/// Keeps a `LogTag` informed of the level from which its messages are wanted. Its name spells its tags, as in
/// `JFR_SYSTEM_EVENT`.
pub fn add_tag(thread: &mut Thread, tag: Handle, number: i32) -> Result<()> {
    let name = NAME.get_ref(thread.get(tag)).map(string::to_string).unwrap_or_default();
    let tags = name.to_lowercase().replace('_', ",");
    let topic = Topic::ALL.iter().copied().find(|topic| topic.tags() == tags).unwrap_or(Topic::RecorderSystem);
    thread.ensure_cells()?;
    TAGS.lock().insert(number, (RootCell::new(Some(thread.get(tag)), Strength::Strong), topic));
    update_levels(thread);
    Ok(())
}

pub fn update_levels(thread: &Thread) {
    for (tag, topic) in TAGS.lock().values() {
        let lowest = logging::lowest_level(*topic);
        let number = LEVELS.iter().take_while(|&&level| level < lowest).count() as i32 + 1;
        thread.load(tag).inspect(|&tag| LOWEST_LEVEL.set(tag, number));
    }
}

fn write(thread: &mut Thread, topic: Topic, level: i32, text: &str) {
    let level = LEVELS[level.clamp(1, 5) as usize - 1];
    thread.safe_region(|| logging::log_lines(topic, level, text));
}

pub fn message(thread: &mut Thread, number: i32, level: i32, text: Option<Handle>) {
    let topic = TAGS.lock().get(&number).map_or(Topic::Recorder, |&(_, topic)| topic);
    let text = thread.get_nullable(text).map(string::to_string).unwrap_or_default();
    write(thread, topic, level, &text);
}

/// The lines that describe one event.
pub fn event(thread: &mut Thread, level: i32, lines: Handle, is_of_system: bool) {
    let lines = thread.get(lines);
    let lines = Vec::from_iter((0..lines.length() as usize).filter_map(|at| lines.element(at).map(string::to_string)));
    let topic = if is_of_system { Topic::RecorderSystemEvent } else { Topic::RecorderEvent };
    write(thread, topic, level, &lines.join("\n"));
}
