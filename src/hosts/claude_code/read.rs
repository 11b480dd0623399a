//! Reads a log in file order. Walking parent links instead would lose parallel results.

use serde::{Deserialize, Serialize};

use super::interpret::{Interpreter, Memory, Session};
use super::record::{Record, usable};
use super::sidechain::Sidechains;
use super::{find, header};
use crate::conversation::Event;
use crate::error::Result;
use crate::hosts::records::{self, Position, Records};
use crate::hosts::tracker::{Tracker, fingerprint};
use crate::hosts::{Mark, Place, Reader, Source};

pub struct Log {
    records: Records,
    session: Session,
    state: State,
}

#[derive(Default, Serialize, Deserialize)]
struct State {
    tracker: Tracker,
    sidechains: Sidechains,
    memory: Memory,
}

impl Log {
    pub fn open(source: &Source, from: Option<&Mark>) -> Result<Self> {
        let position = from.map_or_else(Position::default, |mark| mark.position);
        Ok(Self {
            records: Records::open(&source.path, position)?,
            session: Session {
                key: header::read(source)?.key,
                part: source.part.clone(),
                tool_results: find::session_folder(&source.path).join(find::TOOL_RESULTS),
            },
            state: from.map(Mark::state).transpose()?.unwrap_or_default(),
        })
    }
}

impl Reader for Log {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        let Some(text) = self.records.next(events)? else { return Ok(false) };
        self.state.take(&self.session, text, events);
        Ok(true)
    }

    fn place(&self) -> Place {
        Place { unit: "line", number: self.records.line() }
    }

    fn mark(&self) -> Option<Mark> {
        let small = self.state.memory.queue.is_small();
        small.then(|| Mark::new(self.records.position(), &self.state))?
    }
}

impl State {
    fn take(&mut self, session: &Session, text: &str, events: &mut Vec<Event>) {
        let Ok(record) = serde_json::from_str::<Record>(text) else {
            if session.part.is_none() {
                records::keep_raw("unreadable line", text, events);
            }
            return;
        };
        let anchor = usable(&record.parent_uuid).map(|parent| fingerprint(parent).into());
        let mut sink = self.tracker.sink(events, record.time(), anchor);
        let has_own_file = session.key.agent.is_some() && session.part.is_none();
        let chain = if has_own_file { None } else { self.sidechains.chain_of(&record) };
        if chain == session.part {
            let mut interpreter =
                Interpreter { session, memory: &mut self.memory, sink, record: &record };
            if interpreter.take(anchor).is_none() {
                let sort = if record.sort.is_empty() { "untyped" } else { &record.sort };
                records::keep_raw(sort, text, events);
            }
        } else if let (Some(chain), None) = (chain, &session.part) {
            sink.subagent(session.child(chain));
        }
    }
}
