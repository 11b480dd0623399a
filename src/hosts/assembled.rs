//! The reader of a conversation that must be put together first, from rows or from a list of changes.

use std::path::Path;

use super::format::{Format, Session};
use super::{Mark, Place, Reader};
use crate::conversation::Event;
use crate::error::Result;

/// `opening` is what was learnt while putting it together.
pub fn open(
    log: &Path,
    format: impl Format,
    opening: Vec<Event>,
    messages: impl Iterator<Item = Result<String>> + 'static,
) -> Box<dyn Reader> {
    Box::new(Assembled { session: Session::new(log, format), opening, messages, count: 0 })
}

struct Assembled<F, I> {
    session: Session<F>,
    opening: Vec<Event>,
    messages: I,
    count: u64,
}

impl<F: Format, I: Iterator<Item = Result<String>>> Reader for Assembled<F, I> {
    fn read(&mut self, events: &mut Vec<Event>) -> Result<bool> {
        events.append(&mut self.opening);
        let Some(message) = self.messages.next() else { return Ok(self.session.finish(events)) };
        self.count += 1;
        self.session.read(&message?, events);
        Ok(true)
    }

    fn place(&self) -> Place {
        self.session.format.place().unwrap_or(Place { unit: "message", number: self.count.max(1) })
    }

    fn mark(&self) -> Option<Mark> {
        None
    }
}
