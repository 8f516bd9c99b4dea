//! Adds fields and trivial methods to a class file, and lets subclasses override its methods.

use super::new_constants::NewConstants;
use super::pool::tag;
use super::{AccessFlags, ClassFile, MethodInfo, Writer, descriptor};

const ICONST_0: u8 = 0x03;
const IRETURN: u8 = 0xac;
const RETURN: u8 = 0xb1;
const NEW: u8 = 0xbb;
const DUP: u8 = 0x59;
const LDC_W: u8 = 0x13;
const INVOKESPECIAL: u8 = 0xb7;
const ATHROW: u8 = 0xbf;
/// A member starts with its flags, name and descriptor. Its attributes follow.
const MEMBER_HEADER: usize = 6;

/// The members that are being added to a class file, with the constants that they need.
pub struct Extension<'a> {
    file: &'a ClassFile,
    constants: NewConstants,
    fields: Vec<Writer>,
    methods: Vec<Writer>,
}

impl<'a> Extension<'a> {
    /// `file` is as it was parsed: its methods have not been moved.
    pub fn of(file: &'a ClassFile) -> Self {
        Extension { file, constants: NewConstants::for_file(file), fields: Vec::new(), methods: Vec::new() }
    }

    fn member(&mut self, access: AccessFlags, name: impl AsRef<[u8]>, descriptor: impl AsRef<[u8]>) -> Writer {
        let mut member = Writer::default();
        member.u16(access.bits());
        member.u16(self.constants.utf8(name));
        member.u16(self.constants.utf8(descriptor));
        member
    }

    pub fn add_field(&mut self, access: AccessFlags, name: &'static str, descriptor: &'static str) {
        let mut field = self.member(access, name, descriptor);
        let attribute_count = 0;
        field.u16(attribute_count);
        self.fields.push(field);
    }

    /// Adds an instance method that does nothing. Its descriptor is `()V`, or else `()Z` and it returns false.
    pub fn add_idle_method(&mut self, access: AccessFlags, name: &'static str, descriptor: &'static str) {
        let method = self.member(access, name, descriptor);
        self.add_method(method, 1, if descriptor == "()V" { &[RETURN] } else { &[ICONST_0, IRETURN] });
    }

    /// Adds a method like `model`, which is of another file. It throws a `NoSuchMethodError` with this message.
    pub fn add_missing_method(&mut self, model: MethodInfo<'_>, message: &'static str) {
        let texts = ["java/lang/NoSuchMethodError", "<init>", "(Ljava/lang/String;)V", message];
        let [class_name, name, parameters, message] = texts.map(|text| self.constants.utf8(text));
        let (class, signature) = (
            self.constants.add(tag::CLASS, &[class_name]),
            self.constants.add(tag::NAME_AND_TYPE, &[name, parameters]),
        );
        let mut bytecode = Writer(vec![NEW]);
        bytecode.u16(class);
        bytecode.0.extend([DUP, LDC_W]);
        bytecode.u16(self.constants.add(tag::STRING, &[message]));
        bytecode.u8(INVOKESPECIAL);
        bytecode.u16(self.constants.add(tag::METHOD, &[class, signature]));
        bytecode.u8(ATHROW);
        let method = self.member(model.access() - AccessFlags::NATIVE, model.name(), model.descriptor());
        self.add_method(method, descriptor::parameter_slots(model.descriptor()) as u16 + 1, &bytecode.0);
    }

    /// `method` is the start of its entry, and `bytecode` has no branches.
    fn add_method(&mut self, mut method: Writer, max_locals: u16, bytecode: &[u8]) {
        let (max_stack, attribute_count) = (3, 1);
        let mut code = Writer::default();
        code.u16(max_stack);
        code.u16(max_locals);
        code.bytes(bytecode);
        // Neither handlers nor attributes.
        code.u32(0);

        method.u16(attribute_count);
        method.u16(self.constants.utf8("Code"));
        method.bytes(&code.0);
        self.methods.push(method);
    }

    /// The new class file, in which the added members follow the others. None if they do not fit the format.
    pub fn finish(self) -> Option<Vec<u8>> {
        let (file, bytes) = (self.file, self.file.bytes());
        let fields = file.layout.interfaces as usize + 2 + 2 * file.interfaces().len();
        let attributes = file.layout.attributes as usize;
        let first_method = file.methods().next().map(|first| first.member.attributes as usize - MEMBER_HEADER);
        let methods = first_method.unwrap_or(attributes) - 2;

        let mut writer = self.constants.start_of(file, fields)?;
        let tables = [
            (file.fields().len(), &bytes[fields + 2..methods], &self.fields),
            (file.methods().len(), &bytes[methods + 2..attributes], &self.methods),
        ];
        for (count, declared, added) in tables {
            writer.u16((count + added.len()).try_into().ok()?);
            writer.0.extend_from_slice(declared);
            added.iter().for_each(|member| writer.0.extend_from_slice(&member.0));
        }
        writer.0.extend_from_slice(&bytes[attributes..]);
        Some(writer.0)
    }
}

impl ClassFile {
    /// A copy of the file in which no method is final.
    pub fn without_final_methods(&self) -> Vec<u8> {
        let mut bytes = self.bytes().to_vec();
        for method in self.methods() {
            let flags = (method.access() - AccessFlags::FINAL).bits().to_be_bytes();
            bytes[method.member.attributes as usize - MEMBER_HEADER..][..2].copy_from_slice(&flags);
        }
        bytes
    }
}

#[cfg(test)]
mod tests {
    use super::{AccessFlags, ClassFile, Extension};
    use crate::classfile::ParseOptions;

    fn checked(bytes: Vec<u8>) -> ClassFile {
        let options = ParseOptions { trusted: false, newest_major: u16::MAX, preview: false, name: None };
        ClassFile::parse(bytes.into(), options).unwrap()
    }

    #[test]
    fn added_members_follow_the_others() {
        let mut file = ClassFile::empty();
        for (name, descriptor) in [("first", "()V"), ("second", "()Z")] {
            let mut extension = Extension::of(&file);
            extension.add_field(AccessFlags::PRIVATE, name, "J");
            extension.add_idle_method(AccessFlags::PUBLIC | AccessFlags::FINAL, name, descriptor);
            file = checked(extension.finish().unwrap());
        }
        assert!(file.fields().map(|field| field.name()).eq([&b"first"[..], b"second"]));
        assert!(file.methods().map(|method| method.code().unwrap().bytecode.len()).eq([1, 2]));
        assert!(checked(file.without_final_methods()).methods().all(|method| method.access() == AccessFlags::PUBLIC));
    }
}
