//! Daemon threads that run Java on the VM's behalf.

use std::io::Write;

use super::lang::thread_objects::{add_to_group, new_thread};
use super::thread_fields::{CONTEXT_LOADER, DAEMON, GROUP, GROUP_PARENT, INHERITED_CONTEXT, PRIORITY};
use crate::class::{Class, string};
use crate::thread::{Exception, Handle, Result, SpawnOptions, Thread};

const SERVICE_PRIORITY: i32 = 9;

/// Runs `body` on a new thread of the system group, which inherits nothing from the caller.
pub fn spawn(thread: &mut Thread, name: &str, body: fn(&mut Thread)) -> Result<()> {
    start(thread, name, body, false, new_thread)
}

/// Like [`spawn`], for a thread that HotSpot has from the start. Programs neither count nor list it, because a test
/// framework takes a thread that appears during a test for a leak. Thread dumps show it.
pub fn spawn_hidden(thread: &mut Thread, name: &str, body: fn(&mut Thread)) -> Result<()> {
    start(thread, name, body, true, new_thread)
}

/// Makes a `java.lang.Thread` of a group and a name.
pub type Constructor = for<'s> fn(&mut Thread<'s>, Option<Handle>, Handle) -> Result<Handle<'s>>;

/// Like [`spawn`], for a caller whose stack may lack the permission to make a thread in the system group.
pub fn spawn_constructed(thread: &mut Thread, name: &str, construct: Constructor, body: fn(&mut Thread)) -> Result<()> {
    start(thread, name, body, false, construct)
}

fn start(
    thread: &mut Thread,
    name: &str,
    body: fn(&mut Thread),
    is_hidden: bool,
    construct: Constructor,
) -> Result<()> {
    let own_group = thread.object().and_then(|current| GROUP.get_ref(current));
    let group = thread.root_nullable(std::iter::successors(own_group, |&group| GROUP_PARENT.get_ref(group)).last());
    let java_name = string::new(thread, name)?;
    let service = construct(thread, group, java_name)?;
    let object = thread.get(service);
    DAEMON.set(object, 1u8);
    PRIORITY.set(object, SERVICE_PRIORITY);
    CONTEXT_LOADER.set_ref(object, None);
    INHERITED_CONTEXT.set_ref(object, None);
    if !is_hidden {
        let group = thread.non_null(group)?;
        add_to_group(thread, group, service)?;
    }
    let options = SpawnOptions { name: name.into(), stack_size: 0, daemon: true, is_hidden };
    let body = move |thread: &mut Thread| {
        if !is_hidden {
            super::events::announce(thread, super::events::ThreadStep::Started);
        }
        body(thread);
    };
    thread.spawn(service, options, body).map_err(|error| {
        thread.throw(Exception::OutOfMemoryError, format!("unable to create the {name} thread: {error}"))
    })
}

/// Runs one job of a service. Its failure is reported, and does not end the service.
pub fn attempt(thread: &mut Thread, job: &str, body: impl FnOnce(&mut Thread) -> Result<()>) {
    thread.scope(|thread| {
        if let Err(thrown) = body(thread) {
            let class = Class::of(thread.get(thread.catch(thrown)));
            // A closed standard error leaves nobody to tell.
            let _ = writeln!(std::io::stderr(), "rjvm: warning: {} while {job}", class.java_name());
        }
    });
}
