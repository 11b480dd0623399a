//! The messages of a transcript, or of the CLI's database.

use serde_json::Value;

use crate::conversation::{Entry, Event, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::markup;
use crate::hosts::reply;
use crate::hosts::sink::{Sink, Stage};
use crate::hosts::tools::Tools;

const SUMMARY: &str = "[Previous conversation summary]:";

pub struct Chat {
    pub is_subagent: bool,
}

impl Format for Chat {
    const TOOLS: &'static dyn Tools = &super::Cursor;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let mut record: Value = serde_json::from_str(record)?;
        sink.is_from_parent = self.is_subagent;
        if record["type"] == "turn_ended" {
            sink.end_turn(match record["status"].as_str() {
                Some("success") => Outcome::Completed,
                Some("aborted") => Outcome::Interrupted,
                _ => Outcome::Failed(take_text(&mut record, "error").unwrap_or("an error".into())),
            });
            return Ok(());
        }
        let role = blocks::required(take_text(&mut record, "role"))?;
        let is_transcript = record.get("message").is_some();
        let mut message = if is_transcript { take(&mut record, "message") } else { record };
        let content = take(&mut message, "content");
        match role.as_str() {
            "system" => sink.inject("system-prompt", blocks::as_words(content)),
            "user" => prompt(blocks::parts(content), is_transcript, sink),
            "assistant" => {
                if reply::read(content, sink) && is_transcript {
                    sink.lacks_results();
                }
            }
            "tool" => {
                for mut block in items(content) {
                    let (id, error) =
                        (take_text(&mut block, "toolCallId"), block["isError"] == true);
                    let result = block.get_mut("result").map(Value::take).unwrap_or(block);
                    sink.entry(Entry::tool_result(id, blocks::parts(result), error));
                }
            }
            _ => sink.is_understood = false,
        }
        Ok(())
    }

    /// Older transcripts and the database mark no ends.
    fn finish(&mut self, sink: &mut Sink) {
        if sink.stage() == Stage::Replied {
            sink.end_turn(Outcome::Completed);
        }
    }
}

fn prompt(parts: Vec<Part>, is_transcript: bool, sink: &mut Sink) {
    let mut typed = Vec::new();
    for part in parts {
        let text = part.as_text().unwrap_or_default();
        if let Some(query) = markup::inside(text, "user_query") {
            let context = text.replacen(&format!("<user_query>{query}</user_query>"), "", 1);
            sink.inject("context", context);
            let query = query.strip_prefix('\n').unwrap_or(query);
            typed.push(Part::text(query.strip_suffix('\n').unwrap_or(query)));
        } else if text.starts_with(SUMMARY) {
            let lost =
                "Cursor summarised this conversation, and the turns before that are not read";
            sink.events.extend((!is_transcript).then(|| Event::Warning(lost.into())));
            sink.say(Kind::Summary, vec![part]);
        } else if markup::opening(text).is_some() && text.trim_end().ends_with('>') {
            sink.inject("context", text);
        } else {
            typed.push(part);
        }
    }
    if !typed.is_empty() {
        sink.end_unclosed_turn();
        sink.say(Kind::Human, typed);
    }
}
