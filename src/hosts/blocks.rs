//! Pieces of messages that many formats write alike.

use serde_json::Value;

use super::records;
use crate::conversation::Entry;

/// A call whose arguments are JSON, or a string that may hold JSON.
pub fn call(id: Option<String>, tool: String, arguments: Value) -> Entry {
    let input = match arguments {
        Value::Null => Value::Object(Default::default()),
        Value::String(text) => parse_leniently(&text).unwrap_or(Value::String(text)),
        other => other,
    };
    Entry::tool_call(id, tool, input)
}

fn parse_leniently(json: &str) -> Option<Value> {
    serde_json::from_str(json).ok().or_else(|| {
        let mut mended = json.as_bytes().to_owned();
        records::mend_surrogates(&mut mended);
        serde_json::from_slice(&mended).ok()
    })
}

/// Whether an entry holds nothing but white space.
pub fn is_blank(entry: &Entry) -> bool {
    entry.parts.iter().all(|part| part.as_text().is_some_and(|text| text.trim().is_empty()))
}
