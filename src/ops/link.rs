//! Chooses the remote.

use std::path::Path;

use crate::context::Context;
use crate::error::{Error, Result};
use crate::logs::projects;
use crate::share::link::{self, RemoteStatus};
use crate::share::project::{self, OwnRemote, ProjectName};
use crate::share::remote::{Archives, Remote};
use crate::share::{Link, sync_lock};
use crate::store::address::Address;
use crate::text::{listed, one_line};

/// Links `target`, an address or the name of one of the project's remotes, in place of any other.
/// A remote that cannot be reached now is linked all the same, with a warning.
pub fn link(cx: &Context, target: &str, key: Option<&str>, interactive: bool) -> Result<()> {
    let store = &cx.store;
    if target.is_empty() || target.starts_with('-') || target.contains(char::is_control) {
        return Err(Error::usage(format!("{target:?} is not the address of a remote")));
    }
    let (remotes, worktree) = (project::remotes(store), &store.project().worktree);
    let (url, push_urls) = match remotes.iter().find(|remote| remote.name == target) {
        Some(OwnRemote { url, push_urls, .. }) => (
            lasting(cx, url, worktree),
            push_urls.iter().map(|it| lasting(cx, it, worktree)).collect(),
        ),
        None => (lasting(cx, target, cx.environment.directory()), Vec::new()),
    };
    let is_word = !target.contains(['/', '\\', '.', ':']) && url != target;
    if is_word && !remotes.iter().any(|remote| remote.name == target) && !Path::new(&url).exists() {
        return Err(Error::usage(format!("the project has no remote called {target}"))
            .with_hint("give a URL, a path, or a name that `git remote` lists"));
    }
    let address = |url: &str| Address::parse(&project::rewritten(store, url), worktree);
    let linked = address(&url);
    if remotes.iter().any(|own| address(&own.url).normalised() == linked.normalised()) {
        cx.observer.warn(
            "this is the project's own remote: whoever can read the code will be able to read the conversations",
        );
    }

    let mut names = ProjectName::candidates(store);
    let is_nameless = names.is_empty();
    names.extend(is_nameless.then(|| ProjectName::nameless(&linked)));
    if let Some(key) = key {
        names = vec![names.remove(0).with_key(key)?];
    } else if is_nameless {
        cx.observer.warn(
            "the project has no remote and no commit to be known by, so it shares one archive with \
             any other such project on this remote; --project keeps it apart",
        );
    }

    let _sync = sync_lock(cx)?;
    let mut archives =
        Remote::new(store, &url, "", interactive).archives().unwrap_or_else(|error| {
            cx.observer.warn(&format!("the remote cannot be reached now: {error}"));
            Archives::new()
        });
    // A damaged link is about to be replaced.
    let earlier = Link::of(store).ok().flatten().map(|link| link.project).filter(|earlier| {
        key.is_none() && (archives.contains_key(&earlier.key) || names.contains(earlier))
    });
    let held = names.iter().find(|name| archives.contains_key(&name.key));
    let project = earlier.unwrap_or_else(|| held.unwrap_or(&names[0]).clone());
    if !archives.is_empty() && !archives.contains_key(&project.key) {
        cx.observer.warn(&format!(
            "the remote has no archive of this project yet, only of {}; if one of those is this \
             project under another address, link again with --project KEY",
            one_line(&Vec::from_iter(archives.keys().cloned()).join(", "))
        ));
    }
    link::remember(store, &archives.remove(&project.key).unwrap_or_default())?;
    Link { url, push_urls, project }.save(store)?;
    // What is pulled is in no log on this machine.
    if let Err(cause) = projects::add(store) {
        cx.observer.warn(&format!("`--everywhere` will not find this project: {cause}"));
    }
    Ok(())
}

/// Unless a remote is linked, links the one among the project's own that holds its archive.
pub fn find(cx: &Context, interactive: bool) -> Result<()> {
    let store = &cx.store;
    if Link::of(store)?.is_some() {
        return Ok(());
    }
    let (ours, mut others, mut failure) = (ProjectName::candidates(store), Vec::new(), None);
    for OwnRemote { name, url, .. } in project::remotes(store) {
        let url = lasting(cx, &url, &store.project().worktree);
        match Remote::new(store, &url, "", interactive).archives() {
            Ok(archives) if ours.iter().any(|project| archives.contains_key(&project.key)) => {
                return link(cx, &name, None, interactive);
            }
            Ok(archives) => others.extend(archives.into_keys().map(|key| (name.clone(), key))),
            Err(error) => failure = failure.or(Some(error.about(one_line(&name)))),
        }
    }
    match (&others[..], failure) {
        (_, Some(failure)) => Err(failure.with_hint("try again, or run `git chapters link URL`")),
        ([], None) => {
            Err(Error::usage("no remote is linked, and none of the project's holds an archive")
                .with_hint("run `git chapters link URL`"))
        }
        // The project was renamed or forked since, or its key was chosen by hand.
        ([(name, key)], None) => link(cx, name, Some(key), interactive),
        _ => {
            let command = |(name, key): &(String, String)| {
                one_line(&format!("git chapters link {name} --project {key}"))
            };
            Err(Error::usage("the project's remotes hold several archives, and none has its key")
                .with_hint(format!("choose one:{}", listed(&others, 10, command))))
        }
    }
}

pub fn remote_status(cx: &Context) -> Result<RemoteStatus> {
    link::remote_status(&cx.store)?.ok_or_else(link::unlinked)
}

/// `url` as it holds in any directory. What git rewrites is left for git to rewrite each time.
fn lasting(cx: &Context, url: &str, base: &Path) -> String {
    match Address::parse(url, base) {
        Address::Local(path)
            if !url.contains("://") && project::rewritten(&cx.store, url) == url =>
        {
            path.to_string_lossy().into_owned()
        }
        _ => url.to_owned(),
    }
}
