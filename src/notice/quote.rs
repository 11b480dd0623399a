//! Keeps quoted text quoted. A notice reaches the model as the user's message, so nothing that it
//! repeats may pass for one of its own lines.

use crate::text::printable;

/// `text`, byte for byte, between fences that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let fence = "`".repeat(longest_run(text).max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}

/// One line as a code span that nothing in it can close.
pub fn code_span(line: &str) -> String {
    let marks = "`".repeat(longest_run(line) + 1);
    let space = if marks.len() > 1 { " " } else { "" };
    format!("{marks}{space}{line}{space}{marks}")
}

/// `text` with `>` before each line.
pub fn block_quote(text: &str) -> String {
    let quoted = |line: String| format!("{}\n", format!("> {line}").trim_end());
    lines(text).into_iter().map(quoted).collect()
}

/// The lines of `text`, broken wherever any reader might break them, and without colour codes.
pub fn lines(text: &str) -> Vec<String> {
    let mut pieces = text.split("\x1b[");
    let first = pieces.next().unwrap_or_default();
    let after_codes = pieces.map(|piece| {
        let rest = piece.trim_start_matches(|c: char| c.is_ascii_digit() || ";?".contains(c));
        rest.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(piece)
    });
    let plain = std::iter::once(first).chain(after_codes).collect::<String>().replace("\r\n", "\n");
    plain.split(['\n', '\r', '\u{2028}', '\u{2029}']).map(printable).collect()
}

fn longest_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}
