//! Finds where a log's new chapters go: on a line that it extends, beside one that it contradicts,
//! or under the parent that it came from.

use super::Log;
use super::feed::Feed;
use super::kin::Openings;
use super::matching::{Comparison, Likeness};
use super::seen::Seen;
use super::titles::Recent;
use crate::archive::Archive;
use crate::conversation::{Copied, Header, Kind, SessionKey};
use crate::error::Result;
use crate::store::record::{Origin, Parent};
use crate::store::{Commit, Id, Line};

pub struct Start<'a> {
    /// At the first step that the store lacks.
    pub feed: Feed<'a>,
    /// The log's checksums from before it was read.
    pub seen: Seen,
    pub place: Place,
}

#[derive(Default)]
pub struct Place {
    /// What the next chapter is committed on.
    pub base: Option<Commit>,
    /// The line to move. Without one, the next chapter starts a line.
    pub line: Option<(String, Id)>,
    /// The log ends within `line`, so its end says nothing about the session's.
    pub is_behind: bool,
    /// The log contradicts every line.
    pub diverges: bool,
    /// For a session's first chapter.
    pub origin: Option<Origin>,
    pub awaits: Option<Parent>,
    /// A subagent whose parent is stored, but not the chapter that started it.
    pub is_uncited: bool,
    /// Those that lead up to `base`, if a bookmark has them.
    pub recent_titles: Option<Recent>,
}

impl Archive {
    pub(super) fn start(&self, log: &Log, quick: bool, openings: &Openings) -> Result<Start<'_>> {
        let bookmark = self.bookmark(&log.header.key).filter(|bookmark| bookmark.is_of(log));
        let earlier = bookmark.as_ref().map(|bookmark| bookmark.seen);
        let (seen, has_only_grown) = Seen::of(&log.source.path, earlier, quick)?;
        if let Some(bookmark) = bookmark.filter(|_| has_only_grown)
            && let Some((name, tip)) = bookmark.line
            && self.store.resolve(&name)? == Some(tip)
            // A log that is one document may be rewritten anywhere, and gives no snapshot.
            && (bookmark.snapshot.is_some() || bookmark.seen.bytes() == seen.bytes())
        {
            let mut feed = Feed::open(self, log, bookmark.snapshot)?;
            feed.skip_to(bookmark.position)?;
            return Ok(Start {
                feed,
                seen,
                place: Place {
                    base: Some(self.store.commit(tip)?),
                    line: Some((name, tip)),
                    recent_titles: bookmark.recent_titles,
                    ..Place::default()
                },
            });
        }

        let Some((comparison, line, mut feed)) = self.closest_line(log)? else {
            let (feed, place) = self.first_place(log, openings)?;
            return Ok(Start { feed, seen, place });
        };
        let place = match comparison {
            Comparison { likeness: Likeness::Differs, matched: None } => {
                let place;
                (feed, place) = self.first_place(log, openings)?;
                Place { diverges: true, ..place }
            }
            Comparison { likeness: Likeness::Differs, matched: Some((base, position)) } => {
                feed = Feed::open(self, log, None)?;
                feed.skip_to(position)?;
                Place { base: Some(base), diverges: true, ..Place::default() }
            }
            Comparison { likeness, .. } => {
                let is_behind = likeness == Likeness::LogIsShorter;
                if is_behind {
                    feed.skip_to(usize::MAX)?;
                }
                Place {
                    line: Some((line.name, line.tip.id)),
                    base: Some(line.tip),
                    is_behind,
                    ..Place::default()
                }
            }
        };
        Ok(Start { feed, seen, place })
    }

    fn closest_line(&self, log: &Log) -> Result<Option<(Comparison, Line, Feed<'_>)>> {
        let mut compared = Vec::new();
        for line in self.store.lines_of(&log.header.key)? {
            let mut feed = Feed::open(self, log, None)?;
            compared.push((
                self.compare(&mut feed, &line.tip, log.header.copied == Copied::Marked)?,
                line,
                feed,
            ));
        }
        // The line that accounts for most of the log, so that nothing is stored a second time.
        Ok(compared.into_iter().max_by_key(|(comparison, ..)| {
            let steps = comparison.matched.as_ref().map_or(0, |(_, steps)| *steps);
            (comparison.likeness == Likeness::LogIsShorter, steps, comparison.likeness)
        }))
    }

    /// Where a session's first chapter hangs.
    fn first_place(&self, log: &Log, openings: &Openings) -> Result<(Feed<'_>, Place)> {
        let (mut feed, mut place) = self.place_among_kin(log, openings)?;
        self.skip_forgotten_copy(&log.header, &mut feed, &mut place)?;
        Ok((feed, place))
    }

    fn place_among_kin(&self, log: &Log, openings: &Openings) -> Result<(Feed<'_>, Place)> {
        let Header { key, parent, copied, subagent, .. } = &log.header;
        let candidates = match (parent, copied) {
            (Some(parent), _) => vec![parent.clone()],
            (None, Copied::Unmarked { opening }) => openings
                .sessions(self, opening)?
                .into_iter()
                .filter(|(other, began)| other != key && *began <= log.header.started)
                .map(|(other, _)| other)
                .collect(),
            (None, _) => Vec::new(),
        };
        let mut best: Option<(Feed<'_>, Place)> = None;
        for candidate in &candidates {
            for line in self.store.lines_of(candidate)? {
                let mut feed = Feed::open(self, log, None)?;
                let place = self.place_under(&line, log, &mut feed)?;
                let copied =
                    |place: &Place| place.origin.as_ref().map_or(0, |origin| origin.copied);
                let is_better = best.as_ref().is_none_or(|(_, best)| {
                    copied(&place) > copied(best) || best.is_uncited && !place.is_uncited
                });
                if is_better && (parent.is_some() || copied(&place) > 0) {
                    best = Some((feed, place));
                }
            }
        }
        if let Some(best) = best {
            return Ok(best);
        }

        let mut feed = Feed::open(self, log, None)?;
        feed.find(|step| {
            matches!(step.entry.kind, Kind::Assistant | Kind::Reasoning | Kind::Call)
        })?;
        let (parent, base) = match (parent, &feed.notice) {
            (Some(parent), _) => (Some(Parent::Session(parent.clone())), None),
            (None, Some(id)) => (Some(Parent::Notice(id.clone())), self.store.notice(id)?),
            (None, None) => (None, None),
        };
        let (awaits, is_uncited) =
            (parent.clone().filter(|_| base.is_none()), *subagent && base.is_none());
        Ok((
            feed,
            Place {
                base,
                awaits,
                is_uncited,
                origin: parent.map(|parent| Origin { parent, copied: 0, left_at: None }),
                ..Place::default()
            },
        ))
    }

    fn place_under(&self, parent: &Line, log: &Log, feed: &mut Feed<'_>) -> Result<Place> {
        let header = &log.header;
        let (left, copied) = match header.copied {
            Copied::No => (None, 0),
            _ => self
                .find_copy(feed, &parent.tip, header.copied == Copied::Marked)
                .map(|copy| (copy.left, copy.entries))?,
        };
        let (anchor, is_cited) = self.anchor(parent, &header.key, header.started)?;
        let (base, left_at) = match left {
            Some((chapter, number)) if !is_cited => (chapter, Some(number)),
            // A copy that ends before the parent's own chapters holds none of their entries.
            Some((chapter, number)) => (
                anchor,
                Some(if chapter.record.session() == Some(&parent.session) { number } else { 0 }),
            ),
            None => (anchor, None),
        };
        let origin = Origin { parent: Parent::Session(parent.session.clone()), copied, left_at };
        Ok(Place {
            base: Some(base),
            origin: Some(origin),
            is_uncited: header.subagent && !is_cited,
            ..Place::default()
        })
    }

    /// The chapter of `parent` that cites `child`, else the one during which it began; and which it is.
    pub(super) fn anchor(
        &self,
        parent: &Line,
        child: &SessionKey,
        started: Option<jiff::Timestamp>,
    ) -> Result<(Commit, bool)> {
        let (chapters, name) = (self.store.own_chapters(&parent.tip)?, child.name());
        let citing = chapters.iter().find(|commit| {
            commit.record.chapter().is_some_and(|chapter| chapter.subagents.contains(&name))
        });
        let during =
            chapters.iter().find(|commit| started.is_some_and(|started| commit.time > started));
        Ok((citing.or(during).unwrap_or(&parent.tip).clone(), citing.is_some()))
    }
}

impl Archive {
    /// The last commit that a log agrees with, unless it contradicts every line.
    pub(in crate::archive) fn line_matching(&self, log: &Log) -> Result<Option<Commit>> {
        let place = self.start(log, false, &Openings::default())?.place;
        Ok(place.base.filter(|_| !place.diverges))
    }
}
