//! The constants for stack traces. A trace that has been seen before is found again by its frames, and shared.

use std::sync::LazyLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use parking_lot::{Mutex, RwLock};

use super::constants::Constant;
use super::encoding::{Value, fields};
use super::{classes, schema};
use crate::class::{self, Method};
use crate::code::stack::{self, Activation, JavaFrame};
use crate::jdk::backtrace::Shown;
use crate::thread::{Thread, ThreadState};

const GREATEST_DEPTH: usize = 2048;
/// The table starts afresh when its traces have this many frames in all, which take some megabytes.
const MOST_FRAMES: usize = 200_000;

/// How a frame's method is run. Some readers know these by their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Engine {
    Interpreted,
    Compiled,
    Inlined,
    Native,
}

#[derive(PartialEq, Eq, Hash)]
struct FrameKey {
    method: u32,
    revision: u16,
    bci: u16,
    engine: Engine,
}

#[derive(Default)]
struct Table {
    /// By their frames, which include one more than is written if the stack is cut short.
    traces: HashMap<Vec<FrameKey>, Constant>,
    frame_count: usize,
    last_id: u64,
}

static DEPTH: AtomicUsize = AtomicUsize::new(64);
static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(|| {
    // The addresses of methods and the numbers of revisions are about to be free for other uses.
    class::events::UNLOADING.subscribe(|_, _| clear());
    Mutex::default()
});

pub fn set_depth(depth: i32) {
    DEPTH.store((depth.max(1) as usize).min(GREATEST_DEPTH), Relaxed);
    clear();
}

pub fn clear() {
    TABLE.lock().clear();
}

/// The methods that an event type wants left out at the top of its traces. Without a name, it is all of a class's.
pub type Filter = Vec<(Vec<u8>, Option<Vec<u8>>)>;

static FILTERS: RwLock<Vec<Filter>> = RwLock::new(Vec::new());

pub fn add_filter(filter: Filter) -> i64 {
    let mut filters = FILTERS.write();
    filters.push(filter);
    filters.len() as i64 - 1
}

pub fn remove_filter(id: i64) {
    FILTERS.write().get_mut(id as usize).map(std::mem::take);
}

fn is_filtered(filter_id: i64, method: &Method) -> bool {
    let matches = |(class, name): &(Vec<u8>, Option<Vec<u8>>)| {
        class == method.class().name() && name.as_ref().is_none_or(|name| name == method.name())
    };
    filter_id >= 0 && FILTERS.read().get(filter_id as usize).is_some_and(|filter| filter.iter().any(matches))
}

fn frames(state: &ThreadState) -> impl Iterator<Item = (JavaFrame<'_>, Engine)> {
    let engines = stack::activations(state).flat_map(|activation| {
        let outermost = match activation {
            Activation::Interpreted(_) => Engine::Interpreted,
            Activation::Compiled(_) => Engine::Compiled,
            Activation::Native(_) => Engine::Native,
        };
        std::iter::repeat_n(Engine::Inlined, activation.extent().0 - 1).chain([outermost])
    });
    stack::frames(state).zip(engines).filter(|(frame, _)| Shown::All.includes(frame.method))
}

/// The stack of the calling thread or a stopped one, without its `skipped` newest frames. None if no frame is left.
pub fn capture(thread: &Thread, state: &ThreadState, skipped: usize) -> Option<Constant> {
    intern(thread, frames(state).skip(skipped))
}

/// Like [`capture`] for the calling thread, which also leaves out what a filter names. A negative number names none.
pub fn capture_filtered(thread: &Thread, skipped: usize, filter_id: i64) -> Option<Constant> {
    intern(thread, frames(thread.state()).skip(skipped).skip_while(|(frame, _)| is_filtered(filter_id, frame.method)))
}

fn intern<'c>(thread: &Thread, frames: impl Iterator<Item = (JavaFrame<'c>, Engine)>) -> Option<Constant> {
    let depth = DEPTH.load(Relaxed);
    let frames = Vec::from_iter(frames.take(depth + 1));
    if frames.is_empty() {
        return None;
    }
    let key = Vec::from_iter(frames.iter().map(|&(frame, engine)| FrameKey {
        method: frame.method.address(),
        revision: frame.revision().0,
        bci: frame.bci.0,
        engine,
    }));
    let mut table = TABLE.lock();
    if let Some(known) = table.traces.get(&key) {
        return Some(known.clone());
    }
    table.last_id += 1;
    let id = table.last_id;
    drop(table);

    let written = frames.iter().take(depth).map(|&(frame, engine)| describe(thread, frame, engine));
    let values = fields!["truncated" => frames.len() > depth, "frames" => Value::Array(written.collect())];
    let trace = Constant::new(schema::required(schema::STACK_TRACE), id, &values);
    let mut table = TABLE.lock();
    if table.frame_count > MOST_FRAMES {
        table.clear();
    }
    table.frame_count += key.len();
    Some(table.traces.entry(key).or_insert(trace).clone())
}

fn describe(thread: &Thread, frame: JavaFrame, engine: Engine) -> Value<'static> {
    static ENGINES: LazyLock<[Constant; 4]> = LazyLock::new(|| {
        let names = ["Interpreted", "JIT compiled", "Inlined", "Native"];
        let frame_type = schema::required("jdk.types.FrameType");
        std::array::from_fn(|id| Constant::new(frame_type, id as u64, &[("description", names[id].into())]))
    });
    Value::Record(fields![
        "method" => classes::method(thread, frame.method),
        "lineNumber" => line_number(frame),
        "bytecodeIndex" => frame.bci.0,
        "type" => ENGINES[engine as usize].clone(),
    ])
}

/// It is -1 if the method has no table of lines.
pub fn line_number(frame: JavaFrame) -> i32 {
    frame.code().and_then(|code| code.line_number(frame.bci)).map_or(-1, i32::from)
}

impl Table {
    fn clear(&mut self) {
        (self.traces, self.frame_count) = Default::default();
    }
}
