//! What of a chapter can still matter many chapters later. It is small, so that it can be cached.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use super::attachments::Attachments;
use super::excerpt::{CUT, Keep, excerpt, sentences};
use super::item::{Place, span};
use super::shell::{rewrites, with_writes};
use super::source::Source;
use super::wording;
use crate::conversation::{Content, Entry, Kind, Part};
use crate::error::Result;
use crate::hosts::tools::{self, Action, Change, Edit, TaskChange};
use crate::notice::id;
use crate::text::unfenced_lines;
use crate::tokens::estimate;

/// No excerpt of a prompt is longer than this many tokens.
pub const LONGEST_PROMPT: usize = 3000;

/// Receipts, answers and refusals are short. A longer result is read only if it is to be quoted.
const LONGEST_RECEIPT: usize = 3000;

pub type Digest = Vec<(Place, Event)>;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Event {
    /// The first chapter after a notice, or of a subagent. Never cached.
    NewSession,
    Prompt(Said),
    /// The user's words in answer to a question or a call.
    Answer(Said),
    /// The agent's last step before the next prompt. If that is a reply, an excerpt of it.
    Worked {
        closing: Option<String>,
    },
    /// Words to follow "The turn".
    Stopped(String),
    /// The user took back this many turns.
    Rewound(usize),
    /// The prompt of a turn that was taken back, and marked so in its chapter.
    RewoundPrompt,
    Tasks(TaskChange),
    Goal(Option<String>),
    Changed {
        path: String,
        change: Change,
        definitions: Vec<String>,
    },
    /// A command changed files that it does not name plainly.
    Rewrote,
    /// A test, build or lint command, at the place of its result.
    Check {
        command: String,
        ending: String,
        output: String,
        called: Place,
        /// The job that it became, unless a call in its chapter saw that end.
        job: Option<String>,
    },
    Started {
        id: String,
        what: String,
    },
    Ended(String),
    /// With the command that made it, which holds the whole message.
    Commit {
        subject: String,
        command: String,
        called: Place,
    },
    PullRequest(String),
    Summary,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Said {
    pub speaker: String,
    pub text: String,
    pub attachments: Option<Attachments>,
    /// The greatest [`wording::force`] of a sentence.
    pub force: u8,
    /// The tokens of the sentences that forbid or correct.
    pub instructions: usize,
}

impl Said {
    fn new(speaker: String, text: String) -> Self {
        let (mut force, mut instructions) = (0, 0);
        for sentence in unfenced_lines(&text).flat_map(|line| sentences(line).map(|it| &line[it])) {
            let own = wording::force(sentence);
            force = own.max(force);
            instructions += if own >= 2 { estimate(sentence) } else { 0 };
        }
        Self { speaker, text, attachments: None, force, instructions }
    }

    /// The speaker, and what they attached. With the archive's `folder`, also where that is.
    pub fn label(&self, folder: Option<&str>) -> String {
        let Some(attached) = &self.attachments else { return self.speaker.clone() };
        let files = folder.map(|folder| attached.files(folder)).unwrap_or_default();
        format!("{}, with {}{files}", self.speaker, attached.what)
    }
}

pub fn digest(source: &Source<'_>) -> Result<Digest> {
    let mut digest = Builder { source, events: Vec::new(), last_step: None, checks: Vec::new() };
    for (at, result) in source.results().into_iter().enumerate() {
        digest.entry(at, result)?;
    }
    digest.end_work();
    digest.keep_last_check()?;
    Ok(digest.events)
}

struct Builder<'a> {
    source: &'a Source<'a>,
    events: Digest,
    last_step: Option<usize>,
    checks: Vec<Check>,
}

struct Check {
    command: String,
    call: usize,
    result: usize,
    /// The job that it became, until that ends.
    job: Option<String>,
}

impl Builder<'_> {
    fn push(&mut self, at: usize, event: Event) {
        self.events.push((self.source.places[at], event));
    }

    fn entry(&mut self, at: usize, result: Option<usize>) -> Result<()> {
        let source = self.source;
        let entry = &source.entries[at];
        let label = entry.label.as_deref().unwrap_or_default();
        let text = || entry.texts().next().unwrap_or_default();
        let event = match entry.kind {
            _ if entry.rewound => entry.is_request().then_some(Event::RewoundPrompt),
            _ if entry.is_request() => Some(prompt(source, &*source.whole(at)?)),
            Kind::Remark if label == "stop" => {
                let why = text().trim_start_matches("The turn ").trim_end_matches('.');
                Some(Event::Stopped(why.to_owned()))
            }
            Kind::Remark if label == "rewind" => {
                text().split(' ').find_map(|word| word.parse().ok()).map(Event::Rewound)
            }
            _ => None,
        };
        if event.is_some() || entry.rewound {
            self.end_work();
            self.events.extend(event.map(|event| (source.places[at], event)));
            return Ok(());
        }
        match entry.kind {
            Kind::Assistant => self.last_step = Some(at),
            Kind::Call => {
                self.last_step = Some(at);
                self.actions(at, result)?;
            }
            Kind::Human => self.answer(at)?,
            Kind::Tasks | Kind::Goal => self.actions(at, None)?,
            Kind::Report => self.push(at, Event::Ended(label.to_owned())),
            Kind::Summary if !is_checkpoint(entry) => self.push(at, Event::Summary),
            _ => {}
        }
        Ok(())
    }

    /// Words typed at a call, unless its result has told them already, with their question.
    fn answer(&mut self, at: usize) -> Result<()> {
        let typed = self.source.whole(at)?.texts().collect::<Vec<_>>().join("\n");
        let is_told =
            |event: &Event| matches!(event, Event::Answer(it) if typed.contains(&it.text));
        let result = self.source.entries[..at].iter().rposition(|it| it.kind == Kind::Result);
        let result = result.map(|result| self.source.places[result]);
        if !self.events.iter().any(|(place, event)| Some(*place) == result && is_told(event)) {
            let text = excerpt(&typed, LONGEST_PROMPT, Keep::Instructions);
            self.push(at, Event::Answer(Said::new("User, in answer to a call".to_owned(), text)));
        }
        Ok(())
    }

    fn end_work(&mut self) {
        let Some(at) = self.last_step.take() else { return };
        let entry = &self.source.entries[at];
        let text = entry.texts().last().filter(|_| entry.kind == Kind::Assistant);
        let closing = text.map(|text| excerpt(text, 200, Keep::Reasons));
        self.push(at, Event::Worked { closing });
    }

    fn actions(&mut self, at: usize, answered_at: Option<usize>) -> Result<()> {
        let source = self.source;
        let call = source.whole(at)?;
        let result = answered_at.map(|at| receipt(source, &call, at)).transpose()?;
        let result_at = answered_at.unwrap_or(at);
        for action in with_writes(tools::actions(source.host(), &call, result.as_deref())) {
            match action {
                Action::Edit(Edit { path, old, new, change }) => {
                    let definitions = wording::definitions(new.lines().chain(old.lines()), 12);
                    self.push(at, Event::Changed { path, change, definitions });
                }
                Action::Tasks(change) => self.push(at, Event::Tasks(change)),
                Action::Goal(goal) => self.push(at, Event::Goal(goal)),
                Action::Refused(Some(text)) => {
                    let tool = span(call.label.as_deref().unwrap_or_default(), 20);
                    let mut speaker = format!("User, refusing a call of {tool}");
                    if let Some(subject) =
                        tools::commands(&call).pop().as_deref().or(tools::path(&call))
                    {
                        speaker.extend([" ", &span(subject, 30)]);
                    }
                    self.push(result_at, Event::Answer(Said::new(speaker, text)));
                }
                Action::Answered(answers) => {
                    for (question, text) in answers {
                        let speaker = format!("User, asked {}", span(&question, 50));
                        self.push(result_at, Event::Answer(Said::new(speaker, text)));
                    }
                }
                Action::Shell(command) if let Some(result) = &result => {
                    self.command(command, at, result_at, result);
                }
                Action::Started { id, what } => {
                    if let Some(check) = self.checks.last_mut().filter(|check| check.call == at) {
                        check.job = Some(id.clone());
                    }
                    self.push(at, Event::Started { id, what: excerpt(&what, 40, Keep::Opening) });
                }
                Action::Ended(id) => {
                    let check = self.checks.iter_mut().find(|it| it.job.as_ref() == Some(&id));
                    if let Some((check, result)) = check.zip(answered_at) {
                        (check.result, check.job) = (result, None);
                    }
                    self.push(at, Event::Ended(id));
                }
                Action::Shell(_) | Action::Read(_) | Action::Refused(None) => {}
            }
        }
        Ok(())
    }

    fn command(&mut self, command: String, call: usize, result: usize, entry: &Entry) {
        let (output, places) = (self.source.output(entry), &self.source.places);
        for subject in tools::commit_subjects(&command) {
            // git prints `[main 1a2b3c4] Subject`, even if a later part of the command fails.
            let announces = |line: &&str| line.starts_with('[') && line.ends_with(&subject);
            let (place, subject) = match output.lines().find(announces) {
                Some(line) => (places[result], line.to_owned()),
                None if tools::failed(self.source.host(), entry) => continue,
                None => (places[call], subject),
            };
            let has_body = command.trim().contains('\n');
            let command =
                if has_body { excerpt(&command, 200, Keep::BothEnds) } else { String::new() };
            self.events.push((place, Event::Commit { subject, command, called: places[call] }));
        }
        let opens_request = command.contains("pr create") || command.contains("mr create");
        if opens_request && !output.contains("already exists") {
            let is_request =
                |word: &&str| word.contains("/pull/") || word.contains("/merge_requests/");
            let address = output.split_whitespace().rfind(is_request);
            self.events.extend(address.map(|it| (places[result], Event::PullRequest(it.into()))));
        }
        if rewrites(&command) {
            self.push(call, Event::Rewrote);
        }
        if wording::is_check(&command) {
            self.checks.push(Check { command, call, result, job: None });
        }
    }

    fn keep_last_check(&mut self) -> Result<()> {
        let (source, Some(check)) = (self.source, self.checks.pop()) else { return Ok(()) };
        let result = source.whole(check.result)?;
        let output = source.output(&result);
        // A pipe hides a command's exit code.
        let has_failed = tools::failed(source.host(), &result)
            || output.lines().any(|line| wording::alarm(line) == 2);
        // A call that stops a job succeeds, whatever the job would have found.
        let is_later = source.results()[check.call] != Some(check.result);
        let ending = match source.ending(&result) {
            _ if check.job.is_some() => "still running".into(),
            ending if ending != "ok" => ending,
            _ if is_later && source.exit_code(&result).is_none() => "ended".into(),
            ok => wording::piped(&check.command, &output).map_or(ok, str::to_owned),
        };
        let event = Event::Check {
            command: excerpt(&check.command, 60, Keep::Opening),
            ending,
            output: excerpt(&output, if has_failed { 300 } else { 80 }, Keep::Errors),
            called: source.places[check.call],
            job: check.job,
        };
        self.push(check.result, event);
        Ok(())
    }
}

fn prompt(source: &Source<'_>, entry: &Entry) -> Event {
    let speaker = match (&entry.label, source.record.subagent || entry.kind == Kind::Report) {
        (_, true) => "The parent agent".to_owned(),
        (Some(name), _) => format!("User {}", span(name, 12)),
        (None, _) => "User".to_owned(),
    };
    let texts: Vec<_> = entry.texts().map(tools::typed).collect();
    let mut text = texts.join("\n");
    // A notice that was edited stays in the prompt, and what it says is not the user's.
    if let Some(notice) = id::extent(&text) {
        text.replace_range(notice, CUT);
    }
    let text = excerpt(&text, LONGEST_PROMPT, Keep::Instructions);
    Event::Prompt(Said { attachments: Attachments::of(entry), ..Said::new(speaker, text) })
}

/// The result at `at`, with its artifacts if they may tell what `call` did.
fn receipt<'a>(source: &'a Source<'_>, call: &Entry, at: usize) -> Result<Cow<'a, Entry>> {
    let result = &source.entries[at];
    let is_long =
        |part: &Part| matches!(&part.content, Content::Cited(it) if it.bytes > LONGEST_RECEIPT);
    let is_output = !tools::commands(call).is_empty() && result.parts.iter().any(is_long);
    let tells = result.error || tools::path(call).is_none() && !is_output;
    if tells { source.whole(at) } else { Ok(Cow::Borrowed(result)) }
}

/// Where a checkpoint replaces the summary, the host logs it as one.
fn is_checkpoint(summary: &Entry) -> bool {
    summary.parts.iter().filter_map(Part::opening).any(|it| it.contains(id::CHECKPOINT_OPENING))
}
