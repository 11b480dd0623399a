//! Copilot's chat in VS Code: `workspaceStorage/<hash>/chatSessions/<id>.jsonl`.

mod document;
mod read;
#[cfg(test)]
mod tests;
mod tools;

use std::path::Path;

use serde_json::Value;

use super::blocks::{items, take, take_text};
use super::copilot::Copilot;
use super::{
    Found, Host, Mark, Profile, Reader, Source, Window, assembled, editor, files, ids, time,
};
use crate::Environment;
use crate::conversation::{Event, Fact, Header, SessionKey};
use crate::error::Result;

const NAME: &str = "vscode";
const CHATS: &str = "chatSessions";

pub struct VsCode;

impl Host for VsCode {
    fn profile(&self) -> Profile {
        Profile::read_only(NAME, Window { size: 128_000, system: 15_000 })
    }

    fn recognises(&self, record: &Value) -> bool {
        document::whole(record).is_some() || is_hook_transcript(record)
    }

    fn resembles(&self) -> Option<&'static dyn Host> {
        Some(&Copilot)
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let (log, name) = (&source.path, files::stem(&source.path));
        let directory = log.ancestors().skip(2).take(2).find_map(editor::project);
        // The first record may be the whole chat, which is too much to read for every log.
        if is_in_place(log) && ids::is_uuid(name) {
            return Ok(Header { directory, ..Header::new(SessionKey::new(NAME, name)) });
        }
        let first = self.first_record(log)?;
        let Some(chat) = document::whole(&first) else {
            return Ok(Header { directory, ..Copilot.header(source)?.under(NAME) });
        };
        let id = chat["sessionId"].as_str();
        Ok(Header {
            started: time::parse(&chat["creationDate"]),
            directory,
            is_named_by_file: id.is_none(),
            ..Header::new(SessionKey::new(NAME, id.unwrap_or(name)))
        })
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        let log = &source.path;
        if is_hook_transcript(&self.first_record(log)?) {
            return Copilot.open(source, from);
        }
        let mut opening = Vec::new();
        let mut chat = document::read(log, &mut opening)?;
        opening.extend(take_text(&mut chat, "customTitle").map(Fact::Title).map(Event::Fact));
        let requests = items(take(&mut chat, "requests"));
        let format = read::Requests { left: requests.len() };
        Ok(assembled::open(log, format, opening, requests.into_iter().map(|it| Ok(it.to_string()))))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        let users = editor::user_folders(environment, &editor::VS_CODE);
        let workspaces =
            users.iter().flat_map(|user| files::children(&user.join("workspaceStorage")));
        Found::below(workspaces.map(|workspace| workspace.join(CHATS)), 1, |path| {
            let is_document = files::name(path).ends_with(".json");
            files::is_log_name(files::name(path)) || is_document && !self.is_side_file(path)
        })
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(self.find_logs(environment).newest(|log| files::stem(log) == id))
    }

    /// An old document stays beside the lines that took its place.
    fn is_side_file(&self, path: &Path) -> bool {
        is_in_place(path)
            && files::name(path).ends_with(".json")
            && path.with_extension("jsonl").exists()
    }
}

fn is_in_place(log: &Path) -> bool {
    log.parent().is_some_and(|folder| folder.ends_with(CHATS))
}

/// What hooks are given: Copilot CLI's events, with no results.
fn is_hook_transcript(record: &Value) -> bool {
    record["type"] == "session.start" && record["data"]["vscodeVersion"].is_string()
}
