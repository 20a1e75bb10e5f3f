//! A value, as serde shows it to a format.

use std::sync::LazyLock;

use serde::ser::{Serialize, SerializeStruct, Serializer};

use super::{RAW_JSON, Text, Value, extension};
use crate::TIMESTAMP;
use crate::avro::Time;

/// The name of the newtype in which a number that no `i64` holds is serialized.
pub(crate) const NUMBER: &str = "$potok::Number";

/// The path from what a [`NUMBER`] holds to its digits.
pub(crate) fn digits_path() -> &'static [String] {
    static PATH: LazyLock<[String; 1]> = LazyLock::new(|| [RAW_JSON.to_owned()]);
    &*PATH
}

/// serde_json writes these as they are.
struct Digits<'a>(&'a str);

impl Serialize for Digits<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let mut raw = out.serialize_struct(RAW_JSON, 1)?;
        raw.serialize_field(RAW_JSON, self.0)?;
        raw.end()
    }
}

fn packed<S: Serializer>(out: S, tag: i8, bytes: &[u8]) -> Result<S::Ok, S::Error> {
    out.serialize_newtype_struct(rmp_serde::MSGPACK_EXT_STRUCT_NAME, &(tag, serde_bytes::Bytes::new(bytes)))
}

/// As CEL writes it: `90s`, `0.25s`.
pub(super) fn seconds(nanos: i64) -> Text {
    let (sign, length) = (if nanos < 0 { "-" } else { "" }, nanos.unsigned_abs());
    let digits = format!("{sign}{}.{:09}", length / 1_000_000_000, length % 1_000_000_000);
    compact_str::format_compact!("{}s", digits.trim_end_matches('0').trim_end_matches('.'))
}

/// Only the internal format is not "human readable". It has extension types for what MessagePack lacks.
impl Serialize for Value {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let is_internal = !out.is_human_readable();
        match self {
            Value::Null => out.serialize_unit(),
            Value::Bool(value) => out.serialize_bool(*value),
            Value::Int(number) => out.serialize_i64(*number),
            Value::Text(text) => out.serialize_str(text),
            Value::Bytes(bytes) => out.serialize_bytes(bytes),
            Value::List(items) => out.collect_seq(items.iter()),
            Value::Record(fields) => out.collect_map(fields.iter()),
            Value::Float(number) if is_internal || number.is_finite() => out.serialize_f64(*number),
            Value::Float(number) if number.is_nan() => out.serialize_str("NaN"),
            Value::Float(number) => out.serialize_str(if *number > 0.0 { "Infinity" } else { "-Infinity" }),
            Value::Decimal(number) if is_internal => packed(out, extension::DECIMAL, number.digits().as_bytes()),
            Value::Decimal(number) => {
                let digits = number.digits();
                match digits.parse() {
                    Ok(integer) => out.serialize_i64(integer),
                    Err(_) => out.serialize_newtype_struct(NUMBER, &Digits(&digits)),
                }
            }
            Value::Time(moment) if is_internal => packed(out, extension::MOMENT, &moment.to_bytes()),
            Value::Time(moment) if moment.time == Time::MILLIS => {
                out.serialize_newtype_struct(TIMESTAMP, &moment.number)
            }
            Value::Time(moment) => moment.shown().serialize(out),
            Value::Duration(nanos) if is_internal => packed(out, extension::DURATION, &nanos.to_be_bytes()),
            Value::Duration(nanos) => out.serialize_str(&seconds(*nanos)),
        }
    }
}
