//! A record as a git commit: the title is the subject, the summary the body, the rest trailers.

use gix::objs::CommitRef;
use jiff::Timestamp;
use serde::Deserialize;
use serde::de::value::MapDeserializer;
use serde_json::Value;
use serde_json::value::RawValue;

use super::record::Record;
use super::{Id, format};
use crate::error::{Error, Result};
use crate::text::one_line;

#[derive(Debug, Clone)]
pub struct Commit {
    pub id: Id,
    pub tree: Id,
    pub parents: Vec<Id>,
    /// `Name <email>`.
    pub author: String,
    pub time: Timestamp,
    pub record: Record,
    /// The format that it was first written in. A rewrite keeps it, so that every version which
    /// applies the same removal arrives at the same id.
    pub format: u32,
}

impl Commit {
    pub(super) fn decode(id: Id, bytes: &[u8]) -> Result<Self> {
        let malformed = |cause: &dyn std::fmt::Display| {
            Error::damaged(format!("commit {id} is malformed: {cause}"))
        };
        let commit = CommitRef::from_bytes(bytes, gix::hash::Kind::Sha1)
            .map_err(|cause| malformed(&cause))?;
        let author = commit.author().map_err(|cause| malformed(&cause))?;
        let message = str::from_utf8(commit.message).ok().and_then(Message::split);
        let message = message.ok_or_else(|| malformed(&"it has no record"))?;
        let format: u64 =
            message.field("format").ok_or_else(|| malformed(&"it names no format"))?;
        let format = format.try_into().unwrap_or(u32::MAX);
        format::refuse_newer(format, &format!("commit {id}"))?;
        Ok(Self {
            id,
            tree: Id(commit.tree()),
            parents: commit.parents().map(Id).collect(),
            author: format!("{} <{}>", author.name, author.email),
            time: Timestamp::from_second(author.seconds()).unwrap_or_default(),
            record: message.record().map_err(|cause| malformed(&cause))?,
            format,
        })
    }
}

pub(super) fn encode(
    tree: Id,
    parents: &[Id],
    author: &str,
    time: Timestamp,
    record: &Record,
    format: u32,
) -> String {
    let mut out = header(tree, parents, author, time);
    let Ok(Value::Object(mut fields)) = serde_json::to_value(record) else {
        unreachable!("a record is an object of plain data")
    };
    let mut take_line = |key| {
        fields
            .shift_remove(key)
            .as_ref()
            .and_then(Value::as_str)
            .map(one_line)
            .filter(|line| !line.is_empty())
    };
    let (title, summary) = (take_line("title"), take_line("summary"));
    out.extend([title.as_deref().unwrap_or("Untitled"), "\n\n"]);
    out.extend(summary.map(|summary| summary + "\n\n"));
    out.push_str(&format!("format: {format}\n"));
    out + &crate::fields::write(&fields)
}

fn header(tree: Id, parents: &[Id], author: &str, time: Timestamp) -> String {
    let parents: String = parents.iter().map(|parent| format!("parent {parent}\n")).collect();
    let signature = format!("{author} {} +0000", time.as_second().max(0));
    format!("tree {tree}\n{parents}author {signature}\ncommitter {signature}\n\n")
}

/// Refuses a commit from elsewhere that `git fsck` or a terminal could object to.
pub(super) fn check_header(commit: &Commit, bytes: &[u8]) -> Result<()> {
    let Commit { id, tree, parents, author, time, .. } = commit;
    let is_plain = |text: &str| text.split('\n').all(|line| !line.contains(char::is_control));
    let is_ours = bytes.starts_with(header(*tree, parents, author, *time).as_bytes())
        && str::from_utf8(bytes).is_ok_and(is_plain)
        && author.matches(['<', '>', '\n']).count() == 2
        && !author.starts_with(' ');
    if is_ours { Ok(()) } else { Err(Error::input(format!("commit {id} has a foreign header"))) }
}

/// The values stay unparsed until their types are known, as a walk of the history reads thousands.
struct Message<'a> {
    prose: [(&'static str, Box<RawValue>); 2],
    trailers: Vec<(&'a str, &'a RawValue)>,
}

impl<'a> Message<'a> {
    fn split(message: &'a str) -> Option<Self> {
        let (prose, trailers) = message.rsplit_once("\n\n")?;
        let (title, summary) = prose.split_once("\n\n").unwrap_or((prose, ""));
        let line = |text| serde_json::value::to_raw_value(&one_line(text)).ok();
        let prose = [("title", line(title)?), ("summary", line(summary)?)];
        Some(Self { prose, trailers: crate::fields::read(trailers)? })
    }

    fn field<T: Deserialize<'a>>(&self, name: &str) -> Option<T> {
        T::deserialize(self.trailers.iter().find(|(key, _)| *key == name)?.1).ok()
    }

    fn record(&self) -> serde_json::Result<Record> {
        let prose = self.prose.iter().map(|(key, value)| (*key, &**value));
        let fields = MapDeserializer::new(prose.chain(self.trailers.iter().copied()));
        match self.field("kind") {
            // Nearly every commit is one, and serde would buffer all its fields to find the tag.
            Some("chapter") => Box::deserialize(fields).map(Record::Chapter),
            _ => Record::deserialize(fields),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::super::record::{RuleRecord, StoredFile};
    use super::*;

    #[test]
    fn text_cannot_forge_a_trailer() {
        let forged = "x\n\nkind: \"join\"\nformat: 9\u{9b}\n";
        let blob = Id::of_blob(b"");
        let rule = |title: &str| {
            Record::Rule(RuleRecord {
                title: title.into(),
                id: forged.into(),
                file: StoredFile { path: forged.into(), blob },
            })
        };
        let encoded =
            encode(blob, &[], "A <a@example.com>", Timestamp::UNIX_EPOCH, &rule(forged), 1);
        assert!(!encoded.contains('\u{9b}'));
        assert_eq!(
            Commit::decode(blob, encoded.as_bytes()).unwrap().record,
            rule("x kind: \"join\" format: 9")
        );
    }
}
