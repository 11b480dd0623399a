//! Clears away what interrupted runs left, unless it may be all that is left of a conversation.

use std::cell::OnceCell;
use std::collections::{BTreeMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};

use crate::chapter::{self, FrontMatter};
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{IoContext, Result};
use crate::logs::find;
use crate::removal::Removals;
use crate::store::{Journal, Lock, SessionBranch, Store, durable, packs, remove_empty_folders};
use crate::text::counted;
use crate::vault;

/// How many files went, and how many had to stay.
pub struct Leftovers {
    pub removed: usize,
    pub kept: usize,
}

/// The copies in one family's folder that a writer noted, never committed, and nobody has edited.
/// They stay or go together, since chapters cite the others.
#[derive(Default)]
struct Uncommitted {
    files: Vec<(String, PathBuf)>,
    chapters: Vec<FrontMatter>,
}

/// The caller has its turn to share, and knows that the store is not damaged.
pub fn remove_leftovers(cx: &Context, lock: &Lock) -> Result<Leftovers> {
    let held: HashSet<_> = cx.store.stored_files()?.into_iter().map(|file| file.path).collect();
    let mut leftovers =
        Leftovers { removed: packs::remove_temporary_files(&cx.store, lock)?, kept: 0 };
    let (journal, sessions) = (Journal::read(cx.store.git_dir())?, OnceCell::new());
    for folder in cx.store.project().folders() {
        for (root, copies) in uncommitted_in(&cx.store, &folder, &held, &journal)? {
            let sessions = sessions.get_or_init(|| sessions_accounted_for(cx));
            let (sessions, family) = (sessions.as_ref().map_err(Clone::clone)?, folder.join(&root));
            if !sessions.cover(&root, &copies) {
                leftovers.kept += copies.files.len();
                cx.observer.warn(&format!(
                    "kept {} that an interrupted run left in {}: no log was found, so this \
                     may be all that is left of that text. It is outside the archive, where no \
                     removal reaches; archive its log or pull again, or move it away \
                     (`git chapters verify` lists it)",
                    counted(copies.files.len(), "file"),
                    family.display()
                ));
                continue;
            }
            for (path, file) in &copies.files {
                vault::write(&cx.store, path, &[])?;
                durable::remove(file)?;
            }
            leftovers.removed += copies.files.len();
            remove_empty_folders(&family);
            fs::remove_dir(family).ok();
        }
    }
    Ok(leftovers)
}

/// By family.
fn uncommitted_in(
    store: &Store,
    folder: &Path,
    held: &HashSet<String>,
    journal: &Journal,
) -> Result<BTreeMap<String, Uncommitted>> {
    let mut families = BTreeMap::<_, Uncommitted>::new();
    let copies = store.copies_in(folder)?.into_iter();
    for (path, file) in copies.filter(|(path, _)| !held.contains(path)) {
        let content = fs::read(&file).or_cannot("read", &file)?;
        if journal.has_copy(&path, &content) {
            let root = path.split('/').next().unwrap_or_default().to_owned();
            let text = str::from_utf8(&content).ok().filter(|_| path.contains("/chapters/"));
            let family = families.entry(root).or_default();
            family.chapters.extend(text.and_then(|text| Some(chapter::parse(text).ok()?.0.front)));
            family.files.push((path, file));
        }
    }
    Ok(families)
}

fn sessions_accounted_for(cx: &Context) -> Result<AccountedFor> {
    let mut whole = Vec::from_iter(Removals::of(&cx.store)?.sessions().cloned());
    whole.extend(find::in_project(&cx.store)?.logs.into_iter().map(|log| log.header.key));
    Ok(AccountedFor { whole, branches: cx.store.branches()? })
}

struct AccountedFor {
    /// The sessions that have a log on this machine, or were forgotten.
    whole: Vec<SessionKey>,
    branches: Vec<SessionBranch>,
}

impl AccountedFor {
    fn cover(&self, root: &str, copies: &Uncommitted) -> bool {
        if !copies.chapters.is_empty() {
            return copies.chapters.iter().all(|chapter| self.cover_chapter(chapter));
        }
        // An artifact says nothing of its session, so the one that named the folder stands for it.
        let has_artifact = copies.files.iter().any(|(path, _)| path.contains("/artifacts/"));
        let digits = root.rsplit_once('-').filter(|_| has_artifact);
        digits
            .is_none_or(|(_, digits)| self.whole.iter().any(|key| key.digest().starts_with(digits)))
    }

    /// A later run may have archived the same turns under another cut.
    fn cover_chapter(&self, chapter: &FrontMatter) -> bool {
        let is_its = |key: &SessionKey| key.host == chapter.host && key.name() == chapter.session;
        let is_past = |branch: &SessionBranch| {
            chapter.ended.is_some_and(|ended| ended.as_second() <= branch.tip.time.as_second())
        };
        self.whole.iter().any(is_its)
            || self.branches.iter().any(|branch| is_its(&branch.session) && is_past(branch))
    }
}
