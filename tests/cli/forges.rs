//! Remotes with limits, and the ways in which git lets a remote be named.

use std::fs;

use serde_json::Value;

use crate::support::Sandbox;
use crate::support::logs::{Host, Log};
use crate::support::remotes::{ORIGIN, Remote};

fn log(id: &str) -> Log {
    Log::new(Host::Dsh, id).turn(&format!("Work on {id}"), "Done.")
}

fn archive_sessions(machine: &Sandbox, count: usize) {
    let mut command = vec!["archive".to_owned()];
    for number in 0..count {
        command.push(format!("s{number}.jsonl"));
        machine.write(&command[number + 1], log(&format!("s{number}")).to_string());
    }
    machine.ok(&Vec::from_iter(command.iter().map(String::as_str)));
}

/// A project whose `origin` is `url`, with git's `settings`.
fn clone_of(url: &str, settings: &[(&str, &str)]) -> Sandbox {
    let machine = Sandbox::new();
    machine.git(&["remote", "add", "origin", url]);
    for (name, value) in settings {
        machine.git(&["config", "--add", name, value]);
    }
    machine
}

fn key(machine: &Sandbox, arguments: &[&str]) -> Value {
    machine.json(&[&["link"], arguments].concat())["project"]["key"].clone()
}

#[track_caller]
fn assert_pulls_whole(remote: &Remote, from: &Sandbox) {
    let other = remote.machine();
    other.ok(&["pull"]);
    other.ok(&["verify"]);
    assert_eq!(other.shared_refs(), from.shared_refs());
}

#[test]
fn a_push_fits_a_limit_on_refs_and_resumes_where_it_stopped() {
    let remote = Remote::at_path();
    let hook = r#"count=$(wc -l)
        [ $count -le 4 ] || { echo 'at most 4 refs in a push'; exit 1; }
        [ -e open ] || [ $(git for-each-ref | wc -l) -lt 6 ] || { echo 'quota reached'; exit 1; }
        echo $count >> accepted"#;
    remote.server.write_script("hooks/pre-receive", hook);
    let machine = remote.machine();
    archive_sessions(&machine, 16);

    let stopped = machine.run(&["push"]).exits(4).says("remote: quota reached");
    assert!(stopped.stdout.starts_with("Pushed 8 sessions"), "{}", stopped.stdout);
    assert_eq!(machine.json(&["status"])["link"]["unpushed"]["sessions"], 8);
    remote.server.write("open", "");
    assert_eq!(machine.json(&["push"])["pushed"]["sessions"], 8);
    assert_eq!(Vec::from_iter(remote.server.read("accepted").split_whitespace()), ["4"; 4]);
    assert_pulls_whole(&remote, &machine);
}

#[test]
fn one_session_that_is_larger_than_a_pack_may_be_goes_in_parts() {
    let remote = Remote::at_path();
    remote.server.git(&["config", "receive.maxInputSize", "4000"]);
    let (machine, mut long) = (remote.machine(), Log::new(Host::Dsh, "long"));
    for turn in 1..=6_u64 {
        let numbers = (1..4000).map(|n: u64| format!("{}\n", (n + turn * 4000).pow(4) % 999_983));
        long = long.prompt("Run it").shell("make", &String::from_iter(numbers)).reply("Done.");
        machine.archive("long.jsonl", &long);
    }
    machine.run(&["push"]).exits(4).says("long").says("pack exceeds maximum allowed size");
    remote.server.git(&["config", "receive.maxInputSize", "40000"]);
    assert!(machine.run(&["push"]).exits(0).stdout.starts_with("Pushed 1 session"));
    assert_pulls_whole(&remote, &machine);
}

#[test]
fn a_session_that_the_remote_minds_is_named_and_holds_back_no_other() {
    let remote = Remote::at_path();
    let hook = r#"while read old new name; do
        if git grep -q 'Work on s3' $new; then echo 'rule 7 forbids this text'; exit 1; fi; done"#;
    remote.server.write_script("hooks/pre-receive", hook);
    let machine = remote.machine();
    archive_sessions(&machine, 6);
    let refused = machine.run(&["push"]).exits(4).says("s3: [remote rejected]");
    refused.says("remote: rule 7 forbids this text");
    assert_eq!(remote.ref_names().len(), 5);
    machine.ok(&["private", "s3"]);
    machine.ok(&["push"]);
}

#[test]
fn link_alone_finds_the_archive_on_the_projects_remote() {
    let (remote, empty) = (Remote::at_path(), Remote::at_path());
    let (first, fresh) = (clone_of(&remote.url, &[]), clone_of(&remote.url, &[]));
    fresh.run(&["link"]).exits(2).says("none of the project's holds an archive");
    assert!(!fresh.project.join(".git/chapters").exists());
    first.ok(&["link", "origin"]);
    first.archive("a.jsonl", log("one"));
    first.ok(&["push"]);

    let fork = clone_of(&empty.url, &[("remote.upstream.url", &remote.url)]);
    for machine in [&fresh, &fork] {
        machine.run(&["link"]).exits(0).says("whoever can read the code");
        machine.ok(&["pull"]);
        assert_eq!(machine.shared_refs(), first.shared_refs());
    }

    first.ok(&["link", "origin", "--project", "second"]);
    first.ok(&["push"]);
    let fork = clone_of(&empty.url, &[("remote.upstream.url", &remote.url)]);
    fork.run(&["link"]).exits(2).says("git chapters link upstream --project second");
    assert_eq!(key(&clone_of(&remote.url, &[]), &[]), key(&fresh, &[]));
    fs::remove_dir_all(&remote.url).unwrap();
    fork.run(&["link"]).exits(4).says("upstream");
}

#[test]
fn an_address_that_git_rewrites_names_the_same_project_and_remote() {
    let remote = Remote::at_path();
    let expected = key(&remote.machine(), &[]);
    let short = format!("url.{}.insteadOf", remote.url);
    for (origin, rule) in [
        ("team:app", ("url.https://forge.invalid/team/.insteadOf", "team:")),
        (ORIGIN, ("url.git@work-account:.insteadOf", "https://forge.invalid/")),
    ] {
        let machine = clone_of(origin, &[rule, (&short, "archive")]);
        assert_eq!(key(&machine, &["archive"]), expected);
        machine.archive("a.jsonl", log(&origin.len().to_string()));
        assert_eq!(machine.json(&["push"])["pushed"]["sessions"], 1);
    }
    assert_eq!(remote.ref_names().len(), 2);
}

#[test]
fn a_key_that_is_in_use_outlasts_a_rule_that_would_change_it() {
    let (remote, elsewhere) = (Remote::at_path(), Remote::at_path());
    let rule = ("url.https://forge.invalid/team/.insteadOf", "team:");
    let machine = clone_of("team:app", &[]);
    let before = key(&machine, &[&remote.url]);
    machine.git(&["config", rule.0, rule.1]);
    machine.archive("a.jsonl", log("one"));
    machine.ok(&["push"]);
    assert_eq!(key(&clone_of("team:app", &[rule]), &[&remote.url]), before);
    assert_eq!(key(&machine, &[&elsewhere.url]), before);
    assert_ne!(key(&clone_of("team:app", &[rule]), &[&elsewhere.url]), before);
}

#[test]
fn a_push_goes_to_each_pushurl_and_a_pull_comes_from_the_url() {
    let [fetched, first, second] = [(); 3].map(|()| Remote::at_path());
    let teammate = clone_of(&fetched.url, &[]);
    teammate.ok(&["link", "origin"]);
    teammate.archive("a.jsonl", log("theirs"));
    teammate.ok(&["push"]);

    let push_urls = [&first, &second].map(|remote| ("remote.origin.pushurl", remote.url.as_str()));
    let machine = clone_of(&fetched.url, &push_urls);
    assert!(machine.ok(&["link", "origin"]).contains(&second.url));
    for log in [log("mine"), log("mine").turn("Go on", "The second turn.")] {
        machine.archive("a.jsonl", log);
        assert!(machine.ok(&["sync"]).contains(&format!("to {}, {}.", first.url, second.url)));
    }
    assert!(machine.holds("Work on theirs") && !fetched.objects().contains("Work on mine"));
    assert!([first, second].iter().all(|remote| remote.objects().contains("The second turn.")));
    machine.ok(&["pull"]);
    assert!(machine.ok(&["status"]).contains("Nothing waits"));
}
