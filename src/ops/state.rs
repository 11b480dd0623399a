//! Where a session stands. Nothing is archived to tell it.

use super::segment::{Turn, segment};
use super::select::{self, Session};
use super::{handoff, waiting};
use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::search::{Filter, WaitingPage};

pub struct State {
    /// `## Where things stand` at the end of its chapters, if it has any.
    pub block: Option<String>,
    /// The turns after those that a hook has seen.
    pub waiting: Vec<WaitingPage>,
    /// All turns after those, if its log is on this machine.
    pub unarchived: Vec<Turn>,
}

pub fn state(cx: &Context, session: &Session, tokens: usize) -> Result<State> {
    let mut waiting = waiting::admitted(cx, &Filter::default());
    waiting.retain(|page| page.source.session.as_ref() == Some(&session.key));
    let unarchived = session.log.as_ref().map(|log| segment(cx, log)).transpose()?;
    let unarchived = unarchived.unwrap_or_default();
    let has_turns = !waiting.is_empty() || !unarchived.is_empty();
    let block = match select::path_of(cx, session) {
        Err(error) if error.kind() == ErrorKind::NotFound && has_turns => {
            cx.store.is_forgotten(&session.key)?.then_some(error).map_or(Ok(None), Err)?
        }
        path => Some(handoff::where_things_stand(cx, &path?, tokens)),
    };
    Ok(State { block, waiting, unarchived })
}
