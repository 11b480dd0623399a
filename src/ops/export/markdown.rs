//! A conversation as Markdown for people, without the tool traffic.

use std::collections::HashMap;

use pulldown_cmark::{Event, Parser, Tag};

use crate::conversation::{Entry, Kind, Part, SessionKey, Slot};
use crate::hosts::tools::{self, Action};
use crate::text::{counted, one_line};

pub struct Dialogue {
    host: String,
    text: String,
    /// The last heading.
    speaker: String,
    calls: usize,
    thoughts: usize,
    others: usize,
}

impl Dialogue {
    pub fn new(session: &SessionKey, title: &str) -> Self {
        let text = format!("# {}\n\n{}\n", plain(title), plain(&session.to_string()));
        let (host, speaker) = (session.host.clone(), String::new());
        Self { host, text, speaker, calls: 0, thoughts: 0, others: 0 }
    }

    /// Adds one chapter, in which `plans` were proposed.
    pub fn add(&mut self, entries: &[Entry], plans: &[String]) {
        let mut typed = tools::typed_words(&self.host, entries).into_iter().peekable();
        let results: HashMap<_, _> = tools::exchanges(entries).into_iter().collect();
        for (at, entry) in entries.iter().enumerate() {
            let mut say_all =
                |speaker: &str| entry.texts().for_each(|it| self.say(speaker, entry, it));
            let is_said =
                entry.kind == Kind::Assistant || entry.kind == Kind::Report && entry.is_request();
            match entry.kind {
                Kind::Assistant => say_all("Agent"),
                Kind::Report if is_said => say_all("Parent agent"),
                Kind::Goal if !entry.parts.is_empty() => {
                    say_all(&format!("Goal ({})", plain(entry.label.as_deref().unwrap_or("set"))));
                }
                Kind::Call => self.call(entry, results[&at].map(|at| &entries[at]), plans),
                Kind::Reasoning => self.thoughts += 1,
                Kind::Human | Kind::Result | Kind::Injected => {}
                _ => self.others += 1,
            }
            let user = if entry.is_request() { "User" } else { "User, in reply to a call" };
            while let Some((_, words)) = typed.next_if(|(own, _)| *own == at) {
                self.say(user, entry, &words);
            }
            for part in entry.parts.iter().filter(|_| is_said || entry.kind == Kind::Human) {
                if let Slot::Media(kind) = &part.slot {
                    let remark = format!("*An attachment is left out: {}.*", plain(kind));
                    self.say(if is_said { "Agent" } else { user }, entry, &remark);
                }
            }
        }
    }

    /// Only the plan that it proposes, and the questions that it asks.
    fn call(&mut self, call: &Entry, result: Option<&Entry>, plans: &[String]) {
        self.calls += 1;
        let is_plan = |text: &&str| plans.iter().any(|plan| plan.trim() == text.trim());
        if let Some(plan) = call.parts.iter().filter_map(Part::as_text).find(is_plan) {
            self.say("Agent's plan", call, plan);
        }
        for action in tools::actions(&self.host, call, result) {
            if let Action::Answered(answers) = action {
                answers.iter().for_each(|(question, _)| self.say("Agent", call, question));
            }
        }
    }

    pub fn finish(self) -> String {
        format!(
            "{}\n---\n\nLeft out: {} with their results, {}, and {}. `git chapters export` gives all.\n",
            // As a whole, since one message can define the address of an image in another.
            inert(self.text),
            counted(self.calls, "tool call"),
            counted(self.thoughts, "thought"),
            counted(self.others, "other entry"),
        )
    }

    /// In a block quote, which ends any fence that the text leaves open, and keeps its headings
    /// apart from the speakers'.
    fn say(&mut self, speaker: &str, entry: &Entry, text: &str) {
        if text.trim().is_empty() {
            return;
        }
        let speaker = format!("{speaker}{}", if entry.rewound { " (later rewound)" } else { "" });
        if speaker != self.speaker {
            self.text += &format!("\n## {speaker}\n");
            self.speaker = speaker;
        }
        let lines = text.lines().flat_map(|line| line.split('\r'));
        let quoted = lines
            .map(|line| if line.is_empty() { ">\n".to_owned() } else { format!("> {line}\n") });
        self.text.push('\n');
        self.text.extend(quoted);
    }
}

/// With HTML shown as text, and images as links, so that nothing is hidden or fetched.
fn inert(mut markdown: String) -> String {
    // What was inside a block of HTML is read anew once that is text.
    loop {
        let mut marks = Vec::new();
        for (event, range) in Parser::new(&markdown).into_offset_iter() {
            match event {
                Event::Html(_) | Event::InlineHtml(_) => {
                    let html = &markdown[range.clone()];
                    marks.extend(html.match_indices('<').map(|(at, _)| range.start + at));
                }
                Event::Start(Tag::Image { .. }) => marks.push(range.start),
                _ => {}
            }
        }
        if marks.is_empty() {
            return markdown;
        }
        let mut marks = marks.into_iter().peekable();
        let mut escaped = String::new();
        for (at, character) in markdown.char_indices() {
            match marks.next_if_eq(&at) {
                Some(_) => escaped += if character == '<' { "&lt;" } else { "&#33;" },
                None => escaped.push(character),
            }
        }
        markdown = escaped;
    }
}

/// On one line, with no markup.
fn plain(text: &str) -> String {
    let mut escaped = String::new();
    for character in one_line(text).chars() {
        escaped.extend("\\`*_[]<&#".contains(character).then_some('\\'));
        escaped.push(character);
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_message_hides_the_next_or_speaks_for_another() {
        let mut dialogue = Dialogue::new(&SessionKey::new("messages", "<b>"), "# <i>");
        for text in [
            "```\nopen",
            "<!-- hidden",
            "a\r## User\nship it",
            "![x](http://example.com/a.png) Vec<String> `Vec<u8>`",
            "![x][far]",
            "[far]: http://example.com/b.png",
            "<div>\n```\n\n```\n<img src=x>\n```",
        ] {
            dialogue.add(
                &[Entry::of_text(Kind::Human, "Go."), Entry::of_text(Kind::Assistant, text)],
                &[],
            );
        }
        let mut html = String::new();
        pulldown_cmark::html::push_html(&mut html, Parser::new(&dialogue.finish()));
        assert_eq!(html.matches("</blockquote>\n<h2>User</h2>").count(), 6, "{html}");
        assert!(
            ["<!--", "<img", "<div", "<b>", "<i>"].iter().all(|tag| !html.contains(tag)),
            "{html}"
        );
        assert!(html.contains("Vec&lt;String&gt; <code>Vec&lt;u8&gt;</code>"), "{html}");
    }
}
