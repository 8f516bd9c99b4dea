//! Checks the values of options, and applies those that have parts.

use std::ops::{Range, RangeInclusive};
use std::path::PathBuf;

use super::Checked;
use crate::jdk::VerifyMode;
use crate::jdk::flags::parse_integer;
use crate::launcher::settings::{Query, Settings};
use crate::locale;
use crate::logging::Verbose;

/// A number of bytes, with an optional `k`, `m`, `g` or `t`.
pub fn size(text: &str) -> Checked<usize> {
    let bytes = parse_integer(text).and_then(|bytes| bytes.try_into().ok());
    bytes.ok_or_else(|| "expected a size such as 512k, 64m or 2g".into())
}

/// Zero asks for the default.
pub fn stack_size(settings: &mut Settings, bytes: usize) -> Checked {
    const SIZES: RangeInclusive<usize> = 64 << 10..=1 << 30;
    if bytes != 0 && !SIZES.contains(&bytes) {
        return Err("a thread's stack must be between 64k and 1g".into());
    }
    settings.config.stack_size = Some(bytes).filter(|&bytes| bytes != 0);
    Ok(())
}

pub fn positive(text: &str) -> Checked<u32> {
    let number = parse_integer(text).and_then(|number| u32::try_from(number).ok());
    number.filter(|&number| number > 0).ok_or_else(|| format!("expected a number from 1 to {}", u32::MAX))
}

/// JDK 8 prints a huge number for no goal, which then leaves the default.
pub fn pause_goal(text: &str) -> Checked<Option<std::time::Duration>> {
    let milliseconds = u32::try_from(size(text)?).ok().filter(|&milliseconds| milliseconds > 0);
    Ok(milliseconds.map(|milliseconds| std::time::Duration::from_millis(milliseconds.into())))
}

pub fn padding(text: &str) -> Checked<u32> {
    let width = text.parse().ok().filter(|&width: &u32| width <= 8192 && width.is_multiple_of(8));
    width.ok_or_else(|| "expected a multiple of 8 from 0 to 8192".into())
}

pub fn percentage(text: &str) -> Checked<f64> {
    let share = text.parse().ok().filter(|share| (0.0..=100.0).contains(share));
    share.ok_or_else(|| "expected a number from 0 to 100".into())
}

/// `-XX:MaxRAMFraction=4` is an older way to say 25%. If the flag `percentage` is given too, that one counts.
pub fn fraction(settings: &Settings, percentage: &str, text: &str) -> Checked<Option<f64>> {
    let share = 100.0 / f64::from(positive(text)?);
    Ok((!settings.config.sets_flag(percentage)).then_some(share))
}

pub fn integer(text: &str) -> Checked<i32> {
    let number = parse_integer(text).and_then(|number| i32::try_from(number).ok());
    number.ok_or_else(|| format!("expected a number up to {}", i32::MAX))
}

pub fn range(text: &str) -> Checked<Range<u32>> {
    let range = text.split_once("..").and_then(|(from, to)| Some(from.parse().ok()?..to.parse().ok()?));
    range.ok_or_else(|| "expected two numbers, as in 10..20".into())
}

pub fn one_of(text: &str, choices: &[&str]) -> Checked {
    if choices.contains(&text) { Ok(()) } else { Err(format!("expected one of {}", choices.join(", "))) }
}

pub fn paths(text: &str) -> Vec<PathBuf> {
    text.split(':').filter(|path| !path.is_empty()).map(locale::path).collect()
}

/// Whether the property says what the VM is, or carries a module option to the JDK. Only the VM sets those.
fn is_reserved_property(name: &str) -> bool {
    const IDENTITY: &[&str] = &[
        "java.vm.compressedOopsMode",
        "java.vm.info",
        "java.vm.name",
        "java.vm.vendor",
        "java.vm.version",
        "jdk.boot.class.path.append",
        "jdk.debug",
        "sun.management.compiler",
        "sun.nio.MaxDirectMemorySize",
    ];
    const MODULE_OPTIONS: [&str; 9] = [
        "addexports",
        "addmods",
        "addopens",
        "addreads",
        "enable.native.access",
        "limitmods",
        "patch",
        "path",
        "upgrade.path",
    ];
    match name.strip_prefix("jdk.module.") {
        Some(rest) => MODULE_OPTIONS.iter().any(|option| rest.starts_with(option)),
        None => IDENTITY.contains(&name) || name.starts_with("java.vm.specification."),
    }
}

pub fn property(settings: &mut Settings, text: &str) -> Checked {
    let (name, value) = text.split_once('=').unwrap_or((text, ""));
    if is_reserved_property(name) {
        settings.ignored_properties.push(name.into());
        return Ok(());
    }
    // The JDK refuses the empty key wherever it is used, so it can only be left out.
    if !name.is_empty() {
        settings.set_property(name, value);
    }
    Ok(())
}

pub fn assertions(settings: &mut Settings, target: &str, enabled: bool) -> Checked {
    let assertions = &mut settings.config.assertions;
    match target.strip_suffix("...") {
        Some(package) => assertions.packages.push((package.replace('/', "."), enabled)),
        None if target.is_empty() => assertions.user = enabled,
        None => assertions.classes.push((target.replace('/', "."), enabled)),
    }
    Ok(())
}

pub fn verify(settings: &mut Settings, text: &str) -> Checked {
    settings.config.verify = match text {
        "none" => VerifyMode::None,
        "remote" => VerifyMode::Remote,
        "all" | "" => VerifyMode::All,
        _ => return one_of(text, &["none", "remote", "all"]),
    };
    Ok(())
}

/// HotSpot's two flags for verification say whether the boot loader's classes are verified, and whether the others are.
pub fn verify_boot_classes(settings: &mut Settings, on: bool) {
    if on {
        settings.config.verify = VerifyMode::All;
    } else if settings.config.verify == VerifyMode::All {
        settings.config.verify = VerifyMode::Remote;
    }
}

pub fn verify_other_classes(settings: &mut Settings, on: bool) {
    match (on, settings.config.verify) {
        (true, VerifyMode::None) => settings.config.verify = VerifyMode::Remote,
        (false, VerifyMode::Remote) => settings.config.verify = VerifyMode::None,
        _ => {}
    }
}

pub fn share(settings: &mut Settings, mode: &str) -> Checked {
    settings.config.cache.is_off = mode == "off";
    if mode == "dump" {
        settings.query = Some(Query::Boot);
    }
    one_of(mode, &["auto", "on", "off", "dump"])
}

/// With `create`, HotSpot writes its cache and does not run the program that the command line names.
pub fn ahead_of_time_mode(settings: &mut Settings, mode: &str) -> Checked {
    if mode == "create" {
        settings.query = Some(Query::Boot);
    }
    if mode.is_empty() { Ok(()) } else { one_of(mode, &["auto", "on", "off", "record", "create"]) }
}

pub fn verbose(settings: &mut Settings, text: &str) -> Checked {
    settings.config.log.add_verbose(match text {
        "class" | "" => Verbose::Classes,
        "gc" => Verbose::Collections,
        "jni" => Verbose::NativeMethods,
        _ => return one_of(text, &["class", "gc", "jni"]),
    });
    Ok(())
}

pub fn log(settings: &mut Settings, text: &str) -> Checked {
    if text != "help" {
        return settings.config.log.add(text);
    }
    settings.query = Some(Query::LogHelp);
    Ok(())
}

pub fn patch_module(settings: &mut Settings, text: &str) -> Checked {
    let (module, path) = text.split_once('=').ok_or("expected MODULE=PATH")?;
    settings.config.patch_modules.push((module.into(), paths(path)));
    settings.add_numbered_property("jdk.module.patch", text);
    Ok(())
}

pub fn agent(settings: &mut Settings, argument: &str) -> Checked {
    let jar = argument.split_once('=').map_or(argument, |(jar, _)| jar);
    std::fs::File::open(locale::path(jar)).map_err(|error| format!("cannot open {jar}: {error}"))?;
    settings.add_numbered_property("jdk.module.addmods", "java.instrument");
    settings.agents.push(argument.into());
    Ok(())
}

/// `separator` stands between the library and its options.
pub fn native_agent(settings: &mut Settings, argument: &str, separator: char, is_path: bool) -> Checked {
    let (library, options) = argument.split_once(separator).map_or((argument, None), |(name, rest)| (name, Some(rest)));
    match (library, options) {
        ("", _) => return Err("it names no library".into()),
        // This is what HotSpot turns `-javaagent` into.
        ("instrument", Some(jar)) if !is_path => return agent(settings, jar),
        _ => {}
    }
    let (library, options) = (library.into(), options.map(Into::into));
    settings.config.native_agents.push(crate::jdk::NativeAgent { library, is_path, options });
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_take_one_unit_and_never_wrap() {
        assert_eq!(["7", "7K", "7m", "7G"].map(|text| size(text).unwrap()), [7, 7 << 10, 7 << 20, 7 << 30]);
        for text in ["", "m", "-1m", "1.5g", "64mb", "1kk", "16777216t", "99999999999999999999", "é"] {
            assert!(size(text).is_err(), "{text}");
        }
    }
}
