//! Every word once, under the right speaker: in a new archive, and in one that the first release
//! made of the start of each log.

use std::fs;

use serde_json::{Value, json};

use crate::support::logs::{Host, Log};
use crate::support::{Run, Sandbox, chapter_paths, strings};

/// Its store holds each log up to the line with `CUT`, and is never regenerated.
const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/growing");

/// Each log is named after its session. Its words have a speaker, and are said once before the cut
/// with `1` after them, and once after it with `2`.
const WORDS: [(&str, &[(&str, &str)]); 5] = [
    (
        "claude",
        &[
            ("user", "prompt"),
            ("assistant", "reply"),
            ("result", "advice"),
            ("report", "channel"),
            ("report", "teammate"),
            ("summary", "summary"),
            ("user", "after-tear"),
            ("result user", "refusal"),
        ],
    ),
    (
        "codex",
        &[
            ("user", "prompt"),
            ("user goal", "objective"),
            ("result", "unprinted"),
            ("assistant", "picture"),
            ("user", "aloud"),
            ("result user", "answer"),
            ("summary", "summary"),
        ],
    ),
    ("gemini", &[("user", "prompt"), ("assistant", "reply"), ("summary", "summary")]),
    (
        "dsh",
        &[
            ("user", "prompt"),
            ("result result", "printed"),
            ("report", "peer"),
            ("summary", "summary"),
        ],
    ),
    (
        "chat",
        &[
            ("assistant", "aloud"),
            ("assistant", "cited"),
            ("assistant", "1234567890123456789012"),
            ("raw", "novel"),
        ],
    ),
];

fn archive(sandbox: &Sandbox, name: &str) -> Vec<String> {
    let run = sandbox.run(&["--json", "archive", &format!("{FIXTURE}/{name}.jsonl")]).exits(0);
    assert!(!run.stderr.contains("differs"), "{}", run.stderr);
    chapter_paths(&run.json())
}

/// Who says `word`, each time that it is said.
fn speakers(export: &Value, word: &str) -> String {
    let messages = export["messages"].as_array().unwrap().iter();
    let says = |message: &&Value| strings(message).iter().any(|text| text.contains(word));
    let speaker = |message: &Value| match message["content"][0]["type"] == "tool_result" {
        true => "result".to_owned(),
        false => message["kind"].as_str().or(message["role"].as_str()).unwrap().to_owned(),
    };
    Vec::from_iter(messages.filter(says).map(speaker)).join(" ")
}

fn assert_said(sandbox: &Sandbox, name: &str, words: &[(&str, &str)], half: u8) {
    let export = sandbox.json(&["export", name]);
    for (expected, word) in words {
        assert_eq!(speakers(&export, &format!("{word}{half}")), *expected, "{name}: {word}{half}");
    }
}

#[test]
fn each_word_is_archived_once_under_its_speaker() {
    let sandbox = Sandbox::new();
    for (name, words) in WORDS {
        archive(&sandbox, name);
        assert_said(&sandbox, name, words, 1);
        assert_said(&sandbox, name, words, 2);
    }
}

#[test]
fn a_session_of_format_1_goes_on_growing() {
    let sandbox = Sandbox::new();
    let store = format!("{FIXTURE}/store");
    Run::of(sandbox.command("cp").args(["-R", &store, ".git/chapters"]), "").exits(0);
    for (name, words) in WORDS {
        let state = || (sandbox.json(&["show", name]), sandbox.json(&["export", name]));
        let (old_chapters, old_export) = state();
        assert!(!archive(&sandbox, name).is_empty());
        let (chapters, export) = state();
        let list = |listed: &Value| listed["chapters"].as_array().unwrap().clone();
        assert!(list(&chapters).starts_with(&list(&old_chapters)), "{name}");
        for word in words.iter().map(|(_, word)| format!("{word}1")) {
            let before = speakers(&old_export, &word);
            assert!(before.is_empty() || speakers(&export, &word) == before, "{name}: {word}");
        }
        assert_said(&sandbox, name, words, 2);
        fs::remove_dir_all(sandbox.project.join(".git/chapters/cache")).unwrap();
        assert_eq!(archive(&sandbox, name), [""; 0], "{name}");
    }
    sandbox.ok(&["verify"]);
}

#[test]
fn what_subagents_copy_from_their_parent_or_each_other_is_stored_once() {
    let sandbox = Sandbox::new();
    let main = Log::new(Host::ClaudeCode, "main").turn("Plan the move.", "Main words");
    let elder = Log::new(Host::ClaudeCode, "elder").turn("Count the boxes.", "Shared words");
    let logs = [
        ("a", elder.clone().turn("Task a.", "Words of a")),
        ("b", elder.turn("Task b.", "Words of b")),
        ("c", main.clone().turn("Task c.", "Words of c")),
    ];
    sandbox.archive("main.jsonl", &main);
    for (agent, log) in logs {
        let path = format!("main/subagents/agent-{agent}.jsonl");
        let chapter = sandbox.read(&sandbox.archive(&path, log.forked_as("main"))[0]);
        assert!(chapter.contains(&format!("Words of {agent}")) && !chapter.contains("## Human"));
        assert_eq!(chapter.contains("\nShared words"), agent == "a");
        assert!(!chapter.contains("Main words"));
    }
    assert!(sandbox.ok(&["export", "main/b"]).contains("Shared words"));
}

#[test]
fn streams_of_one_name_are_sessions_apart_and_so_are_their_subagents() {
    let sandbox = Sandbox::new();
    for topic in ["receipts", "invoices"] {
        let says = |role: &str, call: Option<&str>, text: String| {
            json!({"type": role, "uuid": text, "session_id": topic, "parent_tool_use_id": call,
                "message": {"content": text}})
        };
        let end = json!({"type": "result", "session_id": topic});
        let stream = json!([
            says("user", None, format!("Sort the {topic}.")),
            says("user", Some("t"), format!("List the {topic}.")),
            says("assistant", Some("t"), "Listed.".into()),
            says("assistant", None, "Sorted.".into()),
            end,
        ]);
        let run =
            sandbox.run(&["--json", "archive", sandbox.write("audit.jsonl", stream.to_string())]);
        assert!(!run.stderr.contains("differs"), "{}", run.stderr);
        let [main, child] = chapter_paths(&run.json()).try_into().unwrap();
        assert!(!sandbox.read(&main).contains("List the"));
        assert!(sandbox.read(&child).contains("## Report parent") && child.contains("/002-"));
    }
}

#[test]
fn each_conversation_in_a_file_is_a_session() {
    let sandbox = Sandbox::new();
    let line = |topic| {
        let messages =
            json!([{"role": "user", "content": topic}, {"role": "assistant", "content": "Yes."}]);
        format!("{}\n", json!({"messages": messages}))
    };
    assert_eq!(sandbox.archive("train.jsonl", ["Tides?", "Rainbows?"].map(line).concat()).len(), 2);
    let grown =
        sandbox.archive("train.jsonl", ["Tides?", "Rainbows?", "Frost?"].map(line).concat());
    assert!(grown.len() == 1 && grown[0].contains("/001-frost"), "{grown:?}");
}

#[test]
fn a_file_that_two_hosts_claim_is_refused() {
    let sandbox = Sandbox::new();
    let both = json!({"sessionId": "s", "projectHash": "0", "role": "user", "content": "Hello"});
    let run = sandbox.run(&["archive", sandbox.write("log.jsonl", both.to_string())]);
    assert_ne!(run.says("could be a log of").code, Some(0));
}
