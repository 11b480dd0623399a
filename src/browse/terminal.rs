//! What a program printed for a terminal, made readable on a page.

/// `text` without its codes, and with a line for each state of a progress bar. `None` if it is
/// plain already.
pub fn plain(text: &str) -> Option<String> {
    let redraws = text.split('\r').skip(1).any(|after| !after.starts_with('\n'));
    let bare = console::strip_ansi_codes(text);
    (redraws || bare != text).then(|| bare.replace("\r\n", "\n").replace('\r', "\n"))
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
