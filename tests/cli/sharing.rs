//! Linking, pushing and pulling.

use std::fs;
use std::thread;

use serde_json::json;

use crate::support::logs::{Host, Log, filler};
use crate::support::remotes::{ORIGIN, Remote};
use crate::support::{Run, Sandbox, cited_paths};

fn log(id: &str) -> Log {
    Log::new(Host::ClaudeCode, id).turn(&format!("Fix the retry loop in {id}"), "It sleeps now.")
}

fn chapter_list(notice: &str) -> Vec<&str> {
    notice
        .lines()
        .skip_while(|line| *line != "## Chapters")
        .take_while(|line| !line.is_empty())
        .collect()
}

fn lines(machine: &Sandbox) -> usize {
    machine.store_git(&["for-each-ref", "refs/chapters/sessions/"]).lines().count()
}

fn hand_over(remote: &Remote, prepare: impl Fn(&Sandbox)) {
    let (a, b) = (Sandbox::new(), Sandbox::new());
    for (machine, origin) in [(&a, ORIGIN), (&b, "git@Forge.invalid:Team/App")] {
        machine.git(&["remote", "add", "origin", origin]);
        prepare(machine);
        assert!(!machine.run(&["link", &remote.url]).exits(0).stderr.contains("warning"));
    }
    let parent =
        log("parent").prompt("Test it").shell("make test", &filler("wombat", 900)).reply("Green.");
    a.archive("parent.jsonl", parent);
    assert_eq!(a.json(&["push"])["pushed"]["sessions"], 1);

    assert_eq!(b.json(&["pull"])["pulled"]["sessions"], 1);
    assert_eq!(b.json(&["search", "wombat"])["hits"][0]["session"], "parent");
    let notice =
        b.run(&["continue", "parent"]).exits(0).says("last chapter is from 2026-03-14").stdout;
    assert!(notice.contains("\nProject: app · "), "{notice}");
    assert!(cited_paths(&notice).iter().all(|path| b.project.join(path).is_file()));
    b.archive(
        "child.jsonl",
        Log::new(Host::Codex, "child").turn(&notice, "Read.").turn("Add jitter", "Added."),
    );
    b.ok(&["push"]);

    a.ok(&["pull"]);
    let [on_a, on_b] = [&a, &b].map(|machine| machine.ok(&["continue", "child", "--dry-run"]));
    assert_eq!(chapter_list(&on_a).len(), 3, "{on_a}");
    assert_eq!(chapter_list(&on_a), chapter_list(&on_b));
    assert_eq!(a.shared_refs(), b.shared_refs());
    assert!(remote.ref_names().iter().all(|name| name.starts_with("refs/chapters/")));
    a.assert_fsck_is_clean();
}

#[test]
fn work_is_handed_over_through_a_path() {
    hand_over(&Remote::at_path(), |_| {});
}

#[test]
fn work_is_handed_over_through_a_daemon() {
    hand_over(&Remote::by_daemon(), |_| {});
}

#[test]
fn work_is_handed_over_through_http_with_the_projects_credential_helper() {
    hand_over(&Remote::by_http("sam:open-sesame"), |machine| {
        let helper = "!echo username=sam; echo password=open-sesame; :";
        machine.git(&["config", "credential.helper", helper]);
    });
}

#[test]
fn a_missing_or_wrong_password_fails_without_a_prompt_and_is_never_shown() {
    let remote = Remote::by_http("sam:open-sesame");
    let machine = remote.machine();
    machine.archive("a.jsonl", log("one"));
    machine.run(&["sync"]).exits(4).says("the connect step failed");

    let linked = machine.run(&["link", &remote.url.replace("://", "://sam:mistaken@")]).exits(0);
    let runs = [linked, machine.run(&["--json", "sync"]).exits(4), machine.run(&["status"])];
    assert!(!format!("{runs:?}").contains("mistaken"), "{runs:?}");
    machine.ok(&["link", &remote.url.replace("://", "://sam:open-sesame@")]);
    machine.ok(&["sync"]);
}

#[test]
fn offline_work_waits_and_never_goes_to_the_projects_origin() {
    let (origin, remote, machine) = (Remote::at_path(), Remote::at_path(), Sandbox::new());
    machine.git(&["remote", "add", "origin", &origin.url]);
    machine.run(&["push"]).exits(2).says("git chapters link");
    machine.ok(&["link", &remote.url]);
    let away = remote.server.root.join("away");
    fs::rename(&remote.url, &away).unwrap();
    machine.archive("a.jsonl", log("one"));
    for command in ["push", "pull", "sync"] {
        let run = machine.run(&["--json", command]).exits(4).says("the connect step failed");
        assert_eq!(run.json()["error"]["kind"], "remote");
    }
    assert_eq!(origin.ref_names(), [""; 0]);
    machine.ok(&["continue", "one"]);
    assert!(machine.ok(&["status"]).contains("Unpushed: 1 session, 1 notice"));

    fs::rename(&away, &remote.url).unwrap();
    machine.ok(&["sync"]);
    assert!(machine.ok(&["status"]).contains("Nothing waits"));
    machine.run(&["link", "origin"]).exits(0).says("whoever can read the code");
    machine.run(&["link", "upstream"]).exits(2).says("no remote called upstream");
}

#[test]
fn a_refusal_by_the_server_is_passed_on() {
    let remote = Remote::at_path();
    remote.server.write_script("hooks/pre-receive", "echo closed for the night; exit 1");
    let machine = remote.machine();
    machine.archive("a.jsonl", log("one"));
    machine.run(&["push"]).exits(4).says("the push step failed").says("closed for the night");
    assert_eq!(machine.json(&["status"])["link"]["unpushed"]["sessions"], 1);
}

#[test]
fn projects_share_a_remote_and_clones_agree_on_the_key() {
    let remote = Remote::at_path();
    let (app, tool, clone) = (remote.machine(), Sandbox::new(), Sandbox::without_git());
    app.archive("a.jsonl", log("of-the-app"));
    app.ok(&["push"]);
    tool.git(&["commit", "-q", "--allow-empty", "-m", "Begin"]);
    tool.run(&["link", &remote.url]).exits(0).says("no archive of this project yet");
    tool.archive("a.jsonl", log("of-the-tool"));
    assert_eq!(tool.json(&["sync"])["pulled"]["sessions"], 0);

    clone.git(&["clone", "-q", tool.project.to_str().unwrap(), "."]);
    clone.ok(&["link", &remote.url]);
    clone.ok(&["pull"]);
    assert_eq!(clone.shared_refs(), tool.shared_refs());
}

#[test]
fn a_push_by_hand_archives_first_and_can_be_limited_to_a_session() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    a.archive("one.jsonl", log("one"));
    a.archive("two.jsonl", log("private"));
    a.write("one.jsonl", log("one").turn("And the newest work", "Done.").to_string());
    a.ok(&["push", "one"]);
    assert!(remote.objects().contains("the newest work") && !remote.objects().contains("private"));

    a.write("two.jsonl", log("private").turn("A later turn", "Done.").to_string());
    a.ok(&["sync", "--no-archive"]);
    assert!(!remote.objects().contains("A later turn"));
    a.ok(&["sync"]);
    b.ok(&["pull"]);
    assert!(b.holds("A later turn"));
}

#[test]
fn when_both_sides_extend_a_session_both_lines_are_kept() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    for (machine, prompt) in [(&a, "Go left"), (&b, "Go right")] {
        machine.archive("a.jsonl", log("one"));
        machine.archive("a.jsonl", log("one").turn(prompt, "Gone."));
    }
    a.ok(&["push"]);
    assert_eq!(b.json(&["push"])["diverged"], json!(["one"]));
    b.archive("a.jsonl", log("one").turn("Go right", "Gone.").turn("Further", "Gone."));
    for machine in [&b, &a] {
        machine.ok(&["sync"]);
    }
    assert_eq!((lines(&a), a.shared_refs()), (2, b.shared_refs()));
    assert!(a.holds("Further") && b.holds("Go left"));
    assert!(a.ok(&["continue", "one"]).contains("Go left"));
}

#[test]
fn equal_chapters_by_two_people_are_no_divergence() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    b.git(&["config", "user.name", "Other User"]);
    for machine in [&a, &b] {
        machine.archive("a.jsonl", log("one"));
        machine.ok(&["continue", "one"]);
    }
    b.archive("a.jsonl", log("one").turn("Go on", "Gone."));
    for machine in [&a, &b, &a] {
        machine.ok(&["sync"]);
    }
    assert_eq!((lines(&a), a.shared_refs()), (1, b.shared_refs()));
    assert!(a.holds("Go on"));
}

#[test]
fn an_orphan_is_joined_when_its_parent_is_pulled() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    a.archive("a.jsonl", log("parent"));
    let notice = a.ok(&["continue", "parent"]);
    b.archive(
        "b.jsonl",
        Log::new(Host::Dsh, "child").turn(&notice, "Read.").turn("Go on", "Gone."),
    );
    for machine in [&b, &a, &b, &a] {
        machine.ok(&["sync"]);
    }
    assert_eq!((lines(&b), a.shared_refs()), (2, b.shared_refs()));
    assert_eq!(chapter_list(&b.ok(&["continue", "child"])).len(), 3);
}

#[test]
fn a_project_rule_travels_and_its_approval_does_not() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    a.archive("a.jsonl", log("one"));
    let rule = a.json(&["rules", "add", "Never force-push"]);
    a.ok(&["rules", "approve", rule["id"].as_str().unwrap(), "--yes"]);
    a.ok(&["rules", "add", "Only for this session", "--session", "one"]);
    a.ok(&["push"]);
    let name = remote.ref_names().into_iter().find(|name| name.contains("/rules/")).unwrap();
    forge(&remote, &name, |commit| format!("{commit}status: \"approved\"\napproved: true\n"));

    b.ok(&["pull"]);
    assert_eq!(b.json(&["rules", "list"])["rules"][0]["status"], "proposed");
    assert!(!b.ok(&["continue", "one"]).contains("force-push"));
    assert!(!remote.objects().contains("Only for this session"));
}

fn write_object(remote: &Remote, arguments: &[&str], input: &str) -> String {
    Run::of(remote.server.command("git").args(arguments), input).exits(0).stdout.trim().to_owned()
}

/// Points `name` at a changed copy of its commit.
fn forge(remote: &Remote, name: &str, change: impl Fn(&str) -> String) {
    let commit = change(&remote.server.git(&["cat-file", "commit", name]));
    let id = write_object(
        remote,
        &["hash-object", "-w", "--literally", "-t", "commit", "--stdin"],
        &commit,
    );
    remote.server.git(&["update-ref", name, &id]);
}

#[test]
fn a_bad_ref_is_refused_whole_and_costs_the_others_nothing() {
    let remote = Remote::at_path();
    let (a, b) = (remote.machine(), remote.machine());
    let path = a.archive("a.jsonl", log("victim")).remove(0).replace(".dsh-chapters/", "");
    a.ok(&["push"]);
    let name = remote.ref_names().remove(0);
    let rev = |suffix: &str| {
        remote.server.git(&["rev-parse", &format!("{name}{suffix}")]).trim().to_owned()
    };
    let (good, tree, blob) = (rev(""), rev("^{tree}"), rev(&format!(":{path}")));
    a.archive("b.jsonl", log("bystander"));
    a.ok(&["push"]);

    let planted = write_object(&remote, &["hash-object", "-w", "--stdin"], "planted");
    let tree_with = |mode: &str, blob: &str, path: &str| {
        let (mut entry, mut id) = (format!("{mode} blob"), blob.to_owned());
        for part in path.rsplit('/') {
            id = write_object(&remote, &["mktree"], &format!("{entry} {id}\t{part}\n"));
            entry = "040000 tree".to_owned();
        }
        id
    };
    let root = path.split('/').next().unwrap();
    let moved =
        |to: String| vec![(tree.clone(), tree_with("100644", &blob, &to)), (path.clone(), to)];
    let swap = |from: &str, to: &str| vec![(from.to_owned(), to.to_owned())];
    for (changes, reason) in [
        (swap(&tree, &tree_with("120000", &blob, &path)), "not what its record says"),
        (swap(&tree, &tree_with("100755", &blob, &path)), "not what its record says"),
        (swap(&tree, &tree_with("100644", &planted, "config.toml")), "not what its record says"),
        (moved("../.git/hooks/post-archive".into()), "does not fit its place"),
        (moved("config.toml".into()), "does not fit its place"),
        (moved(format!("{root}/../config.toml")), "puts a file at"),
        (moved(format!("{root}/chapters/AGENTS.md")), "puts a file at"),
        (
            [swap(&tree, &tree_with("100644", &planted, &path)), swap(&blob, &planted)].concat(),
            "not what its name says",
        ),
        (swap("\"id\":\"victim\"", "\"id\":\"another\""), "name does not fit"),
        (swap("from: 1", "from: 0"), "impossible counts"),
        (swap("from: 1", "forgotten: true\nfrom: 1"), "no tombstone"),
        (swap("format: 2", "format: 3"), "is in format 3"),
        (swap("\ncommitter", "\nextra header\ncommitter"), "commit"),
    ] {
        remote.server.git(&["update-ref", &name, &good]);
        forge(&remote, &name, |commit| {
            changes.iter().fold(commit.to_owned(), |commit, (from, to)| commit.replace(from, to))
        });
        b.run(&["sync"]).exits(4).says("the check step failed").says(reason);
        assert_eq!(lines(&b), 1, "{changes:?}");
        assert!(!b.holds("planted") && !b.project.join(".dsh-chapters").join(root).exists());
    }
    assert!(b.holds("bystander"));
    b.assert_fsck_is_clean();
}

#[test]
fn a_remote_that_lost_work_takes_none_from_a_clone() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    machine.archive("a.jsonl", log("one"));
    machine.archive("a.jsonl", log("one").turn("Go on", "Gone."));
    machine.ok(&["push"]);
    let (name, before) = (remote.ref_names().remove(0), machine.shared_refs());
    for loss in [["update-ref", &name, &format!("{name}~1")], ["update-ref", "-d", &name]] {
        remote.server.git(&loss);
        assert_eq!(machine.json(&["sync"])["pushed"]["sessions"], 1);
        assert_eq!(machine.shared_refs(), before);
    }
}

#[test]
fn the_sample_hook_syncs_each_new_chapter() {
    let remote = Remote::at_path();
    let machine = remote.machine();
    // Waiting for the background job stands in for a test that polls.
    let sample = include_str!("../../hooks/post-archive");
    machine.write_script(".git/hooks/post-archive", &format!("{sample}wait"));
    machine.archive("a.jsonl", log("one"));
    assert!(machine.read(".git/chapters/sync.log").contains("Pushed 1 session"));
    assert!(remote.objects().contains("Fix the retry loop"));
}

/// Each clone extends a session of its own and one that all share, and syncs, all at once.
fn crowd(clones: usize, rounds: usize) {
    let remote = Remote::at_path();
    let machines: Vec<_> = (0..clones).map(|_| remote.machine()).collect();
    let said = |id: &str, clone: usize, round: usize| format!("Turn {id}-{clone}-{round}.");
    thread::scope(|scope| {
        for (clone, machine) in machines.iter().enumerate() {
            scope.spawn(move || {
                let mut logs = [("own", log(&format!("own{clone}"))), ("common", log("common"))];
                machine.archive("common.jsonl", &logs[1].1);
                for round in 0..rounds {
                    for (id, log) in &mut logs {
                        *log = log.clone().turn(&said(id, clone, round), "Done.");
                        machine.archive(&format!("{id}.jsonl"), &log);
                    }
                    machine.ok(&["sync"]);
                }
            });
        }
    });
    for machine in &machines {
        assert_eq!(machine.json(&["sync"])["pushed"]["sessions"], 0);
        assert_eq!(
            (lines(machine), machine.shared_refs()),
            (2 * clones, machines[0].shared_refs())
        );
        machine.assert_fsck_is_clean();
    }
    let history = machines[0].store_git(&["log", "--all", "-p", "--format="]);
    for (clone, round) in (0..clones).flat_map(|clone| (0..rounds).map(move |round| (clone, round)))
    {
        for id in ["own", "common"] {
            assert_eq!(history.matches(&format!("\n+{}\n", said(id, clone, round))).count(), 1);
        }
    }
}

#[test]
fn pushes_at_once_all_land() {
    crowd(3, 2);
}

#[test]
#[ignore = "takes minutes"]
fn eight_clones_end_identical() {
    crowd(8, 25);
}

#[test]
fn a_secret_in_a_file_that_is_not_utf_8_stops_a_push() {
    let (remote, key) = (Remote::at_path(), format!("ghp_{}", "Zx81".repeat(9)));
    let machine = remote.machine();
    machine.configure("redactSecrets = false");
    let file = machine.write("one/tool-results/a.txt", [b"caf\xe9 ", key.as_bytes()].concat());
    let file = machine.project.join(file);
    let spilled = format!(
        "<persisted-output>\nOutput too large (50KB). Full output saved to: {}\n\n\
         Preview (first 2KB):\ncaf\n</persisted-output>",
        file.display()
    );
    machine.archive("one.jsonl", log("one").prompt("Show").shell("cat", &spilled).reply("Shown."));
    assert!(machine.holds(&key));
    machine.run(&["push"]).exits(4).says("github-token in").says("forget");
    assert!(!remote.objects().contains(&key));
}
