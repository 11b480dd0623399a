//! Tells a secret from the names, expressions and stand-ins that appear in the same places.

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

/// Splits at punctuation and at changes of case or to digits: `myAPIKey2` is `my API Key 2`.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let run = |from: usize, belongs: fn(&u8) -> bool| {
            from + bytes[from..].iter().take_while(|byte| belongs(byte)).count()
        };
        let length = match run(0, u8::is_ascii_uppercase) {
            0 if bytes.first()?.is_ascii_digit() => run(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => run(capitals, u8::is_ascii_lowercase),
            capitals if bytes.get(capitals).is_some_and(u8::is_ascii_lowercase) => capitals - 1,
            capitals => capitals,
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

pub(super) fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}

/// Whether some stretch of `value` was made by a machine: it breaks into pieces too short to be
/// words, or cannot be pronounced.
pub(super) fn looks_random(value: &str) -> bool {
    let is_choppy = |stretch: &str| {
        let (mut pieces, mut numbers, mut in_words) = (0, 0, 0);
        for piece in words(stretch) {
            pieces += 1;
            numbers += usize::from(piece.as_bytes()[0].is_ascii_digit());
            if piece.len() >= 3 && piece.contains(['a', 'e', 'i', 'o', 'u', 'y']) {
                in_words += piece.len();
            }
        }
        let is_mostly_words = in_words * 5 >= stretch.len() * 3;
        stretch.len() >= 8 && pieces >= 4 && (numbers >= 3 || !is_mostly_words)
    };
    let is_unpronounceable = |word: &str| {
        let mut clusters = word.split(|c: char| "aeiouyAEIOUY".contains(c) || c.is_ascii_digit());
        word.len() >= 22 || word.len() >= 12 && clusters.any(|consonants| consonants.len() >= 6)
    };
    let is_spiky = || words(value).filter(|piece| piece.len() <= 2).count() >= 6;
    let is_hexadecimal = || {
        let digits = value.bytes().filter(u8::is_ascii_hexdigit).count();
        digits >= 16 && digits + value.matches('-').count() == value.len()
    };
    value.split(|c: char| !c.is_ascii_alphanumeric()).any(is_choppy)
        || words(value).any(is_unpronounceable)
        || is_hexadecimal()
        || is_choppy(value) && value.len() >= 20 && is_spiky()
}

/// Whether `value` was blanked out by hand: `xxxxxxxx`, `0000-0000`.
pub(super) fn is_blanked(value: &str) -> bool {
    let blanks = value.bytes().filter(|byte| b"xX0*-_.".contains(byte)).count();
    blanks * 4 >= value.len() * 3
}

/// Whether `value` only stands for a secret: a variable, a template, a mask or a description.
pub(super) fn is_placeholder(value: &str) -> bool {
    if is_blanked(value) || is_template(value) {
        return true;
    }
    if value.len() >= 16 && looks_random(value) {
        return false;
    }
    let is_colour = value.strip_prefix('#').is_some_and(|digits| {
        matches!(digits.len(), 6 | 8) && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    });
    let is_plain = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"-_. :".contains(&byte));
    let is_variable = value.contains('_') && !value.bytes().any(|byte| byte.is_ascii_lowercase());
    is_variable
        || is_colour
        || words(value)
            .any(|word| is_one_of(word, STAND_INS) || is_plain && is_one_of(word, DESCRIPTIONS))
}

fn is_template(value: &str) -> bool {
    const SIGNS: &[&str] =
        &["${", "$(", "{{", "#{", "%(", "***", "...", "…", "•", "REDACTED", "&lt;", "&#x"];
    let is_name = |name: &str| {
        name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_:.%/-".contains(&byte))
            && !(looks_random(name) && name.bytes().any(|byte| byte.is_ascii_lowercase()))
    };
    let is_enclosed = |open, close| value.contains(open) && value.ends_with(close);
    SIGNS.iter().any(|sign| value.contains(sign))
        || value.strip_prefix(['$', '%', '@', ':']).is_some_and(is_name)
        || value.starts_with(['<', '[', '{', '(', '\\'])
        || is_enclosed('{', '}')
        || is_enclosed('<', '>')
}

/// Whether `value` is a version, a measurement, a type, an algorithm or a public address.
pub(super) fn is_technical(value: &str) -> bool {
    let is_number = |text: &str| !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let bare = value.trim_start_matches(['^', '~', '>', '=', 'v']);
    let is_version = bare.split_once('.').is_some_and(|(major, rest)| {
        is_number(major) && major.len() <= 4 && rest.starts_with(|c: char| c.is_ascii_digit())
    });
    let is_term =
        words(value).next().is_some_and(|word| word.len() < value.len() && is_one_of(word, TERMS))
            && words(value).filter(|word| is_number(word)).count() <= 1
            && words(value).skip(1).all(|word| word.len() > 1 || is_number(word));
    is_version && value.len() < 24 || is_term || value.len() == 42 && value.starts_with("0x")
}

/// Whether `value` says where a secret is kept.
pub(super) fn is_location(value: &str) -> bool {
    let is_path = value.starts_with(['/', '~', '.'])
        && value.contains('/')
        && (value.contains('.') || !looks_random(value));
    let is_file = value.rsplit_once('.').is_some_and(|(_, extension)| {
        is_one_of(extension, &["json", "pem", "key", "txt", "yml", "yaml", "p12", "env", "toml"])
    });
    is_path || is_file || value.contains("://") || value.starts_with("arn:")
}

/// Whether `value`, which stands without quotes, reads as an expression of a program.
pub(super) fn is_expression(value: &str) -> bool {
    let value = value.trim_start_matches(['&', '*', '!']);
    let name_end = value.find(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    let (name, rest) = value.split_at(name_end.unwrap_or(value.len()));
    let is_reached_into = ["(", "[", "<", "{", ".", "?.", "!.", "!(", "::", "->", "|"]
        .iter()
        .any(|operator| rest.starts_with(operator));
    let is_generated = value.len() >= 20
        && looks_random(value)
        && !is_technical(name)
        && !value.contains(['(', '{', '[']);
    is_reached_into && !name.starts_with(|c: char| c.is_ascii_digit()) && !is_generated
}
