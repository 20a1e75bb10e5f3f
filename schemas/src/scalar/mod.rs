//! Finds one scalar inside any `Serialize` value, without building a copy of it.

mod walk;

use std::fmt::Display;
use std::io::Write;

use serde::ser;

pub(crate) use self::walk::find;
use crate::error::Fault;

#[derive(Clone, Copy)]
pub(crate) enum Scalar<'a> {
    Bool(bool),
    /// Apart from the other integers, to tell a `Vec<u8>` from a list of numbers.
    Byte(u8),
    Signed(i64),
    Unsigned(u64),
    WideSigned(i128),
    WideUnsigned(u128),
    Float(f32),
    Double(f64),
    Text(&'a str),
    Bytes(&'a [u8]),
}

impl Scalar<'_> {
    /// Appends text and bytes as they are, and the rest as it is printed.
    #[inline]
    pub(crate) fn append(self, out: &mut Vec<u8>) {
        #[inline]
        fn integer(value: impl itoa::Integer, out: &mut Vec<u8>) {
            out.extend_from_slice(itoa::Buffer::new().format(value).as_bytes());
        }
        fn print(value: impl Display, out: &mut Vec<u8>) {
            write!(out, "{value}").expect("a vector takes every write");
        }
        match self {
            Scalar::Text(text) => out.extend_from_slice(text.as_bytes()),
            Scalar::Bytes(bytes) => out.extend_from_slice(bytes),
            Scalar::Bool(value) => out.extend_from_slice(if value { b"true" } else { b"false" }),
            Scalar::Byte(value) => integer(value, out),
            Scalar::Signed(value) => integer(value, out),
            Scalar::Unsigned(value) => integer(value, out),
            Scalar::WideSigned(value) => integer(value, out),
            Scalar::WideUnsigned(value) => integer(value, out),
            Scalar::Float(value) => print(value, out),
            Scalar::Double(value) => print(value, out),
        }
    }
}

/// Why no scalar was taken. Reads as the end of a sentence about the field.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Miss {
    /// The whole value is `None`.
    #[error("is null")]
    Tombstone,
    #[error("is missing")]
    Missing,
    #[error("is null")]
    Null,
    #[error("is a struct, map or list, not a single value")]
    Composite,
    #[error("{0}")]
    Refused(Fault),
}

impl Miss {
    #[cold]
    pub(crate) fn refused(cause: impl Display) -> Miss {
        Miss::Refused(Fault::new(cause))
    }
}

impl ser::Error for Miss {
    fn custom<T: Display>(cause: T) -> Self {
        Miss::refused(format_args!("cannot be serialized: {cause}"))
    }
}

/// Whether a list of `u8`, which is how serde shows a `Vec<u8>`, counts as bytes.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lists {
    Refused,
    /// An empty list could be a list of anything.
    BytesUnlessEmpty,
    Bytes,
}

/// The methods of a `Serializer` that only pass a value on. It has a method `variant`, which steps into an enum.
macro_rules! passed_on {
    () => {
        #[inline]
        fn serialize_char(self, value: char) -> Result<(), Self::Error> {
            self.serialize_str(value.encode_utf8(&mut [0; 4]))
        }

        #[inline]
        fn serialize_unit_struct(self, _: &'static str) -> Result<(), Self::Error> {
            self.serialize_unit()
        }

        #[inline]
        fn serialize_newtype_variant<T: Serialize + ?Sized>(
            self,
            _: &'static str,
            _: u32,
            variant: &'static str,
            value: &T,
        ) -> Result<(), Self::Error> {
            value.serialize(self.variant(variant)?)
        }

        #[inline]
        fn serialize_tuple(self, len: usize) -> Result<Self::SerializeTuple, Self::Error> {
            self.serialize_seq(Some(len))
        }

        #[inline]
        fn serialize_struct_variant(
            self,
            _: &'static str,
            _: u32,
            variant: &'static str,
            len: usize,
        ) -> Result<Self::SerializeStructVariant, Self::Error> {
            self.variant(variant)?.serialize_struct(variant, len)
        }
    };
}

pub(crate) use passed_on;
