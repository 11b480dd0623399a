//! Full-text search over the chapters, artifacts, plans and rules of every session.

mod dates;
mod document;
mod echo;
mod filter;
mod hits;
mod index;
mod query;
mod rank;
mod searchable;
#[cfg(test)]
mod tests;

use jiff::civil::Date;
use serde::Serialize;

pub use self::dates::day;
pub use self::document::{Kind, Source, WaitingPage, text_of};
pub use self::filter::Filter;
use self::hits::Searcher;
use self::index::Need;
pub use self::index::Searched;
pub use self::searchable::Speaker;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::store::record::StoredFile;
use crate::text::shorten;
use crate::{artifact, words};

/// Each word is looked up, and each pair of them compared.
const LONGEST_QUERY: usize = 16 << 10;

#[derive(Debug, Clone)]
pub struct Request {
    pub query: String,
    pub regex: bool,
    pub filter: Filter,
    pub limit: usize,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Found {
    /// Best first; one for each file.
    pub hits: Vec<Hit>,
    /// The limit left some out.
    pub more: bool,
    /// The query's words that are nowhere in the archive, as they were spelt.
    pub absent: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Hit {
    /// The top of the project whose archive holds it.
    pub project: String,
    pub kind: Kind,
    /// Rules, and artifacts that no chapter cites, belong to no session.
    pub session: Option<String>,
    pub host: Option<String>,
    pub date: Option<Date>,
    /// Of the chapter or rule.
    pub title: String,
    pub path: String,
    pub line: usize,
    /// Whose words those are, in a chapter.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub speaker: Option<Speaker>,
    pub snippet: String,
    /// The path of the chapter that cites this artifact or plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chapter: Option<String>,
}

impl Hit {
    /// What kind of file it is, and where it came from.
    pub fn facts(&self) -> Vec<String> {
        let facts = [
            Some(self.kind.name().to_owned()),
            self.date.map(|date| date.to_string()),
            self.session.as_ref().map(|session| format!("session {}", shorten(session, 14))),
            (self.speaker == Some(Speaker::Host)).then(|| "the host's summary".to_owned()),
        ];
        facts.into_iter().flatten().collect()
    }
}

impl Found {
    /// What a reader should know of the hits as a whole. `limit` is the name of that option.
    pub fn remarks(&self, limit: &str) -> Vec<String> {
        let absent = || format!("Nowhere in the archive: {}.", self.absent.join(", "));
        let remarks = [
            (self.hits.is_empty() && !self.more).then(|| "Nothing matches.".to_owned()),
            (!self.hits.is_empty() && !self.absent.is_empty()).then(absent),
            self.more.then(|| format!("More match: narrow the search, or raise {limit}.")),
        ];
        remarks.into_iter().flatten().collect()
    }
}

/// One ranking over all of `archives`. Paths in the hits are the stores' own.
pub fn search(archives: &[Searched], request: &Request, warn: &dyn Fn(&str)) -> Result<Found> {
    let typed = request.query.trim();
    if typed.is_empty() {
        return Err(Error::usage("the query is empty").with_hint("give the text to look for"));
    } else if typed.len() > LONGEST_QUERY {
        return Err(Error::usage(format!("the query is longer than {} kB", LONGEST_QUERY >> 10))
            .with_hint("give a few telling lines of it"));
    }
    let words = query::normalised(typed);
    let pattern = if request.regex {
        let (pattern, is_invalid) = artifact::pattern(&request.query)?;
        if is_invalid {
            warn("the regex is not valid; took it as plain text");
        }
        Some(pattern)
    } else if words.is_none() {
        // The index holds no punctuation, emoji or markers.
        Some(artifact::pattern(&words::literal_pattern(typed))?.0)
    } else {
        None
    };
    let mut warnings = Vec::new();
    let (found, unread) = index::with(archives, Need::Words, &mut warnings, |indexes| {
        let searcher = Searcher::new(indexes, request)?;
        match &pattern {
            Some(pattern) => searcher.matching(pattern),
            None => searcher.ranked(words.as_deref().unwrap_or_default()),
        }
    })?;
    warnings.iter().chain(&unread).for_each(|warning| warn(warning));
    Ok(found)
}

/// The stored files whose names are `name` and an extension, found without a walk through every commit.
pub fn files_named(store: &Store, name: &str) -> Result<Vec<StoredFile>> {
    if !store.exists() {
        return Ok(Vec::new());
    }
    // How the index was kept up makes no difference to a look-up.
    let archive = Searched { store, waiting: Vec::new() };
    index::with(&[archive], Need::Names, &mut Vec::new(), |indexes| {
        indexes.projects[0].index().files_named(name)
    })
}
