//! A manifest's list of files to publish overrides every ignore file, so one with a wildcard that
//! reaches the copies needs an exception of its own. Yarn 1 and Poetry allow none, so for them the
//! wildcard itself is narrowed.

use std::fs;
use std::path::Path;

use jsonc_parser::cst::{CstArray, CstNode, CstRootNode};
use toml_edit::{Array, DocumentMut, Item, Table, Value};

use crate::chapter::names::{self, FOLDER};
use crate::error::{IoContext, Result};

/// A table, its list of files, its list of exceptions, and the exception.
const TOML_LISTS: [(&str, &str, &str, &str); 7] = [
    ("package", "include", "include", "!/.dsh-chapters/**"),
    ("tool.maturin", "include", "exclude", ".dsh-chapters/**/*"),
    ("tool.uv.build-backend", "source-include", "source-exclude", "/.dsh-chapters"),
    ("tool.pdm.build", "includes", "excludes", ".dsh-chapters"),
    (HATCH[0], "artifacts", "artifacts", "!/.dsh-chapters/**"),
    (HATCH[1], "artifacts", "artifacts", "!/.dsh-chapters/**"),
    (HATCH[2], "artifacts", "artifacts", "!/.dsh-chapters/**"),
];

const NPM_EXCEPTIONS: [&str; 2] = ["!.dsh-chapters/**", "!.git/**"];

const HATCH: [&str; 3] =
    ["tool.hatch.build", "tool.hatch.build.targets.sdist", "tool.hatch.build.targets.wheel"];

/// What was changed in the manifest `name`, if anything. One that does not parse publishes nothing.
pub fn update(top: &Path, name: &str) -> Result<Option<String>> {
    let path = top.join(name);
    let text = fs::read_to_string(&path).unwrap_or_default();
    // Nearly every project is done here, with no parsing.
    let may_reach = text.split(['"', '\'']).any(reaches_copies) || text.contains("ignore-vcs");
    if !may_reach || path.is_symlink() {
        return Ok(None);
    }
    let edited = if name.ends_with(".json") { in_json(top, &text) } else { in_toml(&text) };
    let Some((text, changes)) = edited.filter(|(_, changes)| !changes.is_empty()) else {
        return Ok(None);
    };
    fs::write(&path, text).or_cannot("write", &path)?;
    Ok(Some(format!("in {name}, {}", changes.join(", "))))
}

/// The new text, and what was done to it.
type Edited = Option<(String, Vec<String>)>;

fn in_json(top: &Path, text: &str) -> Edited {
    let root = CstRootNode::parse(text, &Default::default()).ok()?;
    let files = root.object_value()?.array_value("files")?;
    let lock = fs::read_to_string(top.join("yarn.lock")).unwrap_or_default();
    let edit =
        if lock.contains("yarn lockfile v1") { narrow_for_yarn_1 } else { add_npm_exceptions };
    let changes = edit(&files);
    Some((root.to_string(), changes))
}

fn add_npm_exceptions(files: &CstArray) -> Vec<String> {
    let patterns = Vec::from_iter(files.elements().iter().filter_map(string_of));
    let patterns = Vec::from_iter(patterns.iter().map(String::as_str));
    // By such a pattern, pnpm takes the git dir too.
    let takes_all = |pattern: &&str| reaches_copies(pattern) && pattern.ends_with('*');
    let takes_git = patterns.iter().any(takes_all) && !patterns.contains(&NPM_EXCEPTIONS[1]);
    let mut changes = Vec::new();
    for (exception, is_needed) in NPM_EXCEPTIONS.into_iter().zip([is_open(&patterns), takes_git]) {
        if is_needed {
            files.append(exception.into());
            changes.push(format!("added `{exception}`"));
        }
    }
    changes
}

fn in_toml(text: &str) -> Edited {
    let mut manifest = text.parse::<DocumentMut>().ok()?;
    let poetry = table(&mut manifest, "tool.poetry").and_then(|table| table.get_mut("include"));
    let mut changes =
        poetry.and_then(Item::as_array_mut).map(narrow_for_poetry).unwrap_or_default();
    for (name, list, exceptions, exception) in TOML_LISTS {
        let table = table(&mut manifest, name).filter(|table| {
            is_open(&patterns(table, &[list])) && is_open(&patterns(table, &[list, exceptions]))
        });
        changes.extend(table.and_then(|table| add(table, exceptions, exception)));
    }
    // hatch can be told to read no ignore file, and a target's exceptions replace the general ones.
    let is_set = |table: &mut Table| table.get("ignore-vcs").and_then(Item::as_bool) == Some(true);
    if HATCH.iter().any(|name| table(&mut manifest, name).is_some_and(is_set)) {
        for name in HATCH {
            let table = table(&mut manifest, name).filter(|table| {
                (name == HATCH[0] || table.contains_key("exclude"))
                    && !patterns(table, &["exclude"]).iter().any(|line| line.contains(FOLDER))
            });
            changes.extend(table.and_then(|table| add(table, "exclude", "/.dsh-chapters")));
        }
    }
    Some((manifest.to_string(), changes))
}

fn narrow_for_yarn_1(files: &CstArray) -> Vec<String> {
    let mut changes = Vec::new();
    for item in files.elements() {
        let Some(pattern) = string_of(&item) else { continue };
        if reaches_copies(&pattern) {
            // With no folder, it matches at any depth.
            let depth = if pattern.contains('/') || pattern == "**" { "" } else { "**/" };
            let narrow = narrowed(&format!("{depth}{pattern}"), "/");
            changes.push(narrowing(&pattern, &narrow));
            for narrow in narrow {
                files.append(narrow.into());
            }
            item.remove();
        } else if NPM_EXCEPTIONS.contains(&&*pattern) {
            // Yarn 1 takes this for "everything else".
            changes.push(format!("removed `{pattern}`"));
            item.remove();
        }
    }
    changes
}

fn narrow_for_poetry(list: &mut Array) -> Vec<String> {
    let mut changes = Vec::new();
    for at in (0..list.len()).rev() {
        let is_wide = |pattern: &&str| {
            reaches_copies(pattern)
                && matches!(from_top(pattern).split('/').next(), Some("*" | "**"))
        };
        let Some(wide) = list.get(at).and_then(pattern_of).filter(is_wide) else { continue };
        let narrow = narrowed(wide, "");
        changes.push(narrowing(wide, &narrow));
        let item = list.remove(at);
        for pattern in narrow.into_iter().rev() {
            let mut copy = item.clone();
            match copy.as_inline_table_mut() {
                Some(table) => drop(table.insert("path", pattern.into())),
                None => copy = pattern.into(),
            }
            *copy.decor_mut() = item.decor().clone();
            list.insert_formatted(at, copy);
        }
    }
    changes
}

/// Patterns, each after `lead`, for all that `wide` matches but the hidden names at the top.
fn narrowed(wide: &str, lead: &str) -> Vec<String> {
    let wide = if from_top(wide) == "**" { "**/*" } else { from_top(wide) };
    let unhidden =
        |it: &str| format!("{lead}{}{it}", if it.starts_with('*') { "[!.]" } else { "" });
    match wide.strip_prefix("**/") {
        Some(rest) => vec![unhidden(rest), unhidden(&format!("*/{wide}"))],
        None => vec![unhidden(wide)],
    }
}

fn narrowing(wide: &str, narrow: &[String]) -> String {
    format!("narrowed `{wide}` to `{}`, which leaves out hidden folders", narrow.join("` and `"))
}

fn add(table: &mut Table, list: &str, pattern: &str) -> Option<String> {
    table.entry(list).or_insert(Item::from(Array::new())).as_array_mut()?.push(pattern);
    Some(format!("added `{pattern}`"))
}

fn table<'a>(manifest: &'a mut Table, name: &str) -> Option<&'a mut Table> {
    name.split('.').try_fold(manifest, |table, key| table.get_mut(key)?.as_table_mut())
}

fn patterns<'a>(table: &'a Table, lists: &[&str]) -> Vec<&'a str> {
    let items = lists.iter().filter_map(|list| table.get(list)?.as_array()).flatten();
    items.filter_map(pattern_of).collect()
}

fn string_of(item: &CstNode) -> Option<String> {
    item.as_string_lit()?.decoded_value().ok()
}

/// An item is a string, or a table with a `path`.
fn pattern_of(item: &Value) -> Option<&str> {
    item.as_str().or_else(|| item.as_inline_table()?.get("path")?.as_str())
}

fn from_top(pattern: &str) -> &str {
    pattern.trim_start_matches("./").trim_start_matches('/')
}

fn is_open(patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| reaches_copies(pattern))
        && !patterns.iter().any(|pattern| pattern.contains(FOLDER))
}

fn reaches_copies(pattern: &str) -> bool {
    let pattern = from_top(pattern);
    let is_ours = |ending: &&str| pattern.ends_with(*ending);
    pattern.starts_with('*')
        && (["*", "*.md", "*.txt"].iter().any(is_ours) || names::is_media(pattern))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_list_that_reaches_the_copies_gains_an_exception_and_only_once() {
        for (name, before, after) in [
            ("package.json", r#"{"files": ["**/*.md"]}"#, Some(r#""!.dsh-chapters/**""#)),
            (
                "package.json",
                r#"{"files": ["*.js", "docs/*.md"], "dependencies": {"a": "*"}}"#,
                None,
            ),
            (
                "Cargo.toml",
                "[package]\ninclude = ['*.md'] # docs\n",
                Some(r#"['*.md', "!/.dsh-chapters/**"] # docs"#),
            ),
            (
                "pyproject.toml",
                "[tool.pdm.build]\nincludes = ['**']\n",
                Some(r#"excludes = [".dsh-chapters"]"#),
            ),
            (
                "pyproject.toml",
                "[tool.poetry]\ninclude = ['*.md', { path = '**/*.md', format = 'sdist' }]",
                Some(r#"{ path = "[!.]*/**/*.md", format = 'sdist' }]"#),
            ),
            ("package.json", r#"{"files": ["**"]}"#, Some(r#""!.git/**""#)),
            (
                "pyproject.toml",
                "[tool.hatch.build.targets.sdist]\nartifacts = ['*.png']\nignore-vcs = true\n",
                Some("[tool.hatch.build]\nexclude = [\"/.dsh-chapters\"]"),
            ),
        ] {
            let top = tempfile::tempdir().unwrap();
            fs::write(top.path().join(name), before).unwrap();
            let changes = [(); 2].map(|()| update(top.path(), name).unwrap().is_some());
            let text = fs::read_to_string(top.path().join(name)).unwrap();
            assert_eq!(changes, [after.is_some(), false], "{text}");
            assert!(text.contains(after.unwrap_or(before)), "{text}");
        }
    }

    #[test]
    fn for_yarn_1_a_wildcard_is_narrowed_and_no_exception_is_left() {
        let top = tempfile::tempdir().unwrap();
        let path = top.path().join("package.json");
        fs::write(top.path().join("yarn.lock"), "# yarn lockfile v1\n").unwrap();
        fs::write(&path, r#"{"files": ["lib", "*.md", "!.dsh-chapters/**"]}"#).unwrap();
        let changes = [(); 2].map(|()| update(top.path(), "package.json").unwrap().is_some());
        assert_eq!(changes, [true, false]);
        let package: serde_json::Value = serde_json::from_slice(&fs::read(path).unwrap()).unwrap();
        assert_eq!(package["files"], serde_json::json!(["lib", "/[!.]*.md", "/[!.]*/**/*.md"]));
    }
}
