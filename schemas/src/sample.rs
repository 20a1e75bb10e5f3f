//! Learns whether a struct can be made from a set of fields, by making one from made-up values.
//!
//! Serde's list of a struct's fields does not say which are optional, have defaults, or are aliases.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, DeserializeSeed, Deserializer, IntoDeserializer, MapAccess, Visitor};

use crate::shape::Stop;
use crate::tombstone::Present;

/// Offers `T` exactly these fields. Only [`Stop::MissingField`] and [`Stop::UnknownField`] prove anything.
pub(crate) fn build_from<T: DeserializeOwned>(names: &[&str]) -> Result<T, Stop> {
    T::deserialize(Present(MapAccessDeserializer::new(Fields { names: names.iter(), depth: 0 })))
}

struct Fields<'a> {
    names: std::slice::Iter<'a, &'a str>,
    depth: u8,
}

impl<'de> MapAccess<'de> for Fields<'_> {
    type Error = Stop;

    fn next_key_seed<K: DeserializeSeed<'de>>(&mut self, seed: K) -> Result<Option<K::Value>, Stop> {
        self.names.next().map(|&name| seed.deserialize(name.into_deserializer())).transpose()
    }

    fn next_value_seed<V: DeserializeSeed<'de>>(&mut self, seed: V) -> Result<V::Value, Stop> {
        // A value's complaint is about what we made up, not about the fields on offer.
        seed.deserialize(Sample(self.depth).deeper()?).map_err(|_| Stop::Unclear)
    }
}

/// Gives the simplest value of whatever is asked for. Holds its depth.
#[derive(Clone, Copy)]
struct Sample(u8);

impl Sample {
    fn deeper(self) -> Result<Sample, Stop> {
        if self.0 < 16 { Ok(Sample(self.0 + 1)) } else { Err(Stop::Unclear) }
    }
}

impl<'de> IntoDeserializer<'de, Stop> for Sample {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! samples {
    ($($($method:ident)* => $visit:ident $arguments:tt;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
            visitor.$visit $arguments
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Sample {
    type Error = Stop;

    samples! {
        deserialize_any deserialize_unit deserialize_ignored_any => visit_unit();
        deserialize_option => visit_none();
        deserialize_bool => visit_bool(false);
        deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i64 deserialize_i128 deserialize_f32 deserialize_f64
        deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u64 deserialize_u128 => visit_u64(1);
        deserialize_char deserialize_str deserialize_string deserialize_bytes deserialize_byte_buf => visit_str("1");
        deserialize_seq => visit_seq(SeqDeserializer::new(std::iter::empty::<Sample>()));
        deserialize_map => visit_map(MapDeserializer::new(std::iter::empty::<(Sample, Sample)>()));
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Stop> {
        visitor.visit_newtype_struct(self.deeper()?)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, len: usize, visitor: V) -> Result<V::Value, Stop> {
        visitor.visit_seq(SeqDeserializer::new(std::iter::repeat_n(self.deeper()?, len)))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_map(Fields { names: fields.iter(), depth: self.0 })
    }

    fn deserialize_enum<V: Visitor<'de>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        visitor.visit_enum((*variants.first().ok_or(Stop::Unclear)?).into_deserializer())
    }

    serde::forward_to_deserialize_any!(unit_struct tuple_struct identifier);
}
