//! pi: `~/.pi/agent/sessions/<project>/<time>_<id>.jsonl`, whose records form a tree.

mod integration;
mod read;
#[cfg(test)]
mod tests;
mod tools;

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::integration::read_json;
use super::{Found, Host, Mark, Profile, Reader, Source, Window, files, format, time};
use crate::Environment;
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::Result;

const NAME: &str = "pi";

pub struct Pi;

impl Host for Pi {
    fn profile(&self) -> Profile {
        Profile {
            name: NAME,
            window: Window { size: 200_000, system: 4_000 },
            session_variable: Some("PI_SESSION_ID"),
            integration: Some(&Self),
        }
    }

    fn recognises(&self, record: &Value) -> bool {
        record["type"] == "session"
            && ["id", "timestamp", "cwd"].iter().all(|key| record[key].is_string())
            && record.get("createdAt").is_none()
    }

    fn header(&self, source: &Source) -> Result<Header> {
        let header = self.first_record(&source.path)?;
        let parent = parent_log(&header).and_then(id_in_name).map(|id| SessionKey::new(NAME, id));
        Ok(Header {
            started: time::parse(&header["timestamp"]),
            directory: header["cwd"].as_str().map(PathBuf::from),
            copied: if parent.is_some() { Copied::Marked } else { Copied::No },
            parent,
            ..Header::new(SessionKey::new(NAME, header["id"].as_str().unwrap_or_default()))
        })
    }

    fn open(&self, source: &Source, from: Option<&Mark>) -> Result<Box<dyn Reader>> {
        format::open_at(&source.path, from, || Ok(read::Log::default()))
    }

    fn find_logs(&self, environment: &Environment) -> Found {
        Found::below(folders(environment), 2, |path| files::is_log_name(files::name(path)))
    }

    fn find_session(&self, environment: &Environment, id: &str) -> Result<Option<Source>> {
        Ok(self.find_logs(environment).newest(|log| id_in_name(files::name(log)) == Some(id)))
    }
}

fn parent_log(header: &Value) -> Option<&str> {
    header["parentSession"].as_str().or(header["branchedFrom"].as_str())
}

fn id_in_name(log: &str) -> Option<&str> {
    log.rsplit(['/', '\\']).next()?.strip_suffix(".jsonl")?.split_once('_').map(|(_, id)| id)
}

fn home(environment: &Environment) -> Option<PathBuf> {
    environment.folder("PI_CODING_AGENT_DIR", ".pi/agent")
}

/// The usual folder, and any other that the settings name.
fn folders(environment: &Environment) -> Vec<PathBuf> {
    let set_in = |folder: PathBuf| {
        let settings = read_json(&folder.join("settings.json"));
        let path = Path::new(settings["sessionDir"].as_str()?);
        Some(match path.strip_prefix("~") {
            Ok(rest) => environment.home()?.join(rest),
            Err(_) => environment.directory().join(path),
        })
    };
    let settings = home(environment).into_iter().chain([environment.directory().join(".pi")]);
    let mut folders: Vec<_> = settings.filter_map(set_in).collect();
    folders.extend(environment.path("PI_CODING_AGENT_SESSION_DIR"));
    folders.extend(home(environment).map(|home| home.join("sessions")));
    folders.sort();
    folders.dedup_by(|inner, outer| inner.starts_with(outer));
    folders
}
