use console::Style;
use serde_json::{Value, json};

use super::pager::Pager;
use super::paint::Paint;
use super::{Ui, wording};
use crate::chapter::names::display_path;
use crate::error::Result;
use crate::family::{Member, Rail, Relation};
use crate::ops;
use crate::ops::project_commit::{CommitOrigin, Evidence};
use crate::text::day;

/// Draw the family tree of sessions
///
/// The family that was last worked in comes first. A continuation stands under its parent; forks,
/// subagents and diverged lines branch off. Every id that is shown names its session in other commands.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters log\n  git chapters log --commit HEAD~2")]
pub struct Log {
    /// Show instead the chapter in which this commit of the project was made, matched by its hash,
    /// else by its subject
    #[arg(long, value_name = "REV")]
    commit: Option<String>,
}

impl Log {
    pub fn run(self, ui: &Ui) -> Result<()> {
        if let Some(revision) = &self.commit {
            let origin = ops::project_commit::origin_of_commit(&ui.open()?, revision)?;
            return Pager::new(ui)?.present(&origin, |paint| explain(&origin, paint));
        }
        let tree = ops::log::family_tree(&ui.open()?)?;
        let (sessions, notices): (Vec<_>, Vec<_>) =
            tree.iter().partition(|member| member.session.is_some());
        let rows = |members: Vec<&Member>| -> Vec<_> {
            members.into_iter().map(|member| fields(member, &tree)).collect()
        };
        let result = json!({"sessions": rows(sessions), "notices": rows(notices)});
        if tree.is_empty() {
            return ui.present(&result, || format!("{}\n", wording::EMPTY));
        }
        Pager::new(ui)?.present(&result, |paint| {
            let families = tree.chunk_by(|_, next| next.parent.is_some());
            let draw = |family: &[Member]| family.iter().map(|m| row(m, paint)).collect::<String>();
            families.map(draw).collect::<Vec<_>>().join("\n")
        })
    }
}

fn explain(origin: &CommitOrigin, paint: Paint) -> String {
    let how = match (origin.matched_by, origin.chapters.len()) {
        (Evidence::Hash, _) => "hash: git printed it in this chapter",
        (Evidence::Subject, 1) => "subject only: this chapter made a commit with the same one",
        (Evidence::Subject, _) => {
            "subject only: each of these used the same one, the nearest in time first"
        }
    };
    let chapters: String =
        origin.chapters.iter().map(|made| format!("\n{}", wording::mention(made, paint))).collect();
    format!(
        "{} {}\nMatched by {how}.\n{chapters}",
        paint.name(origin.commit.get(..12).unwrap_or(&origin.commit)),
        origin.subject.as_deref().unwrap_or("(not in this repository)"),
    )
}

fn fields(member: &Member, tree: &[Member]) -> Value {
    json!({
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
    })
}

/// Two lines: what it is, and its particulars.
fn row(member: &Member, paint: Paint) -> String {
    let draw = |rail: Rail| match rail {
        Rail::Empty => "  ",
        Rail::Through => "│ ",
        Rail::Branch => "├─",
        Rail::LastBranch => "╰─",
    };
    let rails = || member.place.rails.iter().copied();
    let own = if member.place.has_children { Rail::Through } else { Rail::Empty };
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
    let particulars = member.particulars();
    let origin = member.origin().map(|origin| paint.with(style.clone(), &format!(" ({origin})")));
    format!(
        "{}{} {} {}{}\n{}\n",
        paint.faint(&beside),
        paint.with(style, node),
        paint.name(&member.short_id),
        paint.strong(&member.title()),
        origin.unwrap_or_default(),
        paint.faint(&format!(
            "{below}{} · {particulars} · {}",
            day(member.tip.time),
            member.owner()
        )),
    )
}
