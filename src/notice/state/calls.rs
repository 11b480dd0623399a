//! One call as a line: what it was about, how it ended, and the text that is worth quoting.

use std::borrow::Cow;

use super::digest::Event;
use super::excerpt::Keep;
use super::files::Names;
use super::item::{Item, Place, span};
use super::shell::{printed, with_writes};
use super::source::Source;
use super::wording;
use crate::conversation::{Entry, Slot};
use crate::hosts::tools::{self, Action};

/// How many files or commands a line names.
const MOST_SUBJECTS: usize = 4;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Sort {
    Edit,
    Read,
    Failure,
    Other,
}

/// `None` for a call that tells nothing: a change to the task list, which has a part of its own, or
/// a wait that brought nothing. A command is cut at `size` tokens.
pub fn line(
    source: &Source<'_>,
    (at, answered_at): (usize, Option<usize>),
    names: &Names,
    events: &[(Place, Event)],
    size: usize,
) -> Option<(Item, Sort)> {
    // A line can still be written from what the chapter itself holds.
    let whole = |at: usize| source.whole(at).unwrap_or(Cow::Borrowed(&source.entries[at]));
    let (call, result) = (whole(at), answered_at.map(whole));
    let mut ending = result.as_ref().map_or("no result".to_owned(), |it| source.ending(it));
    let mut output = result.as_ref().map(|result| source.output(result)).unwrap_or_default();
    let (mut subjects, mut written, mut sort) = (Vec::new(), Vec::new(), Sort::Other);
    for action in with_writes(tools::actions(source.host(), &call, result.as_deref())) {
        match action {
            Action::Tasks(_) if tools::commands(&call).is_empty() => return None,
            Action::Edit(edit) => {
                let path = names.relative(&edit.path);
                if !subjects.iter().any(|named: &String| named.contains(path)) {
                    subjects.push(span(path, 60));
                }
                written.push(edit.new.trim_end().to_owned());
                sort = Sort::Edit;
            }
            Action::Shell(command) if !command.contains("*** Begin Patch") => {
                subjects.push(span(&command, size));
                if let Some(piped) = wording::piped(&command, &output).filter(|_| ending == "ok") {
                    ending = piped.to_owned();
                }
                if sort == Sort::Other && printed(&command).next().is_some() {
                    sort = Sort::Read;
                }
            }
            Action::Read(_) => sort = Sort::Read,
            // The words in an MCP server's refusal may be the user's, but are quoted as its own.
            Action::Refused(None) => ending = "refused".into(),
            Action::Refused(_) => (ending, output) = ("refused by the user".into(), String::new()),
            Action::Answered(_) => (ending, output) = ("answered".into(), String::new()),
            Action::Started { .. } => ending = "left running".to_owned(),
            Action::Ended(id) => subjects.extend(
                job(events, &id).filter(|what| !what.is_empty()).map(|what| span(what, size)),
            ),
            _ => {}
        }
    }
    if result.is_some_and(|result| tools::failed(source.host(), &result)) {
        sort = Sort::Failure;
    }
    subjects.dedup();
    if subjects.is_empty() {
        subjects = arguments(&call, names);
    }
    if subjects.is_empty() && output.trim().is_empty() && sort != Sort::Failure {
        return None;
    }
    if subjects.len() > MOST_SUBJECTS {
        subjects.truncate(MOST_SUBJECTS);
        subjects.push("and more".to_owned());
    }
    let tool: String = call.label.iter().flat_map(|name| name.chars()).take(80).collect();
    subjects.insert(0, tool.replace(|c: char| !c.is_alphanumeric() && !"_-.".contains(c), "_"));

    let item = Item::citing(format!("Call {} → {ending}", subjects.join(" ")), source.places[at]);
    let (what, at, text, keep) = match (sort, answered_at.unwrap_or(at)) {
        (Sort::Edit, _) => ("new text", at, written.join("\n[…]\n"), Keep::Code),
        // Code ends in closing brackets, where other output ends in its result.
        (Sort::Other, at) if wording::definitions(output.lines(), 1).is_empty() => {
            ("output", at, output, Keep::BothEnds)
        }
        (Sort::Read | Sort::Other, at) => ("output", at, output, Keep::Code),
        (Sort::Failure, at) => ("output", at, output, Keep::Errors),
    };
    let item = Item { source: Some((what, source.places[at])), ..item.quoting(text, keep) };
    Some((item.counted_as("recent call"), sort))
}

/// The lines of a command that its call's line has no room for.
pub fn script(source: &Source<'_>, at: usize) -> Option<Item> {
    let mut commands = tools::commands(&*source.whole(at).ok()?).into_iter();
    let script = commands.find(|command| command.trim().contains('\n'))?;
    let item = Item::citing("The command of the next call", source.places[at]);
    Some(item.quoting(script, Keep::Code))
}

/// The command or task that runs as the job `id`.
fn job<'a>(events: &'a [(Place, Event)], id: &str) -> Option<&'a str> {
    events.iter().rev().find_map(|(_, event)| match event {
        Event::Started { id: started, what } if started == id => Some(what.as_str()),
        _ => None,
    })
}

/// The first few of a call's strings, which say what it was about.
fn arguments(call: &Entry, names: &Names) -> Vec<String> {
    let strings = call.parts.iter().filter(|part| matches!(part.slot, Slot::Argument(_)));
    let strings = strings.filter_map(|part| part.as_text()).filter(|text| !text.trim().is_empty());
    strings.take(MOST_SUBJECTS).map(|text| span(names.relative(text), 30)).collect()
}
