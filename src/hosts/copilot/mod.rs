//! GitHub Copilot CLI: `~/.copilot/session-state/<id>/events.jsonl`, which holds its subagents too.

mod integration;
mod read;
#[cfg(test)]
mod tests;
mod todos;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Found, Host, Mark, Profile, Reader, Source, Window, format, ids, records, time};
use crate::Environment;
use crate::conversation::{Checkout, Copied, Header, SessionKey};
use crate::error::Result;

const NAME: &str = "copilot";
const SESSIONS: &str = "session-state";
const LOG: &str = "events.jsonl";

pub struct Copilot;

impl Host for Copilot {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 128_000, system: 12_000 },
            session_variable: Some("COPILOT_AGENT_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        record["type"] == "session.start" && record["data"]["sessionId"].is_string()
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let start = self.first_record(&source.path)?;
        let (start, context) = (&start["data"], &start["data"]["context"]);
        let text = |key: &str| context[key].as_str().map(str::to_owned);
        let key = SessionKey::new(NAME, start["sessionId"].as_str().unwrap_or_default());
        let header = Header {
            started: time::parse(&start["startTime"]),
            directory: text("cwd").map(PathBuf::from),
            checkout: Checkout { remote: None, commit: text("headCommit"), branch: text("branch") },
            ..Header::new(SessionKey { agent: source.part.clone(), ..key.clone() })
        };
        if source.part.is_some() {
            return Ok(Header { parent: Some(key), subagent: true, ..header });
        }
        // A fork names no parent, but its copy keeps the ids of the parent's events.
        let opening = records::first(&source.path, |record| {
            let event: Value = serde_json::from_str(record).ok()?;
            let id = event["id"].as_str().filter(|_| event["type"] == "user.message")?;
            Some(ids::is_uuid(id).then(|| id.to_owned()))
        })?;
        let copied = opening.flatten().map_or(Copied::No, |opening| Copied::Unmarked { opening });
        Ok(Header { copied, ..header })
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open_at(&source.path, from, || Ok(read::Log::of(source.part.clone())))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        let sessions = home(environment).map(|home| home.join(SESSIONS));
        Found::below(sessions, 2, |path| path.ends_with(LOG))
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        let home = home(environment).filter(|_| ids::is_uuid(id));
        let log = home.map(|home| home.join(SESSIONS).join(id).join(LOG));
        Ok(log.filter(|log| log.is_file()).map(Source::from))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        Some(Source { path: parent.path.clone(), part: Some(name.split_once('/')?.1.to_owned()) })
    }

    fn is_side_file(&self, path: &Path) -> bool {
        !path.ends_with(LOG) && path.ancestors().skip(2).take(3).any(|it| it.ends_with(SESSIONS))
    }
}

fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("COPILOT_HOME", ".copilot")
}

/// The file that holds the whole of a result, if this is the host's preview of one.
fn spill(result: &str) -> Option<&str> {
    let line = result.lines().next()?.strip_prefix("Output too large to read at once")?;
    let (_, path) = line.split_once("Saved to: ")?;
    let name = path.rsplit(['/', '\\']).next()?;
    (name.contains("copilot-tool-output-") && name.ends_with(".txt")).then_some(path)
}
