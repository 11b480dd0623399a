//! Pieces of messages that many formats write alike.

mod list;
mod message;
mod numbers;

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde_json::Value;

pub use self::list::Blocks;
pub use self::message::{part, parts};
pub use self::numbers::respell;
use super::records;
use crate::conversation::{Entry, Part};

pub const UNKNOWN_MEDIA: &str = "application/octet-stream";

/// A call whose arguments are JSON, or a string that may hold JSON.
pub fn call(id: Option<String>, tool: String, arguments: Value) -> Entry {
    match arguments {
        Value::Null => Entry::tool_call(id, tool, Value::Object(Default::default())),
        Value::String(text) => {
            let Some(input) = parse_leniently(&text).filter(is_exact) else {
                return Entry::tool_call(id, tool, text.into());
            };
            let mut call = Entry::tool_call(id, tool, input);
            respell(&mut call, &text);
            call
        }
        input => Entry::tool_call(id, tool, input),
    }
}

/// The call whose id, tool and arguments an object has under these keys.
pub fn take_call(object: &mut Value, [id, tool, arguments]: [&str; 3]) -> Entry {
    let (id, tool) = (take_text(object, id), take_text(object, tool).unwrap_or_default());
    call(id, tool, take(object, arguments))
}

pub fn count(number: &Value) -> Option<usize> {
    number.as_u64()?.try_into().ok()
}

/// An integer beyond 64 bits is parsed as a float, which loses its last digits.
fn is_exact(value: &Value) -> bool {
    match value {
        Value::Number(number) if number.is_f64() => number.as_f64().map(f64::abs) < Some(9.2e18),
        Value::Array(items) => items.iter().all(is_exact),
        Value::Object(fields) => fields.values().all(is_exact),
        _ => true,
    }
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

/// Whether any string in `value` passes `test`.
pub fn holds(value: &Value, test: fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| holds(item, test)),
        Value::Object(fields) => fields.values().any(|field| holds(field, test)),
        _ => false,
    }
}

/// The value that a record should have held.
pub fn required<T>(value: Option<T>) -> serde_json::Result<T> {
    value.ok_or_else(|| serde::de::Error::custom("a field is missing"))
}

/// Moves a string out of an object, so that long texts are not copied.
pub fn take_text(object: &mut Value, key: &str) -> Option<String> {
    object.get_mut(key).and_then(|value| match value {
        Value::String(text) => Some(std::mem::take(text)),
        _ => None,
    })
}

/// Moves a field out of an object. Null if there is none, or if this is no object.
pub fn take(object: &mut Value, key: &str) -> Value {
    object.get_mut(key).map(Value::take).unwrap_or_default()
}

/// A list's items, or a lone value as a list of one.
pub fn items(value: Value) -> Vec<Value> {
    match value {
        Value::Null => Vec::new(),
        Value::Array(items) => items,
        one => vec![one],
    }
}

/// A string as it stands, and anything else as JSON.
pub fn as_words(value: Value) -> String {
    match value {
        Value::String(text) => text,
        other => other.to_string(),
    }
}

/// Data that does not decode is kept as the text it is.
pub fn base64_media(media_type: Option<&str>, data: &str) -> Part {
    let bare: Vec<u8> = data.bytes().filter(|byte| !b"= \r\n".contains(byte)).collect();
    match STANDARD_NO_PAD.decode(bare) {
        Ok(bytes) => Part::media(media_type.unwrap_or(UNKNOWN_MEDIA), bytes),
        Err(_) => Part::text(data),
    }
}

/// The `source` of an image or a document, in Anthropic's API.
pub fn source(source: &Value) -> Option<Part> {
    Some(match source["type"].as_str()? {
        "base64" => base64_media(source["media_type"].as_str(), source["data"].as_str()?),
        "text" => Part::text(source["data"].as_str()?),
        _ => url_media(source["url"].as_str()?),
    })
}

/// The bytes of a `data:` URL. Any other address is never fetched, and is kept as text.
pub fn url_media(url: &str) -> Part {
    match url.strip_prefix("data:").and_then(|rest| rest.split_once(";base64,")) {
        Some((media_type, data)) => base64_media(Some(media_type), data),
        None => Part::text(url),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn texts(arguments: &str) -> Vec<String> {
        let parts = call(None, "tool".into(), arguments.into()).parts;
        parts.iter().filter_map(Part::as_text).map(str::to_owned).collect()
    }

    #[test]
    fn numbers_keep_every_digit() {
        let exact = ["18446744073709551615", "-9223372036854775808", "2.638344616030823e-256"];
        assert_eq!(texts(&format!("[{}]", exact.join(","))), exact);
        let huge = r#"{"ids": [340282366920938463463374607431768211455]}"#;
        assert_eq!(texts(huge), [huge]);
    }
}
