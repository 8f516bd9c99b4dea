//! The flame graph of `--profile`.

use std::fs::File;
use std::io::{self, BufWriter, Write};
use std::path::Path;
use std::sync::OnceLock;

use inferno::flamegraph::{self, Options};

use super::position::MethodName;
use super::tally::{INTERVAL, Samples};
use crate::code::stack;
use crate::heap;
use crate::jdk::backtrace;
use crate::thread::ThreadState;

/// A stack that is deeper than this is cut down to its newest frames.
const DEEPEST: usize = 512;

static FILE: OnceLock<File> = OnceLock::new();

/// Opens the file at the start, so that a bad path does not waste a run.
pub fn create(path: &Path) -> io::Result<()> {
    File::create(path).map(|file| _ = FILE.set(file))
}

/// A stopped thread's methods, oldest first, between semicolons.
pub fn fold(state: &ThreadState) -> String {
    let methods = stack::frames(state).map(|frame| frame.method).filter(|method| !backtrace::is_hidden(method));
    let mut names = Vec::from_iter(methods.take(DEEPEST).map(|method| as_label(&MethodName(method).to_string())));
    names.reverse();
    names.join(";")
}

/// Replaces what has a meaning in the folded form, or is not allowed in XML. The library escapes the rest.
fn as_label(name: &str) -> String {
    name.replace(|it: char| it.is_whitespace() || it.is_control() || matches!(it, ';' | '\u{fffe}' | '\u{ffff}'), "_")
}

pub fn write(samples: &Samples) {
    let Some(file) = FILE.get() else { return };
    let mut lines = Vec::from_iter(samples.stacks.iter().map(|(stack, count)| format!("{stack} {count}")));
    let heap::Statistics { young, full, cycle_pauses, .. } = heap::statistics();
    // No sample is taken during a collection, so the collector's share is computed from its time. The line is always
    // there, because the flame graph library refuses empty input.
    lines.push(format!(
        "[collector] {}",
        (young.time + full.time + cycle_pauses.time).as_micros() / INTERVAL.as_micros() + 1
    ));
    if let Err(error) = draw(&lines, BufWriter::new(file)) {
        // A closed standard error leaves nobody to tell.
        let _ = writeln!(io::stderr(), "rjvm: warning: cannot write the profile: {error}");
    }
}

fn draw(lines: &[String], mut out: impl Write) -> io::Result<()> {
    let mut options = Options::default();
    options.title = "Processor time".into();
    options.deterministic = true;
    flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut out)?;
    out.flush()
}

#[cfg(test)]
mod tests {
    use super::{as_label, draw};

    #[test]
    fn a_name_stays_text_whatever_it_holds() {
        let mut svg = Vec::new();
        draw(&[format!("{} 5", as_label("<script>a</script>&\"\n\0;b 7"))], &mut svg).unwrap();
        let svg = String::from_utf8(svg).unwrap();
        assert!(svg.contains("&lt;script&gt;a&lt;/script&gt;&amp;&quot;___b_7 (5 samples"), "{svg}");
        assert!(!svg.contains("<script>a"));
    }
}
