//! Learns about a Rust type from what its `Deserialize` impl asks for.

mod deserializer;
mod libraries;

use std::fmt::Display;

use serde::de::{self, DeserializeOwned};

use self::deserializer::Probe;
pub(crate) use self::libraries::Library;

pub(crate) type Names = &'static [&'static str];

/// What a type asks for. Newtypes are looked through.
#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Shape {
    Bool,
    Byte,
    /// Any other integer that fits 32 bits and a sign.
    Int,
    Long,
    /// An integer of 128 bits.
    Wide,
    Float,
    Double,
    Text,
    Bytes,
    Timestamp,
    Unit,
    Option,
    List,
    Tuple(usize),
    Map,
    /// Its name, and its fields' names with their aliases. A variant has no name.
    Struct(&'static str, Names),
    Enum(&'static str, Names),
    /// A variant without data.
    Symbol,
    /// It takes anything, or will not say.
    Unknown,
}

impl Shape {
    /// A number or a boolean.
    pub(crate) fn is_number(self) -> bool {
        matches!(
            self,
            Shape::Bool | Shape::Byte | Shape::Int | Shape::Long | Shape::Wide | Shape::Float | Shape::Double
        )
    }

    pub(crate) fn is_list(self) -> bool {
        matches!(self, Shape::List | Shape::Tuple(_))
    }

    pub(crate) fn has_fields(self) -> bool {
        matches!(self, Shape::Struct(..) | Shape::Map)
    }
}

/// A step into a type.
#[derive(Clone, Copy)]
pub(crate) enum Hop<'a> {
    Field(&'a str),
    Variant(&'a str),
    Some,
    /// Of a list or a tuple.
    Item(usize),
    Key,
    Value,
    /// Gives a struct exactly these fields, with made-up values. Serde's list of a struct's fields does not say which
    /// are optional, have defaults, or are aliases, but its complaints do.
    Offer(&'a [&'a str]),
}

/// What ends a probe. An error is the only way to leave a `Deserialize` impl without making a value.
#[derive(Debug, thiserror::Error)]
#[error("a probe of the type ended")]
pub(crate) enum Stop {
    /// With the name of the Rust type.
    Found(Shape, &'static str),
    MissingField(&'static str),
    DuplicateField(&'static str),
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

    fn duplicate_field(name: &'static str) -> Self {
        Stop::DuplicateField(name)
    }

    fn unknown_field(name: &str, _: Names) -> Self {
        Stop::UnknownField(name.to_owned())
    }
}

/// A Rust type, to be probed.
#[derive(Clone, Copy)]
pub(crate) struct Probed(fn(&[Hop<'_>]) -> Stop);

impl Probed {
    pub(crate) fn of<T: DeserializeOwned>() -> Probed {
        Probed(|path| T::deserialize(Probe::along(path)).err().unwrap_or(Stop::Unclear))
    }

    /// The shape at the end of `path`, and the name of its Rust type.
    pub(crate) fn at(self, path: &[Hop<'_>]) -> (Shape, &'static str) {
        if let Stop::Found(shape, rust) = self.0(path) { (shape, rust) } else { (Shape::Unknown, "") }
    }

    /// The same, looking through options. The path is made longer by them.
    pub(crate) fn inside_options(self, path: &mut Vec<Hop<'_>>) -> (Shape, &'static str) {
        // A type may wrap itself.
        for _ in 0..8 {
            match self.at(path) {
                (Shape::Option, _) => path.push(Hop::Some),
                found => return found,
            }
        }
        (Shape::Unknown, "")
    }

    /// The shape of a field, or of a field's field, looking through options.
    pub(crate) fn field(self, names: &[String]) -> Shape {
        let mut path = Vec::new();
        for name in names {
            self.inside_options(&mut path);
            path.push(Hop::Field(name));
        }
        self.inside_options(&mut path).0
    }

    /// What the struct at `path` says to exactly these fields. Only a complaint about a field proves anything.
    pub(crate) fn offer(self, path: &[Hop<'_>], names: &[&str]) -> Stop {
        let mut path = path.to_vec();
        self.inside_options(&mut path);
        path.push(Hop::Offer(names));
        self.0(&path)
    }
}
