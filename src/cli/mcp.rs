use super::Ui;
use crate::error::Result;

/// Serve the archive's tools to an agent, over standard input and output
///
/// `git chapters install` tells each host to start this.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters -C path/to/project mcp")]
pub struct Mcp {}

impl Mcp {
    pub fn run(self, ui: &Ui) -> Result<()> {
        // A host may start this where its hooks are gone, and first use puts them back.
        // If the archive cannot be opened, each call will say why.
        ui.open().ok();
        crate::mcp::serve(ui.environment()?)
    }
}
