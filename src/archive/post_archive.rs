//! Runs the project's `post-archive` hook.

use std::io::{self, Read, Seek, Write};
use std::path::Path;
use std::process::ExitStatus;

use super::Archive;
use super::import::Archived;

impl Archive {
    /// A failure is reported and undoes nothing.
    pub(super) fn run_post_archive(&self, archived: &Archived) {
        let chapters = archived.sessions.iter().flat_map(|session| &session.chapters);
        let input: String = chapters
            .map(|chapter| format!("{} {} {}\n", chapter.commit, chapter.blob, chapter.path))
            .collect();
        if input.is_empty() {
            return;
        }
        let hook = self.store.hooks_dir().join("post-archive");
        if !hook.is_file() {
            return;
        }
        match self.run(&hook, &input) {
            Ok((status, output)) if !status.success() => {
                self.observer.warn(format!("the post-archive hook failed ({status}); the chapters are archived\n{output}").trim_end());
            }
            Ok((_, output)) => output.lines().for_each(|line| self.observer.note(line)),
            Err(cause) => self.observer.warn(&format!(
                "cannot run the post-archive hook {}: {cause}; the chapters are archived",
                hook.display()
            )),
        }
    }

    /// Files stand in for pipes, so that a hook which reads nothing, or leaves work running in the
    /// background, cannot keep us waiting.
    fn run(&self, hook: &Path, input: &str) -> io::Result<(ExitStatus, String)> {
        let (mut stdin, mut output) = (
            tempfile::tempfile_in(self.store.git_dir())?,
            tempfile::tempfile_in(self.store.git_dir())?,
        );
        stdin.write_all(input.as_bytes())?;
        stdin.rewind()?;
        let mut command = self.environment.command(hook);
        command
            .current_dir(&self.store.project().worktree)
            .stdin(stdin)
            .stdout(output.try_clone()?)
            .stderr(output.try_clone()?);
        let (status, mut bytes) = (command.status()?, Vec::new());
        output.rewind()?;
        output.read_to_end(&mut bytes)?;
        Ok((status, String::from_utf8_lossy(&bytes).into_owned()))
    }
}
