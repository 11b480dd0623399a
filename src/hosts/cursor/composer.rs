//! The editor's database, where a session is a "composer" and a message a "bubble".
//!
//! It also holds the login token and keys for encryption, so rows and their fields are only ever
//! asked for by name.

use std::collections::HashMap;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use rustc_hash::FxBuildHasher;
use serde_json::{Value, json};

use super::NAME;
use crate::conversation::{Entry, Event, Fact, Header, Kind, Outcome, Part, SessionKey};
use crate::error::{Error, Result};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, Stage};
use crate::hosts::sqlite::{self, Sqlite};
use crate::hosts::tools::Tools;
use crate::hosts::{Reader, Revision, Source, assembled, editor, files, time};

const ROW: &str = "SELECT value FROM cursorDiskKV WHERE key = ?";

pub struct Composers(Sqlite);

impl Composers {
    pub fn open(path: &Path) -> Result<Self> {
        Sqlite::open(path).map(Self)
    }

    pub fn sessions(&self) -> Result<Vec<Source>> {
        let query = "SELECT substr(key, 14) FROM cursorDiskKV
                     WHERE key > 'composerData:' AND key < 'composerData;' AND value IS NOT NULL";
        self.0.rows(query, [], |row| Ok(Source { path: self.0.path.clone(), part: row.get(0)? }))
    }

    pub fn header(&self, id: &str) -> Result<Header> {
        let composer = self.composer(id)?;
        let parent = composer["subagentInfo"]["parentComposerId"].as_str();
        let listed = || self.listed_project(parent.unwrap_or(id));
        Ok(Header {
            started: time::parse(&composer["createdAt"]),
            directory: project(&composer).or_else(listed),
            parent: parent.map(|id| SessionKey::new(NAME, id)),
            subagent: parent.is_some(),
            ..Header::new(SessionKey::new(NAME, id))
        })
    }

    /// Takes the messages by their sizes, since their text is nearly all of the database.
    pub fn revision(&self, id: &str) -> Result<Revision> {
        let query = "SELECT coalesce(octet_length(value), 0) FROM cursorDiskKV
                     WHERE key > 'bubbleId:' || ?1 || ':' AND key < 'bubbleId:' || ?1 || ';'";
        let sizes: Vec<u32> = self.0.rows(query, [id], |row| row.get(0))?;
        let composer = self.composer(id)?;
        let (text, at) = (composer.to_string(), |key| time::parse(&composer[key]));
        Ok(Revision {
            bytes: sizes.iter().copied().map(u64::from).sum::<u64>() + text.len() as u64,
            written: at("lastUpdatedAt").or(at("createdAt")),
            digest: Some(FxBuildHasher.hash_one((text, sizes))),
        })
    }

    pub fn read(self, id: &str) -> Result<Box<dyn Reader>> {
        let (mut composer, path, id) = (self.composer(id)?, self.0.path.clone(), id.to_owned());
        let title = take_text(&mut composer, "name").map(Fact::Title).map(Event::Fact);
        let children = items(take(&mut composer, "subagentComposerIds"));
        let bubbles = Bubbles {
            is_subagent: composer["subagentInfo"]["parentComposerId"].is_string(),
            is_running: composer["status"] == "generating",
            children: children.into_iter().map(blocks::as_words).collect(),
        };
        // Older versions keep the messages themselves in the list.
        let inline =
            items(take(&mut composer, "conversation")).into_iter().map(|it| Ok(it.to_string()));
        let listed =
            items(take(&mut composer, "fullConversationHeadersOnly")).into_iter().map(move |it| {
                let key = format!("bubbleId:{id}:{}", it["bubbleId"].as_str().unwrap_or_default());
                Ok(self.0.rows(ROW, [key], sqlite::json)?.pop().unwrap_or("null".into()))
            });
        Ok(assembled::open(&path, bubbles, title.into_iter().collect(), inline.chain(listed)))
    }

    fn composer(&self, id: &str) -> Result<Value> {
        let path = self.0.path.display();
        let row = self.0.rows(ROW, [format!("composerData:{id}")], sqlite::json)?.pop();
        let row = row.ok_or_else(|| Error::not_found(format!("{path} holds no session {id:?}")))?;
        serde_json::from_str(&row)
            .map_err(|cause| Error::input(format!("session {id:?} in {path} is not JSON: {cause}")))
    }

    /// The lists are read once for all sessions, and again when the database has a new row.
    fn listed_project(&self, id: &str) -> Option<PathBuf> {
        type Lists = ((PathBuf, Option<i64>), HashMap<String, PathBuf>);
        static READ: Mutex<Option<Lists>> = Mutex::new(None);
        let newest = self.0.rows("SELECT max(rowid) FROM cursorDiskKV", [], |row| row.get(0));
        let state = (self.0.path.clone(), newest.ok()?.pop()?);
        let mut read = READ.lock().expect("no holder panics");
        read.take_if(|(known, _)| *known != state);
        read.get_or_insert_with(|| (state, self.projects())).1.get(id).cloned()
    }

    /// Newer versions list all sessions here, and older ones in each workspace's own database.
    fn projects(&self) -> HashMap<String, PathBuf> {
        let list = |database: &Sqlite, key: &str| {
            let query = "SELECT value FROM ItemTable WHERE key = ?";
            let text = database.rows(query, [key], sqlite::json).unwrap_or_default().concat();
            items(take(&mut serde_json::from_str(&text).unwrap_or_default(), "allComposers"))
        };
        let id = |composer: &Value| composer["composerId"].as_str().map(str::to_owned);
        let mut projects = HashMap::new();
        let storage = self.0.path.parent().map(|it| it.with_file_name("workspaceStorage"));
        for workspace in files::children(&storage.unwrap_or_default()) {
            let Ok(database) = Sqlite::open(&workspace.join("state.vscdb")) else { continue };
            let Some(folder) = editor::project(&workspace) else { continue };
            let composers = list(&database, "composer.composerData");
            projects.extend(composers.iter().filter_map(id).map(|id| (id, folder.clone())));
        }
        let composers = list(&self.0, "composer.composerHeaders");
        projects.extend(composers.iter().filter_map(|it| id(it).zip(project(it))));
        projects
    }
}

fn project(composer: &Value) -> Option<PathBuf> {
    composer["workspaceIdentifier"]["uri"]["fsPath"].as_str().map(PathBuf::from)
}

struct Bubbles {
    is_subagent: bool,
    is_running: bool,
    children: Vec<String>,
}

impl Format for Bubbles {
    const TOOLS: &'static dyn Tools = &super::Cursor;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let mut bubble: Value = serde_json::from_str(record)?;
        (sink.time, sink.is_from_parent) = (time::parse(&bubble["createdAt"]), self.is_subagent);
        let mut words = blocks::parts(take(&mut bubble, "text"));
        match bubble["type"].as_u64() {
            Some(1) => {
                if !items(take(&mut bubble, "images")).is_empty() {
                    words.push(Part::text("[with images, which are not archived]"));
                }
                sink.end_unclosed_turn();
                sink.say(Kind::Human, words);
            }
            Some(2) => {
                let thinking = take(&mut take(&mut bubble, "thinking"), "text");
                sink.say(Kind::Reasoning, blocks::parts(thinking));
                for thought in items(take(&mut bubble, "allThinkingBlocks")) {
                    sink.say(Kind::Reasoning, blocks::parts(thought));
                }
                sink.say(Kind::Assistant, words);
                self.tool(take(&mut bubble, "toolFormerData"), sink);
            }
            _ if bubble.is_null() => {
                let words = "Cursor lists a message here, but did not keep it.";
                sink.entry(Entry::remark("missing", words));
            }
            _ => sink.is_understood = false,
        }
        sink.model(bubble["modelInfo"]["modelName"].as_str().unwrap_or_default());
        Ok(())
    }

    fn finish(&mut self, sink: &mut Sink) {
        if !self.is_running && sink.stage() == Stage::Replied {
            sink.end_turn(Outcome::Completed);
        }
    }
}

impl Bubbles {
    fn tool(&self, mut tool: Value, sink: &mut Sink) {
        let Some(name) = take_text(&mut tool, "name") else { return };
        let id = take_text(&mut tool, "toolCallId");
        let mut forms = ["rawArgs", "params"].map(|key| take(&mut tool, key)).into_iter();
        let arguments = forms.find(|it| !it.is_null() && *it != "" && *it != "{}");
        sink.entry(blocks::call(id.clone(), name, arguments.unwrap_or(json!({}))));
        let answers = ["result", "error"].map(|key| take(&mut tool, key)).into_iter();
        let parts: Vec<_> = answers.flat_map(texts).collect();
        let status = tool["status"].as_str().unwrap_or_default();
        let is_named =
            |child: &&String| parts.iter().filter_map(Part::as_text).any(|it| it.contains(*child));
        self.children.iter().filter(is_named).for_each(|child| sink.subagent(child.clone()));
        match status {
            "loading" | "running" | "pending" => {}
            "completed" if parts.is_empty() => sink.lacks_results(),
            _ => sink.entry(Entry::tool_result(id, parts, matches!(status, "error" | "cancelled"))),
        }
    }
}

/// A result is JSON in a string. Its main text is taken out, so that it can be read and searched.
fn texts(answer: Value) -> Vec<Part> {
    let mut fields: Value = serde_json::from_str(answer.as_str().unwrap_or("")).unwrap_or_default();
    let keys = ["output", "contents"];
    let main =
        fields.as_object_mut().and_then(|it| keys.iter().find_map(|key| it.shift_remove(*key)));
    let Some(main) = main else { return blocks::parts(answer) };
    let rest = (fields != json!({})).then(|| Part::text(fields.to_string()));
    [Part::text(blocks::as_words(main))].into_iter().chain(rest).collect()
}
