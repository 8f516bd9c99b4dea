//! Event classes, from their loading to the code that writes their events.
//!
//! 1. A concrete subclass of `Event` is *completed* as it is loaded, with fields for its times and its settings, and with
//!    methods that do nothing. A recording may start at any time, and a loaded class cannot get further members.
//! 2. It is *registered* with the class library as it is initialised. That starts much of the library's half of the
//!    recorder, so it is put off until the program first uses that.
//! 3. It is *instrumented* once a recording enables it: the library generates the methods, and the class is redefined.

use memchr::memmem;
use parking_lot::Mutex;

use super::classes;
use crate::class::{self, Class, Field};
use crate::classfile::{AccessFlags, BasicType, ClassFile, Extension};
use crate::heap::{RootCell, Strength};
use crate::jdk::{objects, service};
use crate::release::{self, Feature};
use crate::thread::{Handle, Result, Thread, Value};

const PUBLIC_BASE: &str = "jdk/jfr/Event";
const UPCALLS: &str = "jdk/jfr/internal/JVMUpcalls";
const TIMES: [&str; 2] = ["startTime", "duration"];
const METHODS: [(&str, &str); 5] =
    [("begin", "()V"), ("end", "()V"), ("commit", "()V"), ("isEnabled", "()Z"), ("shouldCommit", "()Z")];

/// The name and type of the static field in which the library keeps the settings of an event class.
fn settings_field() -> (&'static str, &'static str) {
    if release::has(Feature::EventHandlers) {
        ("eventHandler", "Ljdk/jfr/internal/handlers/EventHandler;")
    } else {
        ("eventConfiguration", "Ljdk/jfr/internal/event/EventConfiguration;")
    }
}

/// None for a class that could not be completed.
fn settings_of(class: &Class) -> Option<&Field> {
    let (name, descriptor) = settings_field();
    class.declared_field(name.as_bytes(), descriptor.as_bytes()).filter(|field| class.is_event() && field.is_static())
}

/// The class file with the members of an event class. None if it needs none, or has some of them already.
pub fn complete(thread: &mut Thread, file: &ClassFile, redefined: Option<&Class>) -> Result<Option<Vec<u8>>> {
    if !release::has(Feature::FlightRecorder) {
        return Ok(None);
    }
    if file.name() == PUBLIC_BASE.as_bytes() {
        return Ok(Some(file.without_final_methods()));
    }
    let (settings_name, settings_type) = settings_field();
    let has_field = |name: &str, descriptor: &str| {
        file.fields().any(|field| field.name() == name.as_bytes() && field.descriptor() == descriptor.as_bytes())
    };
    let has_method = |&(name, descriptor): &(&str, &str)| {
        file.methods().any(|method| method.name() == name.as_bytes() && method.descriptor() == descriptor.as_bytes())
    };
    let is_taken = has_field(settings_name, settings_type)
        || TIMES.iter().any(|name| has_field(name, "J"))
        || METHODS.iter().any(has_method);
    if file.access().is_abstract() || is_taken {
        return Ok(None);
    }
    let mut extension = Extension::of(file);
    let private = AccessFlags::PRIVATE | AccessFlags::SYNTHETIC;
    extension.add_field(private | AccessFlags::STATIC, settings_name, settings_type);
    TIMES.into_iter().for_each(|name| extension.add_field(private | AccessFlags::TRANSIENT, name, "J"));
    for (name, descriptor) in METHODS {
        extension.add_idle_method(AccessFlags::PUBLIC | AccessFlags::SYNTHETIC, name, descriptor);
    }
    match (extension.finish(), redefined.filter(|class| has_settings(thread, class))) {
        // A debugger or an agent replaces the class while it is being recorded.
        (Some(bytes), Some(class)) => instrumented(thread, class, &bytes).map(Some),
        (bytes, _) => Ok(bytes),
    }
}

/// Whether the library must refuse the class, because it could not be completed.
pub fn is_excluded(_: &mut Thread, class: &Class) -> bool {
    !class.access().is_abstract() && settings_of(class).is_none()
}

fn has_settings(thread: &Thread, class: &Class) -> bool {
    settings_of(class).is_some_and(|field| class.mirror(thread).reference_at(field.offset).is_some())
}

/// The library asks for these to find out whether the class is registered, so whatever would register it comes first.
pub fn settings<'s>(thread: &mut Thread<'s>, class: &Class) -> Result<Option<Handle<'s>>> {
    if !has_settings(thread, class) {
        class.initialize(thread)?;
    }
    let mut unregistered = UNREGISTERED.lock();
    let position = unregistered.classes.iter().position(|cell| thread.load(cell) == Some(class.mirror(thread)));
    let was_put_off = position.map(|position| unregistered.classes.remove(position)).is_some();
    drop(unregistered);
    if was_put_off {
        register(thread, class)?;
    }
    Ok(thread.root_nullable(settings_of(class).and_then(|field| class.mirror(thread).reference_at(field.offset))))
}

/// False if the class has no field for them.
pub fn set_settings(thread: &mut Thread, class: &Class, settings: Option<Handle>) -> bool {
    let set = |field: &&Field| class.mirror(thread).set_reference_at(field.offset, thread.get_nullable(settings));
    settings_of(class).inspect(set).is_some()
}

/// A list of the classes that the library knows.
pub fn all<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let mut mirrors = Vec::new();
    class::for_each_class(|class| {
        if class.is_event() && has_settings(thread, class) {
            mirrors.push(objects::mirror(thread, class));
        }
    });
    let list = objects::construct(thread, "java/util/ArrayList", "()V", &[])?;
    for mirror in mirrors {
        class::call_virtual(thread, list, "add", "(Ljava/lang/Object;)Z", &[mirror.into()])?;
    }
    Ok(list)
}

struct Unregistered {
    /// Whether the program has used the recorder. From then on no registration is put off.
    is_in_use: bool,
    /// Weak cells with the mirrors of the classes that were initialised before.
    classes: Vec<RootCell>,
}

static UNREGISTERED: Mutex<Unregistered> = Mutex::new(Unregistered { is_in_use: false, classes: Vec::new() });

pub fn note_use_of_recorder() {
    UNREGISTERED.lock().is_in_use = true;
}

pub fn register_on_initialization(thread: &mut Thread, class: &Class) -> Result<()> {
    // The library registers the JDK's events itself.
    let is_of_program = || {
        let is_of_jdk = class.is_boot() && class.name().starts_with(b"jdk/jfr/events/");
        !is_of_jdk && class.superclass_chain().any(|class| class.is_jdk_class(PUBLIC_BASE))
    };
    if !class.is_event() || settings_of(class).is_none() || !is_of_program() {
        return Ok(());
    }
    thread.ensure_cells()?;
    // Registering takes a permission, and it is the code on this stack that must have it.
    let is_guarded = class::has_security_manager(thread);
    let mut unregistered = UNREGISTERED.lock();
    if unregistered.is_in_use || is_guarded {
        drop(unregistered);
        return thread.scope(|thread| register(thread, class));
    }
    if unregistered.classes.len() == unregistered.classes.capacity() {
        unregistered.classes.retain(|cell| thread.load(cell).is_some());
    }
    unregistered.classes.push(RootCell::new(Some(class.mirror(thread)), Strength::Weak));
    Ok(())
}

/// Registers the classes for which that was put off.
pub fn register_remaining(thread: &mut Thread) {
    let cells = std::mem::take(&mut UNREGISTERED.lock().classes);
    for cell in cells {
        service::attempt(thread, "registering an event class", |thread| {
            let Some(mirror) = thread.root_nullable(thread.load(&cell)) else { return Ok(()) };
            let class = Class::from_mirror(thread.get(mirror)).held(thread);
            register(thread, class)
        });
    }
}

/// Registers the class, unless it has or inherits `@Registered(false)`.
fn register(thread: &mut Thread, class: &Class) -> Result<()> {
    let (mirror, annotation) = (objects::mirror(thread, class), class::boot_class(thread, "jdk/jfr/Registered")?);
    let descriptor = "(Ljava/lang/Class;)Ljava/lang/annotation/Annotation;";
    let annotation = objects::mirror(thread, annotation);
    let found = class::call_virtual(thread, mirror, "getAnnotation", descriptor, &[annotation.into()])?.object();
    if let Some(found) = found
        && class::call_virtual(thread, found, "value", "()Z", &[])?.int() != 0
    {
        objects::call(thread, "jdk/jfr/FlightRecorder", "register", "(Ljava/lang/Class;)V", &[mirror.into()])?;
    }
    Ok(())
}

/// What the library makes of a class file. Before JDK 25 it also changes the JDK's classes for files and sockets.
fn instrumented(thread: &mut Thread, class: &Class, bytes: &[u8]) -> Result<Vec<u8>> {
    thread.scope(|thread| {
        // The library ignores the flags, of which later releases have two.
        let flag_count = if release::has(Feature::EventHandlers) { 1 } else { 2 };
        let mut arguments = vec![(classes::id_of(class) as i64).into()];
        arguments.extend([Value::from(false)].repeat(flag_count));
        arguments.push(objects::mirror(thread, class).into());
        arguments.push(objects::primitive_array(thread, BasicType::Byte, bytes)?.into());
        let descriptor = format!("(J{}Ljava/lang/Class;[B)[B", "Z".repeat(flag_count));
        let result = objects::call(thread, UPCALLS, "onRetransform", &descriptor, &arguments)?.object();
        Ok(thread.get_nullable(result).map_or(bytes, |result| result.elements()).to_vec())
    })
}

pub fn latest_bytes(thread: &Thread, class: &Class) -> Vec<u8> {
    class.latest(thread).file().map(ClassFile::bytes).unwrap_or_default().to_vec()
}

/// Redefines the classes of an array with what the library makes of them.
pub fn instrument(thread: &mut Thread, mirrors: Handle) -> Result<()> {
    let mut replacements = Vec::new();
    for index in 0..thread.get(mirrors).length() as usize {
        let Some(mirror) = thread.get(mirrors).element(index) else { continue };
        let class = Class::from_mirror(mirror).held(thread);
        if !class.is_modifiable() {
            super::warn(format_args!("the events of {class} are not recorded, because it is a hidden class"));
            continue;
        }
        let (latest, untransformed) = (latest_bytes(thread, class), class.untransformed_bytes(thread));
        let changed = instrumented(thread, class, &latest)?;
        if changed != latest {
            // An agent's next retransformation starts from the file without its changes, and must keep these. If that
            // file is from before the class was completed, it is instrumented when it is completed again.
            let is_incomplete =
                class.is_event() && memmem::find(&untransformed, settings_field().1.as_bytes()).is_none();
            let untransformed = if untransformed == latest {
                None
            } else if is_incomplete {
                Some(untransformed)
            } else {
                Some(instrumented(thread, class, &untransformed)?)
            };
            replacements.push(class.check_replacement(thread, changed, untransformed.map(Vec::into))?);
        }
    }
    if replacements.is_empty() {
        return Ok(());
    }
    class::expect_redefinition();
    class::redefine(thread, replacements)
}
