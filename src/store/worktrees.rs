//! Gives each worktree the copies of what the others archived.
//!
//! A writer only leaves word of the refs that it moved, so its cost does not grow with the number
//! of worktrees. Each writes its own copies when it is next used. Word that is lost shows as a
//! missing copy, which `restore` mends.

use std::fs::File;
use std::io::{self, Write};

use super::refs::{self, Update};
use super::{Id, Store};
use crate::chapter::names::FOLDER;
use crate::error::{IoContext, Result};

/// In a worktree's folder of copies. A line for each move: `<ref> <new id> [<old id>]`.
const INCOMING: &str = ".incoming";

impl Store {
    pub(super) fn tell_other_worktrees(&self, updates: &[Update]) {
        let line = |Update { name, from, to }: &Update| {
            Some(format!(
                "{name} {} {}\n",
                to.as_ref()?,
                from.map(|from| from.to_string()).unwrap_or_default()
            ))
        };
        for folder in self.project.worktrees().into_iter().skip(1).map(|top| top.join(FOLDER)) {
            if let Ok(mut file) =
                File::options().create(true).append(true).open(folder.join(INCOMING))
                && file.lock().is_ok()
            {
                file.write_all(updates.iter().filter_map(line).collect::<String>().as_bytes()).ok();
            }
        }
    }

    /// Writes the copies that other worktrees have left word of.
    pub fn write_incoming_copies(&self) -> Result<()> {
        let path = self.project.folder.join(INCOMING);
        let Ok(mut file) = File::options().read(true).write(true).open(&path) else {
            return Ok(());
        };
        // Held to the end, so that no word is lost and no one goes on with half of the copies.
        let moves =
            file.lock().and_then(|()| io::read_to_string(&mut file)).or_cannot("read", &path)?;
        for mut words in moves.lines().map(str::split_whitespace) {
            if let (Some(name), Some(Ok(to))) = (words.next(), words.next().map(str::parse)) {
                self.write_copies_between(
                    name,
                    words.next().and_then(|from| from.parse().ok()),
                    to,
                )?;
            }
        }
        if moves.is_empty() { Ok(()) } else { file.set_len(0).or_cannot("write", &path) }
    }

    /// What has been forgotten since cannot be read, and is passed over.
    fn write_copies_between(&self, name: &str, from: Option<Id>, to: Id) -> Result<()> {
        let write = |path: &str, blob| {
            self.blob(blob).map_or(Ok(()), |content| self.restore_copy(path, &content))
        };
        if let Some(path) = name.strip_prefix(refs::PINNED) {
            return write(path, to);
        }
        let Ok(tip) = self.commit(to) else { return Ok(()) };
        // Anything before the session's own commits has a ref of its own.
        let is_own = |commit: &super::Commit| {
            commit.id == to
                || commit.record.session().is_some_and(|key| Some(key) == tip.record.session())
        };
        for commit in self
            .back_from(&tip)
            .map_while(Result::ok)
            .take_while(|commit| Some(commit.id) != from && is_own(commit))
        {
            commit
                .record
                .stored_files()
                .into_iter()
                .try_for_each(|file| write(&file.path, file.blob))?;
        }
        Ok(())
    }
}
