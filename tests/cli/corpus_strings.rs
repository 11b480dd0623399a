//! Every string of every log in `CHAPTERS_CORPUS` is in the archive, or is in a field that
//! `bookkeeping.txt` lists. This knows JSON, and nothing of any host.

use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::Path;

use serde_json::Value;
use walkdir::WalkDir;

use crate::support::{Sandbox, corpus, strings};

const LIST: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cli/bookkeeping.txt");

/// A string's field is the keys that lead to it, and the `type` of each object on the way:
/// `/<user>/message/content/<text>/text/`.
fn walk(value: &Value, field: &str, visit: &mut impl FnMut(&str, &str)) {
    match value {
        Value::String(text) => visit(field, text),
        Value::Array(items) => items.iter().for_each(|item| walk(item, field, visit)),
        Value::Object(fields) => {
            let kind = value["type"].as_str().map(|kind| format!("<{kind}>/")).unwrap_or_default();
            fields
                .iter()
                .for_each(|(key, item)| walk(item, &format!("{field}{kind}{key}/"), visit));
        }
        _ => {}
    }
}

#[derive(Default)]
struct Bookkeeping {
    keys: Vec<String>,
    paths: Vec<String>,
    phrases: Vec<String>,
}

impl Bookkeeping {
    fn read() -> Self {
        let mut list = Self::default();
        for line in fs::read_to_string(LIST).unwrap().lines().filter(|line| !line.starts_with('#'))
        {
            if line.starts_with('"') {
                list.phrases.push(line.trim_matches('"').to_owned());
                continue;
            }
            for word in line.split_whitespace() {
                if word.starts_with('/') {
                    list.paths.push(word.into())
                } else {
                    list.keys.push(format!("{word}/"))
                }
            }
        }
        list
    }

    fn covers(&self, field: &str, text: &str) -> bool {
        self.paths.iter().any(|path| field.contains(path))
            || self.keys.iter().any(|key| field.ends_with(key))
                && !text.contains(char::is_whitespace)
    }
}

struct Archived {
    texts: HashSet<String>,
    joined: String,
}

impl Archived {
    fn of(log: &Path) -> Self {
        let sandbox = Sandbox::new();
        sandbox.configure("redactSecrets = false");
        let archived = sandbox.json(&["archive", log.to_str().unwrap(), "--unfinished"]);
        let sessions = archived["sessions"].as_array().unwrap().iter();
        let ids =
            sessions.filter(|it| it["commit"].is_string()).map(|it| it["id"].as_str().unwrap());
        let exports = Value::from_iter(ids.map(|id| sandbox.json(&["export", id, "--reveal"])));
        let texts = HashSet::from_iter(strings(&exports).into_iter().map(str::to_owned));
        Self { joined: Vec::from_iter(texts.iter().map(String::as_str)).join("\0"), texts }
    }

    /// As it is, or within JSON.
    fn has(&self, text: &str) -> bool {
        let within = |text: &str| self.joined.contains(text);
        let quoted = || Value::from(text).to_string();
        self.texts.contains(text) || within(text) || within(&quoted()[1..quoted().len() - 1])
    }

    /// The first piece that it lacks, once JSON, a `data:` address or tags are taken off `text`.
    fn lacks(&self, field: &str, text: &str, list: &Bookkeeping) -> Option<String> {
        if self.has(text)
            || list.phrases.iter().any(|phrase| text.ends_with(phrase) && !text.contains('\n'))
        {
            return None;
        }
        let pieces = if let Some((_, data)) =
            text.strip_prefix("data:").and_then(|it| it.split_once(','))
        {
            vec![data.to_owned()]
        } else if let Ok(json @ (Value::Object(_) | Value::Array(_))) = serde_json::from_str(text) {
            let mut pieces = Vec::new();
            walk(&json, field, &mut |field, text| {
                pieces.extend((!list.covers(field, text)).then(|| text.to_owned()));
            });
            pieces
        } else if let Some((tag, rest)) = text.strip_prefix('<').and_then(|it| it.split_once('>'))
            && let Some((inside, after)) = rest.split_once(&format!("</{tag}>"))
        {
            vec![inside.to_owned(), after.to_owned()]
        } else if text.contains('\n') {
            text.lines().map(str::to_owned).collect()
        } else {
            return Some(text.to_owned());
        };
        pieces.iter().find_map(|piece| self.lacks(field, piece.trim(), list))
    }
}

fn records(log: &Path) -> Vec<Value> {
    let bytes = fs::read(log).unwrap();
    let bytes = zstd::decode_all(&bytes[..]).unwrap_or(bytes);
    let lines = || bytes.split(|byte| *byte == b'\n').flat_map(serde_json::from_slice).collect();
    serde_json::from_slice(&bytes).map_or_else(|_| lines(), |document| vec![document])
}

fn assert_every_string_is_accounted_for(folder: &str) {
    let (list, mut missing, mut found) = (Bookkeeping::read(), BTreeMap::new(), 0);
    // No reader takes the logs of Droid.
    let is_log = |path: &str| {
        path.contains(".jsonl") && !["session_index", "droid"].iter().any(|it| path.contains(it))
            || path.ends_with(".json")
                && ["real/", "/ses_", "more-hosts/"].iter().any(|it| path.contains(it))
    };
    for file in WalkDir::new(corpus().join(folder)).sort_by_file_name() {
        let log = file.unwrap().into_path();
        if !is_log(log.to_str().unwrap()) {
            continue;
        }
        let (archived, mut seen) = (Archived::of(&log), HashSet::new());
        // A session in which nothing was said has no chapter.
        for record in if archived.texts.is_empty() { Vec::new() } else { records(&log) } {
            walk(&record, "/", &mut |field, text| {
                if missing.contains_key(field)
                    || list.covers(field, text)
                    || !seen.insert(text.to_owned())
                {
                    return;
                }
                match archived.lacks(field, text.trim(), &list) {
                    Some(piece) => drop(missing.insert(field.to_owned(), (log.clone(), piece))),
                    None => found += 1,
                }
            });
        }
    }
    let report = |(field, (log, piece)): (_, &(std::path::PathBuf, String))| {
        format!("{field} in {}: {piece:.120}\n", log.file_name().unwrap().display())
    };
    assert!(missing.is_empty(), "{}", String::from_iter(missing.iter().map(report)));
    assert!(found > 100, "{found}");
    eprintln!("{folder}: {found} different strings are in the archive");
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_string_of_the_real_logs_is_accounted_for() {
    assert_every_string_is_accounted_for("real");
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_string_of_the_scripted_logs_is_accounted_for() {
    assert_every_string_is_accounted_for("scripted");
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_string_of_the_long_logs_is_accounted_for() {
    assert_every_string_is_accounted_for("pickup");
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_string_of_the_other_hosts_logs_is_accounted_for() {
    assert_every_string_is_accounted_for("more-hosts");
}
