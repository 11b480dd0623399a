//! A session's messages as turns.

use serde::Deserialize;
use serde_json::Value;

use crate::conversation::{Entry, Fact, Kind, Outcome, Part};
use crate::hosts::blocks::{self, items, take, take_text};
use crate::hosts::format::Format;
use crate::hosts::reply;
use crate::hosts::sink::{Nested, Sink};
use crate::hosts::tools::Tools;
use crate::hosts::{Place, markup, time};

/// How the host's own texts open.
const CONTEXT: [&str; 5] =
    ["[SYSTEM]", "<SYSTEM_NOTICE>", "<environment_details>", "# task_progress", "# TODO LIST"];
/// In the older extension, the results that may quote the user, and the tags that they do it in.
const QUOTING: [&str; 5] = [
    "[attempt_completion",
    "[ask_followup_question",
    "[plan_mode_respond",
    "[TASK RESUMPTION]",
    "The user ",
];
const QUOTES: [&str; 3] = ["feedback", "answer", "user_message"];
/// The tags of what a task names with `@`.
const MENTIONS: [&str; 7] = [
    "file_content",
    "folder_content",
    "git_commit",
    "git_working_state",
    "terminal_output",
    "url_content",
    "workspace_diagnostics",
];

/// The whole document, or one message of it.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Record {
    agent: Option<String>,
    #[serde(rename = "system_prompt")]
    system_prompt: Option<String>,
    messages: Option<Nested>,

    role: String,
    content: Value,
    ts: Value,
    model_info: Value,
    metadata: Value,
}

#[derive(Default)]
pub struct Chat {
    messages: u64,
    is_subagent: bool,
    /// Set for a session, and not for a task of the older extension, whose calls are written in its
    /// replies' text and whose results pass for the user's words.
    is_document: bool,
}

impl Format for Chat {
    const TOOLS: &'static dyn Tools = &super::Cline;

    fn read(&mut self, record: &str, sink: &mut Sink) -> serde_json::Result<()> {
        let record: Record = serde_json::from_str(record)?;
        if let Some(messages) = record.messages {
            (self.is_document, self.is_subagent) =
                (true, record.agent.is_some_and(|it| it != "lead"));
            let title = take_text(&mut take(&mut super::manifest(sink.log), "metadata"), "title");
            sink.fact(title.filter(|_| !self.is_subagent).map(Fact::Title));
            sink.inject("system-prompt", record.system_prompt.unwrap_or_default());
            sink.nested = messages;
            return Ok(());
        }
        self.messages += 1;
        (sink.time, sink.is_from_parent) = (time::parse(&record.ts), self.is_subagent);
        match record.role.as_str() {
            "user" if record.metadata["kind"] == "compaction_summary" => {
                sink.say(Kind::Summary, blocks::parts(record.content));
            }
            "user" => self.user(items(record.content), sink),
            "assistant" => {
                sink.model(record.model_info["id"].as_str().unwrap_or_default());
                let completes =
                    blocks::holds(&record.content, |text| text.contains("<attempt_completion>"));
                if !reply::read(record.content, sink) && self.is_document || completes {
                    sink.end_turn(Outcome::Completed);
                }
            }
            _ => sink.is_understood = false,
        }
        Ok(())
    }

    fn place(&self) -> Option<Place> {
        Some(Place { unit: "message", number: self.messages.max(1) })
    }
}

impl Chat {
    fn user(&self, content: Vec<Value>, sink: &mut Sink) {
        let (mut typed, mut may_quote) = (Vec::new(), false);
        // After a task's opening words, any text may be that of a file.
        let mut may_ask = self.is_document || self.messages == 1;
        for mut block in content {
            let text = block.as_str().or(block["text"].as_str()).unwrap_or_default();
            match block["type"].as_str() {
                Some("tool_result") => {
                    let ends = block["name"] == "submit_and_exit";
                    let result = result(block);
                    typed.extend(result.texts().filter(|text| is_quoting(text)).flat_map(quotes));
                    sink.entry(result);
                    if ends {
                        sink.end_turn(Outcome::Completed);
                    }
                }
                Some("file") => {
                    sink.inject("attached file", blocks::as_words(take(&mut block, "content")))
                }
                _ if CONTEXT.iter().any(|lead| text.trim_start().starts_with(lead)) => {
                    sink.inject("context", text)
                }
                _ if may_ask && let Some(words) = unwrapped(text) => {
                    typed.push(Part::text(words));
                    may_ask = self.is_document;
                }
                _ if !self.is_document
                    && may_ask
                    && let Some([before, task, after]) = around_task(text) =>
                {
                    sink.entry(Entry::of_text(Kind::Human, task));
                    sink.inject("context", [before, after].concat());
                    may_ask = false;
                }
                _ if self.is_document || text.is_empty() => typed.extend(blocks::parts(block)),
                _ => {
                    // A result's heading and its body may be separate blocks.
                    may_quote = if text.starts_with('[') { is_quoting(text) } else { may_quote };
                    typed.extend(quotes(text).filter(|_| may_quote));
                    sink.entry(Entry::tool_result(None, vec![Part::text(text)], false));
                }
            }
        }
        sink.say(Kind::Human, typed);
    }
}

fn unwrapped(text: &str) -> Option<&str> {
    let tag = markup::wrapper(text).filter(|tag| ["task", "user_input"].contains(tag))?;
    let (words, _) = text.split_once('>')?.1.rsplit_once("</")?;
    Some(if tag == "task" { words.trim_matches('\n') } else { words })
}

/// A command's instructions, the task, and what it names. Each may hold a task's tags.
fn around_task(text: &str) -> Option<[&str; 3]> {
    let (open, close) = ("<task>\n", "\n</task>");
    let is_command = markup::opening(text) == Some("explicit_instructions");
    let from = if is_command { text.find("</explicit_instructions>")? } else { 0 };
    let start = from + text[from..].find(open)?;
    let rest = &text[start + open.len()..];
    let is_before_mention = |end: &usize| {
        markup::opening(&rest[end + close.len()..]).is_some_and(|tag| MENTIONS.contains(&tag))
    };
    let mut ends = rest.match_indices(close).map(|(end, _)| end);
    let end = ends.find(is_before_mention).or(rest.rfind(close))?;
    Some([&text[..start], &rest[..end], &rest[end + close.len()..]])
}

fn is_quoting(result: &str) -> bool {
    QUOTING.iter().any(|lead| result.starts_with(lead))
}

fn quotes(result: &str) -> impl Iterator<Item = Part> {
    let quoted = QUOTES.iter().filter_map(move |tag| markup::inside(result, tag));
    quoted.map(|words| Part::text(words.trim_matches('\n')))
}

/// A tool that takes several commands or files gives an outcome for each.
fn result(mut block: Value) -> Entry {
    let id = take_text(&mut block, "tool_use_id");
    let mut result = Entry::tool_result(id, Vec::new(), block["is_error"] == true);
    for item in items(take(&mut block, "content")) {
        let parsed = item.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
        let is_outcome = |it: &Value| it["query"].is_string() && it["success"].is_boolean();
        let mut item = parsed.filter(is_outcome).unwrap_or(item);
        if is_outcome(&item) {
            result.error |= item["success"] == false;
            let texts = ["result", "error"].map(|key| take(&mut item, key));
            result.parts.extend(texts.into_iter().flat_map(blocks::parts));
        } else {
            result.parts.extend(blocks::parts(item));
        }
    }
    result
}
