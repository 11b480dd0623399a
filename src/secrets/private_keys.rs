//! Private key blocks: PEM, OpenSSH, PGP and PuTTY.
//!
//! A block in a log is seldom clean. Its lines are numbered, quoted, part of a diff or joined by
//! `\n`, and either end may be cut off. So a block is whatever key material lies close to its
//! header or footer, and a header with none, as in a parser's source, is no secret.

use std::ops::Range;

use super::randomness::looks_random;
use super::values::is_base64;
use super::{Hit, run_end, run_start};

/// The most that stands between a header and the material: `Proc-Type`, `Version`, `Comment`.
const AFTER_HEADER: usize = 200;
/// The most that stands between two lines: a short last line, a line number, quotes, an indent.
const BETWEEN_LINES: usize = 100;
const SHORTEST_LINE: usize = 16;
const FULL_LINE: usize = 60;

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let mut covered = 0;
    for label in occurrences!(text, "PRIVATE KEY") {
        if label < covered {
            continue;
        }
        let block = match armour(text, label) {
            Some(header) if text[header.clone()].contains("BEGIN") => after(text, header),
            Some(footer) if text[footer.clone()].contains("END") => before(text, covered, footer),
            _ => None,
        };
        if let Some(range) = block {
            covered = range.end;
            hits.push(Hit { kind: "private-key", range });
        }
    }
    const PUTTY: &str = "Private-Lines: ";
    for start in occurrences!(text, PUTTY) {
        let block = after(text, start..start + PUTTY.len());
        hits.extend(block.map(|range| Hit { kind: "private-key", range }));
    }
}

/// The `-----BEGIN … KEY-----` or `-----END … KEY-----` around `label`.
fn armour(text: &str, label: usize) -> Option<Range<usize>> {
    const LONGEST_LABEL: usize = 40;
    let in_label = |byte: &&u8| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b' ');
    let (left, right) = text.as_bytes().split_at(label);
    let start = label - left.iter().rev().take(LONGEST_LABEL).take_while(in_label).count();
    let end = label + right.iter().take(LONGEST_LABEL).take_while(in_label).count();
    let dashes = |bytes: &mut dyn Iterator<Item = &u8>| {
        bytes.take(5).take_while(|&&byte| byte == b'-').count()
    };
    let opening = dashes(&mut text.as_bytes()[..start].iter().rev());
    let closing = dashes(&mut text.as_bytes()[end..].iter());
    (opening >= 4 && closing >= 4).then_some(start - opening..end + closing)
}

fn is_material(line: &str) -> bool {
    // OpenSSH keys open with lines that are mostly `A`.
    line.len() >= SHORTEST_LINE
        && (looks_random(line) || line.contains("AAAA") || line.starts_with("MII"))
        || line.len() >= FULL_LINE && line.matches('/').count() < 4
}

fn after(text: &str, header: Range<usize>) -> Option<Range<usize>> {
    let mut material_end = None;
    let mut at = header.end;
    let mut limit = at + AFTER_HEADER;
    while at < limit.min(text.len()) {
        if text.as_bytes()[at..].starts_with(b"PRIVATE KEY")
            && let Some(next) = armour(text, at)
        {
            let is_footer = text[next.clone()].contains("END");
            return material_end.map(|end| header.start..if is_footer { next.end } else { end });
        }
        let end = run_end(text, at, is_base64);
        if end > at && is_material(&text[at..end]) {
            (material_end, limit) = (Some(end), end + BETWEEN_LINES);
        }
        at = end.max(at + 1);
    }
    material_end.map(|end| header.start..end)
}

fn before(text: &str, floor: usize, footer: Range<usize>) -> Option<Range<usize>> {
    let mut material_start = None;
    let mut at = footer.start;
    while at > floor && material_start.unwrap_or(footer.start) - at < BETWEEN_LINES {
        let start = run_start(text, at, is_base64);
        if at - start >= FULL_LINE && is_material(&text[start..at]) {
            material_start = Some(start);
        }
        at = start.min(at - 1);
    }
    material_start.map(|start| start..footer.end)
}
