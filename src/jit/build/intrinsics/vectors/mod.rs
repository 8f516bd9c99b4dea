//! The Vector API. Every operation of `jdk.incubator.vector` ends in a method of `VectorSupport`, which is given the
//! classes and the operator as constants, and a lambda that does the work in Java.
//!
//! An intrinsic reads the parts of its operands, computes, and gives a `VectorBox`. A part of a box folds to the value
//! that went into it, and the pass `vector-boxes` removes the boxes that nothing else needs. What has no vector form
//! runs the lambda, on boxes of its own.
//!
//! Nothing here checks bounds or species: the API's Java code has done so.

mod arithmetic;
mod boxes;
mod masks;
mod moves;

use self::boxes::{fresh_box, species_of};
use super::{Attempt, Builder, Call, Outcome, Table};
use crate::arch::features;
use crate::classfile::descriptor;
use crate::code::Kind;
use crate::jit::Effort;
use crate::jit::ir::vector::Species;
use crate::jit::ir::{Access, Bound, Op, RefType, Value};
use crate::jit::vm::{Class, Identity, Method};

type Build = for<'c> fn(&mut Builder<'_, 'c>, &Operation<'c>) -> Outcome;

/// Which of an operation's classes its result has, if it is a box.
const FIRST: Option<usize> = Some(0);
const SECOND: Option<usize> = Some(1);
const THIRD: Option<usize> = Some(2);

const OPERATIONS: &[(&str, Option<usize>, Build)] = &[
    ("unaryOp", FIRST, arithmetic::unary),
    ("binaryOp", FIRST, arithmetic::binary),
    ("ternaryOp", FIRST, arithmetic::ternary),
    ("broadcastInt", FIRST, arithmetic::shift),
    ("reductionCoerced", None, arithmetic::reduce),
    ("convert", THIRD, arithmetic::convert),
    ("compare", SECOND, masks::compare),
    ("blend", FIRST, masks::blend),
    ("test", None, masks::test),
    ("maskReductionCoerced", None, masks::reduce),
    ("indexPartiallyInUpperRange", FIRST, masks::below_limit),
    ("broadcastCoerced", FIRST, moves::broadcast),
    ("fromBitsCoerced", FIRST, moves::from_bits),
    ("load", FIRST, moves::load),
    ("loadMasked", FIRST, moves::load_masked),
    ("store", None, moves::store),
    ("storeMasked", None, moves::store_masked),
    ("extract", None, moves::extract),
    ("insert", FIRST, moves::insert),
    ("rearrangeOp", FIRST, moves::rearrange),
    // The lambdas of the first two are made of the operations above. The others work lane by lane.
    ("indexVector", FIRST, in_java),
    ("selectFromOp", FIRST, in_java),
    ("selectFromTwoVectorOp", FIRST, in_java),
    ("loadWithMap", FIRST, in_java),
    ("storeWithMap", None, in_java),
    ("compressExpandOp", None, in_java),
    ("libraryUnaryOp", FIRST, in_java),
    ("libraryBinaryOp", FIRST, in_java),
];

pub fn register(table: &mut Table) {
    if !features::has_vectors() {
        return;
    }
    let mut rows = table.class("jdk/internal/vm/vector/VectorSupport");
    for &(name, result, build) in OPERATIONS {
        rows.add(name, move |b, call| {
            let operation = Operation::read(b, call)?;
            match build(b, &operation) {
                Err(Attempt::Declined) => run_lambda(b, call, result.and_then(|index| *operation.classes.get(index)?)),
                outcome => outcome,
            }
        });
    }
    // The API's Java code calls this before it reads the array of a box.
    rows.add("maybeRebox", |b, call| Ok(fresh_box(b, call.arguments[0])));
}

/// The arguments of a call, sorted in a way that holds for every release.
struct Operation<'c> {
    method: Method<'c>,
    /// The operator or condition, if the parameters begin with one.
    code: Option<i64>,
    /// The parameters of type `Class`. None for one that is null or no constant.
    classes: Vec<Option<Class<'c>>>,
    /// That of the first class.
    species: Species<'c>,
    /// What follows the classes and lengths, without flags and without the lambda.
    operands: Vec<Value>,
}

impl<'c> Operation<'c> {
    fn read(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome<Operation<'c>> {
        // A plain compilation lacks the pass that takes boxes out of the graph.
        if b.effort == Effort::Plain {
            return Err(Attempt::Declined);
        }
        let (mut classes, mut operands, mut follows_class) = (Vec::new(), Vec::new(), false);
        for (parameter, &argument) in descriptor::parameters(call.method.descriptor()).zip(call.arguments) {
            let is_class = parameter == b"Ljava/lang/Class;";
            match parameter {
                _ if is_class => classes.push(mirrored(b, argument)),
                b"I" if follows_class => operands.clear(),
                b"Z" => {}
                _ => operands.push(argument),
            }
            follows_class = is_class;
        }
        operands.pop();
        let has_code = call.method.descriptor().starts_with(b"(I");
        let code = b.ir.graph.integer(call.arguments[0]).filter(|_| has_code);
        let species = species_of(b, classes.first().copied().flatten())?;
        Ok(Operation { method: call.method, code, classes, species, operands })
    }

    fn code(&self) -> Outcome<i64> {
        self.code.ok_or(Attempt::Declined)
    }

    /// Whether the code is the constant of `VectorSupport` that has this name. Some have other numbers in JDK 17.
    fn is(&self, b: &mut Builder<'_, 'c>, name: &str) -> bool {
        let constant = static_value(b, self.method.class(), name);
        self.code.is_some() && constant.and_then(|constant| b.ir.graph.integer(constant)) == self.code
    }

    fn operand(&self, index: usize) -> Outcome {
        self.operands.get(index).copied().ok_or(Attempt::Declined)
    }

    /// The species of the class at `index`.
    fn species_at(&self, b: &mut Builder<'_, 'c>, index: usize) -> Outcome<Species<'c>> {
        species_of(b, self.classes.get(index).copied().flatten())
    }
}

/// The class for which a constant `java.lang.Class` stands.
fn mirrored<'c>(b: &Builder<'_, 'c>, value: Value) -> Option<Class<'c>> {
    if let Op::Object(_, Identity::Mirror(class)) = b.ir.graph[value].op { Some(class) } else { None }
}

/// The value of a `static final` field of an initialised class.
fn static_value<'c>(b: &mut Builder<'_, 'c>, class: Class<'c>, name: &str) -> Option<Value> {
    let field = class.fields().find(|field| field.is_static() && field.name() == name.as_bytes())?;
    let mirror = b.ir.mirror(class);
    b.ir.constant_load(Access::field(field), &[mirror])
}

fn in_java<'c>(_: &mut Builder<'_, 'c>, _: &Operation<'c>) -> Outcome {
    Err(Attempt::Declined)
}

/// Runs the method as it is. It gets fresh boxes, so that its operands need not be allocated on paths that do not come
/// here. A result is tested for its class, which the operations after it need as a constant.
fn run_lambda<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>, result_class: Option<Class<'c>>) -> Outcome {
    let arguments: Vec<Value> = call.arguments.iter().map(|&argument| fresh_box(b, argument)).collect();
    let results = match b.inlinable(call.method, &arguments) {
        Some(code) => b.inline(code, &arguments),
        None => b.call_plainly(call.method, &arguments),
    };
    let result = b.merge(&results).ok_or(Attempt::Ended)?;
    if let Some(class) = result_class {
        // An operation that gives a box has no effect, so the interpreter may do it again.
        let has_class = b.ir.emit(Op::Is(RefType::non_null(Bound::Exact(class))), Kind::Int, &[result]);
        if let Err(Attempt::Ended) = b.require(has_class) {
            return Err(Attempt::Ended);
        }
    }
    Ok(result)
}
