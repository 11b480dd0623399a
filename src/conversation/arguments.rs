//! A call's arguments as a flat list of leaves, so that every string can be shown unescaped.

use serde_json::{Value, json};

use super::{Part, Slot};

pub fn flatten(input: Value) -> Vec<Part> {
    let mut parts = Vec::new();
    if input.as_object().is_none_or(|fields| !fields.is_empty()) {
        push_leaves(input, String::new(), &mut parts);
    }
    parts
}

fn push_leaves(value: Value, path: String, parts: &mut Vec<Part>) {
    match value {
        Value::Object(fields) if !fields.is_empty() => {
            for (key, value) in fields {
                push_leaves(value, with_key(&path, &key), parts);
            }
        }
        Value::Array(items) if !items.is_empty() => {
            for (index, item) in items.into_iter().enumerate() {
                push_leaves(item, format!("{path}[{index}]"), parts);
            }
        }
        Value::String(text) => parts.push(Part { slot: Slot::Argument(path), ..Part::text(text) }),
        other => parts.push(Part { slot: Slot::Literal(path), ..Part::text(other.to_string()) }),
    }
}

fn with_key(path: &str, key: &str) -> String {
    let plain = !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-$@".contains(c));
    match (plain, path) {
        (true, "") => key.to_owned(),
        (true, _) => format!("{path}.{key}"),
        (false, _) => format!("{path}[{}]", Value::from(key)),
    }
}

/// `path` with each of its keys as `rename` gives it.
pub fn rename_keys(mut path: &str, mut rename: impl FnMut(&str) -> String) -> String {
    let mut renamed = String::new();
    while let Some((step, rest)) = next_step(path).filter(|_| !path.is_empty()) {
        renamed = match step.as_str() {
            Some(key) => with_key(&renamed, &rename(key)),
            None => format!("{renamed}[{step}]"),
        };
        path = rest;
    }
    renamed + path
}

pub fn rebuild(parts: &[Part]) -> Value {
    let mut input = json!({});
    for part in parts {
        let Some(text) = part.as_text() else { continue };
        match &part.slot {
            Slot::Argument(path) => *leaf(&mut input, path) = text.into(),
            Slot::Literal(path) => {
                // A number with more digits than a float holds is given as a string.
                let is_whole = |value: &Value| {
                    !value.is_f64()
                        || text.len() <= value.to_string().len().max(17)
                            && text.contains(['.', 'e', 'E'])
                };
                let value = serde_json::from_str(text).ok().filter(is_whole);
                *leaf(&mut input, path) = value.unwrap_or_else(|| text.into());
            }
            _ => {}
        }
    }
    input
}

/// The place that `path` names, made if need be. A path that was tampered with becomes a key.
fn leaf<'a>(mut value: &'a mut Value, mut path: &str) -> &'a mut Value {
    const DEEPEST: usize = 128;
    for _ in 0..DEEPEST {
        if path.is_empty() {
            return value;
        }
        let (step, rest) = next_step(path).unwrap_or((path.into(), ""));
        (value, path) = (child(value, step), rest);
    }
    if path.is_empty() { value } else { child(value, path.into()) }
}

fn next_step(path: &str) -> Option<(Value, &str)> {
    let Some(inner) = path.strip_prefix('[') else {
        let path = path.strip_prefix('.').unwrap_or(path);
        let (key, rest) = path.split_at(path.find(['.', '[']).unwrap_or(path.len()));
        return Some((key.into(), rest));
    };
    let mut steps = serde_json::Deserializer::from_str(inner).into_iter();
    let step = steps.next()?.ok()?;
    Some((step, inner[steps.byte_offset()..].strip_prefix(']')?))
}

fn child(parent: &mut Value, step: Value) -> &mut Value {
    let Some(index) = step.as_u64() else {
        if !parent.is_object() {
            *parent = json!({});
        }
        return &mut parent[step.as_str().unwrap_or_default()];
    };
    if !parent.is_array() {
        *parent = json!([]);
    }
    let items = parent.as_array_mut().expect("just made an array");
    // Leaves come in order, so a new index is always the next one.
    if index < items.len() as u64 {
        &mut items[index as usize]
    } else {
        items.push_mut(Value::Null)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_shape_of_input_is_rebuilt_exactly() {
        for input in [
            json!({}),
            json!("free text"),
            json!([[1, []], {"a": {}}]),
            json!({"edits": [{"old": "a", "new": null}], "a.b": {"": "x", "0": true, "q\"]": "1"}}),
        ] {
            assert_eq!(rebuild(&flatten(input.clone())), input);
        }
    }
}
