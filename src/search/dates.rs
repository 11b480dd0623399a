//! A chapter's date as terms, and the terms for a date that a query names.

use jiff::ToSpan;
use jiff::civil::Date;

use crate::words::english;

/// What happened on a day is often talked about in the days after it.
const DAYS_AFTER: i32 = 7;

// No word holds an `@`, so these meet no other term.
fn year_term(year: i16) -> String {
    format!("@{year}")
}

fn month_term(month: i8) -> String {
    format!("@-{month}")
}

fn day_term(date: Date) -> String {
    format!("@-{}-{}", date.month(), date.day())
}

pub fn terms(date: Date) -> [String; 3] {
    [year_term(date.year()), month_term(date.month()), day_term(date)]
}

/// For each thing that `words` say of a date, the terms of which a chapter should have one.
pub fn named(words: &[&str]) -> Vec<Vec<String>> {
    let number = |at: usize| -> Option<i16> {
        let word = words.get(at)?;
        let digits = ["st", "nd", "rd", "th"].iter().find_map(|end| word.strip_suffix(end));
        digits.unwrap_or(word).parse().ok()
    };
    let small = |at, most| number(at).filter(|n| (1..=most).contains(n))?.try_into().ok();
    let mut groups = Vec::new();
    for (at, word) in words.iter().enumerate() {
        let (month, day): (Option<i8>, Option<i8>) = match number(at) {
            Some(year @ 1990..=2100) => {
                groups.push(vec![year_term(year)]);
                (small(at + 1, 12), small(at + 2, 31))
            }
            _ => {
                let day = small(at + 1, 31).or_else(|| small(at.checked_sub(1)?, 31));
                let is_verb = *word == "may" && day.is_none() && number(at + 1).is_none();
                (english::month(word).filter(|_| !is_verb), day)
            }
        };
        groups.extend(month.map(|month| vec![month_term(month)]));
        if let Some(date) = month.zip(day).and_then(|(month, day)| Date::new(2000, month, day).ok())
        {
            groups.push(vec![day_term(date)]);
            groups.push((0..=DAYS_AFTER).map(|after| day_term(date + after.days())).collect());
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_date_is_read_however_it_is_written() {
        let own = terms(jiff::civil::date(2026, 5, 3));
        for words in [["May", "3rd", "2026"], ["3", "may", "2026"], ["2026", "05", "03"]] {
            let groups = named(&words);
            assert!(own.iter().all(|term| groups.contains(&vec![term.clone()])), "{words:?}");
        }
        assert!(named(&["it", "may", "fail"]).is_empty());
    }
}
