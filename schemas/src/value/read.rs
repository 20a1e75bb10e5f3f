//! A value from whatever a format shows to serde.

use std::fmt;

use serde::de::{Deserialize, Deserializer, Error, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::fields::Gathered;
use super::{Decimal, Fields, Moment, RAW_JSON, Text, Value, extension};

impl<'de> Deserialize<'de> for Value {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Value, D::Error> {
        if from.is_human_readable() {
            from.deserialize_newtype_struct(RAW_JSON, Unparsed)
        } else {
            from.deserialize_any(Any)
        }
    }
}

/// Gets the text of a value from serde_json, which would round its numbers. Other formats ignore the request.
struct Unparsed;

impl<'de> Visitor<'de> for Unparsed {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Any.expecting(f)
    }

    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        from.deserialize_any(Any)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut raw: A) -> Result<Value, A::Error> {
        let (IgnoredAny, text) = raw.next_entry::<_, String>()?.ok_or_else(|| Error::missing_field(RAW_JSON))?;
        Value::from_json(&text).map_err(Error::custom)
    }
}

struct Any;

macro_rules! single_values {
    ($($method:ident($type:ty) => $make:expr,)*) => {$(
        #[inline]
        fn $method<E>(self, value: $type) -> Result<Value, E> {
            Ok($make(value))
        }
    )*};
}

impl<'de> Visitor<'de> for Any {
    type Value = Value;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("any value")
    }

    single_values! {
        visit_bool(bool) => Value::Bool, visit_i64(i64) => Value::Int, visit_u64(u64) => Value::integer,
        visit_i128(i128) => Value::integer, visit_u128(u128) => Value::integer, visit_f32(f32) => Value::single,
        visit_f64(f64) => Value::Float, visit_str(&str) => Value::from, visit_bytes(&[u8]) => Value::from,
    }

    fn visit_unit<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_none<E>(self) -> Result<Value, E> {
        Ok(Value::Null)
    }

    fn visit_some<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        Value::deserialize(from)
    }

    /// That is how MessagePack shows an extension type.
    fn visit_newtype_struct<D: Deserializer<'de>>(self, from: D) -> Result<Value, D::Error> {
        let (tag, bytes) = <(i8, &[u8])>::deserialize(from)?;
        let number = || bytes.try_into().ok().map(i64::from_be_bytes);
        let value = match tag {
            extension::DECIMAL => str::from_utf8(bytes).ok().map(|digits| Decimal::spelt(digits).into()),
            extension::MOMENT => Moment::from_bytes(bytes).map(Value::Time),
            extension::MILLIS => number().map(Value::from_millis),
            extension::DURATION => number().map(Value::Duration),
            _ => None,
        };
        value.ok_or_else(|| Error::custom(format_args!("a value of the extension type {tag} cannot be read")))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut items: A) -> Result<Value, A::Error> {
        std::iter::from_fn(|| items.next_element().transpose()).collect::<Result<Vec<Value>, _>>().map(Value::from)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut entries: A) -> Result<Value, A::Error> {
        let mut fields = Gathered::new();
        while let Some((Name(name), value)) = entries.next_entry()? {
            fields.push((name, value));
        }
        Fields::gather(&mut fields).map(Value::Record).map_err(Error::custom)
    }
}

struct Name(Text);

impl<'de> Deserialize<'de> for Name {
    #[inline]
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Name, D::Error> {
        name_of(from.deserialize_any(Any)?).map(Name).map_err(Error::custom)
    }
}

/// A Rust map may be keyed by more than text.
#[inline]
pub(super) fn name_of(key: Value) -> Result<Text, &'static str> {
    match key {
        Value::Text(text) => Ok(text),
        Value::Null | Value::Bytes(_) | Value::List(_) | Value::Record(_) => {
            Err("the key of a map must be text, a number or a boolean")
        }
        other => Ok(other.to_string().into()),
    }
}
