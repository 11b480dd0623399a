//! Cuts a text down to its opening, its end, and the sentences between that matter most.

use std::cmp::Reverse;
use std::ops::Range;

use super::wording;
use crate::tokens;

pub const CUT: &str = "[…]";

/// A longer sentence is most likely a pasted line of data.
const LONGEST_SENTENCE: usize = 90;

/// What is kept of a text that must be cut.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub enum Keep {
    Opening,
    End,
    #[default]
    BothEnds,
    /// Both ends, and what tells the agent what to do or not to do.
    Instructions,
    /// Both ends, the headings, and what says why.
    Reasons,
    /// Mostly the end, and the lines that say what went wrong.
    Errors,
    /// Mostly the opening, and the lines that open definitions.
    Code,
}

/// About `size` tokens of `text`, with [`CUT`] wherever something is left out.
pub fn excerpt(text: &str, size: usize, keep: Keep) -> String {
    let text = text.trim_end().trim_start_matches(['\n', '\r']);
    // A cut that saves less than a fifth is not worth its mark.
    if tokens::head(text, size + size / 4).len() == text.len() {
        return text.to_owned();
    }
    let (mut kept, opening_share) = match keep {
        Keep::Opening => (Vec::new(), 10),
        Keep::End => (Vec::new(), 0),
        Keep::BothEnds => (Vec::new(), 6),
        Keep::Instructions => {
            (telling(text, size.saturating_sub(70).max(size / 3), wording::force), 7)
        }
        Keep::Reasons => (telling(text, size / 2, wording::reason), 6),
        Keep::Code => {
            (telling(text, size * 7 / 10, |line| wording::definition(line).is_some().into()), 8)
        }
        Keep::Errors => (telling(text, size * 6 / 10, wording::alarm), 3),
    };
    let spent: usize = kept.iter().map(|range| tokens::estimate(&text[range.clone()])).sum();
    let rest = size.saturating_sub(spent);
    let opening = rest * opening_share / 10;
    kept.extend([0..opening_end(text, opening), end_start(text, rest - opening)..text.len()]);
    kept.sort_by_key(|range| range.start);

    let (mut out, mut at) = (String::new(), 0);
    for range in kept {
        let gap = &text[at..range.start.max(at)];
        if gap.trim().len() <= CUT.len() {
            out.push_str(gap);
        } else {
            let space = |is_line_end: bool| if is_line_end { "\n" } else { " " };
            let before = if at == 0 { "" } else { space(gap.starts_with(['\n', '\r'])) };
            out.extend([before, CUT, space(gap.ends_with('\n'))]);
        }
        out.push_str(&text[range.start.max(at)..range.end.max(at)]);
        at = at.max(range.end);
    }
    out.trim_end().to_owned()
}

/// The weightiest sentences that `size` tokens hold.
fn telling(text: &str, mut size: usize, weigh: fn(&str) -> u8) -> Vec<Range<usize>> {
    let mut weighed: Vec<_> = sentences(text)
        .map(|range| (weigh(&text[range.clone()]), range))
        .filter(|(weight, _)| *weight > 0)
        .collect();
    weighed.sort_by_key(|(weight, _)| Reverse(*weight));
    let fitting = weighed.into_iter().filter_map(|(_, range)| {
        let end = range.start + opening_end(&text[range.clone()], LONGEST_SENTENCE);
        size = size.checked_sub(tokens::estimate(&text[range.start..end]))?;
        Some(range.start..end)
    });
    fitting.collect()
}

/// Each sentence or line, without the space around it.
pub fn sentences(text: &str) -> impl Iterator<Item = Range<usize>> {
    let ends =
        text.match_indices(['\n', '.', '!', '?', '。', '！', '？']).filter_map(|(at, mark)| {
            let end = at + mark.len();
            (mark == "\n" || !mark.is_ascii() || text[end..].starts_with(' ')).then_some(end)
        });
    let mut start = 0;
    ends.chain([text.len()]).filter_map(move |end| {
        let sentence = text[std::mem::replace(&mut start, end)..end].trim_start();
        let first = end - sentence.len();
        (!sentence.is_empty()).then(|| first..first + sentence.trim_end().len())
    })
}

/// Where an opening of `size` tokens ends: after a line, a sentence or a word, if one ends near.
fn opening_end(text: &str, size: usize) -> usize {
    let head = tokens::head(text, size);
    if head.len() == text.len() {
        return head.len();
    }
    let line = head.rfind('\n').filter(|end| *end > head.len() * 3 / 4);
    let sentence = || head.rfind(". ").map(|stop| stop + 1).filter(|end| *end > head.len() * 2 / 3);
    let word = || head.rfind(char::is_whitespace).filter(|end| *end > head.len() / 2);
    let end = line.or_else(sentence).or_else(word).unwrap_or(head.len());
    head[..marker_around(text, end).map_or(end, |marker| marker.start)].trim_end().len()
}

fn end_start(text: &str, size: usize) -> usize {
    let tail = tokens::tail(text, size);
    let length = tail.len();
    let line = tail.find('\n').filter(|start| *start < length / 3);
    let sentence = || tail.find(". ").map(|stop| stop + 1).filter(|start| *start < length / 3);
    let word = || tail.find(' ').filter(|start| *start < length / 2);
    let start =
        text.len() - length + line.or_else(sentence).or_else(word).map_or(0, |space| space + 1);
    marker_around(text, start).map_or(start, |marker| marker.end)
}

/// Half of a redaction marker would look like a secret.
fn marker_around(text: &str, at: usize) -> Option<Range<usize>> {
    let start = text[..at].rfind('[').filter(|start| text[*start..].starts_with("[REDACTED"))?;
    let end = start + text[start..].find(']')? + 1;
    (at < end).then_some(start..end)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_paste_keeps_its_ends_and_its_prohibition() {
        let paste = "A line of the pasted log.\n".repeat(200);
        let text = format!("Look at this.\n{paste}Never touch the schema.\n{paste}What is wrong?");
        let cut = excerpt(&text, 100, Keep::Instructions);
        assert!(cut.starts_with("Look at this.\n") && cut.ends_with("\nWhat is wrong?"), "{cut}");
        assert!(cut.contains("\n[…]\nNever touch the schema.\n[…]\n") && cut.len() < 400, "{cut}");
    }

    #[test]
    fn a_long_reply_keeps_its_reason() {
        let detail = "Another detail of the change. ".repeat(60);
        let why = "It lives in strategy because agent would import itself.";
        let cut = excerpt(&format!("Done. {detail}{why} {detail}Shall I push?"), 80, Keep::Reasons);
        assert!(cut.contains(&format!("change. […] {why} […] ")), "{cut}");
    }

    #[test]
    fn a_failure_keeps_the_lines_that_tell() {
        let passing = "test parses ... ok\n".repeat(100);
        let output = format!("{passing}error: expected 3, found 4\n{passing}201 tests ran");
        let cut = excerpt(&output, 60, Keep::Errors);
        assert!(cut.contains("error: expected 3, found 4") && cut.ends_with("201 tests ran"));
    }

    #[test]
    fn code_that_is_cut_keeps_the_indentation_of_its_first_line() {
        let code = "    total += price\n".repeat(100);
        assert!(excerpt(&code, 40, Keep::Code).starts_with("    total += price\n    total"));
        assert!(excerpt(&code, 40, Keep::End).starts_with("[…]\n    total"));
    }

    #[test]
    fn no_cut_falls_inside_a_marker() {
        let text = "key=[REDACTED:password];".repeat(40);
        for size in 0..40 {
            let cut = excerpt(&text, size, Keep::BothEnds).replace("[REDACTED:password]", "");
            assert!(!cut.replace(CUT, "").contains(['[', ']']), "{cut}");
        }
    }
}
