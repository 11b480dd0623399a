//! Claude Code: `~/.claude/projects/<slug>/<session id>.jsonl`, with a folder of side files beside it.

mod attachment;
mod copy;
mod find;
mod header;
mod integration;
mod interpret;
mod plan;
mod prompt;
mod queue;
mod read;
mod record;
mod repeats;
mod result;
mod sidechain;
#[cfg(test)]
mod tests;
mod tools;
mod usage;

use std::path::Path;

use serde_json::{Map, Value};

use super::{Caller, Found, Host, Mark, Profile, Reader, Source, Window, format};
use crate::Environment;
use crate::conversation::Header;
use crate::error::Result;

const NAME: &str = "claude-code";

pub struct ClaudeCode;

impl Host for ClaudeCode {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 200_000, system: 25_000 },
            session_variable: Some("CLAUDE_CODE_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        let has = |key: &str| record.get(key).is_some();
        match record["type"].as_str() {
            Some("user" | "assistant") => {
                record["message"].get("content").is_some()
                    && ["uuid", "parentUuid", "sessionId"].into_iter().any(has)
            }
            Some("attachment") => has("parentUuid") && has("attachment"),
            Some("system") => {
                has("parentUuid") && has("userType")
                    || record["subtype"] == "init" && has("session_id")
            }
            Some(kind) if record::is_bookkeeping(kind) => {
                ["sessionId", "leafUuid", "messageId"].into_iter().any(has)
            }
            _ => false,
        }
    }

    fn header(&self, source: &Source) -> Result<Header> {
        Ok(header::read(source)?.0)
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open_at(&source.path, from, || read::Log::new(source))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        find::all_logs(environment)
    }

    fn is_filed_under(&self, source: &Source, directory: &Path) -> bool {
        find::is_filed_under(&source.path, directory)
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(find::session(environment, id))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        find::subagent(&parent.path, name.rsplit_once('/')?.1)
    }

    /// The server's environment names only the session that started it, and `/clear` ends that.
    fn mcp_caller(&self, meta: &Map<String, Value>) -> Option<Caller> {
        Some(Caller::ToolCall(meta.get("claudecode/toolUseId")?.as_str()?.to_owned()))
    }

    fn is_side_file(&self, path: &Path) -> bool {
        find::is_side_file(path)
    }
}
