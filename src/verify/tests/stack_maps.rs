use super::{ACCEPTED, CHECKED, class_with, expect, outcome};
use crate::classfile::AccessFlags;
use crate::classfile::builder::{ClassBuilder, table, words};

#[test]
fn branches() {
    let cases = [
        ("goto L, L:, frame int, iload 0, ireturn", ACCEPTED),
        ("goto L, L:, iload 0, ireturn", "Expecting a stack map frame"),
        ("goto L, L:, frame float, iconst_0, ireturn", "expected float, found int"),
        ("goto L, L:, frame top, iload 0, ireturn", "local variable 0"),
        ("goto L, L:, frame int int, iload 1, ireturn", "local variable 1"),
        ("iconst_0, goto L, L:, frame, iconst_0, ireturn", "expects 0 operand stack slots"),
        ("lconst_0, goto L, L:, frame | top top, pop2, iconst_0, ireturn", "no usable value"),
        ("nop, frame float, iconst_0, ireturn", "expected float"),
        ("iload 0, ireturn, iload 0, ireturn", "Expecting a stack map frame"),
        ("iload 0, ireturn, frame, fconst_0, ireturn", "found float"),
        ("goto L, bipush, L:, nop, iload 0, ireturn", "inside an instruction"),
        (
            "N:, new B, pop, new B, goto L, L:, frame | @N, iconst_0, ireturn",
            "found the uninitialized object from offset 4",
        ),
        ("N:, goto L, L:, frame | @N, iconst_0, ireturn", "bad offset for Uninitialized"),
    ];
    expect(&[CHECKED], "m(I)I", &cases);
}

#[test]
fn handlers() {
    let handler = "H:, frame int | java/lang/Throwable, athrow";
    let cases = [
        ("catch S E H, S:, fconst_0, fstore 0, E:, return", ACCEPTED),
        ("catch S E H, S:, fconst_0, fstore 0, return, E:", "expected int, found float"),
        ("catch S E H, fconst_0, fstore 0, nop, S:, return, E:", "expected int, found float"),
        ("catch A S H, catch S E H, A:, fconst_0, fstore 0, S:, return, E:", "expected int, found float"),
        ("catch S E H java/lang/String, S:, return, E:", "Bad catch type"),
        ("catch S E H Missing, S:, return, E:", "cannot load Missing"),
    ];
    for (code, expected) in cases {
        expect(&[CHECKED], "m(I)V", &[(&format!("{code}, {handler}"), expected)]);
    }
}

#[test]
fn a_constructor_cannot_lose_or_retry_this() {
    let guarded = "catch S E H, S:, aload 0, invokespecial q/Base <init> ()V, E:, return, H:";
    let cases = [
        ("goto L, L:, frame this?, aload 0, invokespecial q/Base <init> ()V, return", ACCEPTED),
        ("goto L, L:, frame top, return", "omits the uninitialized this"),
        (&format!("{guarded}, frame this? | java/lang/Throwable, athrow"), "expected uninitialized this"),
        (&format!("{guarded}, frame top | java/lang/Throwable, return"), "omits the uninitialized this"),
    ];
    expect(&[CHECKED], "<init>()V", &cases);
}

#[test]
fn only_version_50_falls_back_on_inference() {
    let subroutine = "jsr S, return, S:, astore 0, ret 0";
    expect(&[50], "m()V", &[(subroutine, ACCEPTED), ("pop, return", "underflow")]);
    expect(&[51], "m()V", &[(subroutine, "jsr and ret")]);
}

#[test]
fn refuses_a_small_file_that_describes_huge_frames() {
    let widest = [vec![255], words(&[0, 60_000]), vec![0; 60_000], words(&[0])].concat();
    let chop_and_append = [vec![250, 0, 0], vec![252, 0, 0, 0]];
    let frames: Vec<_> = [widest].into_iter().chain(chop_and_append.into_iter().cycle().take(60_000)).collect();
    let mut builder = ClassBuilder::new(CHECKED, "p/A", "q/Base");
    let stack_map = builder.attribute("StackMapTable", &table(&frames));
    let code = builder.code([0, u16::MAX], &vec![0xb1; frames.len()], &[], &[stack_map]);
    builder.method(AccessFlags::STATIC, "m", "()V", &[code]);
    assert!(outcome(&builder, false).starts_with("Frames of more than"));
}

#[test]
fn accepts_the_longest_method_with_thousands_of_handlers() {
    let block =
        |n| format!("catch S{n} H{n} H{n}, S{n}:, frame, goto S{}, H{n}:, frame | java/lang/Throwable, pop,", n + 1);
    let code = (0..16_000).map(block).collect::<String>() + "S16000:, frame, return";
    for major in [super::INFERRED, CHECKED] {
        assert_eq!(outcome(&class_with(major, "m()V", [1, 0], &code), false), ACCEPTED);
    }
}
