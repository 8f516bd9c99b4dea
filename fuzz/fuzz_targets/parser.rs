#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| rjvm::fuzz::check_parser(bytes));
