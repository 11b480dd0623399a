//! Keeps docs/commands.md, and the examples in the help, true to the definitions of the commands.

use std::fs;

use clap::{Arg, Command};

use super::{groups, usage};

const OPENING: &str = "# Commands

<!-- Generated from the help. To write it again: UPDATE_DOCS=1 cargo test --lib reference -->

`git chapters` alone says where things stand and what to do next. Results go to standard output;
progress and warnings go to standard error.

| Exit | Meaning |
|---|---|
| 0 | Done. |
| 1 | Failed, or `verify` found damage. With many logs, the good ones are archived and the bad ones named. |
| 2 | Wrong usage or settings. |
| 3 | Refused: over budget. The JSON has `\"budget\"`. |
| 4 | A remote step failed. It is named, and local work is kept. |
";

fn program() -> Command {
    let mut program = usage::program().disable_help_subcommand(true);
    program.build();
    program
}

/// `command`, and then each one below it.
fn family(command: &Command) -> Vec<&Command> {
    let shown = command.get_subcommands().filter(|command| !command.is_hide_set());
    [command].into_iter().chain(shown.flat_map(family)).collect()
}

fn name(command: &Command) -> &str {
    command.get_bin_name().unwrap().trim_start_matches("git chapters").trim_start()
}

fn examples(command: &Command) -> Vec<String> {
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let lines = help.lines().skip_while(|line| !line.starts_with("Example")).skip(1);
    lines.map_while(|line| line.strip_prefix("  ")).map(str::to_owned).collect()
}

fn table<'a>(heading: &str, arguments: impl Iterator<Item = &'a Arg>) -> String {
    let row = |argument: &Arg| {
        let short =
            argument.get_long().and(argument.get_short()).map(|short| format!("-{short}, "));
        let mut help = argument.get_long_help().or(argument.get_help()).unwrap().to_string();
        if argument.get_action().takes_values() {
            let values = argument.get_possible_values();
            let values: Vec<_> =
                values.iter().map(|value| format!("`{}`", value.get_name())).collect();
            help.extend((!values.is_empty()).then(|| format!(": {}", values.join(", "))));
            let default = argument.get_default_values().first();
            help.extend(default.map(|value| format!(" [default: {}]", value.display())));
        }
        let cell = |text: &str| text.replace('|', "\\|").replace('\n', " ");
        format!(
            "| `{}{}` | {} |\n",
            short.unwrap_or_default(),
            cell(&argument.to_string()),
            cell(&help)
        )
    };
    let shown = arguments.filter(|argument| !argument.is_hide_set() && argument.get_id() != "help");
    let rows: String = shown.map(row).collect();
    if rows.is_empty() { rows } else { format!("\n| {heading} | Meaning |\n|---|---|\n{rows}") }
}

fn section(command: &Command) -> String {
    let about = command.get_long_about().or(command.get_about()).unwrap().to_string();
    let (summary, detail) = about.split_once("\n\n").unwrap_or((&about, ""));
    let usage = command.clone().render_usage().to_string();
    format!(
        "\n##{} {}\n\n{}\n\n`{}`\n{}\n```sh\n{}\n```\n",
        "#".repeat(name(command).matches(' ').count()),
        name(command),
        format!("{}. {detail}", summary.trim_end_matches('.')).trim_end(),
        usage.lines().next().unwrap().trim_start_matches("Usage: "),
        table("Argument", command.get_arguments().filter(|argument| !argument.is_global_set())),
        examples(command).join("\n")
    )
}

#[test]
fn the_reference_is_what_the_help_says() {
    let program = program();
    let named = |command: &super::Command| program.find_subcommand(command.name).unwrap();
    let row = |command: &Command| {
        format!("| [`{0}`](#{0}) | {1} |\n", name(command), command.get_about().unwrap())
    };
    let groups = groups();
    let index = groups.each_ref().map(|(purpose, commands)| {
        let rows: String = commands.iter().map(named).map(row).collect();
        format!("\n| {purpose} | |\n|---|---|\n{rows}")
    });
    let commands = groups.iter().flat_map(|(_, commands)| commands).map(named).flat_map(family);
    let page = format!(
        "{OPENING}{}{}{}",
        table(
            "On every command",
            program.get_arguments().filter(|argument| argument.is_global_set())
        ),
        index.concat(),
        commands.map(section).collect::<String>()
    );
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/commands.md");
    if std::env::var_os("UPDATE_DOCS").is_some() {
        fs::write(path, &page).unwrap();
    }
    assert!(
        fs::read_to_string(path).unwrap() == page,
        "docs/commands.md is out of date; run UPDATE_DOCS=1 cargo test --lib reference"
    );
}

/// The name of the command that an example runs. `None` for a line that runs something else.
fn command_run_by(example: &str) -> Option<String> {
    let example = example.replace("git-chapters", "git chapters");
    let (before, call) = example.split_once("git chapters")?;
    let call = if before.ends_with('(') { call.split(')').next()? } else { call };
    let words = shlex::split(call).unwrap().into_iter();
    let words = words.take_while(|word| !word.starts_with(['|', '<', '>', '&', ';']));
    let parsed = usage::program()
        .try_get_matches_from(["git".to_owned()].into_iter().chain(words))
        .unwrap_or_else(|cause| panic!("`{example}` does not parse: {cause}"));
    let steps = std::iter::successors(parsed.subcommand(), |(_, below)| below.subcommand());
    Some(steps.map(|(name, _)| name).collect::<Vec<_>>().join(" "))
}

#[test]
fn every_command_has_an_example_and_every_example_parses() {
    for command in family(&program()) {
        let run: Vec<_> =
            examples(command).iter().filter_map(|line| command_run_by(line)).collect();
        let own = name(command);
        assert!(run.iter().any(|run| run.starts_with(own)), "`{own}` has no example of itself");
    }
}
