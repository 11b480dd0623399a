//! What the name of a variable, field, header or flag says about its value.

use super::values::{is_one_of, words};

/// What a name promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Promise {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// Made by a machine.
    Token,
    /// As often something harmless, so only a long random value counts.
    Perhaps,
    /// A scheme, then credentials.
    Authorization,
    /// Pairs of names and values.
    Cookies,
}

const ENDINGS: &[(&str, Promise)] = &[
    ("password", Promise::Password),
    ("passwd", Promise::Password),
    ("passphrase", Promise::Password),
    ("pass", Promise::Password),
    ("pwd", Promise::Password),
    ("secret", Promise::Password),
    ("token", Promise::Token),
    ("key", Promise::Token),
    ("credential", Promise::Perhaps),
    ("credentials", Promise::Perhaps),
    ("auth", Promise::Perhaps),
    ("pat", Promise::Perhaps),
    ("sig", Promise::Perhaps),
    ("authorization", Promise::Authorization),
    ("cookie", Promise::Cookies),
];

/// These may follow the telling word: `SECRET_KEY_BASE`, `client-key-data`, `DB_PASSWORD_PROD`.
const SUFFIXES: &[&str] = &["base", "data", "value", "prod", "production", "staging", "dev", "hex"];

/// Most things called a key are not secret. These are.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer",
    "deploy", "encryption", "hmac", "jwt", "license", "master", "private", "role", "secret",
    "service", "shared", "signing", "subscription",
];

/// Tokens and keys that open nothing.
#[rustfmt::skip]
const HARMLESS: &[&str] = &[
    "cache", "cancel", "cancellation", "continuation", "cursor", "foreign", "gpg", "idempotency",
    "next", "page", "pagination", "partition", "primary", "progress", "pub", "public",
    "publishable", "resume", "site", "sort", "sync",
];

/// These make a name one of a label, a route or a reference, whatever follows them.
const ACTIONS: &[&str] = &["change", "enter", "existing", "forgot", "generate", "hide", "show"];

const LONGEST_NAME: usize = 64;

/// What the name that ends `text` promises, with that name.
pub(super) fn promise(text: &str) -> Option<(Promise, &str)> {
    let stem = without_suffix(text);
    let &(ending, promise) = ENDINGS.iter().find(|(ending, _)| ends_with(stem, ending))?;
    let in_name = |byte: &u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-');
    let length = stem.bytes().rev().take(LONGEST_NAME).take_while(in_name).count();
    let name = &text[stem.len() - length..];
    let before = &stem[..stem.len() - ending.len()];
    let qualifier = words(&before[stem.len() - length..]).last().unwrap_or_default();
    let last_word = words(&stem[stem.len() - length..]).last().unwrap_or_default();
    let is_own_word = last_word.len() == ending.len();

    let promise = match ending {
        _ if is_one_of(qualifier, HARMLESS) && promise != Promise::Password => return None,
        _ if is_one_of(qualifier, ACTIONS) => return None,
        // Outside the environment it is as often the name of a secret that is kept elsewhere.
        "secret" if !name.contains("SECRET") => Promise::Token,
        "key" => {
            let before = before.trim_end_matches(['_', '-', ' ', '.']);
            if SECRET_KEYS.iter().any(|qualifier| ends_with(before, qualifier)) {
                Promise::Token
            } else if name.ends_with("_KEY") || before.ends_with(['?', '&']) {
                Promise::Perhaps
            } else {
                return None;
            }
        }
        // A test passes, a compiler makes a pass, and `PWD` is a directory.
        "pass" | "pwd" if matches!(name, "PASS" | "Pass" | "PWD" | "OLDPWD") => Promise::Perhaps,
        "pass" | "pat" | "auth" if !is_own_word => return None,
        "sig" if !before.ends_with(['?', '&']) => return None,
        _ => promise,
    };
    Some((promise, name))
}

fn without_suffix(text: &str) -> &str {
    let digits = text.bytes().rev().take(2).take_while(u8::is_ascii_digit).count();
    let suffix = SUFFIXES.iter().find(|suffix| ends_with(text, suffix));
    match suffix.map_or(digits, |suffix| suffix.len()) {
        0 => text,
        length => {
            let stem = &text[..text.len() - length];
            stem.strip_suffix(['_', '-']).unwrap_or(stem)
        }
    }
}

/// Compares from the end, where nearly every name already differs. `ending` is lowercase letters.
fn ends_with(text: &str, ending: &str) -> bool {
    text.len() >= ending.len()
        && text.bytes().rev().zip(ending.bytes().rev()).all(|(byte, letter)| byte | 0x20 == letter)
}
