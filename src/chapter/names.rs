//! The names of the store's files. Each ends in digits of its content's hash, so none can clash.

use jiff::Timestamp;
use sha2::{Digest, Sha256};

pub(crate) use crate::FOLDER;
use crate::conversation::SessionKey;
use crate::text::hex;

/// The folder of the rules that bind one session, on this machine only.
pub const SESSION_RULES: &str = "session-rules";

/// How many digits of its SHA-256 name an artifact, unless another has the same.
pub const ARTIFACT_DIGITS: usize = 16;

/// Media types, each with its files' extension.
const MEDIA: [(&str, &str); 6] = [
    ("image/png", "png"),
    ("image/jpeg", "jpg"),
    ("image/jpg", "jpg"),
    ("image/gif", "gif"),
    ("image/webp", "webp"),
    ("application/pdf", "pdf"),
];

/// A stored file's path as it opens from the top of the project.
pub fn display_path(path: &str) -> String {
    format!("{FOLDER}/{path}")
}

pub fn sha256(content: impl AsRef<[u8]>) -> String {
    hex(&Sha256::digest(content))
}

/// The folder of a family of sessions. Short, because every line of a notice pays for it.
pub fn root(session: &SessionKey, started: Option<Timestamp>) -> String {
    let date =
        started.map_or_else(|| "undated".to_owned(), |time| time.strftime("%Y-%m-%d").to_string());
    format!("{date}-{}", &session.digest()[..8])
}

pub fn chapter(root: &str, number: usize, title: &str, content: &str) -> String {
    // A folder for each further thousand keeps the tree that every commit rewrites small.
    let shelf = if number < 1000 { String::new() } else { format!("{}/", number / 1000 * 1000) };
    format!("{root}/chapters/{shelf}{number:03}-{}{}.md", slug(title), &sha256(content)[..6])
}

pub fn plan(root: &str, number: usize, title: &str, content: &str) -> String {
    format!("{root}/chapters/plan-{number:03}-{}{}.md", slug(title), &sha256(content)[..6])
}

pub fn artifact(root: &str, digits: &str, extension: &str) -> String {
    format!("{root}/artifacts/{}/{digits}.{extension}", &digits[..2])
}

pub fn notice(root: &str, id: &str) -> String {
    format!("{root}/notices/{id}.md")
}

pub fn volume(root: &str, about: &str, content: &str) -> String {
    format!("{root}/volumes/{}{}.md", slug(about), &sha256(content)[..6])
}

/// A file's name without its folder and extension: for an artifact, its hash.
pub fn stem(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.split('.').next().unwrap_or(name)
}

/// Whether `path` is named after `content`, and so is a file of the archive's, unedited.
pub fn is_true_to(path: &str, content: &[u8]) -> bool {
    let digits = stem(path).rsplit('-').next().unwrap_or_default();
    let is_set_aside = path.matches('.').count() > 1;
    digits.len() >= 6 && !is_set_aside && sha256(content).starts_with(digits)
}

pub fn extension_for(media_type: &str) -> &'static str {
    MEDIA.iter().find(|(known, _)| *known == media_type).map_or("bin", |(_, extension)| extension)
}

pub fn media_type_of(extension: &str) -> &'static str {
    let known = MEDIA.iter().find(|(_, known)| *known == extension);
    known.map_or("application/octet-stream", |(media_type, _)| media_type)
}

/// Whether `path` has an extension that only an image or a document is given.
pub fn is_media(path: &str) -> bool {
    MEDIA.iter().any(|(_, extension)| path.rsplit('.').next() == Some(extension))
}

/// The first few words in lower-case ASCII, each followed by a dash.
pub fn slug(title: &str) -> String {
    const LONGEST: usize = 24;
    let mut slug = String::new();
    for word in title.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()) {
        if slug.len() + word.len() > LONGEST {
            break;
        }
        slug.extend([&word.to_ascii_lowercase(), "-"]);
    }
    slug
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_title_cannot_choose_a_path() {
        assert_eq!(chapter("r", 4, "../../.git/Hooks\n", ""), "r/chapters/004-git-hooks-e3b0c4.md");
        assert_eq!(chapter("r", 2345, "日本語", ""), "r/chapters/2000/2345-e3b0c4.md");
    }
}
