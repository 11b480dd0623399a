use serde_json::{Value, json};

use super::Ui;
use crate::error::{Error, Result};
use crate::ops;
use crate::ops::doctor::Checkup;
use crate::text::counted;

/// Check that each agent's hooks are in place, trusted and working
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters doctor")]
pub struct Doctor {}

impl Doctor {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let checkups = ops::doctor(&ui.open()?)?;
        let result = json!({"hosts": checkups.iter().map(as_json).collect::<Value>()});
        ui.present(&result, || checkups.iter().map(as_text).collect())?;
        match checkups.iter().map(|checkup| checkup.problems.len()).sum() {
            0 if checkups.iter().any(|checkup| checkup.installed) => Ok(()),
            0 => Err(Error::not_found("no hooks are installed in this project")
                .with_hint("run `git chapters install`")),
            problems => Err(Error::input(format!("found {}", counted(problems, "problem")))),
        }
    }
}

fn as_json(Checkup { host, found, installed, problems }: &Checkup) -> Value {
    let problem = |problem: &Error| json!({"message": problem.to_string(), "hint": problem.hint()});
    let problems: Value = problems.iter().map(problem).collect();
    json!({"host": host, "found": found, "installed": installed, "problems": problems})
}

fn as_text(Checkup { host, found, installed, problems }: &Checkup) -> String {
    let state = match (installed, found) {
        _ if !problems.is_empty() => "needs attention",
        (true, _) => "ok",
        (false, true) => "on this machine, but not installed in this project",
        (false, false) => return String::new(),
    };
    let problems: String =
        problems.iter().map(|problem| format!("  {}\n", problem.in_full())).collect();
    format!("{host}: {state}\n{problems}")
}
