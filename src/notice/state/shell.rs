//! Files that an agent reads or writes with shell commands, where another would use a tool.

use crate::hosts::tools::{Action, Change, Edit};

/// The files that a shell command only prints.
pub fn printed(command: &str) -> impl Iterator<Item = &str> {
    let commands = command.lines().take(1).flat_map(|line| line.split([';', '&', '|']));
    commands.filter_map(|simple| {
        let (program, arguments) = simple.trim().split_once(' ')?;
        let prints = matches!(program, "cat" | "nl" | "head" | "tail") || simple.contains("sed -n");
        let file = arguments.rsplit(' ').next()?.trim_matches(['"', '\'']);
        let is_file = file.contains('.') && !file.contains(['*', '$', ',']);
        (prints && is_file && !arguments.contains(['>', '<'])).then_some(file)
    })
}

/// Whether a shell command edits files in place, itself or through a script that it holds.
pub fn rewrites(command: &str) -> bool {
    const MARKS: &str =
        "sed -i|sed -E -i|perl -i|perl -pi|perl -0pi|.write(|.write_text(|git apply ";
    MARKS.split('|').any(|mark| command.contains(mark))
}

/// The lines of a command, without those of its here-documents.
pub fn own_lines(command: &str) -> impl Iterator<Item = &str> {
    with_documents(command).map(|(line, _)| line)
}

/// A here-document, and the simple command that it is given to.
struct Document<'a> {
    simple: &'a str,
    lines: Vec<&'a str>,
}

fn with_documents(command: &str) -> impl Iterator<Item = (&str, Option<Document<'_>>)> {
    let mut lines = command.lines();
    std::iter::from_fn(move || {
        let line = lines.next()?;
        let simple = line.split([';', '&', '|']).find(|it| it.contains("<<"));
        let document = simple.and_then(|simple| {
            let end = word_after(simple, "<<")?;
            let lines = lines.by_ref().take_while(|line| line.trim() != end).collect();
            Some(Document { simple, lines })
        });
        Some((line, document))
    })
}

fn word_after<'a>(simple: &'a str, mark: &str) -> Option<&'a str> {
    let word = simple.rsplit_once(mark)?.1.split_whitespace().next()?;
    Some(word.trim_start_matches('-').trim_matches(['"', '\'']))
}

/// `actions`, with an edit after each command that writes a here-document to a file.
pub fn with_writes(actions: Vec<Action>) -> impl Iterator<Item = Action> {
    actions.into_iter().flat_map(|action| {
        let edits =
            if let Action::Shell(command) = &action { written(command) } else { Vec::new() };
        std::iter::once(action).chain(edits.into_iter().map(Action::Edit))
    })
}

fn written(command: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for Document { simple, lines } in with_documents(command).filter_map(|(_, it)| it) {
        let path = word_after(simple, ">")
            .filter(|path| !path.contains('$') && !path.starts_with("/dev/"));
        if let Some(path) = path.filter(|_| simple.trim_start().starts_with("cat ")) {
            let change = if simple.contains(">>") { Change::Changed } else { Change::Added };
            edits.push(Edit {
                path: path.to_owned(),
                old: String::new(),
                new: lines.join("\n"),
                change,
            });
        }
    }
    edits
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn here_documents_are_edits_only_when_they_go_to_a_file() {
        let command = "cd x && cat >> a.rs << 'EOF'\ncat > inner <<E\nEOF\n\
            python3 - <<PY > out.txt\nprint(1)\nPY\ncat <<-END >\"b.md\"\nText\n\tEND";
        let edits = written(command);
        let found = Vec::from_iter(edits.iter().map(|it| (&*it.path, &*it.new, it.change)));
        let expected =
            [("a.rs", "cat > inner <<E", Change::Changed), ("b.md", "Text", Change::Added)];
        assert_eq!(found, expected);
    }
}
