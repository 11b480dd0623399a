use std::path::PathBuf;

use serde_json::json;

use super::Ui;
use crate::error::Result;
use crate::ops;

/// Show how readable copies differ from what was committed
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters diff")]
pub struct Diff {
    /// Files or folders under .dsh-chapters/ [default: all]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
}

impl Diff {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let differences = ops::diff(&ui.open()?, &self.paths)?;
        ui.present(&json!({"files": differences}), || {
            differences.iter().map(|file| file.diff.as_str()).collect()
        })
    }
}
