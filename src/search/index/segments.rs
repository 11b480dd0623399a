//! Postings on disk. A segment is a sorted run of terms, cut into blocks, and never changes.
//! Adding documents adds a segment, so it costs nothing for what is already there.

use std::collections::{BTreeMap, HashMap};
use std::ops::ControlFlow;

use rusqlite::params;
use serde::{Deserialize, Serialize};

use super::builder::{ECHO, END};
use super::postings::{Document, Postings, first_positions, read_varint, write_varint};
use super::{Index, IndexError, IndexResult, checked, with_checksum};
use crate::search::Kind;

const BLOCK_BYTES: usize = 3800;
/// Room for the lengths of a term and its postings, and for the checksum.
const FRAME_BYTES: usize = 32;
/// This many segments of about one size are merged, unless they are large already.
const FAN_IN: usize = 8;
const LARGE_BYTES: usize = 1 << 21;

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
pub struct Segment {
    id: i64,
    bytes: usize,
}

/// Each block with the last term in it.
pub struct Blocks(Vec<(String, Vec<u8>)>);

impl Blocks {
    pub fn of(sorted: impl IntoIterator<Item = (String, Vec<u8>)>) -> Self {
        let mut blocks: Vec<(String, Vec<u8>)> = Vec::new();
        for (term, postings) in sorted {
            let fits = |(_, block): &mut (_, Vec<u8>)| block.len() + postings.len() < BLOCK_BYTES;
            let (_, mut block) = blocks.pop_if(fits).unwrap_or_default();
            if block.is_empty() {
                // Growing by doubling would leave much of a segment's memory unused.
                block.reserve_exact(BLOCK_BYTES.max(postings.len()) + term.len() + FRAME_BYTES);
            }
            for field in [term.as_bytes(), &postings] {
                write_varint(&mut block, field.len() as u32);
                block.extend_from_slice(field);
            }
            blocks.push((term, block));
        }
        Self(blocks.into_iter().map(|(last, block)| (last, with_checksum(block))).collect())
    }
}

impl Index {
    pub fn postings(&self, term: &str) -> IndexResult<Postings> {
        let mut bytes = Vec::new();
        for segment in &self.state.segments {
            self.scan(*segment, term, |found, postings| {
                if found == term.as_bytes() {
                    bytes.extend_from_slice(postings);
                }
                ControlFlow::Break(())
            })?;
        }
        Ok(Postings::decode(bytes))
    }

    /// Visits each document, with its kind and its length in words, in no particular order.
    pub fn lengths(&self, mut visit: impl FnMut(Document, Kind, u32)) -> IndexResult<()> {
        self.each_under(END, |term, postings| {
            if let Ok(kind) = term[END.len()..].parse() {
                first_positions(postings).for_each(|(document, end)| visit(document, kind, end));
            }
        })
    }

    /// For an artifact's hash, how many chapters cite it as an echo.
    pub fn echoes(&self) -> IndexResult<HashMap<String, usize>> {
        let mut counts = HashMap::new();
        self.each_under(ECHO, |term, postings| {
            *counts.entry(term[ECHO.len()..].to_owned()).or_default() +=
                first_positions(postings).count();
        })?;
        Ok(counts)
    }

    /// The occurrences of every term that starts with `prefix` and is `wanted`.
    pub fn postings_under(
        &self,
        prefix: &str,
        wanted: impl Fn(&str) -> bool,
    ) -> IndexResult<Postings> {
        let mut lists = Vec::new();
        self.each_under(prefix, |term, postings| {
            lists.extend(wanted(term).then(|| Postings::decode(postings.to_vec())));
        })?;
        Ok(Postings::union(&lists))
    }

    fn each_under(&self, prefix: &str, mut visit: impl FnMut(&str, &[u8])) -> IndexResult<()> {
        self.state.segments.iter().try_for_each(|segment| {
            self.scan(*segment, prefix, |term, postings| {
                match str::from_utf8(term).ok().filter(|term| term.starts_with(prefix)) {
                    Some(term) => visit(term, postings),
                    None => return ControlFlow::Break(()),
                }
                ControlFlow::Continue(())
            })
        })
    }

    /// Visits a segment's terms in order, from the first that is not before `from`.
    fn scan(
        &self,
        segment: Segment,
        from: &str,
        mut visit: impl FnMut(&[u8], &[u8]) -> ControlFlow<()>,
    ) -> IndexResult<()> {
        let sql = "SELECT data FROM blocks WHERE segment = ? AND last >= ? ORDER BY last";
        let mut statement = self.database.prepare_cached(sql)?;
        let mut rows = statement.query(params![segment.id, from])?;
        while let Some(row) = rows.next()? {
            let mut block = checked(row.get_ref(0)?.as_blob()?)?;
            while !block.is_empty() {
                let mut field = || {
                    let length = read_varint(&mut block)?;
                    block.split_off(..length as usize)
                };
                let (term, postings) = field().zip(field()).ok_or_else(IndexError::corrupt)?;
                if term >= from.as_bytes() && visit(term, postings).is_break() {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    pub(super) fn add_segment(&mut self, Blocks(blocks): Blocks) -> IndexResult<()> {
        let id = self.state.segments.iter().map(|segment| segment.id + 1).max().unwrap_or(0);
        let mut insert = self.database.prepare_cached("INSERT INTO blocks VALUES (?, ?, ?)")?;
        for (last, block) in &blocks {
            insert.execute(params![id, last, block])?;
        }
        let bytes = blocks.iter().map(|(_, block)| block.len()).sum();
        self.state.segments.extend((bytes > 0).then_some(Segment { id, bytes }));
        Ok(())
    }

    /// Keeps the number of small segments logarithmic, and so the cost of a look-up.
    pub(super) fn merge_segments(&mut self) -> IndexResult<()> {
        let tier = |segment: &Segment| (segment.bytes / BLOCK_BYTES).max(1).ilog(FAN_IN);
        for level in 0..=(LARGE_BYTES / BLOCK_BYTES).ilog(FAN_IN) {
            let (alike, others): (Vec<Segment>, _) = (self.state.segments.iter())
                .partition(|segment| segment.bytes < LARGE_BYTES && tier(segment) == level);
            if alike.len() < FAN_IN {
                continue;
            }
            let mut merged: BTreeMap<String, Vec<u8>> = BTreeMap::new();
            for segment in alike {
                self.scan(segment, "", |term, postings| {
                    merged
                        .entry(String::from_utf8_lossy(term).into())
                        .or_default()
                        .extend(postings);
                    ControlFlow::Continue(())
                })?;
                self.database.execute("DELETE FROM blocks WHERE segment = ?", [segment.id])?;
            }
            self.state.segments = others;
            self.add_segment(Blocks::of(merged))?;
        }
        Ok(())
    }
}
