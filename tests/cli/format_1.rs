//! An archive as the first release wrote it. Every later version must open it whole, so the
//! fixture is never regenerated.

use std::path::Path;

use serde_json::{Map, Value};

use crate::support::logs::{Host, Log};
use crate::support::{Run, Sandbox, cited_paths};

const FIXTURE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/format-1");

fn opened() -> Sandbox {
    let sandbox = Sandbox::new();
    Run::of(
        sandbox.command("cp").arg("-R").arg(Path::new(FIXTURE).join("store")).arg(".git/chapters"),
        "",
    )
    .exits(0);
    sandbox
}

#[test]
fn every_session_has_its_chapters_and_every_word() {
    let sandbox = opened();
    sandbox.ok(&["verify"]);
    sandbox.assert_fsck_is_clean();
    let sessions: Map<String, Value> =
        serde_json::from_str(include_str!("../fixtures/format-1/sessions.json")).unwrap();
    assert_eq!(sessions.len(), 9);
    for (name, expected) in sessions {
        let listed = sandbox.json(&["show", &name]);
        let paths =
            listed["chapters"].as_array().unwrap().iter().map(|chapter| chapter["path"].clone());
        assert_eq!(Value::from_iter(paths), expected["chapters"], "{name}");
        assert_eq!(
            sandbox.json(&["export", &name, "--reveal"])["messages"],
            expected["messages"],
            "{name}"
        );
    }
}

#[test]
fn its_rules_plans_pins_and_removals_still_hold_and_it_can_grow() {
    let sandbox = opened();
    let notice = sandbox.ok(&["continue", "child"]);
    for words in [
        "- Never drop a payment event.",
        "- Keep the CLI stable.",
        "park failed webhooks\" — APPROVED",
        "retries\" — REJECTED",
        "> Does this chart look right?",
        "> We can never drop a payment event.",
        "Wrote `src/backoff.rs`",
    ] {
        assert!(notice.contains(words), "{words} is not in:\n{notice}");
    }
    assert!(cited_paths(&notice).iter().all(|path| sandbox.project.join(path).is_file()));
    assert!(sandbox.ok(&["search", "pinned build log"]).contains("pinned/artifacts/"));
    assert!(
        sandbox
            .archive(
                "regretted.json",
                r#"[{"role": "user", "content": "Again"}, {"role": "assistant", "content": "Yes"}]"#
            )
            .is_empty()
    );

    let grown =
        sandbox.archive("next.jsonl", Log::new(Host::Codex, "next").turn(&notice, "Going on."));
    assert!(grown[0].contains("/chapters/005-"));
    sandbox.ok(&["verify"]);
}

#[test]
fn only_a_command_that_adds_something_upgrades_it() {
    let sandbox = opened();
    let format = || sandbox.read(".git/chapters/chapters-format");
    for command in ["log", "status", "verify", "search webhook", "show child", "browse", "restore"]
    {
        sandbox.ok(&Vec::from_iter(command.split(' ')));
        assert_eq!(format(), "1\n", "{command}");
    }
    sandbox.archive("new.jsonl", Log::new(Host::Codex, "new").turn("Hello.", "Hello."));
    assert_eq!(format(), "2\n");
}

#[test]
fn it_syncs_both_ways_and_its_commits_keep_their_ids() {
    let (old, new) = (opened(), Sandbox::new());
    let shared = |sandbox: &Sandbox| sandbox.store_git(&["for-each-ref", "refs/chapters/"]);
    new.ok(&["link", &old.link_new_remote(), "--project", "shared"]);
    let before = shared(&old);
    new.archive("new.jsonl", Log::new(Host::Codex, "new").turn("Hello.", "From format 2."));
    for sandbox in [&new, &old, &new] {
        sandbox.ok(&["sync"]);
        sandbox.ok(&["verify"]);
    }
    assert_eq!(shared(&old), shared(&new));
    assert!(before.lines().all(|line| shared(&new).contains(line)), "{before}");
    assert!(old.ok(&["export", "new"]).contains("From format 2."));
}
