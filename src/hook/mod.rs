//! The front end that hosts call. Whatever goes wrong, the user's turn goes on, with a warning.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::Environment;
use crate::context::{Context, Observer};
use crate::error::{Error, Result};
use crate::hosts::integration::{self, HookCall, HookEvent, HookReply, Integration, common_hooks};
use crate::hosts::{self, hook_caller};
use crate::ops;
use crate::ops::hook::Hook;
use crate::ops::hook::failures::{HookFailure, record_failure};
use crate::ops::install::is_installed;
use crate::store::Store;

/// How long a hook waits for another writer. A later hook makes up for what it leaves.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// What to tell the host.
pub struct Answer {
    pub reply: Option<Value>,
    /// Also in the reply.
    pub warnings: Vec<String>,
}

/// What is known of a hook so far.
struct Run {
    environment: Environment,
    host: Option<&'static dyn Integration>,
    call: Option<HookCall>,
    reply: HookReply,
}

/// With no `host`, that is told from the input. `if_installed` is for a hook that runs in every
/// project, and is to answer only in those that installed it.
pub fn answer(
    environment: Environment,
    host: Option<&str>,
    if_installed: bool,
    input: Vec<u8>,
) -> Answer {
    let mut run = Run { environment, host: None, call: None, reply: HookReply::default() };
    match run.answer(host, if_installed, input) {
        Ok(true) => {}
        Ok(false) => return Answer { reply: None, warnings: Vec::new() },
        Err(error) => run.fail(&error),
    }
    let reply = match run.host {
        Some(host) => host.hook_reply(run.call.as_ref(), &run.reply),
        // A warning still gets through to most.
        None => common_hooks::reply(None, &run.reply),
    };
    // Even an empty reply tells a plugin that this project has opted in.
    let is_wanted = if_installed || !reply.is_empty();
    Answer { reply: is_wanted.then_some(reply.into()), warnings: run.reply.warnings }
}

impl Run {
    /// False if this project did not ask for the hook.
    fn answer(&mut self, name: Option<&str>, if_installed: bool, input: Vec<u8>) -> Result<bool> {
        let Self { environment, host, call, reply } = self;
        *host = name.map(hosts::agent).transpose()?;
        let payload = integration::parse_payload(input)?;
        let host = *host.get_or_insert_with(|| hook_caller::guess(environment, &payload));
        let call = &*call.insert(host.parse_hook(payload)?);
        let directory = host.project_directory(environment).or(call.directory.clone());
        if let Some(directory) = directory.filter(|directory| directory.is_dir()) {
            *environment = environment.within(directory);
        }
        if if_installed && !is_installed(&Store::open(environment)?, host) {
            return Ok(false);
        }
        if call.event == HookEvent::Other {
            return Ok(true);
        }
        match hook_caller::other(environment, host, call)? {
            Some(caller) if is_installed(&Store::open(environment)?, caller) => return Ok(false),
            Some(caller) => return Err(hook_caller::not_archived(caller, host)),
            None => {}
        }

        let warnings = Arc::new(Warnings::default());
        let hook = Hook { host, call, cap: host.context_cap(name.is_some()) };
        let outcome = ops::open(environment.clone(), warnings.clone()).and_then(|cx| {
            let _auto_gc = ops::gc::auto::guard(&cx, std::env::current_exe().ok());
            ops::hook::answer(&Context { lock_timeout: LOCK_TIMEOUT, ..cx }, &hook, reply)
        });
        reply.warnings.append(&mut warnings.0.lock().expect("no holder panics"));
        outcome.map(|()| true)
    }

    fn fail(&mut self, error: &Error) {
        self.reply.warnings.push(format!("the hook failed: {}", error.in_full()));
        let failure = HookFailure {
            host: self.host.map(|host| host.name().to_owned()),
            event: self.call.as_ref().map(|call| call.name.clone()),
            time: Timestamp::now(),
            message: error.to_string(),
        };
        // If even this cannot be written, `status` will meet the same fault and name it.
        record_failure(&self.environment, failure).ok();
    }
}

#[derive(Default)]
struct Warnings(Mutex<Vec<String>>);

impl Observer for Warnings {
    fn changed(&self, message: &str) {
        self.warn(message);
    }

    fn warn(&self, message: &str) {
        self.0.lock().expect("no holder panics").push(message.to_owned());
    }
}
