//! Every write, sync, rename and removal is failed in turn, and the program killed at each.
//! strace does both, so these tests run on Linux only, and fail if it is not installed.
#![cfg(target_os = "linux")]

use std::collections::HashMap;
use std::fs::{self, File};
use std::os::unix::fs::PermissionsExt;
use std::process::Stdio;
use std::time::SystemTime;

use crate::support::logs::{Host, Log, filler};
use crate::support::wait::wait_until;
use crate::support::{PROGRAM, Run, Sandbox};

const CHANGES: &str = "trace=/^(write|f(data)?sync|(rename|link|unlink)(at2?)?)$";
const FAULTS: [&str; 2] = ["error=ENOSPC", "signal=KILL"];

fn session(id: &str) -> Log {
    Log::new(Host::ClaudeCode, id).turn(&format!("Why does {id} spin?"), "It never sleeps.")
}

fn longer(id: &str) -> Log {
    session(id).prompt("Make it back off.").shell("cargo test", &filler(id, 600)).reply("Done.")
}

/// Whose calls are traced.
#[derive(Clone, Copy)]
enum Target {
    Program,
    PackObjects,
}

/// Runs the program with strace's `options`, and returns the calls that change files as well.
fn traced(sandbox: &Sandbox, target: Target, options: &str, arguments: &[&str]) -> (Run, String) {
    sandbox.command("strace").arg("-V").output().expect("these tests need strace");
    let trace = sandbox.root.join("trace");
    let strace = format!("strace -y -o '{}' -e '{CHANGES}' {options}", trace.display());
    let script = match target {
        Target::Program => format!(r#"exec {strace} "$0" "$@""#),
        Target::PackObjects => {
            let wrapper = format!("#!/bin/sh\nPATH=${{PATH#*:}} exec {strace} git \"$@\"\n");
            let wrapper = sandbox.project.join(sandbox.write("../bin/git", wrapper));
            fs::set_permissions(wrapper, fs::Permissions::from_mode(0o755)).unwrap();
            format!(r#"PATH='{}/bin':$PATH exec "$0" "$@""#, sandbox.root.display())
        }
    };
    let run = Run::of(sandbox.command("sh").args(["-c", &script, PROGRAM]).args(arguments), "");
    (run, fs::read_to_string(trace).unwrap())
}

/// What the archive says, apart from when a tombstone was made and where a result is kept.
fn state(sandbox: &Sandbox) -> Vec<String> {
    if !sandbox.project.join(".git/chapters/chapters-format").exists() {
        return Vec::new();
    }
    sandbox.assert_fsck_is_clean();
    let log = sandbox.store_git(&["log", "--all", "--format=%s %(trailers:key=to,separator=)"]);
    let names = sandbox.store_git(&["for-each-ref", "--format=%(refname)"]);
    let mut lines = Vec::from_iter(log.lines().chain(names.lines()).map(str::to_owned));
    lines.sort();
    lines
}

/// Runs `arguments` from the sandbox's present state once for each fault. `is_done` says what else
/// must hold once it has been run again.
fn survives(sandbox: &Sandbox, target: Target, arguments: &[&str], is_done: impl Fn() -> bool) {
    let shell = |script: &str| Run::of(sandbox.command("sh").args(["-c", script]), "").exits(0);
    shell("mkdir ../saved && cp -a ../project ../home ../saved");
    let old = state(sandbox);
    let (run, trace) = traced(sandbox, target, "", arguments);
    run.exits(0);
    let (new, mut counts, mut tried) = (state(sandbox), HashMap::new(), 0);
    assert!(is_done());
    for (call, rest) in trace.lines().filter_map(|line| line.split_once('(')) {
        let count = counts.entry(call).and_modify(|count| *count += 1).or_insert(1);
        if !rest.contains("/project/") || rest.contains("= -1 ") || rest.contains("/incoming") {
            continue;
        }
        for fault in FAULTS {
            shell("cd .. && rm -rf project home && cp -a saved/project saved/home .");
            let inject = format!("-e inject={call}:{fault}:when={count}");
            let (run, trace) = traced(sandbox, target, &inject, arguments);
            println!("{fault} at {call}({rest}\n{run:?}");
            assert!(trace.contains("(INJECTED)") || trace.contains("killed by SIGKILL"));
            sandbox.ok(&["verify"]);
            let now = state(sandbox);
            assert!(now == new || now == old && run.code != Some(0), "{now:?}");
            if fault == FAULTS[0] && run.code != Some(0) {
                run.exits(1).says("space");
            }
            sandbox.ok(arguments);
            assert_eq!(state(sandbox), new);
            let verified = sandbox.json(&["verify"]);
            assert!(is_done() && verified["modified"][0].is_null(), "{verified}");
            tried += 1;
        }
    }
    println!("survived {tried} faults");
    assert!(tried >= 8, "the trace was not understood:\n{trace}");
}

#[test]
fn the_first_archive_survives_every_fault() {
    let sandbox = Sandbox::new();
    let log = sandbox.write("s1.jsonl", session("s1").to_string());
    survives(&sandbox, Target::Program, &["archive", log], || {
        sandbox.git(&["status", "--porcelain"]) == "?? s1.jsonl\n"
    });
}

#[test]
fn a_later_archive_survives_every_fault() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    let log = sandbox.write("s1.jsonl", longer("s1").to_string());
    survives(&sandbox, Target::Program, &["archive", log], || {
        sandbox.objects().contains(&filler("s1", 600))
    });
}

#[test]
fn continue_survives_every_fault() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    // It loads in half the time.
    sandbox.configure("tokenizer = \"cl100k_base\"");
    survives(&sandbox, Target::Program, &["continue", "s1"], || {
        sandbox.refs().contains("refs/chapters/notices/")
    });
}

#[test]
fn pull_survives_every_fault() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    there.archive("s1.jsonl", session("s1"));
    let remote = there.link_new_remote();
    there.ok(&["push"]);
    here.ok(&["link", &remote, "--project", "shared"]);
    here.ok(&["pull"]);
    there.archive("s1.jsonl", longer("s1"));
    let chapters = there.archive("s2.jsonl", session("s2"));
    there.ok(&["push"]);
    survives(&here, Target::Program, &["pull"], || {
        here.read(&chapters[0]) == there.read(&chapters[0])
    });
}

#[test]
fn forget_survives_every_fault() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", longer("s1"));
    sandbox.archive("s2.jsonl", session("s2"));
    survives(&sandbox, Target::Program, &["forget", "s1", "--yes"], || {
        let mut grep = sandbox.command("grep");
        let found = Run::of(grep.args(["-r", "s1 line", ".git", ".dsh-chapters"]), "");
        found.stdout.is_empty() && !sandbox.objects().contains("s1 line")
    });
}

#[test]
fn gc_survives_every_fault_of_its_own_and_of_git() {
    for target in [Target::Program, Target::PackObjects] {
        let sandbox = Sandbox::new();
        sandbox.archive("s1.jsonl", session("s1"));
        sandbox.archive("s1.jsonl", longer("s1"));
        survives(&sandbox, target, &["gc"], || {
            fs::read_dir(sandbox.project.join(".git/chapters/objects/pack")).unwrap().count() == 2
        });
    }
}

/// The syncs, renames and removals of a run, each with the kind of file that it is about.
fn steps(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    let (run, trace) = traced(sandbox, Target::Program, "", arguments);
    run.exits(0);
    let step = |line: &str| {
        let call = ["fsync", "rename", "unlink"].into_iter().find(|call| line.starts_with(call))?;
        let (_, path) = line.rsplit_once(".git/chapters/").filter(|_| line.ends_with("= 0"))?;
        let path = path.split(['"', '>']).next()?;
        let kind = match path.rsplit_once('.').map(|(_, extension)| extension) {
            _ if path.starts_with("cache") || path.starts_with("incoming") => return None,
            Some(extension @ ("pack" | "idx" | "lock")) => extension,
            Some(_) => "temporary",
            None if path.starts_with("refs/") => ["ref", "folder"][usize::from(call == "fsync")],
            None => path,
        };
        Some(format!("{call} {kind}"))
    };
    trace.lines().filter_map(step).collect()
}

/// A kill does not test a power cut, after which only what was synced is there.
#[test]
fn data_is_synced_before_anything_points_at_it_or_its_old_copy_goes() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    let log = sandbox.write("s1.jsonl", longer("s1").to_string());
    assert_eq!(
        steps(&sandbox, &["archive", log]).join(", "),
        "fsync temporary, fsync temporary, rename pack, rename idx, fsync objects/pack, \
         fsync temporary, rename lock, rename ref, fsync folder"
    );
    let gc = steps(&sandbox, &["gc"]).join(", ");
    for order in [
        "fsync temporary, rename lock, rename packed-refs, unlink ref, fsync folder",
        "fsync pack, rename pack, fsync idx, rename idx, fsync objects/pack, unlink idx, unlink pack",
    ] {
        assert!(gc.contains(order), "{gc}");
    }
}

#[test]
fn a_disk_that_stays_full_or_read_only_gives_a_clear_error() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    let (log, before) = (sandbox.write("s1.jsonl", longer("s1").to_string()), sandbox.refs());
    let lock = sandbox.project.join(".git/chapters/writer");
    let read_only = format!("-e trace=openat -e inject=openat:error=EROFS -P '{}'", lock.display());
    for (fault, cause, hint) in [
        ("-e inject=fsync:error=ENOSPC", "No space left on device", "free some disk space"),
        (&read_only, "Read-only file system", "check the permissions"),
    ] {
        traced(&sandbox, Target::Program, fault, &["archive", log])
            .0
            .exits(1)
            .says(cause)
            .says(hint);
        traced(&sandbox, Target::Program, fault, &["verify"]).0.exits(0);
        assert_eq!(sandbox.refs(), before);
    }
}

/// Where its host keeps it.
fn crashed_log(sandbox: &Sandbox) -> String {
    let slug = sandbox.project.to_str().unwrap().replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    format!("../home/.claude/projects/{slug}/s2.jsonl")
}

/// Returns the copies that are left: an artifact and a chapter.
fn crash_while_archiving(sandbox: &Sandbox) -> [String; 2] {
    let log = &crashed_log(sandbox);
    sandbox.write(
        log,
        longer("s2").to_string().replace("/elsewhere", sandbox.project.to_str().unwrap()),
    );
    traced(sandbox, Target::Program, "-e inject=fsync:signal=KILL:when=4", &["archive", log]);
    serde_json::from_value(sandbox.json(&["verify"])["leftovers"].take()).unwrap()
}

#[test]
fn what_a_crash_left_stays_while_it_may_be_the_only_copy() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    let leftovers = crash_while_archiving(&sandbox);
    let are_there = || leftovers.each_ref().map(|path| sandbox.project.join(path).exists());
    let family = leftovers[0].split("/artifacts").next().unwrap();
    fs::remove_file(sandbox.project.join(crashed_log(&sandbox))).unwrap();
    for command in [&["gc"][..], &["forget", "s1", "--yes"], &["gc"]] {
        sandbox.run(command).exits(0).says("may be all that is left").says(family);
        assert_eq!(are_there(), [true; 2]);
    }
    sandbox.ok(&["forget", sandbox.write("s2.jsonl", longer("s2").to_string()), "--yes"]);
    assert_eq!(are_there(), [false; 2]);
}

#[test]
fn a_pulled_removal_takes_what_a_crash_left_of_its_session() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    here.ok(&["link", &there.link_new_remote(), "--project", "shared"]);
    here.archive("s1.jsonl", session("s1"));
    crash_while_archiving(&here);
    there.archive("s2.jsonl", longer("s2"));
    there.ok(&["forget", "s2", "--yes"]);
    there.ok(&["push"]);
    here.ok(&["pull"]);
    assert!(!here.holds("s2 line"));
}

#[test]
fn gc_removes_what_a_crash_left_but_no_edit_and_no_file_of_the_users() {
    let sandbox = Sandbox::new();
    let kept = sandbox.archive("s1.jsonl", session("s1")).remove(0);
    let [artifact, edited] = &crash_while_archiving(&sandbox);
    let notes = kept.replace(".md", "-notes.md");
    for path in [&kept, edited, &notes] {
        sandbox.write(path, "mine");
    }
    assert!(sandbox.objects().contains("s2 line"));

    sandbox.ok(&["gc"]);
    assert!([&kept, edited, &notes].iter().all(|path| sandbox.read(path) == "mine"));
    assert!(!sandbox.project.join(artifact).exists() && !sandbox.objects().contains("s2 line"));
    let litter = [".git/chapters", "-name", ".tmp-*", "-o", "-path", "*/sessions/*"];
    assert_eq!(Run::of(sandbox.command("find").args(litter), "").exits(0).stdout, "");
    sandbox.ok(&["verify"]);
}

#[test]
fn gc_keeps_a_crashs_pack_that_is_written_again_while_it_runs() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    crash_while_archiving(&sandbox);
    let (log, project) = (crashed_log(&sandbox), sandbox.project.display());
    // A hook archives just after git has packed what was reachable.
    let wrapper = format!(
        r#"PATH=${{PATH#*:}}; git "$@" || exit
        case $* in *pack-objects*) cd '{project}' && git-chapters archive '{log}' ;; esac"#
    );
    sandbox.write_script("../wrapper/git", &wrapper);
    let gc = r#"PATH=$PWD/../wrapper:$PATH exec git-chapters gc"#;
    Run::of(sandbox.command("sh").args(["-c", gc]), "").exits(0);
    assert!(sandbox.ok(&["export", "s2"]).contains("Why does s2 spin?"));
    sandbox.ok(&["verify"]);
}

#[test]
fn a_stale_lock_clears_itself_and_a_live_one_is_waited_for() {
    let sandbox = Sandbox::new();
    sandbox.archive("s1.jsonl", session("s1"));
    let (store, before) = (sandbox.project.join(".git/chapters"), sandbox.refs());
    let stale = store.join(format!("{}.lock", before.split_whitespace().last().unwrap()));
    File::create(&stale).unwrap().set_modified(SystemTime::UNIX_EPOCH).unwrap();
    let live = File::open(store.join("writer")).unwrap();
    live.lock().unwrap();

    let log = sandbox.write("s1.jsonl", longer("s1").to_string());
    let mut command = sandbox.command(PROGRAM);
    let mut waiting = command.args(["archive", log]).stdout(Stdio::null()).spawn().unwrap();
    let open_files = || fs::read_dir(format!("/proc/{}/fd", waiting.id())).unwrap().flatten();
    wait_until("the writer waits for the lock", || {
        open_files().any(|file| file.path().read_link().is_ok_and(|to| to.ends_with("writer")))
    });
    sandbox.ok(&["verify"]);
    assert_eq!(sandbox.refs(), before);

    live.unlock().unwrap();
    assert!(waiting.wait().unwrap().success() && !stale.exists() && sandbox.refs() != before);
}
