//! Each thing that the user said, with what came of it.

use super::digest::{Event, Said};
use super::item::Place;
use super::wording;

pub struct Turn<'a> {
    pub place: Place,
    pub said: &'a Said,
    /// It answers a question or refuses a call, within the turn before it.
    pub is_answer: bool,
    /// The agent's last step, if it took any.
    pub last_step: Option<Place>,
    /// An excerpt of that step, if it is a reply.
    pub closing: Option<&'a str>,
    /// The replies that closed it in sessions before the one of its last step.
    pub handed_off: Vec<(Place, &'a str)>,
    pub changed_files: bool,
    pub stopped: Option<(Place, &'a str)>,
}

pub fn turns(events: &[(Place, Event)]) -> Vec<Turn<'_>> {
    let (mut turns, mut session) = (Vec::<Turn<'_>>::new(), None);
    for (place, event) in events {
        match (event, turns.last_mut()) {
            (Event::Prompt(said) | Event::Answer(said), _) => {
                turns.push(Turn {
                    place: *place,
                    said,
                    is_answer: matches!(event, Event::Answer(_)),
                    last_step: None,
                    closing: None,
                    handed_off: Vec::new(),
                    changed_files: false,
                    stopped: None,
                });
            }
            (Event::NewSession, _) => session = Some(*place),
            (Event::Worked { closing }, Some(turn)) => {
                // A notice is no prompt, so what a child does with it falls in its parent's turn.
                let closed = turn.last_step.zip(turn.closing).filter(|_| turn.stopped.is_none());
                turn.handed_off.extend(closed.filter(|(step, _)| Some(*step) < session));
                (turn.last_step, turn.closing) = (Some(*place), closing.as_deref());
                turn.stopped = None;
            }
            (Event::Changed { .. }, Some(turn)) => turn.changed_files = true,
            (Event::Stopped(why), Some(turn)) => turn.stopped = Some((*place, why)),
            _ => {}
        }
    }
    turns
}

impl Turn<'_> {
    /// A command that only the host saw, such as `/model`.
    pub fn is_for_the_host(&self) -> bool {
        self.last_step.is_none() && self.stopped.is_none() && wording::is_command(&self.said.text)
    }

    /// Whether it only sends the agent on with an earlier request.
    pub fn asks_nothing(&self) -> bool {
        let only_assents =
            || self.said.attachments.is_none() && wording::only_assents(&self.said.text);
        self.is_answer || self.is_for_the_host() || only_assents()
    }

    pub fn is_finished(&self) -> bool {
        self.stopped.is_none() && (self.closing.is_some() || self.is_for_the_host())
    }
}
