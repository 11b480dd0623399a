//! However the user has set git up, and wherever the project is, the whole round works.

use std::fs;

use crate::support::logs::{Host, Log};
use crate::support::remotes::{ORIGIN, Remote};
use crate::support::{Run, Sandbox};

const SAID: &str = "Keep these\r\nline ends\r\nas they are.";

fn log(id: &str) -> Log {
    Log::new(Host::ClaudeCode, id).turn(SAID, "Kept.")
}

/// Archives, packs, pushes, and pulls into `other`.
fn round(sandbox: &Sandbox, other: &Sandbox) {
    let chapter = sandbox.archive("../s1.jsonl", log("s1")).remove(0);
    let remote = sandbox.link_new_remote();
    sandbox.ok(&["gc"]);
    sandbox.ok(&["push"]);
    other.ok(&["link", &remote, "--project", "shared"]);
    other.ok(&["pull"]);
    for machine in [sandbox, other] {
        assert!(machine.read(&chapter).contains(SAID));
        assert!(machine.ok(&["verify"]).ends_with("no damage.\n"));
        machine.assert_fsck_is_clean();
    }
    assert_eq!(sandbox.refs(), other.refs());
}

#[test]
fn the_users_settings_change_nothing() {
    for settings in [
        "[core]\nautocrlf = true\neol = crlf\nsafecrlf = true\n",
        "[commit]\ngpgSign = true\n[push]\ngpgSign = true\n[gpg]\nprogram = false\n",
        "[pack]\nindexVersion = 1\nwriteReverseIndex = true\n[core]\nlogAllRefUpdates = always\n",
        "[safe]\nbareRepository = explicit\n[transfer]\nfsckObjects = true\n",
        "[init]\ndefaultRefFormat = reftable\ndefaultObjectFormat = sha256\n",
    ] {
        println!("{settings}");
        let machines = [Sandbox::without_git(), Sandbox::without_git()];
        for machine in &machines {
            machine.write("../home/.gitconfig", settings);
            machine.git(&["init", "-q"]);
        }
        round(&machines[0], &machines[1]);
        assert_eq!(machines[0].git(&["status", "--porcelain"]), "");
    }
}

#[test]
fn without_an_identity_there_is_a_stand_in() {
    let sandbox = Sandbox::new();
    sandbox.write("../home/.gitconfig", "[user]\nuseConfigOnly = true\n");
    round(&sandbox, &Sandbox::new());
    assert_eq!(sandbox.store_git(&["log", "--all", "--format=%an"]), "git-chapters\n");
}

#[test]
fn no_repository_is_needed_and_one_may_come_later() {
    let sandbox = Sandbox::without_git();
    round(&sandbox, &Sandbox::without_git());
    sandbox.git(&["init", "-q"]);
    sandbox.archive("../s2.jsonl", log("s2"));
    assert_eq!(sandbox.json(&["verify"])["commits"], 2);
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? .gitignore\n");
}

#[test]
fn a_moved_project_keeps_its_archive_and_its_settings() {
    for mut sandbox in [Sandbox::new(), Sandbox::without_git()] {
        sandbox.archive("../s1.jsonl", log("s1"));
        sandbox.configure("deferFloorTokens = 300\n");
        sandbox.ok(&["status"]);
        let moved = sandbox.root.join("moved ü project");
        fs::rename(std::mem::replace(&mut sandbox.project, moved), &sandbox.project).unwrap();
        assert!(sandbox.archive("../s1.jsonl", log("s1")).is_empty());
        sandbox.archive("../s2.jsonl", log("s2"));
        sandbox.ok(&["gc"]);
        assert_eq!(sandbox.ok(&["verify"]), "Checked 2 commits and 2 files: no damage.\n");
        assert_eq!(sandbox.read(".dsh-chapters/config.toml"), "deferFloorTokens = 300\n");
        sandbox.assert_fsck_is_clean();
    }
}

#[test]
fn a_submodule_has_an_archive_of_its_own() {
    let (mut sandbox, library) = (Sandbox::new(), Sandbox::new());
    library.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    let url = library.project.to_str().unwrap();
    sandbox.git(&["-c", "protocol.file.allow=always", "submodule", "add", "-q", url, "library"]);
    sandbox.git(&["commit", "-q", "-m", "Add the library"]);
    sandbox.archive("../outer.jsonl", log("outer"));

    sandbox.project.push("library");
    round(&sandbox, &Sandbox::new());
    assert_eq!(sandbox.json(&["verify"])["commits"], 1);
    sandbox.project.pop();
    assert!(sandbox.project.join(".git/modules/library/chapters/objects").is_dir());
    assert_eq!(sandbox.git(&["status", "--porcelain"]), "?? s1.jsonl\n");
}

#[test]
fn a_conditional_include_gives_the_author_and_the_ssh_command() {
    for condition in ["hasconfig:remote.*.url:https://forge.invalid/**", "onbranch:main"] {
        let (remote, sandbox) = (Remote::at_path(), Sandbox::new());
        sandbox.git(&["remote", "add", "origin", ORIGIN]);
        let ssh = sandbox.write_script("../ssh", r#"for last; do :; done; exec sh -c "$last""#);
        sandbox.write(
            "../home/work",
            format!("[user]\nemail = work@example.com\n[core]\nsshCommand = {ssh}\n"),
        );
        sandbox.git(&["config", "--global", "core.sshCommand", "false"]);
        sandbox.git(&["config", "--global", &format!("includeIf.{condition}.path"), "work"]);
        // `hasconfig` came with git 2.36.
        let email = sandbox.git(&["config", "user.email"]);
        assert!(email == "work@example.com\n" || condition.starts_with("hasconfig"));

        sandbox.archive("../s1.jsonl", log("s1"));
        assert_eq!(sandbox.store_git(&["log", "--all", "--format=%ae"]), email);
        sandbox.ok(&["link", &format!("git@forge.invalid:{}", remote.url)]);
        sandbox.run(&["push"]).exits(if email.starts_with("work") { 0 } else { 4 });
    }
}

#[test]
fn a_credential_helper_is_asked_once() {
    let (remote, sandbox) = (Remote::by_http("me:opensesame"), Sandbox::new());
    let noting = format!("[ $1 != get ] || echo asked >> '{}/calls'", sandbox.root.display());
    sandbox.git(&[
        "config",
        "--global",
        "credential.helper",
        &sandbox.write_script("../a", &noting),
    ]);
    let answering = sandbox.write_script("../b", "echo username=me; echo password=opensesame");
    sandbox.git(&["config", "credential.helper", &answering]);
    assert!(!sandbox.run(&["link", &remote.url]).exits(0).stderr.contains("cannot be reached"));
    assert_eq!(sandbox.read("../calls"), "asked\n");
}

#[test]
fn a_git_that_is_too_old_is_refused_where_it_is_needed() {
    let sandbox = Sandbox::new();
    sandbox.link_new_remote();
    let old = r#"[ "$1" = --version ] && exec echo git version 2.31.1.windows.1
        PATH=${PATH#*:} exec git "$@""#;
    sandbox.write_script("../old/git", old);
    sandbox.write("../s1.jsonl", log("s1").to_string());
    let run = |command: &str| {
        let line = format!("PATH=$PWD/../old:$PATH exec git-chapters {command}");
        Run::of(sandbox.command("sh").args(["-c", &line]), "")
    };
    run("archive ../s1.jsonl").exits(0);
    for command in ["gc", "push", "pull", "forget s1 --yes", "doctor"] {
        run(command).exits(1).says("need git 2.32 or later, not 2.31");
    }
}
