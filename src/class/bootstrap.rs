//! Loading the classes without which no object can exist.

use super::link::errors;
use super::load::{array, definition, derived, unloading};
use super::model::module::JAVA_BASE;
use super::model::offsets::{
    CLASS, CLASS_LOADER, InvokeOffsets, MEMBER_NAME, METHOD_HANDLE, MODULE, ModuleOffsets, OFFSETS, Offsets,
};
use super::model::settings::{Options, SETTINGS, Settings, WELL_KNOWN, WellKnown, settings};
use super::model::{Class, Loader, layout, offsets, registry, space};
use crate::classfile::BasicType;
use crate::classpath::BootClassPath;
use crate::heap::ShapeKind;
use crate::release::{self, Feature};
use crate::thread::{Result, Thread};

/// Loads the core classes and gives them mirrors, without running Java. Fails with a message for the user. From
/// the call of `start_preparing` on, other threads may [prepare](super::prepared) classes.
pub fn bootstrap(
    thread: &mut Thread,
    mut path: BootClassPath,
    options: Options,
    start_preparing: fn(),
) -> std::result::Result<(), String> {
    crate::thread::events::COLLECTED.subscribe(unloading::after_collection);
    space::set_limit(options.max_metaspace);
    for (module, entries) in &options.patches {
        // As on HotSpot, an entry that cannot be opened is passed over.
        entries.iter().for_each(|entry| _ = path.patch(module, entry));
    }
    let found = derived::find_in_module(&path, JAVA_BASE, offsets::CLASS).map_err(|error| error.to_string())?;
    let (bytes, _) = found.ok_or("the JDK has no java.lang.Class")?;
    let class_file = definition::parse_core_class(bytes).map_err(|error| error.to_string())?;
    let mirror_size = layout::mirror_size(&class_file);
    let settings = Settings { path, options, newest_major: class_file.version().major, mirror_size };
    SETTINGS.set(settings).map_err(|_| "the VM is already started")?;
    thread
        .scope(|thread| load_core_classes(thread, start_preparing))
        .map_err(|_| "the heap is too small for the core classes".to_owned())
}

fn load_core_classes(thread: &mut Thread, start_preparing: fn()) -> Result<()> {
    let boot = Loader::boot();
    let object = boot.load_class(thread, b"java/lang/Object")?;
    // These come before anything that may vary, because cached register code has the addresses of their array classes.
    let mut primitives = Vec::new();
    for basic_type in BasicType::PRIMITIVES {
        let primitive = array::define_primitive(thread, basic_type)?;
        primitive.array_class(thread)?;
        primitives.push(primitive);
    }
    primitives.extend([object, array::define_primitive(thread, BasicType::Void)?]);
    start_preparing();

    let class = boot.load_class(thread, offsets::CLASS)?;
    assert!(class.shape.kind == ShapeKind::Mirror && class.shape.size == settings().mirror_size);
    find_offsets(thread)?;
    let well_known = WellKnown {
        object,
        object_array: object.array_class(thread)?,
        class,
        string: boot.load_class(thread, b"java/lang/String")?,
        throwable: boot.load_class(thread, b"java/lang/Throwable")?,
        cloneable: boot.load_class(thread, b"java/lang/Cloneable")?,
        method_handle: boot.load_class(thread, offsets::METHOD_HANDLE)?,
        primitives,
    };
    WELL_KNOWN.get_or_init(|| well_known);

    // In the order of definition, so that a component has its mirror before its array does.
    let early: Vec<_> = registry::lock().classes().filter_map(Class::permanent).collect();
    for class in early {
        let mirror = definition::allocate_mirror(thread, class.static_layout)?;
        class.attach_mirror(thread, mirror);
    }
    errors::preallocate(thread)
}

/// Loads the classes that [`Offsets`] describes, and resolves their fields.
fn find_offsets(thread: &mut Thread) -> Result<()> {
    let mut load = |name: &[u8]| Loader::boot().load_class(thread, name);
    let (class, string, throwable) = (load(CLASS)?, load(b"java/lang/String")?, load(b"java/lang/Throwable")?);
    let loader = load(CLASS_LOADER)?;
    let module = release::has(Feature::Modules).then(|| load(MODULE)).transpose()?;
    let (handle, form, member) = (load(METHOD_HANDLE)?, load(b"java/lang/invoke/LambdaForm")?, load(MEMBER_NAME)?);
    let found = Offsets {
        string_value: string.required_field("value"),
        string_coder: string.typed_field("coder"),
        class_loader: class.required_field("classLoader"),
        class_module: class.required_field("module"),
        class_component: class.required_field("componentType"),
        class_data: class.required_field("classData"),
        class_protection_domain: class.required_field("protectionDomain"),
        class_signers: class.required_field("signers"),
        class_kind: class.typed_field("modifiers").zip(class.typed_field("primitive")),
        throwable_message: throwable.required_field("detailMessage"),
        throwable_cause: throwable.required_field("cause"),
        loader_name_and_id: loader.required_field("nameAndId"),
        loader_parent: loader.required_field("parent"),
        loader_lock_map: loader.required_field("parallelLockMap"),
        loader_unnamed_module: loader.required_field("unnamedModule"),
        loader_id: loader.required_field("vmid"),
        module: module.map(|module| ModuleOffsets {
            name: module.required_field("name"),
            loader: module.required_field("loader"),
            record: module.required_field("vmrecord"),
        }),
        invoke: InvokeOffsets {
            form: handle.required_field("form"),
            vmentry: form.required_field("vmentry"),
            vmtarget: member.required_field("vmtarget"),
            vmindex: member.required_field("vmindex"),
        },
    };
    OFFSETS.get_or_init(|| found);
    Ok(())
}
