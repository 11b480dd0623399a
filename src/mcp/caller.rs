//! Which session is calling an MCP tool. The server outlives sessions, so each call is asked.

use std::cmp::Reverse;
use std::thread;
use std::time::Duration;

use serde_json::{Map, Value};

use crate::context::Context;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::hosts::integration::LogTail;
use crate::hosts::{self, Caller};
use crate::logs::{Log, find};
use crate::ops;
use crate::ops::select::Session;

/// A call that is being made is near the end of one of the logs that were written last.
const RECENT_LOGS: usize = 16;

const TAIL_BYTES: u64 = 1 << 20;

/// A host may write the call to its log a moment after it sends it, and with it the turn so far.
const PAUSES_MS: [u64; 6] = [0, 100, 200, 400, 800, 1600];

/// The session that a call's `_meta` points to, else the one that a command would take.
pub fn caller(cx: &Context, meta: &Map<String, Value>) -> Result<Session> {
    let clue = hosts::ALL.iter().find_map(|host| Some((host.name(), host.mcp_caller(meta)?)));
    let found = match clue {
        Some((host, Caller::Session(id))) => {
            Some(Session::of(&cx.store, SessionKey::new(host, id)))
        }
        Some((host, Caller::ToolCall(id))) => log_with_call(cx, host, &id).map(Session::from),
        None => None,
    };
    found.map_or_else(|| ops::select::session(cx, None), Ok)
}

fn log_with_call(cx: &Context, host: &str, id: &str) -> Option<Log> {
    let quoted = Value::from(id).to_string();
    PAUSES_MS.into_iter().find_map(|pause| {
        thread::sleep(Duration::from_millis(pause));
        let mut logs = find::of_hosts(&cx.store, &[hosts::named(host).ok()?]).ok()?.logs;
        logs.sort_by_key(|log| Reverse(log.revision.written));
        logs.into_iter().take(RECENT_LOGS).find(|log| {
            let tail = LogTail::read(&log.source.path, TAIL_BYTES);
            tail.is_ok_and(|tail| tail.rfind(&quoted).is_some())
        })
    })
}
