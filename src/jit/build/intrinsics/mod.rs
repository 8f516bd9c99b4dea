//! Intrinsics: methods of the JDK for which the compiler has its own code. They are natives, and methods that the JDK
//! marks as intrinsic candidates.
//!
//! Each is a row of one [table](table::Table), which the families fill. A row has a function that emits the IR for a
//! call. That covers the cases that cannot throw. It deoptimises on any other, and is not used again at that call.

mod arraycopy;
mod arrays;
mod base64;
mod big_integer;
mod bits;
mod boxes;
mod checksums;
mod ciphers;
mod classes;
mod clones;
mod comparisons;
mod digests;
mod half_floats;
mod handles;
mod index_checks;
mod math;
mod native_memory;
mod objects;
mod raw_memory;
mod reflection;
mod routine;
mod sorting;
mod strings;
mod table;
mod threads;
mod vectors;

use smallvec::smallvec;

pub use self::table::is_listed_intrinsic;
use self::table::{Table, row_of};
use super::{Builder, Results};
use crate::code::profile::Speculations;
use crate::code::{Kind, argument_kinds};
use crate::jit::ir::{Op, Value};
use crate::jit::leaf::Leaf;
use crate::jit::vm::Method;

/// Each adds its rows to the table.
const FAMILIES: &[fn(&mut Table)] = &[
    arraycopy::register,
    arrays::register,
    base64::register,
    big_integer::register,
    bits::register,
    boxes::register,
    checksums::register,
    ciphers::register,
    classes::register,
    comparisons::register,
    digests::register,
    half_floats::register,
    handles::register,
    index_checks::register,
    math::register,
    native_memory::register,
    objects::register,
    raw_memory::register,
    reflection::register,
    sorting::register,
    strings::register,
    threads::register,
    vectors::register,
];

/// The call that an intrinsic stands for.
#[derive(Clone, Copy)]
struct Call<'a, 'c> {
    method: Method<'c>,
    /// A receiver comes first, and is not null.
    arguments: &'a [Value],
    /// Whether the method itself is being compiled, and these are its parameters.
    is_root: bool,
}

impl Call<'_, '_> {
    /// The arguments, of which the row's descriptor promises this many.
    fn unpack<const COUNT: usize>(self) -> Outcome<[Value; COUNT]> {
        self.arguments.try_into().map_err(|_| Attempt::Declined)
    }
}

/// Why an intrinsic has not produced one value.
enum Attempt {
    /// Nothing with an effect was emitted: run the method.
    Declined,
    /// The code deoptimises unconditionally here, so control does not go on.
    Ended,
    /// Control goes on along several paths. They are left apart, so that a test of the result can fold on each.
    Branched(Results),
}

/// The result of a `void` method is `Value::ZERO`.
type Outcome<T = Value> = Result<T, Attempt>;

/// The row of a method that is never inlined. Some slow paths of the JDK are taken so often while a program starts that
/// their profile would have them inlined for good, in place of what the program then spends its time in.
fn out_of_line<'c>(b: &mut Builder<'_, 'c>, call: Call<'_, 'c>) -> Outcome {
    Err(Attempt::Branched(b.call_plainly(call.method, call.arguments)))
}

pub(super) fn has_intrinsic(method: Method) -> bool {
    row_of(method).is_some()
}

impl<'c> Builder<'_, 'c> {
    /// None if the call is to be compiled like any other.
    pub(super) fn intrinsic(&mut self, method: Method<'c>, arguments: &[Value]) -> Option<Results> {
        let outcome = (row_of(method)?.build)(self, Call { method, arguments, is_root: false });
        self.results_of(outcome)
    }

    /// Begins the method that is being compiled with its intrinsic, if it has a standalone one. None if that has dealt
    /// with every case, so that the method's own code is not needed.
    pub(super) fn begin_with_intrinsic(&mut self) -> Option<()> {
        let method = self.scope().code.method();
        let Some(row) = row_of(method).filter(|row| row.is_standalone) else { return Some(()) };
        let count = argument_kinds(method.descriptor(), !method.is_static()).count();
        let arguments = self.scope().registers[..count].to_vec();
        let outcome = (row.build)(self, Call { method, arguments: &arguments, is_root: true });
        let Some(results) = self.results_of(outcome) else { return Some(()) };
        for (block, result) in results {
            self.ir.resume(block);
            self.return_from(method, result);
        }
        None
    }

    fn results_of(&self, outcome: Outcome) -> Option<Results> {
        match outcome {
            Ok(value) => Some(smallvec![(self.ir.block, value)]),
            Err(Attempt::Branched(results)) => Some(results),
            Err(Attempt::Ended) => Some(Results::new()),
            Err(Attempt::Declined) => None,
        }
    }

    fn return_from(&mut self, root: Method<'c>, result: Value) {
        self.ir.effect(Op::Return, Kind::of(root.return_type()).map(|_| result).as_slice());
    }

    /// Emits a guard that deoptimises unless `condition` holds. It declines the intrinsic if the condition is known to
    /// be false, or if the compiler may not speculate at this call.
    fn require(&mut self, condition: Value) -> Outcome<()> {
        match self.ir.truth(condition) {
            Some(true) => Ok(()),
            None if self.may_speculate(Speculations::INTRINSIC) => {
                self.guard(condition, Speculations::INTRINSIC).ok_or(Attempt::Ended)
            }
            _ => Err(Attempt::Declined),
        }
    }

    fn require_not_null(&mut self, objects: &[Value]) -> Outcome<()> {
        objects.iter().try_for_each(|&object| {
            let is_not_null = self.ir.is_not_null(object);
            self.require(is_not_null)
        })
    }

    /// Ends an intrinsic, with `result` if a leaf function has reported success in `is_done`. On failure the code
    /// deoptimises or, if it may not speculate here, runs the real method.
    fn or_call(&mut self, is_done: Value, result: Value, call: Call<'_, 'c>) -> Outcome {
        match self.require(is_done) {
            Err(Attempt::Declined) => self.or_branch_to_method(is_done, result, call),
            outcome => outcome.map(|()| result),
        }
    }

    /// Like [`Builder::or_call`], for a failure that ordinary programs meet. It never deoptimises.
    fn or_branch_to_method(&mut self, is_done: Value, result: Value, call: Call<'_, 'c>) -> Outcome {
        self.finish_or_branch_to_method((is_done, 0.8), |_| result, call)
    }

    /// The same where the result may be made only once the condition holds, which it does with this probability.
    fn finish_or_branch_to_method(
        &mut self,
        (condition, probability): (Value, f32),
        finish: impl FnOnce(&mut Self) -> Value,
        call: Call<'_, 'c>,
    ) -> Outcome {
        if call.is_root {
            let [done, failed] = self.split(condition, probability);
            if self.enter(done).is_some() {
                let result = finish(self);
                self.return_from(call.method, result);
            }
            return Err(if self.enter(failed).is_some() { Attempt::Declined } else { Attempt::Ended });
        }
        let run = |this: &mut Self| Some(this.call_plainly(call.method, call.arguments)[0].1);
        let results = self.choose((condition, probability), |this| Some(finish(this)), run);
        self.merge(&results).ok_or(Attempt::Ended)
    }

    /// Ends an intrinsic with the object that a leaf function makes. Where that gives null the real method runs, as it
    /// must whenever the allocation buffer is used up.
    fn made_or_call(&mut self, leaf: Leaf, argument: Value, call: Call<'_, 'c>) -> Outcome {
        let made = self.ir.emit(Op::Leaf(leaf), Kind::Reference, &[argument]);
        let is_made = self.ir.is_not_null(made);
        self.or_branch_to_method(is_made, made, call)
    }

    /// Calls a leaf function that gives an `int`.
    fn leaf(&mut self, leaf: Leaf, arguments: &[Value]) -> Value {
        self.ir.emit(Op::Leaf(leaf), Kind::Int, arguments)
    }

    /// Like [`Builder::leaf`], for a function that takes no null.
    fn array_leaf(&mut self, leaf: Leaf, arguments: &[Value]) -> Outcome {
        let arrays: Vec<Value> =
            arguments.iter().copied().filter(|&it| self.ir.graph.kind(it) == Kind::Reference).collect();
        self.require_not_null(&arrays)?;
        Ok(self.leaf(leaf, arguments))
    }
}
