//! Getting a method ready ahead of its first call, and noting the order in which methods are first needed.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use super::stored::{existing_original_body, make_original_body};
use super::{CallKind, Form, Op, Pc, RegisterCode, obsolete};
use crate::class::Method;
use crate::classfile::PoolIndex;

impl RegisterCode {
    /// Notes that the program needs this code, to run it or as part of machine code.
    #[inline]
    pub fn note_use(&self) {
        static USED: AtomicU32 = AtomicU32::new(1);
        if self.first_use.load(Relaxed) == 0 {
            self.first_use.store(USED.fetch_add(1, Relaxed), Relaxed);
        }
    }
}

/// What a run has needed of a method.
#[derive(Clone, Copy)]
pub struct Usage {
    /// Its place in the order of first use.
    pub rank: u32,
    /// A bit for each of its first instructions that name a constant, which is set if that was never linked.
    pub unreached: u32,
}

/// `None` if the method has not been used, or its class has been redefined.
pub fn usage_of(method: &Method) -> Option<Usage> {
    let code = existing_original_body(method)?;
    let rank = Some(code.first_use.load(Relaxed)).filter(|&rank| rank != 0)?;
    // What touches a class that is being initialised stays unlinked, although it has run.
    let is_unreached = |pc: Pc| code[pc].op().is_unresolved() && method.name() != b"<clinit>";
    let bits = (0..u32::BITS).zip(linking_instructions(code)).map(|(bit, pc)| u32::from(is_unreached(pc)) << bit);
    Some(Usage { rank, unreached: bits.sum() })
}

fn linking_instructions(code: &RegisterCode) -> impl Iterator<Item = Pc> {
    code.positions().filter(|&pc| Op::of(code.form(pc)).is_some_and(Op::is_unresolved))
}

/// Gives a method of the JDK its register code, and resolves what that names, unless the program has been there already.
/// `unreached` is from an earlier run's [`Usage`]. The calling thread need not be a Java thread.
///
/// No instruction is quickened, because the compiler takes an unlinked one for one that has never run.
pub fn prepare_method(method: &Method, mut unreached: u32) {
    let class = method.class();
    if existing_original_body(method).is_some() || !class.can_resolve_ahead() {
        return;
    }
    // A redefinition marks the class and then retires each method's code under a lock. So with that lock, either the mark
    // is seen here, or the code that is published here is retired.
    let Some(code) = obsolete::without_retiring(|| make_original_body(method)) else { return };
    for pc in linking_instructions(code) {
        let index = PoolIndex(code[pc].c);
        match (code.form(pc), code.origin(pc).call) {
            _ if unreached & 1 != 0 || !code[pc].op().is_unresolved() => {}
            (Form::Invoke, CallKind::Named(kind)) => _ = class.resolve_call_ahead(index, kind),
            (Form::Invoke, CallKind::Dynamic) => {}
            (Form::GetField | Form::PutField | Form::GetStatic | Form::PutStatic, _) => {
                class.resolve_field_ahead(index);
            }
            _ => _ = class.resolve_class_ahead(index),
        }
        unreached >>= 1;
    }
}
