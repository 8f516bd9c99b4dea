//! Constants: the threads, classes, stack traces and names that events refer to by number.
//!
//! A constant is encoded when it is made, and never changes. It holds the constants that it refers to, and nothing of
//! the VM, so it can be written after its thread has ended or its class has been unloaded. Readers carry constants over
//! from one chunk to the next, so a number is never given to two different things of one type.

use std::sync::Arc;

use hashbrown::HashMap;

use super::encoding::{Encoder, Value};
use super::schema::Type;

/// The numbers of a constant's type, and of the constant within that.
pub type Key = (u64, u64);

#[derive(Clone)]
pub struct Constant(Arc<Entry>);

struct Entry {
    key: Key,
    bytes: Box<[u8]>,
    parts: Box<[Constant]>,
}

impl Constant {
    pub fn new(of: &Type, id: u64, values: &[(&str, Value)]) -> Constant {
        Constant::encode(of, values, |_| id)
    }

    /// A constant that is nothing but its values, such as a name. Its number is their hash.
    pub fn by_content(of: &Type, values: &[(&str, Value)]) -> Constant {
        Constant::encode(of, values, |bytes| (xxhash_rust::xxh3::xxh3_64(bytes) >> 1).max(1))
    }

    fn encode(of: &Type, values: &[(&str, Value)], id: impl FnOnce(&[u8]) -> u64) -> Constant {
        let mut encoder = Encoder::default();
        encoder.record(of, values);
        let Encoder { bytes, constants: mut parts } = encoder;
        parts.sort_unstable_by_key(Constant::key);
        parts.dedup_by_key(|part| part.key());
        Constant(Arc::new(Entry { key: (of.id, id(&bytes)), bytes: bytes.into(), parts: parts.into() }))
    }

    pub fn id(&self) -> u64 {
        self.0.key.1
    }

    pub fn key(&self) -> Key {
        self.0.key
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0.bytes
    }

    /// The constants that this one refers to.
    pub fn parts(&self) -> &[Constant] {
        &self.0.parts
    }
}

/// A set of constants.
#[derive(Default)]
pub struct Constants {
    by_key: HashMap<Key, Constant>,
    size: usize,
}

impl Constants {
    /// Adds a constant unless an equal one is there, and returns the one that is there now.
    pub fn add(&mut self, constant: &Constant) -> &Constant {
        self.by_key.entry(constant.key()).or_insert_with(|| {
            self.size += size_of::<Entry>() + constant.bytes().len() + size_of_val(constant.parts());
            constant.clone()
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = &Constant> {
        self.by_key.values()
    }

    /// Roughly the bytes that they take, without those that they refer to.
    pub fn size(&self) -> usize {
        self.size
    }
}
