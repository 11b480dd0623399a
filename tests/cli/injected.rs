//! What a host injected stays on this machine, where `--reveal` and removals reach it.

use std::fs;

use serde_json::json;
use walkdir::WalkDir;

use crate::support::Sandbox;

const CONTEXT: &str = "The narwhal ledger opens with tangerine-heron-42.";

fn archive(sandbox: &Sandbox, id: &str, context: &str) -> String {
    let messages = json!([
        {"role": "system", "content": context},
        {"role": "user", "content": format!("Balance the books of {id}.")},
        {"role": "assistant", "content": "Balanced."},
    ]);
    sandbox.archive("chat.json", json!({"id": id, "messages": messages})).remove(0)
}

/// How many of the archive's files hold `words`, whether or not git has compressed them.
fn copies(sandbox: &Sandbox, words: &str) -> usize {
    let folders =
        [".git/chapters", ".dsh-chapters"].map(|it| WalkDir::new(sandbox.project.join(it)));
    let files =
        folders.into_iter().flatten().filter_map(|file| fs::read(file.unwrap().path()).ok());
    let loose = files.filter(|bytes| String::from_utf8_lossy(bytes).contains(words)).count();
    loose + sandbox.objects().matches(words).count()
}

#[test]
fn it_is_stored_once_and_only_reveal_shows_it() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    let paths = ["a", "b"].map(|id| archive(&sandbox, id, CONTEXT));
    assert!(!sandbox.run(&["search", "narwhal"]).stdout.contains("ledger"));
    assert_eq!(copies(&sandbox, "narwhal ledger"), 1);
    for command in [["show", &paths[0]], ["show", &paths[1]], ["export", "b"]] {
        assert!(!sandbox.ok(&command).contains(CONTEXT));
        assert!(sandbox.ok(&[&command[..], &["--reveal"]].concat()).contains(CONTEXT));
    }

    other.ok(&["link", &sandbox.link_new_remote(), "--project", "shared"]);
    sandbox.ok(&["push"]);
    other.ok(&["pull"]);
    assert!(other.ok(&["show", &paths[0], "--reveal"]).contains("bytes left out"));
    assert_eq!(copies(&other, "narwhal"), 0);
}

#[test]
fn a_cited_line_is_the_same_with_reveal() {
    let sandbox = Sandbox::new();
    let path = archive(&sandbox, "a", "One.\nTwo.\nThree.");
    let line = sandbox.read(&path).lines().position(|line| line == "Balanced.").unwrap() + 1;
    assert_eq!(sandbox.ok(&["show", &format!("{path}:{line}"), "--reveal"]), "Balanced.\n");
}

#[test]
fn redact_reaches_it_and_the_value_does_not_come_back() {
    let sandbox = Sandbox::new();
    let path = archive(&sandbox, "a", CONTEXT);
    assert_eq!(sandbox.json(&["redact", "tangerine-heron-42"])["vaulted"], 1);
    sandbox.ok(&["redact", "tangerine-heron-42", "--yes"]);
    archive(&sandbox, "b", &format!("{CONTEXT} Again."));
    assert_eq!(copies(&sandbox, "tangerine-heron"), 0);
    assert!(sandbox.ok(&["show", &path, "--reveal"]).contains("opens with [REDACTED:removed]."));
}

#[test]
fn gc_takes_a_value_out_of_it_when_a_removal_was_interrupted() {
    let sandbox = Sandbox::new();
    archive(&sandbox, "a", CONTEXT);
    sandbox.ok(&["redact", "tangerine-heron-42", "--yes"]);
    // As a pull leaves it that is killed once the refs have moved.
    let local = sandbox.project.join(".git/chapters/local");
    for text in fs::read_dir(local.join("injected/texts")).unwrap() {
        fs::write(text.unwrap().path(), CONTEXT).unwrap();
    }
    fs::write(local.join("sweep.json"), "[]").unwrap();
    sandbox.ok(&["gc"]);
    assert_eq!([copies(&sandbox, "narwhal"), copies(&sandbox, "tangerine-heron")], [1, 0]);
}

#[test]
fn it_is_forgotten_with_the_last_session_that_has_it() {
    let sandbox = Sandbox::new();
    let [first, _] = ["a", "b"].map(|id| archive(&sandbox, id, CONTEXT));
    archive(&sandbox, "c", &format!("A checkpoint quotes the okapi plan from {first}:14."));
    sandbox.ok(&["forget", "a", "--yes"]);
    assert_eq!([copies(&sandbox, "narwhal"), copies(&sandbox, "okapi")], [1, 0]);
    sandbox.ok(&["forget", "b", "--yes"]);
    assert_eq!(copies(&sandbox, "narwhal"), 0);
}

#[test]
fn a_removal_from_another_clone_reaches_it() {
    let (sandbox, other) = (Sandbox::new(), Sandbox::new());
    archive(&sandbox, "a", CONTEXT);
    let said = json!([{"role": "user", "content": "Key?"}, {"role": "assistant", "content": "Yes. It is tangerine-heron-42 now."}]);
    sandbox.archive("key.json", said);
    other.ok(&["link", &sandbox.link_new_remote(), "--project", "shared"]);
    sandbox.ok(&["push"]);
    other.ok(&["pull"]);
    other.ok(&["redact", "tangerine-heron-42", "--yes"]);
    other.ok(&["push"]);
    sandbox.ok(&["pull"]);
    assert_eq!(copies(&sandbox, "opens with [REDACTED:removed]"), 1);
}
