//! The class files that `java.lang.invoke` generates: the proxies of lambdas, and the species of bound method handles.
//!
//! The JDK asks for each before it generates it. A class file is kept under a hash of all that its bytes depend on, and
//! is defined, verified and initialised as a new one would be.

use std::borrow::Cow;
use std::sync::OnceLock;

use hashbrown::HashMap;
use parking_lot::Mutex;

use super::encoding::{self, Writer};
use crate::cache::{self, Scope};
use crate::class::{self, Class, Definition, Hidden, Loader, Method, offsets, string};
use crate::classfile::{ClassFile, PoolIndex, Reader};
use crate::jdk::fields::java_fields;
use crate::jdk::instrument;
use crate::jdk::invoke::member_name;
use crate::thread::{Exception, Handle, Result, Thread};

const NAME: &str = "generated";
const SPECIES: &[u8] = b"java/lang/invoke/BoundMethodHandle$Species_";
const PROXY_GENERATOR: &[u8] = b"java/lang/invoke/InnerClassLambdaMetafactory";

java_fields!("java/util/concurrent/atomic/AtomicInteger" { COUNT = "value" });
java_fields!("jdk/internal/util/ClassFileDumper" { IS_DUMPING = "enabled" });

/// The class files of one scope, by key.
struct Shelf {
    scope: Scope,
    /// The most bytes that it holds. All of them are read when the first is needed.
    capacity: usize,
    stored: OnceLock<HashMap<u64, &'static [u8]>>,
    /// What this run has generated or used.
    used: Mutex<Vec<(u64, Cow<'static, [u8]>)>>,
}

/// For the JDK's own lambdas, and the species.
static OF_JDK: Shelf = Shelf::new(Scope::Jdk, 256 << 10);
static OF_PROGRAM: Shelf = Shelf::new(Scope::Program, 2 << 20);

impl Shelf {
    const fn new(scope: Scope, capacity: usize) -> Shelf {
        Shelf { scope, capacity, stored: OnceLock::new(), used: Mutex::new(Vec::new()) }
    }

    /// `None` with an agent, which may change what is generated.
    fn of(loader: &Loader) -> Option<&'static Shelf> {
        let shelf = if loader.is_boot() { &OF_JDK } else { &OF_PROGRAM };
        (cache::is_on(shelf.scope) && !instrument::has_agents()).then_some(shelf)
    }

    fn stored(&self) -> &HashMap<u64, &'static [u8]> {
        self.stored.get_or_init(|| {
            let reader = &mut Reader::new(cache::load(self.scope, NAME).unwrap_or_default().leak());
            let files = encoding::list(reader, |it| Some((u64::from_be_bytes(it.array()?), encoding::bytes(it)?)));
            files.into_iter().flatten().collect()
        })
    }

    fn find(&self, key: u64) -> Option<&'static [u8]> {
        self.stored().get(&key).copied().inspect(|&bytes| self.note(key, bytes.into()))
    }

    fn note(&self, key: u64, bytes: Cow<'static, [u8]>) {
        /// Below the size of any class file that is kept here.
        const SMALLEST_FILE: usize = 256;
        let mut used = self.used.lock();
        if used.len() < self.capacity / SMALLEST_FILE {
            used.push((key, bytes));
        }
    }

    /// Stores the files that this run used, and then as many of the others as fit, if any of those is new.
    fn save(&self) {
        let used = self.used.lock();
        let (mut files, mut room) = (HashMap::new(), self.capacity);
        let older = self.stored.get().into_iter().flatten().map(|(&key, &bytes)| (key, bytes));
        if used.iter().any(|(_, bytes)| matches!(bytes, Cow::Owned(_))) {
            for (key, bytes) in used.iter().map(|(key, bytes)| (*key, &**bytes)).chain(older) {
                if bytes.len() <= room && files.insert(key, bytes).is_none() {
                    room -= bytes.len();
                }
            }
            let mut writer = Writer::default();
            writer.list(&Vec::from_iter(files), |writer, (key, bytes)| {
                writer.0.extend(key.to_be_bytes());
                writer.bytes(bytes);
            });
            cache::store(self.scope, NAME, &writer.0);
        }
    }
}

pub fn save() {
    OF_JDK.save();
    OF_PROGRAM.save();
}

/// Defines the species of this name, if it is one that an earlier run generated.
pub fn find_species(thread: &mut Thread, name: &[u8]) -> Result<Option<&'static Class>> {
    let shelf = name.starts_with(SPECIES).then(|| Shelf::of(Loader::boot())).flatten();
    let Some(bytes) = shelf.and_then(|shelf| shelf.find(cache::content_hash(name))) else {
        return Ok(None);
    };
    let definition = Definition { source: Some("the cache"), ..Definition::new(Some(name), bytes.into()) };
    Loader::boot().define_class(thread, definition).map(Some)
}

/// A proxy that the JDK is about to generate. The addresses are only compared: generating it may fail, and the classes
/// may then be unloaded.
struct Awaited {
    thread: usize,
    caller: u32,
    key: u64,
    /// The class, name and descriptor of the method that it must call.
    target: [Vec<u8>; 3],
}

/// At most one for each thread.
static AWAITED: Mutex<Vec<Awaited>> = Mutex::new(Vec::new());

fn take_awaited(thread: &Thread) -> Option<Awaited> {
    AWAITED.lock().extract_if(.., |awaited| awaited.thread == std::ptr::from_ref(thread.state()).addr()).next()
}

/// A static field of the JDK's generator, if this release has it and it is not null.
fn generator_field<'t>(thread: &'t Thread, name: &str) -> Option<crate::heap::Ref<'t>> {
    let generator = Loader::boot().find_loaded(PROXY_GENERATOR)?;
    generator.mirror(thread).get_ref(generator.field_offset(name)?)
}

fn proxy_key(thread: &Thread, caller: &Class, name: Handle, types: [Handle; 3], target: &Method) -> Option<u64> {
    let is_dumping = generator_field(thread, "dumper").is_some()
        || generator_field(thread, "lambdaProxyClassFileDumper").is_some_and(|it| IS_DUMPING.get::<u8>(it) != 0);
    // The proxy of a serialisable interface has more methods.
    let serializable = Loader::boot().find_loaded(b"java/io/Serializable")?;
    let interface = member_name::return_type(thread.get(types[0]))?;
    if is_dumping || caller.is_hidden() || interface.is_subtype_of(serializable) {
        return None;
    }
    let types = types.map(|method_type| member_name::descriptor_of(thread.get(method_type)));
    let member = (target.class.name(), target.class.access().bits(), target.name(), target.descriptor());
    let name = string::to_mutf8(thread.get(name));
    Some(cache::key((caller.content_hash(), name, types, member, target.access.bits())))
}

/// `LambdaProxyClassArchive.findFromArchive`, which the JDK calls only for plain lambdas, once it has checked them.
pub fn find_proxy(
    thread: &mut Thread,
    caller: &'static Class,
    method_name: Handle,
    factory_type: Handle,
    method_type: Handle,
    implementation: Handle,
    dynamic_type: Handle,
) -> Result<Option<&'static Class>> {
    take_awaited(thread);
    let (Some(shelf), Some(target)) = (Shelf::of(caller.loader()), member_name::method(thread.get(implementation)))
    else {
        return Ok(None);
    };
    let Some(key) = proxy_key(thread, caller, method_name, [factory_type, method_type, dynamic_type], target) else {
        return Ok(None);
    };
    let Some(bytes) = shelf.find(key) else {
        let target = [target.class.name(), target.name(), target.descriptor()].map(<[u8]>::to_vec);
        let thread = std::ptr::from_ref(thread.state()).addr();
        AWAITED.lock().push(Awaited { thread, caller: caller.address(), key, target });
        return Ok(None);
    };

    // Some releases number their proxies, and have just taken this one's number.
    let number = generator_field(thread, "counter").map(|counter| format!("${}", COUNT.get::<i32>(counter)));
    let name = [caller.name(), b"$$Lambda", number.unwrap_or_default().as_bytes()].concat();
    let source = class::is_verbose().then(|| caller.java_name());
    let definition = Definition {
        source: source.as_deref(),
        hidden: Some(Hidden { nestmate_of: Some(caller.nest_host(thread)?), strong: true, ..Hidden::default() }),
        protection_domain: thread.root_nullable(caller.mirror(thread).get_ref(offsets().class_protection_domain)),
        ..Definition::new(Some(&name), bytes.into())
    };
    let defined = caller.loader().define_class(thread, definition);
    let initialized = defined.and_then(|proxy| proxy.initialize(thread).map(|()| Some(proxy)));
    // The generator wraps whatever goes wrong here.
    initialized.map_err(|thrown| {
        let wrapper = String::from_utf8_lossy(Exception::InternalError.class_name());
        crate::jdk::objects::wrap_exception(thread, thrown, &wrapper)
    })
}

/// Whether it has one interface, only a constructor and one method, and a call of exactly that target.
fn is_plain_proxy(file: &ClassFile, [class, name, descriptor]: &[Vec<u8>; 3]) -> bool {
    let pool = file.pool();
    let mut members = (1..pool.count() as u16).filter_map(|index| pool.member_ref(PoolIndex(index)));
    file.interfaces().len() == 1
        && file.methods().len() == 2
        && members.any(|it| it.name == name && it.descriptor == descriptor && pool.class_name(it.class) == Some(class))
}

/// Keeps a class that has just been defined on behalf of `caller`, if it is one that was asked for in vain.
pub fn note_definition(thread: &Thread, caller: Option<&Class>, class: &Class) {
    let Some((file, shelf)) = class.file().zip(Shelf::of(class.loader())) else { return };
    if class.is_boot() && !class.is_hidden() && class.name().starts_with(SPECIES) {
        shelf.note(cache::content_hash(class.name()), file.bytes().to_vec().into());
    } else if let Some(caller) = caller.filter(|_| class.is_hidden())
        && let Some(awaited) = take_awaited(thread)
        && awaited.caller == caller.address()
        && is_plain_proxy(file, &awaited.target)
    {
        shelf.note(awaited.key, file.bytes().to_vec().into());
    }
}
