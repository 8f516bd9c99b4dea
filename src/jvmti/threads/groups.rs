//! Thread groups.

use super::{GROUP, listed, records};
use crate::class::string;
use crate::jdk::objects;
use crate::jdk::thread_fields::{GROUP_DAEMON, GROUP_MAX_PRIORITY, GROUP_NAME, GROUP_PARENT, SUBGROUPS};
use crate::jni::JObject;
use crate::jvmti::interface::{Call, Error, Out, Outcome, Text, c_text};
use crate::thread::{Handle, Thread};

const THREAD_GROUP: &str = "java/lang/ThreadGroup";

pub fn top(call: &mut Call, count: Out<i32>, groups: Out<*mut JObject>) -> Outcome {
    let main = crate::jdk::main_thread_group(call.thread);
    let system = call.thread.root_nullable(main.and_then(|main| GROUP_PARENT.get_ref(main)));
    call.give_objects(count, groups, system.as_slice())
}

/// A `jvmtiThreadGroupInfo`.
#[repr(C)]
pub struct Info {
    parent: JObject,
    name: Text,
    max_priority: i32,
    is_daemon: bool,
}

pub fn info(call: &mut Call, group: JObject, info: Out<Info>) -> Outcome {
    let group = call.thread.get(call.instance(group, THREAD_GROUP, Error::InvalidThreadGroup)?);
    info.require()?;
    let name = GROUP_NAME.get_ref(group).map_or(Ok(Text::NULL), |name| c_text(&string::to_mutf8(name)))?;
    let (max_priority, is_daemon) = (GROUP_MAX_PRIORITY.get(group), GROUP_DAEMON.get::<u8>(group) != 0);
    info.set(Info {
        parent: call.local(call.thread.root_nullable(GROUP_PARENT.get_ref(group))),
        name,
        max_priority,
        is_daemon,
    })
}

fn subgroups<'s>(thread: &mut Thread<'s>, group: Handle) -> Outcome<Vec<Handle<'s>>> {
    // Where a group holds its subgroups weakly, it has a method that lists them for the VM.
    let (name, descriptor) = ("subgroupsAsArray", "()[Ljava/lang/ThreadGroup;");
    let array = match objects::declares(thread, THREAD_GROUP, name, descriptor)? {
        true => objects::call(thread, THREAD_GROUP, name, descriptor, &[group.into()])?.object(),
        false => thread.root_nullable(SUBGROUPS.get_ref(thread.get(group))),
    };
    let Some(array) = thread.get_nullable(array) else { return Ok(Vec::new()) };
    Ok((0..array.length() as usize).filter_map(|index| thread.root_nullable(array.element(index))).collect())
}

pub fn children(
    call: &mut Call,
    group: JObject,
    thread_count: Out<i32>,
    threads: Out<*mut JObject>,
    group_count: Out<i32>,
    groups: Out<*mut JObject>,
) -> Outcome {
    let group = call.instance(group, THREAD_GROUP, Error::InvalidThreadGroup)?;
    let (group_count, groups) = (group_count.require()?, groups.require()?);
    let mut members = listed(call.thread);
    members.retain(|&member| {
        let member = call.thread.get(member);
        GROUP.get_ref(member) == Some(call.thread.get(group)) && !records::is_agent_thread(member)
    });
    let subgroups = subgroups(call.thread, group)?;
    call.give_objects(thread_count, threads, &members)?;
    call.give_objects(group_count, groups, &subgroups)
}
