//! Straight-line code, on which type checking and type inference agree.

use super::{ACCEPTED, CHECKED, INFERRED, class_with, expect, outcome};

const BOTH: &[u16] = &[INFERRED, CHECKED];

#[test]
fn an_error_says_where_and_what() {
    assert_eq!(
        outcome(&class_with(CHECKED, "m()V", [2, 0], "iconst_0, fconst_0, iadd, return"), false),
        "Bad type on operand stack in method p.A.m()V at offset 2: expected int, found float"
    );
}

#[test]
fn the_operand_stack() {
    let cases = [
        ("nop", "falls through code end"),
        ("pop, return", "underflow"),
        ("lconst_0, lconst_0, iconst_0, return", "overflow"),
        ("lconst_0, iconst_0, lshl, return", ACCEPTED),
        ("lconst_0, lconst_0, lshl, return", "expected int, found long"),
        ("lconst_0, pop, return", "found long"),
        ("lconst_0, iconst_0, swap, return", "found long"),
        ("lconst_0, iconst_0, pop2, return", "found long"),
        ("lconst_0, iconst_0, dup_x1, return", "found long"),
        ("lconst_0, fconst_0, dup_x2, fstore 0, lstore 1, fstore 0, return", ACCEPTED),
        ("iconst_0, fconst_0, dup2, fstore 0, istore 0, fstore 0, istore 0, return", ACCEPTED),
    ];
    expect(BOTH, "m()V", &cases);
}

#[test]
fn local_variables() {
    let cases = [
        ("iload 0, return", "local variable 0"),
        ("lconst_0, lstore 3, return", "Illegal local variable number"),
        ("iconst_0, astore 0, return", "found int"),
        ("lconst_0, lstore 0, iload 1, return", "local variable 1"),
        ("lconst_0, lstore 0, iconst_0, istore 1, lload 0, return", "local variable 0"),
        ("iconst_0, istore 1, lconst_0, lstore 0, iload 1, return", "local variable 1"),
    ];
    expect(BOTH, "m()V", &cases);
}

#[test]
fn arrays() {
    let cases = [
        ("aload 0, iconst_0, baload, return", ACCEPTED),
        ("aload 0, iconst_0, caload, return", "expected char[], found boolean[]"),
        ("aload 0, iconst_0, aaload, return", "an array of references"),
        ("aload 1, iconst_0, aaload, iconst_0, iaload, return", ACCEPTED),
        ("aload 1, iconst_0, iaload, return", "found int[][]"),
        ("aconst_null, iconst_0, aaload, athrow", ACCEPTED),
        ("ldc x, arraylength, return", "expected an array"),
        ("new [I, return", "Illegal use of new"),
        (&format!("iconst_0, anewarray {}I, return", "[".repeat(255)), "too many dimensions"),
    ];
    expect(BOTH, "m([Z[[I)V", &cases);
}

#[test]
fn assignability_loads_only_what_it_must() {
    let refused = "Bad return type";
    for (from, to, expected) in [
        ("Ljava/lang/Integer;", "Ljava/lang/Number;", ACCEPTED),
        ("Ljava/lang/Number;", "Ljava/lang/Integer;", refused),
        ("LMissing;", "Ljava/lang/Runnable;", ACCEPTED),
        ("LMissing;", "Ljava/lang/Object;", ACCEPTED),
        ("LMissing;", "LMissing;", ACCEPTED),
        ("LMissing;", "Ljava/lang/Number;", "cannot load Missing"),
        ("[I", "Ljava/lang/Cloneable;", ACCEPTED),
        ("[I", "Ljava/lang/Runnable;", refused),
        ("[I", "[Ljava/lang/Object;", refused),
        ("[[I", "[Ljava/io/Serializable;", ACCEPTED),
        ("[B", "[Z", refused),
        ("[Ljava/lang/Integer;", "[Ljava/lang/Number;", ACCEPTED),
        ("[[Ljava/lang/Integer;", "[Ljava/lang/Number;", refused),
        ("Ljava/lang/Object;", "[I", refused),
    ] {
        expect(BOTH, &format!("m({from}){to}"), &[("aload 0, areturn", expected)]);
    }
}

#[test]
fn the_name_of_a_hidden_class_is_not_its_own() {
    let builder = class_with(CHECKED, "m()Lp/A;", [1, 0], "aconst_null, checkcast p/A, areturn");
    assert_eq!(outcome(&builder, false), ACCEPTED);
    assert_eq!(outcome(&builder, true), "cannot load p/A");
}

#[test]
fn protected_members() {
    let cases = [
        ("aload 0, getfield q/Base guarded I, return", "protected data"),
        ("aload 1, getfield q/Base guarded I, return", ACCEPTED),
        ("aload 0, invokevirtual q/Base clone ()Ljava/lang/Object;, return", "protected data"),
        ("aload 2, invokevirtual java/lang/Object clone ()Ljava/lang/Object;, return", ACCEPTED),
        ("aload 0, invokespecial java/lang/Object hashCode ()I, return", "expected p.A, found q.Base"),
        ("aload 1, invokespecial java/lang/String length ()I, return", "Bad invokespecial"),
    ];
    expect(BOTH, "m(Lq/Base;Lp/A;[I)V", &cases);
}

#[test]
fn new_objects() {
    let cases = [
        ("new B, areturn", "found the uninitialized object from offset 0"),
        ("new B, dup, astore 0, invokespecial B <init> ()V, aload 0, areturn", ACCEPTED),
        ("new B, new B, invokespecial B <init> ()V, areturn", "uninitialized"),
        ("new B, dup, invokespecial C <init> ()V, areturn", "wrong <init>"),
        ("new B, dup, invokevirtual B <init> ()V, areturn", "internal method"),
        ("ldc x, invokespecial java/lang/String <init> ()V", "expected an uninitialized object"),
    ];
    expect(BOTH, "m()Ljava/lang/Object;", &cases);
}

#[test]
fn constructors() {
    let cases = [
        ("return", "must call super()"),
        ("aconst_null, athrow", ACCEPTED),
        ("aload 0, invokespecial java/lang/Object <init> ()V, return", "Bad <init>"),
        ("aload 0, iconst_1, putfield p/A own I, aload 0, invokespecial q/Base <init> ()V, return", ACCEPTED),
        ("aload 0, iconst_1, putfield p/A guarded I, aconst_null, athrow", "found uninitialized this"),
        ("aload 0, getfield p/A own I, aconst_null, athrow", "found uninitialized this"),
    ];
    expect(BOTH, "<init>()V", &cases);
}
