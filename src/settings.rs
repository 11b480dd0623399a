//! Settings, from the user's file and then the project's.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::path::Path;

use serde::Deserialize;
use toml::{Spanned, Table, Value};

use crate::chapter::cut::Sizes;
use crate::error::{Error, ErrorKind, Result};
use crate::hosts::integration::Compaction;
use crate::secrets::Redactor;
use crate::store::worktree::settings_file::SettingsFile;
use crate::text::one_line;
use crate::tokens::Tokenizer;
use crate::{hosts, input};

/// The keys by which less is redacted, and less stops a push.
const WEAKENING: [&str; 2] = ["redactSecrets", "secretAllowList"];

#[derive(Debug, Clone, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    pub continuation_budget_ratio: Ratio,
    pub window: Option<NonZeroUsize>,
    pub system_prompt_tokens: Option<usize>,
    pub tokenizer: Tokenizer,
    pub retrieval_hints: bool,
    pub state_tokens: usize,
    pub fold_old_chapters: bool,
    pub core_rules_budget_tokens: usize,
    pub chapter_token_target: NonZeroUsize,
    pub defer_floor_tokens: usize,
    pub arrival_stub_tokens: Option<NonZeroUsize>,
    compaction: Option<Compaction>,
    pub redact_secrets: bool,
    secret_patterns: Vec<String>,
    secret_allow_list: Vec<String>,
    hosts: BTreeMap<HostName, HostSettings>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            continuation_budget_ratio: Ratio(0.25),
            window: None,
            system_prompt_tokens: None,
            tokenizer: Tokenizer::default(),
            retrieval_hints: true,
            state_tokens: 8000,
            fold_old_chapters: false,
            core_rules_budget_tokens: 1200,
            chapter_token_target: const { NonZeroUsize::new(8000).unwrap() },
            defer_floor_tokens: 200,
            arrival_stub_tokens: None,
            compaction: None,
            redact_secrets: true,
            secret_patterns: Vec::new(),
            secret_allow_list: Vec::new(),
            hosts: BTreeMap::new(),
        }
    }
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct HostSettings {
    pub window: Option<NonZeroUsize>,
    pub system_prompt_tokens: Option<usize>,
    pub compaction: Option<Compaction>,
}

#[derive(Debug, Clone, Copy, PartialEq, Deserialize)]
#[serde(try_from = "f64")]
pub struct Ratio(pub f64);

impl TryFrom<f64> for Ratio {
    type Error = String;

    fn try_from(ratio: f64) -> Result<Self, String> {
        (ratio > 0.0 && ratio <= 1.0)
            .then_some(Self(ratio))
            .ok_or_else(|| format!("{ratio} is not above 0 and at most 1"))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
struct HostName(String);

impl TryFrom<String> for HostName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        if hosts::named(&name).is_ok() {
            return Ok(Self(name));
        }
        let known = Vec::from_iter(hosts::ALL.iter().map(|host| format!("`{}`", host.name())));
        Err(format!("unknown host `{name}`, expected one of {}", known.join(", ")))
    }
}

impl Settings {
    /// Later files override earlier ones, key by key, and add to their lists. A file that is absent
    /// says nothing, and one that was not made on this machine cannot weaken safety.
    pub fn load(files: &[SettingsFile], warn: impl Fn(&str)) -> Result<Self> {
        let mut merged = Table::new();
        for SettingsFile { path, is_made_here } in files.iter().filter(|file| file.path.exists()) {
            let text =
                input::read_file(path).map_err(|cause| cause.of_kind(ErrorKind::Settings))?;
            // Each file is checked alone, so that an error can name its line.
            toml::from_str::<Self>(&text).map_err(|cause| explain(path, &text, &cause))?;
            let mut table: Table = text.parse().map_err(|cause| explain(path, &text, &cause))?;
            let harmless = [Value::Boolean(true), Value::Array(Vec::new())];
            for key in WEAKENING.iter().filter(|_| !is_made_here) {
                if table.get(*key).is_some_and(|value| !harmless.contains(value)) {
                    table.remove(*key);
                    warn(&format!(
                        "`{key}` in {} is ignored, as that file came with the project's code; \
                         if you want it, set it in ~/.config/git-chapters/config.toml",
                        path.display()
                    ));
                }
            }
            merge(&mut merged, table);
        }
        merged.try_into().map_err(|cause| {
            let message = format!("the settings files do not fit together: {cause}");
            Error::new(ErrorKind::Settings, one_line(&message))
                .with_hint("set that key in one only")
        })
    }

    /// `files` are read again only to say where a bad pattern stands.
    pub fn redactor(&self, files: &[SettingsFile]) -> Result<Redactor> {
        Redactor::new(&self.secret_patterns, &self.secret_allow_list).map_err(|cause| {
            files.iter().find_map(|file| bad_pattern_in(&file.path)).unwrap_or(cause)
        })
    }

    pub fn for_host(&self, host: &str) -> HostSettings {
        let own = self.hosts.get(&HostName(host.to_owned())).copied().unwrap_or_default();
        HostSettings {
            window: own.window.or(self.window),
            system_prompt_tokens: own.system_prompt_tokens.or(self.system_prompt_tokens),
            compaction: own.compaction.or(self.compaction),
        }
    }

    pub fn sizes(&self) -> Sizes {
        Sizes { target: self.chapter_token_target.get(), defer_floor: self.defer_floor_tokens }
    }
}

fn merge(base: &mut Table, overrides: Table) {
    for (key, value) in overrides {
        match (base.get_mut(&key), value) {
            (Some(Value::Table(base)), Value::Table(overrides)) => merge(base, overrides),
            // A project's own pattern must not switch off the user's.
            (Some(Value::Array(base)), Value::Array(more)) => base.extend(more),
            (_, value) => drop(base.insert(key, value)),
        }
    }
}

fn bad_pattern_in(path: &Path) -> Option<Error> {
    #[derive(Default, Deserialize)]
    #[serde(default, rename_all = "camelCase")]
    struct Patterns {
        secret_patterns: Vec<Spanned<String>>,
        secret_allow_list: Vec<Spanned<String>>,
    }
    let text = input::read_file(path).ok()?;
    let Patterns { secret_patterns, secret_allow_list } = toml::from_str(&text).ok()?;
    secret_patterns.iter().chain(&secret_allow_list).find_map(|pattern| {
        let cause = Redactor::new(std::slice::from_ref(pattern.get_ref()), &[]).err()?;
        let number = line_at(&text, pattern.span().start);
        Some(cause.about(format!("{}, line {number}", path.display())))
    })
}

fn line_at(text: &str, offset: usize) -> usize {
    text.bytes().take(offset).filter(|byte| *byte == b'\n').count() + 1
}

fn explain(path: &Path, text: &str, cause: &toml::de::Error) -> Error {
    let number = line_at(text, cause.span().map_or(0, |span| span.start));
    let failure = |what: String| {
        Error::new(ErrorKind::Settings, format!("{}, line {number}: {what}", path.display()))
    };
    // serde quotes the unknown name first, and then each that it knows.
    let mut names = cause.message().split('`').skip(1).step_by(2);
    if cause.message().starts_with("unknown ")
        && let Some(unknown) = names.next()
        && let Some(nearest) = names.min_by_key(|known| distance(unknown, known))
    {
        return failure(format!("`{unknown}` is unknown; the nearest is `{nearest}`"))
            .with_hint(format!("write `{nearest}`, or remove the line"));
    }
    let line = text.lines().nth(number - 1).unwrap_or_default().trim();
    failure(format!("in `{line}`: {}", cause.message().replace("usize", "whole number")))
        .with_hint("correct that line, or remove it to get the default")
}

fn distance(typed: &str, known: &str) -> usize {
    let similarity =
        strsim::jaro_winkler(&typed.to_lowercase().replace(['_', '-'], ""), &known.to_lowercase());
    ((1.0 - similarity) * 1e6) as usize
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::store::worktree::settings_file::TEMPLATE;

    fn load(layers: &[&str]) -> Result<Settings> {
        let folder = tempfile::tempdir().unwrap();
        Settings::load(
            &Vec::from_iter(layers.iter().enumerate().map(|(number, text)| {
                let path = folder.path().join(format!("{number}.toml"));
                std::fs::write(&path, text).unwrap();
                SettingsFile { path, is_made_here: true }
            })),
            |warning| panic!("{warning}"),
        )
    }

    #[test]
    fn the_template_shows_the_defaults() {
        let uncommented: Vec<_> = TEMPLATE
            .lines()
            .filter(|line| line.contains(" = "))
            .map(|line| &line[2..])
            .take(13)
            .collect();
        let settings = load(&[&uncommented.join("\n")]).unwrap();
        assert_eq!(
            Settings {
                window: None,
                system_prompt_tokens: None,
                arrival_stub_tokens: None,
                ..settings
            },
            Settings::default()
        );
    }

    #[test]
    fn later_files_override_key_by_key() {
        let settings = load(&[
            "window = 1\n[hosts.dsh]\nwindow = 2\nsystemPromptTokens = 3",
            "[hosts.dsh]\nwindow = 4",
        ])
        .unwrap();
        assert_eq!(
            settings.for_host("dsh"),
            HostSettings {
                window: NonZeroUsize::new(4),
                system_prompt_tokens: Some(3),
                compaction: None
            }
        );
        assert_eq!(settings.for_host("codex").window, NonZeroUsize::new(1));
    }

    #[test]
    fn files_that_are_valid_only_apart_are_an_error() {
        let layers = ["tokenizer = {o200k_base = {}}", "tokenizer = {cl100k_base = {}}"];
        assert!(load(&layers).unwrap_err().to_string().contains("do not fit together"));
    }

    #[test]
    fn a_mistake_is_named_with_its_line_and_the_nearest_key() {
        let message = |text| load(&[text]).unwrap_err().to_string();
        assert!(message("\nchapter_token_target = 9").ends_with(
            "0.toml, line 2: `chapter_token_target` is unknown; the nearest is `chapterTokenTarget`"
        ));
        assert!(message("[hosts.dhs]").ends_with("line 1: `dhs` is unknown; the nearest is `dsh`"));
        assert!(
            message("continuationBudgetRatio = 25")
                .ends_with("`continuationBudgetRatio = 25`: 25 is not above 0 and at most 1")
        );
    }
}
