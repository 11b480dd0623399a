//! A path far longer than any notice could list, built through the library's public API.

use std::sync::Arc;

use git_chapters::{Archive, Environment, ErrorKind, HandOff};
use serde_json::json;

use crate::notice::{reached, tokens};
use crate::support::logs::{Host, Log};
use crate::support::{NoWarnings, Sandbox};

/// Each session has ten chapters, and two in five have a plan.
fn fits_after(continuations: usize) {
    let sandbox = Sandbox::new();
    let open = |settings| {
        sandbox.configure(settings);
        Archive::open(
            Environment::new(&sandbox.project, [("HOME", &sandbox.home)]),
            Arc::new(NoWarnings),
        )
        .unwrap()
    };
    let (small_chapters, full_pages) = (open("chapterTokenTarget = 100"), open(""));
    let mut request = HandOff::default();
    (request.window, request.system_tokens, request.fold) = (Some(32_000), Some(9_000), true);

    let (mut notice, mut chapters, mut id) = (String::new(), Vec::new(), String::new());
    for session in 0..continuations {
        id = format!("session-{session}");
        let mut log = Log::new(Host::Dsh, &id).record("plan/mode", json!({"active": true}));
        for turn in 0..10 {
            let prompt = format!(
                "Port module {session}.{turn} of the storage layer to the new interface, keeping its tests green."
            );
            log = log.prompt(&(std::mem::take(&mut notice) + &prompt));
            log = if turn == 9 && session % 5 < 2 {
                let plan = log.call("exit_plan_mode", json!({"plan": format!("# Plan {session}")}));
                plan.result("Plan approved", false)
                    .record("turn/end", json!({"reason": {"kind": "completed"}}))
            } else {
                log.reply(&format!("Module {session}.{turn} now uses the new interface, and its callers and all of its tests were updated."))
            };
        }
        let archived = small_chapters
            .archive(&[sandbox.write("log.jsonl", log.to_string()).into()], Default::default())
            .unwrap();
        chapters.extend(archived.sessions[0].chapters.iter().map(|chapter| chapter.path.clone()));
        notice = full_pages.hand_off(Some(&id), &request).unwrap().notice;
    }

    assert!(tokens(&notice) <= 5750, "{notice}");
    let (plans, listed): (Vec<_>, Vec<_>) = reached(&sandbox, &notice, 2, 8000)
        .into_iter()
        .filter(|path| path.contains("/chapters/"))
        .partition(|path| path.contains("/plan-"));
    assert_eq!((listed.len(), plans.len()), (continuations * 10, continuations * 2 / 5));
    assert_eq!(listed, chapters);
    request.fold = false;
    let refusal = full_pages.hand_off(Some(&id), &request).unwrap_err();
    assert!(
        refusal.kind() == ErrorKind::OverBudget
            && refusal.hint().unwrap().contains("--fold, with which it would fit")
    );
}

#[test]
fn two_hundred_chapters_fit_a_small_window() {
    fits_after(20);
}

#[test]
#[ignore = "takes minutes"]
fn five_thousand_chapters_and_two_hundred_plans_fit_a_small_window() {
    fits_after(500);
}
