//! Times, in the forms that logs write them.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::fmt::rfc2822;
use jiff::tz::TimeZone;
use serde_json::Value;

/// None of these can be read two ways, as `01/02/2026` can.
const WRITTEN_OUT: &[&str] = &[
    "%Y/%m/%d %H:%M:%S",
    "%Y/%m/%d %H:%M",
    "%Y/%m/%d",
    "%B %d, %Y %I:%M %p",
    "%b %d, %Y %I:%M %p",
    "%B %d, %Y",
    "%b %d, %Y",
    "%d %B %Y %H:%M",
    "%d %B %Y",
    "%d %b %Y",
    "%I:%M %p on %d %B, %Y",
];

/// A time with no zone is taken as UTC, so that every machine reads it alike.
pub fn parse(time: &Value) -> Option<Timestamp> {
    let Some(text) = time.as_str().map(str::trim) else { return from_epoch(time.as_f64()?) };
    let unzoned = || {
        let text = text.trim_end_matches(" UTC").trim_end_matches(" GMT");
        let written = || WRITTEN_OUT.iter().find_map(|form| DateTime::strptime(form, text).ok());
        let civil = text.parse::<DateTime>().ok().or_else(written)?;
        TimeZone::UTC.to_timestamp(civil).ok()
    };
    (text.parse().ok())
        .or_else(unzoned)
        .or_else(|| rfc2822::DateTimeParser::new().parse_timestamp(text).ok())
        .or_else(|| Timestamp::strptime("%Y-%m-%d %H:%M:%S%.f %z", text).ok())
        .or_else(|| from_epoch(text.parse().ok()?))
}

/// Seconds, milliseconds, microseconds or nanoseconds: the size tells which.
fn from_epoch(count: f64) -> Option<Timestamp> {
    let microseconds = match count {
        // Zero stands for an unknown time.
        1.0..1e11 => count * 1e6,
        1e11..1e14 => count * 1e3,
        1e14..1e17 => count,
        1e17..1e20 => count / 1e3,
        _ => return None,
    };
    Timestamp::from_microsecond(microseconds.round() as i64).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_usual_forms_agree_and_an_ambiguous_one_is_refused() {
        let forms = json!([
            "2026-03-04T17:06:00Z",
            "2026-03-04T19:06:00.000+02:00",
            "2026-03-04 19:06:00 +0200",
            "2026-03-04 17:06",
            "2026-03-04 17:06:00 UTC",
            "2026/03/04 17:06:00",
            "Wed, 04 Mar 2026 17:06:00 GMT",
            "March 4, 2026 5:06 PM",
            "5:06 pm on 4 March, 2026",
            "1772643960",
            1772643960.0,
            1772643960000_u64,
            1772643960000000000_u64,
        ]);
        for form in forms.as_array().unwrap() {
            assert_eq!(parse(form), "2026-03-04T17:06:00Z".parse().ok(), "{form}");
        }
        assert_eq!(parse(&json!("03/04/2026")), None);
    }
}
