//! The turns that wait for their chapter.

use super::*;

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
fn a_file_filter_finds_waiting_turns_as_it_does_chapters() {
    let sandbox = Sandbox::new();
    let web = sandbox.project.join("web");
    let write = json!({"file_path": web.join("app.js"), "content": "walrus"});
    sandbox.write("web/app.js", "walrus");
    let log = log_in(&web, "s").prompt("Add a walrus").call("Write", write).result("ok", false);
    after_turn(&sandbox, &file_under(&sandbox, &web, "s", log.reply("Done.")));
    for command in [&["log"][..], &["log", "--everywhere"]] {
        sandbox.run(&[command, &["--file", "web/app.js"]].concat()).says("in no chapter yet");
    }
}
