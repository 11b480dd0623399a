//! `## Where things stand`, and what else a handoff tells the next agent.

mod commands;
mod handoffs;
mod hosts;
mod property;

use serde_json::json;

use crate::support::Sandbox;
use crate::support::logs::{HOSTS, Host, Log};

/// The lines under one of the block's headings.
#[track_caller]
fn part<'a>(notice: &'a str, heading: &str) -> &'a str {
    let (_, rest) = (notice.split_once(&format!("\n### {heading}")))
        .unwrap_or_else(|| panic!("{heading:?} is not in:\n{notice}"));
    rest.split("\n#").next().unwrap()
}

#[track_caller]
fn assert_in_order(text: &str, pieces: &[&str]) {
    pieces.iter().fold(text, |rest, piece| {
        rest.split_once(piece).unwrap_or_else(|| panic!("{piece:?} is not next in:\n{text}")).1
    });
}

fn continued(log: impl ToString) -> String {
    let sandbox = Sandbox::new();
    sandbox.ok(&["continue", sandbox.write("../s1.jsonl", log.to_string())])
}

/// Sets the task list with the host's own tool. Each task is its words and its status.
fn listing(log: Log, host: Host, tasks: &[(&str, &str)]) -> Log {
    let (tool, list, words) = match host {
        Host::ClaudeCode => ("TodoWrite", "todos", "content"),
        Host::Codex => ("update_plan", "plan", "step"),
        Host::Dsh => ("todo_write", "todos", "content"),
    };
    let tasks = tasks.iter().map(|(text, status)| json!({words: text, "status": status}));
    log.call(tool, json!({list: Vec::from_iter(tasks)})).result("Updated", false)
}

fn editing(log: Log, path: &str, new: &str) -> Log {
    log.call("Edit", json!({"file_path": path, "old_string": "", "new_string": new}))
        .result("Edited", false)
}

#[test]
fn the_task_list_is_given_as_it_last_stood() {
    for host in HOSTS {
        let log = Log::new(host, "s1").prompt("Port the storage layer");
        let log = listing(log, host, &[("Port reads", "pending"), ("An idea", "pending")]);
        let last = [("Port reads", "completed"), ("Port writes", "in_progress"), ("Docs", "new")];
        let notice = continued(listing(log, host, &last));
        let tasks = part(&notice, "Open tasks");
        assert_in_order(tasks, &["[in_progress] `Port writes`", "[pending] `Docs`", "1 task"]);
        assert!(!tasks.contains("An idea") && !tasks.contains("Port reads"), "{tasks}");
    }
}

#[test]
fn tasks_that_are_made_one_by_one_keep_their_status() {
    let create = |log: Log, (number, subject): (usize, &str)| {
        log.call("TaskCreate", json!({"subject": subject}))
            .result(&format!("Task #{number} created successfully: {subject}"), false)
    };
    let log = Log::new(Host::ClaudeCode, "s1").prompt("Port the storage layer");
    let log = (1..).zip(["Port reads", "Port writes"]).fold(log, create);
    let log = log.call("TaskUpdate", json!({"taskId": "1", "status": "completed"}));
    let notice = continued(log.result("Updated task #1 status", false));
    let tasks = part(&notice, "Open tasks");
    assert!(tasks.contains("[pending] `Port writes`") && !tasks.contains("reads"), "{tasks}");
}

#[test]
fn a_retry_and_a_command_hide_neither_the_request_nor_its_failure() {
    let quota = json!({"role": "assistant", "model": "<synthetic>",
        "content": [{"type": "text", "text": "API Error: the weekly quota is used up"}]});
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Move the invoices to the new ledger"))
        .shell("ls invoices", "a.csv")
        .record("assistant", quota.clone())
        .prompt("continue")
        .record("assistant", quota)
        .prompt("<command-name>/model</command-name>\n<command-args></command-args>")
        .prompt("<local-command-stdout>Set model to Sonnet</local-command-stdout>");
    let notice = continued(log);
    assert!(notice.starts_with("# Continuation: Move the invoices"), "{notice}");
    assert_in_order(&notice, &["The last turn failed", "quota is used up", "### The request"]);
    assert_in_order(
        part(&notice, "The request"),
        &["> Move the invoices to the new ledger", "quota is used up", "> continue"],
    );
}

#[test]
fn an_image_without_words_is_a_request_and_its_file_is_named() {
    let image = |data| {
        let source = json!({"type": "base64", "media_type": "image/png", "data": data});
        json!({"role": "user", "content": [{"type": "image", "source": source}]})
    };
    let log = (Log::new(Host::ClaudeCode, "s1").record("user", image("b2xk")))
        .reply("That is the login page.")
        .turn("Centre the logo on the login page, above the form", "Centred.")
        .record("user", image("bmV3"))
        .shell("ls styles", "login.css");
    let sandbox = Sandbox::new();
    let notice = sandbox.ok(&["continue", sandbox.write("../s1.jsonl", log.to_string())]);
    let line_of_image = |heading| {
        let mut lines = part(&notice, heading).lines();
        lines.find(|line| line.starts_with("- User, with 1 image (`")).expect(&notice)
    };
    let [old, new] = ["What the user said before", "The request"].map(line_of_image);
    assert_eq!([old, new].map(|it| sandbox.read(it.split('`').nth(1).unwrap())), ["old", "new"]);
    let request = notice.lines().find(|line| line.starts_with("- Its request: ")).unwrap();
    assert_eq!(request.rsplit(':').next(), new.rsplit(':').next(), "{notice}");
    assert!(part(&notice, "Conclusions").contains("in reply to 1 image at"), "{notice}");
}

#[test]
fn a_goal_stands_until_it_is_cleared() {
    let log = Log::new(Host::Codex, "s1")
        .turn("/goal Make every benchmark pass", "On it.")
        .turn("Rename the parser module to syntax, and update its callers", "Renamed.");
    assert_in_order(&continued(&log), &["The standing goal", "> Make every benchmark pass"]);
    assert!(!continued(log.turn("/goal clear", "Cleared.")).contains("The standing goal"));
}

#[test]
fn the_last_check_keeps_its_failure_and_says_if_edits_followed() {
    let output = format!("Exit code 101\n{}error: expected 3, found 4\n", "test ok\n".repeat(900));
    let log = Log::new(Host::ClaudeCode, "s1").prompt("Fix the rounding of totals");
    let log = log.call("Bash", json!({"command": "cargo test"})).result(&output, true);
    let log = (0..60).fold(log, |log, n| log.shell(&format!("git log -{n}"), "a commit"));
    let notice = continued(editing(log, "/elsewhere/src/total.rs", "fn round(cents: i64) {}"));
    assert_in_order(
        part(&notice, "The last steps"),
        &["before later edits: `cargo test` → failed, exit code 101", "> error: expected 3"],
    );
    assert!(part(&notice, "Files").contains("Changed `src/total.rs` (round)"), "{notice}");
}

#[test]
fn a_fork_gets_only_the_files_and_the_repository() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::ClaudeCode, "s1").prompt("Fix the rounding of totals");
    let log = editing(listing(log, Host::ClaudeCode, &[("Docs", "pending")]), "total.rs", "x");
    let fork = sandbox.ok(&["fork", sandbox.write("../s1.jsonl", log.reply("Done.").to_string())]);
    let parts = Vec::from_iter(fork.lines().filter(|line| line.starts_with("### ")));
    assert!(
        matches!(parts[..], [files, "### The repository"] if files.contains("Files")),
        "{fork}"
    );
}

#[test]
fn the_block_can_be_left_out_or_limited() {
    let sandbox = Sandbox::new();
    let turn = |log: Log, n| log.turn(&format!("Port module number {n} to the new API"), "Ported.");
    sandbox.archive("../s1.jsonl", (0..60).fold(Log::new(Host::Codex, "s1"), turn));
    let bare = sandbox.ok(&["continue", "s1", "--no-state"]);
    assert!(!bare.contains("Where things stand"));
    sandbox.configure("stateTokens = 0");
    assert_eq!(sandbox.ok(&["continue", "s1"]), bare);
    sandbox.configure("stateTokens = 500");
    let notice = sandbox.ok(&["continue", "s1"]);
    assert!(crate::notice::tokens(&notice) <= crate::notice::tokens(&bare) + 500);
    assert_in_order(&notice, &["> Port module number 59", "no room for", " prompts (ch. 1"]);
}

#[test]
fn a_plan_that_the_work_has_left_behind_is_history() {
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Plan the migration"))
        .call("ExitPlanMode", json!({"plan": "# Migrate\n\n1. Do it."}))
        .result("User has approved your plan.", false)
        .reply("Migrated.");
    assert!(continued(&log).contains("## Active plan"));
    let notice = continued((0..28).fold(log, |log, n| log.turn(&format!("Fix bug {n}"), "Fixed.")));
    assert!(!notice.contains("## Active plan") && notice.contains("\"Migrate\" — APPROVED, over"));
}

#[test]
fn a_session_has_one_title_everywhere() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::Codex, "s1").turn("hi", "Hello.");
    sandbox.archive("../s1.jsonl", &log);
    let log = log.turn("Move the invoices to the new ledger", "Moved.");
    sandbox.archive("../s1.jsonl", &log);
    sandbox.archive("../s1.jsonl", log.turn("Now correct a typo in the README", "Corrected."));
    let title = sandbox.json(&["continue", "s1", "--dry-run"])["title"].clone();
    assert_eq!(title, "Move the invoices to the new ledger");
    for command in [&["log"][..], &["show", "s1"], &[]] {
        let text = sandbox.ok(command);
        assert!(text.contains("Move the invoices"), "{command:?}: {text}");
    }
}

#[test]
fn a_refusal_is_the_users_unless_a_server_could_have_worded_it() {
    let refusal = |words: &str| {
        format!("The user doesn't want to proceed with this tool use. So the user said:\n{words}")
    };
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Tidy the branch and file a bug"))
        .call("Bash", json!({"command": "git reset --hard"}))
        .result(&refusal("Rebase instead"), true)
        .call("mcp__tracker__file", json!({"title": "A bug"}))
        .result(&refusal("Use project Troy"), true);
    let notice = continued(log);
    let request = part(&notice, "The request");
    assert_in_order(request, &["User, refusing a call of `Bash` `git reset --hard`", "> Rebase"]);
    assert!(!request.contains("Troy"), "{notice}");
    assert_in_order(part(&notice, "The last steps"), &["tracker__file", "> Use project Troy"]);
}

#[test]
fn words_typed_at_a_call_are_given_once_even_if_they_hold_an_earlier_answer() {
    let refusal = "The user doesn't want to proceed with this tool use. So the user said:\nno";
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Tidy the branch and push it"))
        .call("Bash", json!({"command": "git reset --hard"}))
        .result(refusal, true)
        .shell("git push origin tidy", "Pushed");
    let with_feedback = |line: &str| {
        let mut record: serde_json::Value = serde_json::from_str(line).unwrap();
        for (result, words) in [("the user said", "no"), ("Pushed", "but do not merge it")] {
            if line.contains(result) {
                record["userFeedback"] = json!(words);
            }
        }
        format!("{record}\n")
    };
    let notice = continued(String::from_iter(log.to_string().lines().map(with_feedback)));
    let quoted = part(&notice, "The request").lines().filter(|line| line.starts_with('>'));
    let expected = ["> Tidy the branch and push it", "> no", "> but do not merge it"];
    assert_eq!(Vec::from_iter(quoted), expected, "{notice}");
}

#[test]
fn a_long_turn_keeps_its_reasons_and_the_files_that_commands_wrote() {
    let why = "I put it in strategy because agent would import itself.";
    let said = json!({"role": "assistant", "content": [{"type": "text", "text": why}]});
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Share the token count between agents"))
        .record("assistant", said)
        .shell("cat > strategy/count.go <<'EOF'\nfunc CountTokens() {}\nEOF", "");
    let notice = continued((0..60).fold(log, |log, n| log.shell(&format!("git log -{n}"), "one")));
    assert!(part(&notice, "The last steps").contains(why), "{notice}");
    assert!(part(&notice, "Files").contains("Wrote `strategy/count.go` (CountTokens)"), "{notice}");
}

#[test]
fn the_last_steps_are_divided_once_where_the_request_came() {
    let log = (Log::new(Host::Dsh, "s1").prompt("Port the parser to the new API, with its tests"))
        .shell("git mv old.rs parser.rs", "")
        .reply("Ported.")
        .turn("Describe what the new API does with comments", "It keeps them.")
        .prompt("Port the printer to the new API, with its tests")
        .shell("git mv older.rs printer.rs", "");
    let notice = continued(log);
    let steps = part(&notice, "The last steps");
    assert_in_order(steps, &["parser.rs", "A new prompt", "printer.rs"]);
    let request = part(&notice, "The request").lines().nth(1).unwrap().rsplit(':').next().unwrap();
    let dividers = Vec::from_iter(steps.lines().filter(|line| line.contains("A new prompt")));
    assert_eq!(dividers, [format!("- A new prompt at :{request}")], "{notice}");
}

#[test]
fn no_excerpt_is_given_twice() {
    let log = Log::new(Host::Dsh, "s1")
        .turn("Port the parser to the new API, with its tests", "Ported. Shall I push?")
        .turn("yes", "Pushed.")
        .turn("Port the printer to the new API, with its tests", "Half done.\nPLOT: tests next");
    let notice = continued(log);
    let block = notice.split("## Chapters").next().unwrap();
    assert_eq!(["Shall I push?", "PLOT:"].map(|it| block.matches(it).count()), [1, 1], "{notice}");
}

#[test]
fn a_redacted_value_leaves_a_committed_notice_even_where_an_excerpt_cut_it() {
    let (sandbox, value) = (Sandbox::new(), "zanzibar".repeat(40));
    let log = Log::new(Host::Codex, "s1").prompt("Look the booking up").shell(&value, "Found.");
    let path = sandbox.write("../s1.jsonl", log.shell(&value.repeat(3), "Twice.").to_string());
    let notice = sandbox.ok(&["continue", path]);
    assert!(notice.contains("zanzibar") && notice.contains(" […]`"), "{notice}");
    sandbox.ok(&["redact", &value, "--yes"]);
    assert!(!sandbox.objects().contains("zanzibarzanzibar"));
}

#[test]
fn a_block_that_the_chapters_crowd_out_is_warned_of() {
    let (sandbox, mut log) = (Sandbox::new(), Log::new(Host::Codex, "s1"));
    for n in 0..14 {
        log = log.turn(&format!("Port module {n}. {}", "Keep its tests. ".repeat(60)), "Ported.");
        sandbox.archive("../s1.jsonl", &log);
    }
    let note = "word ".repeat(600);
    let small = ["continue", "s1", "--window", "16k", "--system-tokens", "9k", "--note", &note];
    sandbox.run(&small).exits(0).says("--fold makes room");
}

#[test]
fn a_block_that_a_note_crowds_out_is_warned_of() {
    let sandbox = Sandbox::new();
    sandbox.archive("../s1.jsonl", Log::new(Host::Codex, "s1").turn("Port the ledger", "Ported."));
    let with_note = |words: usize| {
        let note = "word ".repeat(words);
        sandbox.run(&["continue", "s1", "--window=16k", "--system-tokens=9k", "--note", &note])
    };
    let fitting = (1000..1800).step_by(40).map(with_note).take_while(|run| !run.stdout.is_empty());
    let last = fitting.last().unwrap();
    assert!(!last.stdout.contains("## Where things stand"), "{}", last.stdout);
    last.says("no room to say where things stand");
}
