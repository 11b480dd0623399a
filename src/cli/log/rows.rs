//! One session as a row of `log`, in JSON and in text.

use console::Style;
use serde_json::{Value, json};

use crate::chapter::names::display_path;
use crate::cli::paint::Paint;
use crate::family::{Member, Rail, Relation};
use crate::ops::log::{Log, Row};
use crate::text::day;

pub fn fields(Log { project, tree, .. }: &Log, row: &Row) -> Value {
    let member = &tree[row.at];
    let mut fields = json!({
        "project": project,
        "id": member.id,
        "host": member.session.as_ref().map(|session| &session.host),
        "commit": member.tip.id,
        "title": member.title(),
        "parent": member.parent.map(|parent| &tree[parent].id),
        "relation": member.relation,
        "afterChapter": member.parent.map(|_| member.inherited),
        "followsForgotten": member.follows_forgotten,
        "notice": member.notice_file().map(|file| display_path(&file.path)),
        "author": member.tip.author,
        "date": member.tip.time,
        "chapters": member.chapters.len(),
        "messages": member.messages(),
        "bytes": member.bytes(),
    });
    if !row.prompts.is_empty() {
        fields["prompts"] = json!(row.prompts);
    }
    fields
}

/// Two lines: what it is, and its particulars.
pub fn row(member: &Member, in_tree: bool, paint: Paint) -> String {
    let draw = |rail: Rail| match rail {
        Rail::Empty => "  ",
        Rail::Through => "│ ",
        Rail::Branch => "├─",
        Rail::LastBranch => "╰─",
    };
    let rails = || member.place.rails.iter().copied().filter(move |_| in_tree);
    let own = if in_tree && member.place.has_children { Rail::Through } else { Rail::Empty };
    let beside: String = rails().map(draw).collect();
    let below: String = rails().map(Rail::below).chain([own]).map(draw).collect();

    let style = match member.relation {
        Relation::Root | Relation::Continuation => Style::new().green(),
        Relation::Fork | Relation::HostFork => Style::new().magenta(),
        Relation::Subagent => Style::new().cyan(),
        Relation::Diverged => Style::new().red(),
    };
    let node = match (&member.session, member.relation) {
        (None, _) => "◌",
        (_, Relation::Subagent) => "○",
        _ => "●",
    };
    let particulars = [day(member.tip.time), member.particulars(), member.owner()].join(" · ");
    let origin = member.origin().map(|origin| paint.with(style.clone(), &format!(" ({origin})")));
    format!(
        "{}{} {} {}{}\n{}\n",
        paint.faint(&beside),
        paint.with(style, node),
        paint.name(&member.short_id),
        paint.strong(&member.title()),
        origin.unwrap_or_default(),
        paint.faint(&(below + &particulars)),
    )
}
