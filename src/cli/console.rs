//! Standard error: warnings, notes, the progress bar and the budget report.

use std::io::{self, IsTerminal, Write};
use std::sync::Mutex;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

use crate::budget::{Budget, Section};
use crate::context::Observer;
use crate::text::{grouped, printable};

/// Work that is over sooner than this needs no bar.
const BAR_AFTER: Duration = Duration::from_millis(250);

const SHARE_WIDTH: usize = 24;

pub struct Console {
    started: Instant,
    bar: Mutex<Option<ProgressBar>>,
    warnings: Mutex<Vec<String>>,
}

impl Console {
    pub fn new() -> Self {
        Self { started: Instant::now(), bar: Mutex::default(), warnings: Mutex::default() }
    }

    pub fn say(&self, line: &str) {
        self.clear_bar();
        writeln!(io::stderr(), "{}", printable(line)).ok();
    }

    pub fn clear_bar(&self) {
        if let Some(bar) = self.bar.lock().expect("no holder panics").take() {
            bar.finish_and_clear();
        }
    }

    pub fn warnings(&self) -> Vec<String> {
        self.warnings.lock().expect("no holder panics").clone()
    }

    /// Each block's and each rule's tokens, with its share of the allowance as a bar.
    pub fn show_shares(&self, budget: &Budget) {
        let row = |name: String, Section { tokens, .. }: &Section| {
            let filled = (tokens * SHARE_WIDTH).div_ceil(budget.allowance.max(1)).min(SHARE_WIDTH);
            let percent = tokens * 100 / budget.allowance.max(1);
            self.say(&format!(
                "  {name:<18}{:>8}  {}{} {percent:>3}%",
                grouped(*tokens),
                "█".repeat(filled),
                "░".repeat(SHARE_WIDTH - filled)
            ));
        };
        budget.sections.iter().for_each(|section| row(section.name.clone(), section));
        budget.rules.iter().for_each(|rule| row(format!("rule {}", rule.name), rule));
    }
}

impl Observer for Console {
    fn warn(&self, message: &str) {
        self.say(&format!("warning: {message}"));
        self.warnings.lock().expect("no holder panics").push(message.to_owned());
    }

    fn note(&self, message: &str) {
        self.say(message);
    }

    fn progress(&self, done: usize, total: usize) {
        if self.started.elapsed() < BAR_AFTER || !io::stderr().is_terminal() {
            return;
        }
        let mut bar = self.bar.lock().expect("no holder panics");
        let bar = bar.get_or_insert_with(|| {
            let style =
                ProgressStyle::with_template("{spinner} Archiving {bar:30} {pos}/{len} logs")
                    .expect("the template is valid");
            ProgressBar::new(total as u64).with_style(style)
        });
        bar.set_length(total as u64);
        bar.set_position(done as u64);
    }
}
