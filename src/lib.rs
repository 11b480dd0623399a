//! Archives coding-agent conversations verbatim in git, and continues them from a short notice.

mod artifact;
mod chapter;
mod conversation;
mod environment;
mod error;
mod fields;
#[cfg(fuzzing)]
pub mod fuzz;
mod hosts;
mod search;
mod secrets;
mod share;
mod store;
mod text;
mod text_file;
mod tokens;

pub use environment::Environment;
pub use error::{Error, ErrorKind};
