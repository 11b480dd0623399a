//! The README's commands run, and what it and the example archive show is what the program makes.
//! `UPDATE_DOCS=1` rewrites them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::{Run, Sandbox};

const SAMPLE: &str = "docs/sample-session.jsonl";

fn top() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn read(path: &str) -> String {
    fs::read_to_string(top().join(path)).unwrap()
}

fn blocks<'a>(markdown: &'a str, language: &str) -> Vec<&'a str> {
    markdown
        .split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap())
        .collect()
}

fn files_below(folder: &Path) -> BTreeMap<PathBuf, String> {
    let (mut files, mut folders) = (BTreeMap::new(), vec![folder.to_owned()]);
    while let Some(next) = folders.pop() {
        for path in fs::read_dir(&next).unwrap().map(|entry| entry.unwrap().path()) {
            if path.is_dir() {
                folders.push(path);
            } else if next != folder {
                files.insert(
                    path.strip_prefix(folder).unwrap().to_owned(),
                    fs::read_to_string(path).unwrap(),
                );
            }
        }
    }
    files
}

#[test]
fn the_sample_command_makes_the_notice_and_the_example_archive() {
    let (sandbox, readme) = (Sandbox::new(), read("README.md"));
    sandbox.write(SAMPLE, read(SAMPLE));
    let mut commands = blocks(&readme, "sh")[0].lines();
    let command = commands.find_map(|line| line.strip_prefix("cargo run -q -- ")).unwrap();
    let notice = sandbox.ok(&command.split(' ').collect::<Vec<_>>());
    let (made, example) =
        (files_below(&sandbox.project.join(".dsh-chapters")), top().join(".dsh-chapters.example"));
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(
            top().join("README.md"),
            readme.replacen(blocks(&readme, "markdown")[0], &notice, 1),
        )
        .unwrap();
        files_below(&example).keys().for_each(|path| fs::remove_file(example.join(path)).unwrap());
        made.iter()
            .for_each(|(path, text)| _ = sandbox.write(example.join(path).to_str().unwrap(), text));
    }
    assert_eq!(blocks(&read("README.md"), "markdown")[0], notice);
    assert_eq!(files_below(&example), made);
}

#[test]
fn the_everyday_commands_work_on_a_new_machine() {
    let sandbox = Sandbox::new();
    let directory = sandbox.project.to_str().unwrap();
    let folder = directory.replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    let log =
        format!("../home/.claude/projects/{folder}/5f0c7a52-3b1e-4c8d-9a64-2e7d41b90c13.jsonl");
    sandbox.write(&log, read(SAMPLE).replace("/home/dev/ledger", directory));

    let readme = read("README.md");
    let commands: Vec<_> = blocks(&readme, "sh")[1].lines().collect();
    let expected = [
        "Archived 3 chapters",
        "chapters/003-",
        "Stop the webhook retry storm",
        "claude-code",
        "codex",
    ];
    assert_eq!(commands.len(), expected.len());
    for (command, words) in commands.into_iter().zip(expected) {
        let run = Run::of(sandbox.command("sh").args(["-c", command]), "").exits(0);
        assert!(run.stdout.contains(words) || run.stderr.contains(words), "{command}: {run:?}");
    }
}

#[test]
fn every_link_between_the_pages_leads_somewhere() {
    let pages = fs::read_dir(top().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    for page in pages
        .chain([top().join("README.md")])
        .filter(|page| page.extension().is_some_and(|extension| extension == "md"))
    {
        for event in pulldown_cmark::Parser::new_ext(
            &fs::read_to_string(&page).unwrap(),
            pulldown_cmark::Options::ENABLE_TABLES,
        ) {
            if let pulldown_cmark::Event::Start(pulldown_cmark::Tag::Link { dest_url, .. }) = event
            {
                let target = page.with_file_name(dest_url.split('#').next().unwrap());
                assert!(
                    dest_url.contains("://") || target.exists(),
                    "{} links to {dest_url}",
                    page.display()
                );
            }
        }
    }
}
