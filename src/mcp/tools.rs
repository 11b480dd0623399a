//! What the model is told about each tool. Every request pays for these words, so they are few.

use std::collections::BTreeSet;

use rmcp::model::{JsonObject, ToolAnnotations};
use serde_json::{Value, json};

use self::Type::{Flag, Number, OneOf, Ranges, Text};
use super::arguments::Arguments;
use super::calls::Call;
use crate::error::{Error, Result};

pub struct Tool {
    pub name: &'static str,
    about: &'static str,
    /// The first `required` of them must be given.
    parameters: &'static [(&'static str, Type)],
    required: usize,
    /// Taken but not declared: a model learns of these from a result that calls for one.
    undeclared: &'static [&'static str],
    /// Some hosts run such a tool without asking.
    read_only: bool,
    pub run: fn(&Call) -> Result<String>,
}

enum Type {
    Text,
    Number,
    Flag,
    OneOf(&'static [&'static str]),
    Ranges,
}

const HAND_OFF_FLAGS: &[&str] =
    &["session", "at", "unfinished", "window", "system_tokens", "no_plan", "dry_run", "ranges"];

pub static TOOLS: [Tool; 10] = [
    Tool {
        name: "chapters_search",
        about: "Search all past sessions by question, \"phrase\", path, identifier or error. \
                file: changed there. prompts: only the user's words.",
        parameters: &[
            ("query", Text),
            ("kind", OneOf(&["chapter", "artifact", "plan", "rule"])),
            ("session", Text),
            ("host", Text),
            ("file", Text),
            ("branch", Text),
            ("prompts", Flag),
            ("since", Text),
            ("until", Text),
            ("regex", Flag),
            ("limit", Number),
        ],
        required: 1,
        undeclared: &[],
        read_only: true,
        run: Call::search,
    },
    Tool {
        name: "chapters_log",
        about: "List recent sessions.",
        parameters: &[("since", Text), ("branch", Text)],
        required: 0,
        undeclared: &["until", "host", "file", "prompts", "limit", "from", "tokens"],
        read_only: true,
        run: Call::log,
    },
    Tool {
        name: "chapters_state",
        about: "Where a session stands: request, tasks, files.",
        parameters: &[("session", Text)],
        required: 1,
        undeclared: &["tokens"],
        read_only: true,
        run: Call::state,
    },
    Tool {
        name: "chapters_blame",
        about: "Why code was written. path: FILE or FILE:46-50.",
        parameters: &[("path", Text)],
        required: 1,
        undeclared: &["from", "tokens"],
        read_only: true,
        run: Call::blame,
    },
    Tool {
        name: "chapters_artifact",
        about: "Page through an artifact or chapter. path may be a hash. from, to: lines.",
        parameters: &[
            ("action", OneOf(&["toc", "search", "read"])),
            ("path", Text),
            ("query", Text),
            ("regex", Flag),
            ("from", Text),
            ("to", Number),
            ("tokens", Number),
        ],
        required: 2,
        undeclared: &["context"],
        read_only: true,
        run: Call::artifact,
    },
    Tool {
        name: "chapters_rules",
        about: "List the rules that bind, most relevant to task first.",
        parameters: &[("task", Text)],
        required: 0,
        undeclared: &["session"],
        read_only: true,
        run: Call::rules,
    },
    Tool {
        name: "chapters_rule_propose",
        about: "Propose a project rule for a person to approve.",
        parameters: &[("text", Text)],
        required: 1,
        undeclared: &[],
        read_only: false,
        run: Call::propose_rule,
    },
    Tool {
        name: "chapters_segment",
        about: "List unarchived turns, to choose ranges.",
        parameters: &[("session", Text)],
        required: 0,
        undeclared: &["from"],
        read_only: true,
        run: Call::segment,
    },
    Tool {
        name: "chapters_continue",
        about: "Archive this session and hand it to a new one. note: what is in flight. to: host.",
        parameters: &[
            ("note", Text),
            ("title", Text),
            ("to", Text),
            ("fold", Flag),
            ("ranges", Ranges),
        ],
        required: 0,
        undeclared: HAND_OFF_FLAGS,
        read_only: false,
        run: |call| call.hand_off(false),
    },
    Tool {
        name: "chapters_fork",
        about: "The same for a side task, without the plan. at: chapter.",
        parameters: &[
            ("note", Text),
            ("title", Text),
            ("to", Text),
            ("fold", Flag),
            ("at", Number),
        ],
        required: 0,
        undeclared: HAND_OFF_FLAGS,
        read_only: false,
        run: |call| call.hand_off(true),
    },
];

impl Tool {
    pub fn declaration(&self) -> rmcp::model::Tool {
        let mut schema = object(self.parameters);
        let required: Vec<_> =
            self.parameters[..self.required].iter().map(|(name, _)| *name).collect();
        schema.extend((!required.is_empty()).then(|| ("required".into(), required.into())));
        let hints = ToolAnnotations::new();
        let hints = if self.read_only { hints.read_only(true) } else { hints.destructive(false) };
        rmcp::model::Tool::new(self.name, self.about, schema).annotate(hints)
    }

    /// An argument that would be ignored is refused instead.
    pub fn check(&self, given: JsonObject) -> Result<Arguments> {
        let declared = self.parameters.iter().map(|(name, _)| name);
        let known = BTreeSet::from_iter(declared.chain(self.undeclared).copied());
        match given.keys().find(|name| !known.contains(name.as_str())) {
            None => Ok(Arguments(given)),
            Some(unknown) => {
                Err(Error::usage(format!("{} has no argument {unknown:?}", self.name))
                    .with_hint(format!("it takes {}", Vec::from_iter(known).join(", "))))
            }
        }
    }
}

fn object(fields: &[(&str, Type)]) -> JsonObject {
    let schema = |kind: &Type| match kind {
        Text => json!({"type": "string"}),
        Number => json!({"type": "integer"}),
        Flag => json!({"type": "boolean"}),
        OneOf(values) => json!({"type": "string", "enum": values}),
        Ranges => {
            let range = [("from", Number), ("to", Number), ("title", Text), ("summary", Text)];
            json!({"type": "array", "items": object(&range)})
        }
    };
    let properties: Value = fields.iter().map(|(name, kind)| (*name, schema(kind))).collect();
    JsonObject::from_iter([("type".into(), "object".into()), ("properties".into(), properties)])
}
