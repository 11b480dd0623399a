//! Whose session a log is.

use super::*;

#[test]
fn a_session_is_taken_by_where_it_ran_and_by_what_its_log_records() {
    let sandbox = Sandbox::new();
    let (top, root) = (&sandbox.project, &sandbox.root);
    sandbox.git(&["add", sandbox.write("src/old/a.rs", "")]);
    sandbox.git(&["commit", "-q", "-m", "Start"]);
    sandbox.git(&["rm", "-qr", "src/old"]);
    sandbox.git(&["branch", "cap-retries"]);
    sandbox.git(&["remote", "add", "origin", "https://example.com/team/app.git"]);
    sandbox.git(&["init", "-q", "vendor/other"]);
    sandbox.write(".gitignore", "vendor\n");
    sandbox.write("../project_2/readme", "");
    for (id, directory, branch) in [
        ("top", top.clone(), "main"),
        ("deleted-folder", top.join("src/old"), "main"),
        ("inner-worktree", top.join("vendor/worktree"), "cap-retries"),
        ("outer-worktree", root.join("retries"), "cap-retries"),
        ("nested", top.join("vendor/other"), "main"),
        ("neighbour", root.join("project_2"), "main"),
        ("far", "/srv/shop".into(), "main"),
        ("maybe-nested", top.join("vendor/gone"), "main"),
        ("maybe-renamed", root.join("app"), "main"),
    ] {
        session_in(&sandbox, &directory, id, branch);
    }
    for (id, remote) in
        [("same-remote", "git@example.com:team/app"), ("other-remote", "git@example.com:team/shop")]
    {
        let log = Log::in_directory(Host::Codex, id, "/srv/gone").turn("Hello.", "Hi.");
        let log =
            log.with_header(|first| first["payload"]["git"] = json!({"repository_url": remote}));
        sandbox.write(&format!("../home/.codex/sessions/{id}.jsonl"), log.to_string());
    }

    let run = sandbox.run(&["--json", "archive", "--all"]).exits(0);
    let taken = ["deleted-folder", "inner-worktree", "outer-worktree", "same-remote", "top"];
    assert_eq!(ids(&run.json()), taken);
    let named: Vec<_> =
        run.stderr.lines().filter_map(|line| line.split("`git chapters archive ").nth(1)).collect();
    assert_eq!(named, ["maybe-renamed`", "maybe-nested`"]);
    sandbox.ok(&["archive", "maybe-renamed"]);
    assert!(!sandbox.run(&["status"]).stderr.contains("maybe-renamed"));
}

#[test]
fn sessions_stay_the_projects_after_a_rename_and_after_a_worktree_is_removed() {
    let mut sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["worktree", "add", "-q", "--detach", "../far/side"]);
    session_in(&sandbox, &sandbox.project, "first", "main");
    sandbox.ok(&["archive", "--all"]);
    session_in(&sandbox, &sandbox.project, "second", "main");
    session_in(&sandbox, &sandbox.root.join("far/side"), "side", "HEAD");
    sandbox.git(&["worktree", "remove", "--force", "../far/side"]);
    fs::rename(&sandbox.project, sandbox.root.join("renamed")).unwrap();
    sandbox.project = sandbox.root.join("renamed");
    assert_eq!(ids(&sandbox.json(&["archive", "--all"])), ["first", "second", "side"]);
}

#[test]
fn a_nested_repository_that_is_gone_or_emptied_is_only_named() {
    let sandbox = Sandbox::new();
    fs::create_dir(sandbox.project.join("emptied")).unwrap();
    let submodule = format!("160000,{},emptied", "1".repeat(40));
    sandbox.git(&["update-index", "--add", "--cacheinfo", &submodule]);
    for id in ["emptied", "moved-out"] {
        session_in(&sandbox, &sandbox.project.join(id), id, "main");
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("archive emptied`").says("archive moved-out`");
    assert_eq!(sandbox.json(&["status"])["sessions"], 0);
}

#[test]
fn a_branch_of_one_word_does_not_make_a_deleted_neighbour_ours() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["branch", "staging"]);
    session_in(&sandbox, &sandbox.root.join("client"), "theirs", "staging");
    sandbox.run(&["archive", "--all"]).exits(0).says("archive theirs`");
    assert_eq!(sandbox.json(&["status"])["sessions"], 0);
}

#[test]
fn a_log_whose_repository_disagrees_with_its_folder_is_named() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    let (here, head) = (sandbox.project.to_str().unwrap(), sandbox.git(&["rev-parse", "HEAD"]));
    for (id, directory, git) in [
        ("earlier", here, json!({"repository_url": "git@example.com:client/secret"})),
        ("moved", "/srv/gone", json!({"commit_hash": head.trim(), "branch": "main"})),
    ] {
        let log = Log::in_directory(Host::Codex, id, directory).turn("Hello.", "Hi.");
        let log = log.with_header(|first| first["payload"]["git"] = git);
        sandbox.write(&format!("../home/.codex/sessions/{id}.jsonl"), log.to_string());
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("archive earlier`").says("archive moved`");
    assert_eq!(sandbox.json(&["status"])["sessions"], 0);
}

#[test]
fn reading_creates_nothing() {
    let sandbox = Sandbox::without_git();
    session_in(&sandbox, &sandbox.project.join("below"), "s", "");
    for command in [
        "",
        "status",
        "log",
        "search x",
        "show s",
        "plans s",
        "segment s",
        "blame x",
        "verify",
        "doctor",
        "rules list",
        "export s",
        "diff",
        "browse",
    ] {
        sandbox.run(&Vec::from_iter(command.split_whitespace()));
        assert_eq!(fs::read_dir(&sandbox.project).unwrap().count(), 0, "{command}");
    }
}

#[test]
fn unrelated_files_of_one_name_are_two_sessions() {
    let sandbox = Sandbox::new();
    let chat = |texts: &[&str]| {
        let roles = ["user", "assistant"].into_iter().cycle();
        Value::from_iter(
            texts.iter().zip(roles).map(|(text, role)| json!({"role": role, "content": text})),
        )
    };
    sandbox.archive("x/chat.json", chat(&["Hello", "An okapi."]));
    sandbox.archive("y/chat.json", chat(&["Hello", "A giraffe."]));
    sandbox.archive("y/chat.json", chat(&["Hello", "A giraffe.", "More?", "No."]));
    sandbox.run(&["export", "chat"]).exits(2).says("messages:chat~");
    sandbox.ok(&["forget", "x/chat.json", "--yes"]);
    assert_eq!(said(&sandbox, "y/chat.json"), ["Hello", "A giraffe.", "More?", "No."]);
    assert_eq!(sandbox.archive("x/chat.json", chat(&["Hello", "An okapi."])).len(), 0);
    assert_eq!(sandbox.archive("x/chat.json", chat(&["Goodbye", "A zebra."])).len(), 1);
}
