use serde_json::json;

use super::*;

fn edit(change: Change) -> Edit {
    Edit::new(PathBuf::new(), [change])
}

fn hooks(program: &str) -> Edit {
    let command = format!("{program} hook codex");
    edit(Change::Hooks(json!({"Stop": [{"hooks": [{"type": "command", "command": command}]}]})))
}

fn row() -> Edit {
    edit(Change::Row("- insert:\n    - id: git-chapters\n      name: here\n".into()))
}

/// Applies `edit`, and checks that doing so again changes nothing and that it can be taken out.
#[track_caller]
fn round_trip(edit: &Edit, before: &str) -> String {
    let after = edit.apply(Some(before)).unwrap().unwrap();
    assert_ne!(after, before);
    assert_eq!(edit.apply(Some(&after)).unwrap().unwrap(), after);
    assert_eq!(edit.revert(Some(&after), true).unwrap().unwrap(), before);
    after
}

#[test]
fn json_keeps_its_comments_layout_and_byte_order_mark() {
    let before = "\u{feff}{\r\n\t// mine\r\n\t\"big\": 1e400,\r\n\t\"a\": [1,   2]\r\n}";
    let after = round_trip(&hooks(PROGRAM), before);
    assert!(after.contains("[1,   2],\r\n\t\"hooks\": {\r\n\t\t\"Stop\""), "{after}");
}

#[test]
fn a_handler_that_the_user_put_beside_ours_stays() {
    let file = |commands: &[&str]| {
        let handlers: Vec<_> = commands.iter().map(|command| json!({"command": command})).collect();
        json!({"hooks": {"Stop": [{"hooks": handlers}]}})
    };
    let both = file(&["git-chapters hook codex", "git-chapters push"]).to_string();
    let left = hooks(PROGRAM).revert(Some(&both), false).unwrap().unwrap();
    assert_eq!(serde_json::from_str::<Value>(&left).unwrap(), file(&["git-chapters push"]));
}

#[test]
fn a_program_that_moved_replaces_its_old_hook() {
    let old = hooks("'/old place/git-chapters'").apply(None).unwrap();
    let new = hooks(PROGRAM).apply(old.as_deref()).unwrap().unwrap();
    assert_eq!((new.matches("hook codex").count(), new.contains("old place")), (1, false));
    assert_eq!(hooks(PROGRAM).revert(Some(&new), false).unwrap(), None);
}

#[test]
fn toml_takes_the_server_in_whichever_way_its_tables_are_written() {
    let server = edit(Change::TomlServer(PROGRAM.into()));
    for before in ["# mine\r\nmodel = 'x'\r\n", "[mcp_servers.a]\ncommand = 'a'\n\n[tui]\nx = 1\n"]
    {
        round_trip(&server, before);
    }
    for before in ["mcp_servers = { a = { command = 'a' } }\n", "mcp_servers.a.command = 'a'\n"] {
        let after: ::toml::Table = server.apply(Some(before)).unwrap().unwrap().parse().unwrap();
        assert_eq!(after["mcp_servers"]["a"]["command"].as_str(), Some("a"));
        assert_eq!(after["mcp_servers"]["chapters"]["command"].as_str(), Some(PROGRAM));
    }
}

#[test]
fn a_yaml_list_takes_the_row_whether_or_not_it_is_empty() {
    assert!(!round_trip(&row(), "# mine\n[]\n").contains("[]"));
    round_trip(&row(), "- id: tools\n  config:\n    mode: !!js process.env.MODE\n");
}

#[test]
fn a_section_is_found_after_its_file_was_saved_with_crlf() {
    let section = edit(Change::Section { name: "ours".into(), lines: vec!["/a".into()] });
    let saved = round_trip(&section, "mine\n").replace('\n', "\r\n");
    assert_eq!(section.apply(Some(&saved)).unwrap().unwrap(), saved);
    assert_eq!(section.revert(Some(&saved), true).unwrap().unwrap(), "mine\r\n");
}

#[test]
fn what_cannot_be_merged_is_refused() {
    let server = edit(Change::JsonServer(vec!["mcpServers".into()], json!({"command": PROGRAM})));
    for (edit, text, cause) in [
        (hooks(PROGRAM), "{\"a\": ", "is not valid JSON"),
        (hooks(PROGRAM), "[]", "is not a JSON object"),
        (hooks(PROGRAM), "{\"hooks\": {}, \"hooks\": {}}", "has `hooks` twice"),
        (hooks(PROGRAM), "{\"hooks\": {\"Stop\": 1}}", "`hooks.Stop` that is not a list"),
        (
            server,
            "{\"mcpServers\": {\"chapters\": {\"command\": \"novel\"}}}",
            "another MCP server",
        ),
        (edit(Change::TomlServer(PROGRAM.into())), "a = 1\nb =", "not valid TOML on line 2"),
        (row(), "[{id: a}]\n", "is not a YAML list"),
    ] {
        let refusal = edit.apply(Some(text)).unwrap_err();
        assert!(refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn a_file_without_the_mark_belongs_to_the_user() {
    let command = edit(Change::File(HANDOFF_COMMANDS[0].markdown("")));
    assert_eq!(command.apply(Some("mine")).unwrap().as_deref(), Some("mine"));
    assert_eq!(command.revert(Some("mine"), false).unwrap().as_deref(), Some("mine"));
    let ours = command.apply(None).unwrap();
    assert_eq!(command.revert(ours.as_deref(), false).unwrap(), None);
}
