//! From Markdown prose to short plain phrases.

use super::words;
use crate::text::one_line;
use crate::tokens;

/// The sentences of the opening of a message, as plain text. Code, tables and a pasted notice are
/// passed over.
pub fn sentences(text: &str) -> impl Iterator<Item = String> {
    const OPENING: usize = 1200;
    const LONGEST_LINE: usize = 250;
    let mut in_code = false;
    let lines = tokens::head(text, OPENING).lines().map(str::trim);
    let lines = lines.take_while(|line| !line.contains("# Continuation:")).filter(move |line| {
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_code ^= is_fence;
        let is_tag = line.starts_with('<') && line.find('>') == Some(line.len() - 1);
        !(in_code || is_fence || is_tag || line.starts_with(['|', '{', '}']))
    });
    lines.flat_map(|line| split(&plain(tokens::head(line, LONGEST_LINE))))
}

fn split(line: &str) -> Vec<String> {
    let (mut sentences, mut start) = (Vec::new(), 0);
    for (at, mark) in line.match_indices(['.', '!', '?', '。', '！', '？']) {
        let end = at + mark.len();
        let abbreviated =
            ["e.g", "i.e", " vs", " etc"].iter().any(|short| line[..at].ends_with(short));
        if !mark.is_ascii() || (line[end..].starts_with(' ') && !abbreviated) {
            sentences.push(&line[start..end]);
            start = end;
        }
    }
    sentences.push(&line[start..]);
    let trimmed =
        sentences.iter().map(|s| s.trim().trim_end_matches(['.', '!', ';', ',', '。', '！', ' ']));
    trimmed.filter(|sentence| !sentence.is_empty()).map(str::to_owned).collect()
}

/// One line without Markdown, secret markers, or the long front ends of paths and addresses.
pub fn plain(line: &str) -> String {
    let has_markup =
        !line.is_ascii() || memchr::memchr3(b'[', b'`', b'*', line.as_bytes()).is_some();
    let line = if has_markup { one_line(&without_markup(line)) } else { one_line(line) };
    let is_marker = |word: &&str| {
        let numbers_an_item =
            word.strip_suffix(['.', ')']).is_some_and(|n| n.parse::<u8>().is_ok());
        numbers_an_item || !word.chars().any(char::is_alphanumeric)
    };
    if !line.contains('/') && !line.split_ascii_whitespace().next().as_ref().is_some_and(is_marker)
    {
        return line;
    }
    line.split_ascii_whitespace().skip_while(is_marker).map(brief).collect::<Vec<_>>().join(" ")
}

pub fn without_markup(line: &str) -> String {
    let mut line = without_markers(line);
    line.retain(|character| character != '`');
    for (mark, plain) in [("**", ""), ("’", "'")] {
        if line.contains(mark) {
            line = line.replace(mark, plain);
        }
    }
    while line.contains(']')
        && let Some(middle) = line.find("](")
        && let (Some(start), Some(length)) = (line[..middle].rfind('['), line[middle..].find(')'))
    {
        line.replace_range(middle..=middle + length, "");
        line.remove(start);
    }
    line
}

/// The end of a long path or address, which is the part that tells.
fn brief(word: &str) -> &str {
    if word.len() < 28 || word.matches('/').count() < 2 {
        return word;
    }
    let path = word.split(['?', '#']).next().unwrap_or(word).trim_end_matches(['/', '\\']);
    let name = file_name(path);
    let folder = file_name(path[..path.len() - name.len()].trim_end_matches('/'));
    let is_number = name.starts_with(|c: char| c.is_ascii_digit());
    if is_number { &path[path.rfind(&format!("{folder}/")).unwrap_or(0)..] } else { name }
}

pub fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).find(|name| !name.is_empty()).unwrap_or(path)
}

pub fn without_markers(text: &str) -> String {
    let (mut kept, mut rest) = (String::new(), text);
    while rest.contains('[')
        && let Some((before, marker)) = rest.split_once("[REDACTED")
    {
        kept.push_str(before);
        rest = marker.split_once(']').map_or("", |(_, after)| after);
    }
    kept + rest
}

/// A sentence without the courtesies that open it, and whether they announced an intention.
pub fn gist(sentence: &str) -> (&str, bool) {
    const INTENTIONS: &str = "i'm going to|i am going to|i'd like to|i would like to|i'll|i will|\
        i'm|i need to|i want to|i should|let me|let's|lets|we need to|we should|you need to";
    const COURTESIES: &str = "can you|could you|would you|can we|could we|can i|help me|please|\
        go ahead and|start by|i think|i see|i've|i have|you're right|good question|great question|\
        here's|here is|actually|also|ah|and|alright|but|done|excellent|finally|first|good|great|hey|\
        hi|hmm|just|maybe|next|no,|now|oh|ok|okay|perfect|quickly|so|sure|thanks|then|wait,|well,|\
        yeah|yep|yes|got it|noted|right,|right —|question:|short answer|the thing is|the idea is that|\
        the issue is that|you can";
    let sentence = sentence.trim_end_matches(':');
    let (mut rest, mut intends) = (without_command(sentence), false);
    loop {
        if let Some(after) = after_any(rest, INTENTIONS) {
            (rest, intends) = (after, true);
        } else if let Some(after) = after_any(rest, COURTESIES) {
            rest = after;
        } else {
            break;
        }
    }
    // What was put as a question to be polite is a request.
    let asked = sentence[..sentence.len() - rest.len()].to_lowercase();
    if intends {
        rest =
            [" now", " next", " first"].iter().fold(rest, |rest, end| rest.trim_end_matches(end));
    }
    let is_request = ["can ", "could ", "would you"].iter().any(|word| asked.contains(word));
    (if is_request { rest.trim_end_matches('?') } else { rest }, intends)
}

/// The part of a sentence from where it plainly asks for something, if that says enough.
pub fn ask_in(sentence: &str) -> Option<&str> {
    const ASKS: &str = "can you|can we|could you|could we|i'd like to|i want to|let's|please";
    let starts = std::iter::once(0).chain(sentence.match_indices(' ').map(|(at, _)| at + 1));
    let ask = starts.map(|at| &sentence[at..]).find(|rest| after_any(rest, ASKS).is_some())?;
    (words::count(ask) >= 3).then_some(ask)
}

/// A slash command's arguments say more than its name.
fn without_command(sentence: &str) -> &str {
    match sentence.strip_prefix('/').and_then(|rest| rest.split_once(' ')) {
        Some((name, arguments)) if !name.contains('/') && words::count(arguments) >= 3 => arguments,
        _ => sentence,
    }
}

/// What follows one of `openings`, which are in lower case and separated by `|`, if `text` starts with it.
pub fn after_any<'a>(text: &'a str, openings: &str) -> Option<&'a str> {
    const GAP: [char; 6] = [' ', ',', ':', '—', '–', '!'];
    let initial = text.bytes().next().filter(u8::is_ascii)?.to_ascii_lowercase();
    let starts = memchr::memchr_iter(initial, openings.as_bytes());
    starts.filter(|&at| at == 0 || openings[..at].ends_with('|')).find_map(|at| {
        let opening = openings.as_bytes()[at..].split(|&byte| byte == b'|').next()?;
        let (start, rest) = text.split_at_checked(opening.len())?;
        let matches = start.as_bytes().eq_ignore_ascii_case(opening) && rest.starts_with(GAP);
        matches.then(|| rest.trim_start_matches(GAP).trim_start_matches("- "))
    })
}

/// Whether a sentence makes sense only after the one before it.
pub fn leans(sentence: &str) -> bool {
    after_any(sentence, "it|it's|its|this|that|that's|these|those|they|if|or|which").is_some()
}

/// Whether an intention is only to look at something, on the way to the real work.
pub fn only_looks(intention: &str) -> bool {
    const VERBS: &str = "check|checking|find|look|looking|read|reading|rerunning|run|running|search|\
        see|show|verify|view";
    after_any(intention, VERBS).is_some()
}

/// Names from code keep their case.
pub fn capitalised(text: &str) -> String {
    let word = text.split([' ', ',', ':', '\'']).next().unwrap_or_default();
    let mut characters = text.chars();
    match characters.next() {
        Some(first) if word.chars().all(char::is_lowercase) => {
            first.to_uppercase().to_string() + characters.as_str()
        }
        _ => text.to_owned(),
    }
}

/// How much `text` reads like prose, up to one. Pasted logs and commands do not.
pub fn fluency(text: &str) -> f32 {
    let is_odd = |word: &&str| {
        word.contains(['=', '|', '[', '{', '\\', '$', '^', '<'])
            || word.starts_with("--")
            || word.starts_with("./")
            || word.bytes().filter(|&byte| byte == b':').count() > 1
            || word.bytes().filter(u8::is_ascii_digit).count() > 8
    };
    let is_plain = |word: &&str| word.bytes().all(|byte| byte.is_ascii_alphabetic());
    text.split_ascii_whitespace()
        .filter(|word| !is_plain(word) && is_odd(word))
        .fold(1.0, |fluency, _| fluency * 0.55)
}
