//! Every option. The first entry that matches a word is taken.
//!
//! An option is part of the cache's key unless it is declared `harmless`. Options that only set properties or initial
//! values are harmless, because saved code reads such a value only as a fact that each run checks.

use super::Form::{Flag, Joined, Qualified, Separate, Switch};
use super::{Form, LaunchOption, Section, values};
use crate::code::ExecutionMode;
use crate::jdk::VerifyMode;
use crate::launcher::settings::{Program, Query, Stream};
use crate::locale;
use crate::logging::Verbose;

pub(super) static SECTIONS: &[Section] = &[
    Section { title: "The program", is_extra: false, options: PROGRAM },
    Section { title: "Modules", is_extra: false, options: MODULES },
    Section { title: "Memory and threads", is_extra: false, options: MEMORY },
    Section { title: "Execution", is_extra: false, options: EXECUTION },
    Section { title: "The cache", is_extra: false, options: CACHE },
    Section { title: "Installing", is_extra: false, options: INSTALLING },
    Section { title: "Information", is_extra: false, options: INFORMATION },
    Section { title: "Crashes", is_extra: false, options: CRASHES },
    Section { title: "Flags", is_extra: false, options: FLAGS },
    Section { title: "Diagnosing the VM", is_extra: true, options: DIAGNOSIS },
    Section { title: "Accepted, with no effect", is_extra: true, options: NO_EFFECT },
];

const fn option(names: &'static [&'static str], form: Form, help: &'static str) -> LaunchOption {
    LaunchOption::new(names, form, help)
}

/// Makes a setter of an expression that has no error but those it passes on with `?`.
macro_rules! set {
    (|$settings:ident, $value:ident| $body:expr) => {
        |$settings, $value| {
            $body;
            Ok(())
        }
    };
}

/// For a flag that needs no setter, because the VM asks `jdk::flags` for it by name when the time comes.
const READ_BY_NAME: Form = Switch(|_, _| {});

const fn text_read_by_name(placeholder: &'static str) -> Form {
    Joined(placeholder, |_, _| Ok(()))
}

#[rustfmt::skip]
const PROGRAM: &[LaunchOption] = &[
    option(&["--class-path", "-classpath", "-cp"], Separate("PATH", set!(|s, path| s.set_class_path(path))),
        "Folders and jars to search, separated by colons; `lib/*` stands for the jars in `lib`. \
         The default is CLASSPATH, or else the current folder.").for_launcher(),
    option(&["-jar"], Flag(|s| s.expects_jar = true),
        "Run the Main-Class of the jar that is named next. The jar is the whole class path.").task(),
    option(&["--source"], Separate("RELEASE", set!(|s, release| s.source_release = Some(release.into()))),
        "Compile and run a source file of any name, as that release of Java.").for_launcher(),
    option(&["--enable-preview"], Flag(|s| s.config.enable_preview = true),
        "Accept classes that use the preview features of the JDK's release."),
    option(&["--finalization="], Joined("MODE", |s, mode| {
            s.config.disable_finalization = mode == "disabled";
            values::one_of(mode, &["enabled", "disabled"])
        }),
        "Whether `finalize` methods run: enabled or disabled."),
    option(&["-D"], Joined("NAME=VALUE", values::property), "Set a system property.").harmless(),
    option(&["-ea", "-enableassertions"], Qualified("CLASS", |s, target| values::assertions(s, target, true)),
        "Enable assertions: outside the JDK, in one class, or in a package and those below it (`shop.cart...`).")
        .harmless(),
    option(&["-da", "-disableassertions"], Qualified("CLASS", |s, target| values::assertions(s, target, false)),
        "Disable assertions likewise.").harmless(),
    option(&["-esa", "-enablesystemassertions"], Flag(|s| s.config.assertions.system = true),
        "Enable assertions in the JDK.").harmless(),
    option(&["-dsa", "-disablesystemassertions"], Flag(|s| s.config.assertions.system = false),
        "Disable assertions in the JDK.").harmless(),
    option(&["-Xbootclasspath/a:"], Joined("PATH", set!(|s, path| s.config.boot_append.extend(values::paths(path)))),
        "Let the boot loader search these folders and jars after the JDK."),
    option(&["-Xbootclasspath/p:"], Joined("PATH", set!(|s, path| s.config.boot_prepend.splice(..0, values::paths(path)))),
        "On JDK 8, search these before the JDK. Later releases have --patch-module."),
    option(&["-Xbootclasspath:"], Joined("PATH", set!(|s, path| s.config.boot_replacement = Some(Vec::from_iter(values::paths(path))))),
        "On JDK 8, search these in place of the JDK's jars."),
    option(&["-javaagent:"], Joined("JAR[=OPTIONS]", values::agent), "Run the Premain-Class of this jar before `main`.")
        .harmless(),
    option(&["-agentlib:"], Joined("NAME[=OPTIONS]", |s, text| values::native_agent(s, text, '=', false)),
        "Load a native agent of the JDK or the system, such as the debugger's, `jdwp`."),
    option(&["-agentpath:"], Joined("FILE[=OPTIONS]", |s, text| values::native_agent(s, text, '=', true)),
        "Load the native agent in this file."),
    option(&["-Xrun"], Joined("NAME[:OPTIONS]", |s, text| values::native_agent(s, text, ':', false)),
        "The old spelling of -agentlib."),
    option(&["AllowRedefinitionToAddDeleteMethods"], READ_BY_NAME,
        "Let agents add and delete private methods of loaded classes, as to wrap a native method.").harmless(),
    option(&["EnableDynamicAgentLoading"], Switch(|s, on| s.config.expects_dynamic_agents = on),
        "Let agents attach, which is the default. Unless this is given, JDK 21 and later warn of each.").harmless(),
    option(&["--java-home"], Separate("FOLDER", set!(|s, folder| s.java_home = Some(locale::path(folder)))),
        "The JDK to use. The default is JAVA_HOME, then that of `java` on PATH, then one in /usr/lib/jvm.")
        .for_launcher(),
    option(&["--dry-run"], Flag(|s| s.dry_run = true), "Load the main class, but do not run it.").task(),
    option(&["--disable-@files"], Flag(|s| s.disable_argument_files = true),
        "Take later arguments that start with @ as they are.").for_launcher(),
];

#[rustfmt::skip]
const MODULES: &[LaunchOption] = &[
    option(&["--module", "-m"],
        Separate("MODULE[/CLASS]", set!(|s, name| s.program = Some(Program::Module(name.into())))),
        "Run a module's main class, or another of its classes.").task(),
    option(&["--module-path", "-p"], Separate("PATH", set!(|s, path| s.set_property("jdk.module.path", path))),
        "Modules and folders of modules, separated by colons.").harmless(),
    option(&["--upgrade-module-path"], Separate("PATH", set!(|s, path| s.set_property("jdk.module.upgrade.path", path))),
        "Modules that replace the JDK's upgradeable ones.").harmless(),
    option(&["--add-modules"], Separate("MODULES", set!(|s, list| s.add_numbered_property("jdk.module.addmods", list))),
        "Resolve these modules too, separated by commas.").harmless(),
    option(&["--limit-modules"], Separate("MODULES", set!(|s, list| s.set_property("jdk.module.limitmods", list))),
        "See only these modules and what they require.").harmless(),
    option(&["--add-reads"],
        Separate("MODULE=TARGETS", set!(|s, edge| s.add_numbered_property("jdk.module.addreads", edge))),
        "Let a module read others. ALL-UNNAMED is the class path.").harmless(),
    option(&["--add-exports"],
        Separate("MODULE/PACKAGE=TARGETS", set!(|s, edge| s.add_numbered_property("jdk.module.addexports", edge))),
        "Export a package to other modules.").harmless(),
    option(&["--add-opens"],
        Separate("MODULE/PACKAGE=TARGETS", set!(|s, edge| s.add_numbered_property("jdk.module.addopens", edge))),
        "Open a package to reflection from other modules.").harmless(),
    option(&["-verbose:module"], Flag(|s| s.set_property("jdk.module.showModuleResolution", "true")),
        "The same as --show-module-resolution.").harmless(),
    option(&["--illegal-access="], Joined("MODE", set!(|s, mode| s.illegal_access = Some(mode.into()))),
        "On JDK 11, what reflection on the JDK's internals gets: permit, warn, debug or deny. From 17 on it is ignored.")
        .harmless(),
    option(&["--patch-module"], Separate("MODULE=PATH", values::patch_module),
        "Search these folders and jars before a module's own content."),
    option(&["--enable-native-access"],
        Separate("MODULES", set!(|s, list| s.add_numbered_property("jdk.module.enable.native.access", list))),
        "Let these modules call restricted methods.").harmless(),
    option(&["--illegal-native-access="], Joined("MODE", set!(|s, mode| s.set_property("jdk.module.illegal.native.access", mode))),
        "On JDK 25, what other modules get for that: allow, warn or deny.").harmless(),
    option(&["--sun-misc-unsafe-memory-access="], Joined("MODE", |s, mode| {
            s.set_property("sun.misc.unsafe.memory.access", mode);
            values::one_of(mode, &["allow", "warn", "debug", "deny"])
        }),
        "On JDK 25, what a use of sun.misc.Unsafe's memory access gets: allow, warn, debug or deny.").harmless(),
];

/// HotSpot prints a size that has no limit as a number near 2^64, and scripts pass that back.
const NO_LIMIT: usize = 1 << 62;

#[rustfmt::skip]
const MEMORY: &[LaunchOption] = &[
    option(&["-Xmx", "-mx", "-XX:MaxHeapSize="],
        Joined("SIZE", set!(|s, size| s.config.max_heap = Some(values::size(size)?))),
        "The largest heap, as in 512m or 2g.").harmless(),
    option(&["-XX:MaxRAMPercentage="],
        Joined("N", set!(|s, share| s.config.memory_shares.max_percentage = values::percentage(share)?)),
        "Without -Xmx, the share of the machine's or container's memory that the heap may take. The default is 25.")
        .harmless(),
    option(&["-XX:MinRAMPercentage="],
        Joined("N", set!(|s, share| s.config.memory_shares.small_machine_percentage = values::percentage(share)?)),
        "Takes the place of that share if it comes to less than 126 MB. The default is 50.").harmless(),
    option(&["-XX:InitialRAMPercentage="],
        Joined("N", set!(|s, share| s.config.memory_shares.initial_percentage = Some(values::percentage(share)?))),
        "Without -Xms, the share of that memory that is the initial heap.").harmless(),
    option(&["-XX:MaxRAMFraction=", "-XX:DefaultMaxRAMFraction="], Joined("N", set!(|s, parts| {
            let share = values::fraction(s, "MaxRAMPercentage", parts)?;
            share.inspect(|&share| s.config.memory_shares.max_percentage = share)
        })),
        "The same as a -XX:MaxRAMPercentage of 100 / N, unless that is given.").harmless(),
    option(&["-XX:MinRAMFraction="], Joined("N", set!(|s, parts| {
            let share = values::fraction(s, "MinRAMPercentage", parts)?;
            share.inspect(|&share| s.config.memory_shares.small_machine_percentage = share)
        })),
        "Likewise for -XX:MinRAMPercentage.").harmless(),
    option(&["-XX:InitialRAMFraction="], Joined("N", set!(|s, parts| {
            let share = values::fraction(s, "InitialRAMPercentage", parts)?;
            share.inspect(|&share| s.config.memory_shares.initial_percentage = Some(share))
        })),
        "Likewise for -XX:InitialRAMPercentage.").harmless(),
    option(&["-XX:MaxRAM="], Joined("SIZE", set!(|s, size| s.config.memory_shares.memory = Some(values::size(size)?))),
        "Take the shares of this much memory instead.").harmless(),
    option(&["-Xms", "-ms", "-XX:InitialHeapSize="],
        Joined("SIZE", set!(|s, size| s.config.initial_heap = Some(values::size(size)?).filter(|&size| size > 0))),
        "The initial heap.").harmless(),
    option(&["-Xss", "-ss"], Joined("SIZE", |s, size| values::stack_size(s, values::size(size)?)),
        "The stack of each thread, from 64k to 1g.").harmless(),
    option(&["-XX:ThreadStackSize="],
        Joined("KILOBYTES", |s, size| values::stack_size(s, values::size(size)?.saturating_mul(1024))),
        "The same, in kilobytes.").harmless(),
    option(&["-XX:MaxDirectMemorySize="],
        Joined("SIZE", set!(|s, size| s.set_property("sun.nio.MaxDirectMemorySize", &values::size(size)?.to_string()))),
        "The limit on direct buffers. The default is the largest heap.").harmless(),
    option(&["-XX:MaxMetaspaceSize="],
        Joined("SIZE", set!(|s, size| s.config.max_metaspace = Some(values::size(size)?).filter(|&size| size < NO_LIMIT))),
        "The limit on what classes take outside the heap. By default there is none.").harmless(),
    option(&["-XX:SoftRefLRUPolicyMSPerMB="],
        Joined("N", set!(|s, time| s.config.soft_lifetime = Some(values::size(time)? as u64))),
        "How many milliseconds an unused soft reference lasts for each free megabyte of the heap. The default is 1000.")
        .harmless(),
    option(&["-XX:ActiveProcessorCount="], Joined("N", set!(|s, count| {
            s.config.active_processors = u32::try_from(values::integer(count)?).ok().filter(|&count| count > 0)
        })),
        "The number of processors that the VM and the program see. With -1, the default, it counts them.").harmless(),
    option(&["UseContainerSupport"], Switch(|s, on| s.config.ignores_control_group = !on),
        "Heed the control group's limits on memory and processors. On by default.").harmless(),
    option(&["MaxFDLimit"], Switch(|s, on| s.config.keeps_open_file_limit = !on),
        "Raise the soft limit on open files to the hard one. On by default.").harmless(),
    option(&["EnableContended"], Switch(|s, on| s.config.contention.is_enabled = on),
        "Pad the classes and fields that are marked @Contended. On by default."),
    option(&["RestrictContended"], Switch(|s, on| s.config.contention.is_restricted = on),
        "Do so only in the JDK. On by default."),
    option(&["-XX:ContendedPaddingWidth="], Joined("N", set!(|s, width| s.config.contention.padding = values::padding(width)?)),
        "The bytes of that padding. The default is 128."),
    option(&["ExitOnOutOfMemoryError"], Switch(|s, on| s.config.diagnostics.exit_on_out_of_memory = on),
        "Exit with status 3 when the heap is exhausted.").harmless(),
    option(&["-Xrs"], Flag(|s| s.config.leaves_signals = true),
        "Leave SIGHUP, SIGINT, SIGTERM and SIGQUIT alone. They then run no shutdown hooks, and no tool can attach.")
        .harmless(),
    option(&["ReduceSignalUsage"], Switch(|s, on| s.config.leaves_signals = on), "The same as -Xrs.").harmless(),
    option(&["DisableExplicitGC"], Switch(|s, on| s.config.disable_explicit_gc = on), "Make System.gc() do nothing.")
        .harmless(),
    option(&["ExplicitGCInvokesConcurrent", "ExplicitGCInvokesConcurrentAndUnloadsClasses"],
        Switch(|s, on| s.config.explicit_gc_is_concurrent = on),
        "Make System.gc() run a concurrent cycle, for which only its caller waits.").harmless(),
    option(&["-XX:MaxGCPauseMillis="], Joined("N", set!(|s, time| s.config.collector.pause_goal = values::pause_goal(time)?)),
        "The goal for the collector's pauses, in milliseconds. The default is 10.").harmless(),
    option(&["-XX:ParallelGCThreads="],
        Joined("N", set!(|s, count| s.config.collector.parallel_threads = values::size(count)?.try_into().ok())),
        "How many threads a pause may use. With 0, the default, one for each processor, up to 8.").harmless(),
    option(&["-XX:ConcGCThreads="],
        Joined("N", set!(|s, count| s.config.collector.concurrent_threads = values::size(count)?.try_into().ok())),
        "How many threads collect beside the program. With 0, the default, one for every four processors.").harmless(),
];

#[rustfmt::skip]
const EXECUTION: &[LaunchOption] = &[
    option(&["-Xmixed"], Flag(|s| s.config.engine.mode = ExecutionMode::Mixed),
        "Interpret, and compile hot methods. This is the default.").harmless(),
    option(&["-Xint"], Flag(|s| s.config.engine.mode = ExecutionMode::Interpret), "Only interpret.").harmless(),
    option(&["-Xcomp"], Flag(|s| s.config.engine.mode = ExecutionMode::CompileFirst),
        "Compile each method at its first call."),
    option(&["-Xbatch"], Flag(|s| s.config.engine.waits_for_compiler = true),
        "Wait for each compilation, which makes runs repeatable.").harmless(),
    option(&["UseCompiler"], Switch(|s, on| if !on { s.config.engine.mode = ExecutionMode::Interpret }),
        "On by default. Turning it off is the same as -Xint.").harmless(),
    option(&["BackgroundCompilation"], Switch(|s, on| s.config.engine.waits_for_compiler = !on),
        "On by default. Turning it off is the same as -Xbatch.").harmless(),
    option(&["-XX:CompileThreshold="],
        Joined("N", set!(|s, count| s.config.engine.compile_threshold = Some(values::positive(count)?))),
        "How many calls make a method hot.").harmless(),
    option(&["-XX:UseAVX="], Joined("N", set!(|s, level| s.config.engine.avoids_avx512 = values::integer(level)? < 3)),
        "Below 3, compiled loops do without 512-bit vectors."),
    option(&["-XX:ReservedCodeCacheSize=", "-Xmaxjitcodesize"],
        Joined("SIZE", set!(|s, size| s.config.engine.code_limit = Some(values::size(size)?))),
        "The room for compiled code, from 1m to 128m, which is the default. Cold code makes way when it is full.")
        .harmless(),
    option(&["-Xverify"], Qualified("WHICH", values::verify),
        "Which classes are verified: `none`, `remote` (the default: all but the boot loader's) or `all`."),
    option(&["-noverify"], Flag(|s| s.config.verify = VerifyMode::None), "The same as -Xverify:none."),
    option(&["-verify", "-Xfuture"], Flag(|s| s.config.verify = VerifyMode::All), "The same as -Xverify:all."),
    option(&["-verifyremote"], Flag(|s| s.config.verify = VerifyMode::Remote), "The same as -Xverify:remote."),
    option(&["BytecodeVerificationLocal"], Switch(values::verify_boot_classes), "Verify the boot loader's classes too."),
    option(&["BytecodeVerificationRemote"], Switch(values::verify_other_classes),
        "Verify the classes of other loaders. On by default."),
    option(&["ShowCodeDetailsInExceptionMessages"], READ_BY_NAME,
        "Say in a NullPointerException what was null. On by default.").harmless(),
    option(&["StackTraceInThrowable"], Switch(|s, on| s.config.traces.are_empty = !on),
        "Give each exception a stack trace. On by default.").harmless(),
    option(&["-XX:MaxJavaStackTraceDepth="], Joined("N", set!(|s, depth| {
            s.config.traces.max_depth = Some(usize::try_from(values::integer(depth)?).unwrap_or(usize::MAX))
        })),
        "The most frames in that trace, or 0 for all (-1 on JDK 8). The default is 1024.").harmless(),
    option(&["ShowHiddenFrames"], Switch(|s, on| s.config.traces.show_hidden_frames = on),
        "Include the frames of lambda classes and method handles in it.").harmless(),
    option(&["-XX:AutoBoxCacheMax="], Joined("N", set!(|s, most| {
            s.set_property("java.lang.Integer.IntegerCache.high", &values::integer(most)?.to_string())
        })),
        "`Integer.valueOf` gives shared boxes up to this number. The default is 127.").harmless(),
];

#[rustfmt::skip]
const CACHE: &[LaunchOption] = &[
    option(&["-Xshare:"], Joined("MODE", values::share),
        "With `off`, neither read nor write the cache. `auto`, the default, and `on` use it where they can. \
         `dump` starts the VM to fill it, and runs no program.").harmless(),
    option(&["-XX:AOTMode="], Joined("MODE", values::ahead_of_time_mode),
        "`create` is the same as -Xshare:dump. The other modes change nothing.").harmless(),
    option(&["ProgramCache"], Switch(|s, on| s.config.cache.is_off_for_programs = !on),
        "Keep what a run learns about its program for the next run. On by default.").harmless(),
    option(&["-XX:CacheLimit="], Joined("SIZE", set!(|s, size| s.config.cache.limit = Some(values::size(size)? as u64))),
        "The size to which the cache folder is cut back whenever a file is added. The default is 256m.").harmless(),
    option(&["--cache-fill"], Flag(|s| s.config.cache.is_filling = true),
        "Run the program, and save all that it needs in the shared folder, which every user reads: RJVM_SHARED_CACHE, \
         or else /var/cache/rjvm.").for_launcher(),
    option(&["--cache-info"], Flag(|s| s.query = Some(Query::CacheInfo)),
        "Print where the cache is, and how much it holds.").task(),
    option(&["--cache-clear"], Flag(|s| s.query = Some(Query::CacheClear)), "Empty the cache. After --cache-fill, empty the shared folder instead.").task(),
];

#[rustfmt::skip]
const INSTALLING: &[LaunchOption] = &[
    option(&["--make-home"], Separate("FOLDER", set!(|s, folder| s.query = Some(Query::MakeHome(locale::path(folder))))),
        "Write a folder for JAVA_HOME whose `java`, `javac`, `jar` and other tools run on rjvm. It links to the JDK.")
        .task(),
    option(&["--jlink"], Flag(|s| s.runs_jlink = true),
        "After --make-home: let `jlink` copy the JDK's modules into the folder. All that follows is for `jlink`.").task(),
];

#[rustfmt::skip]
const INFORMATION: &[LaunchOption] = &[
    option(&["--help"], Flag(|s| s.query = Some(Query::Help(Stream::Output))), "Print the usual options.").task(),
    option(&["-help", "-h", "-?"], Flag(|s| s.query = Some(Query::Help(Stream::Error))),
        "The same, on standard error.").task(),
    option(&["--help-extra"], Flag(|s| s.query = Some(Query::ExtraHelp(Stream::Output))),
        "Print the options for diagnosing the VM, and those of HotSpot that have no effect.").task(),
    option(&["-X"], Flag(|s| s.query = Some(Query::ExtraHelp(Stream::Error))), "The same, on standard error.").task(),
    option(&["--version"], Flag(|s| s.query = Some(Query::Version(Stream::Output))),
        "Print the versions of the JDK and of rjvm.").task(),
    option(&["-version"], Flag(|s| s.query = Some(Query::Version(Stream::Error))),
        "The same, on standard error.").task(),
    option(&["--show-version"], Flag(|s| s.show_version = Some(Stream::Output)),
        "Print the versions, and go on.").for_launcher(),
    option(&["-showversion"], Flag(|s| s.show_version = Some(Stream::Error)),
        "The same, on standard error.").for_launcher(),
    option(&["--full-version"], Flag(|s| s.query = Some(Query::FullVersion(Stream::Output))),
        "Print the JDK's version, without starting the VM.").task(),
    option(&["-fullversion"], Flag(|s| s.query = Some(Query::FullVersion(Stream::Error))),
        "The same, on standard error.").task(),
    option(&["-Xinternalversion"], Flag(|s| s.query = Some(Query::InternalVersion)),
        "Print both versions and the platform on one line, without starting the VM.").task(),
    option(&["-XshowSettings"], Qualified("WHICH", set!(|s, which| s.show_settings = Some(which.into()))),
        "Print the settings (`all`, `vm`, `properties`, `locale` or `system`), and go on.").for_launcher(),
    option(&["--list-modules"], Flag(|s| s.query = Some(Query::ListModules)), "List the modules that can be seen.").task(),
    option(&["--describe-module", "-d"],
        Separate("MODULE", set!(|s, name| s.query = Some(Query::DescribeModule(name.into())))),
        "Print what a module requires, exports and provides.").task(),
    option(&["--validate-modules"], Flag(|s| {
            s.set_property("jdk.module.validation", "true");
            s.query = Some(Query::ValidateModules);
        }),
        "Check the module path for conflicts.").task(),
    option(&["--show-module-resolution"], Flag(|s| s.set_property("jdk.module.showModuleResolution", "true")),
        "Print each module as it is resolved.").for_launcher(),
    option(&["-verbose"], Qualified("WHAT", values::verbose),
        "Print each `class` that is loaded (the default), each collection (`gc`), or each native method bound (`jni`).")
        .harmless(),
    option(&["-verbosegc"], Flag(|s| s.config.log.add_verbose(Verbose::Collections)), "The same as -verbose:gc.").harmless(),
    option(&["-Xlog"], Qualified("WHAT[:OUTPUT[:DECORATORS[:OPTIONS]]]", values::log),
        "Log to a stream, or to a file that rotates, as in `-Xlog:gc*:gc.log:time`. -Xlog:help says more.").harmless(),
    option(&["-Xloggc:"], Joined("FILE", set!(|s, file| s.config.log.flags.file = Some(file.into()))),
        "Log each collection to this file.").harmless(),
    option(&["--stats"], Flag(|s| s.config.diagnostics.statistics = true),
        "At exit, print where the time went, on standard error.").for_launcher(),
    option(&["--profile"], Separate("FILE", set!(|s, file| s.config.diagnostics.profile = Some(locale::path(file)))),
        "Sample the program, and write a flame graph in SVG at exit.").for_launcher(),
    option(&["-XX:StartFlightRecording"], Qualified("OPTIONS", |_, _| Ok(())),
        "Start a recording of Flight Recorder, as in `filename=run.jfr,settings=profile`. It needs JDK 17 or later.")
        .harmless(),
    option(&["-XX:FlightRecorderOptions"], Qualified("OPTIONS", |_, text| crate::diagnostics::recordings::check_options(text)),
        "Configure Flight Recorder, as in `repository=FOLDER,stackdepth=128`.").harmless(),
    option(&["FlightRecorder"], READ_BY_NAME, "Turned off, it forbids recordings.").harmless(),
    option(&["HeapDumpOnOutOfMemoryError"], READ_BY_NAME,
        "Write an HPROF file when the heap is first exhausted.").harmless(),
    option(&["-XX:HeapDumpPath="], text_read_by_name("PATH"),
        "The file or folder for that. The default is `java_pid%p.hprof`, where `%p` is the process.").harmless(),
    option(&["-XX:HeapDumpGzipLevel="], Joined("LEVEL", |_, level| values::one_of(level, &["0", "1", "2", "3", "4", "5", "6", "7", "8", "9"])),
        "Compress that file with gzip, at a level from 1 to 9. The default name then ends in `.gz`.").harmless(),
    option(&["-XX:OnOutOfMemoryError="], text_read_by_name("COMMAND"),
        "Have the shell run this when the heap is first exhausted. `%p` is the process.").harmless(),
    option(&["CrashOnOutOfMemoryError"], Switch(|s, on| s.config.diagnostics.crash_on_out_of_memory = on),
        "Abort with a crash report when the heap is exhausted.").harmless(),
    option(&["DisableAttachMechanism"], Switch(|s, on| s.config.diagnostics.disable_attach = on),
        "Do not let `jstack`, `jcmd` or other tools attach.").harmless(),
    option(&["ManagementServer"], READ_BY_NAME, "Start the JMX agent, as -Dcom.sun.management.jmxremote does.").harmless(),
    option(&["PrintConcurrentLocks"], READ_BY_NAME,
        "In the thread dump at SIGQUIT, list the locks of `java.util.concurrent` that each thread owns.").harmless(),
    option(&["PrintClassHistogram"], READ_BY_NAME, "After that dump, print a histogram of the heap.").harmless(),
    option(&["TraceClassLoading", "TraceClassUnloading", "PrintJNIResolving"], READ_BY_NAME,
        "JDK 8's names for the parts of -verbose:class, and for -verbose:jni.").harmless(),
    option(&["PrintGC", "PrintGCDetails"], READ_BY_NAME, "Log each collection, briefly or in detail.").harmless(),
    option(&["PrintGCDateStamps", "PrintGCTimeStamps", "PrintGCID", "PrintGCCause", "PrintHeapAtGC",
             "PrintGCApplicationStoppedTime", "PrintGCApplicationConcurrentTime", "UseGCLogFileRotation"], READ_BY_NAME,
        "JDK 8's flags that shape that log.").harmless(),
    option(&["-XX:NumberOfGCLogFiles="], Joined("N", set!(|s, count| s.config.log.flags.file_count = values::size(count)? as u64)),
        "With -XX:+UseGCLogFileRotation, how many files are kept. The default is 5.").harmless(),
    option(&["-XX:GCLogFileSize="], Joined("SIZE", set!(|s, size| s.config.log.flags.file_size = Some(values::size(size)? as u64))),
        "With that flag, the size at which a file is full. The default is 20m.").harmless(),
    option(&["UsePerfData"], READ_BY_NAME, "Publish the counters that `jps` and `jstat` read. On by default.").harmless(),
    option(&["PerfDisableSharedMem"], READ_BY_NAME, "Do not publish them.").harmless(),
    option(&["PrintCompilation"], Switch(|s, on| s.config.engine.print_compilation = on),
        "Print each method that is compiled.").harmless(),
    option(&["-Xdiag"], Flag(|s| s.set_property("sun.java.launcher.diag", "true")),
        "Print the stack trace when the main class cannot be loaded.").for_launcher(),
];

#[rustfmt::skip]
const CRASHES: &[LaunchOption] = &[
    option(&["-XX:ErrorFile="], text_read_by_name("FILE"),
        "Write the report of a crash to this file too. `%p` is the process.").harmless(),
    option(&["ErrorFileToStdout"], Switch(|s, on| s.config.diagnostics.crash.reports_on_output = on),
        "Write the report to standard output.").harmless(),
    option(&["ErrorFileToStderr"], Switch(|s, on| s.config.diagnostics.crash.reports_on_output &= !on),
        "Write it to standard error, which is the default.").harmless(),
    option(&["SuppressFatalErrorMessage"], Switch(|s, on| s.config.diagnostics.crash.is_silent = on), "Write no report.")
        .harmless(),
    option(&["-XX:OnError="], text_read_by_name("COMMAND"),
        "Have the shell run this after the report, while the process still exists. `%p` is the process.").harmless(),
    option(&["CreateCoredumpOnCrash"], Switch(|s, on| s.config.diagnostics.crash.avoids_core_dump = !on),
        "End by SIGABRT, which can leave a core file. On by default; otherwise the status is 1.").harmless(),
];

#[rustfmt::skip]
const FLAGS: &[LaunchOption] = &[
    option(&["-XX:VMOptionsFile="], Joined("FILE", set!(|s, file| s.options_file = Some(locale::path(file)))),
        "Read options for the VM from the file, as if they stood here.").harmless(),
    option(&["-XX:Flags="], Joined("FILE", set!(|s, file| s.flags_file = Some(locale::path(file)))),
        "Read flags without their `-XX:` from the file. Every other option overrides them.").harmless(),
    option(&["IgnoreUnrecognizedVMOptions"], Switch(|s, on| s.ignore_unknown = on), "Pass over unknown options.")
        .harmless(),
    option(&["PrintFlagsFinal"], READ_BY_NAME, "Print every flag with its value and origin, and go on.").harmless(),
    option(&["PrintFlagsInitial"], Switch(|s, on| if on { s.query = Some(Query::Boot) }),
        "The same, and run no program.").harmless(),
    option(&["PrintCommandLineFlags"], READ_BY_NAME, "Print the flags that were given or worked out, on one line.")
        .harmless(),
    option(&["PrintVMOptions"], READ_BY_NAME, "Print each flag that was given.").harmless(),
    option(&["UnlockDiagnosticVMOptions", "UnlockExperimentalVMOptions"], READ_BY_NAME,
        "List those flags too. They are accepted without this.").harmless(),
    option(&["PrintWarnings"], Switch(|s, on| s.hides_warnings = !on), "Warn of options that are ignored. On by default.")
        .harmless(),
    option(&["DisplayVMOutput"], READ_BY_NAME, "Print the VM's own output, such as flags and thread dumps. On by default.")
        .harmless(),
    option(&["DisplayVMOutputToStderr"], READ_BY_NAME, "Print it on standard error.").harmless(),
    option(&["DisplayVMOutputToStdout"], READ_BY_NAME, "Print it on standard output, which is the default.").harmless(),
];

#[rustfmt::skip]
const DIAGNOSIS: &[LaunchOption] = &[
    option(&["-XX:GCEvery="], Joined("N", set!(|s, count| s.config.gc_every = Some(values::positive(count)?))),
        "Collect at every Nth allocation, poison the memory left behind, and check the heap.").harmless(),
    option(&["StressConcurrentGC"], Switch(|s, on| s.config.collector.stresses_cycles = on),
        "Run one concurrent cycle after another, check that each has missed nothing, and evacuate all that it can.")
        .harmless(),
    option(&["PrintIR"], Switch(|s, on| s.config.engine.print_ir = on), "Print the IR of each compilation.").harmless(),
    option(&["PrintAssembly"], Switch(|s, on| s.config.engine.print_assembly = on),
        "Print the machine code of each compilation.").harmless(),
    option(&["ImplicitNullChecks"], Switch(|s, on| s.config.engine.tests_for_null = !on),
        "Let compiled code find null references by `SIGSEGV`. On by default."),
    option(&["VerifyIR"], Switch(|s, on| s.config.engine.check_ir = on), "Check the IR of each compilation.")
        .harmless(),
    option(&["-XX:RunPasses="], Joined("FILE", set!(|s, file| s.query = Some(Query::RunPasses(locale::path(file))))),
        "Read IR from the file, check it, run the passes that it names, and print the result.").task(),
    option(&["TraceDeoptimization"], Switch(|s, on| s.config.engine.trace_deoptimization = on),
        "Print each deoptimisation, with its reason.").harmless(),
    option(&["DeoptimizeALot"], Switch(|s, on| s.config.engine.deoptimize_often = on),
        "Deoptimise far more often than is needed."),
    option(&["StressDrafts"], Switch(|s, on| s.config.engine.always_drafts = on),
        "Compile every method as a draft first, and replace that soon."),
    option(&["PerfMap", "DumpPerfMapAtExit"], Switch(|s, on| s.config.engine.perf_map = on),
        "Write the map through which `perf` names compiled methods.").harmless(),
    option(&["-XX:CompileOnly="], Joined("TEXT", set!(|s, text| s.config.engine.compile_only = (!text.is_empty()).then(|| text.into()))),
        "Compile only the methods whose `Class::method` contains the text.").harmless(),
    option(&["-XX:CompileRange="],
        Joined("FROM..TO", set!(|s, range| s.config.engine.compile_range = Some(values::range(range)?))),
        "Make only the compilations with these numbers, TO excluded. Halving the range finds a miscompiled method.")
        .harmless(),
];

const IGNORED_FLAG: Form = Flag(|_| {});
const IGNORED_SIZE: Form = Joined("SIZE", |_, size| values::size(size).map(drop));
const IGNORED_TEXT: Form = Joined("TEXT", |_, _| Ok(()));

/// No `-XX` flag belongs here, because a row would mark it as having an effect.
#[rustfmt::skip]
const NO_EFFECT: &[LaunchOption] = &[
    option(&["-server", "-client"], IGNORED_FLAG, "There is one VM.").for_launcher(),
    option(&["-d64"], Flag(|s| s.names_data_model = true), "It has 64 bits. As by `java`, this is refused after JDK 9.")
        .for_launcher(),
    option(&["-splash:"], IGNORED_TEXT, "No splash screen is shown.").for_launcher(),
    option(&["-Xmn", "-Xoss"], IGNORED_SIZE, "The VM sizes its generations and native stacks itself.").harmless(),
    option(&["-Xmaxf", "-Xminf"], IGNORED_TEXT, "It also decides how much of the heap stays free.").harmless(),
    option(&["-Xdebug", "-Xnoagent", "-Xnoclassgc", "-noclassgc", "-Xconcgc", "-Xnoconcgc", "-Xincgc", "-Xusealtsigs"],
        IGNORED_FLAG, "Other modes of HotSpot.").harmless(),
    option(&["-Xcheck:jni"], IGNORED_FLAG, "The use of JNI is not checked, and a warning says so.").harmless(),
];
