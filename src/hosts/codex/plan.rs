//! A plan is a block in a reply. No verdict is logged, so it is read from the next request.

use std::path::Path;

use serde::{Deserialize, Serialize};

use super::find::Home;
use crate::conversation::{Event, Verdict};
use crate::hosts::files;
use crate::hosts::sink::Sink;

#[derive(Default, PartialEq, Serialize, Deserialize)]
pub enum Review {
    #[default]
    None,
    Awaited,
    /// Not approved at once, though it still can be.
    PassedOver,
}

/// The plan in a reply. Its tags stand on lines of their own, unlike a mention of them.
pub fn proposed_in(reply: &str) -> Option<String> {
    const OPENING: &str = "<proposed_plan>\n";
    let starts_line = |&start: &usize| start == 0 || reply[..start].ends_with('\n');
    let start = reply.match_indices(OPENING).map(|(start, _)| start).find(starts_line)?;
    let rest = &reply[start + OPENING.len()..];
    let plan = &rest[..rest.rfind("</proposed_plan>")?];
    (!plan.trim().is_empty()).then(|| plan.to_owned())
}

impl Review {
    pub fn propose(&mut self, plan: Option<String>, sink: &mut Sink) {
        if let Some(plan) = plan {
            *self = Self::Awaited;
            sink.events.push(Event::Plan(plan));
        }
    }

    /// The events that follow the prompt that opens a turn.
    pub fn answer(&mut self, prompt: &str, sink: &Sink) -> Vec<Event> {
        if let Some(plan) = approved_elsewhere(prompt, sink.log) {
            *self = Self::None;
            return match plan {
                Ok(plan) => vec![Event::Plan(plan), Event::Verdict(Verdict::Approved)],
                Err(why) => vec![Event::Warning(why)],
            };
        }
        let (verdict, next) = match self {
            Self::None => return Vec::new(),
            _ if approves(prompt) && !sink.is_planning() => (Verdict::Approved, Self::None),
            Self::PassedOver => return Vec::new(),
            Self::Awaited if sink.is_planning() => (Verdict::Rejected, Self::PassedOver),
            Self::Awaited => (Verdict::Unknown, Self::PassedOver),
        };
        *self = next;
        vec![Event::Verdict(verdict)]
    }
}

/// The words that the terminal and the desktop app send for the user.
fn approves(prompt: &str) -> bool {
    prompt.trim().trim_end_matches('.').eq_ignore_ascii_case("Implement the plan")
        || prompt.starts_with("PLEASE IMPLEMENT THIS PLAN:")
}

/// The plan that a prompt brings from the thread in which it was approved.
fn approved_elsewhere(prompt: &str, log: &Path) -> Option<Result<String, String>> {
    if prompt.starts_with("A previous agent produced the plan below") {
        return Some(Ok(prompt.split_once("\n\n")?.1.to_owned()));
    }
    let logged = prompt.strip_prefix("Read the approved plan at ")?;
    let path = Home::of_log(log).attachment(&logged[..logged.rfind(".md")? + ".md".len()])?;
    let plan = files::side_file(&path, &mut Vec::new());
    let plan = plan.map(|bytes| String::from_utf8_lossy(&bytes).into());
    Some(plan.ok_or_else(|| format!("the approved plan {} cannot be read", path.display())))
}
