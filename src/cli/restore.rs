use std::path::PathBuf;

use serde_json::json;

use super::Ui;
use crate::error::Result;
use crate::ops;

/// Put readable copies back as they were committed
///
/// An edited copy is kept beside the restored one.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters restore")]
pub struct Restore {
    /// Files or folders under .dsh-chapters/ [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Restore {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let restored = ops::restore(&ui.open()?, &self.paths)?;
        ui.present(&json!({"restored": restored}), || match restored.is_empty() {
            true => "Every copy matches its commit.\n".to_owned(),
            false => restored.iter().map(|copy| format!("{copy}\n")).collect(),
        })
    }
}
