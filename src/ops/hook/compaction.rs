//! The checkpoint that replaces a host's summary, or follows it.

use std::fs::{self, File};
use std::io::ErrorKind as IoKind;
use std::time::Duration;

use super::{Hook, cite, is_flushed_within, own_log};
use crate::context::Context;
use crate::error::{Error, IoContext, Result};
use crate::hosts::integration::Compaction;
use crate::logs::Log;
use crate::ops::handoff::{self, HandOff};
use crate::stub;

/// Nothing, if the settings want the host's summary.
pub fn in_place_of_summary(cx: &Context, hook: &Hook) -> Result<Option<String>> {
    let asked = cx.settings.for_host(hook.host.name()).compaction;
    if hook.host.compaction(asked) == Compaction::Follow {
        return Ok(None);
    }
    let checkpoint = checkpoint(cx, hook, None);
    checkpoint.map(Some).map_err(|error| error.about("the agent's own summary is used"))
}

pub fn after_summary(cx: &Context, hook: &Hook) -> Result<String> {
    let checkpoint = checkpoint(cx, hook, hook.cap)?;
    match hook.cap.filter(|&cap| checkpoint.len() > cap) {
        Some(cap) => {
            Ok(cite(cx, "checkpoint", checkpoint.len(), cap, &stub::pin(cx, checkpoint)?.path))
        }
        None => Ok(checkpoint),
    }
}

/// For a compaction of which only the log tells. The first hook to see it takes it, though the
/// hooks of parallel calls run side by side.
pub fn if_due(cx: &Context, hook: &Hook) -> Result<Option<String>> {
    let (host, environment) = (hook.host, &cx.environment);
    let last = || host.last_compaction(environment, hook.call).map(|place| place.to_string());
    let Some(name) = host.next_compaction(environment, hook.call).or_else(last) else {
        return Ok(None);
    };
    let folder = cx.store.local_path("checkpoints-given");
    let given = folder.join(format!("{}-{name}", hook.session().digest()));
    if given.exists() {
        return Ok(None);
    }
    let checkpoint = after_summary(cx, hook);
    if !cx.store.exists() {
        return checkpoint.map(Some);
    }
    match fs::create_dir_all(&folder).and_then(|()| File::create_new(&given)) {
        Err(cause) if cause.kind() == IoKind::AlreadyExists => Ok(None),
        noted => noted.or_cannot("write", &given).and(checkpoint).map(Some),
    }
}

fn checkpoint(cx: &Context, hook: &Hook, cap: Option<usize>) -> Result<String> {
    let session = flushed_log(cx, hook)?.into();
    // The log lacks these words, at least until the compaction is over.
    let note = hook.call.instructions.as_ref().map(|words| format!("/compact {words}"));
    Ok(handoff::checkpoint(cx, &session, &HandOff { cap, note, ..HandOff::default() })?.notice)
}

fn flushed_log(cx: &Context, hook: &Hook) -> Result<Log> {
    let log = own_log(cx, hook)?.ok_or_else(|| hook.has_no_log())?;
    if is_flushed_within(hook, &log.source.path, Duration::from_secs(10)) {
        // Read again, because the log may have grown.
        return Ok(own_log(cx, hook)?.unwrap_or(log));
    }
    Err(Error::input(format!("{} lacks the latest message", log.source.path.display()))
        .with_hint("check that the agent can write its log"))
}
