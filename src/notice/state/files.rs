//! Every file that was changed, newest first, and then those last read.

use std::collections::{BTreeSet, HashMap};

use super::digest::Event;
use super::item::{Item, Place, Priority, span};
use super::shell::printed;
use super::source::{OnPath, Source};
use super::wording;
use crate::hosts::tools::{self, Action, Change};

const MOST_READ: usize = 20;
const MOST_DEFINITIONS: usize = 24;

/// Names files from the directories that the path's sessions ran in.
pub struct Names(Vec<String>);

impl Names {
    /// A commit lists its changed files from that directory, and a call names them in full.
    pub fn new(chapters: &[OnPath<'_>], events: &[(Place, Event)], worktree: &str) -> Self {
        let mut directories = BTreeSet::from([format!("{worktree}/")]);
        for (place, event) in events {
            let Event::Changed { path, .. } = event else { continue };
            let starts =
                chapters[place.chapter].0.files.iter().filter_map(|it| path.strip_suffix(it));
            let directory = starts.min_by_key(|start| start.len());
            directories.extend(directory.filter(|it| it.ends_with(['/', '\\'])).map(str::to_owned));
        }
        Self(directories.into_iter().collect())
    }

    pub fn relative<'p>(&self, path: &'p str) -> &'p str {
        self.0.iter().find_map(|directory| path.strip_prefix(directory)).unwrap_or(path)
    }
}

/// A file, with the definitions that were touched in it or that came into view.
struct File {
    path: String,
    verb: &'static str,
    /// Where it was last changed.
    place: Option<Place>,
    definitions: Vec<String>,
}

/// Files in the order in which they are first named.
#[derive(Default)]
struct Files {
    list: Vec<File>,
    index: HashMap<String, usize>,
}

impl Files {
    fn entry(&mut self, path: &str, verb: &'static str, place: Option<Place>) -> &mut File {
        let at = *self.index.entry(path.to_owned()).or_insert(self.list.len());
        if at == self.list.len() {
            self.list.push(File { path: path.to_owned(), verb, place, definitions: Vec::new() });
        }
        &mut self.list[at]
    }

    fn get(&self, path: &str) -> Option<&File> {
        self.index.get(path).map(|at| &self.list[*at])
    }
}

impl File {
    fn add(&mut self, names: impl IntoIterator<Item = String>) {
        for name in names {
            if self.definitions.len() < MOST_DEFINITIONS && !self.definitions.contains(&name) {
                self.definitions.push(name);
            }
        }
    }

    fn item(&self) -> Item {
        let detail = match self.definitions.join(", ") {
            names if names.is_empty() => names,
            names => format!("({names})"),
        };
        let label = format!("{} {}", self.verb, span(&self.path, 80));
        Item { detail, place: self.place, ..Item::new(label) }
    }
}

pub fn items(events: &[(Place, Event)], recent: &[Source<'_>], names: &Names) -> Vec<Item> {
    let changed = changed(events, names);
    let priority = |age| if age < MOST_READ { Priority::High } else { Priority::Medium };
    let changes = changed.list.iter().enumerate().map(|(age, file)| {
        let item = file.item().counted_as("changed file");
        item.claim(Priority::Files, age, 0).claim(priority(age), age, 1)
    });
    let mut read = read(recent, names, &changed).list;
    read.retain(|file| !file.definitions.is_empty() || changed.get(&file.path).is_none());
    let reads = read.iter().enumerate().map(|(age, file)| {
        let item = file.item().claim(priority(age), 6 + age, 1);
        let is_named = changed.get(&file.path).is_some();
        if is_named { item } else { item.claim(Priority::High, age / 2, 0) }
    });
    changes.chain(reads).collect()
}

fn changed(events: &[(Place, Event)], names: &Names) -> Files {
    let mut files = Files::default();
    for (place, event) in events.iter().rev() {
        let Event::Changed { path, change, definitions } = event else { continue };
        let file = files.entry(names.relative(path), "Changed", Some(*place));
        file.verb = match change {
            Change::Deleted if file.place == Some(*place) && file.verb == "Changed" => "Deleted",
            Change::Added if file.verb != "Deleted" => "Wrote",
            _ => file.verb,
        };
        file.add(definitions.iter().cloned());
    }
    files
}

/// The files last read, without the definitions that are given as `changed`.
fn read(recent: &[Source<'_>], names: &Names, changed: &Files) -> Files {
    let mut files = Files::default();
    for source in recent.iter().rev() {
        for (call, at) in tools::exchanges(&source.entries).into_iter().rev() {
            let (call, result) = (&source.entries[call], at.map(|at| &source.entries[at]));
            if call.rewound || result.is_some_and(|it| it.error) {
                continue;
            }
            let mut paths = Vec::new();
            for action in tools::actions(source.host(), call, result) {
                match action {
                    Action::Read(path) => paths.push(path),
                    Action::Shell(command) => paths.extend(printed(&command).map(str::to_owned)),
                    _ => {}
                }
            }
            paths.dedup();
            // What several files printed cannot be told apart.
            let whole = at.filter(|_| paths.len() == 1).and_then(|at| source.whole(at).ok());
            let output = whole.map(|result| source.output(&result)).unwrap_or_default();
            for path in paths.iter().rev().map(|path| names.relative(path)) {
                let touched = changed.get(path).map_or(&[][..], |file| &file.definitions);
                let seen = wording::definitions(output.lines(), 2 * MOST_DEFINITIONS);
                files
                    .entry(path, "Read", None)
                    .add(seen.into_iter().filter(|it| !touched.contains(it)));
            }
            if files.list.len() >= MOST_READ {
                return files;
            }
        }
    }
    files
}
