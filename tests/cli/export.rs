//! `export --markdown`.

use serde_json::json;

use crate::support::Sandbox;
use crate::support::logs::{Host, Log, filler};

#[test]
fn markdown_has_the_dialogue_and_counts_the_rest() {
    let sandbox = Sandbox::new();
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected \
        (eg. if it was a file edit, the new_string was NOT written to the file). To tell you how to \
        proceed, the user said:\nKeep the old name.";
    let log = Log::new(Host::ClaudeCode, "s")
        .prompt("Rename the retry queue")
        .shell("ls", &filler("traffic", 3000))
        .call("ExitPlanMode", json!({"plan": "# Rename\n\n1. Move it"}))
        .result("User has approved your plan.", false)
        .call("Edit", json!({"file_path": "a", "old_string": "b", "new_string": "c"}))
        .result(refusal, true)
        .reply("I kept it:\n```\nqueue");
    sandbox.archive("s.jsonl", log);
    let markdown = sandbox.ok(&["export", "s", "--markdown"]);
    assert_eq!(sandbox.json(&["export", "s", "--markdown"])["markdown"], markdown);
    insta::assert_snapshot!(markdown.split_once("\n\n").unwrap().1, @r"
    claude-code session s

    ## User

    > Rename the retry queue

    ## Agent's plan

    > # Rename
    >
    > 1. Move it

    ## User, in reply to a call

    > Keep the old name.

    ## Agent

    > I kept it:
    > ```
    > queue

    ---

    Left out: 3 tool calls with their results, 0 thoughts, and 0 other entries. `git chapters export` gives all.
    ");
}

#[test]
fn a_goal_is_shown_with_how_it_stands() {
    let sandbox = Sandbox::new();
    let goal = |phase| json!({"goal": {"phase": phase, "objective": "Ship the retries"}});
    let log = Log::new(Host::Dsh, "s").prompt("Go on").record("goal/change", goal("active"));
    let log = log.record("goal/change", goal("complete")).record("goal/change", json!({}));
    sandbox.archive("s.jsonl", log.reply("Shipped."));
    let markdown = sandbox.ok(&["export", "s", "--markdown"]);
    let goals =
        "## Goal (active)\n\n> Ship the retries\n\n## Goal (complete)\n\n> Ship the retries\n";
    assert!(markdown.contains(goals) && markdown.contains("and 1 other entry."), "{markdown}");
}
