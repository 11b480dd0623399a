//! Commits one chapter after another onto a session's branch.

use jiff::Timestamp;

use super::Range;
use super::artifacts::ArtifactWriter;
use super::job::Job;
use super::point::{AttachPoint, RecentTitles};
use super::prepare::{TakenOut, prepare, to_the_second};
use super::report::ArchivedChapter;
use super::titles::Titles;
use super::turns::OpenTurn;
use crate::chapter::label::Label;
use crate::chapter::names::{self, display_path};
use crate::chapter::{self, Chapter, FrontMatter};
use crate::context::Context;
use crate::conversation::{Entry, Facts, Kind, SessionKey, Step};
use crate::error::Result;
use crate::rules;
use crate::store::record::{ChapterRecord, Depth, Earlier, Opening, Origin, Parent, Record};
use crate::store::{Commit, CommitBuilder, Id, Store, refs};
use crate::text::{counted, grouped, unfenced_lines};
use crate::transcript;
use crate::vault::{self, VaultEntry};

pub struct ChapterWriter<'a> {
    cx: &'a Context,
    job: &'a Job<'a>,
    tip: CommitBuilder<'a>,
    root: String,
    depth: Depth,
    pub next_entry: usize,
    origin: Option<Origin>,
    awaits: Option<Parent>,
    turn: OpenTurn,
    titles: Titles<'a>,
    /// The session rules that were typed.
    rules: Vec<String>,
    /// Where the branch was before.
    old_tip: Option<Id>,
    written: NewChapters,
}

pub struct NewChapters {
    pub tip: Option<Commit>,
    /// The name and tip of the branch that holds them, once there is one.
    pub branch: Option<(String, Id)>,
    pub chapters: Vec<ArchivedChapter>,
    pub subagents: Vec<String>,
    /// How many of the log's steps are now archived.
    pub position: usize,
    pub facts: Facts,
    pub recent_titles: Option<RecentTitles>,
}

pub fn next_entry_number(store: &Store, key: &SessionKey, point: &AttachPoint) -> Result<usize> {
    let copied = point.origin.as_ref().map_or(0, |origin| origin.copied);
    Ok(previous_chapter(store, key, point)?.map_or(copied, |previous| previous.to) + 1)
}

fn previous_chapter(
    store: &Store,
    key: &SessionKey,
    point: &AttachPoint,
) -> Result<Option<Box<ChapterRecord>>> {
    let own = point.base.as_ref().filter(|base| base.record.session() == Some(key));
    Ok(own.map(|base| transcript::last_chapter(store, base)).transpose()?.flatten())
}

impl<'a> ChapterWriter<'a> {
    pub fn new(
        cx: &'a Context,
        job: &'a Job<'a>,
        point: &AttachPoint,
        position: usize,
    ) -> Result<Self> {
        let header = &job.log.header;
        let previous = previous_chapter(&cx.store, &header.key, point)?;
        let inherited = point.base.as_ref().and_then(|base| base.record.position());
        let (root, depth) = inherited.map_or_else(
            || (names::root(&header.key, header.started), Depth::default()),
            |(root, depth)| (root.to_owned(), depth),
        );
        let own_base = point
            .base
            .as_ref()
            .and_then(|base| base.record.chapter())
            .filter(|base| base.session == header.key);
        Ok(Self {
            cx,
            job,
            tip: CommitBuilder::new(&cx.store, job.transaction, point.base.as_ref()),
            root,
            depth,
            next_entry: next_entry_number(&cx.store, &header.key, point)?,
            origin: point.origin.clone(),
            awaits: own_base.map_or(&point.awaits, |base| &base.awaits).clone(),
            turn: OpenTurn::after(previous.as_deref()),
            titles: Titles::after(cx, point, header),
            rules: Vec::new(),
            old_tip: point.branch.as_ref().map(|(_, tip)| *tip),
            written: NewChapters {
                tip: point.base.clone(),
                branch: point.branch.clone(),
                chapters: Vec::new(),
                subagents: Vec::new(),
                position,
                recent_titles: None,
                facts: previous.map(|previous| previous.facts).unwrap_or_default(),
            },
        })
    }

    /// Has the transaction move the branch.
    pub fn finish(self) -> Result<NewChapters> {
        let Job { log, transaction, .. } = self.job;
        rules::session::add_session_rules(
            &self.cx.store,
            transaction,
            &log.header.key,
            &self.rules,
        )?;
        if let Some((name, tip)) =
            self.written.branch.clone().filter(|_| !self.written.chapters.is_empty())
        {
            transaction.move_ref(name, self.old_tip, Some(tip));
        }
        Ok(NewChapters { recent_titles: self.titles.recent, ..self.written })
    }

    /// Commits `steps` as a chapter, and returns how many of the log's steps are then archived.
    pub fn write(
        &mut self,
        mut steps: Vec<Step>,
        unit: &str,
        range: Option<&Range>,
    ) -> Result<usize> {
        let (cx, header) = (self.cx, &self.job.log.header);
        if let Some(base) = self.written.tip.as_ref().filter(|_| self.written.chapters.is_empty()) {
            self.turn.recall(cx, base)?;
        }
        let spoken = steps.iter().filter(|step| step.entry.kind.is_spoken());
        let times = spoken.filter_map(|step| step.entry.time).map(to_the_second);
        let (started, ended) = (times.clone().min(), times.max());
        let TakenOut { secrets, injected } = prepare(cx, &mut steps)?;
        let earlier = Earlier::of(&steps);
        let mut entries: Vec<_> = steps.iter_mut().map(|step| step.entry.take()).collect();
        let (first, last) = (&steps[0], &steps[steps.len() - 1]);

        if !header.subagent {
            self.rules.extend(entries.iter().flat_map(rules::typed_in).map(str::to_owned));
        }
        self.depth.chapters += 1;
        let Label { title, summary, files } =
            self.titles.next(&entries, &steps, self.turn.request.as_ref(), range)?;
        let mut artifact_writer =
            ArtifactWriter { cx, tip: &mut self.tip, root: &self.root, stored: Vec::new() };
        artifact_writer.store_large_parts(&mut entries)?;
        let artifacts = std::mem::take(&mut artifact_writer.stored);
        let plans = artifact_writer.store_plans(&steps, &header.key, &mut self.depth)?;

        let format = header.format.iter().map(|format| format!(" ({format})")).collect::<String>();
        let front = FrontMatter {
            title: title.clone(),
            summary: summary.clone(),
            chapter: self.depth.chapters,
            session: header.key.name(),
            host: header.key.host.clone(),
            model: last.facts.model.clone(),
            branch: last.facts.branch.clone(),
            log: format!("{unit} {}-{}{format}", first.place, last.place),
            started,
            ended,
            messages: chapter::count_messages(&entries),
            files: files.clone(),
            artifacts: artifacts.iter().map(|file| names::stem(&file.path).to_owned()).collect(),
            redacted: redaction_note(&secrets),
        };
        let chapter = Chapter { front, entries };
        let (markdown, lines) = chapter::render(&chapter);
        let path = names::chapter(&self.root, self.depth.chapters, &title, &markdown);
        vault::save(cx, &path, &secrets)?;
        vault::injected::save(cx, &header.key, &path, injected)?;
        let file = self.tip.add_with_copy(path, &markdown)?;
        self.warn_of_long_messages(&steps, &file.path, &lines);

        let of_kind = |kind| chapter.entries.iter().filter(move |entry| entry.kind == kind);
        let spoken = chapter.entries.iter().filter(|entry| entry.kind.is_spoken()).count();
        let placed = steps
            .iter()
            .zip(&chapter.entries)
            .zip(lines)
            .map(|((step, entry), line)| (step, entry, line));
        let record = ChapterRecord {
            unfinished: self.turn.follow(cx, &file.path, placed),
            title,
            summary,
            session: header.key.clone(),
            file,
            depth: self.depth,
            from: self.next_entry,
            to: self.next_entry + spoken - 1,
            messages: chapter.front.messages,
            requests: chapter.entries.iter().filter(|entry| entry.is_request()).count(),
            bytes: markdown.len(),
            subagent: header.subagent,
            forgotten: Default::default(),
            origin: self.origin.take(),
            opening: Opening::of(header),
            awaits: self.awaits.clone(),
            facts: Facts::clone(&last.facts),
            earlier,
            plot: last_plot_line(of_kind(Kind::Assistant)),
            plans,
            subagents: of_kind(Kind::Subagent).filter_map(|entry| entry.label.clone()).collect(),
            files,
            artifacts,
        };
        let time = ended.or(header.started).or(self.job.log.revision.written).unwrap_or_default();
        self.commit(record, time)?;
        self.written.position = last.index + 1;
        Ok(self.written.position)
    }

    fn commit(&mut self, record: ChapterRecord, time: Timestamp) -> Result<()> {
        self.next_entry = record.to + 1;
        let name = self.written.branch.take().map(|(name, _)| name);
        let name = name.unwrap_or_else(|| refs::branch(&record.session, &record.file.path));
        self.written.subagents.extend(record.subagents.iter().cloned());
        let commit = self.tip.commit(Record::Chapter(Box::new(record)), time)?;
        self.written.chapters.extend(ArchivedChapter::of(&commit));
        self.written.branch = Some((name, commit.id));
        self.written.tip = Some(commit);
        (self.job.tick)();
        Ok(())
    }

    fn warn_of_long_messages(&self, steps: &[Step], path: &str, lines: &[usize]) {
        let limit = 2 * self.cx.settings.sizes().target.max(4000);
        for (step, line) in steps.iter().zip(lines).filter(|(step, _)| step.tokens > limit) {
            let (size, path) = (grouped(step.tokens), display_path(path));
            self.cx.observer.warn(&format!("{path}:{line} is one message of about {size} tokens; it is archived whole, so read it in pages"));
        }
    }
}

fn redaction_note(saved: &[VaultEntry]) -> Option<String> {
    const REMEDY: &str =
        "`git chapters show --reveal` restores them on the machine that archived this";
    let secrets = saved.iter().map(|saved| saved.secrets.len()).sum();
    (secrets > 0).then(|| format!("{}; {REMEDY}", counted(secrets, "secret")))
}

fn last_plot_line<'e>(replies: impl Iterator<Item = &'e Entry>) -> Option<String> {
    let lines = replies.flat_map(Entry::texts).flat_map(unfenced_lines);
    lines.filter(|line| line.starts_with("PLOT:")).last().map(str::to_owned)
}
