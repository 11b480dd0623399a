//! Turns whatever was typed into clauses, each with the places where it occurs. There is no syntax
//! to get wrong: only a pair of double quotes means anything.

use std::collections::{BTreeMap, HashMap};
use std::rc::Rc;

use super::dates;
use super::index::{Index, IndexResult, Indexes, PROMPT, Postings, SUMMARY};
use super::searchable::between_markers;
use crate::words::{self, english};

/// What a clause counts for, beside a plain word's 1.
const QUOTED: f32 = 2.0;
const PART: f32 = 0.4;
const VAGUE: f32 = 0.25;

pub struct Clause {
    pub postings: Rc<Postings>,
    pub weight: f32,
}

pub struct Query {
    pub clauses: Vec<Clause>,
    /// Clauses that followed each other in the query, and count for more when near each other.
    pub pairs: Vec<(usize, usize)>,
    /// Clauses that hold for a whole document.
    pub dates: Vec<Postings>,
    /// Where all of the query's words stand in order.
    pub whole: Rc<Postings>,
    /// A hit must have each of these.
    pub required: Vec<Rc<Postings>>,
    /// The words that are nowhere in the archive.
    pub absent: Vec<String>,
    /// Where the prompts begin and end, and the hosts' summaries.
    pub prompts: Postings,
    pub summaries: Postings,
}

fn words_of(text: &str) -> Vec<&str> {
    words::words(text).map(|(_, word)| word).collect()
}

/// `typed` as the index would have read it, or `None` if that leaves no word.
pub fn normalised(typed: &str) -> Option<String> {
    let pieces: Vec<_> = between_markers(typed).into_iter().map(|range| &typed[range]).collect();
    Some(words::composed(&pieces.join(" ")).into_owned()).filter(|text| !words_of(text).is_empty())
}

impl Query {
    pub fn new(indexes: &Indexes, text: &str, only_prompts: bool) -> IndexResult<Self> {
        let all = words_of(text);
        let of_term = |term: &str| indexes.postings(|index| index.postings(term));
        let (prompts, summaries) = (of_term(PROMPT)?, of_term(SUMMARY)?);
        let mut lookup = Lookup {
            indexes,
            prompts: only_prompts.then_some(&prompts),
            known: HashMap::new(),
            allows_typos: text.trim().contains(' '),
        };
        let (weights, order) = weighed(text, &all);
        let (mut clauses, mut absent) = (Vec::new(), Vec::new());
        for (weight, words) in weights.values() {
            let postings = match words[..] {
                [word] if *weight > PART => {
                    absent.extend(lookup.word(word)?.is_empty().then(|| word.to_owned()));
                    lookup.word_or_similar(word)?
                }
                _ => lookup.phrase(words)?,
            };
            clauses.push(Clause { postings, weight: *weight });
        }
        let place = |terms: &Vec<String>| weights.keys().position(|key| key == terms);
        let order: Vec<_> = order.iter().filter_map(place).collect();
        let mut pairs: Vec<_> = order.windows(2).map(|pair| (pair[0], pair[1])).collect();
        pairs.sort_unstable();
        pairs.dedup();
        pairs.retain(|(first, second)| first != second);

        let mut whole = lookup.phrase(&all)?;
        // Text that was copied from somewhere often starts or ends inside a word.
        if whole.is_empty() && all.len() >= 6 {
            whole = lookup.phrase(&all[1..all.len() - 1])?;
        }
        let mut required = lookup.required(text, &all)?;
        // A date alone would match a chapter in which the user typed none of the words.
        let any_clause = || Postings::union(clauses.iter().map(|clause| &*clause.postings));
        required.extend(only_prompts.then(any_clause).map(Rc::new));
        let any_of = |terms: Vec<String>| {
            let lists = terms.iter().map(|term| of_term(term));
            Ok(Postings::union(&lists.collect::<IndexResult<Vec<_>>>()?))
        };
        let dates = dates::named(&all).into_iter().map(any_of).collect::<IndexResult<_>>()?;
        Ok(Self { clauses, pairs, dates, whole, required, absent, prompts, summaries })
    }
}

fn quoted(text: &str) -> impl Iterator<Item = Vec<&str>> {
    let pieces: Vec<_> = text.split(['"', '“', '”']).collect();
    let closed = pieces.len() - 1;
    pieces
        .into_iter()
        .take(closed)
        .skip(1)
        .step_by(2)
        .map(words_of)
        .filter(|words| !words.is_empty())
}

type Weights<'a> = BTreeMap<Vec<String>, (f32, Vec<&'a str>)>;

/// The words and phrases to look for, by their terms, and the order of the plain words.
fn weighed<'a>(text: &'a str, all: &[&'a str]) -> (Weights<'a>, Vec<Vec<String>>) {
    let (mut weights, mut order) = (Weights::new(), Vec::new());
    let mut add = |words: &[&'a str], weight: f32| {
        let terms: Vec<_> = words.iter().map(|word| words::term(word)).collect();
        let (most, _) = weights.entry(terms.clone()).or_insert((weight, words.to_vec()));
        *most = most.max(weight);
        terms
    };
    let only_stop_words = all.iter().all(|word| english::is_stop_word(word));
    let counts = |word: &str| only_stop_words || !english::is_stop_word(word);
    let is_unspaced = |word: &str| word.starts_with(words::is_unspaced);
    for chunk in text.split_whitespace().map(words_of) {
        for run in chunk.chunk_by(|a, b| is_unspaced(a) == is_unspaced(b)) {
            if is_unspaced(run[0]) {
                // Most words in such scripts are two characters long.
                order.extend(run.windows(run.len().min(2)).map(|pair| add(pair, 1.0)));
                continue;
            }
            for word in run.iter().filter(|word| counts(word)) {
                match english::is_vague(word) {
                    true => drop(add(&[word], VAGUE)),
                    false => order.push(add(&[word], 1.0)),
                }
                for part in words::parts(word).into_iter().filter(|part| counts(part)) {
                    add(&[part], PART);
                }
            }
            // A path or `foo-bar` is a phrase; `Anna's` is not.
            if run.len() > 1 && !matches!(run, [_, ending] if ending.len() < 3 && !counts(ending)) {
                add(run, 1.0);
            }
        }
    }
    for phrase in quoted(text) {
        add(&phrase, QUOTED);
    }
    (weights, order)
}

struct Lookup<'a> {
    indexes: &'a Indexes<'a>,
    /// Where the prompts begin and end, if only they are searched.
    prompts: Option<&'a Postings>,
    known: HashMap<String, Rc<Postings>>,
    /// Only other words can tell a typo from a different name.
    allows_typos: bool,
}

impl Lookup<'_> {
    fn read(&self, read: impl Fn(&Index) -> IndexResult<Postings>) -> IndexResult<Rc<Postings>> {
        let postings = self.indexes.postings(read)?;
        Ok(Rc::new(match self.prompts {
            Some(prompts) => postings.within(prompts),
            None => postings,
        }))
    }

    fn word(&mut self, word: &str) -> IndexResult<Rc<Postings>> {
        let term = words::term(word);
        if let Some(known) = self.known.get(&term) {
            return Ok(known.clone());
        }
        let postings = if words::is_hash(word) {
            // A hash is the same hash at any length.
            let same = |other: &str| other.starts_with(&term) || term.starts_with(other);
            self.read(|index| index.postings_under(&term[..words::SHORT_HASH], same))?
        } else {
            self.read(|index| index.postings(&term))?
        };
        Ok(self.known.entry(term).or_insert(postings).clone())
    }

    /// A word that the archive lacks stands for those that it begins, or is a typo for.
    fn word_or_similar(&mut self, word: &str) -> IndexResult<Rc<Postings>> {
        let (exact, term) = (self.word(word)?, words::term(word));
        if !exact.is_empty() || term.chars().count() < 4 {
            return Ok(exact);
        }
        let typed = words::folded(word);
        // A capital or a digit inside a word marks a name.
        let may_be_a_typo = self.allows_typos
            && typed.chars().count() > 5
            && word.chars().skip(1).all(char::is_lowercase);
        let start: String = term.chars().take(if may_be_a_typo { 3 } else { usize::MAX }).collect();
        let is_similar = |other: &str| {
            other.starts_with(&typed)
                || may_be_a_typo
                    && other.chars().count().abs_diff(term.chars().count()) < 2
                    && strsim::osa_distance(other, &term) == 1
        };
        self.read(|index| index.postings_under(&start, is_similar))
    }

    /// A question may match in part. Quoted phrases on their own, or one name, may not: of a path,
    /// the file's name must be there.
    fn required(&mut self, text: &str, all: &[&str]) -> IndexResult<Vec<Rc<Postings>>> {
        if quoted(text).map(|phrase| phrase.len()).sum::<usize>() == all.len() {
            return quoted(text).map(|phrase| self.phrase(&phrase)).collect();
        } else if text.trim().contains(|c: char| c.is_whitespace() || words::is_unspaced(c)) {
            return Ok(Vec::new());
        }
        let last = text.rsplit(['/', '\\']).find(|step| !words_of(step).is_empty());
        let names =
            last.unwrap_or_default().split(|c: char| c.is_ascii_punctuation() && !"-_".contains(c));
        // As in `main.rs:120`.
        let is_line =
            |name: &str| name.parse::<u32>().is_ok() && text.contains(&format!(":{name}"));
        let names =
            names.filter(|name| !is_line(name)).map(words_of).filter(|name| !name.is_empty());
        names.map(|name| self.in_any_spelling(&name)).collect()
    }

    /// `userById` and `user-by-id` are both in `getUserById` and in `user_by_id`.
    fn in_any_spelling(&mut self, name: &[&str]) -> IndexResult<Rc<Postings>> {
        let (as_typed, parts) = match name {
            [word] => (self.word_or_similar(word)?, words::parts(word)),
            _ => (self.phrase(name)?, name.to_vec()),
        };
        let Some((first, others)) = parts.split_first() else { return Ok(as_typed) };
        let mut in_one_word = self.word(first)?;
        for part in others {
            in_one_word = Rc::new(in_one_word.with_neighbour(&*self.word(part)?, 0));
        }
        Ok(Rc::new(Postings::union([&*as_typed, &*in_one_word, &*self.phrase(&parts)?])))
    }

    /// Starts from the rarest word, and reads the long lists of stop words only if it must.
    fn phrase(&mut self, words: &[&str]) -> IndexResult<Rc<Postings>> {
        let mut order = Vec::new();
        for (word, at) in words.iter().zip(0i64..) {
            let is_common = english::is_stop_word(word);
            order.push((
                if is_common { usize::MAX } else { self.word(word)?.counts().len() },
                at,
                word,
            ));
        }
        order.sort_unstable();
        let Some(((_, anchor, rarest), others)) = order.split_first() else {
            return Ok(Rc::default());
        };
        let mut found = self.word(rarest)?;
        for (_, at, word) in others {
            if !found.is_empty() {
                found = Rc::new(found.with_neighbour(&*self.word(word)?, at - anchor));
            }
        }
        Ok(found)
    }
}
