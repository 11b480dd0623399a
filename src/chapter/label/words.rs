//! Which words of a chapter tell what it is about.

use std::collections::HashSet;
use std::hash::BuildHasher;
use std::sync::LazyLock;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::words::{english, is_unspaced};

/// The small talk of any coding session, which says no more than stop words do.
const SMALL_TALK: &str = "above actual actually again against ah ahead already another anything \
    aren back because below cannot complete completed continue correct couldn current didn doesn \
    don done down else enough even every everything exact exactly excellent few final fine first \
    following further get gets getting go going good got great hello here hey hi hmm instead isn \
    items itself just keep know last let lets like look looking looks make makes making may \
    maybe more most much must need needed needs next no nope not nothing now off oh ok okay once \
    one only onto other out over own perfect please proceed question quick really redacted right \
    same see seems shouldn since something still summary sure thank thanks thing things think \
    though through too try two under understand until up use used using very via want wants wasn \
    way well whether without won wouldn yeah yep yes yet";

/// What an agent does in every chapter. They count as words, and weigh little.
const ROUTINE: &str = "add build change check clean code commit confirm diff error fail file find \
    fix focused found function git green implement implementation issue line lint new pass read \
    repo rerun result run running state status test update user verify wait work";

/// Beyond this many earlier titles, comparing their words would cost more than it tells.
const LONGEST_PATH_COMPARED: usize = 200;

/// A stem is only ever compared, so its hash stands for it.
pub type Stem = u64;

static EMPTY_WORDS: LazyLock<FxHashSet<&str>> =
    LazyLock::new(|| SMALL_TALK.split(' ').chain(english::STOP_WORDS.split(' ')).collect());
static ROUTINE_STEMS: LazyLock<FxHashSet<Stem>> =
    LazyLock::new(|| FxHashSet::from_iter(stems(ROUTINE)));

/// How much each word of a chapter says about it.
pub struct Weights(FxHashMap<Stem, f32>);

pub struct Worth {
    /// How many of a phrase's words say something.
    pub words: usize,
    pub weight: f32,
}

impl Weights {
    /// A word gains from each phrase that uses it, and loses from each earlier title that does.
    pub fn of<'a>(phrases: impl Iterator<Item = &'a [Stem]>, titles: &HashSet<String>) -> Self {
        let mut weights = tally(phrases.flatten().copied());
        let compared = titles.iter().filter(|_| titles.len() <= LONGEST_PATH_COMPARED);
        let earlier = tally(compared.flat_map(|title| stems(title)));
        for (stem, uses) in &mut weights {
            let routine = if ROUTINE_STEMS.contains(stem) { 0.25 } else { 1.0 };
            let worn = 1.0 + 0.4 * earlier.get(stem).unwrap_or(&0.0);
            // A square root is exact on every machine, where a logarithm is not.
            *uses = uses.min(9.0).sqrt() * routine / worn;
        }
        Self(weights)
    }

    /// The words of `said` have been said, and add nothing from now on.
    pub fn spend(&mut self, said: &str) {
        for stem in stems(said) {
            self.0.remove(&stem);
        }
    }

    pub fn worth(&self, phrase: &[Stem]) -> Worth {
        let (mut words, mut routine, mut greatest) = (0, 0, [0.0_f32; 5]);
        for mut weight in phrase.iter().filter_map(|stem| self.0.get(stem).copied()) {
            words += 1;
            routine += usize::from(weight < 0.3);
            // Each place keeps the greater, and passes the lesser on.
            for place in &mut greatest {
                (*place, weight) = (place.max(weight), place.min(weight));
            }
        }
        // Two routine words say as much as one other.
        Worth { words: words - routine / 2, weight: greatest.iter().sum() }
    }
}

fn tally(stems: impl Iterator<Item = Stem>) -> FxHashMap<Stem, f32> {
    let mut uses = FxHashMap::with_capacity_and_hasher(256, FxBuildHasher);
    stems.for_each(|stem| *uses.entry(stem).or_default() += 1.0);
    uses
}

/// How many different words of `text` say something.
pub fn count(text: &str) -> usize {
    stems(text).len()
}

/// Whether any does.
pub fn has_any(text: &str) -> bool {
    text.split_ascii_whitespace().any(|word| count(word) > 0)
}

pub fn is_empty(word: &str) -> bool {
    EMPTY_WORDS.contains(word.to_lowercase().as_str())
}

/// Those of the words that say something, each once.
pub fn stems(text: &str) -> Vec<Stem> {
    let mut stems = Vec::with_capacity(16);
    for word in text.to_lowercase().split(|c: char| !c.is_alphanumeric() && c != '_') {
        if !word.is_ascii() && word.chars().any(is_unspaced) {
            let characters: Vec<char> = word.chars().collect();
            stems.extend(characters.chunks_exact(2).map(|pair| FxBuildHasher.hash_one(pair)));
        } else if word.chars().nth(1).is_some() && !EMPTY_WORDS.contains(word) {
            stems.push(FxBuildHasher.hash_one(stem(word)));
        }
    }
    stems.sort_unstable();
    stems.dedup();
    stems
}

/// Brings `merge`, `merged` and `merging` together. Unlike `words::term` it allocates nothing, and
/// an import calls it for every word of prose.
fn stem(word: &str) -> &str {
    let ending = match word.as_bytes() {
        [.., b's', b's'] => 0,
        [_, _, _, .., b'i', b'n', b'g'] => 3,
        [_, _, _, .., b'e', b'd' | b's'] => 2,
        [_, _, _, .., b's' | b'e'] => 1,
        _ => 0,
    };
    &word[..word.len() - ending]
}
