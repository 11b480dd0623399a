//! What an archived call does, in words that hold for every host.
//!
//! Each host says what its own tools do in its `tools.rs`. Everything here works on entries as a
//! chapter holds them, so a text that was moved to an artifact is seen only by its opening.

mod change;
mod edits;
mod exchanges;
mod patch;
mod script;
mod shell;
mod tasks;
#[cfg(test)]
mod tests;
mod typed_words;

pub use self::change::{Change, Edit};
pub use self::edits::{edits, path};
pub use self::exchanges::{exchanges, successful_calls};
pub use self::shell::{commands, commit_subjects};
pub use self::tasks::{Status, TaskChange, task_list, todos};
pub use self::typed_words::typed_words;
use super::{ALL, Host};
use crate::conversation::{Entry, Kind, Part};

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Action {
    Edit(Edit),
    Read(String),
    Shell(String),
    Tasks(TaskChange),
    /// The objective that now stands, or `None` once it is met or cleared.
    Goal(Option<String>),
    /// Each question with what the user answered.
    Answered(Vec<(String, String)>),
    /// The user refused the call, perhaps with words of their own.
    Refused(Option<String>),
    /// A command or subagent goes on after its call was answered.
    Started {
        id: String,
        what: String,
    },
    Ended(String),
}

/// What a command printed, without the host's lines around it.
pub struct Output<'a> {
    pub text: &'a str,
    pub exit_code: Option<i64>,
}

/// A host's names for tools and arguments. Edits and commands are known by their arguments alone.
#[derive(Default)]
pub struct Names {
    /// The tools that read the file which they name.
    pub reads: &'static [&'static str],
    /// The tool that gives the whole task list, its argument, and the field with a task's words.
    pub task_list: Option<[&'static str; 3]>,
    pub paths: &'static [&'static str],
    /// The old text and the new.
    pub replacements: &'static [(&'static str, &'static str)],
    pub whole_texts: &'static [&'static str],
    pub insertions: &'static [&'static str],
    pub commands: &'static [&'static str],
}

/// Every host's names of one kind, since MCP servers name their arguments as any host does.
fn names<T: Copy + 'static>(kind: fn(Names) -> &'static [T]) -> impl Iterator<Item = T> {
    ALL.iter().flat_map(move |host| kind(host.names())).copied()
}

/// A host's tool vocabulary.
pub trait Tools {
    fn names(&self) -> Names;

    /// What a call does, beyond what shows from its [`Names`].
    fn actions(&self, _tool: &str, _call: &Entry, _result: &str) -> Vec<Action> {
        Vec::new()
    }

    /// The answers in the result of a tool that asks the user, each after its question's text, id
    /// or number.
    fn answers(&self, _tool: &str, _result: &str) -> Vec<(String, String)> {
        Vec::new()
    }

    /// What the user typed, which may be nothing, if this error says that they refused the call.
    fn refusal<'a>(&self, _tool: &str, _error: &'a str) -> Option<&'a str> {
        None
    }

    /// `None` unless the result is in the host's wrapping for a command.
    fn output<'a>(&self, _result: &'a str) -> Option<Output<'a>> {
        None
    }

    /// A command's output and exit code, if the text is the host's record of them in JSON.
    fn record(&self, _text: &str) -> Option<(String, i64)> {
        None
    }

    /// What was typed, if the prompt has an editor's preamble.
    fn typed<'a>(&self, _prompt: &'a str) -> Option<&'a str> {
        None
    }

    /// A chat file or an export may hold the calls of any agent.
    fn holds_any_agents_calls(&self) -> bool {
        false
    }
}

fn vocabularies(host: &str) -> impl Iterator<Item = &'static dyn Host> {
    let is_agent = super::named(host).is_ok_and(|host| !host.holds_any_agents_calls());
    ALL.iter().copied().filter(move |other| !is_agent || other.name() == host)
}

/// What an entry of one of `host`'s sessions does. A refused call does nothing else, and one that
/// failed only runs its commands or ends a job.
pub fn actions(host: &str, entry: &Entry, result: Option<&Entry>) -> Vec<Action> {
    match entry.kind {
        Kind::Call => call_actions(host, entry, result),
        Kind::Tasks => vec![Action::Tasks(tasks::listed(entry))],
        Kind::Goal => {
            let stands = !matches!(entry.label.as_deref(), Some("complete" | "cleared"));
            vec![Action::Goal(entry.texts().next().filter(|_| stands).map(str::to_owned))]
        }
        _ => Vec::new(),
    }
}

fn call_actions(host: &str, call: &Entry, result: Option<&Entry>) -> Vec<Action> {
    let tool = call.label.as_deref().unwrap_or_default();
    let text = result.map(opening).unwrap_or_default();
    let shell = commands(call).into_iter().map(Action::Shell);
    let is_error = result.is_some_and(|result| result.error);
    let refusal = || vocabularies(host).find_map(|host| host.refusal(tool, text));
    if let Some(words) = is_error.then(refusal).flatten() {
        return vec![Action::Refused((!words.is_empty()).then(|| words.to_owned()))];
    }
    let mut own = vocabularies(host).map(|host| own_actions(host, tool, call, text));
    let own = own.find(|actions| !actions.is_empty()).unwrap_or_default();
    let asked = edits(call).into_iter().map(Action::Edit).chain(shell).chain(own);
    asked
        .filter(|action| !is_error || matches!(action, Action::Shell(_) | Action::Ended(_)))
        .collect()
}

/// What a call does, if `tool` is one of `host`'s.
fn own_actions(host: &dyn Host, tool: &str, call: &Entry, result: &str) -> Vec<Action> {
    let answers = host.answers(tool, result);
    if !answers.is_empty() {
        let answers = answers.into_iter().map(|(key, answer)| (question(call, key), answer));
        return vec![Action::Answered(answers.collect())];
    }
    let Names { reads, task_list: lists, .. } = host.names();
    match lists {
        Some([name, list, text]) if name == tool => {
            vec![Action::Tasks(task_list(call, list, text))]
        }
        _ if reads.contains(&tool) => Vec::from_iter(path(call).map(|it| Action::Read(it.into()))),
        _ => host.actions(tool, call, result),
    }
}

/// The text of the question that an answer names by its id or number.
fn question(call: &Entry, key: String) -> String {
    let field = |index: usize, name: &str| call.argument(&format!("questions[{index}].{name}"));
    let mut questions = (0..).map_while(|index| Some((index, field(index, "question")?)));
    let named = questions
        .find(|(index, _)| field(*index, "id").map_or(index.to_string() == key, |id| id == key));
    named.map(|(_, text)| text).or(call.argument("question")).map_or(key, str::to_owned)
}

fn opening(result: &Entry) -> &str {
    result.parts.first().and_then(Part::opening).unwrap_or_default()
}

/// One text of a result, less whatever the host wrapped around a command's output.
pub fn output<'a>(host: &str, result: &'a str) -> Output<'a> {
    let wrapped = vocabularies(host).find_map(|host| host.output(result));
    wrapped.unwrap_or(Output { text: result, exit_code: None })
}

/// A command's output and exit code, if one text of a result is the host's record of them in JSON.
pub fn record(host: &str, text: &str) -> Option<(String, i64)> {
    vocabularies(host).find_map(|host| host.record(text))
}

/// Whether a result is an error, or that of a command which exited with one.
pub fn failed(host: &str, result: &Entry) -> bool {
    let mut records = result.texts().filter_map(|text| record(host, text));
    result.error
        || output(host, opening(result)).exit_code.is_some_and(|code| code != 0)
        || records.any(|(_, code)| code != 0)
}

/// A prompt without the preamble that an editor put before it.
pub fn typed(prompt: &str) -> &str {
    ALL.iter().find_map(|host| host.typed(prompt)).unwrap_or(prompt)
}

/// The job that a result names after `lead`, described by the first of the call's arguments that tells.
pub(super) fn started(call: &Entry, result: &str, lead: &str) -> Vec<Action> {
    let Some(id) = word_after(result, lead) else { return Vec::new() };
    let described = call.argument("description").map(str::to_owned);
    let what = commands(call).pop().or(described).unwrap_or_default();
    vec![Action::Started { id: id.to_owned(), what }]
}

/// The end of the job that one of these arguments names.
pub(super) fn ended(call: &Entry, names: &[&str]) -> Vec<Action> {
    Vec::from_iter(
        names.iter().find_map(|name| call.scalar(name)).map(|id| Action::Ended(id.into())),
    )
}

/// The id or number that follows `lead`.
pub(super) fn word_after<'a>(text: &'a str, lead: &str) -> Option<&'a str> {
    let mut words =
        text.split_once(lead)?.1.split(|c: char| !c.is_alphanumeric() && !"-_/".contains(c));
    words.next().filter(|word| !word.is_empty())
}

/// Reads `…: "question"="answer", "question"="answer". …`, in which nothing is escaped.
pub(super) fn quoted_answers(result: &str) -> Vec<(String, String)> {
    let list = result.split_once(": \"").map_or("", |(_, list)| list);
    let list = list.rsplit_once(". You can now continue").map_or(list, |(list, _)| list);
    let mut pieces = list.split("\"=\"").peekable();
    let (mut question, mut answers) = (pieces.next().unwrap_or_default(), Vec::new());
    while let Some(piece) = pieces.next() {
        let parted = pieces.peek().and_then(|_| piece.rsplit_once(", \""));
        let (answer, next) = parted.unwrap_or((piece, ""));
        answers.push((question.to_owned(), answer.strip_suffix('"').unwrap_or(answer).to_owned()));
        question = next;
    }
    answers
}
