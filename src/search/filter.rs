//! Which part of the archive a search covers.

use std::collections::HashMap;

use jiff::civil::Date;
use jiff::tz::Offset;

use super::document::{Kind, Source};
use crate::conversation::SessionKey;
use crate::words;

/// Everything that is set must hold.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Filter {
    /// Any of these; empty for all.
    pub kinds: Vec<Kind>,
    /// With the subagents that share its id.
    pub session: Option<SessionKey>,
    pub host: Option<String>,
    /// A file or folder that the chapter changed, by any whole components of its path.
    pub file: Option<String>,
    /// By a session's id, where in the project it ran: its paths start there.
    pub folders: HashMap<String, String>,
    /// The project's branch.
    pub branch: Option<String>,
    /// Only what the user typed.
    pub prompts: bool,
    /// Days in UTC, both included.
    pub since: Option<Date>,
    pub until: Option<Date>,
}

impl Filter {
    pub(super) fn admits_kind(&self, kind: Kind) -> bool {
        (self.kinds.is_empty() || self.kinds.contains(&kind))
            && (kind == Kind::Chapter || !self.prompts)
    }

    pub fn admits_every_source(&self) -> bool {
        *self == Self { kinds: self.kinds.clone(), ..Self::default() }
    }

    pub fn admits(&self, source: &Source) -> bool {
        let (session, date) = (source.session.as_ref(), source.time.map(date_of));
        let first_date = source.earlier.started.map(date_of).or(date);
        let was_on = |branch: &String| {
            source.branch.as_ref() == Some(branch) || source.earlier.branches.contains(branch)
        };
        let is_within = |key: &SessionKey, wanted: &SessionKey| {
            key == wanted
                || wanted.agent.is_none() && (&key.host, &key.id) == (&wanted.host, &wanted.id)
        };
        let changed = |file: &String| {
            let wanted = between_slashes(file);
            let own = session.and_then(|key| self.folders.get(&key.id));
            source.changed.iter().any(|path| {
                let folder = own.filter(|_| !path.starts_with('/')).map_or("", String::as_str);
                between_slashes(&format!("{folder}/{path}")).contains(&wanted)
            })
        };
        self.session.as_ref().is_none_or(|wanted| session.is_some_and(|key| is_within(key, wanted)))
            && self.host.as_ref().is_none_or(|host| session.is_some_and(|key| key.host == *host))
            && self.file.as_ref().is_none_or(changed)
            && self.branch.as_ref().is_none_or(was_on)
            && !(self.prompts && source.subagent)
            && self.since.is_none_or(|since| date.is_some_and(|date| date >= since))
            && self.until.is_none_or(|until| first_date.is_some_and(|date| date <= until))
    }
}

/// `/src/main.rs/`, on whichever system the path was written.
fn between_slashes(path: &str) -> String {
    let steps = path.split(['/', '\\']).filter(|step| !matches!(*step, "" | "."));
    steps.fold("/".to_owned(), |path, step| path + &words::composed(step) + "/")
}

pub(super) fn date_of(time: jiff::Timestamp) -> Date {
    Offset::UTC.to_datetime(time).date()
}
