//! What takes the place of forgotten text, so that all that hangs from it still works and says so.

use std::collections::BTreeMap;

use crate::chapter::{self, Chapter, FrontMatter};
use crate::conversation::{Entry, Facts, Kind, Part};
use crate::notice::forgotten::{TITLE, heading};
use crate::store::Revision;
use crate::store::record::{ChapterRecord, NoticeRecord, PlanEvent, Record};

const EXPLANATION: &str = "This text was removed on request, with `git chapters forget`.";

/// Keeps the chapter's path and position, and nothing that was said in it.
pub fn chapter(old: &ChapterRecord) -> Revision {
    let summary = "removed on request".to_owned();
    let front = FrontMatter {
        title: TITLE.to_owned(),
        summary: summary.clone(),
        chapter: old.depth.chapters,
        session: old.session.name(),
        host: old.session.host.clone(),
        ..FrontMatter::default()
    };
    let entries = vec![Entry::new(Kind::Remark, vec![Part::text(EXPLANATION)])];
    let (text, _) = chapter::render(&Chapter { front, entries });
    let mut contents = BTreeMap::from([(old.file.path.clone(), text)]);
    // A later chapter may judge a plan, which must then not be taken for an earlier one.
    let mut plans = old.plans.clone();
    for plan in &mut plans {
        if let PlanEvent::Proposed { title, tokens, text, document } = plan {
            (*title, *tokens, *text) = (TITLE.to_owned(), 0, document.clone());
            let placeholder =
                chapter::render_plan(TITLE, &old.session, old.depth.chapters, EXPLANATION);
            contents.insert(document.path.clone(), placeholder);
        }
    }
    let record = ChapterRecord {
        title: TITLE.to_owned(),
        summary,
        forgotten: true,
        session: old.session.clone(),
        file: old.file.clone(),
        depth: old.depth,
        from: old.from,
        to: old.to,
        messages: 0,
        requests: old.requests,
        bytes: 0,
        subagent: old.subagent,
        origin: old.origin.clone(),
        opening: old.opening.clone(),
        awaits: None,
        facts: Facts::default(),
        earlier: None,
        unfinished: None,
        plot: None,
        plans,
        subagents: Vec::new(),
        files: Vec::new(),
        artifacts: Vec::new(),
    };
    Revision { record: Record::Chapter(Box::new(record)), contents }
}

pub fn notice(old: &NoticeRecord) -> String {
    format!("{}\n\n{EXPLANATION} Notice {}.\n", heading(), old.id)
}
