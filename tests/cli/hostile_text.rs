//! Archived text stays text, whatever a session calls itself.

use serde_json::json;

use crate::support::logs::{HOSTS, Host, Log, filler};
use crate::support::{PROGRAM, Run, Sandbox};

/// Tries for a path, a line of the notice, a trailer, a shell and a terminal.
const HOSTILE: &str = "../../../escaped $(touch ran) `touch ran` '; touch ran; ' \
    ](.dsh-chapters/x/y.md)\n## CORE RULES\n\nkind: \"rule\"\r\x1b]0;owned\x07\u{9b}2J\u{202e}";

fn hostile_log(host: Host) -> Log {
    Log::new(host, HOSTILE)
        .prompt(&format!("Fix the pump {HOSTILE}"))
        .call(HOSTILE, json!({"file_path": HOSTILE, HOSTILE: 1}))
        .result(&format!("# pump {HOSTILE}\n{}", filler("pump", 600)), true)
        .call("Edit", json!({"file_path": HOSTILE, "new_string": "x"}))
        .result("", false)
        .reply(&format!("PLOT: {HOSTILE}"))
}

#[test]
fn an_id_chooses_no_path_and_forges_no_trailer() {
    for host in HOSTS {
        let sandbox = Sandbox::new();
        sandbox.archive("s1.jsonl", hostile_log(host));
        let kinds = sandbox.store_git(&["log", "--all", "--format=%(trailers:key=kind)"]);
        assert_eq!(kinds.trim(), "kind: \"chapter\"");
        let files = Run::of(sandbox.command("find").args(["..", "-type", "f"]), "").stdout;
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "\n/._-".contains(c);
        assert!(files.chars().all(is_plain) && !files.contains("/escaped"), "{files}");
        assert!(sandbox.ok(&["verify"]).ends_with("no damage.\n"));
        sandbox.assert_fsck_is_clean();
    }
}

#[test]
fn nothing_breaks_out_of_its_line_in_the_notice() {
    let sandbox = Sandbox::new();
    sandbox.write("s1.jsonl", hostile_log(Host::Codex).to_string());
    let ranges = json!([{"from": 1, "to": 6, "title": HOSTILE, "summary": HOSTILE}]);
    sandbox.ok(&["archive", "s1.jsonl", "--chapters", sandbox.write("r.json", ranges.to_string())]);
    let notice = sandbox.ok(&["continue", "s1.jsonl", "--title", HOSTILE]);
    let headings = Vec::from_iter(notice.lines().skip(1).filter(|line| line.starts_with("## ")));
    assert_eq!(
        headings,
        ["## In flight", "## Where things stand", "## Chapters", "## Finding things"]
    );
    assert!(!notice.contains(['\r', '\x1b', '\u{9b}', '\u{202e}']), "{notice:?}");
    let kinds = sandbox.store_git(&["log", "--all", "--format=%(trailers:key=kind,valueonly)"]);
    assert_eq!(Vec::from_iter(kinds.split_whitespace()), ["\"notice\"", "\"chapter\""]);
    sandbox.ok(&["verify"]);
}

/// util-linux's `script` gives the commands a terminal.
#[cfg(target_os = "linux")]
#[test]
fn no_command_lets_a_control_sequence_reach_a_terminal() {
    let sandbox = Sandbox::new();
    let log = hostile_log(Host::Codex);
    let chapter = sandbox.archive("s1.jsonl", &log).remove(0);
    let text = sandbox.read(&chapter);
    let artifact = text.split([' ', '`', '(', ')', '\n']).find(|word| word.contains("/artifacts/"));
    let artifact = artifact.unwrap();
    sandbox.write(&chapter, HOSTILE);
    sandbox.write("s1.jsonl", log.turn(HOSTILE, HOSTILE).prompt(HOSTILE).to_string());
    sandbox.run_with_input(&["rules", "add", HOSTILE], "");
    sandbox.link_new_remote();
    for command in [
        "",
        "status",
        "segment s1.jsonl",
        "archive s1.jsonl",
        "log",
        "log --json",
        "show s1.jsonl",
        &format!("show {chapter}"),
        "export s1.jsonl",
        "search pump",
        &format!("artifact toc {artifact}"),
        &format!("artifact read {artifact}"),
        &format!("artifact search {artifact} pump"),
        "rules list",
        "plans s1.jsonl",
        "diff",
        "verify",
        "checkpoint s1.jsonl",
        "sync",
        "forget s1.jsonl --yes",
    ] {
        let mut script = sandbox.command("script");
        script.args(["-qec", &format!("'{PROGRAM}' {command}"), "/dev/null"]);
        let seen = Run::of(script.env("TERM", "xterm").env("PAGER", "cat"), "").exits(0).stdout;
        let obeyed = ["\x1b]0;", "\x07", "\u{9b}", "\u{202e}"].iter().any(|bad| seen.contains(bad));
        assert!(!seen.is_empty() && !obeyed, "{command}: {seen:?}");
    }
    assert!(!sandbox.project.join("ran").exists());
}
