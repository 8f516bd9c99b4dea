use super::{ACCEPTED, INFERRED, expect};

#[test]
fn joins() {
    let cases = [
        ("iload 0, ifeq J, aconst_null, astore 0, J:, return", ACCEPTED),
        ("iload 0, ifeq J, aconst_null, astore 0, J:, iload 0, return", "local variable 0"),
        ("iload 0, ifeq J, iconst_0, istore 1, J:, iload 1, return", "local variable 1"),
        ("L:, iload 0, fconst_0, fstore 0, ifeq L, return", "local variable 0"),
        ("iload 0, ifeq J, iconst_0, J:, return", "Inconsistent stack height"),
        ("iconst_0, iload 0, ifeq J, pop, fconst_0, J:, return", "Mismatched stack types"),
        ("return, pop, iadd", ACCEPTED),
        ("return, iload 9", "Illegal local variable number"),
        ("catch S E H, S:, fconst_0, fstore 0, return, E:, H:, iload 0, return", "local variable 0"),
    ];
    expect(&[INFERRED], "m(I)V", &cases);
}

#[test]
fn references_merge_to_their_common_supertype() {
    let refused = "Bad return type";
    for (types, expected) in [
        ("(Ljava/lang/Integer;Ljava/lang/Long;)Ljava/lang/Number;", ACCEPTED),
        ("(Ljava/lang/Integer;Ljava/lang/Long;)Ljava/lang/Integer;", "found java.lang.Number"),
        ("([Ljava/lang/Integer;[Ljava/lang/Long;)[Ljava/lang/Number;", ACCEPTED),
        ("(Ljava/lang/Runnable;Ljava/lang/Thread;)Ljava/lang/Runnable;", ACCEPTED),
        ("([[I[Ljava/lang/String;)[Ljava/lang/Object;", ACCEPTED),
        ("([I[F)[I", refused),
        ("([I[Ljava/lang/String;)[Ljava/lang/Object;", refused),
    ] {
        expect(
            &[INFERRED],
            &format!("m{types}"),
            &[("aload 0, iconst_0, ifeq J, pop, aload 1, J:, areturn", expected)],
        );
    }
}

#[test]
fn subroutines() {
    let cases = [
        ("jsr S, iload 0, fconst_0, fstore 0, pop, jsr S, fload 0, return, S:, astore 1, ret 1", ACCEPTED),
        ("jsr S, iload 0, return, S:, astore 1, fconst_0, fstore 0, ret 1", "local variable 0"),
        (
            "jsr S, iload 0, return, S:, astore 1, jsr T, ret 1, T:, astore 2, fconst_0, fstore 0, ret 2",
            "local variable 0",
        ),
        ("lconst_0, lstore 0, jsr S, lload 0, return, S:, astore 1, ret 1", "local variable 0"),
        ("jsr S, return, S:, astore 1, jsr T, return, T:, pop, ret 1", ACCEPTED),
        ("L:, jsr S, return, S:, astore 1, iload 0, ifeq L, ret 1", ACCEPTED),
        ("jsr S, return, S:, astore 1, jsr S, ret 1", "Recursive"),
        ("jsr S, ret 1, S:, astore 1, ret 1", "Illegal return"),
        ("jsr S, return, S:, astore 1, iload 0, ifeq R, ret 1, R:, ret 1", "Multiple returns"),
        ("jsr S, return, S:, astore 1, aload 1, return", "found a return address"),
        ("ret 0", "expected a return address"),
        ("goto J, S:, astore 1, ret 1, J:, jsr S", "falls through code end"),
        ("new B, astore 0, jsr S, aload 0, return, S:, astore 1, ret 1", "local variable 0"),
    ];
    expect(&[INFERRED], "m(I)V", &cases);
}

#[test]
fn a_constructor_cannot_swallow_a_failure_of_super() {
    let guarded = "catch S E H, S:, aload 0, invokespecial q/Base <init> ()V, E:, return, H:";
    let cases: [(&str, &str); 3] = [
        (&format!("{guarded}, athrow"), ACCEPTED),
        (&format!("{guarded}, return"), "must call super()"),
        (&format!("{guarded}, pop, goto S"), "local variable 0"),
    ];
    expect(&[INFERRED], "<init>()V", &cases);
}
