//! Goes through the archive's tool calls, for `blame` and `log --commit`.

use jiff::Timestamp;

use crate::context::Context;
use crate::conversation::{Entry, Kind};
use crate::error::Result;
use crate::family::Member;
use crate::hosts::tools;
use crate::store::record::ChapterRecord;
use crate::store::{Commit, Id};
use crate::transcript;

/// Where a call stands in the archive.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    pub member: &'a Member,
    /// Its chapter's number, commit and record.
    pub number: usize,
    pub commit: &'a Commit,
    pub record: &'a ChapterRecord,
    /// Its index among the chapter's entries.
    pub entry: usize,
    /// The same for all the calls that one request led to in one chapter.
    pub request: (Id, usize),
    /// Only a message has a time of its own.
    pub not_before: Timestamp,
}

/// All that `look` finds, given each call and its result in the chapters that are `wanted`. They
/// are in the order in which the calls were made.
pub fn find<'a, T: Send>(
    cx: &Context,
    tree: &'a [Member],
    wanted: impl Fn(&ChapterRecord) -> bool,
    look: impl Fn(Call<'a>, &Entry, Option<&Entry>) -> Vec<T> + Sync,
) -> Result<Vec<T>> {
    let all = tree.iter().flat_map(|member| member.numbered().map(move |it| (member, it)));
    let mut chapters = Vec::from_iter(all.filter(|(_, (.., it))| !it.forgotten && wanted(it)));
    chapters.sort_by_key(|(_, (_, commit, _))| commit.time);
    let found = cx.in_parallel(&chapters, |cx, &(member, (number, commit, record))| {
        let read =
            |record| cx.past_damage().unless_damaged(transcript::expanded(&cx.store, record));
        let (earlier, later) = member.chapters.split_at(number - member.inherited - 1);
        let mut entries = read(record)?.unwrap_or_default();
        let own = entries.len();
        // A call that was archived while it ran is answered in the next chapter.
        let next = later.get(1).and_then(|next| next.record.chapter());
        if let Some(next) = next.filter(|next| record.unfinished.is_some() && !next.forgotten) {
            entries.extend(read(next)?.unwrap_or_default());
        }
        let mut found = Vec::new();
        for (entry, result) in tools::exchanges(&entries).into_iter().filter(|(at, _)| *at < own) {
            let before = || entries[..entry].iter().rev();
            let request = (commit.id, before().filter(|it| it.kind == Kind::Human).count());
            let time = before().find_map(|it| it.time).or(earlier.last().map(|it| it.time));
            let not_before = time.unwrap_or_default();
            let call = Call { member, number, commit, record, entry, request, not_before };
            found.extend(look(call, &entries[entry], result.map(|at| &entries[at])));
        }
        Ok(found)
    });
    Ok(found.into_iter().collect::<Result<Vec<_>>>()?.into_iter().flatten().collect())
}
