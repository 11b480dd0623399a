//! Turns documents into sorted lists of postings, in memory.

use jiff::Timestamp;
use rustc_hash::FxHashMap;

use super::postings::{Document, Writer};
use crate::search::filter::date_of;
use crate::search::searchable::{Searchable, Speaker};
use crate::search::{Kind, dates};
use crate::words;

const BATCH_WORDS: usize = 256;

// No word begins with any of these.
pub const END: &str = "$";
/// At the first word of each prompt, and after its last.
pub const PROMPT: &str = "^";
/// The same for each of a host's summaries.
pub const SUMMARY: &str = "~";
/// Before the hash of an artifact that a chapter cites as an echo.
pub const ECHO: &str = "=";

/// The term that every document of a kind has once, after its last word. Its postings are the
/// documents' kinds and lengths.
fn end_term(kind: Kind) -> String {
    format!("{END}{}", kind.name())
}

#[derive(Default)]
pub struct Builder {
    /// The lists that each spelling adds to, so that a word is stemmed once. Nearly all words fit
    /// in a number, which is compared without following a pointer: that saves a sixth of the time.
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
        let (searchable, mut batch, mut position) = (Searchable::of(kind, text), Vec::new(), 0);
        for span in &searchable.spans {
            let (mut words, start) = (searchable.words_in(span), position);
            // Both loops wait on memory, and a short loop can wait for several words at once.
            loop {
                let next = words.by_ref().take(BATCH_WORDS);
                next.for_each(|(at, word)| batch.push(self.spelling(word, &text[at..])));
                if batch.is_empty() {
                    break;
                }
                for Spelling { whole, parts } in batch.drain(..) {
                    self.lists[whole as usize].push(document, position);
                    for part in &self.parts[parts.0 as usize..parts.1 as usize] {
                        self.lists[*part as usize].push(document, position);
                    }
                    position += 1;
                }
            }
            let bound = match span.speaker {
                Some(Speaker::User) => PROMPT,
                Some(Speaker::Host) => SUMMARY,
                _ => continue,
            };
            self.add_term(bound.to_owned(), document, start);
            self.add_term(bound.to_owned(), document, position);
        }
        self.occurrences += position as usize;
        let dates = time.map(date_of).into_iter().flat_map(dates::terms);
        let echoes = searchable.echoes.iter().map(|hash| format!("{ECHO}{hash}"));
        for term in dates.chain(echoes).chain([end_term(kind)]) {
            self.add_term(term, document, position);
        }
    }

    fn add_term(&mut self, term: String, document: Document, position: u32) {
        let list = self.list_of(term);
        self.lists[list as usize].push(document, position);
    }

    /// `onward` is the text from the word's start, which can be read in one piece and masked.
    #[inline]
    fn spelling(&mut self, word: &str, onward: &str) -> Spelling {
        let packed = size_of::<u128>().checked_sub(word.len()).map(|spare| {
            let start = match onward.as_bytes().first_chunk() {
                Some(bytes) => u128::from_le_bytes(*bytes),
                None => padded(onward),
            };
            start & (u128::MAX >> (8 * spare))
        });
        let known = packed.map_or_else(|| self.long.get(word), |key| self.short.get(&key));
        known.copied().unwrap_or_else(|| self.learn(word, packed))
    }

    #[cold]
    fn learn(&mut self, word: &str, packed: Option<u128>) -> Spelling {
        let composed = words::composed(word);
        let parts = words::parts(&composed).into_iter().map(|part| self.spelling(part, part).whole);
        let (parts, first_part) = (Vec::from_iter(parts), self.parts.len() as u32);
        self.parts.extend(parts);
        let whole = self.list_of(words::term(word));
        let spelling = Spelling { whole, parts: (first_part, self.parts.len() as u32) };
        match packed {
            Some(key) => self.short.insert(key, spelling),
            None => self.long.insert(word.into(), spelling),
        };
        spelling
    }

    fn list_of(&mut self, term: String) -> u32 {
        let count = self.terms.len();
        self.lists.resize_with(self.lists.len().max(count + 1), Writer::default);
        *self.terms.entry(term).or_insert(count as u32)
    }

    /// Roughly the bytes of memory held.
    pub fn size(&self) -> usize {
        self.occurrences * 4 + (self.short.len() + self.long.len()) * 250
    }

    /// Each term with its postings, in order. The tables keep their room for the next documents,
    /// since the allocator is slow to give back what is freed.
    pub fn take(&mut self) -> impl Iterator<Item = (String, Vec<u8>)> {
        self.short.clear();
        self.long.clear();
        self.parts.clear();
        self.occurrences = 0;
        // Most terms differ in their first bytes, which then spare the sort a look at the rest.
        let start = |term: &str| (padded(term) as u64).swap_bytes();
        let mut terms =
            Vec::from_iter(self.terms.drain().map(|(term, list)| (start(&term), term, list)));
        terms.sort_unstable();
        let mut take = |list: u32| std::mem::take(&mut self.lists[list as usize]).into_bytes();
        terms.into_iter().map(move |(_, term, list)| (term, take(list)))
    }
}

/// The first 16 bytes, lowest first, with zeros for any that are lacking.
fn padded(text: &str) -> u128 {
    text.bytes().take(16).rev().fold(0, |packed, byte| packed << 8 | u128::from(byte))
}
