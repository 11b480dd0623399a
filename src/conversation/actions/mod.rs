//! What a tool call does, judged by the names of its arguments, so that it holds for any host.

mod edits;
mod patch;
mod script;
mod shell;
#[cfg(test)]
mod tests;

pub use self::edits::{Edit, edits};
pub use self::shell::{commands, commit_subjects};
use super::{Entry, Kind};

const PATHS: [&str; 5] = ["file_path", "filePath", "notebook_path", "target_file", "path"];

/// The index of each call among `entries`, with that of its result. Calls that share an id, or have
/// none, are answered in order.
pub fn exchanges(entries: &[Entry]) -> Vec<(usize, Option<usize>)> {
    let (mut exchanges, mut open, mut last_words) = (Vec::new(), Vec::<usize>::new(), 0);
    for (at, entry) in entries.iter().enumerate() {
        match entry.kind {
            Kind::Call => {
                // A call of an earlier message whose id is used again will never be answered.
                open.retain(|&call| call >= last_words || entries[call].call != entry.call);
                open.push(at);
                exchanges.push((at, None));
            }
            Kind::Result => {
                if let Some(oldest) = open.iter().position(|&call| entries[call].call == entry.call)
                {
                    let call = open.remove(oldest);
                    let exchange = exchanges.partition_point(|(earlier, _)| *earlier < call);
                    exchanges[exchange].1 = Some(at);
                }
            }
            Kind::Human | Kind::Assistant | Kind::Reasoning => last_words = at + 1,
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

/// The file that a call reads or writes, if it names just one.
pub fn path(call: &Entry) -> Option<&str> {
    PATHS.iter().find_map(|name| call.argument(name))
}
