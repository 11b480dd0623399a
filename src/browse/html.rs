//! Markup. Text becomes markup only by being escaped, or by being a literal in this program.

use std::fmt;

use crate::text::printable;

/// Marks a page as one that may be replaced.
pub const GENERATOR: &str = r#"<meta name="generator" content="git-chapters">"#;

/// The second line of defence. `file:` is there because a page on disk has no origin to be `'self'`.
pub const POLICY: &str = "default-src 'none'; style-src 'self' file:; img-src 'self' file:; \
    base-uri 'none'; form-action 'self'";

#[derive(Default)]
pub struct Html(String);

/// Like `format!`, but each argument that is not itself [`Html`] is escaped. Names are never
/// captured from the scope, since `concat!` hides them.
macro_rules! html {
    ($template:literal $(, $argument:expr)* $(,)?) => {
        $crate::browse::html::Html::trusted(format!(
            concat!($template) $(, $crate::browse::html::Markup::markup(&$argument))*
        ))
    };
}
pub(super) use html;

pub trait Markup {
    fn markup(&self) -> impl fmt::Display;
}

impl Html {
    pub fn trusted(markup: String) -> Self {
        Self(markup)
    }

    pub fn push(&mut self, more: Self) {
        self.0.push_str(&more.0);
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A whole document. `pages` leads from it to the folder of pages.
    pub fn document(self, title: &str, pages: &str) -> Vec<u8> {
        let document = html!(
            r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
{}
<meta http-equiv="Content-Security-Policy" content="{}">
<meta http-equiv="x-dns-prefetch-control" content="off">
<meta name="referrer" content="no-referrer">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>{}</title>
<link rel="stylesheet" href="{}style.css">
</head>
<body>
{}
</body>
</html>
"#,
            Self(GENERATOR.to_owned()),
            Self(POLICY.to_owned()),
            title,
            pages,
            self
        );
        document.0.into_bytes()
    }
}

impl FromIterator<Html> for Html {
    fn from_iter<I: IntoIterator<Item = Html>>(pieces: I) -> Self {
        Self(pieces.into_iter().map(|piece| piece.0).collect())
    }
}

impl Markup for Html {
    fn markup(&self) -> impl fmt::Display {
        &self.0
    }
}

impl Markup for str {
    fn markup(&self) -> impl fmt::Display {
        let text = visible(self).replace('&', "&amp;");
        text.replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
    }
}

impl Markup for String {
    fn markup(&self) -> impl fmt::Display {
        self.as_str().markup()
    }
}

impl Markup for usize {
    fn markup(&self) -> impl fmt::Display {
        self
    }
}

impl<T: Markup + ?Sized> Markup for &T {
    fn markup(&self) -> impl fmt::Display {
        T::markup(self)
    }
}

impl<T: Markup> Markup for Option<T> {
    fn markup(&self) -> impl fmt::Display {
        self.as_ref().map(|some| some.markup().to_string()).unwrap_or_default()
    }
}

/// `text` with the characters that would hide or reorder it spelled out.
pub fn visible(text: &str) -> String {
    printable(&text.replace("\r\n", "\n"))
}
