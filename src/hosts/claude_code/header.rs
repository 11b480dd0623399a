//! Which session a log holds, from the records up to its first message.

use std::path::{Path, PathBuf};

use super::record::{Record, usable};
use super::sidechain::Sidechains;
use super::{NAME, find};
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::Result;
use crate::hosts::records::{Position, Records};
use crate::hosts::{Source, files, ids};

pub fn read(source: &Source) -> Result<Header> {
    let mut header = Header::new(SessionKey::new(NAME, ""));
    let mut recorded_id = None;
    let mut agent = source.part.clone().or_else(|| find::agent_of(&source.path).map(Into::into));
    let mut sidechains = Sidechains::default();
    let mut records = Records::open(&source.path, Position::default())?;
    while let Some(text) = records.next(&mut Vec::new())? {
        let Ok(record) = serde_json::from_str::<Record>(&text) else { continue };
        recorded_id = recorded_id.or_else(|| usable(&record.session_id).map(str::to_owned));
        if source.part.is_some() && sidechains.chain_of(&record) != source.part {
            continue;
        }
        header.started = header.started.or_else(|| record.time());
        header.directory = header.directory.or_else(|| record.cwd.as_ref().map(PathBuf::from));
        header.checkout.branch =
            header.checkout.branch.or(record.git_branch.clone().filter(|name| !name.is_empty()));
        if !record.is_message() {
            continue;
        }
        header.headless = record.entrypoint.as_deref() == Some("sdk-cli");
        if record.is_sidechain() {
            agent = agent.or_else(|| usable(&record.agent_id).map(str::to_owned));
        } else if let (None, Some(opening)) = (&agent, usable(&record.uuid)) {
            header.copied = Copied::Unmarked { opening: opening.to_owned() };
        }
        break;
    }
    header.key.id = session_id(&source.path, recorded_id);
    if agent.is_some() {
        header.parent = Some(header.key.clone());
        header.subagent = true;
        header.key.agent = agent;
    }
    Ok(header)
}

/// The host's own name for the file comes first: older versions begin a resumed session with
/// records that still carry the earlier session's id.
fn session_id(log: &Path, recorded: Option<String>) -> String {
    let stem = files::stem(log);
    match recorded {
        Some(id) if !ids::is_uuid(stem) => id,
        _ => files::name(&find::session_folder(log)).to_owned(),
    }
}
