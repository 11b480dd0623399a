//! Full-text search over the chapters, artifacts, plans and rules of every session.

mod dates;
mod document;
mod filter;
mod hits;
mod index;
mod query;
mod rank;

use jiff::civil::Date;
use serde::Serialize;

pub use self::document::{Kind, text_of};
pub use self::filter::Filter;
use self::hits::Searcher;
use self::index::Need;
use crate::artifact;
use crate::error::{Error, Result};
use crate::store::Store;
use crate::store::record::StoredFile;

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
    pub kind: Kind,
    /// Rules, and artifacts that no chapter cites, belong to no session.
    pub session: Option<String>,
    pub host: Option<String>,
    pub date: Option<Date>,
    /// Of the chapter or rule.
    pub title: String,
    pub path: String,
    pub line: usize,
    pub snippet: String,
    /// The path of the chapter that cites this artifact or plan.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub chapter: Option<String>,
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

/// Paths in the hits are the store's own.
pub fn search(store: &Store, request: &Request, warn: &dyn Fn(&str)) -> Result<Found> {
    if request.query.trim().is_empty() {
        return Err(Error::usage("the query is empty").with_hint("give the text to look for"));
    }
    let mut warnings = Vec::new();
    if !store.exists() {
        return Ok(Found::default());
    }
    let pattern = if request.regex {
        let (pattern, invalid) = artifact::pattern(&request.query)?;
        warnings
            .extend(invalid.then(|| "the regex is not valid; took it as plain text".to_owned()));
        Some(pattern)
    } else if query::words_of(&request.query).is_empty() {
        // The index holds no punctuation or emoji.
        Some(artifact::pattern(&regex::escape(request.query.trim()))?.0)
    } else {
        None
    };
    let (found, unread) = index::with(store, Need::Words, &mut warnings, |index| {
        let searcher = Searcher::new(store, index, request)?;
        match &pattern {
            Some(pattern) => searcher.matching(pattern),
            None => searcher.ranked(),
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
    index::with(store, Need::Names, &mut Vec::new(), |index| index.files_named(name))
}

fn not_searched(what: &str) -> String {
    format!("not searched: {what}; run `git chapters verify --repair`")
}
