//! What the targets in `fuzz/` call. Any input may be refused; a panic is a broken promise.

use std::io::Write;

use serde_json::Value;
use tempfile::NamedTempFile;

use crate::chapter::{parse, render};
use crate::conversation::{Entry, Event};
use crate::error::Result;
use crate::hosts::{self, Host, Mark, Source};
use crate::secrets::{Redactor, reveal};
pub use crate::share::fuzz::pulled;

/// A log that can be read resumes from a mark, and survives an export.
pub fn reader(host: &str, log: &[u8]) {
    let host = hosts::named(host).expect("targets name real hosts");
    let (_file, source) = saved(log);
    hosts::sessions(&source.path).ok();
    host.header(&source).ok();
    let mut marks = Vec::new();
    let Ok(whole) = read(host, &source, None, &mut marks) else { return };

    if let Some((done, mark)) = marks.get(log.len() % marks.len().max(1)) {
        let rest = read(host, &source, Some(mark), &mut Vec::new()).expect("it was read before");
        assert_eq!(rest, whole[*done..], "resumed from {mark:?}");
    }

    let export: Value = hosts::to_messages(whole.iter().cloned()).collect();
    let (_file, source) = saved(export.to_string().as_bytes());
    let messages = hosts::named("messages").expect("a real host");
    let again = read(messages, &source, None, &mut Vec::new()).expect("an export can be read");
    if depth(&export) < 100 {
        assert_eq!(words(&again), words(&whole));
    }
}

/// Whatever parses as a chapter is rendered so that it parses back the same.
pub fn chapter(markdown: &str) {
    let Ok((chapter, _)) = parse(markdown) else { return };
    let (again, _) = parse(&render(&chapter).0).expect("a rendered chapter parses");
    assert_eq!(again, chapter);
}

/// What is redacted can be put back, and holds nothing more to find.
pub fn secrets(original: &str) {
    let (redactor, mut text) = (Redactor::default(), original.to_owned());
    let secrets = redactor.redact(&mut text);
    assert_eq!(reveal(&text, &secrets), original);
    assert_eq!(redactor.find(&text), []);
}

/// Any text is a query, and any is a day or is refused as one.
pub fn query(text: &str) {
    struct Silent;
    impl crate::Observer for Silent {
        fn warn(&self, _: &str) {}
    }
    thread_local! {
        static ARCHIVE: (tempfile::TempDir, crate::store::Store) = {
            let scratch = tempfile::tempdir().expect("a temporary folder");
            let log = include_bytes!("../fuzz/seeds/claude_code/rounding.jsonl");
            std::fs::write(scratch.path().join("log.jsonl"), log).expect("room in it");
            let environment = crate::Environment::new(scratch.path(), [("HOME", scratch.path())]);
            crate::Archive::open(environment.clone(), std::sync::Arc::new(Silent))
                .and_then(|archive| archive.hand_off(Some("log.jsonl"), &Default::default()))
                .expect("the seed is a log");
            (scratch, crate::store::Store::open(&environment).expect("it was just made"))
        };
    }
    crate::search::day(text).ok();
    let filter =
        crate::search::Filter { prompts: text.len().is_multiple_of(4), ..Default::default() };
    let request = crate::search::Request { query: text.into(), regex: false, filter, limit: 3 };
    ARCHIVE.with(|(_, store)| {
        let archive = crate::search::Searched { store, waiting: Vec::new() };
        crate::search::search(&[archive], &request, &|_| {}).ok()
    });
}

fn saved(bytes: &[u8]) -> (NamedTempFile, Source) {
    let mut file = NamedTempFile::new().expect("a temporary file");
    file.write_all(bytes).expect("room in the temporary folder");
    let source = file.path().to_owned().into();
    (file, source)
}

/// Gives the entries, and notes each mark with the number of entries before it.
fn read(
    host: &dyn Host,
    source: &Source,
    from: Option<&Mark>,
    marks: &mut Vec<(usize, Mark)>,
) -> Result<Vec<Entry>> {
    let mut reader = host.open(source, from)?;
    let (mut events, mut entries) = (Vec::new(), Vec::new());
    while reader.read(&mut events)? {
        entries.extend(events.drain(..).filter_map(|event| match event {
            Event::Entry(entry) => Some(entry),
            _ => None,
        }));
        marks.extend(reader.mark().map(|mark| (entries.len(), mark)));
    }
    Ok(entries)
}

fn words(entries: &[Entry]) -> Vec<Vec<&str>> {
    let spoken = entries.iter().filter(|entry| entry.kind.is_spoken());
    spoken.map(|entry| entry.texts().collect()).collect()
}

/// An export wraps arguments in a few more levels, which can take them past the nesting limit.
fn depth(value: &Value) -> usize {
    let deepest = match value {
        Value::Array(items) => items.iter().map(depth).max(),
        Value::Object(fields) => fields.values().map(depth).max(),
        _ => None,
    };
    deepest.map_or(0, |below| below + 1)
}
