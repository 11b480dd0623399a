//! The two things taken from the user's git configuration: who they are, and where hooks live.

use std::path::PathBuf;

use gix::config::file::{Metadata, includes, init};
use gix::config::path::interpolate;
use gix::config::{File, Source};

use super::Store;

const STAND_IN: &str = "git-chapters";

impl Store {
    pub fn knows_author(&self) -> bool {
        !self.author().starts_with(&format!("{STAND_IN} <"))
    }

    /// `Name <email>`. An archive must not wait on a missing identity, so there is a stand-in.
    pub fn author(&self) -> String {
        let config = self.git_config();
        let field = |variable, key: &str, default: &str| {
            let value = self
                .environment
                .text(variable)
                .map(str::to_owned)
                .or_else(|| Some(config?.string(key)?.to_string()));
            let value = crate::text::one_line(&value.unwrap_or_default().replace(['<', '>'], ""));
            if value.is_empty() { default.to_owned() } else { value }
        };
        let name = field("GIT_AUTHOR_NAME", "user.name", STAND_IN);
        format!("{name} <{}>", field("GIT_AUTHOR_EMAIL", "user.email", "git-chapters@localhost"))
    }

    pub fn hooks_dir(&self) -> PathBuf {
        let home = self.environment.home();
        let context = interpolate::Context { home_dir: home.as_deref(), ..Default::default() };
        let configured = self
            .git_config()
            .and_then(|config| config.path("core.hooksPath")?.interpolate(context).ok());
        match configured {
            Some(path) => self.project.worktree.join(path),
            None => self.project.repository.as_deref().unwrap_or(self.git_dir()).join("hooks"),
        }
    }

    fn git_config(&self) -> Option<&File> {
        self.git_config.get_or_init(|| self.read_git_config()).as_ref()
    }

    fn read_git_config(&self) -> Option<File> {
        let (environment, home) = (&self.environment, self.environment.home());
        let git_dir = self.project.repository.as_deref().unwrap_or(self.git_dir());
        let system =
            environment.path("GIT_CONFIG_SYSTEM").unwrap_or_else(|| "/etc/gitconfig".into());
        let system = environment.text("GIT_CONFIG_NOSYSTEM").is_none().then_some(system);
        let global = match environment.path("GIT_CONFIG_GLOBAL") {
            Some(path) => [Some(path), None],
            None => [
                environment.folder("XDG_CONFIG_HOME", ".config").map(|xdg| xdg.join("git/config")),
                home.as_ref().map(|home| home.join(".gitconfig")),
            ],
        };
        let paths = [system]
            .into_iter()
            .chain(global)
            .chain([Some(git_dir.join("config"))])
            .flatten()
            .filter(|path| path.is_file());
        let includes = includes::Options::follow(
            interpolate::Context { home_dir: home.as_deref(), ..Default::default() },
            includes::conditional::Context { git_dir: Some(git_dir), branch_name: None },
        );
        let options = init::Options { includes, lossy: true, ignore_io_errors: true };
        File::from_paths_metadata(paths.map(|path| Metadata::from(Source::User).at(path)), options)
            .ok()?
    }
}
