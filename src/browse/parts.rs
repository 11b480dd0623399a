//! The parts of an entry: text, arguments and attached files.

use super::html::{Html, html};
use super::links::attachment_link;
use super::{File, terminal};
use crate::chapter::names;
use crate::conversation::{Content, Entry, Part, Slot};
use crate::hosts::tools;
use crate::text::size;

/// A longer text is a file of its own, so that a page stays quick to open.
const LONGEST_INLINE: usize = 64 << 10;

/// The files that a chapter's page refers to.
pub struct Attachments<'a> {
    pub page: &'a str,
    pub host: &'a str,
    pub files: Vec<File>,
}

impl Attachments<'_> {
    /// Everything in an entry but its images.
    pub fn parts(&mut self, entry: &Entry) -> Html {
        entry.parts.iter().map(|part| self.part(part)).collect()
    }

    pub fn images(&mut self, entry: &Entry) -> Html {
        let image = |(bytes, extension)| {
            let name = self.attach(bytes, extension);
            html!(
                r#"<a href="{}"><img src="{}" alt="An image in the conversation"></a>"#,
                name,
                name
            )
        };
        entry.parts.iter().filter_map(as_image).map(image).collect()
    }

    pub fn part(&mut self, part: &Part) -> Html {
        let label = match &part.slot {
            Slot::Text => "",
            Slot::Argument(name) | Slot::Literal(name) | Slot::Media(name) => name,
            Slot::Citations => "Sources",
            Slot::Original => "The whole of it, from a side file",
        };
        let body = match &part.content {
            Content::Text(text) if matches!(part.slot, Slot::Text | Slot::Original) => {
                self.output(text)
            }
            Content::Text(text) => self.verbatim(text),
            Content::Bytes(_) if as_image(part).is_some() => return Html::default(),
            Content::Bytes(bytes) => {
                let name = self.attach(bytes, names::extension_for(label));
                html!(r#"<p><a href="{}">A file of {}</a></p>"#, name, size(bytes.len()))
            }
            Content::Cited(citation) => html!("<p>In {}</p>", citation.paths.join(" + ")),
            Content::LeftOut(bytes) => html!("<p>{} left out</p>", size(*bytes)),
        };
        if label.is_empty() {
            return body;
        }
        html!(r#"<div class="part"><span>{}</span>{}</div>"#, label, body)
    }

    fn output(&mut self, text: &str) -> Html {
        let record = tools::record(self.host, text);
        let printed = record.as_ref().map_or(text, |(printed, _)| printed);
        let plain = terminal::plain(printed);
        let note = match (&record, &plain) {
            (None, None) => return self.verbatim(text),
            (Some((_, code)), _) => format!("Exit code {code}."),
            (None, Some(_)) => "Shown without its terminal codes.".to_owned(),
        };
        html!(
            r#"{}<p class="note">{} <a href="{}">Open it as logged</a></p>"#,
            self.verbatim(plain.as_deref().unwrap_or(printed)),
            note,
            self.attach_text(text)
        )
    }

    fn verbatim(&mut self, text: &str) -> Html {
        // A browser drops the line break that follows the tag, so the text's own first one stays.
        let block = |text: &str| html!("<pre>\n{}</pre>", text);
        if text.len() <= LONGEST_INLINE {
            return block(text);
        }
        let head = &text[..text.floor_char_boundary(LONGEST_INLINE / 16)];
        let (name, whole) = (self.attach_text(text), size(text.len()));
        html!(
            r#"{}<p>That is how it begins. <a href="{}">Open all {}</a></p>"#,
            block(head),
            name,
            whole
        )
    }

    /// Most servers name no encoding for a text file, and a browser then goes by its first bytes.
    fn attach_text(&mut self, text: &str) -> String {
        self.attach(format!("\u{feff}{text}").as_bytes(), "txt")
    }

    fn attach(&mut self, content: &[u8], extension: &str) -> String {
        let name = attachment_link(self.page, content, extension);
        self.files.push(File { name: name.clone(), content: content.to_vec() });
        name
    }
}

/// Only formats that cannot hold a script have an extension of their own: SVG has none.
fn as_image(part: &Part) -> Option<(&[u8], &'static str)> {
    let (Slot::Media(media_type), Content::Bytes(bytes)) = (&part.slot, &part.content) else {
        return None;
    };
    let extension = names::extension_for(media_type);
    (media_type.starts_with("image/") && extension != "bin").then_some((bytes, extension))
}

/// How an entry ended, and what else the archive noted about it.
pub fn marks(entry: &Entry, ending: Option<&'static str>) -> Html {
    let noted = [(entry.cut_by_host, "cut by the host"), (entry.rewound, "rewound")];
    let noted = noted.into_iter().filter_map(|(applies, mark)| applies.then_some(mark));
    let all = ending.or(entry.error.then_some("failed")).into_iter().chain(noted);
    all.map(|mark| html!(r#"<span class="tag {}">{}</span>"#, mark, mark)).collect()
}
