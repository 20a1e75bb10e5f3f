use std::sync::atomic::{AtomicU32, Ordering};

use potok_schemas::{Registry, RegistryError};
use serde::de::IgnoredAny;
use serde_json::{Value, json};

use super::*;

const PAYMENT_BYTES: &[u8] = b"\0\0\0\0\x01\x02\x06ann\x03\x80\x01\0";

/// Decodes `body` as written with `schema`.
fn read<T: serde::de::DeserializeOwned + 'static>(schema: &str, body: &[u8]) -> Result<Option<T>, CodecError> {
    let mut codec = avro(schema);
    codec.register().unwrap();
    codec.decode(Some(&[b"\0\0\0\0\x01", body].concat()))
}

#[test]
fn records_have_confluents_framing() {
    let mut codec = avro(PAYMENT);
    assert_eq!(encoded(&mut codec, &payment()), PAYMENT_BYTES);
    assert_eq!(codec.decode(Some(PAYMENT_BYTES)), Ok(Some(payment())));
}

#[test]
fn a_rust_type_may_reorder_and_skip_fields() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    struct Shuffled {
        id: u32,
        at: i64,
        account: Id<String>,
        amount: i16,
    }
    let (mut codec, value) = (avro(PAYMENT), Shuffled { id: 1, at: 64, account: Id("ann".into()), amount: -2 });
    assert_eq!(encoded(&mut codec, &value), PAYMENT_BYTES);
    assert_eq!(codec.decode(Some(PAYMENT_BYTES)), Ok(Some(value)));
}

#[test]
fn a_value_that_does_not_fit_is_refused_by_field() {
    let mut codec = avro(&record(r#"{"name": "n", "type": "int"}"#));
    assert_bad(from_json(&mut codec, r#"{"n": 2147483648}"#), "field `n`: 2147483648 cannot be written as `int`");
    assert_bad(from_json(&mut codec, r#"{"n": 1.5}"#), "1.5 cannot");
    assert_bad(from_json(&mut codec, "{}"), "field `n`: it is missing");
    assert_bad(from_json(&mut codec, r#"{"n": 1, "m": 2}"#), r#"no field "m""#);
}

#[test]
fn a_union_takes_plain_json_or_an_enum_named_after_its_branches() {
    #[derive(Debug, PartialEq, Serialize, Deserialize)]
    enum Event {
        Null,
        Long(i64),
        Open { by: String },
        Close { code: i32 },
    }
    let mut codec = avro(
        r#"{"type": "array", "items": ["null", "double", "long",
            {"type": "record", "name": "Open", "fields": [{"name": "by", "type": "string"}]},
            {"type": "record", "name": "Close", "fields": [{"name": "code", "type": "int"}]}]}"#,
    );
    let events = vec![Event::Null, Event::Long(5), Event::Open { by: "a".into() }, Event::Close { code: 1 }];
    let (bytes, plain) = (encoded(&mut codec, &events), r#"[null,5,{"by":"a"},{"code":1}]"#);
    assert_eq!(from_json(&mut codec, plain).unwrap(), bytes);
    assert_eq!(to_json(&mut codec, &bytes).unwrap(), plain);
    assert_eq!(codec.decode(Some(&bytes)), Ok(Some(events)));
}

#[test]
fn broken_records_are_bad() {
    let mut codec = avro(PAYMENT);
    codec.register().unwrap();
    for end in 0..PAYMENT_BYTES.len() {
        assert_bad(codec.decode::<Payment>(Some(&PAYMENT_BYTES[..end])), "");
    }
    assert_bad(codec.decode::<Payment>(Some(&[PAYMENT_BYTES, b"xy"].concat())), "2 bytes are left");
    assert_bad(codec.decode::<Payment>(Some(b"{\"id\": 1}")), "Confluent");
    assert_bad(read::<i64>(r#""long""#, &[0xff; 11]), "64 bits");
    assert_bad(read::<Value>(r#"["null", "int"]"#, b"\x04"), "no branch");
    assert_bad(read::<(u8, u8)>(r#"{"type": "array", "items": "int"}"#, b"\x06\x02\x02\x02\0"), "fewer items");
}

#[test]
fn huge_claims_are_bad_at_once() {
    let huge = b"\xfe\xff\xff\xff\xff\xff\xff\xff\x7f";
    assert_bad(read::<String>(r#""string""#, huge), "ends too early");
    assert_bad(read::<Value>(r#"{"type": "array", "items": "null"}"#, huge), "more items");
    assert_bad(read::<IgnoredAny>(r#"{"type": "map", "values": "null"}"#, huge), "more items");
}

#[test]
fn blocks_may_carry_their_size() {
    assert_eq!(read(r#"{"type": "array", "items": "int"}"#, b"\x03\x04\x02\x04\x02\x06\0"), Ok(Some(vec![1, 2, 3])));
}

#[test]
fn nesting_stops_at_128() {
    let schema = record(r#"{"name": "next", "type": ["null", "R"]}"#);
    let chain = |depth: usize| [vec![2; depth - 1], vec![0]].concat();
    let deepest: Value = read(&schema, &chain(128)).unwrap().unwrap();
    assert_bad(read::<IgnoredAny>(&schema, &chain(129)), "nested");
    assert_eq!(encoded(&mut avro(&schema), &deepest)[5..], chain(128));
    assert_bad(avro(&schema).encode(&json!({"next": deepest}), &mut Vec::new()), "nested");
}

#[test]
fn a_wrong_leaf_under_many_lookalike_branches_fails_in_good_time() {
    let other = r#"{"type": "record", "name": "S", "fields": [{"name": "next", "type": ["null", "R", "S"]}]}"#;
    let schema = record(&format!(r#"{{"name": "next", "type": ["null", "R", {other}]}}"#));
    let value = (0..60).fold(json!(1), |next, _| json!({"next": next}));
    assert_bad(avro(&schema).encode(&value, &mut Vec::new()), "1 cannot be written");
}

#[derive(Default)]
struct Counted {
    inner: MemoryRegistry,
    calls: AtomicU32,
}

impl Registry for Counted {
    fn schema(&self, id: u32) -> Result<String, RegistryError> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        self.inner.schema(id)
    }

    fn register(&self, subject: &str, _: &str) -> Result<u32, RegistryError> {
        self.calls.fetch_add(1, Ordering::Relaxed);
        Err(RegistryError::Unavailable(format!("no {subject} today")))
    }
}

#[test]
fn clones_share_answers_and_failures_of_the_registry() {
    let registry = Arc::new(Counted::default());
    registry.inner.register("any", PAYMENT).unwrap();
    let codec = Codec::avro(Some(PAYMENT), "payments", registry.clone()).unwrap();
    assert_eq!(registry.calls.load(Ordering::Relaxed), 0);
    for mut codec in [codec.clone(), codec.clone(), codec] {
        assert_eq!(codec.decode(Some(PAYMENT_BYTES)), Ok(Some(payment())));
        assert!(matches!(codec.decode::<Payment>(Some(b"\0\0\0\0\x09")), Err(CodecError::Retry(_))));
        let written = codec.encode(&payment(), &mut Vec::new());
        assert!(matches!(written, Err(CodecError::Retry(cause)) if cause.contains("no payments-value today")));
    }
    assert_eq!(registry.calls.load(Ordering::Relaxed), 3);
}

#[test]
fn without_a_schema_records_are_read_as_written() {
    fn shareable(_: &(impl Send + Sync)) {}
    let registry = Arc::new(MemoryRegistry::default());
    registry.register("any", PAYMENT).unwrap();
    let mut codec = Codec::avro(None, "payments", registry).unwrap();
    shareable(&codec);
    assert_eq!(codec.decode(Some(PAYMENT_BYTES)), Ok(Some(payment())));
    assert_bad(codec.encode(&payment(), &mut Vec::new()), "needs a schema");
    assert_refused(codec.check_writing::<Payment>(), "needs a schema");
}
