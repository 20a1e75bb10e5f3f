//! The formats that hold a single value: text and bytes.

use std::any::Any;

use serde::de::value::SeqDeserializer;
use serde::de::{DeserializeOwned, IntoDeserializer, Visitor};
use serde::{Deserializer, Serialize};

use crate::error::{Fault, excerpt};
use crate::scalar::{self, Lists, Miss, Scalar};
use crate::{CodecError, Packed};

#[inline]
pub(crate) fn utf8(bytes: &[u8]) -> Result<&str, CodecError> {
    str::from_utf8(bytes).map_err(|error| CodecError::bad(format_args!("the record is not UTF-8: {error}")))
}

#[inline]
pub(crate) fn decode_text<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, CodecError> {
    T::deserialize(Text(utf8(bytes)?)).map_err(CodecError::bad)
}

#[inline]
pub(crate) fn decode_bytes<T: DeserializeOwned + 'static>(bytes: &[u8]) -> Result<T, CodecError> {
    // Serde would fill a `Vec<u8>` a byte at a time.
    let mut value = None::<T>;
    if let Some(vector) = (&mut value as &mut dyn Any).downcast_mut::<Option<Vec<u8>>>() {
        *vector = Some(bytes.to_vec());
    } else if let Some(packed) = (&mut value as &mut dyn Any).downcast_mut::<Option<Packed>>() {
        *packed = Some(Packed::binary(bytes));
    }
    value.map_or_else(|| T::deserialize(Raw(bytes)).map_err(CodecError::bad), Ok)
}

#[inline]
pub(crate) fn encode_text<T: Serialize>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    scalar::find(value, &[], Lists::Refused, |scalar| {
        if matches!(scalar, Scalar::Bytes(bytes) if str::from_utf8(bytes).is_err()) {
            return Err(Miss::refused("is not UTF-8"));
        }
        scalar.append(out);
        Ok(())
    })
    .map_err(|miss| CodecError::bad(format_args!("a value for a text topic {miss}")))
}

#[inline]
pub(crate) fn encode_bytes<T: Serialize + 'static>(value: &T, out: &mut Vec<u8>) -> Result<(), CodecError> {
    if let Some(vector) = (value as &dyn Any).downcast_ref::<Vec<u8>>() {
        out.extend_from_slice(vector);
        return Ok(());
    }
    scalar::find(value, &[], Lists::Bytes, |scalar| {
        let (Scalar::Bytes(_) | Scalar::Text(_)) = scalar else {
            return Err(Miss::refused("is neither bytes nor a string"));
        };
        scalar.append(out);
        Ok(())
    })
    .map_err(|miss| CodecError::bad(format_args!("a value for a bytes topic {miss}")))
}

/// A record is never null, so wrappers pass straight through.
macro_rules! transparent_wrappers {
    () => {
        #[inline]
        fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            visitor.visit_some(self)
        }

        #[inline]
        fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Fault> {
            visitor.visit_newtype_struct(self)
        }
    };
}

macro_rules! parsed {
    ($($method:ident $visit:ident $type:ident,)*) => {$(
        #[inline]
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
            match self.0.trim_ascii().parse::<$type>() {
                Ok(value) => visitor.$visit(value),
                Err(_) => Err(Fault::new(format_args!("{} is not a valid {}", excerpt(self.0), stringify!($type)))),
            }
        }
    )*};
}

pub(crate) struct Text<'de>(pub(crate) &'de str);

impl<'de> Deserializer<'de> for Text<'de> {
    type Error = Fault;

    #[inline]
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(self.0)
    }

    #[inline]
    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        visitor.visit_enum(self.0.into_deserializer())
    }

    transparent_wrappers!();

    parsed! {
        deserialize_bool visit_bool bool, deserialize_f32 visit_f32 f32, deserialize_f64 visit_f64 f64,
        deserialize_i8 visit_i8 i8, deserialize_i16 visit_i16 i16, deserialize_i32 visit_i32 i32,
        deserialize_i64 visit_i64 i64, deserialize_i128 visit_i128 i128,
        deserialize_u8 visit_u8 u8, deserialize_u16 visit_u16 u16, deserialize_u32 visit_u32 u32,
        deserialize_u64 visit_u64 u64, deserialize_u128 visit_u128 u128,
    }

    serde::forward_to_deserialize_any! {
        char str string bytes byte_buf unit unit_struct seq tuple tuple_struct map struct identifier ignored_any
    }
}

struct Raw<'de>(&'de [u8]);

impl<'de> Deserializer<'de> for Raw<'de> {
    type Error = Fault;

    /// A type that takes anything, such as `serde_json::Value`, gets what files and the terminal show.
    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        match str::from_utf8(self.0) {
            Ok(text) => visitor.visit_borrowed_str(text),
            Err(_) => self.deserialize_seq(visitor),
        }
    }

    #[inline]
    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.0)
    }

    #[inline]
    fn deserialize_byte_buf<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_bytes(self.0)
    }

    #[inline]
    fn deserialize_string<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_borrowed_str(utf8(self.0).map_err(Fault::new)?)
    }

    #[inline]
    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Fault> {
        SeqDeserializer::new(self.0.iter().copied()).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    transparent_wrappers!();

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f32 f64 char str unit unit_struct tuple_struct map struct enum
        identifier ignored_any
    }
}
