//! The flags by which `log` and `search` keep to a part of the archive.

use jiff::civil::Date;

use crate::search;

#[derive(clap::Args)]
pub struct Filter {
    /// Only from this day on, in UTC: 2026-03-14, yesterday, monday, '2 weeks ago' or 3d
    #[arg(long, value_name = "WHEN", value_parser = search::day)]
    since: Option<Date>,

    /// Only up to and including this day
    #[arg(long, value_name = "WHEN", value_parser = search::day)]
    until: Option<Date>,

    /// Only work on this branch of the project
    #[arg(long, value_name = "NAME")]
    branch: Option<String>,

    /// Only this host's sessions
    #[arg(long)]
    host: Option<String>,

    /// Only chapters that changed this file or folder
    #[arg(long, value_name = "PATH")]
    file: Option<String>,

    /// Only the user's own words: prompts, answers and the reasons for refusals
    #[arg(long)]
    prompts: bool,
}

impl From<Filter> for search::Filter {
    fn from(Filter { since, until, branch, host, file, prompts }: Filter) -> Self {
        Self { since, until, branch, host, file, prompts, ..Self::default() }
    }
}
