//! The commands with which a person tells the agent to hand over.

use super::MARK;

pub struct HandoffCommand {
    pub name: &'static str,
    description: &'static str,
    prompt: &'static str,
}

pub const HANDOFF_COMMANDS: [HandoffCommand; 2] = [
    HandoffCommand {
        name: "chapters-continue",
        description: "Archive this conversation and continue it in a fresh session",
        prompt: include_str!("../../../../hooks/prompts/continue.md"),
    },
    HandoffCommand {
        name: "chapters-fork",
        description: "Archive this conversation and fork it for a side task",
        prompt: include_str!("../../../../hooks/prompts/fork.md"),
    },
];

impl HandoffCommand {
    /// `fields` are further lines of front matter.
    pub fn markdown(&self, fields: &str) -> String {
        let Self { description, prompt, .. } = self;
        format!("---\n# {MARK}\n{fields}description: {description}\n---\n{prompt}")
    }

    pub fn toml(&self) -> String {
        let Self { description, prompt, .. } = self;
        format!("# {MARK}\ndescription = \"{description}\"\nprompt = '''\n{prompt}'''\n")
    }
}
