//! What the tests of every reader share.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Host, Mark, Source};
use crate::conversation::{Content, Entry, Event, Kind};

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn write(folder: &Path, name: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(&path, bytes).unwrap();
    path
}

/// Every event, and each mark with the number of events before it.
fn walk(host: &dyn Host, source: &Source, from: Option<&Mark>) -> (Vec<Event>, Vec<(usize, Mark)>) {
    let mut reader = host.open(source, from).unwrap();
    let (mut events, mut marks) = (Vec::new(), Vec::new());
    while reader.read(&mut events).unwrap() {
        marks.extend(reader.mark().map(|mark| (events.len(), mark)));
    }
    (events, marks)
}

/// A log's events, having checked that reading from every mark gives the rest of them.
pub fn events(host: &dyn Host, source: impl Into<Source>) -> Vec<Event> {
    let source = source.into();
    let (whole, marks) = walk(host, &source, None);
    for (done, mark) in marks {
        assert_eq!(walk(host, &source, Some(&mark)).0, whole[done..], "from {mark:?}");
    }
    whole
}

/// The events of a log of these records, having checked that it is detected and may grow.
pub fn events_as_it_grows(host: &dyn Host, records: &[Value]) -> Vec<Event> {
    let folder = tempfile::tempdir().unwrap();
    let log = |count| write(folder.path(), "log.jsonl", lines(&records[..count]));
    assert_eq!(super::detect(&log(records.len())).unwrap().name(), host.name());
    let whole = events(host, log(records.len()));
    for count in 1..records.len() {
        let head = walk(host, &log(count).into(), None).0;
        assert!(entries(&whole).starts_with(&entries(&head)), "the first {count} records");
    }
    whole
}

pub fn entries(events: &[Event]) -> Vec<Entry> {
    let entry = |event: &Event| match event {
        Event::Entry(entry) => Some(entry.clone()),
        _ => None,
    };
    events.iter().filter_map(entry).collect()
}

/// One short line for each event, facts aside.
pub fn outline(events: &[Event]) -> Vec<String> {
    let line = |event: &Event| match event {
        Event::Fact(_) => None,
        Event::Entry(entry) => Some(describe(entry)),
        other => Some(format!("{other:?}")),
    };
    events.iter().filter_map(line).collect()
}

fn describe(entry: &Entry) -> String {
    let mut words = vec![format!("{:?}", entry.kind)];
    words.extend(entry.label.iter().map(|label| format!("({label})")));
    words.extend(entry.call.iter().map(|call| format!("#{call}")));
    words.extend(entry.error.then(|| "error".into()));
    words.extend(entry.cut_by_host.then(|| "cut".into()));
    match entry.kind {
        Kind::Raw => {}
        Kind::Call => words.push(entry.input().to_string()),
        _ => words.extend(entry.parts.iter().map(|part| match &part.content {
            Content::Text(text) => text.clone(),
            _ => format!("{:?}", part.slot),
        })),
    }
    words.join(" ")
}
