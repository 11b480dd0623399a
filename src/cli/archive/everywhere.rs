//! `archive --everywhere`: says what it will make, and then goes through the projects.

use serde_json::json;

use crate::chapter::names::FOLDER;
use crate::cli::{Ui, wording};
use crate::context::Observer;
use crate::error::{Result, fail_if_any};
use crate::import::{Archived, Options};
use crate::logs::projects;
use crate::ops::everywhere::archive::{self, PassedOver, Plan};
use crate::text::{counted, one_line};

/// How many sessions of one folder are named. JSON has them all.
const NAMED: usize = 5;

pub fn run(ui: &Ui, options: &Options, dry_run: bool, yes: bool) -> Result<()> {
    let environment = ui.environment()?;
    let plan = archive::plan(&environment, &*ui.console)?;
    let row = |project: &archive::Project| {
        let top = project.top.display().to_string();
        json!({"project": top, "new": project.is_new, "logs": project.logs.len()})
    };
    let mut rows = Vec::from_iter(plan.projects.iter().map(row));
    let (mut text, mut failures) = (intentions(&plan), plan.failures);
    if !dry_run {
        ui.console.say(&std::mem::take(&mut text));
        let new = plan.projects.iter().filter(|project| project.is_new).count();
        if new > 0 && !yes && ui.is_interactive() {
            ui.confirm(&format!("Make {}?", counted(new, "archive")))?;
        }
        projects::remove(&environment, &plan.gone)?;
        for (project, row) in plan.projects.into_iter().zip(&mut rows) {
            let (top, program) = (project.top.display().to_string(), std::env::current_exe().ok());
            ui.console.say(&format!("In {}:", one_line(&top)));
            match archive::archive(&environment, ui.console.clone(), project, options, program) {
                Ok(mut archived) => {
                    text += &format!("{}: {}\n", one_line(&top), outcome(&archived));
                    failures.append(&mut archived.failures);
                    row["sessions"] = json!(archived.sessions);
                }
                Err(cause) => failures.push(cause.about(top)),
            }
        }
    }
    plan.passed_over.iter().for_each(|left| ui.console.warn(&passing_over(left)));
    let result = json!({"dryRun": dry_run, "projects": rows, "passedOver": plan.passed_over});
    ui.present(&result, || text)?;
    fail_if_any("failure", "kept logs from being archived", &failures)
}

fn intentions(plan: &Plan) -> String {
    let rows = |is_new: bool| {
        plan.projects.iter().filter(move |project| project.is_new == is_new).map(|project| {
            let top = one_line(&project.top.display().to_string());
            format!("{top}  ({})", counted(project.logs.len(), "log"))
        })
    };
    let gone = plan.gone.iter().map(|top| one_line(&top.display().to_string()));
    format!(
        "Found {} on this machine.\n{}{}{}",
        counted(plan.projects.len(), "project"),
        wording::section(
            &format!("To get an archive in {FOLDER}/, and lines in ignore files for it"),
            rows(true)
        ),
        wording::section("To be brought up to date", rows(false)),
        wording::section("To leave the list of projects, since their archives are gone", gone),
    )
}

fn outcome(archived: &Archived) -> String {
    let new = wording::growth(archived).unwrap_or_else(|| "nothing new".to_owned());
    match archived.sessions.iter().filter(|session| session.left.is_some()).count() {
        0 => new,
        open => format!("{new}; left {}, which --unfinished takes", counted(open, "open turn")),
    }
}

fn passing_over(PassedOver { folder, exists, sessions }: &PassedOver) -> String {
    let count = counted(sessions.len(), "session");
    let names = Vec::from_iter(sessions.iter().take(NAMED).map(|name| one_line(name))).join(", ");
    let names = names + if sessions.len() > NAMED { ", …; --json names all" } else { "" };
    let why = match (folder.as_deref().map(one_line), exists) {
        (None, _) => "whose logs name no folder".to_owned(),
        (Some(folder), false) => format!("from {folder}, which is gone"),
        (Some(folder), true) => {
            format!("from {folder}, since an archive there would serve every folder below")
        }
    };
    format!(
        "passed over {count} {why}; \
         `git chapters archive ID` takes one into the project that it is run in: {names}"
    )
}
