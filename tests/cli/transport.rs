//! Sharing over SSH, and through a connection that breaks. A script stands in for ssh, and runs
//! the remote's command here.

use std::fs;

use crate::support::logs::{Host, Log, filler};
use crate::support::remotes::Remote;
use crate::support::{PROGRAM, Run, Sandbox};

const RUNS_IT: &str = r#"exec sh -c "$command""#;

/// Makes `body` the machine's ssh. It is given the remote's `$command`.
fn write_ssh(machine: &Sandbox, body: &str) -> String {
    let calls = machine.root.join("calls");
    let noting = format!(r#"for command; do :; done; echo "$*" >> '{}'"#, calls.display());
    machine.write_script("../stand-in/ssh", &format!("{noting}\n{body}"))
}

fn machine_with_ssh(remote: &Remote) -> Sandbox {
    let machine = remote.machine();
    machine.git(&["config", "core.sshCommand", &write_ssh(&machine, RUNS_IT)]);
    let url = format!("git@forge.invalid:{}", remote.url);
    assert_eq!(machine.run(&["link", &url]).exits(0).stderr, "");
    machine
}

/// Its output does not compress well, so that a pack of it is far longer than the talk around it.
fn log(id: &str) -> Log {
    let numbers = (1..4000_u64).map(|n| format!("{}\n", n.pow(5) % 999_983));
    let output = filler(id, 60) + &String::from_iter(numbers);
    Log::new(Host::Dsh, id).prompt("Run it").shell("make", &output).reply("Done.")
}

#[track_caller]
fn assert_whole(machine: &Sandbox) {
    machine.ok(&["verify"]);
    machine.assert_fsck_is_clean();
    assert!(!machine.project.join(".git/chapters/incoming").exists());
}

#[test]
fn ssh_is_the_projects_command_or_the_environments() {
    let remote = Remote::at_path();
    let (a, b) = (machine_with_ssh(&remote), remote.machine());
    a.archive("a.jsonl", log("one"));
    assert_eq!(a.json(&["sync"])["pushed"]["sessions"], 1);
    assert!(a.read("../calls").contains("git@forge.invalid git-receive-pack"));

    let (ssh, url) =
        (write_ssh(&b, RUNS_IT), format!("ssh://git@forge.invalid:2222{}", remote.url));
    for arguments in [&["link", &url][..], &["pull"]] {
        Run::of(b.command(PROGRAM).args(arguments).env("GIT_SSH_COMMAND", &ssh), "").exits(0);
    }
    assert!(b.read("../calls").contains("-p 2222 git@forge.invalid git-upload-pack"));
    assert_eq!(a.shared_refs(), b.shared_refs());
}

#[test]
fn what_ssh_says_when_it_fails_is_passed_on() {
    let remote = Remote::at_path();
    let machine = machine_with_ssh(&remote);
    let refusal = r#"printf 'Permission denied (publickey); asking is %s.\r\n' "$SSH_ASKPASS" >&2"#;
    write_ssh(&machine, &format!("{refusal}; exit 255"));
    let failure = machine.run(&["sync"]).exits(4).says("the connect step failed");
    failure.says("Permission denied (publickey); asking is false.");
}

#[test]
fn a_transfer_that_breaks_leaves_the_archive_whole_and_the_next_sync_finishes() {
    let remote = Remote::at_path();
    let (a, b) = (machine_with_ssh(&remote), machine_with_ssh(&remote));
    a.archive("a.jsonl", log("one"));
    // Unlike head, dd holds nothing back.
    let cut = "dd bs=1 count=4000 2> /dev/null";
    let cut_push = format!(r#"case $command in *receive*) {cut} | sh -c "$command"; exit; esac"#);
    for (machine, fault, step) in [
        (&a, format!("{cut_push}\n{RUNS_IT}"), "the push step failed"),
        (&b, format!(r#"exec 3<&0; sh -c "$command" <&3 | {cut} & exit"#), "the fetch step failed"),
    ] {
        let before = (machine.refs(), remote.ref_names());
        write_ssh(machine, &fault);
        machine.run(&["sync"]).exits(4).says(step);
        assert_eq!((machine.refs(), remote.ref_names()), before);
        assert_whole(machine);
        write_ssh(machine, RUNS_IT);
        machine.ok(&["sync"]);
    }
    assert!(b.holds("one line 3") && a.shared_refs() == b.shared_refs());
}

/// Syncs with a git that runs `script` in place of `command`. There, `git` is the real one.
fn sync_with_git(machine: &Sandbox, command: &str, script: &str) -> Run {
    let body = format!(r#"case " $* " in *" {command} "*) {script}; esac; exec git "$@""#);
    let wrapper = machine.write_script("../bin/git", &format!("PATH=${{PATH#*:}}\n{body}"));
    let sync = format!(r#"PATH='{}':$PATH exec "$0" sync"#, wrapper.trim_end_matches("/git"));
    Run::of(machine.command("sh").args(["-c", &sync, PROGRAM]), "")
}

#[test]
fn a_git_that_dies_is_named_even_if_its_work_was_done() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    a.archive("a.jsonl", log("one"));
    for (machine, command) in [(&a, "push"), (&b, "fetch")] {
        let killed = r#"git "$@" > /dev/null 2>&1; kill -KILL $$"#;
        sync_with_git(machine, command, killed).exits(4).says(command).says("SIGKILL");
        assert_whole(machine);
    }
    let mid_line = r"printf 'Receiving: 1%%\rReceiving: 2%%\rfatal: early EOF\n' >&2; exit 128";
    sync_with_git(&b, "fetch", mid_line).exits(4).says("step failed: fatal: early EOF");

    assert_eq!(a.json(&["sync"])["pushed"]["sessions"], 0);
    assert_eq!(b.json(&["sync"])["pulled"]["sessions"], 1);
    assert_eq!(a.shared_refs(), b.shared_refs());
}

#[test]
fn a_removal_that_was_pushed_by_half_holds_everywhere() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    a.archive("a.jsonl", log("doomed"));
    a.ok(&["sync"]);
    b.ok(&["sync"]);
    b.ok(&["rules", "add", "A rule of this machine's", "--session", "doomed"]);
    a.archive("a.jsonl", log("doomed").turn("Go on", "A chapter that one machine never had."));
    a.ok(&["sync"]);
    a.ok(&["forget", "doomed", "--yes"]);
    let second_fails = "[ -e ../pushed ] && exit 1; : > ../pushed";
    sync_with_git(&a, "push", second_fails).exits(4).says("the push step failed");
    fs::remove_file(a.root.join("pushed")).unwrap();
    assert!(remote.ref_names().iter().any(|name| name.contains("/forgotten/")));

    for machine in [&b, &a] {
        machine.ok(&["sync"]);
        assert!(!machine.holds("doomed line") && !machine.holds("never had"));
        assert_whole(machine);
    }
    assert!(!remote.objects_after_gc().contains("doomed line"));
}
