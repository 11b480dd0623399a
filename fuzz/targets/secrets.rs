#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| git_chapters::fuzz::secrets(text));
