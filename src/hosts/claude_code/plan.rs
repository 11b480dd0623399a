//! A plan is the argument of an `ExitPlanMode` call, and its verdict is that call's result.

use serde::{Deserialize, Serialize};

use super::record::Record;
use super::result;
use crate::conversation::{Entry, Event, Verdict};
use crate::hosts::sink::Sink;

#[derive(Default, Serialize, Deserialize)]
pub enum Review {
    #[default]
    None,
    Awaited {
        call: Option<String>,
        /// Some versions log the plan only with its approval.
        has_text: bool,
    },
    /// Refused without feedback. Approving into a fresh session leaves the same trace, so this
    /// is a dismissal only if the conversation goes on.
    Refused,
}

impl Review {
    /// Emits a tool call, and any plan in it.
    pub fn call(&mut self, call: Entry, sink: &mut Sink) {
        let tool = call.label.as_deref().unwrap_or_default();
        if !matches!(tool, "ExitPlanMode" | "exit_plan_mode") {
            let enters = tool == "EnterPlanMode";
            sink.entry(call);
            return sink.planning(enters || sink.is_planning());
        }
        let plan = call.argument("plan").filter(|plan| !plan.trim().is_empty()).map(str::to_owned);
        *self = Self::Awaited { call: call.call.clone(), has_text: plan.is_some() };
        sink.entry(call);
        sink.events.extend(plan.map(Event::Plan));
        sink.planning(true);
    }

    /// Emits a result, and any verdict in it.
    pub fn result(&mut self, result: Entry, record: &Record, sink: &mut Sink) {
        let proposed = match self {
            Self::Awaited { call, has_text } if *call == result.call => *has_text,
            _ => return result::emit(result, record, sink),
        };
        let text = result.texts().next().unwrap_or_default();
        let is_refusal = result.error && text.starts_with("The user doesn't want to proceed");
        let (verdict, next) = match result.error {
            false if text.starts_with("User has approved") => (Verdict::Approved, Self::None),
            true if text.contains("the user said:") => (Verdict::Rejected, Self::None),
            _ if proposed && is_refusal => (Verdict::Unknown, Self::Refused),
            _ => (Verdict::Unknown, Self::None),
        };
        *self = next;
        let differs = !proposed || text.contains("## Approved Plan (edited by user)");
        if verdict == Verdict::Approved
            && differs
            && let Some(approved) = record.details()["plan"].as_str()
        {
            // One entry gives only one verdict, so that on the replaced plan comes before it.
            sink.events.extend(proposed.then_some(Event::Verdict(Verdict::Rejected)));
            result::emit(result, record, sink);
            return self.approve(approved, sink);
        }
        result::emit(result, record, sink);
        sink.events.extend(proposed.then_some(Event::Verdict(verdict)));
        sink.planning(sink.is_planning() && verdict != Verdict::Approved);
    }

    pub fn goes_on(&mut self, sink: &mut Sink) {
        if matches!(self, Self::Refused) {
            *self = Self::None;
            sink.events.push(Event::Verdict(Verdict::Dismissed));
        }
    }

    /// The entry just emitted brought a plan that is approved already.
    pub fn approve(&mut self, plan: &str, sink: &mut Sink) {
        *self = Self::None;
        sink.events.extend([Event::Plan(plan.to_owned()), Event::Verdict(Verdict::Approved)]);
        sink.planning(false);
    }
}
