#![no_main]

libfuzzer_sys::fuzz_target!(|log: &[u8]| git_chapters::fuzz::reader("pi", log));
