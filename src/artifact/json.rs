//! The outline of a JSON document, however it is spread over lines.

use std::collections::BTreeMap;

use serde_json::value::RawValue;

use super::lines::{Section, excerpt};
use crate::text::counted;

/// Values longer than this many bytes are opened, down to `DEEPEST` levels.
const LARGE: usize = 1500;
const DEEPEST: usize = 4;
/// A long array is listed by this many evenly spaced items.
const SAMPLES: usize = 20;

pub fn sections(text: &str) -> Option<Vec<Section>> {
    let mut sections = Vec::new();
    open(text, "", members(text)?, 1, &mut sections);
    Some(sections)
}

/// The values in an object or array, in order, each with the step that leads to it.
fn members(json: &str) -> Option<Vec<(String, &str)>> {
    let mut members: Vec<(String, &str)> = if json.trim_start().starts_with('[') {
        let items: Vec<&RawValue> = serde_json::from_str(json).ok()?;
        items.iter().enumerate().map(|(at, item)| (format!("[{at}]"), item.get())).collect()
    } else {
        let fields: BTreeMap<String, &RawValue> = serde_json::from_str(json).ok()?;
        let step = |key: &str| format!(".{}", excerpt(&key.escape_debug().to_string(), 0, 60));
        fields.iter().map(|(key, value)| (step(key), value.get())).collect()
    };
    members.sort_by_key(|(_, value)| value.as_ptr());
    Some(members)
}

fn open(text: &str, path: &str, inside: Vec<(String, &str)>, depth: usize, out: &mut Vec<Section>) {
    let is_array = inside.first().is_some_and(|(step, _)| step.starts_with('['));
    let stride = if is_array { inside.len().div_ceil(SAMPLES) } else { 1 };
    for (step, value) in inside.into_iter().step_by(stride) {
        let (path, offset) =
            (format!("{path}{step}"), value.as_ptr().addr() - text.as_ptr().addr());
        match (value.len() > LARGE).then(|| members(value)).flatten() {
            Some(inner) => {
                let noun = if value.starts_with('[') { "item" } else { "key" };
                out.push(Section {
                    offset,
                    label: format!("{path}: {}", counted(inner.len(), noun)),
                });
                if depth < DEEPEST && stride == 1 {
                    open(text, &path, inner, depth + 1, out);
                }
            }
            None => {
                let start: Vec<_> = value.split_whitespace().take(40).collect();
                out.push(Section { offset, label: format!("{path}: {}", start.join(" ")) });
            }
        }
    }
}
