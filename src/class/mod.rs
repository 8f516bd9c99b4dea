//! Classes, from their files to their unloading (JVMS 5).
//!
//! [`model`] is the data. The stages that work on it come in the order [`load`], [`link`], [`resolve`], and each names
//! only those before it. Booting the core classes, redefinition and `System.arraycopy` lie beside this file, and may
//! use any stage. [`events`] lists what the module reports to the layers above.
//!
//! Classes, members, loaders and modules last while their mirror or their `ClassLoader` is reachable, and [`Kept`] says
//! how they are borrowed. Names are modified UTF-8 and are not interned. No lock in this module is held across a
//! safepoint, so the collector may take any of them. The module must not know how methods are run: Java runs only
//! through [`crate::hooks::call`].

mod link;
mod load;
mod model;
mod resolve;

mod array_copy;
mod bootstrap;
pub mod events;
mod redefinition;

pub use array_copy::{array_copy, is_plain_copy, try_array_copy};
pub use bootstrap::bootstrap;
pub use link::boxing;
pub use link::calls::{
    allocate_instance, call_object_constructor, call_static, construct, new_instance, register_finalizer,
};
pub use link::errors::{throw_made, throw_new};
pub use link::selection::{abstract_method_error, select_for_instruction, select_method};
pub use load::array::new_multi_array;
pub use load::derived::Derived;
pub use load::fingerprint::{Fingerprints, fingerprints};
pub use load::prepared;
pub use load::unloading::LoadedClasses;
pub use load::virtual_calls::{boot_class, call_virtual};
pub use model::layout::Contention;
pub use model::linker::permanent_linker_method;
pub use model::messages::{class_cast_message, is_exception, missing_method, throw_with_cause};
pub use model::module::{
    Audience, ModuleDefinition, all_modules, set_boot_unnamed_module, system_package_location, system_packages,
};
pub use model::offsets::{has_security_manager, invoke_offsets, module_offsets, offsets};
pub use model::registry::{all_classes, defined_since, for_each_class, statistics};
pub use model::revision::KeptRevision;
pub use model::settings::{Options, VerifyMode, boot_class_path, object_array_shape, well_known};
pub use model::space::{MetaspaceUsage, metaspace_usage, reset_metaspace_peak};
pub use model::supertypes::SubtypeTest;
pub use model::typed_field::{FieldType, UntypedField};
pub use model::{
    CallTarget, Class, Definition, Field, Hidden, Kept, Linker, Loader, Method, Module, Revision, RevisionId,
    VtableIndex, string,
};
pub use redefinition::{
    Change, begin_substitution_epoch, expect_redefinition, has_object_constructor, is_redefinition_expected, redefine,
    substitution_epoch,
};
pub use resolve::dynamic::resolve_type;
pub use resolve::eager::certain_class;
pub use resolve::pool::{ResolvedConstant, check_member_kind};
pub use resolve::resolution::{resolve_field, resolve_method};
pub use resolve::upcalls::find_native;
