//! Plans and their verdicts, which the host gives only in the words of a tool result.

use crate::conversation::{Entry, Verdict};

pub const TOOL: &str = "exit_plan_mode";
pub const FEEDBACK: &str = "their feedback: ";

/// The plan that a call puts up for review. The host refuses one that has no title.
pub fn proposed(call: &Entry) -> Option<&str> {
    let plan = call.argument("plan").filter(|_| call.label.as_deref() == Some(TOOL));
    plan.filter(|plan| plan.trim_start().starts_with('#'))
}

pub fn verdict(result: &Entry, error_code: Option<&str>) -> Verdict {
    let text = result.texts().next().unwrap_or_default();
    // The user's feedback may hold any words at all.
    let words = text.split(FEEDBACK).next().unwrap_or(text);
    if !result.error && words.starts_with("Plan approved") {
        Verdict::Approved
    } else if words.contains("dismissed the plan review")
        || words.contains("only available in plan mode")
        || error_code == Some("ASK_ABORTED")
    {
        Verdict::Dismissed
    } else if words.contains("keep planning") {
        Verdict::Rejected
    } else {
        Verdict::Unknown
    }
}
