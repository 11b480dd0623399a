//! What the API counted for a text, told from how much the next request grew.

use std::path::Path;

use serde_json::Value;

use crate::hosts::integration::LogTail;

const TAIL_BYTES: u64 = 2 << 20;

/// Below this, the wrapping of a result weighs too much. Above it, counting takes too long.
const SAMPLE_BYTES: std::ops::Range<usize> = 4_000..40_000;

const SIZE: [&str; 3] = ["input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens"];

/// Tool results that were all that came between two requests to `model`, with their tokens.
pub fn counted_texts(log: &Path, model: &str) -> Vec<(String, usize)> {
    let Ok(tail) = LogTail::read(log, TAIL_BYTES) else { return Vec::new() };
    let lines = tail.bytes.split(|&byte| byte == b'\n');
    let records = lines.filter_map(|line| serde_json::from_slice::<Value>(line).ok());
    let mut samples = Vec::new();
    // The size of the last request with its reply, and the results since, unless more was added.
    let mut since: Option<(u64, String)> = None;
    for record in records.filter(|it| it["isSidechain"] != true && it["copyOf"].is_null()) {
        let message = &record["message"];
        let count = |key: &str| message["usage"][key].as_u64().unwrap_or(0);
        if record["type"] == "assistant" {
            let size = SIZE.map(count).into_iter().fold(0, u64::saturating_add);
            let is_ours = message["model"] == model;
            if let Some((before, text)) = since.filter(|(before, _)| is_ours && size > *before)
                && SAMPLE_BYTES.contains(&text.len())
            {
                samples.push((text, (size - before) as usize));
            }
            since = is_ours.then(|| (size.saturating_add(count("output_tokens")), String::new()));
        } else if record["type"] == "user" {
            since = since.zip(results(message)).map(|((size, text), more)| (size, text + &more));
        }
    }
    samples
}

/// Nothing if the message holds anything but results in plain text.
fn results(message: &Value) -> Option<String> {
    message["content"].as_array()?.iter().map(|block| block["content"].as_str()).collect()
}
