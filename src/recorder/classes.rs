//! The constants for classes and methods, and for the packages, modules and loaders that they belong to.

use std::sync::LazyLock;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::constants::{Constant, Constants};
use super::encoding::fields;
use super::schema;
use crate::class::{self, Class, Loader, Method, string};
use crate::classfile::{descriptor, mutf8};
use crate::jdk::backtrace;
use crate::jdk::fields::java_fields;
use crate::thread::Thread;

java_fields!("java/lang/ClassLoader" { LOADER_NAME = "name" });

/// The class library takes a type with a low number for one of the VM's.
const FIRST_CLASS_ID: u64 = 1000;
/// A method's number is that of its class, followed by this many bits. The class library relies on that.
const METHOD_BITS: u32 = 16;
/// A loader refers to its class, and that to its loader. A longer chain than this is cut, as it is followed by recursion.
const LONGEST_LOADER_CHAIN: usize = 16;

struct KnownClass {
    id: u64,
    constant: Option<Constant>,
    methods: HashMap<u64, Constant>,
}

#[derive(Default)]
struct Table {
    /// By the address of the class, until it is unloaded.
    classes: HashMap<u32, KnownClass>,
    count: u64,
    /// The loaders, modules and packages, so that each is in memory only once.
    shared: Constants,
}

static TABLE: LazyLock<Mutex<Table>> = LazyLock::new(|| {
    class::events::CLASS_UNLOADED.subscribe(forget);
    Mutex::default()
});
static UNLOADED_EVENT_CLASSES: AtomicU64 = AtomicU64::new(0);

fn forget(class: &Class) {
    let mut table = TABLE.lock();
    if let Some(known) = table.classes.remove(&class.address()) {
        table.shared = Constants::default();
        drop(table);
        UNLOADED_EVENT_CLASSES.fetch_add(class.is_event().into(), Relaxed);
        super::method_tracing::forget(known.id);
        known.constant.inspect(super::sources::classes::record_unloading);
    }
}

/// How many of the event classes that had a number have been unloaded.
pub fn unloaded_event_classes() -> u64 {
    UNLOADED_EVENT_CLASSES.load(Relaxed)
}

/// A number that no other class ever has. For an event class it is also that of its type.
pub fn id_of(class: &Class) -> u64 {
    TABLE.lock().known(class).id
}

pub fn class(thread: &Thread, class: &Class) -> Constant {
    TABLE.lock().class(thread, class, 0)
}

pub fn method(thread: &Thread, method: &Method) -> Constant {
    TABLE.lock().method(thread, method)
}

pub fn loader(thread: &Thread, loader: &Loader) -> Constant {
    TABLE.lock().loader(thread, loader, 0)
}

/// The constant for the loader of the class with this constant.
pub fn loader_in(class: &Constant) -> Option<Constant> {
    let loader_type = schema::required("jdk.types.ClassLoader").id;
    class.parts().iter().find(|part| part.key().0 == loader_type).cloned()
}

impl Table {
    fn known(&mut self, class: &Class) -> &mut KnownClass {
        self.classes.entry(class.address()).or_insert_with(|| {
            self.count += 1;
            KnownClass { id: FIRST_CLASS_ID + self.count, constant: None, methods: HashMap::new() }
        })
    }

    /// `depth` counts the loaders through which the class was reached.
    fn class(&mut self, thread: &Thread, class: &Class, depth: usize) -> Constant {
        if let Some(constant) = &self.known(class).constant {
            return constant.clone();
        }
        let loader = self.loader(thread, class.loader(), depth);
        let values = fields![
            "package" => self.package(class.element_class(), &loader),
            "classLoader" => loader,
            "name" => mutf8::to_string(class.name()),
            "modifiers" => class.modifiers().bits(),
            "hidden" => class.is_hidden(),
        ];
        let known = self.known(class);
        known.constant.insert(Constant::new(schema::required("java.lang.Class"), known.id, &values)).clone()
    }

    fn loader(&mut self, thread: &Thread, loader: &Loader, depth: usize) -> Constant {
        let values = match loader.object(thread) {
            None => fields!["name" => "bootstrap"],
            Some(object) => fields![
                "type" => (depth < LONGEST_LOADER_CHAIN).then(|| self.class(thread, Class::of(object), depth + 1)),
                "name" => LOADER_NAME.get_ref(object).map(string::to_string),
            ],
        };
        let constant = Constant::new(schema::required("jdk.types.ClassLoader"), loader.number(thread) + 1, &values);
        self.shared.add(&constant).clone()
    }

    /// None for the unnamed package.
    fn package(&mut self, class: &Class, loader: &Constant) -> Option<Constant> {
        let name = Some(descriptor::package_name(class.name())).filter(|name| !name.is_empty())?;
        let module = class.module();
        let values = fields![
            "name" => module.name(),
            "version" => module.version(),
            "location" => module.location(),
            "classLoader" => loader.clone(),
        ];
        let module = self.shared.add(&Constant::by_content(schema::required("jdk.types.Module"), &values)).clone();
        let values =
            fields!["name" => mutf8::to_string(name), "module" => module, "exported" => class.is_in_exported_package()];
        Some(self.shared.add(&Constant::by_content(schema::required("jdk.types.Package"), &values)).clone())
    }

    fn method(&mut self, thread: &Thread, method: &Method) -> Constant {
        let method = method.declaration();
        let known = self.known(method.class());
        // A method that the VM has made has no slot, and no number within its class can stand for it.
        let id = method.slot().map(|slot| known.id << METHOD_BITS | slot as u64);
        if let Some(constant) = id.and_then(|id| known.methods.get(&id)) {
            return constant.clone();
        }
        let values = fields![
            "type" => self.class(thread, method.class(), 0),
            "name" => mutf8::to_string(method.name()),
            "descriptor" => mutf8::to_string(method.descriptor()),
            "modifiers" => method.access.bits(),
            "hidden" => backtrace::is_hidden(method),
        ];
        let method_type = schema::required("jdk.types.Method");
        let Some(id) = id else { return Constant::by_content(method_type, &values) };
        self.known(method.class()).methods.entry(id).or_insert(Constant::new(method_type, id, &values)).clone()
    }
}
