//! The `git-chapters` program.

fn main() -> std::process::ExitCode {
    git_chapters::run()
}
