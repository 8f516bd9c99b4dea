//! The errors of the tool interface.

use super::{Env, Out, Text, c_text};
use crate::thread::Thrown;

pub type Outcome<T = ()> = Result<T, Error>;

macro_rules! errors {
    ($($variant:ident = $number:literal $name:literal,)*) => {
        /// A `jvmtiError` other than `JVMTI_ERROR_NONE`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(dead_code, reason = "GetErrorName knows those too that no function here returns")]
        pub enum Error { $($variant = $number,)* }

        const NAMES: &[(i32, &str)] = &[(0, "NONE"), $(($number, $name),)*];
    };
}

errors! {
    InvalidThread = 10 "INVALID_THREAD",
    InvalidThreadGroup = 11 "INVALID_THREAD_GROUP",
    InvalidPriority = 12 "INVALID_PRIORITY",
    ThreadNotSuspended = 13 "THREAD_NOT_SUSPENDED",
    ThreadSuspended = 14 "THREAD_SUSPENDED",
    ThreadNotAlive = 15 "THREAD_NOT_ALIVE",
    InvalidObject = 20 "INVALID_OBJECT",
    InvalidClass = 21 "INVALID_CLASS",
    ClassNotPrepared = 22 "CLASS_NOT_PREPARED",
    InvalidMethodId = 23 "INVALID_METHODID",
    InvalidLocation = 24 "INVALID_LOCATION",
    InvalidFieldId = 25 "INVALID_FIELDID",
    InvalidModule = 26 "INVALID_MODULE",
    NoMoreFrames = 31 "NO_MORE_FRAMES",
    OpaqueFrame = 32 "OPAQUE_FRAME",
    TypeMismatch = 34 "TYPE_MISMATCH",
    InvalidSlot = 35 "INVALID_SLOT",
    Duplicate = 40 "DUPLICATE",
    NotFound = 41 "NOT_FOUND",
    InvalidMonitor = 50 "INVALID_MONITOR",
    NotMonitorOwner = 51 "NOT_MONITOR_OWNER",
    Interrupt = 52 "INTERRUPT",
    InvalidClassFormat = 60 "INVALID_CLASS_FORMAT",
    CircularClassDefinition = 61 "CIRCULAR_CLASS_DEFINITION",
    FailsVerification = 62 "FAILS_VERIFICATION",
    MethodAdded = 63 "UNSUPPORTED_REDEFINITION_METHOD_ADDED",
    SchemaChanged = 64 "UNSUPPORTED_REDEFINITION_SCHEMA_CHANGED",
    InvalidTypestate = 65 "INVALID_TYPESTATE",
    HierarchyChanged = 66 "UNSUPPORTED_REDEFINITION_HIERARCHY_CHANGED",
    MethodDeleted = 67 "UNSUPPORTED_REDEFINITION_METHOD_DELETED",
    UnsupportedVersion = 68 "UNSUPPORTED_VERSION",
    NamesDontMatch = 69 "NAMES_DONT_MATCH",
    ClassModifiersChanged = 70 "UNSUPPORTED_REDEFINITION_CLASS_MODIFIERS_CHANGED",
    MethodModifiersChanged = 71 "UNSUPPORTED_REDEFINITION_METHOD_MODIFIERS_CHANGED",
    ClassAttributeChanged = 72 "UNSUPPORTED_REDEFINITION_CLASS_ATTRIBUTE_CHANGED",
    UnsupportedOperation = 73 "UNSUPPORTED_OPERATION",
    UnmodifiableClass = 79 "UNMODIFIABLE_CLASS",
    UnmodifiableModule = 80 "UNMODIFIABLE_MODULE",
    NotAvailable = 98 "NOT_AVAILABLE",
    MustPossessCapability = 99 "MUST_POSSESS_CAPABILITY",
    NullPointer = 100 "NULL_POINTER",
    AbsentInformation = 101 "ABSENT_INFORMATION",
    InvalidEventType = 102 "INVALID_EVENT_TYPE",
    IllegalArgument = 103 "ILLEGAL_ARGUMENT",
    NativeMethod = 104 "NATIVE_METHOD",
    ClassLoaderUnsupported = 106 "CLASS_LOADER_UNSUPPORTED",
    OutOfMemory = 110 "OUT_OF_MEMORY",
    AccessDenied = 111 "ACCESS_DENIED",
    WrongPhase = 112 "WRONG_PHASE",
    Internal = 113 "INTERNAL",
    UnattachedThread = 115 "UNATTACHED_THREAD",
    InvalidEnvironment = 116 "INVALID_ENVIRONMENT",
}

/// The exception stays pending until the function returns, and is then dropped.
impl From<Thrown> for Error {
    fn from(_: Thrown) -> Error {
        Error::Internal
    }
}

impl Error {
    pub fn unless(self, condition: bool) -> Outcome {
        if condition { Ok(()) } else { Err(self) }
    }

    /// The `jvmtiError` of an outcome.
    pub fn number(outcome: Outcome) -> i32 {
        outcome.map_or_else(|error| error as i32, |()| 0)
    }
}

pub fn name(_: Env, error: i32, name: Out<Text>) -> Outcome {
    let (_, found) = NAMES.iter().find(|entry| entry.0 == error).ok_or(Error::IllegalArgument)?;
    name.require()?.set(c_text(format!("JVMTI_ERROR_{found}").as_bytes())?)
}
