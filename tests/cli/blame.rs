//! From a file, a line or a commit of the project to the chapter behind it.

use serde_json::{Value, json};

use crate::support::logs::{HOSTS, Host, Log};
use crate::support::{Run, Sandbox};

fn edit(log: Log, path: &str, old: &str, new: &str) -> Log {
    log.call("Edit", json!({"file_path": path, "old_string": old, "new_string": new}))
        .result("ok", false)
}

/// Each step is one request, archived as a chapter of its own.
fn archive_steps(sandbox: &Sandbox, mut log: Log, steps: &[(&str, &dyn Fn(Log) -> Log)]) {
    for (request, work) in steps {
        log = work(log.prompt(request)).reply("Done.");
        assert_eq!(sandbox.archive("../log.jsonl", &log).len(), 1);
    }
}

fn numbers(answer: &Value) -> Vec<u64> {
    answer["chapters"]
        .as_array()
        .unwrap()
        .iter()
        .map(|row| row["number"].as_u64().unwrap())
        .collect()
}

#[test]
fn a_line_is_traced_to_the_edit_that_wrote_it() {
    const FIRST: &str = "fn retry() {\n    let delay = seconds(1);\n    return Ok(());\n}\n";
    const SECOND: &str = "fn give_up() {\n    report_failure();\n    return Ok(());\n}\n";
    for host in HOSTS {
        let (sandbox, path) = (Sandbox::new(), "/elsewhere/src/retry.rs");
        let patch = "*** Begin Patch\n*** Update File: src/retry.rs\n@@\n fn retry() {\n+    check_deadline();\n*** End Patch";
        archive_steps(
            &sandbox,
            Log::new(host, "s"),
            &[
                ("Write a retry loop for the client", &|log| {
                    log.call("Write", json!({"file_path": path, "content": FIRST}))
                        .result("ok", false)
                }),
                ("Give up after the last attempt fails", &|log| {
                    edit(log, path, FIRST, &format!("{FIRST}{SECOND}"))
                }),
                ("yes", &|log| edit(log, path, "seconds(1)", "millis(250)")),
                ("Stop at the deadline of the caller", &|log| {
                    log.call("apply_patch", json!({"input": patch})).result("ok", false)
                }),
                ("Try that patch once more for me", &|log| {
                    log.call("apply_patch", json!({"input": patch}))
                        .result("apply_patch verification failed", true)
                }),
            ],
        );
        let now =
            FIRST.replace("seconds(1)", "millis(250)").replace("{\n", "{\n\tcheck_deadline();\n");
        sandbox.write("src/retry.rs", format!("// Added by hand.\n{now}{SECOND}"));

        let blamed: Vec<_> = (1..=10)
            .map(|line| numbers(&sandbox.json(&["blame", &format!("src/retry.rs:{line}")])))
            .collect();
        let expected: [&[u64]; 10] = [&[], &[1], &[4], &[3], &[1], &[1], &[2], &[2], &[2], &[2]];
        assert_eq!(blamed, expected, "{host:?}");
        assert_eq!(numbers(&sandbox.json(&["-C", "src", "blame", "retry.rs"])), [4, 3, 2, 1]);

        for command in [["blame", "retry.rs"], ["log", "--prompts"]] {
            let below = sandbox.ok(&[&["-C", "src"], &command[..]].concat());
            assert!(below.contains(" ../.dsh-chapters/"), "{below}");
        }
        assert!(sandbox.ok(&["blame", "retry.rs"]).contains("Nor is there such a file"));

        let range = sandbox.json(&["blame", "src/retry.rs:1-99"]);
        let rows = range["chapters"].as_array().unwrap().iter();
        let rows: Value = rows.map(|row| json!([row["number"], row["lines"]])).collect();
        assert_eq!(rows, json!([[1, [2, 5, 6]], [4, [3]], [3, [4]], [2, [7, 8, 9, 10]]]));
        let text = sandbox.ok(&["blame", "src/retry.rs:1-6"]);
        assert!(
            text.contains("wrote lines 2, 5-6\n") && text.contains("edit wrote line 1."),
            "{text}"
        );

        let row = &sandbox.json(&["blame", "src/retry.rs:4"])["chapters"][0];
        let chapter = sandbox.read(row["path"].as_str().unwrap());
        let cited = chapter.lines().nth(row["line"].as_u64().unwrap() as usize - 1);
        assert!(cited.unwrap().starts_with("### Call Edit"));
        let text = sandbox.ok(&["blame", "src/retry.rs:4"]);
        assert!(
            text.contains(
                "Request: yes\n  Earlier: Give up after the last attempt fails\n  1 edit, +1 −1"
            ),
            "{text}"
        );
    }
}

#[test]
fn a_path_is_matched_wherever_the_agent_ran() {
    for (directory, logged, file, expected) in [
        ("/home/dev/app", "/home/dev/app/docs/a.md", "docs/a.md", "certain"),
        (r"C:\dev\app", r"C:\dev\app\docs\a.md", "docs/a.md", "certain"),
        ("/home/dev/app", "./src/../docs/a.md", "docs/a.md", "certain"),
        ("/home/dev/app", "/home/dev/app/gone/a.md", "gone/a.md", "certain"),
        ("/home/dev/app", "/home/dev/app/gone/a.md", "a.md", "no"),
        ("/home/dev/app", "/home/dev/app/a.md", "docs/a.md", "no"),
        ("/home/dev/app", "a.md", "docs/a.md", "no"),
        ("/home/dev/app/docs", "/home/dev/app/docs/a.md", "a.md", "no"),
        ("/home/dev/app/docs", "/home/dev/app/docs/a.md", "docs/a.md", "likely"),
        ("/home/dev/app/docs", "b.md", "docs/b.md", "likely"),
        ("/home/dev/app/src", "../docs/a.md", "docs/a.md", "likely"),
        ("HERE/docs", "HERE/docs/a.md", "docs/a.md", "certain"),
        ("HERE/gone", "HERE/gone/a.md", "a.md", "likely"),
        ("HERE/docs", "HERE/docs/b.md", "b.md", "no"),
    ] {
        let sandbox = Sandbox::new();
        let here = |path: &str| path.replace("HERE", sandbox.project.to_str().unwrap());
        ["a.md", "docs/a.md"]
            .into_iter()
            .for_each(|path| assert_eq!(sandbox.write(path, ""), path));
        let log =
            Log::in_directory(Host::ClaudeCode, "s", &here(directory)).prompt("Mend the page");
        sandbox.archive("../log.jsonl", edit(log, &here(logged), "x", "y").reply("Done."));
        let found = match &sandbox.json(&["blame", file])["chapters"][0] {
            Value::Null => "no",
            row if row["loggedAs"].is_null() => "certain",
            _ => "likely",
        };
        assert_eq!(found, expected, "{logged} in {directory}, as {file}");
    }
}

#[test]
fn an_edit_that_fails_in_the_next_chapter_does_not_count() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::Dsh, "s")
        .prompt("Write it")
        .call("write", json!({"file_path": "a", "content": "text"}));
    sandbox.ok(&["archive", "--unfinished", sandbox.write("log.jsonl", log.to_string())]);
    assert_eq!(numbers(&sandbox.json(&["blame", "a"])), [1]);
    sandbox.archive("log.jsonl", log.result("denied", true).reply("I may not."));
    assert!(sandbox.ok(&["blame", "a"]).starts_with("No archived edit wrote a."));
}

#[test]
fn a_hash_that_is_printed_in_the_next_chapter_counts() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::Dsh, "s").prompt("Commit it");
    let log = log.call("bash", json!({"command": "git commit -F message"}));
    sandbox.ok(&["archive", "--unfinished", sandbox.write("log.jsonl", log.to_string())]);
    sandbox.archive("log.jsonl", log.result("[main 0a1b2c3] Add retries", false).reply("Done."));
    assert_eq!(numbers(&sandbox.json(&["log", "--commit", "0a1b2c3"])), [1]);
}

#[test]
fn a_place_that_does_not_exist_is_named() {
    let sandbox = Sandbox::new();
    sandbox.write("src/a", "one\n");
    sandbox.run(&["blame", "src/a:2"]).exits(2).says("src/a has 1 line");
    sandbox.run(&["blame", "src/a:0"]).exits(2).says("count lines from 1");
    for place in ["src/a:5-2", "src/a:1-", "src/a:one", "src/a:0-1"] {
        sandbox.run(&["blame", place]).exits(2).says("FILE:FIRST-LAST");
    }
    sandbox.run(&["blame", "src/b:1"]).exits(1).says("cannot read");
    sandbox.run(&["blame", "src"]).exits(2).says("is a folder");
    sandbox.run(&["log", "--commit=--all"]).exits(1).says("is not a commit");
}

#[test]
fn a_commit_is_matched_by_hash_else_by_subject() {
    let sandbox = Sandbox::new();
    let commit = |subject: &str| {
        sandbox.git(&["commit", "-q", "--allow-empty", "-m", subject]);
        sandbox.git(&["rev-parse", "--short", "HEAD"]).trim().to_owned()
    };
    let [loud, quiet, ..] = ["Add retries", "Add jitter", "Say \"why\"", "Never made"].map(commit);
    archive_steps(
        &sandbox,
        Log::new(Host::ClaudeCode, "s"),
        &[
            ("Commit the retries and push them", &|log| {
                log.call("Bash", json!({"command": "git commit -F msg && git push"}))
                    .result(&format!("[main (root-commit) {loud}] Add retries\nrejected"), true)
            }),
            ("Commit the jitter", &|log| {
                log.shell(
                    "git commit -qm 'Add jitter' && git log --oneline",
                    &format!("{quiet} Add jitter\n{loud} Add retries"),
                )
            }),
            ("Commit the reasons", &|log| {
                log.shell(r#"git commit -m "Say \"why\"""#, "[main 0a1b2c3] Say \"why\"")
            }),
            ("Commit the rest", &|log| {
                log.call("Bash", json!({"command": "git commit -m 'Never made'"}))
                    .result("hook failed", true)
            }),
        ],
    );
    let before = sandbox.git(&["for-each-ref"]);
    for (revision, chapter, how) in [
        ("HEAD~3", 1, "hash"),
        (&quiet, 2, "hash"),
        ("HEAD^", 3, "subject"),
        ("0a1b2c3d", 3, "hash"),
    ] {
        let answer = sandbox.json(&["log", "--commit", revision]);
        assert_eq!(
            (numbers(&answer), answer["matchedBy"].as_str()),
            (vec![chapter], Some(how)),
            "{revision}"
        );
        assert!(sandbox.ok(&["log", "--commit", revision]).contains(&format!("Matched by {how}")));
    }
    sandbox.run(&["log", "--commit", "HEAD"]).exits(1).says("no archived command");
    assert_eq!(sandbox.git(&["for-each-ref"]), before);
}

#[test]
fn the_reason_is_what_the_agent_said_before_the_edit_else_after_it() {
    const BEFORE: &str = "The gateway drops idle connections after a second.";
    const AFTER: &str = "I wrote the delay down for the next reader.";
    let sandbox = Sandbox::new();
    let remark = |text| json!({"role": "assistant", "content": [{"type": "text", "text": text}]});
    let log = Log::new(Host::ClaudeCode, "s").prompt("Mend it").record("assistant", remark(BEFORE));
    let log = log.shell("ls", "a").record("assistant", remark("Now let me update that file:"));
    let log = edit(log, "a", "x", "y").reply("That should stop the failures at last.");
    sandbox.archive("../log.jsonl", edit(log.prompt("Document it"), "b", "x", "y").reply(AFTER));
    for (file, reason) in [("a", BEFORE), ("b", AFTER)] {
        assert!(sandbox.ok(&["blame", file]).contains(&format!("  Reason: {reason}\n")));
    }
}

#[test]
fn a_range_leads_to_its_conversations_after_a_rebase_or_a_squash() {
    const RETRY: &str = "let delay = backoff(attempt);\n";
    const JITTER: &str = "let delay = delay + random_jitter();\n";
    let sandbox = Sandbox::new();
    let commit = |file: &str, content: &str, subject: &str| {
        sandbox.git(&["add", sandbox.write(file, content)]);
        sandbox.git(&["commit", "-m", subject])
    };
    commit("old.rs", "unrelated_work();\n", "Start");
    sandbox.git(&["switch", "-qc", "topic"]);
    let (retry, tidy) = (commit("my retry.rs", RETRY, "Add retries"), commit("c", "", "Tidy up"));
    commit("jitter.rs", JITTER, "Add jitter by hand");
    commit("notes", "Nobody asked an agent for this.\n", "Take notes");
    let write = |log: Log, path: &str, content: &str| {
        log.call("Write", json!({"file_path": path, "content": content})).result("ok", false)
    };
    archive_steps(
        &sandbox,
        Log::new(Host::ClaudeCode, "s"),
        &[
            ("Try something else first", &|log| write(log, "jitter.rs", "sleep_for_ever();\n")),
            ("Add retries", &|log| {
                write(log, "my retry.rs", RETRY).shell("git commit -m 'Add retries'", &retry)
            }),
            ("Tidy up", &|log| log.shell("git commit -m 'Tidy up'", &tidy)),
            ("Add jitter", &|log| write(log, "/elsewhere/jitter.rs", JITTER)),
        ],
    );
    let behind = |range: &str| {
        let answer = sandbox.json(&["log", "--commit", range]);
        let commits = answer["commits"].as_array().unwrap().iter();
        (numbers(&answer), commits.map(|commit| commit["matchedBy"].clone()).collect::<Value>())
    };
    assert_eq!(behind("main..topic"), (vec![2, 3, 4], json!(["hash", "hash", "edits", null])));
    let text = sandbox.ok(&["log", "--commit", "main.."]);
    assert!(text.contains("behind 3 of 4 commits") && text.ends_with(" Take notes\n"), "{text}");

    sandbox.git(&["switch", "-q", "main"]);
    commit("other", "", "Move on");
    sandbox.git(&["rebase", "-q", "main", "topic"]);
    assert_eq!(behind("main.."), (vec![2, 3, 4], json!(["subject", "subject", "edits", null])));

    sandbox.git(&["reset", "-q", "--soft", "main"]);
    sandbox.git(&["commit", "-qm", "Retry webhooks (#7)\n\n* Add retries\n\n* Tidy up"]);
    assert_eq!(behind("main.."), (vec![2, 3, 4], json!(["subject"])));
    sandbox.git(&["commit", "--amend", "-qm", "Retry webhooks"]);
    assert_eq!(behind("main.."), (vec![2, 4], json!(["edits"])));
    assert_eq!(numbers(&sandbox.json(&["log", "--commit", "HEAD"])), [4, 2]);
    sandbox.run(&["log", "--commit", "topic..main"]).exits(1).says("holds no commits");
    sandbox.run(&["log", "--commit", "none..main"]).exits(1).says("is not a range");
}

#[test]
fn a_commit_leads_to_each_request_of_a_chapter() {
    let sandbox = Sandbox::new();
    let mut log = Log::new(Host::ClaudeCode, "s");
    for name in ["retry", "jitter"] {
        let line = format!("let delay = with_{name}(delay);\n");
        sandbox.git(&["add", sandbox.write(name, &line)]);
        log = edit(log.prompt(&format!("Add {name}")), name, "x\n", &line).reply("Done.");
    }
    sandbox.archive("../log.jsonl", log);
    let mut git = sandbox.command("git");
    let date = "2026-03-15T00:00:00Z";
    Run::of(git.args(["commit", "-qm", "Work"]).env("GIT_COMMITTER_DATE", date), "").exits(0);
    assert_eq!(numbers(&sandbox.json(&["log", "--commit", "HEAD"])), [1, 1]);
}

#[test]
fn an_edit_is_not_behind_a_commit_that_repeats_its_line_or_came_before_it() {
    const LINE: &str = "check_the_deadline();\n";
    let sandbox = Sandbox::new();
    let log = Log::new(Host::ClaudeCode, "s").prompt("Check the deadline");
    sandbox.archive("../log.jsonl", edit(log, "a.rs", "x\n", LINE).reply("Done."));
    for (content, date, code) in [
        (LINE, "2026-03-01T00:00:00Z", 1),
        ("", "2026-03-02T00:00:00Z", 1),
        (LINE, "2026-03-15T00:00:00Z", 0),
        (&LINE.repeat(2), "2026-03-16T00:00:00Z", 1),
    ] {
        sandbox.git(&["add", sandbox.write("a.rs", content)]);
        let mut git = sandbox.command("git");
        Run::of(git.args(["commit", "-qm", "Work"]).env("GIT_COMMITTER_DATE", date), "").exits(0);
        sandbox.run(&["log", "--commit", "HEAD"]).exits(code);
    }
}

#[test]
fn a_few_common_lines_or_a_later_command_are_not_behind_a_commit() {
    let sandbox = Sandbox::new();
    let lines = Vec::from_iter((0..12).map(|step| format!("take_the_step({step});\n")));
    sandbox.git(&["add", sandbox.write("a.rs", lines.concat())]);
    let commit = |options: &str, date: &str| {
        let mut git = sandbox.command("git");
        Run::of(git.args(options.split(' ')).env("GIT_COMMITTER_DATE", date), "").exits(0);
    };
    commit("commit -qm Work", "2026-03-15T00:00:00Z");
    let each =
        |log, lines: &[String]| lines.iter().fold(log, |log, new| edit(log, "a.rs", "x\n", new));
    let patch = format!(
        "*** Begin Patch\n*** Update File: a.rs\n@@\n+{}@@\n+{}*** End Patch",
        lines[..3].join("+"),
        ["one", "two", "three", "four"].map(|name| format!("something_else({name});\n")).join("+")
    );
    archive_steps(
        &sandbox,
        Log::new(Host::ClaudeCode, "s"),
        &[
            ("Write two lines, twice", &|log| each(each(log, &lines[..2]), &lines[..2])),
            ("Patch mostly other lines", &|log| {
                log.call("apply_patch", json!({"input": patch})).result("ok", false)
            }),
            ("Write three lines", &|log| each(log, &lines[3..6])),
            ("Tidy up", &|log| log.shell("git commit -qm Tidy", "")),
        ],
    );
    assert_eq!(numbers(&sandbox.json(&["log", "--commit", "HEAD"])), [3]);
    for (date, code) in [("2026-03-01T00:00:00Z", 1), ("2026-03-15T00:00:00Z", 0)] {
        commit("commit -qm Tidy --allow-empty", date);
        sandbox.run(&["log", "--commit", "HEAD"]).exits(code);
    }
}
