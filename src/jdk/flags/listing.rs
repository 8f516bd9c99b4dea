//! Lists flags in the forms of HotSpot, which start scripts parse.

use super::catalog::Category;
use super::{CHANGES, Flag, Origin, Setting, all, has_effect};
use crate::jdk::config;
use crate::release::{self, Feature};

/// Every flag with its type, value and origin, as `-XX:+PrintFlagsFinal` and `jcmd VM.flags -all` print them.
pub fn describe_table() -> String {
    let mut text = String::from("[Global flags]\n");
    text.extend(all().iter().map(Flag::describe));
    text
}

/// One line of the flags that are not at their defaults, as `-XX:+PrintCommandLineFlags` and `jcmd VM.flags` print it.
pub fn describe_chosen() -> String {
    let chosen = all().into_iter().filter(|flag| flag.origin != Origin::Default);
    let mut text: String = chosen.map(|flag| format!("-XX:{} ", flag.value.as_option(flag.declaration.name))).collect();
    text.push('\n');
    text
}

/// One line of the flags that have been set to no effect, as they were set. It is empty if there are none.
pub fn describe_without_effect() -> String {
    let changes = CHANGES.lock();
    let ignored = config().flags.iter().chain(changes.iter()).filter(|setting| !has_effect(setting.name));
    let options: String = ignored.map(|setting| format!(" -XX:{}", setting.value.as_option(setting.name))).collect();
    if options.is_empty() { options } else { format!("Without effect on rjvm:{options}\n") }
}

/// The lines of `-XX:+PrintVMOptions`.
pub fn describe_options() -> String {
    let describe = |setting: &Setting| format!("VM option '{}'\n", setting.value.as_option(setting.name));
    config().flags.iter().map(describe).collect()
}

impl Flag {
    /// The flag's line in the table. One that has no effect is marked where HotSpot would name a part of itself, as in
    /// `{C2 product}`, so that the line still has the columns that scripts expect.
    pub fn describe(&self) -> String {
        let (name, type_name) = (self.declaration.name, self.declaration.type_name);
        let category = match self.declaration.category {
            _ if self.declaration.is_writable(release::current()) => "manageable",
            Category::Product | Category::Unlisted => "product",
            Category::Diagnostic => "diagnostic",
            Category::Experimental => "experimental",
            Category::Own => "rjvm product",
        };
        let category = format!("{{{}{category}}}", if self.has_effect { "" } else { "no-effect " });
        let value = self.value.to_string().replace('\n', "; ");
        if release::has(Feature::FlagOrigins) {
            return format!("{type_name:>9} {name:<40} = {value:<30} {category:>20} {{{}}}\n", self.origin.name());
        }
        let type_name = match type_name {
            "int" => "intx",
            "uint" | "size_t" => "uintx",
            other => other,
        };
        let sign = if self.origin == Origin::Default { " =" } else { ":=" };
        format!("{type_name:>9} {name:<40} {sign} {value:<35} {category}\n")
    }
}

impl Origin {
    fn name(self) -> &'static str {
        match self {
            Origin::Default => "default",
            Origin::Ergonomic => "ergonomic",
            Origin::CommandLine => "command line",
            Origin::Environment => "environment",
            Origin::File => "config file",
            Origin::Image => "jimage",
            Origin::Management => "management",
            Origin::Attach => "attach",
        }
    }
}
