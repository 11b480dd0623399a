//! How a committed notice gets to its child.

use super::clear::{self, Clear};
use super::{HandOff, HandedOff, hand_off};
use crate::context::Context;
use crate::error::Result;
use crate::hosts;
use crate::hosts::integration::{Child, ChildSpec};
use crate::ops::files;
use crate::ops::select::Session;

/// Hands a session off, and then takes the notice as far towards its child as it can go.
pub fn hand_off_and_launch(
    cx: &Context,
    session: &Session,
    request: &HandOff,
) -> Result<HandedOff> {
    let to = request.host.as_deref().map(hosts::agent).transpose()?;
    let handed = hand_off(cx, session, request)?;
    let Some(path) = &handed.path else { return Ok(handed) };
    let Some(integration) = to else {
        let clear = clear::await_clear(cx, session, request, &handed)?;
        return Ok(HandedOff { clear, ..handed });
    };

    let titled = request.title.is_some();
    let kind = if request.fork { "Fork" } else { "Continuation" };
    let spec = ChildSpec {
        notice: &handed.notice,
        path: &files::as_seen_from_here(cx, path),
        title: &if titled { handed.title.clone() } else { format!("{kind}: {}", handed.title) },
        titled,
        planning: handed.planning,
    };
    let child = (integration.child(&cx.environment, &spec))
        .map_err(|error| error.about(format!("the notice is {path}, but no child was made")))?;
    cx.warn_of(&child.warnings);
    Ok(HandedOff { child: Some(child), ..handed })
}

impl HandedOff {
    /// How the user starts the child, or that there is none.
    pub(crate) fn what_next(&self) -> String {
        let Some(path) = &self.path else {
            return "This was a dry run: no notice was committed.".to_owned();
        };
        if let Some(Child { id, command, headless, .. }) = &self.child {
            let made = id.as_ref().map(|id| format!("Made the child, {id}."));
            let made = made.as_deref().unwrap_or("The notice is ready.");
            return format!(
                "{made} In a terminal, run:\n  {command}\nOr, without one:\n  {headless}"
            );
        }
        let by_clear = self.clear.map_or("", |clear| match clear {
            Clear::Ready => {
                " Your next /clear in that session does so, unless you go on working there first."
            }
            Clear::NeedsHooks => {
                " With the hooks of `git chapters install`, your next /clear does so."
            }
        });
        format!("Start a new session with the notice, which is {path}.{by_clear}")
    }
}
