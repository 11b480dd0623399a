use std::path::PathBuf;

use super::Ui;
use crate::error::{Error, Result};
use crate::ops;
use crate::text::counted;

/// Write the archive as a site to read in a browser, and print its path
///
/// The site opens from disk, with no server and no network. Secrets stay redacted in it.
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  open \"$(git chapters browse)\"\n  git chapters browse --output ../site"
)]
pub struct Browse {
    /// Write to this folder, which `forget` will not clear. It must be new, empty, or an earlier
    /// site [default: in the store's cache]
    #[arg(short, long, value_name = "DIR", value_hint = clap::ValueHint::DirPath)]
    output: Option<PathBuf>,
}

impl Browse {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let site = ops::browse(&ui.open()?, self.output.as_deref())?;
        let path = || format!("{}\n", site.path);
        if site.failures.is_empty() {
            let chapters = counted(site.chapters, "chapter");
            ui.console.say(&format!("Wrote a site of {chapters}. Open this in a browser:"));
            return ui.present(&site, path);
        }
        ui.present_partial(&site, path)?;
        Err(Error::several("chapter", "could not be read", site.failures))
    }
}
