//! Runs the user's own git, which brings their SSH keys and credential helpers.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use crate::Environment;
use crate::error::{Error, ErrorKind, Result};
use crate::secrets::Redactor;
use crate::text::{one_line, shorten};

/// The first with `pack-objects --stdin-packs`. Before 2.31, git also ignores `GIT_CONFIG_COUNT`.
const OLDEST: (u32, u32) = (2, 32);

/// One run of git.
pub struct Git {
    command: Command,
    /// How long git may stay silent before it is stopped.
    timeout: Option<Duration>,
}

pub struct Output {
    pub succeeded: bool,
    pub text: String,
    /// What git said on standard error, or else how it ended: one line, fit to be shown.
    pub complaint: String,
}

impl Git {
    pub fn at(environment: &Environment, git_dir: &Path) -> Self {
        let mut command = environment.command("git");
        command.arg("--git-dir").arg(git_dir);
        Self { command, timeout: None }
    }

    /// For the repository that git finds from `directory`, as it would for the user.
    pub fn within(environment: &Environment, directory: &Path) -> Self {
        Self { command: environment.within(directory).command("git"), timeout: None }
    }

    pub fn args<S: AsRef<str>>(mut self, arguments: impl IntoIterator<Item = S>) -> Self {
        for argument in arguments {
            self.command.arg(argument.as_ref());
        }
        self
    }

    pub fn path(mut self, path: &Path) -> Self {
        self.command.arg(path);
        self
    }

    /// Adds settings after any that the environment gives. Unlike `-c`, this keeps a header with a
    /// token in it out of the list of processes.
    pub fn configured(mut self, environment: &Environment, settings: &[(String, String)]) -> Self {
        let given = environment.text("GIT_CONFIG_COUNT").and_then(|count| count.parse().ok());
        for (number, (key, value)) in (given.unwrap_or(0_usize)..).zip(settings) {
            self.command
                .env(format!("GIT_CONFIG_KEY_{number}"), key)
                .env(format!("GIT_CONFIG_VALUE_{number}"), value)
                .env("GIT_CONFIG_COUNT", (number + 1).to_string());
        }
        self
    }

    /// Nobody can answer a prompt, so each one fails. A helper that asks all the same is stopped
    /// after `timeout`.
    pub fn non_interactive(mut self, timeout: Duration) -> Self {
        self.command.envs([
            ("GIT_TERMINAL_PROMPT", "0"),
            ("GCM_INTERACTIVE", "never"),
            // Unlike BatchMode, this leaves the user's own SSH command as it is.
            ("SSH_ASKPASS_REQUIRE", "force"),
            ("SSH_ASKPASS", "false"),
        ]);
        Self { timeout: Some(timeout), ..self }
    }

    /// What git printed, if it succeeded. For questions whose answer may be "none".
    pub fn answer(self) -> Option<String> {
        Some(self.run("")).filter(|output| output.succeeded).map(|output| output.text)
    }

    /// The settings whose keys match `pattern`, in the order in which git reads them.
    pub fn settings(self, pattern: &str) -> Vec<(String, String)> {
        let git = self.args(["config", "-z", "--get-regexp", pattern]);
        let listing = git.answer().unwrap_or_default();
        let entries = listing.split_terminator('\0');
        let entries = entries.map(|entry| entry.split_once('\n').unwrap_or((entry, "true")));
        entries.map(|(key, value)| (key.to_owned(), value.to_owned())).collect()
    }

    /// A git that cannot be started, or has to be stopped, has failed like any other.
    pub fn run(self, input: &str) -> Output {
        self.try_run(input).unwrap_or_else(|cause| {
            let complaint = match cause.kind() {
                io::ErrorKind::TimedOut => cause.to_string(),
                _ => format!("cannot run git: {cause}"),
            };
            Output { succeeded: false, text: String::new(), complaint }
        })
    }

    pub(super) fn try_run(mut self, input: &str) -> io::Result<Output> {
        self.command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = self.command.spawn()?;
        let streams = converse(&mut child, input.to_owned(), self.timeout);
        if streams.is_err() {
            child.kill().ok();
        }
        let status = child.wait()?;
        let [text, complaint] = streams?.map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
        let complaint = Some(presentable(&complaint)).filter(|said| !said.is_empty());
        let complaint = complaint.unwrap_or_else(|| format!("git ended with {status}"));
        Ok(Output { succeeded: status.success(), text, complaint })
    }

    /// What git printed, or a failure that names `step`.
    pub fn step(self, step: &str, input: &str) -> Result<String> {
        let Output { succeeded, text, complaint } = self.run(input);
        if succeeded { Ok(text) } else { Err(failed(step, complaint)) }
    }
}

/// A git that does not run at all is left to the step that needs it, which names the cause.
pub fn refuse_if_old(environment: &Environment) -> Result<()> {
    let said = Git::within(environment, environment.directory()).args(["--version"]).answer();
    let version = said.as_deref().and_then(|said| said.split_whitespace().nth(2));
    let mut numbers = version.unwrap_or_default().split('.').map_while(|part| part.parse().ok());
    let (Some(major), Some(minor)) = (numbers.next(), numbers.next()) else { return Ok(()) };
    if (major, minor) >= OLDEST {
        return Ok(());
    }
    let needed = format!("{}.{}", OLDEST.0, OLDEST.1);
    let message =
        format!("sharing, removals and gc need git {needed} or later, not {major}.{minor}");
    Err(Error::new(ErrorKind::Io, message)
        .with_hint("upgrade git; until then you can archive, search and continue"))
}

/// Runs `script` in the shell that git uses, which on Windows is one that came with it.
pub fn shell(environment: &Environment, script: &str) -> Command {
    let mut command = environment.command(gix::path::env::shell());
    command.args(["-c", script]);
    command
}

/// Whether the repository around `worktree` has `path` in its index.
pub fn is_tracked(environment: &Environment, worktree: &Path, path: &Path) -> bool {
    let git = Git::within(environment, worktree).args(["ls-files", "--error-unmatch", "--"]);
    path.strip_prefix(worktree).is_ok_and(|inside| git.path(inside).answer().is_some())
}

pub fn failed(step: &str, cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Remote, format!("the {step} step failed: {cause}")).with_hint(
        "local work is kept; check the connection and your access, then run `git chapters sync`",
    )
}

/// Feeds the child and collects both of its outputs. The threads are never joined: a helper that
/// git started can keep the pipes open for longer than git lives.
fn converse(
    child: &mut Child,
    input: String,
    timeout: Option<Duration>,
) -> io::Result<[Vec<u8>; 2]> {
    const POLL: Duration = Duration::from_millis(200);
    let piped = "all three streams are piped";
    let mut stdin = child.stdin.take().expect(piped);
    // If git stops reading, its exit status says why.
    thread::spawn(move || stdin.write_all(input.as_bytes()));
    let outputs: [Box<dyn Read + Send>; 2] =
        [Box::new(child.stdout.take().expect(piped)), Box::new(child.stderr.take().expect(piped))];
    let (sender, chunks) = mpsc::channel();
    for (stream, (mut output, sender)) in
        outputs.into_iter().zip([sender.clone(), sender]).enumerate()
    {
        thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(read @ 1..) = output.read(&mut buffer)
                && sender.send((stream, buffer[..read].to_vec())).is_ok()
            {}
        });
    }
    let (mut streams, mut silence, mut has_ended) =
        ([Vec::new(), Vec::new()], Duration::ZERO, false);
    loop {
        match chunks.recv_timeout(POLL) {
            Ok((stream, chunk)) => {
                streams[stream].extend(chunk);
                silence = Duration::ZERO;
            }
            Err(RecvTimeoutError::Timeout) if !has_ended => {
                has_ended = child.try_wait()?.is_some();
                silence += POLL;
                if timeout.is_some_and(|timeout| silence >= timeout) {
                    let message = format!("git gave no sign of life for {} s", silence.as_secs());
                    return Err(io::Error::new(io::ErrorKind::TimedOut, message));
                }
            }
            Err(_) => return Ok(streams),
        }
    }
}

/// A server writes some of this, and git repeats URLs as they were given.
fn presentable(complaint: &str) -> String {
    let is_progress = |line: &str| {
        line.ends_with(", done.")
            || line.contains("(delta ")
            || line.starts_with("Delta compression")
    };
    // Progress overwrites its line, and an error may be the last thing written there.
    let shown = complaint.lines().filter_map(|line| line.trim_end().rsplit('\r').next());
    let lines: Vec<_> = shown.filter(|line| !is_progress(line)).collect();
    let mut text = one_line(&without_credentials(&lines.join("\n")));
    Redactor::default().redact(&mut text);
    shorten(&text, 1000)
}

/// `text` with the credentials taken out of every URL in it, so that it can be shown.
pub fn without_credentials(text: &str) -> String {
    let mut parts = text.split("://");
    let mut shown = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let authority = part.split(|c: char| c == '/' || c.is_whitespace()).next().unwrap_or(part);
        // An SSH user is part of the address. Anything before `@` in HTTP may be a token.
        let is_ssh_user = shown.ends_with("ssh") && !authority.split('@').any(is_password_pair);
        let host = authority.rfind('@').filter(|_| !is_ssh_user).map_or(0, |at| at + 1);
        shown = shown + "://" + &part[host..];
    }
    shown
}

fn is_password_pair(part: &str) -> bool {
    part.split_once(':').is_some_and(|(_, after)| !after.bytes().all(|byte| byte.is_ascii_digit()))
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_silent_git_is_stopped() {
        let folder = tempfile::tempdir().unwrap();
        let environment =
            Environment::new(folder.path(), [("PATH", std::env::var_os("PATH").unwrap())]);
        let git = Git::at(&environment, folder.path()).args(["-c", "alias.ask=!sleep 3", "ask"]);
        let error = git.non_interactive(Duration::from_millis(1)).step("fetch", "").unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Remote);
        assert!(error.to_string().starts_with("the fetch step failed: git gave no sign"));
    }

    #[test]
    fn credentials_are_never_shown() {
        assert_eq!(
            without_credentials("at 'https://me:p@ss@h/a@b' or http://token@h, ssh://git@h:22/a"),
            "at 'https://h/a@b' or http://h, ssh://git@h:22/a"
        );
    }
}
