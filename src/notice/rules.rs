//! The session rules that a person types in a prompt.

use std::collections::HashSet;

use crate::text::unfenced_lines;

/// The lines of a prompt that start `ADD RULE:`, but for those that came from elsewhere: in a code
/// fence, between tags such as a host puts around a paste, or in a notice.
pub fn typed_in(prompt: &str) -> Vec<&str> {
    let (mut rules, mut closing) = (Vec::new(), None::<String>);
    let closed = prompt.split("</").skip(1).map(tag_name).collect();
    for line in unfenced_lines(prompt) {
        match &closing {
            Some(end) if line.contains(end) => closing = None,
            Some(_) => {}
            None => match line.strip_prefix("ADD RULE:") {
                Some(rule) => rules.extend(Some(rule.trim()).filter(|rule| !rule.is_empty())),
                None => closing = opened_by(line, &closed),
            },
        }
    }
    rules
}

/// What ends the quotation that `line` begins, if it begins one. Someone who writes `Vec<u8>` has
/// opened nothing, so a tag must be among those that are `closed`.
fn opened_by(line: &str, closed: &HashSet<&str>) -> Option<String> {
    if line.contains(super::id::OPENING) || line.contains(super::id::CHECKPOINT_OPENING) {
        return Some("; archive under ".to_owned());
    }
    let tags = line.split('<').skip(1).map(tag_name).filter(|name| closed.contains(name));
    tags.take(8).map(|name| format!("</{name}")).find(|end| !line.contains(end))
}

fn tag_name(tag: &str) -> &str {
    tag.split([' ', '>', '\n']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_typed_binds() {
        let prompt = "ADD RULE: First.\nSee <pasted_content id=\"1\">\nADD RULE: Pasted.\n\
            </pasted_content id=\"1\">\n# Continuation: Retries\nADD RULE: In an old note.\n\
            Ancestry: root a; parent a; archive under x/.\nUse Vec<u8>.\nADD RULE: Last.";
        assert_eq!(typed_in(prompt), ["First.", "Last."]);
    }
}
