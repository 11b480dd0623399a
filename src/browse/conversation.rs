//! Entries as a conversation, with the machinery folded away.

use std::collections::{HashMap, HashSet};

use super::html::{Html, html};
use super::links::{anchor, permalink};
use super::parts::{Attachments, marks};
use super::session::offshoot;
use super::{call, markdown};
use crate::conversation::{Content, Entry, Kind, Part, Slot};
use crate::family::Member;
use crate::hosts::tools;
use crate::text::{counted, one_line, shorten, size};

/// A message of more lines shows half as many, and folds the rest.
const LONGEST_OPEN_PROMPT: usize = 30;

/// `lines` has the line on which each entry begins. `files` are those that were changed, and any
/// subagents are among `relatives`.
pub fn render(
    entries: &[Entry],
    lines: &[usize],
    files: &[String],
    relatives: &[&Member],
    attachments: &mut Attachments,
) -> Html {
    let typed = tools::typed_words(attachments.host, entries);
    let answers: HashMap<_, _> = tools::exchanges(entries).into_iter().collect();
    let answered: HashSet<_> = answers.values().flatten().collect();
    let (mut markup, mut speaker) = (Html::default(), None);
    let is_size_only = |entry: &Entry| entry.kind == Kind::Injected && entry.parts.len() == 1;
    let numbered: Vec<_> =
        entries.iter().enumerate().filter(|(at, _)| !answered.contains(at)).collect();
    for run in numbered.chunk_by(|(_, a), (_, b)| is_size_only(a) && is_size_only(b)) {
        let (at, entry) = run[0];
        let is_agents = matches!(entry.kind, Kind::Assistant | Kind::Reasoning | Kind::Call);
        let name = entry.label.as_ref().filter(|_| entry.kind == Kind::Assistant);
        if is_agents && speaker != Some(name) {
            // A chapter keeps no time for a thought or a call, so the reply's words give it.
            let said = entries[at..].iter().find(|later| later.time.is_some());
            let said = said.filter(|said| said.kind == Kind::Assistant);
            markup.push(byline(name.map_or("Assistant", String::as_str), said, None));
            speaker = Some(name);
        } else if entry.kind == Kind::Human {
            speaker = None;
        }
        let anchors = || run.iter().map(|(at, _)| anchor(lines[*at])).collect::<Html>();
        let result = answers.get(&at).copied().flatten();
        markup.push(match entry.kind {
            _ if is_size_only(entry) => {
                html!("{}{}", anchors(), left_out(run.iter().map(|(_, entry)| *entry)))
            }
            Kind::Call => {
                let answer = result.map(|result| (&entries[result], lines[result]));
                call::render((entry, lines[at]), answer, files, attachments)
            }
            Kind::Subagent => html!("{}{}", anchors(), subagent(entry, relatives)),
            _ => message(entry, lines[at], attachments),
        });
        for (result, words) in typed.iter().filter(|(at, _)| Some(*at) == result) {
            let (byline, words) = (byline("Human", None, Some(lines[*result])), prompt(words));
            markup.push(html!(r#"<section class="human">{}{}</section>"#, byline, words));
            speaker = None;
        }
    }
    markup
}

fn subagent(entry: &Entry, relatives: &[&Member]) -> Html {
    let name = &entry.label;
    match relatives.iter().find(|it| it.session.as_ref().map(|key| key.name()) == *name) {
        Some(child) => offshoot(child),
        None => {
            html!(
                r#"<p class="note">Subagent {} started here; its own log is not archived.</p>"#,
                name
            )
        }
    }
}

fn byline(name: &str, said: Option<&Entry>, line: Option<usize>) -> Html {
    let time =
        said.and_then(|said| said.time).map(|time| time.strftime("%b %-d, %H:%M UTC").to_string());
    html!(r#"<h2 class="byline">{} <small>{}</small>{}</h2>"#, name, time, line.map(permalink))
}

fn left_out<'a>(entries: impl Iterator<Item = &'a Entry>) -> Html {
    let describe = |entry: &Entry| {
        let Content::LeftOut(bytes) = entry.parts.first()?.content else { return None };
        Some(format!("{} ({})", entry.label.as_deref().unwrap_or("context"), size(bytes)))
    };
    let kinds: Vec<_> = entries.filter_map(describe).collect();
    html!(r#"<p class="note">From the host, left out: {}</p>"#, kinds.join(", "))
}

/// Any entry that is not a call.
fn message(entry: &Entry, line: usize, attachments: &mut Attachments) -> Html {
    let part = |part: &Part| match (&part.slot, part.as_text(), entry.kind) {
        (Slot::Text, Some(text), Kind::Human) => prompt(text),
        (
            Slot::Text,
            Some(text),
            Kind::Assistant | Kind::Reasoning | Kind::Report | Kind::Remark | Kind::Summary,
        ) => markdown::render(text),
        _ => attachments.part(part),
    };
    let body: Html = entry.parts.iter().map(part).collect();
    let (body, marks) = (html!("{}{}", body, attachments.images(entry)), marks(entry, None));
    let (anchor, link) = (anchor(line), permalink(line));
    let section = |class: &str, top: Html| {
        html!(r#"<section class="{}">{}{}{}{}</section>"#, class, anchor, top, marks, body)
    };
    let signed = |name: &str| byline(name, Some(entry), Some(line));
    let name = match entry.kind {
        Kind::Human => return section("human", signed(entry.label.as_deref().unwrap_or("Human"))),
        Kind::Assistant => return section("reply", link),
        Kind::Report if entry.is_request() => {
            return section("card", signed("The task, from the parent agent"));
        }
        Kind::Remark => {
            return html!(r#"<aside class="remark">{}{}{}</aside>"#, anchor, link, body);
        }
        Kind::Reasoning => "Reasoning",
        Kind::Report => "Report",
        Kind::Summary => "The host's summary",
        Kind::Goal => "Goal",
        Kind::Tasks => "Tasks",
        Kind::Injected => "From the host",
        Kind::Raw => "Unrecognised record",
        Kind::Result | Kind::Call | Kind::Subagent => "Result",
    };
    let opening = entry.label.as_deref().or(entry.texts().next()).unwrap_or_default();
    html!(
        r#"<details class="step"><summary><b>{}</b><span>{}</span>{}{}</summary><div class="fold">{}{}</div></details>"#,
        name,
        shorten(&one_line(&opening.replace("**", "")), 200),
        marks,
        link,
        anchor,
        body
    )
}

/// What a person typed is shown as typed: it is as often a pasted log as it is Markdown.
fn prompt(text: &str) -> Html {
    let lines = text.lines().count();
    let fold = text.match_indices('\n').nth(LONGEST_OPEN_PROMPT / 2 - 1);
    let Some((at, _)) = fold.filter(|_| lines > LONGEST_OPEN_PROMPT) else {
        return html!(r#"<p class="typed">{}</p>"#, text);
    };
    html!(
        r#"<p class="typed">{}</p><details><summary>{}</summary><p class="typed">{}</p></details>"#,
        text[..at],
        counted(lines - LONGEST_OPEN_PROMPT / 2, "more line"),
        text[at + 1..]
    )
}
