//! The differences in behaviour between releases, each with a name and the releases that have it.

use super::{Releases, between, since, until};

macro_rules! features {
    ($($(#[$comment:meta])* $name:ident: $releases:expr,)*) => {
        /// Something that only some releases have, or that HotSpot does only in some.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Feature {
            $($(#[$comment])* $name,)*
        }

        impl Feature {
            #[inline]
            pub const fn releases(self) -> Releases {
                match self {
                    $(Feature::$name => $releases,)*
                }
            }
        }
    };
}

features! {
    // The installation and the launcher.

    /// The module system. The JDK's classes lie in an image, and the library starts in three phases.
    Modules: since(9),
    /// The home has no folder `jre`, and its native libraries lie directly in `lib`.
    FlatHome: since(9),
    /// `java.ext.dirs` and `java.endorsed.dirs` name folders of jars.
    ExtensionFolders: until(8),
    /// `-Xbootclasspath` and `-Xbootclasspath/p` replace the JDK's classes.
    ReplaceableBootClassPath: until(8),
    /// `--illegal-access` says whether the class path may reflect on the JDK's internals.
    RelaxedEncapsulation: between(9, 16),
    /// The launcher compiles and runs a source file.
    SourceLauncher: since(11),
    /// The launcher takes `-d64`.
    DataModelOption: until(9),
    /// HotSpot refuses a flag's value if it is outside the flag's range.
    FlagRanges: since(9),
    /// `-XX:MaxJavaStackTraceDepth=0` stands for all frames. Before, it stood for none.
    ZeroDepthMeansAll: since(9),
    /// `-XX:+PrintFlagsFinal` names the origin of each value. Before, it only marked the changed ones with `:=`.
    FlagOrigins: since(9),
    /// `java.vm.version` starts with the release's number. Before, HotSpot had numbers of its own.
    SharedVersionNumber: since(9),

    // What the library expects of the VM.

    /// A string holds a `byte[]`, and the VM says whether it may be in Latin-1.
    CompactStrings: since(9),
    /// The VM describes the machine in the fields of `UnsafeConstants`.
    UnsafeConstants: since(13),
    /// `StackFrameInfo.bci` is a `short`, and not an `int`.
    ShortBytecodeIndex: until(10),
    /// `Lookup.defineHiddenClass`. Before it, the class of a lambda is an anonymous class of `Unsafe`.
    HiddenClasses: since(15),
    /// The library asks the boot loader for a species of bound method handle before it generates one.
    PregeneratedSpecies: since(9),
    /// `Method.invoke` and `Constructor.newInstance` go through method handles.
    ReflectionThroughHandles: since(18),
    /// `JVM_LoadLibrary` has a second parameter, which says whether a failure throws. Later updates of older releases
    /// have it too, but on Linux they always ask for the exception.
    QuietLibraryLoading: since(19),
    /// The half of Flight Recorder that is written in Java asks of the VM what rjvm supplies.
    FlightRecorder: since(17),
    /// An event class writes its events through a handler that is generated for it, and not by itself.
    EventHandlers: until(18),

    // The rules of loading and linking.

    /// A class file of the release's own version may ask for preview features by its minor version.
    PreviewFeatures: since(11),
    /// From version 46 on, a class file has no minor version but that one. Other releases ask this only from 56 on.
    NoOldMinorVersions: between(11, 11),
    /// HotSpot reads the code of class files before version 45.3 in a layout that the specification does not describe.
    EarlyCodeLayout: until(13),
    /// The attributes `Record` and `PermittedSubclasses`.
    RecordsAndSealedClasses: since(15),
    /// The format of a class file is checked a little less than the specification asks.
    LenientFormatChecks: until(8),
    /// In code without stack maps, the verifier is a little more lenient than the specification.
    LenientTypeInference: until(8),
    /// A class fails to link, and not just to initialise, if the initialiser of a supertype has failed.
    LinkingChecksInitialization: until(8),
    /// A Methodref must name a class, and an InterfaceMethodref an interface.
    StrictMethodReferences: since(9),
    /// The member of a method handle constant is resolved before its type.
    HandleMemberResolvedFirst: since(9),
    /// Any `Error` passes from the linking of a call site as it is. Before, a `LinkageError` was wrapped.
    BootstrapErrorsPass: since(9),
    /// Extending a final class, or overriding a final method, is an `IncompatibleClassChangeError`, not a `VerifyError`.
    FinalViolationIsIncompatibleChange: since(16),
    /// A redefinition may add private methods without a flag that allows it.
    RedefinitionAddsMethods: until(12),

    // The tool interface.
    /// Agents can have allocations sampled.
    SampledAllocations: since(11),
    /// `java.lang.VirtualThread`, and the capability of agents to hear of such threads.
    VirtualThreads: since(19),
    /// The locals of another thread are refused unless it is suspended.
    LocalsNeedSuspension: since(20),
    /// The VM warns of an agent that attaches unannounced.
    DynamicAgentWarning: since(21),
    /// A thread that waits to be notified does not count among those that contend for the monitor.
    WaitersApart: since(23),

    // The wording of messages.

    /// The logs of `-verbose` and `-Xloggc` have the form of `-Xlog`.
    UnifiedLogging: since(9),
    /// The pool of compiled code is called `Code Cache`, and not `CodeCache`.
    SpacedCodeCacheName: until(8),
    /// A bad index, a negative length and a failed `arraycopy` are described in full.
    DetailedArrayMessages: since(11),
    /// The message of a failed cast names modules and loaders.
    DetailedCastMessages: since(11),
    /// A missing method is named as in source code, and not by its descriptor.
    DetailedMethodMessages: since(11),
    /// A missing field is named with its class and type.
    DetailedFieldMessages: since(21),
    /// A class whose initialiser has failed gives that failure as the cause at each later use.
    InitializationFailureAsCause: since(17),
    /// When reflection cannot load the type of a field, the error names it by its descriptor.
    MissingFieldTypeByDescriptor: until(11),
}
