//! JNI's function table. `jni-sys` gives the positions, and compilation fails unless each is filled exactly once.

use std::mem::offset_of;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;

use jni_sys::JNINativeInterface_;

use super::declare::CFunction;
use super::{
    arrays, binding, buffers, copies, exceptions, fields, invocation, methods, objects, peek, reference, strings,
};
use crate::arch::native::{VaList, call_with_va_list};
use crate::thread::Handle;

const LENGTH: usize = size_of::<JNINativeInterface_>() / size_of::<CFunction>();
const RESERVED: usize = 4;

struct Table {
    functions: [CFunction; LENGTH],
    filled: [bool; LENGTH],
}

impl Table {
    /// Fills consecutive entries from the one at `offset` on.
    const fn put(&mut self, offset: usize, functions: &[CFunction]) {
        let (first, mut index) = (offset / size_of::<CFunction>(), 0);
        while index < functions.len() {
            assert!(!self.filled[first + index], "a JNI function is defined twice");
            (self.functions[first + index], self.filled[first + index]) = (functions[index], true);
            index += 1;
        }
    }

    const fn finish(self) -> [CFunction; LENGTH] {
        let mut index = RESERVED;
        while index < LENGTH {
            assert!(self.filled[index], "a JNI function is missing");
            index += 1;
        }
        self.functions
    }
}

/// A typed function, which runs in the VM.
macro_rules! typed {
    ($function:expr) => {
        [CFunction::with_env($function)]
    };
}

/// An `extern "C"` function, which makes its own transition if it needs one.
macro_rules! bare {
    ($function:expr) => {
        [CFunction($function as _)]
    };
}

/// One function for each primitive type, in JNI's order.
macro_rules! primitives {
    ($module:ident::$function:ident) => {
        primitives!($module::$function, $module::$function::<u8>)
    };
    ($module:ident::$function:ident, $boolean:expr) => {
        primitives!(@ $module::$function, $boolean, i8 u16 i16 i32 i64 f32 f64)
    };
    (@ $module:ident::$function:ident, $boolean:expr, $($type:ty)*) => {
        [CFunction::with_env($boolean), $(CFunction::with_env($module::$function::<$type>)),*]
    };
}

/// The same, for `extern "C"` functions.
macro_rules! bare_primitives {
    ($module:ident::$function:ident) => {
        bare_primitives!(@ $module::$function, u8 i8 u16 i16 i32 i64 f32 f64)
    };
    (@ $module:ident::$function:ident, $($type:ty)*) => {
        [$(CFunction($module::$function::<$type> as _)),*]
    };
}

/// The variadic, `V` and `A` forms of a function with `$fixed` parameters before the Java arguments.
macro_rules! forms {
    ($fixed:literal, $function:ident $(, $result:ty)?) => {{
        static LISTED: CFunction = CFunction::with_env(methods::$function::<$($result,)? *const VaList>);
        #[unsafe(naked)]
        unsafe extern "C" fn variadic() {
            call_with_va_list!(LISTED, $fixed)
        }
        [CFunction(variadic as _), LISTED, CFunction::with_env(methods::$function::<$($result,)? *const u64>)]
    }};
}

/// Every form of a call for `Object`, each primitive type and `void`, in JNI's order.
macro_rules! calls {
    ($fixed:literal, $function:ident) => {{
        let (object, int) = (forms!($fixed, $function, Option<Handle>), forms!($fixed, $function, i64));
        let (float, double) = (forms!($fixed, $function, f32), forms!($fixed, $function, f64));
        *[object, int, int, int, int, int, int, float, double, forms!($fixed, $function, ())]
            .as_flattened()
            .first_chunk::<30>()
            .unwrap()
    }};
}

macro_rules! table {
    ($($($name:ident)|+ => $functions:expr,)*) => {{
        let mut table = Table { functions: [CFunction::NULL; LENGTH], filled: [false; LENGTH] };
        $(
            let functions = $functions;
            $(table.put(offset_of!(JNINativeInterface_, v24.$name), &functions);)+
        )*
        table.finish()
    }};
}

/// The functions that need the class library's reflection objects, which this module does not know.
#[derive(Clone, Copy)]
pub struct Reflection {
    pub from_method: CFunction,
    pub to_method: CFunction,
    pub from_field: CFunction,
    pub to_field: CFunction,
}

/// What a `JNIEnv` points to.
pub struct FunctionTable([CFunction; LENGTH]);

static TABLE: AtomicPtr<CFunction> = AtomicPtr::new(std::ptr::null_mut());

/// The address of the table that has been installed.
#[inline]
pub fn address() -> *const CFunction {
    TABLE.load(Relaxed)
}

impl FunctionTable {
    /// Makes this the table of every `JNIEnv`. It must precede any call of C code.
    pub fn install(&'static self) {
        TABLE.store(self.0.as_ptr().cast_mut(), Relaxed);
    }

    /// The functions that are installed.
    pub fn installed() -> &'static [CFunction] {
        // SAFETY: the address is that of a table, which is never freed.
        unsafe { std::slice::from_raw_parts(address(), LENGTH) }
    }

    /// Makes an agent's functions those of every `JNIEnv`. Any that come after them stay as they are.
    pub fn replace(world: &crate::thread::StoppedWorld<'_>, functions: &[CFunction]) {
        let earlier = FunctionTable::installed();
        let table = FunctionTable(std::array::from_fn(|index| *functions.get(index).unwrap_or(&earlier[index])));
        Box::leak(Box::new(table)).install();
        world.threads().iter().for_each(|state| _ = super::Env::of(state));
    }

    pub const fn new(reflection: Reflection) -> FunctionTable {
        FunctionTable(table! {
            GetVersion => bare!(invocation::version),
            GetJavaVM => bare!(invocation::get_vm),

            DefineClass => typed!(objects::define_class),
            FindClass => typed!(objects::find_class),
            GetSuperclass => typed!(objects::superclass),
            IsAssignableFrom => typed!(objects::is_assignable),
            GetModule => typed!(objects::module),
            AllocObject => typed!(crate::class::allocate_instance),
            GetObjectClass => typed!(objects::class_of),
            IsInstanceOf => typed!(objects::is_instance),
            IsVirtualThread => typed!(objects::is_virtual_thread),
            MonitorEnter => typed!(objects::monitor_enter),
            MonitorExit => typed!(objects::monitor_exit),

            Throw => typed!(exceptions::throw),
            ThrowNew => typed!(exceptions::throw_new),
            ExceptionOccurred => bare!(exceptions::occurred),
            ExceptionCheck => bare!(exceptions::check),
            ExceptionDescribe => bare!(exceptions::describe),
            ExceptionClear => bare!(exceptions::clear),
            FatalError => typed!(exceptions::fatal_error),

            PushLocalFrame => bare!(reference::push_frame),
            PopLocalFrame => bare!(reference::pop_frame),
            EnsureLocalCapacity => bare!(reference::ensure_capacity),
            NewLocalRef => typed!(reference::new_local),
            DeleteLocalRef => typed!(reference::delete_local),
            NewGlobalRef => typed!(reference::new_global),
            NewWeakGlobalRef => typed!(reference::new_weak),
            DeleteGlobalRef | DeleteWeakGlobalRef => typed!(reference::delete_global),
            IsSameObject => typed!(reference::is_same),
            GetObjectRefType => typed!(reference::kind),

            GetMethodID => typed!(methods::find::<false>),
            GetStaticMethodID => typed!(methods::find::<true>),
            FromReflectedMethod => [reflection.from_method],
            ToReflectedMethod => [reflection.to_method],
            NewObject => forms!(3, new_object),
            CallObjectMethod => calls!(3, call_virtual),
            CallNonvirtualObjectMethod => calls!(4, call_nonvirtual),
            CallStaticObjectMethod => calls!(3, call_static),
            RegisterNatives => typed!(binding::register),
            UnregisterNatives => typed!(binding::unregister),

            GetFieldID => typed!(fields::find::<false>),
            GetStaticFieldID => typed!(fields::find::<true>),
            FromReflectedField => [reflection.from_field],
            ToReflectedField => [reflection.to_field],
            GetObjectField | GetStaticObjectField => typed!(fields::get_object),
            SetObjectField | SetStaticObjectField => typed!(fields::set_object),
            GetBooleanField | GetStaticBooleanField => bare_primitives!(peek::field),
            SetBooleanField | SetStaticBooleanField => primitives!(fields::set, fields::set_boolean),

            NewString => typed!(strings::new),
            NewStringUTF => typed!(strings::new_utf),
            GetStringLength => typed!(strings::length),
            GetStringUTFLength => typed!(strings::utf_length),
            GetStringUTFLengthAsLong => typed!(strings::long_utf_length),
            GetStringChars | GetStringCritical => typed!(strings::chars),
            GetStringUTFChars => typed!(strings::utf_chars),
            ReleaseStringChars | ReleaseStringCritical | ReleaseStringUTFChars => bare!(copies::release),
            GetStringRegion => typed!(strings::region),
            GetStringUTFRegion => typed!(strings::utf_region),

            GetArrayLength => bare!(peek::array_length),
            NewObjectArray => typed!(arrays::new_of_objects),
            GetObjectArrayElement => typed!(arrays::get_element),
            SetObjectArrayElement => typed!(arrays::set_element),
            NewBooleanArray => primitives!(arrays::new),
            GetBooleanArrayElements => primitives!(arrays::get_elements),
            ReleaseBooleanArrayElements => primitives!(arrays::release_elements),
            GetBooleanArrayRegion => bare_primitives!(peek::array_region),
            SetBooleanArrayRegion => primitives!(arrays::set_region),
            GetPrimitiveArrayCritical => typed!(arrays::get_critical),
            ReleasePrimitiveArrayCritical => typed!(arrays::release_critical),

            NewDirectByteBuffer => typed!(buffers::new_direct_buffer),
            GetDirectBufferAddress => typed!(buffers::address),
            GetDirectBufferCapacity => typed!(buffers::capacity),
        })
    }
}
