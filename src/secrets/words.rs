//! The words of a name or a value.

/// Splits at punctuation and at changes of case or to digits: `myAPIKey2` is `my API Key 2`.
pub(super) fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = rest.trim_start_matches(|c: char| !c.is_ascii_alphanumeric());
        let bytes = rest.as_bytes();
        let run = |from: usize, belongs: fn(&u8) -> bool| {
            from + bytes[from..].iter().take_while(|byte| belongs(byte)).count()
        };
        let length = match run(0, u8::is_ascii_uppercase) {
            0 if bytes.first()?.is_ascii_digit() => run(0, u8::is_ascii_digit),
            capitals @ (0 | 1) => run(capitals, u8::is_ascii_lowercase),
            capitals if bytes.get(capitals).is_some_and(u8::is_ascii_lowercase) => capitals - 1,
            capitals => capitals,
        };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

pub(super) fn is_one_of(word: &str, list: &[&str]) -> bool {
    list.iter().any(|listed| listed.eq_ignore_ascii_case(word))
}
