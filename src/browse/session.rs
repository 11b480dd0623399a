//! A session's page: where it came from, and its table of contents.

use super::html::{Html, html};
use super::links::{chapter_link, session_link};
use super::{File, Plan, Site, markdown, tree};
use crate::family::Member;
use crate::store::record::ChapterRecord;
use crate::text::{counted, day};

/// `at` is the member's place in the tree, and `notice` the text that it began with.
pub fn session_page(site: &Site, at: usize, notice: Option<&str>, plans: &[Plan]) -> File {
    let member = &site.tree[at];
    let notice = notice.map(|text| {
        html!(
            r#"<details class="card"{}><summary>The notice that hands over to it</summary>{}</details>"#,
            member.chapters.is_empty().then_some(" open"),
            markdown::render(text)
        )
    });
    let children: Vec<_> = site.children(at).collect();
    let offshoots = |number: usize| -> Html {
        children.iter().copied().filter(|child| child.inherited == number).map(offshoot).collect()
    };
    let row = |(number, commit, chapter): (usize, _, &ChapterRecord)| {
        let plans = plans.iter().filter(|plan| plan.chapter == number);
        let plans = plans.map(|plan| html!(r#"<p class="aside">{}</p>"#, plan_heading(plan)));
        html!(
            r#"<li><span class="number">{}</span><div><a class="title" href="{}">{}</a>
<p>{}</p><p class="facts">{} · {}</p>{}{}</div></li>
"#,
            number,
            chapter_link(commit),
            chapter.title,
            chapter.summary,
            day(commit.time),
            counted(chapter.messages, "message"),
            plans.collect::<Html>(),
            offshoots(number)
        )
    };
    let body = html!(
        r#"{}
<main><header><h1>{}</h1><p class="facts">{}</p>{}</header>{}{}<ol class="contents">{}</ol></main>"#,
        site.navigation(None),
        member.title(),
        tree::facts(member),
        origin(site, member),
        notice,
        offshoots(member.inherited),
        member.numbered().map(row).collect::<Html>()
    );
    File { name: session_link(member), content: body.document(&member.title(), "") }
}

/// How a member came to be, with a link to its parent.
pub(super) fn origin(site: &Site, member: &Member) -> Option<Html> {
    let parent = member.parent.map(|parent| &site.tree[parent]);
    let link = |parent| html!(r#" of <a href="{}">{}</a>"#, session_link(parent), parent.title());
    Some(html!(r#"<p class="facts">{}{}</p>"#, tree::origin(member)?, parent.map(link)))
}

pub(super) fn offshoot(child: &Member) -> Html {
    let (tag, link) = (tree::origin(child), session_link(child));
    html!(r#"<p class="aside">{} <a href="{}">{}</a></p>"#, tag, link, child.title())
}

pub(super) fn plan_heading(plan: &Plan) -> Html {
    let verdict = format!("{:?}", plan.verdict).to_lowercase();
    html!(r#"<span class="tag {}">plan {}</span> {}"#, verdict, verdict, plan.title)
}
