//! The host's task list as it last stood, and what earlier sessions left open on theirs.

use std::collections::HashMap;

use super::digest::Event;
use super::item::{Item, Place, Priority, span};
use crate::hosts::tools::{Status, TaskChange};
use crate::text::{counted, one_line};

struct Task<'a> {
    id: Option<&'a str>,
    text: &'a str,
    status: Status,
    place: Place,
    session: usize,
}

pub fn items(events: &[(Place, Event)]) -> Vec<Item> {
    let (mut tasks, mut session) = (Vec::<Task<'_>>::new(), 0);
    // A child starts with an empty list. It takes a task over by listing the same words.
    let mut last_listed_in = HashMap::new();
    for (place, event) in events {
        let task = |id, text, status| Task { id, text, status, place: *place, session };
        let listed = match event {
            Event::NewSession => {
                session += 1;
                continue;
            }
            Event::Tasks(TaskChange::Replace(list)) => {
                tasks.truncate(tasks.partition_point(|task| task.session < session));
                list.iter().map(|it| task(None, &it.text, it.status)).collect()
            }
            Event::Tasks(TaskChange::Add { id, text }) => {
                vec![task(Some(id), text, Status::Pending)]
            }
            Event::Tasks(TaskChange::Update { id, text, status }) => {
                if let Some(task) = tasks.iter_mut().rfind(|task| task.id == Some(id)) {
                    task.status = status.unwrap_or(task.status);
                    if let Some(text) = text {
                        (task.text, task.place) = (text, *place);
                    }
                }
                continue;
            }
            _ => continue,
        };
        last_listed_in.extend(listed.iter().map(|task| (same_words(task.text), session)));
        tasks.extend(listed);
    }
    tasks.retain(|task| {
        last_listed_in.get(&same_words(task.text)).is_none_or(|it| *it <= task.session)
    });

    let newest = tasks.last().map_or(0, |task| task.session);
    let item = |task: &Task<'_>| {
        let status = match task.status {
            Status::InProgress => "[in_progress]",
            Status::Pending => "[pending]",
            Status::Done | Status::Dropped => return None,
        };
        let earlier = if task.session < newest { ", from an earlier session's list" } else { "" };
        let label = format!("{status} {}{earlier}", span(&one_line(task.text), 120));
        let rank = 2 * (newest - task.session) + usize::from(task.status == Status::Pending);
        let item = Item::citing(label, task.place).counted_as("open task");
        Some(item.claim(Priority::Tasks, rank, 0))
    };
    let mut items: Vec<_> = tasks.iter().filter_map(item).collect();
    let done = tasks.iter().filter(|task| task.session == newest && task.status == Status::Done);
    if let done @ 1.. = done.count() {
        let rest = if items.is_empty() { ", and none is open" } else { "" };
        let label = format!("The agent marked {} finished{rest}", counted(done, "task"));
        items.push(Item::new(label).claim(Priority::Tasks, 2, 0));
    }
    items
}

fn same_words(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}
