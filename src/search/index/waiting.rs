//! An index in memory of the turns that wait for a chapter. They are few, and change at every turn.

use rusqlite::Connection;

use super::builder::Builder;
use super::segments::Blocks;
use super::{Index, IndexResult, SCHEMA, State};
use crate::search::document::{Kind, WaitingPage};
use crate::store::Id;
use crate::store::record::StoredFile;

impl Index {
    pub(super) fn of_waiting(pages: &[WaitingPage]) -> IndexResult<Self> {
        let mut index = Self { database: Connection::open_in_memory()?, state: State::default() };
        index.database.execute_batch(SCHEMA)?;
        let mut builder = Builder::default();
        for WaitingPage { path, markdown, source } in pages {
            let file = StoredFile { path: path.clone(), blob: Id::of_blob(markdown.as_bytes()) };
            builder.add(index.state.documents, Kind::Chapter, source.time, markdown);
            index.add_source(path, source, vec![(&file, Some(Kind::Chapter))])?;
        }
        index.add_segment(Blocks::of(builder.take()))?;
        Ok(index)
    }
}
