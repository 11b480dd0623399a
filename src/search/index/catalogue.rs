//! The archive's files, by name and by document number, and the commits that hold them.

use std::collections::{HashMap, HashSet};

use rusqlite::{OptionalExtension, Params, params};
use serde::{Deserialize, Serialize};

use super::postings::Document;
use super::reopening::ReopeningReader;
use super::{Damage, Index, IndexError, IndexResult, decode, encode};
use crate::chapter::names;
use crate::search::document::{self, Kind, Source};
use crate::store::record::StoredFile;
use crate::store::{Id, Store, refs};

/// A file as one source holds it. Files with the same content are one document.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Listing {
    pub file: StoredFile,
    /// Set if the file is searched.
    pub document: Option<(Document, Kind)>,
    pub source: i64,
}

/// A source's time, chapter and key.
type Age = (Option<jiff::Timestamp>, Option<String>, String);

impl Index {
    /// Lists what the refs have gained, walking back only as far as commits that are known.
    pub(super) fn catalogue(&mut self, store: &Store) -> IndexResult<()> {
        let mut old: HashMap<String, String> = (self.database.prepare("SELECT * FROM tips")?)
            .query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?
            .collect::<Result<_, _>>()?;
        let (mut waiting, mut reached, mut left) = (Vec::new(), HashSet::new(), Vec::new());
        let tips =
            [refs::SESSIONS, refs::NOTICES, refs::RULES, refs::PINNED].map(|at| store.refs(at));
        for (name, id) in tips.into_iter().collect::<Result<Vec<_>, _>>()?.into_iter().flatten() {
            let (before, now) = (old.remove(&name), id.to_string());
            if before.as_ref() == Some(&now) {
                continue;
            }
            self.run("INSERT OR REPLACE INTO tips VALUES (?, ?)", [&name, &now])?;
            left.extend(before);
            match name.strip_prefix(refs::PINNED) {
                Some(path) => {
                    let kind = document::pinned_kind(path);
                    let file = StoredFile { path: path.to_owned(), blob: id };
                    self.add_source(&name, &Source::default(), vec![(&file, kind)])?;
                }
                None => waiting.push(id),
            }
        }
        let mut reader = ReopeningReader::of(store);
        while let Some(id) = waiting.pop() {
            if reached.insert(id.to_string()) && self.source_id(&id.to_string())?.is_none() {
                waiting.extend(self.add_commit(reader.store(), id)?);
            }
        }
        for (name, id) in old {
            self.run("DELETE FROM tips WHERE name = ?", [&name])?;
            match self.source_id(&name)? {
                Some(pin) => self.remove_pin(&name, pin)?,
                None => left.push(id),
            }
        }
        if left.iter().any(|tip| !reached.contains(tip)) {
            return Err(IndexError::Outdated);
        }
        Ok(())
    }

    /// Gives the commit's parents.
    fn add_commit(&mut self, store: &Store, id: Id) -> IndexResult<Vec<Id>> {
        match store.commit(id) {
            Ok(commit) => {
                let source = Source::of(&commit.record, commit.time);
                self.add_source(&id.to_string(), &source, document::files(&commit.record))?;
                Ok(commit.parents)
            }
            Err(cause) => {
                self.state.damage.push(Damage { id, message: cause.to_string() });
                Ok(Vec::new())
            }
        }
    }

    pub(super) fn add_source(
        &mut self,
        key: &str,
        source: &Source,
        files: Vec<(&StoredFile, Option<Kind>)>,
    ) -> IndexResult<()> {
        self.run("INSERT INTO sources (key, about) VALUES (?, ?)", params![key, encode(source)])?;
        let source = self.database.last_insert_rowid();
        for (file, kind) in files {
            let name = names::stem(&file.path);
            let namesakes = self.listings("name = ?", [name])?.into_iter();
            let known =
                namesakes.filter(|other| other.file.blob == file.blob).find_map(|o| o.document);
            let document = kind.map(|kind| {
                self.state.documents += u32::from(known.is_none());
                known.unwrap_or((self.state.documents - 1, kind))
            });
            let listing = encode(&Listing { file: file.clone(), document, source });
            let number = document.map(|(number, _)| number);
            self.run(
                "INSERT INTO files VALUES (?, ?, ?, ?)",
                params![name, number, source, listing],
            )?;
        }
        Ok(())
    }

    /// A pin goes when a chapter has come to cite its file, which leaves the document as it is.
    fn remove_pin(&self, name: &str, source: i64) -> IndexResult<()> {
        let stem = names::stem(name);
        self.run("DELETE FROM files WHERE name = ? AND source = ?", params![stem, source])?;
        self.run("DELETE FROM sources WHERE id = ?", [source])?;
        let is_held =
            self.listings("name = ?", [stem])?.iter().any(|other| other.document.is_some());
        if document::pinned_kind(name).is_some() && !is_held {
            return Err(IndexError::Outdated);
        }
        Ok(())
    }

    fn source_id(&self, key: &str) -> IndexResult<Option<i64>> {
        let mut select = self.database.prepare_cached("SELECT id FROM sources WHERE key = ?")?;
        Ok(select.query_row([key], |row| row.get(0)).optional()?)
    }

    pub fn source(&self, id: i64) -> IndexResult<Source> {
        let mut select = self.database.prepare_cached("SELECT about FROM sources WHERE id = ?")?;
        decode(&select.query_row([id], |row| row.get::<_, Vec<u8>>(0))?)
    }

    /// For each source that `keep` accepts, its place in time, which is the same in any index.
    pub fn ages(&self, keep: impl Fn(&Source) -> bool) -> IndexResult<HashMap<i64, Age>> {
        let mut select = self.database.prepare("SELECT id, about, key FROM sources")?;
        let (mut rows, mut kept) = (select.query([])?, HashMap::new());
        while let Some(row) = rows.next()? {
            let source: Source = decode(row.get_ref(1)?.as_blob()?)?;
            if keep(&source) {
                kept.insert(row.get(0)?, (source.time, source.chapter, row.get(2)?));
            }
        }
        Ok(kept)
    }

    /// Every document, with each source that holds it. A source's come in its own order.
    pub fn documents_with_sources(&self) -> IndexResult<Vec<(Document, i64)>> {
        let sql = "SELECT document, source FROM files WHERE document NOT NULL ORDER BY rowid";
        let mut select = self.database.prepare(sql)?;
        Ok(select.query_map([], |row| Ok((row.get(0)?, row.get(1)?)))?.collect::<Result<_, _>>()?)
    }

    pub fn listings_of(&self, document: Document) -> IndexResult<Vec<Listing>> {
        self.listings("document = ?", [document])
    }

    pub fn files_named(&self, name: &str) -> IndexResult<Vec<StoredFile>> {
        let listings = self.listings("name = ?", [name])?;
        Ok(listings.into_iter().map(|listing| listing.file).collect())
    }

    pub(super) fn listings(
        &self,
        condition: &str,
        values: impl Params,
    ) -> IndexResult<Vec<Listing>> {
        let sql = format!("SELECT listing FROM files WHERE {condition}");
        let mut select = self.database.prepare_cached(&sql)?;
        let rows = select.query_map(values, |row| row.get::<_, Vec<u8>>(0))?;
        rows.map(|listing| decode(&listing?)).collect()
    }

    fn run(&self, sql: &str, values: impl Params) -> IndexResult<()> {
        self.database.prepare_cached(sql)?.execute(values)?;
        Ok(())
    }
}
