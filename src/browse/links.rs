//! The names of a site's files.

use crate::chapter::names;
use crate::family::Member;
use crate::store::Commit;

/// How many digits end the name of every file in the folder of pages.
const NAME_DIGITS: usize = 16;

/// A file's name. Only a hash of `identity` goes into it, since that is free text.
pub fn file_name(kind: &str, identity: impl AsRef<[u8]>, extension: &str) -> String {
    format!("{kind}-{}.{extension}", &names::sha256(identity)[..NAME_DIGITS])
}

pub fn session_link(member: &Member) -> String {
    let host = member.session.as_ref().map(|session| &session.host);
    file_name("session", format!("{host:?} {}", member.id), "html")
}

pub fn chapter_link(chapter: &Commit) -> String {
    file_name("chapter", chapter.id.to_string(), "html")
}

/// Whether a file in the folder of pages is one that a site is made of.
pub fn is_site_file(name: &str) -> bool {
    let is_ours = |(kind, digits): (&str, &str)| {
        ["session", "chapter", "file"].contains(&kind)
            && digits.len() == NAME_DIGITS
            && digits.bytes().all(|byte| byte.is_ascii_hexdigit())
    };
    name == "style.css" || names::stem(name).split_once('-').is_some_and(is_ours)
}
