//! Sampled allocations.
//!
//! A thread draws how many bytes it will allocate until its next sample, and lets its allocation buffer end there. The
//! object that does not fit is the sample, so the fast paths do nothing for this.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU32, AtomicU64};

use crate::class::Class;
use crate::jvmti::events::posting::{Argument, post};
use crate::jvmti::events::{Event, control};
use crate::jvmti::interface::{Env, Error, Outcome};
use crate::thread::{Handle, Thread, events};

/// The mean distance between samples, in bytes. Zero samples every object.
static INTERVAL: AtomicU32 = AtomicU32::new(512 << 10);

pub fn set_interval(_: Env, interval: i32) -> Outcome {
    INTERVAL.store(u32::try_from(interval).map_err(|_| Error::IllegalArgument)?, Relaxed);
    Ok(())
}

pub fn listen() {
    events::PROGRAM_ALLOCATED.subscribe(allocated);
}

/// The distances are exponentially distributed, so that each byte is as likely to be sampled as any other.
fn draw_distance() -> u64 {
    static DRAWN: AtomicU64 = AtomicU64::new(0);
    let random = xxhash_rust::xxh3::xxh3_64(&DRAWN.fetch_add(1, Relaxed).to_le_bytes());
    let uniform = ((random >> 11) + 1) as f64 / (1u64 << 53) as f64;
    (-uniform.ln() * f64::from(INTERVAL.load(Relaxed))) as u64
}

fn report(thread: &mut Thread, event: Event, object: Handle) {
    let (class, size) =
        (Argument::Class(Class::of_handle(thread, object)), Argument::Word(thread.get(object).size() as u64));
    post(thread, event, &[Argument::Jni, Argument::Thread, Argument::object(object), class, size]);
}

/// `VMObjectAlloc` is not sampled: it tells of each object that an agent cannot see by instrumenting bytecode.
pub fn allocated_natively(thread: &mut Thread, object: Handle) {
    report(thread, Event::VmObjectAlloc, object);
}

fn allocated(thread: &mut Thread, object: Handle) {
    /// The thread is in the callback, whose own allocations are not sampled.
    const REPORTING: u64 = u64::MAX;
    let next_sample = &thread.state().carrier().tracing.next_sample;
    let (size, longest) = (thread.get(object).size() as u64, 64 * u64::from(INTERVAL.load(Relaxed)));
    let before = thread.allocated_bytes().saturating_sub(size);
    match next_sample.get() {
        REPORTING => return,
        _ if !control::is_wanted(thread, Event::SampledObjectAlloc) => {
            if next_sample.replace(0) != 0 {
                thread.state().interrupt_allocation_after(usize::MAX);
            }
            return;
        }
        // This is the thread's first draw, or the interval has become much shorter since its last.
        due if due == 0 || due > before + longest => next_sample.set(before + draw_distance()),
        _ => {}
    }
    if thread.allocated_bytes() > next_sample.get() {
        next_sample.set(REPORTING);
        report(thread, Event::SampledObjectAlloc, object);
        next_sample.set(thread.allocated_bytes() + draw_distance());
    }
    thread.state().interrupt_allocation_after((next_sample.get() - thread.allocated_bytes()) as usize);
}
