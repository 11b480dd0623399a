//! What a pulled commit and its ref must be like. A remote is not trusted.

use crate::chapter::{self, names};
use crate::error::{Error, Result};
use crate::removal::{Removals, tombstone_id};
use crate::store::record::{Record, StoredFile};
use crate::store::{Commit, Store, refs};

/// Far above any real count, and low enough that no sum of such counts overflows.
const LARGEST_COUNT: u64 = 1 << 40;

/// What a file is to its commit, which decides where it may lie and what it may be called.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Chapter,
    PlanDocument,
    Artifact,
    Notice,
    Volume,
    Rule,
}

/// Whether a ref called `name` may point at a commit with this record.
pub fn reference(name: &str, record: &Record) -> Result<()> {
    let fits = match record {
        Record::Chapter(_) | Record::Join(_) => record
            .session()
            .and_then(|session| name.strip_prefix(&refs::session(session)))
            .is_some_and(is_hex),
        Record::Notice(notice) => name == refs::notice(&notice.id),
        Record::Rule(rule) => name.strip_prefix(refs::RULES) == Some(&rule.id),
        Record::Tombstone(tombstone) => name.strip_prefix(refs::FORGOTTEN) == Some(&tombstone.id),
    };
    require(fits, || "its name does not fit the commit that it points at".to_owned())
}

pub fn commit(
    source: &Store,
    commit: &Commit,
    parents: &[Commit],
    removals: &Removals,
) -> Result<()> {
    let (id, record) = (commit.id, &commit.record);
    let root = record.position().map(|(root, _)| root);
    let roots: Option<Vec<&str>> =
        parents.iter().map(|parent| Some(parent.record.position()?.0)).collect();
    let is_in_place = match (record, roots.as_deref()) {
        (Record::Chapter(_) | Record::Rule(_), Some([])) => true,
        (Record::Tombstone(tombstone), Some([])) => tombstone.id == tombstone_id(tombstone),
        (Record::Chapter(_) | Record::Notice(_), Some([parent])) => root == Some(parent),
        (Record::Join(join), Some([own, anchor])) => {
            parents[0].record.session() == Some(&join.session)
                && [*own, *anchor].contains(&&*join.root)
        }
        _ => false,
    };
    require(is_in_place && root.is_none_or(is_family), || {
        format!("commit {id} does not fit its place in the history")
    })?;
    let fields = serde_json::to_value(record).unwrap_or_default();
    let has_range = record
        .chapter()
        .is_none_or(|chapter| (1..=chapter.to.saturating_add(1)).contains(&chapter.from));
    require(has_range && has_sane_counts(&fields), || {
        format!("commit {id} has impossible counts")
    })?;

    for (role, file) in roles(record) {
        let path = &file.path;
        let digits = name_digits(role, path, root).filter(|_| source.copy_path(path).is_ok());
        let Some(digits) = digits else {
            return Err(Error::input(format!("commit {id} puts a file at {path:?}")));
        };
        source.check_size(file.blob)?;
        let content = source.blob(file.blob)?;
        // A path keeps its name through a removal.
        let is_named_after = |content: &[u8]| {
            names::sha256(content).starts_with(digits) || removals.may_have_changed(path, content)
        };
        let is_true_to_name = match (role, record) {
            (Role::Notice, Record::Notice(notice)) => digits == notice.id,
            (Role::Rule, Record::Rule(rule)) => {
                let text = content.strip_suffix(b"\n").unwrap_or(&content);
                digits == rule.id && is_named_after(text)
            }
            _ => is_named_after(&content),
        };
        let is_readable = match (role, str::from_utf8(&content)) {
            (Role::Artifact, _) => true,
            (Role::Chapter, Ok(text)) => chapter::parse(text).is_ok(),
            (_, text) => text.is_ok(),
        };
        require(is_true_to_name && is_readable, || format!("{path} is not what its name says"))?;
    }
    let claims_removal = record.chapter().filter(|chapter| chapter.forgotten);
    require(claims_removal.is_none_or(|chapter| removals.replaces(&chapter.file.path)), || {
        format!("commit {id} stands for a forgotten chapter, but no tombstone names it")
    })
}

fn roles(record: &Record) -> Vec<(Role, &StoredFile)> {
    match record {
        Record::Chapter(chapter) => {
            // The placeholder of a forgotten plan is both its text and its document.
            let text_role = if chapter.forgotten { Role::PlanDocument } else { Role::Artifact };
            let plans = chapter.proposals().flat_map(|(_, text, document)| {
                [(text_role, text), (Role::PlanDocument, document)]
            });
            let artifacts = chapter.artifacts.iter().map(|file| (Role::Artifact, file));
            [(Role::Chapter, &chapter.file)].into_iter().chain(artifacts).chain(plans).collect()
        }
        Record::Notice(notice) => {
            let volumes = notice.volumes.iter().map(|file| (Role::Volume, file));
            [(Role::Notice, &notice.file)].into_iter().chain(volumes).collect()
        }
        Record::Rule(rule) => vec![(Role::Rule, &rule.file)],
        Record::Join(_) | Record::Tombstone(_) => Vec::new(),
    }
}

/// The digits that end the file's name, if `path` is one that the archive could have chosen. Since
/// every name ends in digits, none can be one that a host reads unasked, such as `AGENTS.md`.
fn name_digits<'a>(role: Role, path: &'a str, root: Option<&str>) -> Option<&'a str> {
    let inside = match root {
        Some(root) => path.strip_prefix(root)?.strip_prefix('/')?,
        None => path,
    };
    let (folder, name) = inside.rsplit_once('/')?;
    let (stem, extension) = name.split_once('.')?;
    let digits = stem.rsplit('-').next()?;
    let (folder, subfolder) = folder.split_once('/').map_or((folder, None), |(a, b)| (a, Some(b)));
    let fits = match (role, folder, subfolder) {
        (Role::Artifact, "artifacts", subfolder) => {
            let is_in_place = subfolder.is_none() || stem.get(..2) == subfolder;
            digits == stem && stem.len() >= names::ARTIFACT_DIGITS && is_in_place
        }
        (Role::Chapter, "chapters", Some(subfolder)) => is_hex(subfolder) && extension == "md",
        (Role::Chapter | Role::PlanDocument, "chapters", None)
        | (Role::Volume, "volumes", None)
        | (Role::Notice, "notices", None)
        | (Role::Rule, "rules", None) => extension == "md",
        _ => false,
    };
    (fits && digits.len() >= 6 && is_hex(digits) && name.len() <= 100).then_some(digits)
}

fn is_family(root: &str) -> bool {
    root.rsplit_once('-').is_some_and(|(date, digits)| {
        let is_date = date.len() == 10 && date.split('-').all(is_hex);
        (is_date || date == "undated") && digits.len() == 8 && is_hex(digits)
    })
}

fn is_hex(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

fn has_sane_counts(value: &serde_json::Value) -> bool {
    match value {
        serde_json::Value::Array(items) => items.iter().all(has_sane_counts),
        serde_json::Value::Object(fields) => fields.values().all(has_sane_counts),
        other => other.as_u64().is_none_or(|count| count <= LARGEST_COUNT),
    }
}

fn require(holds: bool, otherwise: impl FnOnce() -> String) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::input(otherwise())) }
}
