//! The life of Java's `main` thread: boot the VM, load and run the main class through the JDK, and shut down.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use super::error::LaunchError;
use super::main_method::{MainMethod, main_method};
use super::settings::{Program, Query, Settings, Stream};
use crate::class::{self, Class, Loader};
use crate::classfile::BasicType;
use crate::jdk::objects::declares;
use crate::thread::{Exception, Result, Thread, Thrown, Value};
use crate::{jdk, jit, jni, locale, release};

const LAUNCHER_HELPER: &str = "sun/launcher/LauncherHelper";
/// The first argument of most of `LauncherHelper`'s methods.
const REPORT_ON_STANDARD_ERROR: Value = Value::Int(1);

/// The exit status, unless the program ends the process itself.
pub fn run(mut settings: Settings) -> std::result::Result<i32, LaunchError> {
    let config = std::mem::take(&mut settings.config);
    let sizes = [config.initial_heap, config.max_heap, config.stack_size];
    let mut thread = boot(config)?;
    let outcome = perform(&mut thread, &settings, sizes);
    // SAFETY: nothing is borrowed from the token.
    unsafe { jni::destroy_vm(thread) };
    match settings.query {
        Some(Query::Usage) => Err(LaunchError::NoProgram),
        _ => Ok(i32::from(outcome.is_err())),
    }
}

fn perform(thread: &mut Thread, settings: &Settings, sizes: [Option<usize>; 3]) -> Result<()> {
    start_tools(thread, &settings.agents)?;
    if let Some(which) = &settings.show_settings {
        let option = platform_string(thread, format!("-XshowSettings:{which}").as_ref())?;
        let [initial_heap, max_heap, stack] = sizes.map(|size| Value::Long(size.unwrap_or(0) as i64));
        let arguments = [REPORT_ON_STANDARD_ERROR, option, initial_heap, max_heap, stack, true.into()];
        // Older releases also ask whether this is a server.
        let with_server = "(ZLjava/lang/String;JJJZ)V";
        let (descriptor, count) = if declares(thread, LAUNCHER_HELPER, "showSettings", with_server)? {
            (with_server, 6)
        } else {
            ("(ZLjava/lang/String;JJJ)V", 5)
        };
        call_static(thread, LAUNCHER_HELPER, "showSettings", descriptor, &arguments[..count])?;
    }
    if let Some(stream) = settings.show_version {
        print_version(thread, stream)?;
    }
    match (&settings.query, &settings.program) {
        (Some(Query::Version(stream)), _) => print_version(thread, *stream),
        (Some(Query::ListModules), _) => call_static(thread, LAUNCHER_HELPER, "listModules", "()V", &[]).map(drop),
        (Some(Query::DescribeModule(name)), _) => {
            let name = platform_string(thread, name.as_ref())?;
            call_static(thread, LAUNCHER_HELPER, "describeModule", "(Ljava/lang/String;)V", &[name]).map(drop)
        }
        (Some(Query::RunPasses(file)), _) => run_passes(thread, file),
        (None, Some(program)) => run_program(thread, program, settings),
        // The JDK validates modules while it boots, and the other queries are answered without a VM.
        _ => Ok(()),
    }
}

/// Starts the agents and the recordings that the options ask for.
pub fn start_tools(thread: &mut Thread, agents: &[String]) -> Result<()> {
    jdk::start_agents(thread, agents)?;
    crate::diagnostics::recordings::start_from_options(thread).map_err(|reason| {
        let error = LaunchError::BadOption { option: "-XX:StartFlightRecording".into(), reason };
        Stream::Error.write(&format!("Error: {error}\n"));
        Thrown
    })
}

fn print_version(thread: &mut Thread, stream: Stream) -> Result<()> {
    const VERSION: &str = "java/lang/VersionProps";
    if declares(thread, VERSION, "print", "(Z)V")? {
        return call_static(thread, VERSION, "print", "(Z)V", &[(stream == Stream::Error).into()]).map(drop);
    }
    let system = class::boot_class(thread, "java/lang/System")?;
    let field = system.typed_field(if stream == Stream::Error { "err" } else { "out" });
    let stream = thread.root_nullable(field.and_then(|field| system.mirror(thread).get_ref(field)));
    call_static(thread, VERSION, "print", "(Ljava/io/PrintStream;)V", &[stream.into()]).map(drop)
}

/// A text that is refused ends the run with an `IllegalArgumentException`.
fn run_passes(thread: &mut Thread, file: &Path) -> Result<()> {
    let loader =
        call_static(thread, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    let loader = Loader::of_handle(thread, loader.object());
    let text = std::fs::read_to_string(file).map_err(|error| error.to_string());
    match text.and_then(|text| jit::run_passes(thread, loader, &text)) {
        Ok(graph) => Stream::Output.write(&graph),
        Err(fault) => {
            return Err(thread.throw(Exception::IllegalArgumentException, format!("{}: {fault}", file.display())));
        }
    }
    Ok(())
}

fn run_program(thread: &mut Thread, program: &Program, settings: &Settings) -> Result<()> {
    let main_class = load_main_class(thread, program)?;
    crate::cache::name_main_class(main_class.name());
    if settings.dry_run {
        return Ok(());
    }
    let array_class = class::well_known().string.array_class(thread)?;
    let arguments = thread.allocate_array(&array_class.shape, settings.program_arguments.len() as i32)?;
    for (index, argument) in settings.program_arguments.iter().enumerate() {
        thread.scope(|thread| {
            let argument = platform_string(thread, argument)?.object();
            thread.get(arguments).set_element(index, thread.get_nullable(argument));
            Ok(())
        })?;
    }
    // An inherited `main` would initialise only the class that declares it.
    main_class.initialize(thread)?;
    let MainMethod { is_static, takes_arguments } = main_method(thread)?;
    let (descriptor, arguments) =
        if takes_arguments { ("([Ljava/lang/String;)V", &[arguments.into()][..]) } else { ("()V", &[][..]) };
    if is_static {
        return class::call_static(thread, main_class, "main", descriptor, arguments).map(drop);
    }
    let instance = class::construct(thread, main_class, "()V", &[])?;
    class::call_virtual(thread, instance, "main", descriptor, arguments).map(drop)
}

/// If the class is missing or has no proper `main`, the JDK says so and ends the process.
fn load_main_class<'s>(thread: &mut Thread<'s>, program: &Program) -> Result<&'s Class> {
    let mode = match program {
        Program::Class(_) => 1,
        Program::Jar(_) => 2,
        Program::Module(_) => 3,
        Program::Source => 4,
    };
    let arguments = [
        REPORT_ON_STANDARD_ERROR,
        Value::Int(mode),
        platform_string(thread, &locale::encode(program.name(release::current())))?,
    ];
    let descriptor = "(ZILjava/lang/String;)Ljava/lang/Class;";
    let mirror = call_static(thread, LAUNCHER_HELPER, "checkAndLoadMain", descriptor, &arguments)?;
    let mirror = thread.non_null(mirror.object())?;
    Ok(Class::from_mirror(thread.get(mirror)).held(thread))
}

/// Decodes as the JDK does file names, so that an argument which names a file can open it.
fn platform_string<'s>(thread: &mut Thread<'s>, text: &OsStr) -> Result<Value<'s>> {
    let bytes = thread.allocate_array(&Class::primitive_array(BasicType::Byte).shape, text.len() as i32)?;
    thread.get(bytes).set_elements(0, text.as_bytes());
    let arguments = [REPORT_ON_STANDARD_ERROR, bytes.into()];
    call_static(thread, LAUNCHER_HELPER, "makePlatformString", "(Z[B)Ljava/lang/String;", &arguments)
}

fn call_static<'s>(
    thread: &mut Thread<'s>,
    class: &str,
    name: &str,
    descriptor: &str,
    arguments: &[Value],
) -> Result<Value<'s>> {
    let class = class::boot_class(thread, class)?;
    class::call_static(thread, class, name, descriptor, arguments)
}

/// Starts the VM with its diagnostics, on the calling thread.
pub fn boot(config: jdk::Config) -> std::result::Result<Thread<'static>, LaunchError> {
    static SUBSCRIBED: std::sync::Once = std::sync::Once::new();
    SUBSCRIBED.call_once(|| {
        crate::diagnostics::subscribe();
        crate::recorder::subscribe();
        crate::jvmti::subscribe();
    });
    jdk::boot(config).map_err(LaunchError::Boot)
}
