//! The child's context window and fixed header, which set the allowance of its notice.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::budget::{Budget, Figure};
use crate::context::Context;
use crate::conversation::Facts;
use crate::error::{Error, Result};
use crate::hosts::{self, Window};
use crate::store::Store;
use crate::text::grouped;

/// What a host last logged or told a hook.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
struct ReportedWindow {
    window: Option<usize>,
    system: Option<usize>,
    at: Option<Timestamp>,
}

/// `at` is when the host said so. An older report does not replace a newer one.
pub fn remember_window(store: &Store, host: &str, facts: &Facts, at: Option<Timestamp>) {
    let before = heard_from(store, host);
    let heard = ReportedWindow {
        window: facts.window.or(before.window),
        system: facts.system_tokens.or(before.system),
        ..before
    };
    if heard != before && at >= before.at {
        store.write_cache(&cache_name(host), &ReportedWindow { at, ..heard });
    }
}

/// `given` holds the figures from flags, and `parent` those of a parent in the same host.
pub fn budget_for(
    cx: &Context,
    host: &str,
    given: (Option<usize>, Option<usize>),
    parent: Option<&Facts>,
) -> Result<Budget> {
    let (settings, heard) = (cx.settings.for_host(host), heard_from(&cx.store, host));
    let default = hosts::named(host).map_or(Window::UNKNOWN, |host| host.default_window());
    let choose = |flag: &str, figures: [Option<usize>; 4], default| {
        let sources = [
            flag.to_owned(),
            "the settings".to_owned(),
            "the parent's log".to_owned(),
            format!("what {host} last reported"),
        ];
        let found = figures
            .into_iter()
            .zip(sources)
            .find_map(|(tokens, source)| Some(Figure { tokens: tokens?, source }));
        found.unwrap_or_else(|| Figure {
            tokens: default,
            source: format!("the default for {host}"),
        })
    };
    let window = [
        given.0,
        settings.window.map(usize::from),
        parent.and_then(|facts| facts.window),
        heard.window,
    ];
    let system = [
        given.1,
        settings.system_prompt_tokens,
        parent.and_then(|facts| facts.system_tokens),
        heard.system,
    ];
    let (window, system) = (
        choose("--window", window, default.size),
        choose("--system-tokens", system, default.system),
    );
    if system.tokens >= window.tokens {
        let [header, whole] = [system, window]
            .map(|figure| format!("{} tokens, from {}", grouped(figure.tokens), figure.source));
        return Err(Error::usage(format!(
            "the system prompt ({header}) fills the window ({whole})"
        ))
        .with_hint("give the child's real figures with --window and --system-tokens"));
    }
    Ok(Budget::new(window, system, cx.settings.continuation_budget_ratio.0))
}

fn heard_from(store: &Store, host: &str) -> ReportedWindow {
    store.read_cache(&cache_name(host)).unwrap_or_default()
}

fn cache_name(host: &str) -> String {
    format!("windows/{}.json", host.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}
