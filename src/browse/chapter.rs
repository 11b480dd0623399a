//! A chapter's page: the conversation, with the machinery folded away.

use std::collections::{HashMap, HashSet};

use super::html::{Html, html};
use super::links::{anchor, chapter_link, permalink, session_link};
use super::parts::{Attachments, marks};
use super::session::{offshoot, origin, plan_heading};
use super::{File, Plan, Site, call, markdown};
use crate::chapter::names::FOLDER;
use crate::conversation::{Content, Entry, Kind, Part, Slot};
use crate::family::Member;
use crate::hosts::tools;
use crate::store::Commit;
use crate::store::record::ChapterRecord;
use crate::text::{counted, day, one_line, shorten, size};

/// A message of more lines shows half as many, and folds the rest.
const LONGEST_OPEN_PROMPT: usize = 30;

pub struct ChapterPage<'a> {
    pub site: &'a Site<'a>,
    /// Its session's place in the tree.
    pub at: usize,
    pub number: usize,
    pub record: &'a ChapterRecord,
    /// Those that it proposes.
    pub plans: &'a [Plan],
}

pub enum Contents {
    /// With every artifact in its place, and the line on which each begins.
    Entries(Vec<Entry>, Vec<usize>),
    /// Why there is nothing to read.
    Absent(String),
}

impl ChapterPage<'_> {
    /// The page, and the files that it refers to.
    pub fn render(&self, contents: &Contents) -> Vec<File> {
        let (member, record) = (self.member(), self.record);
        let own = self.number - member.inherited - 1;
        let name = chapter_link(&member.chapters[own]);
        let mut attachments =
            Attachments { page: &name, host: &record.session.host, files: Vec::new() };
        let conversation = match contents {
            Contents::Entries(entries, lines) => {
                self.conversation(entries, lines, &mut attachments)
            }
            Contents::Absent(why) => html!(r#"<p class="card">{}</p>"#, why),
        };
        let facts = [&record.facts.model, &record.facts.branch].into_iter().flatten();
        let plan = |plan: &Plan| {
            let (heading, text) = (plan_heading(plan), markdown::render(&plan.text));
            html!(r#"<details class="card"><summary>{}</summary>{}</details>"#, heading, text)
        };
        let children = self.site.children(self.at).filter(|child| child.inherited == self.number);
        let neighbour = |relation: &str, commit: &Commit| {
            let (link, title) = (chapter_link(commit), commit.record.title());
            html!(r#"<a rel="{}" href="{}">{}</a>"#, relation, link, title)
        };
        let session = html!(r#"<a href="{}">{}</a>"#, session_link(member), member.title());
        let body = html!(
            r#"{}
<main><header><p class="kicker">Chapter {} of {}</p><h1>{}</h1><p class="lead">{}</p>
<p class="facts">{} · {} · {}{}</p>{}</header>
{}{}<footer>{}<div class="turn-page">{}{}</div><p class="facts"><code>{}/{}</code></p></footer></main>"#,
            self.site.navigation(Some(session)),
            self.number,
            member.inherited + member.chapters.len(),
            record.title,
            record.summary,
            day(member.chapters[own].time),
            counted(record.messages, "message"),
            record.session.host,
            facts.map(|fact| html!(" · {}", fact)).collect::<Html>(),
            origin(self.site, member),
            self.plans.iter().map(plan).collect::<Html>(),
            conversation,
            children.map(offshoot).collect::<Html>(),
            self.previous().map(|commit| neighbour("prev", commit)),
            member.chapters.get(own + 1).map(|commit| neighbour("next", commit)),
            FOLDER,
            record.file.path
        );
        let mut files = attachments.files;
        files.push(File { name, content: body.document(&record.title, "") });
        files
    }

    fn member(&self) -> &Member {
        &self.site.tree[self.at]
    }

    /// The chapter before this one on its path, which may be an ancestor's.
    fn previous(&self) -> Option<&Commit> {
        let mut line =
            std::iter::successors(Some(self.member()), |m| Some(&self.site.tree[m.parent?]));
        line.find_map(|member| member.chapters.get(self.number.checked_sub(member.inherited + 2)?))
    }

    fn conversation(
        &self,
        entries: &[Entry],
        lines: &[usize],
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
                    call::render((entry, lines[at]), answer, &self.record.files, attachments)
                }
                Kind::Subagent => html!("{}{}", anchors(), self.subagent(entry)),
                _ => message(entry, lines[at], attachments),
            });
            for (result, words) in typed.iter().filter(|(at, _)| Some(*at) == result) {
                let byline = byline("Human", None, Some(lines[*result]));
                markup.push(html!(
                    r#"<section class="human">{}{}</section>"#,
                    byline,
                    prompt(words)
                ));
                speaker = None;
            }
        }
        markup
    }

    fn subagent(&self, entry: &Entry) -> Html {
        let is_it = |child: &&Member| child.session.as_ref().map(|key| key.name()) == entry.label;
        self.site.children(self.at).find(is_it).map_or_else(
            || {
                html!(
                    r#"<p class="note">Subagent {} started here; its own log is not archived.</p>"#,
                    entry.label
                )
            },
            offshoot,
        )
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
    let name = match entry.kind {
        Kind::Human => {
            let byline = byline(entry.label.as_deref().unwrap_or("Human"), Some(entry), Some(line));
            return html!(
                r#"<section class="human">{}{}{}{}</section>"#,
                anchor,
                byline,
                marks,
                body
            );
        }
        Kind::Assistant => {
            return html!(
                r#"<section class="reply">{}{}{}{}</section>"#,
                anchor,
                link,
                marks,
                body
            );
        }
        Kind::Remark => {
            return html!(r#"<aside class="remark">{}{}{}</aside>"#, anchor, link, body);
        }
        Kind::Report if entry.is_request() => {
            let byline = byline("The task, from the parent agent", Some(entry), Some(line));
            return html!(r#"<section class="card">{}{}{}</section>"#, anchor, byline, body);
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
