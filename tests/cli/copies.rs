//! The readable copies are checked by blob id, and can always be written again.

use std::fs::{self, File};

use crate::support::Sandbox;
use crate::support::logs::{Host, Log, filler};

fn two_chapters() -> (Sandbox, Vec<String>) {
    let (sandbox, log) = (
        Sandbox::new(),
        Log::new(Host::Dsh, "s1").turn("Make the retry loop back off", "It waits 100 ms."),
    );
    sandbox.configure("deferFloorTokens = 50");
    let mut chapters = sandbox.archive("../s1.jsonl", &log);
    chapters.extend(sandbox.archive(
        "../s1.jsonl",
        log.prompt("Run the tests").shell("make test", &filler("test", 120)).reply("They pass."),
    ));
    (sandbox, chapters)
}

#[test]
fn an_edit_that_keeps_size_and_time_is_flagged_and_restored() {
    let (sandbox, chapters) = two_chapters();
    let (path, original) = (sandbox.project.join(&chapters[0]), sandbox.read(&chapters[0]));
    let (time, edited) = (
        fs::metadata(&path).unwrap().modified().unwrap(),
        original.replace("\nIt waits 100", "\nIt waits 900"),
    );
    fs::write(&path, &edited).unwrap();
    File::options().write(true).open(&path).unwrap().set_modified(time).unwrap();
    fs::remove_file(sandbox.project.join(&chapters[1])).unwrap();

    let notice = sandbox.ok(&["continue", "s1"]);
    assert!(
        notice.contains("msgs) ⚠ modified since archived\n2. ")
            && notice.contains("msgs) ⚠ missing since archived\n"),
        "{notice}"
    );
    let status = sandbox.json(&["status"]);
    assert_eq!(
        (&status["modified"][0], &status["missing"][0]),
        (&chapters[0].as_str().into(), &chapters[1].as_str().into())
    );
    assert!(
        sandbox.ok(&["diff", &chapters[0]]).contains("\n-It waits 100 ms.\n+It waits 900 ms.\n")
    );
    assert_eq!(sandbox.ok(&["show", &chapters[0]]), original);

    let restored = sandbox.json(&["restore"]);
    assert_eq!(sandbox.read(restored["restored"][0]["kept"].as_str().unwrap()), edited);
    assert!(!sandbox.ok(&["continue", "s1"]).contains('⚠'));
}

#[test]
fn everything_outlasts_git_clean() {
    let (sandbox, _) = two_chapters();
    let listing = || sandbox.git(&["-C", ".dsh-chapters", "ls-files", "--others"]);
    let before = listing();
    sandbox.git(&["clean", "-ffdxq"]);
    assert!(!sandbox.project.join(".dsh-chapters").exists());
    sandbox.ok(&["restore"]);
    assert_eq!((listing(), before.lines().count()), (before.clone(), 9));
    assert_eq!(sandbox.read(".dsh-chapters/config.toml"), "deferFloorTokens = 50");
}

#[test]
fn a_new_worktree_gets_its_copies_and_shares_the_settings() {
    let (sandbox, chapters) = two_chapters();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["worktree", "add", "-q", "../linked"]);
    sandbox.configure("retrievalHints = false");
    let notice = sandbox.ok(&["-C", "../linked", "continue", "s1"]);
    assert!(!notice.contains('⚠') && !notice.contains("Finding things"), "{notice}");
    assert_eq!(sandbox.read(&format!("../linked/{}", chapters[1])), sandbox.read(&chapters[1]));

    sandbox.archive(
        "../s2.jsonl",
        Log::new(Host::Dsh, "s2").turn("Work done in the first worktree", "Done."),
    );
    let notice = sandbox.ok(&["-C", "../linked", "continue", "s2"]);
    assert!(!notice.contains('⚠'), "what another worktree archived is not missing:\n{notice}");
}

#[test]
fn a_newer_format_is_refused() {
    let (sandbox, _) = two_chapters();
    sandbox.write(".git/chapters/chapters-format", "3\n");
    sandbox.run(&["log"]).exits(1).says("format 3").says("upgrade git-chapters");
}

#[test]
fn artifacts_get_subfolders_only_once_there_are_many_and_none_is_stored_twice() {
    let sandbox = Sandbox::new();
    sandbox.configure("deferFloorTokens = 300\n");
    let run = |log: Log, number| log.shell("make", &format!("step {number} passed\n").repeat(200));
    let log = (0..260).chain([0, 259]).fold(Log::new(Host::Codex, "s1").prompt("Build"), run);
    let chapter = sandbox.archive("s1.jsonl", log.reply("Built.")).remove(0);
    let folder =
        sandbox.project.join(chapter.split("/chapters/").next().unwrap()).join("artifacts");
    let entries = walkdir::WalkDir::new(folder).into_iter().flatten();
    let files = entries.filter(|entry| entry.file_type().is_file());
    let depths = Vec::from_iter(files.map(|file| file.depth()));
    assert_eq!((depths.len(), depths.iter().filter(|depth| **depth == 1).count()), (260, 256));
    sandbox.link_new_remote();
    sandbox.ok(&["push"]);
    sandbox.ok(&["verify"]);
}
