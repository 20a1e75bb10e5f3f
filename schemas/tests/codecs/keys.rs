//! Keys that have a format.

use std::collections::HashMap;
use std::sync::Arc;

use potok_schemas::{CodecError, KeyCodec, key_of};
use serde_json::{Value, json};

use crate::streams::{LONG, STRING, Scripted, codec, named};
use crate::{assert_bad, encoded};

fn keys(registry: &Arc<Scripted>, schema: Option<&str>) -> KeyCodec {
    let settings = format!("format: bytes, key_format: avro, {}", schema.map_or("", |_| "key_schema: 0"));
    codec(registry, &settings, schema.as_slice()).unwrap().keys().unwrap().clone()
}

/// What another program would write.
fn framed(registry: &Arc<Scripted>, schema: &str, key: &Value) -> Vec<u8> {
    encoded(&mut codec(registry, "format: avro, schema: 0", &[schema]).unwrap(), key)
}

fn canonical(keys: &mut KeyCodec, key: &[u8]) -> Result<Option<Vec<u8>>, CodecError> {
    let mut out = Vec::new();
    Ok(keys.decode(None, Some(key), &mut out)?.then_some(out))
}

fn written(keys: &KeyCodec, key: &[u8]) -> Result<Vec<u8>, CodecError> {
    let mut out = Vec::new();
    keys.encode(key, &mut out).inspect_err(|_| assert!(out.is_empty())).map(|()| out)
}

#[test]
fn one_key_under_many_schema_ids_is_the_key_of_a_field() {
    let registry = Arc::default();
    let mut field = Vec::new();
    key_of(&json!({"id": 7}), &"id".parse().unwrap(), &mut field).unwrap();
    let wrapped = named("Key", &[("id", LONG)]);
    for (schema, key) in [
        (r#""int""#, json!(7)),
        (STRING, json!("7")),
        (r#"["null", "long"]"#, json!(7)),
        (&wrapped, json!({"id": 7})),
        (&named("db.Key", &[("number", r#""int""#)]), json!({"number": 7})),
        (&named("Outer", &[("key", &wrapped)]), json!({"key": {"id": 7}})),
    ] {
        let bytes = framed(&registry, schema, &key);
        assert_eq!(canonical(&mut keys(&registry, None), &bytes), Ok(Some(field.clone())), "{schema}");
        assert_eq!(written(&keys(&registry, Some(schema)), &field), Ok(bytes), "{schema}");
    }
}

#[test]
fn a_key_of_several_fields_is_sorted_json_in_every_format() {
    let (registry, key) = (Arc::default(), json!({"region": "eu", "id": 7}));
    let expected = Ok(Some(br#"{"id":7,"region":"eu"}"#.to_vec()));
    for fields in [[("region", STRING), ("id", LONG)], [("id", r#""int""#), ("region", STRING)]] {
        assert_eq!(canonical(&mut keys(&registry, None), &framed(&registry, &named("K", &fields), &key)), expected);
    }
    let mut json = codec(&registry, "format: bytes, key_format: json", &[]).unwrap().keys().unwrap().clone();
    assert_eq!(canonical(&mut json, br#" { "region": "\u0065u", "id": 7 } "#), expected);
    assert_eq!(canonical(&mut json, b"\0\0\0\0\x09{\"id\": 7}"), Ok(Some(b"7".to_vec())));
    assert_eq!(canonical(&mut json, br#""ann""#), Ok(Some(b"ann".to_vec())));
}

#[test]
fn a_key_schema_evens_out_an_added_field() {
    let (registry, old) = (Arc::default(), named("K", &[("id", LONG)]));
    let new = named("K", &[("id", LONG), ("source", STRING)]);
    let bytes = framed(&registry, &new, &json!({"id": 7, "source": "a"}));
    assert_eq!(canonical(&mut keys(&registry, Some(&old)), &bytes), Ok(Some(b"7".to_vec())));
}

#[test]
fn null_is_no_key_and_a_float_or_garbage_is_bad() {
    let registry = Arc::default();
    let (mut keys, nullable) = (keys(&registry, None), named("K", &[("id", r#"["null", "long"]"#)]));
    assert_eq!(canonical(&mut keys, &framed(&registry, &nullable, &json!({"id": null}))), Ok(None));
    assert_eq!(keys.decode(None, None, &mut Vec::new()), Ok(false));
    assert_bad(canonical(&mut keys, &framed(&registry, r#""double""#, &json!(1.5))), "float");
    assert_bad(canonical(&mut keys, b"plain"), "its key does not decode");
    assert!(matches!(canonical(&mut keys, b"\0\0\0\0\x63\x02"), Err(CodecError::Retry(_))));
}

#[test]
fn a_key_that_is_not_exactly_a_value_of_the_schema_is_not_written() {
    let keys = keys(&Arc::default(), Some(r#""int""#));
    for key in ["ann", "007", "+7", "-0", "7 ", "", "4294967296"] {
        assert_bad(written(&keys, key.as_bytes()), "does not fit the `key_schema`");
    }
}

#[test]
fn plain_keys_are_checked_and_left_as_they_are() {
    let codec =
        codec(&Arc::default(), "format: bytes, key_format: avro, key_schema: 0", &[LONG]).unwrap().with_plain_keys();
    let mut keys = codec.keys().unwrap().clone();
    assert_eq!((written(&keys, b"7"), canonical(&mut keys, b"7")), (Ok(b"7".to_vec()), Ok(Some(b"7".to_vec()))));
    assert_bad(written(&keys, b"ann"), "does not fit");
}

/// A type that a key's field can have, and a maker of its values.
type Kind = (&'static str, fn(&mut fastrand::Rng) -> Value);

fn text(random: &mut fastrand::Rng) -> Value {
    json!(random.choice(["", "7", "true", "{}", "[1]", "a\"b", "\0", "ż"]))
}

const KINDS: &[Kind] = &[
    (LONG, |random| json!(random.i64(..) >> random.u32(..64))),
    (STRING, text),
    (r#""boolean""#, |random| json!(random.bool())),
    (r#""bytes""#, |random| json!([random.u8(..), random.u8(48..58)])),
    (r#"{"type": "fixed", "name": "F", "size": 2}"#, |random| json!([random.u8(..), random.u8(48..58)])),
    (r#"{"type": "enum", "name": "E", "symbols": ["A", "true"]}"#, |random| json!(random.choice(["A", "true"]))),
    (r#"{"type": "array", "items": "int"}"#, |random| json!([random.i32(..3), 1])),
    (r#"{"type": "int", "logicalType": "date"}"#, |random| json!(random.i32(0..30_000))),
    (r#"{"type": "long", "logicalType": "timestamp-micros"}"#, |random| json!(random.i64(0..1 << 50))),
    (r#"{"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 0}"#, |random| json!([random.u8(..)])),
    (r#"{"type": "string", "logicalType": "uuid"}"#, |random| {
        json!(format!("{:08x}-0000-4000-8000-000000000000", random.u32(..)))
    }),
];

#[test]
fn random_keys_keep_apart_ignore_field_order_and_are_written_back_as_they_were() {
    for seed in 0..300 {
        let (mut random, registry) = (fastrand::Rng::with_seed(seed), Arc::default());
        let count = random.usize(1..4);
        let kinds: Vec<_> = ["b", "a", "c"].into_iter().zip(random.choose_multiple(KINDS, count)).collect();
        let mut fields: Vec<_> = kinds.iter().map(|(name, (ty, _))| (*name, *ty)).collect();
        let schema = named("K", &fields);
        fields.reverse();
        let (reversed, mut reader, writer) =
            (named("K", &fields), keys(&registry, None), keys(&registry, Some(&schema)));
        let mut seen = HashMap::new();
        for _ in 0..4 {
            let key =
                Value::Object(kinds.iter().map(|(name, (_, make))| (name.to_string(), make(&mut random))).collect());
            let bytes = framed(&registry, &schema, &key);
            let form = canonical(&mut reader, &bytes).unwrap().unwrap();
            assert_eq!(canonical(&mut reader, &framed(&registry, &reversed, &key)), Ok(Some(form.clone())), "{seed}");
            assert_eq!(written(&writer, &form), Ok(bytes), "seed {seed}: {key} as {schema}");
            assert_eq!(seen.entry(form).or_insert_with(|| key.clone()), &key, "seed {seed}");
        }
    }
}
