//! The codecs, through their public interface.

mod avro;
mod checks;
mod derived;
mod evolution;
mod fields;
mod formats;
mod keys;
mod limits;
mod logical;
mod packed;
mod round_trips;
mod schema_text;
mod streams;
mod subjects;
mod values;

use std::fmt::Debug;
use std::sync::Arc;

use potok_schemas::{Codec, CodecError, MemoryRegistry};
use serde::{Deserialize, Serialize};

const PAYMENT: &str = include_str!("../../examples/payment.avsc");
const BALANCE: &str = include_str!("../../examples/balance.avsc");

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Payment {
    id: i64,
    account: String,
    amount: i64,
    at: i64,
    memo: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
enum Colour {
    Red,
    Green,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
struct Id<T>(T);

fn payment() -> Payment {
    Payment { id: 1, account: "ann".into(), amount: -2, at: 64, memo: String::new() }
}

fn avro(schema: &str) -> Codec {
    Codec::avro(Some(schema), "topic", Arc::new(MemoryRegistry::default())).unwrap()
}

fn record(fields: &str) -> String {
    format!(r#"{{"type": "record", "name": "R", "fields": [{fields}]}}"#)
}

fn encoded<T: Serialize + 'static>(codec: &mut Codec, value: &T) -> Vec<u8> {
    let mut out = Vec::new();
    assert_eq!(codec.encode(value, &mut out), Ok(true));
    out
}

fn from_json(codec: &mut Codec, json: &str) -> Result<Vec<u8>, CodecError> {
    let mut out = Vec::new();
    codec.encode_json(json, &mut out).map(|_| out)
}

fn to_json(codec: &mut Codec, bytes: &[u8]) -> Result<String, CodecError> {
    let mut out = Vec::new();
    codec.decode_json(bytes, &mut out).map(|()| String::from_utf8(out).unwrap())
}

#[track_caller]
fn assert_bad<T: Debug>(result: Result<T, CodecError>, words: &str) {
    assert!(matches!(&result, Err(CodecError::Bad(cause)) if cause.contains(words)), "{result:?} lacks {words:?}");
}

#[track_caller]
fn assert_refused<T: Debug>(result: Result<T, String>, words: &str) {
    assert!(matches!(&result, Err(cause) if cause.contains(words)), "{result:?} lacks {words:?}");
}
