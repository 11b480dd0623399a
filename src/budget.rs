//! What a notice costs, against what it is allowed.

use std::fmt;

use serde::Serialize;

use crate::text::grouped;

/// The arithmetic of a notice's token budget.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
#[non_exhaustive]
pub struct Budget {
    /// The tokens of the whole notice.
    pub used: usize,
    /// `floor(ratio × (window − system) / scale)`.
    pub allowance: usize,
    /// The child's context window.
    pub window: usize,
    /// The child's system prompt and tool schemas.
    pub system: usize,
    /// The share of the rest that a notice may take.
    pub ratio: f64,
    /// The tokens that the child's model counts for each that is counted here.
    pub scale: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) scale_source: Option<String>,
    pub(crate) window_source: String,
    pub(crate) system_source: String,
    /// Each block of the notice. They add up to `used`.
    pub sections: Vec<Section>,
    /// Each rule, by its id.
    pub rules: Vec<Section>,
}

/// A named share of a notice.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Section {
    /// What it is.
    pub name: String,
    /// What it costs.
    pub tokens: usize,
}

/// A number of tokens, and where it was learnt.
#[derive(Debug, Clone)]
pub(crate) struct Figure {
    pub tokens: usize,
    pub source: String,
}

/// A model's tokens for each of ours, and where that was learnt.
pub(crate) struct Scale {
    pub factor: f64,
    pub source: String,
}

impl Budget {
    pub(crate) fn new(window: Figure, system: Figure, ratio: f64, scale: Option<Scale>) -> Self {
        let (scale, scale_source) = scale.map_or((1.0, None), |it| (it.factor, Some(it.source)));
        // 0.29 × 100 is a hair under 29 in binary, and must not round down to 28.
        let allowance = (ratio * window.tokens.saturating_sub(system.tokens) as f64 / scale + 1e-7)
            .floor() as usize;
        Self {
            used: 0,
            allowance,
            window: window.tokens,
            system: system.tokens,
            ratio,
            scale,
            scale_source,
            window_source: window.source,
            system_source: system.source,
            sections: Vec::new(),
            rules: Vec::new(),
        }
    }
}

impl fmt::Display for Budget {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [used, allowance, window, system] =
            [self.used, self.allowance, self.window, self.system].map(grouped);
        let Self { ratio, scale, scale_source, window_source, system_source, .. } = self;
        let divisor = if scale_source.is_some() { format!(" / {scale}") } else { String::new() };
        write!(f, "{used} of {allowance} tokens allowed = ")?;
        write!(f, "floor({ratio} × ({window} − {system}){divisor}); ")?;
        write!(f, "window from {window_source}, system tokens from {system_source}")?;
        if let Some(source) = scale_source {
            write!(f, ", the model's tokens for each of ours from {source}")?;
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_allowance_is_the_floor_of_the_decimal_product() {
        let figure = |tokens| Figure { tokens, source: String::new() };
        let allowance = |window, system, ratio| {
            Budget::new(figure(window), figure(system), ratio, None).allowance
        };
        assert_eq!(
            [allowance(32_000, 9_000, 0.25), allowance(100, 0, 0.29), allowance(103, 0, 0.25)],
            [5_750, 29, 25]
        );
    }
}
