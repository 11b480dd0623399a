//! Versions that log no attachments leave one trace of a prompt typed while the model works: its
//! passage through the queue. It is enqueued, and removed when the model is given it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use super::prompt::{self, Author};
use super::record::{Block, Record, parse};
use crate::hosts::blocks::Blocks;
use crate::hosts::sink::{Sink, Stage, fingerprint, remember};

const LONGEST: usize = 32;

#[derive(Default, Serialize, Deserialize)]
pub struct Queue {
    /// The log has attachments, which tell the same more exactly.
    superseded: bool,
    waiting: VecDeque<Queued>,
    said: VecDeque<u32>,
}

#[derive(Serialize, Deserialize)]
struct Queued {
    text: String,
    /// The model was given it ahead of its place.
    is_given: bool,
}

impl Queued {
    fn is_due(&self) -> bool {
        !self.is_given && !self.text.starts_with('/')
    }
}

impl Queue {
    pub fn operate(&mut self, record: &Record, sink: &mut Sink) {
        let content = parse::<Blocks<Block>>(record.content).map(|blocks| {
            blocks.0.into_iter().filter_map(|block| block.text).collect::<Vec<_>>().join("\n")
        });
        let operation = record.operation.as_deref().unwrap_or_default();
        // It may be taken back, or the session may end before the model is given it.
        if let ("enqueue", Some(text)) = (operation, &content)
            && sink.stage() != Stage::BetweenTurns
        {
            sink.inject("queued", text);
        }
        match operation {
            _ if self.superseded => {}
            "enqueue" => {
                let queued = Queued { text: content.unwrap_or_default(), is_given: false };
                remember(&mut self.waiting, queued, LONGEST);
            }
            // These start a turn, or go back to the editor.
            "dequeue" => drop(self.waiting.pop_front()),
            "popAll" => self.waiting.clear(),
            "remove" => self.remove(content, sink),
            _ => {}
        }
    }

    fn remove(&mut self, named: Option<String>, sink: &mut Sink) {
        let at = self.waiting.iter().position(|queued| Some(&queued.text) == named.as_ref());
        let Some(first) = self.waiting.remove(at.unwrap_or(0)) else { return };
        let mut give = |text: &str, sink: &mut Sink| {
            remember(&mut self.said, fingerprint(text), LONGEST);
            prompt::classify(vec![text.to_owned().into()], Author::Unstated, false).emit(sink);
        };
        if first.is_given {
            sink.repeat(|sink| give(&first.text, sink));
        } else {
            give(&first.text, sink);
        }
        // A slash command waits for the end of the turn, so the host removed the prompt behind it.
        if at.is_none()
            && !first.is_due()
            && let Some(next) = self.waiting.iter_mut().find(|next| next.is_due())
        {
            (next.is_given, sink.is_newly_read) = (true, true);
            give(&next.text, sink);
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
        self.waiting.iter().map(|queued| queued.text.len()).sum::<usize>() < 16 * 1024
    }
}
