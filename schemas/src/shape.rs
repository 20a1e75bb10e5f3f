//! Learns a Rust type's shape from what its `Deserialize` impl asks for.

use std::fmt::Display;

use serde::de::value::MapDeserializer;
use serde::de::{self, DeserializeOwned, Deserializer, IntoDeserializer, Visitor};

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    /// Its fields' names, and their aliases.
    Struct(&'static [&'static str]),
    Map,
    List,
    /// A string or bytes.
    Text,
    /// A number or a boolean.
    Number,
    /// It takes anything, or is an enum.
    Unknown,
}

/// What ends a probe. An error is the only way to leave a `Deserialize` impl without making a value.
#[derive(Debug, thiserror::Error)]
#[error("a probe of the type ended")]
pub(crate) enum Stop {
    Found(Shape),
    MissingField(&'static str),
    UnknownField(String),
    Unclear,
}

impl de::Error for Stop {
    fn custom<T: Display>(_: T) -> Self {
        Stop::Unclear
    }

    fn missing_field(name: &'static str) -> Self {
        Stop::MissingField(name)
    }

    fn unknown_field(name: &str, _: &'static [&'static str]) -> Self {
        Stop::UnknownField(name.to_owned())
    }
}

/// The shape at `path` inside `T`, looking through options and newtypes. Each step of the path is a struct's field.
pub(crate) fn shape_of<T: DeserializeOwned>(path: &[String]) -> Shape {
    match T::deserialize(Probe { path, wrappers: 0 }) {
        Err(Stop::Found(shape)) => shape,
        _ => Shape::Unknown,
    }
}

struct Probe<'a> {
    path: &'a [String],
    /// Ends the probe of a type that wraps itself.
    wrappers: u8,
}

impl Probe<'_> {
    fn unwrapped(self) -> Result<Self, Stop> {
        Ok(Probe { wrappers: self.wrappers.checked_add(1).ok_or(Stop::Unclear)?, ..self })
    }
}

impl<'de> IntoDeserializer<'de, Stop> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! shapes {
    ($($shape:ident: $($method:ident($($type:ty),*))*;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $(_: $type,)* _: V) -> Result<V::Value, Stop> {
            Err(Stop::Found(Shape::$shape))
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Stop;

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Stop> {
        visitor.visit_some(self.unwrapped()?)
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, _: &'static str, visitor: V) -> Result<V::Value, Stop> {
        visitor.visit_newtype_struct(self.unwrapped()?)
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Stop> {
        let (name, path) = self.path.split_first().ok_or(Stop::Found(Shape::Struct(fields)))?;
        visitor.visit_map(MapDeserializer::new([(name.as_str(), Probe { path, wrappers: 0 })].into_iter()))
    }

    shapes! {
        Map: deserialize_map();
        List: deserialize_seq() deserialize_tuple(usize) deserialize_tuple_struct(&'static str, usize);
        Text: deserialize_char() deserialize_str() deserialize_string() deserialize_bytes() deserialize_byte_buf();
        Number: deserialize_bool() deserialize_f32() deserialize_f64()
            deserialize_i8() deserialize_i16() deserialize_i32() deserialize_i64() deserialize_i128()
            deserialize_u8() deserialize_u16() deserialize_u32() deserialize_u64() deserialize_u128();
        Unknown: deserialize_any() deserialize_unit() deserialize_unit_struct(&'static str) deserialize_identifier()
            deserialize_ignored_any() deserialize_enum(&'static str, &'static [&'static str]);
    }
}
