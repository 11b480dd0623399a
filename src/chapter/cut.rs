//! Chooses where chapters end.

use super::label::starts_new_subject;
use crate::conversation::{Content, Entry, Kind, Part, Slot, Step};
use crate::tokens;

/// The tokens of a deferred text that the chapter still shows.
pub const HEAD_TOKENS: usize = 40;

/// A message stays in its chapter up to this size, however long; a forge shows no larger file.
const LARGEST_INLINE_BYTES: usize = 1 << 20;

#[derive(Debug, Clone, Copy)]
pub struct Sizes {
    /// The tokens to aim for in a chapter.
    pub target: usize,
    /// A result or argument above this many tokens goes to an artifact.
    pub defer_floor: usize,
}

impl Sizes {
    /// Whether this part of an entry belongs in an artifact.
    pub fn defers(self, kind: Kind, part: &Part) -> bool {
        match (&part.content, &part.slot, kind) {
            (Content::Bytes(bytes), ..) => !bytes.is_empty(),
            (Content::Text(text), ..) if text.is_empty() => false,
            (Content::Text(_), Slot::Original | Slot::Media(_), _)
            | (Content::Text(_), _, Kind::Raw) => true,
            (Content::Text(text), _, Kind::Call | Kind::Result) => {
                tokens::head(text, self.defer_floor).len() < text.len()
            }
            (Content::Text(text), ..) => text.len() > LARGEST_INLINE_BYTES,
            (Content::Cited(_) | Content::LeftOut(_), ..) => false,
        }
    }

    /// About how many tokens an entry will take in its chapter.
    pub fn weigh(self, entry: &Entry) -> usize {
        const HEADING: usize = 16;
        const CITATION: usize = 45;
        let weigh_part = |part: &Part| match part.as_text() {
            _ if entry.kind == Kind::Injected => 0,
            Some(text) if !self.defers(entry.kind, part) => 3 + tokens::estimate(text),
            _ => CITATION + HEAD_TOKENS,
        };
        // A chapter is held in memory with its artifacts, so huge ones must bring its end nearer.
        const BYTES_A_TOKEN: usize = 2048;
        HEADING + entry.bytes() / BYTES_A_TOKEN + entry.parts.iter().map(weigh_part).sum::<usize>()
    }

    /// How many of `steps` make the next chapter, or `None` if it still has room for them all.
    pub fn next_cut(self, steps: &[Step]) -> Option<usize> {
        let (mut total, mut has_plan, mut has_spoken) = (0, false, false);
        let mut gaps = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            total += step.tokens;
            has_spoken |= step.entry.kind.is_spoken();
            has_plan |= step.plan.is_some();
            // A lone entry of any size is a chapter, so the first gap is always a candidate.
            if total > self.target + self.target / 4 && !gaps.is_empty() {
                return self.best(&gaps);
            }
            let Some(gap) = Gap::after(steps, at, total).filter(|_| has_spoken) else { continue };
            if has_plan && gap.seam != Seam::WithinExchange {
                return Some(gap.steps);
            }
            gaps.push(gap);
        }
        None
    }

    fn best(self, gaps: &[Gap]) -> Option<usize> {
        // A turn end wins unless the chapter would be tiny, which means that the next turn is
        // longer than a chapter and must be split in any case.
        let rank = |gap: &&Gap| {
            let seam = if gap.tokens < self.target / 4 { Seam::WithinExchange } else { gap.seam };
            let allowance = if seam == Seam::NewSubject { self.target / 3 } else { 0 };
            (seam.max(Seam::TurnEnd), gap.tokens.abs_diff(self.target) + self.target - allowance)
        };
        gaps.iter().min_by_key(rank).map(|gap| gap.steps)
    }
}

/// A place where a chapter could end.
struct Gap {
    steps: usize,
    tokens: usize,
    seam: Seam,
}

/// From the best place to cut to the worst.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Seam {
    NewSubject,
    TurnEnd,
    BetweenMessages,
    /// Between a reply's parts, or between a call and its result.
    WithinExchange,
}

impl Gap {
    fn after(steps: &[Step], at: usize, tokens: usize) -> Option<Self> {
        let spoken = |step: &&Step| step.entry.kind.is_spoken();
        let seam = if steps[at].ends_turn.is_some() {
            let next = steps[at + 1..].iter().find(spoken);
            let is_new = next.is_some_and(|next| starts_new_subject(&next.entry));
            if is_new { Seam::NewSubject } else { Seam::TurnEnd }
        } else {
            // What is not spoken, such as the citation of a subagent, stays with what came before.
            let next = &steps.get(at + 1).filter(spoken)?.entry;
            match (steps[..=at].iter().rfind(spoken)?.entry.kind, next.kind) {
                (_, Kind::Human) if next.call.is_some() => Seam::WithinExchange,
                (Kind::Assistant | Kind::Call, Kind::Call) => Seam::WithinExchange,
                (Kind::Reasoning, _) | (_, Kind::Result) => Seam::WithinExchange,
                _ => Seam::BetweenMessages,
            }
        };
        Some(Self { steps: at + 1, tokens, seam })
    }
}

/// Marks the abandoned turns that are not committed yet. The remark that follows covers the others.
pub fn mark_rewound(held: &mut [Step], mut turns: usize) {
    let mut in_turn = false;
    for step in held.iter_mut().rev().filter(|step| !step.entry.rewound) {
        if in_turn && step.ends_turn.is_some() {
            (turns, in_turn) = (turns - 1, false);
        }
        if turns == 0 {
            return;
        }
        in_turn |= step.entry.is_request();
        step.entry.rewound = step.entry.kind.is_spoken();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::conversation::Outcome;

    const SIZES: Sizes = Sizes { target: 100, defer_floor: 200 };

    /// One letter a step of 20 tokens: `h`uman, `c`all, `p`lan, `r`esult, and `a`nswer, which ends a turn.
    fn cut(script: &str) -> Option<usize> {
        let step = |letter| {
            let kind = match letter {
                'h' => Kind::Human,
                'c' | 'p' => Kind::Call,
                'r' => Kind::Result,
                _ => Kind::Assistant,
            };
            let mut step = Step::new(Entry::of_text(kind, "ok"));
            step.tokens = 20;
            step.plan = (letter == 'p').then(String::new);
            step.ends_turn = (letter == 'a').then_some(Outcome::Completed);
            step
        };
        SIZES.next_cut(&script.chars().map(step).collect::<Vec<_>>())
    }

    #[test]
    fn a_chapter_with_room_is_not_cut() {
        assert_eq!(cut("hahcra"), None);
    }

    #[test]
    fn a_turn_that_fits_a_chapter_is_never_split() {
        assert_eq!(cut("hahcrca"), Some(2));
    }

    #[test]
    fn a_long_turn_is_split_after_a_result() {
        assert_eq!(cut("hcrcrcrcra"), Some(5));
    }

    #[test]
    fn a_plan_and_its_answer_close_the_chapter() {
        assert_eq!(cut("hprcra"), Some(3));
    }
}
