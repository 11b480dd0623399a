//! How many tokens a model counts for each that our tokenizer does.

use std::path::Path;

use crate::budget::Scale;
use crate::hosts;
use crate::tokens::Tokenizer;

/// With fewer, one reminder that the log leaves out could move the median.
const FEWEST_SAMPLES: usize = 5;
const MOST_SAMPLES: usize = 9;

/// Beyond these, the samples measure something other than a vocabulary.
const PLAUSIBLE: (f64, f64) = (1.0, 2.0);

/// Nothing for a model that counts as we do, or that is unknown.
pub fn of(host: &str, model: &str, log: Option<&Path>, tokenizer: Tokenizer) -> Option<Scale> {
    let usual = of_family(model)?;
    let integration = hosts::named(host).ok().and_then(|host| host.integration());
    let samples = integration.zip(log).map(|(host, log)| host.counted_texts(log, model));
    let samples = samples.unwrap_or_default();
    if samples.len() < FEWEST_SAMPLES {
        return Some(Scale { factor: usual, source: format!("the usual figure for {model}") });
    }
    let newest = samples.iter().rev().take(MOST_SAMPLES);
    let mut ratios: Vec<_> =
        newest.map(|(text, counted)| *counted as f64 / tokenizer.count(text) as f64).collect();
    ratios.sort_by(f64::total_cmp);
    let median = ratios[ratios.len() / 2].clamp(PLAUSIBLE.0, PLAUSIBLE.1);
    let source = format!("{} results in the parent's log", ratios.len());
    Some(Scale { factor: (median * 100.0).round() / 100.0, source })
}

/// docs/notice.md says how these were measured.
fn of_family(model: &str) -> Option<f64> {
    let model = model.to_lowercase();
    let (_, name) = model.split_once("claude")?;
    // A date is no part of the version, and nor is a suffix such as `[1m]`.
    let numbers = name.split('[').next()?.split(|c: char| !c.is_ascii_digit());
    let mut numbers = numbers.filter_map(|number| number.parse::<u8>().ok());
    Some(match (numbers.next()?, numbers.next().unwrap_or(0)) {
        (..=3, _) | (4, ..=5) => 1.2,
        (4, 6) => 1.35,
        _ => 1.6,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_family_is_told_from_any_providers_name_for_the_model() {
        for (model, factor) in [
            ("claude-3-7-sonnet-20250219", Some(1.2)),
            ("claude-sonnet-4-20250514", Some(1.2)),
            ("us.anthropic.claude-opus-4-6-v1:0", Some(1.35)),
            ("anthropic/Claude-Opus-4.7", Some(1.6)),
            ("claude-fable-5[1m]", Some(1.6)),
            ("claude-local", None),
            ("gpt-5.5", None),
        ] {
            assert_eq!(of_family(model), factor, "{model}");
        }
    }
}
