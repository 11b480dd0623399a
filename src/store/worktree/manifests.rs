//! A manifest's list of files to publish overrides every ignore file, so one with a wildcard that
//! reaches the copies needs an exception of its own.

use std::fs;
use std::path::Path;

use jsonc_parser::cst::CstRootNode;
use toml_edit::{Array, DocumentMut, Item, Table};

use crate::chapter::names::{self, FOLDER};
use crate::error::{Error, IoContext, Result};

/// A table, its list of files, its list of exceptions, and the exception.
const TOML_LISTS: [(&str, &str, &str, &str); 4] = [
    ("package", "include", "include", "!/.dsh-chapters/**"),
    ("tool.maturin", "include", "exclude", ".dsh-chapters/**/*"),
    ("tool.uv.build-backend", "source-include", "source-exclude", "/.dsh-chapters"),
    ("tool.pdm.build", "includes", "excludes", ".dsh-chapters"),
];

/// What was changed in the manifest `name`, if anything. One that does not parse publishes nothing.
pub fn update(top: &Path, name: &str) -> Result<Option<String>> {
    let path = top.join(name);
    let text = fs::read_to_string(&path).unwrap_or_default();
    // Nearly every project is done here, with no parsing.
    if !text.split(['"', '\'']).any(reaches_copies) || path.is_symlink() {
        return Ok(None);
    }
    let edited = if name.ends_with(".json") { in_json(top, &text)? } else { in_toml(&text)? };
    let Some((text, exception)) = edited else { return Ok(None) };
    fs::write(&path, text).or_cannot("write", &path)?;
    Ok(Some(format!("added `{exception}` to {name}")))
}

/// The new text, and what it gained.
type Edited = Option<(String, &'static str)>;

fn in_json(top: &Path, text: &str) -> Result<Edited> {
    const EXCEPTION: &str = "!.dsh-chapters/**";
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
    let root = CstRootNode::parse(text, &Default::default()).ok().filter(|_| is_open(&patterns));
    Ok(root.and_then(|root| {
        root.object_value()?.array_value("files")?.append(EXCEPTION.into());
        Some((root.to_string(), EXCEPTION))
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
    Ok(TOML_LISTS.into_iter().find_map(|(name, list, exceptions, exception)| {
        let table = table(&mut manifest, name).filter(|table| {
            is_open(&patterns(table, &[list])) && is_open(&patterns(table, &[list, exceptions]))
        })?;
        table.entry(exceptions).or_insert(Item::from(Array::new())).as_array_mut()?.push(exception);
        Some((manifest.to_string(), exception))
    }))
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
