//! Renders a model's Markdown so that nothing in it runs or loads.

use pulldown_cmark::{Alignment, CodeBlockKind, Event, HeadingLevel, Options, Parser, Tag, TagEnd};

use super::html::{Html, visible};

/// Raw HTML is shown as it was written. An image becomes a link, and a link that does not lead to
/// the web becomes its text followed by its target.
pub fn render(markdown: &str) -> Html {
    // A line such as `[INFO]: done` would define a link, and vanish. Visible text has no `\x01`.
    let markdown = visible(markdown).replace("]:", "]\x01:");
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    // What ends each open link.
    let mut endings = Vec::new();
    let events = Parser::new_ext(&markdown, options).flat_map(|event| match event {
        Event::Html(text) | Event::InlineHtml(text) => vec![Event::Text(text)],
        Event::SoftBreak => vec![Event::HardBreak],
        Event::Start(Tag::HtmlBlock) => vec![Event::Start(Tag::CodeBlock(CodeBlockKind::Indented))],
        Event::End(TagEnd::HtmlBlock) => vec![Event::End(TagEnd::CodeBlock)],
        // Alignment would need an inline style, which the page's policy forbids.
        Event::Start(Tag::Table(columns)) => {
            vec![Event::Start(Tag::Table(vec![Alignment::None; columns.len()]))]
        }
        Event::Start(Tag::Heading { level, id, classes, attrs }) => {
            vec![Event::Start(Tag::Heading { level: lowered(level), id, classes, attrs })]
        }
        Event::End(TagEnd::Heading(level)) => vec![Event::End(TagEnd::Heading(lowered(level)))],
        Event::Start(
            ref tag @ (Tag::Link { link_type, ref dest_url, ref title, ref id }
            | Tag::Image { link_type, ref dest_url, ref title, ref id }),
        ) => {
            let label = matches!(tag, Tag::Image { .. }).then(|| Event::Text("image: ".into()));
            let is_web = dest_url.starts_with("https://") || dest_url.starts_with("http://");
            let start = if is_web {
                endings.push(vec![Event::End(TagEnd::Link)]);
                let (dest_url, title, id) = (dest_url.clone(), title.clone(), id.clone());
                Some(Event::Start(Tag::Link { link_type, dest_url, title, id }))
            } else {
                let markup = |tag: &'static str| Event::InlineHtml(tag.into());
                let target = Event::Text(format!(" ({dest_url})").into());
                endings.push(vec![markup("<small>"), target, markup("</small>")]);
                None
            };
            start.into_iter().chain(label).collect()
        }
        Event::End(TagEnd::Link | TagEnd::Image) => endings.pop().unwrap_or_default(),
        other => vec![other],
    });
    let mut markup = String::from(r#"<div class="prose">"#);
    pulldown_cmark::html::push_html(&mut markup, events);
    Html::trusted(markup.replace('\x01', "") + "</div>")
}

/// Below the page's own headings.
fn lowered(level: HeadingLevel) -> HeadingLevel {
    HeadingLevel::try_from(level as usize + 2).unwrap_or(HeadingLevel::H6)
}

#[cfg(test)]
mod tests {
    use crate::browse::html::Markup;

    #[test]
    fn a_line_that_could_define_a_link_is_shown() {
        let page = super::render("[INFO]: done\n\n- [INFO]: again\n\n`a[0]: 1`");
        let page = page.markup().to_string();
        for shown in ["<p>[INFO]: done</p>", "<li>[INFO]: again</li>", "<code>a[0]: 1</code>"] {
            assert!(page.contains(shown), "{page}");
        }
    }
}
