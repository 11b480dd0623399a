//! A hook does its work unseen, and never gets in the user's way.

use std::fs::File;

use serde_json::{Value, json};

use crate::support::logs::{HOSTS, Host, Log, filler};
use crate::support::{PROGRAM, Run, Sandbox, cited_paths};

/// A Claude Code session, with its log where the host keeps it.
struct Session<'a> {
    sandbox: &'a Sandbox,
    id: &'a str,
}

impl Session<'_> {
    fn log(&self) -> Log {
        Log::in_directory(Host::ClaudeCode, self.id, self.sandbox.project.to_str().unwrap())
    }

    fn path(&self) -> String {
        let project = self.sandbox.project.to_str().unwrap();
        let slug = project.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
        format!("{}/.claude/projects/{slug}/{}.jsonl", self.sandbox.home.display(), self.id)
    }

    fn save(&self, log: &Log) {
        self.sandbox.write(&self.path(), log.to_string());
    }

    fn payload(&self, event: &str, details: Value) -> String {
        let mut payload = json!({
            "hook_event_name": event, "session_id": self.id,
            "transcript_path": self.path(), "cwd": self.sandbox.project,
        });
        payload.as_object_mut().unwrap().extend(details.as_object().cloned().unwrap_or_default());
        payload.to_string()
    }

    /// The reply, or null if there is none.
    #[track_caller]
    fn hook(&self, event: &str, details: Value) -> Value {
        let run = self.sandbox.run_with_input(&["hook"], &self.payload(event, details)).exits(0);
        if run.stdout.is_empty() { Value::Null } else { run.json() }
    }

    #[track_caller]
    fn quietly(&self, event: &str) {
        assert_eq!(self.hook(event, Value::Null), Value::Null);
    }

    fn starts(&self, source: &str) -> Option<String> {
        let reply = self.hook("SessionStart", json!({"source": source}));
        reply["hookSpecificOutput"]["additionalContext"].as_str().map(str::to_owned)
    }

    /// What the session after this one starts with.
    fn clear(&self) -> Option<String> {
        self.hook("SessionEnd", json!({"reason": "clear"}));
        Session { id: "after-clear", ..*self }.starts("clear")
    }

    fn answers(&self, tool: &str, input: Value, response: Value) -> Value {
        self.hook(
            "PostToolUse",
            json!({"tool_name": tool, "tool_input": input, "tool_response": response}),
        )
    }
}

fn one_turn(sandbox: &Sandbox) -> (Session<'_>, Log) {
    let session = Session { sandbox, id: "s1" };
    let log = session.log().turn("Fix the retry loop", "It backs off now.");
    session.save(&log);
    (session, log)
}

fn status(sandbox: &Sandbox) -> Value {
    sandbox.json(&["status"])
}

#[test]
fn a_turn_commits_only_full_chapters_and_the_end_commits_the_rest() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        sandbox.configure("chapterTokenTarget = 500\n");
        sandbox.ok(&["init"]);
        let fire = |event: &str, log: &Log| {
            let path = sandbox.write("log.jsonl", log.to_string());
            let payload =
                json!({"hook_event_name": event, "session_id": "s1", "transcript_path": path});
            assert_eq!(sandbox.run_with_input(&["hook"], &payload.to_string()).exits(0).stdout, "");
            status(&sandbox)["chapters"].as_u64().unwrap()
        };
        let short = Log::new(host, "s1").turn("Start", "Started.");
        assert_eq!(fire("Stop", &short), 0, "{host:?}");
        let long = (0..4).fold(short, |log, n| log.turn("More", &filler(&n.to_string(), 300)));
        let long = long.turn("Finish", "The very last reply.");
        assert!(fire("Stop", &long) > 0, "{host:?}");
        assert!(!sandbox.objects().contains("The very last reply."));
        fire("SessionEnd", &long);
        assert!(sandbox.objects().contains("The very last reply."));
    }
}

#[test]
fn a_reply_that_is_not_on_disk_at_stop_is_archived_later_once() {
    let sandbox = Sandbox::new();
    let (session, log) = one_turn(&sandbox);
    let log = log.prompt("And the docs?");
    session.save(&log);
    session.hook("Stop", json!({"last_assistant_message": "They are written."}));
    session.save(&log.reply("They are written."));
    for event in ["PreCompact", "SessionEnd", "SessionStart"] {
        session.quietly(event);
    }
    assert_eq!(sandbox.ok(&["export", "s1"]).matches("They are written.").count(), 1);
}

#[test]
fn without_a_path_the_log_is_found_by_its_session_id() {
    let sandbox = Sandbox::new();
    one_turn(&sandbox).0.hook("SessionEnd", json!({"transcript_path": ""}));
    assert_eq!(status(&sandbox)["chapters"], 1);
}

#[test]
fn a_new_session_catches_up_on_one_that_crashed() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["init"]);
    let (crashed, log) = one_turn(&sandbox);
    crashed.quietly("SessionStart");
    crashed.save(&log.prompt("Run it").shell("make", "the last result"));
    Session { sandbox: &sandbox, id: "s2" }.quietly("SessionStart");
    assert!(sandbox.objects().contains("the last result"));
}

#[test]
fn a_busy_store_is_a_warning_that_status_shows_until_it_is_made_good() {
    let sandbox = Sandbox::new();
    let (session, _) = one_turn(&sandbox);
    sandbox.ok(&["init"]);
    let writer = File::open(sandbox.project.join(".git/chapters/writer")).unwrap();
    writer.lock().unwrap();
    let reply = session.hook("UserPromptSubmit", json!({"prompt": "Go on"}));
    assert_eq!(reply.as_object().unwrap().len(), 1, "it blocks nothing: {reply}");
    assert!(reply["systemMessage"].as_str().unwrap().contains("busy"));
    assert!(sandbox.ok(&["status"]).contains("the claude-code UserPromptSubmit hook failed"));

    writer.unlock().unwrap();
    session.quietly("SessionStart");
    let status = status(&sandbox);
    assert_eq!((&status["hookFailures"], &status["chapters"]), (&json!([]), &json!(1)));
}

#[test]
fn a_broken_store_bad_settings_or_bad_input_only_warn() {
    let warning = |sandbox: &Sandbox, input: &str| {
        sandbox.run_with_input(&["hook"], input).exits(0).json()["systemMessage"].to_string()
    };
    let sandbox = Sandbox::new();
    let stop = one_turn(&sandbox).0.payload("Stop", Value::Null);
    assert!(warning(&sandbox, "{\"hook_ev").contains("is not JSON"));
    sandbox.configure("windw = 1\n");
    assert!(warning(&sandbox, &stop).contains("windw"));
    sandbox.write(".git/chapters/chapters-format", "junk");
    assert!(warning(&sandbox, &stop).contains("no format version"));
}

#[test]
fn another_agents_payload_or_log_is_named_and_never_archived() {
    let sandbox = Sandbox::new();
    let warning = |arguments: &[&str], payload: Value| {
        let run = sandbox.run_with_input(arguments, &payload.to_string()).exits(0);
        run.json()["systemMessage"].to_string()
    };
    let events = [
        json!({"type": "chat.opened", "id": "1", "data": {"sessionId": "c1"}}),
        json!({"type": "user.message", "id": "2", "parentId": "1", "data": {"content": "Hello"}}),
    ];
    let unknown =
        sandbox.write("../events.jsonl", events.map(|event| format!("{event}\n")).concat());
    let codex =
        sandbox.write("../log.jsonl", Log::new(Host::Codex, "c1").turn("Hi", "Hi.").to_string());
    let end =
        |log| json!({"hook_event_name": "SessionEnd", "session_id": "c1", "transcript_path": log});
    for hook in [&["hook"][..], &["hook", "claude-code"]] {
        assert!(warning(hook, end(unknown)).contains("events.jsonl"));
        let other_keys = json!({"hook_event_name": "stop", "conversation_id": "c1"});
        assert!(warning(hook, other_keys).contains("unknown event"));
        assert!(warning(hook, json!({"hook_event_name": "Stop"})).contains("names no session"));
        assert!(warning(hook, json!({"sessionId": "c1"})).contains("names no event"));
    }
    assert!(warning(&["hook", "claude-code"], end(codex)).contains("install codex"));
    assert_eq!(sandbox.json(&["log"]).to_string().matches("c1").count(), 0);
    assert_eq!(status(&sandbox)["chapters"], 0);
}

#[test]
fn copilot_running_the_hook_of_claude_code_is_a_failure_until_it_has_its_own() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["install", "claude-code"]);
    let start = json!({"type": "session.start", "data": {"sessionId": "c1"}});
    let log = sandbox.write("../events.jsonl", format!("{start}\n"));
    let stop = json!({"hook_event_name": "Stop", "session_id": "c1", "transcript_path": log});
    let hook = || sandbox.run_with_input(&["hook", "claude-code"], &stop.to_string()).exits(0);
    hook().says("install copilot");
    assert!(sandbox.run(&["doctor"]).exits(1).stdout.contains("copilot ran the hook"));
    sandbox.ok(&["install", "copilot"]);
    assert_eq!(hook().stdout, "");
}

#[cfg(unix)]
#[test]
fn a_hook_that_is_killed_leaves_no_lock() {
    let sandbox = Sandbox::new();
    let (session, log) = one_turn(&sandbox);
    session.save(&log.turn("More", &filler("more", 4_000)));
    sandbox.ok(&["init"]);
    // The limit on a file's size kills it as it writes its chapter, which it does under the lock.
    let limited = r#"ulimit -c 0; ulimit -f 4; "$0" hook; kill -l $?"#;
    let end = session.payload("SessionEnd", Value::Null);
    let killed = Run::of(sandbox.command("sh").args(["-c", limited, PROGRAM]), &end);
    assert_eq!(killed.stdout, "XFSZ\n");

    let locks = Run::of(sandbox.command("find").args([".git", "-name", "*.lock"]), "");
    assert_eq!(locks.exits(0).stdout, "");
    session.quietly("SessionStart");
    assert_eq!(status(&sandbox)["unarchived"], json!([]));
    sandbox.assert_fsck_is_clean();
}

#[test]
fn compaction_is_followed_by_a_checkpoint_that_carries_the_open_request() {
    let sandbox = Sandbox::new();
    let (session, log) = one_turn(&sandbox);
    session.save(&log.prompt("Now port it to Windows").shell("make", "built"));
    let checkpoint = session.starts("compact").unwrap();
    assert!(checkpoint.contains("Now port it to Windows"), "{checkpoint}");
    let subagent = json!({"source": "compact", "agent_id": "a1"});
    assert_eq!(session.hook("SessionStart", subagent), Value::Null);
}

#[test]
fn the_next_clear_in_the_parent_starts_from_the_notice_once() {
    let sandbox = Sandbox::new();
    let (parent, log) = one_turn(&sandbox);
    let log = log.prompt("Hand over").call("Bash", json!({"command": "git chapters continue"}));
    parent.save(&log);
    let notice = sandbox.run(&["continue", "s1"]).exits(0).says("next /clear").stdout;
    parent.save(&log.result(&notice, false).reply("Type /clear."));
    parent.quietly("Stop");

    assert_eq!(Session { sandbox: &sandbox, id: "unrelated" }.clear(), None);
    assert_eq!(parent.clear(), Some(notice));
    assert_eq!(parent.clear(), None);
}

#[test]
fn a_handoff_command_that_reaches_the_log_late_is_no_further_work() {
    let sandbox = Sandbox::new();
    let (parent, log) = one_turn(&sandbox);
    let notice = sandbox.ok(&["continue", "s1"]);
    let typed = "<command-name>/chapters-continue</command-name><command-args>Go</command-args>";
    parent.save(&log.turn(typed, "Type /clear."));
    assert_eq!(parent.clear(), Some(notice));
}

#[test]
fn further_work_a_fork_or_a_dry_run_leaves_clear_alone() {
    let sandbox = Sandbox::new();
    let (parent, log) = one_turn(&sandbox);
    for arguments in [
        &["fork", "s1"][..],
        &["continue", "s1", "--dry-run"],
        &["continue", "s1", "--to", "codex"],
    ] {
        sandbox.ok(arguments);
        assert_eq!(parent.clear(), None, "{arguments:?}");
    }
    sandbox.ok(&["continue", "s1"]);
    parent.save(&log.turn("One more thing", "Done."));
    assert_eq!(parent.clear(), None);
}

#[test]
fn a_removal_takes_from_a_waiting_notice_only_what_it_removes() {
    let sandbox = Sandbox::new();
    let (parent, _) = one_turn(&sandbox);
    sandbox.archive("other.jsonl", Log::new(Host::Dsh, "other").turn("Hello", "Hello."));
    sandbox.ok(&["continue", "s1", "--note", "Log in with tangerine"]);
    sandbox.ok(&["forget", "other", "--yes"]);
    sandbox.ok(&["redact", "tangerine", "--yes"]);
    assert!(!sandbox.holds("tangerine"));
    assert!(parent.clear().unwrap().contains("Log in with [REDACTED:"));

    sandbox.ok(&["continue", "s1", "--note", "Peel the mandarin"]);
    sandbox.ok(&["forget", "s1", "--yes"]);
    assert!(!sandbox.holds("mandarin"));
    let next = Session { sandbox: &sandbox, id: "next" };
    let reply = next.hook("SessionStart", json!({"source": "clear"})).to_string();
    assert!(reply.contains("was forgotten") && !reply.contains("additionalContext"), "{reply}");
}

#[test]
fn a_damaged_list_of_waiting_notices_stops_no_archiving() {
    let sandbox = Sandbox::new();
    let (session, _) = one_turn(&sandbox);
    sandbox.write(".git/chapters/local/clears/claude-code.json", "{");
    session.hook("SessionEnd", Value::Null);
    assert_eq!(status(&sandbox)["chapters"], 1);
}

#[test]
fn context_above_the_cap_is_folded_or_else_cited() {
    let sandbox = Sandbox::new();
    sandbox.configure("chapterTokenTarget = 100\n");
    let (parent, log) = one_turn(&sandbox);
    let step = |log: Log, n| {
        log.turn(&format!("Port module {n} to the new allocator"), &filler(&format!("m{n}"), 120))
    };
    parent.save(&(0..90).fold(log, step));
    assert!(sandbox.ok(&["continue", "s1", "--note", "Carry this."]).len() > 10_000);
    let (notice, checkpoint) = (parent.clear().unwrap(), parent.starts("compact").unwrap());
    assert!(notice.contains("Carry this."));
    for text in [notice, checkpoint] {
        assert!(text.len() <= 10_000 && text.contains("/volumes/"), "{text}");
    }

    let note = filler("note", 4_000);
    sandbox.ok(&["continue", "s1", "--note", &note]);
    let pointer = parent.clear().unwrap();
    assert!(pointer.contains("10,000") && pointer.len() < 1_000, "{pointer}");
    let whole = sandbox.read(cited_paths(&pointer)[0]);
    assert!(whole.contains(&note) && whole.contains("## Where things stand"), "{whole}");
}

#[test]
fn a_notice_above_128_kib_is_never_one_argument() {
    let sandbox = Sandbox::new();
    one_turn(&sandbox);
    let note = sandbox.write("note.txt", filler("note", 45_000));
    let budget = ["--window", "1000000", "--note-file", note];
    let handoff = sandbox.json(&[&["continue", "s1", "--to", "claude-code"], &budget[..]].concat());
    assert!(handoff["notice"].as_str().unwrap().len() > 128 << 10);

    let run = |key: &str| {
        let agent = "claude() { printf '%s\\n' \"$@\"; cat; }";
        let script = format!("{agent}; {}", handoff["child"][key].as_str().unwrap());
        Run::of(sandbox.command("sh").args(["-c", &script]), "").exits(0).stdout
    };
    let arguments = run("command");
    assert!(arguments.len() < 1_000);
    assert_eq!(sandbox.read(cited_paths(&arguments)[0]), handoff["notice"]);
    assert!(run("headless").ends_with(handoff["notice"].as_str().unwrap()));
}

#[test]
fn a_title_stays_text_in_the_printed_command() {
    let sandbox = Sandbox::new();
    one_turn(&sandbox);
    let title = "It's $(touch pwned) \"so\"";
    let handoff = sandbox.json(&["fork", "s1", "--to", "claude-code", "--title", title]);
    let script = format!(
        "claude() {{ printf %s \"$2\"; }}; {}",
        handoff["child"]["command"].as_str().unwrap()
    );
    assert_eq!(Run::of(sandbox.command("sh").args(["-c", &script]), "").stdout, title);
    let refs = sandbox.refs();
    sandbox.run(&["fork", "s1", "--to", "messages"]).exits(2).says("possible values: dsh");
    assert_eq!(sandbox.refs(), refs);
}

#[test]
fn a_large_result_is_stored_first_and_then_stubbed() {
    let sandbox = Sandbox::new();
    sandbox.configure("arrivalStubTokens = 1000\n");
    let (session, _) = one_turn(&sandbox);
    let output = filler("build", 3_000);
    let shell = |command: &str, stdout: &str| {
        session.answers(
            "Bash",
            json!({"command": command}),
            json!({"stdout": stdout, "stderr": "oops"}),
        )
    };
    let reply = shell("make", &output);
    let stub = reply["hookSpecificOutput"]["updatedToolOutput"]["stdout"].as_str().unwrap();
    assert_eq!(sandbox.read(cited_paths(stub)[0]), format!("{output}\noops"));

    assert_eq!(shell("make", "small"), Value::Null);
    assert_eq!(shell("git chapters artifact read 8f3c", &output), Value::Null);
    assert_eq!(
        session.answers("mcp__chapters__chapters_artifact", json!({}), json!(output)),
        Value::Null
    );
    assert_eq!(
        session.answers("Read", json!({}), json!({"file": {"content": output}})),
        Value::Null
    );

    let lost = json!({"stdout": output, "persistedOutputPath": sandbox.root.join("gone.txt")});
    let reply = session.answers("Bash", json!({}), lost);
    assert_eq!(reply["hookSpecificOutput"], Value::Null);
    assert!(reply["systemMessage"].as_str().unwrap().contains("stays inline"), "{reply}");
}

#[test]
fn a_request_for_a_summary_gets_the_whole_checkpoint_unless_the_settings_say_follow() {
    let sandbox = Sandbox::new();
    let (session, log) = one_turn(&sandbox);
    let request = filler("request", 4_000);
    session.save(&log.prompt(&request).shell("make", "built"));
    let ask = || session.hook("SummaryRequest", Value::Null)["hookSpecificOutput"].take();
    sandbox.configure("compaction = 'follow'\n[hosts.claude-code]\ncompaction = 'replace'");
    assert!(
        request.len() > 10_000
            && ask()["additionalContext"].as_str().unwrap().contains(request.trim())
    );
    let after = json!({"source": "compact", "checkpoint_given": true});
    assert_eq!(session.hook("SessionStart", after), Value::Null);

    sandbox.configure("compaction = 'follow'");
    assert_eq!(ask(), Value::Null);
    assert!(session.starts("compact").is_some());
}

#[test]
fn the_checkpoint_quotes_what_was_typed_after_compact_without_its_secrets() {
    let sandbox = Sandbox::new();
    let (session, _) = one_turn(&sandbox);
    let words = "Keep the retry limit.\nDB_PASSWORD=tangerine-4815-orbit";
    for event in ["SummaryRequest", "SessionStart"] {
        let reply = session.hook(event, json!({"source": "compact", "custom_instructions": words}));
        let checkpoint = reply["hookSpecificOutput"]["additionalContext"].as_str().unwrap();
        assert!(checkpoint.contains("/compact Keep the retry limit.\n"), "{checkpoint}");
        assert!(!checkpoint.contains("tangerine"), "{checkpoint}");
    }
}

#[test]
fn codex_is_stopped_only_where_it_would_drop_its_context_with_no_checkpoint() {
    let sandbox = Sandbox::new();
    let log =
        sandbox.write("../log.jsonl", Log::new(Host::Codex, "c1").turn("Hi", "Hi.").to_string());
    let stops = |agent: &str| {
        let payload = json!({
            "hook_event_name": "PreCompact", "session_id": "c1", "agent_id": agent,
            "transcript_path": log, "cwd": sandbox.project,
        });
        let reply =
            sandbox.run_with_input(&["hook", "codex"], &payload.to_string()).exits(0).stdout;
        assert!(!reply.contains("additionalContext"), "{reply}");
        reply.contains(r#""continue":false"#)
    };
    sandbox.run(&["install", "codex"]).exits(0);
    assert!(!stops("") && !stops("subagent"));
    sandbox.configure("compaction = 'replace'");
    sandbox.ok(&["install", "codex"]);
    assert!(!stops("") && stops("subagent"));
    sandbox.configure("windw = 1");
    assert!(stops(""));
}
