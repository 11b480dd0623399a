//! A chapter's date as terms, the terms for a date that a query names, and the day that a filter does.

use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{Span, Timestamp, ToSpan};

use crate::words::english;

/// What happened on a day or in a month is often talked about in the days after it.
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
        let Some(month) = month else { continue };
        groups.push(vec![month_term(month)]);
        let Ok(first) = Date::new(2000, month, day.unwrap_or(1)) else { continue };
        let (own, last) = match day {
            Some(_) => (day_term(first), first),
            None => (month_term(month), first.last_of_month()),
        };
        groups.extend(day.map(|_| vec![own.clone()]));
        let after = (1..=DAYS_AFTER).map(|days| day_term(last + days.days()));
        groups.push(after.chain([own]).collect());
    }
    groups
}

/// The day in UTC that `text` names.
pub fn day(text: &str) -> Result<Date, &'static str> {
    day_from(text, Offset::UTC.to_datetime(Timestamp::now())).ok_or(
        "give YYYY-MM-DD, today, yesterday, a weekday, or a time ago such as '2 weeks' or 3d",
    )
}

fn day_from(text: &str, now: DateTime) -> Option<Date> {
    if let Ok(date) = text.trim().parse() {
        return Some(date);
    }
    // git also takes `2.weeks.ago`.
    let is_fraction = |at: usize| text[at + 1..].starts_with(|c: char| c.is_ascii_digit());
    let spaced = |(at, c)| if c == '.' && !is_fraction(at) { ' ' } else { c };
    let text = text.char_indices().map(spaced).collect::<String>().trim().to_lowercase();
    let last = text.strip_prefix("last ");
    let is_named =
        |day: &Date| day.strftime("%A").to_string().eq_ignore_ascii_case(last.unwrap_or(&text));
    let mut week = now.date().series(-1.day()).skip(usize::from(last.is_some())).take(7);
    let ago: Span = match (text.as_str(), week.find(is_named)) {
        (_, Some(weekday)) => return Some(weekday),
        ("today", _) => Span::new(),
        ("yesterday", _) => 1.day(),
        _ => last
            .or(text.strip_prefix("a "))
            .map_or(text.clone(), |unit| format!("1 {unit}"))
            .parse()
            .ok()?,
    };
    Some(now.checked_sub(ago.abs()).ok()?.date())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_day_may_be_given_as_people_say_it() {
        let thursday = jiff::civil::date(2026, 3, 19).at(9, 0, 0, 0);
        let days = [
            (19, &["today", "Thursday", "2 hours ago", " 2026-03-19 "][..]),
            (18, &["yesterday", "1d", "a day ago", "12h"]),
            (16, &["monday", "last Monday", "3 days ago"]),
            (12, &["last week", "1w", "1.week.ago", "last thursday"]),
        ];
        for (day, texts) in days {
            for text in texts {
                assert_eq!(
                    day_from(text, thursday),
                    Some(jiff::civil::date(2026, 3, day)),
                    "{text}"
                );
            }
        }
        for text in ["", "3", "soon", "2026-02-30", "03/04/2026", "1.5 weeks", "99999 years"] {
            assert_eq!(day_from(text, thursday), None, "{text}");
        }
    }

    #[test]
    fn a_date_is_read_however_it_is_written() {
        let own = terms(jiff::civil::date(2026, 5, 3));
        for words in [["May", "3rd", "2026"], ["3", "may", "2026"], ["2026", "05", "03"]] {
            let groups = named(&words);
            assert!(own.iter().all(|term| groups.contains(&vec![term.clone()])), "{words:?}");
        }
        assert!(named(&["it", "may", "fail"]).is_empty());
    }

    #[test]
    fn the_week_after_a_month_counts_for_half() {
        let met = |month, day| {
            let own = terms(jiff::civil::date(2026, month, day));
            let groups = named(&["in", "December"]);
            groups.iter().filter(|group| group.iter().any(|term| own.contains(term))).count()
        };
        assert_eq!([met(11, 30), met(12, 1), met(1, 7), met(1, 8)], [0, 2, 1, 0]);
    }
}
