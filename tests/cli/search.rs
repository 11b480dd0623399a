//! `search`: what it finds, how it ranks, and how its index looks after itself.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::Sandbox;
use crate::support::logs::{Host, Log, filler};

const INDEX: &str = ".git/chapters/cache/search.sqlite";

/// Archives a session of one exchange.
fn say(sandbox: &Sandbox, id: &str, day: &str, text: &str) {
    let message = |role, text| json!({"role": role, "content": text, "timestamp": format!("{day}T09:00:00Z")});
    let log =
        json!({"id": id, "messages": [message("user", "Go on."), message("assistant", text)]});
    sandbox.archive(&format!("{id}.json"), log);
}

fn archive_of(sessions: &[(&str, &str)]) -> Sandbox {
    let sandbox = Sandbox::new();
    sessions.iter().for_each(|(id, text)| say(&sandbox, id, "2026-01-05", text));
    sandbox
}

fn hits(sandbox: &Sandbox, arguments: &[&str]) -> Vec<Value> {
    sandbox.json(&[&["search"], arguments].concat())["hits"].as_array().unwrap().clone()
}

fn field(hits: &[Value], name: &str) -> Vec<String> {
    hits.iter().map(|hit| hit[name].as_str().unwrap_or("none").to_owned()).collect()
}

fn sessions(sandbox: &Sandbox, arguments: &[&str]) -> Vec<String> {
    field(&hits(sandbox, arguments), "session")
}

#[test]
fn a_prompt_outranks_a_reply_and_that_a_hosts_summary() {
    let (sandbox, words, rest) = (Sandbox::new(), "Cap the retry queue.", filler("other", 60));
    let log = |id| Log::new(Host::Codex, id).turn("Start.", &rest);
    sandbox.archive("../prompt.jsonl", log("prompt").turn(words, "Done.").turn("Go.", "Done."));
    sandbox.archive("../reply.jsonl", log("reply").turn("Go.", words).turn("Go.", "Done."));
    let summary = log("summary").record("compacted", json!({"message": words.repeat(2)}));
    sandbox.archive("../summary.jsonl", summary.turn("Go.", "Done."));

    let found = hits(&sandbox, &["queue of each retry"]);
    assert_eq!(field(&found, "speaker"), ["user", "agent", "host"]);
}

#[test]
fn names_paths_and_every_script_are_found_at_their_line() {
    let sandbox = archive_of(&[
        ("decoy", "A bar of foo. The main src is in rs. Get the user an id. 本日 据数"),
        ("dash", "One.\nUse foo-bar here."),
        ("path", "One.\nOpen /work/src/main.rs now."),
        ("camel", "One.\nIt calls getUserById(7)."),
        ("chinese", "One.\n我们修复了数据库连接的问题"),
        ("japanese", "One.\nこれは日本語のテキストです"),
        ("russian", "One.\nОшибка соединения, café fermé"),
        ("korean", "One.\n\u{1112}\u{1161}\u{11ab}\u{1100}\u{1173}\u{11af}.txt, a =\u{338} b"),
        ("hash", "One.\nMerged as 9f2c41ab7d0e55aa13."),
        ("symbols", "One.\nAll done ✅ a <=> b"),
    ]);
    for (query, session) in [
        ("foo-bar", "dash"),
        ("src/main.rs", "path"),
        ("main.rs:120", "path"),
        ("getUserById", "camel"),
        ("getuserbyid", "camel"),
        ("UserById", "camel"),
        ("get_user_by_id", "camel"),
        ("数据库", "chinese"),
        ("数据库的问题是什么", "chinese"),
        ("日本語", "japanese"),
        ("ОШИБКА", "russian"),
        ("cafe", "russian"),
        ("ошибка соеденения", "russian"),
        ("한글", "korean"),
        ("≠", "korean"),
        ("9f2c41a", "hash"),
        ("9f2c41ab7d0e55aa13c0ffee", "hash"),
        ("✅", "symbols"),
        ("<=>", "symbols"),
    ] {
        let hit = hits(&sandbox, &[query]).into_iter().next().unwrap_or_default();
        assert_eq!(hit["session"], session, "{query}");
        let text = sandbox.read(hit["path"].as_str().unwrap());
        let lines: Vec<_> = text.lines().take(hit["line"].as_u64().unwrap() as usize).collect();
        assert_eq!(lines[lines.len() - 2..], ["One.", hit["snippet"].as_str().unwrap()], "{query}");
    }
}

#[test]
fn no_query_is_a_syntax_error() {
    let sandbox = archive_of(&[("a", "call f(x AND [y")]);
    for query in [
        "\"",
        "\"\"",
        "a\" OR",
        "NEAR(",
        "*",
        "-x",
        "col:val",
        "'; DROP TABLE files",
        "\\",
        "the",
        "call überlauf",
        "почему call",
    ] {
        sandbox.ok(&["search", "--", query]);
    }
    let run = sandbox.run(&["search", "--regex", "f(x AND [y"]).exits(0).says("plain text");
    assert!(run.stdout.contains("> call f(x AND [y"));
    sandbox.run(&["search", " "]).exits(2).says("empty");
}

#[test]
fn a_name_or_a_phrase_that_is_not_there_finds_nothing() {
    let sandbox =
        archive_of(&[("a", "The lock timed out."), ("b", "Out of time: lock getUser marker-1")]);
    assert_eq!(sessions(&sandbox, &["\"lock timed out\""]), ["a"]);
    for query in ["\"timed lock out\"", "getLock", "marker-2"] {
        sandbox.run(&["search", query]).exits(0).says("Nothing matches");
    }
    sandbox.run(&["search", "lock zeppelin"]).exits(0).says("Nowhere in the archive: zeppelin.");
}

#[test]
fn a_question_finds_the_passage_that_answers_it() {
    let apart = format!("A build.\n{}The cache.\n{}It broke.", filler("a", 400), filler("b", 400));
    let together = format!("{}A stale cache broke the nightly builds.", filler("c", 900));
    let sandbox = archive_of(&[("apart", &apart), ("together", &together), ("other", "Hello")]);
    assert_eq!(sessions(&sandbox, &["Why did the cache break a build?"]), ["together", "apart"]);
    assert_eq!(sessions(&sandbox, &["the nigthly one"])[0], "together");
}

#[test]
fn the_exact_spelling_comes_first() {
    let sandbox = archive_of(&[
        ("near", "max retries, max retry, max retries"),
        ("exact", "Set MAX_RETRIES."),
    ]);
    assert_eq!(sessions(&sandbox, &["MAX_RETRIES"]), ["exact", "near"]);
}

#[test]
fn dates_filter_and_rank() {
    let sandbox = Sandbox::new();
    for (id, day) in [("march", "2026-03-02"), ("may", "2026-05-20"), ("june", "2026-06-01")] {
        say(&sandbox, id, day, "We shipped a release.");
    }
    assert_eq!(sessions(&sandbox, &["What shipped in March?"])[0], "march");
    assert_eq!(
        sessions(&sandbox, &["shipped", "--since=2026-05-20", "--until=2026-05-20"]),
        ["may"]
    );
    assert_eq!(sessions(&sandbox, &["--regex", "ship+ed"]), ["june", "may", "march"]);
    assert_eq!(sandbox.json(&["search", "--regex", "ship+ed", "--limit=2"])["more"], true);
}

#[test]
fn every_kind_is_searched_and_can_be_filtered() {
    let sandbox = Sandbox::new();
    let output = format!("{}walrus overflow\n", filler("log", 600));
    let first = Log::new(Host::ClaudeCode, "first")
        .prompt("Plan the walrus")
        .call("ExitPlanMode", json!({"plan": "# Tusks\n\nFeed the walrus."}))
        .result("User has approved your plan.", false)
        .call("Write", json!({"file_path": "/elsewhere/src/zoo/pen.rs", "content": "x"}))
        .result("ok", false)
        .shell("make", &output)
        .reply("Done.");
    sandbox.archive("first.jsonl", first);
    let second =
        Log::new(Host::Codex, "second").prompt("Again").shell("make", &output).reply("Done.");
    let cited_in = sandbox.archive("second.jsonl", second);
    sandbox.ok(&["rules", "add", "Never wake the walrus."]);
    sandbox.ok(&["rules", "add", "Count each walrus.", "--session", "second"]);

    for kind in ["chapter", "artifact", "plan"] {
        let mut kinds = field(&hits(&sandbox, &["walrus", "--kind", kind]), "kind");
        kinds.dedup();
        assert_eq!(kinds, [kind]);
    }
    let mut rules = field(&hits(&sandbox, &["walrus", "--kind=rule"]), "title");
    rules.sort();
    assert_eq!(rules, ["approved session rule", "proposed project rule"]);
    // Both sessions hold the same output, and a filter decides where it is cited from.
    for filter in ["--session=sec", "--host=codex"] {
        assert_eq!(field(&hits(&sandbox, &["overflow", filter]), "chapter"), cited_in);
    }
    for file in ["pen.rs", "src/zoo", "./src/zoo/pen.rs"] {
        assert_eq!(sessions(&sandbox, &["overflow", "--file", file]), ["first"]);
    }
    assert!(hits(&sandbox, &["overflow", "--file=en.rs"]).is_empty());
    sandbox.run(&["search", "walrus", "--host=codx"]).exits(2).says("codex");
}

#[test]
fn an_index_that_caught_up_step_by_step_answers_as_a_new_one_does() {
    let sandbox = Sandbox::new();
    for step in 1..=18 {
        say(&sandbox, &format!("s{step}"), "2026-01-05", &"otter pool ".repeat(step % 5 + 1));
        assert_eq!(hits(&sandbox, &["otter", "--limit=99"]).len(), step);
    }
    let grown = sandbox.ok(&["search", "pool otter"]);
    fs::remove_file(sandbox.project.join(INDEX)).unwrap();
    assert_eq!(sandbox.ok(&["search", "pool otter"]), grown);
}

#[test]
fn a_corrupt_index_is_rebuilt() {
    let sandbox = archive_of(&[("a", "The heron waits."), ("b", "Nothing here.")]);
    let expected = sandbox.ok(&["search", "heron"]);
    let sound = fs::read(sandbox.project.join(INDEX)).unwrap();
    // Each text is a term, a key or a value of the index.
    let changed = ["heron", "001-", "refs/chapters", "chapter"].map(|text| {
        let mut bytes = sound.clone();
        let places = (0..sound.len()).filter(|at| sound[*at..].starts_with(text.as_bytes()));
        places.for_each(|at| bytes[at] = b'!');
        bytes
    });
    let broken = [b"not a database".repeat(99), sound[..sound.len() / 2].to_vec(), Vec::new()];
    for damaged in changed.into_iter().chain(broken) {
        sandbox.write(INDEX, damaged);
        let run = sandbox.run(&["search", "heron"]).exits(0);
        assert_eq!((&run.stdout, run.stderr.as_str()), (&expected, ""));
    }
}

#[test]
fn reading_the_archive_is_not_found_again() {
    let sandbox = archive_of(&[("answer", "The heron is grey.")]);
    let hit = sandbox.ok(&["search", "heron colour"]);
    let path = hit.split(':').next().unwrap();
    let long = format!("{hit}{}", filler("heron", 900));
    let asking = Log::new(Host::ClaudeCode, "asking")
        .prompt("Go on.")
        .call("mcp__chapters__chapters_search", json!({"query": "heron colour"}))
        .result(&long, false)
        .shell("git chapters search heron colour | head", &hit)
        .call("Read", json!({"file_path": path}))
        .result(&sandbox.read(path), false)
        .reply("Done.");
    sandbox.archive("asking.jsonl", asking);
    assert_eq!(sessions(&sandbox, &["heron colour"]), ["answer"]);
    assert_eq!(sessions(&sandbox, &["--regex", "heron colour"]), ["asking"]);
    // The same text from another command is news.
    let making = Log::new(Host::Codex, "making").prompt("Go").shell("make", &long).reply("Done.");
    sandbox.archive("making.jsonl", making);
    assert_eq!(hits(&sandbox, &["heron", "--kind=artifact"]).len(), 1);
}

#[test]
fn the_archives_own_markup_is_no_word() {
    let sandbox = Sandbox::new();
    let secret = format!("ghp_{}", "k3Jx9Qw2Zr7Lm4Tb8Yv1Nc6Hd5Fs0Ga2Pe9U");
    let stub = sandbox.run_with_input(&["artifact", "put"], &filler("pinned", 900)).stdout;
    let log = Log::new(Host::ClaudeCode, "a")
        .prompt(&format!("Use {secret} now"))
        .shell("make", &filler("long", 900))
        .shell("make all", &stub)
        .reply("Done.");
    sandbox.archive("a.jsonl", log);
    for word in ["redacted", "github", "bytes", "whole", "beginning", "artifacts", "started", "toc"]
    {
        assert_eq!(hits(&sandbox, &[word]), [] as [Value; 0], "{word}");
    }
    for query in ["[REDACTED:github-token]", "\"Use [REDACTED:github-token] now\""] {
        assert_eq!(sessions(&sandbox, &[query]), ["a"], "{query}");
    }
}

#[test]
fn the_users_own_words_can_be_searched_alone() {
    let sandbox = Sandbox::new();
    let refusal = "The user doesn't want to proceed with this tool use. The tool use was rejected \
        (eg. if it was a file edit, the new_string was NOT written to the file). To tell you how \
        to proceed, the user said:\nLeave the walrus alone";
    let log = Log::new(Host::ClaudeCode, "a")
        .prompt("Feed the otter")
        .call("Write", json!({"file_path": "C:\\zoo\\src\\pen.rs", "content": "otter"}))
        .result("ok", false)
        .call("Bash", json!({"command": "wake walrus"}))
        .result(refusal, true)
        .reply("The otter and the heron are fed.");
    sandbox.archive("a.jsonl", log);
    for mode in [&["--prompts"][..], &["--prompts", "--regex"]] {
        let found = |query| field(&hits(&sandbox, &[mode, &[query]].concat()), "snippet");
        assert_eq!(found("otter"), ["Feed the otter"]);
        assert_eq!(found("walrus"), ["Leave the walrus alone"]);
        assert!(found("heron").is_empty() && found("rejected").is_empty());
    }
    assert_eq!(field(&hits(&sandbox, &["heron"]), "speaker"), ["agent"]);
    for file in ["src/pen.rs", "src", ".\\src\\pen.rs"] {
        assert_eq!(sessions(&sandbox, &["heron", "--file", file]), ["a"]);
    }
}

#[test]
fn search_works_where_the_index_cannot_be_written() {
    let sandbox = archive_of(&[("a", "The heron waits.")]);
    fs::create_dir_all(sandbox.project.join(INDEX)).unwrap();
    assert!(sandbox.run(&["search", "heron"]).exits(0).says("temporary").stdout.contains("waits"));
}

#[test]
fn what_leaves_the_archive_leaves_the_index() {
    let sandbox = archive_of(&[("a", "The heron waits.")]);
    assert_eq!(sessions(&sandbox, &["heron"]), ["a"]);
    let name =
        sandbox.store_git(&["for-each-ref", "--format=%(refname)", "refs/chapters/sessions"]);
    sandbox.store_git(&["update-ref", "-d", name.trim()]);
    say(&sandbox, "b", "2026-01-06", "A crane.");
    assert!(hits(&sandbox, &["heron"]).is_empty());
    assert!(
        !fs::read(sandbox.project.join(INDEX)).unwrap().windows(5).any(|bytes| bytes == b"heron")
    );
}

#[test]
fn a_damaged_session_is_reported_until_it_is_mended_and_the_rest_is_searched() {
    let sandbox = archive_of(&[("a", "The heron waits.")]);
    let objects = sandbox.project.join(".git/chapters/objects/pack");
    let pack: Vec<_> = fs::read_dir(objects).unwrap().map(|file| file.unwrap().path()).collect();
    say(&sandbox, "b", "2026-01-06", "The heron flies.");
    let aside = |file: &Path| sandbox.root.join(file.file_name().unwrap());
    pack.iter().for_each(|file| fs::rename(file, aside(file)).unwrap());
    for _ in 0..2 {
        assert!(
            sandbox
                .run(&["search", "heron"])
                .exits(0)
                .says("not searched")
                .stdout
                .contains("flies")
        );
    }
    pack.iter().for_each(|file| fs::rename(aside(file), file).unwrap());
    assert_eq!(sessions(&sandbox, &["heron"]), ["b", "a"]);
}

#[test]
fn a_secret_is_not_in_the_index() {
    let secret = format!("ghp_{}", "k3Jx9Qw2Zr7Lm4Tb8Yv1Nc6Hd5Fs0Ga2Pe9U");
    let sandbox = archive_of(&[("a", &format!("The token is {secret}"))]);
    assert!(hits(&sandbox, &[&secret]).is_empty());
    let index = fs::read(sandbox.project.join(INDEX)).unwrap().to_ascii_lowercase();
    assert!(!String::from_utf8_lossy(&index).contains(&secret[4..20].to_lowercase()));
}

#[test]
fn sixteen_processes_each_find_what_they_archived() {
    let sandbox = Sandbox::new();
    std::thread::scope(|scope| {
        for id in (0..16).map(|number| format!("writer{number}x")) {
            let sandbox = &sandbox;
            scope.spawn(move || {
                say(sandbox, &id, "2026-01-05", &format!("Shared words from {id}."));
                let found = sandbox.json(&["search", &id]);
                assert_eq!(
                    (&found["hits"][0]["session"], &found["warnings"]),
                    (&json!(id), &Value::Null)
                );
            });
        }
    });
    assert_eq!(hits(&sandbox, &["shared", "--limit=99"]).len(), 16);
}

#[test]
fn searching_an_empty_project_makes_no_store() {
    let sandbox = Sandbox::new();
    assert!(hits(&sandbox, &["anything"]).is_empty());
    assert!(!sandbox.project.join(".git/chapters").exists());
}
