//! Archives coding-agent conversations verbatim in git, and continues them from a short notice.

mod archive;
mod artifact;
mod browse;
mod budget;
mod chapter;
mod cli;
mod conversation;
mod environment;
mod error;
mod fields;
#[cfg(fuzzing)]
pub mod fuzz;
mod hook;
mod hosts;
mod mcp;
mod notice;
mod search;
mod secrets;
mod settings;
mod share;
mod store;
mod text;
mod text_file;
mod tokens;

pub use archive::handoff::{HandOff, HandedOff};
pub use archive::import::{Archived, ArchivedChapter, ArchivedSession, Reach};
pub use archive::{Archive, Observer};
pub use budget::{Budget, Section};
pub use cli::run;
pub use environment::Environment;
pub use error::{Error, ErrorKind};
