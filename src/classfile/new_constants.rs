//! Constants that are appended to the pool of a class file.

use super::pool::tag;
use super::{ClassFile, Writer};

#[derive(Default)]
pub(super) struct NewConstants {
    bytes: Writer,
    /// With those that the file has.
    pool_count: usize,
    has_overlong_text: bool,
}

impl NewConstants {
    pub fn for_file(file: &ClassFile) -> Self {
        NewConstants { pool_count: file.pool().count(), ..Self::default() }
    }

    /// Gives the new constant's index.
    pub fn add(&mut self, tag: u8, operands: &[u16]) -> u16 {
        self.bytes.u8(tag);
        operands.iter().for_each(|&operand| self.bytes.u16(operand));
        self.pool_count += 1;
        (self.pool_count - 1) as u16
    }

    pub fn utf8(&mut self, text: impl AsRef<[u8]>) -> u16 {
        let text = text.as_ref();
        self.has_overlong_text |= text.len() > u16::MAX.into();
        let index = self.add(tag::UTF8, &[text.len() as u16]);
        self.bytes.0.extend_from_slice(text);
        index
    }

    /// The first `length` bytes of the file, with the constants put in. None if they do not fit the format.
    pub fn start_of(&self, file: &ClassFile, length: usize) -> Option<Writer> {
        // The flags and two class indices lie between the pool and the interfaces.
        let (bytes, pool_end) = (file.bytes(), file.layout.interfaces as usize - 6);
        let mut writer = Writer(bytes[..8].to_vec());
        writer.u16(self.pool_count.try_into().ok()?);
        writer.0.extend([&bytes[10..pool_end], &self.bytes.0, &bytes[pool_end..length]].concat());
        (!self.has_overlong_text).then_some(writer)
    }
}
