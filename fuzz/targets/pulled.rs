#![no_main]

libfuzzer_sys::fuzz_target!(|commits: &str| git_chapters::fuzz::pulled(commits));
