//! What a removal leaves of the block.

use super::layout::HEADING;

const REMOVED: &str =
    "These excerpts were taken out, because text on their path was removed on request.";

/// `notice` without the block's excerpts, for when text that they may hold has been removed. An
/// excerpt can end inside a value, so no search would find it. Every line keeps its number.
pub fn without_state(notice: &str) -> String {
    let mut lines: Vec<_> = notice.split('\n').collect();
    let end = lines.iter().rposition(|line| *line == "## Chapters").unwrap_or(0);
    // The block has no fence, so a heading before one is in the note.
    let start = lines[..end].iter().rposition(|line| *line == HEADING || line.starts_with("```"));
    if let Some(start) = start.filter(|start| lines[*start] == HEADING && start + 1 < end) {
        lines[start + 1..end].fill("");
        lines[start + 1] = REMOVED;
    }
    lines.join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_removal_empties_the_block_and_nothing_else() {
        let note = format!("## In flight\n```\n{HEADING}\nmine\n## Chapters\n```\n\n");
        let notice = |block: &str| format!("{note}{block}## Chapters\n1. One\n");
        let emptied = without_state(&notice(&format!("{HEADING}\nIntro\n> hunt […]\n\n")));
        assert_eq!(emptied, notice(&format!("{HEADING}\n{REMOVED}\n\n\n")));
        assert_eq!(without_state(&emptied), emptied);
        assert_eq!(without_state(&notice("")), notice(""));
    }
}
