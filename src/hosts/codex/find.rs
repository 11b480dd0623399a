//! Where threads, their titles and their attachments are kept.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::Environment;
use crate::hosts::{Found, files, ids};

const LOG_FOLDERS: [&str; 2] = ["sessions", "archived_sessions"];
/// Year, month and day.
const DEPTH: usize = 3;
const INDEX: &str = "session_index.jsonl";

pub fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("CODEX_HOME", ".codex")
}

pub enum Home {
    /// Laid out as Codex does it.
    Root(PathBuf),
    /// A folder that logs were copied to.
    Loose(PathBuf),
}

/// What a log's file name says. Ids begin with the time, so they sort in the order they were made.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Name<'a> {
    pub thread: &'a str,
    /// Set on the files that rewinds opened.
    pub segment: Option<&'a str>,
}

impl<'a> Name<'a> {
    pub fn of(log: &'a Path) -> Option<Self> {
        const UUID: usize = 36;
        let stem = files::stem(log).strip_prefix("rollout-")?;
        let (rest, segment) = stem.rsplit_once('_').map_or((stem, None), |(a, b)| (a, Some(b)));
        let thread = rest.get(rest.len().checked_sub(UUID)?..)?;
        ids::is_uuid(thread).then_some(Self { thread, segment })
    }
}

impl Home {
    pub fn of_user(environment: &Environment) -> Option<Self> {
        home(environment).map(Self::Root)
    }

    pub fn of_log(log: &Path) -> Self {
        let log = std::path::absolute(log).unwrap_or_else(|_| log.to_owned());
        let mut above = log.ancestors().skip(1).take(DEPTH + 1);
        match above.find(|folder| LOG_FOLDERS.contains(&files::name(folder))) {
            Some(logs) => Self::Root(logs.with_file_name("")),
            None => Self::Loose(log.with_file_name("")),
        }
    }

    /// The logs whose names hold `text`, each thread's in order. A log that is being compressed or
    /// moved exists twice for a moment, and is listed once.
    fn logs(&self, text: &str) -> Found {
        let wanted =
            |log: &Path| files::is_log_name(files::name(log)) && files::name(log).contains(text);
        let mut found = match self {
            Self::Root(root) => {
                Found::below(LOG_FOLDERS.map(|name| root.join(name)), DEPTH + 1, wanted)
            }
            Self::Loose(folder) => Found::below([folder.clone()], 1, wanted),
        };
        found.logs.sort_by(|a, b| Name::of(&a.path).cmp(&Name::of(&b.path)));
        found.logs.dedup_by(|a, b| Name::of(&a.path).is_some_and(|a| Some(a) == Name::of(&b.path)));
        found
    }

    /// A thread's files, oldest first.
    pub fn segments(&self, thread: &str) -> Vec<PathBuf> {
        self.logs(thread)
            .paths()
            .filter(|log| Name::of(log).is_some_and(|name| name.thread == thread))
            .collect()
    }

    /// The file whose name ends in `id`, which is a thread's or a segment's.
    pub fn file(&self, id: &str) -> Option<PathBuf> {
        let ends_in_id = |name: Name| name.segment.unwrap_or(name.thread) == id;
        self.logs(id).paths().find(|log| Name::of(log).is_some_and(ends_in_id))
    }

    pub fn newest_of_each_thread(&self) -> Found {
        let thread =
            |log: &Path| Name::of(log).map_or(files::name(log), |name| name.thread).to_owned();
        let Found { logs, unreadable } = self.logs("");
        let threads: BTreeMap<_, _> =
            logs.into_iter().map(|log| (thread(&log.path), log)).collect();
        Found { logs: threads.into_values().collect(), unreadable }
    }

    pub fn title(&self, thread: &str) -> Option<String> {
        #[derive(Deserialize)]
        struct Named {
            id: String,
            thread_name: String,
        }
        let index = fs::read(self.folder().join(INDEX)).ok()?;
        let index = String::from_utf8_lossy(&index);
        let lines = index.lines().rev().filter(|line| line.contains(thread));
        let mut names = lines.filter_map(|line| serde_json::from_str::<Named>(line).ok());
        let name = names.find(|named| named.id == thread)?.thread_name;
        // Codex may name a child after its notice, on one line and cut short, which is no title.
        (!(name.starts_with("Continuation: ") && name.ends_with('…'))).then_some(name)
    }

    /// Where this home keeps the attachment that a log knows as `…/attachments/<id>/<name>`.
    pub fn attachment(&self, logged: &str) -> Option<PathBuf> {
        let mut steps = logged.rsplit(['/', '\\']);
        let (name, id) = (steps.next()?, steps.next().filter(|id| ids::is_uuid(id))?);
        (!name.contains(':')).then(|| self.folder().join("attachments").join(id).join(name))
    }

    fn folder(&self) -> &Path {
        let (Self::Root(folder) | Self::Loose(folder)) = self;
        folder
    }
}

pub fn is_side_file(path: &Path) -> bool {
    let in_attachments = path.ancestors().nth(2).is_some_and(|up| files::name(up) == "attachments");
    in_attachments || files::name(path) == INDEX
}
