//! The allowance is true for the model that the child will have.

use serde_json::{Value, json};

use crate::support::Sandbox;

/// A Claude Code log in which `model` counted 1.5 tokens for each of ours in every result.
fn log(sandbox: &Sandbox, id: &str, model: &str, results: usize) -> String {
    let record = |kind: &str, message: Value| {
        format!("{}\n", json!({"type": kind, "sessionId": id, "message": message}))
    };
    let reply = |step: usize, content: Value| {
        let usage = json!({"input_tokens": 20_000 + step * 1_550, "output_tokens": 50});
        record("assistant", json!({"model": model, "content": [content], "usage": usage}))
    };
    let mut log = record("user", json!({"content": "Go"}));
    for step in 0..results {
        let id = format!("t{step}");
        log += &reply(step, json!({"type": "tool_use", "id": id, "name": "Bash", "input": {}}));
        let result =
            json!({"type": "tool_result", "tool_use_id": id, "content": " word".repeat(1_000)});
        log += &record("user", json!({"content": [result]}));
    }
    log += &reply(results, json!({"type": "text", "text": "Done."}));
    sandbox.write(&format!("{id}.jsonl"), log).to_owned()
}

fn budget(sandbox: &Sandbox, arguments: &[&str]) -> Value {
    sandbox.json(&[&["continue", "--dry-run"], arguments].concat())["budget"].take()
}

#[test]
fn the_allowance_is_scaled_by_what_the_model_counts() {
    let sandbox = Sandbox::new();
    sandbox.configure("systemPromptTokens = 8000");
    let scaled = |arguments: &[&str]| {
        let budget = budget(&sandbox, arguments);
        (budget["scale"].as_f64().unwrap(), budget["allowance"].as_u64().unwrap())
    };
    let short = log(&sandbox, "short", "claude-opus-4-8", 4);
    let long = log(&sandbox, "long", "claude-opus-4-8", 5);
    let unknown = log(&sandbox, "unknown", "local", 5);
    assert_eq!(scaled(&[&short]), (1.6, 30_000));
    assert_eq!(scaled(&[&long]), (1.5, 32_000));
    sandbox.run(&["continue", &long]).says("(200,000 − 8,000) / 1.5)").says("from 5 results");

    assert_eq!(scaled(&[&unknown]), (1.0, 48_000));
    assert_eq!(scaled(&[&long, "--window", "200000"]), (1.0, 48_000));
    assert_eq!(scaled(&[&long, "--to", "codex"]).0, 1.0);
    sandbox.configure("systemPromptTokens = 8000\nwindow = 200000");
    assert_eq!(scaled(&[&long]), (1.0, 48_000));
}

#[test]
fn the_ratio_that_a_refusal_offers_allows_for_the_scale() {
    let sandbox = Sandbox::new();
    sandbox.configure("systemPromptTokens = 190000");
    let log = log(&sandbox, "short", "claude-opus-4-8", 1);
    let arguments = ["continue", &log, "--note", &" word".repeat(3_000)];
    let refusal = sandbox.run(&arguments).stderr;
    let ratio = refusal.split("; or set ").find(|it| it.starts_with("continuationBudgetRatio"));
    sandbox.configure(&format!(
        "systemPromptTokens = 190000\n{}",
        ratio.unwrap().split(';').next().unwrap()
    ));
    sandbox.ok(&arguments);
}

#[test]
fn a_window_is_its_own_sessions_and_outlasts_the_cache() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["init"]);
    let stop = |id: &str, model: &str, window: Option<u64>| {
        let log = log(&sandbox, id, model, 0);
        let payload = json!({
            "hook_event_name": "Stop", "session_id": id, "transcript_path": log,
            "model": model, "context_window": {"context_window_size": window},
        });
        sandbox.run_with_input(&["hook", "claude-code"], &payload.to_string()).exits(0);
        log
    };
    let logs = [
        stop("wide", "large", Some(1_000_000)),
        stop("narrowed", "large", Some(400_000)),
        stop("unrelated", "small", Some(64_000)),
        stop("same-model", "large", None),
        stop("new-model", "other", None),
    ];
    sandbox.ok(&["archive", &logs[0]]);
    std::fs::remove_dir_all(sandbox.project.join(".git/chapters/cache")).unwrap();
    let windows = logs.map(|log| budget(&sandbox, &[&log])["window"].as_u64().unwrap());
    assert_eq!(windows, [1_000_000, 400_000, 64_000, 400_000, 200_000]);
}
