//! The plans on a session's path.

use super::select::{self, Session};
use crate::chapter::label::plan_title;
use crate::context::Context;
use crate::error::{ErrorKind, Result};
use crate::import::{Unarchived, session};
use crate::notice::plans::{self, Kept, Plan};
use crate::store::Commit;

/// The plans on a session's path, and then those that only its log holds so far.
pub fn plans(cx: &Context, session: &Session) -> Result<Vec<Plan>> {
    let left = session.log.as_ref().map(|log| session::unarchived(cx, log, &Default::default()));
    let left = left.transpose()?.flatten();
    let path = match select::path_of(cx, session) {
        Err(error) if error.kind() == ErrorKind::NotFound && left.is_some() => Vec::new(),
        path => path?,
    };
    Ok(plans_along(cx, &path, left.as_ref()))
}

pub fn plans_along(cx: &Context, path: &[Commit], left: Option<&Unarchived>) -> Vec<Plan> {
    let in_log = left.iter().flat_map(|left| &left.plans).map(|(text, place, verdict)| {
        Plan::new(plan_title(&cx.redacted(text)), *verdict, Kept::InLog(place.clone()))
    });
    plans::along(path).into_iter().chain(in_log).collect()
}
