//! Reads a log in file order. Walking parent links instead would lose parallel results.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::header;
use super::interpret::{Interpreter, Memory};
use super::record::{Record, usable};
use super::sidechain::Sidechains;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::hosts::Source;
use crate::hosts::format::Format;
use crate::hosts::sink::{Sink, fingerprint};

#[derive(Serialize, Deserialize)]
pub struct Log {
    key: SessionKey,
    /// The inline sidechain to read, if not the main conversation.
    part: Option<String>,
    sidechains: Sidechains,
    memory: Memory,
}

impl Log {
    pub fn new(source: &Source) -> Result<Self> {
        let (sidechains, memory) = Default::default();
        Ok(Self { key: header::read(source)?.key, part: source.part.clone(), sidechains, memory })
    }
}

impl Format for Log {
    const MEASURES_REQUESTS: bool = true;

    fn read(&mut self, text: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let record: Record = match serde_json::from_str(text) {
            // The main conversation keeps it.
            Err(_) if self.part.is_some() => return Ok(()),
            record => record?,
        };
        sink.time = record.time();
        sink.anchor = usable(&record.parent_uuid).map(|parent| fingerprint(parent).into());
        sink.record_type.clone_from(&record.kind);
        let has_own_file = self.key.agent.is_some() && self.part.is_none();
        let chain = if has_own_file { None } else { self.sidechains.chain_of(&record) };
        let mut interpreter =
            Interpreter { key: &self.key, memory: &mut self.memory, sink, record: &record };
        if chain == self.part {
            interpreter.read()?;
        } else if self.part.is_none() {
            interpreter.subagent(chain);
        }
        Ok(())
    }

    fn state(&self) -> Option<Value> {
        serde_json::to_value(self).ok().filter(|_| self.memory.queue.is_small())
    }
}
