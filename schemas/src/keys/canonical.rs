//! A key as any format gives it, and its canonical bytes.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::Value;
use crate::scalar::Scalar;

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum Key {
    Null,
    Bool(bool),
    Integer(i128),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Key>),
    Record(BTreeMap<String, Key>),
}

impl Key {
    /// Returns false, with nothing written, for a null.
    pub(super) fn append(&self, out: &mut Vec<u8>) -> bool {
        match self {
            Key::Null => return false,
            Key::Bool(value) => Scalar::Bool(*value).append(out),
            Key::Integer(value) => Scalar::WideSigned(*value).append(out),
            Key::Text(text) => Scalar::Text(text).append(out),
            Key::Bytes(bytes) => Scalar::Bytes(bytes).append(out),
            Key::Record(fields) if fields.len() == 1 => return fields.values().all(|only| only.append(out)),
            Key::List(_) | Key::Record(_) => serde_json::to_writer(out, self).expect("a key is plain data"),
        }
        true
    }
}

/// Appends the key that a value stands for. On error `out` is as before.
pub(crate) fn append_value(value: &Value, out: &mut Vec<u8>) -> Result<(), String> {
    key_of(value)?.append(out).then_some(()).ok_or_else(|| "the key is null".to_owned())
}

/// Decimals and times count as they are shown.
fn key_of(value: &Value) -> Result<Key, String> {
    Ok(match value {
        Value::Null => Key::Null,
        Value::Bool(value) => Key::Bool(*value),
        Value::Int(number) => Key::Integer((*number).into()),
        Value::Decimal(number) => number.digits().parse().map_or_else(|_| Key::Text(number.to_string()), Key::Integer),
        Value::Text(text) => Key::Text(text.to_string()),
        Value::Bytes(bytes) => Key::Bytes(bytes.to_vec()),
        Value::Time(moment) => key_of(&moment.shown())?,
        Value::List(items) => Key::List(items.iter().map(key_of).collect::<Result<_, _>>()?),
        Value::Record(fields) => {
            let field = |(name, value): (&str, _)| Ok((name.to_owned(), key_of(value)?));
            Key::Record(fields.iter().map(field).collect::<Result<_, String>>()?)
        }
        Value::Float(_) | Value::Duration(_) => return Err(format!("a {} cannot be part of a key", value.kind())),
    })
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Key, D::Error> {
        deserializer.deserialize_any(KeyVisitor)
    }
}

struct KeyVisitor;

macro_rules! single_values {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        fn $method<E>(self, value: $type) -> Result<Key, E> {
            Ok(Key::$variant(value.into()))
        }
    )*};
}

impl<'de> Visitor<'de> for KeyVisitor {
    type Value = Key;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a key")
    }

    single_values! {
        visit_bool(bool) => Bool, visit_i64(i64) => Integer, visit_u64(u64) => Integer, visit_i128(i128) => Integer,
        visit_str(&str) => Text, visit_bytes(&[u8]) => Bytes,
    }

    fn visit_unit<E>(self) -> Result<Key, E> {
        Ok(Key::Null)
    }

    fn visit_f64<E: de::Error>(self, _: f64) -> Result<Key, E> {
        Err(E::custom("a float cannot be part of a key"))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Key, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<_, _>>().map(Key::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Key, A::Error> {
        let mut fields = BTreeMap::new();
        while let Some((name, value)) = entries.next_entry()? {
            fields.insert(name, value);
        }
        Ok(Key::Record(fields))
    }
}
