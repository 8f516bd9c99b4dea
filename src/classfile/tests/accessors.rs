use crate::classfile::builder::{ClassBuilder, table, words};
use crate::classfile::pool::tag;
use crate::classfile::{AccessFlags, Bci, Constant, MemberKind, PoolIndex, VmAnnotations};

fn builder(major: u16) -> ClassBuilder {
    ClassBuilder::new(major, "p/A", "java/lang/Object")
}

#[test]
fn reads_constants() {
    let mut builder = builder(52);
    let long = builder.constant(tag::LONG, &(-2i64).to_be_bytes());
    let field = builder.member(MemberKind::Field, "p/B", "f", "J");
    let value = builder.attribute("ConstantValue", &words(&[long]));
    builder.field(AccessFlags::STATIC, "fixed", "J", std::slice::from_ref(&value));
    builder.field(AccessFlags::empty(), "ignored", "J", &[value]);
    let class = builder.parse().unwrap();
    assert_eq!((class.name(), class.super_name()), (&b"p/A"[..], Some(&b"java/lang/Object"[..])));
    assert!(class.fields().map(|field| field.constant_value()).eq([Some(Constant::Long(-2)), None]));
    let member = class.pool().member_ref(PoolIndex(field)).unwrap();
    assert_eq!((class.class_name(member.class), member.name), (&b"p/B"[..], &b"f"[..]));
    for unusable in [0, long + 1, u16::MAX] {
        assert_eq!(class.pool().get(PoolIndex(unusable)), None);
    }
    assert_eq!(class.pool().class_name(PoolIndex(field)), None);
}

#[test]
fn reads_debugging_tables() {
    let mut builder = builder(52);
    let variable = words(&[1, 1, builder.utf8("x"), builder.utf8("I"), 0]);
    let attributes = [
        builder.attribute("LineNumberTable", &table(&[words(&[3, 30])])),
        builder.attribute("LineNumberTable", &table(&[words(&[1, 10])])),
        builder.attribute("LocalVariableTable", &table(&[variable])),
    ];
    let code = builder.code([0, 1], &[0, 0, 0, 0, 0xb1], &[], &attributes);
    builder.method(AccessFlags::STATIC, "m", "()V", &[code]);
    let class = builder.parse().unwrap();
    let code = class.method(0).code().unwrap();
    assert!((0..5).map(|bci| code.line_number(Bci(bci))).eq([None, Some(10), Some(10), Some(30), Some(30)]));
    assert!((0..4).map(|bci| code.local_variable_name(0, Bci(bci)).is_some()).eq([false, true, true, false]));
}

#[test]
fn ignores_attributes_newer_than_the_class_file() {
    for (major, is_known) in [(54, false), (55, true)] {
        let mut builder = builder(major);
        let host = builder.class("p/Host");
        builder.attributes = vec![builder.attribute("NestHost", &words(&[host]))];
        assert_eq!(builder.parse().unwrap().nest_host(), is_known.then_some(PoolIndex(host)));
    }
}

#[test]
fn reads_record_components() {
    let mut builder = builder(61);
    let signature = words(&[builder.utf8("TT;")]);
    let components = [
        [words(&[builder.utf8("a"), builder.utf8("Lp/B;")]), table(&[builder.attribute("Signature", &signature)])],
        [words(&[builder.utf8("b"), builder.utf8("I")]), table(&[])],
    ];
    builder.attributes = vec![builder.attribute("Record", &table(&components.map(|parts| parts.concat())))];
    let class = builder.parse().unwrap();
    let found = class.record_components().unwrap().into_iter().map(|it| (it.name, it.attributes.signature()));
    assert!(found.eq([(&b"a"[..], Some(&b"TT;"[..])), (b"b", None)]));
}

#[test]
fn finds_vm_annotations_behind_deeply_nested_values() {
    let mut builder = builder(61);
    let (other, stable) = (builder.utf8("Lp/Other;"), builder.utf8("Ljdk/internal/vm/annotation/Stable;"));
    let nested = [words(&[other, 1, other]), b"[\0\x01".repeat(100_000), b"e\0\0\0\0".to_vec()].concat();
    let annotations = builder.attribute("RuntimeVisibleAnnotations", &table(&[nested, words(&[stable, 0])]));
    builder.field(AccessFlags::empty(), "f", "I", &[annotations]);
    assert_eq!(builder.parse().unwrap().field(0).vm_annotations(), VmAnnotations::STABLE);
}
