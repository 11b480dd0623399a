use proptest::prelude::*;
use serde_json::{Value, json};

use super::*;

fn human(text: &str) -> Entry {
    Entry::of_text(Kind::Human, text)
}

fn assistant(text: &str) -> Entry {
    Entry::of_text(Kind::Assistant, text)
}

fn call(input: Value) -> Entry {
    Entry::tool_call(None, "Tool", input)
}

fn write(path: &str, content: &str) -> Entry {
    call(json!({"file_path": path, "content": content}))
}

fn label_after(taken: &[&str], plan: Option<&str>, entries: &[Entry]) -> Label {
    let titles_taken = &taken.iter().map(|&title| title.to_owned()).collect();
    label(&Subject { entries, plan, open_request: None, directory: None, titles_taken })
}

fn title(entries: &[Entry]) -> String {
    label_after(&[], None, entries).title
}

#[test]
fn a_clear_request_is_the_title_and_the_outcome_is_the_summary() {
    let entries = [
        human("ok, can you fix the **retry loop** in the uploader?"),
        write("/p/clock.rs", "x"),
        write("/p/retry.rs", "longer"),
        assistant("Done. Backoff now doubles up to a minute."),
    ];
    let Label { title, summary, .. } = label_after(&[], None, &entries);
    assert_eq!(title, "Fix the retry loop in the uploader");
    assert_eq!(summary, "Backoff now doubles up to a minute · edits retry.rs, clock.rs");
}

#[test]
fn an_empty_request_gives_way_to_what_happened() {
    let intent = assistant("Now let me split the parser into two passes.");
    let commit = call(json!({"command": "git commit -m 'Parse headers lazily'"}));
    for prompt in ["c", "Continue", "Fix them all", "yes please"] {
        assert_eq!(title(&[human(prompt), intent.clone()]), "Split the parser into two passes");
        assert_eq!(title(&[human(prompt), intent.clone(), commit.clone()]), "Parse headers lazily");
    }
    assert_eq!(title(&[human("c"), write("src/lexer.rs", "x")]), "Tool lexer.rs");
}

#[test]
fn a_pasted_log_gives_way_to_prose() {
    let log = human("time=12:00:01 level=ERROR msg=timeout upstream=billing");
    let finding = assistant("The billing upstream hits its timeout under load.");
    assert_eq!(title(&[log, finding]), "The billing upstream hits its timeout under load");
}

#[test]
fn a_long_sentence_loses_its_asides_before_its_point() {
    for (sentence, short) in [
        (
            "Cache the parsed manifest (it is read twice) in memory",
            "Cache the parsed manifest in memory",
        ),
        (
            "While we are in this module, drop the legacy manifest parser",
            "Drop the legacy manifest parser",
        ),
        ("Cache the parsed manifest so that startup gets faster", "Cache the parsed manifest"),
        ("Compare every cached manifest with the copy on disk", "Compare every cached manifest…"),
    ] {
        assert_eq!(fit(sentence, 11), short);
    }
}

#[test]
fn what_is_asked_for_or_under_way_outranks_its_surroundings() {
    let request =
        human("It grew messy over the years and I'd like to split the importer by format");
    assert_eq!(title(&[request]), "Split the importer by format");
    let todos = json!({"todos": [
        {"content": "Extract the CSV importer", "status": "completed"},
        {"content": "Extract the XML importer", "status": "in_progress"},
    ]});
    let finding = assistant("A helper named parse already exists.");
    assert_eq!(title(&[finding, call(todos)]), "Extract the XML importer");
}

#[test]
fn a_rewound_request_gives_way_to_the_one_that_stands() {
    let abandoned = Entry { rewound: true, ..human("Rewrite the whole billing scheduler in Go") };
    assert_eq!(title(&[abandoned, human("Patch the scheduler")]), "Patch the scheduler");
}

#[test]
fn a_plan_names_its_chapter() {
    let entries = [human("Design the export format for invoices")];
    let titled = |plan| label_after(&[], Some(plan), &entries).title;
    assert_eq!(titled("Intro\n\n# Export as `CSV`\n"), "Plan: Export as CSV");
    assert_eq!(titled("# Plan B"), "Plan B");
}

#[test]
fn no_title_is_injected_text_a_notice_or_a_secret() {
    let entries = [
        Entry::injected("compaction-summary", "The billing service was migrated to Postgres"),
        human("# Continuation: Billing service migration\n\n1. Earlier billing chapter"),
        human("[REDACTED:github-token]"),
        human("<pasted_content id=\"a1\">\n</pasted_content>"),
        human("Continue"),
    ];
    assert_eq!(title(&entries), "A short exchange");
    assert_eq!(
        title(&[human("Deploy with [REDACTED:token] to staging")]),
        "Deploy with to staging"
    );
}

#[test]
fn a_title_that_is_taken_gives_way_to_other_content_before_a_number() {
    let entries = [human("Rotate the signing keys"), assistant("Both regions serve the new keys.")];
    let mut taken = Vec::new();
    for expected in [
        "Rotate the signing keys",
        "Both regions serve the new keys",
        "Rotate the signing keys (2)",
    ] {
        assert_eq!(label_after(&taken, None, &entries).title, expected);
        taken.push(expected);
    }
}

#[test]
fn text_without_spaces_makes_a_title() {
    assert_eq!(
        title(&[human("继续"), assistant("修复上传器的重试循环。")]),
        "修复上传器的重试循环"
    );
}

#[test]
fn a_path_with_an_escaped_space_makes_a_title() {
    let request = human(r"Translate /home/someone/Documents/café\ menu.txt");
    assert_eq!(title(&[request]), "Translate café menu.txt");
}

#[test]
fn only_changes_that_succeeded_are_listed() {
    let refused = Entry::tool_result(None, Vec::new(), true);
    let entries = [
        write("/p/no.rs", "x"),
        refused,
        write("/p/b.rs", "x"),
        write("b.rs", "y"),
        write("/pp/a.rs", "x"),
    ];
    assert_eq!(files_changed(&entries, Some(Path::new("/p"))), ["/pp/a.rs", "b.rs"]);
}

#[test]
fn a_follow_up_starts_no_subject() {
    assert!(starts_new_subject(&human("Add rate limiting to the public search endpoint")));
    assert!(starts_new_subject(&human("ok, now the login page")));
    assert!(!starts_new_subject(&human("but the public search endpoint still times out")));
    assert!(!starts_new_subject(&human("Fix them all")));
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_text_gives_two_short_lines(
        text in r#"(ok |let me |git commit -m |\]\(|\[REDACTED|[\[\]()/"'`#.?é語İ<>\\\n\r ]|[a-z0-9]{1,30}){0,40}"#
    ) {
        let entries = [human(&text), call(json!({"cmd": text})), write(&text, "x"), assistant(&text)];
        let Label { title, summary, .. } = label_after(&[], Some(&text), &entries);
        prop_assert!(!title.is_empty());
        for line in [title, summary] {
            prop_assert!(!line.contains(['\n', '\r']) && crate::tokens::estimate(&line) <= 32, "{line}");
        }
    }
}
