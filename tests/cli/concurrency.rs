//! Many processes at once, with packs and refs being replaced under them.

use std::fs::{self, File};
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use crate::support::logs::{Host, Log};
use crate::support::wait::wait_until;
use crate::support::{Sandbox, strings};

const ROUNDS: usize = 4;

fn said(session: &str, round: usize) -> String {
    format!("Tune the pump of {session} in round {round}.")
}

fn log(session: &str, rounds: usize) -> String {
    let turn = |log: Log, round| log.turn(&said(session, round), "Tuned.");
    (0..rounds).fold(Log::new(Host::Codex, session), turn).to_string()
}

#[test]
fn sixteen_processes_lose_and_double_nothing_while_gc_runs() {
    let sandbox = &Sandbox::new();
    sandbox.git(&["commit", "-q", "--allow-empty", "-m", "Start"]);
    sandbox.git(&["worktree", "add", "-q", "--force", "../linked", "main"]);
    sandbox.archive("shared.jsonl", log("shared", 1));
    let has_ended = &AtomicBool::new(false);
    let work = move |worker: usize| {
        let run = |arguments: &[&str]| {
            let worktree = [".", "../linked"][worker % 2];
            let run = sandbox.run(&[&["-C", worktree], arguments].concat()).exits(0);
            assert!(!run.stderr.contains("warning"), "{arguments:?}: {run:?}");
            run.stdout
        };
        let session = if worker < 6 { format!("own{worker}") } else { "shared".to_owned() };
        for round in 1..=ROUNDS {
            let file = format!("../logs/{worker}-{round}.jsonl");
            sandbox.write(&file, log(&session, round));
            match worker {
                10 | 11 if round == 2 => assert!(run(&["continue", &file]).contains("/001-")),
                ..12 => drop(run(&["archive", &file])),
                12 | 13 => {
                    assert!(run(&["search", "pump shared", "--limit", "50"]).contains("/001-"))
                }
                14 => assert!(run(&["export", "shared"]).contains(&said("shared", 0))),
                _ => drop(run(&["verify"])),
            }
        }
    };
    thread::scope(|scope| {
        scope.spawn(|| {
            while !has_ended.load(Ordering::Relaxed) {
                sandbox.ok(&["gc"]);
            }
        });
        let workers = Vec::from_iter((0..16).map(|worker| scope.spawn(move || work(worker))));
        let outcomes = Vec::from_iter(workers.into_iter().map(|worker| worker.join()));
        has_ended.store(true, Ordering::Relaxed);
        assert!(outcomes.iter().all(Result::is_ok));
    });

    for session in (0..6).map(|worker| format!("own{worker}")).chain(["shared".to_owned()]) {
        let export = sandbox.json(&["export", &session]);
        let prompts =
            strings(&export["messages"]).into_iter().filter(|text| text.starts_with("Tune the"));
        let expected = Vec::from_iter((0..ROUNDS).map(|round| said(&session, round)));
        assert_eq!(Vec::from_iter(prompts), expected);
    }
    assert_eq!(sandbox.refs().matches("/sessions/").count(), 7, "no session diverged");
    assert_eq!(sandbox.json(&["verify"])["leftovers"], serde_json::json!([]));
    sandbox.assert_fsck_is_clean();
}

#[test]
fn small_packs_are_merged_in_the_background() {
    let sandbox = Sandbox::new();
    let store = sandbox.project.join(".git/chapters");
    let packs = || fs::read_dir(store.join("objects/pack")).unwrap().count() / 2;
    for round in 1..=50 {
        sandbox.archive("s1.jsonl", log("s1", round));
    }
    // Upkeep has to wait for this turn, and the command that starts it must not.
    let turn = File::create(store.join("sharer")).unwrap();
    turn.lock().unwrap();
    sandbox.archive("s1.jsonl", log("s1", 51));
    let running = store.join("cache/upkeep.log");
    assert!(packs() == 51 && running.exists());

    turn.unlock().unwrap();
    wait_until("`gc --auto` ends", || {
        fs::read_to_string(&running).inspect(|complaint| assert_eq!(complaint, "")).is_err()
    });
    assert_eq!(packs(), 1);
    assert_eq!(sandbox.json(&["verify"])["commits"], 51);
    sandbox.assert_fsck_is_clean();
}
