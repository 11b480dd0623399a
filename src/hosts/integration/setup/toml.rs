//! An MCP server in TOML settings.

use toml_edit::{Array, DocumentMut, Item, Table, value};

use super::{Outcome, SERVER, runs_this_program, server_name_taken};

const SERVERS: &str = "mcp_servers";

pub fn add_server(text: &str, program: &str) -> Outcome<String> {
    let mut document = parse(text)?;
    let servers = document.entry(SERVERS).or_insert_with(|| {
        let mut servers = Table::new();
        servers.set_implicit(true);
        Item::Table(servers)
    });
    let servers = servers.as_table_like_mut();
    let servers = servers.ok_or(format!("has an `{SERVERS}` that is not a table"))?;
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

pub fn remove_server(text: &str) -> Outcome<String> {
    let mut document = parse(text)?;
    let server = document.get(SERVERS).and_then(|servers| servers.get(SERVER));
    if !server.is_some_and(|server| runs_this_program(&server.to_string())) {
        return Ok(text.to_owned());
    }
    if let Some(servers) = document[SERVERS].as_table_like_mut() {
        servers.remove(SERVER);
    }
    Ok(render(&document, text))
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
