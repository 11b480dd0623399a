//! The refs that other worktrees have moved, and whose copies this one still lacks.
//!
//! A writer only lists them, so its cost does not grow with the number of worktrees. Each gets its
//! copies when it is next used. A line that is lost shows as a missing copy, which `restore` writes.

use std::fs::File;
use std::io::{self, Write};
use std::path::Path;

use crate::error::{IoContext, Result};
use crate::store::durable;
use crate::store::id::Id;
use crate::store::project::Project;

/// In a worktree's folder of copies. A line for each move: `<ref> <new id> [<old id>]`.
const FILE: &str = ".incoming";

pub struct Move<'a> {
    pub name: &'a str,
    pub from: Option<Id>,
    pub to: Id,
}

pub fn announce<'a>(project: &Project, moves: impl Iterator<Item = Move<'a>>) {
    let line = |Move { name, from, to }| {
        format!("{name} {to} {}\n", from.map(|from| from.to_string()).unwrap_or_default())
    };
    let lines: String = moves.map(line).collect();
    for folder in project.folders().iter().skip(1) {
        if let Ok(mut file) = durable::open_to_append(&folder.join(FILE))
            && file.lock().is_ok()
        {
            file.write_all(lines.as_bytes()).ok();
        }
    }
}

/// Shows `visit` each move that was announced to `folder`, and then empties the list.
pub fn drain(folder: &Path, mut visit: impl FnMut(Move<'_>) -> Result<()>) -> Result<()> {
    let path = folder.join(FILE);
    let Ok(mut file) = File::options().read(true).write(true).open(&path) else { return Ok(()) };
    // Held to the end, so that no line is lost and no one goes on with half of the copies.
    let lines =
        file.lock().and_then(|()| io::read_to_string(&mut file)).or_cannot("read", &path)?;
    for mut words in lines.lines().map(str::split_whitespace) {
        if let (Some(name), Some(Ok(to))) = (words.next(), words.next().map(str::parse)) {
            visit(Move { name, to, from: words.next().and_then(|from| from.parse().ok()) })?;
        }
    }
    if lines.is_empty() { Ok(()) } else { file.set_len(0).or_cannot("write", &path) }
}
