//! Which logs are a project's, whether one has changed, and what outlasts one.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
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
fn a_session_is_taken_by_where_it_ran_and_by_what_its_log_records() {
    let sandbox = Sandbox::new();
    let (top, root) = (&sandbox.project, &sandbox.root);
    sandbox.git(&["add", sandbox.write("src/old/a.rs", "")]);
    sandbox.git(&["commit", "-q", "-m", "Start"]);
    sandbox.git(&["rm", "-qr", "src/old"]);
    sandbox.git(&["branch", "cap-retries"]);
    sandbox.git(&["remote", "add", "origin", "https://example.com/team/app.git"]);
    sandbox.git(&["init", "-q", "vendor/other"]);
    sandbox.write(".gitignore", "vendor\n");
    sandbox.write("../project_2/readme", "");
    for (id, directory, branch) in [
        ("top", top.clone(), "main"),
        ("deleted-folder", top.join("src/old"), "main"),
        ("inner-worktree", top.join("vendor/worktree"), "cap-retries"),
        ("outer-worktree", root.join("retries"), "cap-retries"),
        ("nested", top.join("vendor/other"), "main"),
        ("neighbour", root.join("project_2"), "main"),
        ("far", "/srv/shop".into(), "main"),
        ("maybe-nested", top.join("vendor/gone"), "main"),
        ("maybe-renamed", root.join("app"), "main"),
    ] {
        session_in(&sandbox, &directory, id, branch);
    }
    for (id, remote) in
        [("same-remote", "git@example.com:team/app"), ("other-remote", "git@example.com:team/shop")]
    {
        let log = Log::in_directory(Host::Codex, id, "/srv/gone").turn("Hello.", "Hi.");
        let log =
            log.with_header(|first| first["payload"]["git"] = json!({"repository_url": remote}));
        sandbox.write(&format!("../home/.codex/sessions/{id}.jsonl"), log.to_string());
    }

    let run = sandbox.run(&["--json", "archive", "--all"]).exits(0);
    let taken = ["deleted-folder", "inner-worktree", "outer-worktree", "same-remote", "top"];
    assert_eq!(ids(&run.json()), taken);
    let named: Vec<_> =
        run.stderr.lines().filter_map(|line| line.split("`git chapters archive ").nth(1)).collect();
    assert_eq!(named, ["maybe-renamed`", "maybe-nested`"]);
    sandbox.ok(&["archive", "maybe-renamed"]);
    assert!(!sandbox.run(&["status"]).stderr.contains("maybe-renamed"));
}

#[test]
fn a_file_filter_takes_any_path_to_the_file_wherever_the_agent_ran() {
    let sandbox = Sandbox::new();
    let (web, file) = (sandbox.project.join("web"), sandbox.project.join("web/app.js"));
    sandbox.write("web/app.js", "walrus");
    let write = json!({"file_path": file, "content": "walrus"});
    let log = log_in(&web, "s").prompt("Add a walrus").call("Write", write).result("ok", false);
    sandbox.archive("s.jsonl", log.reply("Done."));
    for path in ["app.js", "web", "web/app.js", "../web/app.js", file.to_str().unwrap()] {
        assert!(sandbox.ok(&["-C", "web", "log", "--file", path]).contains("● s "), "{path}");
        let hits = sandbox.ok(&["-C", "web", "search", "walrus", "--file", path]);
        assert!(hits.contains(".md:"), "{path}");
    }
    assert_eq!(sandbox.ok(&["log", "--file", "api/app.js"]), "No session matches.\n");
}

#[test]
fn sessions_stay_the_projects_after_a_rename_and_after_a_worktree_is_removed() {
    let mut sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["worktree", "add", "-q", "--detach", "../far/side"]);
    session_in(&sandbox, &sandbox.project, "first", "main");
    sandbox.ok(&["archive", "--all"]);
    session_in(&sandbox, &sandbox.project, "second", "main");
    session_in(&sandbox, &sandbox.root.join("far/side"), "side", "HEAD");
    sandbox.git(&["worktree", "remove", "--force", "../far/side"]);
    fs::rename(&sandbox.project, sandbox.root.join("renamed")).unwrap();
    sandbox.project = sandbox.root.join("renamed");
    assert_eq!(ids(&sandbox.json(&["archive", "--all"])), ["first", "second", "side"]);
}

#[test]
fn each_project_gets_its_own_part_of_a_session_that_moved() {
    let mut sandbox = Sandbox::new();
    let (first, second) = (sandbox.project.clone(), sandbox.root.join("second"));
    sandbox.git(&["init", "-q", "../second"]);
    let log = log_in(&first, "s").turn("Here.", "One.");
    let before = log.to_string();
    let after = &log.turn("There.", "Two.").to_string()[before.len()..];
    let moved = json!({"type": "relocated", "sessionId": "s", "relocatedCwd": second});
    file_under(&sandbox, &second, "s", format!("{before}{moved}\n{after}"));

    sandbox.run(&["archive", "--all"]).exits(0).says("that part is left out");
    assert_eq!(said(&sandbox, "s"), ["Here.", "One."]);
    assert!(!sandbox.objects().contains("second"));
    sandbox.project = second;
    sandbox.ok(&["archive", "--all"]);
    assert_eq!(said(&sandbox, "s"), ["There.", "Two."]);
}

#[test]
fn a_nested_repository_that_is_gone_or_emptied_is_only_named() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.project.join("emptied")).unwrap();
    let submodule = format!("160000,{},emptied", "1".repeat(40));
    sandbox.git(&["update-index", "--add", "--cacheinfo", &submodule]);
    for id in ["emptied", "moved-out"] {
        session_in(&sandbox, &sandbox.project.join(id), id, "main");
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("archive emptied`").says("archive moved-out`");
    assert_eq!(sandbox.json(&["status"])["sessions"], 0);
}

#[test]
fn a_new_subfolder_is_ours_while_it_is_empty_and_once_it_is_gone() {
    let sandbox = Sandbox::new();
    let (top, scratch) = (&sandbox.project, sandbox.project.join("scratch"));
    fs::create_dir(&scratch).unwrap();
    session_in(&sandbox, &scratch, "inside", "main");
    let log = log_in(top, "s").turn("Here.", "One.");
    let before = log.to_string();
    let after = &log.turn("There.", "Two.").to_string()[before.len()..];
    let moved = json!({"type": "relocated", "sessionId": "s", "relocatedCwd": scratch});
    let back = json!({"type": "relocated", "sessionId": "s", "relocatedCwd": top});
    file_under(&sandbox, top, "s", format!("{before}{moved}\n{after}{back}\n"));
    assert_eq!(ids(&sandbox.json(&["archive", "--all"])), ["inside", "s"]);

    fs::remove_dir(&scratch).unwrap();
    fs::remove_dir_all(top.join(".git/chapters/cache")).unwrap();
    sandbox.ok(&["archive", "--all"]);
    assert_eq!(sandbox.json(&["status"])["diverged"], json!([]));
    assert_eq!(said(&sandbox, "s"), ["Here.", "One.", "There.", "Two."]);
}

#[test]
fn a_branch_of_one_word_does_not_make_a_deleted_neighbour_ours() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["branch", "staging"]);
    session_in(&sandbox, &sandbox.root.join("client"), "theirs", "staging");
    sandbox.run(&["archive", "--all"]).exits(0).says("archive theirs`");
    assert_eq!(sandbox.json(&["status"])["sessions"], 0);
}

#[test]
fn a_log_whose_repository_disagrees_with_its_folder_is_named() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    let (here, head) = (sandbox.project.to_str().unwrap(), sandbox.git(&["rev-parse", "HEAD"]));
    for (id, directory, git) in [
        ("earlier", here, json!({"repository_url": "git@example.com:client/secret"})),
        ("moved", "/srv/gone", json!({"commit_hash": head.trim(), "branch": "main"})),
    ] {
        let log = Log::in_directory(Host::Codex, id, directory).turn("Hello.", "Hi.");
        let log = log.with_header(|first| first["payload"]["git"] = git);
        sandbox.write(&format!("../home/.codex/sessions/{id}.jsonl"), log.to_string());
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("archive earlier`").says("archive moved`");
    assert_eq!(sandbox.json(&["status"])["sessions"], 0);
}

#[test]
fn the_start_of_a_session_that_moved_here_is_taken_or_named() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["branch", "cap-retries"]);
    for (id, branch) in [("worktree", "cap-retries"), ("unknown", "main")] {
        let log = log_in(&sandbox.root.join(id), id).turn("There.", "One.");
        let log = log.with_header(|first| first["gitBranch"] = branch.into());
        let before = log.to_string();
        let after = &log.turn("Here.", "Two.").to_string()[before.len()..];
        let moved = json!({"type": "relocated", "sessionId": id, "relocatedCwd": sandbox.project});
        file_under(&sandbox, &sandbox.project, id, format!("{before}{moved}\n{after}"));
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("unknown, and that part is left out");
    assert_eq!(said(&sandbox, "worktree"), ["There.", "One.", "Here.", "Two."]);
    assert_eq!(said(&sandbox, "unknown"), ["Here.", "Two."]);
}

#[test]
fn a_move_into_a_nested_repository_stays_out_once_that_is_gone() {
    let sandbox = Sandbox::new();
    for (id, folder) in [("nested", "vendor/other"), ("worktree", ".claude/worktrees/retry")] {
        let log = log_in(&sandbox.project, id).turn("Here.", "One.");
        let before = log.to_string();
        let after = &log.turn("There.", "Two.").to_string()[before.len()..];
        let to = sandbox.project.join(folder);
        let moved = json!({"type": "relocated", "sessionId": id, "relocatedCwd": to});
        file_under(&sandbox, &sandbox.project, id, format!("{before}{moved}\n{after}"));
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("other, and that part is left out");
    assert_eq!(said(&sandbox, "nested"), ["Here.", "One."]);
    assert_eq!(said(&sandbox, "worktree"), ["Here.", "One.", "There.", "Two."]);
}

#[test]
fn a_move_out_of_the_project_stays_out_though_the_first_folder_is_gone() {
    let sandbox = Sandbox::new();
    let log = log_in(&sandbox.project.join("scratch"), "s").turn("Here.", "One.");
    let before = log.to_string();
    let after = &log.turn("There.", "Two.").to_string()[before.len()..];
    let to = sandbox.root.join("diary");
    let moved = json!({"type": "relocated", "sessionId": "s", "relocatedCwd": to});
    sandbox.archive("s.jsonl", format!("{before}{moved}\n{after}"));
    assert_eq!(said(&sandbox, "s"), ["Here.", "One."]);
}

#[test]
fn reading_creates_nothing() {
    let sandbox = Sandbox::without_git();
    session_in(&sandbox, &sandbox.project.join("below"), "s", "");
    for command in [
        "",
        "status",
        "log",
        "search x",
        "show s",
        "plans s",
        "segment s",
        "blame x",
        "verify",
        "doctor",
        "rules list",
        "export s",
        "diff",
        "browse",
    ] {
        sandbox.run(&Vec::from_iter(command.split_whitespace()));
        assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 0, "{command}");
    }
}

#[test]
fn unrelated_files_of_one_name_are_two_sessions() {
    let sandbox = Sandbox::new();
    let chat = |texts: &[&str]| {
        let roles = ["user", "assistant"].into_iter().cycle();
        Value::from_iter(
            texts.iter().zip(roles).map(|(text, role)| json!({"role": role, "content": text})),
        )
    };
    sandbox.archive("x/chat.json", chat(&["Hello", "An okapi."]));
    sandbox.archive("y/chat.json", chat(&["Hello", "A giraffe."]));
    sandbox.archive("y/chat.json", chat(&["Hello", "A giraffe.", "More?", "No."]));
    sandbox.run(&["export", "chat"]).exits(2).says("messages:chat~");
    sandbox.ok(&["forget", "x/chat.json", "--yes"]);
    assert_eq!(said(&sandbox, "y/chat.json"), ["Hello", "A giraffe.", "More?", "No."]);
    assert_eq!(sandbox.archive("x/chat.json", chat(&["Hello", "An okapi."])).len(), 0);
    assert_eq!(sandbox.archive("x/chat.json", chat(&["Goodbye", "A zebra."])).len(), 1);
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
fn turns_that_a_hook_has_seen_outlast_their_log() {
    for then in [&["archive", "--all"][..], &["continue", "s"]] {
        let sandbox = Sandbox::new();
        let (mut log, mut path, mut expected) =
            (log_in(&sandbox.project, "s"), PathBuf::new(), Vec::new());
        for number in 0..5 {
            let reply = if number == 1 { filler("long", 9000) } else { format!("Reply {number}.") };
            log = log.turn(&format!("Prompt {number}."), &reply);
            expected.extend([format!("Prompt {number}."), reply]);
            path = file_under(&sandbox, &sandbox.project, "s", &log);
            after_turn(&sandbox, &path);
        }
        fs::remove_file(path).unwrap();
        assert_eq!(sandbox.json(&["status"])["unarchived"][0]["entries"], 6);
        sandbox.run(then).exits(0).says("its last turns were kept");
        assert_eq!(said(&sandbox, "s"), expected);
        assert_eq!(sandbox.json(&["status"])["unarchived"], json!([]));
        sandbox.ok(&["verify"]);
    }
}

#[test]
fn turns_that_wait_are_found_and_opened_until_a_chapter_takes_them() {
    let sandbox = Sandbox::new();
    sandbox.archive("old.jsonl", Log::new(Host::Codex, "old").turn("Feed the okapi.", "Fed."));
    let token = format!("ghp_{}", "aB3dE6gH9jK2mN5pQ8sT1vW4yZ7cF0iL3oR6");
    let log = log_in(&sandbox.project, "s").turn(&format!("The okapi escaped with {token}"), "Oh.");
    after_turn(&sandbox, &file_under(&sandbox, &sandbox.project, "s", log));
    let hits = |more: &[&str]| {
        sandbox.json(&[&["search", "okapi escaped"], more].concat())["hits"].clone()
    };
    let found = hits(&[]);
    assert_eq!([&found[0]["session"], &found[1]["session"]], ["s", "old"]);
    for flags in [&["--prompts"][..], &["--everywhere"], &["--regex"], &["--host", "claude-code"]] {
        assert_eq!(hits(flags)[0], found[0], "{flags:?}");
    }
    let path = found[0]["path"].as_str().unwrap();
    let place = format!("{path}:{}", found[0]["line"]);
    for shown in [sandbox.ok(&["show", &place]), sandbox.ok(&["artifact", "read", &place])] {
        assert!(shown.starts_with("The okapi escaped with") && !shown.contains(&token), "{shown}");
    }
    assert!(sandbox.read(path).contains("escaped") && !sandbox.read(path).contains(&token));

    sandbox.ok(&["archive", "--all"]);
    assert_eq!(hits(&["--session", "s"]).as_array().unwrap().len(), 1);
    sandbox.run(&["show", &place]).exits(1).says("search again");
}

#[test]
fn commands_that_read_only_chapters_name_the_waiting_turns_that_matter() {
    let sandbox = Sandbox::new();
    let write = json!({"file_path": "a.rs", "content": "feed_the_okapi();\n"});
    let log = log_in(&sandbox.project, "s").prompt("Feed it").call("Write", write);
    let log = log.result("ok", false).reply("Fed.");
    after_turn(&sandbox, &file_under(&sandbox, &sandbox.project, "s", log));
    sandbox.git(&["add", sandbox.write("a.rs", "feed_the_okapi();\n")]);
    sandbox.git(&["commit", "-qm", "Feed"]);
    assert_eq!(sandbox.run(&["blame", "b.rs"]).stderr, "");
    let commands =
        [&["blame", "a.rs"][..], &["log", "--commit", "HEAD"], &["export", "s", "--markdown"]];
    for command in commands.into_iter().chain([&["redact", "okapi"][..], &["forget", "s"]]) {
        sandbox.run(command).says("`git chapters archive s` commits them");
    }
    sandbox.ok(&["archive", "s"]);
    for command in commands {
        assert!(sandbox.ok(command).contains("Feed it"));
    }
}

#[test]
fn a_waiting_turn_that_the_host_takes_back_is_kept_beside_what_replaced_it() {
    let sandbox = Sandbox::new();
    let start = log_in(&sandbox.project, "s").turn("One.", "Two.");
    for ending in ["Use the okapi.", "Use the giraffe instead."] {
        after_turn(
            &sandbox,
            &file_under(&sandbox, &sandbox.project, "s", start.clone().turn(ending, "Done.")),
        );
    }
    sandbox.ok(&["archive", "--all"]);
    assert!(sandbox.objects().contains("okapi") && sandbox.objects().contains("giraffe"));
}

#[test]
fn log_warns_of_the_turns_that_wait() {
    let sandbox = Sandbox::new();
    let log = log_in(&sandbox.project, "s").turn("Feed the okapi", "Done.");
    after_turn(&sandbox, &file_under(&sandbox, &sandbox.project, "s", log));
    for command in [&["log"][..], &["log", "--everywhere"]] {
        let run = |day| sandbox.run(&[command, &["--since", day]].concat()).exits(0);
        run("2026-03-14").says("in no chapter yet");
        assert!(!run("2026-03-15").stderr.contains("in no chapter yet"));
    }
}

#[test]
fn a_removal_reaches_turns_that_wait() {
    for removal in [["forget", "s", "--yes"], ["redact", "Okapi_77", "--yes"]] {
        let sandbox = Sandbox::new();
        let log = log_in(&sandbox.project, "s").turn("The word is Okapi_77.", "Noted.");
        after_turn(&sandbox, &file_under(&sandbox, &sandbox.project, "s", log));
        sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
        sandbox.git(&["worktree", "add", "-q", "linked"]);
        assert!(sandbox.ok(&["-C", "linked", "search", "Okapi_77"]).contains("/waiting/"));
        let holders =
            || sandbox.command("grep").args(["-rl", "Okapi_77", "."]).output().unwrap().stdout;
        assert_ne!(holders(), b"");
        sandbox.ok(&removal);
        assert_eq!(String::from_utf8(holders()).unwrap(), "");
    }
}

#[test]
fn a_pulled_removal_reaches_turns_that_wait() {
    for removal in [["forget", "s", "--yes"], ["redact", "Okapi_77", "--yes"]] {
        let remote = crate::support::remotes::Remote::at_path();
        let (here, there) = (remote.machine(), remote.machine());
        let log = log_in(&here.project, "s").turn("The word is Okapi_77.", "Noted.");
        file_under(&here, &here.project, "s", log.clone());
        here.ok(&["sync"]);
        after_turn(
            &here,
            &file_under(&here, &here.project, "s", log.turn("Okapi_77 again.", "Yes.")),
        );
        here.ok(&["push", "--no-archive"]);
        assert!(here.holds("Okapi_77 again") && !remote.objects().contains("Okapi_77 again"));
        for command in [&["pull"][..], &removal, &["push"]] {
            there.ok(command);
        }
        here.ok(&["pull"]);
        assert!(!here.holds("Okapi_77"), "{removal:?}");
    }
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

/// What happens to the cache before a command.
#[derive(Debug, Clone, Copy)]
enum Harm {
    Delete,
    Cut(usize),
    ChangeDigit(usize),
}

impl Harm {
    fn apply(self, path: &Path) {
        if let Ok(entries) = fs::read_dir(path) {
            return entries.for_each(|entry| self.apply(&entry.unwrap().path()));
        }
        let Some(mut bytes) = fs::read(path).ok().filter(|bytes| !bytes.is_empty()) else { return };
        match self {
            Self::Delete => return fs::remove_file(path).unwrap(),
            Self::Cut(at) => bytes.truncate(at % bytes.len()),
            Self::ChangeDigit(at) => {
                let start = at % bytes.len();
                bytes[start..]
                    .iter_mut()
                    .filter(|byte| byte.is_ascii_digit())
                    .take(1)
                    .for_each(|digit| *digit ^= 1);
            }
        }
        fs::write(path, bytes).unwrap();
    }
}

/// What each command prints, and the refs at the end. Before each, one of three logs gains a turn.
fn results(steps: &[(usize, usize, Harm)], harms: bool) -> Vec<String> {
    let sandbox = Sandbox::new();
    let mut logs =
        [log_in(&sandbox.project, "a"), Log::new(Host::Codex, "b"), log_in(&sandbox.project, "c")];
    let mut printed = Vec::new();
    for (number, &(which, command, harm)) in steps.iter().enumerate() {
        let (id, reply) = (["a", "b", "c"][which], filler(&format!("okapi{number}"), 3000));
        if id == "c" && logs[2].to_string().is_empty() {
            logs[2] = logs[0].clone().forked_as(id);
        }
        logs[which] = logs[which].clone().turn(&format!("Step {number}."), &reply);
        let path = match id {
            "b" => sandbox.project.join(sandbox.write("b.jsonl", logs[which].to_string())),
            _ => file_under(&sandbox, &sandbox.project, id, &logs[which]),
        };
        if harms {
            harm.apply(&sandbox.project.join(".git/chapters/cache"));
        }
        let name = path.to_str().unwrap();
        let arguments: &[&str] = match command {
            0 | 1 if id != "b" => {
                after_turn(&sandbox, &path);
                continue;
            }
            2 => &["archive", "--all"],
            3 => &["status"],
            4 => &["search", "output"],
            5 => &["continue", name, "--dry-run"],
            _ => &["archive", name],
        };
        let run = sandbox.run(arguments);
        printed.push(format!(
            "{:?} {}",
            run.code,
            run.stdout.replace(sandbox.root.to_str().unwrap(), "")
        ));
    }
    sandbox.ok(&["archive", "--all"]);
    printed.push(sandbox.ok(&["log"]));
    printed
}

proptest! {
    #![proptest_config(Config { cases: 5, rng_seed: RngSeed::Fixed(1), max_shrink_iters: 0, failure_persistence: None, ..Config::default() })]

    #[test]
    fn the_cache_can_be_deleted_or_scrambled_between_any_two_commands(
        steps in prop::collection::vec(
            (0..3_usize, 0..7_usize, prop_oneof![Just(Harm::Delete), any::<usize>().prop_map(Harm::Cut), any::<usize>().prop_map(Harm::ChangeDigit)]),
            12,
        )
    ) {
        prop_assert_eq!(results(&steps, true), results(&steps, false));
    }
}
