//! Credentials in URLs: `scheme://user:password@host`, and a token given as the user.

use super::values::{is_placeholder, looks_random};
use super::{Hit, run_end};

const SHORTEST_TOKEN: usize = 20;

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    for separator in occurrences!(text, "://") {
        let start = separator + "://".len();
        let end = run_end(text, start, |byte| byte > b' ' && !b"/\\\"'`<>".contains(&byte));
        // People leave `@` in passwords unescaped, so the host follows the last one.
        let Some((credentials, host)) = text[start..end].rsplit_once('@') else { continue };
        if host.is_empty() || host.starts_with("sha256:") {
            continue;
        }
        let (user, password) = credentials.split_once(':').unwrap_or((credentials, ""));
        let after_port = password.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_port = after_port.len() < password.len() && after_port.starts_with(['?', ',']);
        if is_port || user.contains(['?', '#', ',', '[']) {
            continue;
        }
        if user.len() >= SHORTEST_TOKEN && looks_random(user) && !is_placeholder(user) {
            hits.push(Hit { kind: "url-token", range: start..start + user.len() });
        }
        if password.len() >= 4 && password != user && !is_placeholder(password) {
            let range = start + user.len() + 1..start + credentials.len();
            hits.push(Hit { kind: "url-password", range });
        }
    }
}
