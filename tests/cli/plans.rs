//! Plans keep their verdicts along a path, and never reach a fork.

use serde_json::json;

use crate::support::logs::{Host, Log};
use crate::support::{Sandbox, cited_paths};

const APPROVED: &str = "Plan approved. Go ahead.";
const REJECTED: &str = "The user chose to keep planning; their feedback: add a rollback";

fn proposing(log: Log, title: &str) -> Log {
    log.record("plan/mode", json!({"active": true}))
        .prompt("Plan the migration")
        .call("exit_plan_mode", json!({"plan": format!("# {title}\n\n1. Do it.")}))
}

fn approved(log: Log, title: &str) -> Log {
    proposing(log, title)
        .result(APPROVED, false)
        .record("plan/mode", json!({"active": false}))
        .reply("Starting.")
}

#[test]
fn the_approved_plan_is_active_and_the_others_are_history() {
    let sandbox = Sandbox::new();
    let log = proposing(Log::new(Host::Dsh, "s1"), "First try")
        .result(REJECTED, true)
        .reply("I will revise it.");
    let log = proposing(
        approved(log, "With rollback").turn("Is it done yet?", "Nearly."),
        "Second thoughts",
    );
    let handed_off = sandbox.json(&["continue", sandbox.write("s1.jsonl", log.to_string())]);
    let notice = handed_off["notice"].as_str().unwrap();
    insta::assert_snapshot!(
        &notice[notice.find("## Active plan").unwrap()..notice.find("This session").unwrap()]
    );
    assert_eq!(sandbox.read(cited_paths(notice)[0]), "# With rollback\n\n1. Do it.");
    assert_eq!(handed_off["planning"], true);
}

#[test]
fn a_verdict_in_a_later_chapter_is_found() {
    let (sandbox, log) = (Sandbox::new(), proposing(Log::new(Host::Dsh, "s1"), "Migrate"));
    let pending =
        sandbox.ok(&["continue", "--unfinished", sandbox.write("s1.jsonl", log.to_string())]);
    assert!(
        pending.contains("\"Migrate\" — PENDING (ch. 1") && pending.contains("do not implement it"),
        "{pending}"
    );
    sandbox.archive("s1.jsonl", log.result(APPROVED, false).reply("Starting."));
    let plans = sandbox.json(&["plans", "s1"]);
    assert_eq!(
        (&plans["plans"][0]["verdict"], &plans["plans"][0]["active"]),
        (&json!("APPROVED"), &json!(true))
    );
}

#[test]
fn a_fork_or_no_plan_retires_the_plans_so_far() {
    for how in [&["fork", "s1"][..], &["continue", "s1", "--no-plan"]] {
        let sandbox = Sandbox::new();
        sandbox.archive(
            "s1.jsonl",
            approved(Log::new(Host::Dsh, "s1"), "Migrate")
                .record("plan/mode", json!({"active": true})),
        );
        let handed_off = sandbox.json(how);
        let notice = handed_off["notice"].as_str().unwrap();
        assert!(
            !notice.contains("PLAN")
                && !notice.contains("plans")
                && !notice.contains("/plan-")
                && handed_off["planning"] == false,
            "{notice}"
        );

        sandbox.archive("s2.jsonl", Log::new(Host::Codex, "s2").turn(notice, "Ready."));
        let descendant = sandbox.ok(&["continue", "s2"]);
        assert!(
            !descendant.contains("## Active plan")
                && descendant.contains("not orders.\n- \"Migrate\" — APPROVED"),
            "{descendant}"
        );
    }
}
