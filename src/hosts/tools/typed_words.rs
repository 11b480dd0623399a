//! Everything that the user typed, wherever a chapter has it.

use super::{exchanges, opening, typed, vocabularies};
use crate::conversation::{Entry, Kind, Part};

/// Prompts, the words of refusals and the answers to questions, in order, each with the index of its
/// entry. In a chapter of format 1, only a call's result holds the last two.
pub fn typed_words(host: &str, entries: &[Entry]) -> Vec<(usize, String)> {
    let humans = || entries.iter().enumerate().filter(|(_, entry)| entry.kind == Kind::Human);
    let mut all = Vec::new();
    for (at, entry) in humans() {
        let texts = entry.parts.iter().filter_map(Part::opening);
        all.extend(texts.map(|text| (at, typed(text).to_owned())));
    }
    let answered: Vec<_> = humans().filter_map(|(_, entry)| entry.call.as_ref()).collect();
    for (call, at) in exchanges(entries) {
        let Some((at, result)) = at.map(|at| (at, &entries[at])) else { continue };
        if result.call.as_ref().is_some_and(|id| answered.contains(&id)) {
            continue;
        }
        let (tool, text) = (entries[call].label.as_deref().unwrap_or_default(), opening(result));
        let mut said = vocabularies(host).map(|host| {
            match host.refusal(tool, text).filter(|_| result.error) {
                Some(words) => vec![words.to_owned()],
                None => host.answers(tool, text).into_iter().map(|(_, answer)| answer).collect(),
            }
        });
        all.extend(said.find(|said| !said.is_empty()).into_iter().flatten().map(|said| (at, said)));
    }
    all.retain(|(_, words)| !words.is_empty());
    all.sort_by_key(|(at, _)| *at);
    all
}
