//! Holds a log's steps until their turn ends, and then commits the chapters that are due.

use super::Reach;
use super::steps::StepReader;
use super::writer::ChapterWriter;
use crate::chapter::cut::{Sizes, mark_rewound};
use crate::conversation::{Kind, Step};
use crate::error::Result;
use crate::logs::Log;

/// A turn is held in memory until it ends. Past this size its full chapters are committed anyway.
const LARGEST_HELD_BYTES: usize = 24 << 20;

pub fn read_all(reader: &mut StepReader<'_>) -> Result<Vec<Step>> {
    std::iter::from_fn(|| reader.next().transpose()).collect()
}

/// Commits as much of the log as `reach` allows, and returns the rest.
pub fn write_chapters(
    log: &Log,
    sizes: Sizes,
    reach: Reach,
    reader: &mut StepReader<'_>,
    writer: &mut ChapterWriter<'_>,
) -> Result<Vec<Step>> {
    let (mut held, mut held_bytes) = (Vec::new(), 0);
    let mut write_full = |held: &mut Vec<Step>, reader: &mut StepReader<'_>| -> Result<()> {
        while let Some(count) = sizes.next_cut(held) {
            let position = writer.write(held.drain(..count).collect(), reader.unit(), None)?;
            reader.resume_point_at(position);
        }
        Ok(())
    };
    while let Some(step) = reader.next()? {
        held_bytes += step.entry.bytes();
        let may_cut = step.ends_turn.is_some() || held_bytes > LARGEST_HELD_BYTES;
        mark_rewound(&mut held, step.rewinds);
        held.push(step);
        if may_cut {
            write_full(&mut held, reader)?;
            held_bytes = 0;
        }
    }

    let last_record = held.iter().filter_map(|step| step.entry.time).max();
    let is_over = reach != Reach::FullChapters && log.is_still(last_record);
    let reach = if is_over { Reach::Everything } else { reach };
    let rest = held.split_off(within_reach(&held, reach));
    write_full(&mut held, reader)?;
    let is_full = held.iter().map(|step| step.tokens).sum::<usize>() >= sizes.target;
    if !held.iter().any(Step::is_worth_a_chapter) || reach == Reach::FullChapters && !is_full {
        held.extend(rest);
        return Ok(held);
    }
    if let (Some(last), false) = (held.last_mut(), rest.iter().any(Step::is_worth_a_chapter)) {
        // A title or a change of mode often follows the turn's end.
        last.facts = reader.facts().clone().into();
    }
    writer.write(held, reader.unit(), None)?;
    Ok(rest)
}

/// How many of the log's last steps `reach` takes.
pub fn within_reach(steps: &[Step], reach: Reach) -> usize {
    let after_last =
        |wanted: fn(&Step) -> bool| steps.iter().rposition(wanted).map_or(0, |at| at + 1);
    let finished = after_last(|step| step.ends_turn.is_some());
    let answered =
        after_last(|step| matches!(step.entry.kind, Kind::Result | Kind::Human | Kind::Report))
            .max(finished);
    let end = match reach {
        Reach::FullChapters | Reach::FinishedTurns => finished,
        Reach::OpenTurn if steps[answered..].iter().any(|step| step.entry.kind == Kind::Call) => {
            answered
        }
        Reach::OpenTurn | Reach::Everything => steps.len(),
    };
    if steps[end..].iter().any(|step| step.entry.kind.is_spoken()) { end } else { steps.len() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::import::testing::steps;

    #[test]
    fn each_reach_stops_where_it_says() {
        // The steps, and how many of them are in finished turns and within the open turn's reach.
        for (script, finished, open) in [
            ("", 0, 0),
            ("hcra", 4, 4),
            ("hai", 3, 3),
            ("hah", 2, 3),
            ("hahcrc", 2, 5),
            ("hahcrt", 2, 6),
            ("hcrtc", 0, 3),
        ] {
            let reaches =
                [Reach::FullChapters, Reach::FinishedTurns, Reach::OpenTurn, Reach::Everything];
            let taken = reaches.map(|reach| within_reach(&steps(script), reach));
            assert_eq!(taken, [finished, finished, open, script.len()], "{script}");
        }
    }
}
