//! `blame` and `log --commit` on real logs. The right answers are read from the logs here,
//! independently of the product.

use std::collections::HashSet;
use std::fs;

use regex::Regex;
use serde_json::Value;

use crate::support::{Sandbox, chapter_paths, corpus, strings};

struct Edit {
    call: String,
    log_line: usize,
    /// From the folder that the agent ran in, if it is inside.
    path: String,
    /// The whole file after the edit where the log tells it, else the part that the edit shows.
    after: String,
    /// The longest line that it added, from 1.
    line: usize,
    failed: bool,
}

impl Edit {
    fn text(&self) -> &str {
        self.after.lines().nth(self.line - 1).unwrap().trim()
    }
}

fn objects(value: &Value) -> Vec<&Value> {
    match value {
        Value::Array(items) => items.iter().flat_map(objects).collect(),
        Value::Object(fields) => {
            [value].into_iter().chain(fields.values().flat_map(objects)).collect()
        }
        _ => Vec::new(),
    }
}

/// The path, the text before and the text after, for each change that a call asks for.
fn changes(call: &Value) -> Vec<[String; 3]> {
    let input =
        ["input", "args", "arguments"].iter().find_map(|key| call.get(key)).unwrap_or(&Value::Null);
    let input =
        input.as_str().and_then(|text| serde_json::from_str(text).ok()).unwrap_or(input.clone());
    let field = |from: &Value, keys: &[&str]| {
        keys.iter().find_map(|key| from[key].as_str()).map(str::to_owned)
    };
    if let Some(path) = field(&input, &["file_path", "path"]) {
        let change = |edit: &Value| {
            let new = field(edit, &["new_string", "content", "file_text"])?;
            Some([path.clone(), field(edit, &["old_string"]).unwrap_or_default(), new])
        };
        return objects(&input).into_iter().filter_map(change).collect();
    }
    let text = input.as_str().unwrap_or_default();
    let in_script = text.find("\"*** Begin Patch").and_then(|at| {
        serde_json::Deserializer::from_str(&text[at..]).into_iter::<String>().next()?.ok()
    });
    let mut hunks: Vec<[String; 3]> = Vec::new();
    for line in in_script.as_deref().unwrap_or(text).lines() {
        let file = line.strip_prefix("*** Update File: ").or(line.strip_prefix("*** Add File: "));
        let next = hunks.last().filter(|_| line.starts_with("@@")).map(|hunk| hunk[0].as_str());
        if let Some(path) = file.or(next) {
            hunks.push([path.to_owned(), String::new(), String::new()]);
        } else if let (Some([_, old, new]), Some((mark, rest))) =
            (hunks.last_mut(), line.split_at_checked(1))
        {
            old.extend(" -".contains(mark).then(|| format!("{rest}\n")));
            new.extend(" +".contains(mark).then(|| format!("{rest}\n")));
        }
    }
    hunks
}

fn records(log: &str) -> Vec<Value> {
    let lines = || log.lines().map(|line| serde_json::from_str(line).unwrap_or_default()).collect();
    serde_json::from_str(log).map_or_else(|_| lines(), |whole| vec![whole])
}

fn edits(records: &[Value]) -> Vec<Edit> {
    let directory = records.iter().flat_map(objects).find_map(|object| object["cwd"].as_str());
    let directory = format!("{}/", directory.unwrap_or("?"));
    let mut edits = Vec::new();
    for (at, record) in records.iter().enumerate() {
        let is_call = |object: &&Value| {
            ["tool_use", "custom_tool_call", "tool-call"].iter().any(|sort| object["type"] == *sort)
                && !record.to_string().contains("assistant/chunk")
                || object["status"].is_string() && object["args"].is_object()
        };
        for call in objects(record).into_iter().filter(is_call) {
            let id = call.get("call_id").unwrap_or(&call["id"]);
            let answers = |object: &&Value| {
                object["tool_use_id"] == *id
                    || object["toolCallId"] == *id
                    || object["call_id"] == *id && !object["output"].is_null()
            };
            let answer = records[at + 1..]
                .iter()
                .take(200)
                .find_map(|later| Some((later, objects(later).into_iter().find(answers)?)));
            let failed = answer.map_or(call["status"] == "error", |(_, answer)| {
                answer["is_error"] == true
                    || answer["isError"] == true
                    || strings(&answer["output"])
                        .iter()
                        .any(|text| text.contains("apply_patch verification failed"))
            });
            for [path, old, new] in changes(call) {
                let original =
                    answer.and_then(|(record, _)| record["toolUseResult"]["originalFile"].as_str());
                let around =
                    original.filter(|_| !old.is_empty()).and_then(|file| file.split_once(&old));
                let (above, below) = around.unwrap_or_default();
                let added = new.lines().enumerate().filter(|(_, line)| !old.contains(line.trim()));
                let Some((line, _)) = added.max_by_key(|(_, line)| line.trim().len()) else {
                    continue;
                };
                edits.push(Edit {
                    call: id.as_str().unwrap().to_owned(),
                    log_line: at + 1,
                    path: path
                        .strip_prefix(&directory)
                        .unwrap_or(&path)
                        .trim_start_matches('/')
                        .to_owned(),
                    after: format!("{above}{new}{below}"),
                    line: above.matches('\n').count() + line + 1,
                    failed,
                });
            }
        }
    }
    edits
}

/// The chapter that holds the call or, where ids were blanked out, that line of the log.
fn holder<'a>(chapters: &'a [(String, String)], call: &str, log_line: usize) -> &'a str {
    let holds = |text: &str| {
        if !call.contains("REDACTED") {
            return text.contains(&format!(" · id {call}\n"));
        }
        let range = text.split("\nlog: \"line ").nth(1).unwrap();
        let mut ends = range.split(['-', '"', ' ']).map(|end| end.parse::<usize>().unwrap());
        (ends.next().unwrap()..=ends.next().unwrap()).contains(&log_line)
    };
    &chapters
        .iter()
        .find(|(_, text)| holds(text))
        .unwrap_or_else(|| panic!("{call} is in no chapter"))
        .0
}

fn named(answer: &Value) -> Vec<&str> {
    answer["chapters"].as_array().unwrap().iter().map(|row| row["path"].as_str().unwrap()).collect()
}

#[test]
#[ignore = "needs CHAPTERS_CORPUS"]
fn every_real_edit_and_commit_is_traced_to_its_chapter() {
    let corpus = corpus();
    let announcement = Regex::new(r"(?m)^\[\S+ ([0-9a-f]{7,})\] ").unwrap();
    let (mut wrong, [mut first, mut among_equals, mut failures, mut commits]) =
        (Vec::new(), [0; 4]);
    let folders = ["claude-code", "codex", "gemini", "dsh-snapshots"]
        .map(|host| corpus.join("real").join(host));
    for log in folders
        .iter()
        .flat_map(|folder| fs::read_dir(folder).unwrap())
        .map(|entry| entry.unwrap().path())
    {
        let records = records(&fs::read_to_string(&log).unwrap());
        let edits = edits(&records);
        if edits.is_empty() {
            continue;
        }
        let sandbox = Sandbox::new();
        let paths =
            chapter_paths(&sandbox.json(&["archive", "--unfinished", log.to_str().unwrap()]));
        let chapters: Vec<_> =
            paths.into_iter().map(|path| (path.clone(), sandbox.read(&path))).collect();
        for edit in &edits {
            let right = holder(&chapters, &edit.call, edit.log_line);
            let place = format!("{}:{}", sandbox.write(&edit.path, &edit.after), edit.line);
            let answer = sandbox.json(&["blame", &place]);
            let is_rival = |other: &&Edit| {
                !other.failed && other.path == edit.path && other.after.contains(edit.text())
            };
            let rivals: Vec<_> = edits
                .iter()
                .filter(is_rival)
                .map(|other| holder(&chapters, &other.call, other.log_line))
                .collect();
            match named(&answer)[..] {
                _ if edit.failed && !rivals.is_empty() => {}
                ref found if edit.failed && !found.contains(&right) => failures += 1,
                [found, ..] if !edit.failed && found == right => first += 1,
                // The file is put back to a moment after which another edit wrote the same line.
                [found, ref rest @ ..] if rivals.contains(&found) && rest.contains(&right) => {
                    among_equals += 1
                }
                ref found => wrong.push(format!(
                    "{}:{} {place} {:?}: {found:?}, not {right}",
                    log.display(),
                    edit.log_line,
                    edit.text()
                )),
            }
        }
        let mut seen = HashSet::new();
        for (at, record) in records.iter().enumerate() {
            for result in objects(record) {
                let Some(call) = result["tool_use_id"].as_str().or(result["call_id"].as_str())
                else {
                    continue;
                };
                let output = strings(result.get("output").unwrap_or(&result["content"])).join("\n");
                for found in announcement
                    .captures_iter(&output)
                    .filter(|found| seen.insert(found[1].to_owned()))
                {
                    let answer = sandbox.json(&["log", "--commit", &found[1]]);
                    assert_eq!(named(&answer), [holder(&chapters, call, at + 1)], "{}", &found[1]);
                    commits += 1;
                }
            }
        }
    }
    println!(
        "{first} named first, {among_equals} among equals, {failures} failed edits not named, {commits} commits"
    );
    assert!(wrong.is_empty(), "{} wrong:\n{}", wrong.len(), wrong.join("\n"));
    assert!(first > 500 && failures > 5 && commits > 20);
}
