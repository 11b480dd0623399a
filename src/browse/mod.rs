//! The archive as a static site. Pages hold no script, load nothing from a network, and show
//! archived text only as text.

mod call;
mod chapter;
mod folder;
mod html;
mod links;
mod markdown;
mod parts;
mod session;
mod terminal;
mod tree;

pub use self::chapter::{ChapterPage, Contents};
pub use self::folder::Folder;
pub use self::session::session_page;
pub use self::tree::index_page;
use crate::conversation::Verdict;
use crate::family::Member;

/// What every page may refer to.
pub struct Site<'a> {
    pub project: &'a str,
    pub tree: &'a [Member],
}

/// A page, or a file that a page refers to.
pub struct File {
    pub name: String,
    pub content: Vec<u8>,
}

pub struct Plan {
    pub title: String,
    pub verdict: Verdict,
    /// The number of the chapter that proposed it.
    pub chapter: usize,
    pub text: String,
}

impl Site<'_> {
    /// The members that hang from the one at `parent`.
    fn children(&self, parent: usize) -> impl Iterator<Item = &Member> {
        let family = self.tree[parent + 1..].iter().take_while(|member| member.parent.is_some());
        family.filter(move |member| member.parent == Some(parent))
    }
}
