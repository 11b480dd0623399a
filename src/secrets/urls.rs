//! Credentials in URLs: `scheme://user:password@host`, and a token given as the user.

use super::extent::{in_token, line_after, line_before};
use super::randomness::{is_readable, looks_random};
use super::values::is_placeholder;
use super::{Hit, run_end};

pub(super) const SHORTEST_TOKEN: usize = 20;
const LONGEST_CREDENTIALS: usize = 2048;

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    // Go's MySQL driver takes no scheme: `user:password@tcp(host)/db`.
    for at in occurrences!(text, "@tcp(") {
        let word = line_before(text, at).rsplit([' ', '"', '\'', '`']).next().unwrap_or_default();
        if let Some((user, password)) = word.rsplit_once(':')
            && password.len() >= 4
            && !password.starts_with("//")
            && !user.ends_with(password)
            && !is_placeholder(password)
        {
            hits.push(Hit { kind: "url-password", range: at - password.len()..at });
        }
    }
    after_schemes(text, occurrences!(text, "://"), "://".len(), hits);
    // As PHP writes JSON.
    after_schemes(text, occurrences!(text, r":\/\/"), r":\/\/".len(), hits);
}

/// `separators` are the places of `://`, which is `length` bytes long.
fn after_schemes(
    text: &str,
    separators: impl Iterator<Item = usize>,
    length: usize,
    hits: &mut Vec<Hit>,
) {
    let mut separators = separators.peekable();
    while let Some(separator) = separators.next() {
        let start = separator + length;
        // Right after a user's name, it is a password that opens with slashes.
        let user = text[start..].bytes().take(64).take_while(u8::is_ascii_alphanumeric).count();
        let next = separators.peek().filter(|next| **next != start + user);
        let room = next.map_or(usize::MAX, |next| next - start);
        let url = line_after(text, start, room.min(LONGEST_CREDENTIALS));
        let url = &url[..run_end(url, 0, |byte| byte > b' ' && !b"\\\"'`".contains(&byte))];
        let Some(at) = before_host(url) else { continue };
        let (user, password) = url[..at].split_once(':').unwrap_or((&url[..at], ""));
        let port = run_end(password, 0, |byte| byte.is_ascii_digit());
        let is_port = (2..=5).contains(&port) && password[port..].starts_with(['/', '?', ',', ')']);
        if is_port && !looks_random(password) || user.contains(['/', '?', '#', ',', '[', '<', '('])
        {
            continue;
        }
        if user.len() >= SHORTEST_TOKEN && looks_random(user) && !is_placeholder(user) {
            hits.push(Hit { kind: "url-token", range: start..start + user.len() });
        }
        let is_path = password.split_once('/').is_some_and(|(port, _)| is_placeholder(port))
            && !looks_random(password);
        if password.len() >= 4 && password != user && !is_placeholder(password) && !is_path {
            hits.push(Hit { kind: "url-password", range: start + user.len() + 1..start + at });
        }
    }
}

/// The `@` that ends the credentials. People leave `@` and `/` in passwords unescaped, so it is the
/// last one, unless words lie between: `@db/shop?mail=a@b`.
fn before_host(url: &str) -> Option<usize> {
    let mut signs = url.match_indices('@').map(|(at, _)| at).peekable();
    while let Some(at) = signs.next() {
        let rest = &url[at + 1..signs.peek().copied().unwrap_or(url.len())];
        let opens_host =
            rest.bytes().next().is_some_and(|it| in_token(it) || b"[${<".contains(&it));
        if signs.peek().is_none() || rest.len() >= 12 && rest.contains('/') && is_readable(rest) {
            return (opens_host && !rest.starts_with("sha256:")).then_some(at);
        }
    }
    None
}
