//! Starting the class library, and shutting it down.

use std::sync::OnceLock;
use std::time::Instant;

use super::events::{Stage, ThreadStep};
use super::lang::thread as java_thread;
use super::lang::thread_objects::{add_to_group, new_thread_group, thread_fields};
use super::{Config, Installation, boot_from_jars, events, objects};
use crate::class::{self, Class, string};
use crate::classpath::BootClassPath;
use crate::heap::{self, Primitive, RootCell, Strength};
use crate::release::{self, Feature, Release};
use crate::thread::{self, Exception, Handle, Result, Thread, Thrown};
use crate::{jit, jni, logging, startup};

const SYSTEM: &str = "java/lang/System";
const THREAD_GROUP: &str = "java/lang/ThreadGroup";

/// What the process's one VM was started with.
struct Vm {
    config: Config,
    start_time: Instant,
}

static VM: OnceLock<Vm> = OnceLock::new();
static MAIN_GROUP: OnceLock<RootCell> = OnceLock::new();

fn vm() -> &'static Vm {
    VM.get().expect("the VM is not started")
}

pub fn config() -> &'static Config {
    &vm().config
}

pub fn start_time() -> Instant {
    vm().start_time
}

pub fn main_thread_group<'t>(thread: &'t Thread) -> Option<crate::heap::Ref<'t>> {
    thread.load(MAIN_GROUP.get()?)
}

/// Starts the VM on the calling thread, which becomes Java's `main` thread. Fails with a message for the user.
pub fn boot(mut config: Config) -> std::result::Result<Thread<'static>, String> {
    let start_time = Instant::now();
    let home = &config.java_home;
    let jdk = Installation::open(home).map_err(|problem| format!("{} {problem}", home.display()))?;
    let release = jdk.release;
    config.runtime_version.get_or_insert(jdk.runtime_version);
    release::set_current(release);
    VM.set(Vm { config, start_time }).map_err(|_| "a process can start only one VM")?;
    start(self::config()).map_err(|failure| {
        if release.is_tested() {
            return failure;
        }
        let tested = Release::tested_list();
        format!("{failure}\nThis JDK is Java {release}. rjvm is tested with OpenJDK {tested}.")
    })
}

fn start(config: &'static Config) -> std::result::Result<Thread<'static>, String> {
    let mut thread = start_runtime(config)?;
    thread.scope(|thread| match start_library(thread) {
        Ok(true) => Ok(()),
        Ok(false) => Err("the module system could not start".to_owned()),
        Err(thrown) => Err(describe_failure(thread, thrown)),
    })?;
    Ok(thread)
}

/// Everything that comes before the first Java code.
fn start_runtime(config: &Config) -> std::result::Result<Thread<'static>, String> {
    super::flags::output().install();
    if config.ignores_control_group {
        heap::ignore_control_group();
    }
    if !config.keeps_open_file_limit {
        heap::raise_open_file_limit();
    }
    if let Some(count) = config.active_processors {
        heap::set_processor_count(count as usize);
    }
    if let Some(size) = config.stack_size {
        thread::set_default_stack_size(size);
    }
    let heap = heap::Config {
        max_size: config.max_heap,
        initial_size: config.initial_heap,
        gc_every: config.gc_every.and_then(|count| u64::from(count).try_into().ok()),
        soft_lifetime: config.soft_lifetime,
        shares: config.memory_shares,
        tuning: config.collector,
    };
    heap::initialize(heap).map_err(|error| error.to_string())?;
    jit::initialize(&config.engine);
    super::flags::print_if_asked();
    super::management::history::subscribe();
    logging::start(&config.log, super::flags::log_flags(), start_time())?;
    events::STARTING.listeners().try_for_each(|listener| listener())?;

    let (path, entries) = if release::has(Feature::Modules) {
        (BootClassPath::open(&config.java_home).map_err(|error| error.to_string())?, config.boot_append.clone())
    } else {
        (BootClassPath::default(), boot_from_jars::boot_class_path(config))
    };
    // As on HotSpot, an entry that cannot be opened is passed over.
    entries.iter().for_each(|entry| _ = path.append(entry));
    let options = class::Options {
        verify: config.verify,
        allows_added_methods: super::flags::is_on("AllowRedefinitionToAddDeleteMethods"),
        preview: config.enable_preview,
        disable_finalization: config.disable_finalization,
        max_metaspace: config.max_metaspace,
        contention: config.contention,
        patches: config.patch_modules.clone(),
    };
    let mut thread = Thread::attach(false).map_err(|error| format!("cannot set up the main thread: {error}"))?;
    startup::open(&startup_options(config));
    class::bootstrap(&mut thread, path, options, startup::preload)?;
    connect_jni();
    jni::initialize(&config.java_home.join(release::current().library_folder()))?;
    Ok(thread)
}

fn startup_options(config: &Config) -> startup::Options<'_> {
    let main = config.property("sun.java.command").and_then(|command| command.split(' ').next());
    let paths = ["java.class.path", "jdk.module.path"].map(|name| config.property(name));
    startup::Options {
        cache: config.cache_options(),
        cache_key: &config.cache_key,
        jdk_classes: config.java_home.join(release::current().classes_file()),
        program: main.map(|main| (main, paths)),
        properties: &config.properties,
        appends_to_boot_path: !config.boot_append.is_empty(),
    }
}

/// Gives JNI what it needs of the class library.
fn connect_jni() {
    static TABLE: jni::FunctionTable = jni::FunctionTable::new(super::reflect::ids::FUNCTIONS);
    TABLE.install();
    jni::register_vm_natives(super::NATIVES);
    jni::events::THREAD_ATTACHED.subscribe(adopt_thread);
    jni::events::THREAD_DETACHING.subscribe(java_thread::exit);
    jni::events::DESTROYING_VM.subscribe(shut_down);
}

/// False if the module system failed, which the JDK has then explained.
fn start_library(thread: &mut Thread) -> Result<bool> {
    events::reach(thread, Stage::CoreLoaded);
    startup::archive::restore(thread)?;
    let is_modular = release::has(Feature::Modules);
    if release::has(Feature::CompactStrings) {
        set_static(thread, "java/lang/String", "COMPACT_STRINGS", 1u8)?;
    }
    initialize_all(thread, &["java/lang/String", SYSTEM, "java/lang/Class", THREAD_GROUP])?;
    create_main_thread(thread)?;
    if is_modular {
        initialize_all(thread, &["java/lang/Module"])?;
    }
    if release::has(Feature::UnsafeConstants) {
        describe_machine(thread)?;
    }
    // Finalizer's initialiser starts the Reference Handler and Finalizer threads.
    initialize_all(thread, &["java/lang/reflect/Method", "java/lang/ref/Finalizer"])?;
    if is_modular {
        objects::call(thread, SYSTEM, "initPhase1", "()V", &[])?;
    } else {
        boot_from_jars::initialize_system(thread)?;
    }

    // These are raised where there may be no heap or stack left for running an initialiser.
    for exception in [Exception::OutOfMemoryError, Exception::StackOverflowError] {
        class::boot_class(thread, exception.class_name())?.initialize(thread)?;
    }
    // Racing first uses of these would deadlock, because their initialisers depend on each other.
    initialize_all(
        thread,
        &["java/lang/invoke/MethodHandle", "java/lang/invoke/MemberName", "java/lang/invoke/MethodHandleNatives"],
    )?;

    if is_modular && !startup::archive::start_and_store(thread, start_modules)? {
        return Ok(false);
    }
    events::reach(thread, Stage::ModulesStarted);
    // A program sees the same identity hashes whether the modules came from the archive or not.
    thread.restart_hashes();
    if is_modular {
        objects::call(thread, SYSTEM, "initPhase3", "()V", &[])?;
    } else {
        objects::call(thread, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[])?;
    }
    jit::start();
    events::reach(thread, Stage::Live);
    Ok(true)
}

fn start_modules(thread: &mut Thread) -> Result<bool> {
    let (report_on_standard_error, with_stack_trace) = (false.into(), false.into());
    Ok(objects::call(thread, SYSTEM, "initPhase2", "(ZZ)I", &[report_on_standard_error, with_stack_trace])?.int() == 0)
}

fn initialize_all(thread: &mut Thread, classes: &[&str]) -> Result<()> {
    classes.iter().try_for_each(|class| objects::initialized(thread, class).map(drop))
}

/// Overwrites what the class's initialiser put in a field that is the VM's to fill.
fn set_static<T: Primitive>(thread: &mut Thread, class: &str, field: &str, value: T) -> Result<()> {
    let class = objects::initialized(thread, class)?;
    class.mirror(thread).set(class.required_field(field), value);
    Ok(())
}

fn describe_machine(thread: &mut Thread) -> Result<()> {
    const CONSTANTS: &str = "jdk/internal/misc/UnsafeConstants";
    set_static(thread, CONSTANTS, "ADDRESS_SIZE0", size_of::<usize>() as i32)?;
    set_static(thread, CONSTANTS, "PAGE_SIZE", super::unsafe_api::page_size())?;
    set_static(thread, CONSTANTS, "UNALIGNED_ACCESS", 1u8)
}

fn create_main_thread(thread: &mut Thread) -> Result<()> {
    thread_fields(thread)?.install();
    let (system, name) = (objects::construct(thread, THREAD_GROUP, "()V", &[])?, string::new(thread, "main")?);
    let group = new_thread_group(thread, system, name)?;
    MAIN_GROUP.get_or_init(|| RootCell::new(Some(thread.get(group)), Strength::Strong));
    // `initPhase1` adds the thread to its group.
    java_thread::adopt(thread, group, Some("main"), false).map(drop)
}

/// Gives a thread that has attached from native code its `java.lang.Thread`, by default in the main group.
fn adopt_thread(thread: &mut Thread, name: Option<&str>, group: Option<Handle>) -> Result<()> {
    let group = group.or_else(|| thread.root_nullable(main_thread_group(thread)));
    let group = thread.non_null(group)?;
    let object = java_thread::adopt(thread, group, name, thread.state().is_daemon())?;
    add_to_group(thread, group, object)?;
    events::announce(thread, ThreadStep::Started);
    Ok(())
}

/// The exception and its causes, without running Java: the library may be in no state to print.
fn describe_failure(thread: &mut Thread, thrown: Thrown) -> String {
    let exception = thread.catch(thrown);
    let offsets = class::offsets();
    let causes = std::iter::successors(Some(thread.get(exception)), |&effect| {
        effect.get_ref(offsets.throwable_cause).filter(|&cause| cause != effect)
    });
    let descriptions = causes.take(16).map(|cause| {
        let mut text = Class::of(cause).java_name();
        text.extend(
            cause.get_ref(offsets.throwable_message).map(|message| format!(": {}", string::to_string(message))),
        );
        let trace = super::lang::throwable::backtrace(thread, thread.root(cause));
        for depth in 0..trace.depth() {
            text += &format!("\n\tat {}", trace.frame(thread, depth).method);
        }
        text
    });
    descriptions.collect::<Vec<_>>().join("\nCaused by: ")
}

pub(super) fn announce_shutdown(thread: &Thread, reason: &str) {
    events::SHUTTING_DOWN.listeners().for_each(|listener| listener(thread, reason));
}

/// Ends the calling Java thread (dispatching its pending exception, if any, as uncaught), waits for every other
/// non-daemon thread, and runs the shutdown hooks. The caller then ends the process.
fn shut_down(thread: &mut Thread) {
    java_thread::exit(thread);
    thread.announce_exit();
    // The hooks need a current thread, and programs must see `main` as terminated.
    if let Err(thrown) = adopt_thread(thread, Some("DestroyJavaVM"), None) {
        thread.catch(thrown);
    }
    thread.await_last_user_thread();
    announce_shutdown(thread, "No remaining non-daemon Java threads");
    if let Err(thrown) = objects::call(thread, "java/lang/Shutdown", "shutdown", "()V", &[]) {
        thread.catch(thrown);
    }
    events::reach(thread, Stage::Dying);
    startup::save(thread);
}
