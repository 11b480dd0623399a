//! Takes a value out of all that is archived.

use super::{removal, waiting};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::removal::recovery::Recoverable;
use crate::removal::scan;
use crate::removal::value::Redaction;
use crate::text::{day, one_line};

/// Anything shorter would match text that has nothing to do with it.
const SHORTEST_VALUE: usize = 4;

/// Takes `value` out of all that is archived or, without one, what today's patterns find.
pub fn redact(cx: &Context, value: Option<&str>, for_real: bool) -> Result<Redaction> {
    if value.is_some_and(|value| value.trim().chars().count() < SHORTEST_VALUE) {
        return Err(Error::usage(format!("a value needs at least {SHORTEST_VALUE} characters"))
            .with_hint("give the whole secret"));
    }
    if let Some(value) = value
        && let Some(part) = cx.redactor.find(value).iter().find(|hit| hit.range.len() < value.len())
    {
        cx.observer.warn(&format!(
            "part of the value is a secret ({}), for which the archive holds a marker, so the whole \
             may not be found; redact that part, and what stands around it, one at a time",
            part.kind
        ));
    }
    let plan = || {
        let values = match value {
            Some(value) => vec![value.to_owned()],
            None => {
                let findings = scan::everything(&cx.store, &|text| cx.redactor.find(text))?;
                for finding in &findings {
                    cx.observer.note(&format!("Found {} in {}.", finding.kind, finding.place));
                }
                findings.into_iter().map(|finding| finding.value).collect()
            }
        };
        for kept in Recoverable::all(&cx.store)? {
            for value in &values {
                if kept.holds(&cx.store, value)? {
                    let (session, until) = (one_line(&kept.session.name()), day(kept.until));
                    cx.observer.warn(&format!(
                        "it also lies in what is kept of {session} for `git chapters recover`, until {until}"
                    ));
                    break;
                }
            }
        }
        Redaction::plan(&cx.store, values, false)
    };
    if !for_real {
        waiting::warn_of(cx, |_| true);
    }
    removal::remove(cx, for_real, plan, |plan, _| plan.begin(&cx.store))
}
