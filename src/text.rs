//! Small helpers for text that is shown to people and to models.

pub use faster_hex::hex_string as hex;

/// `text` on one line, with no control characters and single spaces between words.
pub fn one_line(text: &str) -> String {
    // With no early exit, this is tested many bytes at a time.
    let is_plain = text.bytes().fold(true, |plain, byte| plain & matches!(byte, b' '..=b'~'));
    if is_plain && !text.contains("  ") {
        return text.trim_ascii().to_owned();
    }
    let breaks = |c: char| c.is_whitespace() || c.is_control() || is_bidi_override(c);
    text.split(breaks).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ")
}

/// At most `limit` characters, ending at a word where possible, with `…` if anything was cut.
pub fn shorten(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let end = text.char_indices().nth(limit.saturating_sub(1)).map_or(0, |(at, _)| at);
    let end = text[..end].rfind(' ').filter(|space| *space > end / 2).unwrap_or(end);
    format!("{}…", text[..end].trim_end_matches([' ', ',', ';', ':', '.']))
}

/// `text` with each character that a terminal would obey spelled out instead.
pub fn printable(text: &str) -> String {
    let mut safe = String::with_capacity(text.len());
    for character in text.chars() {
        if character.is_control() && !matches!(character, '\n' | '\t')
            || is_bidi_override(character)
        {
            safe.extend(character.escape_default());
        } else {
            safe.push(character);
        }
    }
    safe
}

fn is_bidi_override(character: char) -> bool {
    matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// The lines of `text` that are outside code fences, and so are said rather than quoted.
pub fn unfenced_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut open: Option<&str> = None;
    text.lines().filter(move |line| {
        let was_open = open.is_some();
        open = match (open, fence(line)) {
            (None, Some((fence, info))) if fence.starts_with('~') || !info.contains('`') => {
                Some(fence)
            }
            (Some(opening), Some((fence, ""))) if fence.starts_with(opening) => None,
            _ => open,
        };
        !was_open && open.is_none()
    })
}

/// The run of backticks or tildes that makes `line` a fence, and what follows it.
fn fence(line: &str) -> Option<(&str, &str)> {
    let line = line.trim();
    let mark = line.chars().next().filter(|mark| matches!(mark, '`' | '~'))?;
    let length = line.len() - line.trim_start_matches(mark).len();
    (length >= 3).then(|| line.split_at(length))
}

/// Up to `most` items, each on an indented line of its own, and then how many are left.
pub fn listed<T>(items: &[T], most: usize, describe: impl Fn(&T) -> String) -> String {
    let more = (items.len() > most).then(|| format!("and {} more", grouped(items.len() - most)));
    items.iter().take(most).map(describe).chain(more).map(|line| format!("\n  {line}")).collect()
}

/// `5750` as `5,750`.
pub fn grouped(number: usize) -> String {
    match number / 1000 {
        0 => number.to_string(),
        thousands => format!("{},{:03}", grouped(thousands), number % 1000),
    }
}

/// `512 B`, `41 kB`, `1.2 MB`.
pub fn size(bytes: usize) -> String {
    match bytes {
        0..1000 => format!("{bytes} B"),
        1000..999_500 => format!("{} kB", (bytes + 500) / 1000),
        _ => format!("{:.1} MB", bytes as f64 / 1e6),
    }
}

/// The date in UTC. A log without times is committed at the epoch.
pub fn day(time: jiff::Timestamp) -> String {
    if time.as_second() > 0 { time.strftime("%Y-%m-%d").to_string() } else { "undated".to_owned() }
}

/// `1 chapter`, `2 chapters`, `3 entries`.
pub fn counted(number: usize, noun: &str) -> String {
    match (number, noun.strip_suffix('y')) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) if !stem.ends_with(['a', 'e']) => format!("{} {stem}ies", grouped(number)),
        _ => format!("{} {noun}s", grouped(number)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_breaks_out_of_a_line() {
        assert_eq!(one_line(" a\r\nb\u{2028}c\u{85}d\x1b[0m\u{202e}e "), "a b c d [0m e");
    }

    #[test]
    fn a_cut_is_shown() {
        assert_eq!(shorten("fix the retry loop", 18), "fix the retry loop");
        assert_eq!(shorten("fix the retry loop", 17), "fix the retry…");
    }

    #[test]
    fn a_list_that_is_cut_says_so() {
        assert_eq!(listed(&[1, 2, 3], 2, i32::to_string), "\n  1\n  2\n  and 1 more");
        assert_eq!(listed(&[1, 2], 2, i32::to_string), "\n  1\n  2");
    }

    #[test]
    fn control_sequences_are_spelled_out() {
        assert_eq!(printable("a\x1b]0;x\x07\n"), "a\\u{1b}]0;x\\u{7}\n");
    }

    #[test]
    fn numbers_read_as_people_write_them() {
        assert_eq!(
            [counted(1, "copy"), counted(1_005_750, "copy"), counted(0, "key")],
            ["1 copy", "1,005,750 copies", "0 keys"]
        );
    }
}
