//! `artifact`: naming a stored file, paging through it, and storing a new one.

use serde_json::Value;

use crate::support::logs::{Host, Log, filler};
use crate::support::{Sandbox, cited_paths};

fn put(sandbox: &Sandbox, text: &str) -> Value {
    sandbox.run_with_input(&["--json", "artifact", "put"], text).exits(0).json()
}

#[test]
fn what_is_put_reads_back_whole_page_by_page() {
    let sandbox = Sandbox::new();
    let text =
        format!("\u{feff}first\r\n{}\n{}no line end", "長い".repeat(2000), filler("row", 1500));
    let stub = put(&sandbox, &text);
    let (mut read, mut from, mut pages) = (String::new(), Some("1".to_owned()), 0);
    while let Some(at) = from {
        let page =
            sandbox.json(&["artifact", "read", stub["hash"].as_str().unwrap(), "--from", &at]);
        read += page["text"].as_str().unwrap();
        (from, pages) = (page["next"].as_str().map(str::to_owned), pages + 1);
    }
    assert!(read == text && pages > 2);
    let first = sandbox.ok(&["artifact", "read", stub["path"].as_str().unwrap(), "--tokens=200"]);
    assert!(
        first.contains("cut inside") && first.contains("tokens remain; continue with --from 2:")
    );
    assert_eq!(sandbox.json(&["search", "row line 77"])["hits"][0]["path"], stub["path"]);
}

#[test]
fn a_cited_result_opens_by_path_or_hash_as_it_was_committed() {
    let sandbox = Sandbox::new();
    let output = format!("{}error: disk on fire\n", filler("step", 600));
    let log = Log::new(Host::Dsh, "s").prompt("Build").shell("make", &output).reply("It failed.");
    let chapter = sandbox.archive("s.jsonl", log).remove(0);
    let text = sandbox.read(&chapter);
    let path = cited_paths(&text)[0];
    sandbox.write(path, "edited");
    let hash = path.rsplit('/').next().unwrap().trim_end_matches(".txt");
    for name in [path, sandbox.project.join(path).to_str().unwrap(), hash, &hash[..8]] {
        let found = sandbox.ok(&["artifact", "search", name, "ON FIRE"]);
        assert_eq!(found, "101: error: disk on fire\n[matches: 1 in 101 lines]\n");
    }
    assert!(sandbox.ok(&["artifact", "toc", hash]).contains("101: error: disk on fire"));
    let stretch = sandbox.ok(&["artifact", "read", hash, "--from=3", "--to=3"]);
    assert_eq!(stretch, "step line 2 of output\n[lines 3-3 of 101]\n");
    assert!(sandbox.ok(&["artifact", "toc", &chapter]).contains("## Human: Build"));
    sandbox.run(&["artifact", "read", hash, "--from=102"]).exits(2).says("the text has 101");
}

#[test]
fn nothing_outside_the_store_can_be_read() {
    let sandbox = Sandbox::new();
    put(&sandbox, "stored");
    let outside = sandbox.project.join(sandbox.write("private.txt", "private"));
    let planted =
        sandbox.write(".dsh-chapters/pinned/artifacts/ab/abababababababab.txt", "private");
    let escape = ".dsh-chapters/../private.txt";
    for name in [outside.to_str().unwrap(), "private.txt", escape, planted, "abababababababab", ""]
    {
        let run = sandbox.run(&["artifact", "read", name]).exits(1).says("not in the archive");
        assert_eq!(run.stdout, "");
    }
}

#[test]
fn a_cited_place_opens_at_its_line_from_any_folder() {
    let sandbox = Sandbox::new();
    let chat = r#"[{"role": "user", "content": "Why?"}, {"role": "assistant", "content": "One\nTwo\nThree"}]"#;
    sandbox.archive("chat.json", chat);
    let hit = sandbox.ok(&["search", "two"]);
    let place = hit.lines().next().unwrap();
    let line = place.rsplit(':').next().unwrap();
    assert_eq!(sandbox.ok(&["show", place]), "Two\nThree\n");
    assert_eq!(sandbox.ok(&["show", &format!("{place}-{line}")]), "Two\n");
    assert!(sandbox.ok(&["artifact", "read", place]).starts_with("Two\nThree\n[lines"));
    assert!(sandbox.ok(&["artifact", "search", place, "why"]).contains("Why?"));
    let whole = sandbox.project.join(place).display().to_string();
    assert_eq!(sandbox.ok(&["-C", "../home", "show", &whole]), "Two\nThree\n");
    sandbox.run(&["show", &format!("{place}00")]).exits(2).says("there is no line");
}
