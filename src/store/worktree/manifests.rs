//! A manifest's list of files to publish overrides every ignore file, so one with a wildcard that
//! reaches the copies needs an exception of its own.

use std::fs;
use std::path::Path;

use jsonc_parser::cst::CstRootNode;
use toml_edit::{Array, DocumentMut, Item, Table};

use crate::chapter::names::{self, FOLDER};
use crate::error::{Error, IoContext, Result};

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
    let edited = if name.ends_with(".json") { in_json(top, &text)? } else { in_toml(&text)? };
    let Some((text, added)) = edited.filter(|(_, added)| !added.is_empty()) else {
        return Ok(None);
    };
    fs::write(&path, text).or_cannot("write", &path)?;
    Ok(Some(format!("added `{}` to {name}", added.join("`, `"))))
}

/// The new text, and what it gained.
type Edited = Option<(String, Vec<&'static str>)>;

fn in_json(top: &Path, text: &str) -> Result<Edited> {
    let package: serde_json::Value = serde_json::from_str(text).unwrap_or_default();
    let files = package["files"].as_array().into_iter().flatten();
    let patterns = Vec::from_iter(files.filter_map(|pattern| pattern.as_str()));
    let is_yarn_1 = || {
        fs::read_to_string(top.join("yarn.lock"))
            .is_ok_and(|lock| lock.contains("yarn lockfile v1"))
    };
    if let Some(wide) = patterns.iter().find(|pattern| reaches_copies(pattern) && is_yarn_1()) {
        return Err(no_exception("Yarn 1", wide, "package.json"));
    }
    let mut added = Vec::from_iter(is_open(&patterns).then_some("!.dsh-chapters/**"));
    // By such a pattern, pnpm takes the git dir too.
    let takes_all = |pattern: &&str| reaches_copies(pattern) && pattern.ends_with('*');
    if patterns.iter().any(takes_all) && !patterns.contains(&"!.git/**") {
        added.push("!.git/**");
    }
    Ok(CstRootNode::parse(text, &Default::default()).ok().and_then(|root| {
        let files = root.object_value()?.array_value("files")?;
        for exception in &added {
            files.append((*exception).into());
        }
        Some((root.to_string(), added))
    }))
}

fn in_toml(text: &str) -> Result<Edited> {
    let Ok(mut manifest) = text.parse::<DocumentMut>() else { return Ok(None) };
    let poetry = table(&mut manifest, "tool.poetry").map(|table| patterns(table, &["include"]));
    if let Some(wide) =
        poetry.iter().flatten().find(|pattern| pattern.starts_with("**") && reaches_copies(pattern))
    {
        return Err(no_exception("Poetry", wide, "pyproject.toml"));
    }
    let mut added = Vec::new();
    for (name, list, exceptions, exception) in TOML_LISTS {
        let table = table(&mut manifest, name).filter(|table| {
            is_open(&patterns(table, &[list])) && is_open(&patterns(table, &[list, exceptions]))
        });
        added.extend(table.and_then(|table| add(table, exceptions, exception)));
    }
    // hatch can be told to read no ignore file, and a target's exceptions replace the general ones.
    let is_set = |table: &mut Table| table.get("ignore-vcs").and_then(Item::as_bool) == Some(true);
    if HATCH.iter().any(|name| table(&mut manifest, name).is_some_and(is_set)) {
        for name in HATCH {
            let table = table(&mut manifest, name).filter(|table| {
                (name == HATCH[0] || table.contains_key("exclude"))
                    && !patterns(table, &["exclude"]).iter().any(|line| line.contains(FOLDER))
            });
            added.extend(table.and_then(|table| add(table, "exclude", "/.dsh-chapters")));
        }
    }
    Ok(Some((manifest.to_string(), added)))
}

fn add(table: &mut Table, list: &str, pattern: &'static str) -> Option<&'static str> {
    table.entry(list).or_insert(Item::from(Array::new())).as_array_mut()?.push(pattern);
    Some(pattern)
}

fn table<'a>(manifest: &'a mut Table, name: &str) -> Option<&'a mut Table> {
    name.split('.').try_fold(manifest, |table, key| table.get_mut(key)?.as_table_mut())
}

/// Each is a string, or a table with a `path`.
fn patterns<'a>(table: &'a Table, lists: &[&str]) -> Vec<&'a str> {
    let items = lists.iter().filter_map(|list| table.get(list)?.as_array()).flatten();
    items
        .filter_map(|item| item.as_str().or_else(|| item.as_inline_table()?.get("path")?.as_str()))
        .collect()
}

fn is_open(patterns: &[&str]) -> bool {
    patterns.iter().any(|pattern| reaches_copies(pattern))
        && !patterns.iter().any(|pattern| pattern.contains(FOLDER))
}

fn reaches_copies(pattern: &str) -> bool {
    let pattern = pattern.trim_start_matches("./").trim_start_matches('/');
    let is_ours = |ending: &&str| pattern.ends_with(*ending);
    pattern.starts_with('*')
        && (["*", "*.md", "*.txt"].iter().any(is_ours) || names::is_media(pattern))
}

fn no_exception(tool: &str, pattern: &str, manifest: &str) -> Error {
    Error::input(format!(
        "{tool} would publish it by `{pattern}` in {manifest}, and allows no exception"
    ))
    .with_hint("start that pattern with the folder that you mean")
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
    fn a_list_that_allows_no_exception_is_named() {
        let error = in_toml("[tool.poetry]\ninclude = [{ path = '**/*.md' }]").unwrap_err();
        assert!(error.to_string().starts_with("Poetry would publish it by `**/*.md`"), "{error}");
    }
}
