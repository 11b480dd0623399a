//! The two things taken from the user's git configuration: who they are, and where hooks live.
//!
//! Starting git would take a hook a sixth longer, so plain files are read here. git is asked about
//! anything more, such as a conditional include.

use std::collections::HashMap;
use std::path::PathBuf;

use gix::config::file::{Metadata, init};
use gix::config::{File, Source};

use super::Store;
use super::git::Git;
use super::worktree::Remark;

const NAMELESS: &str = "git-chapters";
const KEYS: [&str; 3] = ["user.name", "user.email", "core.hookspath"];

pub(super) type Values = HashMap<String, String>;

pub fn knows_author(store: &Store) -> bool {
    !author(store).starts_with(&format!("{NAMELESS} <"))
}

/// `Name <email>`. An archive must not wait on a missing identity, so there is a default.
pub fn author(store: &Store) -> String {
    let field = |variable, key: &str, default: &str| {
        let value = store.environment.text(variable).or_else(|| value(store, key));
        let value = crate::text::one_line(&value.unwrap_or_default().replace(['<', '>'], ""));
        if value.is_empty() { default.to_owned() } else { value }
    };
    let name = field("GIT_AUTHOR_NAME", "user.name", NAMELESS);
    format!("{name} <{}>", field("GIT_AUTHOR_EMAIL", "user.email", "git-chapters@localhost"))
}

pub fn hooks_dir(store: &Store) -> PathBuf {
    let project = store.project();
    match value(store, "core.hookspath").map(|path| (path.strip_prefix("~/"), path)) {
        Some((Some(inside), _)) if let Some(home) = store.environment.home() => home.join(inside),
        Some((_, path)) => project.worktree.join(path),
        None => project.repository.as_deref().unwrap_or(store.git_dir()).join("hooks"),
    }
}

fn value<'a>(store: &'a Store, key: &str) -> Option<&'a str> {
    let values =
        store.git_config.get_or_init(|| read_plain_files(store).unwrap_or_else(|| ask_git(store)));
    values.get(key).map(String::as_str)
}

fn read_plain_files(store: &Store) -> Option<Values> {
    let environment = store.environment();
    let overrides = ["COUNT", "PARAMETERS", "SYSTEM", "GLOBAL"];
    if cfg!(windows)
        || overrides.iter().any(|name| environment.text(&format!("GIT_CONFIG_{name}")).is_some())
    {
        return None;
    }
    let paths = [
        environment.text("GIT_CONFIG_NOSYSTEM").is_none().then(|| "/etc/gitconfig".into()),
        environment.folder("XDG_CONFIG_HOME", ".config").map(|xdg| xdg.join("git/config")),
        environment.home().map(|home| home.join(".gitconfig")),
        Some(store.project.repository.as_deref().unwrap_or(store.git_dir()).join("config")),
    ];
    let paths = paths.into_iter().flatten().filter(|path| path.is_file());
    let files = paths.map(|path| Metadata::from(Source::User).at(path));
    let config =
        File::from_paths_metadata(files, init::Options::default()).ok()?.unwrap_or_default();
    let has =
        |section| config.sections_by_name(section).is_some_and(|mut all| all.next().is_some());
    let values =
        KEYS.iter().filter_map(|key| Some((key.to_string(), config.string(*key)?.to_string())));
    let is_plain = !has("include")
        && !has("includeIf")
        && config.string("extensions.worktreeConfig").is_none();
    is_plain.then(|| values.collect())
}

fn ask_git(store: &Store) -> Values {
    let git = Git::within(store.environment(), &store.project.worktree);
    let listing = git.args(["config", "--list", "-z"]).run("");
    if !listing.succeeded {
        let cause = listing.complaint;
        (store.on_remark)(Remark::Warning(format!(
            "git's user.name and core.hooksPath are not used: {cause}"
        )));
    }
    let entries = listing.text.split('\0').filter_map(|entry| entry.split_once('\n'));
    entries
        .filter(|(key, _)| KEYS.contains(key))
        .map(|(key, value)| (key.into(), value.into()))
        .collect()
}
