//! Hooks, MCP servers and items of lists in JSON settings, which may have comments.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstArray, CstInputValue, CstNode, CstObject, CstRootNode};
use serde_json::Value;

use super::{Outcome, SERVER, runs_this_program, server_name_taken};
use crate::input;

/// A host's settings. A file that is absent or unreadable sets nothing.
pub fn read(path: &Path) -> Value {
    let root = input::read_file(path).ok().and_then(|text| parse(&text).ok());
    root.and_then(|root| root.to_serde_value()).unwrap_or_default()
}

pub fn add_hooks(text: &str, events: &Value) -> Outcome<String> {
    let root = parse(text)?;
    let hooks = object_at(&root, &["hooks"])?;
    for (event, group) in groups(events) {
        let list = hooks.array_value_or_create(event);
        let list = list.ok_or_else(|| format!("has a `hooks.{event}` that is not a list"))?;
        let ours = &group["hooks"][0];
        // The user may have tuned its time limit. Codex also trusts a hook by its place in the list.
        if !handlers(&list).any(|(_, command)| ours["command"] == command) {
            remove_handlers(&list, ours);
            list.append(input(group));
        }
    }
    Ok(root.to_string())
}

pub fn remove_hooks(text: &str, events: &Value) -> Outcome<String> {
    let root = parse(text)?;
    for (event, group) in groups(events) {
        let list = find_object(&root, &["hooks"]).and_then(|hooks| hooks.array_value(event));
        if list.is_some_and(|list| remove_handlers(&list, &group["hooks"][0])) {
            prune(&root, &["hooks", event]);
        }
    }
    Ok(root.to_string())
}

pub fn add_server(text: &str, keys: &[String], server: &Value) -> Outcome<String> {
    let root = parse(text)?;
    let servers = object_at(&root, keys)?;
    match servers.get(SERVER) {
        None => drop(servers.append(SERVER, input(server))),
        Some(old)
            if old.to_serde_value().is_some_and(|old| old["command"] == server["command"]) => {}
        Some(old) if runs_this_program(&old.to_string()) => old.set_value(input(server)),
        Some(_) => return Err(server_name_taken()),
    }
    Ok(root.to_string())
}

pub fn remove_server(text: &str, keys: &[String]) -> Outcome<String> {
    let root = parse(text)?;
    let server = find_object(&root, keys).and_then(|servers| servers.get(SERVER));
    if let Some(server) = server.filter(|server| runs_this_program(&server.to_string())) {
        server.remove();
        prune(&root, keys);
    }
    Ok(root.to_string())
}

pub fn add_item(text: &str, keys: &[&str], item: &str) -> Outcome<String> {
    let root = parse(text)?;
    let (key, above) = keys.split_last().expect("a list has a key");
    let list = object_at(&root, above)?.array_value_or_create(key);
    let list = list.ok_or_else(|| format!("has a `{key}` that is not a list"))?;
    if find_item(&list, item).is_none() {
        list.append(CstInputValue::String(item.to_owned()));
    }
    Ok(root.to_string())
}

pub fn remove_item(text: &str, keys: &[&str], item: &str) -> Outcome<String> {
    let root = parse(text)?;
    let (key, above) = keys.split_last().expect("a list has a key");
    let list = find_object(&root, above).and_then(|object| object.array_value(key));
    if let Some(item) = list.and_then(|list| find_item(&list, item)) {
        item.remove();
        prune(&root, keys);
    }
    Ok(root.to_string())
}

fn find_item(list: &CstArray, item: &str) -> Option<CstNode> {
    list.elements().into_iter().find(|node| node.to_serde_value().is_some_and(|it| it == item))
}

fn parse(text: &str) -> Outcome<CstRootNode> {
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    CstRootNode::parse(text, &options).map_err(|cause| format!("is not valid JSON: {cause}"))
}

fn groups(events: &Value) -> impl Iterator<Item = (&str, &Value)> {
    events.as_object().into_iter().flatten().map(|(event, groups)| (event.as_str(), &groups[0]))
}

/// Each handler of an event, with its command.
fn handlers(groups: &CstArray) -> impl Iterator<Item = (CstNode, String)> {
    let lists = groups.elements().into_iter().filter_map(|g| g.as_object()?.array_value("hooks"));
    lists.flat_map(|list| list.elements()).filter_map(|handler| {
        let command = handler.to_serde_value()?["command"].as_str()?.to_owned();
        Some((handler, command))
    })
}

/// True if there was one of `ours` to remove.
fn remove_handlers(groups: &CstArray, ours: &Value) -> bool {
    let arguments = |command: &str| Some(shlex::split(command)?.get(1..)?.to_vec());
    let wanted = ours["command"].as_str().and_then(arguments);
    let mut removed = false;
    for (handler, command) in handlers(groups).collect::<Vec<_>>() {
        if ours["command"] == command
            || runs_this_program(&command) && arguments(&command) == wanted
        {
            let alone =
                handler.parent().filter(|l| l.children_exclude_trivia_and_tokens().len() == 1);
            match alone.and_then(|list| list.parent()?.parent()) {
                Some(group) => group.remove(),
                None => handler.remove(),
            }
            removed = true;
        }
    }
    removed
}

/// The object that `keys` lead to, made if need be.
fn object_at(root: &CstRootNode, keys: &[impl AsRef<str>]) -> Outcome<CstObject> {
    let top = root.object_value_or_create().ok_or("is not a JSON object")?;
    keys.iter().map(AsRef::as_ref).try_fold(top, |object, key| {
        let names =
            object.properties().into_iter().filter_map(|it| it.name()?.decoded_value().ok());
        if names.filter(|name| name == key).count() > 1 {
            return Err(format!("has `{key}` twice, and an agent reads only one"));
        }
        object.object_value_or_create(key).ok_or(format!("has a `{key}` that is not an object"))
    })
}

fn find_object(root: &CstRootNode, keys: &[impl AsRef<str>]) -> Option<CstObject> {
    keys.iter().try_fold(root.object_value()?, |object, key| object.object_value(key.as_ref()))
}

/// Removes what `keys` lead to and then what holds that, for as long as each is empty.
fn prune(root: &CstRootNode, keys: &[impl AsRef<str>]) -> Option<()> {
    let (key, above) = keys.split_last()?;
    let member = find_object(root, above)?.get(key.as_ref())?;
    member.value()?.children_exclude_trivia_and_tokens().is_empty().then(|| member.remove())?;
    prune(root, above)
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => {
            CstInputValue::Object(members.iter().map(|(key, v)| (key.clone(), input(v))).collect())
        }
    }
}
