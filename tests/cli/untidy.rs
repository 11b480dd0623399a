//! Files as people really save them, and files beyond the limits.

use std::fs;
use std::io::{Read, Write};
use std::path::Path;

use serde_json::{Value, json};

use crate::support::logs::{HOSTS, Host, Log};
use crate::support::{Sandbox, strings};

/// One small log in each format.
const SAMPLES: [&str; 6] = [
    "claude_code/rounding.jsonl",
    "codex/rounding.jsonl",
    "dsh/rounding.jsonl",
    "gemini/rounding.jsonl",
    "messages/rounding.jsonl",
    "opencode/rounding.json",
];

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut zipped = Vec::new();
    flate2::read::GzEncoder::new(bytes, Default::default()).read_to_end(&mut zipped).unwrap();
    zipped
}

fn zstd(bytes: &[u8]) -> Vec<u8> {
    zstd::encode_all(bytes, 1).unwrap()
}

/// The same text in other bytes.
fn encodings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let marked = format!("\u{feff}{text}");
    vec![
        ("UTF-16LE", marked.encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("UTF-16BE", marked.encode_utf16().flat_map(u16::to_be_bytes).collect()),
        ("byte-order mark", marked.into()),
        ("gzip", gzip(text.as_bytes())),
    ]
}

/// Also the same meaning in other white space.
fn savings(text: &str) -> Vec<(&'static str, Vec<u8>)> {
    let mut savings = encodings(text);
    savings.extend([
        ("CRLF", text.replace('\n', "\r\n").into()),
        ("blank lines", format!("\n{}", text.replace('\n', "\n \n")).into()),
        ("no final newline", text.trim_end().into()),
    ]);
    savings
}

/// The export of a log that is archived into a store of its own, and the warnings on the way.
fn archived(log: &[u8]) -> (Value, String) {
    let sandbox = Sandbox::without_git();
    let run = sandbox.run(&["archive", "--unfinished", sandbox.write("log.json", log)]).exits(0);
    let warnings = run.stderr.lines().filter(|line| !line.starts_with("note: ")).collect();
    (sandbox.json(&["export", "log.json"]), warnings)
}

#[test]
fn every_format_gives_the_same_conversation_however_it_was_saved() {
    for sample in SAMPLES {
        let seeds = Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds");
        let text = fs::read_to_string(seeds.join(sample)).unwrap();
        let records: Vec<Value> = text.lines().map(|line| line.parse().unwrap()).collect();
        let pretty: String = records.iter().map(|record| format!("{record:#}\n")).collect();
        let mut savings = savings(&text);
        savings.extend([
            ("pretty-printed", pretty.into()),
            ("an array", format!("{:#}", json!(records)).into()),
            ("zstd frames", text.as_bytes().chunks(300).flat_map(zstd).collect()),
        ]);
        let clean = archived(text.as_bytes());
        assert!(
            strings(&clean.0).contains(&"Why does the café report round 2.5 down?"),
            "{sample}"
        );
        for (saving, bytes) in savings {
            assert_eq!(archived(&bytes), clean, "{sample}, {saving}");
        }
    }
}

#[test]
fn a_bad_line_is_reported_and_kept_and_costs_nothing_else() {
    for host in HOSTS {
        let first = Log::new(host, "s").turn("First", "one");
        let whole = first.clone().turn("Second", "two").to_string();
        let (head, tail) = whole.split_at(first.to_string().len());
        let (export, warnings) = archived(format!("junk\n{head}{{\"cut\":[\n{tail}").as_bytes());
        for text in ["junk", "First", "one", "{\"cut\":[", "Second", "two"] {
            assert!(strings(&export).contains(&text), "{host:?} lost {text}");
        }
        assert!(warnings.contains("did not understand 2 records"), "{warnings}");
    }
}

#[test]
fn a_torn_last_line_is_reported_and_archived_once_it_is_whole() {
    let log =
        "{\"role\":\"user\",\"content\":\"Ask\"}\n{\"role\":\"assistant\",\"content\":\"Tell\"}";
    for save in [<[u8]>::to_vec, zstd, gzip] {
        let sandbox = Sandbox::without_git();
        let (head, tail) = log.as_bytes().split_at(log.len() - 4);
        let archive =
            |bytes| sandbox.run(&["archive", "--unfinished", sandbox.write("s.json", bytes)]);
        archive(save(head)).exits(0).says("on line 2, is cut off");
        assert_eq!(archive([save(head), save(tail)].concat()).exits(0).stderr, "");
        assert_eq!(
            strings(&sandbox.json(&["export", "s"])["messages"]),
            ["user", "Ask", "assistant", "Tell"]
        );
    }
}

#[test]
fn half_an_emoji_keeps_its_record() {
    for host in HOSTS {
        let log = Log::new(host, "s").prompt("Go").shell("ls", "cut HALF").reply("Done");
        let (export, _) = archived(log.to_string().replace("HALF", r"\ud83d").as_bytes());
        assert!(strings(&export).contains(&"cut \u{fffd}"), "{host:?}");
    }
}

#[test]
fn a_corrupt_frame_refuses_the_log_and_a_good_copy_is_archived_whole() {
    let log = Log::new(Host::Dsh, "s").turn("First", "lost").turn("Second", "two").to_string();
    let frame = |line: &str| {
        let mut frame = zstd(line.as_bytes());
        frame[0] ^= u8::from(line.contains("lost"));
        frame
    };
    let sandbox = Sandbox::without_git();
    let archive = |bytes: Vec<u8>| sandbox.run(&["archive", sandbox.write("log.zstd", bytes)]);
    let damaged = archive(log.split_inclusive('\n').flat_map(frame).collect());
    damaged.exits(1).says("log.zstd is damaged").says("archive a good copy");
    assert!(!archive(zstd(log.as_bytes())).exits(0).stderr.contains("differs"));
    assert!(sandbox.ok(&["export", "log.zstd"]).contains("lost"));
}

#[test]
fn a_record_beyond_the_limit_is_refused() {
    let sandbox = Sandbox::without_git();
    let mut bomb = fs::File::create(sandbox.project.join("bomb.zst")).unwrap();
    bomb.write_all(&zstd(b"{\"role\":\"user\",\"content\":\"")).unwrap();
    bomb.write_all(&zstd(&vec![b'a'; 1 << 20]).repeat(100_000)).unwrap();
    sandbox.run(&["archive", "bomb.zst"]).exits(1).says("longer than the limit of 256 MiB");
}

#[test]
fn a_record_nested_too_deep_is_kept_raw_or_else_refused() {
    let deep =
        format!("{{\"role\":\"user\",\"content\":{}{}}}", "[".repeat(9999), "]".repeat(9999));
    let (export, warnings) =
        archived(format!("{{\"role\":\"user\",\"content\":\"Hi\"}}\n{deep}").as_bytes());
    assert!(strings(&export).contains(&deep.as_str()) && warnings.contains("kept raw"));
    let sandbox = Sandbox::without_git();
    sandbox
        .run(&["archive", sandbox.write("deep.json", deep)])
        .exits(1)
        .says("limit of 127 levels");
}

fn uncompressed(mut savings: Vec<(&str, Vec<u8>)>) -> Vec<(&str, Vec<u8>)> {
    savings.retain(|(saving, _)| !["gzip", "zstd"].iter().any(|format| saving.contains(format)));
    savings
}

fn sandbox_with_a_log() -> Sandbox {
    let sandbox = Sandbox::without_git();
    sandbox.write("log.jsonl", Log::new(Host::Dsh, "s").turn("Ask", "Tell").to_string());
    sandbox
}

#[test]
fn a_note_is_taken_byte_for_byte_or_refused_with_the_cause() {
    let sandbox = sandbox_with_a_log();
    let note = "Finish the café.\r\n\n  Then test.";
    let hand_off = |bytes| {
        sandbox.run(&["continue", "log.jsonl", "--note-file", sandbox.write("note", bytes)])
    };
    for (saving, bytes) in uncompressed(encodings(note)) {
        assert!(hand_off(bytes).exits(0).stdout.contains(&format!("\n{note}\n")), "{saving}");
    }
    hand_off(b"caf\xe9".into()).exits(1).says("note is not valid UTF-8 text");
}

#[test]
fn ranges_are_read_however_they_were_saved() {
    let ranges = format!("{:#}\n", json!([{"from": 1, "to": 2, "title": "Café", "summary": "s"}]));
    for (saving, bytes) in uncompressed(savings(&ranges)) {
        let sandbox = sandbox_with_a_log();
        let result =
            sandbox.json(&["archive", "log.jsonl", "--chapters", sandbox.write("ranges", bytes)]);
        assert_eq!(result["sessions"][0]["chapters"][0]["title"], "Café", "{saving}");
    }
}

#[test]
fn settings_are_read_however_they_were_saved() {
    for (saving, bytes) in uncompressed(savings("# café\nwindow = 54321\n")) {
        let sandbox = sandbox_with_a_log();
        sandbox.write(".dsh-chapters/config.toml", bytes);
        assert_eq!(sandbox.json(&["continue", "log.jsonl"])["budget"]["window"], 54321, "{saving}");
    }
}

#[test]
fn a_log_too_damaged_to_name_its_project_is_not_passed_over_in_silence() {
    let sandbox = Sandbox::new();
    let files = [".dsh/sessions/p/s/session.v4.jsonl", ".local/share/opencode/opencode.db"];
    for path in files.map(|file| sandbox.home.join(file)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "not what it was\n").unwrap();
    }
    sandbox.run(&["archive", "--all"]).exits(0).says("session.v4.jsonl").says("opencode.db");
}
