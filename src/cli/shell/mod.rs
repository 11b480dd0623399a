//! Completions and man pages, both made from the definitions of the commands.

mod completions;
mod manual;
mod setup;

pub use self::completions::Completions;
pub use self::setup::SetupShell;

const PROGRAM: &str = "git-chapters";
