//! Stores damaged on purpose: `verify` names each fault, and `--repair` mends what can be mended.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::support::logs::{Host, Log, filler};
use crate::support::{Run, Sandbox, cited_paths};

const FIRST_TURN: (&str, &str) = ("Why does the retry loop spin?", "It never sleeps.");

/// Two chapters, from two runs. The second cites an artifact.
struct Archived {
    sandbox: Sandbox,
    chapter: String,
    line: String,
    refs: String,
}

impl Archived {
    fn new() -> Self {
        let sandbox = Sandbox::new();
        let log = Log::new(Host::Codex, "s1").turn(FIRST_TURN.0, FIRST_TURN.1);
        sandbox.archive("s1.jsonl", &log);
        let log = log.prompt("Back off.").shell("cargo test", &filler("test", 600)).reply("Done.");
        let chapter = sandbox.archive("s1.jsonl", log).remove(0);
        let refs = sandbox.refs();
        Self { line: refs.split_whitespace().last().unwrap().to_owned(), sandbox, chapter, refs }
    }

    fn path(&self, name: &str) -> PathBuf {
        self.sandbox.project.join(".git/chapters").join(name)
    }

    fn shell(&self, script: &str) -> String {
        let mut command = self.sandbox.command("sh");
        command.args(["-ec", script]).env("GIT_DIR", self.path("")).env("LINE", &self.line);
        Run::of(&mut command, "").exits(0).stdout.trim().to_owned()
    }

    fn unpack(&self) {
        self.shell(
            r#"mv "$GIT_DIR"/objects/pack ../packs; mkdir "$GIT_DIR"/objects/pack
               for pack in ../packs/*.pack; do git unpack-objects -q < $pack; done"#,
        );
    }

    /// Empties the loose object that `revision` names, and returns its id.
    fn empty(&self, revision: &str) -> String {
        let id = self.shell(&format!("git rev-parse {revision}"));
        let path = self.path(&format!("objects/{}/{}", &id[..2], &id[2..]));
        replace(&path, b"");
        id
    }

    fn chapter_blob(&self) -> String {
        format!("$LINE:{}", self.chapter.trim_start_matches(".dsh-chapters/"))
    }

    #[track_caller]
    fn is_damaged(&self, kind: &str, words: &str) {
        let found = self.sandbox.run(&["verify", "--json"]).exits(1).json();
        let names = |damage: &Value| {
            damage["kind"] == kind && damage["message"].as_str().unwrap().contains(words)
        };
        assert!(found["damage"].as_array().unwrap().iter().any(names), "{found:#}");
    }

    #[track_caller]
    fn is_mended(&self) {
        assert!(self.sandbox.ok(&["verify", "--repair"]).contains("no damage"));
        self.sandbox.assert_fsck_is_clean();
        assert_eq!(self.sandbox.refs(), self.refs);
        assert!(self.sandbox.ok(&["export", "s1"]).contains("test line 99 of output"));
        assert!(!self.path("damaged").exists());
    }
}

/// git makes its files read-only.
fn replace(path: &Path, content: &[u8]) {
    fs::remove_file(path).unwrap();
    fs::write(path, content).unwrap();
}

#[test]
fn a_flipped_byte_anywhere_in_a_pack_or_its_index_is_found_and_mended() {
    let archived = Archived::new();
    archived.sandbox.ok(&["gc"]);
    archived.shell("cp -a .git/chapters ../saved");
    for extension in ["pack", "idx"] {
        let file =
            PathBuf::from(archived.shell(&format!("ls $GIT_DIR/objects/pack/*.{extension}")));
        let bytes = fs::read(&file).unwrap();
        for at in (0..bytes.len()).step_by(bytes.len() / 6).chain([11, 12, bytes.len() - 1]) {
            println!("byte {at} of the {extension}");
            let mut flipped = bytes.clone();
            flipped[at] ^= 0x50;
            replace(&file, &flipped);
            let read = archived.sandbox.run(&["export", "s1"]);
            assert!(matches!(read.code, Some(0 | 1)), "{read:?}");
            archived.is_damaged("corrupt", "objects/pack/pack-");
            archived.is_mended();
            archived.shell("rm -r .git/chapters; cp -a ../saved .git/chapters");
        }
    }
}

#[test]
fn a_lost_index_is_made_again_and_gc_waits_for_that() {
    let archived = Archived::new();
    archived.shell("rm s1.jsonl $GIT_DIR/objects/pack/*.idx");
    archived.is_damaged("corrupt", "has no index");
    archived.sandbox.run(&["gc"]).exits(1).says("verify --repair");
    archived.is_mended();
}

#[test]
fn a_blob_is_mended_from_its_copy_and_a_tree_from_the_records() {
    let archived = Archived::new();
    archived.unpack();
    archived.shell("rm s1.jsonl");
    archived.empty(&archived.chapter_blob());
    let tree = archived.empty("$LINE^{tree}");
    archived.is_damaged("missing", &archived.chapter);
    archived.is_damaged("missing", &format!("tree {tree}"));
    archived.is_mended();
}

#[test]
fn a_commit_is_mended_from_a_duplicate() {
    let archived = Archived::new();
    archived.unpack();
    let commit = archived.empty("$LINE");
    archived.shell("rm s1.jsonl; cp ../packs/* $GIT_DIR/objects/pack");
    archived.is_damaged("corrupt", &commit[2..]);
    archived.is_mended();
}

#[test]
fn blobs_and_commits_are_mended_from_the_log_but_not_from_an_edited_copy() {
    let archived = Archived::new();
    archived.unpack();
    archived.empty(&archived.chapter_blob());
    archived.empty("$LINE~");
    archived.sandbox.write(&archived.chapter, "edited");
    archived.is_mended();
    assert_eq!(archived.shell(&format!("cat {}.edited-*", archived.chapter)), "edited");
}

#[test]
fn everything_is_mended_from_the_remote() {
    let archived = Archived::new();
    archived.sandbox.link_new_remote();
    archived.sandbox.ok(&["push"]);
    archived.shell("rm -r s1.jsonl .dsh-chapters/2026* $GIT_DIR/objects/pack/*");
    archived.is_damaged("ref", "which is missing");
    archived.is_mended();
}

#[test]
fn a_line_whose_commits_cannot_be_made_again_is_archived_anew() {
    let archived = Archived::new();
    archived.shell("rm -r .dsh-chapters/2026* $GIT_DIR/objects/pack/*");
    archived.sandbox.run(&["verify", "--repair"]).exits(0).says("is archived anew");
    archived.sandbox.assert_fsck_is_clean();
    assert!(archived.sandbox.ok(&["export", "s1"]).contains(FIRST_TURN.0));
}

#[test]
fn a_lost_or_garbled_ref_is_given_back_and_gc_keeps_its_commits() {
    for (damage, words) in [
        ("git update-ref -d $LINE", "is lost"),
        ("git update-ref -d $LINE; rm $GIT_DIR/journal", "is lost"),
        ("git update-ref $LINE $LINE~", "was last moved to"),
        ("git update-ref $LINE $LINE~; rm $GIT_DIR/journal", "was last moved to"),
        (": > $GIT_DIR/$LINE", "is unreadable"),
        ("git rev-parse $LINE | tr 0-9 1-90 > ../id; mv ../id $GIT_DIR/$LINE", "was last moved to"),
        ("git pack-refs --all; echo junk > $GIT_DIR/packed-refs", "packed-refs is unreadable"),
        (": > $GIT_DIR/HEAD", "HEAD is unreadable"),
    ] {
        println!("{damage}");
        let archived = Archived::new();
        archived.shell(&format!("rm s1.jsonl; {damage}"));
        archived.is_damaged("ref", words);
        archived.sandbox.run(&["gc"]).exits(1);
        archived.is_mended();
    }
}

#[test]
fn what_cannot_be_mended_is_named_and_kept() {
    let archived = Archived::new();
    let text = archived.sandbox.read(&archived.chapter);
    archived.unpack();
    archived.empty(&archived.chapter_blob());
    archived.shell(&format!("rm s1.jsonl {}", archived.chapter));
    let said = archived.sandbox.run(&["verify", "--repair"]).exits(1).stdout;
    assert!(said.contains(&format!("{} is missing or corrupt", archived.chapter)), "{said}");
    assert!(said.contains("chapters/damaged") && archived.sandbox.refs() == archived.refs);

    archived.sandbox.write(&archived.chapter, text);
    archived.is_mended();
}

#[test]
fn copies_that_outlast_their_store_are_damage_and_gc_leaves_them() {
    let archived = Archived::new();
    archived.shell("rm -r .git/chapters");
    archived.is_damaged("uncommitted", &archived.chapter);
    archived.sandbox.archive("s2.jsonl", Log::new(Host::Codex, "s2").turn("Hello.", "Hello."));
    archived.sandbox.ok(&["gc"]);
    archived.is_damaged("uncommitted", &archived.chapter);
}

#[test]
fn a_record_that_is_untrue_is_named() {
    for (edit, kind, words) in [
        ("s/^from: 3/from: 4/", "coverage", "follows a gap"),
        ("s/^from: 3/from: 2/", "coverage", "follows an overlap"),
        ("s/^to: .*/to: 9/", "coverage", "stands for entries 3 to 9"),
        ("/^artifacts:/d", "dead-citation", "/artifacts/"),
        ("/^artifacts:/d", "malformed", "belies its record"),
        ("/^format:/d", "malformed", "names no format"),
    ] {
        let archived = Archived::new();
        archived.shell(&format!(
            "git update-ref $LINE $(git cat-file commit $LINE | sed '{edit}' |
                git hash-object -t commit -w --stdin)"
        ));
        archived.is_damaged(kind, words);
    }
}

#[test]
fn copies_that_differ_are_reported_and_are_no_damage() {
    let Archived { sandbox, chapter, .. } = &Archived::new();
    let text = sandbox.read(chapter);
    let artifact = cited_paths(&text)[0];
    fs::remove_file(sandbox.project.join(artifact)).unwrap();
    sandbox.write(chapter, "edited");
    let found = sandbox.json(&["verify"]);
    assert!(found["modified"][0] == **chapter && found["missing"][0] == artifact, "{found}");
    sandbox.ok(&["verify", "--repair"]);
    assert_eq!(
        (sandbox.read(chapter), sandbox.read(artifact)),
        (text.clone(), filler("test", 600))
    );
}

#[test]
fn a_pulled_removal_waits_until_a_lost_ref_is_given_back() {
    let (archived, other) = (Archived::new(), Sandbox::new());
    other.ok(&["link", &archived.sandbox.link_new_remote(), "--project", "shared"]);
    other.archive("s2.jsonl", Log::new(Host::Dsh, "s2").turn("Hello.", "Soon to go."));
    other.ok(&["push"]);
    archived.sandbox.ok(&["pull"]);
    other.ok(&["forget", "s2", "--yes"]);
    other.ok(&["push"]);

    archived.shell("rm s1.jsonl; git update-ref -d $LINE");
    archived.sandbox.run(&["pull"]).exits(1).says("is lost").says("verify --repair");
    archived.sandbox.ok(&["verify", "--repair"]);
    archived.sandbox.ok(&["pull"]);
    assert!(archived.sandbox.ok(&["export", "s1"]).contains("test line 99 of output"));
    assert!(!archived.sandbox.holds("Soon to go."));
}

#[test]
fn an_interrupted_removal_waits_for_that_too() {
    let archived = Archived::new();
    archived.sandbox.link_new_remote();
    archived.shell("rm s1.jsonl; git update-ref -d $LINE; echo [] > $GIT_DIR/local/sweep.json");
    archived.sandbox.run(&["pull"]).exits(1).says("is lost");
    archived.is_mended();
}

#[test]
fn a_session_that_is_beyond_repair_is_named_and_the_others_go_on() {
    for lost in ["$LINE", "$LINE~"] {
        let archived = Archived::new();
        let sandbox = &archived.sandbox;
        sandbox.ok(&["continue", "s1"]);
        archived.unpack();
        let commit = archived.empty(lost);
        archived.shell("rm -r s1.jsonl .dsh-chapters/2026* $GIT_DIR/cache");
        let edit = serde_json::json!({"file_path": "a.rs", "content": "fn sound() {}"});
        let log = Log::new(Host::ClaudeCode, "sound").prompt("Write it.").call("Write", edit);
        let chapter = sandbox.archive("s2.jsonl", log.result("ok", false).reply("Done.")).remove(0);
        sandbox.write(&chapter, "edited");
        for (command, shown) in [
            (&["status"][..], &*chapter),
            (&["restore"], &chapter),
            (&[], "sound"),
            (&["log"], "sound"),
            (&["show", &chapter], "Write it."),
            (&["blame", "a.rs"], "Write it."),
            (&["browse"], "index.html"),
            (&["search", "write"], &chapter),
        ] {
            let run = sandbox.run(command).exits(0).says("verify --repair");
            assert!(run.stdout.contains(shown), "{command:?}: {run:?}");
            assert_eq!(run.stderr.matches(&commit).count(), 1, "{command:?}: {run:?}");
        }
        archived.shell("rm -r .dsh-chapters");
        assert!(sandbox.ok(&["continue", "sou"]).contains(&chapter));
        assert!(sandbox.read(&chapter).contains("Write it."));

        let (remote, other) = (sandbox.link_new_remote(), Sandbox::new());
        other.ok(&["link", &remote, "--project", "shared"]);
        other.archive("s3.jsonl", Log::new(Host::Dsh, "s3").turn("Hello.", "From elsewhere."));
        other.ok(&["push"]);
        sandbox.run(&["sync"]).exits(1).says(&archived.line).says("everything else was exchanged");
        other.ok(&["pull"]);
        assert!(other.holds("Write it.") && sandbox.ok(&["export", "s3"]).contains("elsewhere"));
        sandbox.run(&["forget", "sound", "--yes"]).exits(1).says("nothing was removed");
    }
}

#[test]
fn a_chapter_that_cannot_be_read_is_named_and_the_others_are_searched() {
    let archived = Archived::new();
    let log = Log::new(Host::Dsh, "s2").prompt("Commit.");
    let log = log.shell("git commit -m Mend", "[main 1a2b3c4] Mend").reply("Done.");
    let chapter = archived.sandbox.archive("s2.jsonl", log).remove(0);
    archived.unpack();
    let blob = archived.empty(&archived.chapter_blob());
    let found = archived.sandbox.run(&["log", "--commit", "1a2b3c4"]).exits(0).says(&blob);
    assert!(found.stdout.contains(&chapter), "{found:?}");
}

#[test]
fn restore_names_a_copy_that_it_cannot_write_and_writes_the_others() {
    let archived = Archived::new();
    archived.unpack();
    archived.empty(&archived.chapter_blob());
    archived.shell("rm -r .dsh-chapters/2*");
    archived.sandbox.run(&["restore"]).exits(1).says(&archived.chapter).says("Restored ");
    assert_eq!(archived.shell("find .dsh-chapters/2* -type f | wc -l"), "2");
}
