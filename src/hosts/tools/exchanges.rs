//! Pairs calls with their results.

use std::collections::HashMap;

use crate::conversation::{Entry, Kind};

/// The index of each call among `entries`, with that of its result. Calls that share an id, or have
/// none, are answered in order. A result with an id may have been logged before its call.
pub fn exchanges(entries: &[Entry]) -> Vec<(usize, Option<usize>)> {
    let (mut exchanges, mut open, mut last_words) = (Vec::new(), Vec::<usize>::new(), 0);
    let mut early = HashMap::new();
    for (at, entry) in entries.iter().enumerate() {
        match entry.kind {
            Kind::Call => {
                // A call of an earlier message whose id is used again will never be answered.
                open.retain(|&call| call >= last_words || entries[call].call != entry.call);
                let result = entry.call.as_ref().and_then(|id| early.remove(id));
                open.extend(result.is_none().then_some(at));
                exchanges.push((at, result));
            }
            Kind::Result => {
                if let Some(oldest) = open.iter().position(|&call| entries[call].call == entry.call)
                {
                    let call = open.remove(oldest);
                    let exchange = exchanges.partition_point(|(earlier, _)| *earlier < call);
                    exchanges[exchange].1 = Some(at);
                } else if let Some(id) = &entry.call {
                    early.insert(id, at);
                }
            }
            Kind::Human | Kind::Assistant | Kind::Reasoning => {
                last_words = at + 1;
                // Its call is in the chapter before, and a later one only uses the id again.
                early.clear();
            }
            _ => {}
        }
    }
    exchanges
}

/// The calls among `entries` that were not answered with an error.
pub fn successful_calls(entries: &[Entry]) -> impl Iterator<Item = &Entry> {
    let succeeded = |(_, result): &(_, Option<usize>)| result.is_none_or(|at| !entries[at].error);
    exchanges(entries).into_iter().filter(succeeded).map(|(call, _)| &entries[call])
}
