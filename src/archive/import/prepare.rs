//! Makes entries fit to commit: no secrets, no injected text, and originals in place of stubs.

use jiff::Timestamp;

use super::feed::NOTICE_LABEL;
use crate::archive::{Archive, stub};
use crate::conversation::{Content, Entry, Kind, Part, Slot, Step};
use crate::error::Result;
use crate::secrets::Secret;
use crate::store::Hidden;

impl Archive {
    /// Returns the secrets that were taken out.
    pub(super) fn prepare(&self, steps: &mut [Step]) -> Result<Vec<Hidden>> {
        let mut hidden = Vec::new();
        for (entry_number, entry) in steps.iter_mut().map(|step| &mut step.entry).enumerate() {
            // A time on every call and result would cost a reader more than it tells.
            entry.time = entry
                .time
                .filter(|_| matches!(entry.kind, Kind::Human | Kind::Assistant | Kind::Report))
                .map(to_the_second);
            match entry.kind {
                Kind::Injected => self.leave_out(entry)?,
                Kind::Result => self.add_stubbed_original(entry)?,
                _ => {}
            }
            for (part_number, part) in entry.parts.iter_mut().enumerate() {
                let secrets = self.redact_part(part);
                hidden.extend((!secrets.is_empty()).then_some(Hidden {
                    entry: entry_number,
                    part: part_number,
                    secrets,
                }));
            }
        }
        Ok(hidden)
    }

    /// Keeps the secrets of a file that is not a chapter.
    pub(in crate::archive) fn hide_in_file(&self, path: &str, secrets: Vec<Secret>) -> Result<()> {
        if secrets.is_empty() {
            Ok(())
        } else {
            self.store.hide(path, &[Hidden { entry: 0, part: 0, secrets }])
        }
    }

    fn redact_part(&self, part: &mut Part) -> Vec<Secret> {
        let secrets = match &part.slot {
            _ if !self.settings.redact_secrets => None,
            Slot::Media(_) => None,
            Slot::Argument(name) | Slot::Literal(name) => {
                part.content.edit_as_text(|text| self.redactor.redact_field(name, text))
            }
            _ => part.content.edit_as_text(|text| self.redactor.redact(text)),
        };
        secrets.unwrap_or_default()
    }

    fn leave_out(&self, entry: &mut Entry) -> Result<()> {
        let size = Part { slot: Slot::Text, content: Content::LeftOut(entry.bytes()) };
        let text = std::mem::replace(&mut entry.parts, vec![size]);
        // A notice that this store lacks may hold the only copy of its handoff note.
        if let Some(id) = entry.label.as_deref().and_then(|label| label.strip_prefix(NOTICE_LABEL))
            && id.bytes().all(|byte| byte.is_ascii_digit())
            && self.store.notice(id)?.is_none()
        {
            entry.parts.extend(text.into_iter().map(|part| Part { slot: Slot::Original, ..part }));
        }
        Ok(())
    }

    fn add_stubbed_original(&self, entry: &mut Entry) -> Result<()> {
        let Some(path) = entry.texts().find_map(stub::cited_path) else { return Ok(()) };
        match self.store.pinned(&path)? {
            Some(blob) => {
                entry.parts.push(Part::original(self.revealed_file(&path, self.store.blob(blob)?)?))
            }
            None => self.observer.warn(&format!(
                "a stub cites {}, which this machine lacks; only the stub is archived",
                Self::shown(&path)
            )),
        }
        Ok(())
    }
}

pub fn to_the_second(time: Timestamp) -> Timestamp {
    Timestamp::from_second(time.as_second()).unwrap_or(time)
}
