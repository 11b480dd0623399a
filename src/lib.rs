//! Archives coding-agent conversations verbatim in git, and continues them from a short notice.
//!
//! This is the library behind the `git chapters` command. It prints nothing and reads no
//! environment but the one that it is given.
//!
//! ```
//! use std::sync::Arc;
//!
//! use git_chapters::{Archive, Environment, HandOff, Observer};
//!
//! struct Warnings;
//!
//! impl Observer for Warnings {
//!     fn warn(&self, message: &str) {
//!         eprintln!("warning: {message}");
//!     }
//! }
//!
//! # let scratch = tempfile::tempdir()?;
//! # let project = scratch.path();
//! let chat = r#"[{"role": "user", "content": "Why does the retry loop spin?"},
//!                {"role": "assistant", "content": "It never sleeps."}]"#;
//! std::fs::write(project.join("chat.json"), chat)?;
//!
//! let environment = Environment::new(project, [("HOME", project)]);
//! let archive = Archive::open(environment, Arc::new(Warnings))?;
//! let mut request = HandOff::default();
//! request.note = Some("Add a backoff next.".into());
//! let child = archive.hand_off(Some("chat.json"), &request)?;
//! assert!(child.notice.contains("1. [Why does the retry loop spin"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#![warn(missing_docs)]

mod archive;
mod artifact;
mod browse;
mod budget;
mod chapter;
mod cli;
mod context;
mod conversation;
mod environment;
mod error;
mod family;
mod fields;
#[cfg(fuzzing)]
pub mod fuzz;
mod hook;
mod hosts;
mod import;
mod input;
mod logs;
mod mcp;
mod notice;
mod ops;
mod parallel;
mod removal;
mod rules;
mod search;
mod secrets;
mod settings;
mod share;
mod store;
mod stub;
mod text;
mod tokens;
mod transcript;
mod vault;
mod window;
mod words;

pub use archive::Archive;
pub use budget::{Budget, Section};
pub use cli::run;
pub use context::Observer;
pub use environment::Environment;
pub use error::{Error, ErrorKind};
pub use import::{Archived, ArchivedChapter, ArchivedSession, Reach};
pub use ops::handoff::{HandOff, HandedOff};

/// The folder of readable copies, at the top of the project.
const FOLDER: &str = ".dsh-chapters";
