//! The parameters of a command, and reading the words that follow its name.

use super::Caller;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Boolean,
    Integer,
    Text,
    /// A path, in which `%p` stands for the process.
    File,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Kind::Boolean => "BOOLEAN",
            Kind::Integer => "INT",
            Kind::Text | Kind::File => "STRING",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Given as `NAME=VALUE`. For a boolean, the name alone means true.
    Option,
    /// Given by its position, and required.
    Operand,
    OptionalOperand,
}

#[derive(Debug)]
pub struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub role: Role,
    pub about: &'static str,
}

impl Parameter {
    pub fn default_value(&self) -> Option<&'static str> {
        (self.kind == Kind::Boolean).then_some("false")
    }

    /// Its line in `help`.
    pub(super) fn describe(&self) -> String {
        let optional = if self.role == Role::Operand { "" } else { "[optional] " };
        let (kind, default) = (self.kind.name(), self.default_value().unwrap_or("no default value"));
        format!("\t{} : {optional}{} ({kind}, {default})\n", self.name, self.about)
    }

    /// The value in its standard form. An error says what is wrong with it.
    fn check(&self, value: Option<&str>) -> Result<String, String> {
        let name = self.name;
        match (self.kind, value) {
            (Kind::Boolean, None | Some("")) => Ok("true".into()),
            (Kind::Boolean, Some(text)) => match text.to_ascii_lowercase().parse::<bool>() {
                Ok(is_on) => Ok(is_on.to_string()),
                Err(_) => Err(format!("Boolean parsing error in command arguments: {name} is true or false")),
            },
            (_, None) => Err(format!("The argument '{name}' needs a value, as in {name}=VALUE")),
            (Kind::Integer, Some(text)) if text.parse::<i64>().is_err() => {
                Err(format!("Integer parsing error in command arguments: {name} cannot be '{text}'"))
            }
            (Kind::File, Some(text)) => Ok(text.replace("%p", &std::process::id().to_string())),
            (_, Some(text)) => Ok(text.into()),
        }
    }
}

/// The values that a command has been given, each checked against its parameter.
pub struct Arguments {
    values: Vec<(&'static str, String)>,
    pub caller: Caller,
}

impl Arguments {
    /// An error says what is wrong with the text.
    pub fn parse(parameters: &'static [Parameter], text: &str, caller: Caller) -> Result<Arguments, String> {
        let mut arguments = Arguments { values: Vec::new(), caller };
        for Word { key, value } in words(text)? {
            let is_named = |it: &&Parameter| it.name == key && (it.role == Role::Option || value.is_some());
            let (parameter, value) = match parameters.iter().find(is_named) {
                Some(parameter) => (parameter, value.map(String::from)),
                None => {
                    let is_free = |it: &&Parameter| it.role != Role::Option && arguments.text(it.name).is_none();
                    // A misspelt option must not become the name of a file.
                    let is_option = key.strip_prefix('-').is_some_and(|name| name.starts_with(char::is_alphabetic));
                    let operand = parameters.iter().find(is_free).filter(|it| !is_option || it.kind != Kind::File);
                    let operand = operand.ok_or_else(|| format!("Unknown argument '{key}' in diagnostic command."))?;
                    (operand, Some(value.map_or_else(|| key.into(), |value| format!("{key}={value}"))))
                }
            };
            if arguments.text(parameter.name).is_some() {
                return Err(format!("Duplicates in diagnostic command arguments: {}", parameter.name));
            }
            arguments.values.push((parameter.name, parameter.check(value.as_deref())?));
        }
        match parameters.iter().find(|it| it.role == Role::Operand && arguments.text(it.name).is_none()) {
            Some(missing) => Err(format!("The argument '{}' is mandatory.", missing.name)),
            None => Ok(arguments),
        }
    }

    /// The whole text as one value, whose name is empty.
    pub fn unparsed(text: &str, caller: Caller) -> Arguments {
        Arguments { values: vec![("", text.trim().into())], caller }
    }

    pub fn text(&self, name: &str) -> Option<&str> {
        self.all().find(|&(given, _)| given == name).map(|(_, value)| value)
    }

    /// The value of a required operand, or of an option whose default is empty.
    pub fn text_or_empty(&self, name: &str) -> &str {
        self.text(name).unwrap_or_default()
    }

    pub fn is_on(&self, name: &str) -> bool {
        self.text(name) == Some("true")
    }

    /// Names and values, in the order in which they were given.
    pub fn all(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.values.iter().map(|(name, value)| (*name, value.as_str()))
    }
}

/// `KEY` or `KEY=VALUE`.
struct Word<'a> {
    key: &'a str,
    value: Option<&'a str>,
}

/// Splits at white space. A key or a value may stand in quotes.
fn words(text: &str) -> Result<Vec<Word<'_>>, String> {
    let (mut words, mut rest) = (Vec::new(), text.trim_start());
    while !rest.is_empty() {
        let key = take_part(&mut rest, |character| character.is_whitespace() || character == '=')?;
        let mut value = None;
        if let Some(after) = rest.strip_prefix('=') {
            rest = after;
            value = Some(take_part(&mut rest, char::is_whitespace)?);
        }
        words.push(Word { key, value });
        rest = rest.trim_start();
    }
    Ok(words)
}

/// Takes what stands in quotes at the start of `text`, or else what comes before the first character that ends it.
fn take_part<'a>(text: &mut &'a str, ends: fn(char) -> bool) -> Result<&'a str, String> {
    let part;
    (part, *text) = match text.chars().next() {
        Some(quote @ ('"' | '\'')) => {
            text[1..].split_once(quote).ok_or("Format error in diagnostic command arguments: a quote is not closed")?
        }
        _ => text.split_at(text.find(ends).unwrap_or(text.len())),
    };
    Ok(part)
}

#[cfg(test)]
mod tests {
    use super::{Arguments, Caller, Kind, Parameter, Role};

    const PARAMETERS: &[Parameter] = &[
        Parameter { name: "-all", kind: Kind::Boolean, role: Role::Option, about: "" },
        Parameter { name: "-gz", kind: Kind::Integer, role: Role::Option, about: "" },
        Parameter { name: "what", kind: Kind::Text, role: Role::Option, about: "" },
        Parameter { name: "filename", kind: Kind::File, role: Role::Operand, about: "" },
    ];

    fn parse(text: &str) -> Result<String, String> {
        let arguments = Arguments::parse(PARAMETERS, text, Caller::Attached)?;
        Ok(arguments.all().map(|(name, value)| format!("[{name} {value}]")).collect())
    }

    #[test]
    fn words_are_matched_by_name_and_then_by_position() {
        assert_eq!(parse(" -all  'a b=c' -gz=1").unwrap(), "[-all true][filename a b=c][-gz 1]");
        assert_eq!(parse("-all=FALSE day=1/é").unwrap(), "[-all false][filename day=1/é]");
        assert_eq!(parse("what=gc=debug filename=\"a b\"").unwrap(), "[what gc=debug][filename a b]");
        assert_eq!(parse("%p.hprof").unwrap(), format!("[filename {}.hprof]", std::process::id()));
    }

    #[test]
    fn words_that_do_not_fit_are_refused() {
        for text in ["", "-all", "a b", "-al", "-gz a", "-gz=x a", "-all=maybe a", "-all -all a", "'a", "what a"] {
            assert!(parse(text).is_err(), "{text}");
        }
    }
}
