#![no_main]

use libfuzzer_sys::{fuzz_mutator, fuzz_target};
use rjvm::fuzz::Verifier;
use rjvm_fuzz::{java_home, mutate_code, seeds};

thread_local! {
    static VERIFIER: Verifier = Verifier::new(&java_home(), seeds());
}

fuzz_target!(|bytes: &[u8]| VERIFIER.with(|verifier| verifier.check(bytes)));
fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| { mutate_code(data, size, max_size, seed) });
