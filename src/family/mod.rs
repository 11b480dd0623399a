//! The commit graph as people think of it: a tree of sessions.

mod member;
mod title;

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

pub use self::member::{Member, Rail, Relation};
pub use self::title::title;
use crate::conversation::SessionKey;
use crate::error::Result;
use crate::store::record::Record;
use crate::store::{Commit, Id, SessionBranch, Store, refs};
use crate::text::one_line;

/// The fewest characters of an id that are shown.
const SHORTEST_ID: usize = 8;

/// Every member, each followed by its descendants. The family last worked in comes first.
pub fn tree(store: &Store) -> Result<Vec<Member>> {
    let mut branches = store.branches()?;
    branches.sort_by_cached_key(|branch| (branch.session.clone(), branch.tip.time));
    let mut graph = Graph::default();
    for (versions, short) in
        branches.chunk_by(|a, b| a.session == b.session).zip(short_names(&branches))
    {
        for branch in versions {
            let suffix = match versions {
                [_] => String::new(),
                _ => format!("@{}", branch.short_name()),
            };
            store.unless_damaged(graph.add_branch(store, branch, &short, &suffix))?;
        }
    }
    let sessions = graph.members.len();
    let passed = graph.pass_over_forgotten(store, 0)?;
    for (_, id) in store.refs(refs::NOTICES)? {
        if !graph.owners.contains_key(&id)
            && !passed.contains(&id)
            && let Some(notice) = store.unless_damaged(store.commit(id))?
        {
            graph.add_notice(notice);
        }
    }
    graph.pass_over_forgotten(store, sessions)?;
    Ok(graph.into_tree())
}

#[derive(Default)]
struct Graph {
    /// Each member, with the commit that it hangs from.
    members: Vec<(Member, Option<Id>)>,
    /// For each commit: its member, and how many of that member's chapters it completes.
    owners: HashMap<Id, (usize, usize)>,
}

impl Graph {
    fn add_branch(
        &mut self,
        store: &Store,
        branch: &SessionBranch,
        short: &str,
        suffix: &str,
    ) -> Result<()> {
        let (mut own, mut base) = (Vec::new(), None);
        for commit in store.back_from(&branch.tip) {
            let commit = commit?;
            if commit.record.session() != Some(&branch.session)
                || self.owners.contains_key(&commit.id)
            {
                base = Some(commit);
                break;
            }
            own.push(commit);
        }
        if base.is_none() {
            let anchor = own.iter().find_map(|join| join.parents.get(1));
            base = anchor.map(|anchor| store.commit(*anchor)).transpose()?;
        }
        let (at, mut chapters) = (self.members.len(), Vec::new());
        for commit in own.into_iter().rev() {
            let id = commit.id;
            chapters.extend(commit.record.chapter().is_some().then_some(commit));
            self.owners.insert(id, (at, chapters.len()));
        }
        let is_subagent = chapters.iter().filter_map(|c| c.record.chapter()).any(|c| c.subagent);
        let relation = match base.as_ref().map(|base| &base.record) {
            Some(record) if record.session() == Some(&branch.session) => Relation::Diverged,
            _ if is_subagent => Relation::Subagent,
            Some(record) => Relation::after(record),
            None => Relation::Root,
        };
        let mut member = Member {
            session: Some(branch.session.clone()),
            id: branch.session.unique_name() + suffix,
            short_id: one_line(short) + suffix,
            chapters,
            ..Member::new(branch.tip.clone(), relation)
        };
        let mut hangs_from = base.as_ref().map(|base| base.id);
        if let Some(notice) = base.filter(|base| matches!(base.record, Record::Notice(_))) {
            self.owners.entry(notice.id).or_insert((at, 0));
            hangs_from = notice.parents.first().copied();
            member.notice = Some(notice);
        }
        self.members.push((member, hangs_from));
        Ok(())
    }

    fn add_notice(&mut self, notice: Commit) {
        let Record::Notice(record) = &notice.record else { return };
        let member = Member {
            id: record.id.clone(),
            short_id: one_line(&record.id),
            notice: Some(notice.clone()),
            ..Member::new(notice.clone(), Relation::after(&notice.record))
        };
        self.owners.insert(notice.id, (self.members.len(), 0));
        self.members.push((member, notice.parents.first().copied()));
    }

    /// A forgotten session has no row, but its chapters keep their places on the path. This hangs
    /// its children, among the members from `first` on, from what came before it, and returns the
    /// commits in between.
    fn pass_over_forgotten(&mut self, store: &Store, first: usize) -> Result<HashSet<Id>> {
        let mut passed = HashSet::new();
        for (member, base) in &mut self.members[first..] {
            let Some(unowned) = base.filter(|base| !self.owners.contains_key(base)) else {
                continue;
            };
            let path = store.commit(unowned).and_then(|base| store.path_to(&base));
            let path = store.unless_damaged(path)?.unwrap_or_default();
            let has_row = |commit: &Commit| {
                commit.record.session().is_some() && self.owners.contains_key(&commit.id)
            };
            let (kept, gap) = path.split_at(path.iter().rposition(has_row).map_or(0, |at| at + 1));
            let chapters = || gap.iter().filter_map(|commit| commit.record.chapter());
            if chapters().any(|chapter| chapter.forgotten) {
                (member.follows_forgotten, member.inherited) = (true, chapters().count());
                *base = kept.last().map(|commit| commit.id);
                passed.extend(gap.iter().map(|commit| commit.id));
            }
        }
        Ok(passed)
    }

    fn into_tree(self) -> Vec<Member> {
        let Self { members, owners } = self;
        let anchors: Vec<_> = members.iter().map(|(_, base)| owners.get(base.as_ref()?)).collect();
        let mut order: Vec<_> = (0..members.len()).collect();
        order.sort_by_key(|&at| (anchors[at].map(|anchor| anchor.1), members[at].0.started()));
        let mut children = vec![Vec::new(); members.len()];
        for &at in &order {
            anchors[at].inspect(|(parent, _)| children[*parent].push(at));
        }
        // Roots first. Any member that is left after them is in a loop of joins, and stands alone.
        order.sort_by_key(|&at| anchors[at].is_some());
        let mut unplaced: Vec<_> = members.into_iter().map(|(member, _)| Some(member)).collect();
        let mut families = Vec::new();
        for root in order {
            let (mut family, mut waiting) = (Vec::<Member>::new(), vec![(root, None, false)]);
            while let Some((at, parent, is_last)) = waiting.pop() {
                let Some(mut member) = unplaced[at].take() else { continue };
                if let (Some(parent), Some((_, chapters))) = (parent, anchors[at]) {
                    member.hang_from(parent, &family[parent], *chapters, is_last);
                }
                let mut below = std::mem::take(&mut children[at]);
                let continues = |&child: &usize| {
                    unplaced[child].as_ref().is_some_and(|child| {
                        child.relation == Relation::Continuation && child.session.is_some()
                    })
                };
                if let Some(heir) = below.iter().rposition(continues) {
                    below[heir..].rotate_left(1);
                }
                member.place.has_children = !below.is_empty();
                let here = Some(family.len());
                waiting.extend(below.iter().rev().zip(0..).map(|(&at, n)| (at, here, n == 0)));
                family.push(member);
            }
            families.push(family);
        }
        families.sort_by_cached_key(|family| Reverse(family.iter().map(|m| m.tip.time).max()));
        let mut tree = Vec::new();
        for family in families {
            let start = tree.len();
            tree.extend(family.into_iter().map(|member| Member {
                parent: member.parent.map(|parent| start + parent),
                ..member
            }));
        }
        tree
    }
}

/// For each session of the sorted `branches`, the shortest start of its name that no other shares.
fn short_names(branches: &[SessionBranch]) -> Vec<String> {
    let keys: Vec<_> = branches
        .chunk_by(|a, b| a.session == b.session)
        .map(|branches| &branches[0].session)
        .collect();
    let own_part = |key: &SessionKey| key.agent.clone().unwrap_or_else(|| key.id.clone());
    let mut sorted: Vec<_> = keys.iter().map(|key| own_part(key)).collect();
    sorted.sort();
    let shorten = |key: &&SessionKey| {
        let name = own_part(key);
        let at = sorted.partition_point(|other| *other < name);
        let neighbours = [at.wrapping_sub(1), at + 1].map(|at| sorted.get(at));
        if neighbours.contains(&Some(&name)) {
            return format!("{}:{}", key.host, key.unique_name());
        }
        let shared =
            |other: &String| name.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
        let needed = neighbours.into_iter().flatten().map(shared).max().unwrap_or(0) + 1;
        // A name that a person chose is worth reading whole, and `session-` tells nothing.
        let digits = name.find(|c: char| c.is_ascii_digit()).filter(|_| name.len() > 16);
        let start =
            digits.map_or(name.len(), |at| name[..at].rfind(['-', '_']).map_or(0, |end| end + 1));
        name.chars().take(needed.max(start + SHORTEST_ID)).collect()
    };
    keys.iter().map(shorten).collect()
}

impl Relation {
    fn after(base: &Record) -> Self {
        match base {
            Record::Notice(notice) if notice.fork => Self::Fork,
            Record::Notice(_) => Self::Continuation,
            _ => Self::HostFork,
        }
    }
}
