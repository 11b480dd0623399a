use serde_json::json;

use super::Context;
use crate::error::Result;

/// Make the archive and a commented settings file
///
/// This is optional: the first command that writes makes the archive by itself.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters init")]
pub struct Init {}

impl Init {
    pub fn run(self, context: &Context) -> Result<()> {
        let (path, is_new) = context.archive()?.init()?;
        let settings = path.display().to_string();
        context.present(&json!({"settings": settings, "created": is_new}), || match is_new {
            true => format!("The archive is ready. Its settings are in {settings}\n"),
            false => format!("The archive was there already, and {settings} is unchanged.\n"),
        })
    }
}
