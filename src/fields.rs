//! Lines of `key: <JSON>`. They are valid YAML front matter and valid git trailers, and since each
//! value keeps to its line, no text in one can forge or end another.

use serde::Deserialize;
use serde_json::Value;

pub fn write<'a>(fields: impl IntoIterator<Item = (&'a String, &'a Value)>) -> String {
    let mut out = String::new();
    for (key, value) in fields {
        out.extend([key, ": "]);
        for character in value.to_string().chars() {
            // JSON leaves these bare, but YAML or a terminal would act on them.
            if character.is_control()
                || "\u{2028}\u{2029}\u{feff}\u{fffe}\u{ffff}".contains(character)
            {
                out.push_str(&format!("\\u{:04x}", u32::from(character)));
            } else {
                out.push(character);
            }
        }
        out.push('\n');
    }
    out
}

pub fn read<'a, V: Deserialize<'a>>(lines: &'a str) -> Option<Vec<(&'a str, V)>> {
    let field = |line: &'a str| {
        let (key, value) = line.split_once(": ")?;
        Some((key, serde_json::from_str(value).ok()?))
    };
    lines.lines().map(field).collect()
}
