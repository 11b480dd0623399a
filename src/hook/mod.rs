//! The front end that hosts call. Whatever goes wrong, the user's turn goes on, with a warning.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use jiff::Timestamp;
use serde_json::Value;

use crate::Environment;
use crate::context::{Context, Observer};
use crate::error::{Error, Result};
use crate::hosts::integration::{HookCall, HookEvent, HookReply};
use crate::hosts::{self, Host};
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
        let mut run = Run { environment, host: None, event: None, reply: HookReply::default() };
        match self.run(&mut run, input) {
            Ok(true) => {}
            Ok(false) => return Answer { reply: None, warnings: Vec::new() },
            Err(error) => run.fail(&error),
        }
        let reply = run.reply.to_json(run.event.as_deref().unwrap_or_default());
        // Even an empty reply tells a plugin that this project has opted in.
        let is_wanted =
            self.if_installed || reply.as_object().is_some_and(|reply| !reply.is_empty());
        Answer { reply: is_wanted.then_some(reply), warnings: run.reply.warnings }
    }

    /// False if this project did not ask for the hook.
    fn run(&self, run: &mut Run, input: Vec<u8>) -> Result<bool> {
        run.host = self.host.map(hosts::named).transpose()?;
        let call = HookCall::parse(input)?;
        run.event = Some(call.name.clone());
        let host = *run.host.get_or_insert_with(|| hosts::behind_hook(&run.environment, &call));
        let integration = hosts::integration_of(host)?;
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

        let warnings = Arc::new(Warnings::default());
        let hook = Hook { host, call: &call, cap: integration.context_cap(self.host.is_some()) };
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
    event: Option<String>,
    reply: HookReply,
}

impl Run {
    fn fail(&mut self, error: &Error) {
        self.reply.warnings.push(format!("the hook failed: {}", error.in_full()));
        let failure = HookFailure {
            host: self.host.map(|host| host.name().to_owned()),
            event: self.event.clone(),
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
    fn warn(&self, message: &str) {
        self.0.lock().expect("no holder panics").push(message.to_owned());
    }
}
