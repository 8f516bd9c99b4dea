//! Rough costs of operations, in instructions on x86-64, by which the vectoriser sees whether it gains anything.

use crate::arch::features;
use crate::classfile::BasicType::{Byte, Double, Float, Int, Long};
use crate::code::{Binary, Kind, Unary};
use crate::jit::ir::vector::VectorOp;
use crate::jit::ir::{Graph, Math, Op, Value};

pub fn of_vector_node(op: Op) -> usize {
    let Op::Vector(op, lane) = op else { return usize::from(op.takes_code()) };
    match (op, lane) {
        (VectorOp::BitCount, _) | (VectorOp::Mul | VectorOp::Shr | VectorOp::Abs, Long)
            if features::has_widest_vectors() =>
        {
            1
        }
        (VectorOp::Min(_) | VectorOp::Max(_), Long) if features::has_widest_vectors() => 2,
        (VectorOp::Min(_) | VectorOp::Max(_), Float | Double) => 8,
        (VectorOp::BitCount, _) | (VectorOp::Convert(Int), Float) => 7,
        (VectorOp::Mul, Byte | Long) | (VectorOp::Convert(_), Long) => 6,
        (VectorOp::Min(_) | VectorOp::Max(_) | VectorOp::Shr | VectorOp::Abs, Long) | (VectorOp::Shr, Byte) => 4,
        (VectorOp::Div | VectorOp::Sqrt, _) | (VectorOp::Convert(Int), Double) | (VectorOp::AddPairs(_), Int) => 4,
        (VectorOp::Narrow, Long) => 1,
        (VectorOp::Narrow, _) => 3,
        (VectorOp::WidenHigh(_) | VectorOp::Select | VectorOp::Splat, _) | (VectorOp::Shl | VectorOp::Ushr, Byte) => 2,
        _ => 1,
    }
}

pub fn of_scalar_node(graph: &Graph, value: Value) -> usize {
    let node = &graph[value];
    let takes_float = node.arguments.first().is_some_and(|&first| graph[first].kind.is_some_and(Kind::is_float));
    match node.op {
        Op::Math(Math::Min | Math::Max) => {
            if takes_float {
                8
            } else {
                2
            }
        }
        Op::Binary(Binary::Div) | Op::Math(Math::Sqrt) => 4,
        Op::Unary(Unary::To(Kind::Int | Kind::Long)) if takes_float => 4,
        Op::Unary(Unary::To(Kind::Int)) | Op::Jump | Op::Poll | Op::KeepAlive => 0,
        op => usize::from(op.takes_code()),
    }
}
