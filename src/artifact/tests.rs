use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::tokens::Tokenizer;

fn pages(text: &str, action: &Action, tokens: usize) -> Vec<Page> {
    let page = |from| answer(text, action, Paging { from, to: None, tokens }).unwrap();
    std::iter::successors(Some(page(Cursor::START)), |last| last.next.map(page)).collect()
}

fn whole(text: &str, action: &Action) -> String {
    pages(text, action, PAGE_TOKENS).iter().map(|page| page.render(|at| at.to_string())).collect()
}

fn search(query: &str, context: usize) -> Action {
    Action::Search { query: query.to_owned(), regex: false, context }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn pages_join_to_the_whole_text(text in "([a-c #@{}\\[\\]日é`]{0,400}(\r?\n){0,2}){0,8}") {
        let read: String = pages(&text, &Action::Read, 100).into_iter().map(|p| p.text).collect();
        prop_assert_eq!(&read, &text);
        for action in [Action::Toc, search("a日", 1)] {
            prop_assert!(pages(&text, &action, 100).len() <= text.len() + 1);
        }
    }
}

#[test]
fn a_page_keeps_to_its_limit_in_real_tokens() {
    let hashes: String =
        (0..400u64).map(|n| format!("{:x} {n}\n", n.wrapping_mul(0x9e37_79b9_7f4a_7c15))).collect();
    for text in [hashes, "The quick brown fox. ".repeat(500), "検索の結果を読む。".repeat(300)]
    {
        for page in pages(&text, &Action::Read, 500) {
            let used = Tokenizer::O200k.count(&page.render(|at| format!("--from {at}")));
            assert!(used <= 500 && (used > 200 || page.next.is_none()), "{used}");
        }
    }
}

#[test]
fn a_very_long_line_is_paged_and_the_cut_announced() {
    let text = format!("{}needle{}needle", "x".repeat(50_000), "y".repeat(9_000));
    let first = &pages(&text, &Action::Read, 200)[0];
    assert!(first.status.contains("cut inside"), "{}", first.status);
    assert_eq!(first.next, Some(Cursor { line: 1, column: first.text.len() + 1 }));
    let found = whole(&text, &search("NEEDLE", 0));
    assert!(found.starts_with("1:50001: …xx") && found.contains("\n1:59007: …yy"), "{found}");
    assert!(found.contains("(cut from 59012 bytes)"));
}

#[test]
fn every_match_is_on_exactly_one_page() {
    let text: String = (1..=300).map(|n| format!("item {n}\nother\n")).collect();
    let pages = pages(&text, &search("item", 1), 150);
    assert!(pages[0].status.contains("more"));
    let listed = pages.iter().flat_map(|page| page.text.lines()).filter(|row| row.contains(": "));
    assert!(listed.eq((1..=300).map(|n| format!("{}: item {n}", 2 * n - 1))));
}

#[test]
fn context_never_pushes_its_match_off_the_page() {
    let text = format!("{}needle\n", "some hay\n".repeat(900));
    assert_eq!(
        whole(&text, &search("needle", 900)),
        "901: needle\n[matches: 1 in 901 lines; no room for the context]\n"
    );
}

#[test]
fn a_search_widens_and_says_so() {
    let text = "a(b\nthe lock timed out\nlock\n";
    assert_eq!(
        whole(text, &search("a(b", 1)),
        "1: a(b\n2- the lock timed out\n[matches: 1 in 3 lines]\n"
    );
    assert!(whole(text, &search("timed lock", 0)).ends_with("1 in 3 lines, for all the words]\n"));
    assert!(
        whole(text, &search("lock gone", 0)).ends_with("2 in 3 lines, for any of the words]\n")
    );
}

fn outline(text: &str) -> Vec<String> {
    let toc = whole(text, &Action::Toc);
    toc.lines().filter_map(|row| Some(row.rsplit_once(" (~")?.0.to_owned())).collect()
}

#[test]
fn markdown_is_outlined_by_the_headings_outside_its_fences() {
    assert_eq!(outline("# A\n```sh\n# comment\n```\n## B\ntext\n"), ["1: # A", "5: ## B"]);
}

#[test]
fn a_chapter_is_outlined_by_how_its_entries_begin() {
    let chapter =
        "## Human · 2026-03-14T09:00:00Z\n\nFix it\n\n### Result · error\n\n```\nno file\n```\n";
    assert_eq!(outline(chapter), ["1: ## Human: Fix it", "5: ### Result: no file"]);
}

#[test]
fn source_is_outlined_by_its_definitions_even_when_numbered() {
    let python = "     1→# note\n     2→class A:\n     3→    def go(self):\n     4→        pass\n";
    assert_eq!(outline(python), ["2: class A:", "3:     def go(self):"]);
    let go = "func (s *Store) Open() error {\n}\ntype Store struct {\n}\n// type this in\n";
    assert_eq!(outline(go), ["1: func (s *Store) Open() error", "3: type Store struct"]);
}

#[test]
fn a_build_log_is_outlined_by_its_failures_and_totals() {
    let log = "Compiling a\nwarning: unused\nwarning: unused\nerror[E0308]: mismatch\n  | x\n\
               test a ... ok\ntest b ... FAILED\ntest result: FAILED. 1 passed\n";
    let expected = [
        "2: 2× warning: unused",
        "4: error[E0308]: mismatch",
        "7: test b ... FAILED",
        "8: test result: FAILED. 1 passed",
    ];
    assert_eq!(outline(log), expected);
}

#[test]
fn a_diff_is_outlined_by_its_files_and_hunks() {
    let diff = "diff --git a/x.c b/x.c\n--- a/x.c\n+++ b/x.c\n@@ -1 +1,2 @@ main\n-a\n+b\n+c\n\
                --- y.old\n+++ y\n@@ -1 +0,0 @@\n-d\n";
    let expected = ["1: x.c +2 -1", "4:   @@ -1 +1,2 @@ main", "8: y +0 -1", "10:   @@ -1 +0,0 @@"];
    assert_eq!(outline(diff), expected);
}

#[test]
fn json_on_one_line_is_outlined_by_column() {
    let json = format!(r#"{{"z":1,"list":[{}0]}}"#, "12345,".repeat(999));
    let rows = outline(&json);
    assert_eq!(rows[..3], ["1:6: .z: 1", "1:15: .list: 1,000 items", "1:16: .list[0]: 12345"]);
    assert_eq!(rows.len(), 22);
}

#[test]
fn a_text_without_structure_is_outlined_in_even_parts() {
    let text: String = (1..=9000).map(|n| format!("row {n}\n")).collect();
    let rows = outline(&text);
    assert!(rows.len() >= 16);
    assert!(rows.iter().all(|row| row.split_once(": row ").is_some_and(|(a, b)| a == b)));
}
