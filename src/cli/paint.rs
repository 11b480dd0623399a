//! Colour.

use console::Style;

use crate::text::printable;

/// Colours text if colour is wanted, and always spells out the control sequences in it.
#[derive(Clone, Copy)]
pub struct Paint {
    pub in_colour: bool,
}

impl Paint {
    pub fn strong(self, text: &str) -> String {
        self.with(Style::new().bold(), text)
    }

    pub fn faint(self, text: &str) -> String {
        self.with(Style::new().dim(), text)
    }

    /// Something to type: an id or a command.
    pub fn name(self, text: &str) -> String {
        self.with(Style::new().yellow(), text)
    }

    pub fn with(self, style: Style, text: &str) -> String {
        style.force_styling(self.in_colour).apply_to(printable(text)).to_string()
    }
}
