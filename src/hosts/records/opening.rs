//! The start of a file, for telling formats apart and for saying why a file is no log.

use std::path::Path;

use serde_json::Value;

use super::{HOLE, Position, Records};
use crate::conversation::Event;
use crate::error::{Error, Result};

/// The JSON parser's own limit.
const NESTING: usize = 127;
const RECORDS: usize = 16;
/// How many bad lines may come before the first good one.
const LEADING_RECORDS: usize = 100;
const BYTES: usize = 1 << 22;

/// The first few records. Fails, naming the cause, on a file that opens with none.
pub fn opening(path: &Path) -> Result<Vec<Value>> {
    let mut records = Records::open(path, Position::default())?;
    let (mut opening, mut faults, mut warnings) = (Vec::new(), Vec::new(), Vec::new());
    let (mut bytes, mut binary) = (0, false);
    while opening.len() < RECORDS
        && faults.len() < LEADING_RECORDS
        && (bytes < BYTES || opening.len() < 2)
    {
        let text = match records.next(&mut warnings) {
            Ok(Some(text)) => text,
            Err(damage) if opening.is_empty() => return Err(damage),
            _ => break,
        };
        bytes += text.len();
        binary |= opening.is_empty() && is_binary(text.as_bytes());
        match serde_json::from_str(&text) {
            Ok(record) => opening.push(record),
            Err(fault) => faults.push((records.line(), fault)),
        }
    }
    // Stray bytes and lines of prose can be JSON by chance, but hardly an object with fields.
    let fielded = |record: &Value| record.as_object().is_some_and(|fields| !fields.is_empty());
    if opening.iter().any(fielded) || (faults.is_empty() && !opening.is_empty()) {
        return Ok(opening);
    }
    let rest = &records.text[records.at..];
    if faults.is_empty() && !rest.is_empty() {
        faults.extend(serde_json::from_slice::<Value>(rest).err().map(|at| (records.line(), at)));
    }
    let (cause, hint) = match faults.first() {
        _ if binary || records.warned.contains(&HOLE) || is_binary(rest) => {
            ("is a binary file, not a log".into(), CHECK)
        }
        Some((line, fault)) => explain(*line, fault),
        None if warnings.iter().any(|event| matches!(event, Event::Warning(_))) => {
            ("is cut off before its first record ends".into(), WAIT)
        }
        None => ("is empty".into(), WAIT),
    };
    Err(Error::input(format!("{} {cause}", path.display())).with_hint(hint))
}

/// What `parse` makes of the first record that it accepts, allowing for a damaged start.
pub fn first<T>(log: &Path, parse: impl Fn(&str) -> Option<T>) -> Result<Option<T>> {
    first_from(log, Position::default(), parse)
}

/// The first record that `is_header` accepts, which a log of `host` must have.
pub fn header(log: &Path, host: &str, is_header: impl Fn(&Value) -> bool) -> Result<Value> {
    first(log, |record| serde_json::from_str(record).ok().filter(&is_header))?.ok_or_else(|| {
        Error::input(format!("{} does not open as a log of {host} does", log.display()))
            .with_hint("archive a whole copy of the log")
    })
}

pub fn first_from<T>(
    log: &Path,
    start: Position,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let mut records = Records::open(log, start)?;
    for _ in 0..LEADING_RECORDS {
        let Some(record) = records.next(&mut Vec::new())? else { break };
        if let Some(found) = parse(&record) {
            return Ok(Some(found));
        }
    }
    Ok(None)
}

const CHECK: &str = "name an agent's session log, or a JSON file of chat messages";
const WAIT: &str = "if it is still being written, try again later; otherwise use a whole copy";

fn explain(first_line: u64, fault: &serde_json::Error) -> (String, &'static str) {
    let words = fault.to_string();
    let words = words.split(" at line ").next().unwrap_or_default();
    let line = first_line + fault.line().saturating_sub(1) as u64;
    if fault.is_eof() {
        (format!("is cut off on line {line}, before its first record ends"), WAIT)
    } else if words.contains("recursion") {
        (format!("is nested deeper than the limit of {NESTING} levels on line {line}"), CHECK)
    } else {
        (format!("is not JSON: {words} on line {line}"), CHECK)
    }
}

fn is_binary(bytes: &[u8]) -> bool {
    bytes.iter().take(1 << 13).any(|byte| *byte < 7)
}
