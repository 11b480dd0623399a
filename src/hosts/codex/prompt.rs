//! Tells what a person typed from what the host wrote in the user's role.

use serde_json::Value;

use super::record::{Block, Item};
use super::repeats::Form;
use super::state::Interpreter;
use crate::conversation::{Entry, Kind, Part};
use crate::hosts::markup;
use crate::hosts::sink::Stage;

impl Interpreter<'_, '_> {
    pub fn developer_message(&mut self, item: Item) {
        let kinds = item.labels.and_then(|labels| labels.content_item_kinds).unwrap_or_default();
        for (index, block) in item.content.0.into_iter().enumerate() {
            self.sink.is_understood &= block.text.is_some();
            let text = block.text.unwrap_or_default();
            let kind = kinds.get(index).map(String::as_str).or(markup::opening(&text));
            let kind = kind.unwrap_or("developer").to_owned();
            self.sink.inject(&kind, text);
        }
    }

    pub fn user_message(&mut self, item: Item) {
        let kinds = item.labels.and_then(|labels| labels.content_item_kinds).unwrap_or_default();
        let (mut typed, mut media) = (String::new(), Vec::new());
        let has_images = item.content.0.iter().any(|block| block.text.is_none());
        for (index, mut block) in item.content.0.into_iter().enumerate() {
            let Some(text) = block.text.take() else {
                media.extend(self.sink.parts(vec![block], Block::into_part));
                continue;
            };
            let kind = match kinds.get(index) {
                Some(kind) => Some(kind.as_str())
                    .filter(|kind| !kind.starts_with("user.") || kind.starts_with("user.goal")),
                None => context_kind(&text),
            };
            match kind.map(str::to_owned) {
                Some(kind) => self.not_typed(&kind, text),
                None if has_images && is_image_tag(&text) => {}
                None => typed.push_str(&text),
            }
        }
        if typed.is_empty() || !self.memory.prompts.is_new(&typed, Form::Item) {
            typed.clear();
        }
        self.prompt(typed, media);
    }

    pub fn confirm(&mut self, text: String, form: Form) {
        if self.memory.prompts.is_new(&text, form) {
            self.prompt(text, Vec::new());
        }
    }

    fn prompt(&mut self, text: String, media: Vec<Part>) {
        if text.is_empty() {
            return self.sink.say(Kind::Human, media);
        }
        if !self.memory.in_task {
            self.end_unclosed_turn();
        }
        let opens_turn = self.sink.stage() == Stage::BetweenTurns;
        let answer = opens_turn.then(|| self.memory.review.answer(&text, self.sink));
        self.sink.say(Kind::Human, std::iter::once(Part::text(text)).chain(media).collect());
        self.sink.events.extend(answer.into_iter().flatten());
    }

    fn not_typed(&mut self, kind: &str, text: String) {
        let field = |name| markup::inside(&text, name).map(|field| field.trim_matches('\n'));
        match (markup::wrapper(&text), field("command")) {
            (Some("user_shell_command"), Some(command)) => {
                self.sink.say(Kind::Human, vec![Part::text(format!("!{command}"))]);
                let output = field("result").map(Part::text).into_iter().collect();
                self.sink.entry(Entry::tool_result(None, output, false));
            }
            (Some(tag @ "subagent_notification"), _) => {
                self.sink.entry(report(field(tag).unwrap_or(&text)));
            }
            (Some("codex_internal_context"), _) if text.contains("\nUser cleared the goal.\n") => {
                self.sink.inject(kind, text);
                self.sink.goal("cleared", "");
            }
            _ => self.sink.inject(kind, text),
        }
    }
}

/// For logs that do not label their blocks. An unknown tag is the host's if it is in its style.
fn context_kind(text: &str) -> Option<&str> {
    if text.starts_with("# AGENTS.md instructions") && text.trim_end().ends_with("</INSTRUCTIONS>")
    {
        return Some("agents_md");
    }
    const WARNINGS: [&str; 3] = [
        "Codex could not read the local image at",
        "Warning: apply_patch was requested via",
        "Warning: The maximum number of unified exec processes",
    ];
    if WARNINGS.iter().any(|warning| text.starts_with(warning)) {
        return Some("warning");
    }
    markup::wrapper(text).filter(|tag| tag.contains('_') || *tag == "skill")
}

fn is_image_tag(text: &str) -> bool {
    text == "</image>" || (markup::opening(text) == Some("image") && text.ends_with('>'))
}

/// A notification is JSON, with the agent's last words under the name of its status.
fn report(notification: &str) -> Entry {
    let fields: Value = serde_json::from_str(notification).unwrap_or_default();
    let words = fields["status"]["completed"].as_str().filter(|words| !words.is_empty());
    let agent = fields["agent_path"].as_str().or(fields["agent_id"].as_str());
    Entry::of_text(Kind::Report, words.unwrap_or(notification))
        .labelled(agent.unwrap_or("subagent"))
}
