//! Reads a log in file order. Walking parent links instead would lose parallel results.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::copy::{self, Original};
use super::header;
use super::interpret::{Interpreter, Memory};
use super::record::{Record, usable};
use super::repeats::{self, Seen};
use super::sidechain::Sidechains;
use crate::conversation::{Event, SessionKey};
use crate::error::Result;
use crate::hosts::Source;
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, fingerprint};
use crate::hosts::tools::Tools;

#[derive(Default, Serialize, Deserialize)]
pub struct Log {
    key: SessionKey,
    /// The inline sidechain to read, if not the main conversation.
    part: Option<String>,
    sidechains: Sidechains,
    seen: Seen,
    /// Set while a subagent's opening copy lasts: the ids that its messages may have.
    #[serde(skip)]
    copied: Option<HashSet<String>>,
    copies_main: bool,
    memory: Memory,
}

impl Log {
    pub fn new(source: &Source) -> Result<Self> {
        let (header, original) = header::read(source)?;
        Ok(Self {
            key: header.key,
            part: source.part.clone(),
            seen: Seen::from_start(),
            copied: original.as_ref().map(Original::messages),
            copies_main: original.is_some_and(|original| original.agent.is_none()),
            ..Self::default()
        })
    }
}

impl Format for Log {
    const TOOLS: &'static dyn Tools = &super::ClaudeCode;
    const MEASURES_REQUESTS: bool = true;

    fn read(&mut self, text: &str, sink: &mut Sink) -> serde_json::Result<()> {
        // The main conversation keeps what cannot be read.
        let unreadable = |_: &_| sink.is_kept_elsewhere = self.part.is_some();
        let mut record = Record::parse(text).inspect_err(unreadable)?;
        sink.time = record.time();
        sink.anchor = usable(&record.parent_uuid).map(|parent| fingerprint(parent).into());
        sink.record_type.clone_from(&record.kind);
        let has_own_file = self.key.agent.is_some() && self.part.is_none();
        let chain = if has_own_file { None } else { self.sidechains.chain_of(&record) };
        let is_ours = chain == self.part || record.kind == "result";
        if !is_ours && self.part.is_some() {
            return Ok(());
        }
        let is_repeat = |id| self.seen.is_repeat(id, sink.time, sink.log, sink.line);
        let is_own = is_ours
            && record.copy_of.is_none()
            && !repeats::identity(&record).is_some_and(is_repeat);
        if self.copied.take_if(|copied| copy::ends_at(&record, copied)).is_some() {
            sink.events.push(Event::CopyEnds);
        }
        let (message, key, record) = (record.message.take(), &self.key, &record);
        sink.is_from_parent = key.agent.is_some() && !(self.copies_main && self.copied.is_some());
        let mut interpreter = Interpreter { key, memory: &mut self.memory, sink, record };
        if is_own {
            return interpreter.read(message);
        }
        if !is_ours {
            interpreter.subagent(chain);
        }
        if is_ours || record.parent_tool_use_id.is_some() {
            let memory = &mut Memory::default();
            sink.repeat(|sink| drop(Interpreter { key, memory, sink, record }.read(message)));
        }
        Ok(())
    }

    fn state(&self) -> Option<impl Serialize> {
        (self.copied.is_none() && self.memory.queue.is_small()).then_some(self)
    }
}
