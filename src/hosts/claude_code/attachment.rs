//! Attachments: context from the host, and also whatever was typed while the model worked.

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::prompt::{self, Author};
use super::queue::Queue;
use super::record::{Block, Record, parse};
use crate::conversation::Kind;
use crate::hosts::blocks::{self, Blocks, required};
use crate::hosts::sink::Sink;

#[derive(Deserialize)]
struct Attachment<'a> {
    #[serde(rename = "type")]
    kind: String,
    #[serde(borrow)]
    prompt: Option<&'a RawValue>,
    #[serde(default)]
    origin: Value,
    content: Option<Value>,
    condition: Option<String>,
    #[serde(default)]
    met: Value,
}

#[derive(Deserialize)]
struct Rendered {
    content: String,
}

pub fn read(record: &Record, queue: &mut Queue, sink: &mut Sink) -> serde_json::Result<()> {
    let logged = required(record.attachment)?.get();
    let attachment: Attachment = serde_json::from_str(logged)?;
    queue.note_attachment();
    match attachment.kind.as_str() {
        "queued_command" => {
            let Blocks::<Block>(mut blocks) = required(parse(attachment.prompt))?;
            blocks.retain(|block| !block.text.as_ref().is_some_and(|text| queue.was_said(text)));
            let author = Author::from_origin(&attachment.origin);
            sink.is_from_parent &= author != Author::Person;
            prompt::classify(blocks, author, false).emit(sink);
            return Ok(());
        }
        "command_permissions" => return Ok(()),
        "goal_status" => {
            let status = if attachment.met == true { "complete" } else { "active" };
            sink.goal(status, attachment.condition.as_deref().unwrap_or_default());
        }
        "plan_mode" | "plan_mode_reentry" => sink.planning(true),
        "plan_mode_exit" => sink.planning(false),
        _ => {}
    }
    let file = attachment.content.as_ref().map_or(&Value::Null, |content| &content["file"]);
    if let Some(base64) = file["base64"].as_str() {
        let media_type = file["type"].as_str().unwrap_or("application/pdf");
        sink.say(Kind::Human, vec![blocks::base64_media(Some(media_type), base64)]);
        return Ok(());
    }
    // The plain content comes first, since the rendered form may number its lines.
    let plain = file.get("content").or(attachment.content.as_ref()).and_then(plain_text);
    let text = plain.or_else(|| {
        let rendered: Vec<Rendered> = parse(record.rendered)?;
        Some(rendered.into_iter().map(|piece| piece.content).collect::<Vec<_>>().join("\n"))
    });
    sink.inject(&attachment.kind, text.unwrap_or_else(|| logged.to_owned()));
    Ok(())
}

fn plain_text(content: &Value) -> Option<String> {
    match content {
        Value::String(text) => Some(text.clone()),
        Value::Array(items) => {
            Some(items.iter().map(Value::as_str).collect::<Option<Vec<_>>>()?.join("\n"))
        }
        _ => None,
    }
}
