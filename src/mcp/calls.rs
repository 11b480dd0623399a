//! Each tool: read the arguments, call one operation, word the result for a model.

use rmcp::model::JsonObject;

use super::arguments::Arguments;
use super::wording;
use crate::artifact::{self, Action, Cursor, PAGE_TOKENS, Page, Paging};
use crate::context::Context;
use crate::error::{Error, ErrorKind, Result};
use crate::import::Range;
use crate::mcp::caller;
use crate::ops;
use crate::ops::handoff::HandOff;
use crate::ops::select::Session;
use crate::rules::Status;
use crate::search::{self, Filter, Request};

/// A model's window is small, and hosts clip a large result without asking.
const HITS: usize = 5;
const MOST_HITS: usize = 40;
const SESSIONS: usize = 10;
const STATE_TOKENS: usize = 4000;
const MOST_TOKENS: usize = 8000;
/// Gemini CLI and Codex clip at 40,000 bytes, and opencode at 2,000 lines.
const MOST_BYTES: usize = 36_000;
const MOST_LINES: usize = 1900;

pub struct Call {
    pub cx: Context,
    pub meta: JsonObject,
    pub arguments: Arguments,
}

impl Call {
    pub fn search(&self) -> Result<String> {
        let given = &self.arguments;
        let filter =
            Filter { kinds: given.optional("kind")?.into_iter().collect(), ..self.filter()? };
        let limit = given.optional("limit")?.unwrap_or(HITS).min(MOST_HITS);
        let request =
            Request { query: given.required("query")?, regex: given.flag("regex")?, filter, limit };
        let found = ops::search(&self.cx, request, given.text("session")?.as_deref())?;
        let remarks = found.remarks(&format!("limit (at most {MOST_HITS})"));
        Ok(ops::search::list_hits(Some(&self.cx), &found.hits) + &remarks.join("\n"))
    }

    pub fn log(&self) -> Result<String> {
        let filter = self.filter()?;
        let mut log = ops::log::log(&self.cx.past_damage(), &filter)?;
        log.keep_newest(self.arguments.optional("limit")?.unwrap_or(SESSIONS));
        let waiting = ops::waiting::admitted(&self.cx, &log.filter);
        self.paged(&wording::log(&self.cx, &log, &waiting))
    }

    pub fn state(&self) -> Result<String> {
        let name = self.arguments.required::<String>("session")?;
        let tokens = self.arguments.optional("tokens")?.unwrap_or(STATE_TOKENS).min(MOST_TOKENS);
        let session = ops::select::session(&self.cx, Some(&name))?;
        Ok(wording::state(&self.cx, &ops::state::state(&self.cx, &session, tokens)?))
    }

    pub fn blame(&self) -> Result<String> {
        let blame = ops::blame(&self.cx, &self.arguments.required::<String>("path")?)?;
        self.paged(&wording::blame(&self.cx, &blame))
    }

    pub fn artifact(&self) -> Result<String> {
        let given = &self.arguments;
        let action = match given.required::<String>("action")?.as_str() {
            "toc" => Action::Toc,
            "read" => Action::Read,
            "search" => Action::Search {
                query: given.required("query")?,
                regex: given.flag("regex")?,
                context: given.optional("context")?.unwrap_or(1),
            },
            other => {
                return Err(Error::usage(format!("there is no action {other:?}"))
                    .with_hint("use toc, search or read"));
            }
        };
        let path = given.required::<String>("path")?;
        let fill = |paging| Ok(ops::artifact::look_inside(&self.cx, &path, &action, paging)?.page);
        Ok(self.page(fill)?.render(go_on))
    }

    pub fn rules(&self) -> Result<String> {
        // The project's rules bind even when no session can be told.
        let session = match self.arguments.text("session")? {
            Some(_) => Some(self.session()?),
            None => self.session().ok(),
        };
        let task = self.arguments.text("task")?.unwrap_or_default();
        let rules = ops::rules::rules_for(&self.cx, &task, session.as_ref())?.to_string();
        Ok(match session {
            Some(_) => rules,
            None => format!(
                "{}\nYour session is not known, so any rules of its own are missing; name it as session.",
                rules.trim_end()
            ),
        })
    }

    pub fn propose_rule(&self) -> Result<String> {
        let rule =
            ops::rules::add_rule(&self.cx, &self.arguments.required::<String>("text")?, None)?;
        Ok(match rule.status {
            Status::Approved => format!("That is rule {} already, and it binds.", rule.id),
            _ => format!(
                "Proposed as rule {0}. It does not bind until a person approves it: tell the user \
                 of `git chapters rules approve {0}`, and do not run that yourself.",
                rule.id
            ),
        })
    }

    pub fn segment(&self) -> Result<String> {
        let turns = ops::segment(&self.cx, &self.session()?.log_or_error()?)?;
        if turns.is_empty() {
            return Ok("Every turn is archived.".to_owned());
        }
        let rows: String = turns.iter().map(|turn| format!("{turn}\n")).collect();
        Ok(self.page(|paging| artifact::answer(&rows, &Action::Read, paging))?.render(go_on)
            + "To choose the chapters, give chapters_continue ranges that cover these numbers in \
               order, with no gap. Without them it chooses.")
    }

    pub fn hand_off(&self, fork: bool) -> Result<String> {
        let given = &self.arguments;
        let ranges =
            given.text("ranges")?.map(|json| Range::parse_list(&json, "ranges")).transpose()?;
        let request = HandOff {
            fork,
            title: given.text("title")?,
            note: given.text("note")?,
            at: given.optional("at")?,
            unfinished: given.flag("unfinished")?,
            host: given.text("to")?,
            window: given.optional("window")?,
            system_tokens: given.optional("system_tokens")?,
            fold: given.flag("fold")?,
            no_plan: given.flag("no_plan")?,
            dry_run: given.flag("dry_run")?,
            ranges: ranges.filter(|ranges| !ranges.is_empty()),
            ..HandOff::default()
        };
        let handed_off =
            ops::handoff::launch::hand_off_and_launch(&self.cx, &self.session()?, &request)
                .map_err(flags_as_arguments)?;
        // The notice is for the child. Here it would only fill the window that is being left.
        let lead = if request.dry_run { "" } else { "Tell the user: " };
        Ok(format!("{lead}{}\nBudget: {}.", handed_off.what_next(), handed_off.budget))
    }

    fn session(&self) -> Result<Session> {
        match self.arguments.text("session")? {
            Some(name) => ops::select::session(&self.cx, Some(&name)),
            None => caller::caller(&self.cx, &self.meta),
        }
    }

    fn filter(&self) -> Result<Filter> {
        let given = &self.arguments;
        Ok(Filter {
            host: given.text("host")?,
            file: given.text("file")?,
            branch: given.text("branch")?,
            prompts: given.flag("prompts")?,
            since: given.parsed("since", search::day)?,
            until: given.parsed("until", search::day)?,
            ..Filter::default()
        })
    }

    /// A text that fits one page is given as it is.
    fn paged(&self, text: &str) -> Result<String> {
        let page = self.page(|paging| artifact::answer(text, &Action::Read, paging))?;
        Ok(if page.text == text { page.text } else { page.render(go_on) })
    }

    /// The page that was asked for, or a shorter one if a host would clip that.
    fn page(&self, fill: impl Fn(Paging) -> Result<Page>) -> Result<Page> {
        let mut paging = Paging {
            from: self.arguments.optional("from")?.unwrap_or(Cursor::START),
            to: self.arguments.optional("to")?,
            tokens: self.arguments.optional("tokens")?.unwrap_or(PAGE_TOKENS).min(MOST_TOKENS),
        };
        loop {
            let page = fill(paging)?;
            if page.text.len() <= MOST_BYTES && page.text.lines().count() <= MOST_LINES {
                return Ok(page);
            }
            paging.tokens = paging.tokens * 3 / 4;
        }
    }
}

fn go_on(next: Cursor) -> String {
    format!("from=\"{next}\"")
}

/// The remedies for a refusal are worded for the command line.
fn flags_as_arguments(error: Error) -> Error {
    match error.hint() {
        Some(hint) if matches!(error.kind(), ErrorKind::OverBudget | ErrorKind::Usage) => {
            let hint = format!(
                "{hint} (this tool takes a flag as an argument: no_plan for --no-plan, session for a name)"
            );
            error.with_hint(hint)
        }
        _ => error,
    }
}
