//! A prompt is logged as an item and confirmed by an event, in either order, and either may be
//! missing. Whichever comes first is taken. So a prompt that looks like the host's text is not lost:
//! its event brings it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};

use crate::hosts::sink::{fingerprint, remember};

/// The ways in which one prompt may be logged.
#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Form {
    Item,
    Event,
    CompletedItem,
}

/// The prompts since the model last acted, with the forms that each has been seen in.
#[derive(Default, Serialize, Deserialize)]
pub struct Prompts(VecDeque<(u32, Vec<Form>)>);

impl Prompts {
    pub fn is_new(&mut self, text: &str, form: Form) -> bool {
        const MOST: usize = 32;
        let text = fingerprint(text);
        match self.0.iter_mut().find(|(seen, forms)| *seen == text && !forms.contains(&form)) {
            Some((_, forms)) => {
                forms.push(form);
                false
            }
            None => {
                remember(&mut self.0, (text, vec![form]), MOST);
                true
            }
        }
    }

    pub fn forget(&mut self) {
        self.0.clear();
    }
}
