//! Takes the secrets out of a chapter's entries: their text, attachments, argument keys and labels.

use std::collections::{BTreeMap, HashMap};

use crate::chapter::names;
use crate::conversation::{Entry, Kind, Part, Slot, Step, rename_keys};
use crate::secrets::{Redactor, Secret};
use crate::vault::{Target, VaultEntry};

/// Returns what was taken out.
pub fn redact(redactor: &Redactor, steps: &mut [Step]) -> Vec<VaultEntry> {
    let (mut found, known) = (BTreeMap::new(), redactor.known_count());
    redact_contents(redactor, steps, &mut found);
    // A value may stand without its name before it stands with it.
    if redactor.known_count() > known {
        redact_contents(redactor, steps, &mut found);
    }
    let saved =
        |((entry, part), secrets)| VaultEntry { entry, part, secrets, target: Target::Content };
    let mut saved = Vec::from_iter(found.into_iter().map(saved));
    for (number, step) in steps.iter_mut().enumerate() {
        saved.extend(redact_keys(redactor, number, &mut step.entry));
        // A subagent's label is the name of its session.
        if let Some(label) = step.entry.label.as_mut().filter(|_| step.entry.kind != Kind::Subagent)
        {
            let secrets = redactor.redact(label);
            saved.push(VaultEntry { entry: number, part: 0, secrets, target: Target::Label });
        }
    }
    saved.retain(|saved| !saved.secrets.is_empty());
    saved
}

fn redact_contents(
    redactor: &Redactor,
    steps: &mut [Step],
    found: &mut BTreeMap<(usize, usize), Vec<Secret>>,
) {
    for (entry, step) in steps.iter_mut().enumerate() {
        for number in 0..step.entry.parts.len() {
            let (earlier, [Part { slot, content }, ..]) = step.entry.parts.split_at_mut(number)
            else {
                continue;
            };
            let name = match slot {
                Slot::Media(kind) if names::extension_for(kind) != "bin" => continue,
                Slot::Argument(path) | Slot::Literal(path) => name_of(path, earlier.last()),
                _ => "",
            };
            let mut secrets = found.remove(&(entry, number)).unwrap_or_default();
            content.edit_as_text(|text| redactor.redact_field(name, text, &mut secrets));
            found.extend((!secrets.is_empty()).then_some(((entry, number), secrets)));
        }
    }
}

/// The argument before may be the name: `["--password", "…"]`, `{"name": "API_KEY", "value": "…"}`.
fn name_of<'a>(path: &'a str, previous: Option<&'a Part>) -> &'a str {
    let is_name = |text: &&str| {
        let is_flag = text.starts_with("--") && path.ends_with(']');
        (is_flag || path.ends_with("value")) && text.len() <= 64 && !text.contains(['=', '['])
    };
    previous.and_then(Part::as_text).filter(is_name).unwrap_or(path)
}

fn redact_keys(redactor: &Redactor, number: usize, entry: &mut Entry) -> Vec<VaultEntry> {
    let (mut saved, mut renamed) = (Vec::new(), HashMap::<String, String>::new());
    for (part, Part { slot, .. }) in entry.parts.iter_mut().enumerate() {
        let (Slot::Argument(path) | Slot::Literal(path)) = slot else { continue };
        if redactor.find(path).is_empty() {
            continue;
        }
        let redacted = rename_keys(path, |key| {
            let mut new = key.to_owned();
            redactor.redact(&mut new);
            // Two keys with one marker must stay two keys.
            let suffix = Some(renamed.len() + 1).filter(|count| *count > 1);
            let unique = || suffix.map_or_else(|| new.clone(), |count| format!("{new} {count}"));
            if new == key {
                new
            } else {
                renamed.entry(key.to_owned()).or_insert_with(unique).clone()
            }
        });
        let value = std::mem::replace(path, redacted);
        if !redactor.holds_removed(&value) {
            let secrets = vec![Secret { kind: "key".to_owned(), value, at: 0 }];
            saved.push(VaultEntry { entry: number, part, secrets, target: Target::Key });
        }
    }
    saved
}
