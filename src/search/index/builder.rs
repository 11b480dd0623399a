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
    /// The lists that each spelling adds to, so that a word is stemmed once. Nearly all words fit
    /// in a number, which is compared without following a pointer.
    short: FxHashMap<u128, Spelling>,
    long: FxHashMap<Box<str>, Spelling>,
    parts: Vec<u32>,
    terms: FxHashMap<String, u32>,
    lists: Vec<Writer>,
    occurrences: usize,
}

#[derive(Clone, Copy)]
struct Spelling {
    whole: u32,
    /// A range of `Builder::parts`.
    parts: (u32, u32),
}

impl Builder {
    pub fn add(&mut self, document: Document, kind: Kind, time: Option<Timestamp>, text: &str) {
        let mut position = 0;
        kind.words(text).for_each(|(_, word)| {
            let spelling = self.spelling(word);
            self.lists[spelling.whole as usize].push(document, position);
            for part in &self.parts[spelling.parts.0 as usize..spelling.parts.1 as usize] {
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

    fn spelling(&mut self, word: &str) -> Spelling {
        let packed = (word.len() <= size_of::<u128>())
            .then(|| word.bytes().fold(0, |packed, byte| packed << 8 | u128::from(byte)));
        if let Some(known) = packed.map_or_else(|| self.long.get(word), |key| self.short.get(&key))
        {
            return *known;
        }
        let (whole, first_part) = (self.list_of(words::term(word)), self.parts.len() as u32);
        for part in words::parts(word) {
            let list = self.list_of(words::term(part));
            self.parts.push(list);
        }
        let spelling = Spelling { whole, parts: (first_part, self.parts.len() as u32) };
        match packed {
            Some(key) => self.short.insert(key, spelling),
            None => self.long.insert(word.into(), spelling),
        };
        spelling
    }

    fn list_of(&mut self, term: String) -> u32 {
        *self.terms.entry(term).or_insert_with(|| {
            self.lists.push(Writer::default());
            self.lists.len() as u32 - 1
        })
    }

    /// Roughly the bytes of memory held.
    pub fn size(&self) -> usize {
        self.occurrences * 4 + (self.short.len() + self.long.len()) * 250
    }

    pub fn finish(mut self) -> Vec<(String, Vec<u8>)> {
        let mut take = |list: u32| std::mem::take(&mut self.lists[list as usize]).into_bytes();
        let mut terms: Vec<_> =
            self.terms.into_iter().map(|(term, list)| (term, take(list))).collect();
        terms.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        terms
    }
}
