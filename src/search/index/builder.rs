//! Turns documents into sorted lists of postings, in memory.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::postings::{Document, Writer};
use crate::search::filter::date_of;
use crate::search::{Kind, dates, words};

/// The term that every document of a kind has once, after its last word. Its postings are the
/// documents' kinds and lengths.
pub fn end_term(kind: Kind) -> String {
    format!("${}", kind.name())
}

#[derive(Default)]
pub struct Builder {
    /// The lists that each spelling adds to, so that a word is stemmed once.
    spellings: FxHashMap<Box<str>, Spelling>,
    terms: FxHashMap<String, u32>,
    lists: Vec<Writer>,
    occurrences: usize,
}

struct Spelling {
    whole: u32,
    parts: Box<[u32]>,
}

impl Builder {
    pub fn add(&mut self, document: Document, kind: Kind, time: Option<Timestamp>, text: &str) {
        let mut position = 0;
        kind.each_word(text, |_, word| {
            let spelling = match self.spellings.get(word) {
                Some(known) => known,
                None => {
                    let whole = self.list_of(words::term(word));
                    let parts = words::parts(word).into_iter();
                    let parts = parts.map(|part| self.list_of(words::term(part))).collect();
                    self.spellings.entry(word.into()).or_insert(Spelling { whole, parts })
                }
            };
            self.lists[spelling.whole as usize].push(document, position);
            for part in &spelling.parts {
                self.lists[*part as usize].push(document, position);
            }
            position += 1;
        });
        self.occurrences += position as usize;
        for term in time.map(date_of).into_iter().flat_map(dates::terms).chain([end_term(kind)]) {
            let list = self.list_of(term);
            self.lists[list as usize].push(document, position);
        }
    }

    fn list_of(&mut self, term: String) -> u32 {
        *self.terms.entry(term).or_insert_with(|| {
            self.lists.push(Writer::default());
            self.lists.len() as u32 - 1
        })
    }

    /// Roughly the bytes of memory held.
    pub fn size(&self) -> usize {
        self.occurrences * 4 + self.spellings.len() * 250
    }

    pub fn finish(mut self) -> Vec<(String, Vec<u8>)> {
        let mut take = |list: u32| std::mem::take(&mut self.lists[list as usize]).into_bytes();
        let mut terms: Vec<_> =
            self.terms.into_iter().map(|(term, list)| (term, take(list))).collect();
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        terms
    }
}
