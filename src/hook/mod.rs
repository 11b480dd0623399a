//! The front end that hosts call. Whatever goes wrong, the user's turn goes on, with a warning.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::Environment;
use crate::context::{Context, Observer};
use crate::error::{Error, Result};
use crate::hosts::integration::{self, HookCall, HookEvent, HookReply};
use crate::hosts::{self, Host, hook_caller};
use crate::ops;
use crate::ops::hook::Hook;
use crate::ops::hook::failures::{HookFailure, record_failure};
use crate::ops::install::is_installed;
use crate::store::Store;

/// How long a hook waits for another writer. A later hook makes up for what it leaves.
const LOCK_TIMEOUT: Duration = Duration::from_secs(2);

/// A hook as the host ran it.
pub struct Invocation<'a> {
    /// If there is none, the host is told from the input.
    pub host: Option<&'a str>,
    /// For a hook that runs in every project: answer only in those that installed it.
    pub if_installed: bool,
}

/// What to tell the host.
pub struct Answer {
    pub reply: Option<Value>,
    /// Also in the reply.
    pub warnings: Vec<String>,
}

impl Invocation<'_> {
    pub fn answer(&self, environment: Environment, input: Vec<u8>) -> Answer {
        let mut run = Run { environment, host: None, call: None, reply: HookReply::default() };
        match self.run(&mut run, input) {
            Ok(true) => {}
            Ok(false) => return Answer { reply: None, warnings: Vec::new() },
            Err(error) => run.fail(&error),
        }
        let reply = hook_caller::reply(run.host, run.call.as_ref(), &run.reply);
        // Even an empty reply tells a plugin that this project has opted in.
        let is_wanted = self.if_installed || !reply.is_empty();
        Answer { reply: is_wanted.then_some(reply.into()), warnings: run.reply.warnings }
    }

    /// False if this project did not ask for the hook.
    fn run(&self, run: &mut Run, input: Vec<u8>) -> Result<bool> {
        run.host = self.host.map(hosts::named).transpose()?;
        let payload = integration::parse_payload(input)?;
        let host = *run.host.get_or_insert_with(|| hook_caller::guess(&run.environment, &payload));
        let integration = hosts::integration_of(host)?;
        let call = &*run.call.insert(integration.parse_hook(payload)?);
        let directory = integration.project_directory(&run.environment).or(call.directory.clone());
        if let Some(directory) = directory.filter(|directory| directory.is_dir()) {
            run.environment = run.environment.within(directory);
        }
        if self.if_installed && !is_installed(&Store::open(&run.environment)?, host) {
            return Ok(false);
        }
        if call.event == HookEvent::Other {
            return Ok(true);
        }
        if let Some(caller) = hook_caller::other(&run.environment, host, call)? {
            let has_own_hook = is_installed(&Store::open(&run.environment)?, caller);
            return if has_own_hook {
                Ok(false)
            } else {
                Err(hook_caller::not_archived(caller, host))
            };
        }

        let warnings = Arc::new(Warnings::default());
        let cap = integration.context_cap(self.host.is_some());
        let hook = Hook { host, integration, call, cap };
        let outcome = ops::open(run.environment.clone(), warnings.clone()).and_then(|cx| {
            let _auto_gc = ops::gc::auto::guard(&cx, std::env::current_exe().ok());
            ops::hook::answer(&Context { lock_timeout: LOCK_TIMEOUT, ..cx }, &hook, &mut run.reply)
        });
        run.reply.warnings.append(&mut warnings.0.lock().expect("no holder panics"));
        outcome.map(|()| true)
    }
}

/// What is known of a hook so far.
struct Run {
    environment: Environment,
    host: Option<&'static dyn Host>,
    call: Option<HookCall>,
    reply: HookReply,
}

impl Run {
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
