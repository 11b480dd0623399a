use super::Ui;
use crate::error::Result;
use crate::ops;
use crate::share::link::RemoteStatus;

/// Choose the git remote through which this archive is shared
///
/// Any git remote will do, and several projects can share one. Nothing is sent until a push or a
/// sync. With no URL, the current link is shown or, if there is none, the archive is looked for on
/// the project's own remotes.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters link git@forge.example:team/chapters.git")]
pub struct Link {
    /// A URL, a path, or the name of one of the project's remotes
    url: Option<String>,

    /// File the archive under KEY, for clones that would not arrive at the same key by themselves
    #[arg(long, value_name = "KEY", requires = "url")]
    project: Option<String>,
}

impl Link {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        match &self.url {
            Some(url) => ops::link(&cx, url, self.project.as_deref(), ui.is_interactive())?,
            None => ops::link::find(&cx, ui.is_interactive())?,
        }
        let status = ops::link::remote_status(&cx)?;
        ui.present(&status, || {
            let RemoteStatus { remote, push_remote, project, .. } = &status;
            let pushes = if push_remote == remote { String::new() } else { format!(" Pushes go to {push_remote}.") };
            format!(
                "Linked to {remote} as {} · {}.{pushes} `git chapters sync` exchanges the archive.\n",
                project.slug, project.key
            )
        })
    }
}
