//! Asks Codex itself, over its JSON-RPC interface, for an empty thread with a title and a mode.

use std::io::{self, BufRead, BufReader, Write};
use std::process::{ChildStdin, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::Environment;
use crate::hosts::integration::{ChildSpec, PROGRAM};

const TIMEOUT: Duration = Duration::from_secs(20);

/// The new thread's id.
pub fn make_thread(environment: &Environment, spec: &ChildSpec) -> io::Result<String> {
    let mut command = environment.command("codex");
    command.arg("app-server").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut process = command.spawn()?;
    let (input, output) = process.stdin.take().zip(process.stdout.take()).expect("both are piped");
    let (sender, lines) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });

    let made = Server { input, lines: &lines }.make_thread(environment, spec);
    // With its input closed, the server writes the thread out, lets go of it, and ends.
    while made.is_ok() && lines.recv_timeout(TIMEOUT).is_ok() {}
    process.kill()?;
    process.wait()?;
    made
}

struct Server<'a> {
    input: ChildStdin,
    lines: &'a Receiver<String>,
}

impl Server<'_> {
    fn make_thread(mut self, environment: &Environment, spec: &ChildSpec) -> io::Result<String> {
        let client = json!({"name": PROGRAM, "version": env!("CARGO_PKG_VERSION")});
        let capabilities = json!({"experimentalApi": true});
        self.call("initialize", json!({"clientInfo": client, "capabilities": capabilities}))?;
        let directory = environment.directory().to_string_lossy();
        let started = self.call("thread/start", json!({"cwd": directory}))?;
        let id = started["thread"]["id"].as_str();
        let id = id.ok_or_else(|| io::Error::other("it named no thread"))?;
        // Naming the thread creates its log. A mode that is set before then is lost.
        self.call("thread/name/set", json!({"threadId": id, "name": spec.title}))?;
        if spec.planning {
            let settings =
                json!({"model": started["model"], "reasoning_effort": started["reasoningEffort"]});
            let mode = json!({"mode": "plan", "settings": settings});
            self.call(
                "thread/settings/update",
                json!({"threadId": id, "collaborationMode": mode}),
            )?;
        }
        Ok(id.to_owned())
    }

    fn call(&mut self, method: &str, params: Value) -> io::Result<Value> {
        writeln!(self.input, "{}", json!({"id": method, "method": method, "params": params}))?;
        loop {
            let line = self.lines.recv_timeout(TIMEOUT);
            let line = line.map_err(|_| io::Error::other(format!("{method} got no answer")))?;
            let mut message: Value = serde_json::from_str(&line)?;
            if message["id"] != method {
                continue;
            }
            return match message["error"]["message"].as_str() {
                Some(refusal) => Err(io::Error::other(format!("{method}: {refusal}"))),
                None => Ok(message["result"].take()),
            };
        }
    }
}
