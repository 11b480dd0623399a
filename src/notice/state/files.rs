//! Every file that was changed, newest first, and then those last read.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::digest::Event;
use super::item::{Item, Place, Priority, span};
use super::source::{OnPath, Source};
use crate::conversation::Kind;
use crate::hosts::tools::{self, Action, Change};

const MOST_READ: usize = 20;
const MOST_DEFINITIONS: usize = 16;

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

pub fn items(events: &[(Place, Event)], recent: &[Source<'_>], names: &Names) -> Vec<Item> {
    let (mut files, mut known) = (Vec::<(&str, Place, &str, Vec<&str>)>::new(), HashMap::new());
    for (place, event) in events.iter().rev() {
        let Event::Changed { path, change, definitions } = event else { continue };
        let path = names.relative(path);
        let at = *known.entry(path).or_insert(files.len());
        if at == files.len() {
            files.push((path, *place, "Changed", Vec::new()));
        }
        let (_, last, verb, touched) = &mut files[at];
        match change {
            Change::Deleted if last == place && *verb == "Changed" => *verb = "Deleted",
            Change::Added if *verb != "Deleted" => *verb = "Wrote",
            _ => {}
        }
        for name in definitions {
            if touched.len() < MOST_DEFINITIONS && !touched.contains(&name.as_str()) {
                touched.push(name);
            }
        }
    }
    let changed = files.into_iter().enumerate().map(|(age, (path, place, verb, touched))| {
        let item = Item { place: Some(place), ..Item::new(format!("{verb} {}", span(path, 80))) };
        let detail =
            if touched.is_empty() { String::new() } else { format!("({})", touched.join(", ")) };
        let item = Item { detail, ..item.counted_as("changed file") };
        let priority = if age < 8 { Priority::High } else { Priority::Medium };
        item.claim(Priority::Files, age, 0).claim(priority, age, 1)
    });
    let mut seen: HashSet<String> = known.keys().map(|path| (*path).to_owned()).collect();
    let read = read(recent).into_iter().rev().map(|path| names.relative(&path).to_owned());
    let read = read.filter(|path| seen.insert(path.clone())).take(MOST_READ).enumerate();
    let read = read.map(|(age, path)| {
        let priority = if age < 8 { Priority::High } else { Priority::Medium };
        Item::new(format!("Read {}", span(&path, 80))).claim(priority, age, 0)
    });
    changed.chain(read).collect()
}

fn read(recent: &[Source<'_>]) -> Vec<String> {
    let mut paths = Vec::new();
    for source in recent {
        for (entry, result) in source.entries.iter().zip(source.results()) {
            let result = result.map(|at| &source.entries[at]);
            if entry.kind != Kind::Call || entry.rewound || result.is_some_and(|it| it.error) {
                continue;
            }
            for action in tools::actions(source.host(), entry, result) {
                match action {
                    Action::Read(path) => paths.push(path),
                    Action::Shell(command) => paths.extend(printed(&command).map(str::to_owned)),
                    _ => {}
                }
            }
        }
    }
    paths
}

/// The files that a shell command only prints, for agents that have no tool to read with.
pub fn printed(command: &str) -> impl Iterator<Item = &str> {
    let commands = command.lines().take(1).flat_map(|line| line.split([';', '&', '|']));
    commands.filter_map(|simple| {
        let (program, arguments) = simple.trim().split_once(' ')?;
        let prints = matches!(program, "cat" | "nl" | "head" | "tail") || simple.contains("sed -n");
        let file = arguments.rsplit(' ').next()?.trim_matches(['"', '\'']);
        let is_file = file.contains('.') && !file.contains(['*', '$', ',']);
        (prints && is_file && !arguments.contains(['>', '<'])).then_some(file)
    })
}
