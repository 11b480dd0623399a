//! Children hang from their parents in git's own graph, whichever host they run in.

use std::fs;

use serde_json::json;

use crate::support::logs::{Host, Log};
use crate::support::{Sandbox, cited_paths};

fn listed(notice: &str) -> Vec<&str> {
    cited_paths(notice).into_iter().filter(|path| path.contains("/chapters/")).collect()
}

fn parent_of(sandbox: &Sandbox, chapter: &str) -> String {
    let commit = sandbox.store_git(&[
        "log",
        "--all",
        "--diff-filter=A",
        "--format=%P",
        "--",
        chapter.trim_start_matches(".dsh-chapters/"),
    ]);
    sandbox.store_git(&["log", "-1", "--format=%s", commit.trim()]).trim().to_owned()
}

#[test]
fn a_chain_across_three_hosts_and_a_fork_is_the_commit_graph() {
    let sandbox = Sandbox::new();
    let first = sandbox.archive(
        "a.jsonl",
        Log::new(Host::ClaudeCode, "a").turn("Design the retry policy", "Designed."),
    );
    let notice = sandbox.ok(&["continue", "a", "--title", "Build"]);
    let second = sandbox.archive(
        "b.jsonl",
        Log::new(Host::Codex, "b")
            .turn(&format!("{notice}\nImplement the retry policy"), "Implemented."),
    );
    let notice = sandbox.ok(&["continue", "b", "--title", "Ship"]);
    let seed = json!({"role": "user", "content": [{"type": "text", "text": notice}], "source": {"kind": "plugin:dsh-chapters"}});
    let third = sandbox.archive(
        "c.jsonl",
        Log::new(Host::Dsh, "c")
            .record("user/message", seed)
            .turn("Release the retry policy", "Released."),
    );
    let notice = sandbox.ok(&["fork", "a", "--title", "Queue"]);
    let fork = sandbox.archive(
        "d.jsonl",
        Log::new(Host::Dsh, "d")
            .turn(&notice, "Ready.")
            .turn("Try a queue instead of retries", "Tried."),
    );
    ["a", "b", "c", "d"]
        .iter()
        .for_each(|id| fs::remove_file(sandbox.project.join(format!("{id}.jsonl"))).unwrap());

    insta::assert_snapshot!(sandbox.store_git(&["log", "--all", "--graph", "--format=%s"]));
    assert!(
        !sandbox.read(&second[0]).contains("# Continuation:"),
        "the notice is not archived again"
    );
    for (session, path) in [
        ("c", [&first[..], &second, &third].concat()),
        ("d", [&first[..], &fork].concat()),
        ("a", first.clone()),
    ] {
        let notice = sandbox.ok(&["continue", session]);
        assert_eq!(listed(&notice), path);
        assert!(path.iter().all(|chapter| sandbox.project.join(chapter).is_file()));
    }
    sandbox.assert_fsck_is_clean();
}

#[test]
fn a_notice_is_recognised_when_cited_and_only_in_the_opening() {
    let sandbox = Sandbox::new();
    sandbox
        .archive("a.jsonl", Log::new(Host::Dsh, "a").turn("Design the retry policy", "Designed."));
    let handed_off = sandbox.json(&["continue", "a", "--title", "Build"]);
    let citing = Log::new(Host::Codex, "b")
        .turn(&format!("Read {} and go on", handed_off["path"].as_str().unwrap()), "Going on.");
    assert_eq!(parent_of(&sandbox, &sandbox.archive("b.jsonl", citing)[0]), "Continuation: Build");

    let notice = handed_off["notice"].as_str().unwrap();
    let late = sandbox.archive(
        "c.jsonl",
        Log::new(Host::Codex, "c")
            .turn("Something else entirely", "Yes.")
            .turn(notice, "That is a notice."),
    );
    assert_eq!(listed(&sandbox.ok(&["continue", "c"])), late);
    assert!(sandbox.read(&late[0]).contains(notice));
}

#[test]
fn a_hosts_fork_hangs_from_its_parent_and_its_copy_is_skipped() {
    let sandbox = Sandbox::new();
    let shared =
        Log::new(Host::ClaudeCode, "a").turn("Design the retry policy", "Designed with jitter.");
    let parent =
        sandbox.archive("a.jsonl", shared.clone().turn("Now the parent goes on", "It went on."));
    let fork =
        sandbox.archive("b.jsonl", shared.forked_as("b").turn("Try a queue instead", "Tried."));

    assert!(!sandbox.read(&fork[0]).contains("jitter"));
    assert_eq!(listed(&sandbox.ok(&["continue", "b"])), [&parent[..], &fork].concat());
    let export = sandbox.ok(&["export", "b"]);
    assert!(
        export.contains("jitter") && export.contains("Tried.") && !export.contains("It went on."),
        "{export}"
    );
    fs::remove_dir_all(sandbox.project.join(".git/chapters/cache")).unwrap();
    sandbox.run(&["archive", "a.jsonl", "b.jsonl"]).exits(0);
    assert_eq!(sandbox.refs().matches("/sessions/").count(), 2);
}

#[test]
fn a_hosts_fork_that_came_first_is_joined_and_never_taken_for_the_parent() {
    let sandbox = Sandbox::new();
    let shared = Log::new(Host::ClaudeCode, "a").turn("Design the retry policy", "Designed.");
    let forked_at = json!({"type": "queue-operation", "operation": "dequeue", "sessionId": "b", "timestamp": "2026-03-15T00:00:00Z"});
    let fork = shared.clone().forked_as("b").turn("Try a queue instead", "Tried.");
    let fork = sandbox.archive("b.jsonl", format!("{forked_at}\n{fork}"));
    let parent = sandbox.archive("a.jsonl", shared.turn("Now the parent goes on", "It went on."));
    assert_eq!(listed(&sandbox.ok(&["continue", "a"])), parent);
    assert_eq!(listed(&sandbox.ok(&["continue", "b"])), [parent, fork].concat());
}

fn delegation() -> (Log, Log) {
    let parent = Log::new(Host::Dsh, "parent")
        .prompt("Have someone count the lines")
        .call("subagent", json!({"task": "count"}))
        .record("subagent/catalog", json!({"childId": "child", "label": "count"}))
        .result("There are 12.", false)
        .reply("Twelve lines.");
    let child = Log::new(Host::Dsh, "child")
        .turn("Count the lines of notes.txt", "There are 12.")
        .with_header(|header| {
            (header["parentSession"], header["origin"]) = ("parent".into(), "subagent".into());
        });
    (parent, child)
}

#[test]
fn a_subagent_hangs_from_the_chapter_that_started_it_and_is_not_listed() {
    let (sandbox, (parent, child)) = (Sandbox::new(), delegation());
    let mut own = sandbox.archive("parent.jsonl", &parent);
    own.extend(sandbox.archive("parent.jsonl", parent.turn("Something much later", "Done.")));
    let delegated = sandbox.archive("child.jsonl", child);
    assert!(sandbox.read(&own[0]).contains("### Subagent child"));
    assert_eq!(listed(&sandbox.ok(&["continue", "parent"])), own);
    assert_eq!(listed(&sandbox.ok(&["continue", "child"])), [&own[..1], &delegated].concat());
}

#[test]
fn a_child_is_joined_when_its_parent_arrives() {
    let (sandbox, (parent, child)) = (Sandbox::new(), delegation());
    let early = sandbox.archive("child.jsonl", &child);
    let above = sandbox.archive("parent.jsonl", parent);
    let late = sandbox.archive("child.jsonl", child.turn("And count the words", "There are 80."));
    assert_eq!(listed(&sandbox.ok(&["continue", "child"])), [above, early, late].concat());
    assert_eq!(sandbox.store_git(&["rev-list", "--all", "--merges", "--count"]), "1\n");
    sandbox.assert_fsck_is_clean();
}

#[test]
fn a_notice_that_the_store_lacks_is_kept() {
    let (there, here) = (Sandbox::new(), Sandbox::new());
    there.archive("a.jsonl", Log::new(Host::Dsh, "a").turn("Design the retry policy", "Designed."));
    let notice = there.ok(&["continue", "a", "--note", "The only copy of this note."]);
    here.archive("b.jsonl", Log::new(Host::Codex, "b").turn(&notice, "Ready."));
    assert!(here.objects().contains("The only copy of this note."));
}
