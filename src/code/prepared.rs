//! Methods of the boot loader that are translated before their first call, and the order of first calls.

use std::sync::LazyLock;

use hashbrown::HashMap;
use parking_lot::{Mutex, MutexGuard};

use super::RegisterCode;
use super::translate::{TranslateError, translate};
use crate::class::{self, Method};

/// By the method's address. The code is not the method's own until it is called, as the compiler takes a method with
/// code for one that has run.
static READY: LazyLock<Mutex<HashMap<u32, Box<RegisterCode>>>> = LazyLock::new(Mutex::default);

static FIRST_CALLS: Mutex<Vec<FirstCall>> = Mutex::new(Vec::new());
const MOST_FIRST_CALLS: usize = 8192;

#[derive(Clone, Copy)]
pub struct FirstCall {
    pub method: &'static Method,
    /// How many classes had been loaded by then.
    pub loaded_classes: usize,
}

/// The earliest first calls of the boot loader's methods, in order. Those of hidden classes are left out.
pub fn first_calls() -> MutexGuard<'static, Vec<FirstCall>> {
    FIRST_CALLS.lock()
}

/// Translates a method of a class that is never unloaded. Any thread may, attached or not.
pub fn prepare(method: &'static Method) {
    if method.code.body().is_none()
        && let Ok(code) = translate(method).map(Box::new)
    {
        READY.lock().insert(method.address(), code);
    }
}

/// The code for a method's first call.
pub fn take_or_translate(method: &'static Method) -> Result<RegisterCode, TranslateError> {
    if !method.class.is_boot() || method.class.is_hidden() || !method.class.latest().is_original() {
        return translate(method);
    }
    let call = FirstCall { method, loaded_classes: class::statistics().loaded };
    let mut calls = first_calls();
    if calls.len() < MOST_FIRST_CALLS {
        calls.push(call);
    }
    drop(calls);
    let ready = READY.lock().remove(&method.address());
    ready.map_or_else(|| translate(method), |code| Ok(*code))
}
