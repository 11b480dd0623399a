//! The front page: the family tree, drawn with the same columns as `log`.

use std::collections::HashSet;

use super::Site;
use super::html::{Html, html};
use super::links::{chapter_link, session_link, waiting_link};
use crate::family::{Member, Rail, Relation};
use crate::search::WaitingPage;
use crate::store::record::ChapterRecord;
use crate::text::{counted, day};

pub fn index_page(site: &Site) -> Vec<u8> {
    let families = site.tree.chunk_by(|_, next| next.parent.is_some());
    let family = |members: &[Member]| {
        html!(r#"<ol class="family">{}</ol>"#, members.iter().map(row).collect::<Html>())
    };
    let sessions: HashSet<_> = site.tree.iter().flat_map(|m| &m.session).collect();
    let total = |count: fn(&Member) -> usize| site.tree.iter().map(count).sum();
    let waiting = |page: &WaitingPage| {
        html!(
            r#"<p class="aside"><a href="pages/{}">The newest turns of {}</a> are in no chapter yet.</p>"#,
            waiting_link(page),
            page.source.session.as_ref().map(ToString::to_string)
        )
    };
    let body = html!(
        r#"<main><header><p class="kicker">Conversations in</p><h1>{}</h1>
<p class="facts">{} · {} · {}</p>
{}<p class="key">Each number is a chapter: <span><i class="talk"></i> talk and reading</span>
<span><i class="edits"></i> edits</span> <span><i class="plans"></i> a plan</span></p></header>
{}{}</main>"#,
        site.project,
        counted(sessions.len(), "session"),
        counted(total(|member| member.chapters.len()), "chapter"),
        counted(total(Member::messages), "message"),
        site.search_form("pages/").unwrap_or_else(|| {
            html!(
                r#"<p class="key">To search it, run <code>git chapters browse --serve</code>.</p>"#
            )
        }),
        site.waiting.iter().map(waiting).collect::<Html>(),
        families.map(family).collect::<Html>()
    );
    body.document(&format!("{} · chapters", site.project), "pages/")
}

fn row(member: &Member) -> Html {
    let rail = |rail: &Rail| match rail {
        Rail::Empty => html!(r#"<span class="rail"></span>"#),
        Rail::Through => html!(r#"<span class="rail through"></span>"#),
        Rail::Branch => html!(r#"<span class="rail through branch"></span>"#),
        Rail::LastBranch => html!(r#"<span class="rail branch"></span>"#),
    };
    let square = |(number, commit, chapter): (usize, _, &ChapterRecord)| {
        let (link, activity) = (chapter_link(commit), activity(chapter));
        let name = format!("{number}. {} ({activity})", chapter.title);
        html!(r#"<a class="{}" href="pages/{}" title="{}">{}</a>"#, activity, link, name, number)
    };
    html!(
        r#"<li class="{}">{}<span class="rail node{}{}{}"><i></i></span><div>
<a class="title" href="pages/{}">{}</a> {}
<p class="facts">{}</p><p class="squares">{}</p></div></li>
"#,
        hue(member),
        member.place.rails.iter().map(rail).collect::<Html>(),
        member.place.is_heir.then_some(" heir"),
        member.place.has_children.then_some(" parent"),
        member.session.is_none().then_some(" waiting"),
        session_link(member),
        member.title(),
        origin(member),
        facts(member),
        member.numbered().map(square).collect::<Html>()
    )
}

pub(super) fn origin(member: &Member) -> Option<Html> {
    member.origin().map(|origin| html!(r#"<span class="tag {}">{}</span>"#, hue(member), origin))
}

pub(super) fn facts(member: &Member) -> Html {
    let (id, date) = (&member.short_id, day(member.tip.time));
    html!("<code>{}</code> · {} · {} · {}", id, date, member.particulars(), member.owner())
}

fn hue(member: &Member) -> &'static str {
    match member.relation {
        Relation::Root | Relation::Continuation => "trunk",
        Relation::Fork | Relation::HostFork => "fork",
        Relation::Subagent => "subagent",
        Relation::Diverged => "diverged",
    }
}

fn activity(chapter: &ChapterRecord) -> &'static str {
    match (chapter.plans.is_empty(), chapter.files.is_empty()) {
        (false, _) => "plans",
        (_, false) => "edits",
        _ => "talk",
    }
}
