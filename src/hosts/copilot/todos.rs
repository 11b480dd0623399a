//! The task list, which the agent keeps in a table by writing SQL.
//!
//! Its statements are run again on a table in memory. A log is not trusted, so only those made of
//! a few plain words are: none can open a file, loop, or make a value larger than itself.

use std::collections::VecDeque;
use std::sync::LazyLock;

use regex::Regex;
use rusqlite::Connection;
use serde::{Deserialize, Serialize};

use crate::conversation::{Entry, Event};
use crate::hosts::sink::remember;

const TABLE: &str =
    "CREATE TABLE todos (id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT,
    status TEXT DEFAULT 'pending', created_at TEXT, updated_at TEXT)";
const WORDS: &str = "( ) , . = != <> and conflict created_at current_timestamp datetime delete \
    description do excluded from id ignore in insert into is like not nothing null on or set status \
    title todos update updated_at values where";
const MOST_TASKS: usize = 1000;
const MOST_OPEN_CALLS: usize = 64;

/// A string, a comment, a word or a sign.
static TOKEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"'(?:[^']|'')*'|"[^"]*"|--[^\n]*|!=|<>|[0-9A-Za-z_]+|\S"#).expect("it is valid")
});

#[derive(Default, Serialize, Deserialize)]
pub struct Todos {
    /// The id, title and status of each.
    rows: Vec<(Option<String>, String, String)>,
    /// The id and query of each call that awaits its result.
    asked: VecDeque<(Option<String>, String)>,
}

impl Todos {
    pub fn expect(&mut self, call: &Entry) {
        let query = call.argument("query").filter(|_| call.label.as_deref() == Some("sql"));
        if let Some(query) = query {
            remember(&mut self.asked, (call.call.clone(), query.to_owned()), MOST_OPEN_CALLS);
        }
    }

    /// The whole list, if the call that `result` answers has changed it.
    pub fn answered(&mut self, result: &Entry, events: &mut Vec<Event>) -> Option<Entry> {
        let (_, query) =
            self.asked.remove(self.asked.iter().position(|it| it.0 == result.call)?)?;
        let tokens = TOKEN.find_iter(&query).map(|token| token.as_str());
        let tokens: Vec<_> = tokens.filter(|token| !token.starts_with("--")).collect();
        let changes: Vec<_> =
            tokens.split(|token| *token == ";").filter(|it| changes_tasks(it)).collect();
        if result.error || changes.is_empty() {
            return None;
        }
        if !changes.iter().all(|change| is_plain(change)) || self.run(&changes).is_err() {
            events.push(Event::Unknown("change to the task list".into()));
            return None;
        }
        Some(Entry::tasks(self.rows.iter().map(|(_, title, status)| (&**title, &**status))))
    }

    fn run(&mut self, changes: &[&[&str]]) -> rusqlite::Result<()> {
        let table = Connection::open_in_memory()?;
        table.execute_batch(TABLE)?;
        for (id, title, status) in &self.rows {
            let insert = "INSERT INTO todos (id, title, status) VALUES (?, ?, ?)";
            table.execute(insert, (id, title, status))?;
        }
        for change in changes {
            table.execute(&change.join(" "), [])?;
        }
        let query =
            format!("SELECT id, title, status FROM todos ORDER BY rowid LIMIT {MOST_TASKS}");
        let mut rows = table.prepare(&query)?;
        self.rows = rows.query_map([], |row| row.try_into())?.collect::<Result<_, _>>()?;
        Ok(())
    }
}

fn changes_tasks(statement: &[&str]) -> bool {
    let is = |token: &&str, word: &str| token.eq_ignore_ascii_case(word);
    let is_change = |verb| ["insert", "update", "delete"].iter().any(|word| is(verb, word));
    statement.first().is_some_and(is_change)
        && statement.iter().take(5).any(|token| is(token, "todos"))
}

fn is_plain(statement: &[&str]) -> bool {
    statement.iter().enumerate().all(|(at, token)| {
        // Before a bracket, a quoted name or `replace` would call a function.
        let is_value = token.len() > 1 && token.starts_with(['\'', '"'])
            || token.bytes().all(|byte| byte.is_ascii_digit())
            || token.eq_ignore_ascii_case("replace");
        is_value && statement.get(at + 1) != Some(&"(")
            || WORDS.split_whitespace().any(|word| token.eq_ignore_ascii_case(word))
    })
}
