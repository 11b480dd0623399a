//! The list of commands, and what is said of a command line that does not parse.

use std::fmt::Write;

use clap::error::{ContextKind, ContextValue, ErrorKind};
use clap::{Args, Command, CommandFactory};

use super::{Cli, groups};
use crate::error::Error;

/// What other tools call our commands. The nearest spelling would mislead: `import` is near `export`.
const OTHER_NAMES: [(&str, &[&str]); 6] = [
    ("archive", &["import", "add", "commit"]),
    ("continue", &["resume", "handoff"]),
    ("log", &["list", "ls", "sessions"]),
    ("search", &["find", "grep"]),
    ("link", &["remote", "clone"]),
    ("forget", &["rm", "remove", "delete"]),
];

/// The program, with its commands in groups, which clap cannot do by itself.
pub fn program() -> Command {
    let mut program = Cli::command();
    let styles = program.get_styles().clone();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut help = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (purpose, commands) in groups() {
        writeln!(help, "\n{heading}{purpose}:{heading:#}").ok();
        for command in commands.iter().map(super::Command::definition) {
            let (name, about) = (command.get_name(), command.get_about().unwrap_or_default());
            writeln!(help, "  {literal}{name:11}{literal:#}  {about}").ok();
            program = program.subcommand(command);
        }
    }
    write!(help, "\n{heading}Options:{heading:#}\n{{options}}{{after-help}}").ok();
    program.help_template(help)
}

/// The arguments of the command `name`, if the command line is that, is valid and has no global flag.
pub fn alone<A: Args>(name: &'static str) -> Option<A> {
    std::env::args_os().nth(1).filter(|command| command == name)?;
    let found =
        A::augment_args(Command::new(name)).try_get_matches_from(std::env::args_os().skip(1));
    A::from_arg_matches(&found.ok()?).ok()
}

/// The failure in our own terms. `None` where clap's own words serve, as they do for help.
pub fn explain(error: &clap::Error, json: bool) -> Option<Error> {
    if error.kind() == ErrorKind::InvalidSubcommand {
        return unknown_command(error);
    }
    let message = error.to_string();
    let cause = match error.kind() {
        ErrorKind::DisplayHelpOnMissingArgumentOrSubcommand => "a subcommand is missing",
        _ => message.trim_start_matches("error: ").split("\n\n").next()?,
    };
    (json && error.use_stderr()).then(|| Error::usage(cause).with_hint("run the command with -h"))
}

/// clap would advise `--help`, which git answers with a man page that may not be installed.
fn unknown_command(error: &clap::Error) -> Option<Error> {
    let typed = error.get(ContextKind::InvalidSubcommand)?.to_string();
    let usage = error.get(ContextKind::Usage)?.to_string();
    let parent = usage.trim_start_matches("Usage: ").split(" [").next()?;
    let renamed = OTHER_NAMES
        .into_iter()
        .find(|(_, others)| parent == "git chapters" && others.contains(&typed.as_str()));
    let nearest = match error.get(ContextKind::SuggestedSubcommand) {
        Some(ContextValue::Strings(names)) => names.last().map(String::as_str),
        _ => None,
    };
    let guess = renamed.map(|(name, _)| name).or(nearest);
    let guess = guess.map(|name| format!("try `{parent} {name}`; ")).unwrap_or_default();
    let error = Error::usage(format!("there is no command {typed:?}"));
    Some(error.with_hint(format!("{guess}`{parent} -h` lists the commands")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_command_is_in_one_group_and_takes_one_line() {
        let mut program = program();
        let mut names = Vec::from_iter(program.get_subcommands().map(Command::get_name));
        names.sort();
        assert!(names.windows(2).all(|pair| pair[0] != pair[1]), "{names:?}");
        for line in program.render_help().to_string().lines() {
            assert!(line.chars().count() <= 100, "{line}");
        }
    }
}
