//! An MCP server and a feature in TOML settings.

use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::{Outcome, SERVER, runs_this_program, server_name_taken};

pub const SERVERS: &str = "mcp_servers";
pub const FEATURES: &str = "features";

pub fn add_server(text: &str, program: &str) -> Outcome<String> {
    let mut document = parse(text)?;
    let servers = table(&mut document, SERVERS)?;
    match servers.get_mut(SERVER).map(|server| server.get_mut("command")) {
        None => {
            let mut server = Table::new();
            server["command"] = value(program);
            server["args"] = value(Array::from_iter(["mcp"]));
            // Codex starts a server with next to no variables, and these say where things are.
            server["env_vars"] = value(Array::from_iter(["CODEX_HOME", "XDG_CONFIG_HOME"]));
            servers.insert(SERVER, Item::Table(server));
        }
        Some(Some(command)) if command.as_str() == Some(program) => return Ok(text.to_owned()),
        Some(Some(command)) if runs_this_program(&command.to_string()) => *command = value(program),
        Some(_) => return Err(server_name_taken()),
    }
    Ok(render(&document, text))
}

/// `settings` is the body of the feature's table.
pub fn add_feature(text: &str, name: &str, settings: &str) -> Outcome<String> {
    let mut document = parse(text)?;
    let features = table(&mut document, FEATURES)?;
    match features.get(name) {
        None => drop(features.insert(name, Item::Table(parse(settings)?.into_table()))),
        Some(old) if runs_this_program(&old.to_string()) => return Ok(text.to_owned()),
        Some(_) => return Err(format!("has a `{FEATURES}.{name}` of its own")),
    }
    Ok(render(&document, text))
}

/// Removes `key` from a top-level table, if it is ours.
pub fn remove(text: &str, table_name: &str, key: &str) -> Outcome<String> {
    let mut document = parse(text)?;
    let item = document.get(table_name).and_then(|table| table.get(key));
    if !item.is_some_and(|item| runs_this_program(&item.to_string())) {
        return Ok(text.to_owned());
    }
    table(&mut document, table_name)?.remove(key);
    Ok(render(&document, text))
}

/// One that has to be made gets no heading of its own.
fn table<'a>(document: &'a mut DocumentMut, name: &str) -> Outcome<&'a mut dyn TableLike> {
    let table = document.entry(name).or_insert_with(|| {
        let mut table = Table::new();
        table.set_implicit(true);
        Item::Table(table)
    });
    table.as_table_like_mut().ok_or(format!("has an `{name}` that is not a table"))
}

fn parse(text: &str) -> Outcome<DocumentMut> {
    text.parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        let line = before.matches('\n').count() + 1;
        format!("is not valid TOML on line {line}: {}", cause.message())
    })
}

/// toml_edit ends every line with a bare line feed.
fn render(document: &DocumentMut, original: &str) -> String {
    let text = document.to_string();
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}
