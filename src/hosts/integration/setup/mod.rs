//! Changes to a host's settings, as functions from a file's text to its next text.
//!
//! Each keeps everything that is not ours, comments and layout included, and can be repeated.

mod commands;
mod json;
mod lines;
mod target;
#[cfg(test)]
mod tests;
mod toml;

use std::path::PathBuf;

use serde_json::Value;

pub use self::commands::{HANDOFF_COMMANDS, HandoffCommand};
pub use self::json::read as read_json;
pub use self::target::InstallTarget;

/// How the files under `hooks/` name this program.
pub const PROGRAM: &str = "git-chapters";

/// A file is ours to replace for as long as it says this.
const MARK: &str =
    "Written by `git chapters install`, which overwrites it while this line is here.";

/// Why a file cannot take a change, as the rest of a sentence that begins with its name.
type Outcome<T> = Result<T, String>;

#[derive(Debug, Clone)]
pub enum Change {
    /// A whole file, which bears the mark.
    File(String),
    /// A whole file to begin with. Once someone has changed it, it is theirs.
    Starter(String),
    /// A file that the host makes because of ours.
    Byproduct,
    /// A file with the mark that is no longer installed.
    Retired,
    /// Groups of handlers, by event, under a JSON file's `hooks`.
    Hooks(Value),
    /// The MCP server `chapters`, in the JSON object that these keys lead to.
    JsonServer(Vec<String>, Value),
    /// A string in the JSON list that these keys lead to.
    JsonItem { list: &'static [&'static str], item: &'static str },
    /// The MCP server `chapters`, run by this program, under a TOML file's `mcp_servers`.
    TomlServer(String),
    /// A feature that names this program, in a TOML file's `features`. With no settings, it goes.
    TomlFeature { name: &'static str, settings: Option<&'static str> },
    /// An item of a YAML list.
    Row(String),
    /// Lines between two comments that bear a name.
    Section { name: String, lines: Vec<String> },
}

impl Change {
    fn apply(&self, current: Option<String>) -> Outcome<Option<String>> {
        let text = current.as_deref().unwrap_or_default();
        Ok(Some(match self {
            Self::File(ours) if text.is_empty() || text.contains(MARK) => ours.clone(),
            Self::Starter(ours) if current.is_none() => ours.clone(),
            Self::File(_) | Self::Starter(_) | Self::Byproduct => return Ok(current),
            Self::Retired | Self::TomlFeature { settings: None, .. } => {
                return current.map_or(Ok(None), |text| self.revert(text));
            }
            Self::TomlFeature { name, settings: Some(ours) } => {
                toml::add_feature(text, name, ours)?
            }
            Self::Hooks(events) => json::add_hooks(text, events)?,
            Self::JsonServer(keys, server) => json::add_server(text, keys, server)?,
            Self::JsonItem { list, item } => json::add_item(text, list, item)?,
            Self::TomlServer(program) => toml::add_server(text, program)?,
            Self::Row(row) => lines::add_row(text, row)?,
            Self::Section { name, lines } => lines::set_section(text, name, lines),
        }))
    }

    fn revert(&self, text: String) -> Outcome<Option<String>> {
        Ok(match self {
            Self::File(_) | Self::Retired => (!text.contains(MARK)).then_some(text),
            Self::Starter(ours) => (text != *ours).then_some(text),
            Self::Byproduct => None,
            Self::Hooks(events) => Some(json::remove_hooks(&text, events)?),
            Self::JsonServer(keys, _) => Some(json::remove_server(&text, keys)?),
            Self::JsonItem { list, item } => Some(json::remove_item(&text, list, item)?),
            Self::TomlServer(_) => Some(toml::remove(&text, toml::SERVERS, SERVER)?),
            Self::TomlFeature { name, .. } => Some(toml::remove(&text, toml::FEATURES, name)?),
            Self::Row(row) => Some(lines::remove_row(&text, row)),
            Self::Section { name, .. } => Some(lines::set_section(&text, name, &[])),
        })
    }
}

/// The changes to one file.
#[derive(Debug, Clone)]
pub struct Edit {
    pub path: PathBuf,
    changes: Vec<Change>,
    /// Whether another project relies on these changes too.
    pub shared: bool,
}

impl Edit {
    pub fn new(path: PathBuf, changes: impl Into<Vec<Change>>) -> Self {
        Self { path, changes: changes.into(), shared: false }
    }

    /// The file with the changes made. `None` is a file that does not exist.
    pub fn apply(&self, current: Option<&str>) -> Outcome<Option<String>> {
        self.each(current, Change::apply)
    }

    /// The file with the changes taken out. One that is left with nothing to say is removed,
    /// unless it is to be `kept`.
    pub fn revert(&self, current: Option<&str>, kept: bool) -> Outcome<Option<String>> {
        let next =
            self.each(current, |change, text| text.map_or(Ok(None), |t| change.revert(t)))?;
        let says_nothing = |text: &str| {
            matches!(text.split_whitespace().collect::<String>().as_str(), "" | "{}" | "[]")
        };
        Ok(next.filter(|text| kept || Some(text.as_str()) == current || !says_nothing(text)))
    }

    /// Runs the changes on the text behind any byte-order mark.
    fn each(
        &self,
        current: Option<&str>,
        step: impl Fn(&Change, Option<String>) -> Outcome<Option<String>>,
    ) -> Outcome<Option<String>> {
        let body = current.map(|text| text.trim_start_matches('\u{feff}'));
        let mark = if body == current { "" } else { "\u{feff}" };
        let mut changes = self.changes.iter();
        let next = changes.try_fold(body.map(str::to_owned), |text, change| step(change, text))?;
        Ok(next.map(|text| format!("{mark}{text}")))
    }
}

const SERVER: &str = "chapters";

/// Whether a hook or a server is ours, wherever the program was when it was added.
fn runs_this_program(settings: &str) -> bool {
    settings.contains(PROGRAM)
}

fn server_name_taken() -> String {
    format!("has another MCP server named `{SERVER}`")
}
