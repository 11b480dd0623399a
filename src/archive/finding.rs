//! Finding things again: across the archive, and inside one of its files.

use std::fmt::Write;

use serde::Serialize;

use super::Archive;
use crate::artifact::{self, Action, Page, Paging};
use crate::chapter::names::{self, FOLDER};
use crate::error::{Error, Result};
use crate::hosts;
use crate::search::{self, Found, Hit, Kind, Request};
use crate::store::record::StoredFile;
use crate::text::{grouped, one_line, printable, shorten};

/// A page from inside a stored file.
#[derive(Debug, Serialize)]
pub struct Inside {
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
}

impl Archive {
    /// `session` names the session to keep to. Paths are from the top of the project.
    pub(crate) fn search(&self, mut request: Request, session: Option<&str>) -> Result<Found> {
        request.filter.host.as_deref().map(hosts::named).transpose()?;
        request.filter.session =
            session.map(|name| self.session(Some(name))).transpose()?.map(|s| s.key);
        let mut found =
            search::search(&self.store, &request, &|warning| self.observer.warn(warning))?;
        let has_rules = found.hits.iter().any(|hit| hit.kind == Kind::Rule);
        let rules = if has_rules { self.rules(None)? } else { Vec::new() };
        for hit in &mut found.hits {
            hit.path = Self::shown(&hit.path);
            hit.chapter = hit.chapter.as_deref().map(Self::shown);
            // A reader must not take a mere proposal for an order.
            if let Some(rule) = rules.iter().find(|rule| rule.path == hit.path) {
                hit.title = format!("{:?} {:?} rule", rule.status, rule.scope).to_lowercase();
            }
        }
        Ok(found)
    }

    /// Hits for reading, with paths that open from the working directory.
    pub(crate) fn list_hits(&self, hits: &[Hit]) -> String {
        let folder = self.store.project().folder_from(self.environment.directory());
        let up = folder.strip_suffix(FOLDER).unwrap_or_default();
        let mut list = String::new();
        for hit in hits {
            let about = [
                Some(hit.kind.name().to_owned()),
                hit.date.map(|date| date.to_string()),
                hit.session.as_ref().map(|session| format!("session {}", shorten(session, 14))),
                Some(shorten(&hit.title, 70)).filter(|title| !title.is_empty()),
            ];
            let about = one_line(&about.into_iter().flatten().collect::<Vec<_>>().join(" · "));
            writeln!(list, "{up}{}:{}\n  {about}", hit.path, hit.line).ok();
            if let Some(chapter) = &hit.chapter {
                writeln!(list, "  cited in {up}{chapter}").ok();
            }
            writeln!(list, "  > {}", printable(&hit.snippet)).ok();
        }
        list
    }

    /// Works inside the stored file with this path or hash, as it was committed.
    pub(crate) fn look_inside(
        &self,
        name: &str,
        action: &Action,
        paging: Paging,
    ) -> Result<Inside> {
        let file = self.stored_file(name)?;
        let (path, blob) = (Self::shown(&file.path), self.store.blob(file.blob)?);
        let (bytes, is_utf8) = (blob.len(), str::from_utf8(&blob).is_ok());
        let text = search::text_of(&file, blob);
        if text.is_empty() && bytes > 0 {
            return Err(Error::input(format!("{path} is {} bytes, and not text", grouped(bytes)))
                .with_hint("open that file with a tool that reads its format"));
        } else if !is_utf8 {
            self.observer
                .warn(&format!("{path} has bytes that are not UTF-8, shown here as \u{fffd}"));
        }
        Ok(Inside { path, page: artifact::answer(&text, action, paging)? })
    }

    /// The index knows a whole path or hash at once. Any other name takes a walk of the commits.
    fn stored_file(&self, name: &str) -> Result<StoredFile> {
        let path = self.path_in_store(name);
        let mut known = search::files_named(&self.store, names::stem(&path)).unwrap_or_default();
        known.retain(|file| {
            file.path == path
                || name.len() >= names::ARTIFACT_DIGITS && names::stem(&file.path) == name
        });
        match known.pop() {
            Some(file) => Ok(file),
            None => self.file_named(name)?.ok_or_else(|| {
                Error::not_found(format!("{name:?} is not in the archive"))
                    .with_hint("give a path or a hash as a chapter or a search cites it")
            }),
        }
    }
}
