//! JSON whose numbers keep their digits. `serde_json::Value` would round a decimal to an `f64`.

use std::fmt;

use serde::de::{DeserializeSeed, Deserializer, MapAccess, SeqAccess, Visitor};
use serde::{Serialize, Serializer};

use crate::json;

/// The name of the newtype in which a number that no `i64` holds is serialized, as text.
pub(crate) const NUMBER: &str = "$potok::Number";

pub(crate) enum Exact<'a> {
    Null,
    Bool(bool),
    Number(&'a str),
    Text(String),
    List(Vec<Exact<'a>>),
    Object(Vec<(String, Exact<'a>)>),
}

impl<'a> Exact<'a> {
    /// `text` is valid JSON.
    pub(crate) fn parse(text: &'a str) -> Result<Self, crate::CodecError> {
        let mut start = None;
        // The last space ends a number that ends the text.
        let bytes = json::quoted(text).chain([(b' ', false)]).enumerate();
        let mut numbers = bytes.filter_map(|(at, (byte, quoted))| match byte {
            b'0'..=b'9' | b'-' if !quoted => {
                start.get_or_insert(at);
                None
            }
            b'.' | b'e' | b'E' | b'+' => None,
            _ => start.take().map(|start| &text[start..at]),
        });
        let tree = Tree(&mut numbers).deserialize(&mut serde_json::Deserializer::from_str(text));
        tree.map_err(|error| json::unreadable("", &error))
    }
}

impl Serialize for Exact<'_> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        match self {
            Exact::Null => out.serialize_unit(),
            Exact::Bool(value) => out.serialize_bool(*value),
            Exact::Number(digits) => match digits.parse() {
                Ok(number) => out.serialize_i64(number),
                Err(_) => out.serialize_newtype_struct(NUMBER, digits),
            },
            Exact::Text(text) => out.serialize_str(text),
            Exact::List(items) => out.collect_seq(items),
            Exact::Object(members) => out.collect_map(members.iter().map(|(name, value)| (name, value))),
        }
    }
}

/// Holds the digits of the numbers that the parser has yet to meet.
struct Tree<'n, 'a>(&'n mut dyn Iterator<Item = &'a str>);

impl<'de, 'a> DeserializeSeed<'de> for Tree<'_, 'a> {
    type Value = Exact<'a>;

    fn deserialize<D: Deserializer<'de>>(self, from: D) -> Result<Exact<'a>, D::Error> {
        from.deserialize_any(self)
    }
}

macro_rules! leaves {
    ($($method:ident($($value:tt: $type:ty)?) => $leaf:expr;)*) => {$(
        fn $method<E>(self, $($value: $type)?) -> Result<Exact<'a>, E> {
            Ok($leaf(self))
        }
    )*};
}

impl<'a> Tree<'_, 'a> {
    fn number(self) -> Exact<'a> {
        Exact::Number(self.0.next().expect("each number of valid JSON is found in its text"))
    }
}

impl<'de, 'a> Visitor<'de> for Tree<'_, 'a> {
    type Value = Exact<'a>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("JSON")
    }

    leaves! {
        visit_unit() => |_| Exact::Null;
        visit_bool(value: bool) => |_| Exact::Bool(value);
        visit_str(text: &str) => |_| Exact::Text(text.to_owned());
        visit_i64(_: i64) => Tree::number;
        visit_u64(_: u64) => Tree::number;
        visit_f64(_: f64) => Tree::number;
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut from: A) -> Result<Exact<'a>, A::Error> {
        let items = std::iter::from_fn(|| from.next_element_seed(Tree(self.0)).transpose());
        items.collect::<Result<_, _>>().map(Exact::List)
    }

    fn visit_map<A: MapAccess<'de>>(self, mut from: A) -> Result<Exact<'a>, A::Error> {
        let members = std::iter::from_fn(|| from.next_entry_seed(std::marker::PhantomData, Tree(self.0)).transpose());
        members.collect::<Result<_, _>>().map(Exact::Object)
    }
}
