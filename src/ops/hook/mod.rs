//! What happens by itself inside a host: what each event of a hook sets off.

mod clear;
mod compaction;
pub mod failures;

use std::path::Path;
use std::thread;
use std::time::{Duration, Instant};

use jiff::{SignedDuration, Timestamp};

use super::files;
use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::{Error, ErrorKind, Result};
use crate::hosts::integration::{HookCall, HookEvent, HookReply, Integration, ToolResult};
use crate::import::{self, Options, Reach};
use crate::logs::{Log, find};
use crate::stub;
use crate::text::grouped;
use crate::tokens;
use crate::window;

/// How far back the first session in a project looks for logs to catch up on.
const FIRST_LOOK_BACK: SignedDuration = SignedDuration::from_hours(24);

/// Files get their times from a coarser clock, and a session may start its log before its hook.
const CLOCK_SLACK: SignedDuration = SignedDuration::from_secs(10);

/// By default a result is stubbed above a twentieth of the window, and never below this.
const SMALLEST_DEFAULT_STUB_TOKENS: usize = 1600;

/// One run of a hook.
pub struct Hook<'a> {
    pub host: &'static dyn Integration,
    pub call: &'a HookCall,
    /// The most bytes of context that reach the model whole.
    pub cap: Option<usize>,
}

/// Fills in `reply` as it goes, so that a later failure costs nothing that came before.
pub fn answer(cx: &Context, hook: &Hook, reply: &mut HookReply) -> Result<()> {
    window::remember_hook(&cx.store, hook.host.name(), hook.call);
    clear::note_who_may_clear(cx, hook)?;
    if matches!(hook.call.event, HookEvent::Prompted | HookEvent::ToolAnswered) {
        reply.context = compaction::if_due(cx, hook)?;
    }
    let did_work = match hook.call.event {
        HookEvent::Started => catch_up(cx, hook)?,
        HookEvent::Cleared => {
            reply.context = clear::notice_after_clear(cx, hook)?;
            catch_up(cx, hook)?
        }
        HookEvent::Prompted | HookEvent::TurnEnded => {
            archive_own_log(cx, hook, Reach::FullChapters)?
        }
        HookEvent::Compacting | HookEvent::Clearing | HookEvent::Ended => {
            archive_own_log(cx, hook, Reach::OpenTurn)?
        }
        HookEvent::SummaryWanted => {
            reply.context = compaction::in_place_of_summary(cx, hook)?;
            true
        }
        HookEvent::Discarding | HookEvent::Compacted => {
            reply.context = Some(compaction::after_summary(cx, hook)?);
            true
        }
        HookEvent::ToolAnswered => {
            let stubbed = stub_on_arrival(cx, hook);
            reply.result = stubbed.map_err(|error| error.about("a large result stays inline"))?;
            reply.result.is_some()
        }
        HookEvent::Other => false,
    };
    if did_work { failures::forget_failures_mended_by(&cx.store, hook) } else { Ok(()) }
}

/// False if the log has not grown enough to be worth reading.
fn archive_own_log(cx: &Context, hook: &Hook, reach: Reach) -> Result<bool> {
    if let Some(log) = hook.call.log.as_ref().filter(|_| hook.call.event == HookEvent::TurnEnded) {
        // What is still missing after that is archived by the next hook.
        is_flushed_within(hook, &cx.locate(log), Duration::from_secs(2));
    }
    // Hosts write no log before the first prompt, and a session can end without one.
    let may_lack_log =
        matches!(hook.call.event, HookEvent::Prompted | HookEvent::Clearing | HookEvent::Ended);
    match own_log(cx, hook)? {
        Some(log) => archive_quickly(cx, vec![log], reach),
        None if may_lack_log => Ok(false),
        None => Err(hook.has_no_log()),
    }
}

/// A host writes its log in batches, a fraction of a second apart.
fn is_flushed_within(hook: &Hook, log: &Path, patience: Duration) -> bool {
    let start = Instant::now();
    while !hook.host.is_flushed(hook.call, log) {
        if start.elapsed() > patience {
            return false;
        }
        thread::sleep(Duration::from_millis(20));
    }
    true
}

fn archive_quickly(cx: &Context, logs: Vec<Log>, reach: Reach) -> Result<bool> {
    let archived =
        import::archive_logs(cx, logs, &Options { reach, quick: true, ..Options::default() })?;
    let mut failures = archived.failures.into_iter();
    let Some(first) = failures.next() else { return Ok(!archived.sessions.is_empty()) };
    failures.for_each(|failure| cx.observer.warn(&failure.to_string()));
    Err(first)
}

fn own_log(cx: &Context, hook: &Hook) -> Result<Option<Log>> {
    match hook.call.log.as_ref().map(|path| cx.locate(path)).filter(|path| path.exists()) {
        Some(path) => Log::of(hook.host, path.into()).map(Some),
        None => find::of_session(&cx.store, &hook.session()),
    }
}

/// A host that crashed ran no last hook, so this takes every log written since the last start.
fn catch_up(cx: &Context, hook: &Hook) -> Result<bool> {
    let name = format!("caught-up/{}.json", hook.host.name());
    let now = Timestamp::now();
    let since = cx.store.read_local(&name).ok().flatten().unwrap_or(now - FIRST_LOOK_BACK);
    let found = find::of_hosts(&cx.store, &[hook.host])?;
    let is_fresh = |written: Option<Timestamp>| written.is_none_or(|written| written >= since);
    for (_, fault) in found.unreadable.iter().filter(|(written, _)| is_fresh(*written)) {
        cx.observer.warn(&format!("cannot catch up on a log: {fault}"));
    }
    let fresh = found.logs.into_iter().filter(|log| is_fresh(log.revision.written));
    let logs = own_log(cx, hook).ok().flatten().into_iter().chain(fresh);
    let outcome = archive_quickly(cx, logs.collect(), Reach::OpenTurn);
    // One bad log is named once. Any other failure leaves the work for the next start.
    if outcome.as_ref().err().is_none_or(|error| error.kind() == ErrorKind::Input) {
        cx.store.write_local(&name, &(now - CLOCK_SLACK))?;
    }
    outcome.map(|_| true)
}

/// Stands in for context that the host would clip. `path` is from the top of the project.
fn cite(cx: &Context, what: &str, bytes: usize, cap: usize, path: &str) -> String {
    let [bytes, cap] = [bytes, cap].map(grouped);
    let problem = format!(
        "this session's {what} is {bytes} bytes even when folded, and a hook can give {cap}"
    );
    cx.observer.warn(&format!("{problem}, so the agent is told to read {path}"));
    format!("Before anything else, read {} in full: {problem}.", files::as_seen_from_here(cx, path))
}

fn stub_on_arrival(cx: &Context, hook: &Hook) -> Result<Option<serde_json::Value>> {
    let Some(ToolResult { whole, stubbed }) = ToolResult::of(hook.host, hook.call)? else {
        return Ok(None);
    };
    // Other bytes are left to the host's own side file, which archiving keeps as it is.
    let Ok(text) = String::from_utf8(whole) else { return Ok(None) };
    let by_default = || {
        (window::of_session(cx, hook.host, &hook.call.session) / 20)
            .max(SMALLEST_DEFAULT_STUB_TOKENS)
    };
    let limit = cx.settings.arrival_stub_tokens.map_or_else(by_default, usize::from);
    if tokens::estimate(&text) <= limit.max(stub::LARGEST_TOKENS) {
        return Ok(None);
    }
    Ok(Some(stubbed(stub::pin(cx, text)?.stub)))
}

impl Hook<'_> {
    fn session(&self) -> SessionKey {
        SessionKey::new(self.host.name(), &self.call.session)
    }

    fn has_no_log(&self) -> Error {
        Error::not_found(format!("found no log of {}", self.session()))
            .with_hint("if the agent keeps its logs elsewhere, name one to `git chapters archive`")
    }
}
