//! Notices that were committed earlier, perhaps on another machine.

use super::parent::Parent;
use crate::error::{Error, Result};
use crate::notice;
use crate::store::record::{NoticeRecord, Record};
use crate::store::{Commit, Store, refs};

/// An id's start must be this long to name it.
const SHORTEST_ID: usize = 4;

/// The notice that `name` means: its id, a unique start of that, or its path.
pub fn named(store: &Store, name: &str) -> Result<Option<Commit>> {
    let id = name.rsplit(['/', '\\']).next().unwrap_or(name).trim_end_matches(".md");
    if id.len() < SHORTEST_ID || !id.bytes().all(|byte| byte.is_ascii_digit()) {
        return Ok(None);
    }
    let mut found = store.refs(refs::NOTICES)?;
    found.retain(|(name, _)| name.starts_with(&refs::notice(id)));
    match found[..] {
        [] => Ok(None),
        [(_, commit)] => store.commit(commit).map(Some),
        _ => Err(Error::usage(format!("{name:?} names more than one notice"))
            .with_hint("give more of its id")),
    }
}

/// The continuations that `parent` has handed off along its path, oldest first.
pub fn left_by(store: &Store, parent: &Parent) -> Result<Vec<NoticeRecord>> {
    let mut notices = Vec::new();
    for (_, id) in store.refs(refs::NOTICES)? {
        if let Some(Commit { record: Record::Notice(notice), parents, .. }) =
            store.unless_damaged(store.commit(id))?
            && notice.parent == parent.key
            && !notice.fork
            && parent.path.iter().rev().any(|commit| parents.contains(&commit.id))
        {
            notices.push(notice);
        }
    }
    notices.sort_by_key(|notice| (notice.depth.chapters, notice.follows));
    Ok(notices)
}

pub fn note(store: &Store, notice: &NoticeRecord) -> Result<Option<String>> {
    Ok(notice::note_in(&store.text(notice.file.blob)?).map(str::to_owned))
}
