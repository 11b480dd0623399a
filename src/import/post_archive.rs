//! Runs the project's `post-archive` hook.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::ExitStatus;

use super::report::Archived;
use crate::context::Context;
use crate::store::git::{self, Git};
use crate::store::git_config;

/// A failure is reported and undoes nothing.
pub fn run_post_archive(cx: &Context, archived: &Archived) {
    let chapters = archived.sessions.iter().flat_map(|session| &session.chapters);
    let input: String = chapters
        .map(|chapter| format!("{} {} {}\n", chapter.commit, chapter.blob, chapter.path))
        .collect();
    if input.is_empty() {
        return;
    }
    let hook = git_config::hooks_dir(&cx.store).join("post-archive");
    if !hook.is_file() {
        return;
    }
    // Whoever owns a repository chooses its hooks, so git's word on that owner is final.
    let project = cx.store.project();
    let top = if project.repository.is_some() { &project.worktree } else { &project.folder };
    let asked = Git::within(&cx.environment, top).args(["rev-parse", "--git-dir"]).run("");
    if !asked.succeeded {
        let cause = asked.complaint;
        return cx.observer.warn(&format!("the post-archive hook was not run: {cause}"));
    }
    match run_hook(cx, &hook, &input) {
        Ok((status, output)) if !status.success() => {
            cx.observer.warn(
                format!(
                    "the post-archive hook failed ({status}); the chapters are archived\n{output}"
                )
                .trim_end(),
            );
        }
        Ok((_, output)) => output.lines().for_each(|line| cx.observer.note(line)),
        Err(cause) => cx.observer.warn(&format!(
            "cannot run the post-archive hook {}: {cause}; the chapters are archived",
            hook.display()
        )),
    }
}

/// Files stand in for pipes, so that a hook which reads nothing, or leaves work running in the
/// background, cannot keep us waiting.
fn run_hook(cx: &Context, hook: &Path, input: &str) -> io::Result<(ExitStatus, String)> {
    let (mut stdin, mut output) =
        (tempfile::tempfile_in(cx.store.git_dir())?, tempfile::tempfile_in(cx.store.git_dir())?);
    stdin.write_all(input.as_bytes())?;
    stdin.rewind()?;
    // Windows does not read a script's `#!` line.
    let mut command = git::shell(&cx.environment, r#"exec "$0""#);
    command
        .arg(hook)
        .current_dir(&cx.store.project().worktree)
        .stdin(stdin)
        .stdout(output.try_clone()?)
        .stderr(output.try_clone()?);
    let (status, mut bytes) = (command.status()?, Vec::new());
    output.rewind()?;
    output.read_to_end(&mut bytes)?;
    Ok((status, String::from_utf8_lossy(&bytes).into_owned()))
}
