//! Every diagnostic command.

use super::Kind::{Boolean, File, Integer, Text};
use super::Role::{Operand, OptionalOperand};
use super::{
    Access, Answer, Arguments, Command, Kind, Parameter, Role, loaders, memory, native_memory, recordings, services, vm,
};
use crate::diagnostics::{histogram, thread_dump};
use crate::release::{Feature, Releases, between, since, until};
use crate::thread::Thread;

/// A command that is cheap, has no parameters, exists in every release and only looks at the VM.
const fn command(name: &'static str, about: &'static str, run: fn(&mut Thread, &Arguments) -> Answer) -> Command {
    let access = Access::Management("monitor");
    Command {
        name,
        about,
        impact: "Low",
        parameters: &[],
        access,
        releases: Releases::ALL,
        is_parsed_by_jdk: false,
        run,
    }
}

impl Command {
    const fn taking(self, parameters: &'static [Parameter]) -> Command {
        Command { parameters, ..self }
    }

    const fn costing(self, impact: &'static str) -> Command {
        Command { impact, ..self }
    }

    const fn open_to(self, access: Access) -> Command {
        Command { access, ..self }
    }

    /// A command of Flight Recorder that the class library carries out.
    const fn of_recorder(self, parameters: &'static [Parameter]) -> Command {
        Command { parameters, is_parsed_by_jdk: true, releases: Feature::FlightRecorder.releases(), ..self }
    }

    const fn only(self, releases: Releases) -> Command {
        Command { releases, ..self }
    }
}

const fn option(name: &'static str, kind: Kind, about: &'static str) -> Parameter {
    Parameter { name, kind, role: Role::Option, about }
}

const fn switch(name: &'static str, about: &'static str) -> Parameter {
    option(name, Boolean, about)
}

const fn operand(name: &'static str, kind: Kind, role: Role, about: &'static str) -> Parameter {
    Parameter { name, kind, role, about }
}

const CONTROL: Access = Access::Management("control");
const WALKS_HEAP: &str = "High: The program stands still for a time that grows with the heap.";
const WALKS_STACKS: &str = "Medium: It grows with the number of threads.";
const WALKS_CLASSES: &str = "Medium: It grows with the number of classes.";

const DEAD_TOO: Parameter = switch("-all", "Include dead objects, and do not collect first.");
const PARALLEL: Parameter = option("-parallel", Integer, "Has no effect: one thread walks the heap.");
const SCALE: Parameter = option("scale", Text, "The unit of sizes: 1, KB, MB or GB. The default is KB.");

const RECORDING: Parameter = option("name", Text, "The recording's name or number.");
const RECORDING_FILE: Parameter = option("filename", Text, "The file that the recording is written to.");
const MAX_AGE: Parameter = option("maxage", Text, "Leave out what is older than this, as in 30m.");
const MAX_SIZE: Parameter = option("maxsize", Text, "Leave out the oldest data beyond this size, as in 100M.");
const GC_ROOTS: Parameter = switch("path-to-gc-roots", "Has no effect: rjvm does not sample old objects.");

/// The JDK's agent reads each as the property `com.sun.management.NAME`.
const AGENT_SETTINGS: &[Parameter] = &[
    option("config.file", Text, "A file of further settings."),
    option("jmxremote.host", Text, "The address to listen on."),
    option("jmxremote.port", Text, "The port of the RMI registry."),
    option("jmxremote.rmi.port", Text, "The port of the connector."),
    option("jmxremote.local.port", Text, "The port of the connector for this machine."),
    option("jmxremote.ssl", Text, "Whether the connector uses TLS. The default is true."),
    option("jmxremote.registry.ssl", Text, "Whether the registry does."),
    option("jmxremote.authenticate", Text, "Whether clients must log in. The default is true."),
    option("jmxremote.password.file", Text, "The file of users and passwords."),
    option("jmxremote.login.config", Text, "The entry of the JAAS configuration."),
    option("jmxremote.access.file", Text, "The file of what each user may do."),
    option("jmxremote.ssl.enabled.cipher.suites", Text, "The cipher suites, with commas between them."),
    option("jmxremote.ssl.enabled.protocols", Text, "The versions of TLS, with commas between them."),
    option("jmxremote.ssl.need.client.auth", Text, "Whether clients must show a certificate."),
    option("jmxremote.ssl.config.file", Text, "The file that names the key store and the trust store."),
    option("jmxremote.autodiscovery", Text, "Whether the connector is announced by multicast."),
    option("jdp.port", Integer, "The port of those announcements."),
    option("jdp.address", Text, "Their multicast address."),
    option("jdp.source_addr", Text, "The address that they are sent from."),
    option("jdp.ttl", Integer, "Their time to live."),
    option("jdp.pause", Integer, "The seconds between them."),
    option("jdp.name", Text, "The name that they give this VM."),
];

#[rustfmt::skip]
pub(super) static COMMANDS: &[Command] = &[
    command("Compiler.codecache", "Print how much room compiled code takes.", memory::code_cache),
    command("Compiler.codelist", "Print each piece of compiled code, with its addresses.", memory::code_list)
        .costing("Medium: It grows with the amount of code."),
    command("GC.class_histogram", "Print the instances and bytes of each class.",
        |thread, arguments| Ok(histogram::describe_classes(thread, !arguments.is_on("-all"))))
        .costing(WALKS_HEAP).taking(&[DEAD_TOO, PARALLEL]),
    command("GC.finalizer_info", "Print the classes of the objects that wait for finalization.", memory::finalizer_info)
        .costing("Medium: It grows with the number of such objects."),
    command("GC.heap_dump", "Write the heap to an HPROF file.", memory::dump_heap)
        .costing(WALKS_HEAP).open_to(Access::OnlyAttached).taking(&[
            operand("filename", File, Operand, "The file. A relative path starts from the VM's folder."),
            DEAD_TOO,
            option("-gz", Integer, "Compress with gzip, at a level from 1 (fast) to 9 (small)."),
            switch("-overwrite", "Replace the file if it exists."),
            PARALLEL,
        ]),
    command("GC.heap_info", "Print the size and use of the heap.", memory::heap_info),
    command("GC.rotate_log", "Begin a new file for the log of collections.", vm::rotate_log)
        .open_to(CONTROL).only(until(8)),
    command("GC.run", "Collect the whole heap.", memory::collect).costing(WALKS_HEAP).open_to(Access::Anyone),
    command("GC.run_finalization", "Call System.runFinalization().", memory::run_finalization)
        .costing("Medium: It runs the program's finalizers.").open_to(Access::Anyone),
    command("JFR.check", "List the recordings.", |thread, arguments| recordings::run(thread, "DCmdCheck", arguments))
        .of_recorder(&[RECORDING, switch("verbose", "Add the settings of each event.")]),
    command("JFR.configure", "Print or change the options of Flight Recorder.", recordings::configure)
        .only(Feature::FlightRecorder.releases()).taking(&[
            option("repositorypath", Text, "The folder for the data of running recordings."),
            option("dumppath", Text, "Has no effect: rjvm writes no recording when it crashes."),
            option("stackdepth", Text, "The most frames in a stack trace. The default is 64."),
            option("globalbuffercount", Text, "How many buffers the memory for events is made of."),
            option("globalbuffersize", Text, "The size of each."),
            option("thread_buffer_size", Text, "The size of each thread's own buffer."),
            option("memorysize", Text, "The memory for events. The default is 10M."),
            option("maxchunksize", Text, "The size at which a new file is begun in the repository. The default is 12M."),
            switch("samplethreads", "On JDK 17, whether threads are sampled at all."),
            switch("preserve-repository", "From JDK 21 on, whether the repository is kept at exit."),
        ]),
    command("JFR.dump", "Write what has been recorded so far.", |thread, arguments| recordings::run(thread, "DCmdDump", arguments))
        .of_recorder(&[
            RECORDING, RECORDING_FILE, MAX_AGE, MAX_SIZE,
            option("begin", Text, "Leave out what came before this time, as in 13:20:00 or -1h."),
            option("end", Text, "Leave out what came after this time."),
            GC_ROOTS,
        ]),
    command("JFR.start", "Start a recording.", |thread, arguments| recordings::run(thread, "DCmdStart", arguments))
        .costing("Medium: It depends on the settings.").of_recorder(&[
            option("name", Text, "A name for the recording."),
            option("settings", Text, "default, profile, none or a .jfc file. Single settings may follow, as in jdk.ClassLoad#enabled=true."),
            option("delay", Text, "How long to wait before it starts, as in 20s."),
            option("duration", Text, "How long it runs."),
            switch("disk", "Whether its data goes to the repository. It is on unless it is set to false."),
            RECORDING_FILE, MAX_AGE, MAX_SIZE,
            option("flush-interval", Text, "How often streams get new events. The default is 1s."),
            switch("dumponexit", "Write it when the VM exits. A filename implies this."),
            GC_ROOTS,
        ]),
    command("JFR.stop", "Stop a recording.", |thread, arguments| recordings::run(thread, "DCmdStop", arguments))
        .of_recorder(&[RECORDING, RECORDING_FILE]),
    command("JFR.view", "Print a table of what has been recorded.", |thread, arguments| recordings::run(thread, "DCmdView", arguments))
        .costing("Medium: It reads the recording.").of_recorder(&[
            operand("view", Text, Operand, "A view such as hot-methods or gc, or an event's name. Without one, the views are listed."),
            MAX_AGE, MAX_SIZE,
            option("width", Integer, "The width of the table, in characters."),
            option("cell-height", Integer, "The most lines in a cell."),
            option("truncate", Text, "Where a long value is cut: beginning or end."),
            switch("verbose", "Add the query behind the view."),
        ]).only(since(21)),
    command("JVMTI.agent_load", "Load a Java agent or a native one.", services::load_agent).open_to(Access::OnlyAttached).taking(&[
        operand("library path", Text, Operand, "The agent's jar or library."),
        operand("agent option", Text, OptionalOperand, "The text that the agent gets."),
    ]),
    command("ManagementAgent.start", "Start the JMX agent for remote clients.", services::start_remote_agent)
        .open_to(Access::OnlyAttached).taking(AGENT_SETTINGS),
    command("ManagementAgent.start_local", "Start the JMX agent for this machine.", services::start_local_agent)
        .open_to(Access::OnlyAttached),
    command("ManagementAgent.status", "Print the JMX agent's connectors.", services::agent_status)
        .open_to(Access::OnlyAttached).only(since(9)),
    command("ManagementAgent.stop", "Stop the JMX agent for remote clients.", services::stop_remote_agent)
        .open_to(Access::OnlyAttached),
    command("System.trim_native_heap", "Give the C allocator's unused pages back.", native_memory::trim)
        .open_to(CONTROL),
    command("Thread.dump_to_file", "Write the stacks of all threads, virtual ones too, to a file.", services::dump_threads)
        .costing(WALKS_STACKS).only(since(21)).taking(&[
            operand("filepath", File, Operand, "The file."),
            switch("-overwrite", "Replace the file if it exists."),
            option("-format", Text, "plain, which is the default, or json."),
        ]),
    command("Thread.print", "Print the stack and locks of each platform thread, and any deadlock.",
        |thread, arguments| Ok(thread_dump::describe_threads(thread, arguments.is_on("-l"))?))
        .costing(WALKS_STACKS).taking(&[
            switch("-l", "Add the java.util.concurrent locks, which takes a walk of the heap."),
            switch("-e", "Has no effect: rjvm has no further details."),
        ]),
    command("Thread.vthread_pollers", "Print the pollers that serve virtual threads.",
        |thread, _| services::describe_virtual_threads(thread, "printPollers")).only(since(24)),
    command("Thread.vthread_scheduler", "Print the scheduler of virtual threads.",
        |thread, _| services::describe_virtual_threads(thread, "printScheduler")).only(since(24)),
    command("VM.class_hierarchy", "Print the loaded classes as a tree of subclasses.", loaders::class_hierarchy)
        .costing(WALKS_CLASSES).taking(&[
            operand("classname", Text, OptionalOperand, "Print only this class and its superclasses."),
            switch("-i", "Add the interfaces of each class."),
            switch("-s", "Add the subclasses of the class that is named."),
        ]),
    command("VM.classloader_stats", "Print the classes and the metadata of each class loader.", loaders::statistics)
        .costing(WALKS_CLASSES),
    command("VM.classloaders", "Print the class loaders as a tree.", loaders::tree).costing(WALKS_CLASSES).taking(&[
        switch("show-classes", "Add the classes that each has defined."),
        switch("verbose", "Add the address of each, and the number of its classes."),
        switch("fold", "Give one line to childless loaders of the same name and class. It is on unless it is set to false."),
    ]),
    command("VM.command_line", "Print the options and the program that the VM was started with.", vm::command_line),
    command("VM.dynlibs", "Print the process's mappings, its libraries among them.", vm::mappings),
    command("VM.flags", "Print the flags that are not at their defaults.", vm::flags)
        .taking(&[switch("-all", "Print every flag.")]),
    command("VM.info", "Print a summary of the VM and its machine.", vm::info),
    command("VM.log", "List, change or rotate the logs of -Xlog.", vm::log).open_to(CONTROL).taking(&[
        option("output", Text, "stdout, stderr, a file, or # and an output's number."),
        option("output_options", Text, "filecount and filesize, for a file that is not open yet."),
        option("what", Text, "The selections, as in gc*=debug,safepoint."),
        option("decorators", Text, "The decorators, or none."),
        switch("disable", "Turn every log off."),
        switch("list", "Print the tags and the outputs."),
        switch("rotate", "Begin a new file for each log."),
    ]),
    command("VM.metaspace", "Print how much room class metadata takes.", memory::metaspace).taking(&[
        switch("basic", "Print only the totals, which is the default."),
        switch("show-loaders", "Add each class loader's part."),
        SCALE,
    ]),
    command("VM.native_memory", "Print what the process's memory is used for.", native_memory::report)
        .costing("Medium: It grows with the process's memory.").taking(&[
            switch("summary", "Print each category, which is the default."),
            switch("detail", "Add each mapping."),
            switch("baseline", "Note the present figures."),
            switch("summary.diff", "Print each category, with its change since the baseline."),
            switch("detail.diff", "The same, and add each mapping."),
            SCALE,
        ]),
    command("VM.set_flag", "Change a manageable flag.", vm::set_flag).open_to(CONTROL).taking(&[
        operand("flag name", Text, Operand, "The flag, without -XX:."),
        operand("string value", Text, OptionalOperand, "Its new value."),
    ]),
    command("VM.start_java_debugging", "Start a debugger's agent that has onjcmd=y.", services::start_debugger)
        .open_to(Access::OnlyAttached).only(between(12, 23)),
    command("VM.system_properties", "Print the system properties.", |thread, _| services::system_properties(thread))
        .open_to(Access::Property("*")),
    command("VM.uptime", "Print the time since the VM started.", vm::uptime).open_to(Access::Anyone)
        .taking(&[switch("-date", "Put the date before it.")]),
    command("VM.version", "Print the versions of rjvm and the JDK.", vm::version)
        .open_to(Access::Property("java.vm.version")),
    command("help", "List the commands, or describe one.", super::help).open_to(Access::Anyone).taking(&[
        operand("command name", Text, OptionalOperand, "The command to describe."),
        switch("-all", "Say what each command does."),
    ]),
];

#[cfg(test)]
mod tests {
    use super::COMMANDS;

    #[test]
    fn the_commands_are_sorted_and_in_the_docs() {
        assert!(COMMANDS.is_sorted_by(|earlier, later| earlier.name < later.name));
        let docs = include_str!("../../../docs/diagnostics.md");
        for command in COMMANDS {
            assert!(docs.contains(&format!("`{}", command.name)), "{}", command.name);
        }
    }
}
