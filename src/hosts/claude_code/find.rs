//! Where logs, subagents' logs and side files are kept.

use std::path::{Path, PathBuf};

use super::sidechain;
use crate::Environment;
use crate::hosts::{Found, Source, files};

const SUBAGENTS: &str = "subagents";
pub const TOOL_RESULTS: &str = "tool-results";
/// Subagents may be grouped in folders this far below `subagents`.
const GROUPING: usize = 2;

pub fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("CLAUDE_CONFIG_DIR", ".claude")
}

/// A project's folder name loses too much of its path to be trusted, so all are looked into.
fn projects(environment: &Environment) -> Option<PathBuf> {
    Some(home(environment)?.join("projects"))
}

pub fn all_logs(environment: &Environment) -> Found {
    let projects = projects(environment);
    // A subagent's log counts as lying where its session's does.
    let is_log = |path: &Path| {
        files::is_log_name(files::name(path))
            && session_folder(path).ancestors().nth(2) == projects.as_deref()
    };
    Found::below(projects.clone(), 4 + GROUPING, is_log)
}

/// `/cd` moves a log to the folder of the new directory.
pub fn is_filed_under(log: &Path, directory: &Path) -> bool {
    let slug = directory.to_string_lossy().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    session_folder(log).parent().is_some_and(|folder| folder.ends_with(slug))
}

pub fn session(environment: &Environment, id: &str) -> Option<Source> {
    if let Some((id, agent)) = id.split_once('/') {
        return subagent(&session(environment, id)?.path, agent);
    }
    let projects = files::children(&projects(environment)?);
    let logs = projects.into_iter().map(|project| project.join(format!("{id}.jsonl")));
    files::newest(logs.filter(|log| log.is_file())).map(Source::from)
}

pub fn subagent(parent: &Path, agent: &str) -> Option<Source> {
    if sidechain::is_inline(agent) {
        return Some(Source { path: parent.to_owned(), part: Some(agent.to_owned()) });
    }
    let is_wanted =
        |log: &Path| agent_of(log) == Some(agent) && files::is_log_name(files::name(log));
    let (name, folder) = (format!("agent-{agent}.jsonl"), session_folder(parent).join(SUBAGENTS));
    // Version 2.0 kept them beside the parent's log.
    let usual = [folder.join(&name), parent.with_file_name(name)];
    let usual = usual.into_iter().find(|log| is_wanted(log) && log.is_file());
    usual.map(Source::from).or_else(|| Found::below([folder], 1 + GROUPING, is_wanted).logs.pop())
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
