use serde_json::json;

use super::Ui;
use crate::error::Result;
use crate::ops;
use crate::rules::{Rule, Scope, Status};

/// Keep standing instructions that every notice carries
///
/// A project rule binds only on a machine where a person approved its exact text. A session rule
/// binds at once, and passes to continuations and subagents but never to a fork.
#[derive(clap::Args)]
#[command(after_help = "Example:\n  git chapters rules add 'Run the tests before every commit.'")]
pub struct Rules {
    #[command(subcommand)]
    action: Action,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Propose a project rule, or add a session rule
    #[command(after_help = "Examples:\n  git chapters rules add 'Never push to main.'\n  \
        git chapters rules add 'Leave the schema alone.' --session")]
    Add {
        /// The rule, which notices will carry word for word
        #[arg(allow_hyphen_values = true)]
        text: String,
        /// Bind this session only; with no value, the current one
        #[arg(long)]
        session: Option<Option<String>>,
    },
    /// List every rule and whether it binds
    #[command(after_help = "Example:\n  git chapters rules list")]
    List {
        /// Leave out the session rules that do not reach this session
        #[arg(long)]
        session: Option<String>,
    },
    /// List the rules that bind, those most relevant to a task first
    #[command(after_help = "Example:\n  git chapters rules for 'add a database migration'")]
    For {
        /// What is about to be done
        task: String,
        /// Whose session rules to include [default: the current session's]
        #[arg(long)]
        session: Option<String>,
    },
    /// Make a rule bind on this machine
    #[command(after_help = "Example:\n  git chapters rules approve 3f9a")]
    Approve {
        /// The rule's id, or a unique start of it
        id: String,
        /// Do not ask
        #[arg(long, short)]
        yes: bool,
    },
    /// Stop a rule from binding on this machine
    #[command(after_help = "Example:\n  git chapters rules revoke 3f9a")]
    Revoke {
        /// The rule's id, or a unique start of it
        id: String,
        /// Accepted for symmetry with approve; revoking never asks
        #[arg(long, short)]
        yes: bool,
    },
}

impl Rules {
    pub fn run(self, ui: &Ui) -> Result<()> {
        let cx = ui.open()?;
        let select = |name: Option<String>| ops::select::session(&cx, name.as_deref());
        let rule = match self.action {
            Action::Add { text, session } => {
                ops::rules::add_rule(&cx, &text, session.map(select).transpose()?.as_ref())?
            }
            Action::Approve { id, yes } => {
                let rule = ops::rules::find_rule(&cx, &id)?;
                ui.console.say(&format!("Rule {} reads:\n\n{}\n", rule.id, rule.text));
                if !yes {
                    ui.confirm("Should every agent on this machine follow it?")?;
                }
                ops::rules::approve_rule(&cx, &rule)?
            }
            Action::Revoke { id, .. } => {
                ops::rules::revoke_rule(&cx, &ops::rules::find_rule(&cx, &id)?)?
            }
            Action::List { session } => {
                let session = session.map(|name| select(Some(name))).transpose()?;
                let rules = ops::rules(&cx, session.as_ref())?;
                return ui.present(&json!({"rules": rules}), || match rules[..] {
                    [] => {
                        "There are no rules. `git chapters rules add TEXT` proposes one.\n".into()
                    }
                    _ => rules.iter().map(row).collect(),
                });
            }
            Action::For { task, session } => {
                let session =
                    if session.is_some() { Some(select(session)?) } else { select(None).ok() };
                let ranked = ops::rules::rules_for(&cx, &task, session.as_ref())?;
                return ui.present(&ranked, || ranked.to_string());
            }
        };
        ui.present(&rule, || row(&rule))?;
        if rule.status == Status::Proposed {
            let id = rule.id;
            ui.console
                .say(&format!("It binds once a person runs `git chapters rules approve {id}`."));
        }
        Ok(())
    }
}

fn row(rule: &Rule) -> String {
    let scope = if rule.scope == Scope::Project { "project" } else { "session" };
    let status = format!("{:?}", rule.status).to_lowercase();
    format!("{}  {scope}  {status:<8}  {}\n", rule.id, rule.text.replace('\n', "\n    "))
}
