//! The rules of docs/architecture.md that can be read off the source.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

/// From the top. Every module that is not listed is a leaf.
const LAYERS: [&[&str]; 9] = [
    &["cli", "mcp", "hook", "archive", "main"],
    &["ops"],
    &["import", "removal", "share"],
    &["logs", "rules", "stub", "transcript", "vault", "window"],
    &["context"],
    &["notice", "search", "artifact", "family", "browse", "settings"],
    &["store"],
    &["chapter"],
    &["hosts"],
];

/// A path from the crate's root, such as `["store", "refs"]`.
type Module = Vec<String>;

/// Each module's code, without comments, tests and fuzz targets.
fn modules() -> BTreeMap<Module, String> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut modules, mut folders) = (BTreeMap::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_string_lossy();
            if name.starts_with("test") || name == "fuzz.rs" {
                continue;
            } else if path.is_dir() {
                folders.push(path);
            } else if name.ends_with(".rs") {
                let inside = path.strip_prefix(&root).unwrap().with_extension("");
                let steps = inside.iter().map(|step| step.to_string_lossy().into_owned());
                let text = fs::read_to_string(&path).unwrap();
                let lines = text.lines().take_while(|line| *line != "mod tests {");
                let code = lines.filter(|line| !line.trim_start().starts_with("//"));
                modules.insert(
                    steps.filter(|step| step != "mod" && step != "lib").collect(),
                    code.collect::<Vec<_>>().join("\n"),
                );
            }
        }
    }
    modules
}

/// Adds the paths that `text` starts with, below `prefix`, and returns the text after them.
fn read_paths<'a>(mut prefix: Module, text: &'a str, paths: &mut Vec<Module>) -> &'a str {
    let text = text.trim_start();
    if let Some(mut rest) = text.strip_prefix('{') {
        while !rest.trim_start().starts_with('}') {
            rest = read_paths(prefix.clone(), rest, paths);
            rest = rest[rest.find([',', '}']).unwrap()..].trim_start_matches(',');
        }
        return &rest.trim_start()[1..];
    }
    let end = text.find(|c: char| !c.is_alphanumeric() && c != '_').unwrap_or(text.len());
    match &text[..end] {
        "crate" => prefix.clear(),
        "super" => drop(prefix.pop()),
        "self" => {}
        name => prefix.push(name.to_owned()),
    }
    match text[end..].strip_prefix("::") {
        Some(rest) => read_paths(prefix, rest, paths),
        None => {
            paths.push(prefix);
            &text[end..]
        }
    }
}

/// The paths in a module's code that start with one of `leads`.
fn paths_in(module: &Module, code: &str, leads: &[&str]) -> Vec<Module> {
    let mut paths = Vec::new();
    for (at, lead) in leads.iter().flat_map(|lead| code.match_indices(lead)) {
        if !code[..at].ends_with(':') {
            read_paths(module.clone(), &code[at + lead.rfind(' ').unwrap_or(0)..], &mut paths);
        }
    }
    paths
}

/// Each pair of sibling modules of which the first uses the second, even through a re-export.
fn uses() -> BTreeSet<(Module, Module)> {
    let (modules, mut exports, mut uses) = (modules(), BTreeMap::new(), BTreeSet::new());
    for (module, code) in &modules {
        let code = if module.is_empty() { &code.replace("pub use ", "use self::") } else { code };
        for path in paths_in(module, code, &["use self::"]) {
            exports.insert([module, &path[path.len() - 1..]].concat(), path);
        }
    }
    for (module, code) in &modules {
        for path in paths_in(module, code, &["crate::", "super::"]) {
            let export = (1..=path.len()).find_map(|end| exports.get(&path[..end]));
            let path = export.unwrap_or(&path);
            let shared = module.iter().zip(path).take_while(|(own, other)| own == other).count();
            if let (Some(own), Some(other)) = (module.get(..=shared), path.get(..=shared))
                && modules.contains_key(other)
            {
                uses.insert((own.to_vec(), other.to_vec()));
            }
        }
    }
    uses
}

#[test]
fn imports_point_down() {
    let layer = |module: &str| LAYERS.iter().position(|layer| layer.contains(&module));
    let layer = |module: &Module| layer(&module[0]).unwrap_or(LAYERS.len());
    let uses = uses();
    assert!(uses.contains(&(vec!["ops".into()], vec!["store".into()])));
    let upward = Vec::from_iter(uses.iter().filter(|(user, used)| layer(used) < layer(user)));
    assert!(upward.is_empty(), "{upward:?}");
}

#[test]
fn no_modules_form_a_cycle_at_any_depth() {
    let mut uses = uses();
    assert!(uses.iter().any(|(user, _)| user.len() > 2));
    loop {
        let (users, used): (BTreeSet<_>, BTreeSet<_>) = uses.iter().cloned().unzip();
        let before = uses.len();
        uses.retain(|(from, to)| used.contains(from) && users.contains(to));
        if uses.len() == before {
            break;
        }
    }
    let cycles =
        uses.iter().map(|(from, to)| format!("{} uses {}", from.join("::"), to.join("::")));
    assert!(uses.is_empty(), "\n{}", Vec::from_iter(cycles).join("\n"));
}

#[test]
fn gix_the_environment_and_host_names_stay_where_they_belong() {
    let hosts = [
        "claude-code",
        "cline",
        "codex",
        "copilot",
        "dsh",
        "gemini",
        "kilo",
        "opencode",
        "pi",
        "qwen",
        "vscode",
    ];
    let hosts = hosts.map(|name| format!("{name:?}"));
    let homes: [(&[&str], &[&str]); 3] = [
        (&["gix::"], &["store"]),
        (&["env::var", "println!", "stdout()", "stderr()"], LAYERS[0]),
        (&hosts.each_ref().map(String::as_str), &["hosts"]),
    ];
    for (module, code) in modules().into_iter().skip(1) {
        for (marks, _) in homes.iter().filter(|(_, home)| !home.contains(&&*module[0])) {
            assert_eq!(marks.iter().find(|mark| code.contains(**mark)), None, "in {module:?}");
        }
    }
}
