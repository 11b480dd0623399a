//! Reading what is committed: one file, a session's path, its plans, its whole conversation.

use std::path::{Component, Path};

use super::import::Left;
use super::select::Session;
use super::show::SHORTEST_HASH;
use super::{Archive, transcript};
use crate::chapter;
use crate::chapter::names::{self, FOLDER};
use crate::conversation::{Content, Entry, Part, Slot};
use crate::error::{Error, Result};
use crate::notice::plans::{self, Kept, Plan};
use crate::store::Commit;
use crate::store::family::Member;
use crate::store::record::{ChapterRecord, StoredFile};
use crate::text::listed;

impl Archive {
    pub(crate) fn family_tree(&self) -> Result<Vec<Member>> {
        self.past_damage().family_tree()
    }

    /// Every commit from the root to the end of `session`.
    pub(crate) fn path_of(&self, session: &Session) -> Result<Vec<Commit>> {
        self.store.path_to(&self.tip_of(session)?)
    }

    /// The plans on a session's path, and then those that only its log holds so far.
    pub(crate) fn plans(&self, session: &Session) -> Result<Vec<Plan>> {
        let left = session.log.as_ref().map(|log| self.unarchived(log)).transpose()?.flatten();
        let path = match self.path_of(session) {
            Err(error) if error.kind() == crate::ErrorKind::NotFound && left.is_some() => {
                Vec::new()
            }
            path => path?,
        };
        Ok(self.plans_along(&path, left.as_ref()))
    }

    pub(super) fn plans_along(&self, path: &[Commit], left: Option<&Left>) -> Vec<Plan> {
        let in_log = left.iter().flat_map(|left| &left.plans).map(|(text, place, verdict)| Plan {
            title: chapter::label::plan_title(&self.redacted(text)),
            verdict: *verdict,
            kept: Kept::InLog(place.clone()),
            requests_since: 0,
            retired: false,
        });
        plans::along(path).into_iter().chain(in_log).collect()
    }

    /// The stored file that `name` means: its path, or the start of its hash, blob id or commit id.
    pub(crate) fn file_named(&self, name: &str) -> Result<Option<StoredFile>> {
        let path = self.path_in_store(name);
        let is_hash =
            name.len() >= SHORTEST_HASH && name.bytes().all(|byte| byte.is_ascii_hexdigit());
        let is_meant = |file: &StoredFile| {
            let digits = names::stem(&file.path).rsplit('-').next().unwrap_or_default();
            let by_hash = || {
                digits.starts_with(name)
                    || digits.len() >= names::ARTIFACT_DIGITS && name.starts_with(digits)
                    || file.blob.to_string().starts_with(name)
            };
            Path::new(&file.path).ends_with(&path) && !path.is_empty() || is_hash && by_hash()
        };
        let mut found: Vec<_> = self.store.pinned_files("")?.into_iter().filter(is_meant).collect();
        self.past_damage().each_commit(|commit| {
            let files = commit.record.stored_files();
            let own = files.first().filter(|_| is_hash && commit.id.to_string().starts_with(name));
            found.extend(
                files.iter().filter(|file| is_meant(file)).chain(own).map(|file| (*file).clone()),
            );
            Ok(())
        })?;
        found.sort();
        if found.iter().all(|file| file.blob == found[0].blob) {
            return Ok(found.into_iter().next());
        }
        found.dedup();
        let choices = listed(&found, 10, |file| Self::shown(&file.path));
        Err(Error::usage(format!("{name:?} could mean:{choices}")).with_hint("give the whole path"))
    }

    /// A file as it was committed or, with `reveal`, with this machine's secrets back in it.
    pub(crate) fn content(&self, file: &StoredFile, reveal: bool) -> Result<Vec<u8>> {
        let content = self.store.blob(file.blob)?;
        if !reveal {
            return Ok(content);
        }
        let mut holder = None;
        self.past_damage().each_commit(|commit| {
            let holds = |chapter: &&ChapterRecord| {
                chapter.file == *file || chapter.artifacts.contains(file)
            };
            holder = holder.take().or_else(|| commit.record.chapter().filter(holds).cloned());
            Ok(())
        })?;
        let Some(record) = holder else { return self.revealed_file(&file.path, content) };
        let (mut chapter, _) = self.parsed(&record)?;
        let mut whole = self.expanded(&record)?;
        self.reveal_or_warn(&record, &mut whole)?;
        let parts = chapter
            .entries
            .iter_mut()
            .flat_map(|entry| &mut entry.parts)
            .zip(whole.into_iter().flat_map(|entry| entry.parts));
        for (part, revealed) in parts {
            match (&part.content, revealed.content) {
                (Content::Cited(citation), Content::Text(text))
                    if citation.paths == [file.path.as_str()] =>
                {
                    return Ok(text.into_bytes());
                }
                (Content::Cited(citation), Content::Bytes(bytes))
                    if citation.paths == [file.path.as_str()] =>
                {
                    return Ok(bytes);
                }
                (Content::Cited(_), _) => {}
                (_, revealed) => part.content = revealed,
            }
        }
        Ok(if record.file == *file { chapter::render(&chapter).0.into_bytes() } else { content })
    }

    /// A session's conversation, chapter by chapter, with artifacts expanded.
    pub(crate) fn conversation(
        &self,
        session: &Session,
        reveal: bool,
    ) -> Result<impl Iterator<Item = Result<Vec<Entry>>>> {
        Ok(self.stretches(&self.tip_of(session)?)?.into_iter().map(move |stretch| {
            let mut entries = self.expanded(stretch.chapter())?;
            if reveal {
                self.reveal_or_warn(stretch.chapter(), &mut entries)?;
            }
            Ok(stretch.trim(entries))
        }))
    }

    pub(super) fn revealed_file(&self, path: &str, content: Vec<u8>) -> Result<Vec<u8>> {
        let mut part = Part { slot: Slot::Text, content: Content::from_bytes(content) };
        self.store
            .hidden_in(path)?
            .iter()
            .for_each(|hidden| transcript::reveal_in(&mut part, &hidden.secrets));
        Ok(match part.content {
            Content::Text(text) => text.into_bytes(),
            Content::Bytes(bytes) => bytes,
            Content::Cited(_) | Content::LeftOut(_) => unreachable!("it was made from bytes"),
        })
    }

    fn reveal_or_warn(&self, record: &ChapterRecord, entries: &mut [Entry]) -> Result<()> {
        if self.store.hidden_in(&record.file.path)?.is_empty()
            && self.parsed(record)?.0.front.redacted.is_some()
        {
            self.observer.warn(&format!(
                "the secrets of {} are not on this machine, so its markers stay",
                Self::shown(&record.file.path)
            ));
        }
        self.reveal(record, entries)
    }

    /// A path that the user typed, relative to the folder of copies. It is only ever compared with
    /// the paths in records, never opened.
    pub(super) fn path_in_store(&self, typed: &str) -> String {
        let inside = |path: &Path| {
            let mut steps = path
                .components()
                .skip_while(|step| step.as_os_str() != FOLDER)
                .filter(|step| *step != Component::CurDir);
            steps.next().map(|_| {
                steps
                    .map(|step| step.as_os_str().to_string_lossy().into_owned())
                    .collect::<Vec<_>>()
                    .join("/")
            })
        };
        inside(Path::new(typed))
            .or_else(|| inside(&self.locate(typed)))
            .unwrap_or_else(|| typed.to_owned())
    }
}
