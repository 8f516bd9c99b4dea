//! How a plain Rust function becomes a native method or a function that C can call.
//!
//! The function is `fn(&mut Thread, A, B, ..) -> R` or `-> Result<R>`, with the types that [`super::convert`] lists.
//! It runs in a handle scope of its own, and must accept any such scope, so it cannot keep an argument. One line
//! registers it:
//!
//! ```ignore
//! // Bound by the VM and called directly. The receiver, if any, comes first; a static method gets no class.
//! pub const NATIVES: &[VmNative] = vm_natives! {
//!     "java/lang/Object" {
//!         "hashCode" => hash_code,
//!         "wait" "(J)V" => wait,
//!         // Only in some releases: `since(N)`, `until(N)` or `between(N, M)`.
//!         "registerNatives" in until(13) => register,
//!     }
//! };
//!
//! // Symbols for the JDK's libraries. The parameters are those of the C function after its `JNIEnv`.
//! jvm_exports! {
//!     JVM_IHashCode => identity_hash,
//!     JVM_GC [no_env] => collect,
//! }
//! ```
//!
//! A C function that needs no thread at all is written as `#[unsafe(no_mangle)] extern "C" fn`.

use std::ffi::c_void;

use super::convert::{Argument, Outcome, Returned};
use super::env::Env;
use super::native_call;
use crate::class::Method;
use crate::release::Releases;
use crate::thread::{Result, Thread, ThreadState};

/// Runs a native method under its anchor. It takes the calling thread's state and the address of the raw arguments, and
/// the caller promises that those fit the function's types and are current. It gives the raw result, or anything if it
/// leaves an exception pending.
pub type VmFunction = unsafe extern "C" fn(&ThreadState, *const u64, &Method) -> u64;

/// A native method that the VM supplies. It wins over `RegisterNatives` and over any library.
pub struct VmNative {
    pub class: &'static str,
    pub name: &'static str,
    /// Empty for any descriptor with the right number of parameters.
    pub descriptor: &'static str,
    pub argument_count: usize,
    /// Whether the method may have a receiver too, which the function does not get.
    pub skips_receiver: bool,
    pub releases: Releases,
    pub function: VmFunction,
}

impl VmNative {
    pub const fn new<F: Native<A> + Copy, A>(
        class: &'static str,
        name: &'static str,
        descriptor: &'static str,
        _function: F,
    ) -> VmNative {
        VmNative {
            class,
            name,
            descriptor,
            argument_count: F::ARGUMENT_COUNT,
            skips_receiver: false,
            releases: Releases::ALL,
            function: F::DIRECT,
        }
    }

    /// For a method that is static only in some releases. The function takes no receiver.
    pub const fn static_or_not<F: Native<A> + Copy, A>(
        class: &'static str,
        name: &'static str,
        descriptor: &'static str,
        function: F,
    ) -> VmNative {
        VmNative { skips_receiver: true, function: F::WITHOUT_RECEIVER, ..Self::new(class, name, descriptor, function) }
    }

    pub const fn only_in(self, releases: Releases) -> VmNative {
        VmNative { releases, ..self }
    }

    /// Whether this is the function for `method`, when that method is looked up under `name`.
    #[inline]
    pub fn implements(&self, method: &Method, name: &[u8]) -> bool {
        if self.name.as_bytes() != name {
            return false;
        }
        if method.is_downcall() {
            // A `linkToNative` method may have any descriptor.
            return true;
        }
        self.releases.apply()
            && method.class().is_jdk_class(self.class)
            && self.argument_count + usize::from(self.skips_receiver && !method.is_static())
                == usize::from(method.argument_count)
            && (self.descriptor.is_empty() || self.descriptor.as_bytes() == method.descriptor())
    }
}

/// The address of a function with the C calling convention, or null, as an entry of a C function table.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct CFunction(pub *const c_void);

// SAFETY: the pointer is to code.
unsafe impl Sync for CFunction {}

impl CFunction {
    pub const NULL: CFunction = CFunction(std::ptr::null());

    /// `function`, called with a `JNIEnv` in the place of its thread.
    pub const fn with_env<F: Native<A> + Copy, A>(_function: F) -> CFunction {
        F::WITH_ENV
    }

    /// `function`, called with nothing in the place of its thread. The calling thread must be attached.
    pub const fn no_env<F: Native<A> + Copy, A>(_function: F) -> CFunction {
        F::NO_ENV
    }
}

/// A function item whose parameters after the thread are the tuple `A`.
pub trait Native<A> {
    const ARGUMENT_COUNT: usize;
    const DIRECT: VmFunction;
    const WITHOUT_RECEIVER: VmFunction;
    const WITH_ENV: CFunction;
    const NO_ENV: CFunction;
}

/// The only value of a function item's type.
#[inline(always)]
pub fn function_item<F: Copy>() -> F {
    const { assert!(size_of::<F>() == 0, "a native must be a function item, or a closure that captures nothing") };
    // SAFETY: the type has no bytes, and the constructors above were given a value of it.
    unsafe { std::mem::zeroed() }
}

/// A function that can be called in the scope `'s`, with parameters of the types `A` as they are in that scope.
trait InScope<'s, A: Parameters>: Copy {
    /// # Safety
    /// As for a [`VmFunction`].
    unsafe fn call_raw(self, thread: &mut Thread<'s>, raw: &[u64]) -> Result<u64>;

    /// # Safety
    /// C code passes what the function's declaration in C asks for.
    unsafe fn call_from_c(self, thread: &mut Thread<'s>, arguments: A::C) -> Result<u64>;
}

/// A tuple of [`Argument`]s.
trait Parameters {
    const COUNT: usize;
    type C;
}

unsafe extern "C" fn direct<F: for<'s> InScope<'s, A>, A: Parameters>(
    state: &ThreadState,
    arguments: *const u64,
    method: &Method,
) -> u64 {
    // SAFETY: the promise of a `VmFunction`'s caller. The result has just been made.
    unsafe {
        let thread = &mut Thread::from_state(state);
        let raw = std::slice::from_raw_parts(arguments, A::COUNT);
        let result = thread.scope(|thread| function_item::<F>().call_raw(thread, raw));
        native_call::conclude(thread, method, result).unwrap_or(0)
    }
}

unsafe extern "C" fn without_receiver<F: for<'s> InScope<'s, A>, A: Parameters>(
    state: &ThreadState,
    arguments: *const u64,
    method: &Method,
) -> u64 {
    // SAFETY: the promise of a `VmFunction`'s caller, for the arguments after the receiver.
    unsafe { direct::<F, A>(state, arguments.add(usize::from(!method.is_static())), method) }
}

macro_rules! arity {
    ($count:literal $($type:ident $name:ident $index:literal)*) => { const _: () = {
        impl<$($type: Argument),*> Parameters for ($($type,)*) {
            const COUNT: usize = $count;
            type C = ($($type::C,)*);
        }

        impl<'s, F, R: Outcome, $($type: Argument),*> InScope<'s, ($($type,)*)> for F
        where
            F: Fn(&mut Thread<'s>, $($type::In<'s>),*) -> R + Copy,
        {
            #[inline(always)]
            unsafe fn call_raw(self, thread: &mut Thread<'s>, _raw: &[u64]) -> Result<u64> {
                $(
                    // SAFETY: the caller's promise. A conversion collects only if it throws.
                    let $name = unsafe { $type::from_raw(thread, _raw[$index]) }?;
                )*
                Ok(self(thread, $($name),*).into_result()?.into_raw(thread))
            }

            #[inline(always)]
            unsafe fn call_from_c(self, thread: &mut Thread<'s>, ($($name,)*): ($($type::C,)*)) -> Result<u64> {
                $(
                    // SAFETY: the caller's promise.
                    let $name = unsafe { $type::from_c(thread, $name) }?;
                )*
                Ok(self(thread, $($name),*).into_result()?.into_raw(thread))
            }
        }

        unsafe extern "C" fn with_env<F, R: Outcome, $($type: Argument),*>(
            env: Env,
            $($name: $type::C),*
        ) -> <R::Value as Returned>::C
        where
            F: for<'s> InScope<'s, ($($type,)*)>,
        {
            // SAFETY: C code passes what the function's declaration in C asks for.
            env.enter::<R::Value>(|thread| unsafe { function_item::<F>().call_from_c(thread, ($($name,)*)) })
        }

        unsafe extern "C" fn no_env<F, R: Outcome, $($type: Argument),*>(
            $($name: $type::C),*
        ) -> <R::Value as Returned>::C
        where
            F: for<'s> InScope<'s, ($($type,)*)>,
        {
            let env = Env::current().expect("the VM was called on a thread that is not attached");
            // SAFETY: as in `with_env`.
            unsafe { with_env::<F, R, $($type),*>(env, $($name),*) }
        }

        impl<F, R: Outcome, $($type: Argument),*> Native<(R, $($type,)*)> for F
        where
            // The first bound lets the compiler infer the types. The second is the one that the calls rely on.
            F: Fn(&mut Thread<'static>, $($type),*) -> R + Copy,
            F: for<'s> InScope<'s, ($($type,)*)>,
        {
            const ARGUMENT_COUNT: usize = $count;
            const DIRECT: VmFunction = direct::<F, ($($type,)*)>;
            const WITHOUT_RECEIVER: VmFunction = without_receiver::<F, ($($type,)*)>;
            const WITH_ENV: CFunction = CFunction(with_env::<F, R, $($type),*> as *const c_void);
            const NO_ENV: CFunction = CFunction(no_env::<F, R, $($type),*> as *const c_void);
        }
    }; };
}

arity!(0);
arity!(1 A a 0);
arity!(2 A a 0 B b 1);
arity!(3 A a 0 B b 1 C c 2);
arity!(4 A a 0 B b 1 C c 2 D d 3);
arity!(5 A a 0 B b 1 C c 2 D d 3 E e 4);
arity!(6 A a 0 B b 1 C c 2 D d 3 E e 4 G g 5);
arity!(7 A a 0 B b 1 C c 2 D d 3 E e 4 G g 5 H h 6);
arity!(8 A a 0 B b 1 C c 2 D d 3 E e 4 G g 5 H h 6 I i 7);
arity!(9 A a 0 B b 1 C c 2 D d 3 E e 4 G g 5 H h 6 I i 7 J j 8);
arity!(10 A a 0 B b 1 C c 2 D d 3 E e 4 G g 5 H h 6 I i 7 J j 8 K k 9);

/// A `&'static [VmNative]`. See the module's example.
macro_rules! vm_natives {
    ($($class:literal {
        $($name:literal $($descriptor:literal)? $(in $range:ident $bounds:tt)? => $function:expr),* $(,)?
    })*) => {
        &[$($(
            $crate::jni::VmNative::new($class, $name, concat!("" $(, $descriptor)?), $function)
                $(.only_in($crate::release::$range $bounds))?,
        )*)*]
    };
}
pub(crate) use vm_natives;

/// Defines C symbols. See the module's example.
macro_rules! jvm_exports {
    (@entry [] $function:expr) => { $crate::jni::CFunction::with_env($function) };
    (@entry [no_env] $function:expr) => { $crate::jni::CFunction::no_env($function) };
    ($($symbol:ident $([$form:ident])? => $function:expr),* $(,)?) => {$(
        const _: () = {
            static ENTRY: $crate::jni::CFunction = $crate::jni::jvm_exports!(@entry [$($form)?] $function);
            // The signature is inferred from the Rust function, so it cannot be spelt here: the symbol only jumps.
            #[unsafe(naked)]
            #[unsafe(no_mangle)]
            unsafe extern "C" fn $symbol() {
                $crate::arch::native::jump_through!(ENTRY)
            }
        };
    )*};
}
pub(crate) use jvm_exports;
