//! Stores a large text at once, and gives a short stub to stand in for it.

use serde::Serialize;

use crate::chapter::names::{self, FOLDER, display_path};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::text::{counted, grouped};
use crate::tokens;
use crate::vault;

/// The folder of artifacts that no chapter cites yet.
const ROOT: &str = "pinned";

const OPENING: &str = "[git-chapters stored this text whole at ";

/// How much of each end of the text a stub shows.
const EXCERPT_TOKENS: usize = 120;

pub const LARGEST_TOKENS: usize = 2 * EXCERPT_TOKENS + 260;

#[derive(Debug, Serialize)]
pub struct Stub {
    /// From the top of the project.
    pub path: String,
    pub hash: String,
    pub bytes: usize,
    pub stub: String,
}

/// The path in the store that a stub cites, if `text` is one. A host may put a few lines before it.
pub fn cited_path(text: &str) -> Option<String> {
    let (_, rest) = text[..text.floor_char_boundary(512)].split_once(OPENING)?;
    let hash = names::stem(rest.split_once(' ')?.0);
    (hash.len() == names::ARTIFACT_DIGITS && hash.bytes().all(|byte| byte.is_ascii_hexdigit()))
        .then(|| names::artifact(ROOT, hash, "txt"))
}

/// When the chapter that holds the stub is archived, it cites the original.
pub fn pin(cx: &Context, mut text: String) -> Result<Stub> {
    if text.is_empty() {
        return Err(
            Error::input("there is nothing to store").with_hint("give the text on standard input")
        );
    }
    let secrets = cx.redact(&mut text);
    let hash = names::sha256(&text)[..names::ARTIFACT_DIGITS].to_owned();
    let path = names::artifact(ROOT, &hash, "txt");
    let lock = cx.lock()?;
    let transaction = cx.store.begin(&lock);
    vault::save_for_file(cx, &path, secrets)?;
    cx.store.pin(&transaction, &path, text.as_bytes())?;
    transaction.finish(&cx.store)?;

    let (lines, size) = (counted(text.lines().count(), "line"), grouped(tokens::estimate(&text)));
    let head = tokens::head(&text, EXCERPT_TOKENS);
    let tail = tokens::tail(&text[head.len()..], EXCERPT_TOKENS);
    let excerpt = if head.len() + tail.len() == text.len() {
        format!("It reads:\n{text}")
    } else {
        format!("It begins:\n{head}\n[…]\nIt ends:\n{tail}")
    };
    let stub = format!(
        "{OPENING}{FOLDER}/{path} ({lines}, ~{size} tokens). Use chapters_artifact (toc, search, read) with {hash}, \
         or `git chapters artifact toc|search|read {hash}`.]\n{excerpt}"
    );
    Ok(Stub { path: display_path(&path), hash, bytes: text.len(), stub })
}
