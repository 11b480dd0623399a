//! The addresses that git accepts for a remote: URLs, `user@host:path` and plain paths.

use std::path::{Component, Path, PathBuf};

/// Where a repository is, without the means of getting there.
#[derive(Debug, PartialEq, Eq)]
pub enum Address {
    /// `host/path`, in lowercase.
    Network(String),
    /// An absolute path.
    Local(PathBuf),
}

impl Address {
    /// A relative path starts from `base`.
    pub fn parse(url: &str, base: &Path) -> Self {
        let url = url.trim();
        let (authority, path) = match (url.split_once("://"), url.split_once(':')) {
            (Some((scheme, path)), _) if scheme.eq_ignore_ascii_case("file") => {
                return Self::local(base, path);
            }
            (Some((_, rest)), _) => rest.split_once('/').unwrap_or((rest, "")),
            // One letter before the colon is a drive.
            (None, Some((host, path))) if host.len() > 1 && !host.contains('/') => (host, path),
            _ => return Self::local(base, url),
        };
        let host = authority.rsplit_once('@').map_or(authority, |(_, host)| host);
        // The port goes with the scheme: one forge answers SSH and HTTPS on different ones.
        let host = match host.rsplit_once(':') {
            Some((name, port)) if port.bytes().all(|byte| byte.is_ascii_digit()) => name,
            _ => host,
        };
        Self::Network(format!("{host}/{}", path.trim_start_matches('/')).to_lowercase())
    }

    fn local(base: &Path, path: &str) -> Self {
        let path = base.join(path);
        Self::Local(dunce::canonicalize(&path).unwrap_or_else(|_| {
            path.components().fold(PathBuf::new(), |mut clean, component| {
                if component == Component::ParentDir {
                    clean.pop();
                } else {
                    clean.push(component);
                }
                clean
            })
        }))
    }

    /// The same text for every way of writing one repository's address.
    pub fn normalised(&self) -> String {
        let text = match self {
            Self::Network(text) => text.clone(),
            Self::Local(path) => path.to_string_lossy().to_lowercase(),
        };
        let text = text.trim_end_matches('/');
        text.strip_suffix(".git").unwrap_or(text).trim_end_matches('/').to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn normalised(url: &str) -> String {
        Address::parse(url, Path::new("/nowhere/project")).normalised()
    }

    #[test]
    fn every_spelling_of_an_address_is_one() {
        for url in [
            "https://forge.example/Team/App.git",
            "http://me:p@ss@Forge.Example:8080/team/app/",
            "ssh://git@forge.example:2222/team/app.GIT",
            "git@forge.example:team/app.git",
            "forge.example:/team/app",
            "git://forge.example/team/app/.git",
        ] {
            assert_eq!(normalised(url), "forge.example/team/app", "{url}");
        }
        for url in ["../app.git", "/nowhere/app", "file:///nowhere/app/.git", "./../app/"] {
            assert_eq!(normalised(url), "/nowhere/app", "{url}");
        }
    }
}
