use super::Ui;
use crate::artifact::{Action, Cursor, PAGE_TOKENS, Paging};
use crate::error::Result;
use crate::ops;
use crate::stub;

/// Work inside one big result, or any other stored file, a page at a time
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters artifact toc 8f3c5e0a91d4b7c2")]
pub struct Artifact {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Outline it: headings, definitions, a diff's files, a log's failures or JSON's keys
    #[command(after_help = "Example:\n  git chapters artifact toc 8f3c5e0a91d4b7c2")]
    Toc(Target),
    /// List the lines that match
    #[command(after_help = "Example:\n  git chapters artifact search 8f3c5e0a 'timed out'")]
    Search {
        #[command(flatten)]
        target: Target,
        /// Text to look for, in any case
        #[arg(allow_hyphen_values = true)]
        query: String,
        /// Take the query as a regular expression
        #[arg(long)]
        regex: bool,
        /// Lines to show on either side of a match
        #[arg(long, value_name = "N", default_value_t = 0)]
        context: usize,
    },
    /// Print a stretch of it
    #[command(after_help = "Example:\n  git chapters artifact read 8f3c5e0a --from 120 --to 180")]
    Read(Target),
    /// Store standard input, and print a stub to stand in for it
    #[command(after_help = "Example:\n  make 2>&1 | git chapters artifact put")]
    Put,
}

#[derive(clap::Args)]
struct Target {
    /// Its path, or the start of its hash; PATH:LINE reads from that line
    artifact: String,

    /// Where to start
    #[arg(long, value_name = "LINE[:COLUMN]", default_value_t = Cursor::START)]
    from: Cursor,

    /// The last line to look at
    #[arg(long, value_name = "LINE")]
    to: Option<usize>,

    /// The size of a page
    #[arg(long, value_name = "N", default_value_t = PAGE_TOKENS)]
    tokens: usize,
}

impl Artifact {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let (Target { artifact, from, to, tokens }, action) = match self.command {
            Command::Toc(target) => (target, Action::Toc),
            Command::Read(target) => (target, Action::Read),
            Command::Search { target, query, regex, context } => {
                (target, Action::Search { query, regex, context })
            }
            Command::Put => return put(ui),
        };
        let (cx, paging) = (ui.open_around(Some(&artifact))?, Paging { from, to, tokens });
        let inside = ops::artifact::look_inside(&cx, &artifact, &action, paging)?;
        ui.present(&inside, || inside.page.render(|next| format!("--from {next}")))
    }
}

fn put(ui: &Ui) -> Result<()> {
    let stub = stub::pin(&ui.open()?, ui.read_piped()?)?;
    ui.present(&stub, || format!("{}\n", stub.stub.trim_end_matches('\n')))
}
