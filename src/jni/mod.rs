//! Native methods and the Java Native Interface.
//!
//! C code runs with its thread marked safe, and sees objects only through references that the collector updates or
//! through pinned arrays. It is trusted as far as the JNI specification trusts it: a null where an object is needed
//! throws, but an object of the wrong type or a stale ID is undefined behaviour, as on any VM.
//!
//! This module binds and calls native methods, and serves the functions that C calls back. It must not know the VM's
//! own natives, nor the class library's reflection and thread objects. The layer above registers the natives, supplies
//! the [`Reflection`] functions, and listens to [`events`].

mod arrays;
mod binding;
mod buffers;
mod convert;
mod copies;
mod declare;
mod env;
pub mod events;
mod exceptions;
mod fields;
mod invocation;
mod library;
mod mangle;
mod methods;
mod native_call;
mod objects;
mod peek;
mod printf;
mod raw_monitor;
mod reference;
mod strings;
pub mod stubs;
mod table;
mod unsupported;

pub use binding::{AgentKind, register_vm_natives, set_native_prefixes};
pub use buffers::new_direct_buffer;
pub use convert::Unused;
pub use declare::{CFunction, VmNative, function_item};
pub(crate) use declare::{jvm_exports, vm_natives};
pub use env::Env;
pub use fields::FieldId;
pub use invocation::{
    Life, accepts_init_arguments, attach_as_daemon, destroy_vm, detach_current_thread, hand_to_c, java_vm, life,
};
pub use library::{AgentLibrary, initialize, load_libjava};
pub use methods::{MethodId, method_id, method_of_id};
pub use native_call::{call_native, conclude, extend};
pub use reference::JObject;
pub use table::{FunctionTable, Reflection};
