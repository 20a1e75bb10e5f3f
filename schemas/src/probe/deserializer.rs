//! A deserializer that walks to one place in a type, making up whatever values it needs on the way.

use std::any::type_name;

use serde::de::value::{MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, EnumAccess, IntoDeserializer, VariantAccess, Visitor};

use super::{Hop, Library, Names, Shape, Stop};
use crate::TIMESTAMP;

/// Ends a sample of a type that holds itself, or the walk through one that wraps itself.
const MAX_DEPTH: u8 = 24;

#[derive(Clone, Copy)]
pub(super) struct Probe<'a> {
    goal: Goal<'a>,
    /// Since the last hop.
    depth: u8,
}

#[derive(Clone, Copy)]
enum Goal<'a> {
    Reach(&'a [Hop<'a>]),
    /// The simplest value of whatever is asked for.
    Sample,
    /// The name of a field or a variant.
    Name(&'a str),
}

impl<'a> Probe<'a> {
    pub(super) fn along(path: &'a [Hop<'a>]) -> Self {
        Probe { goal: Goal::Reach(path), depth: 0 }
    }

    fn deeper(self, goal: Goal<'a>) -> Result<Self, Stop> {
        if self.depth < MAX_DEPTH { Ok(Probe { goal, depth: self.depth + 1 }) } else { Err(Stop::Unclear) }
    }

    fn meet<'de, V: Visitor<'de>>(self, shape: Shape, visitor: V) -> Result<V::Value, Stop> {
        let rust = type_name::<V::Value>();
        let value = match self.answer(shape, rust)? {
            Answer::Unit => visitor.visit_unit(),
            Answer::False => visitor.visit_bool(false),
            Answer::One => visitor.visit_u64(1),
            Answer::Text(text) => visitor.visit_str(text),
            Answer::None => visitor.visit_none(),
            Answer::Some(inner) => visitor.visit_some(inner),
            Answer::Items(items) => visitor.visit_seq(SeqDeserializer::new(items.into_iter())),
            Answer::Entries(entries) => visitor.visit_map(MapDeserializer::new(entries.into_iter())),
            Answer::Variant(variant) => visitor.visit_enum(variant),
        };
        // A sample's complaint is about what was made up.
        value.map_err(|stop| if let Goal::Sample = self.goal { Stop::Unclear } else { stop })
    }

    fn answer(self, shape: Shape, rust: &'static str) -> Result<Answer<'a>, Stop> {
        let sample = self.deeper(Goal::Sample)?;
        let name = |name| Probe { goal: Goal::Name(name), depth: 0 };
        let offer = |names: &[&'a str]| Answer::Entries(names.iter().map(|field| (name(field), sample)).collect());
        Ok(match self.goal {
            Goal::Name(name) => Answer::Text(name),
            Goal::Reach([]) => return Err(Stop::Found(shape, rust)),
            Goal::Reach([hop, rest @ ..]) => match (*hop, shape, Probe::along(rest)) {
                (Hop::Some, Shape::Option, next) => Answer::Some(next),
                (Hop::Field(field), Shape::Struct(..), next) => Answer::Entries(vec![(name(field), next)]),
                (Hop::Offer(names), Shape::Struct(..), _) => offer(names),
                (Hop::Variant(variant), Shape::Enum(..), next) => Answer::Variant(Variant(name(variant), next)),
                (Hop::Item(index), Shape::List | Shape::Tuple(_), next) => {
                    Answer::Items(std::iter::repeat_n(sample, index).chain([next]).collect())
                }
                (Hop::Key, Shape::Map, next) => Answer::Entries(vec![(next, sample)]),
                (Hop::Value, Shape::Map, next) => Answer::Entries(vec![(sample, next)]),
                _ => return Err(Stop::Unclear),
            },
            Goal::Sample => match (shape, Library::of(rust)) {
                (Shape::Text | Shape::Unknown, Some(library)) => Answer::Text(library.sample()),
                (Shape::Text | Shape::Bytes, _) => Answer::Text("1"),
                (Shape::Unit | Shape::Symbol | Shape::Unknown, _) => Answer::Unit,
                (Shape::Bool, _) => Answer::False,
                (Shape::Option, _) => Answer::None,
                (Shape::List, _) => Answer::Items(Vec::new()),
                (Shape::Tuple(len), _) => Answer::Items(vec![sample; len]),
                (Shape::Map, _) => offer(&[]),
                (Shape::Struct(_, fields), _) => offer(fields),
                (Shape::Enum(_, all), _) => Answer::Variant(Variant(name(all.first().ok_or(Stop::Unclear)?), sample)),
                _ => Answer::One,
            },
        })
    }
}

enum Answer<'a> {
    Unit,
    False,
    One,
    Text(&'a str),
    None,
    Some(Probe<'a>),
    Items(Vec<Probe<'a>>),
    Entries(Vec<(Probe<'a>, Probe<'a>)>),
    Variant(Variant<'a>),
}

impl<'de> IntoDeserializer<'de, Stop> for Probe<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! shapes {
    ($($($method:ident($($argument:tt: $type:ty),*))* => $shape:expr;)*) => {$($(
        fn $method<V: Visitor<'de>>(self, $($argument: $type,)* visitor: V) -> Result<V::Value, Stop> {
            self.meet($shape, visitor)
        }
    )*)*};
}

impl<'de> Deserializer<'de> for Probe<'_> {
    type Error = Stop;

    shapes! {
        deserialize_bool() => Shape::Bool;
        deserialize_u8() => Shape::Byte;
        deserialize_i8() deserialize_i16() deserialize_i32() deserialize_u16() => Shape::Int;
        deserialize_i64() deserialize_u32() deserialize_u64() => Shape::Long;
        deserialize_i128() deserialize_u128() => Shape::Wide;
        deserialize_f32() => Shape::Float;
        deserialize_f64() => Shape::Double;
        deserialize_char() deserialize_str() deserialize_string() => Shape::Text;
        deserialize_bytes() deserialize_byte_buf() => Shape::Bytes;
        deserialize_unit() deserialize_unit_struct(_: &'static str) => Shape::Unit;
        deserialize_option() => Shape::Option;
        deserialize_seq() => Shape::List;
        deserialize_tuple(len: usize) deserialize_tuple_struct(_: &'static str, len: usize) => Shape::Tuple(len);
        deserialize_map() => Shape::Map;
        deserialize_struct(name: &'static str, fields: Names) => Shape::Struct(name, fields);
        deserialize_enum(name: &'static str, variants: Names) => Shape::Enum(name, variants);
        deserialize_any() deserialize_identifier() deserialize_ignored_any() => Shape::Unknown;
    }

    fn deserialize_newtype_struct<V: Visitor<'de>>(self, name: &'static str, visitor: V) -> Result<V::Value, Stop> {
        match name {
            TIMESTAMP => self.meet(Shape::Timestamp, visitor),
            _ => visitor.visit_newtype_struct(self.deeper(self.goal)?),
        }
    }
}

/// Its name and its content.
struct Variant<'a>(Probe<'a>, Probe<'a>);

impl<'de, 'a> EnumAccess<'de> for Variant<'a> {
    type Error = Stop;
    type Variant = Probe<'a>;

    fn variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<(S::Value, Probe<'a>), Stop> {
        Ok((seed.deserialize(self.0)?, self.1))
    }
}

impl<'de> VariantAccess<'de> for Probe<'_> {
    type Error = Stop;

    fn unit_variant(self) -> Result<(), Stop> {
        self.answer(Shape::Symbol, "").map(drop)
    }

    fn newtype_variant_seed<S: DeserializeSeed<'de>>(self, seed: S) -> Result<S::Value, Stop> {
        seed.deserialize(self)
    }

    shapes! {
        tuple_variant(len: usize) => Shape::Tuple(len);
        struct_variant(fields: Names) => Shape::Struct("", fields);
    }
}
