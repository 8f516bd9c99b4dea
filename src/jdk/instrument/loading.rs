//! Starting an agent from its jar: before `main`, from the main jar's manifest, or in a running VM.

use super::{AGENTS, Agent, Transformers};
use crate::class::{self, string};
use crate::heap::{RootCell, Strength};
use crate::jdk::fields::java_fields;
use crate::jdk::objects;
use crate::release::{self, Feature};
use crate::thread::{Exception, Handle, Result, Thread, Thrown, Value};

const IMPLEMENTATION: &str = "sun/instrument/InstrumentationImpl";
const TEXT_TO_TEXT: &str = "(Ljava/lang/String;)Ljava/lang/String;";

java_fields!("jdk/internal/loader/BuiltinClassLoader" { RESOURCE_PATH = "ucp" });

/// The main attributes of a jar's manifest, if it has one.
struct Manifest<'s>(Option<Handle<'s>>);

impl Manifest<'_> {
    fn read<'s>(thread: &mut Thread<'s>, jar: Handle) -> Result<Manifest<'s>> {
        let check_signatures = false.into();
        let file = objects::construct(
            thread,
            "java/util/jar/JarFile",
            "(Ljava/lang/String;Z)V",
            &[jar.into(), check_signatures],
        )?;
        let manifest = class::call_virtual(thread, file, "getManifest", "()Ljava/util/jar/Manifest;", &[])?.object();
        class::call_virtual(thread, file, "close", "()V", &[])?;
        let attributes = manifest
            .map(|it| class::call_virtual(thread, it, "getMainAttributes", "()Ljava/util/jar/Attributes;", &[]));
        Ok(Manifest(attributes.transpose()?.and_then(Value::object)))
    }

    fn get(&self, thread: &mut Thread, name: &str) -> Result<Option<String>> {
        let Some(attributes) = self.0 else { return Ok(None) };
        let name = string::new(thread, name)?;
        let value = class::call_virtual(thread, attributes, "getValue", TEXT_TO_TEXT, &[name.into()])?.object();
        Ok(value.map(|value| string::to_string(thread.get(value)).trim().to_owned()))
    }

    fn allows(&self, thread: &mut Thread, name: &str) -> Result<bool> {
        Ok(self.get(thread, name)?.is_some_and(|value| value.eq_ignore_ascii_case("true")))
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Occasion {
    CommandLine,
    MainJar,
    Attach,
}

/// An agent whose classes can be found, and whose code has not run yet.
struct Prepared<'s> {
    instrumentation: Handle<'s>,
    /// The name of its class, and its options.
    arguments: [Value<'s>; 2],
}

impl Prepared<'_> {
    fn call(&self, thread: &mut Thread, method: &str) -> Result<()> {
        let descriptor = "(Ljava/lang/String;Ljava/lang/String;)V";
        class::call_virtual(thread, self.instrumentation, method, descriptor, &self.arguments).map(drop)
    }
}

/// `Boot-Class-Path` holds the paths of URIs, relative to the agent's jar.
fn extend_boot_path(thread: &mut Thread, jar: &str, entries: &str, occasion: Occasion) -> Result<()> {
    let jar = crate::locale::path(jar).canonicalize().unwrap_or_default();
    for entry in entries.split_whitespace() {
        let entry = string::new(thread, entry)?;
        let entry = objects::call(thread, "sun/net/www/ParseUtil", "decode", TEXT_TO_TEXT, &[entry.into()])?.object();
        let entry = thread.non_null(entry)?;
        let path = jar.with_file_name(crate::locale::encode(&string::to_string(thread.get(entry))));
        // As on HotSpot, an entry that cannot be opened is passed over, and one that comes late serves only classes.
        if class::boot_class_path().append(&path).is_ok() && occasion == Occasion::CommandLine {
            serve_boot_resources(thread, &crate::locale::decode(&path))?;
        }
    }
    Ok(())
}

/// The VM finds the boot loader's classes, but the class library finds its resources, on a path of its own.
fn serve_boot_resources(thread: &mut Thread, path: &str) -> Result<()> {
    let path = string::new(thread, path)?;
    if !release::has(Feature::Modules) {
        const LAUNCHER: &str = "sun/misc/Launcher";
        let file = objects::construct(thread, "java/io/File", "(Ljava/lang/String;)V", &[path.into()])?;
        let url = objects::call(thread, LAUNCHER, "getFileURL", "(Ljava/io/File;)Ljava/net/URL;", &[file.into()])?;
        let search = objects::call(thread, LAUNCHER, "getBootstrapClassPath", "()Lsun/misc/URLClassPath;", &[])?;
        return objects::call(thread, "sun/misc/URLClassPath", "addURL", "(Ljava/net/URL;)V", &[search, url]).map(drop);
    }
    const SEARCH_PATH: &str = "jdk/internal/loader/URLClassPath";
    let descriptor = "()Ljdk/internal/loader/BuiltinClassLoader;";
    let loader = objects::call(thread, "jdk/internal/loader/ClassLoaders", "bootLoader", descriptor, &[])?;
    let loader = thread.non_null(loader.object())?;
    if let Some(search) = thread.root_nullable(RESOURCE_PATH.get_ref(thread.get(loader))) {
        return objects::call(thread, SEARCH_PATH, "addFile", "(Ljava/lang/String;)V", &[search.into(), path.into()])
            .map(drop);
    }
    let is_canonical = true.into();
    let search = objects::construct(thread, SEARCH_PATH, "(Ljava/lang/String;Z)V", &[path.into(), is_canonical])?;
    RESOURCE_PATH.set_ref(thread.get(loader), thread.get(search));
    Ok(())
}

fn prepare<'s>(thread: &mut Thread<'s>, jar: &str, options: Option<&str>, occasion: Occasion) -> Result<Prepared<'s>> {
    let jar_name = string::new(thread, jar)?;
    let manifest = Manifest::read(thread, jar_name)?;
    let key = match occasion {
        Occasion::CommandLine => "Premain-Class",
        Occasion::MainJar => "Launcher-Agent-Class",
        Occasion::Attach => "Agent-Class",
    };
    let Some(class_name) = manifest.get(thread, key)? else {
        return Err(thread.throw(Exception::IllegalArgumentException, format!("{jar} has no {key} in its manifest")));
    };
    if let Some(entries) = manifest.get(thread, "Boot-Class-Path")? {
        extend_boot_path(thread, jar, &entries, occasion)?;
    }
    if occasion != Occasion::MainJar {
        super::append_to_class_path(thread, jar_name)?;
    }
    let can_redefine = manifest.allows(thread, "Can-Redefine-Classes")?;
    let can_retransform = manifest.allows(thread, "Can-Retransform-Classes")?;
    let can_prefix = manifest.allows(thread, "Can-Set-Native-Method-Prefix")?;
    if can_redefine || can_retransform || can_prefix {
        class::expect_redefinition();
    }

    let instrumentation = objects::blank(thread, IMPLEMENTATION)?;
    let cell = RootCell::new(Some(thread.get(instrumentation)), Strength::Strong);
    let (plain, retransforming) = (Transformers::default(), Transformers::default());
    let agent = Agent { jar: jar.into(), instrumentation: cell, can_retransform, plain, retransforming };
    let id = {
        let mut agents = AGENTS.write();
        if agents.is_empty() {
            class::events::CLASS_FILE_LOADED.subscribe(super::transform::transform_loaded);
            class::events::CLASS_FILE_REPLACING.subscribe(super::transform::transform_replacing);
        }
        agents.push(Box::leak(Box::new(agent)));
        agents.len() as i64 - 1
    };
    // From JDK 21 on, a last argument asks for a warning about agents that arrive unannounced.
    let warns = occasion == Occasion::Attach && !crate::jdk::config().expects_dynamic_agents;
    let arguments = [instrumentation.into(), id.into(), can_redefine.into(), can_prefix.into(), warns.into()];
    match objects::initialized(thread, IMPLEMENTATION)?.declared_method(b"<init>", b"(JZZZ)V") {
        Some(constructor) => crate::hooks::call(thread, constructor, &arguments),
        None => objects::call(thread, IMPLEMENTATION, "<init>", "(JZZ)V", &arguments[..4]),
    }?;
    let options = options.map(|options| string::new(thread, options)).transpose()?;
    Ok(Prepared { instrumentation, arguments: [string::new(thread, &class_name)?.into(), options.into()] })
}

/// `jar` or `jar=options`.
fn split(argument: &str) -> (&str, Option<&str>) {
    argument.split_once('=').map_or((argument, None), |(jar, options)| (jar, Some(options)))
}

/// Runs the `premain` of each `-javaagent` argument, and then starts the JDK's own agent.
pub fn start_all(thread: &mut Thread, arguments: &[String]) -> Result<()> {
    let agents = arguments.iter().map(|argument| split(argument));
    let agents = agents.map(|(jar, options)| prepare(thread, jar, options, Occasion::CommandLine));
    agents.collect::<Result<Vec<_>>>()?.iter().try_for_each(|agent| agent.call(thread, "loadClassAndCallPremain"))?;
    crate::jdk::jmx_agent::start_if_configured(thread)
}

pub(super) fn start_launcher_agent(thread: &mut Thread, jar: Handle) -> Result<()> {
    let jar = string::to_string(thread.get(jar));
    let outcome = prepare(thread, &jar, Some(""), Occasion::MainJar)
        .and_then(|agent| agent.call(thread, "loadClassAndCallAgentmain"));
    // The JDK's launcher says only that the agent failed, so the reason is printed here.
    outcome.map_err(|thrown| {
        print_failure(thread, thrown);
        thread.throw(Exception::InternalError, format!("the agent of {jar} failed to start"))
    })
}

/// Takes the pending exception, and prints its stack trace.
fn print_failure(thread: &mut Thread, thrown: Thrown) {
    let exception = thread.catch(thrown);
    if let Err(thrown) = class::call_virtual(thread, exception, "printStackTrace", "()V", &[]) {
        thread.catch(thrown);
    }
}

/// Runs the `agentmain` of `jar` or `jar=options`, and returns the code that `VirtualMachine.loadAgent` expects.
pub fn attach(thread: &mut Thread, argument: &str) -> i32 {
    const BAD_JAR: i32 = 100;
    const AGENT_FAILED: i32 = 102;
    let (jar, options) = split(argument);
    thread.scope(|thread| {
        let prepared = objects::load_module(thread, "java.instrument")
            .and_then(|()| prepare(thread, jar, options, Occasion::Attach));
        let (failure, outcome) = match prepared {
            Ok(agent) => (AGENT_FAILED, agent.call(thread, "loadClassAndCallAgentmain")),
            Err(thrown) => (BAD_JAR, Err(thrown)),
        };
        let Err(thrown) = outcome else { return 0 };
        print_failure(thread, thrown);
        failure
    })
}
