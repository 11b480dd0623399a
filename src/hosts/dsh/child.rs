//! Writes the log of a child session, whose one inherited message is the notice.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::Path;

use jiff::Timestamp;
use serde_json::{Value, json};
use uuid::Uuid;

use super::find;
use crate::Environment;
use crate::error::{IoContext, Result};
use crate::hosts::files;
use crate::hosts::integration::{ChildSpec, no_home};

/// The new session's id.
pub fn write(environment: &Environment, spec: &ChildSpec) -> Result<String> {
    let sessions = find::sessions_folder(environment).ok_or_else(no_home)?;
    // The host resumes a session only in the very directory that its header names.
    let directory = environment.directory();
    let directory = dunce::canonicalize(directory).or_cannot("enter", directory)?;
    let directory = directory.to_string_lossy();
    let now = Timestamp::now();
    let id = format!("session-{}", Uuid::new_v4());
    let header = json!({
        "type": "session", "version": 4, "id": id, "createdAt": now.as_millisecond(),
        "cwd": directory, "isSeeded": false, "delegationDepth": 0,
    });
    let frames = [format!("{header}\n"), events(spec, now)];
    let folder = sessions.join(project_folder(&directory)).join(&id);
    save(&folder, &frames, is_compressed(&sessions)).or_cannot("write a session in", &folder)?;
    Ok(id)
}

/// One closed turn that opens with an empty system message. With the notice first instead, the host
/// would add its system message behind it, and reject that log at the next resume.
fn events(spec: &ChildSpec, now: Timestamp) -> String {
    let system = json!({
        "id": Uuid::new_v4().to_string(), "role": "system", "content": [],
        "source": {"kind": "system-prompt"},
    });
    let notice = json!({
        "id": Uuid::new_v4().to_string(), "role": "user", "content": [{"type": "text", "text": spec.notice}],
        "source": {
            "kind": "plugin:dsh-chapters", "form": "snapshot",
            "sections": [{"name": "chapters:notice", "text": spec.notice}],
        },
    });
    let mut events: Vec<(&str, Value)> = vec![
        ("turn/start", json!({"turn": 1})),
        ("step/start", json!({"turn": 1, "step": 1})),
        ("system/message", json!({"turn": 1, "step": 1, "message": system})),
        ("user/message", notice),
        ("step/end", json!({"turn": 1, "step": 1})),
        ("turn/end", json!({"turn": 1, "reason": {"kind": "completed"}})),
    ];
    events.extend(spec.planning.then(|| ("plan/mode", json!({"active": true}))));
    events.push((
        "session/title",
        json!({"title": spec.title, "messageSeqs": [], "source": {"kind": "user"}}),
    ));
    let line = |(seq, (kind, data)): (usize, (&str, Value))| {
        let mut event =
            json!({"type": kind, "seq": seq, "time": now.as_millisecond(), "data": data});
        if kind.ends_with("/message") {
            event["surfaceOp"] = "append".into();
        }
        format!("{event}\n")
    };
    events.into_iter().enumerate().map(line).collect()
}

/// The header must have a frame to itself. A running host never sees half a log.
fn save(folder: &Path, frames: &[String], compressed: bool) -> io::Result<()> {
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    for frame in frames {
        if compressed {
            zstd::stream::copy_encode(frame.as_bytes(), &mut file, 0)?;
        } else {
            file.write_all(frame.as_bytes())?;
        }
    }
    let name = if compressed { "session.v4.jsonl.zstd" } else { "session.v4.jsonl" };
    File::sync_all(file.as_file())?;
    file.persist_noclobber(folder.join(name))?;
    Ok(())
}

/// The host refuses a mix of plain and compressed logs, so any one of them tells.
fn is_compressed(sessions: &Path) -> bool {
    let mut logs = (files::children(sessions).into_iter())
        .flat_map(|project| files::children(&project))
        .filter_map(|session| find::current_log(&session));
    logs.next().is_none_or(|log| log.extension().is_some_and(|extension| extension == "zstd"))
}

fn project_folder(directory: &str) -> String {
    let steps: Vec<_> = directory.split(['/', '\\', ':']).filter(|step| !step.is_empty()).collect();
    let escaped = find::escape(&steps.join("-"));
    let name = escaped.trim_start_matches('-');
    format!("--{}--", if name.is_empty() { "root" } else { &name[..name.len().min(251)] })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_project_folder_is_named_as_the_host_names_it() {
        assert_eq!(project_folder("/srv//my proj_é"), "--srv-my~0020proj_~00E9--");
        assert_eq!(project_folder("C:\\work"), "--C-work--");
        assert_eq!(project_folder("/"), "--root--");
        assert_eq!(project_folder(&"x".repeat(300)).len(), 255);
    }
}
