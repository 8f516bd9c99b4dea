//! The table of `--stats`.

use std::collections::BTreeMap;
use std::io::Write;
use std::time::Duration;

use super::tally::Samples;
use crate::events::{self, Activity};
use crate::{cache, class, heap, jdk};

pub fn print(samples: &Samples) {
    let (elapsed, total) = (jdk::start_time().elapsed(), events::clock::process_time());
    let timed = [
        ("loading", Activity::Loading.total()),
        ("verifying", Activity::Verifying.total()),
        ("compiling", Activity::Compiling.total()),
        ("collecting", Activity::Collecting.total()),
    ];
    // Timing each call between the engines would slow them. So the remaining time is divided by the samples.
    let rest = total.saturating_sub(timed.iter().map(|&(_, time)| time).sum());
    let count = (samples.interpreted + samples.compiled + samples.native).max(1);
    let sampled = [
        ("interpreting", samples.interpreted),
        ("compiled code", samples.compiled),
        ("native methods", samples.native),
    ]
    .map(|(name, samples)| (name, rest.mul_f64(samples as f64 / count as f64)));

    let milliseconds = |time: Duration| time.as_secs_f64() * 1e3;
    let mut text =
        format!("rjvm: {:.1} ms of processor time in {:.1} ms\n", milliseconds(total), milliseconds(elapsed));
    for (name, time) in timed.into_iter().chain(sampled) {
        text += &format!("{:>10.1} ms {:>5.1}%  {name}\n", milliseconds(time), 100.0 * time.div_duration_f64(total));
    }
    let (classes, heap) = (class::statistics(), heap::statistics());
    let mut events: BTreeMap<String, u64> =
        events::counts().iter().map(|(it, &count)| (it.to_string(), count)).collect();
    events.extend([
        ("classes loaded".into(), classes.loaded as u64),
        ("classes unloaded".into(), classes.unloaded as u64),
        ("collections, young".into(), heap.young.count),
        ("collections, full".into(), heap.full.count),
        ("concurrent cycles".into(), heap.cycles.count),
        ("pauses of concurrent cycles".into(), heap.cycle_pauses.count),
    ]);
    text.extend(events.iter().map(|(event, count)| format!("{count:>10}  {event}\n")));
    text.extend(cache::notes().iter().map(|note| format!("rjvm: cache: {note}\n")));
    text += &jdk::flags::describe_without_effect();
    // A closed standard error leaves nobody to tell.
    let _ = std::io::stderr().write_all(text.as_bytes());
}
