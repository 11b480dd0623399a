//! Passwords that only their position gives away, among the arguments of a command or a call.

use std::ops::Range;

use self::Position::{AfterSlash, Argument, Parameter};
use super::Hit;
use super::commands::after;
use super::extent::{argument, line_after, quoted, skip_blanks, word};
use super::names::Promise;
use super::openings::Openings;
use super::values::{Writing, is_secret};

#[derive(Clone, Copy)]
enum Position {
    /// After this many other arguments.
    Argument(usize),
    /// A literal, after this many commas.
    Parameter(usize),
    /// `user/password@database`.
    AfterSlash,
}

/// What comes before, in either case.
#[rustfmt::skip]
const PHRASES: &[(&str, Position)] = &[
    (".login(", Parameter(1)), ("_password BY ", Argument(0)), ("add_user ", Argument(1)),
    ("auth=(", Parameter(1)), ("basic_auth(", Parameter(1)), ("BasicAuth(", Parameter(1)),
    ("cargo login ", Argument(0)), ("ConvertTo-SecureString ", Argument(0)),
    ("ConvertTo-SecureString -String ", Argument(0)), ("getConnection(", Parameter(2)),
    ("generated for root@localhost: ", Argument(0)), ("mc alias set ", Argument(3)),
    ("net user ", Argument(1)), ("NetworkCredential(", Parameter(1)), ("oracle:thin:", AfterSlash),
    ("password\").fill(", Parameter(0)), ("password').fill(", Parameter(0)),
    ("sqlplus ", AfterSlash), ("vault login ", Argument(0)),
];

const LONGEST_CALL: usize = 200;

pub(super) static OPENINGS: Openings = Openings::of(PHRASES);

pub(super) fn find(text: &str, places: &[usize], hits: &mut Vec<Hit>) {
    for &at in places {
        let rest = &text.as_bytes()[at..];
        for (phrase, position) in &PHRASES[OPENINGS.entries(rest)] {
            if rest.get(..phrase.len()).is_some_and(|it| it.eq_ignore_ascii_case(phrase.as_bytes()))
                && let Some(range) = locate(text, at + phrase.len(), *position)
                && is_secret(&text[range.clone()], Promise::Password, Writing::Near)
            {
                hits.push(Hit { kind: "password", range });
            }
        }
    }
}

fn locate(text: &str, start: usize, position: Position) -> Option<Range<usize>> {
    let line = line_after(text, start, LONGEST_CALL);
    match position {
        Argument(others) => {
            let next = |value: Range<usize>, _| argument(text, after(text, &value));
            Some((0..others).fold(argument(text, start), next))
                .filter(|value| !text[value.clone()].starts_with("--"))
        }
        Parameter(0) => quoted(text, start),
        Parameter(commas) => {
            let (comma, _) = line.match_indices(',').nth(commas - 1)?;
            let is_inside =
                line[..comma].matches(')').count() <= line[..comma].matches('(').count();
            quoted(text, skip_blanks(text, start + comma + 1)).filter(|_| is_inside)
        }
        AfterSlash => Some(word(text, start + line.split([' ', '@']).next()?.find('/')? + 1, "@")),
    }
}
