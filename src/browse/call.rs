//! A tool call and its result, folded into one line. An edit unfolds as a diff.

use similar::ChangeTag;

use super::html::{Html, html};
use super::links::{anchor, permalink};
use super::parts::{Attachments, marks};
use crate::conversation::{Entry, Part, Slot};
use crate::hosts::tools::{self, Action, Change, Edit};
use crate::text::{one_line, shorten};

/// A diff of more lines starts folded.
const LONGEST_OPEN_DIFF: usize = 40;

const GIST_LENGTH: usize = 200;

/// Each entry comes with its line. `files` are the chapter's, by which long paths are shortened.
pub fn render(
    (call, line): (&Entry, usize),
    answer: Option<(&Entry, usize)>,
    files: &[String],
    attachments: &mut Attachments,
) -> Html {
    let (host, result) = (attachments.host, answer.map(|(result, _)| result));
    let output = match result {
        Some(result) if result.bytes() == 0 => html!("<p>The result was empty.</p>"),
        Some(result) => attachments.parts(result),
        None => html!("<p>This chapter holds no result.</p>"),
    };
    let mut body = html!(
        r#"<div class="input">{}</div><div class="output">{}{}</div>"#,
        attachments.parts(call),
        answer.map(|(_, line)| anchor(line)),
        output
    );
    let ending = match tools::actions(host, call, result)[..] {
        [Action::Refused(_)] => Some("refused"),
        _ => result.is_some_and(|result| tools::failed(host, result)).then_some("failed"),
    };
    let edits = tools::edits(call);
    let (mut gist, mut is_open) = (gist(call), false);
    if !edits.is_empty() {
        let diff = Diff::of(&edits, files);
        body = html!(
            "{}<details><summary>The call and its result</summary>{}</details>",
            diff.markup,
            body
        );
        gist = diff.gist();
        is_open = (1..=LONGEST_OPEN_DIFF).contains(&diff.lines) && ending.is_none();
    }
    html!(
        r#"<details class="step"{}><summary><b>{}</b>{}{}{}</summary><div class="fold">{}{}</div></details>{}"#,
        is_open.then_some(" open"),
        call.label,
        gist,
        marks(result.unwrap_or(call), ending),
        permalink(line),
        anchor(line),
        body,
        [call].into_iter().chain(result).map(|entry| attachments.images(entry)).collect::<Html>()
    )
}

/// What a call is about: its command, else its file, else its first string.
fn gist(call: &Entry) -> Html {
    let commands = Some(tools::commands(call).join("; ")).filter(|all| !all.is_empty());
    let is_string = |part: &&Part| matches!(part.slot, Slot::Argument(_));
    let first = || call.parts.iter().filter(is_string).find_map(Part::as_text);
    let named = || ["pattern", "description"].into_iter().find_map(|name| call.argument(name));
    match (commands.as_deref().or_else(named), tools::path(call)) {
        (None, Some(file)) => path(file),
        (text, _) => {
            let text = one_line(text.or_else(first).unwrap_or_default());
            html!("<code>{}</code>", shorten(&text, GIST_LENGTH))
        }
    }
}

/// Where there is no room for all of a path, its folders give way and its name stays.
fn path(path: &str) -> Html {
    let path = one_line(path);
    let (folder, name) = path.split_at(path.rfind(['/', '\\']).unwrap_or(0));
    html!(r#"<code class="path"><span>{}</span><span>{}</span></code>"#, folder, name)
}

#[derive(Default)]
struct Diff<'a> {
    markup: Html,
    files: Vec<&'a str>,
    deleted: usize,
    lines: usize,
    added: usize,
    removed: usize,
}

impl<'a> Diff<'a> {
    fn of(edits: &'a [Edit], files: &'a [String]) -> Self {
        let mut diff = Self::default();
        let by_file: Vec<_> = edits.chunk_by(|a, b| a.path == b.path).collect();
        for hunks in &by_file {
            let path = &hunks[0].path;
            let known = files.iter().filter(|file| path.ends_with(*file)).max_by_key(|f| f.len());
            let name = known.unwrap_or(path);
            diff.files.push(name);
            let is_deleted = hunks.iter().any(|edit| edit.change == Change::Deleted);
            diff.deleted += usize::from(is_deleted);
            if by_file.len() > 1 {
                let tag = is_deleted.then(|| html!(r#" <span class="tag deleted">deleted</span>"#));
                diff.markup.push(html!(r#"<p class="file">{}{}</p>"#, name, tag));
            }
            hunks.iter().for_each(|edit| diff.add(edit));
        }
        diff
    }

    fn gist(&self) -> Html {
        let others =
            (self.files.len() > 1).then(|| html!("<i>and {} more</i>", self.files.len() - 1));
        let counts = html!("<ins>+{}</ins><del>−{}</del>", self.added, self.removed);
        let some = (self.files.len() > 1).then(|| format!("{} ", self.deleted));
        let deleted = html!(r#"<span class="tag deleted">{}deleted</span>"#, some);
        let (counts, deleted) =
            ((self.lines > 0).then_some(counts), (self.deleted > 0).then_some(deleted));
        html!("{}{}{}{}", path(self.files[0]), others, counts, deleted)
    }

    fn add(&mut self, edit: &Edit) {
        let mut rows = Html::default();
        for (tag, line) in edit.changes() {
            self.lines += 1;
            self.added += usize::from(tag == ChangeTag::Insert);
            self.removed += usize::from(tag == ChangeTag::Delete);
            rows.push(match tag {
                ChangeTag::Insert => html!("<ins>{}</ins>", line),
                ChangeTag::Delete => html!("<del>{}</del>", line),
                ChangeTag::Equal => html!("<span>{}</span>", line),
            });
        }
        if !rows.is_empty() {
            self.markup.push(html!(r#"<div class="diff">{}</div>"#, rows));
        }
    }
}
