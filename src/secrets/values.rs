//! Tells a secret from the names, expressions and stand-ins that appear in the same places.

use std::collections::BTreeSet;

use super::extent::{in_token, opens_pair, trimmed, unwrapped};
use super::names::{Promise, is_telling};
use super::randomness::{is_readable, looks_random, surprise};
use super::words::{is_one_of, words};

/// Words by which a made-up value gives itself away.
#[rustfmt::skip]
const STAND_INS: &[&str] = &[
    "bar", "change", "changeit", "changeme", "demo", "dummy", "example", "expired", "fake", "foo", "foobar",
    "here", "hidden", "invalid", "masked", "mock", "placeholder", "redacted", "removed", "replace",
    "sample", "some", "stub", "test", "testing", "todo", "wrong", "your",
];

/// Words that describe a secret, or are a well-known default. Without digits they are not one.
#[rustfmt::skip]
const DESCRIPTIONS: &[&str] = &[
    "admin", "apikey", "basic", "bearer", "boolean", "credential", "credentials", "default",
    "disabled", "empty", "enabled", "false", "guest", "include", "inherit", "key", "missing", "none",
    "null", "oauth", "omit", "optional", "origin", "pass", "passphrase", "passwd", "password", "pat",
    "postgres", "pwd", "required", "root", "secret", "string", "token", "true", "undefined",
    "unknown", "unset", "user", "value",
];

/// The names of types and algorithms start with these, and have digits as passwords do.
#[rustfmt::skip]
const TERMS: &[&str] = &[
    "aes", "argon", "base", "bcrypt", "bytes", "ed", "erc", "hashed", "hmac", "int", "md", "oauth",
    "pbkdf", "rsa", "sha", "uint", "utf", "workspace",
];

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/' | b'=')
}

/// How a value is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writing {
    /// Where nothing but data can stand: an env file, a command line, a literal that is assigned.
    Data,
    /// In quotes or tags, where a label of a form can stand too.
    Quoted,
    /// Data in YAML, but in code the name of something else.
    Bare,
    /// Merely next to the name, as any word of a sentence may be.
    Near,
}

pub(super) fn is_secret(value: &str, promise: Promise, writing: Writing) -> bool {
    let value = &unwrapped(value);
    let is_promised =
        promise == Promise::Password || promise == Promise::Token && value.len() >= 32;
    if is_promised && writing == Writing::Data && is_noise(value) {
        return true;
    }
    if value.len() < 6 || is_placeholder(value) || is_location(value) || is_technical(value) {
        return false;
    }
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_one_word = !has(u8::is_ascii_whitespace);
    let is_random = is_one_word && looks_random(value);
    let is_scrambled =
        is_one_word && value.is_ascii() && !value.bytes().all(in_token) && !is_written(value);
    let is_random = is_random || is_scrambled;
    if is_pattern(value)
        || writing == Writing::Near && opens_pair(value)
        || writing != Writing::Quoted && is_expression(value, writing)
    {
        return false;
    }
    match (promise, writing) {
        (Promise::Password, Writing::Data) => true,
        (Promise::Password, Writing::Quoted) => {
            is_one_word && (value.is_ascii() || is_typed(value))
        }
        (Promise::Password | Promise::Likely, Writing::Near) => {
            value.len() >= 8
                && (surprise(value) >= 8.0 && is_random || is_scrambled || is_typed(value))
        }
        (Promise::Password | Promise::Likely, _) => is_random || is_typed(value),
        (Promise::Token, Writing::Data | Writing::Quoted) => {
            let is_phrase =
                value.len() >= 16 && value.bytes().all(|byte| byte.is_ascii_lowercase());
            let is_name = value.contains(['_', '.', '-']) && digits(value) < 3;
            value.len() >= 10 && (is_random || is_phrase || is_typed(value) && !is_name)
        }
        (Promise::Token, _) => is_random && value.len() >= 12,
        _ => is_random && value.len() >= 16,
    }
}

/// Whether `value` is a run of letters and symbols with too few words to be code or a template,
/// although by chance it may open like one or hold a mask.
fn is_noise(value: &str) -> bool {
    let symbols = BTreeSet::from_iter(value.bytes().filter(|&byte| !in_token(byte)));
    let in_words = words(value).filter(|word| word.len() >= 4 && is_readable(word)).map(str::len);
    value.len() >= 14
        && symbols.len() >= 2
        && symbols.iter().all(|byte| byte.is_ascii_punctuation() && !b"\\\"'`".contains(byte))
        && value.bytes().filter(u8::is_ascii_alphanumeric).count() * 3 >= value.len()
        && in_words.sum::<usize>() * 3 < value.len()
        && !words(value).any(|word| word.len() >= 3 && is_description(word))
        && !["${", "$(", "{{"].iter().any(|opening| value.starts_with(opening))
        && !["[A-Z", "[a-z", "0-9]", "://"].iter().any(|sign| value.contains(sign))
}

/// Whether `value` is so unlikely as anything else that it is a secret wherever it stands.
pub(super) fn is_strong(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let is_varied = has(u8::is_ascii_lowercase) && has(u8::is_ascii_uppercase) && is_typed(value);
    let is_common = |word| is_one_of(word, STAND_INS) || is_description(word);
    (10..=1024).contains(&trimmed(value).len())
        && !has(u8::is_ascii_whitespace)
        && (looks_random(value) && surprise(value) >= 12.0
            || is_varied && !words(value).any(is_common))
}

fn digits(value: &str) -> usize {
    value.bytes().filter(u8::is_ascii_digit).count()
}

/// Whether `value` is what a person makes of the demand for letters and digits.
fn is_typed(value: &str) -> bool {
    let has = |class: fn(&u8) -> bool| value.as_bytes().iter().any(class);
    let has_symbol = value.trim_start_matches(['@', '#', '$']).contains(['!', '@', '#', '$', '%']);
    // `new_password2`, `step-2-of-3`, `userPassword2`.
    let is_name = !has_symbol
        && (value.contains(['_', '-', '/', '.'])
            && !(has(u8::is_ascii_uppercase) && has(u8::is_ascii_lowercase))
            || digits(value) == 1
                && words(value).any(is_description)
                && words(value).count() > 2
                && value.starts_with(|c: char| c.is_ascii_lowercase()));
    let is_mixed = digits(value) > 0 || has_symbol && has(u8::is_ascii_uppercase);
    is_mixed && has(u8::is_ascii_alphabetic) && !has(u8::is_ascii_whitespace) && !is_name
}

fn is_description(word: &str) -> bool {
    is_one_of(word, DESCRIPTIONS) || is_telling(word)
}

/// Whether `value` was blanked out by hand: `xxxxxxxx`, `0000-0000`.
pub(super) fn is_blanked(value: &str) -> bool {
    let blanks = value.bytes().filter(|byte| b"xX0*-_.".contains(byte)).count();
    blanks * 4 >= value.len() * 3
}

/// Whether `value` only stands for a secret: a variable, a template, a mask or a description.
pub(super) fn is_placeholder(value: &str) -> bool {
    const MASKS: &[&str] = &["***", "...", "…", "•", "REDACTED", "xxxxx", "XXXXX", "&lt;", "&#x"];
    if is_blanked(value) || MASKS.iter().any(|mask| value.contains(mask)) || is_template(value) {
        return true;
    }
    let is_colour = trimmed(value).strip_prefix('#').is_some_and(|digits| {
        matches!(digits.len(), 6 | 8) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    if is_colour || looks_random(value) && !is_about_secret(value) {
        return is_colour;
    }
    let is_plain = value.chars().all(|c| c.is_alphabetic() || "-_. :,?".contains(c));
    let is_variable = value.contains('_') && !value.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_made_up = is_plain || value.contains(['-', '_']) && value.bytes().all(in_token);
    is_variable && value.bytes().all(in_token)
        || is_telling(value)
        || words(value).any(|word| {
            is_made_up && is_one_of(word, STAND_INS) || is_plain && is_description(word)
        })
}

/// `$NAME`, `${…}`, `$(…)`, `{{…}}`, `%NAME%`, `<name>` and their like, alone or in other text.
fn is_template(value: &str) -> bool {
    const OPENINGS: &[&str] = &["${", "$(", "{{", "#{", "%(", "{%", "<%"];
    let is_variable = |name: &str| {
        let is_one_case = !name.bytes().any(|byte| byte.is_ascii_lowercase());
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:.%/-$".contains(&byte))
            && (is_one_case && surprise(name) < 12.0
                || !looks_random(name) && (digits(name) == 0 || words(name).any(is_description)))
    };
    let is_enclosed =
        [('{', '}'), ('<', '>'), ('[', ']'), ('(', ')')].iter().any(|&(open, close)| {
            value.starts_with(open) || open == '{' && value.contains(open) && value.contains(close)
        });
    let has_opening = OPENINGS.iter().any(|opening| value.contains(opening));
    trimmed(value)
        .strip_prefix(['$', '%', '@', ':'])
        .map(|name| name.trim_start_matches('{'))
        .is_some_and(is_variable)
        || value.starts_with("${") && value.ends_with('}')
        || value.starts_with('%') && value.ends_with('%') && value == value.to_uppercase()
        || value.starts_with('$') && value.contains("->") && is_written(value)
        || (is_enclosed || has_opening || value.starts_with('\\')) && is_written(value)
}

/// Whether the letters and digits of `value`, whatever stands between them, are mostly words.
fn is_written(value: &str) -> bool {
    let pieces = || value.split(|c: char| !c.is_ascii_alphanumeric()).filter(|it| !it.is_empty());
    let in_words = pieces().filter(|piece| piece.len() >= 4 && is_readable(piece));
    surprise(value) < 0.0
        || in_words.map(str::len).sum::<usize>() * 2 >= pieces().map(str::len).sum()
        || value.len() < 12 && digits(value) == 0
        || is_about_secret(value)
}

/// Whether `value` is a name such as `GH_API_KEY`, however odd its other words are.
fn is_about_secret(value: &str) -> bool {
    let is_term = |word: &str| word.len() >= 3 && is_description(word);
    digits(value) <= 1 && surprise(value) < 20.0 && words(value).any(is_term)
}

fn is_pattern(value: &str) -> bool {
    const SIGNS: &[&str] =
        &["(?:", "(?=", "A-Z", "a-z", "0-9", "\\w*", "\\w+", "\\d+", "\\s*", "[\\", "[^\\", "%s]"];
    value.contains(['[', '(', '\\']) && SIGNS.iter().any(|sign| value.contains(sign))
}

/// Whether `value` is a version, a measurement, a type, an algorithm or a public address.
fn is_technical(value: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let bare = value.trim_start_matches(['^', '~', '>', '=', 'v']);
    let is_version = bare.split_once('.').is_some_and(|(major, rest)| {
        is_number(major) && major.len() <= 4 && rest.starts_with(|c: char| c.is_ascii_digit())
    });
    let is_term =
        words(value).next().is_some_and(|word| word.len() < value.len() && is_one_of(word, TERMS))
            && words(value).filter(|word| is_number(word)).count() <= 1
            && words(value).skip(1).all(|word| word.len() > 1 || is_number(word));
    (is_version && value.len() < 24 && value.bytes().skip(2).all(in_token)
        || is_term && surprise(value) < 12.0)
        || value.len() == 42 && value.starts_with("0x")
        || is_typed_number(value)
}

/// `4096u32`, `0x8055000A_u32`, `65536UL`.
fn is_typed_number(value: &str) -> bool {
    const TYPES: &[&str] = &[
        "u8", "u16", "u32", "u64", "usize", "i8", "i16", "i32", "i64", "f32", "f64", "ULL", "UL",
        "U", "L",
    ];
    let Some(number) = TYPES.iter().find_map(|suffix| value.strip_suffix(suffix)) else {
        return false;
    };
    let (digits, radix) = number.strip_prefix("0x").map_or((number, 10), |digits| (digits, 16));
    u64::from_str_radix(&digits.replace('_', ""), radix).is_ok()
}

/// Whether `value` says where a secret is kept.
fn is_location(value: &str) -> bool {
    const EXTENSIONS: &[&str] = &["json", "pem", "key", "txt", "yml", "yaml", "p12", "env", "toml"];
    let is_path = value.starts_with(['/', '~', '.']) && value.contains('/') && is_written(value);
    let is_file = value.rsplit_once('.').is_some_and(|(_, end)| is_one_of(end, EXTENSIONS));
    is_path || is_file || value.contains("://") || value.starts_with("arn:")
}

/// Whether `value` reads as an expression of a program.
fn is_expression(value: &str, writing: Writing) -> bool {
    let code = value.trim_start_matches(['&', '*', '!']);
    let name_end = code.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (name, rest) = code.split_at(name_end.unwrap_or(code.len()));
    let is_member = rest.strip_prefix('.').is_some_and(|member| {
        member.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
            && (writing != Writing::Data
                || rest.contains(['(', '['])
                || words(value).any(is_description))
    });
    let is_short_index = value.len() < 10 && rest.starts_with('[') && rest.ends_with(']');
    let operators = ["(", "[", "<", "{", "?.", "!.", "!(", "::", "->", "|"];
    (is_member || operators.iter().any(|operator| rest.starts_with(operator)))
        && !name.starts_with(|c: char| c.is_ascii_digit())
        && (is_written(value) || is_short_index || rest.starts_with('(') && rest.ends_with('"'))
}
