//! Renders the table of options for people.

use std::fmt::Write;

use super::LaunchOption;
use super::table::SECTIONS;

pub const USAGE: &str = "\
Usage: rjvm [OPTIONS] CLASS [ARGUMENTS]
       rjvm [OPTIONS] -jar FILE [ARGUMENTS]
       rjvm [OPTIONS] -m MODULE[/CLASS] [ARGUMENTS]
       rjvm [OPTIONS] FILE.java [ARGUMENTS]

@FILE reads more arguments from a file. --help lists the usual options, and --help-extra the others.";

const WIDTH: usize = 100;
const HELP_COLUMN: usize = 32;

/// The text of `--help`, or of `--help-extra`.
pub fn help(extra: bool) -> String {
    let mut text = format!("{USAGE}\n");
    for section in SECTIONS.iter().filter(|section| section.is_extra == extra) {
        let _ = writeln!(text, "\n{}:", section.title);
        for option in section.options {
            text.push_str("  ");
            wrap(&mut text, usages(option).join(", ").split_inclusive(", ").map(str::trim_end), 2);
            if column(&text) + 2 > HELP_COLUMN {
                text.push('\n');
            }
            text.push_str(&" ".repeat(HELP_COLUMN - column(&text)));
            wrap(&mut text, option.help.split(' '), HELP_COLUMN);
            text.push('\n');
        }
    }
    text
}

fn usages(option: &LaunchOption) -> Vec<String> {
    option.names.iter().map(|name| option.usage(name)).collect()
}

fn column(text: &str) -> usize {
    text.len() - text.rfind('\n').map_or(0, |end| end + 1)
}

fn wrap<'w>(text: &mut String, words: impl Iterator<Item = &'w str>, indent: usize) {
    for (index, word) in words.enumerate() {
        if column(text) + 1 + word.len() > WIDTH {
            let _ = write!(text, "\n{:indent$}", "");
        } else if index > 0 {
            text.push(' ');
        }
        text.push_str(word);
    }
}

#[cfg(test)]
mod tests {
    use std::{env, fs};

    use super::{SECTIONS, usages};

    const MARKER: &str = "<!-- The rest is generated: UPDATE_DOCS=1 cargo test --lib the_docs_list_every_option -->\n";

    #[test]
    fn the_docs_list_every_option() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/options.md");
        let written = fs::read_to_string(path).unwrap();
        let mut expected = written.split_once(MARKER).unwrap().0.to_owned() + MARKER;
        for section in SECTIONS {
            expected += &format!("\n## {}\n\n| Option | Meaning |\n| --- | --- |\n", section.title);
            for option in section.options {
                expected += &format!("| `{}` | {} |\n", usages(option).join("`, `"), option.help);
            }
        }
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(path, expected).unwrap();
        } else {
            assert!(written == expected, "docs/options.md is out of date: run this test with UPDATE_DOCS=1");
        }
    }
}
