//! Turns a line of text into a Code attribute.
//!
//! Items are separated by commas. Besides instructions there are labels (`L:`), handlers (`catch FROM TO HANDLER
//! [CLASS]`) and stack map frames (`frame LOCALS | STACK`, where `@L` is the object made at a label).

use std::collections::HashMap;

use crate::classfile::MemberKind;
use crate::classfile::builder::{ClassBuilder, table, words};

/// Runs of mnemonics with consecutive opcodes, each after its first opcode.
const MNEMONICS: [(u8, &str); 8] = [
    (0x00, "nop aconst_null iconst_m1 iconst_0 iconst_1"),
    (0x09, "lconst_0 lconst_1 fconst_0 fconst_1 fconst_2 dconst_0 dconst_1 bipush sipush ldc"),
    (0x15, "iload lload fload dload aload"),
    (0x2e, "iaload laload faload daload aaload baload caload saload istore lstore fstore dstore astore"),
    (0x53, "aastore bastore castore sastore pop pop2 dup dup_x1 dup_x2 dup2 dup2_x1 dup2_x2 swap iadd ladd"),
    (0x79, "lshl"),
    (0x99, "ifeq"),
    (
        0xa7,
        "goto jsr ret tableswitch lookupswitch ireturn lreturn freturn dreturn areturn return getstatic putstatic \
         getfield putfield invokevirtual invokespecial invokestatic invokeinterface invokedynamic new newarray \
         anewarray arraylength athrow checkcast",
    ),
];

type Labels<'a> = HashMap<&'a str, u16>;

pub fn assemble(builder: &mut ClassBuilder, limits: [u16; 2], text: &str) -> Vec<u8> {
    // The first pass finds the labels.
    let mut labels = Labels::new();
    pass(builder, limits, text, &mut labels);
    pass(builder, limits, text, &mut labels)
}

fn pass<'a>(builder: &mut ClassBuilder, limits: [u16; 2], text: &'a str, labels: &mut Labels<'a>) -> Vec<u8> {
    let (mut code, mut handlers, mut frames, mut next_frame) = (Vec::new(), Vec::new(), Vec::new(), 0);
    for item in text.split(',') {
        let here = code.len() as u16;
        match *item.split_whitespace().collect::<Vec<_>>() {
            [label] if label.ends_with(':') => _ = labels.insert(label.trim_end_matches(':'), here),
            ["catch", from, to, handler, ref class @ ..] => {
                let [from, to, handler] = [from, to, handler].map(|label| position(labels, label));
                handlers.push(words(&[from, to, handler, class.first().map_or(0, |name| builder.class(name))]));
            }
            ["frame", ref types @ ..] => {
                let mut frame = [vec![255], words(&[here - next_frame])].concat();
                for part in types.split(|&word| word == "|").chain([&[][..]]).take(2) {
                    frame.extend(table(&part.iter().map(|name| frame_type(builder, labels, name)).collect::<Vec<_>>()));
                }
                frames.push(frame);
                next_frame = here + 1;
            }
            [mnemonic, ref operands @ ..] => {
                let opcode = opcode(mnemonic);
                code.push(opcode);
                code.extend(match (opcode, operands) {
                    (_, []) => vec![],
                    (0x12, [text]) => vec![builder.string(text) as u8],
                    (0x99..=0xa8, [label]) => words(&[position(labels, label).wrapping_sub(here)]),
                    (0xb2..=0xb5, [class, name, text]) => {
                        words(&[builder.member(MemberKind::Field, class, name, text)])
                    }
                    (0xb6..=0xb8, [class, name, text]) => {
                        words(&[builder.member(MemberKind::Method, class, name, text)])
                    }
                    (0xbb | 0xbd | 0xc0, [class]) => words(&[builder.class(class)]),
                    _ => operands.iter().map(|byte| byte.parse().unwrap()).collect(),
                });
            }
            [] => {}
        }
    }
    let stack_map = builder.attribute("StackMapTable", &table(&frames));
    builder.code(limits, &code, &handlers, &[stack_map])
}

fn position(labels: &Labels<'_>, label: &str) -> u16 {
    labels.get(label).copied().unwrap_or(0)
}

fn opcode(mnemonic: &str) -> u8 {
    let mut all = MNEMONICS.iter().flat_map(|&(first, run)| run.split_whitespace().zip(first..));
    all.find(|&(name, _)| name == mnemonic).unwrap_or_else(|| panic!("unknown mnemonic {mnemonic}")).1
}

fn frame_type(builder: &mut ClassBuilder, labels: &Labels<'_>, name: &str) -> Vec<u8> {
    let simple = ["top", "int", "float", "double", "long", "null", "this?"].iter().position(|&simple| simple == name);
    match (simple, name.strip_prefix('@')) {
        (Some(tag), _) => vec![tag as u8],
        (None, Some(label)) => [vec![8], words(&[position(labels, label)])].concat(),
        (None, None) => [vec![7], words(&[builder.class(name)])].concat(),
    }
}
