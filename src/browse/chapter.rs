//! The page of a chapter, or of the turns that wait for one.

use super::html::{Html, html};
use super::links::{chapter_link, session_link, waiting_link};
use super::parts::Attachments;
use super::session::{offshoot, origin, plan_heading};
use super::{File, Plan, Site, conversation, markdown};
use crate::chapter::Chapter;
use crate::chapter::names::display_path;
use crate::conversation::Entry;
use crate::family::Member;
use crate::search::WaitingPage;
use crate::store::Commit;
use crate::store::record::ChapterRecord;
use crate::text::{counted, day};

pub struct ChapterPage<'a> {
    pub site: &'a Site,
    /// Its session's place in the tree.
    pub at: usize,
    pub number: usize,
    pub record: &'a ChapterRecord,
    /// Those that it proposes.
    pub plans: &'a [Plan],
}

pub enum Contents {
    /// With every artifact in its place, and the line on which each begins.
    Entries(Vec<Entry>, Vec<usize>),
    /// Why there is nothing to read.
    Absent(String),
}

impl ChapterPage<'_> {
    /// The page, and the files that it refers to.
    pub fn render(&self, contents: &Contents) -> Vec<File> {
        let (member, record) = (self.member(), self.record);
        let own = self.number - member.inherited - 1;
        let name = chapter_link(&member.chapters[own]);
        let mut attachments =
            Attachments { page: &name, host: &record.session.host, files: Vec::new() };
        let children = Vec::from_iter(self.site.children(self.at));
        let conversation = match contents {
            Contents::Entries(entries, lines) => {
                conversation::render(entries, lines, &record.files, &children, &mut attachments)
            }
            Contents::Absent(why) => html!(r#"<p class="card">{}</p>"#, why),
        };
        let facts = [&record.facts.model, &record.facts.branch].into_iter().flatten();
        let plan = |plan: &Plan| {
            let (heading, text) = (plan_heading(plan), markdown::render(&plan.text));
            html!(r#"<details class="card"><summary>{}</summary>{}</details>"#, heading, text)
        };
        let children = children.into_iter().filter(|child| child.inherited == self.number);
        let neighbour = |relation: &str, commit: &Commit| {
            let (link, title) = (chapter_link(commit), commit.record.title());
            html!(r#"<a rel="{}" href="{}">{}</a>"#, relation, link, title)
        };
        let session = html!(r#"<a href="{}">{}</a>"#, session_link(member), member.title());
        let body = html!(
            r#"{}
<main><header><p class="kicker">Chapter {} of {}</p><h1>{}</h1><p class="lead">{}</p>
<p class="facts">{} · {} · {}{}</p>{}</header>
{}{}<footer>{}<div class="turn-page">{}{}</div><p class="facts"><code>{}</code></p></footer></main>"#,
            self.site.navigation(Some(session)),
            self.number,
            member.inherited + member.chapters.len(),
            record.title,
            record.summary,
            day(member.chapters[own].time),
            counted(record.messages, "message"),
            record.session.host,
            facts.map(|fact| html!(" · {}", fact)).collect::<Html>(),
            origin(self.site, member),
            self.plans.iter().map(plan).collect::<Html>(),
            conversation,
            children.map(offshoot).collect::<Html>(),
            self.previous().map(|commit| neighbour("prev", commit)),
            member.chapters.get(own + 1).map(|commit| neighbour("next", commit)),
            display_path(&record.file.path)
        );
        let mut files = attachments.files;
        files.push(File { name, content: body.document(&record.title, "") });
        files
    }

    fn member(&self) -> &Member {
        &self.site.tree[self.at]
    }

    /// The chapter before this one on its path, which may be an ancestor's.
    fn previous(&self) -> Option<&Commit> {
        let mut line =
            std::iter::successors(Some(self.member()), |m| Some(&self.site.tree[m.parent?]));
        line.find_map(|member| member.chapters.get(self.number.checked_sub(member.inherited + 2)?))
    }
}

/// The page of a session's waiting turns, and the files that it refers to.
pub fn waiting_page(
    site: &Site,
    page: &WaitingPage,
    chapter: &Chapter,
    lines: &[usize],
) -> Vec<File> {
    let (name, Chapter { front, entries }) = (waiting_link(page), chapter);
    let mut attachments = Attachments { page: &name, host: &front.host, files: Vec::new() };
    let (changed, relatives) = (&page.source.changed, Vec::from_iter(&site.tree));
    let body = html!(
        r#"{}<main><header><p class="kicker">{} session {}</p><h1>{}</h1></header>{}</main>"#,
        site.navigation(None),
        front.host,
        front.session,
        front.title,
        conversation::render(entries, lines, changed, &relatives, &mut attachments)
    );
    let mut files = attachments.files;
    files.push(File { name, content: body.document(&front.title, "") });
    files
}
