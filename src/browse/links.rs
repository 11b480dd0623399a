//! The addresses in a site. They come from the archive's content alone, so they hold in any copy.

use super::html::{Html, html};
use crate::chapter::names;
use crate::family::Member;
use crate::search::WaitingPage;
use crate::store::Commit;

/// How many digits of a hash go into a name.
const DIGITS: usize = 16;

fn digits(identity: impl AsRef<[u8]>) -> String {
    names::sha256(identity)[..DIGITS].to_owned()
}

/// A commit's id depends on who made it, and its file's path does not.
fn path_digits(commit: &Commit) -> String {
    digits(commit.record.stored_files().first().map_or("", |file| &file.path))
}

pub fn session_link(member: &Member) -> String {
    let first = member.chapters.first().or(member.notice.as_ref());
    format!("session-{}.html", first.map_or_else(|| digits(&member.id), path_digits))
}

pub fn chapter_link(chapter: &Commit) -> String {
    format!("chapter-{}.html", path_digits(chapter))
}

pub fn waiting_link(page: &WaitingPage) -> String {
    format!("waiting-{}.html", digits(&page.path))
}

/// A file that the chapter's page at `page` refers to.
pub fn attachment_link(page: &str, content: &[u8], extension: &str) -> String {
    format!("{}-{}.{extension}", names::stem(page), digits(content))
}

/// The page that a file belongs to, which may be itself.
pub fn page_of(name: &str) -> String {
    format!("{}.html", Vec::from_iter(names::stem(name).split('-').take(2)).join("-"))
}

/// The address, within its page, of the entry that begins on `line` of a chapter.
pub fn fragment(line: Option<usize>) -> String {
    line.map(|line| format!("#L{line}")).unwrap_or_default()
}

/// Where that address leads. A browser opens the folds around it.
pub fn anchor(line: usize) -> Html {
    html!(r#"<span class="anchor" id="L{}"></span>"#, line)
}

pub fn permalink(line: usize) -> Html {
    html!(r#"<a class="permalink" href="{}" aria-label="Link to this">#</a>"#, fragment(Some(line)))
}

/// Whether a file in the folder of pages is one that a site of any version is made of.
pub fn is_site_file(name: &str) -> bool {
    let is_hash = |part: &str| part.len() == DIGITS && part.bytes().all(|b| b.is_ascii_hexdigit());
    let is_ours = |(kind, hashes): (&str, &str)| {
        ["session", "chapter", "waiting", "file"].contains(&kind) && hashes.split('-').all(is_hash)
    };
    name == "style.css" || names::stem(name).split_once('-').is_some_and(is_ours)
}
