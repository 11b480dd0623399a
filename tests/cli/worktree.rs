//! Nothing in the working tree gives the conversations away, and nothing done to it loses them.
#![cfg(unix)]

use std::fs::{self, File};
use std::os::unix::fs::{MetadataExt, symlink};
use std::time::SystemTime;

use crate::support::logs::{Host, Log};
use crate::support::{Run, Sandbox};

const SETTINGS: &str = ".dsh-chapters/config.toml";
const PATTERN: &str = "secretPatterns = ['ACME-\\d{8}']\n";

fn archive(sandbox: &Sandbox, id: &str, prompt: &str) -> String {
    let log = Log::new(Host::Codex, id).turn(prompt, "Noted.");
    sandbox.archive(&format!("../{id}.jsonl"), log).remove(0)
}

#[track_caller]
fn shell(sandbox: &Sandbox, script: &str) -> String {
    Run::of(sandbox.command("sh").args(["-ec", script]), "").exits(0).stdout
}

fn status(sandbox: &Sandbox) -> String {
    sandbox.git(&["status", "--porcelain"])
}

/// The project as 0.1.0 left it.
fn undo_protection(sandbox: &Sandbox, top: &str) {
    let script = "rm -f .dockerignore .hgignore .dsh-chapters/.[rpm]* .dsh-chapters/.gitignore
        chmod 755 .dsh-chapters $(git rev-parse --git-common-dir)/chapters";
    shell(sandbox, &format!("cd {top}; {script}"));
}

#[test]
fn a_new_repository_stages_no_copy() {
    for sandbox in [Sandbox::new(), Sandbox::without_git()] {
        archive(&sandbox, "s1", "A private question");
        let staged = shell(&sandbox, "rm -rf .git; git init -q; git add -A; git ls-files");
        assert!(!staged.contains(".dsh-chapters"), "{staged}");
    }
}

#[test]
fn an_existing_project_is_protected_by_its_next_command_which_says_so() {
    let sandbox = Sandbox::new();
    archive(&sandbox, "s1", "A private question");
    undo_protection(&sandbox, ".");
    sandbox.write("MANIFEST.in", "global-include *.md");
    sandbox.write("docker/web.Dockerfile.dockerignore", ".git\r\n");

    sandbox
        .run(&["log"])
        .exits(0)
        .says("added `**/.dsh-chapters`, `.git/chapters` to .dockerignore;")
        .says("added `syntax: glob`, `.dsh-chapters/` to .hgignore;")
        .says("added `prune .dsh-chapters`, `prune .git/chapters` to MANIFEST.in;");
    assert_eq!(
        sandbox.read("MANIFEST.in"),
        "global-include *.md\nprune .dsh-chapters\nprune .git/chapters\n"
    );
    assert_eq!(sandbox.read("docker/web.Dockerfile.dockerignore"), ".git\r\n**/.dsh-chapters\r\n");
    assert_eq!(sandbox.read(".dsh-chapters/.gitignore"), "*\n");
    for folder in [".dsh-chapters", ".git/chapters"] {
        assert_eq!(fs::metadata(sandbox.project.join(folder)).unwrap().mode() & 0o777, 0o700);
    }
    assert_eq!(status(&sandbox), "?? MANIFEST.in\n?? docker/\n");
    assert_eq!(sandbox.run(&["log"]).stderr, "");
}

#[test]
fn an_ignore_file_of_ours_is_shown_to_git_once_it_is_the_users() {
    let sandbox = Sandbox::new();
    archive(&sandbox, "s1", "A private question");
    assert_eq!(status(&sandbox), "");
    sandbox.write(".dockerignore", "node_modules\n");
    sandbox.run(&["log"]).says("git now sees .dockerignore");
    assert_eq!(sandbox.read(".dockerignore"), "node_modules\n**/.dsh-chapters\n.git/chapters\n");
    assert_eq!(status(&sandbox), "?? .dockerignore\n");
}

#[test]
fn an_ignore_file_that_links_out_of_the_project_is_not_written() {
    let sandbox = Sandbox::new();
    symlink(
        sandbox.write("../home/.profile", "umask 022\n"),
        sandbox.project.join(".dockerignore"),
    )
    .unwrap();
    sandbox.run(&["init"]).exits(0).says("link out of the project");
    assert_eq!(sandbox.read("../home/.profile"), "umask 022\n");
}

#[test]
fn a_further_worktree_shares_the_copies_on_disk() {
    let sandbox = Sandbox::new();
    let first = archive(&sandbox, "s1", "Before the worktree");
    shell(&sandbox, "git commit -q --allow-empty -m Start; git worktree add -q ../linked");
    let is_shared = |chapter: &str| {
        sandbox.ok(&["-C", "../linked", "log"]);
        let inode = |top: &str| fs::metadata(sandbox.root.join(top).join(chapter)).unwrap().ino();
        inode("project") == inode("linked")
    };
    assert!(is_shared(&first));
    assert!(is_shared(&archive(&sandbox, "s2", "After the worktree")));

    shell(&sandbox, &format!("rm ../linked/{first}; cp {first} ../linked/{first}"));
    undo_protection(&sandbox, "../linked");
    assert!(is_shared(&first));
    sandbox.git(&["worktree", "remove", "../linked"]);
    assert!(sandbox.read(&first).contains("Before the worktree"));
}

#[test]
fn an_archive_begun_before_git_init_outlasts_git_clean() {
    let sandbox = Sandbox::without_git();
    sandbox.configure(PATTERN);
    let chapter = archive(&sandbox, "s1", "A private question");
    sandbox.git(&["init", "-q"]);
    sandbox.run(&["log"]).exits(0).says("Moved the archive");
    sandbox.git(&["clean", "-ffdxq"]);
    sandbox.ok(&["verify"]);
    assert!(sandbox.read(&chapter).contains("A private question"));
    assert_eq!(sandbox.read(SETTINGS), PATTERN);
}

#[test]
fn a_setting_that_was_just_written_outlasts_git_clean() {
    let sandbox = Sandbox::new();
    archive(&sandbox, "s1", "Hello");
    sandbox.configure(PATTERN);
    sandbox.git(&["clean", "-ffdxq"]);
    archive(&sandbox, "s2", "The key is ACME-87654321");
    assert!(!sandbox.objects().contains("87654321"));
}

#[test]
fn a_settings_file_that_is_replaced_or_deleted_is_so_in_every_worktree() {
    let sandbox = Sandbox::new();
    shell(&sandbox, "git commit -q --allow-empty -m Start; git worktree add -q ../linked");
    sandbox.ok(&["init"]);
    let in_linked = || sandbox.read(&format!("../linked/{SETTINGS}"));
    sandbox.write("../new.toml", PATTERN);
    shell(&sandbox, &format!("mv ../new.toml {SETTINGS}"));
    sandbox.ok(&["-C", "../linked", "log"]);
    assert_eq!(in_linked(), PATTERN);

    fs::remove_file(sandbox.project.join(SETTINGS)).unwrap();
    sandbox.run(&["log"]).says("its settings no longer hold");
    assert!(!in_linked().contains("\nsecretPatterns"));
    assert_eq!(sandbox.read(".git/chapters/local/config.deleted.toml"), PATTERN);
}

#[test]
fn settings_that_came_with_the_code_weaken_nothing_and_replace_none_of_mine() {
    let token = ["ghp", "aB3dE5gH7jK9mN1pQ3sT5vW7yZ9bC1dF3hJ5"].join("_");
    for weakening in ["redactSecrets = false", "secretAllowList = ['.*']"] {
        let sandbox = Sandbox::new();
        sandbox.configure(PATTERN);
        sandbox.ok(&["init"]);
        // As a checkout does it.
        fs::remove_file(sandbox.project.join(SETTINGS)).unwrap();
        sandbox.configure(&format!("{weakening}\nwindow = 54321\n"));
        let blob = sandbox.git(&["hash-object", "-w", SETTINGS]);
        let entry = format!("100644,{},{SETTINGS}", blob.trim());
        sandbox.git(&["update-index", "--add", "--cacheinfo", &entry]);

        archive(&sandbox, "s1", &format!("Use {token} and ACME-87654321"));
        assert!(!sandbox.objects().contains(&token) && !sandbox.objects().contains("87654321"));
        let run = sandbox.run(&["continue", "s1", "--json"]).says("came with the project's code");
        assert_eq!(run.json()["budget"]["window"], 54321);
        assert_eq!(sandbox.git(&["diff", "--name-only"]), "");
    }
}

#[test]
fn settings_that_were_unpacked_weaken_nothing() {
    let sandbox = Sandbox::without_git();
    sandbox.configure("redactSecrets = false");
    let file = File::options().write(true).open(sandbox.project.join(SETTINGS)).unwrap();
    assert_eq!(sandbox.run(&["log"]).stderr, "");
    file.set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let is_dated = file.metadata().unwrap().created().is_ok();
    assert_eq!(sandbox.run(&["log"]).stderr.contains("`redactSecrets` in"), is_dated);
}

#[test]
fn no_hook_runs_in_a_repository_that_git_refuses() {
    let sandbox = Sandbox::new();
    sandbox.write(".git/hooks/post-archive", "#!/bin/sh\ntouch ../ran\n");
    shell(&sandbox, "chmod +x .git/hooks/post-archive");
    sandbox.write("../s1.jsonl", Log::new(Host::Codex, "s1").turn("Hello", "Hello").to_string());
    let mut command = sandbox.command(crate::support::PROGRAM);
    command.args(["archive", "../s1.jsonl"]).env("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1");
    Run::of(&mut command, "").exits(0).says("was not run").says("safe.directory");
    assert!(!sandbox.root.join("ran").exists());
    archive(&sandbox, "s2", "Hello again");
    assert!(sandbox.root.join("ran").exists());
}

#[test]
#[cfg(target_os = "linux")]
fn a_project_whose_path_is_not_utf8_is_archived_and_install_says_why_it_cannot() {
    use std::os::unix::ffi::OsStrExt;
    let mut sandbox = Sandbox::new();
    let latin_1 = sandbox.root.join(std::ffi::OsStr::from_bytes(b"caf\xe9"));
    fs::rename(std::mem::replace(&mut sandbox.project, latin_1), &sandbox.project).unwrap();
    let log = Log::new(Host::Codex, "s1").turn("A question", "Noted.").to_string();
    sandbox.ok(&["archive", sandbox.write("s1.jsonl", log)]);
    assert!(sandbox.ok(&["continue", "s1"]).contains("/chapters/001-"));
    sandbox.run(&["install", "codex"]).exits(2).says("which are UTF-8");
    assert!(!sandbox.project.join(".codex").exists());
    for command in [&["uninstall", "codex"][..], &["status"], &["gc"], &["verify"]] {
        sandbox.json(command);
    }
}
