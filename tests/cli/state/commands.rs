//! What a notice says of how a command ended.

use super::*;

#[test]
fn an_exit_code_counts_wherever_the_host_gives_it() {
    let record = "Script completed\nOutput:\n{\"exit_code\":101,\"output\":\"no\"}";
    let script = (Log::new(Host::Codex, "s1").prompt("Fix the rounding of totals"))
        .call("exec", json!({"code": "text(await tools.exec_command({cmd: 'cargo test'}))"}))
        .result(record, false);
    let job = (Log::new(Host::ClaudeCode, "s1").prompt("Fix the rounding of totals"))
        .shell("cargo test", "Command running in background with ID: b1.")
        .call("TaskOutput", json!({"task_id": "b1"}))
        .result("<retrieval_status>success</retrieval_status>\n<status>failed</status>\n<exit_code>101</exit_code>", false);
    for notice in [script, job].map(continued) {
        assert!(notice.contains("since: `cargo test` → failed, exit code 101"), "{notice}");
    }
}

#[test]
fn a_check_that_failed_behind_a_pipe_is_not_ok() {
    let log = Log::new(Host::ClaudeCode, "s1").prompt("Fix the rounding of totals");
    let after = |output| continued(log.clone().shell("cargo test 2>&1 | tail -1", output));
    let failed = after("test result: FAILED. 6 passed; 10 failed");
    assert_eq!(failed.matches("→ may have failed behind a pipe").count(), 2, "{failed}");
    assert_eq!(after("test result: ok. 7 passed; 0 failed").matches("→ ok").count(), 2);
}

#[test]
fn a_check_in_the_background_is_neither_running_nor_ok_once_it_has_ended() {
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Fix the rounding of totals"))
        .shell("cargo test", "Command running in background with ID: b1.");
    assert!(continued(&log).contains("`cargo test` → still running"));
    let stopped = log.clone().call("TaskStop", json!({"task_id": "b1"})).result("Stopped", false);
    assert!(continued(stopped).contains("since: `cargo test` → ended"));
    let report =
        "<task-notification><task-id>b1</task-id><summary>Failed</summary></task-notification>";
    let notice = continued(log.reply("Waiting.").turn(report, "They failed."));
    assert!(notice.contains("`cargo test` → ran in the background, and ended"), "{notice}");
}

#[test]
fn the_last_check_knows_of_edits_and_checks_in_scripts() {
    let log = (Log::new(Host::ClaudeCode, "s1").prompt("Fix the rounding of totals"))
        .shell("pytest", "3 passed")
        .shell("sed -i s/floor/round/ total.py", "");
    assert!(continued(&log).contains("before later edits: `pytest` → ok"));
    let script = json!({"command": "python3 - <<'END'\nprint(1)\nEND\npytest"});
    let notice = continued(log.call("Bash", script).result("Exit code 1\n1 failed", true));
    assert_in_order(&notice, &["with no edit since: `python3", "→ failed, exit code 1"]);
}

#[test]
fn a_pull_request_that_was_there_already_was_not_opened() {
    let log = Log::new(Host::ClaudeCode, "s1").prompt("Open a pull request for the ledger");
    let after = |output: &str| continued(log.clone().shell("gh pr create --fill", output));
    assert!(after("https://example.com/a/b/pull/7").contains("Opened"));
    assert!(!after("one already exists: https://example.com/a/b/pull/7").contains("Opened"));
}
