//! Installing into hosts, and taking that out again.

mod files;
pub mod plan;
mod receipt;
pub mod subfolders;

use std::path::{Path, PathBuf};

use serde::Serialize;
use similar::TextDiff;

use self::plan::{Plan, Step};
pub use self::receipt::is_installed;
use crate::Environment;
use crate::context::{Context, Observer};
use crate::error::{Error, Result};
use crate::hosts::integration::{Compaction, Integration, PROGRAM};
use crate::hosts::{self, Host};
use crate::import::{self, Archived, Options};
use crate::logs::find;
use crate::store::Store;

#[derive(Debug, Clone, Copy)]
pub struct Install<'a> {
    /// The running executable.
    pub executable: &'a Path,
    /// Also change settings that the project has committed.
    pub tracked: bool,
    /// Also archive the logs that the project has.
    pub archive: bool,
    pub dry_run: bool,
}

#[derive(Debug)]
pub struct Installed {
    pub hosts: Vec<Installation>,
    pub archived: Option<Archived>,
}

/// What was done for one host, or would be.
#[derive(Debug, Serialize)]
pub struct Installation {
    pub host: &'static str,
    pub files: Vec<ChangedFile>,
    pub advice: Vec<String>,
    /// What was set up. An uninstallation has none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub compaction: Option<Compaction>,
    #[serde(skip)]
    pub failures: Vec<Error>,
}

#[derive(Debug, Serialize)]
pub struct ChangedFile {
    pub path: PathBuf,
    /// `create`, `change` or `remove`.
    pub action: &'static str,
    /// For a file that stays. It has no context lines, because settings may hold keys.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
}

/// Installs into every worktree, for one host or for each that is on this machine.
pub fn install(cx: &Context, host: Option<&str>, request: Install) -> Result<Installed> {
    let hosts = named_or(host, |host| host.conventions().is_found(&cx.environment))?;
    if hosts.is_empty() {
        let agents: Vec<_> = hosts::agents().map(Host::name).collect();
        return Err(Error::not_found("found no agent on this machine")
            .with_hint(format!("name one of {} to install anyway", agents.join(", "))));
    }
    let home = cx.environment.home().and_then(|home| dunce::canonicalize(home).ok());
    if home.as_ref() == Some(&cx.store.project().worktree) {
        return Err(Error::usage(
            "this is your home folder, where the agents' settings hold for every project",
        )
        .with_hint("run this inside a project's repository"));
    }
    if let Some(top) = cx.store.project().worktrees().iter().find(|top| top.to_str().is_none()) {
        return Err(not_utf8(top).with_hint("rename that folder"));
    }
    let program = name_of_program(cx, request.executable)?;
    let lock = (!request.dry_run).then(|| cx.lock()).transpose()?;
    let install = |host: &'static dyn Integration| {
        let mut plan = Plan::new(&cx.store, &cx.environment, host)?;
        plan.receipt.program = program.to_owned();
        plan.receipt.compaction = cx.settings.for_host(host.name()).compaction;
        let started_in = subfolders::started_in(cx, &plan)?;
        plan.receipt.subfolders.extend(started_in);
        plan.install(&cx.store.project().worktrees(), request.tracked)?;
        if !request.dry_run {
            plan.carry_out(true)?;
        }
        Ok(Installation {
            advice: advice(host),
            compaction: Some(plan.compaction()),
            ..report(plan)
        })
    };
    let installations = hosts.iter().copied().map(install).collect::<Result<_>>()?;
    drop(lock);
    let named: [&dyn Host; 1] = [hosts[0]];
    let with_logs = if host.is_some() { &named } else { hosts::ALL };
    let archived = (request.archive && !request.dry_run).then(|| archive_logs(cx, with_logs));
    Ok(Installed { hosts: installations, archived: archived.flatten() })
}

/// Hosts delete old logs, and hooks look back only a day. A failure here leaves the installation
/// whole, so it is a warning.
fn archive_logs(cx: &Context, hosts: &[&'static dyn Host]) -> Option<Archived> {
    let warn = |error: &Error| cx.observer.warn(&format!("not archived: {}", error.in_full()));
    let archived = find::of_hosts(&cx.store, hosts).and_then(|found| {
        cx.warn_of(&found.warnings());
        import::archive_logs(cx, found.logs, &Options::default())
    });
    let archived = archived.inspect_err(warn).ok()?;
    archived.failures.iter().for_each(warn);
    Some(archived)
}

/// The archive itself stays.
pub fn uninstall(cx: &Context, host: Option<&str>, dry_run: bool) -> Result<Vec<Installation>> {
    let uninstall = |host| {
        let mut plan = Plan::new(&cx.store, &cx.environment, host)?;
        let stays = |path: PathBuf| format!("{} is committed, so it stays.", path.display());
        let advice = plan.uninstall()?.into_iter().map(stays).collect();
        if !dry_run {
            plan.carry_out(false)?;
        }
        Ok(Installation { advice, ..report(plan) })
    };
    named_or(host, |host| is_installed(&cx.store, host))?.into_iter().map(uninstall).collect()
}

/// The bare name outlives upgrades and moves, so it is used whenever it leads here.
fn name_of_program<'a>(cx: &Context, executable: &'a Path) -> Result<&'a str> {
    let on_path =
        cx.environment.find_program(PROGRAM).and_then(|path| dunce::canonicalize(path).ok());
    if on_path.is_some() && on_path == dunce::canonicalize(executable).ok() {
        return Ok(PROGRAM);
    }
    executable
        .to_str()
        .ok_or_else(|| not_utf8(executable).with_hint("put the program on your PATH"))
}

fn not_utf8(path: &Path) -> Error {
    Error::usage(format!("{} cannot be named in settings, which are UTF-8", path.display()))
}

/// Gives a new or freshly cleaned worktree the hosts' files that it lacks.
pub fn restore(store: &Store, environment: &Environment, observer: &dyn Observer) -> Result<()> {
    for host in hosts::agents().filter(|host| is_installed(store, *host)) {
        let mut plan = Plan::new(store, environment, host)?;
        plan.restore(&store.project().worktree)?;
        if !plan.steps.is_empty() {
            plan.carry_out(true)?;
            observer.note(&format!("Put the hooks for {} into this worktree.", host.name()));
        }
        plan.failures.iter().for_each(|failure| observer.warn(&failure.to_string()));
    }
    Ok(())
}

fn named_or(
    name: Option<&str>,
    by_default: impl Fn(&dyn Integration) -> bool,
) -> Result<Vec<&'static dyn Integration>> {
    match name {
        Some(name) => Ok(vec![hosts::agent(name)?]),
        None => Ok(hosts::agents().filter(|host| by_default(*host)).collect()),
    }
}

fn advice(host: &dyn Integration) -> Vec<String> {
    let (name, agent) = (host.name(), host.conventions());
    let subfolders = (!agent.reads_settings_above).then(|| {
        format!("It reads settings only in the folder where it starts. Before you start it in another, run `git chapters install {name}` there.")
    });
    [agent.asks.into()].into_iter().chain(subfolders).chain([agent.usage.into()]).collect()
}

fn report(plan: Plan) -> Installation {
    let describe = |Step { path, before, after }| {
        let (action, diff) = match (before, after) {
            (Some(before), Some(after)) => {
                let diff = TextDiff::from_lines(&before, &after);
                ("change", Some(diff.unified_diff().context_radius(0).to_string()))
            }
            (None, _) => ("create", None),
            (_, None) => ("remove", None),
        };
        ChangedFile { path, action, diff }
    };
    let (host, files) = (plan.host.name(), plan.steps.into_iter().map(describe).collect());
    Installation { host, files, advice: Vec::new(), compaction: None, failures: plan.failures }
}
