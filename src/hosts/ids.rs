//! What can be told from the look of an id.

/// Whether an id can tell one thing from another. Published copies of logs often blank theirs.
pub fn is_usable(id: &str) -> bool {
    !id.is_empty() && !id.contains("REDACTED")
}

pub fn is_uuid(text: &str) -> bool {
    text.split('-').map(str::len).eq([8, 4, 4, 4, 12])
        && text.bytes().all(|byte| byte == b'-' || byte.is_ascii_hexdigit())
}
