//! Which agent ran a hook. Some agents run the hooks that were set up for another.

use std::path::Path;

use serde_json::Value;

use super::integration::{HookCall, Integration};
use super::{Host, agents, claude_code, detect};
use crate::Environment;
use crate::error::{Error, Result};

/// The agent behind a hook that does not name it. Its log may not exist yet.
pub fn guess(environment: &Environment, payload: &Value) -> &'static dyn Integration {
    let read =
        |agent: &'static dyn Integration| Some((agent, agent.parse_hook(payload.clone()).ok()?));
    let readings: Vec<_> = agents().filter_map(read).collect();
    let first = |fits: &dyn Fn(&dyn Integration, &HookCall) -> bool| {
        readings.iter().find(|(agent, call)| fits(*agent, call)).map(|(agent, _)| *agent)
    };
    let wrote = |host: &dyn Host, log: &Path| detect(log).is_ok_and(|it| it.name() == host.name());
    let knows =
        |host: &dyn Host, id: &str| matches!(host.find_session(environment, id), Ok(Some(_)));
    first(&|agent, call| call.log.as_ref().is_some_and(|log| keeps(environment, agent, log)))
        .or_else(|| first(&|agent, call| call.log.as_ref().is_some_and(|log| wrote(agent, log))))
        .or_else(|| first(&|agent, call| knows(agent, &call.session)))
        .or_else(|| first(&|_, _| readings.len() == 1))
        // The others took the layout of their hooks from this one.
        .unwrap_or(&claude_code::ClaudeCode)
}

/// The agent that ran the hook of `host`, if its log shows that to be another. Fails on a log that
/// is not understood.
pub fn other(
    environment: &Environment,
    host: &dyn Integration,
    call: &HookCall,
) -> Result<Option<&'static dyn Host>> {
    let Some(log) = call.log.as_ref().map(|log| environment.directory().join(log)) else {
        return Ok(None);
    };
    // A log that is absent or empty has nothing to be mistaken.
    if keeps(environment, host, &log) || !log.metadata().is_ok_and(|file| file.len() > 0) {
        return Ok(None);
    }
    let about = format!("the hook of {} was given another agent's log", host.name());
    let writer = detect(&log).map_err(|cause| cause.about(about))?;
    Ok((writer.name() != host.name()).then_some(writer))
}

/// For a `caller` that ran the hook of `host` and has none of its own.
pub fn not_archived(caller: &dyn Host, host: &dyn Host) -> Error {
    let (name, hook) = (caller.name(), host.name());
    let remedy = caller.integration().map_or("archive --all".into(), |_| format!("install {name}"));
    Error::input(format!("{name} ran the hook of {hook}, so its session was not archived"))
        .with_hint(format!("run `git chapters {remedy}`"))
}

fn keeps(environment: &Environment, agent: &dyn Integration, log: &Path) -> bool {
    (agent.conventions().home)(environment).is_some_and(|home| log.starts_with(home))
}
