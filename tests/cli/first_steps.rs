//! What a new user meets: the bare command, the help, and the usual mistakes.

use std::fs;

use serde_json::json;

use crate::support::logs::{Host, Log};
use crate::support::{Run, Sandbox};

fn one_turn(id: &str) -> Log {
    Log::new(Host::Codex, id).turn("Fix the retry loop", "Done.")
}

/// The commands that the bare one advises.
fn advised(sandbox: &Sandbox) -> Vec<String> {
    let command =
        |line: &str| Some(line.strip_prefix("  git chapters ")?.split("  ").next()?.into());
    sandbox.ok(&[]).lines().filter_map(command).collect()
}

#[test]
fn the_bare_command_says_what_to_do_next() {
    let sandbox = Sandbox::new();
    let empty = sandbox.ok(&[]);
    assert!(
        empty.starts_with("Nothing is archived yet.") && empty.contains("git chapters install")
    );
    assert!(!sandbox.project.join(".dsh-chapters").exists());

    let log = Log::new(Host::Codex, "a").turn("Fix the retry loop", "Done.");
    let paths = sandbox.archive("a.jsonl", &log);
    assert!(!sandbox.ok(&[]).contains("restore"));
    sandbox.write(&paths[0], "edited");
    sandbox.write("a.jsonl", log.turn("Add jitter", "Done.").to_string());
    let text = sandbox.ok(&[]);
    for words in ["The latest is a Fix the retry loop", "put back 1 modified", "new in 1 session"] {
        assert!(text.contains(words), "{text}");
    }
}

#[test]
fn advice_that_was_followed_is_not_repeated() {
    let sandbox = Sandbox::new();
    sandbox.archive("a.jsonl", one_turn("a"));
    let log = one_turn("a").turn("Add jitter", "Done.").prompt("Test it").shell("make", "ok");
    sandbox.write("a.jsonl", log.to_string());
    assert_eq!(advised(&sandbox)[..2], ["archive --all", "install"]);
    assert!(sandbox.ok(&["status"]).contains("takes the finished turns"));

    sandbox.ok(&["archive", "a.jsonl"]);
    sandbox.ok(&["install", "codex"]);
    assert_eq!(advised(&sandbox)[0], "status");
    assert!(!advised(&sandbox).contains(&"install".into()));
    assert!(sandbox.ok(&["status"]).contains("archive --all --unfinished"));
    assert_eq!(sandbox.json(&["status"])["unarchived"][0]["open"], true);
}

#[test]
fn a_second_clone_is_led_to_a_continuation() {
    let (first, second) = (Sandbox::new(), Sandbox::new());
    first.archive("a.jsonl", one_turn("a"));
    let remote = first.link_new_remote();
    first.ok(&["push"]);
    assert!(advised(&second).contains(&"link URL".into()));
    second.ok(&["link", &remote, "--project", "shared"]);
    assert_eq!(advised(&second)[0], "sync");
    second.ok(&["sync"]);
    assert!(advised(&second).contains(&"continue a".into()));
    second.ok(&["continue", "a"]);
}

#[test]
fn an_empty_archive_says_so_when_nothing_is_found() {
    let sandbox = Sandbox::new();
    sandbox.run(&["search", "retry"]).exits(0).says("The archive is empty");
    assert!(sandbox.ok(&["blame", "main.rs"]).starts_with("The archive is empty"));
    sandbox.run(&["continue"]).exits(1).says(sandbox.project.to_str().unwrap());
    sandbox.archive("a.jsonl", one_turn("a"));
    assert_eq!(sandbox.run(&["search", "zebra"]).stderr, "Nothing matches.\n");
}

#[test]
fn a_missing_repository_and_identity_are_remarked_on_once() {
    let sandbox = Sandbox::without_git();
    fs::remove_file(sandbox.home.join(".gitconfig")).unwrap();
    assert!(sandbox.ok(&[]).contains("in no git repository"));
    assert_eq!(sandbox.run(&["status"]).stderr, "");
    let archive = ["archive", sandbox.write("a.jsonl", one_turn("a").to_string())];
    sandbox.run(&archive).exits(0).says("in no git repository").says("no user.name");
    assert_eq!(sandbox.run(&archive).stderr, "");
    assert!(!Sandbox::new().run(&["init"]).stderr.contains("note:"));
}

#[test]
fn a_session_that_was_never_archived_is_archived_by_the_hint() {
    let sandbox = Sandbox::new();
    let directory = sandbox.project.to_str().unwrap();
    let folder = directory.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    for id in ["one", "other"] {
        let log = Log::in_directory(Host::ClaudeCode, id, directory).prompt(id);
        sandbox.write(&format!("../home/.claude/projects/{folder}/{id}.jsonl"), log.to_string());
    }
    let hint = sandbox.run(&["show", "one"]).exits(1).stderr;
    Run::of(sandbox.command("sh").args(["-c", hint.split('`').nth(1).unwrap()]), "").exits(0);
    assert!(sandbox.ok(&["show", "one", "1"]).contains("## Human"));
    assert_eq!(sandbox.json(&["status"])["sessions"], 1);
    sandbox.run(&["archive", "o"]).exits(2).says("more than one session");
    sandbox.run(&["archive", "typo.jsonl"]).exits(1).says("cannot read");
}

#[test]
fn a_slip_is_answered_with_what_was_meant() {
    let sandbox = Sandbox::new();
    sandbox.archive("a.jsonl", one_turn("a"));
    let slips: [(&[&str], i32, &str); 11] = [
        (&["import"], 2, "try `git chapters archive`; `git chapters -h` lists"),
        (&["serach"], 2, "try `git chapters search`"),
        (&["rules", "lis"], 2, "try `git chapters rules list`; `git chapters rules -h` lists"),
        (&["--json", "rules"], 2, "subcommand"),
        (&["install", "claude"], 2, "a similar value exists: 'claude-code'"),
        (&["continue", "codex"], 1, "--to codex"),
        (&["continue", "the docs are next"], 1, "--note"),
        (&["continue", "a", "--window", "8k"], 2, "8,000 tokens, from --window"),
        (&["continue", "a", "--at", "2"], 2, "`git chapters show a` lists them"),
        (&["show", "a", "2"], 1, "there is no chapter 2: the path has 1 chapter"),
        (&["search", "--since", "soon", "retry"], 2, "YYYY-MM-DD"),
    ];
    for (arguments, code, words) in slips {
        sandbox.run(arguments).exits(code).says(words);
    }
    assert_eq!(sandbox.run(&["--json", "import"]).json()["error"]["kind"], "usage");
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_that_is_not_installed_leaves_the_command_for_later() {
    let sandbox = Sandbox::new();
    sandbox.archive("a.jsonl", one_turn("a"));
    let line = format!("PATH= '{}' continue a --to gemini", crate::support::PROGRAM);
    let run = Run::of(sandbox.command("script").args(["-qec", &line, "/dev/null"]), "").exits(1);
    assert!(run.stdout.contains("once `gemini` is on your PATH, run:\r\n  gemini -i"), "{run:?}");
}

#[test]
fn a_subagent_of_an_open_turn_is_not_advised_for_archiving() {
    let sandbox = Sandbox::new();
    let directory = sandbox.project.to_str().unwrap();
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "lead"}}});
    let lead = Log::in_directory(Host::Codex, "lead", directory).prompt("Fix the retry loop");
    let scout = Log::in_directory(Host::Codex, "scout", directory)
        .with_header(|header| header["payload"]["source"] = source)
        .turn("List the callers of retry", "Three.");
    for (id, log) in [("lead", lead), ("scout", scout)] {
        let path = format!("../home/.codex/sessions/rollout-2026-03-14T09-00-00-{id}.jsonl");
        sandbox.write(&path, log.to_string());
    }
    sandbox.ok(&["archive", "--all"]);
    assert!(sandbox.ok(&[]).contains("see 2 sessions with a turn still open"));
    assert!(!advised(&sandbox).contains(&"archive --all".into()));
}

#[test]
fn work_from_today_is_not_called_zero_days_old() {
    let sandbox = Sandbox::new();
    let now = jiff::Timestamp::now().to_string();
    let chat = ["user", "assistant"]
        .map(|role| json!({"role": role, "content": "Hello", "timestamp": now}));
    sandbox.archive("chat.json", json!(chat));
    fs::remove_file(sandbox.project.join("chat.json")).unwrap();
    sandbox.run(&["continue", "chat"]).exits(0).says("less than a day old");
}

#[test]
#[cfg(target_os = "linux")]
fn an_agent_that_does_not_start_repeats_no_remark() {
    let sandbox = Sandbox::without_git();
    let log = sandbox.write("a.jsonl", one_turn("a").to_string());
    let line = format!("PATH= '{}' continue {log} --to gemini", crate::support::PROGRAM);
    let run = Run::of(sandbox.command("script").args(["-qec", &line, "/dev/null"]), "").exits(1);
    assert_eq!(run.stdout.matches("in no git repository").count(), 1, "{run:?}");
}
