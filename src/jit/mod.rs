//! The compiler.

use crate::arch::stubs::Landing;
use crate::code::stack::FrameRecord;
use crate::code::{EngineOptions, Pc, RegisterCode};
use crate::thread::{Thread, ThreadState};

pub fn initialize(options: &EngineOptions) {
    options.install();
}

pub fn method_entered(_thread: &mut Thread, code: &'static RegisterCode) {
    code.method.code.countdown.store(1024, std::sync::atomic::Ordering::Relaxed);
}

pub fn loop_iterated(_thread: &mut Thread, _code: &'static RegisterCode, _pc: Pc, _iterations: u32) {}

pub fn purge_code(_threads: &[&ThreadState]) {
    crate::class::for_each_class(|class| {
        class.methods().iter().filter_map(|method| method.code.body()).for_each(RegisterCode::purge_profiles);
    });
}

pub fn method_overridden(_method: &'static crate::class::Method) {}

pub unsafe extern "C" fn serve_compiled(_state: &ThreadState, _stub: *const FrameRecord) {
    todo!()
}

pub unsafe extern "C" fn find_landing(_stub: *const FrameRecord, _landing: &mut Landing) {
    todo!()
}
