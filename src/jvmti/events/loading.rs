//! The events of loading classes and binding their native methods.

use std::ffi::{CString, c_void};

use super::Event;
use super::posting::{Argument, post, post_to};
use crate::class::{self, Class, Definition, Loader, Method};
use crate::jni;
use crate::jvmti::interface::arguments::Allocated;
use crate::jvmti::interface::phase::{self, Phase};
use crate::jvmti::interface::{Capabilities, environments};
use crate::release::{self, Feature};
use crate::thread::{Handle, Result, Thread};

pub fn listen_to_classes() {
    class::events::CLASS_PUBLISHED.subscribe(|thread, class| announce(thread, Event::ClassLoad, class));
    class::events::CLASS_LINKED.subscribe(|thread, class| announce(thread, Event::ClassPrepare, class));
}

fn announce(thread: &mut Thread, event: Event, class: &Class) {
    if class.file().is_some() {
        post(thread, event, &[Argument::Jni, Argument::Thread, Argument::Class(class)]);
    }
}

pub fn listen_to_class_files() {
    class::events::CLASS_FILE_LOADED.subscribe(transform_loaded);
    class::events::CLASS_FILE_REPLACING.subscribe(transform_replacing);
}

/// What the hook is told of a class, besides its bytes.
struct Subject<'a> {
    loader: &'a Loader,
    name: Option<&'a [u8]>,
    redefined: Option<&'a Class>,
    protection_domain: Option<Handle<'a>>,
}

impl Subject<'_> {
    /// Offers a class file to the agents that can retransform, or to the others. None if none made another.
    fn offer(&self, thread: &mut Thread, bytes: &[u8], retransforming: bool) -> Option<Vec<u8>> {
        let name = self.name.and_then(|name| CString::new(name).ok());
        let mut changed: Option<Vec<u8>> = None;
        for env in environments().filter(|env| env.has(Capabilities::RETRANSFORM) == retransforming) {
            // Before there were modules, the hook was called for the JDK's first classes too.
            let wants_first = env.has(Capabilities::EARLY_CLASS_HOOK_EVENTS | Capabilities::ALL_CLASS_HOOK_EVENTS);
            if phase::seen_by(env) == Phase::Primordial && release::has(Feature::Modules) && !wants_first {
                continue;
            }
            let (current, mut new_length, mut new_bytes) = (changed.as_deref().unwrap_or(bytes), 0i32, Allocated::NULL);
            thread.scope(|thread| {
                let arguments = [
                    Argument::Jni,
                    self.redefined.map_or(Argument::Word(0), Argument::Class),
                    Argument::object(thread.root_nullable(self.loader.object(thread))),
                    Argument::pointer(name.as_ref().map_or(std::ptr::null(), |name| name.as_ptr())),
                    Argument::object(self.protection_domain),
                    Argument::Word(current.len() as u64),
                    Argument::pointer(current.as_ptr()),
                    Argument::pointer(&raw mut new_length),
                    Argument::pointer(&raw mut new_bytes),
                ];
                post_to(thread, env, Event::ClassFileLoadHook, &arguments);
            });
            changed = new_bytes.take(new_length).or(changed);
        }
        changed
    }
}

fn transform_loaded(thread: &mut Thread, loader: &Loader, definition: &mut Definition) -> Result<()> {
    let subject =
        Subject { loader, name: definition.name, redefined: None, protection_domain: definition.protection_domain };
    for retransforming in [false, true] {
        if definition.hidden.is_none()
            && let Some(changed) = subject.offer(thread, &definition.bytes, retransforming)
        {
            definition.transform_to(changed, retransforming);
            crate::jdk::let_module_read_agents(thread, loader, subject.name)?;
        }
    }
    Ok(())
}

fn transform_replacing(
    thread: &mut Thread,
    class: &Class,
    bytes: &[u8],
    retransforming: bool,
) -> Result<Option<Vec<u8>>> {
    let domain = class.mirror(thread).get_ref(class::offsets().class_protection_domain);
    let (loader, name, protection_domain) = (class.loader(), Some(class.name()), thread.root_nullable(domain));
    let changed =
        Subject { loader, name, redefined: Some(class), protection_domain }.offer(thread, bytes, retransforming);
    if changed.is_some() {
        crate::jdk::let_module_read_agents(thread, loader, name)?;
    }
    Ok(changed)
}

pub fn listen_to_bindings() {
    jni::events::NATIVE_BINDING.subscribe(offer_binding);
}

fn offer_binding(thread: &mut Thread, method: &Method, mut function: *const c_void) -> *const c_void {
    for env in environments() {
        let (id, current, replacement) = (jni::method_id(method), Argument::pointer(function), &raw mut function);
        let arguments =
            [Argument::Jni, Argument::Thread, Argument::Word(id as u64), current, Argument::pointer(replacement)];
        post_to(thread, env, Event::NativeMethodBind, &arguments);
    }
    function
}
