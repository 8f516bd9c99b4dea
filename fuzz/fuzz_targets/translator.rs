#![no_main]

use std::cell::RefCell;

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use rjvm::fuzz::Translator;
use rjvm_fuzz::{java_home, mutate_code, seeds};

thread_local! {
    static VM: RefCell<Translator> = RefCell::new(Translator::boot(&java_home(), seeds()));
}

fuzz_target!(|bytes: &[u8]| VM.with_borrow_mut(|vm| vm.check(bytes)));
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate_code(data, size, max_size, seed) });
