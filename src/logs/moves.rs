//! Leaves out the parts of a session that ran in another project, as after a `/cd`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Log;
use super::owner::Owner;
use crate::conversation::{Entry, Event, Header, Outcome};
use crate::error::Result;
use crate::hosts::{Host, Source};
use crate::store::Store;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Filter {
    is_away: bool,
    /// Where a session began that was taken from outside the project.
    outside: Option<PathBuf>,
}

impl Filter {
    pub fn at_start(store: &Store, Log { host, header, source, .. }: &Log) -> Result<Self> {
        let owner = Owner::new(store)?;
        let Some(start) = header.directory.as_ref().filter(|start| !owner.holds(start)) else {
            return Ok(Self::default());
        };
        let may_have_moved = owner.is_other_project(start) || is_filed_here(&owner, *host, source);
        let is_away = may_have_moved && moves_here(&owner, *host, source)?;
        Ok(Self { is_away, outside: (!is_away).then(|| start.clone()) })
    }

    /// Keeps those of one record's `events` that belong here.
    pub fn apply(&mut self, store: &Store, events: &mut Vec<Event>) -> Result<()> {
        if !self.is_away && !events.iter().any(|event| matches!(event, Event::Moved(_))) {
            return Ok(());
        }
        for event in std::mem::take(events) {
            match event {
                Event::Moved(to) => {
                    let is_away = self.is_elsewhere(&Owner::new(store)?, &to);
                    if is_away && !self.is_away {
                        events.extend(leaving(&to));
                    }
                    self.is_away = is_away;
                }
                Event::CopyEnds => events.push(event),
                _ => events.extend((!self.is_away).then_some(event)),
            }
        }
        Ok(())
    }

    fn is_elsewhere(&self, owner: &Owner, directory: &Path) -> bool {
        match &self.outside {
            None => !owner.holds(directory),
            Some(start) => {
                owner.is_other_project(directory)
                    && !directory.starts_with(start)
                    && !start.starts_with(directory)
            }
        }
    }
}

/// The chapter is shared, so only the warning names the other project.
fn leaving(directory: &Path) -> [Event; 3] {
    let warning = format!(
        "it moved to {}, and that part is left out; `git chapters archive --all` there takes it",
        directory.display()
    );
    let remark =
        Entry::remark("moved", "The session went on in another project, which has that part.");
    [Event::TurnEnd(Outcome::Completed), remark.into(), Event::Warning(warning)]
}

/// Whether a session that began elsewhere, or does not say where, is in part this project's.
pub(super) fn came_here(
    owner: &Owner,
    host: &dyn Host,
    header: &Header,
    source: &Source,
) -> Result<bool> {
    // Someone filed it here, unless the folder's name would fit where it began as well.
    let is_gone = (header.directory.as_ref())
        .is_none_or(|start| !start.exists() && !host.is_filed_under(source, start));
    Ok(is_filed_here(owner, host, source) && (is_gone || moves_here(owner, host, source)?))
}

fn is_filed_here(owner: &Owner, host: &dyn Host, source: &Source) -> bool {
    owner.paths.iter().any(|top| host.is_filed_under(source, top))
}

fn moves_here(owner: &Owner, host: &dyn Host, source: &Source) -> Result<bool> {
    let (mut reader, mut events) = (host.open(source, None)?, Vec::new());
    while reader.read(&mut events)? {
        if events.drain(..).any(|event| matches!(event, Event::Moved(to) if owner.holds(&to))) {
            return Ok(true);
        }
    }
    Ok(false)
}
