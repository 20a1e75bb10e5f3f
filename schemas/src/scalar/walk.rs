//! The walk to a field. Once inlined, that over a struct is a comparison of the path with each field's name.

use serde::ser::{self, Impossible, Serialize, Serializer};

use super::{Lists, Miss, Scalar, passed_on};
use crate::value::{NUMBER, digits_path};

/// Gives `take` the scalar at `path`.
#[inline]
pub(crate) fn find<T, F>(value: &T, path: &[String], lists: Lists, mut take: F) -> Result<(), Miss>
where
    T: Serialize + ?Sized,
    F: FnMut(Scalar<'_>) -> Result<(), Miss>,
{
    value.serialize(Walk { path, lists, top: true, take: &mut take })
}

struct Walk<'a, F> {
    path: &'a [String],
    lists: Lists,
    top: bool,
    take: &'a mut F,
}

impl<'a, F: FnMut(Scalar<'_>) -> Result<(), Miss>> Walk<'a, F> {
    #[inline]
    fn scalar(self, scalar: Scalar<'_>) -> Result<(), Miss> {
        if self.path.is_empty() { (self.take)(scalar) } else { Err(Miss::Missing) }
    }

    #[inline]
    fn fields(self) -> Result<Fields<'a, F>, Miss> {
        let (name, path) = self.path.split_first().ok_or(Miss::Composite)?;
        Ok(Fields { name, rest: Walk { path, top: false, ..self }, at_name: false, found: false })
    }

    #[inline]
    fn not_scalar(&self) -> Miss {
        if self.path.is_empty() { Miss::Composite } else { Miss::Missing }
    }

    /// A path may name an enum's variant, as JSON would, or leave it out to reach a field that all variants have.
    #[inline]
    fn variant(self, variant: &str) -> Result<Self, Miss> {
        let (first, rest) = self.path.split_first().ok_or(Miss::Composite)?;
        Ok(Walk { path: if first == variant { rest } else { self.path }, top: false, ..self })
    }
}

macro_rules! scalars {
    ($($method:ident($type:ty) => $variant:ident,)*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Miss> {
            self.scalar(Scalar::$variant(value.into()))
        }
    )*};
}

impl<'a, F: FnMut(Scalar<'_>) -> Result<(), Miss>> Serializer for Walk<'a, F> {
    type Ok = ();
    type Error = Miss;
    type SerializeSeq = ByteList<'a, F>;
    type SerializeTuple = ByteList<'a, F>;
    type SerializeTupleStruct = Impossible<(), Miss>;
    type SerializeTupleVariant = Impossible<(), Miss>;
    type SerializeMap = Fields<'a, F>;
    type SerializeStruct = Fields<'a, F>;
    type SerializeStructVariant = Fields<'a, F>;

    passed_on!();

    scalars! {
        serialize_bool(bool) => Bool, serialize_str(&str) => Text, serialize_bytes(&[u8]) => Bytes,
        serialize_i8(i8) => Signed, serialize_i16(i16) => Signed, serialize_i32(i32) => Signed,
        serialize_i64(i64) => Signed, serialize_i128(i128) => WideSigned,
        serialize_u8(u8) => Byte, serialize_u16(u16) => Unsigned, serialize_u32(u32) => Unsigned,
        serialize_u64(u64) => Unsigned, serialize_u128(u128) => WideUnsigned,
        serialize_f32(f32) => Float, serialize_f64(f64) => Double,
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Miss> {
        Err(if self.top { Miss::Tombstone } else { Miss::Null })
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Miss> {
        value.serialize(Walk { top: false, ..self })
    }

    #[inline]
    fn serialize_unit(self) -> Result<(), Miss> {
        Err(Miss::Null)
    }

    #[inline]
    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Miss> {
        self.scalar(Scalar::Text(variant))
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<(), Miss> {
        let path = if name == NUMBER && self.path.is_empty() { digits_path() } else { self.path };
        Walk { path, ..self }.serialize_some(value)
    }

    #[inline]
    fn serialize_seq(self, _: Option<usize>) -> Result<ByteList<'a, F>, Miss> {
        if self.lists == Lists::Refused || !self.path.is_empty() {
            return Err(self.not_scalar());
        }
        Ok(ByteList { walk: self, bytes: Vec::new() })
    }

    #[inline]
    fn serialize_tuple_struct(self, _: &'static str, _: usize) -> Result<Impossible<(), Miss>, Miss> {
        Err(self.not_scalar())
    }

    #[inline]
    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        _: &'static str,
        _: usize,
    ) -> Result<Impossible<(), Miss>, Miss> {
        Err(self.not_scalar())
    }

    #[inline]
    fn serialize_map(self, _: Option<usize>) -> Result<Fields<'a, F>, Miss> {
        self.fields()
    }

    #[inline]
    fn serialize_struct(self, _: &'static str, _: usize) -> Result<Fields<'a, F>, Miss> {
        self.fields()
    }
}

struct Fields<'a, F> {
    name: &'a str,
    rest: Walk<'a, F>,
    at_name: bool,
    found: bool,
}

impl<F: FnMut(Scalar<'_>) -> Result<(), Miss>> ser::SerializeMap for Fields<'_, F> {
    type Ok = ();
    type Error = Miss;

    #[inline]
    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Miss> {
        self.at_name = is_named(key, self.name);
        Ok(())
    }

    #[inline]
    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Miss> {
        if !self.at_name || self.found {
            return Ok(());
        }
        self.found = true;
        value.serialize(Walk { take: &mut *self.rest.take, ..self.rest })
    }

    #[inline]
    fn end(self) -> Result<(), Miss> {
        if self.found { Ok(()) } else { Err(Miss::Missing) }
    }
}

#[inline]
fn is_named<T: Serialize + ?Sized>(key: &T, name: &str) -> bool {
    find(key, &[], Lists::Refused, compare_with(name)).is_ok()
}

// The closures here are made outside the generic functions. A closure's type includes its function's type
// parameters, so a recursive value such as `serde_json::Value` would need endlessly many walks.
#[inline]
fn compare_with(name: &str) -> impl FnMut(Scalar<'_>) -> Result<(), Miss> {
    move |key| match key {
        Scalar::Text(key) if key == name => Ok(()),
        _ => Err(Miss::Missing),
    }
}

#[inline]
fn push_to(bytes: &mut Vec<u8>) -> impl FnMut(Scalar<'_>) -> Result<(), Miss> {
    move |item| {
        let Scalar::Byte(byte) = item else { return Err(Miss::Composite) };
        bytes.push(byte);
        Ok(())
    }
}

macro_rules! named_fields {
    ($($trait:ident)*) => {$(
        impl<F: FnMut(Scalar<'_>) -> Result<(), Miss>> ser::$trait for Fields<'_, F> {
            type Ok = ();
            type Error = Miss;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Miss> {
                self.at_name = name == self.name;
                ser::SerializeMap::serialize_value(self, value)
            }

            #[inline]
            fn end(self) -> Result<(), Miss> {
                ser::SerializeMap::end(self)
            }
        }
    )*};
}

named_fields!(SerializeStruct SerializeStructVariant);

struct ByteList<'a, F> {
    walk: Walk<'a, F>,
    bytes: Vec<u8>,
}

macro_rules! byte_lists {
    ($($trait:ident)*) => {$(
        impl<F: FnMut(Scalar<'_>) -> Result<(), Miss>> ser::$trait for ByteList<'_, F> {
            type Ok = ();
            type Error = Miss;

            #[inline]
            fn serialize_element<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Miss> {
                find(item, &[], Lists::Refused, push_to(&mut self.bytes)).map_err(|_| Miss::Composite)
            }

            #[inline]
            fn end(self) -> Result<(), Miss> {
                if self.bytes.is_empty() && self.walk.lists == Lists::BytesUnlessEmpty {
                    return Err(Miss::Composite);
                }
                self.walk.scalar(Scalar::Bytes(&self.bytes))
            }
        }
    )*};
}

byte_lists!(SerializeSeq SerializeTuple);
