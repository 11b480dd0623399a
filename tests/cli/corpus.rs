//! The real and scripted logs of `CHAPTERS_CORPUS`, against an independent reading of them.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;

use crate::support::{Run, Sandbox, chapter_paths, cited_paths, corpus, strings};

fn logs(folders: &[&str]) -> Vec<PathBuf> {
    fn walk(folder: &Path, found: &mut Vec<PathBuf>) {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_string_lossy();
            if path.is_dir() {
                walk(&path, found);
            } else if name.contains(".jsonl") && name != "session_index.jsonl" {
                found.push(path);
            }
        }
    }
    let mut found = Vec::new();
    folders.iter().for_each(|folder| walk(&corpus().join(folder), &mut found));
    assert!(!found.is_empty());
    found.sort();
    found
}

/// What the corpus's own reader finds in a log.
fn said(log: &Path) -> Vec<String> {
    let script = "import json, pathlib, said, sys; \
        print(json.dumps([p.text.encode('utf-16', 'surrogatepass').decode('utf-16', 'replace') for p in said.said(pathlib.Path(sys.argv[1]))]))";
    let mut python = Command::new("python3");
    python.current_dir(corpus().join("../tools")).args(["-B", "-c", script]).arg(log);
    serde_json::from_value(Run::of(&mut python, "").exits(0).json()).unwrap()
}

fn verbatim_sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.configure("redactSecrets = false");
    sandbox
}

fn exports(sandbox: &Sandbox, archived: &Value) -> Vec<Value> {
    let sessions = archived["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|session| session["commit"].is_string());
    sessions.map(|session| sandbox.json(&["export", session["id"].as_str().unwrap()])).collect()
}

fn assert_archived_whole(log: &Path) {
    let (sandbox, path) = (verbatim_sandbox(), log.to_str().unwrap());
    let archived = sandbox.json(&["archive", path, "--unfinished"]);
    let (objects, exports) = (sandbox.objects(), exports(&sandbox, &archived));
    let exported: HashSet<_> = exports.iter().flat_map(strings).collect();
    for piece in said(log).into_iter().collect::<BTreeSet<_>>() {
        let is_exported =
            exported.contains(&*piece) || exported.iter().any(|text| text.contains(&piece));
        let is_committed = memchr::memmem::find(objects.as_bytes(), piece.as_bytes()).is_some();
        assert!(
            is_committed && is_exported,
            "{path}: committed {is_committed}, exported {is_exported}: {piece:.200}"
        );
    }
    for chapter in chapter_paths(&archived) {
        let text = sandbox.read(&chapter);
        let root = chapter.split("/chapters/").next().unwrap();
        cited_paths(&text)
            .into_iter()
            .filter(|path| path.starts_with(root))
            .for_each(|path| assert!(sandbox.project.join(path).is_file(), "{path}"));
    }
    sandbox.assert_fsck_is_clean();
    let refs = sandbox.refs();
    fs::remove_dir_all(sandbox.project.join(".git/chapters/cache")).unwrap();
    assert!(
        chapter_paths(&sandbox.json(&["archive", path, "--unfinished"])).is_empty()
            && sandbox.refs() == refs,
        "{path} was archived twice"
    );
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_claude_code_log_is_archived_whole_and_once() {
    logs(&["real/claude-code", "scripted/claude-code"])
        .iter()
        .for_each(|log| assert_archived_whole(log));
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_codex_log_is_archived_whole_and_once() {
    logs(&["real/codex", "scripted/codex"]).iter().for_each(|log| assert_archived_whole(log));
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_dsh_log_is_archived_whole_and_once() {
    logs(&["real/dsh-snapshots", "scripted/dsh"]).iter().for_each(|log| assert_archived_whole(log));
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_pi_and_copilot_log_is_archived_whole_and_once() {
    logs(&["more-hosts/pi", "more-hosts/copilot-cli"])
        .iter()
        .for_each(|log| assert_archived_whole(log));
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn real_logs_archived_as_they_grow_lose_and_double_nothing() {
    assert_they_may_grow(&["real/claude-code", "real/codex", "real/dsh-snapshots"]);
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn pi_and_copilot_logs_archived_as_they_grow_lose_and_double_nothing() {
    assert_they_may_grow(&["more-hosts/pi", "more-hosts/copilot-cli"]);
}

fn assert_they_may_grow(folders: &[&str]) {
    const STEPS: usize = 7;
    for log in logs(folders) {
        let bytes = fs::read(&log).unwrap();
        let header = bytes.iter().position(|byte| *byte == b'\n').unwrap_or(0);
        let [whole, grown] = [1, STEPS].map(|steps| {
            let (sandbox, mut archived) = (verbatim_sandbox(), Value::Null);
            for end in (1..=steps).map(|step| header + (bytes.len() - header) * step / steps) {
                archived = sandbox.json(&[
                    "archive",
                    "--unfinished",
                    sandbox.write("log.jsonl", &bytes[..end]),
                ]);
            }
            let mut exports = exports(&sandbox, &archived);
            // Only turns that are not committed yet can be marked as rewound.
            let messages =
                exports.iter_mut().flat_map(|export| export["messages"].as_array_mut().unwrap());
            let said = |message: &mut Value| {
                strings(&message["content"]).into_iter().map(str::to_owned).collect::<Vec<_>>()
            };
            messages
                .filter(|message| message["role"] != "system")
                .flat_map(said)
                .collect::<Vec<_>>()
        });
        let differs_at = whole.iter().zip(&grown).position(|(a, b)| a != b);
        assert!(
            whole == grown,
            "{}: {} against {} texts, differing at {differs_at:?}",
            log.display(),
            whole.len(),
            grown.len()
        );
    }
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn a_plain_archive_of_the_real_logs_leaves_nothing() {
    let sandbox = Sandbox::new();
    for host in ["claude-code", "codex", "dsh-snapshots", "gemini"] {
        let folder = corpus().join("real").join(host);
        let mut arguments = vec!["archive", folder.to_str().unwrap()];
        assert!(!chapter_paths(&sandbox.json(&arguments)).is_empty(), "{host}");
        arguments.push("--unfinished");
        assert_eq!(chapter_paths(&sandbox.json(&arguments)), [""; 0], "{host}");
    }
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn a_hosts_migration_of_a_log_is_no_change() {
    for migrated in logs(&["scripted/dsh/v3"]) {
        let original = migrated
            .to_str()
            .unwrap()
            .replace("/v3/", "/v0/")
            .replace("session.v3.jsonl", "session.jsonl.zstd");
        let sandbox = Sandbox::new();
        assert!(!chapter_paths(&sandbox.json(&["archive", &original])).is_empty());
        assert!(
            chapter_paths(&sandbox.json(&["archive", migrated.to_str().unwrap()])).is_empty(),
            "{original}"
        );
    }
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn the_lines_of_real_notices_are_short_and_all_different() {
    let mut logs = logs(&["real/claude-code", "real/codex"]);
    logs.sort_by_key(|log| std::cmp::Reverse(fs::metadata(log).unwrap().len()));
    for log in logs.iter().take(10) {
        let handed_off =
            Sandbox::new().json(&["continue", log.to_str().unwrap(), "--window", "200000"]);
        let titles: Vec<_> = handed_off["archived"]["sessions"][0]["chapters"]
            .as_array()
            .unwrap()
            .iter()
            .map(|chapter| chapter["title"].as_str().unwrap())
            .collect();
        let list = handed_off["budget"]["sections"]
            .as_array()
            .unwrap()
            .iter()
            .find(|section| section["name"] == "chapters")
            .unwrap();
        assert!(
            list["tokens"].as_u64().unwrap() as usize <= 80 * titles.len(),
            "{}",
            handed_off["notice"]
        );
        assert!(
            titles.iter().all(|title| title.len() > 8 && !title.starts_with('<')),
            "{titles:?}"
        );
        assert_eq!(titles.iter().collect::<HashSet<_>>().len(), titles.len(), "{titles:?}");
    }
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn plans_have_the_verdicts_that_their_logs_show() {
    let scenarios = [
        ("scripted/dsh/v4/plan-approved", "APPROVED"),
        ("scripted/dsh/v4/plan-dismissed", "DISMISSED"),
        ("scripted/dsh/v4/plan-outside-plan-mode", ""),
        ("scripted/dsh/v4/plan-pending-live", "PENDING"),
        ("scripted/dsh/v4/plan-rejected", "REJECTED REJECTED"),
        ("scripted/dsh/v4/plan-rejected-then-approved", "REJECTED APPROVED"),
        ("scripted/dsh/v4/plan-review-cancelled", "DISMISSED"),
        ("scripted/claude-code/tui", "REJECTED DISMISSED APPROVED"),
        ("scripted/codex/tui", "REJECTED APPROVED"),
    ];
    for (folder, expected) in scenarios {
        let log =
            logs(&[folder]).into_iter().max_by_key(|log| fs::metadata(log).unwrap().len()).unwrap();
        let (sandbox, log) = (Sandbox::new(), log.to_str().unwrap());
        sandbox.ok(&["archive", log]);
        let plans = sandbox.json(&["plans", log]);
        let verdicts: Vec<_> = plans["plans"]
            .as_array()
            .unwrap()
            .iter()
            .map(|plan| plan["verdict"].as_str().unwrap())
            .collect();
        assert_eq!(verdicts.join(" "), expected, "{folder}");
    }
}
