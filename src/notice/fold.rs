//! Folds the oldest lines of a list into volume pages, so that a path can grow without limit.
//!
//! Pages are filled from the start of the list. A full page therefore never changes, and every
//! later notice on the path cites the same one.

use std::iter::Sum;

use super::LineCounts;
use crate::chapter::names::{self, FOLDER};
use crate::store::CopyState;
use crate::text::shorten;
use crate::tokens::Tokenizer;

/// A deeper nesting is preferred to listing fewer than this many of the newest lines.
const FEWEST_LISTED: usize = 8;

/// More than a page's heading takes.
const HEADING_TOKENS: usize = 20;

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

impl Sum for Cost {
    fn sum<I: Iterator<Item = Self>>(costs: I) -> Self {
        costs.fold(Self::default(), |a, b| Self {
            tokens: a.tokens + b.tokens,
            bytes: a.bytes + b.bytes,
        })
    }
}

/// A line of a list: a chapter, a plan, or a volume of them.
#[derive(Clone)]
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
    flagged: Vec<(usize, CopyState)>,
}

impl Item {
    pub fn new(
        number: usize,
        title: String,
        stored: String,
        shown: String,
        flagged: Option<(usize, CopyState)>,
    ) -> Self {
        Self {
            first: number,
            last: number,
            first_title: title,
            stored,
            stored_tokens: 0,
            shown,
            shown_tokens: 0,
            flagged: flagged.into_iter().collect(),
        }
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
        self.items
            .iter()
            .map(|item| Cost { tokens: item.shown_tokens, bytes: item.shown.len() })
            .sum()
    }

    /// The last line, which shares a token with the blank line after it, and the tokens of the rest.
    pub fn last_line(&self) -> (&str, usize) {
        self.items
            .last()
            .map_or(("", 0), |last| (&last.shown, self.cost().tokens - last.shown_tokens))
    }
}

pub struct Binder<'a> {
    /// `Chapters` or `Plans`.
    pub subject: &'a str,
    pub root: &'a str,
    pub folder: &'a str,
    pub page_tokens: usize,
    pub tokenizer: Tokenizer,
}

impl Binder<'_> {
    /// The least folding that fits `room`, or the shortest list there can be.
    pub fn fold(&self, list: &List, room: Cost) -> List {
        let items = &list.items;
        if list.cost().fits(room) || items.len() < 2 {
            return list.clone();
        }
        // Listing just what is on no full page needs no page that later notices could not reuse.
        let unbound = self
            .pages(items)
            .last()
            .map_or(1, |page| page.len())
            .max(FEWEST_LISTED)
            .min(items.len() - 1);
        let choices: Vec<_> =
            std::iter::successors(Some(unbound), |listed| (*listed > 1).then_some(listed / 2))
                .collect();
        let (roomy, cramped) =
            choices.split_at(choices.partition_point(|listed| *listed >= FEWEST_LISTED));
        let mut shortest = list.clone();
        for choices in [roomy, cramped] {
            let mut older: Vec<_> = choices
                .iter()
                .map(|listed| {
                    (
                        *listed,
                        List { items: items[..items.len() - listed].to_vec(), volumes: Vec::new() },
                    )
                })
                .collect();
            while !older.is_empty() {
                for (listed, bound) in &mut older {
                    self.bind(bound);
                    let mut folded = bound.clone();
                    folded.items.extend_from_slice(&items[items.len() - *listed..]);
                    if folded.cost().fits(room) {
                        return folded;
                    }
                    shortest = std::cmp::min_by_key(shortest, folded, |list| list.cost().tokens);
                }
                older.retain(|(_, bound)| bound.items.len() > 1);
            }
        }
        shortest
    }

    /// Moves every line into a page, and lists the pages in their place.
    fn bind(&self, list: &mut List) {
        let (citations, volumes): (Vec<_>, Vec<_>) =
            self.pages(&list.items).into_iter().map(|page| self.volume(page)).unzip();
        list.items = citations;
        list.volumes.extend(volumes);
    }

    fn pages<'i>(&self, mut items: &'i [Item]) -> Vec<&'i [Item]> {
        let mut pages = Vec::new();
        while !items.is_empty() {
            let mut tokens = HEADING_TOKENS;
            let fitting = items.iter().take_while(|item| {
                tokens += item.stored_tokens;
                tokens <= self.page_tokens
            });
            // Fewer than two lines a page would nest for ever.
            let page;
            (page, items) = items.split_at(fitting.count().max(2).min(items.len()));
            pages.push(page);
        }
        pages
    }

    fn volume(&self, page: &[Item]) -> (Item, Volume) {
        let (first, last, first_title) =
            (page[0].first, page[page.len() - 1].last, page[0].first_title.clone());
        let name = format!("{} {first}–{last}", self.subject);
        let content = format!(
            "# {name}\n\n{}",
            page.iter().map(|item| item.stored.as_str()).collect::<String>()
        );
        let path = names::volume(self.root, &name, &content);
        let line = |folder: &str| {
            format!(
                "- [{name}]({folder}/{path}) — a volume, from \"{}\"",
                shorten(&first_title, 40)
            )
        };
        let flagged: Vec<_> = page.iter().flat_map(|item| item.flagged.iter().copied()).collect();
        let (stored, shown) =
            (line(FOLDER) + "\n", format!("{}{}\n", line(self.folder), warnings(&flagged)));
        let stored_tokens = self.tokenizer.count(&stored);
        let shown_tokens =
            if shown == stored { stored_tokens } else { self.tokenizer.count(&shown) };
        let item = Item::new(first, first_title, stored, shown, None);
        (Item { last, flagged, stored_tokens, shown_tokens, ..item }, Volume { path, content })
    }
}

fn warnings(flagged: &[(usize, CopyState)]) -> String {
    const NAMED: usize = 5;
    let warning = |(state, word): (CopyState, &str)| {
        let numbers: Vec<_> = flagged
            .iter()
            .filter(|(_, found)| *found == state)
            .map(|(number, _)| number.to_string())
            .collect();
        let more = if numbers.len() > NAMED {
            format!(" and {} more", numbers.len() - NAMED)
        } else {
            String::new()
        };
        (!numbers.is_empty()).then(|| {
            format!(
                " ⚠ {word} since archived: ch. {}{more}",
                numbers[..numbers.len().min(NAMED)].join(", ")
            )
        })
    };
    [(CopyState::Modified, "modified"), (CopyState::Missing, "missing")]
        .into_iter()
        .filter_map(warning)
        .collect()
}
