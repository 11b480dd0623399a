//! Reads the values of flags that several commands share, or that clap would explain badly.

use clap::builder::PossibleValuesParser;

use crate::hosts::{self, Host};

/// Help and completions list the names, and a near miss gets a tip.
pub fn agent() -> PossibleValuesParser {
    PossibleValuesParser::new(hosts::agents().map(Host::name))
}

/// Takes a figure as reports print it and as people say it: `32000`, `32,000`, `32k` or `1m`.
pub fn tokens(text: &str) -> Result<usize, &'static str> {
    let text = text.to_lowercase().replace([',', '_'], "");
    let scaled = |(suffix, scale)| Some((text.strip_suffix(suffix)?, scale));
    let (digits, scale) =
        [("k", 1000), ("m", 1_000_000)].into_iter().find_map(scaled).unwrap_or((&text, 1));
    let number = digits.parse::<usize>().ok().and_then(|number| number.checked_mul(scale));
    number.ok_or("give a number of tokens, such as 32000 or 32k")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_may_be_grouped_or_abbreviated() {
        assert_eq!(["32000", "32,000", "32K"].map(tokens), [Ok(32_000); 3]);
        assert_eq!(tokens("1m"), Ok(1_000_000));
        for wrong in ["", "k", "-1", "1.5k", "18446744073709551615k"] {
            assert!(tokens(wrong).is_err(), "{wrong}");
        }
    }
}
