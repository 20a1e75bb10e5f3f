//! Any Rust value as a [`Value`]. Enums are tagged as in JSON.

use serde::ser::{self, Error, Serialize, Serializer};

use super::read::name_of;
use super::{Decimal, Fields, NUMBER, RAW_JSON, Text, Value};
use crate::TIMESTAMP;
use crate::error::Fault;

pub(super) struct Builder;

/// A list or a record, and the variant that holds it, if one does.
pub(super) struct Parts<T> {
    variant: Option<&'static str>,
    parts: Vec<T>,
}

fn parts<T>(variant: Option<&'static str>, count: usize) -> Result<Parts<T>, Fault> {
    Ok(Parts { variant, parts: Vec::with_capacity(count) })
}

fn tagged(variant: Option<&str>, value: Value) -> Value {
    match variant {
        Some(variant) => Fields::from_iter([(variant, value)]).into(),
        None => value,
    }
}

macro_rules! single_values {
    ($($make:expr => $($method:ident($type:ty))*;)*) => {$($(
        fn $method(self, value: $type) -> Result<Value, Fault> {
            Ok($make(value))
        }
    )*)*};
}

impl Serializer for Builder {
    type Ok = Value;
    type Error = Fault;
    type SerializeSeq = Parts<Value>;
    type SerializeTuple = Parts<Value>;
    type SerializeTupleStruct = Parts<Value>;
    type SerializeTupleVariant = Parts<Value>;
    type SerializeMap = Parts<(Text, Value)>;
    type SerializeStruct = Parts<(&'static str, Value)>;
    type SerializeStructVariant = Parts<(&'static str, Value)>;

    single_values! {
        Value::from => serialize_bool(bool) serialize_f64(f64) serialize_str(&str) serialize_bytes(&[u8]);
        Value::single => serialize_f32(f32);
        Value::integer => serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i64(i64) serialize_i128(i128)
            serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128);
        |_| Value::Null => serialize_unit_struct(&'static str);
        |letter: char| Value::from(letter.to_string()) => serialize_char(char);
    }

    fn serialize_unit(self) -> Result<Value, Fault> {
        Ok(Value::Null)
    }

    fn serialize_none(self) -> Result<Value, Fault> {
        Ok(Value::Null)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<Value, Fault> {
        value.serialize(self)
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<Value, Fault> {
        Ok(variant.into())
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<Value, Fault> {
        value.serialize(self).map(|value| unwrapped(name, value))
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<Value, Fault> {
        value.serialize(self).map(|value| tagged(Some(variant), value))
    }

    fn serialize_seq(self, len: Option<usize>) -> Result<Parts<Value>, Fault> {
        parts(None, len.unwrap_or(0))
    }

    fn serialize_tuple(self, len: usize) -> Result<Parts<Value>, Fault> {
        parts(None, len)
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<Parts<Value>, Fault> {
        parts(None, len)
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Parts<Value>, Fault> {
        parts(Some(variant), len)
    }

    fn serialize_map(self, len: Option<usize>) -> Result<Self::SerializeMap, Fault> {
        parts(None, len.unwrap_or(0))
    }

    fn serialize_struct(self, _: &'static str, len: usize) -> Result<Self::SerializeStruct, Fault> {
        parts(None, len)
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Self::SerializeStruct, Fault> {
        parts(Some(variant), len)
    }
}

/// What a newtype of this name stands for.
fn unwrapped(name: &str, value: Value) -> Value {
    match (name, value.as_int(), value.get(RAW_JSON).and_then(Value::as_str)) {
        (TIMESTAMP, Some(millis), _) => Value::from_millis(millis),
        (NUMBER, _, Some(digits)) => Decimal::spelt(digits).into(),
        _ => value,
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident)*) => {$(
        impl ser::$trait for Parts<Value> {
            type Ok = Value;
            type Error = Fault;

            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Fault> {
                item.serialize(Builder).map(|item| self.parts.push(item))
            }

            fn end(self) -> Result<Value, Fault> {
                Ok(tagged(self.variant, self.parts.into()))
            }
        }
    )*};
}

lists! {
    SerializeSeq::serialize_element SerializeTuple::serialize_element SerializeTupleStruct::serialize_field
    SerializeTupleVariant::serialize_field
}

macro_rules! structs {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Parts<(&'static str, Value)> {
            type Ok = Value;
            type Error = Fault;

            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
                value.serialize(Builder).map(|value| self.parts.push((name, value)))
            }

            fn end(mut self) -> Result<Value, Fault> {
                Ok(tagged(self.variant, Fields::gather(&mut self.parts)?.into()))
            }
        }
    )*};
}

structs!(SerializeStruct SerializeStructVariant);

impl ser::SerializeMap for Parts<(Text, Value)> {
    type Ok = Value;
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        name_of(key.serialize(Builder)?).map(|name| self.parts.push((name, Value::Null))).map_err(Fault::custom)
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        self.parts.last_mut().ok_or_else(|| Fault::new("a value came before its key"))?.1 = value.serialize(Builder)?;
        Ok(())
    }

    fn end(mut self) -> Result<Value, Fault> {
        Fields::gather(&mut self.parts).map(Value::Record)
    }
}
