//! Cursor: the editor's database, the databases of its CLI, and the transcripts that both write.
//!
//! Only the databases hold tool results, so a session is read from one if it is there.

mod cli_store;
mod composer;
mod messages;
#[cfg(test)]
mod tests;
mod tools;

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use self::cli_store::CliStore;
use self::composer::Composers;
use self::messages::Chat;
use super::sqlite::{Sqlite, is_sqlite};
use super::{Found, Host, Mark, Profile, Reader, Revision, Source, Window, editor, files, format};
use crate::Environment;
use crate::conversation::{Header, SessionKey};
use crate::error::Result;

const NAME: &str = "cursor";
const TRANSCRIPTS: &str = "agent-transcripts";

pub struct Cursor;

impl Host for Cursor {
    fn profile(&self) -> Profile {
        Profile::read_only(NAME, Window { size: 128_000, system: 15_000 })
    }

    fn recognises(&self, record: &Value) -> bool {
        record["role"].is_string()
            && record["message"]["content"].is_array()
            && record.get("type").is_none()
    }

    fn sessions_in(&self, path: &Path) -> Option<Result<Vec<Source>>> {
        if Sqlite::is_with(path, "blobs", "data") && Sqlite::is_with(path, "meta", "value") {
            return Some(Ok(vec![path.to_owned().into()]));
        }
        Sqlite::is_with(path, "cursorDiskKV", "value").then(|| Composers::open(path)?.sessions())
    }

    fn header(&self, Source { path, part }: &Source) -> Result<Header> {
        match part {
            Some(id) => Composers::open(path)?.header(id),
            None if is_sqlite(path) => Ok(CliStore::open(path)?.header()),
            None => Ok(transcript_header(path)),
        }
    }

    /// Messages are rewritten in place, so reading always starts at the top.
    fn open(&self, Source { path, part }: &Source, _: Option<&Mark>) -> Result<Box<dyn Reader>> {
        match part {
            Some(id) => Composers::open(path)?.read(id),
            None if is_sqlite(path) => Ok(CliStore::open(path)?.read()),
            None => format::open(path, Chat { is_subagent: transcript_header(path).subagent }),
        }
    }

    fn revision(&self, Source { path, part }: &Source) -> Result<Revision> {
        match part {
            Some(id) => Composers::open(path)?.revision(id),
            None if is_sqlite(path) => CliStore::open(path)?.revision(),
            None => Revision::of_file(path),
        }
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        let home = |folder| environment.home().map(|home| home.join(".cursor").join(folder));
        let editors = editor::user_folders(environment, &[editor::CURSOR]);
        let databases = editors.iter().map(|user| user.join("globalStorage/state.vscdb"));
        let mut found = Found::below(databases, 0, |_| true)
            .with_sessions(|path| Composers::open(path)?.sessions());
        found.add(Found::below(home("chats"), 3, |path| path.ends_with("store.db")));

        let id = |log: &Source| {
            log.part.clone().or_else(|| Some(files::name(log.path.parent()?).into()))
        };
        let whole: HashSet<_> = found.logs.iter().filter_map(id).collect();
        let projects = home("projects").map(|it| files::children(&it)).unwrap_or_default();
        found.add(Found::below(projects.iter().map(|it| it.join(TRANSCRIPTS)), 3, |path| {
            files::is_log_name(files::name(path)) && !whole.contains(files::stem(path))
        }));
        found
    }

    /// A transcript names no directory, and not every database does.
    fn is_filed_under(&self, Source { path, .. }: &Source, directory: &Path) -> bool {
        let slug = slug(directory);
        let has_transcript = || {
            let (id, home) = (path.parent()?.file_name()?, path.ancestors().nth(4)?);
            Some(home.join("projects").join(&slug).join(TRANSCRIPTS).join(id).exists())
        };
        match transcripts_folder(path).and_then(Path::parent) {
            Some(project) => files::name(project).eq_ignore_ascii_case(&slug),
            None => path.ends_with("store.db") && has_transcript() == Some(true),
        }
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        let store = Path::new(id).join("store.db");
        let is_it = |log: &Source| match &log.part {
            Some(part) => part == id,
            None => files::stem(&log.path) == id || log.path.ends_with(&store),
        };
        // A fault in one of its stores is told by the list of logs, and must not hide another host's session.
        Ok(self.find_logs(environment).logs.into_iter().find(is_it))
    }

    fn find_subagent(&self, parent: &Source, name: &str) -> Option<Source> {
        let child = Source { path: parent.path.clone(), part: Some(name.to_owned()) };
        self.header(&child).is_ok().then_some(child)
    }
}

fn transcripts_folder(log: &Path) -> Option<&Path> {
    log.ancestors().skip(1).take(3).find(|folder| folder.ends_with(TRANSCRIPTS))
}

fn transcript_header(log: &Path) -> Header {
    let is_in_place = transcripts_folder(log).is_some();
    let folder = log.parent().filter(|folder| is_in_place && folder.ends_with("subagents"));
    let parent = folder.and_then(Path::parent).map(|it| SessionKey::new(NAME, files::name(it)));
    Header {
        is_named_by_file: !super::ids::is_uuid(files::stem(log)),
        subagent: parent.is_some(),
        parent,
        ..Header::new(SessionKey::new(NAME, files::stem(log)))
    }
}

fn slug(directory: &Path) -> String {
    let path = directory.to_string_lossy();
    let words = path.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}
