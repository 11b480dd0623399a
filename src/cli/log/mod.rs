mod commits;
mod rows;

use std::cmp::Reverse;

use serde_json::{Value, json};

use super::paint::Paint;
use super::{Ui, filter, wording};
use crate::context::{Observer, warning_once};
use crate::error::Result;
use crate::ops;
use crate::search::Filter;
use crate::text::counted;

/// How many of each project's sessions an overview of all projects shows.
const IN_OVERVIEW: usize = 3;

const NO_MATCH: &str = "No session matches.\n";

/// Draw the family tree of sessions
///
/// The family that was last worked in comes first. A continuation stands under its parent; forks,
/// subagents and diverged versions branch off. Every id that is shown names its session in other commands.
/// A filter lists the sessions that have such a chapter, and --prompts what was typed in those.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters log --since monday --prompts\n  \
    git chapters log --commit main..HEAD\n  git chapters log --everywhere")]
pub struct Log {
    /// Show instead the chapters behind this commit of the project, or this range, even after a
    /// rebase or a squash
    #[arg(long, value_name = "REV|A..B", conflicts_with_all = ["Filter", "everywhere", "limit"])]
    commit: Option<String>,

    /// Every project's archive on this machine; with no filter, each one's newest sessions
    #[arg(long)]
    everywhere: bool,

    #[command(flatten)]
    filter: filter::Filter,

    /// Only this many sessions of a project, the newest first
    #[arg(long, short = 'n', value_name = "N")]
    limit: Option<usize>,
}

impl Log {
    pub fn run(self, ui: &Ui) -> Result<()> {
        if let Some(revision) = &self.commit {
            return commits::run(ui, revision);
        }
        let filter = Filter::from(self.filter);
        if self.everywhere {
            return everywhere(ui, &filter, self.limit);
        }
        let cx = ui.open()?;
        let mut log = ops::log::log(&cx.past_damage(), &filter)?;
        ops::waiting::warn_of(&cx, |source| log.filter.admits(source));
        if let Some(most) = self.limit {
            log.keep_newest(most);
        }
        ui.page(&fields(std::slice::from_ref(&log)), |paint| {
            if log.tree.is_empty() {
                format!("{}\n", wording::EMPTY)
            } else if log.rows.len() + log.more == 0 {
                NO_MATCH.to_owned()
            } else if self.limit.is_none() && filter == Filter::default() {
                tree(&log, paint)
            } else {
                listing(&log, |path| ops::files::as_seen_from_here(&cx, path), paint)
            }
        })
    }
}

fn everywhere(ui: &Ui, filter: &Filter, limit: Option<usize>) -> Result<()> {
    let mut logs = of_every_project(ui, filter)?;
    let is_overview = !ui.json && *filter == Filter::default();
    if let Some(most) = limit.or(is_overview.then_some(IN_OVERVIEW)) {
        logs.iter_mut().for_each(|log| log.keep_newest(most));
    }
    ui.page(&fields(&logs), |paint| {
        let texts =
            Vec::from_iter(logs.iter().filter(|it| it.rows.len() + it.more > 0).map(|log| {
                let rows = listing(log, |path| format!("{}/{path}", log.project), paint);
                format!("{}\n{rows}", paint.strong(&log.project))
            }));
        let has_sessions = logs.iter().any(|log| !log.tree.is_empty());
        if texts.is_empty() && has_sessions { NO_MATCH.to_owned() } else { texts.join("\n") }
    })?;
    ui.console.say(&wording::looked_in(logs.len()));
    Ok(())
}

/// The project that was last worked in comes first.
fn of_every_project(ui: &Ui, filter: &Filter) -> Result<Vec<ops::log::Log>> {
    let (on_damage, mut logs) = (warning_once(ui.console.clone()), Vec::new());
    filter.host.as_deref().map(crate::hosts::named).transpose()?;
    for store in ops::everywhere::stores(&ui.environment()?, &*ui.console)? {
        let top = store.project().worktree.display();
        match ops::log::log(&store.past_damage(&on_damage), filter) {
            Ok(log) => {
                ops::everywhere::warn_of_waiting(&store, &log.filter, ui.console.clone());
                logs.push(log);
            }
            Err(cause) => ui.console.warn(&format!("left out {top}: {cause}")),
        }
    }
    logs.sort_by_cached_key(|log| {
        Reverse(log.rows.iter().map(|row| log.tree[row.at].tip.time).max())
    });
    Ok(logs)
}

fn fields(logs: &[ops::log::Log]) -> Value {
    let all = logs.iter().flat_map(|log| log.rows.iter().map(move |row| rows::fields(log, row)));
    let (notices, sessions): (Vec<_>, Vec<_>) = all.partition(|row| row["host"].is_null());
    let more: usize = logs.iter().map(|log| log.more).sum();
    json!({"sessions": sessions, "notices": notices, "more": more})
}

fn tree(log: &ops::log::Log, paint: Paint) -> String {
    let families = log.tree.chunk_by(|_, next| next.parent.is_some());
    let families =
        families.map(|family| family.iter().map(|it| rows::row(it, true, paint)).collect());
    families.collect::<Vec<String>>().join("\n")
}

/// Rows without the lines between them, since their relatives may be absent.
fn listing(log: &ops::log::Log, locate: impl Fn(&str) -> String, paint: Paint) -> String {
    let mut text = String::new();
    for row in &log.rows {
        text += &rows::row(&log.tree[row.at], false, paint);
        for prompt in &row.prompts {
            let place = paint.faint(&format!("{}:{}", locate(&prompt.path), prompt.line));
            text += &format!("  > {}\n    {place}\n", prompt.start());
        }
    }
    if log.more > 0 {
        text +=
            &paint.faint(&format!("and {}; raise --limit\n", counted(log.more, "more session")));
    }
    text
}
