//! What stays on one machine: private sessions, repeated secrets, and what a teammate removed.

use serde_json::json;

use crate::support::logs::{Host, Log, filler};
use crate::support::remotes::Remote;
use crate::support::{Sandbox, cited_paths};

fn teammate(remote: &Remote) -> Sandbox {
    let machine = remote.machine();
    machine.git(&["config", "user.name", "Other User"]);
    machine
}

#[track_caller]
fn assert_sound(machine: &Sandbox) {
    machine.assert_fsck_is_clean();
    machine.ok(&["verify"]);
    let status = machine.json(&["status"]);
    assert_eq!([&status["modified"], &status["missing"], &status["diverged"]], [&json!([]); 3]);
}

#[test]
fn a_private_session_stays_with_its_subagents_and_descendants() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    machine.archive("open.jsonl", Log::new(Host::Dsh, "open").turn("Feed the geese", "Fed."));
    machine.archive("top.jsonl", Log::new(Host::Dsh, "top").turn("Feed the okapi", "Fed."));
    machine.ok(&["private", "top"]);
    let subagent =
        Log::new(Host::Dsh, "helper").turn("Find the okapi", "No.").with_header(|header| {
            header["parentSession"] = "top".into();
            header["origin"] = "subagent".into();
        });
    machine.archive("helper.jsonl", subagent);
    let notice = machine.ok(&["continue", "top", "--note", "Mind the okapi"]);
    machine.archive(
        "child.jsonl",
        Log::new(Host::Dsh, "child").turn(&notice, "Read.").turn("Go on", "Yes."),
    );

    let preview = machine.json(&["push", "--dry-run"]);
    assert_eq!(
        preview["wouldPush"],
        json!({"sessions": 1, "notices": 0, "rules": 0, "removals": 0})
    );
    assert_eq!(preview["sessions"][0]["id"], "open");
    assert_eq!(preview["private"], json!(["child", "helper", "top"]));
    assert!(machine.ok(&["push", "--dry-run"]).contains("001-feed-the-geese-"));
    assert_eq!(remote.objects(), "");

    machine.run(&["push", "helper"]).exits(2).says("is private");
    assert!(machine.ok(&["push", "child"]).contains("Kept back 1 session"));
    assert_eq!(machine.json(&["sync"])["private"], preview["private"]);
    assert!(remote.objects().contains("geese") && !remote.objects().contains("okapi"));
    assert!(machine.ok(&["status"]).contains("Nothing waits"));
    assert!(machine.ok(&["push", "--dry-run"]).starts_with("Would push nothing"));

    machine.ok(&["private", "top", "--off"]);
    assert_eq!(machine.json(&["push"])["pushed"]["sessions"], 3);
}

#[test]
fn a_fork_does_not_take_a_private_sessions_unarchived_turns_along() {
    for is_partly_pushed in [false, true] {
        let remote = Remote::at_path();
        let (machine, path) = (remote.machine(), "../home/.claude/projects/p/top.jsonl");
        let log = Log::new(Host::ClaudeCode, "top").turn("Feed the geese", "Fed.");
        if is_partly_pushed {
            machine.archive(path, &log);
            machine.ok(&["push"]);
        }
        let log = log.turn("Feed the okapi", "Fed.");
        machine.ok(&["private", machine.write(path, log.to_string())]);
        machine.archive("fork.jsonl", log.forked_as("fork").turn("Go on", "Yes."));
        assert!(machine.ok(&["push", "fork"]).contains("Kept back 1 session"));
        assert!(!remote.objects().contains("okapi"));
    }
}

#[test]
fn a_fork_of_a_private_fork_stays_though_it_hangs_under_a_shared_session() {
    let remote = Remote::at_path();
    let (machine, path) = (remote.machine(), "../home/.claude/projects/p/middle.jsonl");
    let log = Log::new(Host::ClaudeCode, "top").turn("Feed the geese", "Fed.");
    machine.archive("top.jsonl", &log);
    machine.ok(&["push"]);
    let log = log.forked_as("middle").turn("Feed the okapi", "Fed.");
    machine.ok(&["private", machine.write(path, log.to_string())]);
    machine.archive("fork.jsonl", log.forked_as("fork").turn("Go on", "Yes."));
    assert!(machine.ok(&["push", "fork"]).contains("Kept back 1 session"));
    assert!(!remote.objects().contains("okapi"));
}

#[test]
fn a_secret_leaves_earlier_chapters_and_their_names_before_a_push_and_is_revealed() {
    let remote = Remote::at_path();
    let (machine, other) = (remote.machine(), teammate(&remote));
    let value = ["Vq7Zk", "2xR9mTw4"].concat();
    let early = Log::new(Host::ClaudeCode, "early")
        .prompt(&format!("Try {value} on the box"))
        .shell("cat notes", &format!("{value}\n{}", filler("notes", 900)))
        .reply(&format!("{value} works."));
    let path = machine.archive("early.jsonl", &early).remove(0);
    let before = [&["export", "early", "--reveal"], &["show", &path, "--reveal"]];
    let original = before.map(|command| machine.ok(command));
    machine.ok(&["continue", "early"]);
    let late = Log::new(Host::Dsh, "late")
        .turn(&format!("Is it {value}?"), &format!("DB_PASSWORD={value}"));
    let late = machine.archive("late.jsonl", late).remove(0);
    assert!(!(machine.read(&late) + &late).to_lowercase().contains(&value.to_lowercase()));

    assert!(machine.ok(&["push", "--dry-run"]).contains("would first be taken out"));
    machine.ok(&["push"]);
    assert!(!remote.objects().to_lowercase().contains(&value.to_lowercase()[..8]));
    assert_eq!(before.map(|command| machine.ok(command)), original);
    assert_eq!(machine.archive("early.jsonl", &early), [""; 0]);
    other.ok(&["pull"]);
    assert_eq!(other.shared_refs(), machine.shared_refs());
    [&machine, &other].into_iter().for_each(assert_sound);

    machine.ok(&["redact", &value, "--yes"]);
    assert!(!machine.holds(&value[..8]));
}

#[test]
fn no_teammate_brings_a_redacted_value_back() {
    let remote = Remote::at_path();
    let (remover, owner) = (remote.machine(), teammate(&remote));
    let log = Log::new(Host::Dsh, "one").turn("The box takes tangerine", "Noted.");
    owner.archive("one.jsonl", &log);
    owner.ok(&["sync"]);
    remover.ok(&["sync"]);
    remover.ok(&["redact", "tangerine", "--yes"]);
    remover.ok(&["sync"]);

    let log = log.turn("Before the pull", "Used tangerine.");
    owner.archive("one.jsonl", &log);
    assert!(owner.ok(&["sync"]).contains("Test User <user@example.com> took a value out of one."));
    owner.archive("one.jsonl", log.turn("After the pull", "Used tangerine again."));
    owner.ok(&["sync"]);
    assert!(
        remote.objects().contains("After the pull")
            && !remote.objects_after_gc().contains("tangerine")
    );
    owner.ok(&["recover", "one"]);
    assert!(owner.ok(&["export", "one", "--reveal"]).contains("The box takes tangerine"));

    // This one never saw the value, so only the remover can know it.
    let stranger = teammate(&remote);
    stranger.archive("two.jsonl", Log::new(Host::Dsh, "two").turn("I use tangerine", "Fine."));
    for machine in [&stranger, &remover, &stranger] {
        machine.ok(&["sync"]);
    }
    assert!(!remover.holds("tangerine") && !remote.objects_after_gc().contains("tangerine"));
    assert!(!stranger.objects().contains("tangerine"));
}

#[test]
fn a_session_that_someone_else_forgot_goes_on_in_private_and_can_be_recovered() {
    let remote = Remote::at_path();
    let (owner, remover) = (remote.machine(), teammate(&remote));
    let key = format!("ghp_{}", "Zx81".repeat(9));
    let log = Log::new(Host::ClaudeCode, "mine")
        .prompt(&format!("Count the zebras with {key}"))
        .shell("cat herd", &filler("zebra", 900))
        .call("ExitPlanMode", json!({"plan": "# Zebra census\n\n1. Count."}))
        .result("User has approved your plan.", false)
        .reply("Twelve.");
    owner.archive("mine.jsonl", &log);
    let original = owner.ok(&["export", "mine", "--reveal"]);
    let notice = owner.ok(&["continue", "mine", "--note", "Next, the zebra foals"]);
    let child = Log::new(Host::Codex, "child").turn(&notice, "Read.");
    let child = child.turn("Look it up", &format!("It is in {}.", cited_paths(&notice)[0]));
    owner.archive("child.jsonl", &child);
    owner.ok(&["sync"]);
    remover.ok(&["sync"]);
    remover.ok(&["forget", "mine", "--yes"]);
    remover.ok(&["sync"]);

    let told = owner.ok(&["pull"]);
    assert!(
        told.contains("Other User <user@example.com> forgot mine.")
            && told.contains("recover mine"),
        "{told}"
    );
    assert!(owner.ok(&["status"]).contains("mine: by Other User"));
    assert!(!owner.objects().to_lowercase().contains("zebra"));
    let log = log.turn("Now the giraffes", "Three.");
    assert_eq!(owner.archive("mine.jsonl", &log).len(), 1);
    assert_eq!(owner.archive("child.jsonl", child.turn("The child goes on", "Yes.")).len(), 1);
    owner.ok(&["sync"]);
    assert!(owner.holds("giraffes") && !owner.objects().to_lowercase().contains("zebra"));
    assert_sound(&owner);

    owner.ok(&["recover", "mine"]);
    for _ in 0..2 {
        owner.ok(&["sync"]);
        let export = owner.ok(&["export", "mine", "--reveal"]);
        assert!(export.contains("giraffes") && export.contains(&key));
        assert_eq!(export.matches("zebra").count(), original.matches("zebra").count());
    }
    assert!(owner.holds("zebra foals"));
    assert_eq!(owner.archive("mine.jsonl", &log), [""; 0]);
    assert_sound(&owner);
    let shared = remote.objects_after_gc().to_lowercase();
    assert!(
        shared.contains("child goes on")
            && !shared.contains("zebra")
            && !shared.contains("giraffe")
    );
    owner.run(&["recover", "mine"]).exits(1).says("nothing that was removed");

    owner.ok(&["forget", "mine", "--yes"]);
    assert!(!owner.holds("zebra") && !owner.holds("giraffe"));
}

#[test]
fn a_secret_that_one_project_caught_leaves_no_other_on_that_machine() {
    let remote = Remote::at_path();
    let (mut machine, value) = (remote.machine(), ["Vq7Zk", "2xR9mTw4"].concat());
    machine.archive("a.jsonl", Log::new(Host::Dsh, "a").turn("Log in", &format!("Used {value}.")));
    let first = std::mem::replace(&mut machine.project, machine.root.join("second"));
    std::fs::create_dir(&machine.project).unwrap();
    machine.git(&["init", "-q"]);
    machine.archive(
        "b.jsonl",
        Log::new(Host::Dsh, "b").turn("Set up", &format!("DB_PASSWORD={value}")),
    );

    machine.project = first;
    machine.ok(&["push"]);
    assert!(remote.objects().contains("Used [REDACTED:") && !remote.objects().contains(&value));
}

#[test]
fn of_a_vault_without_fingerprints_only_what_is_still_a_secret_is_learned() {
    let remote = Remote::at_path();
    let (machine, value) = (remote.machine(), ["Vq7Zk", "2xR9mTw4"].concat());
    machine.configure("secretPatterns = ['PASS: (?<secret>\\w+)']\n");
    let named = format!("PASS: Utf8Decoder64 and DB_PASSWORD={value}");
    machine.archive("a.jsonl", Log::new(Host::Dsh, "a").turn("Run it", &named));
    machine.configure("");
    std::fs::remove_file(machine.project.join(".git/chapters/local/vault/known.jsonl")).unwrap();
    std::fs::remove_file(machine.home.join(".local/state/git-chapters/known-secrets.jsonl"))
        .unwrap();
    let bare = format!("Give {value} to Utf8Decoder64.");
    machine.archive("b.jsonl", Log::new(Host::Dsh, "b").turn("Go on", &bare));
    assert!(machine.objects().contains(&bare));

    machine.ok(&["push"]);
    assert!(remote.objects().contains("] to Utf8Decoder64.") && !remote.objects().contains(&value));
}
