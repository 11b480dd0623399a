//! What reaches the next session, the twentieth, and another machine.

use std::sync::Arc;

use git_chapters::{Archive, Environment, HandOff};

use super::{assert_in_order, editing, listing, part};
use crate::notice::tokens;
use crate::support::logs::{HOSTS, Host, Log, filler};
use crate::support::remotes::Remote;
use crate::support::{NoWarnings, Sandbox};

#[test]
fn a_prohibition_and_an_open_task_outlast_twenty_handoffs() {
    const PROHIBITION: &str = "Never touch the billing schema, whatever happens.";
    const TASK: &str = "Write the rollback script for the okapi table";
    let sandbox = Sandbox::new();
    sandbox.configure("chapterTokenTarget = 1000");
    let environment = Environment::new(&sandbox.project, [("HOME", &sandbox.home)]);
    let archive = Archive::open(environment, Arc::new(NoWarnings)).unwrap();
    let mut request = HandOff::default();
    (request.window, request.system_tokens, request.fold) = (Some(32_000), Some(9_000), true);

    let mut notice = String::new();
    for (session, host) in HOSTS.into_iter().cycle().take(20).enumerate() {
        let (log, own) = (Log::new(host, &format!("s{session}")), format!("Port part {session}"));
        let mut log = match session {
            0 => {
                let (before, after) = (filler("spec", 600), filler("appendix", 600));
                let log = log.prompt(&format!("Port the ledger.\n{before}{PROHIBITION}\n{after}"));
                listing(log, host, &[(TASK, "pending")])
            }
            _ => listing(log.prompt(&notice), host, &[(&own, "completed")]),
        }
        .reply("Ready.");
        for turn in 0..5 {
            let name = format!("module_{session}_{turn}");
            let prompt = format!("Port {name}. Do not rename its fields.\n{}", filler(&name, 90));
            log = editing(log.prompt(&prompt), &format!("src/{name}.rs"), "fn port() {}")
                .shell("cargo test", &filler("passed", 200))
                .reply(&format!("Ported {name}.\n{}", filler("detail", 150)));
        }
        let path = sandbox.write("../log.jsonl", log.to_string());
        notice = archive.hand_off(Some(path), &request).unwrap().notice;
    }
    assert!(tokens(&notice) <= 5750 && notice.contains("root s0; parent s19"), "{notice}");
    assert!(notice.contains(&format!("\n> {PROHIBITION}\n")), "{notice}");
    assert!(part(&notice, "Open tasks").contains(&format!("[pending] `{TASK}`")), "{notice}");
}

#[test]
fn a_handoff_reaches_another_machine_and_says_what_was_left_behind() {
    let remote = Remote::at_path();
    let (laptop, desktop) = (remote.machine(), remote.machine());
    laptop.git(&["switch", "-qc", "rounding"]);
    laptop.write("tax.py", "half done");
    let log = Log::in_directory(Host::Codex, "s1", laptop.project.to_str().unwrap())
        .turn("Fix the rounding of totals", "Half done.");
    let path = laptop.write("../s1.jsonl", log.to_string());
    let first = laptop.json(&["continue", path, "--note", "tax.py is next"]);
    laptop.ok(&["sync"]);
    desktop.ok(&["pull"]);
    let there = |name: &str| {
        let run = desktop.run(&["continue", name]).exits(0);
        run.says("left on branch `rounding`").says("uncommitted").says("`tax.py`").stdout
    };
    assert_in_order(&there("s1"), &["tax.py is next", "This checkout differs"]);

    // The note is spent once work has followed it, but its notice can still be started from.
    laptop.archive(path, log.turn("Now translate the invoices into Welsh", "Translated."));
    laptop.ok(&["sync"]);
    desktop.ok(&["pull"]);
    assert!(!desktop.ok(&["continue", "s1"]).contains("tax.py is next"));
    let from_notice = there(first["id"].as_str().unwrap());
    assert!(from_notice.contains("tax.py is next") && !from_notice.contains("Welsh"));
}

#[test]
fn a_headless_run_is_not_the_current_session_unless_it_carries_the_work_on() {
    let sandbox = Sandbox::new();
    let directory = sandbox.project.to_str().unwrap();
    let folder = directory.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let mut minutes = 0;
    let mut run = |id: &str, entrypoint: &str, prompt: &str| {
        let log = Log::in_directory(Host::ClaudeCode, id, directory).turn(prompt, "Done.");
        let log = log.with_header(|first| first["entrypoint"] = entrypoint.into());
        let path = format!("../home/.claude/projects/{folder}/{id}.jsonl");
        sandbox.write(&path, log.to_string());
        minutes += 1;
        let file = std::fs::File::open(sandbox.project.join(&path)).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(60 * minutes))
            .unwrap();
        sandbox.ok(&["archive", &path]);
        sandbox.run(&["continue"]).exits(0)
    };
    run("alone", "sdk-cli", "Count the tests").says("session alone,");
    run("mine", "cli", "Fix the rounding of totals").says("session mine,");
    let notice = run("script", "sdk-cli", "Write a commit message").says("session mine,").stdout;
    run("child", "sdk-cli", &notice).says("session child,");
}

#[test]
fn a_childs_answer_to_its_notice_does_not_replace_its_parents_conclusion() {
    let sandbox = Sandbox::new();
    let hand_off =
        |log: Log| sandbox.ok(&["continue", sandbox.write("../log.jsonl", log.to_string())]);
    let notice =
        hand_off(Log::new(Host::Codex, "s1").turn("Find the slow query", "It is in tax.py."));
    let child = Log::new(Host::Codex, "s2").turn(&notice, "Ready.");
    let notice = hand_off(child.turn("Write the release notes for the ledger", "Written."));
    assert_in_order(
        part(&notice, "Conclusions"),
        &[
            "in reply to a notice",
            "> Ready.",
            "in reply to `Find the slow query`",
            "> It is in tax.py.",
        ],
    );
}
