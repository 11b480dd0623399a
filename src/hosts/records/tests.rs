use std::io::{Read, Write};

use serde_json::{Value, json};
use tempfile::NamedTempFile;

use super::*;

fn saved(bytes: &[u8]) -> NamedTempFile {
    let mut file = NamedTempFile::new().unwrap();
    file.write_all(bytes).unwrap();
    file
}

#[derive(Debug, Default)]
struct Reading {
    texts: Vec<String>,
    lines: Vec<u64>,
    positions: Vec<Position>,
    warnings: Vec<Event>,
}

fn read_from(bytes: &[u8], from: Position) -> Result<Reading> {
    let file = saved(bytes);
    let mut records = Records::open(file.path(), from)?;
    let mut reading = Reading::default();
    while let Some(text) = records.next(&mut reading.warnings)? {
        reading.texts.push(text.into_owned());
        reading.lines.push(records.line());
        reading.positions.push(records.position());
    }
    Ok(reading)
}

fn read(bytes: impl AsRef<[u8]>) -> Reading {
    read_from(bytes.as_ref(), Position::default()).unwrap()
}

fn zstd(text: impl AsRef<[u8]>) -> Vec<u8> {
    let mut encoder = zstd::Encoder::new(Vec::new(), 1).unwrap();
    encoder.include_checksum(true).unwrap();
    encoder.write_all(text.as_ref()).unwrap();
    encoder.finish().unwrap()
}

fn gzip(text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    flate2::read::GzEncoder::new(text, Default::default()).read_to_end(&mut bytes).unwrap();
    bytes
}

fn savings(records: &[Value]) -> Vec<Vec<u8>> {
    let joined = |format: fn(&Value) -> String| records.iter().map(format).collect::<String>();
    let lines = joined(|record| format!("{record}\n"));
    let utf16 = |text: &str, order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        text.encode_utf16().flat_map(order).collect()
    };
    vec![
        lines.clone().into(),
        lines.trim_end().into(),
        lines.replace('\n', "\r").into(),
        joined(|record| format!("\u{feff}{record} \r\n\r\n")).into(),
        joined(|record| record.to_string()).into(),
        joined(|record| format!("{record:#}\n")).into(),
        json!(records).to_string().into(),
        format!("{:#}\n", json!(records)).into(),
        utf16(&format!("\u{feff}{lines}"), u16::to_le_bytes),
        gzip(&utf16(&format!("\u{feff}{lines}"), u16::to_be_bytes)),
        gzip(lines.as_bytes()),
        zstd(&lines),
        lines.split_inclusive('\n').flat_map(zstd).collect(),
        lines.as_bytes().chunks(lines.len() / 5).flat_map(zstd).collect(),
    ]
}

#[test]
fn every_saving_gives_the_same_records_and_resumes_from_each() {
    let records: Vec<_> =
        [3, 9_000, 0, 20_000, 5].map(|n| json!({"n": [n, -0.5], "s": "é}{\n".repeat(n)})).into();
    for (index, bytes) in savings(&records).iter().enumerate() {
        let whole = read(bytes);
        let values: Vec<Value> = whole.texts.iter().flat_map(|t| serde_json::from_str(t)).collect();
        assert!(values == records && whole.texts.len() == records.len(), "saving {index}");
        assert_eq!(whole.warnings, [], "saving {index}");
        for (done, position) in whole.positions.iter().enumerate() {
            let rest = read_from(bytes, *position).unwrap();
            assert!(rest.texts == whole.texts[done + 1..], "saving {index} after {done}");
            assert_eq!(rest.lines, whole.lines[done + 1..]);
        }
    }
}

#[test]
fn a_log_cut_at_any_byte_resumes_with_nothing_lost_or_doubled() {
    let records = [json!({"a": {"b": -1.5}}), json!({"c": "é"}), json!({"d": [{}]})];
    for (index, bytes) in savings(&records).iter().enumerate() {
        let whole = read(bytes);
        for cut in 0..bytes.len() {
            let head = read(&bytes[..cut]);
            let rest = read_from(bytes, head.positions.last().copied().unwrap_or_default());
            let texts = [head.texts, rest.unwrap().texts].concat();
            assert_eq!(texts, whole.texts, "saving {index} cut at {cut}");
        }
    }
}

#[test]
fn a_zstd_position_lies_in_the_last_frame() {
    let frames = [zstd("{\"a\":1}\n"), zstd("{\"b\":2}\n{\"c\":3}\n")];
    let point = read(frames.concat()).positions[1].byte;
    assert_eq!(point, ByteOffset { file: frames[0].len() as u64, skip: 7 });
}

#[test]
fn a_torn_end_is_a_warning() {
    let frame = zstd("{\"a\":1}\n");
    for torn in
        [b"{\"a\":1}\n{\"b\":".to_vec(), [&frame, &frame[..7]].concat(), b"[{\"a\":1},".into()]
    {
        let reading = read(torn);
        assert_eq!((reading.texts.len(), reading.warnings.len()), (1, 1));
    }
}

#[test]
fn a_damaged_frame_is_an_error() {
    let good = zstd("{\"a\":1}\n");
    let mut bad = good.clone();
    bad[good.len() - 6] ^= 1;
    let error = read_from(&[&good[..], &bad, &good].concat(), Position::default()).unwrap_err();
    assert!(error.to_string().contains("is damaged") && error.hint().is_some(), "{error}");
}

#[test]
fn one_bad_record_never_costs_the_rest() {
    for bad in
        ["{\"a\":\"cut", "{\"a\":", "{\"a\":[", "{", "[INFO] hello", "}", "{\n  \"a\": {\n  },\n}"]
    {
        for count in [1, 2] {
            let reading = read(format!("{bad}\n{}", "{\"b\":1}\n".repeat(count)));
            assert_eq!(reading.texts[0], bad);
            assert_eq!(reading.texts[1..], vec!["{\"b\":1}"; count]);
        }
    }
    let holed = read("{\"a\":1}\n\0\0\0{\"b\":1}\n");
    assert_eq!((holed.texts.len(), holed.warnings.len()), (2, 1));
}

#[test]
fn endless_unclosed_lines_are_each_one_bad_record() {
    assert_eq!(read(format!("{{}}\n{}", "{\"a\":\n".repeat(100_000))).texts.len(), 100_001);
}

#[test]
fn broken_unicode_becomes_the_replacement_character() {
    let reading = read(b"{\"s\":\"\\ud83d \\uD83D\\ude00 \\\\ud83d \\\\\\ude00 \xff\\ud83d\"}\n");
    let record: Value = serde_json::from_str(&reading.texts[0]).unwrap();
    assert_eq!(record["s"], "\u{fffd} 😀 \\ud83d \\\u{fffd} \u{fffd}\u{fffd}");
    assert_eq!(reading.warnings.len(), 1);
}

#[test]
fn a_position_past_the_end_is_refused() {
    let position = read("{\"a\":12345}\n").positions[0];
    assert!(read_from(b"{}", position).unwrap_err().to_string().contains("has shrunk"));
}

#[test]
fn a_file_that_is_no_log_is_named_with_the_cause() {
    let deep = format!("{}1{}", "{\"a\":".repeat(200), "}".repeat(200));
    for (bytes, cause) in [
        (&b""[..], "is empty"),
        (b"\xef\xbb\xbf \n", "is empty"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "is a binary file"),
        (b"\x7fELF\x02\x01", "is a binary file"),
        (b"# Notes\n42\n", "is not JSON: expected value on line 1"),
        (b"hello", "is not JSON"),
        (b"\n{\n  \"a\": 1,\n}\n", "is not JSON: trailing comma on line 4"),
        (b"{\"messages\":[", "is cut off"),
        (b"\x28\xb5\x2f\xfd\0", "is cut off"),
        (deep.as_bytes(), "is nested deeper than the limit"),
    ] {
        let file = saved(bytes);
        let error = opening(file.path()).unwrap_err();
        let expected = format!("{} {cause}", file.path().display());
        assert!(error.to_string().starts_with(&expected), "{error}");
        assert!(error.hint().is_some());
    }
    let folder = tempfile::tempdir().unwrap();
    assert!(opening(folder.path()).unwrap_err().to_string().contains("is a folder"));
    assert_eq!(opening(saved(b"junk\n{\"cut\n{\"a\":1}").path()).unwrap(), [json!({"a": 1})]);
}

#[test]
fn a_line_of_any_one_byte_is_got_past() {
    for byte in 0..=u8::MAX {
        let file = saved(&[b"{\"a\":1}\n", &[byte][..], b"\n{\"b\":2}\n"].concat());
        let texts = Vec::from_iter(scan(file.path(), |text, _| text.to_owned()).take(4));
        assert_eq!(texts.last().unwrap(), "{\"b\":2}", "{byte}");
    }
}

#[test]
fn damage_that_looks_like_a_byte_order_mark_reads_the_same_on_resuming() {
    let bytes = b"{\"a\":1}\xff\xfe\n{\"b\":2}\n";
    let whole = read(bytes);
    assert_eq!(read_from(bytes, whole.positions[0]).unwrap().texts, whole.texts[1..]);
}

#[test]
fn damage_over_several_lines_reads_the_same_from_any_place_outside_it() {
    for log in ["{\"a\":[\n{\"b\"\n:1}}\n{\"c\":2}\n", "{\"a\":\n\n\nx\n[\n9\n{\"c\":2}\n"] {
        let (file, whole) = (saved(log.as_bytes()), read(log).texts);
        let mut records = Records::open(file.path(), Position::default()).unwrap();
        for done in 1..=whole.len() {
            records.next(&mut Vec::new()).unwrap();
            let rest = read_from(log.as_bytes(), records.position()).unwrap().texts;
            assert!(records.is_within_damage() || rest == whole[done..], "{log:?} {rest:?}");
        }
    }
}
