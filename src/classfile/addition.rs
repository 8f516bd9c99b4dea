//! Adds a static method without branches to a class file.

use super::new_constants::NewConstants;
use super::pool::tag;
use super::{AccessFlags, BasicType, ClassFile, ParseOptions, PoolIndex, Writer};

const ICONST_0: u8 = 0x03;
const LDC_W: u8 = 0x13;
const ILOAD: u8 = 0x15;
const ISTORE: u8 = 0x36;
const DUP: u8 = 0x59;
const DUP2: u8 = 0x5c;
const ISHL: u8 = 0x78;
const ARETURN: u8 = 0xb0;
const INVOKESPECIAL: u8 = 0xb7;
const INVOKESTATIC: u8 = 0xb8;
const NEW: u8 = 0xbb;
const NEWARRAY: u8 = 0xbc;
/// The operand of `newarray` for a `byte[]`.
const T_BYTE: u8 = 8;

/// A method that is being written, with the constants that it needs. It returns a reference.
pub struct Addition<'a> {
    file: &'a ClassFile,
    constants: NewConstants,
    code: Writer,
    /// Set once something does not fit the format.
    is_too_large: bool,
}

impl ClassFile {
    /// A final class without members, to be defined under another name.
    pub fn empty() -> ClassFile {
        const BYTES: &[u8] = b"\xca\xfe\xba\xbe\0\0\0\x34\0\x05\x01\0\x05Empty\x07\0\x01\x01\0\x10java/lang/Object\
            \x07\0\x03\x10\x30\0\x02\0\x04\0\0\0\0\0\0\0\0";
        let options = ParseOptions { trusted: true, newest_major: u16::MAX, preview: false, name: None };
        ClassFile::parse(BYTES.into(), options).expect("the constant is a class file")
    }
}

impl<'a> Addition<'a> {
    pub fn to(file: &'a ClassFile) -> Self {
        Addition { file, constants: NewConstants::for_file(file), code: Writer::default(), is_too_large: false }
    }

    pub fn class(&mut self, name: &[u8]) -> PoolIndex {
        let name = self.constants.utf8(name);
        PoolIndex(self.constants.add(tag::CLASS, &[name]))
    }

    fn with_index(&mut self, opcode: u8, index: u16) {
        self.code.u8(opcode);
        self.code.u16(index);
    }

    fn invoke(&mut self, opcode: u8, class: PoolIndex, name: &[u8], descriptor: &[u8]) {
        let texts = [self.constants.utf8(name), self.constants.utf8(descriptor)];
        let signature = self.constants.add(tag::NAME_AND_TYPE, &texts);
        let method = self.constants.add(tag::METHOD, &[class.0, signature]);
        self.with_index(opcode, method);
    }

    pub fn invoke_static(&mut self, class: PoolIndex, name: &[u8], descriptor: &[u8]) {
        self.invoke(INVOKESTATIC, class, name, descriptor);
    }

    /// Pushes a new instance of the class itself, twice.
    pub fn begin_instance(&mut self) {
        self.with_index(NEW, self.file.this_class().0);
        self.code.u8(DUP);
    }

    pub fn invoke_constructor(&mut self, descriptor: &[u8]) {
        self.invoke(INVOKESPECIAL, self.file.this_class(), b"<init>", descriptor);
    }

    pub fn push_string(&mut self, text: &[u8]) {
        let text = self.constants.utf8(text);
        let string = self.constants.add(tag::STRING, &[text]);
        self.with_index(LDC_W, string);
    }

    pub fn push_zero(&mut self) {
        self.code.u8(ICONST_0);
    }

    pub fn shift_int_left(&mut self) {
        self.code.u8(ISHL);
    }

    pub fn new_byte_array(&mut self) {
        self.code.u8(NEWARRAY);
        self.code.u8(T_BYTE);
    }

    pub fn duplicate(&mut self) {
        self.code.u8(DUP);
    }

    pub fn duplicate_long(&mut self) {
        self.code.u8(DUP2);
    }

    fn access_local(&mut self, first_opcode: u8, basic_type: BasicType, slot: usize) {
        let kinds = [BasicType::Int, BasicType::Long, BasicType::Float, BasicType::Double, BasicType::Reference];
        self.is_too_large |= slot > u8::MAX.into();
        self.code.u8(first_opcode + kinds.iter().position(|&kind| kind == basic_type).unwrap_or(0) as u8);
        self.code.u8(slot as u8);
    }

    pub fn load(&mut self, basic_type: BasicType, slot: usize) {
        self.access_local(ILOAD, basic_type, slot);
    }

    pub fn store(&mut self, basic_type: BasicType, slot: usize) {
        self.access_local(ISTORE, basic_type, slot);
    }

    /// The new class file, in which the method comes last. Its stack and its locals each take at most `slots`.
    pub fn finish(mut self, name: &[u8], descriptor: &[u8], slots: usize) -> Option<Vec<u8>> {
        self.code.u8(ARETURN);
        let access = AccessFlags::PRIVATE | AccessFlags::STATIC | AccessFlags::SYNTHETIC;
        let header = [
            access.bits(),
            self.constants.utf8(name),
            self.constants.utf8(descriptor),
            1,
            self.constants.utf8(b"Code"),
        ];
        let slots = u16::try_from(slots).ok()?;
        let mut code = Writer::default();
        code.u16(slots);
        code.u16(slots);
        code.bytes(&self.code.0);
        // Neither handlers nor attributes.
        code.u32(0);

        let (bytes, attributes) = (self.file.bytes(), self.file.layout.attributes as usize);
        // Three words start a member.
        let methods = self.file.methods().next().map_or(attributes, |first| first.member.attributes as usize - 6);
        let mut writer = self.constants.start_of(self.file, methods - 2)?;
        writer.u16((self.file.methods().len() + 1).try_into().ok()?);
        writer.0.extend_from_slice(&bytes[methods..attributes]);
        header.into_iter().for_each(|word| writer.u16(word));
        writer.bytes(&code.0);
        writer.0.extend_from_slice(&bytes[attributes..]);
        (!self.is_too_large).then_some(writer.0)
    }
}
