//! The archive as a site. Pages hold no script, load nothing from a network, and show
//! archived text only as text.

mod call;
mod chapter;
mod conversation;
mod folder;
mod html;
mod links;
mod markdown;
mod parts;
mod results;
mod session;
mod terminal;
mod tree;

pub use self::chapter::{ChapterPage, Contents, waiting_page};
pub use self::folder::Folder;
pub use self::html::POLICY;
use self::html::{Html, html};
pub use self::links::{chapter_link, fragment, page_of, session_link, waiting_link};
pub use self::results::{Results, results_page};
pub use self::session::session_page;
pub use self::tree::index_page;
use crate::conversation::Verdict;
use crate::family::Member;
use crate::search::WaitingPage;

pub const STYLE: &str = concat!(
    include_str!("style/base.css"),
    include_str!("style/tree.css"),
    include_str!("style/conversation.css")
);

/// What every page may refer to.
pub struct Site {
    pub project: String,
    pub tree: Vec<Member>,
    pub waiting: Vec<WaitingPage>,
    /// A server will answer the search form.
    pub is_served: bool,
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

impl Site {
    /// The bar at the top of a page in the folder of pages.
    fn navigation(&self, crumb: Option<Html>) -> Html {
        let (project, search) = (&self.project, self.search_form(""));
        html!(r#"<nav><a href="../index.html">{}</a>{}{}</nav>"#, project, crumb, search)
    }

    /// `pages` leads to the folder of pages.
    fn search_form(&self, pages: &str) -> Option<Html> {
        self.is_served.then(|| {
            html!(
                r#"<form role="search" action="{}search.html"><input type="search" name="q" placeholder="Search" aria-label="Search" required></form>"#,
                pages
            )
        })
    }

    /// The members that hang from the one at `parent`.
    fn children(&self, parent: usize) -> impl Iterator<Item = &Member> {
        let family = self.tree[parent + 1..].iter().take_while(|member| member.parent.is_some());
        family.filter(move |member| member.parent == Some(parent))
    }
}
