use serde_json::json;

use super::Ui;
use crate::error::Result;
use crate::ops;

/// Make the archive and a commented settings file
///
/// This is optional: the first command that writes makes the archive by itself.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters init")]
pub struct Init {}

impl Init {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let (path, is_new) = ops::init(&ui.open()?)?;
        let settings = path.display().to_string();
        ui.present(&json!({"settings": settings, "created": is_new}), || match is_new {
            true => format!("The archive is ready. Its settings are in {settings}\n"),
            false => format!("The archive was there already, and {settings} is unchanged.\n"),
        })
    }
}
