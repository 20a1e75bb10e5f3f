//! A [`Value`] as any Rust type, which gets decimals and times in the form that it asks for.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};

use super::write::seconds;
use super::{Decimal, Fields, RAW_JSON, Value};
use crate::TIMESTAMP;
use crate::error::Fault;
use crate::plain;

#[derive(Clone, Copy)]
pub(super) struct Source<'a>(pub(super) &'a Value);

impl<'de> IntoDeserializer<'de, Fault> for Source<'de> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

/// An integer if it is one, a double if that loses nothing, and otherwise text.
fn visit_decimal<'de, V: Visitor<'de>>(number: &Decimal, visitor: V) -> Result<V::Value, Fault> {
    let (digits, double) = (number.digits(), number.to_f64());
    if let Ok(integer) = digits.parse() {
        visitor.visit_i64(integer)
    } else if let Ok(integer) = digits.parse() {
        visitor.visit_u64(integer)
    } else if Decimal::from_f64(double).and_then(|double| double.compare(number)).is_some_and(|order| order.is_eq()) {
        visitor.visit_f64(double)
    } else {
        visitor.visit_str(&digits)
    }
}

macro_rules! forward {
    ($($target:ident: $($method:ident)*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.$target(visitor)
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Source<'de> {
    type Error = Fault;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Null => visitor.visit_unit(),
            Value::Bool(value) => visitor.visit_bool(*value),
            Value::Int(number) => visitor.visit_i64(*number),
            Value::Float(number) => visitor.visit_f64(*number),
            Value::Decimal(number) => visit_decimal(number, visitor),
            Value::Text(text) => visitor.visit_str(text),
            Value::Bytes(bytes) => visitor.visit_bytes(bytes),
            Value::Time(moment) => match moment.shown() {
                Value::Text(text) => visitor.visit_str(&text),
                _ => visitor.visit_i64(moment.number),
            },
            Value::Duration(nanos) => visitor.visit_str(&seconds(*nanos)),
            Value::List(items) => SeqDeserializer::new(items.iter().map(Source)).deserialize_any(visitor),
            Value::Record(fields) => visitor.visit_map(entries(fields)),
        }
    }

    fn deserialize_i64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        let Value::Decimal(number) = self.0 else {
            return if let Value::Time(moment) = self.0 {
                visitor.visit_i64(moment.number)
            } else {
                self.deserialize_any(visitor)
            };
        };
        let digits = number.digits();
        let whole = digits.split_once('.').filter(|(_, fraction)| fraction.bytes().all(|digit| digit == b'0'));
        let whole = whole.map_or(&*digits, |(whole, _)| whole);
        match (whole.parse::<u64>(), whole.parse::<i64>(), whole.parse::<i128>(), whole.parse::<u128>()) {
            (Ok(integer), ..) => visitor.visit_u64(integer),
            (_, Ok(integer), ..) => visitor.visit_i64(integer),
            (_, _, Ok(integer), _) => visitor.visit_i128(integer),
            (.., Ok(integer)) => visitor.visit_u128(integer),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0.as_float() {
            Some(number) => visitor.visit_f64(number),
            None => self.deserialize_any(visitor),
        }
    }

    fn deserialize_str<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Decimal(number) => visitor.visit_str(&number.digits()),
            Value::Time(moment) if let Some(text) = moment.text() => visitor.visit_string(text),
            _ => self.deserialize_any(visitor),
        }
    }

    /// A `Vec<u8>` asks for a list.
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Bytes(bytes) => SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        if self.0.is_null() { visitor.visit_none() } else { visitor.visit_some(self) }
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Fault> {
        match (name, self.0) {
            (TIMESTAMP, Value::Time(moment)) => visitor.visit_i64(moment.millis()),
            (RAW_JSON, Value::Decimal(number)) => {
                visitor.visit_map(MapDeserializer::new([(RAW_JSON, number.digits().as_str())].into_iter()))
            }
            _ => visitor.visit_newtype_struct(self),
        }
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.0 {
            Value::Text(text) => visitor.visit_enum(text.as_str().into_deserializer()),
            Value::Record(fields) if fields.len() == 1 => {
                visitor.visit_enum(MapAccessDeserializer::new(entries(fields)))
            }
            _ => self.deserialize_any(visitor),
        }
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_unit()
    }

    forward! {
        deserialize_i64: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i128
            deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128;
        deserialize_f64: deserialize_f32;
        deserialize_str: deserialize_string;
    }

    serde::forward_to_deserialize_any!(bool char bytes byte_buf unit unit_struct tuple_struct map struct identifier);
}

fn entries(fields: &Fields) -> Entries<'_, impl Iterator<Item = (&str, &Value)>> {
    Entries { rest: fields.iter(), current: None }
}

struct Entries<'a, I> {
    rest: I,
    current: Option<(&'a str, &'a Value)>,
}

impl<'de, I: Iterator<Item = (&'de str, &'de Value)>> MapAccess<'de> for Entries<'de, I> {
    type Error = Fault;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        self.current = self.rest.next();
        self.current.map(|(name, _)| seed.deserialize(plain::Text(name))).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let (name, value) = self.current.ok_or_else(|| Fault::new("a value was asked for before its key"))?;
        seed.deserialize(Source(value)).map_err(|fault| fault.in_field(name))
    }
}
