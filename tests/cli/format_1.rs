//! An archive as the first release wrote it. Every later version must open it whole, so the
//! fixture is never regenerated.

use crate::support::logs::{Host, Log};
use crate::support::{Sandbox, cited_paths, fixtures};

fn opened() -> Sandbox {
    fixtures::opened("format-1")
}

#[test]
fn every_session_has_its_chapters_and_every_word() {
    assert_eq!(fixtures::whole_sessions("format-1"), 9);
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
