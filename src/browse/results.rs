//! The page of a search's hits.

use std::collections::HashSet;

use super::Site;
use super::html::{Html, html};
use crate::search::{Found, Hit, Request};
use crate::words::{self, english};

pub struct Results {
    pub found: Found,
    /// For each hit, the address of its message. A rule has none.
    pub links: Vec<Option<String>>,
    /// Warnings, or why there was no search.
    pub remarks: Vec<String>,
}

pub fn results_page(site: &Site, request: &Request, results: &Results) -> Vec<u8> {
    let telling = words::words(&request.query).filter(|(_, word)| !english::is_stop_word(word));
    let terms: HashSet<_> = telling.map(|(_, word)| words::term(word)).collect();
    let row = |(hit, link): (&Hit, &Option<String>)| {
        let title = if hit.title.is_empty() { &hit.path } else { &hit.title };
        html!(
            r#"<li><div>{}<p class="snippet">{}</p><p class="facts">{}</p></div></li>"#,
            match link {
                Some(link) => html!(r#"<a class="title" href="{}">{}</a>"#, link, title),
                None => html!("<b>{}</b>", title),
            },
            marked(&hit.snippet, &terms),
            hit.facts().join(" · ")
        )
    };
    let option = |name: &str, label: &str, is_set: bool| {
        let checked = is_set.then_some(" checked");
        html!(r#"<label><input type="checkbox" name="{}"{}> {}</label>"#, name, checked, label)
    };
    let more = results.found.more.then(|| {
        html!(
            r#"<button form="search" name="limit" value="{}">More hits</button>"#,
            request.limit * 3
        )
    });
    let remark = |text| html!(r#"<p class="aside">{}</p>"#, text);
    let body = html!(
        r#"<nav><a href="../index.html">{}</a></nav>
<main><form id="search" role="search" action="search.html"><input type="search" name="q" value="{}" aria-label="Search" required>
<button>Search</button>{}{}</form>{}<ol class="contents">{}</ol>{}</main>"#,
        site.project,
        request.query,
        option("prompts", "Only the user's words", request.filter.prompts),
        option("regex", "Regular expression", request.regex),
        results.remarks.iter().map(remark).collect::<Html>(),
        results.found.hits.iter().zip(&results.links).map(row).collect::<Html>(),
        more
    );
    body.document(&format!("{} · search", request.query), "")
}

fn marked(text: &str, terms: &HashSet<String>) -> Html {
    let (mut markup, mut copied) = (Html::default(), 0);
    for (at, word) in words::words(text).filter(|(_, word)| terms.contains(&words::term(word))) {
        markup.push(html!("{}<mark>{}</mark>", text[copied..at], word));
        copied = at + word.len();
    }
    html!("{}{}", markup, text[copied..])
}
