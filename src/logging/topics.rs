//! The levels of lines, the tags that `-Xlog` knows, and the sets of tags under which rjvm writes.

/// How much a line matters. An output takes the lines from its level for their topic upwards.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warning,
    Error,
    /// Above every line.
    Off,
}

impl Level {
    pub const ALL: [Level; 6] = [Level::Off, Level::Trace, Level::Debug, Level::Info, Level::Warning, Level::Error];

    pub fn name(self) -> &'static str {
        match self {
            Level::Trace => "trace",
            Level::Debug => "debug",
            Level::Info => "info",
            Level::Warning => "warning",
            Level::Error => "error",
            Level::Off => "off",
        }
    }
}

macro_rules! topics {
    ($($name:ident $tags:literal $level:ident $about:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Topic {
            $($name,)*
        }

        impl Topic {
            pub const ALL: &[Topic] = &[$(Topic::$name),*];

            /// Its tags, with commas between them, as a line shows them.
            pub fn tags(self) -> &'static str {
                [$($tags),*][self as usize]
            }

            /// The level of its lines, which is the one that they have on HotSpot. Those of Flight Recorder's topics
            /// have levels of their own.
            pub fn level(self) -> Level {
                [$(Level::$level),*][self as usize]
            }

            pub fn about(self) -> &'static str {
                [$($about),*][self as usize]
            }
        }
    };
}

topics! {
    Gc "gc" Info "Each collection: its cause, the heap's use before and after, its size, and the pause",
    GcStart "gc,start" Info "The start of each collection",
    GcHeap "gc,heap" Info "Each generation before and after a collection",
    GcMetaspace "gc,metaspace" Info "Class metadata before and after a collection",
    GcCpu "gc,cpu" Info "The processor time of a collection",
    GcInit "gc,init" Info "The heap's limits and the collector's threads, at the start",
    GcHeapExit "gc,heap,exit" Info "The heap at exit",
    Safepoint "safepoint" Info "Each stop of all threads: how long they took to stop, and stood still",
    ClassLoad "class,load" Info "Each class that is defined, with its source and its loader",
    ClassUnload "class,unload" Info "Each class that is unloaded",
    ClassInit "class,init" Info "Each class whose initialisation begins",
    Redefinition "redefine,class,load" Info "Each class that an agent redefines",
    Threads "os,thread" Info "Each thread that starts or ends",
    NativeMethods "jni,resolve" Debug "Each native method that is bound to a C function",
    Compilation "jit,compilation" Debug "Each method that gets machine code",
    Deoptimization "deoptimization" Debug "Each deoptimisation, with its reason",
    Recorder "jfr" Info "Recordings that start, stop and are written",
    RecorderStartup "jfr,startup" Info "The recordings that options have started",
    RecorderStart "jfr,start" Info "Doubts about the options of those recordings",
    RecorderDcmd "jfr,dcmd" Info "The JFR commands",
    RecorderEvent "jfr,event" Info "Each event of the program, as text",
    RecorderMetadata "jfr,metadata" Info "Event types that are registered",
    RecorderSetting "jfr,setting" Info "The settings of the program's events",
    RecorderPeriodic "jfr,periodic" Info "The program's periodic events",
    RecorderMethodtrace "jfr,methodtrace" Info "The methods that are traced or timed",
    RecorderSystem "jfr,system" Info "The work of the JDK's half of the recorder",
    RecorderSystemEvent "jfr,system,event" Info "Each event of the JDK and the VM, as text",
    RecorderSystemMetadata "jfr,system,metadata" Info "The JDK's event types",
    RecorderSystemSetting "jfr,system,setting" Info "The settings of the JDK's and the VM's events",
    RecorderSystemPeriodic "jfr,system,periodic" Info "The JDK's and the VM's periodic events",
    RecorderSystemBytecode "jfr,system,bytecode" Info "The code that event classes get",
    RecorderSystemParser "jfr,system,parser" Info "The reading of recordings",
    RecorderSystemStreaming "jfr,system,streaming" Info "The streams of events",
}

impl Topic {
    /// The level from which standard output takes its lines if no option says otherwise.
    pub fn default_level(self) -> Level {
        match self {
            Topic::RecorderStartup => Level::Info,
            _ if self.tags().starts_with("jfr") => Level::Warning,
            _ => Level::Off,
        }
    }

    /// Its tags as a selection names them: `gc+heap`.
    pub fn selector(self) -> String {
        self.tags().replace(',', "+")
    }
}

/// The tags of HotSpot 11 to 25. A start script may name any, and a misspelt one is refused.
const TAGS: &str = "add age alloc annotation aot arguments array attach barrier biasedlocking blocks bot breakpoint \
    bytecode cause cds census class classhisto cleanup codecache compaction compilation condy constantpool constraints \
    container continuations coops cpu cset data datacreation dcmd decoder defaultmethods deoptimization dependencies \
    director dump dynamic ergo event exceptions exit fastlock finalizer fingerprint free freelist gc handshake \
    hashtables heap heapdump humongous ihop iklass indy init inlinecache inlining install interpreter itables jfr jit \
    jmethod jni jvmci jvmti lambda library link liveness load loader logging malloc map mark marking membername memops \
    metadata metaspace methodcomparator methodhandles methodtrace mirror mmu module monitorinflation monitormismatch \
    monitortable native nestmates nmethod nmt normalize numa objecttagging obsolete oldobject oom oopmap oops \
    oopstorage os owner page pagesize parser patch path perf periodic phases plab placeholders preempt preorder \
    preview promotion protectiondomain ptrqueue purge record redefine ref refine region reloc remset resolve safepoint \
    sampling scavenge sealed setting smr stackbarrier stackmap stacktrace stackwalk start startup startuptime state \
    stats streaming stringdedup stringtable stubs subclass survivor suspend sweep symboltable system table task thread \
    throttle time timer tlab tracking training trimnative unload unmap unshareable update valuebasedclasses \
    verification verify vmmutex vmoperation vmthread vtables vtablestubs workgang";

pub fn known_tags() -> impl Iterator<Item = &'static str> {
    TAGS.split(' ')
}

#[cfg(test)]
mod tests {
    use super::{Topic, known_tags};

    #[test]
    fn every_topic_can_be_selected() {
        for tag in Topic::ALL.iter().flat_map(|topic| topic.tags().split(',')) {
            assert!(known_tags().any(|known| known == tag), "{tag}");
        }
    }
}
