//! What the commits say: chapters parse, citations lead somewhere, and sessions are covered once.

use std::collections::{HashMap, HashSet};

use super::{Damage, DamageKind};
use crate::chapter;
use crate::chapter::names::{FOLDER, display_path};
use crate::conversation::Content;
use crate::store::record::{ChapterRecord, Record, StoredFile};
use crate::store::repair::{History, ObjectScan};
use crate::store::{Commit, Id};

/// Objects that are missing are passed over, since they are named already.
pub fn check(objects: &ObjectScan, history: &History) -> Vec<Damage> {
    let commits: HashMap<Id, &Commit> =
        history.commits.iter().map(|commit| (commit.id, commit)).collect();
    let files = history.commits.iter().flat_map(|commit| commit.record.stored_files());
    let paths: HashSet<&str> = files.map(|file| file.path.as_str()).collect();
    let text =
        |file: &StoredFile| Some(String::from_utf8_lossy(&objects.read(file.blob)?).into_owned());
    let (mut damage, mut seen_pages) = (Vec::new(), HashSet::new());
    for commit in &history.commits {
        match &commit.record {
            Record::Chapter(chapter) => {
                damage.extend(coverage(commit, chapter, &commits));
                damage.extend(text(&chapter.file).iter().flat_map(|text| entries(chapter, text)));
            }
            Record::Notice(_) if history.missing.is_empty() => {
                let pages = commit.record.stored_files().into_iter();
                for page in pages.filter(|page| seen_pages.insert(page.blob)) {
                    let text = text(page).unwrap_or_default();
                    let dead = listed_paths(&text).filter(|path| !paths.contains(path));
                    damage.extend(dead.map(|path| dead_citation(page, path)));
                }
            }
            _ => {}
        }
    }
    damage
}

fn coverage(
    commit: &Commit,
    chapter: &ChapterRecord,
    commits: &HashMap<Id, &Commit>,
) -> Option<Damage> {
    let mut before = commit;
    let covered = loop {
        let parent = match before.parents.first() {
            Some(parent) => Some(*commits.get(parent)?),
            None => None,
        };
        match parent.filter(|parent| parent.record.session() == Some(&chapter.session)) {
            None => break chapter.origin.as_ref().map_or(0, |origin| origin.copied),
            Some(Commit { record: Record::Chapter(previous), .. }) => break previous.to,
            Some(join) => before = join,
        }
    };
    let (next, from) = (covered.saturating_add(1), chapter.from);
    let fault = if from > next { "a gap" } else { "an overlap" };
    let fault = format!("follows {fault}: it starts at entry {from}, and {next} is next");
    (from != next).then(|| about(&chapter.file, DamageKind::Coverage, &fault))
}

fn entries(record: &ChapterRecord, text: &str) -> Vec<Damage> {
    let file = &record.file;
    let entries = match chapter::parse(text) {
        Ok((chapter, _)) => chapter.entries,
        Err(cause) => {
            return vec![about(file, DamageKind::Malformed, &format!("is no chapter: {cause}"))];
        }
    };
    let cited =
        entries.iter().flat_map(|entry| &entry.parts).flat_map(|part| match &part.content {
            Content::Cited(citation) => &citation.paths[..],
            _ => &[],
        });
    let dead = cited.filter(|path| !record.artifacts.iter().any(|held| held.path == **path));
    let mut damage: Vec<_> = dead.map(|path| dead_citation(file, path)).collect();
    let spoken = entries.iter().filter(|entry| entry.kind.is_spoken()).count();
    let ChapterRecord { from, to, .. } = record;
    if !record.forgotten && from.checked_add(spoken) != to.checked_add(1) {
        let fault = format!("holds {spoken} entries, but stands for entries {from} to {to}");
        damage.push(about(file, DamageKind::Coverage, &fault));
    }
    damage
}

/// What the list in a notice or a volume links to. A handoff note, before it, may say anything.
fn listed_paths(page: &str) -> impl Iterator<Item = &str> {
    let list = page.rsplit_once("\n## Chapters\n").map_or(page, |(_, list)| list);
    let is_item = |line: &&str| line.split_once(' ').is_some_and(|(_, rest)| rest.starts_with('['));
    list.lines().filter(is_item).filter_map(|line| {
        let (at, _) = line.match_indices("](").find(|(at, _)| !line[..*at].ends_with('\\'))?;
        let (target, _) = line[at..].split_once(')')?;
        target.split_once(FOLDER)?.1.strip_prefix('/')
    })
}

fn dead_citation(file: &StoredFile, path: &str) -> Damage {
    let fault = format!("cites {}, which is not committed with it", display_path(path));
    about(file, DamageKind::DeadCitation, &fault)
}

fn about(file: &StoredFile, kind: DamageKind, fault: &str) -> Damage {
    Damage { kind, message: format!("{} {fault}", display_path(&file.path)) }
}
