use serde_json::json;

use super::Ui;
use super::paint::Paint;
use crate::error::Result;
use crate::import::ArchivedChapter;
use crate::ops;
use crate::ops::show::Shown;

/// List a session's chapters, or print a chapter, artifact or notice as committed
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters show 4\n  git chapters show 9f2c41ab 4\n  \
    git chapters show 8f3c5e0a --reveal")]
pub struct Show {
    /// A session, a chapter number, a path or a hash; PATH:LINE starts at that line [default: the current session]
    what: Option<String>,

    /// After a session, the number of one of its chapters
    #[arg(conflicts_with = "session")]
    chapter: Option<u16>,

    /// The session whose path a chapter number counts along [default: the current session]
    #[arg(long)]
    session: Option<String>,

    /// Put back the secrets and injected text that this machine took out
    #[arg(long)]
    reveal: bool,
}

impl Show {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let (what, session) = match self.chapter {
            Some(number) => (Some(number.to_string()), self.what),
            None => (self.what, self.session),
        };
        let cx = ui.open_around(what.as_deref())?;
        match ops::show(&cx, what.as_deref(), session.as_deref(), self.reveal)? {
            Shown::File { path, blob, line, content } if ui.json => {
                let text = str::from_utf8(&content).ok();
                let result = json!({"path": path, "blob": blob, "line": line, "text": text});
                ui.present(&result, String::new)
            }
            Shown::File { content, .. } => ui.page_archived(&content),
            Shown::Chapters(chapters) => ui.page(&json!({"chapters": chapters}), |paint| {
                chapters.iter().map(|chapter| row(chapter, paint)).collect()
            }),
        }
    }
}

fn row(chapter: &ArchivedChapter, paint: Paint) -> String {
    let ArchivedChapter { number, summary, messages, .. } = chapter;
    let (title, path) = (paint.strong(&chapter.title), paint.faint(&chapter.path));
    format!("{number}. {title} — {summary} ({messages} msgs)\n   {path}\n")
}
