//! A call in a chapter, with the request that led to it: the answer to "why?".

use jiff::Timestamp;
use serde::Serialize;

use super::calls::Call;
use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::{Entry, Kind};
use crate::error::Result;
use crate::store::record::ChapterRecord;
use crate::store::{Commit, Id, Store};
use crate::text::{day, one_line, shorten};
use crate::transcript;

/// A request of fewer words, such as `yes` or `fix them all`, leans on an earlier one.
const WORDS_OF_A_FULL_REQUEST: usize = 5;

/// How many characters of a quote are shown. The chapter has the rest.
const QUOTE_LENGTH: usize = 200;

/// How many chapters before a request are searched for a fuller one.
const CHAPTERS_RECALLED: usize = 8;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Mention {
    pub session: String,
    #[serde(skip)]
    pub short_id: String,
    pub host: String,
    pub number: usize,
    pub title: String,
    pub path: String,
    pub line: usize,
    pub commit: Id,
    pub date: Timestamp,
    pub author: String,
    pub request: Option<Quote>,
    /// The last full request before it, when `request` is only a few words.
    pub earlier_request: Option<Quote>,
    /// What the agent said of the step.
    pub reason: Option<Quote>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Quote {
    pub text: String,
    pub path: String,
    pub line: usize,
}

impl Mention {
    /// `2026-03-14 · codex · Test User`.
    pub fn particulars(&self) -> String {
        format!("{} · {} · {}", day(self.date), one_line(&self.host), self.author)
    }

    /// Each quote's label, and its start on one line.
    pub fn quotes(&self) -> impl Iterator<Item = (&'static str, String)> {
        let all = [
            ("Request:", &self.request),
            ("Earlier:", &self.earlier_request),
            ("Reason:", &self.reason),
        ];
        all.into_iter().filter_map(|(label, quote)| Some((label, quote.as_ref()?.start())))
    }
}

impl Quote {
    pub fn start(&self) -> String {
        shorten(&one_line(&self.text), QUOTE_LENGTH)
    }
}

pub fn mention(cx: &Context, call: &Call<'_>) -> Result<Mention> {
    let Call { member, number, commit, record, entry, .. } = *call;
    let (parsed, lines) = transcript::parsed(&cx.store, record)?;
    let (line, path) = (lines[entry], display_path(&record.file.path));
    let reason = reason(&parsed.entries, entry).map(|at| Quote {
        text: text_of(&parsed.entries[at]),
        path: path.clone(),
        line: lines[at],
    });
    let requests = cx.past_damage().unless_damaged(requests_before(&cx.store, commit, line))?;
    let (request, earlier_request) = requests.unwrap_or_default();
    Ok(Mention {
        session: member.id.clone(),
        short_id: member.short_id.clone(),
        host: record.session.host.clone(),
        number,
        title: record.title.clone(),
        path,
        line,
        commit: commit.id,
        date: commit.time,
        author: member.owner(),
        request,
        earlier_request,
        reason,
    })
}

/// The agent's last remark or thought before a step in its turn, else its first reply after. One
/// that only announces the step is the last resort.
fn reason(entries: &[Entry], step: usize) -> Option<usize> {
    let in_turn = |at: &usize| !entries[*at].is_request();
    let before = (0..step).rev().take_while(in_turn);
    let before = before.filter(|at| matches!(entries[*at].kind, Kind::Assistant | Kind::Reasoning));
    let after = (step..entries.len()).take_while(in_turn);
    let said = before.chain(after.filter(|at| entries[*at].kind == Kind::Assistant));
    let full = said.map(|at| (at, text_of(&entries[at]))).filter(|(_, text)| is_full(text));
    let announces = |text: &str| text.trim_end().ends_with(':') && !text.contains(". ");
    Some(full.min_by_key(|(_, text)| announces(text))?.0)
}

fn text_of(entry: &Entry) -> String {
    entry.texts().collect::<Vec<_>>().join("\n")
}

fn is_full(text: &str) -> bool {
    // Some languages put no spaces between words.
    text.split_whitespace().count() >= WORDS_OF_A_FULL_REQUEST || text.len() > 40
}

fn requests_before(
    store: &Store,
    start: &Commit,
    line: usize,
) -> Result<(Option<Quote>, Option<Quote>)> {
    let (mut latest, mut recalled) = (None, 0);
    for commit in store.back_from(start) {
        let commit = commit?;
        let has_left_session = commit.record.session() != start.record.session();
        recalled += usize::from(latest.is_some());
        if latest.is_some() && (has_left_session || recalled > CHAPTERS_RECALLED) {
            break;
        }
        let readable = |record: &&ChapterRecord| record.requests > 0 && !record.forgotten;
        let Some(record) = commit.record.chapter().filter(readable) else { continue };
        let (chapter, lines) = transcript::parsed(store, record)?;
        for (entry, at) in chapter.entries.iter().zip(lines).rev() {
            if entry.kind != Kind::Human || commit.id == start.id && at > line {
                continue;
            }
            let text = text_of(entry);
            let is_full = is_full(&text);
            let request = Some(Quote { text, path: display_path(&record.file.path), line: at });
            match (is_full, latest.is_some()) {
                (true, true) => return Ok((latest, request)),
                (true, false) => return Ok((request, None)),
                (false, _) => latest = latest.or(request),
            }
        }
    }
    Ok((latest, None))
}
