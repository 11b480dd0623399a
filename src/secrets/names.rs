//! What the name of a variable, field, header or flag says about its value.

use std::ops::Range;

use self::Promise::{Authorization, Cookies, Likely, Password, Perhaps, Token};
use super::openings::Openings;
use super::words::{is_one_of, words};

/// What a name promises.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Promise {
    /// Chosen by a person, so it may look like anything.
    Password,
    /// A password, if it looks like one.
    Likely,
    /// Made by a machine.
    Token,
    /// As often something harmless, so only a long random value counts.
    Perhaps,
    /// A scheme, then credentials.
    Authorization,
    /// Pairs of names and values.
    Cookies,
}

/// The words that tell, in order of their first three bytes. One that is not all ASCII letters is
/// a name by itself.
#[rustfmt::skip]
const TELLING: &[(&str, Promise)] = &[
    (" pw", Likely), ("_pw", Likely), ("authorization", Authorization), ("auth", Token),
    ("bearer", Token), ("bindpw", Password),
    ("clave", Likely), ("contraseña", Password), ("contrasena", Password), ("cookie", Cookies),
    ("credential", Perhaps), ("creds", Perhaps), ("haslo", Password), ("hasło", Password),
    ("heslo", Password), ("identified by", Password), ("jelszó", Password), ("kata sandi", Password),
    ("kennwort", Password), ("key", Token), ("lösenord", Password), ("mot de passe", Password),
    ("mật khẩu", Password), ("parola", Likely), ("password", Password), ("passwort", Password),
    ("passord", Password), ("passwd", Password), ("passphrase", Password), ("passcode", Password),
    ("pass", Password), ("pat", Perhaps), ("psk", Likely), ("pwd", Password),
    ("rootpw", Password), ("salasana", Password),
    ("salt", Perhaps), ("secret", Password), ("senha", Password), ("sifre", Password),
    ("sig", Perhaps), ("token", Token), ("wachtwoord", Password), ("şifre", Password),
    ("Şifre", Password), ("пароль", Password), ("Пароль", Password), ("ПАРОЛЬ", Password),
    ("токен", Token), ("Токен", Token), ("ключ", Perhaps), ("Ключ", Perhaps),
    ("كلمة المرور", Password), ("पासवर्ड", Password), ("パスワード", Password), ("トークン", Token),
    ("キー", Perhaps), ("密码", Password), ("密碼", Password), ("密钥", Token), ("口令", Password),
    ("令牌", Token), ("秘钥", Token), ("비밀번호", Password), ("암호", Likely), ("토큰", Token),
    ("Κωδικός πρόσβασης", Password), ("κωδικός πρόσβασης", Password), ("סיסמה", Password),
    ("رمز عبور", Password), ("รหัสผ่าน", Password),
];

pub(super) static OPENINGS: Openings = Openings::of(TELLING);

/// After the telling word, these change nothing: `SECRET_KEY_BASE`, `DB_PASSWORD_PROD`.
const SUFFIXES: &[&str] = &["base", "data", "value", "prod", "production", "staging", "dev", "hex"];

/// After the telling word, these make it a name of something about the secret.
#[rustfmt::skip]
const PROPERTIES: &[&str] = &[
    "address", "algorithm", "arn", "at", "changed", "class", "cmd", "command", "contract", "count",
    "digest", "dir", "domain", "encoder", "endpoint", "env", "error", "expires", "expiry", "field",
    "file", "fingerprint", "format", "hash", "hasher", "hint", "host", "id", "ids", "input", "label",
    "len", "length", "max", "message", "method", "min", "mint", "mode", "name", "path", "pattern",
    "placeholder", "policy", "prefix", "prompt", "ref", "regex", "required", "rounds", "selector",
    "sha", "size", "timeout", "title", "ttl", "type", "uri", "url", "user", "username", "version",
];

/// Most things called a key are not secret. These are.
#[rustfmt::skip]
const SECRET_KEYS: &[&str] = &[
    "access", "account", "admin", "api", "app", "application", "auth", "client", "consumer",
    "deploy", "encryption", "hmac", "jwt", "license", "master", "preshared", "private", "role",
    "secret", "service", "shared", "signing", "subscription",
];

/// A test passes and a compiler makes a pass. After these, it is a password.
#[rustfmt::skip]
const ACCOUNTS: &[&str] = &[
    "admin", "auth", "bind", "database", "db", "default", "email", "ftp", "key", "ldap", "login",
    "mail", "mongo", "mysql", "pg", "postgres", "proxy", "redis", "require", "root", "smtp", "sql",
    "ssh", "store", "sudo", "user", "vpn", "wifi",
];

/// After these, a `PAT` is a personal access token.
const FORGES: &[&str] = &["ado", "airtable", "azure", "devops", "gh", "git", "github", "gitlab"];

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

/// What the first telling name in `text` promises.
pub(super) fn first(text: &str) -> Option<Promise> {
    let mut read = 0;
    (0..text.len()).find_map(|place| at(text, place, &mut read)).map(|(_, promise)| promise)
}

/// The name whose telling word starts at `place`, unless that lies before `read`, which moves past it.
pub(super) fn at(text: &str, place: usize, read: &mut usize) -> Option<(Range<usize>, Promise)> {
    let (before, rest) = text.as_bytes().split_at(place);
    let is_here = |(word, _): &&(&str, Promise)| {
        rest.get(..word.len()).is_some_and(|it| it.eq_ignore_ascii_case(word.as_bytes()))
    };
    let &(word, promise) =
        TELLING[OPENINGS.entries(rest)].iter().find(is_here).filter(|_| place >= *read)?;
    let (end, rest) = (place + word.len(), &rest[word.len()..]);
    if word.contains(' ') || !word.is_ascii() {
        return Some((place..end, promise));
    }
    if rest.strip_prefix(b"s").unwrap_or(rest).first().is_some_and(u8::is_ascii_lowercase) {
        return None;
    }
    let in_name = |byte: &&u8| byte.is_ascii_alphanumeric() || b"_-.".contains(byte);
    let start = place - before.iter().rev().take(LONGEST_NAME).take_while(in_name).count();
    *read = end + rest.iter().take(LONGEST_NAME).take_while(in_name).count();
    let name = text[start..*read].trim_end_matches(['.', '-']);
    Some((start..start + name.len(), promise_of(&text[..start], name)?))
}

/// What `name` promises where it follows `before`.
fn promise_of(before: &str, name: &str) -> Option<Promise> {
    let parts: Vec<&str> = words(name).collect();
    let is_capitals = !name.bytes().any(|byte| byte.is_ascii_lowercase());
    let is_in_query = before.ends_with(['?', '&']);
    (0..parts.len()).rev().find_map(|number| {
        let singular = parts[number].strip_suffix(['s', 'S']);
        let (glued, word, promise) = telling(parts[number]).or_else(|| telling(singular?))?;
        let is_plural = glued.len() + word.len() < parts[number].len();
        let qualifier = match (glued, number) {
            // In a sentence: `API key`.
            ("", 0) => before.strip_suffix(' ').map_or("", last_word),
            ("", _) => parts[number - 1],
            _ => glued,
        };
        let is_harmless = is_one_of(qualifier, HARMLESS) && promise != Password;
        let promise = match word {
            _ if is_harmless || number > 0 && is_one_of(qualifier, ACTIONS) => return None,
            // Outside the environment it is as often the name of a secret that is kept elsewhere.
            "secret" if !is_capitals => Token,
            "key" if is_one_of(qualifier, SECRET_KEYS) => Token,
            "key" if is_in_query || is_capitals && number > 0 && glued.is_empty() => Perhaps,
            "key" => return None,
            "pass" | "pw" | "auth" if is_one_of(qualifier, ACCOUNTS) || qualifier == "master" => {
                promise
            }
            "pass" | "pwd" | "pat" | "auth" | "pw" | "salt" | "sig" if !glued.is_empty() => {
                return (word == "pwd" && !is_capitals).then_some(Likely);
            }
            "pass" if parts.len() == 1 || is_capitals && number > 0 => Likely,
            "pass" => Perhaps,
            "pwd" if name == "PWD" => Likely,
            "sig" if !is_in_query => return None,
            // `HEX_PAT` is a pattern.
            "pat" if name != "PAT" && !is_one_of(qualifier, FORGES) => return None,
            "salt" if !is_capitals => return None,
            _ => promise,
        };
        let is_suffix = |part: &&str| is_one_of(part, SUFFIXES) || part.parse::<u8>().is_ok();
        let after = &parts[number + 1..];
        match promise {
            _ if after.iter().all(is_suffix) && !is_plural => Some(promise),
            _ if after.last().is_some_and(|last| is_one_of(last, PROPERTIES)) => None,
            _ if matches!(word, "pass" | "auth" | "pat") => None,
            Password => Some(Likely),
            Token if is_capitals => Some(Token),
            Token | Perhaps => Some(Perhaps),
            _ => None,
        }
    })
}

/// The telling word that ends `part`, with what is glued before it, as in `PGPASSWORD`.
fn telling(part: &str) -> Option<(&str, &'static str, Promise)> {
    TELLING.iter().find_map(|&(word, promise)| {
        let word = word.strip_prefix('_').unwrap_or(word);
        let (glued, ending) = part.split_at(part.len().checked_sub(word.len())?);
        ending.eq_ignore_ascii_case(word).then_some((glued, word, promise))
    })
}

/// Whether `word` is one for a secret, in any of the languages known here.
pub(super) fn is_telling(word: &str) -> bool {
    TELLING.iter().any(|(telling, _)| telling.eq_ignore_ascii_case(word))
}

fn last_word(text: &str) -> &str {
    let letters = text.bytes().rev().take(LONGEST_NAME).take_while(u8::is_ascii_alphabetic);
    &text[text.len() - letters.count()..]
}
