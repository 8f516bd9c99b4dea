//! The way from an agent's call into the Rust function that serves it.
//!
//! A function takes an [`Env`] if it needs no Java thread, and otherwise a [`Call`]. Its other parameters have the
//! types that C passes.

use super::environment::Environment;
use super::{Capabilities, Env, Error, Out, Outcome, phase};
use crate::class::{self, Class, Loader};
use crate::heap::ShapeKind;
use crate::jni::{self, CFunction, JObject};
use crate::thread::{Exception, Handle, Survivors, Thread, Thrown};

/// A call on a Java thread, which is running in a handle scope of its own.
pub struct Call<'t, 's> {
    pub env: Env,
    pub thread: &'t mut Thread<'s>,
    survivors: &'t mut Survivors,
}

impl<'s> Call<'_, 's> {
    pub fn nullable(&self, object: JObject) -> Option<Handle<'s>> {
        self.thread.root_nullable(object.get(self.thread))
    }

    pub fn object(&self, object: JObject) -> Outcome<Handle<'s>> {
        self.nullable(object).ok_or(Error::InvalidObject)
    }

    /// An object that must be an instance of this class of the JDK.
    pub fn instance(&self, object: JObject, class: &str, error: Error) -> Outcome<Handle<'s>> {
        let is_such = |&object: &Handle| {
            Class::of(self.thread.get(object)).superclass_chain().any(|parent| parent.is_jdk_class(class))
        };
        self.nullable(object).filter(is_such).ok_or(error)
    }

    pub fn class(&self, class: JObject) -> Outcome<&'s Class> {
        let mirror = class.get(self.thread).filter(|mirror| mirror.shape().kind == ShapeKind::Mirror);
        Ok(Class::from_mirror(mirror.ok_or(Error::InvalidClass)?).held(self.thread))
    }

    /// Null stands for the boot loader.
    pub fn loader(&self, loader: JObject) -> Outcome<&'s Loader> {
        let object = self.nullable(loader);
        Error::IllegalArgument.unless(object.is_none_or(|it| self.thread.get(it).shape().kind == ShapeKind::Loader))?;
        Ok(Loader::of_handle(self.thread, object))
    }

    /// A local reference for the agent, which names the object once the function has returned.
    pub fn local<'h>(&mut self, object: impl Into<Option<Handle<'h>>>) -> JObject {
        object.into().map_or(JObject::NULL, |object| self.survivors.keep(self.thread, object).into())
    }

    pub fn mirror(&mut self, class: &Class) -> JObject {
        self.local(self.thread.root(class.mirror(self.thread)))
    }

    /// Gives the agent a new array of local references, and its length.
    pub fn give_objects(&mut self, count: Out<i32>, array: Out<*mut JObject>, objects: &[Handle]) -> Outcome {
        array.set_array(count, objects.iter().map(|&object| self.local(object)).collect())
    }
}

/// Runs `body` on the calling thread, if that is attached. An exception that was pending stays so, and no other does.
pub fn with_thread(env: Env, mut body: impl FnMut(&mut Call) -> Outcome) -> Outcome {
    enter_vm(env, &mut body)
}

fn enter_vm(env: Env, body: &mut dyn FnMut(&mut Call) -> Outcome) -> Outcome {
    jni::Env::current().ok_or(Error::UnattachedThread)?.enter_bare(|thread| {
        thread.scope_keeping(|thread, survivors| {
            let earlier = thread.pending_exception().is_some().then(|| thread.catch(Thrown));
            let mut outcome = body(&mut Call { env, thread, survivors });
            if thread.pending_exception().is_some_and(|it| class::is_exception(it, Exception::OutOfMemoryError)) {
                outcome = Err(Error::OutOfMemory);
            }
            thread.clear_exception();
            earlier.inspect(|&earlier| _ = thread.throw_object(thread.get(earlier)));
            outcome
        })
    })
}

/// The checks that all functions begin with.
fn admit(env: usize, phases: u8, needs: u64) -> Outcome<Env> {
    let env = Environment::at(env)?;
    Error::WrongPhase.unless(phase::is_among(env, phases))?;
    Error::MustPossessCapability.unless(env.has(Capabilities::from_bits_retain(needs)))?;
    Ok(env)
}

/// A function item that may be called in the `PHASES` by an agent with the capabilities `NEEDS`. `A` is the type of
/// its first parameter, followed by the others.
pub trait Function<A, const PHASES: u8, const NEEDS: u64> {
    const FOR_C: CFunction;
}

pub const fn entry<const PHASES: u8, const NEEDS: u64, A, F: Function<A, PHASES, NEEDS> + Copy>(_: F) -> CFunction {
    F::FOR_C
}

/// Stands for `&mut Call` in the `A` of a [`Function`].
pub struct OnThread;

macro_rules! arity {
    ($($type:ident $name:ident)*) => { const _: () = {
        extern "C" fn plain<F: Fn(Env, $($type),*) -> Outcome + Copy, const PHASES: u8, const NEEDS: u64, $($type),*>(
            env: usize,
            $($name: $type),*
        ) -> i32 {
            Error::number(admit(env, PHASES, NEEDS).and_then(|env| jni::function_item::<F>()(env, $($name),*)))
        }

        extern "C" fn on_thread<F, const PHASES: u8, const NEEDS: u64, $($type: Copy),*>(env: usize, $($name: $type),*) -> i32
        where
            F: Fn(&mut Call, $($type),*) -> Outcome + Copy,
        {
            let serve = |env| enter_vm(env, &mut |call| jni::function_item::<F>()(call, $($name),*));
            Error::number(admit(env, PHASES, NEEDS).and_then(serve))
        }

        impl<F, const PHASES: u8, const NEEDS: u64, $($type),*> Function<(Env, $($type,)*), PHASES, NEEDS> for F
        where
            F: Fn(Env, $($type),*) -> Outcome + Copy,
        {
            const FOR_C: CFunction = CFunction(plain::<F, PHASES, NEEDS, $($type),*> as _);
        }

        impl<F, const PHASES: u8, const NEEDS: u64, $($type: Copy),*> Function<(OnThread, $($type,)*), PHASES, NEEDS> for F
        where
            F: Fn(&mut Call, $($type),*) -> Outcome + Copy,
        {
            const FOR_C: CFunction = CFunction(on_thread::<F, PHASES, NEEDS, $($type),*> as _);
        }
    }; };
}

arity!();
arity!(A a);
arity!(A a B b);
arity!(A a B b C c);
arity!(A a B b C c D d);
arity!(A a B b C c D d E e);
