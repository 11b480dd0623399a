//! Where VS Code and the editors made from it keep their state.

use std::path::{Path, PathBuf};

use percent_encoding::percent_decode_str;

use super::integration::read_json;
use crate::Environment;

pub const VS_CODE: [&str; 3] = ["Code", "Code - Insiders", "VSCodium"];
pub const CURSOR: &str = "Cursor";

/// The `User` folder of each of `editors`, on any system and on the far side of a remote window.
pub fn user_folders(environment: &Environment, editors: &[&str]) -> Vec<PathBuf> {
    let bases = [
        environment.folder("XDG_CONFIG_HOME", ".config"),
        environment.home().map(|home| home.join("Library/Application Support")),
        environment.path("APPDATA"),
    ];
    let local = bases.iter().flatten().flat_map(|base| editors.iter().map(|name| base.join(name)));
    let remote = environment.home().filter(|_| editors.contains(&VS_CODE[0]));
    local
        .chain(remote.map(|home| home.join(".vscode-server/data")))
        .map(|it| it.join("User"))
        .collect()
}

/// The project of a folder in `workspaceStorage`. That of several folders is where its file is.
pub fn project(storage: &Path) -> Option<PathBuf> {
    let about = read_json(&storage.join("workspace.json"));
    match about["folder"].as_str() {
        Some(folder) => path_of(folder),
        None => path_of(about["workspace"].as_str()?)?.parent().map(Path::to_owned),
    }
}

/// The path in a `file:` URI. A folder on another machine has none.
pub fn path_of(uri: &str) -> Option<PathBuf> {
    let path = percent_decode_str(uri.strip_prefix("file://")?).decode_utf8().ok()?;
    let has_drive = path.as_bytes().get(2) == Some(&b':');
    Some(path.strip_prefix('/').filter(|_| has_drive).unwrap_or(&path).into())
}
