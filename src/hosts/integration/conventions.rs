//! How agents differ, as far as a table can say it.

use std::path::PathBuf;

use super::setup::HandoffCommand;
use super::{Change, Edit, HANDOFF_COMMANDS, InstallTarget};
use crate::Environment;

pub struct Conventions {
    /// The name of the host's executable.
    pub program: &'static str,
    /// Where the host keeps the user's settings.
    pub home: fn(&Environment) -> Option<PathBuf>,
    /// Where each command to hand over goes, with `{}` for its name, and what the file holds.
    pub command_path: Option<&'static str>,
    pub command_text: fn(&HandoffCommand) -> String,
    /// What the host asks after an installation, and how to use it then.
    pub asks: &'static str,
    pub usage: &'static str,
    /// Whether it finds the project's settings when it starts in a subfolder.
    pub reads_settings_above: bool,
    /// Whether a hook can keep it from writing its summary.
    pub can_replace_summary: bool,
    /// Whether it has a `/clear` after which a hook can give context.
    pub clears: bool,
}

impl Conventions {
    /// Of an agent that works as Claude Code does.
    pub fn usual(program: &'static str, home: fn(&Environment) -> Option<PathBuf>) -> Self {
        Self {
            program,
            home,
            command_path: None,
            command_text: |command| command.markdown(""),
            asks: "",
            usage: "Restart it, then hand over with /chapters-continue or /chapters-fork.",
            reads_settings_above: true,
            can_replace_summary: true,
            clears: true,
        }
    }

    /// Whether the host is on this machine.
    pub fn is_found(&self, environment: &Environment) -> bool {
        environment.find_program(self.program).is_some()
            || (self.home)(environment).is_some_and(|home| home.is_dir())
    }

    pub(super) fn commands(&self, target: &InstallTarget) -> Vec<Edit> {
        let edit = |command: &HandoffCommand| {
            let path = self.command_path?.replace("{}", command.name);
            Some(target.edit(&path, [Change::File((self.command_text)(command))]))
        };
        HANDOFF_COMMANDS.iter().filter_map(edit).collect()
    }
}
