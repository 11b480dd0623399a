//! Passwords that a command is given by a short flag or on standard input.

use std::ops::Range;

use super::extent::{argument, line_after, skip_blanks, word};
use super::names::{self, Promise};
use super::randomness::looks_random;
use super::urls::SHORTEST_TOKEN;
use super::values::{Writing, is_secret};
use super::{Hit, run_end};

/// How a flag holds its password.
#[derive(Clone, Copy, PartialEq)]
enum Form {
    /// `-p VALUE` or `-pVALUE`.
    Either,
    /// `-pVALUE`. What follows a space is something else.
    Attached,
    /// After a user's name and this sign.
    AfterUser(char),
    /// The last argument.
    Last,
}

/// Flags, and the words of which one must come earlier in the command.
#[rustfmt::skip]
const FLAGS: &[(&[&str], Form, &[&str])] = &[
    (&["-p"], Form::Attached, &["mysql", "mysqldump", "mysqladmin", "mariadb", "mariadb-dump", "7z", "rar", "unrar"]),
    (&["-p"], Form::Either, &["sshpass", "login", "mongo", "mongosh", "mongodump", "mongorestore", "cqlsh", "cypher-shell", "twine"]),
    (&["-P"], Form::Either, &["sqlcmd", "bcp", "zip", "unzip", "ipmitool", "mosquitto_pub", "mosquitto_sub"]),
    (&["-a"], Form::Either, &["redis-cli", "valkey-cli"]),
    (&["-w"], Form::Either, &["ldapsearch", "ldapadd", "ldapmodify", "ldapwhoami", "add-generic-password"]),
    (&["-k"], Form::Either, &["openssl"]),
    (&["-N", "-P"], Form::Either, &["ssh-keygen"]),
    (&["--body", "-b"], Form::Either, &["secret"]),
    (&["--user", "--proxy-user", "-u", "-U"], Form::AfterUser(':'), &["curl"]),
    (&["--auth", "-a"], Form::AfterUser(':'), &["http", "https", "xh"]),
    (&["-u"], Form::AfterUser(','), &["lftp"]),
    (&["-U"], Form::AfterUser('%'), &["smbclient", "rpcclient"]),
    (&["-b", "-cb", "-bc", "-nb", "-Bb", "-nbB", "-Bbn"], Form::Last, &["htpasswd"]),
];

/// These read a secret from standard input, as does any command that names one.
const READERS: &[&str] = &["sudo -S", "-stdin", "kinit", "vault login"];

const LONGEST_COMMAND: usize = 200;

pub(super) fn find(text: &str, hits: &mut Vec<Hit>) {
    let mut take = |range: Option<Range<usize>>, writing| {
        let is_password =
            |it: &Range<usize>| is_secret(&text[it.clone()], Promise::Password, writing);
        hits.extend(range.filter(is_password).map(|range| Hit { kind: "password", range }));
    };
    for space in occurrences!(text, " -") {
        take(flag(text, space + 1), Writing::Data);
    }
    for at in occurrences!(text, "<<<") {
        if reads_secret(command_before(text, at)) {
            take(Some(argument(text, skip_blanks(text, at + "<<<".len()))), Writing::Near);
        }
    }
    for at in occurrences!(text, "echo ").chain(occurrences!(text, "printf ")) {
        take(piped(text, at), Writing::Near);
    }
    // A line of .pgpass: host, port, database, user and password.
    for at in occurrences!(text, ":5432:") {
        let fields: Vec<_> = line_after(text, at, LONGEST_COMMAND).splitn(5, ':').collect();
        if let [.., database, user, password] = fields[..]
            && fields.len() == 5
            && !password.trim_end().contains([' ', ':'])
        {
            let start = at + ":5432:".len() + database.len() + user.len() + 2;
            take(Some(word(text, start, "")), Writing::Quoted);
        }
    }
}

fn flag(text: &str, start: usize) -> Option<Range<usize>> {
    let rest = &text[start..];
    // Short flags in one word, as in `curl -sSu`.
    let several = &rest[..run_end(rest, 1, |byte| byte.is_ascii_alphabetic())];
    FLAGS.iter().find_map(|&(flags, form, programs)| {
        let is_last_of_several =
            |flag: &str| programs == ["curl"] && flag.len() == 2 && several.ends_with(&flag[1..]);
        let length = flags.iter().find_map(|flag| match rest.starts_with(flag) {
            true => Some(flag.len()),
            false => is_last_of_several(flag).then_some(several.len()),
        });
        let end = start + length?;
        let command = command_before(text, start);
        let mut earlier = command.split([' ', '\t', '/', '"', '\'', '`', '(']);
        let program = earlier.find(|word| programs.contains(word))?;
        // `sshpass -p … ssh -p 22`: the second belongs to another program.
        let is_taken = command.rsplit(program).next()?.contains(&text[start - 1..end]);
        let next = skip_blanks(text, end);
        if is_taken || text[next..].starts_with("--") {
            return None;
        }
        let mut value = argument(text, next);
        match form {
            Form::Attached => (next == end).then_some(value),
            // `-path` is another flag.
            Form::Either => (next > end
                || !text[value.clone()].bytes().all(|byte| byte.is_ascii_lowercase()))
            .then_some(value),
            Form::AfterUser(sign) => {
                let user = text[value.clone()].split(sign).next()?;
                let password = value.start + user.len() + 1..value.end;
                // A key may be given as the user, with no password.
                let is_key = user.len() >= SHORTEST_TOKEN && looks_random(user);
                match password.is_empty() {
                    true => is_key.then(|| value.start..value.start + user.len()),
                    false => Some(password),
                }
            }
            Form::Last => {
                for _ in 0..if text[start..end].contains('n') { 1 } else { 2 } {
                    value = argument(text, after(text, &value));
                }
                Some(value)
            }
        }
    })
}

/// What the `echo` or `printf` at `at` gives to a command that reads a secret.
fn piped(text: &str, at: usize) -> Option<Range<usize>> {
    let mut value = argument(text, at);
    for _ in 0..3 {
        value = argument(text, after(text, &value));
        if let Some(reader) =
            line_after(text, after(text, &value), LONGEST_COMMAND).strip_prefix("| ")
        {
            let reader = reader.split(['|', ';', '&']).next()?;
            if reader.contains("chpasswd") {
                value.start += text[value.clone()].find(':')? + 1;
            }
            return reads_secret(reader).then_some(value);
        }
    }
    None
}

fn reads_secret(command: &str) -> bool {
    let is_filter = ["grep ", "rg ", "jq ", "sed ", "awk "].iter().any(|it| command.contains(it));
    READERS.iter().any(|reader| command.contains(reader))
        || !is_filter && names::first(command).is_some()
}

/// Where the argument after `argument` starts.
pub(super) fn after(text: &str, argument: &Range<usize>) -> usize {
    let closing = text[argument.end..].bytes().take(4).take_while(|byte| b"\\\"'.,".contains(byte));
    skip_blanks(text, argument.end + closing.count())
}

/// The command up to `at`, also where it runs over several lines.
fn command_before(text: &str, at: usize) -> &str {
    let near = &text[text.floor_char_boundary(at.saturating_sub(LONGEST_COMMAND))..at];
    let start = memchr::memrchr3_iter(b'\n', b'|', b';', near.as_bytes())
        .find(|&end| !near[..end].trim_end_matches('\r').ends_with('\\'));
    let command = &near[start.map_or(0, |end| end + 1)..];
    command.rsplit(" && ").next().unwrap_or(command)
}
