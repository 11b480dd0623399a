//! Lines in the project's ignore files, for the tools that read none inside the folder of copies.
//!
//! A file that is there gains a line. One that has to be made is kept out of `git status`, through
//! `info/exclude`, for as long as it holds nothing else.

use std::collections::HashMap;
use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use gix::bstr::ByteSlice;

use super::{OnRemark, Remark, manifests};
use crate::Environment;
use crate::chapter::names::FOLDER;
use crate::error::{IoContext, Result};
use crate::store::project::{Project, common_dir, relative};
use crate::store::{durable, git};

const COMMENT: &str = "# Keeps the conversations that git-chapters archives out of builds.";

/// Where files that override `.dockerignore` are looked for. A walk would slow every command.
const DOCKER_FOLDERS: [&str; 3] = ["", "docker", ".devcontainer"];

#[derive(Clone, Copy)]
enum Syntax {
    Git,
    /// Anchored at the top, and blind to `.git`, so the store needs a line as well.
    Docker,
    Mercurial,
    /// setuptools' `MANIFEST.in`.
    Manifest,
}

/// One outcome for each file, so that one that cannot be written does not stop the others.
pub fn update(project: &Project, environment: &Environment, tell: &OnRemark) -> Vec<Result<()>> {
    // The build context of a repository around the project holds a submodule, or a worktree.
    let around = project.worktree.ancestors().skip(1).find(|top| {
        let holds_store = project.store_dir.starts_with(top.join(".git"));
        (holds_store || project.repository.is_none()) && common_dir(top).is_some()
    });
    let around = around.filter(|top| environment.home().is_none_or(|home| home != *top));
    let tops = [(&*project.worktree, project.repository.clone())];
    let (mut outcomes, mut changes) = (Vec::new(), Vec::new());
    for (path, repository) in tops.into_iter().chain(around.map(|top| (top, common_dir(top)))) {
        let exclude = repository.map(|repository| repository.join("info/exclude"));
        let texts = HashMap::new();
        let mut top = Top { path, exclude, project, environment, texts, changes: &mut changes };
        outcomes.push(top.exclude_folder());
        outcomes.extend(top.files().into_iter().map(|(name, syntax)| top.update(&name, syntax)));
        for name in ["package.json", "Cargo.toml", "pyproject.toml"] {
            outcomes.push(manifests::update(path, name).map(|change| changes.extend(change)));
        }
    }
    if !changes.is_empty() {
        let changes = changes.join("; ");
        tell(Remark::Changed(format!(
            "To keep conversations out of commits and builds: {changes}."
        )));
    }
    outcomes
}

/// A folder that tools are run from.
struct Top<'a> {
    path: &'a Path,
    exclude: Option<PathBuf>,
    project: &'a Project,
    environment: &'a Environment,
    /// The files that were read, and not written since.
    texts: HashMap<PathBuf, String>,
    changes: &'a mut Vec<String>,
}

impl Top<'_> {
    /// The files that must name the folder.
    fn files(&self) -> Vec<(String, Syntax)> {
        let has = |name: &str| self.path.join(name).is_file();
        let text = |name: &str| read(&self.path.join(name));
        let package = text("package.json");
        // hatch reads no `.gitignore` but the top one, which is the team's. It also reads this.
        let may_use_hatch = has("pyproject.toml") || package.is_empty();
        // With `--config`, prettier passes over the settings in the folder.
        let names_config = |line: &str| line.contains("prettier ") && line.contains("--config");
        let lints_hidden = |line: &str| line.contains("markdownlint ") && line.contains(" --dot");
        let is_open = self.exclude.is_some() && !Syntax::Git.covers(&text(".gitignore"), FOLDER);
        let wanted = [
            // Even with no Dockerfile: one can be written and built between two commands.
            (".dockerignore", Syntax::Docker, true),
            (".containerignore", Syntax::Docker, has(".containerignore")),
            // There is no `info/exclude` yet for the `git add` that follows `git init`.
            (".gitignore", Syntax::Git, self.exclude.is_none()),
            (".hgignore", Syntax::Mercurial, has(".hgignore") || may_use_hatch && is_open),
            (".prettierignore", Syntax::Git, is_open && package.lines().any(names_config)),
            (
                ".vscodeignore",
                Syntax::Git,
                has(".vscodeignore") || package.contains("\"@types/vscode\""),
            ),
            (
                ".markdownlintignore",
                Syntax::Git,
                has(".markdownlintignore") || package.lines().any(lints_hidden),
            ),
            ("MANIFEST.in", Syntax::Manifest, text("MANIFEST.in").lines().any(reaches_everywhere)),
        ];
        let wanted = wanted.into_iter().filter(|(.., is_wanted)| *is_wanted);
        let listings = DOCKER_FOLDERS.iter().flat_map(|name| fs::read_dir(self.path.join(name)));
        let per_dockerfile = listings.flatten().flatten().filter(|entry| {
            let name = entry.file_name();
            name != ".dockerignore" && name.as_encoded_bytes().ends_with(b".dockerignore")
        });
        wanted
            .map(|(name, syntax, _)| (name.to_owned(), syntax))
            .chain(per_dockerfile.map(|file| (relative(self.path, &file.path()), Syntax::Docker)))
            .collect()
    }

    fn text(&mut self, path: &Path) -> &str {
        self.texts.entry(path.to_owned()).or_insert_with(|| read(path))
    }

    fn exclude_folder(&mut self) -> Result<()> {
        let Some(exclude) = self.exclude.clone() else { return Ok(()) };
        self.append(&exclude, |text| Syntax::Git.lines(text, &[FOLDER.to_owned()]))
    }

    fn update(&mut self, name: &str, syntax: Syntax) -> Result<()> {
        let (path, store) = (self.path.join(name), &self.project.store_dir);
        let mut private = vec![FOLDER.to_owned()];
        if matches!(syntax, Syntax::Docker | Syntax::Manifest)
            && store.starts_with(self.path.join(".git"))
        {
            private.push(relative(self.path, store).replace(['[', '*', '\\'], "?"));
        }
        // A link that came with the project's code could lead to any file of the user's.
        if path.is_symlink()
            && !dunce::canonicalize(&path).is_ok_and(|real| real.starts_with(self.path))
        {
            let lines = syntax.lines(&read(&path), &private);
            let cause = format!("it is a link out of the project; add `{}`", lines.join("` and `"));
            let refusal = if lines.is_empty() { Ok(()) } else { Err(io::Error::other(cause)) };
            return refusal.or_cannot("write", &path);
        }
        self.append(&path, |text| {
            let lines = syntax.lines(text, &private);
            [COMMENT.to_owned()].into_iter().filter(|_| text.is_empty()).chain(lines).collect()
        })?;
        // Whatever is in a `.gitignore` is meant to be committed.
        let exclude = self.exclude.clone().filter(|_| name != ".gitignore");
        exclude.map_or(Ok(()), |exclude| self.hide_while_ours(name, &exclude))
    }

    /// Worktrees share `info/exclude`, so an uncommitted edit in any of them shows the file in all.
    fn hide_while_ours(&mut self, name: &str, exclude: &Path) -> Result<()> {
        let line = format!("/{name}");
        let entry = format!("# Until you add to it, this file is git-chapters' own.\n{line}\n");
        let is_hidden = self.text(exclude).contains(&entry);
        if is_hidden == is_ours(self.text(&self.path.join(name))) {
            return Ok(());
        }
        let mut tops = self.project.worktrees();
        tops.push(self.path.to_owned());
        let is_edited = |top: &PathBuf| {
            let file = top.join(name);
            file.exists()
                && !is_ours(&read(&file))
                && !git::is_tracked(self.environment, top, &file)
        };
        let hide =
            tops.iter().any(|top| is_ours(&read(&top.join(name)))) && !tops.iter().any(is_edited);
        if hide && !is_hidden {
            self.append(exclude, |text| {
                entry.lines().filter(|_| !text.contains(&entry)).map(str::to_owned).collect()
            })?;
        } else if is_hidden && !hide {
            let patterns = fs::read(exclude).or_cannot("read", exclude)?;
            durable::replace(exclude, patterns.replace(&entry, ""))?;
            self.texts.remove(exclude);
            self.changes.push(format!("git now sees {name}, as you have added to it"));
        }
        Ok(())
    }

    /// Adds the lines that `lacking` finds missing from a file's text, and notes them.
    fn append(&mut self, path: &Path, lacking: impl Fn(&str) -> Vec<String>) -> Result<()> {
        if lacking(self.text(path)).is_empty() {
            return Ok(());
        }
        self.texts.remove(path);
        let add = || -> io::Result<Vec<String>> {
            fs::create_dir_all(durable::parent(path))?;
            let (mut file, mut bytes) = (durable::open_to_append(path)?, Vec::new());
            // Another command may have got here first.
            file.lock()?;
            file.read_to_end(&mut bytes)?;
            let text = String::from_utf8_lossy(&bytes);
            let (lines, end) = (lacking(&text), if text.contains("\r\n") { "\r\n" } else { "\n" });
            let is_open = !lines.is_empty() && !text.is_empty() && !text.ends_with('\n');
            let added = is_open.then_some("").into_iter().chain(lines.iter().map(String::as_str));
            file.write_all(added.flat_map(|line| [line, end]).collect::<String>().as_bytes())?;
            Ok(lines)
        };
        let mut lines = add().or_cannot("write", path)?;
        lines.retain(|line| !line.starts_with('#'));
        if !lines.is_empty() {
            let (lines, name) = (lines.join("`, `"), relative(&self.project.worktree, path));
            self.changes.push(format!("added `{lines}` to {name}"));
        }
        Ok(())
    }
}

impl Syntax {
    /// The lines that `text` lacks to leave out `paths`.
    fn lines(self, text: &str, paths: &[String]) -> Vec<String> {
        let open = paths.iter().filter(|path| !self.covers(text, path));
        open.flat_map(|path| match self {
            Self::Git => vec![format!("{path}/")],
            Self::Docker if path == FOLDER => vec![format!("**/{path}")],
            Self::Docker => vec![path.clone()],
            Self::Mercurial => vec!["syntax: glob".to_owned(), format!("{path}/")],
            Self::Manifest => vec![format!("prune {path}")],
        })
        .collect()
    }

    /// Whether `text` leaves out `path` for certain. The last line that bears on it decides.
    fn covers(self, text: &str, path: &str) -> bool {
        let verdict = |line: &str| match (self, line.strip_prefix('!')) {
            (Self::Manifest, _) if reaches_everywhere(line) => Some(false),
            (Self::Manifest, _) => {
                Path::new(path).starts_with(line.strip_prefix("prune ")?).then_some(true)
            }
            // Unlike git, Docker takes back files from inside a folder that it leaves out.
            (Self::Docker, Some(back)) => {
                let first =
                    back.trim_start_matches("./").split('/').find(|name| !name.is_empty())?;
                let takes_back = first.starts_with("**") || ["*", ".*"].contains(&first);
                (takes_back || Path::new(path).starts_with(first)).then_some(false)
            }
            (_, Some(_)) => None,
            (_, None) => {
                let pattern = line.trim_start_matches("**/").trim_matches('/');
                let is_blanket = matches!(self, Self::Docker) && ["*", "**", ".*"].contains(&line);
                let is_above = !pattern.is_empty() && Path::new(path).starts_with(pattern);
                (is_blanket || is_above).then_some(true)
            }
        };
        text.lines().rev().find_map(|line| verdict(line.trim())).unwrap_or(false)
    }
}

/// Whether a line of `MANIFEST.in` takes files from every folder.
fn reaches_everywhere(line: &str) -> bool {
    let mut words = line.split_whitespace();
    match (words.next(), words.next()) {
        (Some("global-include"), _) => true,
        (Some("graft" | "recursive-include"), Some("." | "./" | "*" | "**")) => true,
        (Some("include"), _) => line.contains(" **"),
        _ => false,
    }
}

/// Whether this module made the file that holds `text`, and nobody has added to it.
fn is_ours(text: &str) -> bool {
    let is_added = |line: &str| line.contains("chapters") || line == "syntax: glob";
    text.strip_prefix(COMMENT).is_some_and(|rest| rest.lines().skip(1).all(is_added))
}

/// A file that cannot be read leaves nothing out, and the attempt to add to it names the cause.
fn read(path: &Path) -> String {
    String::from_utf8_lossy(&fs::read(path).unwrap_or_default()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn docker_is_given_only_the_lines_that_it_lacks() {
        let paths = [FOLDER, ".git/chapters"].map(str::to_owned);
        let both = ["**/.dsh-chapters", ".git/chapters"];
        for (text, lacking) in [
            ("node_modules\n\n# .git\n.github\n", &both[..]),
            ("**/.git/\r\n", &both[..1]),
            ("/.dsh-chapters/\n", &both[1..]),
            ("*\n!src\n!*.md\n!.env.example\n", &[]),
            ("*\n!**/*.md\n", &both),
            ("*\n!.git\n", &both[1..]),
        ] {
            assert_eq!(Syntax::Docker.lines(text, &paths), lacking, "{text}");
        }
    }

    #[test]
    fn a_manifest_must_prune_after_its_last_wide_rule() {
        let covers = |text| Syntax::Manifest.covers(text, FOLDER);
        assert!(covers("graft .\nprune .dsh-chapters\ngraft docs\n"));
        assert!(!covers("prune .dsh-chapters\nglobal-include *.md\n"));
    }
}
