//! Works out what a number, a path, a hash or a session's name points to, and reads it.

use super::Archive;
use super::import::ArchivedChapter;
use crate::conversation::SessionKey;
use crate::error::{Error, ErrorKind, Result};
use crate::store::record::{ChapterRecord, StoredFile};
use crate::store::{Commit, Id};
use crate::text::{counted, one_line};

/// The fewest digits of a hash that name a file. Fewer are a chapter's number.
pub(super) const SHORTEST_HASH: usize = 6;

pub enum Shown {
    File {
        path: String,
        blob: Id,
        content: Vec<u8>,
    },
    /// Those of a session's path, root first.
    Chapters(Vec<ArchivedChapter>),
}

impl Archive {
    /// A number counts along the path of `session`, which is also what is listed if `what` is `None`.
    pub(crate) fn show(
        &self,
        what: Option<&str>,
        session: Option<&str>,
        reveal: bool,
    ) -> Result<Shown> {
        let number = what.filter(|what| what.len() < SHORTEST_HASH).and_then(|n| n.parse().ok());
        let file = match number {
            Some(number) => Some(self.numbered(number, session)?),
            None => what.map(|name| self.file_named(name)).transpose()?.flatten(),
        };
        if let Some(file) = file {
            let content = self.content(&file, reveal)?;
            return Ok(Shown::File { path: Self::shown(&file.path), blob: file.blob, content });
        }
        let path = self.path_of(&self.session(what.or(session))?)?;
        let chapters = path.iter().filter_map(ArchivedChapter::of).zip(1..);
        let renumber = |(chapter, number)| ArchivedChapter { number, ..chapter };
        Ok(Shown::Chapters(chapters.map(renumber).collect()))
    }

    fn numbered(&self, number: usize, session: Option<&str>) -> Result<StoredFile> {
        let session = self.session(session)?;
        let path = self.path_of(&session)?;
        Ok(chapter_on(&path, number, &session.key, ErrorKind::NotFound)?.1.file.clone())
    }
}

/// Chapter `number` of the path of `session`, with its index in `path`, or else an error of `kind`.
pub(super) fn chapter_on<'a>(
    path: &'a [Commit],
    number: usize,
    session: &SessionKey,
    kind: ErrorKind,
) -> Result<(usize, &'a ChapterRecord)> {
    let chapters =
        || path.iter().enumerate().filter_map(|(at, commit)| Some((at, commit.record.chapter()?)));
    chapters().nth(number.wrapping_sub(1)).ok_or_else(|| {
        let length = counted(chapters().count(), "chapter");
        Error::new(kind, format!("there is no chapter {number}: the path has {length}"))
            .with_hint(format!("`git chapters show {}` lists them", one_line(&session.name())))
    })
}
