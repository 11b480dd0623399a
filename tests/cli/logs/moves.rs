//! Sessions that ran in more than one folder.

use super::*;

/// `log`, then a move to another folder, and one more turn there.
fn moved(log: Log, id: &str, to: &Path, prompt: &str) -> String {
    let before = log.to_string();
    let after = &log.turn(prompt, "Two.").to_string()[before.len()..];
    let moved = json!({"type": "relocated", "sessionId": id, "relocatedCwd": to});
    format!("{before}{moved}\n{after}")
}

#[test]
fn each_project_gets_its_own_part_of_a_session_that_moved() {
    let mut sandbox = Sandbox::new();
    let (first, second) = (sandbox.project.clone(), sandbox.root.join("second"));
    sandbox.git(&["init", "-q", "../second"]);
    let log = log_in(&first, "s").turn("Here.", "One.");
    let log = moved(log, "s", &second, "There.");
    file_under(&sandbox, &second, "s", log);

    sandbox.run(&["archive", "--all"]).exits(0).says("that part is left out");
    assert_eq!(said(&sandbox, "s"), ["Here.", "One."]);
    assert!(!sandbox.objects().contains("second"));
    sandbox.project = second;
    sandbox.ok(&["archive", "--all"]);
    assert_eq!(said(&sandbox, "s"), ["There.", "Two."]);
}

#[test]
fn a_new_subfolder_is_ours_while_it_is_empty_and_once_it_is_gone() {
    let sandbox = Sandbox::new();
    let (top, scratch) = (&sandbox.project, sandbox.project.join("scratch"));
    fs::create_dir(&scratch).unwrap();
    session_in(&sandbox, &scratch, "inside", "main");
    let log = log_in(top, "s").turn("Here.", "One.");
    let log = moved(log, "s", &scratch, "There.");
    let back = json!({"type": "relocated", "sessionId": "s", "relocatedCwd": top});
    file_under(&sandbox, top, "s", format!("{log}{back}\n"));
    assert_eq!(ids(&sandbox.json(&["archive", "--all"])), ["inside", "s"]);

    fs::remove_dir(&scratch).unwrap();
    fs::remove_dir_all(top.join(".git/chapters/cache")).unwrap();
    sandbox.ok(&["archive", "--all"]);
    assert_eq!(sandbox.json(&["status"])["diverged"], json!([]));
    assert_eq!(said(&sandbox, "s"), ["Here.", "One.", "There.", "Two."]);
}

#[test]
fn the_start_of_a_session_that_moved_here_is_taken_or_named() {
    let sandbox = Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["branch", "cap-retries"]);
    for (id, branch) in [("worktree", "cap-retries"), ("unknown", "main")] {
        let log = log_in(&sandbox.root.join(id), id).turn("There.", "One.");
        let log = log.with_header(|first| first["gitBranch"] = branch.into());
        let log = moved(log, id, &sandbox.project, "Here.");
        file_under(&sandbox, &sandbox.project, id, log);
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("unknown, and that part is left out");
    assert_eq!(said(&sandbox, "worktree"), ["There.", "One.", "Here.", "Two."]);
    assert_eq!(said(&sandbox, "unknown"), ["Here.", "Two."]);
}

#[test]
fn a_move_into_a_nested_repository_stays_out_once_that_is_gone() {
    let sandbox = Sandbox::new();
    for (id, folder) in [("nested", "vendor/other"), ("worktree", ".claude/worktrees/retry")] {
        let log = log_in(&sandbox.project, id).turn("Here.", "One.");
        let to = sandbox.project.join(folder);
        let log = moved(log, id, &to, "There.");
        file_under(&sandbox, &sandbox.project, id, log);
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("other, and that part is left out");
    assert_eq!(said(&sandbox, "nested"), ["Here.", "One."]);
    assert_eq!(said(&sandbox, "worktree"), ["Here.", "One.", "There.", "Two."]);
}

#[test]
fn a_move_out_of_the_project_stays_out_though_the_first_folder_is_gone() {
    let sandbox = Sandbox::new();
    let log = log_in(&sandbox.project.join("scratch"), "s").turn("Here.", "One.");
    let to = sandbox.root.join("diary");
    let log = moved(log, "s", &to, "There.");
    sandbox.archive("s.jsonl", log);
    assert_eq!(said(&sandbox, "s"), ["Here.", "One."]);
}
