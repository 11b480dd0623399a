//! `mcp`, spoken to as the hosts speak to it.

use std::fs;

use serde_json::{Value, json};

use crate::support::logs::{Host, Log, filler};
use crate::support::{PROGRAM, Run, Sandbox, cited_paths, corpus};

fn lines(messages: &[Value]) -> String {
    messages.iter().map(|message| format!("{message}\n")).collect()
}

fn replies(run: Run) -> Vec<Value> {
    run.exits(0).stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The replies to `initialize` and to one request, from a server with these variables.
fn ask(sandbox: &Sandbox, variables: &[(&str, &str)], method: &str, params: Value) -> Vec<Value> {
    let client = json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}});
    let input = lines(&[
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": client}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
        json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}),
    ]);
    replies(Run::of(sandbox.command(PROGRAM).arg("mcp").envs(variables.iter().copied()), &input))
}

fn outcome(replies: &[Value]) -> Result<String, String> {
    let result = &replies[1]["result"];
    let text = result["content"][0]["text"].as_str().unwrap().to_owned();
    if result["isError"] == true { Err(text) } else { Ok(text) }
}

fn call(sandbox: &Sandbox, name: &str, arguments: Value) -> Result<String, String> {
    outcome(&ask(sandbox, &[], "tools/call", json!({"name": name, "arguments": arguments})))
}

#[test]
fn the_tools_and_instructions_cost_under_1200_tokens() {
    let replies = ask(&Sandbox::new(), &[], "tools/list", json!({}));
    let (instructions, tools) =
        (&replies[0]["result"]["instructions"], &replies[1]["result"]["tools"]);
    assert_eq!(tools.as_array().unwrap().len(), 10);
    let sent = format!("{}{tools}", instructions.as_str().unwrap());
    let cost = tiktoken_rs::o200k_base_singleton().count_ordinary(&sent);
    assert!(cost < 1200, "{cost}");
}

#[test]
fn a_hit_leads_to_its_page() {
    let sandbox = Sandbox::new();
    let output = format!("{}the relay is on port 4417\n", filler("boot", 600));
    let log = Log::new(Host::Codex, "s").prompt("Start it").shell("./start", &output).reply("Up.");
    sandbox.archive("s.jsonl", log);
    let arguments =
        json!({"query": "Which port is the relay on?", "limit": "1", "kind": null, "file": ""});
    let found = call(&sandbox, "chapters_search", arguments).unwrap();
    let path = cited_paths(&found)[0];
    assert!(found.starts_with(&format!("{path}:101\n")), "{found}");
    let page =
        call(&sandbox, "chapters_artifact", json!({"action": "read", "path": path, "from": 101}));
    assert_eq!(page.unwrap(), "the relay is on port 4417\n[lines 101-101 of 101]\n");
}

#[test]
fn an_agent_lists_its_own_projects_sessions_and_blames_a_range() {
    let sandbox = Sandbox::new();
    let content = "let port = 4417;\nlisten_on(port);\n";
    let log = Log::new(Host::Codex, "relay").prompt("Start the relay on a free port");
    let log = log.call("Write", json!({"file_path": "relay.rs", "content": content}));
    sandbox
        .archive("s.jsonl", log.result("ok", false).reply("The firewall lets only 4417 through."));
    sandbox.write("relay.rs", content);
    sandbox.git(&["init", "-q", "../other"]);
    sandbox.write(
        "../other/s.jsonl",
        Log::new(Host::Codex, "far").turn("Relay it", "No.").to_string(),
    );
    sandbox.ok(&["-C", "../other", "archive", "s.jsonl"]);

    let listed = call(&sandbox, "chapters_log", json!({})).unwrap();
    assert!(listed.starts_with("relay ") && !listed.contains("far"), "{listed}");
    assert!(call(&sandbox, "chapters_search", json!({"query": "a", "everywhere": true})).is_err());
    let blamed = call(&sandbox, "chapters_blame", json!({"path": "relay.rs:1-2"})).unwrap();
    assert!(blamed.contains("Reason: The firewall") && blamed.contains("lines 1-2"), "{blamed}");
    let place = json!({"action": "read", "path": blamed.lines().next()});
    assert!(call(&sandbox, "chapters_artifact", place).unwrap().starts_with("### Call Write"));
}

#[test]
fn no_page_is_so_long_that_a_host_would_clip_it() {
    for line in ["internationalisation characteristically misunderstood\n", "x\n"] {
        let (sandbox, output) = (Sandbox::new(), line.repeat(6000));
        let log = Log::new(Host::Codex, "s").prompt("List").shell("ls", &output).reply("Listed.");
        let chapter = sandbox.read(&sandbox.archive("s.jsonl", log)[0]);
        let path = cited_paths(&chapter).into_iter().find(|path| path.contains("/artifacts/"));
        let read = json!({"action": "read", "path": path.unwrap(), "tokens": 8000});
        let page = call(&sandbox, "chapters_artifact", read).unwrap();
        let lines = page.lines().count();
        assert!(page.len() < 40_000 && (400..2000).contains(&lines), "{lines} lines");
        assert!(page.ends_with(&format!("from=\"{lines}\"]\n")), "the next page leaves a gap");
    }
}

#[test]
fn where_a_session_stands_includes_the_turns_that_no_chapter_has() {
    let sandbox = Sandbox::new();
    let log = Log::in_directory(Host::ClaudeCode, "s", sandbox.project.to_str().unwrap());
    let log = log.turn("Move the relay to port 4417", "It is moved.");
    let path = sandbox.project.join(sandbox.write("s.jsonl", log.to_string()));
    let hook = json!({"hook_event_name": "Stop", "session_id": "s", "transcript_path": path, "cwd": sandbox.project});
    sandbox.run_with_input(&["hook", "claude-code"], &hook.to_string()).exits(0);
    let state = || call(&sandbox, "chapters_state", json!({"session": "s"}));
    for text in [call(&sandbox, "chapters_log", json!({})).unwrap(), state().unwrap()] {
        assert!(sandbox.read(cited_paths(&text)[0]).contains("It is moved."), "{text}");
    }

    sandbox.archive("s.jsonl", &log);
    sandbox.write("s.jsonl", log.turn("Now open the firewall", "Opened.").to_string());
    let (refs, text) = (sandbox.refs(), state().unwrap());
    let (later, block) = text.split_once("## Where things stand").unwrap();
    assert!(later.contains("> Now open the firewall") && block.contains("port 4417"), "{text}");
    assert_eq!(sandbox.refs(), refs);
    sandbox.ok(&["forget", "s", "--yes"]);
    assert!(state().unwrap_err().contains("forgotten"));
}

#[test]
fn a_mistake_comes_back_as_a_tool_error_that_names_it() {
    let sandbox = Sandbox::new();
    for (tool, arguments, expected) in [
        ("chapters_search", json!({}), "query is missing"),
        ("chapters_search", json!({"query": "a", "limit": "many"}), "limit cannot be \"many\""),
        ("chapters_artifact", json!({"action": "read", "path": "../x"}), "not in the archive"),
        ("chapters_rule_propose", json!({"text": "a", "approve": true}), "no argument \"approve\""),
    ] {
        let error = call(&sandbox, tool, arguments).unwrap_err();
        assert!(error.contains(expected), "{error}");
    }
    sandbox.configure("windw = 1");
    assert!(call(&sandbox, "chapters_rules", json!({})).unwrap_err().contains("windw"));
}

#[test]
fn a_proposed_rule_binds_only_once_a_person_approves_it() {
    let sandbox = Sandbox::new();
    call(&sandbox, "chapters_rule_propose", json!({"text": "Keep migrations reversible."}))
        .unwrap();
    let rules = || call(&sandbox, "chapters_rules", json!({"task": "add a migration"})).unwrap();
    assert!(!rules().contains("reversible"));
    let listed = sandbox.json(&["rules", "list"]);
    sandbox.ok(&["rules", "approve", listed["rules"][0]["id"].as_str().unwrap(), "--yes"]);
    assert!(rules().contains("reversible"));
    assert!(rules().contains("Your session is not known"));
}

#[test]
fn a_refusal_reaches_the_model_with_its_numbers_and_chosen_ranges_are_used() {
    let sandbox = Sandbox::new();
    let log = Log::new(Host::Dsh, "s").turn("One", "Done.").turn("Two", "Done.");
    let session = sandbox.write("s.jsonl", log.to_string());
    assert!(
        call(&sandbox, "chapters_segment", json!({"session": session})).unwrap().contains("3–4")
    );
    let ranges = json!([{"from": 1, "to": 2, "title": "Chosen first"}, {"from": 3, "to": 4}]);
    let tight =
        json!({"session": session, "ranges": ranges, "window": 1400, "system_tokens": 1000});
    let refusal = call(&sandbox, "chapters_continue", tight).unwrap_err();
    assert!(refusal.contains("1,400") && refusal.contains("tokens by block"), "{refusal}");
    assert!(!sandbox.refs().contains("notices"));
    let done =
        call(&sandbox, "chapters_continue", json!({"session": session, "note": "Three is next."}))
            .unwrap();
    let notice = sandbox.read(cited_paths(&done.replace(".md.", ".md"))[0]);
    assert!(notice.contains("[Chosen first]") && notice.contains("Three is next."));
}

#[test]
fn each_call_is_traced_to_the_session_that_made_it() {
    let sandbox = Sandbox::new();
    let id = |number| format!("00000000-0000-4000-8000-00000000000{number}");
    let log = |host, number, prompt| {
        Log::in_directory(host, &id(number), sandbox.project.to_str().unwrap()).prompt(prompt)
    };
    let codex =
        format!("../home/.codex/sessions/2026/03/14/rollout-2026-03-14T09-00-00-{}.jsonl", id(1));
    sandbox.write(&codex, log(Host::Codex, 1, "From the thread").reply("Yes.").to_string());
    let claude = |number| format!("../home/.claude/projects/p/{}.jsonl", id(number));
    let calling = log(Host::ClaudeCode, 2, "After the clear").call("chapters_segment", json!({}));
    sandbox.write(&claude(2), calling.to_string());
    sandbox.write(&claude(3), log(Host::ClaudeCode, 3, "At the start").reply("Yes.").to_string());
    for (meta, expected) in [
        (json!({"threadId": id(1)}), "From the thread"),
        (json!({"claudecode/toolUseId": "call_1"}), "After the clear"),
        (json!({}), "At the start"),
    ] {
        let params = json!({"name": "chapters_segment", "_meta": meta});
        let replies = ask(&sandbox, &[("CLAUDE_CODE_SESSION_ID", &id(3))], "tools/call", params);
        let turns = outcome(&replies).unwrap();
        assert!(turns.contains(expected), "{turns}");
    }
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn the_hosts_opening_traffic_in_the_corpus_is_answered() {
    let corpus = corpus();
    let files = fs::read_dir(corpus.join("payloads")).unwrap().map(|file| file.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.to_string_lossy().ends_with("mcp.jsonl")).collect();
    assert!(!files.is_empty());
    for file in files {
        let traffic = fs::read_to_string(&file).unwrap();
        let records: Vec<Value> =
            traffic.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        // A record that is no message marks the start of a process.
        for messages in records.split(|record| record["jsonrpc"].is_null()) {
            let replies = replies(Sandbox::new().run_with_input(&["mcp"], &lines(messages)));
            for request in messages.iter().filter(|message| !message["id"].is_null()) {
                let reply = replies.iter().find(|reply| reply["id"] == request["id"]).unwrap();
                let is_foreign = request["params"]["name"]
                    .as_str()
                    .is_some_and(|name| !name.starts_with("chapters_"));
                assert_eq!(reply["result"].is_null(), is_foreign, "{file:?}: {reply}");
            }
        }
    }
}
