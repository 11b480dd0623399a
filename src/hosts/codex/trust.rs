//! Codex's two gates. It skips a hook in silence unless the user trusts the folder and the hook.

use std::path::Path;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::error::Error;
use crate::hosts::integration::{InstallTarget, read_json};
use crate::input;
use crate::text::hex;

/// `settings` is the user's `config.toml`, where Codex records what they have accepted.
/// `file` holds the hooks.
pub fn diagnose(settings: &Path, file: &Path, target: &InstallTarget) -> Vec<Error> {
    let settings = input::read_file(settings).ok().and_then(|text| toml::from_str(&text).ok());
    let settings: Value = settings.unwrap_or_default();
    let mut problems = Vec::new();

    let trust = [target.worktree, target.root].into_iter().find_map(|folder| {
        settings["projects"][folder.to_string_lossy().as_ref()]["trust_level"].as_str()
    });
    if trust != Some("trusted") {
        let error = Error::input("this folder is untrusted, so Codex ignores its hooks");
        problems.push(error.with_hint("start `codex` here and trust the folder"));
    }

    let hooks = read_json(file);
    let mut skipped = Vec::new();
    for (event, groups) in hooks["hooks"].as_object().into_iter().flatten() {
        for (group, members) in items(groups) {
            for (member, handler) in
                items(&members["hooks"]).filter(|(_, handler)| is_ours(handler))
            {
                let key = format!("{}:{}:{group}:{member}", file.display(), snake_case(event));
                let state = &settings["hooks"]["state"][key];
                if state["trusted_hash"] != fingerprint(event, handler) || state["enabled"] == false
                {
                    skipped.push(event.as_str());
                }
            }
        }
    }
    if !skipped.is_empty() {
        let events = skipped.join(", ");
        let error =
            Error::input(format!("Codex skips these hooks as untrusted or disabled: {events}"));
        problems.push(
            error.with_hint("start `codex` here and accept them, or review them with /hooks"),
        );
    }
    problems
}

fn items(list: &Value) -> impl Iterator<Item = (usize, &Value)> {
    list.as_array().into_iter().flatten().enumerate()
}

fn is_ours(handler: &Value) -> bool {
    handler["command"].as_str().is_some_and(|command| command.ends_with(" hook codex"))
}

/// The hash by which Codex notices that a hook has changed since it was trusted.
fn fingerprint(event: &str, handler: &Value) -> String {
    let mut identity = json!({"event_name": snake_case(event), "hooks": [handler]});
    identity["hooks"][0]["async"] = (handler["async"] == true).into();
    identity.sort_all_objects();
    format!("sha256:{}", hex(&Sha256::digest(identity.to_string())))
}

fn snake_case(event: &str) -> String {
    let mut name = String::new();
    for letter in event.chars() {
        if letter.is_ascii_uppercase() && !name.is_empty() {
            name.push('_');
        }
        name.push(letter.to_ascii_lowercase());
    }
    name
}
