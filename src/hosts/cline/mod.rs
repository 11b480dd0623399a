//! Cline: `~/.cline/data/sessions/<id>/<id>.messages.json`, or a task of its older extension.

mod read;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::integration::read_json;
use super::messages::Messages;
use super::tools::{Action, Names, Tools};
use super::{Found, Host, Mark, Profile, Reader, Source, Window, editor, files, format, time};
use crate::Environment;
use crate::conversation::{Entry, Header, SessionKey};
use crate::error::Result;

const NAME: &str = "cline";
const TASK_LOG: &str = "api_conversation_history.json";

pub struct Cline;

impl Host for Cline {
    fn profile(&self) -> Profile {
        Profile::read_only(NAME, Window { size: 128_000, system: 15_000 })
    }

    /// A session's whole document, or the message that opens a task.
    fn recognises(&self, record: &Value) -> bool {
        let has = |tag: &str| {
            let mut blocks = record["content"].as_array().into_iter().flatten();
            blocks.any(|block| block["text"].as_str().is_some_and(|text| text.starts_with(tag)))
        };
        let has_task = has("<task>") || has("<explicit_instructions ");
        record["sessionId"].is_string()
            && record["agent"].is_string()
            && record["messages"].is_array()
            || record["role"] == "user" && has_task && has("<environment_details>")
    }

    fn resembles(&self) -> Option<&'static dyn Host> {
        Some(&Messages)
    }

    fn header(&self, Source { path, .. }: &Source) -> Result<Header> {
        let folder = path.parent().unwrap_or(path);
        let name = files::name(folder);
        if path.ends_with(TASK_LOG) {
            return Ok(task_header(folder));
        }
        let about = manifest(path);
        let directory = about["cwd"].as_str().map(PathBuf::from);
        let lead = SessionKey::new(NAME, name);
        // The log is one document, which is too much to read for every session.
        if directory.is_some() && files::name(path) == format!("{name}.messages.json") {
            let started = time::parse(&about["started_at"]);
            return Ok(Header { directory, started, ..Header::new(lead) });
        }
        let first = self.first_record(path)?;
        let id = first["sessionId"].as_str();
        let subagent = directory.is_some() && first["agent"] != "lead";
        let agent = Some(files::stem(path).replace(".messages", ""));
        let key = match subagent {
            true => SessionKey { agent, ..lead.clone() },
            false => SessionKey::new(NAME, id.unwrap_or(files::stem(path))),
        };
        Ok(Header {
            started: time::parse(&first["messages"][0]["ts"]),
            directory,
            is_named_by_file: id.is_none(),
            parent: subagent.then_some(lead),
            subagent,
            ..Header::new(key)
        })
    }

    /// The file is rewritten whole, so reading always starts at the top.
    fn open(&self, source: &Source, _from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open(&source.path, read::Chat::default())
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        let data = environment.path("CLINE_DATA_DIR");
        let data = data.or_else(|| Some(environment.folder("CLINE_DIR", ".cline")?.join("data")));
        let sessions = environment.path("CLINE_SESSION_DATA_DIR");
        let sessions = sessions.or_else(|| Some(data.as_ref()?.join("sessions")));
        let editors = [&editor::VS_CODE[..], &[editor::CURSOR]].concat();
        let users = editor::user_folders(environment, &editors).into_iter();
        let stores =
            users.map(|user| user.join("globalStorage/saoudrizwan.claude-dev")).chain(data);
        Found::below(stores.map(|store| store.join("tasks")).chain(sessions), 2, is_log)
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        let names =
            [format!("{id}.messages.json"), TASK_LOG.into()].map(|it| Path::new(id).join(it));
        Ok(self.find_logs(environment).newest(|log| names.iter().any(|it| log.ends_with(it))))
    }

    fn is_side_file(&self, path: &Path) -> bool {
        let lead = format!("{}.messages.json", path.parent().map(files::name).unwrap_or_default());
        !is_log(path) && [&*lead, TASK_LOG].iter().any(|log| path.with_file_name(log).exists())
    }
}

impl Tools for Cline {
    fn names(&self) -> Names {
        Names { paths: &["path"], replacements: &[("old_text", "new_text")], ..Names::default() }
    }

    fn actions(&self, tool: &str, call: &Entry, _result: &str) -> Vec<Action> {
        let each = |list: &str, field: &str, action: fn(String) -> Action| {
            let values = (0..).map_while(|index| call.argument(&format!("{list}[{index}]{field}")));
            values.map(|value| action(value.to_owned())).collect()
        };
        match tool {
            "read_files" => each("files", ".path", Action::Read),
            "run_commands" => each("commands", "", Action::Shell),
            _ => Vec::new(),
        }
    }
}

fn is_log(path: &Path) -> bool {
    path.ends_with(TASK_LOG) || files::name(path).ends_with(".messages.json")
}

/// What the host says of the session whose folder this log is in.
fn manifest(log: &Path) -> Value {
    let name = log.parent().map(files::name).unwrap_or_default();
    read_json(&log.with_file_name(format!("{name}.json")))
}

/// A task's id is the time at which it began.
fn task_header(folder: &Path) -> Header {
    let id = files::name(folder);
    let tasks =
        read_json(&folder.parent().unwrap_or(folder).with_file_name("state/taskHistory.json"));
    let task = tasks.as_array().into_iter().flatten().find(|task| task["id"] == id);
    Header {
        started: time::parse(&id.into()),
        directory: task.and_then(|task| task["cwdOnTaskInitialization"].as_str().map(Into::into)),
        is_named_by_file: task.is_none(),
        ..Header::new(SessionKey::new(NAME, id))
    }
}
