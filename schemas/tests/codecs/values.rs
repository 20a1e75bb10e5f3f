//! Values of no Rust type: what passes through them is unchanged.

use std::collections::BTreeMap;

use fastrand::Rng;
use potok_schemas::{Codec, Decimal, Fields, Outline, Value, decode_internal, encode_internal, key_of};
use serde::{Deserialize, Serialize};

use crate::{Colour, assert_bad, assert_refused, avro, encoded, from_json, record, to_json};

fn value(json: &str) -> Value {
    Value::from_json(json).unwrap()
}

fn stored(value: &Value) -> Value {
    let mut bytes = Vec::new();
    encode_internal(value, &mut bytes).unwrap();
    decode_internal(&bytes).unwrap()
}

const NUMBERS: &str = "[0,-1,9223372036854775807,-9223372036854775808,9223372036854775808,123456789012345678901234567890,\
    1.10,-0.0,0.000,-0.05,1e400,1E-2,2.5e+3,0.1234567890123456789012345,92233720368547758.08]";

#[test]
fn json_numbers_keep_their_spelling_in_every_place() {
    #[derive(Serialize, Deserialize)]
    struct Holder {
        held: Value,
    }

    let mut codec = Codec::json();
    let read: Option<Value> = codec.decode(Some(NUMBERS.as_bytes())).unwrap().unwrap();
    assert_eq!(encoded(&mut codec, &stored(&read.clone().unwrap())), NUMBERS.as_bytes());
    let packed = encoded(&mut Codec::internal(), &read);
    assert_eq!(to_json(&mut Codec::internal(), &packed).unwrap(), NUMBERS);

    let nested = format!(r#"{{"held":{NUMBERS}}}"#);
    let holder: Holder = serde_json::from_str(&nested).unwrap();
    assert_eq!(serde_json::to_string(&holder).unwrap(), nested);
    assert_eq!(Value::of(&holder).unwrap().to::<Holder>().unwrap().held.to_string(), NUMBERS);
}

#[test]
fn every_avro_type_passes_through_a_value_and_through_state() {
    let logical = |ty: &str, name: &str| format!(r#"{{"type": "{ty}", "logicalType": "{name}"}}"#);
    let fields = [
        (
            r#"{"type": "bytes", "logicalType": "decimal", "precision": 38, "scale": 4}"#.to_owned(),
            "1234567890123456789012345678901234.5600",
        ),
        (r#"["null", {"type": "bytes", "logicalType": "decimal", "precision": 5, "scale": 0}]"#.to_owned(), "-12"),
        (logical("bytes", "big-decimal"), "0.0110"),
        (logical("long", "timestamp-millis"), "1700000000123"),
        (logical("long", "timestamp-micros"), "1700000000123456"),
        (logical("long", "timestamp-micros"), "9223372036854775807"),
        (logical("long", "timestamp-nanos"), "-1"),
        (logical("long", "local-timestamp-millis"), "5"),
        (logical("int", "date"), "19000"),
        (logical("long", "time-micros"), "3723000001"),
        (logical("string", "uuid"), r#""123e4567-e89b-12d3-a456-426614174000""#),
        (r#""long""#.to_owned(), "-9223372036854775808"),
        (r#""float""#.to_owned(), "0.1"),
        (r#""double""#.to_owned(), r#""-Infinity""#),
        (r#""bytes""#.to_owned(), "[0, 255]"),
        (r#"{"type": "enum", "name": "E", "symbols": ["A", "B"]}"#.to_owned(), r#""B""#),
        (
            r#"{"type": "map", "values": {"type": "array", "items": ["null", "boolean"]}}"#.to_owned(),
            r#"{"b": [true, null], "a": []}"#,
        ),
    ];
    let listed = |each: &dyn Fn(usize, &str, &str) -> String| {
        fields.iter().enumerate().map(|(at, (ty, json))| each(at, ty, json)).collect::<Vec<_>>().join(",")
    };
    let mut codec = avro(&record(&listed(&|at, ty, _| format!(r#"{{"name": "f{at}", "type": {ty}}}"#))));
    let bytes =
        from_json(&mut codec, &format!("{{{}}}", listed(&|at, _, json| format!(r#""f{at}": {json}"#)))).unwrap();

    let read: Value = codec.decode(Some(&bytes)).unwrap().unwrap();
    assert_eq!(encoded(&mut codec, &stored(&read)), bytes);
    let kinds = ["f0", "f3", "f4", "f8", "f12", "f14"].map(|name| stored(&read).get(name).unwrap().kind());
    assert_eq!(kinds, ["decimal", "timestamp", "timestamp", "timestamp", "double", "bytes"]);
    let shown = ["f0", "f3", "f4", "f8", "f12"].map(|name| read.get(name).unwrap().to_string()).join(" ");
    assert_eq!(
        shown,
        r#"1234567890123456789012345678901234.5600 1700000000123 "2023-11-14T22:13:20.123456Z" "2022-01-08" 0.1"#
    );
}

#[test]
fn the_stored_form_of_decimals_and_times_never_changes() {
    let bytes = b"\x93\xd6\x101.10\xc7\x0a\x11\x02\x03\0\0\0\0\0\0\0\x01\xd7\x12\0\0\0\0\0\0\0\x05";
    let read: Value = decode_internal(bytes).unwrap();
    assert_eq!(read.to_string(), r#"[1.10,"1970-01-02","0.000000005s"]"#);
    assert_eq!(encoded(&mut Codec::internal(), &read), bytes);
}

fn random_json(random: &mut Rng, depth: u32) -> String {
    let space = [" ", "", "", "\n\t"][random.usize(..4)];
    let mut many = |each: &dyn Fn(&mut Rng, usize) -> String| {
        (0..random.usize(..4)).map(|at| each(random, at)).collect::<Vec<_>>().join(",")
    };
    let text = match depth % 4 {
        1 => format!(
            "[{space}{}]",
            many(&|random, _| {
                let depth = random.u32(..depth);
                random_json(random, depth)
            })
        ),
        2 | 3 => format!(
            "{{{}}}",
            many(&|random, at| {
                let depth = random.u32(..depth);
                format!("\"k{at}\"{space}:{}", random_json(random, depth))
            })
        ),
        _ => [
            "null",
            "true",
            "false",
            "0",
            "-12",
            "1.5e3",
            "0.25",
            r#""""#,
            r#""a long text, żółć""#,
            r#""\u00e9\ud83d\ude00\n\"""#,
        ][random.usize(..10)]
        .to_owned(),
    };
    format!("{space}{text}{space}")
}

#[test]
fn json_is_taken_and_refused_as_serde_json_does() {
    let (mut random, mut refused) = (Rng::with_seed(1), 0);
    for _ in 0..20_000 {
        let mut text: Vec<char> = random_json(&mut random, 7).chars().collect();
        for _ in 0..random.usize(..3) {
            let at = random.usize(..text.len());
            text[at] = random.choice("{}[],:\"\\-+.0e \n\u{1}é".chars().collect::<Vec<_>>()).unwrap();
        }
        let text = String::from_iter(text);
        match (Value::from_json(&text), serde_json::from_str::<serde_json::Value>(&text)) {
            (Ok(ours), Ok(theirs)) => assert_eq!(ours, Value::of(&theirs).unwrap(), "{text}"),
            (Err(_), Err(_)) => refused += 1,
            (Err(error), _) if error.to_string().contains("given twice") => {}
            (Ok(_), Err(error)) if error.to_string().contains("out of range") => {}
            both => panic!("{text}: {both:?}"),
        }
    }
    assert!((5_000..15_000).contains(&refused), "{refused}");
}

#[test]
fn json_that_is_wrong_says_why() {
    assert_bad(Value::from_json(r#"{"a": 1,}"#), "at column 9");
    assert_bad(Value::from_json(r#"{"a": 1, "a": 2}"#), "field `a`: it is given twice");
    assert_bad(Value::from_json(r#""\ud83d""#), "surrogate");
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(stored(&value(&nested(127))).to_string(), nested(127));
    assert_bad(Value::from_json(&nested(500_000)), "nested more than 127 deep");
}

#[test]
fn a_record_of_many_fields_finds_each() {
    let fields: Fields = (0..50_000).map(|at| (format!("k{}", at % 40_000), Value::Int(at))).collect();
    assert_eq!(fields.len(), 40_000);
    assert!((10_000..50_000).all(|at| fields.get(&format!("k{}", at % 40_000)) == Some(&Value::Int(at))));
    assert_eq!(fields.get("k"), None);
}

#[test]
fn decimals_are_exact_at_any_size() {
    type Operation = fn(&Decimal, &Decimal) -> Option<Decimal>;
    let cases: [(&str, Operation, &str, Option<&str>); 16] = [
        ("0.10", Decimal::checked_add, "0.2", Some("0.30")),
        ("9223372036854775807", Decimal::checked_add, "0.5", Some("9223372036854775807.5")),
        ("1e3", Decimal::checked_sub, "1000.00", Some("0.00")),
        ("-0.01", Decimal::checked_mul, "0.5", Some("-0.005")),
        ("0.0000000001", Decimal::checked_mul, "0.0000000001", Some("0.00000000000000000001")),
        ("1e999", Decimal::checked_mul, "10", None),
        ("1e999999999", Decimal::checked_add, "1", None),
        ("7", Decimal::checked_div, "2", Some("3.5")),
        ("10.00", Decimal::checked_div, "4", Some("2.50")),
        ("-2", Decimal::checked_div, "3", Some("-0.6666666666666667")),
        ("1000", Decimal::checked_div, "0.001", Some("1000000")),
        ("1", Decimal::checked_div, "3e20", Some("0.000000000000000000003333333333333333")),
        ("0", Decimal::checked_div, "7", Some("0")),
        ("1", Decimal::checked_div, "0.0", None),
        ("-7.5", Decimal::checked_rem, "2", Some("-1.5")),
        ("2.5", |number, _| number.rounded(0), "0", Some("3")),
    ];
    for (a, operation, b, wanted) in cases {
        let result = operation(&value(a).as_decimal().unwrap(), &value(b).as_decimal().unwrap());
        assert_eq!(result.map(|result| result.to_string()).as_deref(), wanted, "{a}, {b}");
    }
    assert_eq!(value("[1, 1.0, {\"a\": 1, \"b\": 2}]"), value("[1e0, 1.000, {\"b\": 2, \"a\": 1}]"));
    assert_ne!(value("9007199254740993"), value("9007199254740992.0"));
}

#[test]
fn rust_types_become_values_and_come_back() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Kind {
        Plain,
        Pair(u8, char),
        Named { colour: Colour },
    }
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct All {
        kinds: Vec<Kind>,
        wide: u128,
        by_number: BTreeMap<i32, Option<f32>>,
        price: rust_decimal::Decimal,
    }

    let json = r#"{"kinds":["Plain",{"Pair":[1,"é"]},{"Named":{"colour":"Red"}}],"wide":340282366920938463463374607431768211455,"by_number":{"-1":0.1,"2":null},"price":"1.10"}"#;
    let all: All = value(json).to().unwrap();
    assert_eq!(Value::of(&all).unwrap().to_string(), json);
    let exact = value("12345678901234567890.12").to::<rust_decimal::Decimal>();
    assert_eq!(exact.unwrap().to_string(), "12345678901234567890.12");
    assert_bad(value(&json.replace("[1,", "[1.5,")).to::<All>(), "field `kinds`: field `Pair`: invalid type");
}

#[test]
fn a_value_has_the_key_that_a_field_or_a_decoded_key_has() {
    let key = |json: &str| {
        let mut key = Vec::new();
        value(json).write_key(&mut key).map(|()| String::from_utf8(key).unwrap())
    };
    for (json, wanted) in
        [("7", "7"), (r#"{"id": "7"}"#, "7"), ("1.10", "1.10"), (r#"{"b": true, "a": [1]}"#, r#"{"a":[1],"b":true}"#)]
    {
        assert_eq!(key(json).unwrap(), wanted);
    }
    assert_refused(key(r#"{"id": null}"#), "null");
    let mut found = Vec::new();
    key_of(&value(r#"{"a": {"id": 123456789012345678901}}"#), &"a.id".parse().unwrap(), &mut found).unwrap();
    assert_eq!(found, b"123456789012345678901");
}

#[test]
fn an_outline_looks_through_nulls_and_ends_in_a_recursive_type() {
    let outline = avro(&record(r#"{"name": "id", "type": "long"}, {"name": "next", "type": ["null", "R"]}"#)).outline();
    assert!(matches!(
        (outline.field("id"), outline.field("next"), outline.field("no")),
        (Some(Outline::Single), Some(Outline::Any), None)
    ));
    assert_eq!(outline.with("next", None).fits(&outline), Ok(()));
    assert_refused(outline.with("id", None).fits(&outline), "lacks the schema's field `id`");
    assert_refused(outline.with("more", Some(Outline::Any)).fits(&outline), "the schema lacks its field `more`");
}
