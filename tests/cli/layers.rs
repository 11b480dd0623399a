//! The rules of docs/architecture.md that can be read off the source.

use std::fs;
use std::path::{Path, PathBuf};

/// From the top. A module that is not listed is a leaf.
const LAYERS: [&[&str]; 10] = [
    &["cli", "mcp", "hook", "archive", "lib", "main"],
    &["ops"],
    &["import", "removal", "share"],
    &["logs", "rules", "stub", "transcript", "vault", "window"],
    &["context"],
    &["notice", "search", "artifact", "family", "browse", "settings"],
    &["store"],
    &["chapter"],
    &["hosts"],
    &[],
];

fn layer(module: &str) -> usize {
    LAYERS.iter().position(|modules| modules.contains(&module)).unwrap_or(LAYERS.len() - 1)
}

/// Each source file's top module, path and code, without tests and fuzz targets.
fn sources() -> Vec<(String, PathBuf, String)> {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
    let (mut sources, mut folders) = (Vec::new(), vec![root.clone()]);
    while let Some(folder) = folders.pop() {
        for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_name().unwrap().to_string_lossy();
            if path.is_dir() {
                folders.push(path);
            } else if name.ends_with(".rs") && !name.starts_with("test") && name != "fuzz.rs" {
                let top = path
                    .strip_prefix(&root)
                    .unwrap()
                    .iter()
                    .next()
                    .unwrap()
                    .to_string_lossy()
                    .replace(".rs", "");
                let code = fs::read_to_string(&path)
                    .unwrap()
                    .split("\nmod tests {")
                    .next()
                    .unwrap()
                    .to_owned();
                sources.push((top, path, code));
            }
        }
    }
    sources
}

#[test]
fn imports_point_down() {
    for (module, path, code) in sources() {
        for import in code.split("crate::").skip(1) {
            let names =
                import.strip_prefix('{').map_or(import, |group| group.split('}').next().unwrap());
            let count = if import.starts_with('{') { usize::MAX } else { 1 };
            for name in names
                .split(|c: char| !c.is_alphanumeric() && c != '_')
                .filter(|name| !name.is_empty())
                .take(count)
            {
                assert!(layer(name) >= layer(&module), "{} imports {name}", path.display());
            }
        }
    }
}

#[test]
fn gix_the_environment_and_host_names_stay_where_they_belong() {
    let homes: [(&[&str], &[&str]); 4] = [
        (&["\"pi\"", "\"copilot\"", "\"qwen\"", "\"kilo\"", "\"vscode\"", "\"cline\""], &["hosts"]),
        (&["gix::"], &["store"]),
        (&["env::var", "println!", "stdout()", "stderr()"], LAYERS[0]),
        (&["\"claude-code\"", "\"codex\"", "\"dsh\"", "\"gemini\"", "\"opencode\""], &["hosts"]),
    ];
    for (module, path, code) in sources() {
        for (marks, home) in homes {
            let stray =
                marks.iter().find(|mark| code.contains(**mark) && !home.contains(&&*module));
            assert_eq!(stray, None, "in {}", path.display());
        }
    }
}
