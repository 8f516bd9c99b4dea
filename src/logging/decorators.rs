//! What stands in brackets at the start of a line, and the clocks that it comes from.

use std::ffi::CStr;
use std::fmt::Write;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use super::topics::{Level, Topic};
use crate::events::clock;

/// A long name, a short name, and the text for a line of this topic and level about this moment.
type Decorator = (&'static str, &'static str, fn((Topic, Level), Instant) -> String);

/// In the order in which they are written, whatever the order in which they were asked for.
const DECORATORS: [Decorator; 12] = [
    ("time", "t", |_, moment| date_stamp(moment)),
    ("utctime", "utc", |_, moment| iso_8601(moment, libc::gmtime_r)),
    ("uptime", "u", |_, moment| format!("{:.3}s", uptime(moment).as_secs_f64())),
    ("timemillis", "tm", |_, moment| format!("{}ms", since_epoch(moment).as_millis())),
    ("uptimemillis", "um", |_, moment| format!("{}ms", uptime(moment).as_millis())),
    ("timenanos", "tn", |_, moment| format!("{}ns", nano_time(moment).as_nanos())),
    ("uptimenanos", "un", |_, moment| format!("{}ns", uptime(moment).as_nanos())),
    ("hostname", "hn", |_, _| host_name()),
    ("pid", "p", |_, _| std::process::id().to_string()),
    ("tid", "ti", |_, _| thread_id().to_string()),
    ("level", "l", |(_, level), _| level.name().into()),
    ("tags", "tg", |(topic, _), _| topic.tags().into()),
];

/// Those that an output has chosen, each with the greatest width that its text has had.
#[derive(Clone, Debug, PartialEq)]
pub struct Decorators([Option<usize>; DECORATORS.len()]);

impl Default for Decorators {
    fn default() -> Decorators {
        Decorators(DECORATORS.map(|(name, ..)| matches!(name, "uptime" | "level" | "tags").then_some(0)))
    }
}

impl Decorators {
    pub fn parse(text: &str) -> Result<Decorators, String> {
        if text.is_empty() {
            return Ok(Decorators::default());
        }
        let mut chosen = [None; DECORATORS.len()];
        if !text.eq_ignore_ascii_case("none") {
            for word in text.split(',') {
                let is_meant =
                    |(long, short, _): &Decorator| [long, short].iter().any(|it| it.eq_ignore_ascii_case(word));
                let index = DECORATORS.iter().position(is_meant);
                chosen[index.ok_or_else(|| format!("'{word}' is not a decorator: use {}", names()))?] = Some(0);
            }
        }
        Ok(Decorators(chosen))
    }

    /// The start of a line. Each text is padded to the widest so far, which keeps the messages in one column.
    pub fn prefix(&mut self, topic: Topic, level: Level, moment: Instant) -> String {
        let mut prefix = String::new();
        for (widest, (.., decorate)) in self.0.iter_mut().zip(DECORATORS) {
            let Some(widest) = widest else { continue };
            let text = decorate((topic, level), moment);
            *widest = text.len().max(*widest);
            let _ = write!(prefix, "[{text:width$}]", width = *widest);
        }
        if !prefix.is_empty() {
            prefix.push(' ');
        }
        prefix
    }

    /// As they are written in an option.
    pub fn describe(&self) -> String {
        let chosen =
            Vec::from_iter(self.0.iter().zip(DECORATORS).filter_map(|(width, (name, ..))| width.map(|_| name)));
        if chosen.is_empty() { "none".into() } else { chosen.join(",") }
    }
}

pub fn names() -> String {
    DECORATORS.map(|(long, short, _)| format!("{long} ({short})")).join(", ")
}

pub fn uptime(moment: Instant) -> Duration {
    moment - super::start_time()
}

fn since_epoch(moment: Instant) -> Duration {
    SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().saturating_sub(moment.elapsed())
}

/// What `System.nanoTime` gave at that moment.
fn nano_time(moment: Instant) -> Duration {
    clock::read_clock(libc::CLOCK_MONOTONIC).unwrap_or_default().saturating_sub(moment.elapsed())
}

/// The C function that splits a time into the fields of a calendar, in one time zone.
type Zone = unsafe extern "C" fn(*const libc::time_t, *mut libc::tm) -> *mut libc::tm;

fn format_time(time: Duration, zone: Zone, format: &CStr) -> String {
    let mut text = [0u8; 64];
    // SAFETY: a zeroed `tm` is valid, and `strftime` is told the size of the buffer.
    let length = unsafe {
        let mut fields = std::mem::zeroed();
        zone(&(time.as_secs() as libc::time_t), &mut fields);
        libc::strftime(text.as_mut_ptr().cast(), text.len(), format.as_ptr(), &fields)
    };
    String::from_utf8_lossy(&text[..length]).into_owned()
}

fn iso_8601(moment: Instant, zone: Zone) -> String {
    let time = since_epoch(moment);
    // `strftime` has no field for fractions of a second.
    format_time(time, zone, c"%FT%T.#%z").replace('#', &format!("{:03}", time.subsec_millis()))
}

/// `2025-03-01T17:05:09.330+0100`.
pub fn date_stamp(moment: Instant) -> String {
    iso_8601(moment, libc::localtime_r)
}

/// The local time in a format of `strftime`.
pub fn local_time(moment: Instant, format: &CStr) -> String {
    format_time(since_epoch(moment), libc::localtime_r, format)
}

pub fn host_name() -> String {
    let mut name = [0u8; 256];
    // SAFETY: the call is told the size of the buffer, less the zero at its end.
    unsafe { libc::gethostname(name.as_mut_ptr().cast(), name.len() - 1) };
    CStr::from_bytes_until_nul(&name).unwrap_or_default().to_string_lossy().into_owned()
}

/// The operating system's number for the calling thread.
pub fn thread_id() -> libc::pid_t {
    // SAFETY: `gettid` has no preconditions.
    unsafe { libc::gettid() }
}

#[cfg(test)]
mod tests {
    use std::time::{Duration, Instant};

    use super::{Decorators, Level, Topic, format_time};

    #[test]
    fn decorators_have_a_fixed_order_and_keep_their_width() {
        let mut decorators = Decorators::parse("tg,LEVEL").unwrap();
        let prefixes =
            [Topic::Gc, Topic::GcHeap, Topic::Gc].map(|topic| decorators.prefix(topic, Level::Info, Instant::now()));
        assert_eq!(prefixes, ["[info][gc] ", "[info][gc,heap] ", "[info][gc     ] "]);
        assert_eq!(Decorators::parse("none").unwrap().prefix(Topic::Gc, Level::Info, Instant::now()), "");
        assert_eq!(Decorators::parse("").unwrap().describe(), "uptime,level,tags");
        assert!(Decorators::parse("time,colour").is_err());
    }

    #[test]
    fn a_time_has_the_form_of_iso_8601() {
        let time = Duration::from_secs(1_000_000_000);
        assert_eq!(format_time(time, libc::gmtime_r, c"%FT%T%z"), "2001-09-09T01:46:40+0000");
    }
}
