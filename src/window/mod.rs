//! The child's context window, fixed header and way of counting, which set the allowance of its notice.

mod reported;
mod scale;

use std::path::Path;

use self::reported::Reports;
pub use self::reported::{remember_hook, remember_window};
use crate::budget::{Budget, Figure};
use crate::context::Context;
use crate::conversation::Facts;
use crate::error::{Error, Result};
use crate::hosts::{self, Window};
use crate::text::grouped;

/// A session in the child's own host, whose model the child will have too.
#[derive(Clone, Copy)]
pub struct Parent<'a> {
    pub id: &'a str,
    pub facts: &'a Facts,
    pub log: Option<&'a Path>,
}

/// `given` holds the window and the header from flags.
pub fn budget_for(
    cx: &Context,
    host: &str,
    given: (Option<usize>, Option<usize>),
    parent: Option<Parent>,
) -> Result<Budget> {
    let (settings, reports) = (cx.settings.for_host(host), Reports::of(&cx.store, host));
    let default = hosts::named(host).map_or(Window::UNKNOWN, |host| host.default_window());
    let facts = parent.map(|parent| parent.facts);
    let (last, by_default) =
        (format!("what {host} last reported"), format!("the default for {host}"));
    let model = facts.map_or(&reports.latest.model, |facts| &facts.model).as_deref();

    let chosen = first([(given.0, "--window"), (settings.window.map(usize::from), "the settings")]);
    let scale = model.filter(|_| chosen.is_none()).and_then(|model| {
        scale::of(host, model, parent.and_then(|parent| parent.log), cx.settings.tokenizer)
    });
    let window = chosen.or_else(|| {
        first([
            (facts.and_then(|facts| facts.window), "the parent's log"),
            (parent.and_then(|parent| reports.window_of(parent.id)), "the parent's hooks"),
            (reports.window_with(model), &last),
        ])
    });
    let system = first([
        (given.1, "--system-tokens"),
        (settings.system_prompt_tokens, "the settings"),
        (facts.and_then(|facts| facts.system_tokens), "the parent's log"),
        (reports.latest.system, &last),
    ]);
    let [window, system] =
        [(window, default.size), (system, default.system)].map(|(figure, tokens)| {
            figure.unwrap_or_else(|| Figure { tokens, source: by_default.clone() })
        });
    if system.tokens >= window.tokens {
        let [header, whole] = [system, window]
            .map(|figure| format!("{} tokens, from {}", grouped(figure.tokens), figure.source));
        return Err(Error::usage(format!(
            "the system prompt ({header}) fills the window ({whole})"
        ))
        .with_hint("give the child's real figures with --window and --system-tokens"));
    }
    Ok(Budget::new(window, system, cx.settings.continuation_budget_ratio.0, scale))
}

/// The window of a running session, without reading its log.
pub fn of_session(cx: &Context, host: &dyn hosts::Host, id: &str) -> usize {
    let reports = Reports::of(&cx.store, host.name());
    (cx.settings.for_host(host.name()).window.map(usize::from))
        .or_else(|| reports.window_of(id))
        .unwrap_or(host.default_window().size)
}

fn first<const N: usize>(figures: [(Option<usize>, &str); N]) -> Option<Figure> {
    let mut figures = figures.into_iter();
    figures.find_map(|(tokens, source)| Some(Figure { tokens: tokens?, source: source.to_owned() }))
}
