use proptest::collection::vec;
use proptest::option::weighted;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Parser, Tag};
use serde_json::json;

use super::*;
use crate::conversation::{Citation, Content, Part, Slot};

/// Text made mostly of the chapter's own marks, which is what could confuse the parser.
fn text() -> impl Strategy<Value = String> {
    let marks = [
        "\n",
        "\n",
        "\n\n",
        "\r\n",
        " ",
        "  ",
        "`",
        "```",
        "````",
        "~~~",
        "---",
        "## Human",
        "### Result",
        "## ",
        "Human",
        " · ",
        "id ",
        "no id",
        "error",
        "> ",
        "> Text:",
        "- a:",
        " =",
        "(input)",
        "\"",
        "\\",
        "<!--",
        "<pre>",
        "base64",
        " bytes left out",
        ", beginning:",
        "word",
        "word",
        "日本",
        "\0",
        "\u{2028}",
        "\u{feff}",
    ];
    let piece = prop_oneof![9 => select(marks.to_vec()).prop_map(String::from), 1 => any::<char>().prop_map(String::from)];
    vec(piece, 0..8).prop_map(|pieces| pieces.concat())
}

fn content() -> impl Strategy<Value = Content> {
    let paths = vec("[0-9a-f]{4}".prop_map(|digits| names::artifact("root", &digits, "txt")), 1..3);
    prop_oneof![
        6 => text().prop_map(Content::Text),
        1 => vec(any::<u8>(), 0..5).prop_map(Content::Bytes),
        2 => (paths, any::<usize>(), text()).prop_map(|(paths, bytes, head)| Content::Cited(Citation { paths, bytes, head })),
    ]
}

fn parts(kind: Kind) -> BoxedStrategy<Vec<Part>> {
    let slot = match kind {
        Kind::Injected => return any::<usize>().prop_map(|bytes| vec![Part { slot: Slot::Text, content: Content::LeftOut(bytes) }]).boxed(),
        Kind::Call => prop_oneof![text().prop_map(Slot::Argument), text().prop_map(Slot::Literal)].boxed(),
        _ => prop_oneof![6 => Just(Slot::Text), 1 => Just(Slot::Original), 1 => Just(Slot::Citations), 1 => text().prop_map(Slot::Media)].boxed(),
    };
    vec((slot, content()).prop_map(|(slot, content)| Part { slot, content }), 0..3).boxed()
}

fn entry() -> impl Strategy<Value = Entry> {
    let id = weighted(0.6, prop_oneof!["[ab]", text()]);
    let time = weighted(
        0.5,
        (0..4_000_000_000_i64).prop_map(|second| Timestamp::from_second(second).unwrap()),
    );
    let body = select(syntax::HEADINGS.map(|(kind, _)| kind).to_vec())
        .prop_flat_map(|kind| (Just(kind), parts(kind)));
    (body, weighted(0.4, text()), id, time, any::<[bool; 3]>()).prop_map(
        |((kind, parts), label, call, time, [error, cut_by_host, rewound])| Entry {
            kind,
            label,
            call,
            time,
            error,
            cut_by_host,
            rewound,
            parts,
        },
    )
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 1500, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_conversation_parses_back_exactly(entries in vec(entry(), 0..6), title in text(), files in vec(text(), 0..2)) {
        let chapter = Chapter { front: FrontMatter { title, files, ..FrontMatter::default() }, entries };
        let (markdown, lines) = render(&chapter);
        for text in chapter.entries.iter().flat_map(|entry| &entry.parts).filter_map(Part::as_text) {
            prop_assert!(markdown.contains(text));
        }
        let yaml = markdown[4..].split("\n---\n").next().unwrap();
        prop_assert_eq!(&yaml_serde::from_str::<FrontMatter>(yaml).unwrap(), &chapter.front);
        prop_assert_eq!(parse(&markdown).unwrap(), (chapter, lines));
    }

    #[test]
    fn no_message_hides_the_next_heading_from_a_markdown_renderer(text in text()) {
        let entries = vec![Entry::of_text(Kind::Human, text), Entry::of_text(Kind::Assistant, "end")];
        let (markdown, _) = render(&Chapter { front: FrontMatter::default(), entries });
        let events: Vec<_> = Parser::new(&markdown).collect();
        let opens = |role: &str| events.windows(2).filter(|pair| {
            matches!(pair, [Event::Start(Tag::Heading { .. }), Event::Text(text)] if &**text == role)
        }).count();
        prop_assert_eq!((opens("Human"), opens("Assistant")), (1, 1));
    }
}

#[test]
fn a_chapter_reads_as_a_conversation() {
    let id = || Some("call_1".to_owned());
    let entries = vec![
        Entry::of_text(Kind::Human, "Why does `retry` spin?")
            .at("2026-03-14T09:00:00Z".parse().ok()),
        Entry::tool_call(
            id(),
            "Bash",
            json!({"command": "echo `date`\nmake test", "cwd": "src", "timeout": 30}),
        ),
        Entry::tool_result(id(), vec![Part::text("```\n## Human")], true),
        Entry::of_text(Kind::Assistant, "It never sleeps:\n\n```rust\nloop {}\n```"),
    ];
    let front = FrontMatter {
        title: "Why retry spins".into(),
        messages: count_messages(&entries),
        ..FrontMatter::default()
    };
    insta::assert_snapshot!(render(&Chapter { front, entries }).0);
}
