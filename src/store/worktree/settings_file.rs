//! Keeps `config.toml` the same in every worktree, and safe from `git clean`.
//!
//! The real file is in the git dir, and each folder has a link to it. An editor that replaces the
//! link with a file has edited it too, so that file's text is taken over and the link is put back.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use same_file::is_same_file;
use serde::{Deserialize, Serialize};

use super::{OnRemark, Remark};
use crate::chapter::names::FOLDER;
use crate::error::{IoContext, Result};
use crate::store::git::Git;
use crate::store::project::Project;
use crate::store::{durable, format};
use crate::{Environment, input};

/// Every key, commented out.
pub const TEMPLATE: &str = include_str!("../../../.dsh-chapters.example/config.toml");

const NAME: &str = "config.toml";

pub struct SettingsFile {
    pub path: PathBuf,
    /// False if it came with the project's code.
    pub is_made_here: bool,
}

#[derive(Default, Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
struct State {
    /// The folders that were given a link.
    linked: BTreeSet<String>,
    /// What each folder held that has a plain copy: in format 1, or where links cannot be made.
    last_seen: BTreeMap<String, Option<String>>,
    /// Where format 1 kept the settings.
    #[serde(skip_serializing_if = "Option::is_none")]
    text: Option<String>,
}

/// The file that the user edits.
pub fn path(project: &Project) -> PathBuf {
    project.folder.join(NAME)
}

/// The project's files, of which the later override the earlier.
pub fn to_load(project: &Project, environment: &Environment) -> Vec<SettingsFile> {
    let (shown, real) = (path(project), real_path(project));
    if is_same_file(&shown, &real).unwrap_or(false) {
        return vec![SettingsFile { path: shown, is_made_here: !was_unpacked(&real) }];
    }
    let is_made_here = !shown.exists() || is_made_here(&project.folder, environment);
    // A plain copy says the same as the real file, whose lists would then count twice.
    let differs = fs::read(&shown).ok() != fs::read(&real).ok();
    let real = SettingsFile { is_made_here: !was_unpacked(&real), path: real };
    let real = (differs || !is_made_here).then_some(real);
    let mut files =
        Vec::from_iter([SettingsFile { path: shown, is_made_here }].into_iter().chain(real));
    // What was made here has the last word.
    if is_made_here {
        files.reverse();
    }
    files
}

/// Takes over the edits of every worktree, and gives this one its link.
pub(in crate::store) fn share(
    project: &Project,
    environment: &Environment,
    tell: &OnRemark,
) -> Result<()> {
    if !format::file(&project.store_dir).exists() || project.store_dir.starts_with(&project.folder)
    {
        return Ok(());
    }
    let (real, mut folders) = (real_path(project), project.folders());
    folders.retain(|folder| *folder == project.folder || folder.join(".git").exists());
    let is_linked = |folder: &PathBuf| is_same_file(folder.join(NAME), &real).unwrap_or(false);
    if folders.iter().all(is_linked) {
        return Ok(());
    }

    let state_file = real.with_file_name("settings.json");
    durable::create_folder(durable::parent(&real))?;
    let lock = durable::open_to_append(&real.with_file_name("settings-writer"));
    let _lock = lock.and_then(|lock| lock.lock().map(|()| lock)).or_cannot("lock", &real)?;
    // With no state, a file counts as an edit, so nothing is lost with it.
    let before = fs::read(&state_file).ok().and_then(|bytes| serde_json::from_slice(&bytes).ok());
    let before: State = before.unwrap_or_default();
    let (mut state, current) = (before.clone(), read(&real)?);
    let mut text = current.clone().or(state.text.take()).unwrap_or_else(|| TEMPLATE.to_owned());

    let (mut ours, mut is_cleaned) = (Vec::new(), false);
    // This worktree comes last, so that its edit wins.
    for folder in folders.iter().rev() {
        let (name, file) = (folder.to_string_lossy().into_owned(), folder.join(NAME));
        let (was_linked, seen) =
            (state.linked.remove(&name), state.last_seen.remove(&name).flatten());
        let found = match read(&file) {
            // Another worktree's unreadable file is reported when a command runs there.
            Err(_) if *folder != project.folder => continue,
            found => found?,
        };
        match found {
            Some(_) if is_linked(folder) => {}
            // A link of the user's own, or a file that is not ours to replace.
            Some(_) if file.is_symlink() || !is_made_here(folder, environment) => {
                // Format 1 took such a file for the user's.
                if current.is_none() && seen.is_some_and(|seen| seen == text) {
                    text = TEMPLATE.to_owned();
                }
                continue;
            }
            Some(found) if seen.as_ref() != Some(&found) => text = found,
            None if file.is_symlink() && current.is_none() => tell(Remark::Warning(format!(
                "{FOLDER}/{NAME} went with the earlier .git folder; make any settings in it again"
            ))),
            None if !folder.join(".git").exists() => is_cleaned = was_linked,
            None if (was_linked || seen.is_some()) && !file.is_symlink() && text != TEMPLATE => {
                keep_deleted(&real, &std::mem::replace(&mut text, TEMPLATE.to_owned()), tell)?;
            }
            _ => {}
        }
        ours.push((folder, name));
    }
    if current.as_ref() != Some(&text) {
        durable::replace_private(&real, &text)?;
    }
    for (folder, name) in ours {
        if is_linked(folder) || link(&real, folder).is_ok() {
            state.linked.insert(name);
        } else {
            durable::replace_private(&folder.join(NAME), &text)?;
            state.last_seen.insert(name, Some(text.clone()));
        }
    }
    if is_cleaned {
        tell(Remark::Warning(format!(
            "{FOLDER}/ was deleted, and is back. If you replaced its {NAME} just before, as \
             `sed -i` does, make that change again"
        )));
    }
    if state == before {
        return Ok(());
    }
    durable::replace_private(&state_file, serde_json::to_vec(&state).expect("plain text"))
}

/// A checkout can delete the file as well as the user can.
fn keep_deleted(real: &Path, text: &str, tell: &OnRemark) -> Result<()> {
    let kept = real.with_extension("deleted.toml");
    durable::replace_private(&kept, text)?;
    tell(Remark::Warning(format!(
        "{FOLDER}/{NAME} was deleted, so its settings no longer hold; they are kept in {}",
        kept.display()
    )));
    Ok(())
}

fn real_path(project: &Project) -> PathBuf {
    project.store_dir.join("local").join(NAME)
}

fn is_made_here(folder: &Path, environment: &Environment) -> bool {
    let (worktree, file) = (durable::parent(folder), folder.join(NAME));
    // The folder itself can be committed too, as a link or as a submodule.
    let git = Git::within(environment, worktree).args(["ls-files", "-z", "--"]);
    let is_in_a_repository = worktree.ancestors().any(|top| top.join(".git").exists());
    let listing = is_in_a_repository.then(|| git.args([format!(":(icase){FOLDER}")]).answer());
    let listing = listing.flatten().unwrap_or_default().to_lowercase();
    let is_tracked =
        listing.split('\0').any(|path| [FOLDER, &format!("{FOLDER}/{NAME}")].contains(&path));
    !is_tracked && !was_unpacked(&file) && !was_unpacked_on_macos(&file)
}

/// tar and unzip date a file from before it came to be, which no editor does.
fn was_unpacked(file: &Path) -> bool {
    let times = fs::metadata(file).and_then(|file| Ok((file.created()?, file.modified()?)));
    times.is_ok_and(|(created, modified)| created > modified + Duration::from_secs(2))
}

/// macOS moves a file's birth back with its date, so there the last change to its inode tells.
fn was_unpacked_on_macos(file: &Path) -> bool {
    #[cfg(unix)]
    let is_dated_back = |file: fs::Metadata| {
        use std::os::unix::fs::MetadataExt;
        file.ctime() > file.mtime() + 2
    };
    #[cfg(not(unix))]
    let is_dated_back = |_| false;
    cfg!(target_os = "macos") && fs::metadata(file).is_ok_and(is_dated_back)
}

/// Windows allows symbolic links only to some users.
fn link(real: &Path, folder: &Path) -> io::Result<()> {
    durable::replace_with(&folder.join(NAME), |link| {
        #[cfg(unix)]
        return std::os::unix::fs::symlink(crate::store::project::relative(folder, real), link);
        #[cfg(not(unix))]
        return fs::hard_link(real, link);
    })
}

fn read(path: &Path) -> Result<Option<String>> {
    path.exists().then(|| input::read_file(path)).transpose()
}
