//! The numbers that an agent attaches to objects. A tag does not keep its object alive.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hashbrown::{HashSet, HashTable};

use crate::class::Class;
use crate::heap::{Cause, Ref, RootCell, Strength};
use crate::jni::JObject;
use crate::jvmti::events::posting::{Argument, post_to};
use crate::jvmti::events::{Event, control};
use crate::jvmti::interface::{Call, Error, In, Out, Outcome, c_array, environments};
use crate::thread::Thread;

/// The object's identity hash. One that is assigned here leaves alone those that the program's threads assign next.
pub fn hash_of(object: Ref<'_>) -> u32 {
    static ASSIGNED: AtomicU32 = AtomicU32::new(1);
    match object.hash() {
        0 => object.assign_hash((ASSIGNED.fetch_add(1, Relaxed).wrapping_mul(0x9e37_79b9) >> 1).max(1)),
        hash => hash,
    }
}

struct Entry {
    /// The identity hash, which unlike the address stays the same when the object moves.
    hash: u32,
    object: RootCell,
    tag: i64,
}

/// One agent's tags.
#[derive(Default)]
pub struct Tags {
    entries: HashTable<Entry>,
    /// The tags of dead objects, which the agent has yet to be told of.
    freed: Vec<i64>,
}

fn spread(hash: u32) -> u64 {
    u64::from(hash).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

impl Tags {
    /// Zero if the object has no tag.
    pub fn get(&self, object: Ref<'_>) -> i64 {
        let entry = self.entries.find(spread(object.hash()), |entry| entry.object.load() == object.address());
        entry.map_or(0, |entry| entry.tag)
    }

    pub fn of_class(&self, thread: &Thread, object: Ref<'_>) -> i64 {
        self.get(Class::of(object).mirror(thread))
    }

    /// Zero takes the tag away.
    pub fn set(&mut self, object: Ref<'_>, tag: i64) -> Outcome {
        match self.entries.find_entry(spread(object.hash()), |entry| entry.object.load() == object.address()) {
            Ok(found) if tag == 0 => drop(found.remove()),
            Ok(mut found) => found.get_mut().tag = tag,
            Err(_) if tag == 0 => {}
            Err(_) => {
                // The dead make room before the table grows.
                if self.entries.len() == self.entries.capacity() {
                    self.sweep();
                    self.entries.reserve(self.entries.len(), |entry| spread(entry.hash));
                }
                Error::OutOfMemory.unless(RootCell::has_room())?;
                let entry = Entry { hash: hash_of(object), object: RootCell::new(Some(object), Strength::Weak), tag };
                self.entries.insert_unique(spread(entry.hash), entry, |entry| spread(entry.hash));
            }
        }
        Ok(())
    }

    fn sweep(&mut self) {
        let dead = self.entries.extract_if(|entry| entry.object.load() == 0).map(|entry| entry.tag);
        self.freed.extend(dead);
        if !control::is_enabled_globally(Event::ObjectFree) {
            self.freed.clear();
        }
    }
}

/// Sends `ObjectFree` for the tagged objects that have died.
pub fn report_freed(thread: &mut Thread) {
    for env in environments() {
        let mut tags = env.tags.lock();
        tags.sweep();
        let freed = std::mem::take(&mut tags.freed);
        drop(tags);
        freed.into_iter().for_each(|tag| post_to(thread, env, Event::ObjectFree, &[Argument::Word(tag as u64)]));
    }
}

pub fn get(call: &mut Call, object: JObject, tag: Out<i64>) -> Outcome {
    tag.set(call.env.tags.lock().get(call.thread.get(call.object(object)?)))
}

pub fn set(call: &mut Call, object: JObject, tag: i64) -> Outcome {
    call.env.tags.lock().set(call.thread.get(call.object(object)?), tag)
}

pub fn objects_with(
    call: &mut Call,
    wanted_count: i32,
    wanted: In<i64>,
    count: Out<i32>,
    objects: Out<*mut JObject>,
    tags: Out<*mut i64>,
) -> Outcome {
    let wanted = HashSet::<i64>::from_iter(wanted.to_vec(wanted_count)?);
    Error::IllegalArgument.unless(!wanted.contains(&0))?;
    let mut found = Vec::new();
    for entry in call.env.tags.lock().entries.iter().filter(|entry| wanted.contains(&entry.tag)) {
        found.extend(call.thread.load(&entry.object).map(|object| (call.thread.root(object), entry.tag)));
    }
    count.set(found.len() as i32)?;
    objects.set_if_wanted(|| c_array(found.iter().map(|&(object, _)| call.local(object)).collect()))?;
    tags.set_if_wanted(|| c_array(found.iter().map(|&(_, tag)| tag).collect()))
}

/// `ForceGarbageCollection`.
pub fn collect(call: &mut Call) -> Outcome {
    call.thread.collect(Cause::Diagnosis);
    report_freed(call.thread);
    Ok(())
}

pub fn hash_code(call: &mut Call, object: JObject, hash: Out<i32>) -> Outcome {
    hash.set(hash_of(call.thread.get(call.object(object)?)) as i32)
}

pub fn size(call: &mut Call, object: JObject, size: Out<i64>) -> Outcome {
    size.set(call.thread.get(call.object(object)?).size() as i64)
}
