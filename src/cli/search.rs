use std::sync::Arc;

use super::{Ui, filter, wording};
use crate::context::Observer;
use crate::error::Result;
use crate::ops;
use crate::search::{Filter, Kind, Request};

/// Search the chapters, artifacts, plans and rules of every session
///
/// Takes a plain question, a "quoted phrase", a path, an identifier or an error message.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters search why did we drop the retry queue\n  \
    git chapters search --everywhere --prompts --since '2 weeks ago' webhook")]
pub struct Search {
    /// What to look for; put -- before it if it starts with a dash
    #[arg(required = true)]
    query: Vec<String>,

    /// Search every project's archive on this machine, in one ranking
    #[arg(long, conflicts_with = "session")]
    everywhere: bool,

    /// Only chapter, artifact, plan or rule; may be repeated
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    kind: Vec<Kind>,

    /// Only this session: an id, a unique start of one, or a log
    #[arg(long)]
    session: Option<String>,

    #[command(flatten)]
    filter: filter::Filter,

    /// Take the query as a regular expression, and list the newest first
    #[arg(long)]
    regex: bool,

    /// The most hits to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let Self { query, everywhere, kind: kinds, session, filter, regex, limit } = self;
        let filter = Filter { kinds, ..filter.into() };
        let request = Request { query: query.join(" "), regex, filter, limit };
        let (found, closing) = if everywhere {
            let observer: Arc<dyn Observer> = ui.console.clone();
            let stores = ops::everywhere::stores(&ui.environment()?, &*observer)?;
            let found = ops::everywhere::search(&stores, &request, &observer)?;
            ui.present(&found, || ops::search::list_hits(None, &found.hits))?;
            (found, Some(wording::looked_in(stores.len())))
        } else {
            let cx = ui.open()?;
            let found = ops::search(&cx, request, session.as_deref())?;
            ui.present(&found, || ops::search::list_hits(Some(&cx), &found.hits))?;
            let is_empty = found.hits.is_empty() && !ops::overview::has_sessions(&cx)?;
            (found, is_empty.then(|| wording::EMPTY.to_owned()))
        };
        found.remarks("--limit").iter().chain(&closing).for_each(|remark| ui.console.say(remark));
        Ok(())
    }
}
