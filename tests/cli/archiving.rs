//! From logs to chapters: nothing lost, nothing doubled, and nothing done in silence.

use std::fs;

use serde_json::json;

use crate::support::logs::{HOSTS, Host, Log, filler};
use crate::support::{Sandbox, chapter_paths, cited_paths, strings};

fn three_turns(host: Host) -> Log {
    Log::new(host, "s1")
        .turn("Why does the retry loop spin?", "It never sleeps.")
        .prompt("Make it back off.")
        .call("Edit", json!({"file_path": "src/retry.rs", "new_string": format!("```\n{}````", filler("edit", 600))}))
        .result("", false)
        .shell("cargo test", &filler("test", 900))
        .reply("It backs off now.")
        .turn("Write the changelog entry.", "Written.")
}

#[test]
fn everything_said_is_committed_and_exported() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        let chapters = sandbox.archive("s1.jsonl", three_turns(host));
        let (objects, export) = (sandbox.objects(), sandbox.json(&["export", "s1"]));
        for said in [
            "Make it back off.",
            &format!("```\n{}````", filler("edit", 600)),
            &filler("test", 900),
            "Written.",
        ] {
            assert!(
                objects.contains(said) && strings(&export).contains(&said),
                "{host:?} lost {said}"
            );
        }
        let chapter = sandbox.read(&chapters[0]);
        let artifacts: Vec<_> =
            cited_paths(&chapter).into_iter().map(|path| sandbox.read(path)).collect();
        assert_eq!(artifacts.len(), 2, "the empty result makes no artifact");
        assert_eq!(artifacts[1], filler("test", 900));
        sandbox.assert_fsck_is_clean();
        assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? s1.jsonl\n");
    }
}

#[test]
fn a_second_run_writes_nothing_with_or_without_its_caches() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", three_turns(Host::ClaudeCode));
    let before = (sandbox.refs(), sandbox.store_git(&["count-objects", "-v"]));
    assert_eq!(
        sandbox.ok(&["archive", "s1.jsonl"]),
        "Nothing new in 1 session, so nothing was written.\n"
    );
    fs::remove_dir_all(sandbox.project.join(".git/chapters/cache")).unwrap();
    sandbox.ok(&["archive", "s1.jsonl"]);
    assert!(
        sandbox
            .archive(
                "older.jsonl",
                Log::new(Host::ClaudeCode, "s1")
                    .turn("Why does the retry loop spin?", "It never sleeps.")
            )
            .is_empty()
    );
    assert_eq!((sandbox.refs(), sandbox.store_git(&["count-objects", "-v"])), before);
}

#[test]
fn a_log_archived_as_it_grows_loses_and_doubles_nothing() {
    for (host, keeps_caches) in HOSTS.into_iter().flat_map(|host| [(host, true), (host, false)]) {
        let (log, whole, growing) = (three_turns(host).to_string(), Sandbox::new(), Sandbox::new());
        whole.archive("s1.jsonl", &log);
        let line_ends = log.match_indices('\n').map(|(at, _)| at + 1);
        for end in line_ends.flat_map(|end| [end, (end + 20).min(log.len())]) {
            growing.ok(&["archive", "--unfinished", growing.write("s1.jsonl", &log[..end])]);
            if !keeps_caches {
                fs::remove_dir_all(growing.project.join(".git/chapters/cache")).unwrap();
            }
        }
        assert_eq!(growing.json(&["export", "s1"]), whole.json(&["export", "s1"]), "{host:?}");
        assert_eq!(growing.refs().lines().count(), 1);
    }
}

#[test]
fn the_same_log_gives_the_same_blobs_on_every_machine() {
    let [here, there] = [Sandbox::new(), Sandbox::without_git()].map(|sandbox| {
        sandbox.json(&["archive", sandbox.write("s1.jsonl", three_turns(Host::Dsh).to_string())])
    });
    assert_eq!(here, there);
}

#[test]
fn an_open_turn_is_left_and_said_to_be() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "s1.jsonl",
        three_turns(Host::Dsh)
            .prompt("Now tag the release.")
            .shell("git tag v1", "tagged")
            .to_string(),
    );
    sandbox.run(&["archive", "s1.jsonl"]).exits(0).says("left 3 entries");
    assert!(!sandbox.objects().contains("git tag v1"));
    assert_eq!(sandbox.json(&["status"])["unarchived"][0]["entries"], 3);
    sandbox.ok(&["archive", "s1.jsonl", "--unfinished"]);
    assert!(sandbox.objects().contains("git tag v1"));
}

#[test]
fn a_changed_log_is_reported_and_both_versions_are_kept() {
    let (sandbox, log) = (Sandbox::new(), three_turns(Host::Codex).to_string());
    sandbox.configure("chapterTokenTarget = 60");
    sandbox.archive("s1.jsonl", &log);
    sandbox.write("s1.jsonl", log.replace("Written.", "Wrotten."));
    sandbox.run(&["archive", "s1.jsonl"]).exits(0).says("both versions are kept");
    assert_eq!(sandbox.refs().lines().count(), 2);
    assert_eq!(
        sandbox.objects().matches("\nMake it back off.\n").count(),
        1,
        "the shared chapters are stored once"
    );
    assert!(
        sandbox.ok(&["export", "s1"]).contains("Wrotten."),
        "the line that matches the log is taken"
    );
    assert!(sandbox.archive("s1.jsonl", &log).is_empty(), "a stored version writes nothing");

    fs::remove_file(sandbox.project.join("s1.jsonl")).unwrap();
    sandbox.run(&["export", "s1@none"]).exits(2).says("has no branch \"none\"");
    let choices = sandbox.run(&["export", "s1"]).exits(2).says("has diverged").stderr;
    let lines = choices.split_whitespace().filter(|word| word.starts_with("s1@"));
    assert_eq!(lines.filter(|line| sandbox.ok(&["export", line]).contains("Written.")).count(), 1);
}

#[test]
fn turning_redaction_on_or_off_is_no_change_to_a_log() {
    let (sandbox, key) =
        (Sandbox::new(), ["ghp_", "u8Kq2mZx7Lr4Tn9Wb3Yc6Vd1Fs5Hj0Ga2PeX"].concat());
    let log = Log::new(Host::Dsh, "s1").turn(&format!("Deploy with {key} please"), "Deployed.");
    sandbox.archive("s1.jsonl", &log);
    assert!(
        !sandbox.objects().contains(&key)
            && sandbox.ok(&["export", "s1", "--reveal"]).contains(&key)
    );
    sandbox.configure("redactSecrets = false");
    assert!(sandbox.archive("moved.jsonl", &log).is_empty());
}

#[test]
fn a_file_that_is_no_log_is_named_and_changes_nothing() {
    let sandbox = Sandbox::new();
    for (name, content, cause) in [
        ("a.jsonl", &b""[..], "empty"),
        ("b.jsonl", b"\x89PNG\0\0\x01", "binary"),
        ("c.json", br#"{"name": 1}"#, "not a conversation log"),
    ] {
        let run = sandbox
            .run(&["--json", "archive", sandbox.write(name, content)])
            .exits(1)
            .says(name)
            .says(cause);
        assert_eq!(run.json()["error"]["kind"], "input");
    }
    assert!(
        !sandbox.project.join(".dsh-chapters").exists()
            && !sandbox.project.join(".git/chapters").exists()
    );

    sandbox.write("good.jsonl", three_turns(Host::Dsh).to_string());
    let run = sandbox
        .run(&["--json", "archive", "a.jsonl", "good.jsonl", "c.json"])
        .exits(1)
        .says("2 logs could not be archived");
    assert_eq!(chapter_paths(&run.json()).len(), 1);
}

#[test]
fn an_unknown_record_is_counted_and_kept() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::Codex, "s1")
        .prompt("Say it.")
        .record("response_item", json!({"type": "hologram", "words": "from the future"}))
        .reply("Said.");
    sandbox
        .run(&["archive", sandbox.write("s1.jsonl", log.to_string())])
        .exits(0)
        .says("did not understand 1 record");
    assert!(sandbox.objects().contains("from the future"));
}

#[test]
fn a_huge_message_is_archived_whole_with_a_warning() {
    let (sandbox, huge) = (Sandbox::new(), filler("pasted", 78_000));
    sandbox.write(
        "s1.jsonl",
        Log::new(Host::ClaudeCode, "s1").turn(&huge, "That is a lot.").to_string(),
    );
    let run = sandbox.run(&["--json", "archive", "s1.jsonl"]).exits(0).says("archived whole");
    assert!(sandbox.read(&chapter_paths(&run.json())[0]).contains(&huge));
}

#[test]
fn a_turn_with_no_content_makes_no_chapter() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::Dsh, "s1")
        .record("turn/start", json!({}))
        .record("turn/end", json!({"reason": {"kind": "aborted"}}));
    assert!(sandbox.archive("s1.jsonl", log).is_empty());
    sandbox.run(&["continue", "s1.jsonl"]).exits(1).says("has no chapters");
}

#[test]
fn text_stays_in_the_chapter_when_its_artifact_cannot_be_written() {
    let (sandbox, log) = (Sandbox::new(), Log::new(Host::Dsh, "s1").turn("Hello there.", "Hello."));
    let first = sandbox.archive("s1.jsonl", &log).remove(0);
    sandbox.write(
        &format!("{}/artifacts", first.split("/chapters/").next().unwrap()),
        "a file where the folder should be",
    );
    sandbox.write(
        "s1.jsonl",
        log.prompt("Build it.").shell("make", &filler("make", 900)).reply("Built.").to_string(),
    );
    let run = sandbox.run(&["--json", "archive", "s1.jsonl"]).exits(0).says("stays in the chapter");
    assert!(sandbox.read(&chapter_paths(&run.json())[0]).contains(&filler("make", 900)));
}

#[test]
fn chosen_ranges_are_obeyed_or_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("s1.jsonl", three_turns(Host::Dsh).prompt("Still open.").to_string());
    let turns = sandbox.json(&["segment", "s1.jsonl"]);
    let bounds: Vec<_> = turns["turns"]
        .as_array()
        .unwrap()
        .iter()
        .map(|turn| json!([turn["from"], turn["to"], turn["finished"]]))
        .collect();
    assert_eq!(json!(bounds), json!([[1, 2, true], [3, 8, true], [9, 10, true], [11, 11, false]]));

    let archive = |ranges: &[(usize, usize)]| {
        let ranges: Vec<_> = ranges.iter().map(|(from, to)| json!({"from": from, "to": to, "title": format!("Part\n{from}"), "summary": "Chosen"})).collect();
        sandbox.run(&[
            "archive",
            "s1.jsonl",
            "--chapters",
            sandbox.write("ranges.json", json!(ranges).to_string()),
        ])
    };
    for (ranges, fault) in [
        (&[][..], "empty"),
        (&[(2, 1)], "inverted"),
        (&[(1, 4), (4, 10)], "overlaps"),
        (&[(1, 2), (5, 10)], "gap"),
        (&[(1, 11)], "past the last finished turn"),
    ] {
        archive(ranges).exits(2).says(fault);
    }
    assert_eq!(sandbox.refs(), "");
    archive(&[(1, 8), (9, 10)]).exits(0);
    assert_eq!(sandbox.store_git(&["log", "--all", "--format=%s"]), "Part 9\nPart 1\n");
}

#[test]
fn all_finds_the_logs_of_this_project_only() {
    let sandbox = Sandbox::new();
    let here = sandbox.project.to_str().unwrap();
    for (id, directory) in [("ours", here), ("theirs", &format!("{here}-other"))] {
        let log = Log::in_directory(Host::Codex, id, directory).turn("Where are we?", "Here.");
        sandbox.write(
            &format!("../home/.codex/sessions/2026/03/14/rollout-2026-03-14T09-00-00-{id}.jsonl"),
            log.to_string(),
        );
    }
    let archived = sandbox.json(&["archive", "--all"]);
    assert_eq!(
        archived["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|session| &session["id"])
            .collect::<Vec<_>>(),
        ["ours"]
    );
    sandbox
        .run(&["continue"])
        .exits(0)
        .says("Using codex session ours, the latest in this worktree.");
}

#[cfg(unix)]
#[test]
fn the_post_archive_hook_hears_of_new_chapters_and_cannot_undo_them() {
    use std::os::unix::fs::PermissionsExt;
    let sandbox = Sandbox::new();
    sandbox.git(&["config", "core.hooksPath", "githooks"]);
    let hook =
        sandbox.write("githooks/post-archive", "#!/bin/sh\ncat >> heard\necho no luck\nexit 7\n");
    fs::set_permissions(sandbox.project.join(hook), fs::Permissions::from_mode(0o755)).unwrap();
    sandbox.write("s1.jsonl", three_turns(Host::Dsh).to_string());
    let archived = sandbox
        .run(&["--json", "archive", "s1.jsonl"])
        .exits(0)
        .says("post-archive hook failed")
        .says("no luck")
        .json();
    sandbox.ok(&["archive", "s1.jsonl"]);
    let fields = ["commit", "blob", "path"]
        .map(|field| archived["sessions"][0]["chapters"][0][field].as_str().unwrap());
    assert_eq!(sandbox.read("heard"), fields.join(" ") + "\n");
}
