//! The `git-chapters` program.

/// Importing and loading the tokenizer make millions of small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    git_chapters::run()
}
