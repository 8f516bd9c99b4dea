//! Gathers the options from the environment, files and the command line, in the order of `java`.

use std::collections::{BTreeSet, VecDeque};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::error::LaunchError;
use super::settings::{Program, Query, Settings, Stream};
use super::words::{Files, split_argument_file, split_options_file, split_variable};
use super::{flags, options};
use crate::jdk::Installation;
use crate::jdk::flags::Origin;
use crate::locale;

/// The options of a start, with all that is needed to read them again. Only the options tell which JDK is to run, and its
/// image may have more, which come before all others.
pub struct Sources<V> {
    arguments: Arguments,
    /// Looks up an environment variable.
    variable: V,
    /// The texts of the files that have been read, since a pipe can be read only once.
    files: Files,
}

pub enum Arguments {
    Java(Vec<OsString>),
    /// Those of `java` that stand for one of the JDK's tools, which gets `CLASSPATH` for its own use and ignores
    /// `JDK_JAVA_OPTIONS`.
    Tool(Vec<OsString>),
    /// Those of `JNI_CreateJavaVM`, where each option is one word.
    Embedded {
        words: Vec<OsString>,
        ignore_unknown: bool,
    },
}

impl<V: Fn(&str) -> Option<OsString>> Sources<V> {
    pub fn new(arguments: Arguments, variable: V) -> Self {
        Sources { arguments, variable, files: Files::default() }
    }

    /// Of two options that set the same thing, the later one wins. If an option is unknown, `find_jdk` gives the image
    /// that may excuse it.
    pub fn parse(&mut self, find_jdk: impl FnOnce(&Settings) -> Option<Installation>) -> Result<Settings, LaunchError> {
        let mut settings = self.read(None)?;
        if settings.refused_option().is_some()
            && let Some(text) = find_jdk(&settings).and_then(|jdk| jdk.built_in_options())
        {
            settings = self.read(Some(&text))?;
        }
        self.check(settings)
    }

    /// Completes what [`Sources::parse`] has given, for the JDK that is going to run.
    pub fn adapt(&mut self, mut settings: Settings, jdk: Installation) -> Result<Settings, LaunchError> {
        if let Some(text) = jdk.built_in_options() {
            settings = self.read(Some(&text)).and_then(|settings| self.check(settings))?;
        }
        settings.adapt_to(jdk).map(|()| settings)
    }

    fn read(&mut self, built_in: Option<&[u8]>) -> Result<Settings, LaunchError> {
        let mut parser = Parser {
            settings: Settings::default(),
            files: &mut self.files,
            is_repeating: built_in.is_some(),
            origin: Origin::CommandLine,
            is_in_options_file: false,
        };
        built_in.map_or(Ok(()), |text| parser.read_built_in(text))?;
        let variable = &self.variable;
        parser.read_variable("JAVA_TOOL_OPTIONS", Origin::Environment, variable)?;
        let class_path = variable("CLASSPATH").map(|path| locale::decode(&path).into_owned());
        match &self.arguments {
            Arguments::Java(arguments) => {
                class_path.inspect(|path| parser.settings.set_class_path(path));
                parser.read_variable("JDK_JAVA_OPTIONS", Origin::CommandLine, variable)?;
                parser.read_command_line(arguments.clone())?;
            }
            Arguments::Tool(arguments) => parser.read_command_line(arguments.clone())?,
            Arguments::Embedded { words, ignore_unknown } => {
                class_path.inspect(|path| parser.settings.set_property("java.class.path", path));
                parser.read_embedded(words, *ignore_unknown)?;
            }
        }
        parser.read_variable("_JAVA_OPTIONS", Origin::Environment, variable)?;
        parser.finish()
    }

    fn check(&self, settings: Settings) -> Result<Settings, LaunchError> {
        if let Some(option) = settings.refused_option() {
            return Err(LaunchError::UnknownOption { suggestion: options::suggest(option), option: option.into() });
        }
        if matches!(self.arguments, Arguments::Embedded { .. }) { Ok(settings) } else { check_task(settings) }
    }
}

/// The command line must ask for one thing that can be done.
fn check_task(mut settings: Settings) -> Result<Settings, LaunchError> {
    // Scripts learn about a VM by starting it with such an option and no program, and ignore the complaint.
    let prints_flags = settings.config.flags.iter().any(|setting| setting.name.starts_with("Print"));
    let prints_something = prints_flags || settings.show_settings.is_some() || settings.show_version.is_some();
    match (&settings.program, &settings.query) {
        (_, Some(Query::MakeHome(_))) => Ok(settings),
        _ if settings.runs_jlink => Err(LaunchError::JlinkWithoutHome),
        (Some(_), _) if settings.source_release.is_some() => Err(LaunchError::SourceOfCompiledProgram),
        (None, None) if settings.expects_jar => {
            Err(LaunchError::MissingValue { option: "-jar".into(), usage: "-jar FILE".into() })
        }
        // An agent may be asked for its help, as with `-agentlib:jdwp=help`.
        (None, None) if prints_something || !settings.config.native_agents.is_empty() => {
            settings.query = Some(Query::Usage);
            Ok(settings)
        }
        (None, None) => Err(LaunchError::NoProgram),
        _ => Ok(settings),
    }
}

/// The words of one source, with its argument files opened as they are reached.
struct Words {
    given: std::vec::IntoIter<OsString>,
    /// What is left of the current argument file. Such a word never names another file.
    from_file: VecDeque<OsString>,
}

impl Words {
    fn new(words: Vec<OsString>) -> Words {
        Words { given: words.into_iter(), from_file: VecDeque::new() }
    }

    fn next(&mut self, parser: &mut Parser) -> Result<Option<OsString>, LaunchError> {
        while self.from_file.is_empty() {
            let Some(word) = self.given.next() else { break };
            let name = word.as_bytes().strip_prefix(b"@").filter(|name| !name.is_empty());
            let Some(name) = name.filter(|_| !parser.settings.disable_argument_files) else { return Ok(Some(word)) };
            let path = Path::new(OsStr::from_bytes(name));
            if name.starts_with(b"@") {
                return Ok(Some(path.into()));
            }
            let text =
                parser.files.text(path).map_err(|cause| LaunchError::ArgumentFile { path: path.into(), cause })?;
            self.from_file = split_argument_file(text).into();
        }
        Ok(self.from_file.pop_front())
    }
}

struct Parser<'f> {
    settings: Settings,
    files: &'f mut Files,
    /// Whether the user has already been told which variables are picked up.
    is_repeating: bool,
    /// Where the options that are being read come from.
    origin: Origin,
    is_in_options_file: bool,
}

impl Parser<'_> {
    /// A vendor's image may have flags for its own HotSpot, which the user can do nothing about. So those that mean nothing
    /// to rjvm are dropped.
    fn read_built_in(&mut self, text: &[u8]) -> Result<(), LaunchError> {
        const PLACE: &str = "the options that jlink has added to the JDK";
        let mut words = split_options_file(text).ok_or_else(|| LaunchError::OpenQuote { place: PLACE.into() })?;
        words.retain(|word| !word.as_bytes().starts_with(b"-XX:") || options::find(&locale::decode(word)).is_some());
        self.origin = Origin::Image;
        self.read_vm_options(words, PLACE)?;
        self.origin = Origin::CommandLine;
        Ok(())
    }

    fn read_embedded(&mut self, words: &[OsString], ignore_unknown: bool) -> Result<(), LaunchError> {
        for word in words.iter().map(locale::decode) {
            match options::find(&word) {
                None if ignore_unknown && flags::declaration_of(&word).is_none() => {}
                Some((option, _)) if option.chooses_task => return Err(LaunchError::NotForEmbedding(word.into())),
                _ => self.read_option(&word, &mut Words::new(Vec::new()))?,
            }
        }
        // These are how a launcher tells the VM about the program.
        let is_about_program = |word: &str| ["-Djava.class.path=", "-Dsun.java."].iter().any(|it| word.starts_with(it));
        self.settings.config.arguments.retain(|word| !is_about_program(word));
        Ok(())
    }

    /// The variables of the launcher count as part of the command line, and the others as the environment.
    fn read_variable(
        &mut self,
        variable: &str,
        origin: Origin,
        look_up: impl Fn(&str) -> Option<OsString>,
    ) -> Result<(), LaunchError> {
        let Some(text) = look_up(variable).filter(|text| !text.is_empty()) else { return Ok(()) };
        let note = if origin == Origin::CommandLine { "NOTE: " } else { "" };
        if !self.is_repeating {
            Stream::Error.write(&format!("{note}Picked up {variable}: {}\n", text.display()));
        }
        let words = split_variable(text.as_bytes()).ok_or_else(|| LaunchError::OpenQuote { place: variable.into() })?;
        self.origin = origin;
        self.read_vm_options(words, variable)?;
        self.origin = Origin::CommandLine;
        Ok(())
    }

    /// Reads words that may neither name a program nor choose a task. `place` tells the user where they stand.
    fn read_vm_options(&mut self, words: Vec<OsString>, place: &str) -> Result<(), LaunchError> {
        let mut words = Words::new(words);
        while let Some(word) = words.next(self)? {
            let word = locale::decode(&word).into_owned();
            if !word.starts_with('-') || options::find(&word).is_some_and(|(option, _)| option.chooses_task) {
                return Err(LaunchError::NotForVm { place: place.into(), word });
            }
            self.read_option(&word, &mut words)?;
        }
        Ok(())
    }

    /// The options in the file of `-XX:VMOptionsFile` take the place of that option.
    fn read_options_file(&mut self, path: &Path, option: String) -> Result<(), LaunchError> {
        if self.is_in_options_file {
            return Err(LaunchError::BadOption { option, reason: "one file of options cannot name another".into() });
        }
        self.is_in_options_file = true;
        let words = words_in_file(self.files, path, option)?;
        self.read_vm_options(words, &path.to_string_lossy())?;
        self.is_in_options_file = false;
        Ok(())
    }

    /// The file of `-XX:Flags` holds flags without their `-XX:`. Wherever it is named, every other option overrides it.
    fn read_flags_file(&mut self, path: &Path) -> Result<(), LaunchError> {
        let words = words_in_file(self.files, path, format!("-XX:Flags={}", path.display()))?;
        let overridden: BTreeSet<_> = self.settings.config.flags.iter().map(|setting| setting.name).collect();
        let later_arguments = std::mem::take(&mut self.settings.config.arguments);
        (self.origin, self.is_in_options_file) = (Origin::File, true);
        for word in &words {
            let option = format!("-XX:{}", locale::decode(word));
            if flags::declaration_of(&option).is_none_or(|flag| !overridden.contains(flag.name)) {
                self.read_vm_options(vec![locale::encode(&option)], &path.to_string_lossy())?;
            }
        }
        // As on HotSpot, the program sees the file's words first, as they are written.
        let written = words.iter().map(|word| locale::decode(word).into_owned());
        self.settings.config.arguments = written.chain(later_arguments).collect();
        Ok(())
    }

    fn read_command_line(&mut self, mut arguments: Vec<OsString>) -> Result<(), LaunchError> {
        // The kernel passes all the options of a `#!` line as one argument.
        if let Some(options) =
            arguments.first().and_then(|first| first.to_str()).filter(|first| first.starts_with("--source "))
        {
            let options: Vec<_> = options.split_ascii_whitespace().map(OsString::from).collect();
            arguments.splice(..1, options);
        }
        let mut words = Words::new(arguments);
        while self.settings.program.is_none() && !self.settings.runs_jlink {
            let Some(word) = words.next(self)? else { break };
            let text = locale::decode(&word);
            if text.starts_with('-') {
                self.read_option(&text, &mut words)?;
            } else {
                self.choose_program(word);
            }
        }
        self.settings.program_arguments.extend(words.from_file.into_iter().chain(words.given));
        self.settings.describe_program();
        Ok(())
    }

    fn choose_program(&mut self, word: OsString) {
        let name = locale::decode(&word).into_owned();
        let settings = &mut self.settings;
        settings.program = Some(if settings.expects_jar {
            Program::Jar(name)
        } else if settings.source_release.is_some() || (name.ends_with(".java") && Path::new(&word).exists()) {
            settings.program_arguments.push(word);
            Program::Source
        } else {
            Program::Class(name)
        });
    }

    fn read_option(&mut self, word: &str, words: &mut Words) -> Result<(), LaunchError> {
        let Some((option, value)) = options::find(word) else {
            if flags::declaration_of(word).is_none() {
                self.settings.first_unknown.get_or_insert_with(|| word.into());
            }
            self.settings.config.arguments.push(word.into());
            return self.record_flags(word);
        };
        let mut spelling = word.to_owned();
        let value = match value {
            Some(value) => value.to_owned(),
            None => {
                let missing = || LaunchError::MissingValue { option: word.into(), usage: option.usage(word) };
                let value = words.next(self)?.filter(|value| !value.as_bytes().starts_with(b"-"));
                let value = locale::decode(&value.ok_or_else(missing)?).into_owned();
                spelling = format!("{}={value}", option.names[0]);
                value
            }
        };
        if let Err(reason) = option.apply(&mut self.settings, &value, &spelling) {
            return Err(LaunchError::BadOption { option: spelling, reason });
        }
        if let Some(path) = self.settings.options_file.take() {
            return self.read_options_file(&path, spelling);
        }
        if option.is_input_argument {
            self.settings.config.arguments.push(spelling);
        }
        self.record_flags(word)
    }

    fn record_flags(&mut self, word: &str) -> Result<(), LaunchError> {
        flags::record(word, self.origin, &mut self.settings.config.flags)
            .map_err(|reason| LaunchError::BadOption { option: word.into(), reason })
    }

    fn finish(mut self) -> Result<Settings, LaunchError> {
        if let Some(path) = self.settings.flags_file.take() {
            self.read_flags_file(&path)?;
        }
        Ok(self.settings)
    }
}

fn words_in_file(files: &mut Files, path: &Path, option: String) -> Result<Vec<OsString>, LaunchError> {
    let text = files.text(path).map_err(|cause| LaunchError::OptionsFile { option, cause })?;
    split_options_file(text).ok_or_else(|| LaunchError::OpenQuote { place: path.display().to_string() })
}

#[cfg(test)]
mod tests {
    use std::fs;

    use proptest::prelude::{ProptestConfig, Strategy, proptest};
    use proptest::sample::select;
    use proptest::test_runner::RngSeed;

    use super::{Arguments, LaunchError, Program, Settings, Sources, options};

    fn parse(line: &str, variables: &[(&str, &str)]) -> Result<Settings, LaunchError> {
        let look_up = |name: &str| variables.iter().find(|(key, _)| *key == name).map(|(_, value)| value.into());
        Sources::new(Arguments::Java(line.split(' ').map(Into::into).collect()), look_up).parse(|_| None)
    }

    fn property<'a>(settings: &'a Settings, name: &str) -> Option<&'a str> {
        settings.config.properties.iter().rfind(|(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    #[test]
    fn options_may_stand_between_dash_jar_and_its_file() {
        let settings = parse("-jar -Xmx1g -cp ignored app.jar -Xmx2g", &[]).unwrap();
        assert_eq!(settings.program, Some(Program::Jar("app.jar".into())));
        assert_eq!(settings.program_arguments, ["-Xmx2g"]);
        assert_eq!(settings.config.max_heap, Some(1 << 30));
        assert_eq!(property(&settings, "java.class.path"), Some("app.jar"));
    }

    #[test]
    fn repeated_module_options_are_numbered_and_reported_in_one_spelling() {
        let settings = parse("--add-opens a/b=c -p mods --add-opens=d/e=f -server -m app/Main -p", &[]).unwrap();
        assert_eq!(property(&settings, "jdk.module.addopens.1"), Some("d/e=f"));
        assert_eq!(property(&settings, "jdk.module.main"), Some("app"));
        assert_eq!(settings.config.arguments, ["--add-opens=a/b=c", "--module-path=mods", "--add-opens=d/e=f"]);
    }

    #[test]
    fn an_argument_file_may_hold_a_value_or_the_program_but_no_other_file() {
        let scratch = tempfile::tempdir().unwrap();
        let folder = scratch.path().display();
        for (name, text) in [("empty", ""), ("path", "a.jar"), ("main", "Main @one")] {
            fs::write(scratch.path().join(name), text).unwrap();
        }
        let settings = parse(&format!("@{folder}/empty -cp @{folder}/path @{folder}/main @two"), &[]).unwrap();
        assert_eq!(property(&settings, "java.class.path"), Some("a.jar"));
        assert_eq!(settings.program_arguments, ["@one", "@two"]);
        for line in ["@@Main", "--disable-@files @Main"] {
            assert_eq!(parse(line, &[]).unwrap().program, Some(Program::Class("@Main".into())));
        }
    }

    #[test]
    fn only_options_that_are_declared_harmless_stay_out_of_the_cache_key() {
        let line = "-Xmx1g --finalization=disabled -Da=b -cp app.jar -XX:-RestrictContended -XX:+UseG1GC Main";
        assert_eq!(parse(line, &[]).unwrap().config.cache_key, ["--finalization=disabled", "-XX:-RestrictContended"]);
    }

    #[test]
    fn the_options_of_a_script_arrive_as_one_argument() {
        let arguments = Arguments::Java(vec!["--source 17 -ea".into(), "tool".into()]);
        let settings = Sources::new(arguments, |_| None).parse(|_| None).unwrap();
        assert_eq!(property(&settings, "jdk.internal.javac.source"), Some("17"));
        assert_eq!((settings.program, settings.config.assertions.user), (Some(Program::Source), true));
    }

    #[test]
    fn unknown_options_are_ignored_wherever_that_is_asked_for() {
        assert!(parse("-XX:+Nonsense Main", &[("_JAVA_OPTIONS", "-XX:+IgnoreUnrecognizedVMOptions")]).is_ok());
    }

    fn any_option() -> impl Strategy<Value = String> {
        let names: Vec<_> = options::spellings().collect();
        (select(names), "[ :=]?[-0-9.,=/éa]{0,3}[0-9]{0,22}[kKgt]?").prop_map(|(name, rest)| name + &rest)
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn no_option_panics(first in any_option(), second in any_option()) {
            let _ = parse(&format!("{first} {second} Main"), &[]).map_err(|error| error.to_string());
        }
    }
}
