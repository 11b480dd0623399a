//! Versions that log no attachments leave one trace of a prompt typed while the model works: its
//! passage through the queue. It is enqueued, and removed when the model is given it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::prompt::{self, Author};
use super::record::{Block, Record, parse};
use crate::hosts::blocks::Blocks;
use crate::hosts::sink::{Sink, fingerprint, remember};

const LONGEST: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    /// The log has attachments, which tell the same more exactly.
    superseded: bool,
    waiting: VecDeque<String>,
    said: VecDeque<u32>,
}

impl Queue {
    pub fn operate(&mut self, record: &Record, sink: &mut Sink) {
        if self.superseded {
            return;
        }
        let content = parse::<Blocks<Block>>(record.content).map(|blocks| {
            blocks.0.into_iter().filter_map(|block| block.text).collect::<Vec<_>>().join("\n")
        });
        match record.operation.as_deref().unwrap_or_default() {
            "enqueue" => remember(&mut self.waiting, content.unwrap_or_default(), LONGEST),
            // These start a turn, or go back to the editor.
            "dequeue" => drop(self.waiting.pop_front()),
            "popAll" => self.waiting.clear(),
            "remove" => {
                let named = self.waiting.iter().position(|text| Some(text) == content.as_ref());
                if let Some(text) = self.waiting.remove(named.unwrap_or(0)) {
                    remember(&mut self.said, fingerprint(&text), LONGEST);
                    prompt::classify(vec![text.into()], Author::Unstated, false).emit(sink);
                }
            }
            _ => {}
        }
    }

    pub fn note_attachment(&mut self) {
        self.superseded = true;
        self.waiting.clear();
    }

    /// Whether `text` was already taken from the queue, as when it is a log's first attachment.
    pub fn was_said(&mut self, text: &str) -> bool {
        let index = self.said.iter().position(|&said| said == fingerprint(text));
        index.and_then(|index| self.said.remove(index)).is_some()
    }

    /// Whether this is small enough to go in a mark.
    pub fn is_small(&self) -> bool {
        self.waiting.iter().map(String::len).sum::<usize>() < 16 * 1024
    }
}
