//! The files in which the host keeps the whole of a result that it cut.

use std::path::{Path, PathBuf};

use super::{Kilo, Opencode};
use crate::hosts::{Host, files};

const TOOL_OUTPUT: &str = "tool-output";

/// Beside the log, or else where the log says if that really is the host's own folder.
pub fn find(log: &Path, logged: &Path) -> Option<PathBuf> {
    let beside = log.with_file_name(TOOL_OUTPUT).join(logged.file_name()?);
    let in_place = || {
        let real = dunce::canonicalize(logged).ok()?;
        [Opencode.name(), Kilo.name()].contains(&files::name(data_folder(&real)?)).then_some(real)
    };
    if is_spill(&beside) && beside.exists() { Some(beside) } else { in_place() }
}

/// Version 2 names the file of a command's output only in the last line of what it shows.
pub fn named_in(output: &str) -> Option<&str> {
    let remark = output.lines().next_back()?.strip_prefix("[showing ")?.strip_suffix(']')?;
    Some(remark.split_once("; full output saved to ")?.1)
}

pub fn is_spill(path: &Path) -> bool {
    data_folder(path).is_some()
}

/// What holds `tool-output/tool_*` or `shell/<project>/sh_*`.
fn data_folder(spill: &Path) -> Option<&Path> {
    let (folder, depth) = match files::name(spill).split_once('_')?.0 {
        "tool" => (TOOL_OUTPUT, 1),
        "sh" => ("shell", 2),
        _ => return None,
    };
    spill.ancestors().nth(depth).filter(|above| above.ends_with(folder))?.parent()
}
