//! Any query gets an answer.

use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};

use super::{Filter, Request, Searched, search};
use crate::store::Store;
use crate::{Archive, Environment, HandOff, Observer};

struct Silent;

impl Observer for Silent {
    fn warn(&self, _: &str) {}
}

#[test]
fn no_query_panics_and_every_hit_is_at_a_line_of_its_file() {
    let scratch = tempfile::tempdir().unwrap();
    let said =
        "Überlauf in retry_loop.rs:12 почему 9f2c41ab 数据库 한국어 getUserById [REDACTED:key] ✅";
    let chat = serde_json::json!([{"role": "user", "content": said}, {"role": "assistant", "content": "No."}]);
    std::fs::write(scratch.path().join("chat.json"), chat.to_string()).unwrap();
    let environment = Environment::new(scratch.path(), [("HOME", scratch.path())]);
    let archive = Archive::open(environment.clone(), Arc::new(Silent)).unwrap();
    archive.hand_off(Some("chat.json"), &HandOff::default()).unwrap();
    let store = Store::open(&environment).unwrap();

    let piece = prop_oneof![
        proptest::sample::select(Vec::from_iter(said.split(' ').map(str::to_owned))),
        "[ \"“”/\\\\:._\\-\n\u{1b}\\[;m]{1,3}",
        "[a-fü-ÿА-я\u{300}-\u{308}\u{1100}\u{1161}ǅİﬃ0-9]{1,9}",
        "(may|March|2026|31|3rd|the) ",
        "\\PC{1,3}",
    ];
    let queries = (proptest::collection::vec(piece, 1..8), any::<bool>());
    let config = Config {
        cases: 400,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let answers = |(pieces, prompts): (Vec<String>, bool)| {
        let filter = Filter { prompts, ..Filter::default() };
        let request = Request { query: pieces.concat(), regex: false, filter, limit: 3 };
        match search(&[Searched { store: &store, waiting: Vec::new() }], &request, &|warning| {
            panic!("{warning}")
        }) {
            Err(_) => prop_assert!(request.query.trim().is_empty()),
            Ok(found) => {
                for hit in found.hits {
                    let text = std::fs::read_to_string(store.project().folder.join(hit.path))?;
                    let line = text.lines().nth(hit.line - 1);
                    prop_assert_eq!(line.map(str::trim), Some(hit.snippet.as_str()));
                }
            }
        }
        Ok(())
    };
    TestRunner::new(config).run(&queries, answers).unwrap();
}
