//! A plan is the argument of an `ExitPlanMode` call, and its verdict is that call's result.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::record::parse;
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

pub struct Judgement {
    verdict: Verdict,
    /// Whether the verdict has a proposed plan to fall on.
    proposed: bool,
    /// The approved text, where it is not the proposed one.
    approved_text: Option<String>,
}

#[derive(Deserialize)]
struct Approval {
    plan: String,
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

    pub fn judge(&mut self, result: &Entry, details: Option<&RawValue>) -> Option<Judgement> {
        let Self::Awaited { call, has_text: proposed } = self else { return None };
        if *call != result.call {
            return None;
        }
        let proposed = *proposed;
        let text = result.texts().next().unwrap_or_default();
        *self = Self::None;
        let verdict = if !result.error && text.starts_with("User has approved") {
            Verdict::Approved
        } else if result.error && text.contains("the user said:") {
            Verdict::Rejected
        } else {
            if proposed && result.error && text.starts_with("The user doesn't want to proceed") {
                *self = Self::Refused;
            }
            Verdict::Unknown
        };
        let differs = !proposed || text.contains("## Approved Plan (edited by user)");
        let approved =
            parse::<Approval>(details.filter(|_| verdict == Verdict::Approved && differs));
        Some(Judgement { verdict, proposed, approved_text: approved.map(|approval| approval.plan) })
    }

    pub fn goes_on(&mut self, sink: &mut Sink) {
        if matches!(self, Self::Refused) {
            *self = Self::None;
            sink.events.push(Event::Verdict(Verdict::Dismissed));
        }
    }

    /// The prompt just emitted brought a plan that was approved in another session.
    pub fn open_with(&mut self, plan: &str, sink: &mut Sink) {
        *self = Self::None;
        let approved_text = Some(plan.to_owned());
        Judgement { verdict: Verdict::Approved, proposed: false, approved_text }.emit(sink);
    }
}

impl Judgement {
    /// The verdict on a proposal that the user edited and so replaced. It precedes the result,
    /// since one entry gives only one verdict.
    pub fn on_replaced(&self) -> Option<Event> {
        (self.proposed && self.approved_text.is_some()).then_some(Event::Verdict(Verdict::Rejected))
    }

    pub fn emit(self, sink: &mut Sink) {
        if let Some(text) = self.approved_text {
            sink.events.extend([Event::Plan(text), Event::Verdict(self.verdict)]);
        } else if self.proposed {
            sink.events.push(Event::Verdict(self.verdict));
        }
        if self.verdict == Verdict::Approved {
            sink.planning(false);
        }
    }
}
