//! Installing keeps what was there, touches no other project, and can be undone to the byte.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::logs::{Host, Log};
use crate::support::{PROGRAM, Run, Sandbox};

const AGENTS: [&str; 5] = ["claude-code", "codex", "dsh", "gemini", "opencode"];
const CLAUDE: &str = ".claude/settings.local.json";
const POST_CHECKOUT: &str = ".git/hooks/post-checkout";

/// Every file and folder on the machine but git's and the archive's.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, Option<String>> {
    let mut found = BTreeMap::new();
    for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
        if ![".git", ".dsh-chapters", ".dockerignore", ".hgignore"]
            .iter()
            .any(|own| path.ends_with(own))
        {
            if path.is_dir() {
                found.extend(snapshot(&path));
            }
            found.insert(path.clone(), fs::read_to_string(path).ok());
        }
    }
    found
}

fn with_settings_of_its_own() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, r#"{"hooks":{"Stop":[{"hooks":[{"command":"beep"}]}],"PreCompact":[]}}"#);
    sandbox.write(
        "../home/.claude.json",
        "{\n  \"apiKey\": \"not-for-copying\",\n  \"projects\": {}\n}",
    );
    sandbox.write(".codex/config.toml", "# mine\nmodel = 'big'");
    sandbox.write(".gemini/settings.json", "{\n\t// mine\n\t\"mcpServers\": {}\n}\n");
    fs::create_dir(sandbox.project.join(".opencode")).unwrap();
    sandbox
}

#[test]
fn installing_can_be_previewed_repeated_and_undone() {
    let sandbox = with_settings_of_its_own();
    let (before, status) = (snapshot(&sandbox.root), sandbox.git(&["status", "-suall"]));
    for agent in AGENTS {
        let preview = sandbox.ok(&["install", agent, "--dry-run"]);
        assert!(preview.contains("create  ") && !preview.contains("not-for-copying"), "{preview}");
    }
    assert_eq!(snapshot(&sandbox.root), before);
    assert!(!sandbox.project.join(".dsh-chapters").exists());

    for agent in AGENTS {
        sandbox.ok(&["install", agent]);
        assert!(sandbox.ok(&["install", agent]).contains("nothing to change"), "{agent}");
    }
    let settings: Value = serde_json::from_str(&sandbox.read(CLAUDE)).unwrap();
    let stop = |group: usize| &settings["hooks"]["Stop"][group]["hooks"][0]["command"];
    assert_eq!((stop(0), stop(1)), (&json!("beep"), &json!("git-chapters hook claude-code")));
    assert_eq!(sandbox.git(&["status", "-suall"]), status);
    assert!(
        !sandbox.read(".git/chapters/local/installed/claude-code.json").contains("not-for-copying")
    );

    sandbox.ok(&["uninstall"]);
    assert_eq!(snapshot(&sandbox.root), before);
    assert!(!sandbox.read(".git/info/exclude").contains("install"));
    assert!(!sandbox.project.join(POST_CHECKOUT).exists());
}

#[test]
fn what_the_user_changed_in_the_meantime_outlasts_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["install", "claude-code"]);
    sandbox.write(CLAUDE, sandbox.read(CLAUDE).replacen('{', "{\n  \"model\": \"big\",", 1));
    sandbox.ok(&["uninstall", "claude-code"]);
    assert_eq!(sandbox.read(CLAUDE), "{\n  \"model\": \"big\"\n}\n");
}

#[test]
fn a_file_that_was_committed_in_the_meantime_outlasts_uninstall() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["install", "copilot"]);
    sandbox.git(&["add", "--force", ".github"]);
    assert!(sandbox.ok(&["uninstall"]).contains("is committed, so it stays"));
    assert_eq!(sandbox.git(&["diff"]), "");
}

#[test]
fn what_opencode_fetched_for_the_plugin_goes_with_it_unless_something_else_needs_it() {
    for (own, stays) in [(None, false), (Some(".opencode/plugins/mine.js"), true)] {
        let sandbox = Sandbox::new();
        sandbox.ok(&["install", "opencode"]);
        let fetched = sandbox.write(".opencode/node_modules/@opencode-ai/plugin/index.js", "");
        sandbox.write(".opencode/package.json", r#"{"dependencies":{"@opencode-ai/plugin":"1"}}"#);
        if let Some(own) = own {
            sandbox.write(own, "");
        }
        sandbox.ok(&["uninstall"]);
        assert_eq!([fetched, ".opencode"].map(|it| sandbox.project.join(it).exists()), [stays; 2]);
    }
}

#[test]
fn with_no_name_it_installs_into_the_agents_that_it_finds() {
    let sandbox = Sandbox::new();
    let only_home = |arguments: &[&str]| {
        let mut command = sandbox.command(PROGRAM);
        Run::of(command.env("PATH", "").args(arguments), "")
    };
    only_home(&["install"]).exits(1).says("found no agent");
    sandbox.write("../home/.codex/config.toml", "");
    let installed = only_home(&["install", "--json"]).exits(0).json();
    assert_eq!(installed["hosts"].as_array().unwrap().len(), 1);
    assert!(installed["hosts"][0]["advice"][0].as_str().unwrap().contains("Hooks need review"));
    assert!(sandbox.read(".codex/hooks.json").contains(PROGRAM), "it is not on PATH");
}

#[test]
fn a_file_that_is_broken_or_committed_is_named_and_left_alone() {
    let sandbox = Sandbox::new();
    sandbox.write(CLAUDE, "{\"model\": ");
    sandbox.run(&["install", "claude-code"]).exits(1).says("settings.local.json is not valid JSON");
    assert_eq!(sandbox.read(CLAUDE), "{\"model\": ");

    sandbox.git(&["add", sandbox.write(".gemini/settings.json", "{}\n")]);
    sandbox.run(&["install", "gemini"]).exits(1).says("--tracked");
    assert_eq!(sandbox.git(&["diff"]), "");
    sandbox.ok(&["install", "gemini", "--tracked"]);
    assert!(sandbox.git(&["diff"]).contains("hook gemini"));
    sandbox.ok(&["uninstall", "gemini"]);
    assert_eq!(sandbox.git(&["diff"]), "");
}

#[cfg(unix)]
#[test]
fn linked_and_private_settings_stay_so() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let sandbox = Sandbox::new();
    let real = sandbox.project.join(sandbox.write("../dotfiles/claude.json", "{}"));
    fs::set_permissions(&real, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&real, sandbox.home.join(".claude.json")).unwrap();
    sandbox.ok(&["install", "claude-code"]);
    assert!(sandbox.read("../dotfiles/claude.json").contains("mcpServers"));
    assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640);
}

#[cfg(unix)]
#[test]
fn files_behind_a_linked_folder_are_known_by_where_they_are() {
    use std::os::unix::fs::symlink;

    let sandbox = Sandbox::new();
    sandbox.write("agents/settings.json", "{}\n");
    symlink("agents", sandbox.project.join(".gemini")).unwrap();
    sandbox.git(&["add", "agents", ".gemini"]);
    sandbox.git(&["commit", "-q", "-m", "Start"]);
    sandbox.run(&["install", "gemini"]).exits(1).says("--tracked");
    assert_eq!(sandbox.git(&["status", "-suall"]), "");
    sandbox.ok(&["uninstall"]);

    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    fs::create_dir(sandbox.project.join(".claude")).unwrap();
    symlink(sandbox.project.join(".claude"), sandbox.root.join("linked/.claude")).unwrap();
    sandbox.ok(&["install", "claude-code"]);
    sandbox.ok(&["uninstall"]);
}

#[test]
fn a_new_worktree_gets_its_hooks_from_git_until_the_last_agent_is_uninstalled() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.ok(&["install", "codex"]);
    sandbox.ok(&["install", "opencode"]);
    sandbox.ok(&["uninstall", "opencode"]);
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    assert_eq!(sandbox.read("../linked/.codex/config.toml"), sandbox.read(".codex/config.toml"));
    assert!(!sandbox.root.join("linked/.dsh-chapters").exists(), "that waits for its first use");
    sandbox.git(&["worktree", "remove", "../linked"]);
}

#[test]
fn an_agent_that_reads_no_settings_above_gets_them_in_its_subfolder() {
    let sandbox = Sandbox::new();
    sandbox.git(&["add", sandbox.write("pages/[slug]/index.js", "")]);
    let status = sandbox.git(&["status", "-suall"]);
    sandbox.ok(&["install", "gemini"]);
    let report = sandbox.run(&["-C", "pages/[slug]", "doctor"]).exits(1).stdout;
    assert!(report.contains("when started in pages/[slug], gemini"), "{report}");
    sandbox.ok(&["-C", "pages/[slug]", "install", "gemini"]);
    sandbox.ok(&["-C", "pages/[slug]", "doctor"]);
    assert!(sandbox.read("pages/[slug]/.gemini/settings.json").contains("hook gemini"));
    assert_eq!(sandbox.git(&["status", "-suall"]), status);
    sandbox.ok(&["uninstall"]);
    assert!(!sandbox.project.join("pages/[slug]/.gemini").exists());
}

#[test]
fn the_files_stay_hidden_when_the_project_has_moved() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["install", "gemini"]);
    fs::rename(&sandbox.project, sandbox.root.join("moved")).unwrap();
    fs::create_dir(&sandbox.project).unwrap();
    sandbox.ok(&["-C", "../moved", "doctor"]);
    sandbox.ok(&["-C", "../moved", "install", "gemini"]);
    assert_eq!(sandbox.git(&["-C", "../moved", "status", "-suall"]), "");
}

#[test]
fn the_logs_that_the_project_has_are_archived_unless_that_is_declined() {
    let sandbox = Sandbox::new();
    let log = Log::in_directory(Host::ClaudeCode, "old", sandbox.project.to_str().unwrap());
    let log = log.turn("Why tabs?", "For the lexer.");
    sandbox.write("../home/.claude/projects/project/old.jsonl", log.to_string());
    for declined in ["--dry-run", "--no-archive"] {
        assert_eq!(sandbox.json(&["install", "claude-code", declined])["archived"], Value::Null);
    }
    assert!(!sandbox.objects().contains("For the lexer."));
    assert!(sandbox.ok(&["install", "claude-code"]).contains("Archived 1 chapter of 1 session"));
    assert!(sandbox.objects().contains("For the lexer."));
}

#[test]
fn without_the_git_hook_a_new_or_cleaned_worktree_gets_its_hooks_on_first_use() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.write(POST_CHECKOUT, "# mine\n");
    sandbox.ok(&["install", "gemini"]);
    let settings = sandbox.read(".gemini/settings.json");
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    sandbox.git(&["clean", "-ffdxq"]);
    let report = sandbox.run(&["doctor"]).exits(1).stdout;
    assert!(report.contains("linked/.gemini/settings.json is missing"), "{report}");
    sandbox.ok(&["-C", "../linked", "status"]);
    sandbox.ok(&["doctor"]);
    for worktree in [".", "../linked"] {
        assert_eq!(sandbox.read(&format!("{worktree}/.gemini/settings.json")), settings);
        assert_eq!(sandbox.git(&["-C", worktree, "status", "-s"]), "");
    }
    sandbox.ok(&["uninstall"]);
    assert!(!sandbox.root.join("linked/.gemini").exists());
    assert_eq!(sandbox.read(POST_CHECKOUT), "# mine\n");
}

#[test]
fn doctor_finds_hooks_that_are_missing_switched_off_or_failing() {
    let sandbox = Sandbox::new();
    let problems = || sandbox.run(&["doctor"]).exits(1).stdout;
    sandbox.run(&["doctor"]).exits(1).says("no hooks are installed");
    sandbox.ok(&["install", "claude-code"]);
    assert!(sandbox.ok(&["doctor"]).contains("claude-code: ok"));

    sandbox.write(CLAUDE, sandbox.read(CLAUDE).replace("\"Stop\"", "\"Notification\""));
    assert!(problems().contains("settings.local.json is not as `install` would leave it"));
    sandbox.write("../home/.claude/settings.json", "{\"disableAllHooks\": true}");
    assert!(problems().contains("switches off all hooks"));
    let stop = json!({"hook_event_name": "Stop", "session_id": "lost"}).to_string();
    sandbox.run_with_input(&["hook", "claude-code"], &stop).exits(0);
    assert!(problems().contains("Stop hook failed"));
    sandbox.ok(&["install", "codex"]);
    assert!(problems().contains("as untrusted or disabled: SessionStart, Stop"));
}

#[test]
fn the_dsh_profiles_serve_only_projects_that_asked_and_go_with_the_last() {
    let sandbox = Sandbox::new();
    let before = snapshot(&sandbox.home);
    sandbox.git(&["init", "-q", "../other"]);
    let answers = |project: &str| {
        let start = json!({"hook_event_name": "SessionStart", "session_id": "s1"}).to_string();
        let run = sandbox.run_with_input(&["-C", project, "hook", "dsh", "--if-installed"], &start);
        !run.exits(0).stdout.is_empty()
    };
    sandbox.ok(&["install", "dsh"]);
    assert!(answers(".") && !answers("../other"));
    assert!(!sandbox.root.join("other/.git/chapters").exists());

    sandbox.ok(&["-C", "../other", "install", "dsh"]);
    sandbox.ok(&["uninstall"]);
    assert!(!answers(".") && answers("../other"));
    sandbox.ok(&["-C", "../other", "doctor"]);
    sandbox.ok(&["-C", "../other", "uninstall"]);
    assert_eq!(snapshot(&sandbox.home), before);
}

#[test]
fn the_home_folder_is_no_project() {
    let sandbox = Sandbox::new();
    let before = snapshot(&sandbox.home);
    sandbox.run(&["-C", "../home", "install", "codex"]).exits(2).says("your home folder");
    assert_eq!(snapshot(&sandbox.home), before);
}

#[test]
fn install_says_which_compaction_it_set_up_and_follows_the_settings() {
    let sandbox = with_settings_of_its_own();
    let install = |agent| sandbox.json(&["install", agent])["hosts"][0]["compaction"].take();
    assert_eq!(AGENTS.map(install), ["replace", "follow", "replace", "follow", "replace"]);
    let codex = sandbox.read(".codex/config.toml");

    sandbox.configure("compaction = 'replace'\n[hosts.dsh]\ncompaction = 'follow'");
    assert!(sandbox.run(&["doctor"]).exits(1).stdout.contains(".codex/config.toml is not as"));
    assert_eq!(AGENTS.map(install), ["replace", "replace", "follow", "follow", "replace"]);
    assert!(sandbox.read(".codex/config.toml").contains("[features.token_budget]"));

    sandbox.configure("");
    assert!(
        sandbox.ok(&["install", "codex"]).contains("the checkpoint follows the agent's summary")
    );
    assert_eq!(sandbox.read(".codex/config.toml"), codex);
    sandbox.ok(&["uninstall"]);
    assert_eq!(sandbox.read(".codex/config.toml"), "# mine\nmodel = 'big'");
}

#[test]
fn a_file_that_is_no_longer_installed_is_taken_out() {
    let sandbox = Sandbox::new();
    sandbox.ok(&["install", "dsh"]);
    let plugin = "../home/.dsh/profiles/chapters/plugin";
    let old = format!("{plugin}/client.js");
    sandbox.write(&old, sandbox.read(&format!("{plugin}/index.js")));
    assert!(sandbox.ok(&["install", "dsh"]).contains("remove  "));
    assert!(!sandbox.project.join(old).exists());
}
