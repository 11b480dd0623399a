//! Qwen Code: `~/.qwen/projects/<project>/chats/<id>.jsonl`, with Gemini's parts in records that
//! look like Claude Code's.

mod integration;
mod read;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Found, Host, Mark, Profile, Reader, Source, Window, files, format, time};
use crate::Environment;
use crate::conversation::{Checkout, Copied, Header, SessionKey};
use crate::error::Result;

const NAME: &str = "qwen";

pub struct Qwen;

impl Host for Qwen {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 200_000, system: 20_000 },
            session_variable: Some("QWEN_CODE_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        record["sessionId"].is_string()
            && record.get("parentUuid").is_some()
            && (record["message"]["parts"].is_array() || record.get("systemPayload").is_some())
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let first = self.first_record(&source.path)?;
        let text = |key: &str| first[key].as_str().map(str::to_owned);
        let own = SessionKey::new(NAME, text("sessionId").unwrap_or_default());
        let agent = text("agentId").filter(|_| first["isSidechain"] == true);
        let forked = first["forkedFrom"]["sessionId"].as_str().map(|id| SessionKey::new(NAME, id));
        Ok(Header {
            // A fork's records keep the parent's times.
            started: time::parse(&first["timestamp"]).filter(|_| forked.is_none()),
            directory: text("cwd").map(PathBuf::from),
            checkout: Checkout { branch: text("gitBranch"), ..Checkout::default() },
            copied: if forked.is_some() { Copied::Marked } else { Copied::No },
            subagent: agent.is_some(),
            parent: agent.as_ref().map(|_| own.clone()).or(forked),
            ..Header::new(SessionKey { agent, ..own })
        })
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open_at(&source.path, from, || Ok(read::Log::default()))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        let runtime = environment.path("QWEN_RUNTIME_DIR").or_else(|| home(environment));
        Found::below(runtime.map(|folder| folder.join("projects")), 4, is_log)
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(self.find_logs(environment).newest(|log| files::stem(log) == id))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        let ((session, agent), project) = (name.split_once('/')?, project_folder(&parent.path)?);
        let named = |folder: &Path, name: &str| {
            files::children(folder).into_iter().find(|child| files::name(child) == name)
        };
        let folder = named(&project.join("subagents"), session)?;
        named(&folder, &format!("agent-{agent}.jsonl")).map(Source::from)
    }

    fn is_side_file(&self, path: &Path) -> bool {
        project_folder(path).is_some() && !is_log(path)
    }
}

fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("QWEN_HOME", ".qwen")
}

/// Beside a log there may be other lines under the same id, such as `<id>.ledger.jsonl`.
fn is_log(path: &Path) -> bool {
    let (name, stem) = (files::name(path), files::stem(path));
    project_folder(path).is_some()
        && files::is_log_name(name)
        && (name.starts_with("agent-") || !stem.contains('.'))
}

fn project_folder(log: &Path) -> Option<&Path> {
    let holds_logs = |folder: &&Path| folder.ends_with("chats") || folder.ends_with("subagents");
    let project = log.ancestors().skip(1).take(2).find(holds_logs)?.parent()?;
    project.parent()?.ends_with("projects").then_some(project)
}

/// Only the end of the logged path is used, and only under this log's own home.
fn spill(log: &Path, logged: &str) -> Option<PathBuf> {
    let (_, rest) = logged.rsplit_once("/tmp/").or_else(|| logged.rsplit_once(r"\tmp\"))?;
    let steps: Vec<_> = rest.split(['/', '\\']).collect();
    let is_plain = |step: &&str| !step.is_empty() && !step.starts_with('.') && !step.contains(':');
    let is_output = rest.ends_with(".output") || steps.contains(&"tool-results");
    let folder = project_folder(log)?.parent()?.with_file_name("tmp");
    (is_output && steps.iter().all(is_plain)).then(|| folder.join(PathBuf::from_iter(steps)))
}
