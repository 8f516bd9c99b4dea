//! Virtual and interface calls. Their method is found from what is known of the receiver if possible, and otherwise
//! guessed from a profile or from the class hierarchy, behind a test of the receiver's class.

use smallvec::{SmallVec, smallvec};

use super::{Builder, Results};
use crate::code::profile::Speculations;
use crate::code::{Condition, Kind};
use crate::jit::ir::{Bound, Callee, IndirectCall, Op, Value};
use crate::jit::vm::{CallPath, Class, Dispatch, Method};

/// At a call that has seen more than two receiver classes, the share of the calls that the first class needs in order
/// to get a test of its own.
const DOMINANT_SHARE: f32 = 0.7;
/// The frequency from which a call that is left indirect samples its receivers.
const WORTH_SAMPLING: f32 = 0.05;
/// The frequency from which such a call of `hashCode` first tests for that of `Object`.
const WORTH_IDENTITY_TEST: f32 = 0.25;

/// A guess at a call's receiver.
struct Guess<'c> {
    /// `Exact` or `Subtype`. All receivers within it select the same method.
    bound: Bound<'c>,
    method: Method<'c>,
    /// Its share of the calls that get as far as its test.
    share: f32,
}

#[derive(Default)]
struct Guesses<'c> {
    /// In the order in which they are tested.
    list: SmallVec<[Guess<'c>; 2]>,
    /// Whether no other receiver is expected, so that the code may deoptimise for one.
    is_complete: bool,
}

/// The method that a call has been resolved to, and how it selects.
#[derive(Clone, Copy)]
struct Selector<'c>(Dispatch, Method<'c>);

impl<'c> Selector<'c> {
    fn select(self, class: Class<'c>) -> Option<Method<'c>> {
        class.select(self.0, self.1)
    }
}

impl<'c> Builder<'_, 'c> {
    /// The receiver is not null. `has_profile` says that the current instruction's profile is that of this call.
    pub(super) fn call_virtual(
        &mut self,
        dispatch: Dispatch,
        resolved: Method<'c>,
        arguments: &[Value],
        has_profile: bool,
    ) -> Results {
        let (selector, receiver) = (Selector(dispatch, resolved), arguments[0]);
        let mut certain = self.certain_method(selector, receiver);
        if certain.is_none() {
            self.ir.note_declared_type(receiver);
            certain = self.certain_method(selector, receiver);
        }
        if let Some(method) = certain {
            return self.call_method(method, arguments);
        }

        let mut guesses = match self.guess_by_path(selector) {
            Some(guesses) => guesses,
            None if has_profile => self.guess_by_profile(selector),
            None => Guesses::default(),
        };
        let known = self.ir.ref_type(receiver).bound;
        guesses.list.retain(|guess| !guess.bound.excludes(known));
        if guesses.list.is_empty() {
            guesses = self.guess_by_hierarchy(selector).unwrap_or_default();
        }
        match guesses.list.iter().any(|guess| self.would_inline(guess.method)) {
            true => self.call_guessed(selector, &guesses, arguments),
            false => self.call_selecting(selector, arguments),
        }
    }

    /// The method that the call must select, by the receiver's type or by class hierarchy analysis.
    ///
    /// The latter needs no guard. Linking a class with an override invalidates the code before that class can have an
    /// instance.
    fn certain_method(&mut self, selector: Selector<'c>, receiver: Value) -> Option<Method<'c>> {
        let bound = self.ir.ref_type(receiver).bound;
        let selected = bound.class().filter(|class| !class.is_interface()).and_then(|class| selector.select(class));
        if bound.exact_class().is_some() && selected.is_some() {
            return selected;
        }
        let method = selected.or((selector.0 == Dispatch::Virtual).then_some(selector.1))?;
        self.assume_final(method).then_some(method)
    }

    /// Assumes that no class overrides `method`, if that holds so far and is of use.
    fn assume_final(&mut self, method: Method<'c>) -> bool {
        !method.is_abstract() && self.would_inline(method) && self.ir.vm.assume_no_override(method)
    }

    /// Names the current instruction together with the calls at which its method has been inlined.
    fn call_path(&self) -> CallPath {
        self.scopes.iter().fold(CallPath::ROOT, |path, scope| path.then(scope.code, scope.pc))
    }

    /// Each class comes with its share of all calls.
    fn guess_classes(&mut self, selector: Selector<'c>, classes: &[(Class<'c>, f32)]) -> SmallVec<[Guess<'c>; 2]> {
        let (mut list, mut left) = (SmallVec::new(), 1.0f32);
        for &(class, share) in classes {
            self.ir.vm.keep(class);
            let share_of_rest = share / left.max(f32::MIN_POSITIVE);
            list.extend(selector.select(class).map(|method| Guess {
                bound: Bound::Exact(class),
                method,
                share: share_of_rest,
            }));
            left -= share;
        }
        list
    }

    /// From what has been learnt of this call where it is inlined along this very path.
    fn guess_by_path(&mut self, selector: Selector<'c>) -> Option<Guesses<'c>> {
        let classes = self.ir.vm.receivers_at(self.call_path())?;
        let is_complete = classes.iter().map(|&(_, share)| share).sum::<f32>() > 0.999;
        let list = self.guess_classes(selector, &classes);
        Some(Guesses { list, is_complete: is_complete && self.may_speculate(Speculations::CLASS) })
    }

    /// From the interpreter's profile, which all callers of the current method share.
    fn guess_by_profile(&mut self, selector: Selector<'c>) -> Guesses<'c> {
        let (code, pc) = self.location();
        let ([first, second], [hits, misses]) = (self.ir.vm.seen_receivers(code, pc), code.counts(pc));
        let share = hits as f32 / (hits + misses).max(1) as f32;
        let is_complete = !second.saw_others && self.may_assume(Speculations::CLASS);
        if let Some(family) = first.class.zip(second.class).and_then(|classes| self.guess_family(selector, classes)) {
            return Guesses { list: smallvec![family], is_complete };
        }
        let classes = match second.saw_others {
            true => [(first.class.filter(|_| share >= DOMINANT_SHARE), share), (None, 0.0)],
            false if share < 0.5 => [(second.class, 1.0 - share), (first.class, share)],
            false => [(first.class, share), (second.class, 1.0 - share)],
        };
        let classes: SmallVec<[_; 2]> = classes.iter().filter_map(|&(class, share)| Some((class?, share))).collect();
        Guesses { list: self.guess_classes(selector, &classes), is_complete }
    }

    /// If two classes inherit the same method, the guess is the highest class from which they do.
    fn guess_family(&mut self, selector: Selector<'c>, (one, other): (Class<'c>, Class<'c>)) -> Option<Guess<'c>> {
        let method = selector.select(one)?;
        let base = one.superclass_chain().take_while(|&class| selector.select(class) == Some(method)).last()?;
        (other.is_subtype_of(base) && self.assume_final(method)).then_some(())?;
        self.ir.vm.keep(base);
        Some(Guess { bound: Bound::of(base), method, share: DOMINANT_SHARE })
    }

    /// Hierarchy analysis for an interface that only one class and its subclasses implement. The verifier does not
    /// check interfaces, so the receiver must be tested in any case, and a later implementation just fails that test.
    fn guess_by_hierarchy(&mut self, selector: Selector<'c>) -> Option<Guesses<'c>> {
        let base = self.ir.vm.sole_implementor(selector.1.class())?;
        let method = selector.select(base)?;
        let bound = if !base.is_exact() && self.assume_final(method) { Bound::of(base) } else { Bound::Exact(base) };
        (bound.exact_class().is_none() || !base.access().is_abstract()).then_some(())?;
        self.ir.vm.keep(base);
        let is_complete = bound == Bound::of(base) && self.may_speculate(Speculations::CLASS);
        Some(Guesses { list: smallvec![Guess { bound, method, share: DOMINANT_SHARE }], is_complete })
    }

    fn call_guessed(&mut self, selector: Selector<'c>, guesses: &Guesses<'c>, arguments: &[Value]) -> Results {
        let (class, mut results) = (self.ir.class_of(arguments[0]), Results::new());
        for (index, guess) in guesses.list.iter().enumerate() {
            let expected = self.ir.class(guess.bound.class().unwrap_or(Class::object()));
            let is_expected = match guess.bound {
                Bound::Exact(_) => self.ir.compare(Condition::Eq, class, expected),
                _ => self.ir.is_subtype(class, expected),
            };
            if guesses.is_complete && index + 1 == guesses.list.len() && self.ir.truth(is_expected) != Some(false) {
                if self.guard(is_expected, Speculations::CLASS).is_some() {
                    results.extend(self.call_method(guess.method, arguments));
                }
                return results;
            }
            let [hit, miss] = self.split(is_expected, guess.share.clamp(0.02, 0.98));
            if self.enter(hit).is_some() {
                results.extend(self.call_method(guess.method, arguments));
            }
            if self.enter(miss).is_none() {
                return results;
            }
        }
        results.extend(self.call_selecting(selector, arguments));
        results
    }

    /// Leaves the selection to the vtable or the itable. Unless something is known of this path already, the passes
    /// may yet find the class, or else the running code may learn it.
    fn call_selecting(&mut self, Selector(dispatch, resolved): Selector<'c>, arguments: &[Value]) -> Results {
        let (class, path) = (self.ir.class_of(arguments[0]), self.call_path());
        self.ir.vm.keep(resolved.class());
        if self.frequency() >= WORTH_SAMPLING && self.may_inline_more() && self.ir.vm.may_learn_receivers(path) {
            self.ir.graph.indirect_calls.push(IndirectCall { path, class, dispatch, resolved });
            self.ir.effect(Op::Sample(path, resolved), &[class]);
        }
        if dispatch == Dispatch::Interface {
            return self.call(Callee::Interface(resolved), class, arguments);
        }
        let method = self.ir.emit(Op::VirtualMethod(resolved), Kind::Int, &[arguments[0], class]);
        let is_hash = resolved.class() == Class::object() && resolved.name() == b"hashCode";
        if !is_hash || self.frequency() < WORTH_IDENTITY_TEST || !self.may_inline_more() {
            return self.call(Callee::Method, method, arguments);
        }
        // Many classes of keys inherit the identity hash, which is a few instructions inline and a native call otherwise.
        let inherited = self.ir.method(resolved);
        let is_inherited = self.ir.compare(Condition::Eq, method, inherited);
        let ([inherits, overrides], mut results) = (self.split(is_inherited, 0.3), Results::new());
        if self.enter(inherits).is_some() {
            results.extend(self.call_method(resolved, arguments));
        }
        if self.enter(overrides).is_some() {
            results.extend(self.call(Callee::Method, method, arguments));
        }
        results
    }
}
