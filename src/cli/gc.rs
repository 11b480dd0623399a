use super::Ui;
use crate::error::Result;
use crate::ops;
use crate::ops::gc::{Collected, Footprint};
use crate::text::{counted, size};

/// Pack the archive tightly, and remove what interrupted runs left
///
/// Small packs are also merged in the background, so this is never required.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters gc")]
pub struct Gc {
    /// Only merge the small packs, and only if there are many
    #[arg(long)]
    auto: bool,
}

impl Gc {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let collected = if self.auto { ops::gc::gc_if_due(&cx)? } else { ops::gc(&cx)? };
        ui.present(&collected, || {
            let Collected { before, after, removed } = &collected;
            let [before, after] = [before, after].map(|Footprint { packs, bytes }| {
                format!("{} in {}", size(*bytes as usize), counted(*packs, "pack"))
            });
            let removed = match removed {
                0 => String::new(),
                _ => format!("Removed {} that interrupted runs left.\n", counted(*removed, "file")),
            };
            format!("The archive took {before}, and now takes {after}.\n{removed}")
        })
    }
}
