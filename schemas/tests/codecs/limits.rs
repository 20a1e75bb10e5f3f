//! Small records that stand for huge or deep values.

use potok_schemas::{decode_internal, encode_internal};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::{Value, json};

use super::*;

/// Asserts that the record is bad, and that finding out takes at most `most` bytes of memory.
#[track_caller]
fn bad_within<T: DeserializeOwned + Debug + 'static>(codec: &mut Codec, record: &[u8], most: u64, words: &str) {
    // The first record of a schema makes its plan.
    assert_bad(codec.decode::<T>(Some(record)), words);
    let used = allocation_counter::measure(|| drop(codec.decode::<T>(Some(record))));
    assert!(used.bytes_max <= most, "{used:?}");
}

fn registered(schema: &str) -> Codec {
    let codec = avro(schema);
    codec.register().unwrap();
    codec
}

fn framed(body: &[u8]) -> Vec<u8> {
    [b"\0\0\0\0\x01", body].concat()
}

/// Records that each hold the one before twice, so that the last has 2^`count` fields and no bytes.
fn doubling(count: usize, default: &str) -> String {
    let level = |n: usize| {
        let field = |name| format!(r#"{{"name": "{name}", "type": "R{}" {default}}}"#, n - 1);
        format!(r#"{{"type": "record", "name": "R{n}", "fields": [{}, {}]}}"#, field("a"), field("b"))
    };
    let levels: Vec<_> = (1..=count).map(level).collect();
    format!(r#"[{{"type": "record", "name": "R0", "fields": []}}, {}]"#, levels.join(","))
}

#[test]
fn five_bytes_that_claim_ten_million_items_are_bad() {
    for item in [r#""null""#, r#""long""#, &record("")] {
        let mut codec = registered(&format!(r#"{{"type": "array", "items": {item}}}"#));
        bad_within::<Value>(&mut codec, &framed(b"\x80\xda\xc4\x09\0"), 1024, "more items");
        bad_within::<IgnoredAny>(&mut codec, &framed(b"\xff\xd9\xc4\x09\0"), 1024, "more items");
    }
    for marker in [0xdd, 0xdf, 0xdb, 0xc6] {
        let record = [marker, 0x00, 0x98, 0x96, 0x80];
        bad_within::<Value>(&mut Codec::internal(), &record, 1024, "");
        bad_within::<Vec<u64>>(&mut Codec::internal(), &record, 2 << 20, "");
    }
}

#[test]
fn items_of_no_size_are_counted_over_the_whole_record() {
    let mut codec = registered(r#"{"type": "array", "items": {"type": "array", "items": "null"}}"#);
    let body = [&b"\xc8\x01"[..], &b"\xc0\xa9\x07\0".repeat(100), b"\0"].concat();
    bad_within::<Value>(&mut codec, &framed(&body), 4 << 20, "more items");
}

#[test]
fn fields_of_no_size_are_counted_too() {
    let mut codec = registered(&doubling(60, ""));
    assert_eq!(codec.decode(Some(&framed(b"\x02"))), Ok(Some(json!({"a": {}, "b": {}}))));
    bad_within::<IgnoredAny>(&mut codec, &framed(&[120]), 1 << 16, "more fields");
    assert_bad(to_json(&mut codec, &framed(&[120])), "more fields");
}

#[test]
fn defaults_do_not_multiply_a_record() {
    let registry = Arc::new(MemoryRegistry::default());
    let list = |fields: &str| {
        let schema = format!(r#"{{"type": "array", "items": {}}}"#, record(fields));
        Codec::avro(Some(&schema), "topic", registry.clone()).unwrap()
    };
    list("").register().unwrap();
    let mut reader = list(&json!({"name": "text", "type": "string", "default": "x".repeat(100_000)}).to_string());
    bad_within::<Value>(&mut reader, &framed(b"\xc0\xa9\x07\0"), 8 << 20, "more fields");
}

#[test]
fn a_large_record_may_take_many_defaults() {
    let list = |more: &str| {
        format!(r#"{{"type": "array", "items": {}}}"#, record(&format!(r#"{{"name": "n", "type": "int"}}{more}"#)))
    };
    let registry = Arc::new(MemoryRegistry::default());
    let codec = |more| Codec::avro(Some(&list(more)), "topic", registry.clone()).unwrap();
    let bytes = encoded(&mut codec(""), &vec![json!({"n": 1}); 50_000]);
    let mut reader = codec(r#", {"name": "d", "type": {"type": "array", "items": "int"}, "default": [1, 2, 3]}"#);
    assert_eq!(reader.decode(Some(&bytes)), Ok(Some(vec![json!({"n": 1, "d": [1, 2, 3]}); 50_000])));
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
enum Chain {
    End,
    Link(Box<Chain>),
}

#[test]
fn deep_records_are_bad_in_every_format() {
    let mut codec = registered(&record(r#"{"name": "next", "type": ["null", "R"]}"#));
    bad_within::<Value>(&mut codec, &framed(&[2; 1 << 20]), 1 << 20, "nested more than 128");
    bad_within::<IgnoredAny>(
        &mut registered(&record(r#"{"name": "a", "type": "R"}"#)),
        &framed(b""),
        1 << 16,
        "nested",
    );
    bad_within::<Value>(&mut Codec::json(), &[b'['; 1 << 20], 1 << 16, "recursion");
    bad_within::<Chain>(&mut Codec::json(), &br#"{"Link":"#.repeat(100_000), 1 << 16, "recursion");
    bad_within::<Value>(&mut Codec::internal(), &[0x91; 1 << 20], 1024, "nested more than 256");
    bad_within::<Chain>(&mut Codec::internal(), &b"\x81\xa4Link".repeat(100_000), 1024, "nested more than 256");
    assert_bad(to_json(&mut Codec::internal(), &[0x91; 1 << 20]), "nested");
    assert_bad(from_json(&mut codec, &("[".repeat(100_000) + &"]".repeat(100_000))), "nested");
}

#[test]
fn the_internal_format_writes_only_what_it_can_read() {
    // Every kind of value comes before the deep part, with bytes that look like markers.
    let text = |length| "ß".repeat(length);
    let before = json!([null, true, -1, -100, -30_000, i32::MIN, i64::MIN, 0x91, 0x9191, 0x9191_9191_u32, u64::MAX, 0.5,
        text(3), text(100), text(1000), text(40_000), vec![[0]; 300], vec![(); 70_000], {"a": {}}]);
    let bytes = [3, 300, 70_000].map(|length| potok_schemas::Bytes::from(vec![0x91; length]));
    let value =
        |depth| (before.clone(), bytes.clone(), 0.5_f32, (1..depth).fold(Chain::End, |end, _| Chain::Link(end.into())));
    let mut out = Vec::new();
    assert_eq!(encode_internal(&value(256), &mut out), Ok(()));
    assert_eq!(decode_internal(&out), Ok(value(256)));
    assert_bad(encode_internal(&value(257), &mut out), "nested more than 256");
}

#[test]
fn schemas_past_their_limits_are_refused() {
    let refused = |schema: &str, words| {
        assert_refused(Codec::avro(Some(schema), "t", Arc::new(MemoryRegistry::default())), words)
    };
    let nested = |depth| r#"{"type": "array", "items": "#.repeat(depth) + r#""int""# + &"}".repeat(depth);
    registered(&nested(127));
    refused(&nested(128), "nests more than 127 deep");
    refused(&json!({"type": "int", "doc": "x".repeat(4 << 20)}).to_string(), "larger than 4 MiB");
    refused(&doubling(60, r#", "default": {}"#), "makes the defaults larger than 4 MiB");
    refused(&record(r#"{"name": "again", "type": "R", "default": {}}"#), "the default of `R.again`");
}

#[test]
fn a_long_chain_of_types_does_not_overflow_the_stack() {
    let registry = Arc::new(MemoryRegistry::default());
    let codec = |prefix: &str| {
        let link = |n: usize| {
            let before = json!({"name": "a", "type": [format!("{prefix}{}", n - 1)]});
            json!({"type": "record", "name": format!("{prefix}{n}"), "fields": [before]})
        };
        let first = json!({"type": "record", "name": format!("{prefix}0"), "fields": []});
        let all: Value = [first].into_iter().chain((1..=5000).map(link)).collect();
        let schema = format!(
            r#"{{"name": "{prefix}", "type": {all}, "default": {{}}}}, {{"name": "last", "type": "{prefix}5000"}}"#
        );
        Codec::avro(Some(&record(&schema)), "topic", registry.clone()).unwrap()
    };
    codec("Old").register().unwrap();
    assert_bad(codec("New").decode::<Value>(Some(&framed(&[0; 5001]))), "");
}
