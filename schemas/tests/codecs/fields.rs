use potok_config::TimeUnit::{self, Milliseconds, Seconds};
use potok_schemas::{Bytes, key_of, time_of};
use serde_json::json;

use super::*;

fn key(value: &impl Serialize, field: &str) -> Result<Option<String>, String> {
    let mut out = Vec::new();
    Ok(key_of(value, &field.parse().unwrap(), &mut out)?.then(|| String::from_utf8(out).unwrap()))
}

fn time(value: impl Serialize, unit: TimeUnit) -> Result<Option<i64>, String> {
    time_of(&json!({"at": value}), &"at".parse().unwrap(), unit)
}

#[test]
fn a_key_is_the_same_whatever_type_holds_it() {
    for found in [
        key(&payment(), "amount"),
        key(&Some(Id(payment())), "amount"),
        key(&json!({"a": {"z": [1], "b": -2}}), "a.b"),
        key(&"-2", "."),
        key(&Bytes::from(*b"-2"), "."),
        key(&b"-2".to_vec(), "."),
    ] {
        assert_eq!(found, Ok(Some("-2".into())));
    }
    assert_eq!(key(&Colour::Red, "."), Ok(Some("Red".into())));
    assert_eq!(key(&json!({"a": true}), "a"), Ok(Some("true".into())));
}

#[test]
fn a_tombstone_has_no_fields() {
    assert_eq!(key(&None::<Payment>, "account"), Ok(None));
    assert_eq!(time_of(&None::<Payment>, &"at".parse().unwrap(), Seconds), Ok(None));
}

#[test]
fn an_unusable_key_names_its_field() {
    let value = json!({"null": null, "float": 1.5, "list": [1], "empty": [], "map": {}});
    assert_refused(key(&value, "other"), "`other` is missing");
    assert_refused(key(&value, "float.x"), "`float.x` is missing");
    assert_refused(key(&value, "null"), "`null` is null");
    assert_refused(key(&value, "float"), "`float` is a float");
    for field in ["list", "empty", "map", "."] {
        assert_refused(key(&value, field), "not a single value");
    }
}

#[test]
fn numbers_are_times_in_the_given_unit() {
    assert_eq!(time(1_700_000_000, Seconds), Ok(Some(1_700_000_000_000)));
    assert_eq!(time(1_700_000_000.123, Seconds), Ok(Some(1_700_000_000_123)));
    assert_eq!(time("1.001", Seconds), Ok(Some(1001)));
    assert_eq!(time("-5", Milliseconds), Ok(Some(-5)));
    assert_eq!(time(-0.5, Milliseconds), Ok(Some(-1)));
}

#[test]
fn iso_text_is_a_time_in_any_usual_spelling() {
    for text in [
        "2024-01-02",
        "2024-01-02T00:00",
        "2024-01-02 00:00:00",
        "2024-01-02t00:00:00.0009z",
        "2024-01-02T01:00:00+01:00",
        "2024-01-02T01:00:00+0100",
        "2024-01-01 23:00:00-01",
        "2024-01-02 01:00:00 +0100",
        "2024-01-02 00:00:00 UTC",
        "20240102T000000Z",
    ] {
        assert_eq!(time(text, Seconds), Ok(Some(1_704_153_600_000)), "{text}");
    }
    assert_eq!(time("9999-12-31T23:59:59.999Z", Seconds), Ok(Some(253_402_300_799_999)));
    assert_eq!(time("0000-01-01", Seconds), Ok(Some(-62_167_219_200_000)));
}

#[test]
fn other_times_are_refused() {
    assert_refused(time("01/02/2024", Seconds), r#"`at` is "01/02/2024"; a time is a number, or ISO 8601"#);
    for text in ["", "NaN", "2024-02-30", "2024-01-02T00:00[Europe/Paris]"] {
        assert_refused(time(text, Seconds), "ISO 8601");
    }
    assert_refused(time(1_700_000_000_000_i64, Seconds), "years 0 to 9999");
    assert_refused(time(u64::MAX, Milliseconds), "years 0 to 9999");
    assert_refused(time(-1e300, Seconds), "years 0 to 9999");
}
