//! Where logs, subagents' logs and side files are kept.

use std::path::{Path, PathBuf};

use super::sidechain;
use crate::Environment;
use crate::hosts::{Source, files};

const SUBAGENTS: &str = "subagents";
pub const TOOL_RESULTS: &str = "tool-results";
/// Subagents may be grouped in folders this far below `subagents`.
const GROUPING: usize = 2;

pub fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// A project's folder name loses too much of its path to be trusted, so all are looked into.
fn projects(environment: &Environment) -> Vec<PathBuf> {
    home(environment).map(|home| files::children(&home.join("projects"))).unwrap_or_default()
}

pub fn all_logs(environment: &Environment) -> Vec<PathBuf> {
    let mut logs = Vec::new();
    for path in projects(environment).iter().flat_map(|project| files::children(project)) {
        if files::is_log_name(files::name(&path)) {
            logs.push(path);
        } else {
            logs.extend(subagent_logs(&path));
        }
    }
    logs
}

pub fn session(environment: &Environment, id: &str) -> Option<Source> {
    if let Some((id, agent)) = id.split_once('/') {
        return subagent(&session(environment, id)?.path, agent);
    }
    let logs = projects(environment).into_iter().map(|project| project.join(format!("{id}.jsonl")));
    files::newest(logs.filter(|log| log.is_file())).map(Source::from)
}

pub fn subagent(parent: &Path, agent: &str) -> Option<Source> {
    if sidechain::is_inline(agent) {
        return Some(Source { path: parent.to_owned(), part: Some(agent.to_owned()) });
    }
    let is_wanted = |log: &PathBuf| agent_of(log) == Some(agent) && log.is_file();
    let own = subagent_logs(&session_folder(parent)).into_iter().find(is_wanted);
    // Version 2.0 kept them beside the parent's log.
    let beside = || Some(parent.with_file_name(format!("agent-{agent}.jsonl"))).filter(is_wanted);
    own.or_else(beside).map(Source::from)
}

fn subagent_logs(session: &Path) -> Vec<PathBuf> {
    let wanted = |name: &str| name.starts_with("agent-") && files::is_log_name(name);
    files::named(&session.join(SUBAGENTS), GROUPING, &wanted)
}

/// The agent that a subagent's log is named after.
pub fn agent_of(log: &Path) -> Option<&str> {
    files::stem(log).strip_prefix("agent-")
}

/// The folder of side files that a session shares with its subagents.
pub fn session_folder(log: &Path) -> PathBuf {
    let mut above = log.ancestors().skip(1).take(GROUPING + 1);
    match above.find(|folder| files::name(folder) == SUBAGENTS).and_then(Path::parent) {
        Some(session) if agent_of(log).is_some() => session.to_owned(),
        _ => log.with_file_name(files::stem(log)),
    }
}

pub fn is_side_file(path: &Path) -> bool {
    let name = files::name(path);
    path.parent().is_some_and(|folder| files::name(folder) == TOOL_RESULTS)
        || (name.starts_with("agent-") && name.ends_with(".meta.json"))
        || matches!(name, "custom-title.json" | "sessions-index.json")
}
