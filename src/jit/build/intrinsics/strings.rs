//! Searching, hashing and converting the arrays behind strings.

use super::arraycopy::range_signs;
use super::routine::Reply;
use super::{Attempt, Builder, Call, Outcome, Table};
use crate::arch::features;
use crate::classfile::{BasicType, descriptor};
use crate::code::profile::Speculations;
use crate::code::{Binary, Condition, Kind};
use crate::heap::header;
use crate::jit::ir::vector::{VECTOR_BYTES, VectorOp, VectorWriter};
use crate::jit::ir::{Access, Bound, Math, Node, Op, Order, Reach, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::Class;
use crate::release::until;

/// The frequency from which a search begins inline.
const WARM: f32 = 0.1;
/// The same for a conversion between bytes and characters.
const HOT: f32 = 0.4;
const LAST_ASCII: i32 = 0x7f;
const LAST_LATIN1: i32 = 0xff;

pub fn register(table: &mut Table) {
    let mut latin1 = table.class("java/lang/StringLatin1");
    for (signature, leaf) in [("hashCode([B)I", Leaf::HashBytes), ("indexOf([BI[BII)I", Leaf::IndexOfBytes)] {
        latin1.add(signature, move |b, call| b.array_leaf(leaf, call.arguments)).standalone();
    }
    latin1.add("indexOf([BII)I", index_of_byte).standalone();
    latin1.add("indexOf([BIII)I", index_of_byte).standalone();
    latin1.add("inflate([BI[CII)V", inflate).standalone();
    latin1.add("inflate([BI[BII)V", inflate).standalone();

    let mut utf16 = table.class("java/lang/StringUTF16");
    utf16.add("getChar", access_char);
    utf16.add("putChar", access_char);
    utf16.add("hashCode([B)I", |b, call| b.array_leaf(Leaf::HashChars, call.arguments)).standalone();
    utf16.add_routine("indexOfChar([BIII)I", Leaf::IndexOfChar);
    // The candidates `indexOf` and `indexOfLatin1` check their ranges, and then call these.
    utf16.add_routine("indexOfUnsafe([BI[BII)I", Leaf::IndexOfChars);
    utf16.add_routine("indexOfLatin1Unsafe([BI[BII)I", Leaf::IndexOfBytesInChars);
    utf16.add("compress([CI[BII)I", compress).standalone();
    utf16.add("compress([BI[BII)I", compress).standalone();
    utf16.add("getChars([BII[CI)V", get_chars).standalone();
    utf16.add("toBytes([CII)[B", to_bytes).standalone();

    let mut coding = table.class("java/lang/StringCoding");
    coding.add("countPositives([BII)I", |b, call| b.array_leaf(Leaf::CountPositives, call.arguments)).standalone();
    coding.add("hasNegatives([BII)Z", has_negatives).standalone();
    coding.add("implEncodeISOArray([BI[BII)I", |b, call| encode(b, LAST_LATIN1, call)).standalone();
    coding.add("implEncodeAsciiArray([CI[BII)I", |b, call| encode(b, LAST_ASCII, call)).standalone();

    table.class("java/lang/CharacterDataLatin1").add("isDigit(I)Z", |b, call| {
        let (digit, ten) = (b.ir.binary_with(Binary::Sub, call.arguments[1], b'0'.into()), b.ir.graph.int(10));
        Ok(b.ir.compare(Condition::Below, digit, ten))
    });

    let mut encoder = table.class("sun/nio/cs/ISO_8859_1$Encoder");
    encoder.add("implEncodeISOArray([CI[BII)I", |b, call| encode(b, LAST_LATIN1, call)).standalone();
    encoder.add("encodeISOArray([CI[BII)I", |b, call| encode(b, LAST_LATIN1, call)).only(until(8)).standalone();
    table.class("java/lang/String").add("indexOf([CII[CIII)I", index_in_char_array).only(until(8)).standalone();
}

/// `getChar` or `putChar`, whose callers have checked the index.
fn access_char<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let arguments = call.arguments;
    let index = b.ir.convert(arguments[1], Kind::Long);
    let distance = b.ir.binary_with(Binary::Shl, index, 1);
    let offset = b.ir.binary_with(Binary::Add, distance, header::ARRAY_DATA.into());
    let access = Access::raw(Reach::Arrays, BasicType::Char, Order::Plain);
    let Some(&value) = arguments.get(2) else { return Ok(b.ir.load(access, &[arguments[0], offset])) };
    b.ir.effect(Op::Store(access), &[arguments[0], offset, value]);
    Ok(Value::ZERO)
}

/// Takes the array, the character, the start and, in later releases, the end.
fn index_of_byte(b: &mut Builder, call: Call) -> Outcome {
    let &[array, wanted, from, ..] = call.arguments else { return Err(Attempt::Declined) };
    let limit = call.arguments.get(3).copied().unwrap_or_else(|| b.ir.graph.int(i32::MAX));
    b.require_not_null(&[array])?;
    let by_leaf = |b: &mut Builder| Some(b.leaf(Leaf::IndexOfByte, &[array, wanted, from, limit]));
    let is_latin1 = matches!(b.ir.range(wanted), (0.., ..=0xff));
    if !is_latin1 || b.frequency() < WARM || !features::has_vectors() {
        return by_leaf(b).ok_or(Attempt::Ended);
    }
    b.ir.verified(array, Bound::Array);
    let length = b.ir.length(array);
    let mut end = length;
    if call.arguments.len() > 3 {
        let limit = b.ir.math(Math::Max, &[limit, Value::ZERO]);
        end = b.ir.math(Math::Min, &[limit, length]);
    }
    let by_vector = |b: &mut Builder| {
        let (marks, width) = (marks_from(b, array, wanted, [from, end]), b.ir.graph.int(VECTOR_BYTES as i32));
        let if_found = |b: &mut Builder| {
            let distance = b.ir.math(Math::TrailingZeros, &[marks]);
            Some(b.ir.binary(Binary::Add, from, distance))
        };
        let otherwise = |b: &mut Builder| {
            let rest = b.ir.binary(Binary::Sub, end, from);
            let has_more = b.ir.compare(Condition::Gt, rest, width);
            let results = b.choose((has_more, 0.5), by_leaf, |b| Some(b.ir.graph.int(-1)));
            b.merge(&results)
        };
        let is_found = b.ir.is_true(marks);
        let results = b.choose((is_found, 0.6), if_found, otherwise);
        b.merge(&results)
    };
    let starts_within = b.ir.compare(Condition::BelowEq, from, end);
    let results = b.choose((starts_within, 0.999), by_vector, by_leaf);
    b.merge(&results).ok_or(Attempt::Ended)
}

/// A bit for each of the first sixteen bytes of a range in an array, which is set if that byte is `wanted`. The range's
/// start is not negative, nor past its end.
fn marks_from(b: &mut Builder, array: Value, wanted: Value, [from, end]: [Value; 2]) -> Value {
    // A shorter range is read together with what lies before it, which is at worst the array's header.
    const _: () = assert!(header::ARRAY_DATA as usize >= VECTOR_BYTES);
    let last_start = b.ir.binary_with(Binary::Sub, end, VECTOR_BYTES as i64);
    let start = b.ir.math(Math::Min, &[from, last_start]);
    let (offset, excess) = (b.ir.convert(start, Kind::Long), b.ir.binary(Binary::Sub, from, start));
    let access = Access { offset: header::ARRAY_DATA, ..Access::raw(Reach::Arrays, BasicType::Byte, Order::Plain) };
    let bytes = b.ir.emit_node(Node::vector(Op::Load(access), &[array, offset]));
    let all_wanted = b.ir.vector(VectorOp::Splat, BasicType::Byte, &[wanted]);
    let mask = b.ir.vector(VectorOp::Compare(Condition::Eq), BasicType::Byte, &[bytes, all_wanted]);
    let marks = b.ir.vector(VectorOp::MaskBits, BasicType::Byte, &[mask]);
    b.ir.binary(Binary::Ushr, marks, excess)
}

fn index_in_char_array<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [text, text_start, end, pattern, pattern_start, count, from] = call.unpack()?;
    let starts = b.ir.binary(Binary::Or, text_start, pattern_start);
    let are_whole = b.ir.not(starts);
    b.require(are_whole)?;
    b.replace_by_routine(Leaf::IndexOfChars, &[text, end, pattern, count, from], call)
}

fn has_negatives(b: &mut Builder, call: Call) -> Outcome {
    let positives = b.array_leaf(Leaf::CountPositives, call.arguments)?;
    Ok(b.ir.compare(Condition::Lt, positives, call.arguments[2]))
}

/// Checks the arguments of a hot copy between bytes and characters, so that lowering can do a short one inline. They are
/// the source, its start, the target, its start and the count. `shifts` are the logarithms of the size of a unit in the
/// two arrays. The result has the operands of the leaf function, and is None if the routine is to make its own checks.
fn checked_conversion<'c>(
    b: &mut Builder<'_, 'c>,
    call: Call<'_, 'c>,
    shifts: [i64; 2],
) -> Outcome<Option<[Value; 5]>> {
    let [source, from, target, to, count] = call.unpack()?;
    let is_hot = b.frequency() >= HOT && b.may_inline_more() && !call.is_root;
    if !is_hot || !b.may_speculate(Speculations::INTRINSIC) || !features::has_vectors() {
        return Ok(None);
    }
    b.require_not_null(&[source, target])?;
    let declared: Vec<&[u8]> = descriptor::parameters(call.method.descriptor()).collect();
    if declared[0] == declared[2] {
        let are_apart = b.ir.compare(Condition::Ne, source, target);
        b.require(are_apart)?;
    }
    let mut length_in_units = |array: Value, declared: &[u8], shift: i64| {
        b.ir.verified(array, Bound::Array);
        let length = b.ir.length(array);
        // A string keeps its characters in bytes.
        if declared == b"[B" { b.ir.binary_with(Binary::Shr, length, shift) } else { length }
    };
    let lengths = [length_in_units(source, declared[0], shifts[0]), length_in_units(target, declared[2], shifts[1])];
    let signs = range_signs(b, [(lengths[0], from), (lengths[1], to)], count);
    let fits = b.ir.compare(Condition::Ge, signs, Value::ZERO);
    b.require(fits)?;
    let [from, to, count] = [(from, shifts[0]), (to, shifts[1]), (count, 0)].map(|(number, shift)| {
        let wide = b.ir.convert(number, Kind::Long);
        b.ir.binary_with(Binary::Shl, wide, shift)
    });
    Ok(Some([source, from, target, to, count]))
}

fn inflate<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let Some(operands) = checked_conversion(b, call, [0, 1])? else {
        return b.replace_by_routine(Leaf::Widen, call.arguments, call);
    };
    b.leaf(Leaf::WidenBytes, &operands);
    Ok(Value::ZERO)
}

/// Copies characters to bytes up to the first that is above `limit`, and gives their number.
fn narrow<'c>(b: &mut Builder<'_, 'c>, limit: i32, call: Call<'_, 'c>) -> Outcome<Reply> {
    let Some(operands) = checked_conversion(b, call, [1, 0])? else {
        let limit = b.ir.graph.int(limit);
        return Ok(b.routine(Leaf::Narrow, &[call.arguments, &[limit]].concat()));
    };
    let leaf = if limit == LAST_ASCII { Leaf::NarrowToAscii } else { Leaf::NarrowToLatin1 };
    Ok(Reply { is_done: Value::ONE, result: b.leaf(leaf, &operands) })
}

fn encode<'c>(b: &mut Builder<'_, 'c>, limit: i32, call: Call<'_, 'c>) -> Outcome {
    let reply = narrow(b, limit, call)?;
    b.or_call(reply.is_done, reply.result, call)
}

fn compress<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    // The change that added this method also made `compress` tell how far it got. Before it, a failure gave zero.
    if call.method.class().methods().any(|method| method.name() == b"coderFromArrayLen") {
        return encode(b, LAST_LATIN1, call);
    }
    let (count, reply) = (call.arguments[4], narrow(b, LAST_LATIN1, call)?);
    let is_complete = b.ir.compare(Condition::Eq, reply.result, count);
    let result = b.ir.select(is_complete, count, Value::ZERO);
    b.or_call(reply.is_done, result, call)
}

fn get_chars<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [bytes, from, end, chars, to] = call.unpack()?;
    let count = b.ir.binary(Binary::Sub, end, from);
    b.replace_by_routine(Leaf::CopyChars, &[bytes, from, chars, to, count], call)
}

fn to_bytes<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    let [chars, from, count] = call.unpack()?;
    // Near the greatest length of a string, the Java code has its own error to throw.
    let most = b.ir.graph.int(1 << 29);
    let is_modest = b.ir.compare(Condition::Below, count, most);
    b.require(is_modest)?;
    let (class, size) = (b.ir.class(Class::primitive_array(BasicType::Byte)), b.ir.binary_with(Binary::Shl, count, 1));
    let bytes = b.allocate_array(class, size);
    let reply = b.routine(Leaf::CopyChars, &[chars, from, bytes, Value::ZERO, count]);
    b.or_call(reply.is_done, bytes, call)
}
