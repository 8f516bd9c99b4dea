//! Writes class files for tests, exactly as told, right or wrong.

use super::pool::tag;
use super::{AccessFlags, ClassFile, FormatError, MemberKind, ParseOptions};

pub const FULL_CHECKS: ParseOptions<'static> =
    ParseOptions { trusted: false, newest_major: 69, preview: false, name: None };

/// Big-endian 16-bit words.
pub fn words(values: &[u16]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_be_bytes()).collect()
}

/// A count and then the items.
pub fn table(items: &[Vec<u8>]) -> Vec<u8> {
    [words(&[items.len() as u16]), items.concat()].concat()
}

#[derive(Clone, Default)]
pub struct ClassBuilder {
    pub minor: u16,
    pub major: u16,
    pub access: AccessFlags,
    pub this_class: u16,
    pub super_class: u16,
    pub interfaces: Vec<Vec<u8>>,
    pub attributes: Vec<Vec<u8>>,
    /// From index 1 on; the slot after a long or double is empty.
    pool: Vec<Vec<u8>>,
    fields: Vec<Vec<u8>>,
    methods: Vec<Vec<u8>>,
}

impl ClassBuilder {
    pub fn new(major: u16, name: &str, super_name: &str) -> Self {
        let mut builder = ClassBuilder { major, access: AccessFlags::PUBLIC, ..Default::default() };
        builder.this_class = builder.class(name);
        builder.super_class = builder.class(super_name);
        builder
    }

    pub fn constant(&mut self, tag: u8, body: &[u8]) -> u16 {
        let entry = [&[tag], body].concat();
        let position = self.pool.iter().position(|known| *known == entry).unwrap_or(self.pool.len());
        if position == self.pool.len() {
            self.pool.push(entry);
            self.pool.extend(matches!(tag, tag::LONG | tag::DOUBLE).then(Vec::new));
        }
        position as u16 + 1
    }

    pub fn utf8(&mut self, text: impl AsRef<[u8]>) -> u16 {
        self.constant(tag::UTF8, &[&words(&[text.as_ref().len() as u16]), text.as_ref()].concat())
    }

    pub fn class(&mut self, name: &str) -> u16 {
        let name = self.utf8(name);
        self.constant(tag::CLASS, &words(&[name]))
    }

    pub fn string(&mut self, text: &str) -> u16 {
        let text = self.utf8(text);
        self.constant(tag::STRING, &words(&[text]))
    }

    pub fn name_and_type(&mut self, name: &str, descriptor: &str) -> u16 {
        let body = words(&[self.utf8(name), self.utf8(descriptor)]);
        self.constant(tag::NAME_AND_TYPE, &body)
    }

    pub fn member(&mut self, kind: MemberKind, class: &str, name: &str, descriptor: &str) -> u16 {
        let body = words(&[self.class(class), self.name_and_type(name, descriptor)]);
        let tag = match kind {
            MemberKind::Field => tag::FIELD,
            MemberKind::Method => tag::METHOD,
            MemberKind::InterfaceMethod => tag::INTERFACE_METHOD,
        };
        self.constant(tag, &body)
    }

    pub fn attribute(&mut self, name: &str, body: &[u8]) -> Vec<u8> {
        [&words(&[self.utf8(name)]), &(body.len() as u32).to_be_bytes()[..], body].concat()
    }

    /// A Code attribute; `limits` are `max_stack` and `max_locals`.
    pub fn code(&mut self, limits: [u16; 2], bytecode: &[u8], handlers: &[Vec<u8>], attributes: &[Vec<u8>]) -> Vec<u8> {
        let length = (bytecode.len() as u32).to_be_bytes();
        self.attribute("Code", &[&words(&limits), &length[..], bytecode, &table(handlers), &table(attributes)].concat())
    }

    pub fn field(&mut self, access: AccessFlags, name: &str, descriptor: &str, attributes: &[Vec<u8>]) {
        let header = words(&[access.bits(), self.utf8(name), self.utf8(descriptor)]);
        self.fields.push([header, table(attributes)].concat());
    }

    pub fn method(&mut self, access: AccessFlags, name: &str, descriptor: &str, attributes: &[Vec<u8>]) {
        let header = words(&[access.bits(), self.utf8(name), self.utf8(descriptor)]);
        self.methods.push([header, table(attributes)].concat());
    }

    pub fn bytes(&self) -> Vec<u8> {
        let header = words(&[0xcafe, 0xbabe, self.minor, self.major, self.pool.len() as u16 + 1]);
        let names = words(&[self.access.bits(), self.this_class, self.super_class]);
        let tables = [&self.interfaces, &self.fields, &self.methods, &self.attributes].map(|items| table(items));
        [header, self.pool.concat(), names, tables.concat()].concat()
    }

    pub fn parse(&self) -> Result<ClassFile, FormatError> {
        ClassFile::parse(self.bytes().into(), FULL_CHECKS)
    }
}
