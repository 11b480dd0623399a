//! Changes that are made line by line: an item of a YAML list, and a marked section.

use std::ops::Range;

use super::Outcome;

const EMPTY_LIST: &str = "[]";

/// The list may hold tags that only the host can evaluate, so it is never parsed and written back.
pub fn add_row(text: &str, row: &str) -> Outcome<String> {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    if let Some(old) = find_row(&lines, row) {
        let words =
            |text: &str| text.replace(['"', '\''], "").split_whitespace().collect::<String>();
        if words(&lines[old.clone()].concat()) != words(row) {
            lines.splice(old, [row]);
        }
        return Ok(lines.concat());
    }
    lines.retain(|line| line.trim_end() != EMPTY_LIST);
    if lines.iter().find(|line| says_something(line)).is_some_and(|first| !first.starts_with('-')) {
        return Err("is not a YAML list whose items begin with `-`".into());
    }
    Ok(with_final_newline(lines.concat()) + row)
}

pub fn remove_row(text: &str, row: &str) -> String {
    let mut lines: Vec<&str> = text.split_inclusive('\n').collect();
    let Some(ours) = find_row(&lines, row) else { return text.to_owned() };
    lines.drain(ours);
    if lines.iter().any(|line| says_something(line)) {
        return lines.concat();
    }
    format!("{}{EMPTY_LIST}\n", with_final_newline(lines.concat()))
}

/// The item that opens with the same two lines as `row`, which are its action and its id.
fn find_row(lines: &[&str], row: &str) -> Option<Range<usize>> {
    let opens = |pair: &[&str]| pair.iter().zip(row.lines()).all(|(a, b)| a.trim() == b.trim());
    let start = lines.windows(2).position(opens)?;
    let rest = lines[start + 1..].iter().take_while(|line| line.starts_with(' ')).count();
    Some(start..start + 1 + rest)
}

fn says_something(line: &str) -> bool {
    !line.trim().is_empty() && !line.trim_start().starts_with('#')
}

/// With no lines, the section goes.
pub fn set_section(text: &str, name: &str, lines: &[String]) -> String {
    let end = if text.contains(&format!("# {name}\r\n")) { "\r\n" } else { "\n" };
    let (opening, closing) = (format!("# {name}{end}"), format!("# end of {name}{end}"));
    let section = match lines {
        [] => String::new(),
        _ => format!("{opening}{}{end}{closing}", lines.join(end)),
    };
    let around = text.split_once(&opening).and_then(|(a, b)| Some((a, b.split_once(&closing)?.1)));
    match around {
        Some((before, after)) => format!("{before}{section}{after}"),
        None if lines.is_empty() => text.to_owned(),
        None => with_final_newline(text.to_owned()) + &section,
    }
}

fn with_final_newline(text: String) -> String {
    if text.is_empty() || text.ends_with('\n') { text } else { text + "\n" }
}
