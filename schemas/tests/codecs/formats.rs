use potok_schemas::Bytes;
use serde_json::{Value, json};

use super::*;

#[test]
fn a_top_level_option_is_the_tombstone_in_every_format() {
    for mut codec in [Codec::bytes(), Codec::text(), Codec::json(), Codec::internal(), avro(r#""string""#)] {
        let mut out = Vec::new();
        assert_eq!(codec.encode(&None::<String>, &mut out), Ok(false));
        assert_eq!(codec.encode_json(" null\n", &mut out), Ok(false));
        assert!(out.is_empty());
        assert_eq!(codec.decode::<Option<String>>(None), Ok(Some(None)));
        assert_eq!(codec.decode::<String>(None), Ok(None));
        assert_eq!(codec.decode::<Value>(None), Ok(None));

        let bytes = encoded(&mut codec, &Some(String::new()));
        assert_eq!(bytes, encoded(&mut codec, &String::new()));
        assert_eq!(codec.decode(Some(&bytes)), Ok(Some(Some(String::new()))), "{codec:?}");
    }
}

#[test]
fn a_null_inside_a_record_is_not_a_tombstone() {
    assert_eq!(Codec::json().decode(Some(b"null")), Ok(Some(Some(Value::Null))));
    let bytes = encoded(&mut Codec::internal(), &Some(None::<u8>));
    assert_eq!(Codec::internal().decode(Some(&bytes)), Ok(Some(Some(None::<u8>))));
}

#[test]
fn text_holds_single_values() {
    fn check<T: Serialize + serde::de::DeserializeOwned + PartialEq + Debug + 'static>(value: T, text: &str) {
        assert_eq!(encoded(&mut Codec::text(), &value), text.as_bytes());
        assert_eq!(Codec::text().decode(Some(text.as_bytes())), Ok(Some(value)));
    }
    check(" żółć ".to_owned(), " żółć ");
    check('é', "é");
    check(i128::MIN, &i128::MIN.to_string());
    check(0.1_f32, "0.1");
    check(true, "true");
    check(Colour::Green, "Green");
    check(Id(7_u8), "7");
    assert_bad(Codec::text().decode::<String>(Some(b"\xff")), "UTF-8");
    assert_bad(Codec::text().decode::<u8>(Some(b"256")), r#""256" is not a valid u8"#);
    assert_bad(Codec::text().encode(&payment(), &mut Vec::new()), "not a single value");
}

#[test]
fn bytes_pass_unchanged() {
    let mut codec = Codec::bytes();
    for raw in [vec![0_u8, 255], vec![]] {
        assert_eq!(encoded(&mut codec, &raw), raw);
        assert_eq!(encoded(&mut codec, &Id(raw.clone())), raw);
        assert_eq!(encoded(&mut codec, &Bytes::from(raw.clone())), raw);
        assert_eq!(codec.decode(Some(&raw)), Ok(Some(raw.clone())));
        assert_eq!(codec.decode(Some(&raw)), Ok(Some(Id(raw.clone()))));
        assert_eq!(codec.decode(Some(&raw)), Ok(Some(Bytes::from(raw.clone()))));
    }
    assert_bad(codec.decode::<String>(Some(b"\xff")), "UTF-8");
}

#[test]
fn json_refuses_trailing_text_and_deep_nesting() {
    assert_bad(Codec::json().decode::<u8>(Some(b"1 2")), "trailing");
    assert_bad(Codec::json().decode::<Value>(Some(&[b'['; 10_000])), "recursion");
}

#[test]
fn state_survives_an_added_field() {
    #[derive(Debug, PartialEq, Deserialize)]
    struct Newer {
        account: String,
        note: Option<String>,
    }
    let bytes = encoded(&mut Codec::internal(), &payment());
    assert_eq!(Codec::internal().decode(Some(&bytes)), Ok(Some(Newer { account: "ann".into(), note: None })));
}

#[test]
fn a_failed_write_leaves_the_buffer_as_it_was() {
    let mut out = b"before".to_vec();
    assert_bad(avro(PAYMENT).encode(&json!({"id": 1, "account": 2}), &mut out), "field `account`");
    assert_bad(Codec::json().decode_json(b"[1,", &mut out), "not JSON");
    assert_eq!(out, b"before");
}

#[test]
fn every_format_shows_as_one_line_of_json() {
    assert_eq!(from_json(&mut Codec::bytes(), r#""a\n""#).unwrap(), b"a\n");
    assert_eq!(from_json(&mut Codec::bytes(), r#"{"b": 1, "a": 2}"#).unwrap(), br#"{"b": 1, "a": 2}"#);
    assert_eq!(to_json(&mut Codec::bytes(), b"a\n").unwrap(), r#""a\n""#);
    assert_eq!(to_json(&mut Codec::bytes(), b"\xff\0").unwrap(), "[255,0]");
    assert_eq!(to_json(&mut Codec::text(), b"12").unwrap(), r#""12""#);
    let spread = b"{\n \"a \\\" b\\\\\": 1.10,\n \"c\": 2}\n";
    assert_eq!(to_json(&mut Codec::json(), spread).unwrap(), r#"{"a \" b\\":1.10,"c":2}"#);

    let mut codec = avro(PAYMENT);
    let bytes = from_json(&mut codec, r#"{"at": 64, "amount": -2, "account": "ann", "id": 1}"#).unwrap();
    assert_eq!(to_json(&mut codec, &bytes).unwrap(), r#"{"id":1,"account":"ann","amount":-2,"at":64,"memo":""}"#);
}
