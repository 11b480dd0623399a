//! Man pages: one for the program, and one for each command.

use std::io;

use clap::Command;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};

/// Each page's file name and content.
pub fn pages(program: Command) -> Vec<(String, Vec<u8>)> {
    let mut program = program.disable_help_subcommand(true);
    program.build();
    let source = format!("{} {}", program.get_name(), program.get_version().unwrap_or_default());
    let (mut pages, mut waiting) = (Vec::new(), vec![&program]);
    while let Some(command) = waiting.pop() {
        waiting.extend(command.get_subcommands().filter(|command| !command.is_hide_set()));
        // An empty date would be left out, and the fields after it would move up.
        let man =
            Man::new(command.clone()).source(&source).date("\"\"").manual("Git Chapters Manual");
        pages.push((man.get_filename(), render(&man, command).expect("memory takes any write")));
    }
    pages
}

/// The usual sections, but with the examples under their own name.
fn render(man: &Man, command: &Command) -> io::Result<Vec<u8>> {
    let mut page = Vec::new();
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_description_section(&mut page)?;
    man.render_options_section(&mut page)?;
    if command.has_subcommands() {
        man.render_subcommands_section(&mut page)?;
    }
    let mut examples = Roff::new();
    examples.control("SH", ["EXAMPLES"]).control("nf", []);
    let help = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    for line in help.lines().filter(|line| !line.starts_with("Example")) {
        examples.text([roman(line.strip_prefix("  ").unwrap_or(line))]);
    }
    examples.control("fi", []).to_writer(&mut page)?;
    Ok(page)
}
