//! What hosts have logged or told their hooks of their models' windows.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::conversation::Facts;
use crate::hosts::integration::HookCall;
use crate::store::Store;

/// An older session's window is taken from a later one with its model.
const MOST_SESSIONS: usize = 64;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct ReportedWindow {
    pub model: Option<String>,
    pub window: Option<usize>,
    pub system: Option<usize>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Reports {
    pub latest: ReportedWindow,
    at: Option<Timestamp>,
    /// By id, newest first. Some hosts log no window, so only their hooks can tell it.
    sessions: Vec<(String, ReportedWindow)>,
}

/// `at` is when the host logged `facts`. An older report does not replace a newer one.
pub fn remember_window(store: &Store, host: &str, facts: &Facts, at: Option<Timestamp>) {
    let mut reports = Reports::of(store, host);
    let Facts { model, window, system_tokens: system, .. } = facts.clone();
    if at >= reports.at && reports.update_latest(ReportedWindow { model, window, system }, at) {
        reports.save(store, host);
    }
}

/// Costs a write only when a session first tells its window, or changes it.
pub fn remember_hook(store: &Store, host: &str, call: &HookCall) {
    let Some(window) = call.window else { return };
    let mut reports = Reports::of(store, host);
    let known = reports.sessions.iter().position(|(id, _)| *id == call.session);
    let before = known.map(|at| reports.sessions.remove(at).1).unwrap_or_default();
    let model = call.model.clone().or(before.model.clone());
    let report = ReportedWindow { model, window: Some(window), system: None };
    if report != before {
        reports.sessions.insert(0, (call.session.clone(), report.clone()));
        reports.sessions.truncate(MOST_SESSIONS);
        reports.update_latest(report, Some(Timestamp::now()));
        reports.save(store, host);
    }
}

impl Reports {
    /// A damaged file is as good as none, since the next report writes it afresh.
    pub fn of(store: &Store, host: &str) -> Self {
        store.read_local(&file_of(host)).ok().flatten().unwrap_or_default()
    }

    pub fn window_of(&self, session: &str) -> Option<usize> {
        self.sessions.iter().find(|(id, _)| id == session)?.1.window
    }

    /// The latest window that is not known to be another model's.
    pub fn window_with(&self, model: Option<&str>) -> Option<usize> {
        let reports = [&self.latest].into_iter().chain(self.sessions.iter().map(|(_, it)| it));
        reports
            .filter(|report| model.zip(report.model.as_deref()).is_none_or(|(a, b)| a == b))
            .find_map(|report| report.window)
    }

    /// True if that changed it.
    fn update_latest(&mut self, report: ReportedWindow, at: Option<Timestamp>) -> bool {
        let latest = ReportedWindow {
            window: report.window.or_else(|| self.window_with(report.model.as_deref())),
            system: report.system.or(self.latest.system),
            model: report.model.or(self.latest.model.clone()),
        };
        self.at = at;
        std::mem::replace(&mut self.latest, latest) != self.latest
    }

    /// A store that cannot take this fails the work in hand as well, which is reported.
    fn save(&self, store: &Store, host: &str) {
        if store.exists() {
            store.write_local(&file_of(host), self).ok();
        }
    }
}

fn file_of(host: &str) -> String {
    format!("windows/{}.json", host.replace(|c: char| !c.is_ascii_alphanumeric(), "-"))
}
