use apache_avro::Uuid;
use bigdecimal::BigDecimal;
use jiff::civil::{Date, DateTime, Time};
use potok_config::TimeUnit;
use potok_schemas::{Bytes, derive_schema, key_of, time_of, time_unit};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::*;

const UUID: &str = "123e4567-e89b-12d3-a456-426614174000";
const MONEY: &str = r#"{"type": "bytes", "logicalType": "decimal", "precision": 30, "scale": 2}"#;

fn logical(ty: &str, name: &str) -> String {
    json!({"type": ty, "logicalType": name}).to_string()
}

fn fixed(size: usize, rest: &str) -> String {
    format!(r#"{{"type": "fixed", "name": "F", "size": {size}, "logicalType": {rest}}}"#)
}

/// Writes a value, and reads it as another type.
fn convert<T: DeserializeOwned + 'static>(schema: &str, value: impl Serialize + 'static) -> Result<T, CodecError> {
    let (mut codec, mut bytes) = (avro(schema), Vec::new());
    codec.encode(&value, &mut bytes)?;
    Ok(codec.decode(Some(&bytes))?.unwrap())
}

/// `text` is a `T`, and `raw` is what the wire has. It holds alone and in a union.
#[track_caller]
fn check<T, R>(schema: &str, text: &str, raw: R)
where
    T: Serialize + DeserializeOwned + Clone + 'static,
    R: Serialize + DeserializeOwned + Clone + PartialEq + Debug + 'static,
{
    let value: T = serde_json::from_value(json!(text)).unwrap();
    for schema in [schema, &format!(r#"["null", {schema}]"#)] {
        assert_eq!(convert(schema, value.clone()), Ok(raw.clone()));
        assert_eq!(json!(convert::<T>(schema, raw.clone()).unwrap()), json!(value));
        assert_eq!(convert::<String>(schema, raw.clone()).unwrap(), text);
    }
}

#[test]
fn each_logical_type_is_a_natural_type_or_its_raw_value() {
    check::<Date, _>(&logical("int", "date"), "1969-12-31", -1);
    check::<Time, _>(&logical("int", "time-millis"), "00:00:01.5", 1500);
    check::<Time, _>(&logical("long", "time-micros"), "23:59:59.999999", 86_399_999_999_u64);
    for (unit, text) in [("millis", "59.999"), ("micros", "59.999999"), ("nanos", "59.999999999")] {
        let (name, text) = (format!("timestamp-{unit}"), format!("1969-12-31T23:59:{text}"));
        check::<jiff::Timestamp, _>(&logical("long", &name), &format!("{text}Z"), -1_i64);
        check::<DateTime, _>(&logical("long", &format!("local-{name}")), &text, -1_i64);
    }
    check::<Uuid, _>(&logical("string", "uuid"), UUID, UUID.to_owned());
    check::<Uuid, _>(&fixed(16, r#""uuid""#), UUID, UUID.parse::<Uuid>().unwrap().into_bytes());
    check::<BigDecimal, _>(MONEY, "-0.05", Bytes::from([0xfb]));
    check::<BigDecimal, _>(&fixed(3, r#""decimal", "precision": 5, "scale": 1"#), "-12.9", [0xff_u8, 0xff, 0x7f]);
    check::<BigDecimal, _>(&logical("bytes", "big-decimal"), "1.10", vec![2_u8, 110, 4]);
    check::<jiff::Span, _>(&fixed(12, r#""duration""#), "P1M2DT0.003S", [1_u8, 0, 0, 0, 2, 0, 0, 0, 3, 0, 0, 0]);
}

#[test]
fn the_types_of_chrono_and_rust_decimal_fit_too() {
    fn derived<T: DeserializeOwned>(name: &str) -> String {
        let schema = derive_schema::<T>().unwrap();
        assert_eq!(schema.parse::<Value>().unwrap()["logicalType"], name);
        schema
    }
    use chrono::{DateTime, NaiveDate, NaiveDateTime, NaiveTime, Utc};
    use rust_decimal::Decimal;
    check::<NaiveDate, _>(&derived::<NaiveDate>("date"), "1970-01-02", 1);
    check::<NaiveTime, _>(&derived::<NaiveTime>("time-micros"), "00:00:00.5", 500_000);
    check::<NaiveDateTime, _>(&derived::<NaiveDateTime>("local-timestamp-micros"), "1970-01-01T00:00:00", 0);
    check::<DateTime<Utc>, _>(&derived::<DateTime<Utc>>("timestamp-micros"), "1970-01-01T00:00:00.00001Z", 10);
    check::<Decimal, _>(&derived::<Decimal>("big-decimal"), "1.10", vec![2_u8, 110, 4]);
    check::<Decimal, _>(MONEY, "1.28", vec![0_u8, 128]);
}

#[test]
fn a_decimal_is_never_rounded_when_written() {
    assert_eq!(convert(MONEY, 19.9), Ok("19.90".to_owned()));
    assert_eq!(convert(MONEY, 19.9_f32), Ok(19.9));
    assert_eq!(convert(MONEY, "1.500e1"), Ok(15_u8));
    assert_eq!(convert(MONEY, u64::MAX), Ok(u64::MAX));
    assert_bad(convert::<i64>(MONEY, "0.5"), "does not fit an integer");
    assert_bad(convert::<f64>(MONEY, 0.1 + 0.2), "as `decimal(30, 2)`: it has too many digits after the point");
    assert_bad(convert::<f64>(MONEY, "1e28"), "too many digits");
    assert_bad(convert::<f64>(MONEY, "1,5"), "not a number such as");
    assert_bad(convert::<f64>(MONEY, f64::NAN), "not a number such as");
    assert_bad(convert::<f64>(&fixed(1, r#""decimal", "precision": 3"#), 128), "too many digits");
}

#[test]
fn a_huge_decimal_is_bad_at_once() {
    let wide = r#"{"type": "bytes", "logicalType": "decimal", "precision": 2000000000}"#;
    assert_eq!(convert(wide, "9".repeat(1000)), Ok("9".repeat(1000)));
    for text in ["9".repeat(1001), "9".repeat(1_000_000), "1e999999999".to_owned(), format!("1e{}", i64::MAX)] {
        assert_bad(convert::<String>(wide, text), "more than 1,000 digits");
    }
    assert_bad(convert::<String>(wide, Bytes::from(vec![1; 1_000_000])), "more than 1,000 digits");
    assert_eq!(convert(&logical("bytes", "big-decimal"), "1e-999999999"), Ok("1e-999999999".to_owned()));
}

#[test]
fn text_that_is_not_of_its_logical_type_is_refused() {
    assert_bad(convert::<Value>(&logical("string", "uuid"), "7"), "not a UUID");
    assert_bad(convert::<Value>(&logical("int", "date"), "01/02/2024"), "not ISO 8601");
    assert_bad(convert::<Value>(&logical("int", "date"), "2024-01-02T03:00"), "not the start of a day");
    assert_bad(convert::<Value>(&logical("long", "timestamp-nanos"), "2300-01-01"), "out of range");
    assert_bad(convert::<Value>(&fixed(12, r#""duration""#), "-P1D"), "negative");
    assert_bad(convert::<String>(&logical("int", "time-millis"), 86_400_000), "outside the day");
    assert_eq!(convert(&logical("long", "timestamp-micros"), i64::MAX), Ok(json!(i64::MAX)));
}

#[test]
fn json_keeps_every_digit() {
    let mut codec = avro(&record(&format!(
        r#"{{"name": "e", "type": "boolean"}}, {{"name": "n1", "type": "null"}}, {{"name": "money", "type": {MONEY}}},
           {{"name": "big", "type": {}}}, {{"name": "at", "type": {}}}, {{"name": "real", "type": "double"}}"#,
        logical("bytes", "big-decimal"),
        logical("long", "timestamp-nanos"),
    )));
    let line = r#"{"e":true,"n1":null,"real":"-Infinity","money":1234567890123456789012345678.91,"big":-1.10E-2,
        "at":1700000000123456789}"#;
    let shown = r#"{"e":true,"n1":null,"money":"1234567890123456789012345678.91","big":"-0.0110","#.to_owned()
        + r#""at":"2023-11-14T22:13:20.123456789Z","real":"-Infinity"}"#;
    let bytes = from_json(&mut codec, line).unwrap();
    assert_eq!(to_json(&mut codec, &bytes).unwrap(), shown);
    assert_eq!(from_json(&mut codec, &shown).unwrap(), bytes);
    assert_bad(from_json(&mut codec, &line.replacen('{', r#"{"e":false,"#, 1)), "field `e`: it is given twice");
}

#[test]
fn logical_types_are_keys_and_event_times() {
    #[derive(Serialize, Deserialize)]
    struct Event<T> {
        id: Uuid,
        at: T,
    }
    fn time<T: Serialize + DeserializeOwned + 'static>(schema: &str) -> Result<Option<i64>, String> {
        let fields =
            format!(r#"{{"name": "id", "type": {}}}, {{"name": "at", "type": {schema}}}"#, fixed(16, r#""uuid""#));
        let (schema, at) = (record(&fields), "at".parse().unwrap());
        let unit = time_unit::<Event<T>>(&avro(&schema), &at)?.unwrap_or(TimeUnit::Seconds);
        let event: Event<T> = convert(&schema, json!({"id": UUID, "at": "1970-01-03"})).unwrap();
        let mut key = Vec::new();
        assert_eq!((key_of(&event, &"id".parse().unwrap(), &mut key), &key[..]), (Ok(true), UUID.as_bytes()));
        time_of(&event, &at, unit)
    }
    let units = ["timestamp-millis", "timestamp-micros", "local-timestamp-nanos"].map(|name| logical("long", name));
    for schema in units.iter().chain([&logical("int", "date")]) {
        for found in [time::<i64>(schema), time::<Option<u64>>(schema), time::<String>(schema), time::<Value>(schema)] {
            assert_eq!(found, Ok(Some(172_800_000)), "{schema}");
        }
    }
    assert_refused(time::<i64>(&logical("long", "time-micros")), "has no date");
}
