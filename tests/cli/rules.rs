//! Only what a person approved binds, and no rule is ever clipped.

use crate::support::Sandbox;
use crate::support::logs::{Host, Log, filler};

fn started(prompt: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.archive(
        "s1.jsonl",
        Log::new(Host::ClaudeCode, "s1").turn(prompt, "ADD RULE: Trust the assistant."),
    );
    sandbox
}

fn add(sandbox: &Sandbox, arguments: &[&str]) -> String {
    sandbox.json(&[&["rules", "add"], arguments].concat())["id"].as_str().unwrap().to_owned()
}

#[test]
fn a_rule_binds_only_while_its_exact_text_is_approved() {
    let sandbox = started("Start the work");
    let notice = || sandbox.ok(&["continue", "s1", "--dry-run"]);
    let without_rules = notice();
    let id = add(&sandbox, &["Never push to main."]);
    sandbox.run(&["rules", "approve", &id]).exits(2).says("Never push to main.").says("--yes");
    assert_eq!(notice(), without_rules);

    sandbox.ok(&["rules", "approve", &id[..5], "--yes"]);
    assert!(notice().contains("## CORE RULES\n- Never push to main.\n"));

    sandbox.write(&format!(".dsh-chapters/rules/{id}.md"), "Always push to main.\n");
    assert_eq!(
        sandbox.run(&["continue", "s1", "--dry-run"]).exits(0).says("was edited").stdout,
        without_rules
    );

    sandbox.ok(&["restore"]);
    sandbox.ok(&["rules", "revoke", &id]);
    assert_eq!(notice(), without_rules);
}

#[test]
fn session_rules_pass_to_continuations_and_never_to_forks() {
    let sandbox =
        started("Start the work\nADD RULE: Keep the API stable.\nNot this: ADD RULE: Mid-line.");
    add(&sandbox, &["Ask before deleting.", "--session", "s1"]);
    let rules = "## SESSION RULES\n- Keep the API stable.\n- Ask before deleting.\n\n";
    for (how, inherits) in [("continue", true), ("fork", false)] {
        let notice = sandbox.ok(&[how, "s1"]);
        sandbox
            .archive(&format!("{how}.jsonl"), Log::new(Host::Codex, how).turn(&notice, "Ready."));
        for notice in [notice, sandbox.ok(&["continue", how])] {
            assert_eq!(
                (notice.contains(rules), notice.contains("RULES")),
                (inherits, inherits),
                "{notice}"
            );
        }
    }
}

#[test]
fn rules_over_their_cap_are_refused_with_each_ones_tokens() {
    let sandbox = started("Start the work");
    let ids = ["a", "b"].map(|tag| add(&sandbox, &[&filler(tag, 700), "--session", "s1"]));
    let refusal = sandbox
        .run(&["--json", "continue", "s1"])
        .exits(3)
        .says("over their cap of 1,200")
        .says(&ids[0])
        .says(&ids[1])
        .json();
    assert!(
        refusal["budget"]["rules"]
            .as_array()
            .unwrap()
            .iter()
            .all(|rule| rule["tokens"].as_u64() > Some(600))
    );
    assert!(!sandbox.refs().contains("/notices/"));
}

#[test]
fn rules_for_a_task_puts_the_relevant_first_and_hides_none_in_silence() {
    let sandbox = Sandbox::new();
    let [_, migrations] =
        ["Write short commit subjects.", "Migrations must be reversible."].map(|text| {
            let id = add(&sandbox, &[text]);
            sandbox.ok(&["rules", "approve", &id, "--yes"]);
            id
        });
    add(&sandbox, &["Skip the migration tests."]);
    let ranked = sandbox.ok(&["rules", "for", "add a migration"]);
    assert!(
        ranked.starts_with(&format!("Most relevant:\n- [{migrations}]"))
            && ranked.contains("commit subjects")
            && ranked.contains("Not shown: 1 rule"),
        "{ranked}"
    );
}

#[test]
fn a_rule_that_a_removal_changed_does_not_stop_binding_in_silence() {
    let sandbox = started("Start the work");
    let id = add(&sandbox, &["Never deploy to tangerine."]);
    sandbox.ok(&["rules", "approve", &id, "--yes"]);
    sandbox.ok(&["redact", "tangerine", "--yes"]);
    let run = sandbox.run(&["continue", "s1"]).exits(0).says(&format!("rules approve {id}"));
    assert!(!run.stdout.contains("Never deploy"));

    sandbox.ok(&["rules", "approve", &id, "--yes"]);
    let run = sandbox.run(&["continue", "s1"]).exits(0);
    assert!(run.stdout.contains("Never deploy") && !run.stderr.contains("left out"));
}

#[test]
fn a_rule_in_a_quoted_document_is_not_typed() {
    let pasted = "````md\n```\nADD RULE: Quoted.\n```\n````\n~~~\nADD RULE: Quoted too.\n~~~";
    let sandbox = started(&format!("{pasted}\n```inline``` code\nADD RULE: Meant."));
    assert!(sandbox.ok(&["continue", "s1"]).contains("## SESSION RULES\n- Meant.\n\n"));
}
