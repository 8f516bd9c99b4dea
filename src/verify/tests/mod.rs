mod assembler;
mod inference;
mod instructions;
mod real_classes;
mod stack_maps;

use super::VerifyError;
use super::world::World;
use crate::classfile::AccessFlags;
use crate::classfile::builder::ClassBuilder;
use crate::classpath::BootClassPath;
use crate::classpath::tests::java_home;

const INFERRED: u16 = 49;
const CHECKED: u16 = 52;
/// What [`outcome`] gives for a class that verifies.
const ACCEPTED: &str = "accepted";

thread_local! {
    /// The JDK, and `q/Base` with a protected field.
    static WORLD: World = {
        let world = World::new(BootClassPath::open(&java_home()).unwrap());
        let mut base = ClassBuilder::new(CHECKED, "q/Base", "java/lang/Object");
        base.field(AccessFlags::PROTECTED, "guarded", "I", &[]);
        world.define(base.parse().unwrap()).unwrap();
        world
    };
}

/// `p/A extends q/Base`, with a field `own` and one method, which is static unless it is a constructor.
fn class_with(major: u16, signature: &str, limits: [u16; 2], code: &str) -> ClassBuilder {
    let mut builder = ClassBuilder::new(major, "p/A", "q/Base");
    builder.field(AccessFlags::empty(), "own", "I", &[]);
    let (name, descriptor) = signature.split_at(signature.find('(').unwrap());
    let code = assembler::assemble(&mut builder, limits, code);
    builder.method(if name == "<init>" { AccessFlags::PUBLIC } else { AccessFlags::STATIC }, name, descriptor, &[code]);
    builder
}

fn outcome(builder: &ClassBuilder, is_hidden: bool) -> String {
    match WORLD.with(|world| world.verify(&builder.parse().unwrap(), is_hidden)) {
        Ok(()) => ACCEPTED.to_owned(),
        Err(VerifyError::Rejected(rejection)) => rejection.message,
        Err(VerifyError::Load(name)) => format!("cannot load {name}"),
    }
}

/// Each case is the code of a method, and a part of the outcome.
#[track_caller]
fn expect(majors: &[u16], signature: &str, cases: &[(&str, &str)]) {
    for &major in majors {
        for (code, expected) in cases {
            let outcome = outcome(&class_with(major, signature, [4, 4], code), false);
            assert!(outcome.contains(expected), "version {major}, {signature} {{{code}}}: {outcome}");
        }
    }
}
