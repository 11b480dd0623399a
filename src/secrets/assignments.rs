//! Values that their name gives away: in env files, JSON, YAML, XML, SQL, code, headers, query
//! strings, long flags and plain sentences, also when all that is quoted inside a JSON string.

use std::ops::Range;

use super::extent::{after_margin, argument, line_after, line_before, quoted, skip_blanks, word};
use super::names::{self, Promise};
use super::randomness::{is_readable, looks_random};
use super::values::{Writing, is_secret};
use super::words::{is_one_of, words};
use super::{Hit, run_end};

const SCHEMES: &[&str] = &["bearer", "basic", "token", "bot", "apikey", "key", "negotiate", "ntlm"];

/// The value of such a field of a form is its label.
const CONTROLS: &[&str] = &["button", "checkbox", "radio", "reset", "submit"];

/// What may stand between a name and its value in a sentence: `password for staging is`.
#[rustfmt::skip]
const LINKS: &[&str] = &[
    "is", "was", "to", "now", "ist", "lautet", "est", "es", "é", "è", "är", "er", "jest", "это",
    "-", "—", "->", "→",
];
const UNSPACED_LINKS: &[&str] = &["：", "是", "为", "為", "は", "는", "은"];
#[rustfmt::skip]
const PREPOSITIONS: &[&str] = &[
    "for", "of", "on", "für", "de", "del", "di", "do", "da", "du", "pour", "para", "per", "voor",
    "от", "для",
];

/// A name that promises a secret, and the text around it.
struct Named<'a> {
    text: &'a str,
    name: Range<usize>,
    promise: Promise,
    hits: &'a mut Vec<Hit>,
}

pub(super) fn find(text: &str, places: &[usize], hits: &mut Vec<Hit>) {
    let mut from = 0;
    for &at in places {
        let Some((name, promise)) = names::at(text, at, &mut from) else { continue };
        let found = hits.len();
        Named { text, name, promise, hits }.find_value();
        from = hits[found..].iter().map(|hit| hit.range.end).fold(from, usize::max);
    }
    // curl's flag for cookies, which a browser's "Copy as cURL" puts far from the word `curl`.
    for at in occurrences!(text, " -b ") {
        let cookies = argument(text, at + " -b ".len());
        if text[cookies.clone()].contains('=') {
            Named { text, name: 0..0, promise: Promise::Cookies, hits }
                .judge(cookies, Writing::Bare);
        }
    }
}

/// Takes the whole of `text` as the value of `name`.
pub(super) fn find_in_field(name: &str, text: &str, hits: &mut Vec<Hit>) {
    if let Some(promise) = names::first(name.rsplit_once('.').map_or(name, |(_, own)| own))
        && !text.trim_end().contains('\n')
    {
        Named { text, name: 0..0, promise, hits }.judge(0..text.trim_end().len(), Writing::Quoted);
    }
}

impl<'a> Named<'a> {
    fn name(&self) -> &'a str {
        &self.text[self.name.clone()]
    }

    fn before(&self) -> &'a str {
        &self.text[..self.name.start]
    }

    fn is_capitals(&self) -> bool {
        !self.name().bytes().any(|byte| byte.is_ascii_lowercase()) && self.name().is_ascii()
    }

    fn find_value(&mut self) {
        let text = self.text;
        let closed = run_end(text, self.name.end, |byte| b"\"'`\\]*".contains(&byte));
        let at = skip_blanks(text, closed);
        let rest = &text[at..];
        let after = |signs: &[&str]| {
            let sign = signs.iter().find(|sign| rest.starts_with(**sign))?;
            Some(skip_blanks(text, at + sign.len()))
        };
        let is_quoted = text[self.name.end..closed].contains(['"', '\'']);
        let sign = run_end(rest, 0, |byte| b"=:>(,".contains(&byte));
        // In `--password =x7` the sign is part of the value.
        let is_value = at > closed
            && sign > 0
            && !rest[sign..].starts_with([' ', '\t', '\r', '\n', '"', '\'']);
        if is_value && self.words(at) {
            return;
        }
        if let Some(end) = self.contraction(closed) {
            self.words(skip_blanks(text, end));
        } else if let Some(start) = self.paired_value(closed) {
            self.value(start, Writing::Bare);
        } else if let Some(start) = after(&[":-"]).filter(|_| self.before().ends_with("${")) {
            self.judge(word(text, start, "}"), Writing::Data);
        } else if at == self.name.end && rest.starts_with('=') {
            self.setting(at + 1);
        } else if after(&["==", "::", ":?", ":+", "=~"]).is_some() {
            // A comparison, a path in code, or a shell's test of a variable.
        } else if let Some(start) =
            after(&[":= ", "=> ", "=>'", "?= ", "<- ", "string = ", "= ", "="])
        {
            let start = start - usize::from(rest.starts_with("=>'"));
            let is_data = quoted(text, start).is_some();
            self.value(start, if is_data { Writing::Data } else { Writing::Bare });
        } else if let Some(start) = after(&[":** ", ":"]) {
            self.field(at, start);
        } else if let Some(end) = after(&["</key>", "</name>"]) {
            // A property list, or a pair of elements.
            let rest = &text[self.next_word(end)..];
            if let Some(rest) = rest.strip_prefix("<string>").or(rest.strip_prefix("<value>")) {
                self.element(text.len() - rest.len());
            }
        } else if let Some(start) = after(&[">"]) {
            self.element(start);
        } else if let Some(start) = after(&[") || ", ") ?? ", ") or ", "|| ", "?? ", "("])
            .or_else(|| after(&[","]).filter(|_| is_quoted))
        {
            // A default, or an argument: `getenv("DB_PASSWORD", "…")`, `setPassword("…")`.
            if let Some(range) = quoted(text, start) {
                self.judge(range, Writing::Near);
            }
        } else if let Some(start) = after(UNSPACED_LINKS) {
            let colon = ["：", ": "].iter().find(|colon| text[start..].starts_with(**colon));
            self.value(start + colon.map_or(0, |colon| colon.len()), Writing::Bare);
        } else if at > closed && !is_value {
            self.words(at);
        }
    }

    /// Where the `'s` of `my password's …` ends. A straight apostrophe lies before `closed`.
    fn contraction(&self, closed: usize) -> Option<usize> {
        let (before, rest) = self.text.split_at(closed);
        let rest = if before.ends_with('\'') { rest } else { rest.strip_prefix('’')? };
        let rest = rest.strip_prefix(['s', 'S']).filter(|rest| rest.starts_with(' '))?;
        Some(self.text.len() - rest.len())
    }

    /// `name: API_KEY, value: …` and `key="Password" value="…"`.
    fn paired_value(&self, from: usize) -> Option<usize> {
        // Its type may stand between, as in a cloud's store of parameters.
        let kind = self.next_field(from, "type").map(|start| argument(self.text, start));
        let kind = kind.filter(|kind| !is_one_of(&self.text[kind.clone()], CONTROLS));
        self.next_field(kind.map_or(from, |kind| kind.end), "value")
    }

    /// Where the value of the next field starts, if that has this `name`.
    fn next_field(&self, from: usize, name: &str) -> Option<usize> {
        let (found, rest) = self.text[self.next_word(from)..].split_at_checked(name.len())?;
        let rest = found.eq_ignore_ascii_case(name).then_some(rest)?;
        let rest = rest.trim_start_matches(['"', '\'', '\\', ' ']).strip_prefix([':', '='])?;
        Some(skip_blanks(self.text, self.text.len() - rest.len()))
    }

    /// Past quotes, commas and the end of the line, also as a JSON string spells that.
    fn next_word(&self, from: usize) -> usize {
        let skip = |from, more: &[u8]| {
            run_end(self.text, from, |byte| b" \t\r,\"'\\".contains(&byte) || more.contains(&byte))
        };
        let end = skip(from, b"");
        let (before, rest) = self.text.split_at(end);
        let ends_line = rest.starts_with('\n') || before.ends_with('\\') && rest.starts_with('n');
        if ends_line { skip(after_margin(self.text, end + 1), b"\n") } else { end }
    }

    /// `NAME=value`, with no space.
    fn setting(&mut self, start: usize) {
        let before = self.before();
        let opens_line = before.is_empty() || before.ends_with('\n') || before.ends_with("\\n");
        let is_data = self.is_capitals()
            || self.name().starts_with('-')
            || self.name().contains('.') && before.ends_with([' ', '\t']) && !self.is_member()
            || opens_line
            || before.ends_with(['?', '&', ';'])
            || quoted(self.text, start).is_some();
        self.value(start, if is_data { Writing::Data } else { Writing::Bare });
    }

    fn is_member(&self) -> bool {
        ["self.", "this."].iter().any(|object| self.name().starts_with(object))
    }

    /// `name: value`, whose colon is at `colon`.
    fn field(&mut self, colon: usize, start: usize) {
        let text = self.text;
        // A test runner's verdict, before the name of the test.
        if self.name().eq_ignore_ascii_case("pass") && self.name() != "pass" {
            return;
        }
        // `src/password.py:3:import os`, as grep prints it.
        let number = run_end(text, colon + 1, |byte| byte.is_ascii_digit());
        if self.name().contains('.') && number > colon + 1 && text[number..].starts_with(':') {
            // The line of a file that holds nothing but the secret.
            let line = word(text, number + 1, "");
            if line_after(text, line.end, 8).trim().is_empty() {
                self.judge(line, Writing::Near);
            }
            return;
        }
        let first = word(text, start, "");
        // A type may come first: `API_KEY: &str = "…"`.
        if !first.is_empty() && text[first.end..].starts_with(" = ") {
            return self.value(first.end + " = ".len(), Writing::Bare);
        }
        // Or one of several words: `str | None`, `&'static str`.
        let in_type = |byte: u8| byte.is_ascii_alphabetic() || b" |&'".contains(&byte);
        let end = start + run_end(line_after(text, start, 40), 0, in_type);
        if text[end..].starts_with("= \"") {
            self.value(end + "= ".len(), Writing::Near);
        }
        // In YAML a word ends its line, where in code a comma would follow.
        let is_yaml_word = start > colon + 1
            && (self.is_capitals() || first.len() >= 14)
            && text[first.clone()].bytes().all(|byte| byte.is_ascii_lowercase())
            && matches!(text.as_bytes().get(first.end), None | Some(b'\r' | b'\n'));
        self.value(start, if is_yaml_word { Writing::Data } else { Writing::Bare });
    }

    /// `<password>…</password>` and `<entry name="password">…</entry>`.
    fn element(&mut self, start: usize) {
        let line = line_after(self.text, start, 1024);
        let end = line
            .match_indices("</")
            .find(|(at, _)| line[at + 2..].starts_with(char::is_alphabetic));
        let content = end.map(|(end, _)| &line[..end]);
        if let Some(content) = content {
            let is_own_tag = self.before().ends_with('<');
            let writing = if is_own_tag { Writing::Quoted } else { Writing::Near };
            self.judge(start..start + content.len(), writing);
        }
    }

    /// Only a space follows the name: a flag, a directive, a table or a sentence.
    /// Returns whether that gave a secret.
    fn words(&mut self, start: usize) -> bool {
        let found = self.hits.len();
        if let Some((start, writing)) = self.place_among_words(start) {
            self.value(start, writing);
        }
        self.hits.len() > found
    }

    fn place_among_words(&self, mut start: usize) -> Option<(usize, Writing)> {
        let (text, name) = (self.text, self.name());
        let line = line_before(text, self.name.start);
        let is_sql = (name.eq_ignore_ascii_case("identified by")
            || name.eq_ignore_ascii_case("password")
                && ["user ", "role ", "with "].iter().any(|it| line.to_lowercase().contains(it)))
            && text[start..].starts_with('\'');
        let mut earlier = line.split_whitespace().rev();
        let is_directive = match (earlier.next(), earlier.next()) {
            (Some("ENV" | "setenv" | "setx"), _) => self.is_capitals(),
            (_, Some("login")) => name == "password" && line.contains("machine "),
            (None, _) => name == "requirepass",
            _ => false,
        };
        if is_sql || is_directive {
            return Some((start, Writing::Data));
        }
        if name.starts_with('-') {
            return (!text[start..].starts_with("--")).then_some((start, Writing::Bare));
        }
        // In a sentence it is a verb.
        if name.eq_ignore_ascii_case("pass") {
            return None;
        }
        let (mut is_linked, mut may_wander) = (true, false);
        for number in 0..8 {
            let next = line_after(text, start, 64).split(' ').next().unwrap_or_default();
            if is_one_of(next.trim_end_matches(':'), LINKS) || matches!(next, "|" | "│" | ":" | "=")
            {
                is_linked = true;
            } else if number == 0 && is_one_of(next, PREPOSITIONS) {
                (is_linked, may_wander) = (false, true);
            } else if is_linked {
                // In `WITH_SECRET_INLINE Hash128_t`, a macro stands before a type.
                let is_doubtful =
                    number == 0 && self.promise == Promise::Likely && name.contains('_');
                let is_name =
                    next.contains('_') && words(next).any(|it| it.len() > 3 && is_readable(it));
                return (!(is_doubtful && is_name)).then_some((start, Writing::Near));
            } else if may_wander && !next.is_empty() && !next.ends_with(['.', ',']) {
                is_linked = next.ends_with(':');
            } else {
                break;
            }
            start = skip_blanks(text, start + next.len());
        }
        None
    }

    fn value(&mut self, start: usize, writing: Writing) {
        let text = self.text;
        let rest = line_after(text, start, 8);
        if matches!(rest.trim_end(), "" | "\\" | "|" | "|-" | ">" | ">-") && rest.len() < 8 {
            return self.value_on_next_line(start + rest.len());
        }
        let is_tripled = rest.starts_with("\"\"\"") || rest.starts_with("'''");
        if let Some(range) = quoted(text, if is_tripled { start + 2 } else { start }) {
            return self
                .judge(range, if writing == Writing::Bare { Writing::Quoted } else { writing });
        }
        if self.promise == Promise::Cookies {
            let ends = |rest: &[u8]| {
                b"\n\"'`\\".contains(&rest[0])
                    || rest.get(..6).is_some_and(|word| word.eq_ignore_ascii_case(b"cookie"))
            };
            let end = (start..text.len()).find(|&at| ends(&text.as_bytes()[at..]));
            return self.judge(start..end.unwrap_or(text.len()), writing);
        }
        let opening = line_after(text, start, 12);
        if opening.split_once(' ').is_some_and(|(scheme, _)| is_one_of(scheme, SCHEMES)) {
            return self.judge(start..start + opening.len(), writing);
        }
        // A literal that is converted: `b"…"`, `[]byte("…")`, `SecretString::from("…")`.
        let in_call = |byte: u8| byte.is_ascii_alphabetic() || b"_.:[]".contains(&byte);
        let call = &text[start..run_end(line_after(text, start, 40), 0, in_call) + start];
        let opening = start + call.len() + usize::from(text[start + call.len()..].starts_with('('));
        if (matches!(call, "b" | "[") || opening > start + call.len() && call.len() >= 4)
            && let Some(range) = quoted(text, opening)
            && text[range.end..].starts_with(['"', '\''])
            // A list may as well be one of names.
            && (call != "[" || looks_random(&text[range.clone()]))
        {
            return self.judge(range, Writing::Near);
        }
        let stops = match self.before().bytes().next_back() {
            Some(b'?' | b'&') => "&#",
            Some(b';') => ";",
            Some(b',' | b'{' | b'(') => ",;)}",
            _ => "",
        };
        self.judge(word(text, start, stops), writing);
    }

    /// Where a formatter, a YAML block or a wrapped line put it.
    fn value_on_next_line(&mut self, line_end: usize) {
        let text = self.text;
        // Else the line goes on, with a character that did not fit.
        if !text[line_end..].starts_with('\n') {
            return;
        }
        let start = after_margin(text, line_end + 1);
        let range = argument(text, start);
        let is_alone = line_after(text, range.end, 8).trim_matches(['"', '\'', ',', ';', '\r']);
        let is_another = text[range.clone()].trim_end_matches('=').contains(['=', ':']);
        if is_alone.is_empty() && !is_another {
            self.judge(range, Writing::Near);
        }
    }

    fn judge(&mut self, range: Range<usize>, writing: Writing) {
        let (text, value) = (&self.text[..range.end], &self.text[range.clone()]);
        let mut take = |kind, range: Range<usize>, promise, writing| {
            if is_secret(&self.text[range.clone()], promise, writing) {
                self.hits.push(Hit { kind, range });
            }
        };
        let scheme = value.split_once(' ').map(|(scheme, _)| scheme);
        match (self.promise, scheme.filter(|scheme| is_one_of(scheme, SCHEMES))) {
            (Promise::Cookies, _) => {
                let mut start = range.start;
                for pair in value.split(';') {
                    let name = pair.trim_end_matches('=').find('=').map_or(0, |equals| equals + 1);
                    take("cookie", word(text, start + name, ";"), Promise::Perhaps, Writing::Bare);
                    start += pair.len() + 1;
                }
            }
            (_, Some(scheme)) => {
                let range = word(self.text, range.start + scheme.len() + 1, "\"'`");
                take("authorization", range, Promise::Token, Writing::Quoted);
            }
            (Promise::Authorization, None) => {
                take("authorization", range, Promise::Perhaps, writing);
            }
            (promise @ (Promise::Password | Promise::Likely), None) => {
                take("password", range, promise, writing);
            }
            (promise, None) => take("credential", range, promise, writing),
        }
    }
}
