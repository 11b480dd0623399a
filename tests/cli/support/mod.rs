//! A scratch project to run the program in, and small logs to give it.

pub mod fixtures;
pub mod logs;
pub mod remotes;
pub mod wait;

use std::ffi::OsStr;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

pub const PROGRAM: &str = env!("CARGO_BIN_EXE_git-chapters");

/// The folder of real logs, when the tests are given one.
pub fn corpus() -> PathBuf {
    let path = std::env::var_os("CHAPTERS_CORPUS").unwrap_or_default();
    Path::new(&path).canonicalize().expect("CHAPTERS_CORPUS names a folder")
}

/// For tests of the library that expect no warning.
pub struct NoWarnings;

impl git_chapters::Observer for NoWarnings {
    fn warn(&self, message: &str) {
        panic!("{message}");
    }
}

/// A machine of its own: a home, and a project beside it.
pub struct Sandbox {
    _scratch: TempDir,
    pub root: PathBuf,
    pub home: PathBuf,
    pub project: PathBuf,
}

#[derive(Debug)]
pub struct Run {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Sandbox {
    /// The project is an empty git repository.
    pub fn new() -> Self {
        let sandbox = Self::without_git();
        sandbox.git(&["init", "-q", "-b", "main"]);
        sandbox
    }

    pub fn without_git() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap();
        let (home, project) = (root.join("home"), root.join("project"));
        fs::create_dir(&project).unwrap();
        let sandbox = Self { _scratch: scratch, root, home, project };
        sandbox.write("../home/.gitconfig", "[user]\nname = Test User\nemail = user@example.com\n");
        sandbox
    }

    /// Any program, in the project, with nothing of the real environment but the way to git.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let real = std::env::var_os("PATH").unwrap_or_default();
        let git = std::env::split_paths(&real).find(|folder| folder.join("git").exists());
        let path = [
            Path::new(PROGRAM).parent().map(Path::to_owned),
            git,
            Some("/usr/bin".into()),
            Some("/bin".into()),
        ];
        let mut command = Command::new(program);
        command.current_dir(&self.project).env_clear().stdin(Stdio::null());
        command
            .env("HOME", &self.home)
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("PATH", std::env::join_paths(path.into_iter().flatten()).unwrap());
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Run {
        Run::of(self.command(PROGRAM).args(arguments), "")
    }

    pub fn run_with_input(&self, arguments: &[&str], input: &str) -> Run {
        Run::of(self.command(PROGRAM).args(arguments), input)
    }

    /// Standard output of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, arguments: &[&str]) -> String {
        self.run(arguments).exits(0).stdout
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        self.run(&[&["--json"], arguments].concat()).exits(0).json()
    }

    #[track_caller]
    pub fn git(&self, arguments: &[&str]) -> String {
        Run::of(self.command("git").args(arguments), "").exits(0).stdout
    }

    /// Plain git, in the store.
    #[track_caller]
    pub fn store_git(&self, arguments: &[&str]) -> String {
        self.git(&[&["-C", ".dsh-chapters"], arguments].concat())
    }

    #[track_caller]
    pub fn assert_fsck_is_clean(&self) {
        assert_eq!(self.store_git(&["fsck", "--strict", "--no-dangling"]), "");
    }

    /// Links an empty remote under the key `shared`, and returns its path.
    pub fn link_new_remote(&self) -> String {
        let remote = self.root.join("remote.git").to_str().unwrap().to_owned();
        self.git(&["init", "-q", "--bare", "--object-format=sha1", &remote]);
        self.ok(&["link", &remote, "--project", "shared"]);
        remote
    }

    /// Every ref in the store, with its value.
    pub fn refs(&self) -> String {
        self.store_git(&["for-each-ref"])
    }

    /// The content of every object in the store, reachable or not.
    pub fn objects(&self) -> String {
        self.store_git(&["cat-file", "--batch-all-objects", "--batch"])
    }

    /// Writes a file relative to the project, and returns the same path.
    pub fn write<'a>(&self, path: &'a str, content: impl AsRef<[u8]>) -> &'a str {
        let file = self.project.join(path);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        fs::write(file, content).unwrap();
        path
    }

    #[track_caller]
    pub fn read(&self, path: &str) -> String {
        fs::read_to_string(self.project.join(path)).unwrap()
    }

    pub fn configure(&self, settings: &str) {
        self.write(".dsh-chapters/config.toml", settings);
    }

    /// Archives the finished turns of `log`, saved as `name`, and returns the new chapters' paths.
    #[track_caller]
    pub fn archive(&self, name: &str, log: impl ToString) -> Vec<String> {
        chapter_paths(&self.json(&["archive", self.write(name, log.to_string())]))
    }
}

/// The paths of the new chapters in the JSON of `archive`.
pub fn chapter_paths(archived: &Value) -> Vec<String> {
    let chapters = archived["sessions"]
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|session| session["chapters"].as_array().unwrap());
    chapters.map(|chapter| chapter["path"].as_str().unwrap().to_owned()).collect()
}

/// Every string in a JSON value, in order.
pub fn strings(value: &Value) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(strings).collect(),
        Value::Object(fields) => fields.values().flat_map(strings).collect(),
        _ => Vec::new(),
    }
}

/// Each path into the archive that `text` mentions, in order, apart from the places of excerpts.
pub fn cited_paths(text: &str) -> Vec<&str> {
    let (before, rest) = text.split_once("## Where things stand").unwrap_or((text, ""));
    let after = rest.rsplit_once("## Chapters").unwrap_or_default().1;
    let words = [before, after]
        .into_iter()
        .flat_map(|text| text.split(|c: char| c.is_whitespace() || "()`:".contains(c)));
    words
        .filter(|word| {
            word.contains(".dsh-chapters/")
                && Path::new(word).extension().is_some_and(|extension| !extension.is_empty())
        })
        .collect()
}

impl Run {
    pub fn of(command: &mut Command, input: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        let output = std::thread::scope(|scope| {
            scope.spawn(move || stdin.write_all(input.as_bytes()));
            child.wait_with_output().unwrap()
        });
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        Self {
            code: output.status.code(),
            stdout: text(&output.stdout),
            stderr: text(&output.stderr),
        }
    }

    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "stdout:\n{}\nstderr:\n{}", self.stdout, self.stderr);
        self
    }

    /// Asserts that standard error holds `words`.
    #[track_caller]
    pub fn says(self, words: &str) -> Self {
        assert!(self.stderr.contains(words), "{words:?} is not in:\n{}", self.stderr);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|cause| panic!("{cause} in:\n{}", self.stdout))
    }
}
