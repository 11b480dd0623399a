//! Forgetting a session, and taking one value out after the fact.

use std::fs;

use serde_json::json;

use crate::support::logs::{Host, Log, filler};
use crate::support::remotes::Remote;
use crate::support::{Sandbox, cited_paths};

/// It is in every kind of place, but too far into any title to be in a file's name.
const WORD: &str = "zanzibar";

fn doomed() -> Log {
    let plan = format!("# A plan that is all about the route to {WORD}\n\n1. Pack.");
    Log::new(Host::ClaudeCode, "doomed")
        .prompt(&format!(
            "Work out the quickest way of getting to {WORD}\nADD RULE: think of {WORD}"
        ))
        .shell("cat route", &filler(WORD, 900))
        .shell("cat shared", &filler("shared", 900))
        .shell("env", &format!("DB_PASSWORD={WORD}77"))
        .call("ExitPlanMode", json!({"plan": plan}))
        .result("User has approved your plan.", false)
        .reply(&format!("The boat goes to {WORD}."))
}

/// `doomed`, and a child that continues it.
fn family(machine: &Sandbox) -> Vec<String> {
    let paths = machine.archive("doomed.jsonl", doomed());
    let notice = machine.ok(&["continue", "doomed", "--note", &format!("Next: {WORD}")]);
    let child = Log::new(Host::Codex, "child").turn(&notice, "Read.").prompt("Now the hotel");
    machine
        .archive("child.jsonl", child.shell("cat shared", &filler("shared", 900)).reply("Booked."));
    paths
}

#[track_caller]
fn assert_sound(machine: &Sandbox) {
    machine.assert_fsck_is_clean();
    let status = machine.json(&["status"]);
    assert_eq!([&status["modified"], &status["missing"], &status["diverged"]], [&json!([]); 3]);
}

#[test]
fn a_forgotten_session_leaves_no_bytes_and_its_child_works_on() {
    let machine = Sandbox::new();
    let paths = family(&machine);
    machine.ok(&["fork", "child", "--note", "The child's own note"]);
    machine.git(&["commit", "-q", "--allow-empty", "-m", "Begin"]);
    machine.git(&["worktree", "add", "-q", "../second"]);
    machine.ok(&["-C", "../second", "search", WORD]);
    machine.write(&paths[0], machine.read(&paths[0]) + "an edit");
    machine.ok(&["restore"]);

    let before = machine.refs();
    assert!(machine.ok(&["forget", "doomed"]).contains("dry run"));
    assert_eq!(machine.refs(), before);
    let report = machine.json(&["forget", "doomed", "--yes"]);
    assert_eq!(report["descendants"], json!(["child"]));
    let renamed = machine.json(&["show", &paths[0]])["path"].as_str().unwrap().to_owned();
    assert!(
        renamed.contains("/001-xxxxxxxxxxxxxxxxxxxxx") && !machine.holds("work-out-the"),
        "{renamed}"
    );
    assert!(!machine.holds(WORD) && !machine.read(&format!("../second/{renamed}")).contains(WORD));
    assert!(!machine.project.join("../second").join(&paths[0]).exists());
    assert_eq!(machine.json(&["search", WORD])["hits"], json!([]));
    assert!(machine.holds("The child's own note"));
    assert_sound(&machine);

    let notice = machine.ok(&["continue", "child"]);
    assert!(notice.contains("1. [Forgotten]("), "{notice}");
    assert!(cited_paths(&notice).iter().all(|path| machine.project.join(path).is_file()));
    assert!(machine.read(&renamed).contains("removed on request"));
    assert!(machine.ok(&["export", "child"]).contains("shared line 100"));
    machine.run(&["continue", "doomed"]).exits(1).says("was forgotten");
    assert!(machine.ok(&["forget", "doomed", "--yes"]).contains("Already forgotten"));
}

fn seed() -> Log {
    Log::new(Host::Dsh, "seed").turn(&format!("Tell me all that is known of {WORD}"), "No.")
}

/// A fork of `seed` that says how much of it is a copy.
fn marked_fork() -> Log {
    seed().turn("The marked fork's own", "Yes.").with_header(|header| {
        header["id"] = "marked".into();
        header["parentSession"] = "seed".into();
        header["seedLength"] = (seed().to_string().lines().count() - 1).into();
    })
}

#[test]
fn a_session_that_was_forgotten_unarchived_does_not_come_in_with_its_fork() {
    let machine = Sandbox::new();
    machine.ok(&["forget", machine.write("seed.jsonl", seed().to_string()), "--yes"]);
    machine.archive("fork.jsonl", marked_fork());
    assert!(!machine.holds(WORD) && machine.holds("marked fork's own"));
}

#[test]
fn no_log_brings_a_forgotten_session_back() {
    let machine = Sandbox::new();
    machine.archive("doomed.jsonl", doomed());
    machine.archive("seed.jsonl", seed());
    for id in ["doomed", "seed"] {
        machine.ok(&["forget", id, "--yes"]);
    }
    assert_eq!(machine.archive("doomed.jsonl", doomed().turn(WORD, "More.")), [""; 0]);

    for (name, fork) in [
        ("a.jsonl", doomed().forked_as("fork").turn("The fork's own", "Yes.")),
        ("b.jsonl", marked_fork()),
    ] {
        assert_eq!(machine.archive(name, &fork).len(), 1);
        fs::remove_dir_all(machine.project.join(".git/chapters/cache")).unwrap();
        assert_eq!(machine.archive(name, &fork), [""; 0]);
    }
    assert!(
        !machine.holds(WORD)
            && machine.holds("The fork's own")
            && machine.holds("marked fork's own")
    );
}

#[test]
fn a_subagent_goes_with_its_session() {
    let machine = Sandbox::new();
    machine.archive("a.jsonl", Log::new(Host::Dsh, "top").turn("Delegate", "Done."));
    let subagent = |id: &str| {
        Log::new(Host::Dsh, id)
            .turn(&format!("Look for every road that leads to {WORD}"), "None.")
            .with_header(|header| {
                header["parentSession"] = "top".into();
                header["origin"] = "subagent".into();
            })
    };
    machine.archive("b.jsonl", subagent("early"));
    assert_eq!(machine.json(&["forget", "top", "--yes"])["sessions"], json!(["top", "early"]));
    machine.archive("c.jsonl", subagent("late"));
    assert!(!machine.holds(WORD));
}

#[test]
fn folded_notices_lose_the_titles_too() {
    let machine = Sandbox::new();
    machine.configure("chapterTokenTarget = 500\n");
    let turn = |log: Log, n| {
        log.turn(&format!("Step {n} of the journey for us: {WORD}"), &filler(&format!("r{n}"), 500))
    };
    machine.archive("a.jsonl", (0..30).fold(Log::new(Host::Dsh, "doomed"), turn));
    let notice = machine.ok(&["continue", "doomed"]);
    machine.archive(
        "b.jsonl",
        Log::new(Host::Dsh, "child").turn(&notice, "Read.").turn("Go on", "Gone."),
    );
    for (command, window) in [("continue", "3000"), ("checkpoint", "2800")] {
        machine.configure(&format!("chapterTokenTarget = 500\nfoldOldChapters = true\nwindow = {window}\nsystemPromptTokens = 0\n"));
        assert!(machine.ok(&[command, "child"]).contains("/volumes/"));
    }
    machine.ok(&["forget", "doomed", "--yes"]);
    assert!(!machine.holds(WORD));
    assert_sound(&machine);
}

#[test]
fn the_remote_and_other_clones_follow_and_keep_their_own_work() {
    let remote = Remote::at_path();
    let (a, b, late) = (remote.machine(), remote.machine(), remote.machine());
    family(&a);
    for machine in [&a, &b, &late] {
        machine.ok(&["sync"]);
    }
    let notice = b.ok(&["fork", "doomed", "--note", "An unpushed note"]);
    b.archive(
        "b.jsonl",
        Log::new(Host::Dsh, "own").turn(&notice, "Read.").turn("Unpushed work", "Done."),
    );
    b.archive("doomed.jsonl", doomed().turn("An unpushed turn", "Done."));

    a.ok(&["forget", "doomed", "--yes"]);
    a.ok(&["pull"]);
    assert!(!a.holds(WORD));
    a.ok(&["push"]);
    assert!(!remote.objects_after_gc().contains(WORD));
    b.run(&["push"]).exits(0).says("apart from 1 chapter");
    let fresh = remote.machine();
    for machine in [&late, &a, &b, &fresh] {
        machine.ok(&["sync"]);
        assert!(!machine.holds(WORD));
        assert!(
            ["An unpushed note", "Unpushed work", "An unpushed turn"]
                .iter()
                .all(|own| machine.holds(own))
        );
        assert_eq!(machine.shared_refs(), b.shared_refs());
        assert_sound(machine);
    }
    assert!(!remote.objects().contains(WORD));
}

#[test]
fn old_history_that_reaches_the_remote_again_is_removed_again() {
    let remote = Remote::at_path();
    let (a, stale) = (remote.machine(), remote.machine());
    family(&a);
    for machine in [&a, &stale] {
        machine.ok(&["sync"]);
    }
    let project = remote.ref_names()[0].split('/').take(4).collect::<Vec<_>>().join("/");
    a.ok(&["forget", "doomed", "--yes"]);
    a.ok(&["sync"]);
    let refs = remote.server.git(&["for-each-ref"]);
    stale.store_git(&["push", "-q", &remote.url, &format!("+refs/chapters/*:{project}/*")]);
    a.ok(&["sync"]);
    assert!(!a.holds(WORD));
    assert_eq!(remote.server.git(&["for-each-ref"]), refs);
}

#[test]
fn an_interrupted_removal_is_finished_by_running_it_again() {
    let machine = Sandbox::new();
    family(&machine);
    let failing_git = machine.write_script("../broken/git", "exit 1");
    let mut command = machine.command(crate::support::PROGRAM);
    command.args(["forget", "doomed", "--yes"]).env("PATH", failing_git.trim_end_matches("/git"));
    crate::support::Run::of(&mut command, "").exits(1).says("still in the store's packs");
    assert_sound(&machine);
    assert!(machine.holds(WORD));
    machine.ok(&["forget", "doomed", "--yes"]);
    assert!(!machine.holds(WORD));
}

#[test]
fn one_value_is_taken_out_everywhere_and_stays_out() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    let paths = family(&a);
    a.ok(&["rules", "add", &format!("Never mention {WORD}")]);
    for machine in [&a, &b] {
        machine.ok(&["sync"]);
    }
    assert!(a.ok(&["redact", WORD]).contains("dry run") && a.holds(WORD));
    let report = a.run_with_input(&["redact", "-", "--yes"], &format!("{WORD}\n")).exits(0);
    assert!(!report.stdout.contains(WORD) && !a.holds(WORD));
    assert!(a.read(&paths[0]).contains("getting to [REDACTED:removed-"));

    assert_eq!(a.archive("doomed.jsonl", doomed()), [""; 0]);
    assert_eq!(a.archive("doomed.jsonl", doomed().turn(&format!("{WORD} again"), "Yes.")).len(), 1);
    let fresh = remote.machine();
    for machine in [&a, &b, &fresh] {
        machine.ok(&["sync"]);
        assert!(!machine.holds(WORD));
        assert_eq!(machine.shared_refs(), a.shared_refs());
        assert_sound(machine);
    }
    assert!(!remote.objects_after_gc().contains(WORD));
}

#[test]
fn removals_made_at_once_on_two_machines_both_hold() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    let key = format!("ghp_{}", "Zx81".repeat(9));
    let prompt = format!("Here are all of the words that I know: apricot, blueberry\nand {key}");
    let path = a.archive("a.jsonl", Log::new(Host::Dsh, "one").turn(&prompt, "Noted.")).remove(0);
    for (machine, value) in [(&a, "apricot"), (&b, "blueberry\nand")] {
        machine.ok(&["sync"]);
        machine.ok(&["redact", value, "--yes"]);
    }
    for machine in [&a, &b, &a] {
        machine.ok(&["sync"]);
    }
    assert_eq!((a.shared_refs(), a.read(&path)), (b.shared_refs(), b.read(&path)));
    assert!(!b.holds("apricot") && !a.holds("blueberry"));
    assert!(a.ok(&["export", "one", "--reveal"]).contains(&key));
    assert_sound(&a);
}

#[test]
fn a_value_leaves_a_name_but_not_the_structure() {
    let machine = Sandbox::new();
    machine.archive("a.jsonl", Log::new(Host::Dsh, "one").turn("Use tangerine here", "Noted."));
    machine.run(&["redact", "abc", "--yes"]).exits(2);
    machine.run(&["redact", "Assistant", "--yes"]).exits(2).says("part of the structure");
    assert!(machine.ok(&["redact", "tangerine", "--yes"]).contains("Renamed 1 file"));
    assert!(!machine.holds("tangerine"));
    assert_sound(&machine);
}

#[test]
fn a_value_of_which_a_part_was_caught_is_not_missed_in_silence() {
    let (machine, url) =
        (Sandbox::new(), ["postgres://app:Maple", "2040k@db.example/shop"].concat());
    machine.archive("a.jsonl", Log::new(Host::Dsh, "one").turn(&format!("Use {url}"), "Noted."));
    machine.run(&["redact", &url, "--yes"]).says("one at a time");
}

#[test]
fn a_value_goes_however_a_title_spelt_it() {
    for value in ["tangerine", "tange**rine"] {
        let machine = Sandbox::new();
        let log = Log::new(Host::Dsh, "one").turn(&format!("{value} opens the staging box"), "Ok.");
        machine.archive("one.jsonl", log);
        machine.ok(&["continue", "one"]);
        assert!(machine.holds("Tangerine opens"));
        machine.ok(&["redact", value, "--yes"]);
        assert!(!machine.holds("angerine"), "{value}");
    }
}
