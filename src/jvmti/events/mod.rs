//! The events of the tool interface. The VM's own events are listened to only once an agent has enabled one that needs
//! them. Those that come from running code are raised in `debugging`.

pub mod compiled;
pub mod control;
pub mod lifecycle;
mod loading;
pub mod posting;
mod runtime;
pub mod service;

use super::interface::Capabilities;
use super::interface::phase::{ANY, LIVE, STARTED};

/// Whether an event can be enabled for a single thread.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reach {
    Global,
    PerThread,
}

macro_rules! events {
    ($($number:literal $name:ident $phases:ident $reach:ident $([$needs:ident])?;)*) => {
        /// A `jvmtiEvent`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Event { $($name = $number,)* }

        impl Event {
            const ALL: &[Event] = &[$(Event::$name,)*];

            /// The phases in which it is sent.
            fn phases(self) -> u8 {
                match self { $(Event::$name => $phases,)* }
            }

            fn reach(self) -> Reach {
                match self { $(Event::$name => Reach::$reach,)* }
            }

            fn needs(self) -> Capabilities {
                match self { $(Event::$name => Capabilities::empty() $(| Capabilities::$needs)?,)* }
            }
        }
    };
}

events! {
    50 VmInit LIVE Global;
    51 VmDeath LIVE Global;
    52 ThreadStart STARTED Global;
    53 ThreadEnd STARTED PerThread;
    54 ClassFileLoadHook ANY PerThread;
    55 ClassLoad STARTED PerThread;
    56 ClassPrepare STARTED PerThread;
    57 VmStart STARTED Global;
    58 Exception LIVE PerThread [EXCEPTION_EVENTS];
    59 ExceptionCatch LIVE PerThread [EXCEPTION_EVENTS];
    60 SingleStep LIVE PerThread [SINGLE_STEP_EVENTS];
    61 FramePop LIVE PerThread [FRAME_POP_EVENTS];
    62 Breakpoint LIVE PerThread [BREAKPOINT_EVENTS];
    63 FieldAccess LIVE PerThread [FIELD_ACCESS_EVENTS];
    64 FieldModification LIVE PerThread [FIELD_MODIFICATION_EVENTS];
    65 MethodEntry LIVE PerThread [METHOD_ENTRY_EVENTS];
    66 MethodExit LIVE PerThread [METHOD_EXIT_EVENTS];
    67 NativeMethodBind ANY PerThread [NATIVE_BIND_EVENTS];
    68 CompiledMethodLoad STARTED Global [COMPILED_METHOD_EVENTS];
    69 CompiledMethodUnload STARTED Global [COMPILED_METHOD_EVENTS];
    70 DynamicCodeGenerated ANY Global;
    71 DataDumpRequest LIVE Global;
    73 MonitorWait LIVE PerThread [MONITOR_EVENTS];
    74 MonitorWaited LIVE PerThread [MONITOR_EVENTS];
    75 MonitorContendedEnter LIVE PerThread [MONITOR_EVENTS];
    76 MonitorContendedEntered LIVE PerThread [MONITOR_EVENTS];
    80 ResourceExhausted LIVE PerThread;
    81 CollectionStart LIVE PerThread [COLLECTION_EVENTS];
    82 CollectionFinish LIVE PerThread [COLLECTION_EVENTS];
    83 ObjectFree LIVE PerThread [OBJECT_FREE_EVENTS];
    84 VmObjectAlloc LIVE PerThread [VM_ALLOCATION_EVENTS];
    86 SampledObjectAlloc LIVE PerThread [SAMPLED_ALLOCATION_EVENTS];
    87 VirtualThreadStart LIVE Global [VIRTUAL_THREADS];
    88 VirtualThreadEnd LIVE PerThread [VIRTUAL_THREADS];
}

impl Event {
    /// How many places `jvmtiEventCallbacks` has.
    const PLACES: usize = Event::VirtualThreadEnd.place() + 1;

    fn with_number(number: i32) -> Option<Event> {
        Event::ALL.iter().copied().find(|&event| event as i32 == number)
    }

    const fn place(self) -> usize {
        self as usize - Event::VmInit as usize
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct EventSet(u64);

impl EventSet {
    pub fn has(self, event: Event) -> bool {
        self.0 >> event.place() & 1 != 0
    }

    pub fn with(self, event: Event, is_member: bool) -> EventSet {
        EventSet(self.0 & !(1 << event.place()) | u64::from(is_member) << event.place())
    }

    pub fn union(self, other: EventSet) -> EventSet {
        EventSet(self.0 | other.0)
    }
}
