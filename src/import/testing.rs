//! Steps and logs for unit tests.

use std::path::PathBuf;

use crate::conversation::{Entry, Header, Kind, Outcome, SessionKey, Step};
use crate::hosts::{self, Revision};
use crate::logs::Log;

/// One letter a step, which is also its text: `h`uman, `t`hought, `c`all, `r`esult, `i`njected,
/// and `a`nswer, which ends a turn.
pub fn steps(script: &str) -> Vec<Step> {
    let step = |(index, letter)| {
        let kind = match letter {
            'h' => Kind::Human,
            't' => Kind::Reasoning,
            'c' => Kind::Call,
            'r' => Kind::Result,
            'i' => Kind::Injected,
            _ => Kind::Assistant,
        };
        let ends_turn = (letter == 'a').then_some(Outcome::Completed);
        Step { index, ends_turn, ..Step::new(Entry::of_text(kind, letter)) }
    };
    script.chars().enumerate().map(step).collect()
}

/// A log that has no file.
pub fn log(id: &str) -> Log {
    let host = hosts::ALL[0];
    let header = Header::new(SessionKey::new(host.name(), id));
    Log { host, source: PathBuf::from(id).into(), header, revision: Revision::default() }
}
