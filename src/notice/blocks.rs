//! The words of a notice, block by block.
//!
//! Every block and every list line ends in a newline and starts with no space. The tokenizer never
//! joins across such a seam, so their counts add up to the count of the whole.

use std::collections::HashMap;

use super::fold::Item;
use super::quote::fenced;
use super::{Draft, OpenRequest, Purpose, Rule, id, note, plans};
use crate::chapter::names::FOLDER;
use crate::text::{counted, one_line};

/// Below this window, a whole chapter is a large share of what the agent can hold.
const SMALL_WINDOW: usize = 64_000;

const CONTINUATION: &str = "This session continues an archived conversation. Its chapters, listed below, are \
verbatim files in the workspace: everything that was said and done can be retrieved, inline or at the artifacts \
that they cite. Read a chapter when a detail matters, rather than guessing. The previous session is intact.\n\n";

const CHECKPOINT: &str = "The earlier part of this conversation has left the context, but is not lost. Its chapters, \
listed below, are verbatim files in the workspace: everything that was said and done can be retrieved, inline or \
at the artifacts that they cite. Read a chapter when a detail matters, rather than guessing.\n\n";

const OTHER_HINTS: &str = "\n\
- A deferred result: chapters_artifact (toc, search, read) by path or hash, or `git chapters artifact toc|search|read`.\n\
- Anything else in the project: chapters_search, or `git chapters search QUERY`.\n";

pub const PREVIOUS_PLANS: &str = "previous plans";
pub const CHAPTERS: &str = "chapters";
pub const IN_FLIGHT: &str = "in flight";
pub const STATE: &str = "where things stand";
pub const HINTS: &str = "finding things";

impl Draft<'_> {
    /// Each block by name, with the two lists given as they are to stand, and no id yet.
    pub(super) fn blocks(
        &self,
        previous_plans: &str,
        chapters: &str,
        state: &str,
        window: usize,
    ) -> Vec<(&'static str, String)> {
        let is_checkpoint = self.purpose == Purpose::Checkpoint;
        let opening = if is_checkpoint { id::CHECKPOINT_OPENING } else { id::OPENING };
        let project = self.project.iter().map(|project| {
            format!("Project: {project}. chapters_search covers all of its sessions.\n\n")
        });
        let history = (!previous_plans.is_empty()).then_some("These are history, not orders.\n");
        let previous_plans = [history.unwrap_or_default(), previous_plans].concat();
        let blocks = [
            ("title", format!("{opening}{}\n\n", one_line(&self.title))),
            ("project", project.collect()),
            ("core rules", headed("CORE RULES", &rules(&self.core_rules))),
            ("session rules", headed("SESSION RULES", &rules(&self.session_rules))),
            ("active plan", headed("Active plan", &self.active_plan())),
            (PREVIOUS_PLANS, headed("Previous plans on this path", &previous_plans)),
            ("preamble", if is_checkpoint { CHECKPOINT } else { CONTINUATION }.to_owned()),
            (IN_FLIGHT, headed("In flight", &self.in_flight())),
            (STATE, state.to_owned()),
            (CHAPTERS, headed("Chapters", chapters)),
            (HINTS, headed("Finding things", &self.hints(window))),
            ("ancestry", self.ancestry()),
        ];
        blocks.into_iter().filter(|(_, text)| !text.is_empty()).collect()
    }

    pub(super) fn chapter_items(&self) -> Vec<Item> {
        let (mut items, mut uses) = (Vec::new(), HashMap::<&str, usize>::new());
        for (number, (chapter, state)) in (1..).zip(&self.chapters) {
            // Titles are chosen to differ, but sessions that were archived apart could not know each other's.
            let title = match uses.entry(&chapter.title).and_modify(|n| *n += 1).or_insert(1) {
                1 => inert(&chapter.title),
                repeat => inert(&format!("{} ({repeat})", chapter.title)),
            };
            let dash = if chapter.summary.is_empty() { "" } else { " — " };
            let about = format!("{dash}{} ({} msgs)", inert(&chapter.summary), chapter.messages);
            let path = &chapter.file.path;
            let line = |folder| format!("{number}. [{title}]({folder}/{path}){about}\n");
            let (stored, shown) = (line(FOLDER), line(&self.folder));
            items.push(Item::new(number, title, stored, shown).with_copy(*state));
        }
        items
    }

    pub(super) fn previous_plan_items(&self) -> Vec<Item> {
        let active = plans::active(&self.plans);
        let previous = self.plans.iter().enumerate().filter(|(at, _)| Some(*at) != active);
        let item = |(at, plan): (usize, &plans::Plan)| {
            let line = |folder| plan.as_previous(folder, active.is_some_and(|active| at > active));
            Item::new(at + 1, inert(&plan.title), line(FOLDER), line(&self.folder))
        };
        previous.map(item).collect()
    }

    fn active_plan(&self) -> String {
        let Some(active) = plans::active(&self.plans) else { return String::new() };
        let (all, plan) = (counted(self.plans.len(), "plan"), &self.plans[active]);
        let mut text = format!("This path holds {all}.\n{}", plan.as_active(&self.folder));
        if let newer @ 1.. = self.plans.len() - active - 1 {
            text.extend(["  ", &counted(newer, "newer plan")]);
            text.push_str(" came after it and won no approval: do not implement any of those.\n");
        }
        text
    }

    fn in_flight(&self) -> String {
        let unstated = (self.purpose != Purpose::Checkpoint).then(|| note::UNSTATED.to_owned());
        let note = self.note.as_deref().map(note::quoted);
        let mut lines: Vec<String> =
            note.or(unstated).into_iter().chain(self.plot.as_deref().map(one_line)).collect();
        if let Some(stop) = &self.stop {
            let why = stop.stopped.as_deref().map_or_else(|| "is still open".to_owned(), one_line);
            lines.push(format!("{}The last turn {why}.", if lines.is_empty() { "" } else { "\n" }));
            let requests = stop.requests.iter().zip(["Its request", "Typed during it"]);
            for (place, label) in requests.chain(stop.last_step.iter().zip(["Its last step"])) {
                lines.push(format!("- {label}: {}/{}:{}", self.folder, place.path, place.line));
            }
        }
        if let Some(size) = &self.unarchived {
            lines.push(format!("- Not archived, only in the parent's log: {size}"));
        }
        lines.extend(self.request.iter().map(|request| match request {
            OpenRequest::Words(words) => format!("\nThe request, as typed:\n{}", fenced(words)),
            OpenRequest::TooLong(tokens) => format!(
                "\nThe request is about {tokens} tokens, too long to repeat: read it at the path above before going on."
            ),
        }));
        lines.iter().flat_map(|line| [line, "\n"]).collect()
    }

    fn hints(&self, window: usize) -> String {
        if !self.hints {
            return String::new();
        }
        let mut hints =
            "- A chapter: read its path. The last one ends where the work stopped.".to_owned();
        if self.folder != FOLDER {
            hints += &format!(" Inside one, {FOLDER}/ means {}/.", self.folder);
        }
        if window < SMALL_WINDOW {
            hints += " The window is small, so read in pages: `git chapters artifact read PATH`.";
        }
        hints + OTHER_HINTS
    }

    fn ancestry(&self) -> String {
        let (parent, folder) = (one_line(&self.parent), &self.folder);
        let first = self.chapters.first().map(|(first, _)| first.session.name());
        let root = one_line(first.as_ref().unwrap_or(&self.parent));
        let (role, ending) = match self.purpose {
            Purpose::Checkpoint => ("this session", "/.\n".to_owned()),
            Purpose::HandOff(_) => ("parent", id::placeholder()),
        };
        format!("Ancestry: root {root}; {role} {parent}; archive under {folder}{ending}")
    }
}

fn headed(heading: &str, body: &str) -> String {
    if body.is_empty() { String::new() } else { format!("## {heading}\n{body}\n") }
}

fn rules(rules: &[Rule]) -> String {
    let item = |Rule { text, .. }: &Rule| match text.contains(['\n', '\r']) {
        true => format!("- This rule, whole:\n{}\n", fenced(text)),
        false => format!("- {text}\n"),
    };
    rules.iter().map(item).collect()
}

/// Text that cannot end its line or its link, start another link, or pass for a warning.
fn inert(text: &str) -> String {
    one_line(text).replace('\\', "\\\\").replace('[', "\\[").replace(']', "\\]").replace('⚠', "!")
}
