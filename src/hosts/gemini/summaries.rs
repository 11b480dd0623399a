//! A summary is logged in the user's role, in whatever form the model gave it. Only the host's
//! answer to it, which comes next, tells it from a prompt.

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

use crate::error::Result;
use crate::hosts::records::{Position, Records};

/// What the host answers to its own summary, in the model's name.
pub const FILLER: &str = "Got it. Thanks for the additional context!";

/// The ids of the messages that are summaries.
pub fn ids(log: &Path) -> Result<HashSet<String>> {
    let mut records = Records::open(log, Position::default())?;
    let (mut ids, mut previous) = (HashSet::new(), String::new());
    while let Some(text) = records.next(&mut Vec::new())? {
        if text.contains(FILLER) {
            let pair =
                [previous.as_str(), &text].map(|it| serde_json::from_str(it).unwrap_or_default());
            let last: &Value = &pair[1];
            let nested = last.get("$set").unwrap_or(last)["messages"].as_array();
            let messages = nested.map_or(&pair[..], Vec::as_slice);
            ids.extend(messages.windows(2).filter_map(|pair| summary(&pair[0], &pair[1])));
        }
        if !text.starts_with("{\"$set\"") {
            previous = text.into_owned();
        }
    }
    Ok(ids)
}

/// A reply that the model really gave would name the model.
fn summary(message: &Value, next: &Value) -> Option<String> {
    let is_filler = next["content"][0]["text"] == FILLER && next["model"].is_null();
    message["id"].as_str().filter(|_| is_filler && message["type"] == "user").map(str::to_owned)
}
