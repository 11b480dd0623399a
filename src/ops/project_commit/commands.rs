//! What a call and its result tell of the commits that it made.

use crate::conversation::{Entry, Part};
use crate::hosts::tools;
use crate::text::one_line;

/// git prints no fewer digits of a hash, unless it is told to.
const SHORTEST_HASH: usize = 7;

pub struct Committing<'a> {
    /// The hashes that git printed as it made a commit.
    announced: Vec<&'a str>,
    /// The subjects that the command gives.
    asked: Vec<String>,
    /// Every hash in its output. A quiet commit is often followed by `git log -1`.
    printed: Vec<&'a str>,
    /// The subjects of the commits that it did make.
    pub made: Vec<String>,
}

impl<'a> Committing<'a> {
    pub fn of(call: &Entry, result: Option<&'a Entry>) -> Option<Self> {
        if tools::path(call).is_some() {
            return None;
        }
        let output =
            || result.into_iter().flat_map(|result| &result.parts).filter_map(Part::as_text);
        // Even from a command that went on to fail, as when the push after it is refused.
        let (announced, subjects): (Vec<_>, Vec<_>) = output().flat_map(announcements).unzip();
        let commands = tools::commands(call);
        let asked = commands.iter().flat_map(|command| tools::commit_subjects(command));
        let asked = Vec::from_iter(asked.map(|subject| comparable(&subject)));
        if announced.is_empty() && asked.is_empty() {
            return None;
        }
        let succeeded = result.is_none_or(|result| !result.error);
        let mut made = Vec::from_iter(asked.iter().filter(|_| succeeded).cloned());
        made.extend(subjects.into_iter().filter(|_| !commands.is_empty()).map(comparable));
        made.sort();
        made.dedup();
        let words = output().flat_map(|text| text.split(|c: char| !c.is_ascii_alphanumeric()));
        Some(Self { announced, asked, printed: words.filter(|word| is_hash(word)).collect(), made })
    }

    /// `subject` is [`comparable`].
    pub fn printed_hash(&self, hash: &str, subject: Option<&String>) -> bool {
        let is_it = |word: &&str| hash.starts_with(word) || word.starts_with(hash);
        self.announced.iter().any(is_it)
            || subject.is_some_and(|subject| self.asked.contains(subject))
                && self.printed.iter().any(is_it)
    }
}

/// A subject without the backslashes that a shell takes away, and without the bullet or the
/// number of a pull request that a forge adds as it squashes.
pub fn comparable(subject: &str) -> String {
    let line = one_line(&subject.replace('\\', ""));
    let text = line.trim_start_matches(['*', '-', ' ']);
    let numbered = text.strip_suffix(')').and_then(|text| text.rsplit_once(" (#"));
    let numbered = numbered.filter(|(_, number)| number.parse::<u64>().is_ok());
    numbered.map_or(text, |(text, _)| text).to_owned()
}

pub fn is_hash(word: &str) -> bool {
    word.len() >= SHORTEST_HASH && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// The hash and subject of each `[main 1a2b3c4] Subject`, which git prints as it makes a commit.
fn announcements(output: &str) -> impl Iterator<Item = (&str, &str)> {
    // Some hosts log a command's output as a string of JSON.
    let lines = output.lines().flat_map(|line| line.split("\\n"));
    lines.filter_map(|line| {
        let (head, subject) = line.split_once("] ")?;
        let (_, hash) = head.rsplit_once('[')?.1.rsplit_once(' ')?;
        is_hash(hash).then_some((hash, subject))
    })
}
