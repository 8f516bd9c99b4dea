//! `jdk.MethodTrace` and `jdk.MethodTiming`, from JDK 25 on: the VM finds the methods that the settings name, and the
//! class library adds the code that times them.
//!
//! A class is looked at whenever the filters change, and otherwise just before it is initialised.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::Once;

use parking_lot::{Mutex, RwLock};

use super::constants::Constant;
use super::{classes, event_classes};
use crate::class::{self, Class, Method, string};
use crate::classfile::{AccessFlags, BasicType};
use crate::jdk::{objects, service};
use crate::thread::{Handle, Result, Thread, Value};

const UPCALLS: &str = "jdk/jfr/internal/JVMUpcalls";

/// It matches the methods that agree with each part that it has.
struct Filter {
    class: Option<Vec<u8>>,
    method: Option<Vec<u8>>,
    /// The descriptor of an annotation of the method or its class.
    annotation: Option<Vec<u8>>,
    /// The library's bits for timing and for tracing.
    modification: i32,
}

struct TracedClass {
    /// The class file without the added code.
    original: Vec<u8>,
    /// For each method, the bits of the filters that match it.
    modifications: Vec<i32>,
}

#[derive(Default)]
struct Tables {
    /// By the numbers of the classes.
    traced: BTreeMap<u64, TracedClass>,
    /// The methods that events may name. The added code has their numbers, and never asks for their constants.
    methods: BTreeMap<u64, Vec<Constant>>,
    /// The traced classes that have been unloaded since the library last asked.
    unloaded: Vec<u64>,
}

static FILTERS: RwLock<Vec<Filter>> = RwLock::new(Vec::new());
static TABLES: Mutex<Tables> =
    Mutex::new(Tables { traced: BTreeMap::new(), methods: BTreeMap::new(), unloaded: Vec::new() });

thread_local! {
    /// Whether the library is generating code on this thread. The classes that it needs for that are left alone.
    static IS_GENERATING: Cell<bool> = const { Cell::new(false) };
}

impl Filter {
    fn matches(&self, method: &Method) -> bool {
        let class = method.class();
        let is_annotated = |descriptor: &Vec<u8>| {
            let places = [class.file().map(|file| file.attributes()), method.info().map(|info| info.attributes())];
            places.into_iter().flatten().any(|attributes| attributes.has_annotation(descriptor))
        };
        self.class.as_ref().is_none_or(|name| name == class.name())
            && self.method.as_ref().is_none_or(|name| name == method.name())
            && self.annotation.as_ref().is_none_or(is_annotated)
    }
}

/// The constants that each chunk must have.
pub fn constants() -> Vec<Constant> {
    TABLES.lock().methods.values().flatten().cloned().collect()
}

pub fn forget(class_id: u64) {
    let mut tables = TABLES.lock();
    tables.traced.remove(&class_id);
    if tables.methods.contains_key(&class_id) {
        tables.unloaded.push(class_id);
    }
}

/// The numbers of the classes whose timings the library is to drop.
pub fn take_unloaded<'s>(thread: &mut Thread<'s>) -> Result<Handle<'s>> {
    let mut tables = TABLES.lock();
    let unloaded = std::mem::take(&mut tables.unloaded);
    unloaded.iter().for_each(|id| _ = tables.methods.remove(id));
    drop(tables);
    objects::primitive_array(thread, BasicType::Long, &unloaded)
}

/// Takes the filters from four arrays of the same length, and applies them to the loaded classes. It returns no array
/// of classes for the library to publish, because each has been published by then.
pub fn set_filters<'s>(
    thread: &mut Thread<'s>,
    class_names: Handle,
    method_names: Handle,
    annotations: Handle,
    modifications: Handle,
) -> Option<Handle<'s>> {
    static SUBSCRIBED: Once = Once::new();
    let text = |array: Handle, index: usize| thread.get(array).element(index).map(string::to_mutf8);
    let filters = thread.get(modifications).elements::<i32>().iter().enumerate().map(|(index, &modification)| Filter {
        class: text(class_names, index),
        method: text(method_names, index),
        annotation: text(annotations, index),
        modification,
    });
    *FILTERS.write() = filters.collect();
    SUBSCRIBED.call_once(|| {
        class::events::INITIALIZER_DUE.subscribe(|thread, class| {
            update(thread, class);
            Ok(())
        });
    });
    let mut loaded = Vec::new();
    class::for_each_class(|class| loaded.push(class.held(thread)));
    loaded.into_iter().for_each(|class| update(thread, class));
    None
}

/// Makes the class's code agree with the filters.
fn update(thread: &mut Thread, class: &Class) {
    if !class.is_modifiable() || IS_GENERATING.get() {
        return;
    }
    let filters = FILTERS.read();
    let modification = |method: &Method| {
        let is_traceable =
            !method.access.intersects(AccessFlags::NATIVE | AccessFlags::ABSTRACT | AccessFlags::SYNTHETIC);
        let matching = filters.iter().filter(|filter| is_traceable && filter.matches(method));
        matching.fold(0, |bits, filter| bits | filter.modification)
    };
    let modifications = Vec::from_iter(class.methods().iter().map(modification));
    drop(filters);
    if class.is_redefined() || modifications.iter().any(|&bits| bits != 0) {
        IS_GENERATING.set(true);
        service::attempt(thread, "tracing methods", |thread| modify(thread, class, modifications));
        IS_GENERATING.set(false);
    }
}

fn modify(thread: &mut Thread, class: &Class, modifications: Vec<i32>) -> Result<()> {
    let (id, latest) = (classes::id_of(class), event_classes::latest_bytes(thread, class));
    let (original, earlier) = match TABLES.lock().traced.get(&id) {
        Some(traced) => (traced.original.clone(), traced.modifications.clone()),
        None => (latest.clone(), vec![0; modifications.len()]),
    };
    if earlier == modifications {
        return Ok(());
    }
    // The library also hears of the methods that are no longer traced, so that it drops their timings.
    let concerned = Vec::from_iter((0..earlier.len()).filter(|&index| earlier[index] | modifications[index] != 0));
    let methods = Vec::from_iter(concerned.iter().map(|&index| &class.methods()[index]));
    let bits = Vec::from_iter(concerned.iter().map(|&index| modifications[index]));
    let constants = Vec::from_iter(methods.iter().map(|method| classes::method(thread, method)));
    let ids = Vec::from_iter(constants.iter().map(Constant::id));
    TABLES.lock().methods.insert(id, constants);

    let changed = generate(thread, class, &original, &methods, &ids, &bits)?.unwrap_or_else(|| original.clone());
    if changed != latest {
        class::expect_redefinition();
        let replacement = class.check_replacement(thread, changed, None)?;
        class::redefine(thread, vec![replacement])?;
    }
    TABLES.lock().traced.insert(id, TracedClass { original, modifications });
    objects::call(thread, UPCALLS, "publishMethodTimersForClass", "(J)V", &[(id as i64).into()]).map(drop)
}

/// None if the library leaves the class as it is.
fn generate(
    thread: &mut Thread,
    class: &Class,
    original: &[u8],
    methods: &[&Method],
    ids: &[u64],
    modifications: &[i32],
) -> Result<Option<Vec<u8>>> {
    const DESCRIPTOR: &str =
        "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;[B[J[Ljava/lang/String;[Ljava/lang/String;[I)[B";
    let text = class::well_known().string;
    let arguments: [Value; 8] = [
        thread.root_nullable(class.module_object(thread)).into(),
        thread.root_nullable(class.loader().object(thread)).into(),
        string::from_mutf8(thread, class.name())?.into(),
        objects::primitive_array(thread, BasicType::Byte, original)?.into(),
        objects::primitive_array(thread, BasicType::Long, ids)?.into(),
        objects::array_of(thread, text, methods, |thread, method| string::from_mutf8(thread, method.name()))?.into(),
        objects::array_of(thread, text, methods, |thread, it| string::from_mutf8(thread, it.descriptor()))?.into(),
        objects::primitive_array(thread, BasicType::Int, modifications)?.into(),
    ];
    let Some(bytes) = objects::call(thread, UPCALLS, "onMethodTrace", DESCRIPTOR, &arguments)?.object() else {
        return Ok(None);
    };
    // The added code calls into the recorder's module.
    let recorder = class::boot_class(thread, UPCALLS)?.module();
    class.module().add_reads(class::Audience::One(recorder));
    Ok(Some(thread.get(bytes).elements().to_vec()))
}
