use jiff::civil::Date;

use super::{Ui, values, wording};
use crate::error::Result;
use crate::ops;
use crate::search::{Filter, Kind, Request};

/// Search the chapters, artifacts, plans and rules of every session
///
/// Takes a plain question, a "quoted phrase", a path, an identifier or an error message.
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters search why did we drop the retry queue\n  \
    git chapters search --kind artifact 'connection refused'")]
pub struct Search {
    /// What to look for; put -- before it if it starts with a dash
    #[arg(required = true)]
    query: Vec<String>,

    /// Only chapter, artifact, plan or rule; may be repeated
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    kind: Vec<Kind>,

    /// Only this session: an id, a unique start of one, or a log
    #[arg(long)]
    session: Option<String>,

    /// Only this host's sessions
    #[arg(long)]
    host: Option<String>,

    /// Only chapters that changed this file or folder, and what they cite
    #[arg(long, value_name = "PATH")]
    file: Option<String>,

    /// Only from this day on, as YYYY-MM-DD in UTC
    #[arg(long, value_name = "DATE", value_parser = values::day)]
    since: Option<Date>,

    /// Only up to and including this day
    #[arg(long, value_name = "DATE", value_parser = values::day)]
    until: Option<Date>,

    /// Take the query as a regular expression, and list the newest first
    #[arg(long)]
    regex: bool,

    /// The most hits to show
    #[arg(long, short = 'n', value_name = "N", default_value_t = 10)]
    limit: usize,
}

impl Search {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let Self { query, kind: kinds, session, host, file, since, until, regex, limit } = self;
        let filter = Filter { kinds, session: None, host, file, since, until };
        let cx = ui.open()?;
        let request = Request { query: query.join(" "), regex, filter, limit };
        let found = ops::search(&cx, request, session.as_deref())?;
        ui.present(&found, || ops::search::list_hits(&cx, &found.hits))?;
        found.remarks("--limit").iter().for_each(|remark| ui.console.say(remark));
        if found.hits.is_empty() && !ops::overview::has_sessions(&cx)? {
            ui.console.say(wording::EMPTY);
        }
        Ok(())
    }
}
