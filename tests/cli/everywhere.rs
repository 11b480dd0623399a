//! `--everywhere`: every project on the machine, from any folder.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::logs::{Host, Log};

/// Leaves the log of a session that ran in `folder`, where Claude Code keeps it.
fn ran_in(sandbox: &Sandbox, folder: &Path, id: &str, prompt: &str) {
    let folder = folder.to_str().unwrap();
    let log = Log::in_directory(Host::ClaudeCode, id, folder).turn(prompt, "Done.");
    let slug = folder.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    sandbox.write(&format!("../home/.claude/projects/{slug}/{id}.jsonl"), log.to_string());
}

fn repository(sandbox: &Sandbox, name: &str, prompt: &str) -> PathBuf {
    let top = sandbox.root.join("code").join(name);
    sandbox.git(&["init", "-q", top.to_str().unwrap()]);
    ran_in(sandbox, &top, name, prompt);
    top
}

fn projects(rows: &Value) -> Vec<&str> {
    let rows = rows.as_array().unwrap().iter();
    rows.map(|row| row["project"].as_str().unwrap().rsplit('/').next().unwrap()).collect()
}

fn found_in(sandbox: &Sandbox, query: &str) -> String {
    projects(&sandbox.json(&["search", "--everywhere", query])["hits"]).join(" ")
}

#[test]
fn each_project_gets_its_own_archive_and_all_share_one_ranking() {
    let sandbox = Sandbox::without_git();
    let shop = repository(&sandbox, "shop", "The walrus cache overflowed");
    repository(&sandbox, "blog", "Draw a walrus");
    let (notes, code) = (sandbox.root.join("notes"), sandbox.root.join("code"));
    fs::create_dir_all(notes.join("drafts")).unwrap();
    for (id, folder) in [
        ("plain", &notes),
        ("below", &notes.join("drafts")),
        ("home", &sandbox.home),
        ("above", &code),
        ("gone", &sandbox.root.join("old/app")),
    ] {
        ran_in(&sandbox, folder, id, "Feed the okapi");
    }
    let files = || sandbox.command("find").arg(&sandbox.root).output().unwrap().stdout;
    let before = files();
    let plan = sandbox.json(&["archive", "--everywhere", "--dry-run"]);
    assert_eq!(projects(&plan["projects"]), ["blog", "shop", "notes"]);
    assert_eq!(found_in(&sandbox, "walrus"), "");
    assert_eq!(files(), before);

    let run = sandbox.run(&["archive", "--everywhere"]).exits(0).says("To get an archive");
    assert!(run.stdout.contains("notes: 2 chapters of 2 sessions"), "{}", run.stdout);
    assert_eq!(
        run.says("old/app, which is gone").stderr.matches("passed over 1 session").count(),
        3
    );
    for folder in [&sandbox.home, &code, &sandbox.project] {
        assert!(!folder.join(".dsh-chapters").exists());
    }
    assert_eq!(found_in(&sandbox, "walrus cache"), "shop blog");
    let own = sandbox.json(&["-C", shop.to_str().unwrap(), "search", "walrus"]);
    assert_eq!(projects(&own["hits"]), ["shop"]);
    let listed = sandbox.ok(&["search", "--everywhere", "overflowed"]);
    let shown = sandbox.ok(&["show", listed.lines().next().unwrap()]);
    assert!(shown.starts_with("The walrus cache overflowed"), "{shown}");
    assert_eq!(
        projects(&sandbox.json(&["log", "--everywhere"])["sessions"]),
        ["blog", "shop", "notes", "notes"]
    );
    assert!(sandbox.ok(&["log", "--everywhere"]).contains("/code/shop\n● shop The walrus"));
}

#[test]
fn a_project_is_found_after_its_logs_are_gone_and_named_when_it_is() {
    let sandbox = Sandbox::without_git();
    let [early, late] =
        ["early", "late"].map(|name| repository(&sandbox, name, &format!("A walrus, {name}")));
    let archive = |top: &Path| sandbox.ok(&["-C", top.to_str().unwrap(), "archive", "--all"]);
    archive(&early);
    // As for an archive that an earlier version made.
    fs::remove_dir_all(sandbox.home.join(".local")).unwrap();
    assert_eq!(found_in(&sandbox, "walrus"), "early");
    archive(&late);
    fs::remove_dir_all(sandbox.home.join(".claude")).unwrap();
    assert_eq!(found_in(&sandbox, "walrus early"), "early late");

    fs::remove_dir_all(early).unwrap();
    let search = || sandbox.run(&["search", "--everywhere", "walrus"]).exits(0);
    assert!(search().says("early has no archive any more").stdout.contains("late"));
    sandbox.run(&["archive", "--everywhere"]).exits(0).says("To leave the list");
    assert!(!search().stderr.contains("warning"));
}

#[test]
fn a_project_with_bad_settings_costs_the_others_nothing() {
    let sandbox = Sandbox::without_git();
    for name in ["bad", "good"] {
        repository(&sandbox, name, "A walrus");
    }
    sandbox.write("../code/bad/.dsh-chapters/config.toml", "windw = 1");
    sandbox.run(&["archive", "--everywhere"]).exits(2).says("windw");
    assert_eq!(found_in(&sandbox, "walrus"), "good");
}
