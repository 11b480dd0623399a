//! Removal on small stores that are made by hand, with no log and no remote.

use std::time::Duration;

use jiff::Timestamp;
use tempfile::TempDir;

use super::family::with_subagents;
use super::recovery::Recoverable;
use super::session::Forgetting;
use super::value::Redaction;
use super::{Rewrite, repeats, sweep};
use crate::Environment;
use crate::chapter::{self, Chapter, FrontMatter, names};
use crate::conversation::{Entry, Kind, SessionKey};
use crate::secrets::{KNOWN, Redactor};
use crate::store::record::{Parent, Record, TombstoneRecord};
use crate::store::{Commit, CommitBuilder, Lock, Store, refs, shared_refs};
use crate::vault;

pub struct Machine {
    store: Store,
    pub lock: Lock,
    _folder: TempDir,
}

pub fn key(session: &str) -> SessionKey {
    SessionKey::new("test", session)
}

impl Machine {
    pub fn of(user: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let path = std::env::var_os("PATH").unwrap();
        let variables =
            [("PATH", path), ("HOME", folder.path().into()), ("GIT_AUTHOR_NAME", user.into())];
        let project = folder.path().join("project");
        std::fs::create_dir(&project).unwrap();
        let store = Store::open(&Environment::new(project, variables)).unwrap();
        Self { lock: store.lock(Duration::ZERO).unwrap(), store, _folder: folder }
    }

    pub fn store(&self) -> Store {
        self.store.reopened()
    }

    /// Commits a chapter of one prompt, which is also its title, on the branch `branch`.
    pub fn say(
        &self,
        session: &str,
        branch: &str,
        parent: Option<&Commit>,
        prompt: &str,
    ) -> Commit {
        let (store, key) = (self.store(), key(session));
        let transaction = store.begin(&self.lock);
        let mut builder = CommitBuilder::new(&store, &transaction, parent);
        let number =
            parent.and_then(|it| it.record.position()).map_or(0, |(_, at)| at.chapters) + 1;
        let front = FrontMatter { title: prompt.to_owned(), ..FrontMatter::default() };
        let entries = vec![Entry::of_text(Kind::Human, prompt)];
        let (text, _) = chapter::render(&Chapter { front, entries });
        let path = names::chapter("undated-00000000", number, prompt, &text);
        let record = serde_json::json!({
            "kind": "chapter", "title": prompt, "session": key,
            "file": builder.add_with_copy(path, &text).unwrap(),
            "depth": {"chapters": number, "plans": 0},
            "from": number, "to": number, "messages": 1, "requests": 1, "bytes": text.len(),
        });
        let commit =
            builder.commit(serde_json::from_value(record).unwrap(), Timestamp::UNIX_EPOCH).unwrap();
        let name = format!("{}{branch}", refs::session(&key));
        transaction.move_ref(name.clone(), store.resolve(&name).unwrap(), Some(commit.id));
        transaction.finish(&store).unwrap();
        commit
    }

    pub fn apply(&self, tombstones: Vec<TombstoneRecord>) {
        let store = self.store();
        Rewrite::of(&store, &self.lock, tombstones).unwrap().commit(&store, &self.lock).unwrap();
        sweep::finish(&self.store(), &self.lock).unwrap();
    }

    pub fn forget(&self, session: &str) {
        let plan = Forgetting::plan(&self.store(), &key(session)).unwrap();
        self.apply(plan.begin(&self.store(), &self.lock).unwrap());
    }

    fn redaction(&self, value: &str, automatic: bool) -> Vec<TombstoneRecord> {
        let plan = Redaction::plan(&self.store(), vec![value.to_owned()], automatic).unwrap();
        plan.tombstone().into_iter().collect()
    }

    /// Every path, file and record.
    pub fn text(&self) -> String {
        let (store, mut text) = (self.store(), String::new());
        let add = |Commit { record, .. }| {
            text += &serde_json::to_string(&record).unwrap();
            text.extend(record.stored_files().iter().map(|file| store.text(file.blob).unwrap()));
            Ok(())
        };
        store.each_commit(add).unwrap();
        text
    }
}

fn path_of(commit: &Commit) -> &str {
    &commit.record.chapter().unwrap().file.path
}

#[test]
fn a_descendant_cites_a_forgotten_chapter_by_its_new_name() {
    let machine = Machine::of("A");
    let parent = machine.say("parent", "0", None, "Merge the okapi team");
    machine.say(
        "child",
        "0",
        Some(&parent),
        &format!("I read the whole of that: {}", path_of(&parent)),
    );
    machine.forget("parent");

    let (store, text) = (machine.store(), machine.text());
    assert!(!text.contains("okapi"), "{text}");
    let tip = &store.branches().unwrap()[0].tip;
    let placeholder = store.commit(tip.parents[0]).unwrap();
    assert!(tip.record.title().ends_with(path_of(&placeholder)));
    assert!(store.copy_path(path_of(&placeholder)).unwrap().is_file());
    assert!(!store.copy_path(path_of(&parent)).unwrap().exists());
}

#[test]
fn tombstones_from_before_and_after_a_rename_give_one_history_in_any_order() {
    let [first, second] = ["A", "A"].map(Machine::of);
    for machine in [&first, &second] {
        machine.say("one", "0", None, "Use quince and then, much later, damson or medlar");
    }
    let (renaming, concurrent) =
        (first.redaction("quince", false), first.redaction("damson", false));
    first.apply(renaming.clone());
    let later = first.redaction("medlar", false);
    first.apply(later.clone());
    first.apply(concurrent.clone());
    second.apply(concurrent);
    second.apply([renaming, later].concat());

    let tips = |machine: &Machine| machine.store().refs(refs::SESSIONS).unwrap();
    assert_eq!(tips(&first), tips(&second));
    assert!(["quince", "damson", "medlar"].iter().all(|word| !first.text().contains(word)));
    let before = shared_refs(&first.store()).unwrap();
    first.apply(Vec::new());
    assert_eq!(shared_refs(&first.store()).unwrap(), before);
}

#[test]
fn subagents_are_found_at_any_depth_and_once_each() {
    let template = Machine::of("A").say("top", "0", None, "Begin");
    let started = |child: &str, parent: &str, subagent| {
        let mut commit = template.clone();
        let Record::Chapter(chapter) = &mut commit.record else { panic!() };
        (chapter.session, chapter.subagent) = (key(child), subagent);
        chapter.awaits = Some(Parent::Session(key(parent)));
        commit
    };
    let mut commits = Vec::from_iter((0..10_000).map(|n| started(&n.to_string(), "child", true)));
    commits.extend([started("child", "top", true), started("child", "top", true)]);
    commits.extend([started("fork", "top", false), started("top", "9", true)]);
    let sessions = with_subagents(&commits, &key("top"));
    assert_eq!((sessions.len(), &sessions[..3]), (10_002, &["top", "child", "0"].map(key)[..]));
}

#[test]
fn a_repeated_secret_is_found_once_and_stays_in_the_vault() {
    let (machine, redactor) = (Machine::of("A"), Redactor::default());
    let value = ["q7Zk", "2VxR9mTw"].concat();
    let old = machine.say("one", "0", None, &format!("Try {value} first"));
    let file = &old.record.chapter().unwrap().file;
    let original = machine.store().blob(file.blob).unwrap();
    assert!(repeats::find(&machine.store(), &redactor).unwrap().is_empty());

    redactor.learn(&value);
    let found = repeats::find(&machine.store(), &redactor).unwrap();
    assert!(found.iter().any(|it| it.kind == KNOWN && it.value == value));
    machine.apply(machine.redaction(&value, true));
    assert!(!machine.text().to_lowercase().contains(&value.to_lowercase()));
    assert!(repeats::find(&machine.store(), &redactor).unwrap().is_empty());
    let Record::Chapter(new) = machine.store().branches().unwrap().remove(0).tip.record else {
        panic!()
    };
    assert_eq!(vault::revealed_file(&machine.store(), &new.file).unwrap(), original);
}

#[test]
fn what_is_kept_for_recovery_expires() {
    let machine = Machine::of("A");
    let store = machine.store();
    for (session, until) in [("old", Timestamp::now()), ("new", Timestamp::MAX)] {
        let mut kept = Recoverable::new(key(session), "tombstone", "B");
        kept.until = until;
        kept.save(&store).unwrap();
    }
    assert_eq!(
        Vec::from_iter(Recoverable::all(&store).unwrap().into_iter().map(|it| it.session)),
        [key("new")]
    );
    Recoverable::delete(&store, |_| false).unwrap();
    assert_eq!(std::fs::read_dir(store.local_path("removed")).unwrap().count(), 1);
}
