//! Keeps quoted text quoted. A notice reaches the model as the user's message, so nothing that it
//! repeats may pass for one of its own lines.

/// `text`, byte for byte, between fences that nothing in it can close.
pub fn fenced(text: &str) -> String {
    let longest_run = text.split(|c| c != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest_run.max(2) + 1);
    format!("{fence}\n{text}\n{fence}")
}
