//! `## Where things stand`: exact excerpts that let the next agent carry on without opening a file.
//!
//! Each chapter is digested into events. Each part of the block makes items of those, and each
//! item claims space at several sizes. The layout grants the claims in order of priority.

mod attachments;
mod calls;
mod conclusions;
mod digest;
mod excerpt;
mod files;
mod item;
mod layout;
mod path;
mod removal;
mod repository;
mod request;
mod said;
mod shell;
mod source;
mod steps;
mod tasks;
mod turns;
mod wording;

use self::digest::{Digest, Event};
use self::item::Place;
pub use self::layout::Layout;
use self::path::Path;
pub use self::removal::without_state;
pub use self::repository::Checkouts;
pub use self::request::Stop;
use self::turns::{Turn, turns};
use crate::error::Error;
use crate::store::record::{Location, Unfinished};
use crate::store::{Commit, Store};

/// What has happened along a path.
pub struct History<'a> {
    path: Path<'a>,
    events: Digest,
    /// What the last chapter's commit, or the log, says of the last turn.
    recorded: Option<&'a Unfinished>,
}

/// What the block needs to know of the notice around it.
#[derive(Default)]
pub struct Surroundings<'a> {
    pub fork: bool,
    /// The folder of copies, as seen from where the child runs.
    pub folder: &'a str,
    pub checkouts: Checkouts,
    /// The prompts that stand whole under `## In flight`.
    pub quoted: &'a [Location],
    /// The last `PLOT:` line, unless it stands there.
    pub plot: Option<&'a str>,
}

impl<'a> History<'a> {
    pub fn read(
        store: &Store,
        commits: &'a [Commit],
        recorded: Option<&'a Unfinished>,
        on_damage: &dyn Fn(&Error),
    ) -> Self {
        let path = Path::of(commits);
        Self { events: path.events(store, on_damage), path, recorded }
    }

    /// Whether a request was made or a file changed after the path's first `chapters`.
    pub fn went_on_after(&self, chapters: usize) -> bool {
        self.since(chapters).iter().any(|(_, event)| match event {
            Event::Prompt(said) => !wording::is_command(&said.text),
            event => matches!(event, Event::Changed { .. }),
        })
    }

    pub fn stop(&self) -> Option<Stop> {
        let (last, _) = self.path.chapters.last()?;
        let recorded = self.recorded.map(|turn| Stop {
            stopped: turn.stopped.clone(),
            requests: turn.requests.clone(),
            last_step: Some(Location { path: last.file.path.clone(), line: turn.last_step }),
        });
        let turns = turns(&self.events);
        if turns.iter().all(Turn::is_for_the_host) {
            return recorded;
        }
        let found = request::stop(&turns, self.recorded, &self.path)?;
        Some(match recorded.filter(|recorded| recorded.requests == found.requests) {
            Some(recorded) => Stop { last_step: recorded.last_step, ..found },
            None => found,
        })
    }

    pub fn layout(&self, store: &Store, around: &Surroundings<'_>) -> Layout {
        let start = if around.fork { self.path.chapters.len() } else { self.path.start };
        let (events, recent) = (self.since(start), self.path.recent(store, start));
        let worktree = store.project().worktree.to_string_lossy();
        let names = files::Names::new(&self.path.chapters, &self.events, &worktree);
        let turns = turns(events);
        let shown = request::shown(&turns);
        let is_quoted = |turn: &Turn<'_>| around.quoted.contains(&self.path.location(turn.place));
        let stop = request::stop(&turns, self.recorded, &self.path);
        let request =
            request::items(&turns, &shown, &recent, stop.as_ref(), around.folder, &is_quoted);
        let replies = request.iter().filter(|item| item.is_reply());
        let mut replies: Vec<_> = replies.filter_map(|item| item.place).collect();
        let conclusions = conclusions::items(&turns, &recent, events, &replies);
        replies.extend(conclusions.iter().filter_map(|item| item.place));
        let mut steps = steps::items(&recent, &names, &replies, events, stop.is_some());
        steps.extend(around.plot.filter(|_| !around.fork).map(|plot| steps::plot(&recent, plot)));
        let files = files::items(&self.events, &recent, &names);
        let parts = vec![
            ("The request", request::goal(events).into_iter().chain(request).collect()),
            ("Open tasks", tasks::items(events)),
            ("What the user said before", said::items(&turns, &shown, around.folder)),
            ("The last steps", steps),
            ("Files, newest first, with the definitions touched or read", files),
            ("The repository", repository::items(&around.checkouts, &self.events)),
            ("Conclusions, newest first", conclusions),
        ];
        let paths = self.path.chapters.iter().map(|(chapter, _)| &chapter.file.path);
        Layout::new(parts, paths.map(|path| format!("{}/{path}", around.folder)).collect())
    }

    fn since(&self, chapter: usize) -> &[(Place, Event)] {
        let earlier = self.events.iter().rposition(|(place, _)| place.chapter < chapter);
        &self.events[earlier.map_or(0, |last| last + 1)..]
    }
}
