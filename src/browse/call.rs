//! A tool call and its result, folded into one line. An edit unfolds as a diff.

use similar::ChangeTag;

use super::html::{Html, html};
use super::parts::{Attachments, marks};
use crate::conversation::{Entry, Part, Slot};
use crate::hosts::tools::{self, Edit};
use crate::text::{one_line, shorten};

/// A diff of more lines starts folded.
const LONGEST_OPEN_DIFF: usize = 40;

const GIST_LENGTH: usize = 200;
const LONGEST_PATH: usize = 48;

/// `files` are the chapter's, by which long paths are shortened.
pub fn render(
    call: &Entry,
    result: Option<&Entry>,
    files: &[String],
    attachments: &mut Attachments,
) -> Html {
    let answer = match result {
        Some(result) if result.bytes() == 0 => html!("<p>The result was empty.</p>"),
        Some(result) => attachments.parts(result),
        None => html!("<p>This chapter holds no result.</p>"),
    };
    let arguments = attachments.parts(call);
    let mut body =
        html!(r#"<div class="input">{}</div><div class="output">{}</div>"#, arguments, answer);
    let edits = tools::edits(call);
    let (mut gist, mut is_open) = (html!("<code>{}</code>", gist(call)), false);
    if !edits.is_empty() {
        let diff = Diff::of(&edits, files);
        body = html!(
            "{}<details><summary>The call and its result</summary>{}</details>",
            diff.markup,
            body
        );
        gist = html!(
            "<code>{}</code><ins>+{}</ins><del>−{}</del>",
            diff.files.join(", "),
            diff.added,
            diff.removed
        );
        is_open = diff.lines <= LONGEST_OPEN_DIFF && result.is_none_or(|result| !result.error);
    }
    html!(
        r#"<details class="step"{}><summary><b>{}</b>{}{}</summary><div class="fold">{}</div></details>{}"#,
        is_open.then_some(" open"),
        call.label,
        gist,
        marks(result.unwrap_or(call)),
        body,
        [call].into_iter().chain(result).map(|entry| attachments.images(entry)).collect::<Html>()
    )
}

/// What a call is about: its command, else its file, else its first string.
fn gist(call: &Entry) -> String {
    let commands = tools::commands(call).join("; ");
    let is_string = |part: &&Part| matches!(part.slot, Slot::Argument(_));
    let first = || call.parts.iter().filter(is_string).find_map(Part::as_text);
    let named = ["pattern", "description"].into_iter().find_map(|name| call.argument(name));
    let path = tools::path(call).map(end_of);
    let other = named.or(path.as_deref()).or_else(first).unwrap_or_default();
    shorten(&one_line(if commands.is_empty() { other } else { &commands }), GIST_LENGTH)
}

/// A line that is too long loses its end, which in a path is the part that tells.
fn end_of(path: &str) -> String {
    match path.rmatch_indices(['/', '\\']).nth(2) {
        Some((at, _)) if at > 0 && path.len() > LONGEST_PATH => format!("…{}", &path[at..]),
        _ => path.to_owned(),
    }
}

#[derive(Default)]
struct Diff<'a> {
    markup: Html,
    files: Vec<&'a str>,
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
            if by_file.len() > 1 {
                diff.markup.push(html!(r#"<p class="file">{}</p>"#, name));
            }
            hunks.iter().for_each(|edit| diff.add(edit));
        }
        diff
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_long_path_is_shown_by_its_end() {
        let read = |path| gist(&Entry::tool_call(None, "Read", json!({"file_path": path})));
        assert_eq!(read("/srv/app/src/net/retry.rs"), "/srv/app/src/net/retry.rs");
        assert_eq!(
            read("/home/someone/projects/uploader/core/src/net/retry.rs"),
            "…/src/net/retry.rs"
        );
    }
}
