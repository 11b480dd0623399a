//! A step in a chapter, with the request that led to it: the answer to "why?".

use jiff::Timestamp;
use serde::Serialize;

use crate::chapter::names::display_path;
use crate::context::Context;
use crate::conversation::Kind;
use crate::error::Result;
use crate::family::Member;
use crate::store::record::ChapterRecord;
use crate::store::{Commit, Id, Store};
use crate::transcript;

/// A request of fewer words, such as `yes` or `fix them all`, leans on an earlier one.
const WORDS_OF_A_FULL_REQUEST: usize = 5;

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
    pub request: Option<Request>,
    /// The last full request before it, when `request` is only a few words.
    pub earlier_request: Option<Request>,
}

#[derive(Debug, PartialEq, Serialize)]
pub struct Request {
    pub text: String,
    pub path: String,
    pub line: usize,
}

/// A chapter, with its place in the family tree.
#[derive(Clone, Copy)]
pub struct Located<'a> {
    pub member: &'a Member,
    pub number: usize,
    pub commit: &'a Commit,
    pub record: &'a ChapterRecord,
}

impl<'a> Located<'a> {
    /// Every chapter of the archive, once.
    pub fn all(tree: &'a [Member]) -> impl Iterator<Item = Self> {
        tree.iter().flat_map(|member| {
            member.numbered().map(move |(number, commit, record)| Self {
                member,
                number,
                commit,
                record,
            })
        })
    }

    /// The next chapter of its session.
    pub fn next(&self) -> Option<&'a ChapterRecord> {
        self.member.chapters.get(self.number - self.member.inherited)?.record.chapter()
    }
}

/// Describes the entry at index `entry` of a chapter.
pub fn mention(cx: &Context, chapter: Located<'_>, entry: usize) -> Result<Mention> {
    let Located { member, number, commit, record } = chapter;
    let line = transcript::parsed(&cx.store, record)?.1[entry];
    let requests = cx.past_damage().unless_damaged(requests_before(&cx.store, commit, line))?;
    let (request, earlier_request) = requests.unwrap_or_default();
    Ok(Mention {
        session: member.id.clone(),
        short_id: member.short_id.clone(),
        host: record.session.host.clone(),
        number,
        title: record.title.clone(),
        path: display_path(&record.file.path),
        line,
        commit: commit.id,
        date: commit.time,
        author: member.owner(),
        request,
        earlier_request,
    })
}

fn requests_before(
    store: &Store,
    start: &Commit,
    line: usize,
) -> Result<(Option<Request>, Option<Request>)> {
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
            let text = entry.texts().collect::<Vec<_>>().join("\n");
            // Some languages put no spaces between words.
            let is_full =
                text.split_whitespace().count() >= WORDS_OF_A_FULL_REQUEST || text.len() > 40;
            let request = Some(Request { text, path: display_path(&record.file.path), line: at });
            match (is_full, latest.is_some()) {
                (true, true) => return Ok((latest, request)),
                (true, false) => return Ok((request, None)),
                (false, _) => latest = latest.or(request),
            }
        }
    }
    Ok((latest, None))
}
