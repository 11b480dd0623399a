#![no_main]

libfuzzer_sys::fuzz_target!(|markdown: &str| git_chapters::fuzz::chapter(markdown));
