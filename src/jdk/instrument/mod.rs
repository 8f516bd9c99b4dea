//! Java agents: the native half of `java.lang.instrument`.
//!
//! The JDK's `libinstrument` would do this through JVMTI, as a native agent. The VM binds the natives of
//! `InstrumentationImpl` itself, and so can start from its cache. Their `nativeAgent` is an index into the list of agents.

mod loading;
mod transform;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

pub use loading::{attach, start_all};
use parking_lot::{Mutex, RwLock};
pub use transform::let_module_read_agents;

use super::fields::java_fields;
use super::objects;
use crate::class::{self, Class, Loader, string};
use crate::heap::RootCell;
use crate::jni::{Unused, VmNative, vm_natives};
use crate::thread::{Exception, Handle, Result, Thread, Thrown};

pub const NATIVES: &[VmNative] = vm_natives! {
    "sun/instrument/InstrumentationImpl" {
        "loadAgent0" => loading::start_launcher_agent,
        "jarFile" => jar_file,
        "isModifiableClass0" => |_: &mut Thread, _: Unused, _: Unused, class: &Class| class.is_modifiable(),
        "isRetransformClassesSupported0" => |_: &mut Thread, _: Unused, id| agent(id).can_retransform,
        "setHasTransformers" => |_: &mut Thread, _: Unused, id, has| agent(id).plain.is_used.store(has, Relaxed),
        "setHasRetransformableTransformers" =>
            |_: &mut Thread, _: Unused, id, has| agent(id).retransforming.is_used.store(has, Relaxed),
        "retransformClasses0" => retransform,
        "redefineClasses0" => redefine,
        "getAllLoadedClasses0" => all_classes,
        "getInitiatedClasses0" => initiated_classes,
        "getObjectSize0" => |thread: &mut Thread, _: Unused, _: Unused, object: Handle| thread.get(object).size() as i64,
        "appendToClassLoaderSearch0" => append_to_search,
        "setNativeMethodPrefixes" => set_native_prefixes,
    }
};

java_fields!("java/lang/instrument/ClassDefinition" { CLASS = "mClass", CLASS_FILE = "mClassFile" });

/// One of an agent's two lists of transformers, which Java keeps.
#[derive(Default)]
struct Transformers {
    is_used: AtomicBool,
    native_prefixes: Mutex<Vec<Vec<u8>>>,
    /// The threads that are running one of these transformers. A class that such a thread loads meanwhile is not
    /// offered to the same transformers.
    callers: Mutex<Vec<usize>>,
}

/// A loaded agent. It is never freed.
struct Agent {
    jar: String,
    /// Holds the `InstrumentationImpl`.
    instrumentation: RootCell,
    can_retransform: bool,
    plain: Transformers,
    retransforming: Transformers,
}

impl Agent {
    fn transformers(&self, retransforming: bool) -> &Transformers {
        if retransforming { &self.retransforming } else { &self.plain }
    }
}

/// In the order in which they were loaded.
static AGENTS: RwLock<Vec<&'static Agent>> = RwLock::new(Vec::new());

fn agent(id: i64) -> &'static Agent {
    AGENTS.read()[id as usize]
}

/// What agents put before the names of the native methods that they wrap, in the order in which they transform.
fn native_prefixes() -> Vec<Vec<u8>> {
    let agents = AGENTS.read();
    let lists = agents.iter().map(|agent| &agent.plain).chain(agents.iter().map(|agent| &agent.retransforming));
    lists.flat_map(|list| list.native_prefixes.lock().clone()).collect()
}

fn set_native_prefixes(thread: &mut Thread, _: Unused, id: i64, prefixes: Handle, retransforming: bool) {
    let prefixes = thread.get(prefixes);
    let texts = (0..prefixes.length() as usize).filter_map(|index| prefixes.element(index)).map(string::to_mutf8);
    *agent(id).transformers(retransforming).native_prefixes.lock() = texts.filter(|text| !text.is_empty()).collect();
    // Of two agents that race, the one that publishes last must also have read last.
    static PUBLISHING: Mutex<()> = Mutex::new(());
    let _turn = PUBLISHING.lock();
    crate::jni::set_native_prefixes(crate::jni::AgentKind::Java, native_prefixes());
}

fn elements<'s>(thread: &mut Thread<'s>, array: Handle) -> Result<Vec<Handle<'s>>> {
    let length = thread.get(array).length() as usize;
    let element = |index| {
        let element = thread.root_nullable(thread.get(array).element(index));
        thread.non_null(element)
    };
    (0..length).map(element).collect()
}

fn modifiable<'s>(thread: &mut Thread<'s>, mirror: Handle<'s>) -> Result<&'s Class> {
    let class = Class::from_mirror(thread.get(mirror)).held(thread);
    if class.is_modifiable() {
        return Ok(class);
    }
    Err(throw_named(thread, "java/lang/instrument/UnmodifiableClassException", &class.java_name()))
}

fn throw_named(thread: &mut Thread, class: &str, message: &str) -> Thrown {
    let made = string::new(thread, message)
        .and_then(|message| objects::construct(thread, class, "(Ljava/lang/String;)V", &[message.into()]));
    made.map_or_else(|thrown| thrown, |exception| thread.throw_object(thread.get(exception)))
}

fn retransform(thread: &mut Thread, _: Unused, _: Unused, mirrors: Handle) -> Result<()> {
    let mirrors = elements(thread, mirrors)?;
    let classes = mirrors.into_iter().map(|mirror| modifiable(thread, mirror)).collect::<Result<Vec<_>>>()?;
    let replacements = classes.into_iter().map(|class| class.replacement(thread, None));
    let replacements = replacements.collect::<Result<_>>()?;
    class::redefine(thread, replacements)
}

fn redefine(thread: &mut Thread, _: Unused, _: Unused, definitions: Handle) -> Result<()> {
    let mut wanted = Vec::new();
    for definition in elements(thread, definitions)? {
        let [mirror, bytes] = [&CLASS, &CLASS_FILE].map(|it| thread.root_nullable(it.get_ref(thread.get(definition))));
        let (mirror, bytes) = (thread.non_null(mirror)?, thread.non_null(bytes)?);
        wanted.push((modifiable(thread, mirror)?, thread.get(bytes).elements::<u8>().to_vec()));
    }
    let replacements = wanted.into_iter().map(|(class, bytes)| class.replacement(thread, Some(bytes)));
    let replacements = replacements.collect::<Result<_>>()?;
    class::redefine(thread, replacements)
}

fn mirrors<'s>(thread: &mut Thread<'s>, is_wanted: impl Fn(&Class) -> bool) -> Result<Handle<'s>> {
    let mut mirrors = Vec::new();
    class::for_each_class(|class| {
        if !class.is_primitive() && is_wanted(class) {
            mirrors.push(Some(objects::mirror(thread, class)));
        }
    });
    objects::object_array(thread, class::well_known().class, &mirrors)
}

fn all_classes<'s>(thread: &mut Thread<'s>, _: Unused, _: Unused) -> Result<Handle<'s>> {
    mirrors(thread, |_| true)
}

fn initiated_classes<'s>(thread: &mut Thread<'s>, _: Unused, _: Unused, loader: Option<Handle>) -> Result<Handle<'s>> {
    let loader = Loader::of_handle(thread, loader);
    mirrors(thread, |class| {
        let element = class.element_class();
        element.is_primitive() || loader.find_loaded(element.name()).is_some_and(|found| found == element)
    })
}

fn append_to_search(thread: &mut Thread, _: Unused, _: Unused, jar: Handle, is_boot: bool) -> Result<()> {
    if !is_boot {
        return append_to_class_path(thread, jar);
    }
    let path = string::to_string(thread.get(jar));
    let appended = class::boot_class_path().append(Path::new(&path));
    appended.map_err(|error| thread.throw(Exception::IllegalArgumentException, error.to_string()))
}

pub fn append_to_class_path(thread: &mut Thread, jar: Handle) -> Result<()> {
    const APPEND: &str = "appendToClassPathForInstrumentation";
    const DESCRIPTOR: &str = "(Ljava/lang/String;)V";
    let loader =
        objects::call(thread, "java/lang/ClassLoader", "getSystemClassLoader", "()Ljava/lang/ClassLoader;", &[]);
    let loader = thread.non_null(loader?.object())?;
    let class = Class::of(thread.get(loader));
    if class.lookup_method(APPEND.as_bytes(), DESCRIPTOR.as_bytes()).is_none() {
        let message = format!("the system class loader, a {class}, has no method {APPEND}");
        return Err(thread.throw(Exception::UnsupportedOperationException, message));
    }
    class::call_virtual(thread, loader, APPEND, DESCRIPTOR, &[jar.into()]).map(drop)
}

fn jar_file<'s>(thread: &mut Thread<'s>, _: Unused, id: i64) -> Result<Handle<'s>> {
    string::new(thread, &agent(id).jar)
}
