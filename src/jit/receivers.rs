//! Profiles by call site: what compiled code learns of the receivers of the calls that it has not inlined.
//!
//! The interpreter has one profile for each call instruction, so in shared code such as `HashMap` it mixes the classes
//! of all callers. Once that code has been inlined, each copy of the call has a [`CallPath`] of its own. Compiled code
//! reports the receiver of about one in a thousand such calls. When enough of them have gone to methods that could be
//! inlined, the code is compiled again with a guess for each path. Those guesses are kept in the code's tables, so the
//! next compilation and the next run have them too. A path is sampled only until it has a guess, so this ends.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::Mutex;
use smallvec::SmallVec;

use super::build::is_small_enough;
use super::cache::CACHE;
use super::history::History;
use super::queue::{self, Task};
use crate::class::{Class, Method};
use crate::code::compiled::{CallPath, CompiledCode, PathReceiver};
use crate::thread::Thread;

/// A path is judged from this many samples on, and only so many classes are counted at it.
const ENOUGH_SAMPLES: u32 = 16;
const MAX_CLASSES: usize = 6;
/// The share of the calls that the two most frequent classes need together, and that each needs by itself.
const DOMINANT_PERCENT: u32 = 80;
const LEAST_PERCENT: u32 = 10;
/// A sample stands for some microseconds that inlining would save. This many bytes of code take as long to compile.
const BYTES_PER_SAMPLE: usize = 16;

#[derive(Default)]
struct PathSamples {
    total: u32,
    /// The address of each class, whether its method is small enough to inline, and its count.
    classes: SmallVec<[(u32, bool, u32); 2]>,
}

#[derive(Default)]
struct CodeSamples {
    paths: HashMap<CallPath, PathSamples>,
    total: u32,
    has_asked: bool,
}

/// By the number of the code. It is emptied before classes are unloaded, and never held across a safepoint.
static SAMPLES: LazyLock<Mutex<HashMap<u32, CodeSamples>>> = LazyLock::new(Mutex::default);

impl PathSamples {
    /// The classes that are worth a guess, with their counts.
    fn guesses(&self) -> SmallVec<[(u32, u32); 2]> {
        let mut ranked = self.classes.clone();
        ranked.sort_unstable_by_key(|&(_, _, count)| std::cmp::Reverse(count));
        ranked.truncate(2);
        ranked.retain(|&mut (_, _, count)| count * 100 >= self.total * LEAST_PERCENT);
        let covered: u32 = ranked.iter().map(|&(_, _, count)| count).sum();
        let is_worthwhile = self.total >= ENOUGH_SAMPLES
            && covered * 100 >= self.total * DOMINANT_PERCENT
            && ranked.iter().any(|&(_, is_small, _)| is_small);
        ranked.iter().filter(|_| is_worthwhile).map(|&(class, _, count)| (class, count)).collect()
    }
}

/// Notes one receiver, and asks for a new compilation if that has come to pay. It does not stop at a safepoint.
pub fn sample(thread: &Thread, code: &CompiledCode, path: CallPath, resolved: &Method, class: &Class) {
    /// The counts stop here, where they cannot overflow as percentages.
    const MAX_TOTAL: u32 = 1 << 20;
    super::countdown::restart(thread, 0);
    let Some(mut all) = SAMPLES.try_lock().filter(|_| !code.is_retired()) else { return };
    let samples = all.entry(code.number).or_default();
    if samples.has_asked || samples.total == MAX_TOTAL {
        return;
    }
    samples.total += 1;
    super::countdown::restart(thread, samples.total);
    let at_path = samples.paths.entry(path).or_default();
    at_path.total += 1;
    if let Some((_, _, count)) = at_path.classes.iter_mut().find(|entry| entry.0 == class.address()) {
        *count += 1;
    } else if at_path.classes.len() < MAX_CLASSES {
        let body = class.try_select(resolved).and_then(|method| method.code.body(thread));
        at_path.classes.push((class.address(), body.is_some_and(|body| is_small_enough(body.into())), 1));
    }
    if !samples.total.is_multiple_of(ENOUGH_SAMPLES) {
        return;
    }
    let gain: u32 = samples.paths.values().flat_map(PathSamples::guesses).map(|(_, count)| count).sum();
    if gain as usize * BYTES_PER_SAMPLE >= code.memory.len() {
        samples.has_asked = code.loop_entry.is_some() || History::of(code.root.method()).try_queue();
        if samples.has_asked {
            drop(all);
            queue::submit(Task { code: code.root, loop_entry: code.loop_entry });
        }
    }
}

/// What the task's present code knew of receivers, and what it has learnt since. The classes are kept until the
/// thread's innermost scope ends.
pub fn known<'c>(thread: &Thread<'c>, task: Task) -> Vec<PathReceiver<'c>> {
    let start = task.loop_entry.map_or(task.code.method().code.compiled(), |pc| Some(task.code[pc].y() as usize));
    let cache = CACHE.lock();
    let code = start.and_then(|start| cache.code.get(&start)).map(|installed| installed.get());
    let Some(code) = code.filter(|code| !code.is_stand_in) else { return Vec::new() };
    let keep = |known: &PathReceiver| PathReceiver { class: known.class.map(|class| class.held(thread)), ..*known };
    let mut receivers: Vec<PathReceiver> = code.tables.receivers.iter().map(keep).collect();
    let samples = SAMPLES.lock().remove(&code.number).unwrap_or_default();
    for (&path, samples) in samples.paths.iter().filter(|(_, samples)| samples.total >= ENOUGH_SAMPLES) {
        let guesses = samples.guesses();
        receivers.extend(guesses.is_empty().then_some(PathReceiver { path, class: None, percent: 0 }));
        for (class, count) in guesses {
            // SAFETY: the samples are dropped before a class is unloaded, and this thread holds off collections.
            let class = Some(unsafe { Class::from_address(class) }.held(thread));
            receivers.push(PathReceiver {
                path,
                class,
                percent: ((count * 100 + samples.total / 2) / samples.total) as u8,
            });
        }
    }
    receivers
}

/// Drops the samples of code that has been freed. With `has_dead_class`, drops them all.
pub fn purge(has_dead_class: bool) {
    let live: hashbrown::HashSet<u32> = CACHE.lock().code.values().map(|code| code.get().number).collect();
    SAMPLES.lock().retain(|number, _| !has_dead_class && live.contains(number));
}
