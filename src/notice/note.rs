//! The handoff note: how a notice holds it, and finding it there again.

use super::quote::fenced;
use crate::text::unfenced_lines;

pub const UNSTATED: &str = "(none stated)";
const INTRODUCTION: &str = "The handoff note, quoted from whoever handed off:\n";

pub fn quoted(note: &str) -> String {
    format!("{INTRODUCTION}{}", fenced(note))
}

/// The note of a committed notice, byte for byte.
pub fn note_in(notice: &str) -> Option<&str> {
    let heading = unfenced_lines(notice).find(|line| *line == "## In flight")?;
    let start = heading.as_ptr().addr() - notice.as_ptr().addr() + heading.len();
    let block = notice[start..].strip_prefix('\n')?;
    if let Some(quoted) = block.strip_prefix(INTRODUCTION) {
        let (fence, rest) = quoted.split_once('\n')?;
        return Some(rest.split_once(&format!("\n{fence}\n"))?.0);
    }
    // In format 1 it stands bare, before the block's other lines.
    let block = block.rsplit_once("\n\n## Chapters\n")?.0;
    let ends = ["\n\nThe last turn ", "\n- Not archived, only in"].map(|next| block.rfind(next));
    let note = &block[..ends.into_iter().flatten().min().unwrap_or(block.len())];
    (!note.starts_with(UNSTATED)).then_some(note)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_note_is_found_again_in_either_format() {
        let notice = |block: &str| format!("# T\n\n## In flight\n{block}\n\n## Chapters\n1. One\n");
        let note = "Next:\n```\n## Chapters\n```\n  tax.py ";
        assert_eq!(note_in(&notice(&quoted(note))), Some(note));
        assert_eq!(note_in(&notice("tax.py\n\nThe last turn is still open.")), Some("tax.py"));
        assert_eq!(note_in(&notice(UNSTATED)), None);
    }
}
