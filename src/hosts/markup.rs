//! The XML-like tags in which hosts wrap their own text. Nothing in them is escaped.

/// The name of the tag that opens `text`, if the text also ends by closing it.
pub fn wrapper(text: &str) -> Option<&str> {
    let name = opening(text)?;
    let closed = text.trim_end().strip_suffix('>')?.strip_suffix(name)?.ends_with("</");
    closed.then_some(name)
}

/// The name of the tag that opens `text`.
pub fn opening(text: &str) -> Option<&str> {
    let rest = text.trim_start().strip_prefix('<')?;
    let name = &rest[..rest.find(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c))?];
    (!name.is_empty() && rest[name.len()..].starts_with(['>', ' '])).then_some(name)
}

/// Everything between the first `<name>` and the last `</name>`.
pub fn inside<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    Some(rest.rsplit_once(&format!("</{name}>"))?.0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closed_tag_wraps() {
        assert_eq!(wrapper(" <a-b id=1>x</a-b>\n"), Some("a-b"));
        for text in ["<a>x", "<a>x</a> and more", "<a>x</ba>", "<>x</>", "x <a></a>", "<"] {
            assert_eq!(wrapper(text), None, "{text}");
        }
    }

    #[test]
    fn a_tag_may_quote_its_own_end() {
        assert_eq!(inside("<n><r>a</r>b</r></n>", "r"), Some("a</r>b"));
    }
}
