//! Folds the oldest lines of a list into volume pages, so that a path can grow without limit.
//!
//! Pages are filled from the start of the list. A full page therefore never changes, and every
//! later notice on the path cites the same one.

use super::{Draft, Limits, LineCounts};
use crate::chapter::names::{self, FOLDER};
use crate::store::CopyState;
use crate::text::shorten;
use crate::tokens::Tokenizer;

/// A deeper nesting is preferred to listing fewer than this many of the newest lines.
const FEWEST_LISTED: usize = 8;

/// More than a page's heading takes.
const HEADING_TOKENS: usize = 20;

const WARNINGS: [(CopyState, &str); 2] = [
    (CopyState::Modified, " ⚠ modified since archived"),
    (CopyState::Missing, " ⚠ missing since archived"),
];

#[derive(Debug, Clone)]
pub struct Volume {
    pub path: String,
    pub content: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Cost {
    pub tokens: usize,
    pub bytes: usize,
}

impl Cost {
    pub fn fits(self, room: Self) -> bool {
        self.tokens <= room.tokens && self.bytes <= room.bytes
    }

    pub fn less(self, spent: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(spent.tokens),
            bytes: self.bytes.saturating_sub(spent.bytes),
        }
    }
}

/// A line of a list: a chapter, a plan, or a volume of them.
#[derive(Clone, Default)]
pub struct Item {
    first: usize,
    last: usize,
    first_title: String,
    /// As a volume holds it: with no warning, and a path from the top of the project.
    stored: String,
    stored_tokens: usize,
    /// As the notice shows it.
    shown: String,
    shown_tokens: usize,
    /// The chapters whose copies are not intact.
    flagged: Vec<(usize, CopyState)>,
}

impl Item {
    pub fn new(number: usize, title: String, stored: String, shown: String) -> Self {
        Self { first: number, last: number, first_title: title, stored, shown, ..Self::default() }
    }

    /// For the line of a chapter, with a warning unless its copy is intact.
    pub fn with_copy(mut self, state: CopyState) -> Self {
        if let Some((_, warning)) = WARNINGS.iter().find(|(flagged, _)| *flagged == state) {
            self.shown.insert_str(self.shown.len() - "\n".len(), warning);
            self.flagged.push((self.first, state));
        }
        self
    }
}

/// A list as a notice shows it, and the pages that it cites.
#[derive(Clone, Default)]
pub struct List {
    pub items: Vec<Item>,
    pub volumes: Vec<Volume>,
}

impl List {
    pub fn counted(mut items: Vec<Item>, counts: &mut LineCounts, tokenizer: Tokenizer) -> Self {
        let lines = items.iter().flat_map(|item| [&*item.stored, &*item.shown]);
        let tokens = counts.of(&Vec::from_iter(lines), tokenizer);
        for (item, &[stored, shown]) in items.iter_mut().zip(tokens.as_chunks().0) {
            (item.stored_tokens, item.shown_tokens) = (stored, shown);
        }
        Self { items, volumes: Vec::new() }
    }

    pub fn text(&self) -> String {
        self.items.iter().map(|item| item.shown.as_str()).collect()
    }

    pub fn cost(&self) -> Cost {
        let sum = |size: fn(&Item) -> usize| self.items.iter().map(size).sum();
        Cost { tokens: sum(|item| item.shown_tokens), bytes: sum(|item| item.shown.len()) }
    }

    /// The last line, which shares a token with the blank line after it, and the tokens of the rest.
    pub fn last_line(&self) -> (&str, usize) {
        let Some(last) = self.items.last() else { return ("", 0) };
        (&last.shown, self.cost().tokens - last.shown_tokens)
    }
}

pub struct Binder<'a> {
    /// `Chapters` or `Plans`.
    pub subject: &'a str,
    pub draft: &'a Draft<'a>,
    pub limits: &'a Limits,
}

impl Binder<'_> {
    /// The least folding that fits `room`, or the shortest list there can be.
    pub fn fold(&self, list: &List, room: Cost) -> List {
        let items = &list.items;
        if list.cost().fits(room) || items.len() < 2 {
            return list.clone();
        }
        // Listing just what is on no full page needs no page that later notices could not reuse.
        let unbound = self.pages(items).last().map_or(1, |page| page.len());
        let most = unbound.max(FEWEST_LISTED).min(items.len() - 1);
        let halves = (0..=most.ilog2()).map(|halvings| most >> halvings);
        let (roomy, cramped): (Vec<_>, _) = halves.partition(|listed| *listed >= FEWEST_LISTED);
        let split = |listed: usize| {
            let (older, newest) = items.split_at(items.len() - listed);
            (List { items: older.to_vec(), volumes: Vec::new() }, newest)
        };
        let mut shortest = list.clone();
        for choices in [roomy, cramped] {
            let mut splits = Vec::from_iter(choices.into_iter().map(split));
            while !splits.is_empty() {
                for (older, newest) in &mut splits {
                    self.bind(older);
                    let mut folded = older.clone();
                    folded.items.extend_from_slice(newest);
                    if folded.cost().fits(room) {
                        return folded;
                    }
                    shortest = std::cmp::min_by_key(shortest, folded, |list| list.cost().tokens);
                }
                splits.retain(|(older, _)| older.items.len() > 1);
            }
        }
        shortest
    }

    /// Moves every line into a page, and lists the pages in their place.
    fn bind(&self, list: &mut List) {
        for page in self.pages(&std::mem::take(&mut list.items)) {
            let (citation, volume) = self.volume(page);
            list.items.push(citation);
            list.volumes.push(volume);
        }
    }

    fn pages<'i>(&self, mut items: &'i [Item]) -> Vec<&'i [Item]> {
        let mut pages = Vec::new();
        while !items.is_empty() {
            let mut tokens = HEADING_TOKENS;
            let fitting = items.iter().take_while(|item| {
                tokens += item.stored_tokens;
                tokens <= self.limits.page_tokens
            });
            // Fewer than two lines a page would nest for ever.
            let page;
            (page, items) = items.split_at(fitting.count().max(2).min(items.len()));
            pages.push(page);
        }
        pages
    }

    fn volume(&self, page: &[Item]) -> (Item, Volume) {
        let (first, last) = (page[0].first, page[page.len() - 1].last);
        let name = format!("{} {first}–{last}", self.subject);
        let lines: String = page.iter().map(|item| item.stored.as_str()).collect();
        let content = format!("# {name}\n\n{lines}");
        let path = names::volume(self.draft.root, &name, &content);

        let title = shorten(&page[0].first_title, 40);
        let line = |folder| format!("- [{name}]({folder}/{path}) — a volume, from \"{title}\"");
        let flagged: Vec<_> = page.iter().flat_map(|item| item.flagged.iter().copied()).collect();
        let stored = line(FOLDER) + "\n";
        let shown = line(&self.draft.folder) + &warnings(&flagged) + "\n";
        let count = |line| self.limits.tokenizer.count(line);
        let stored_tokens = count(&stored);
        let shown_tokens = if shown == stored { stored_tokens } else { count(&shown) };
        let item = Item::new(first, page[0].first_title.clone(), stored, shown);
        (Item { last, flagged, stored_tokens, shown_tokens, ..item }, Volume { path, content })
    }
}

fn warnings(flagged: &[(usize, CopyState)]) -> String {
    const NAMED: usize = 5;
    let describe = |(state, warning)| {
        let found = flagged.iter().filter(|(_, found)| *found == state);
        let numbers = Vec::from_iter(found.map(|(number, _)| number.to_string()));
        match numbers.split_at(numbers.len().min(NAMED)) {
            ([], _) => String::new(),
            (all, []) => format!("{warning}: ch. {}", all.join(", ")),
            (named, rest) => format!("{warning}: ch. {} and {} more", named.join(", "), rest.len()),
        }
    };
    WARNINGS.map(describe).concat()
}
