//! Reading what is committed: one file, a session's path, its plans, its whole conversation.

use std::path::{Component, Path};

use super::Archive;
use super::import::Left;
use super::select::Session;
use super::show::SHORTEST_HASH;
use crate::chapter;
use crate::chapter::names::{self, FOLDER};
use crate::conversation::Entry;
use crate::error::{Error, Result};
use crate::family::{self, Member};
use crate::notice::plans::{self, Kept, Plan};
use crate::store::Commit;
use crate::store::record::StoredFile;
use crate::text::listed;

impl Archive {
    pub(crate) fn family_tree(&self) -> Result<Vec<Member>> {
        family::tree(&self.past_damage())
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

    /// A session's conversation, chapter by chapter, with artifacts expanded.
    pub(crate) fn conversation(
        &self,
        session: &Session,
        reveal: bool,
    ) -> Result<impl Iterator<Item = Result<Vec<Entry>>>> {
        Ok(self.stretches(&self.tip_of(session)?)?.into_iter().map(move |stretch| {
            let mut entries = self.expanded(stretch.chapter())?;
            if reveal {
                self.reveal(stretch.chapter(), &mut entries)?;
            }
            Ok(stretch.trim(entries))
        }))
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
