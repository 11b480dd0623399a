//! Which session a log holds, from the records up to its first message.

use std::path::{Path, PathBuf};

use super::copy::Original;
use super::record::{Record, usable};
use super::sidechain::Sidechains;
use super::{NAME, find};
use crate::conversation::{Copied, Header, SessionKey};
use crate::error::Result;
use crate::hosts::records::{Position, Records};
use crate::hosts::{Revision, Source, files, ids};

/// Also gives the conversation that a subagent opens with a copy of.
pub fn read(source: &Source) -> Result<(Header, Option<Original>)> {
    let mut header = Header::new(SessionKey::new(NAME, ""));
    let (mut recorded_id, mut opening, mut is_stream) = (None, None, false);
    let mut agent = source.part.clone().or_else(|| find::agent_of(&source.path).map(Into::into));
    let mut sidechains = Sidechains::default();
    let mut records = Records::open(&source.path, Position::default())?;
    while let Some(text) = records.next(&mut Vec::new())? {
        let Ok(record) = Record::parse(&text) else { continue };
        recorded_id = recorded_id.or_else(|| usable(&record.session_id).map(str::to_owned));
        is_stream |= record.unknown.contains_key("session_id");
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
        }
        let is_inline = record.is_sidechain() && (agent.is_none() || source.part.is_some());
        opening = usable(&record.uuid).filter(|_| !is_inline).map(str::to_owned);
        break;
    }
    header.is_named_by_file =
        recorded_id.is_none() && !ids::is_uuid(files::stem(&source.path)) && is_stream;
    // A stream holds no times, and is written as its session runs.
    if is_stream && header.started.is_none() {
        header.started = Revision::of_file(&source.path)?.written;
    }
    header.key.id = session_id(&source.path, recorded_id);
    if agent.is_none() {
        header.copied = opening.map_or(Copied::No, |opening| Copied::Unmarked { opening });
        return Ok((header, None));
    }
    let original = Original::of(&source.path, opening.as_deref());
    header.copied = match opening {
        _ if original.is_some() => Copied::Marked,
        // Only its siblings can open alike.
        Some(id) => Copied::Unmarked { opening: format!("{}/{id}", header.key.id) },
        None => Copied::No,
    };
    let parent = original.as_ref().and_then(|original| original.agent.clone());
    header.parent = Some(SessionKey { agent: parent, ..header.key.clone() });
    (header.subagent, header.key.agent) = (true, agent);
    Ok((header, original))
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
