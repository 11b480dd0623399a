//! One folder a host: find its logs, read them, seed a child, install into it.
//!
//! Nothing outside this module matches on a host's name.

mod assembled;
mod blocks;
mod claude_code;
mod cline;
mod codex;
mod copilot;
mod cursor;
mod dsh;
mod editor;
mod files;
mod format;
mod gemini;
pub mod hook_caller;
mod ids;
pub mod integration;
mod markup;
mod messages;
mod opencode;
mod pi;
mod qwen;
mod reader;
mod records;
mod reply;
mod sink;
mod sqlite;
#[cfg(test)]
mod testing;
mod time;
pub mod tools;
mod tree;
mod vscode;

use std::path::Path;

use serde_json::{Map, Value};

pub use self::files::Found;
use self::integration::Integration;
pub use self::messages::to_messages;
pub use self::reader::{Mark, Place, Reader, Revision, Source};
use crate::Environment;
use crate::conversation::Header;
use crate::error::{Error, Result};

/// Every host. Their order decides nothing.
pub static ALL: &[&dyn Host] = &[
    &dsh::Dsh,
    &claude_code::ClaudeCode,
    &codex::Codex,
    &gemini::Gemini,
    &opencode::Opencode,
    &pi::Pi,
    &copilot::Copilot,
    &qwen::Qwen,
    &opencode::Kilo,
    &cursor::Cursor,
    &vscode::VsCode,
    &cline::Cline,
    &messages::Messages,
];

pub trait Host: tools::Tools + Sync {
    fn profile(&self) -> Profile;

    fn name(&self) -> &'static str {
        self.profile().name
    }

    /// Whether a file that opens with this record is this host's log.
    fn recognises(&self, record: &Value) -> bool;

    /// The first record that the host recognises, which each of its logs must have.
    fn first_record(&self, log: &Path) -> Result<Value> {
        records::header(log, self.name(), |record| self.recognises(record))
    }

    /// A host whose format this one's is a special case of. A file that both claim is this one's.
    fn resembles(&self) -> Option<&'static dyn Host> {
        None
    }

    /// The sessions in a file that is not JSON but this host's database. `None` for any other.
    fn sessions_in(&self, _path: &Path) -> Option<Result<Vec<Source>>> {
        None
    }

    /// The [`Source::part`] of each session, if a log that opens so holds several.
    fn parts(&self, _path: &Path, _opening: &[Value]) -> Result<Vec<String>> {
        Ok(Vec::new())
    }

    /// Reads no further into the log than it must.
    fn header(&self, source: &Source) -> Result<Header>;

    /// Reads the log from its start, or from a mark that an earlier reader of it gave.
    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>>;

    fn revision(&self, source: &Source) -> Result<Revision> {
        Revision::of_file(&source.path)
    }

    /// Every log on this machine, those of subagents included.
    fn find_logs(&self, _environment: &Environment) -> Found {
        Found::default()
    }

    /// Whether the host keeps this log with those of `directory`, whatever the log itself says.
    fn is_filed_under(&self, _source: &Source, _directory: &Path) -> bool {
        false
    }

    /// The newest log of the session with this exact id.
    fn find_session(&self, _environment: &Environment, _id: &str) -> Result<Option<Source>> {
        Ok(None)
    }

    /// The log of the subagent that a [`Kind::Subagent`](crate::conversation::Kind) entry names.
    fn find_subagent(&self, _parent: &Source, _name: &str) -> Option<Source> {
        None
    }

    /// The id of the session whose shell started this process, where the host tells.
    fn calling_session(&self, environment: &Environment) -> Option<String> {
        environment.text(self.profile().session_variable?).map(str::to_owned)
    }

    /// What the `_meta` of an MCP call says of the session that made it, if this host sent it.
    fn mcp_caller(&self, _meta: &Map<String, Value>) -> Option<Caller> {
        None
    }

    /// Whether a file that is met in a folder of logs is a known side file, and so no log.
    fn is_side_file(&self, _path: &Path) -> bool {
        false
    }

    fn default_window(&self) -> Window {
        self.profile().window
    }

    fn integration(&self) -> Option<&'static dyn Integration> {
        self.profile().integration
    }
}

/// What never changes about a host.
pub struct Profile {
    name: &'static str,
    /// What to assume when neither the user nor a log says.
    window: Window,
    /// The variable that holds a session's id in the shells that it starts.
    session_variable: Option<&'static str>,
    /// The way into the running agent.
    integration: Option<&'static dyn Integration>,
}

impl Profile {
    /// Of a host whose logs are read, and no more.
    fn read_only(name: &'static str, window: Window) -> Self {
        Self { name, window, session_variable: None, integration: None }
    }
}

pub enum Caller {
    /// By its id.
    Session(String),
    /// Whichever session's log holds the tool call with this id.
    ToolCall(String),
}

/// A context window and the fixed header that every request spends of it, in tokens.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Window {
    pub size: usize,
    pub system: usize,
}

impl Window {
    pub const UNKNOWN: Self = Self { size: 32_000, system: 9_000 };
}

pub fn named(name: &str) -> Result<&'static dyn Host> {
    ALL.iter().copied().find(|host| host.name() == name).ok_or_else(|| {
        Error::usage(format!("there is no host named {name:?}"))
            .with_hint(format!("name one of {}", names()))
    })
}

/// The hosts that are agents, and not only log formats.
pub fn agents() -> impl Iterator<Item = &'static dyn Integration> {
    ALL.iter().filter_map(|host| host.integration())
}

pub fn agent(name: &str) -> Result<&'static dyn Integration> {
    named(name)?.integration().ok_or_else(|| {
        let agents: Vec<_> = agents().map(Host::name).collect();
        let message =
            format!("{name} is only read: nothing can be installed in it or started from here");
        Error::usage(message).with_hint(format!("name one of {}", agents.join(", ")))
    })
}

/// The host that wrote the file at `path`, and its sessions: one for a log, any for a database.
pub fn sessions(path: &Path) -> Result<(&'static dyn Host, Vec<Source>)> {
    let databases = ALL.iter().filter_map(|host| Some((*host, host.sessions_in(path)?)));
    if let Some((host, sources)) = sole_claim(path, databases.collect())? {
        return Ok((host, sources?));
    }
    let opening = records::opening(path)?;
    let host = claim(path, &opening)?;
    let part = |part| Source { path: path.to_owned(), part: Some(part) };
    let parts: Vec<_> = host.parts(path, &opening)?.into_iter().map(part).collect();
    Ok((host, if parts.is_empty() { vec![path.to_owned().into()] } else { parts }))
}

/// The host that wrote the log at `path`.
pub fn detect(path: &Path) -> Result<&'static dyn Host> {
    claim(path, &records::opening(path)?)
}

/// The first record that any host knows decides, since later ones may quote other formats.
fn claim(path: &Path, opening: &[Value]) -> Result<&'static dyn Host> {
    for record in opening {
        let claims = ALL.iter().filter(|host| host.recognises(record));
        if let Some((host, ())) = sole_claim(path, claims.map(|host| (*host, ())).collect())? {
            return Ok(host);
        }
    }
    Err(Error::input(format!(
        "{} is JSON, but not a conversation log in a known format",
        path.display()
    ))
    .with_hint(format!("the known formats are {}", names())))
}

fn sole_claim<T>(
    path: &Path,
    mut claims: Vec<(&'static dyn Host, T)>,
) -> Result<Option<(&'static dyn Host, T)>> {
    let general: Vec<_> = claims.iter().filter_map(|(host, _)| host.resembles()).collect();
    claims.retain(|(host, _)| general.iter().all(|general| general.name() != host.name()));
    if let [(first, _), (second, _), ..] = claims[..] {
        let (path, first, second) = (path.display(), first.name(), second.name());
        return Err(Error::input(format!("{path} could be a log of {first} or of {second}"))
            .with_hint("archive the log as its agent wrote it"));
    }
    Ok(claims.pop())
}

fn names() -> String {
    ALL.iter().map(|host| host.name()).collect::<Vec<_>>().join(", ")
}
