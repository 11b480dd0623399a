//! Leaves out the parts of a session that ran in another project, as after a `/cd`.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::Log;
use super::owner::{Claim, Owner};
use crate::conversation::{Entry, Event, Header, Outcome};
use crate::error::Result;
use crate::hosts::{Host, Source};
use crate::store::Store;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Filter {
    is_away: bool,
    /// Where a session began that was taken from outside the project.
    outside: Option<PathBuf>,
    /// Where a session began whose start is left out, until the user has been told.
    left_out: Option<PathBuf>,
}

impl Filter {
    pub fn at_start(store: &Store, Log { host, header, source, .. }: &Log) -> Result<Self> {
        let owner = Owner::new(store)?;
        header.directory.iter().for_each(|start| owner.remember(start));
        let Some(start) = header.directory.as_ref().filter(|start| !owner.holds(start)) else {
            return Ok(Self::default());
        };
        let may_have_moved = owner.is_other_project(start) || is_filed_here(&owner, *host, source);
        let is_away = may_have_moved
            && owner.claim(start, &header.checkout) != Claim::Ours
            && moves_here(&owner, *host, source)?;
        let [outside, left_out] = [!is_away, is_away].map(|is| is.then(|| start.clone()));
        Ok(Self { is_away, outside, left_out })
    }

    /// Keeps those of one record's `events` that belong here.
    pub fn apply(&mut self, store: &Store, events: &mut Vec<Event>) -> Result<()> {
        if !self.is_away && !events.iter().any(|event| matches!(event, Event::Moved(_))) {
            return Ok(());
        }
        for event in std::mem::take(events) {
            match event {
                Event::Moved(to) => {
                    let owner = Owner::new(store)?;
                    owner.remember(&to);
                    let is_away = self.is_elsewhere(&owner, &to);
                    if is_away && !self.is_away {
                        events.extend(leaving(&to));
                    }
                    let start = self.left_out.take_if(|_| !is_away);
                    events.extend(start.map(|start| part_left_out("began in", &start)));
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
            Some(start) if owner.enclosed(start).is_some() => {
                !owner.holds(directory) && !directory.starts_with(start)
            }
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
    let remark = Entry::remark(
        "moved",
        "The session went on elsewhere, and that part is not in this archive.",
    );
    [Event::TurnEnd(Outcome::Completed), remark.into(), part_left_out("moved to", directory)]
}

/// `--all` finds a session by where it began or is filed, so it may not find this one there.
fn part_left_out(how: &str, directory: &Path) -> Event {
    let remedy = match directory.exists() {
        true => "`git chapters archive` there takes it, given this session's id",
        false => {
            "that folder is gone; if it was this project's, make it again, delete \
             .git/chapters/cache and archive once more"
        }
    };
    Event::Warning(format!("it {how} {}, and that part is left out; {remedy}", directory.display()))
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
