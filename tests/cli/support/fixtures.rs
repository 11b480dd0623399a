//! The archives that releases wrote.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value};

use super::{Run, Sandbox};

fn folder(fixture: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(fixture)
}

pub fn opened(fixture: &str) -> Sandbox {
    let (sandbox, store) = (Sandbox::new(), folder(fixture).join("store"));
    Run::of(sandbox.command("cp").arg("-R").arg(store).arg(".git/chapters"), "").exits(0);
    sandbox
}

/// Checks that each session has its chapters and every word, and counts them.
pub fn whole_sessions(fixture: &str) -> usize {
    let sandbox = opened(fixture);
    sandbox.ok(&["verify"]);
    sandbox.assert_fsck_is_clean();
    let sessions = fs::read(folder(fixture).join("sessions.json")).unwrap();
    let sessions: Map<String, Value> = serde_json::from_slice(&sessions).unwrap();
    for (name, expected) in &sessions {
        let listed = sandbox.json(&["show", name]);
        let paths =
            listed["chapters"].as_array().unwrap().iter().map(|chapter| chapter["path"].clone());
        assert_eq!(Value::from_iter(paths), expected["chapters"], "{name}");
        let exported = sandbox.json(&["export", name, "--reveal"]);
        assert_eq!(exported["messages"], expected["messages"], "{name}");
    }
    sessions.len()
}
