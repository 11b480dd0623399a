//! A writer that is killed leaves half a line, and the next record is appended right after it.

use serde::de::IgnoredAny;

/// How much of a line that does not parse comes before a whole record, if one ends the line.
pub fn length(line: &[u8], is_finished: bool) -> Option<usize> {
    // A program's status line, with a document that it printed next.
    if line.ends_with(b"{") && line.first()?.is_ascii_alphabetic() {
        return Some(line.len() - 1);
    }
    let start = start_of_last_object(line).filter(|start| *start > 0)?;
    let (torn, record) = line.split_at(start);
    serde_json::from_slice::<IgnoredAny>(record).ok()?;
    let may_be_nested = matches!(torn.trim_ascii_end().last(), Some(b':' | b',' | b'['))
        && serde_json::from_slice::<IgnoredAny>(line).is_err_and(|fault| fault.is_eof());
    // The torn record may only have ended with an object of its own. Records open alike.
    let opening = |text: &[u8]| text.split(|byte| *byte == b':').next().map(<[u8]>::to_vec);
    let is_record = !may_be_nested || is_finished && opening(torn) == opening(record);
    // Neither braces in the torn record's last string, nor a field of a pretty-printed one.
    (is_record && record.contains(&b':') && !torn.starts_with(b"\"")).then_some(start)
}

fn start_of_last_object(line: &[u8]) -> Option<usize> {
    line.ends_with(b"}").then_some(())?;
    let (mut depth, mut in_string) = (0_usize, false);
    (0..line.len()).rev().find(|&at| {
        let is_escaped =
            || line[..at].iter().rev().take_while(|byte| **byte == b'\\').count() % 2 == 1;
        match line[at] {
            b'"' if !is_escaped() => in_string = !in_string,
            b'}' if !in_string => depth += 1,
            b'{' if !in_string => depth -= 1,
            _ => {}
        }
        depth == 0
    })
}
