//! What becomes of soft, weak, final and phantom references once tracing has found them.

use std::sync::atomic::Ordering;

use super::pending;
use crate::heap::access::Slot;
use crate::heap::{Ref, ReferenceStrength, Shape, ShapeKind};

/// A collection in which everything strongly reachable has been traced.
pub trait Trace {
    /// Takes the addresses of the references whose referents tracing has passed over.
    fn take_discovered(&mut self) -> Vec<usize>;
    fn is_alive(&self, address: usize) -> bool;
    /// Treats `slot` as a strong reference from the next [`Trace::complete`] on.
    fn keep(&mut self, slot: Slot);
    fn complete(&mut self);
}

/// Which soft references a collection treats as weak: those that were last used before this time.
#[derive(Clone, Copy, Default)]
pub struct SoftExpiry(pub i64);

impl SoftExpiry {
    pub const ALL: SoftExpiry = SoftExpiry(i64::MAX);
}

/// Whether tracing should pass over the referent of `reference`, and leave it to [`process`].
#[inline]
pub fn is_discoverable(reference: Ref<'_>, strength: ReferenceStrength, expiry: SoftExpiry) -> bool {
    match strength {
        // SAFETY: every soft reference has the field.
        ReferenceStrength::Soft => (unsafe { reference.read::<i64>(Shape::SOFT_TIMESTAMP) }) < expiry.0,
        // A final reference keeps its referent after it has been found, until the finalizer has run.
        ReferenceStrength::Final => Slot::of(reference, Shape::REFERENCE_NEXT).load() == 0,
        ReferenceStrength::Weak | ReferenceStrength::Phantom => true,
    }
}

/// Settles every discovered reference, from the strongest to the weakest, as `java.lang.ref` specifies.
pub fn process(trace: &mut impl Trace) {
    let mut phantoms = Vec::new();
    loop {
        let discovered = trace.take_discovered();
        if discovered.is_empty() {
            break;
        }
        let mut finals = Vec::new();
        for reference in discovered.into_iter().map(Ref::at) {
            match reference.shape().kind {
                ShapeKind::Reference(ReferenceStrength::Phantom) => phantoms.push(reference),
                ShapeKind::Reference(ReferenceStrength::Final) if !trace.is_alive(referent(reference).load()) => {
                    finals.push(reference);
                }
                _ => keep_or_clear(trace, reference),
            }
        }
        for reference in finals {
            claim_final(reference);
            Slot::of(reference, Shape::REFERENCE_NEXT).dirty_card();
            enqueue(reference);
            trace.keep(referent(reference));
        }
        trace.complete();
    }
    phantoms.into_iter().for_each(|reference| keep_or_clear(trace, reference));
    trace.complete();
}

/// Makes a final reference hold its referent strongly from now on. True for the one caller that is first.
pub fn claim_final(reference: Ref<'_>) -> bool {
    Slot::of(reference, Shape::REFERENCE_NEXT).replace_if(0, reference.address())
}

pub fn referent(reference: Ref<'_>) -> Slot {
    Slot::of(reference, Shape::REFERENT)
}

fn keep_or_clear(trace: &mut impl Trace, reference: Ref<'_>) {
    if trace.is_alive(referent(reference).load()) {
        trace.keep(referent(reference));
    } else {
        referent(reference).store(0);
        enqueue(reference);
    }
}

fn enqueue(reference: Ref<'_>) {
    let link = Slot::of(reference, Shape::REFERENCE_DISCOVERED);
    link.store(pending::HEAD.swap(reference.address(), Ordering::Relaxed));
    link.dirty_card();
}
