//! What a program printed for a terminal, made readable on a page.

use std::sync::LazyLock;

use regex::Regex;

/// Colours and movements of the cursor.
static CODE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new("\x1b\\[[0-9;?]*[A-Za-z]").expect("a valid pattern"));

/// `text` without its codes, and with a line for each state of a progress bar. `None` if it is
/// plain already.
pub fn plain(text: &str) -> Option<String> {
    let redraws = text.split('\r').skip(1).any(|after| !after.starts_with('\n'));
    (redraws || CODE.is_match(text))
        .then(|| CODE.replace_all(text, "").replace("\r\n", "\n").replace('\r', "\n"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_go_and_every_word_stays() {
        assert_eq!(plain("\x1b[1;32mok\x1b[0m\r\n1%\r2%").as_deref(), Some("ok\n1%\n2%"));
        assert_eq!(plain("[0m as text\r\n"), None);
    }
}
