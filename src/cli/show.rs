use serde_json::json;

use super::Context;
use super::pager::{Pager, Paint};
use crate::archive::Archive;
use crate::archive::import::ArchivedChapter;
use crate::error::{Error, Result};
use crate::store::record::StoredFile;
use crate::text::counted;

/// Print a chapter, artifact or notice as it was committed, or list a session's chapters
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  git chapters show 4\n  git chapters show 8f3c5e0a --reveal")]
pub struct Show {
    /// A chapter number, a path, a hash or a session [default: the current session]
    what: Option<String>,

    /// The session whose path a chapter number counts along [default: the current session]
    #[arg(long)]
    session: Option<String>,

    /// Put back the secrets that this machine took out
    #[arg(long)]
    reveal: bool,
}

impl Show {
    pub fn run(self, context: &Context) -> Result<()> {
        let archive = context.archive()?;
        let what = self.what.as_deref();
        // Six digits or more are the start of a hash.
        let file = match what.filter(|what| what.len() < 6).and_then(|what| what.parse().ok()) {
            Some(number) => Some(self.numbered(&archive, number)?),
            None => what.map(|name| archive.file_named(name)).transpose()?.flatten(),
        };
        if let Some(file) = file {
            let content = archive.content(&file, self.reveal)?;
            if !context.json {
                return Pager::new(context)?.show_archived(&content);
            }
            return context.present(&json!({"path": Archive::shown(&file.path), "blob": file.blob, "text": str::from_utf8(&content).ok()}), String::new);
        }
        let path = archive.path_of(&archive.session(what.or(self.session.as_deref()))?)?;
        let chapters: Vec<_> = path
            .iter()
            .filter_map(ArchivedChapter::of)
            .zip(1..)
            .map(|(chapter, number)| ArchivedChapter { number, ..chapter })
            .collect();
        let row = |chapter: &ArchivedChapter, paint: Paint| {
            let ArchivedChapter { number, summary, messages, .. } = chapter;
            let (title, path) = (paint.strong(&chapter.title), paint.faint(&chapter.path));
            format!("{number}. {title} — {summary} ({messages} msgs)\n   {path}\n")
        };
        Pager::new(context)?.present(&json!({"chapters": chapters}), |paint| {
            chapters.iter().map(|chapter| row(chapter, paint)).collect()
        })
    }

    fn numbered(&self, archive: &Archive, number: usize) -> Result<StoredFile> {
        let path = archive.path_of(&archive.session(self.session.as_deref())?)?;
        let chapters: Vec<_> = path.iter().filter_map(|commit| commit.record.chapter()).collect();
        let absent = || {
            Error::not_found(format!(
                "there is no chapter {number}: the path has {}",
                counted(chapters.len(), "chapter")
            ))
            .with_hint("`git chapters show` lists them")
        };
        Ok(chapters.get(number.wrapping_sub(1)).ok_or_else(absent)?.file.clone())
    }
}
