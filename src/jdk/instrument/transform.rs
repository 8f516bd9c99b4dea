//! Passing class files through the agents' transformers: first those that cannot retransform, and then those that can.

use std::sync::atomic::Ordering::Relaxed;

use super::{AGENTS, Agent};
use crate::class::{self, Class, Definition, Loader};
use crate::classfile::BasicType;
use crate::jdk::objects;
use crate::thread::{Handle, Result, Thread, Value};

const TRANSFORM: &str = "(Ljava/lang/Module;Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B";
/// Before there were modules.
const OLD_TRANSFORM: &str =
    "(Ljava/lang/ClassLoader;Ljava/lang/String;Ljava/lang/Class;Ljava/security/ProtectionDomain;[BZ)[B";

/// What transformers are told of a class, besides its bytes.
struct Subject<'a> {
    loader: &'a Loader,
    name: Option<&'a [u8]>,
    redefined: Option<&'a Class>,
    protection_domain: Option<Handle<'a>>,
}

impl Subject<'_> {
    fn named_module<'s>(&self, thread: &Thread<'s>) -> Option<Handle<'s>> {
        thread.root_nullable(self.loader.named_module_of(thread, self.name?))
    }

    /// The new class file, if the transformers made one.
    fn offer(&self, thread: &mut Thread, agent: &Agent, bytes: &[u8], retransforming: bool) -> Result<Option<Vec<u8>>> {
        let instrumentation = thread.root_nullable(thread.load(&agent.instrumentation));
        let instrumentation = thread.non_null(instrumentation)?;
        let arguments: [Value; 7] = [
            self.named_module(thread).into(),
            thread.root_nullable(self.loader.object(thread)).into(),
            objects::optional_string(thread, self.name)?.into(),
            self.redefined.map(|class| objects::mirror(thread, class)).into(),
            self.protection_domain.into(),
            objects::primitive_array(thread, BasicType::Byte, bytes)?.into(),
            retransforming.into(),
        ];
        let takes_module =
            Class::of(thread.get(instrumentation)).declared_method(b"transform", TRANSFORM.as_bytes()).is_some();
        let (descriptor, arguments) =
            if takes_module { (TRANSFORM, &arguments[..]) } else { (OLD_TRANSFORM, &arguments[1..]) };
        let result = class::call_virtual(thread, instrumentation, "transform", descriptor, arguments);
        Ok(result?.object().map(|result| thread.get(result).elements().to_vec()))
    }

    /// One kind of transformer of every agent, in turn. The result is None if none made a class file.
    fn offer_to_all(&self, thread: &mut Thread, bytes: &[u8], retransforming: bool) -> Result<Option<Vec<u8>>> {
        let caller = std::ptr::from_ref(thread.state()).addr();
        let mut changed: Option<Vec<u8>> = None;
        let agents = AGENTS.read().clone();
        for agent in agents {
            let transformers = agent.transformers(retransforming);
            if !transformers.is_used.load(Relaxed) || transformers.callers.lock().contains(&caller) {
                continue;
            }
            transformers.callers.lock().push(caller);
            let bytes = changed.as_deref().unwrap_or(bytes);
            let result = thread.scope(|thread| self.offer(thread, agent, bytes, retransforming));
            transformers.callers.lock().retain(|&other| other != caller);
            changed = result?.or(changed);
        }
        if changed.is_some() {
            let_module_read_agents(thread, self.loader, self.name)?;
        }
        Ok(changed)
    }
}

/// Follows a change that an agent has made to a class. Inserted code usually calls classes of the agent, which a named
/// module would not read.
pub fn let_module_read_agents(thread: &mut Thread, loader: &Loader, class_name: Option<&[u8]>) -> Result<()> {
    thread.scope(|thread| {
        let module = class_name.and_then(|name| loader.named_module_of(thread, name));
        let Some(module) = thread.root_nullable(module) else { return Ok(()) };
        let named = class::Module::of(thread.get(module)).expect("a package's module is defined");
        if !named.note_transformed() {
            let (modules, descriptor) = ("jdk/internal/module/Modules", "(Ljava/lang/Module;)V");
            objects::call(thread, modules, "transformedByAgent", descriptor, &[module.into()])?;
        }
        Ok(())
    })
}

/// Transforms a class that is about to be defined.
pub fn transform_loaded(thread: &mut Thread, loader: &Loader, definition: &mut Definition) -> Result<()> {
    if definition.hidden.is_some() {
        return Ok(());
    }
    let subject =
        Subject { loader, name: definition.name, redefined: None, protection_domain: definition.protection_domain };
    for retransforming in [false, true] {
        if let Some(changed) = subject.offer_to_all(thread, &definition.bytes, retransforming)? {
            definition.transform_to(changed, retransforming);
        }
    }
    Ok(())
}

/// Transforms the class file of a redefinition or a retransformation.
pub fn transform_replacing(
    thread: &mut Thread,
    class: &Class,
    bytes: &[u8],
    retransforming: bool,
) -> Result<Option<Vec<u8>>> {
    let protection_domain = crate::jdk::lang::class::protection_domain(thread, class);
    let subject =
        Subject { loader: class.loader(), name: Some(class.name()), redefined: Some(class), protection_domain };
    subject.offer_to_all(thread, bytes, retransforming)
}
