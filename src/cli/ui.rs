//! What every command is given: the archive, and a way to present its result.

use std::cell::{OnceCell, RefCell};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::console::Console;
use crate::Environment;
use crate::chapter::names::FOLDER;
use crate::context::Context;
use crate::error::{Error, ErrorKind, IoContext, Result};
use crate::ops;
use crate::ops::gc::auto::AutoGc;
use crate::text::printable;

pub struct Ui {
    directory: PathBuf,
    pub json: bool,
    pub console: Arc<Console>,
    /// JSON that waits for the end of the command, when an error may have to stand beside it.
    result: RefCell<Option<Map<String, Value>>>,
    upkeep: OnceCell<AutoGc>,
    /// The archive, if it had not been made when the command opened it.
    unmade: RefCell<Option<Context>>,
}

impl Ui {
    pub fn new(directory: Option<PathBuf>, json: bool) -> Self {
        Self {
            directory: directory.unwrap_or_else(|| ".".into()),
            json,
            console: Arc::new(Console::new()),
            result: RefCell::default(),
            upkeep: OnceCell::new(),
            unmade: RefCell::default(),
        }
    }

    pub fn environment(&self) -> Result<Environment> {
        let directory = std::path::absolute(&self.directory).or_cannot("enter", &self.directory)?;
        Ok(Environment::new(directory, std::env::vars_os()))
    }

    pub fn open(&self) -> Result<Context> {
        self.open_in(self.environment()?)
    }

    /// The archive that `place` leads into, which `--everywhere` may have found in another project.
    pub fn open_around(&self, place: Option<&str>) -> Result<Context> {
        let here = self.environment()?;
        let top = place.and_then(|place| Some(place.split_once(FOLDER)?.0));
        let there = top.filter(|top| !top.is_empty()).map(|top| here.within(top));
        self.open_in(there.filter(|there| there.directory().join(FOLDER).is_dir()).unwrap_or(here))
    }

    fn open_in(&self, environment: Environment) -> Result<Context> {
        let cx = ops::open(environment, self.console.clone())?;
        self.upkeep.get_or_init(|| ops::gc::auto::guard(&cx, std::env::current_exe().ok()));
        if !cx.store.exists() {
            self.unmade.replace(Some(cx.clone()));
        }
        Ok(cx)
    }

    /// If the command made the archive, says what may surprise about it, once.
    pub fn remark_on_first_use(&self) {
        let made = self.unmade.take().filter(|cx| cx.store.exists());
        for remark in made.iter().flat_map(ops::overview::first_use_remarks) {
            self.console.say(&format!("note: {remark}"));
        }
    }

    /// Gives `result` as JSON if that was asked for, else the text. If the work only partly
    /// succeeded, the command then returns its error.
    pub fn present(&self, result: &impl Serialize, text: impl FnOnce() -> String) -> Result<()> {
        if !self.json {
            return self.print(text().as_bytes());
        }
        self.result.replace(Some(fields(result)?));
        Ok(())
    }

    /// Prints the JSON that waits, with every warning so far.
    pub fn flush(&self) -> Result<()> {
        let Some(mut result) = self.result.take() else { return Ok(()) };
        let warnings = self.console.warnings();
        result.extend((!warnings.is_empty()).then(|| ("warnings".into(), warnings.into())));
        self.print(format!("{}\n", Value::Object(result)).as_bytes())
    }

    /// Byte for byte into a pipe or a file. A terminal gets control sequences spelled out.
    pub fn print(&self, bytes: &[u8]) -> Result<()> {
        if io::stdout().is_terminal() {
            self.print_trusted(printable(&String::from_utf8_lossy(bytes)).as_bytes())
        } else {
            self.print_trusted(bytes)
        }
    }

    /// For output in which every control sequence is our own.
    pub fn print_trusted(&self, bytes: &[u8]) -> Result<()> {
        self.console.clear_bar();
        let mut stdout = io::stdout().lock();
        match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
            // The reader has seen all that it wanted.
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            written => written.or_cannot("write", Path::new("standard output")),
        }
    }

    pub fn fail(&self, error: &Error) -> ExitCode {
        self.console.say(&format!("error: {error}"));
        if let Some(budget) = error.budget() {
            self.console.show_shares(budget);
        }
        if let Some(hint) = error.hint() {
            self.console.say(&format!("hint: {hint}"));
        }
        if self.json {
            let mut result = self.result.take().unwrap_or_default();
            let (kind, message, hint) = (error.kind(), error.to_string(), error.hint());
            result.insert("error".into(), json!({"kind": kind, "message": message, "hint": hint}));
            result.extend(error.budget().map(|budget| ("budget".into(), json!(budget))));
            self.present(&result, String::new).and_then(|()| self.flush()).ok();
        }
        ExitCode::from(match error.kind() {
            ErrorKind::Usage | ErrorKind::Settings => 2,
            ErrorKind::OverBudget => 3,
            ErrorKind::Remote => 4,
            _ => 1,
        })
    }
}

fn fields(result: &impl Serialize) -> Result<Map<String, Value>> {
    match serde_json::to_value(result) {
        Ok(Value::Object(fields)) => Ok(fields),
        Ok(other) => unreachable!("every result is an object, not {other}"),
        Err(cause) => Err(Error::input(format!("the result cannot be given as JSON: {cause}"))
            .with_hint("leave out --json, or rename the folder")),
    }
}
