//! Finds out why hooks would not run: they are missing, untrusted or failing.

use super::hook::failures;
use super::install::plan::{Plan, Step};
use super::install::{is_installed, subfolders};
use crate::context::Context;
use crate::error::{Error, Result};
use crate::hosts;
use crate::hosts::integration::Integration;
use crate::store::git;

pub struct Checkup {
    pub host: &'static str,
    /// Whether the host is on this machine.
    pub found: bool,
    pub installed: bool,
    pub problems: Vec<Error>,
}

pub fn doctor(cx: &Context) -> Result<Vec<Checkup>> {
    if let Err(old) = git::refuse_if_old(&cx.environment) {
        cx.observer.warn(&old.in_full());
    }
    let failures = failures::hook_failures(&cx.store)?;
    let check = |host: &'static dyn Integration| {
        let installed = is_installed(&cx.store, host);
        let mut problems = if installed { faults_in_installation(cx, host)? } else { Vec::new() };
        let failed = failures.iter().filter(|failure| failure.host.as_deref() == Some(host.name()));
        problems.extend(failed.map(|failure| {
            Error::input(failure.to_string())
                .with_hint("mend the cause; the next session catches up")
        }));
        let found = host.conventions().is_found(&cx.environment);
        Ok(Checkup { host: host.name(), found, installed, problems })
    };
    hosts::agents().map(check).collect()
}

fn faults_in_installation(cx: &Context, host: &'static dyn Integration) -> Result<Vec<Error>> {
    let project = cx.store.project();
    let mut plan = Plan::new(&cx.store, &cx.environment, host)?;
    plan.receipt.compaction = cx.settings.for_host(host.name()).compaction;
    plan.install(&project.worktrees(), false)?;
    let again = format!("run `git chapters install {}`", host.name());
    let pending = |Step { path, before, .. }: &Step| {
        let fault =
            if before.is_none() { "is missing" } else { "is not as `install` would leave it" };
        Error::not_found(format!("{} {fault}", path.display())).with_hint(&again)
    };
    let mut faults: Vec<_> = plan.steps.iter().map(pending).collect();
    for folder in subfolders::started_in(cx, &plan)?.difference(&plan.receipt.subfolders) {
        let (name, folder) = (host.name(), folder.display());
        let fault =
            format!("when started in {folder}, {name} does not read all that is installed above");
        faults.push(Error::not_found(fault).with_hint(format!("{again} in that folder")));
    }

    let program = &plan.receipt.program;
    let cause = match cx.environment.command(program).arg("--version").output() {
        Ok(run) => (!run.status.success()).then(|| run.status.to_string()),
        Err(cause) => Some(cause.to_string()),
    };
    faults.extend(cause.map(|cause| {
        Error::not_found(format!("the hooks run {program}, which fails: {cause}")).with_hint(&again)
    }));
    faults.extend(host.diagnose(&plan.target(&project.worktree)));
    faults.extend(plan.failures);
    Ok(faults)
}
