//! The logs that an archive follows: whether one is still known, has changed or has gone still.

mod cache;
mod moves;
mod owner;
mod waiting;

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::support::logs::{Host, Log, filler};
use crate::support::{Sandbox, chapter_paths};

fn log_in(directory: &Path, id: &str) -> Log {
    Log::in_directory(Host::ClaudeCode, id, directory.to_str().unwrap())
}

/// Saves a log where Claude Code keeps those of `directory`.
fn file_under(sandbox: &Sandbox, directory: &Path, id: &str, log: impl ToString) -> PathBuf {
    let slug = directory.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    sandbox.project.join(
        sandbox.write(&format!("../home/.claude/projects/{slug}/{id}.jsonl"), log.to_string()),
    )
}

fn session_in(sandbox: &Sandbox, directory: &Path, id: &str, branch: &str) {
    let log = log_in(directory, id).turn(&format!("About {id}."), "Yes.");
    file_under(sandbox, directory, id, log.with_header(|first| first["gitBranch"] = branch.into()));
}

fn ids(archived: &Value) -> Vec<&str> {
    let mut ids: Vec<_> = archived["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .map(|s| s["id"].as_str().unwrap())
        .collect();
    ids.sort_unstable();
    ids
}

fn after_turn(sandbox: &Sandbox, log: &Path) {
    let id = log.file_stem().unwrap().to_str();
    let call = json!({"hook_event_name": "Stop", "session_id": id, "transcript_path": log, "cwd": sandbox.project});
    let run = sandbox.run_with_input(&["hook", "claude-code"], &call.to_string()).exits(0);
    assert!(!run.stderr.contains("failed"), "{}", run.stderr);
}

fn said(sandbox: &Sandbox, session: &str) -> Vec<String> {
    let export = sandbox.json(&["export", session]);
    let spoken =
        export["messages"].as_array().unwrap().iter().filter(|message| message["role"] != "system");
    let text =
        |content: &Value| content.as_str().or(content[0]["text"].as_str()).unwrap().to_owned();
    spoken.map(|message| text(&message["content"])).collect()
}

#[test]
fn a_log_that_was_archived_by_path_is_known_after_a_removal() {
    let sandbox = Sandbox::new();
    let kept = Log::new(Host::Codex, "kept").turn("One.", "Two.");
    sandbox.archive("kept.jsonl", &kept);
    sandbox.archive("gone.jsonl", Log::new(Host::Codex, "gone").turn("Three.", "Four."));
    sandbox.write("kept.jsonl", kept.turn("Five.", "Six.").to_string());
    sandbox.ok(&["forget", "gone", "--yes"]);
    assert_eq!(sandbox.json(&["status"])["unarchived"][0]["id"], "kept");
    assert_eq!(chapter_paths(&sandbox.json(&["archive", "--all"])).len(), 1);

    fs::remove_file(sandbox.project.join("kept.jsonl")).unwrap();
    sandbox.write("kept.jsonl/unreadable", "");
    sandbox.run(&["continue", "kept"]).exits(1).says("kept.jsonl");
}

#[test]
fn a_log_that_has_long_been_still_is_finished_and_can_still_grow() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::ClaudeCode, "s").turn("One.", "Two.").prompt("Three.");
    sandbox.archive("s.jsonl", &log);
    assert_eq!(sandbox.json(&["status"])["unarchived"][0]["open"], true);
    let file = fs::File::options().write(true).open(sandbox.project.join("s.jsonl")).unwrap();
    file.set_modified(SystemTime::now() - Duration::from_hours(2)).unwrap();
    assert_eq!(sandbox.json(&["status"])["unarchived"][0]["open"], false);
    sandbox.ok(&["archive", "--all"]);
    assert_eq!(said(&sandbox, "s"), ["One.", "Two.", "Three."]);
    sandbox.archive("s.jsonl", log.reply("Four."));
    assert_eq!(said(&sandbox, "s"), ["One.", "Two.", "Three.", "Four."]);
}

#[test]
fn a_turn_that_replaces_another_in_an_open_database_is_archived() {
    let sandbox = Sandbox::new();
    let path = sandbox.project.join(sandbox.write("../home/.local/share/opencode/opencode.db", ""));
    let database = Connection::open(path).unwrap();
    let run = |sql: String| database.execute_batch(&sql).unwrap();
    run(format!(
        "PRAGMA journal_mode = WAL;
         CREATE TABLE session(id, parent_id, directory, title, time_created);
         CREATE TABLE message(id, session_id, time_created, data);
         CREATE TABLE part(id, message_id, time_updated, data);
         INSERT INTO session VALUES('s', NULL, '{}', 'Pumps', 1);",
        sandbox.project.display()
    ));
    let now = jiff::Timestamp::now().as_millisecond();
    for (number, role, text) in [(1, "user", "Use ALPHA."), (2, "assistant", "Done.")] {
        let (info, part) =
            (json!({"role": role, "finish": "stop"}), json!({"type": "text", "text": text}));
        run(format!(
            "INSERT INTO message VALUES('m{number}', 's', {now}, '{info}');
             INSERT INTO part VALUES('p{number}', 'm{number}', {now}, '{part}');"
        ));
    }
    sandbox.ok(&["archive", "--all"]);
    run("UPDATE part SET data = replace(data, 'ALPHA', 'BRAVO'), time_updated = time_updated + 1"
        .into());
    sandbox.run(&["archive", "--all"]).exits(0).says("both versions are kept");
    assert!(sandbox.objects().contains("ALPHA") && sandbox.objects().contains("BRAVO"));
}
