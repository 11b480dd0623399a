//! The family tree, and the pager.

use serde_json::{Value, json};

use crate::support::logs::{Host, Log};
use crate::support::{Run, Sandbox};

/// A session with a continuation, a fork that nobody took up, and a host's fork that diverged.
pub fn family() -> Sandbox {
    let sandbox = Sandbox::new();
    let root = Log::new(Host::ClaudeCode, "root").turn("Fix the retry loop", "Done.");
    sandbox.archive("root.jsonl", &root);
    let copy = root.clone().forked_as("copy").turn("Try a token bucket instead", "Done.");
    sandbox.archive("root.jsonl", root.turn("Document the retry settings", "Done."));
    sandbox.archive("copy.jsonl", &copy);
    sandbox.archive("copy.jsonl", copy.clone().turn("Size the bucket by host", "Done."));
    sandbox.archive(
        "other.jsonl",
        copy.prompt("Size the bucket by route").shell("ls", "src").reply("Done."),
    );
    let notice = sandbox.ok(&["continue", "root"]);
    let child = Log::new(Host::Codex, "child").turn(&notice, "Ready.");
    sandbox.archive("child.jsonl", child.turn("Add jitter to the backoff", "Done."));
    sandbox.ok(&["fork", "root", "--title", "Drop retries altogether"]);
    sandbox
}

fn kin(rows: &Value) -> Vec<String> {
    let name = |id: &Value| id.as_str().unwrap_or("-").split('@').next().unwrap().to_owned();
    let describe = |row: &Value| {
        format!(
            "{} {} {} {}",
            name(&row["id"]),
            name(&row["relation"]),
            name(&row["parent"]),
            row["afterChapter"]
        )
    };
    rows.as_array().unwrap().iter().map(describe).collect()
}

#[test]
fn the_tree_shows_every_kind_of_relative() {
    let sandbox = family();
    let log = sandbox.json(&["log"]);
    assert_eq!(
        kin(&log["sessions"]),
        [
            "root root - null",
            "copy host-fork root 1",
            "copy diverged copy 2",
            "child continuation root 2"
        ]
    );
    assert_eq!(log["notices"][0]["title"], "Fork: Drop retries altogether");
    for session in log["sessions"].as_array().unwrap() {
        let shown = sandbox.json(&["show", session["id"].as_str().unwrap()]);
        assert_eq!(
            shown["chapters"].as_array().unwrap().last().unwrap()["commit"],
            session["commit"]
        );
    }
    insta::with_settings!({filters => vec![(r"@\w{8}", "@LINE"), (r"◌ \w+", "◌ ID"), (r"\d+ k?B", "SIZE"), (r"[\d-]{10} · a notice", "DATE · a notice")]}, {
        insta::assert_snapshot!(sandbox.ok(&["log"]), @r"
        ● root Fix the retry loop
        │ 2026-03-14 · claude-code · 2 chapters · 4 msgs · SIZE · Test User
        ├─● copy@LINE Try a token bucket instead (host's fork from ch. 1)
        │ │ 2026-03-14 · claude-code · 2 chapters · 4 msgs · SIZE · Test User
        │ ╰─● copy@LINE Size the bucket by route (diverged from ch. 2)
        │     2026-03-14 · claude-code · 1 chapter · 3 msgs · SIZE · Test User
        ├─◌ ID Fork: Drop retries altogether (fork from ch. 2)
        │   DATE · a notice that no archived session has taken up · Test User
        ● child Add jitter to the backoff (continuation from ch. 2)
          2026-03-14 · codex · 1 chapter · 3 msgs · SIZE · Test User
        ");
    });
}

#[test]
fn a_diverged_session_is_one_candidate() {
    let refusal = family().run(&["show"]).exits(2).stderr;
    assert_eq!(refusal.matches("claude-code:copy ").count(), 1, "{refusal}");
}

#[test]
fn filters_keep_the_sessions_that_have_such_a_chapter() {
    let sandbox = family();
    let on_branch = Log::new(Host::ClaudeCode, "side").turn("Try the\nwalrus cache", "Never.");
    sandbox
        .archive("side.jsonl", on_branch.with_header(|first| first["gitBranch"] = "walrus".into()));
    let kept = |flags: &[&str]| kin(&sandbox.json(&[&["log"], flags].concat())["sessions"]);
    assert_eq!(kept(&["--branch", "walrus"]), ["side root - null"]);
    assert_eq!(kept(&["--host", "codex"]), ["child continuation root 2"]);
    assert_eq!(kept(&["--since", "2026-03-14", "--until", "2026-03-14"]), kept(&[]));
    assert_eq!(sandbox.ok(&["log", "--until", "2026-03-13"]), "No session matches.\n");
    assert!(sandbox.ok(&["log", "-n", "2"]).ends_with("and 4 more sessions; raise --limit\n"));

    let listed = sandbox.ok(&["log", "--branch", "walrus", "--prompts"]);
    assert!(listed.contains("> Try the walrus cache\n") && !listed.contains("Never"), "{listed}");
    let shown = sandbox.ok(&["show", listed.lines().last().unwrap().trim()]);
    assert!(shown.starts_with("## Human"), "{shown}");
}

#[test]
fn a_chapter_is_of_every_day_and_branch_that_it_spans() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::ClaudeCode, "s").turn("Try the walrus cache", "Done.");
    let log = log.turn("Merge it", "Done.").with_header(|first| {
        first["gitBranch"] = "walrus".into();
        first["timestamp"] = "2026-03-12T09:00:00Z".into();
    });
    let log = log.to_string().replace(r#""uuid":"s-2""#, r#""gitBranch":"main","uuid":"s-2""#);
    assert_eq!(sandbox.archive("s.jsonl", log).len(), 1);
    for (filter, is_kept) in [
        ("--branch=walrus", true),
        ("--branch=main", true),
        ("--until=2026-03-12", true),
        ("--until=2026-03-11", false),
        ("--since=2026-03-14", true),
    ] {
        assert_eq!(sandbox.ok(&["log", filter]).contains("● s "), is_kept, "{filter}");
        assert_eq!(sandbox.ok(&["search", "walrus", filter]).contains(".md:"), is_kept, "{filter}");
    }
}

#[test]
fn a_subagent_that_came_first_is_drawn_under_its_parent_once_that_arrives() {
    let sandbox = Sandbox::new();
    let source = json!({"subagent": {"thread_spawn": {"parent_thread_id": "lead"}}});
    let helper = Log::new(Host::Codex, "scout").with_header(|h| h["payload"]["source"] = source);
    sandbox.archive("scout.jsonl", helper.turn("List the callers of retry", "Three."));
    assert!(sandbox.ok(&["log"]).contains("(subagent of a session that is not archived)"));
    sandbox
        .archive("lead.jsonl", Log::new(Host::Codex, "lead").turn("Fix the retry loop", "Done."));
    assert_eq!(
        kin(&sandbox.json(&["log"])["sessions"]),
        ["lead root - null", "scout subagent lead 1"]
    );
}

#[test]
fn a_forgotten_session_leaves_a_gap_that_is_named_and_counted() {
    let sandbox = Sandbox::new();
    let mut opening = String::new();
    for id in ["first", "second", "third", "fourth"] {
        let log = Log::new(Host::Codex, id).turn(&format!("{opening}Write the {id} part"), "Done.");
        sandbox.archive("log.jsonl", log);
        opening = if id == "fourth" { opening } else { sandbox.ok(&["continue", id]) };
    }
    let rows = || {
        let log = sandbox.ok(&["log"]);
        log.lines().filter(|line| !line.contains(" · ")).map(str::to_owned).collect::<Vec<_>>()
    };
    let survivors = [
        "● third Write the third part (continuation of a forgotten session)",
        "● fourth Write the fourth part (continuation from ch. 3)",
    ];
    sandbox.ok(&["forget", "second", "--yes"]);
    assert_eq!(rows(), [&["● first Write the first part"][..], &survivors].concat());
    sandbox.ok(&["forget", "first", "--yes"]);
    assert_eq!(rows(), survivors);
    assert!(sandbox.ok(&["status"]).contains("2 chapters of 2 sessions"));
    assert!(sandbox.ok(&["browse"]).ends_with("index.html\n"));
}

#[test]
fn ids_are_cut_only_as_far_as_they_stay_unique() {
    let sandbox = Sandbox::new();
    for (host, id) in [
        (Host::Codex, "01a2acee-93bd-7752"),
        (Host::Codex, "01a2acee-da9f-77e2"),
        (Host::Codex, "7f3a9c00-0000-0000"),
        (Host::Codex, "twin"),
        (Host::Dsh, "twin"),
    ] {
        sandbox.archive("log.jsonl", Log::new(host, id).turn("Fix the retry loop", "Done."));
    }
    let log = sandbox.ok(&["log"]);
    let mut ids: Vec<_> =
        log.lines().filter_map(|line| line.strip_prefix("● ")?.split(' ').next()).collect();
    ids.sort();
    assert_eq!(ids, ["01a2acee-9", "01a2acee-d", "7f3a9c00", "codex:twin", "dsh:twin"]);
    ids.iter().for_each(|id| drop(sandbox.ok(&["show", id])));
}

#[test]
#[cfg(target_os = "linux")]
fn a_terminal_gets_colour_and_gits_pager() {
    let sandbox = Sandbox::new();
    sandbox
        .archive("a.jsonl", Log::new(Host::Dsh, "a").turn("Ring \x1b]0;bell\x07 twice", "Done."));
    sandbox.git(&["config", "core.pager", "sed 's/^/paged:/'"]);
    let at_terminal = |line: &str| {
        let mut script = sandbox.command("script");
        Run::of(script.env("TERM", "xterm").args(["-qec", line, "/dev/null"]), "").exits(0).stdout
    };
    let log = at_terminal("git chapters log");
    assert!(log.starts_with("paged:") && log.contains("\x1b[33ma\x1b[0m"), "{log:?}");
    for plain in [
        "NO_COLOR=1 git chapters log",
        "git -c color.ui=never chapters log",
        "git chapters show 1 --session a",
    ] {
        let text = at_terminal(plain);
        assert!(text.starts_with("paged:") && !text.contains('\x1b'), "{text:?}");
    }
    assert!(!at_terminal("git --no-pager chapters log").contains("paged:"));
    assert!(at_terminal("GIT_PAGER=no-such-pager git chapters log").contains("1 chapter"));
    assert!(sandbox.ok(&["log"]).starts_with("● a "));
}

#[test]
fn a_file_filter_takes_any_path_to_the_file_wherever_the_agent_ran() {
    let sandbox = Sandbox::new();
    let (web, file) = (sandbox.project.join("web"), sandbox.project.join("web/app.js"));
    sandbox.write("web/app.js", "walrus");
    let write = json!({"file_path": file, "content": "walrus"});
    let log = Log::in_directory(Host::ClaudeCode, "s", web.to_str().unwrap());
    let log = log.prompt("Add a walrus").call("Write", write).result("ok", false);
    sandbox.archive("s.jsonl", log.reply("Done."));
    for path in ["app.js", "web", "web/app.js", "../web/app.js", file.to_str().unwrap()] {
        assert!(sandbox.ok(&["-C", "web", "log", "--file", path]).contains("● s "), "{path}");
        let hits = sandbox.ok(&["-C", "web", "search", "walrus", "--file", path]);
        assert!(hits.contains(".md:"), "{path}");
    }
    assert_eq!(sandbox.ok(&["log", "--file", "api/app.js"]), "No session matches.\n");
}
