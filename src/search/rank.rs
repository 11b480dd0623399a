//! Scores documents: BM25 of the whole, plus that of the best passage, from the index alone.

use std::cmp::Ordering;

use super::Kind;
use super::index::{Document, IndexError, IndexResult, Indexes, Postings, is_within};
use super::query::{Clause, Query};
use super::searchable::Searchable;

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;
/// Passages, in words: about a remark, and about an exchange.
const PASSAGES: [u32; 2] = [30, 120];
/// A word's rarity in passages is reckoned as if the archive were cut into ones of this length.
const TYPICAL_PASSAGE: f32 = 60.0;
/// Words that follow each other in the query, and stand within `NEAR` words in the text.
const PAIR: f32 = 0.5;
const NEAR: u32 = 5;
/// What was said explains; what a tool printed mostly mentions.
const ARTIFACT: f32 = 0.8;
/// What a word counts for in a passage. People remember what they asked, and a host's summary only
/// repeats earlier chapters.
const IN_PROMPT: f32 = 1.5;
const IN_SUMMARY: f32 = 0.5;
/// A date holds for the whole and for every passage.
const DATE: f32 = 3.0;
/// How many of the best documents have their passages scored.
const CANDIDATES: usize = 300;

#[derive(Debug, Clone, Copy)]
pub struct Scored {
    pub document: Document,
    pub kind: Kind,
    /// It has all of the query's words in order, which outranks any score.
    pub whole: bool,
    pub score: f32,
}

impl Scored {
    /// The better first.
    pub fn order(&self, other: &Self) -> Ordering {
        other.whole.cmp(&self.whole).then(other.score.total_cmp(&self.score))
    }
}

#[derive(Clone, Copy)]
struct Occurrence {
    position: u32,
    clause: usize,
    weight: f32,
}

/// Each document's kind and length in words, and the mean length of each kind.
pub struct Collection {
    documents: Vec<Option<(Kind, f32)>>,
    means: [f32; Kind::ALL.len()],
    words: f32,
}

impl Collection {
    pub fn load(indexes: &Indexes) -> IndexResult<Self> {
        let (mut documents, mut has_stray) = (vec![None; indexes.documents()], false);
        let mut totals = [(0_u64, 0_u64); Kind::ALL.len()];
        for project in &indexes.projects {
            project.index().lengths(|document, kind, length| {
                let (count, words) = &mut totals[kind as usize];
                (*count, *words) = (*count + 1, *words + u64::from(length));
                match documents.get_mut(project.first as usize + document as usize) {
                    Some(slot) => *slot = Some((kind, length as f32)),
                    None => has_stray = true,
                }
            })?;
        }
        if has_stray {
            return Err(IndexError::corrupt());
        }
        let means = totals.map(|(count, words)| (words as f32 / count as f32).max(1.0));
        Ok(Self { documents, means, words: totals.iter().map(|(_, words)| *words as f32).sum() })
    }

    pub fn kind(&self, document: Document) -> Option<Kind> {
        Some((*self.documents.get(document as usize)?)?.0)
    }
}

pub struct Ranker<'a> {
    collection: &'a Collection,
    query: &'a Query,
    /// What each clause is worth in a passage.
    worth: Vec<f32>,
}

impl<'a> Ranker<'a> {
    pub fn new(collection: &'a Collection, query: &'a Query) -> Self {
        let passages = (collection.words / TYPICAL_PASSAGE).max(1.0);
        let worth = query.clauses.iter().map(|clause| {
            let count: u64 = clause.postings.counts().map(|(_, count)| u64::from(count)).sum();
            clause.weight * rarity(passages.min(count as f32), passages)
        });
        Self { collection, query, worth: worth.collect() }
    }

    /// The best of the documents that are `allowed`, at least `wanted` of them if so many match,
    /// and how many do.
    pub fn best(&self, wanted: usize, allowed: impl Fn(Document) -> bool) -> (Vec<Scored>, usize) {
        let has = |postings: &Postings, document| postings.positions(document).next().is_some();
        let mut scored = self.by_whole_text();
        scored.retain(|found| {
            allowed(found.document) && self.query.required.iter().all(|p| has(p, found.document))
        });
        let (matching, kept) = (scored.len(), CANDIDATES.max(wanted));
        if matching > kept {
            // Which of several equals came first depends on how the index grew, so all stay.
            let last = *scored.select_nth_unstable_by(kept - 1, Scored::order).1;
            scored.retain(|found| found.order(&last).is_le());
        }
        for found in &mut scored {
            found.score += prior(found.kind) * self.by_passages(&self.occurrences(found.document));
        }
        scored.sort_by(Scored::order);
        (scored, matching)
    }

    fn by_whole_text(&self) -> Vec<Scored> {
        let documents = &self.collection.documents;
        let rarity_of =
            |postings: &Postings| rarity(postings.counts().len() as f32, documents.len() as f32);
        let (mut scores, mut whole) = (vec![0.0; documents.len()], vec![false; documents.len()]);
        for clause in &self.query.clauses {
            let worth = clause.weight * rarity_of(&clause.postings);
            for (document, count) in clause.postings.counts() {
                if let Some(Some((kind, words))) = documents.get(document as usize) {
                    let length = words / self.collection.means[*kind as usize];
                    let half = SATURATION * (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * length);
                    scores[document as usize] += worth * saturated(count as f32, half);
                }
            }
        }
        for date in &self.query.dates {
            for (document, _) in date.counts() {
                if let Some(score) = scores.get_mut(document as usize) {
                    *score += DATE * rarity_of(date);
                }
            }
        }
        for (document, _) in self.query.whole.counts() {
            if let Some(flag) = whole.get_mut(document as usize) {
                *flag = true;
            }
        }
        let found = (0..).zip(scores).zip(whole).filter(|((_, score), _)| *score > 0.0);
        let scored = found.filter_map(|((document, score), whole)| {
            let kind = self.collection.kind(document)?;
            Some(Scored { document, kind, whole, score: score * prior(kind) })
        });
        scored.collect()
    }

    /// In order of position.
    fn occurrences(&self, document: Document) -> Vec<Occurrence> {
        let [prompts, summaries] = [&self.query.prompts, &self.query.summaries]
            .map(|bounds| Vec::from_iter(bounds.positions(document)));
        // Prompts stand out only where they are the lesser part.
        let typed: u32 = prompts.as_chunks().0.iter().map(|[start, end]| end - start).sum();
        let words = self.collection.documents[document as usize].map_or(0.0, |(_, words)| words);
        let in_prompt = (words / typed.max(1) as f32 / 2.0).clamp(1.0, IN_PROMPT);
        let mut all = Vec::new();
        for (clause, Clause { postings, .. }) in self.query.clauses.iter().enumerate() {
            all.extend(postings.positions(document).map(|position| {
                let weight = match position {
                    at if is_within(&prompts, at) => in_prompt,
                    at if is_within(&summaries, at) => IN_SUMMARY,
                    _ => 1.0,
                };
                Occurrence { position, clause, weight }
            }));
        }
        all.sort_by_key(|found| found.position);
        all
    }

    fn by_passages(&self, occurrences: &[Occurrence]) -> f32 {
        let best = PASSAGES.map(|width| self.best_passage(occurrences, width).0);
        let mut near = vec![0.0_f32; self.query.pairs.len()];
        for (at, first) in occurrences.iter().enumerate() {
            let later = occurrences[at + 1..].iter();
            for second in later.take_while(|next| next.position - first.position <= NEAR) {
                for pair in [(first.clause, second.clause), (second.clause, first.clause)] {
                    if let Ok(found) = self.query.pairs.binary_search(&pair) {
                        near[found] = near[found].max(first.weight);
                    }
                }
            }
        }
        let pairs = self.query.pairs.iter().zip(near);
        let pairs = pairs.map(|((a, b), weight)| weight * self.worth[*a].min(self.worth[*b]));
        best.iter().sum::<f32>() / PASSAGES.len() as f32 + PAIR * pairs.sum::<f32>()
    }

    /// The score of the best stretch of `width` words, and the occurrences in it.
    fn best_passage<'o>(&self, all: &'o [Occurrence], width: u32) -> (f32, &'o [Occurrence]) {
        let mut counts = vec![0.0; self.worth.len()];
        let mut gain = |clause: usize, by: f32| {
            let before = saturated(counts[clause], SATURATION);
            counts[clause] += by;
            self.worth[clause] * (saturated(counts[clause], SATURATION) - before)
        };
        let (mut best, mut start, mut score) = ((0.0, &all[..0]), 0, 0.0);
        for (end, entering) in all.iter().enumerate() {
            score += gain(entering.clause, entering.weight);
            while entering.position - all[start].position >= width {
                score += gain(all[start].clause, -all[start].weight);
                start += 1;
            }
            // The margin keeps rounding from preferring a later passage that is only as good.
            if score > best.0 * 1.001 {
                best = (score, &all[start..=end]);
            }
        }
        best
    }

    /// The offset of the first match on the best line of its best passage. The front
    /// matter only repeats the body, so it is cited last.
    pub fn focus(&self, found: &Scored, searchable: &Searchable) -> usize {
        let Searchable { text, body, .. } = *searchable;
        let first_of_body = searchable.words().take_while(|(at, _)| *at < body).count() as u32;
        let in_order = self.query.whole.positions(found.document);
        let all = match found.whole {
            true => {
                in_order.map(|position| Occurrence { position, clause: 0, weight: 1.0 }).collect()
            }
            false => self.occurrences(found.document),
        };
        let in_body = &all[all.partition_point(|found| found.position < first_of_body)..];
        let all = if in_body.is_empty() { &all } else { in_body };
        let passage = if found.whole { &all[..1] } else { self.best_passage(all, PASSAGES[0]).1 };
        let needed = passage.last().map_or(0, |last| last.position as usize + 1);
        let offsets: Vec<_> = searchable.words().take(needed).map(|(at, _)| at).collect();
        let offset =
            |found: &Occurrence| *offsets.get(found.position as usize).unwrap_or(&text.len());
        let lines = passage.chunk_by(|a, b| !text[offset(a)..offset(b)].contains('\n'));
        let worth = |line: &[Occurrence]| self.best_passage(line, u32::MAX).0;
        let best = lines.rev().max_by(|a, b| worth(a).total_cmp(&worth(b)));
        best.map_or(body, |line| offset(&line[0]))
    }
}

fn prior(kind: Kind) -> f32 {
    if kind == Kind::Artifact { ARTIFACT } else { 1.0 }
}

/// Inverse document frequency.
fn rarity(having: f32, all: f32) -> f32 {
    (1.0 + (all - having + 0.5) / (having + 0.5)).ln()
}

/// Rises from 1 for one occurrence, and is half way to its limit at `half` of them.
fn saturated(count: f32, half: f32) -> f32 {
    count * (SATURATION + 1.0) / (count + half)
}
