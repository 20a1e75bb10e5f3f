//! A serde serializer that follows a schema.

use std::cell::Cell;
use std::fmt::Display;

use serde::ser::{Impossible, Serialize, Serializer};

use super::MAX_DEPTH;
use super::compound::{Entries, List, Record};
use super::types::{Type, TypeId, Types};
use super::wire::{put_bytes, put_long};
use crate::error::{Fault, excerpt};

/// In a recursive schema, trying each branch of each union could take exponential time.
const MAX_RETRIES: u32 = 100_000;

#[inline]
pub(super) fn root<T: Serialize>(types: &Types, value: &T, out: &mut Vec<u8>) -> Result<(), Fault> {
    Writer { types, out, depth: 0, is_default: false, retries: &Cell::new(0) }.value(types.root, value)
}

pub(super) fn default(types: &Types, id: TypeId, default: &serde_json::Value) -> Result<Vec<u8>, Fault> {
    let mut out = Vec::new();
    Writer { types, out: &mut out, depth: 0, is_default: true, retries: &Cell::new(0) }.value(id, default)?;
    Ok(out)
}

pub(super) struct Writer<'a> {
    pub(super) types: &'a Types,
    pub(super) out: &'a mut Vec<u8>,
    depth: u32,
    /// The value is a schema's default: bytes are spelt as Latin-1 text, and a union takes its first branch that fits.
    is_default: bool,
    retries: &'a Cell<u32>,
}

impl<'a> Writer<'a> {
    #[inline]
    pub(super) fn value<T: Serialize + ?Sized>(&mut self, id: TypeId, value: &T) -> Result<(), Fault> {
        match &self.types[id] {
            ty @ Type::Union(branches) => self.union(ty, branches, value),
            ty => value.serialize(Slot { writer: self.inner(), ty, attempt: 0 }),
        }
    }

    pub(super) fn default(&mut self, id: TypeId, default: &serde_json::Value) -> Result<(), Fault> {
        Writer { is_default: true, ..self.inner() }.value(id, default)
    }

    /// A map has no name to choose a record by, so each branch that has fields is tried in turn.
    fn union<T: Serialize + ?Sized>(&mut self, ty: &Type, branches: &[TypeId], value: &T) -> Result<(), Fault> {
        let start = self.out.len();
        let Err(fault) = value.serialize(Slot { writer: self.inner(), ty, attempt: 0 }) else { return Ok(()) };
        for attempt in 1..branches.iter().filter(|&&branch| has_fields(&self.types[branch])).count() {
            if self.retries.get() == MAX_RETRIES {
                break;
            }
            self.retries.set(self.retries.get() + 1);
            self.out.truncate(start);
            if value.serialize(Slot { writer: self.inner(), ty, attempt }).is_ok() {
                return Ok(());
            }
        }
        Err(fault)
    }

    #[inline]
    fn inner(&mut self) -> Writer<'_> {
        Writer { out: &mut *self.out, ..*self }
    }

    #[inline]
    fn nested(self) -> Result<Self, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::new(format_args!("the value is nested more than {MAX_DEPTH} deep")));
        }
        Ok(Writer { depth: self.depth + 1, ..self })
    }
}

fn has_fields(ty: &Type) -> bool {
    matches!(ty, Type::Record { .. } | Type::Map(_))
}

/// The place for one value.
struct Slot<'a> {
    writer: Writer<'a>,
    ty: &'a Type,
    /// How many of a union's branches with fields have failed already.
    attempt: usize,
}

impl<'a> Slot<'a> {
    /// The type to write. In a union it is the branch of lowest `rank`, whose index this writes.
    #[inline]
    fn choose(&mut self, rank: impl FnMut(&Type) -> Option<u8>) -> &'a Type {
        if let Type::Union(branches) = self.ty {
            self.choose_branch(branches, rank);
        }
        self.ty
    }

    fn choose_branch(&mut self, branches: &[TypeId], mut rank: impl FnMut(&Type) -> Option<u8>) {
        let Writer { types, is_default, .. } = self.writer;
        let ranked = branches.iter().enumerate().filter_map(|(index, &id)| Some((rank(&types[id])?, index)));
        if let Some((_, index)) = ranked.min_by_key(|&(rank, _)| if is_default { 0 } else { rank }) {
            put_long(index as i64, self.writer.out);
            self.ty = &types[branches[index]];
        }
    }

    /// Chooses the branch that a Rust enum's variant is named after.
    fn variant(mut self, variant: &str) -> Result<Self, Fault> {
        let named = |ty: &Type| ty.label().eq_ignore_ascii_case(variant);
        if matches!(self.ty, Type::Union(_)) && named(self.choose(|ty| named(ty).then_some(0))) {
            return Ok(self);
        }
        Err(self.refuse(format_args!("the variant `{variant}`")))
    }

    #[inline]
    fn choose_with_fields(&mut self, name: &str) -> &'a Type {
        let (attempt, mut seen) = (self.attempt, 0);
        self.choose(|ty| {
            seen += usize::from(has_fields(ty));
            if has_fields(ty) && ty.label() == name {
                Some(0)
            } else {
                (has_fields(ty) && seen == attempt + 1).then_some(1)
            }
        })
    }

    #[cold]
    fn refuse(&self, value: impl Display) -> Fault {
        let Type::Union(branches) = self.ty else {
            return Fault::new(format_args!("{value} cannot be written as {}", self.ty));
        };
        let branches: Vec<_> = branches.iter().map(|&id| self.writer.types[id].to_string()).collect();
        Fault::new(format_args!("{value} cannot be written as {}", branches.join(" or ")))
    }

    fn other_integer(mut self, value: i64) -> Result<(), Fault> {
        let is_int = i32::try_from(value).is_ok();
        match self.choose(|ty| match ty {
            Type::Int if is_int => Some(0),
            Type::Long => Some(0),
            Type::Double => Some(1),
            Type::Float => Some(2),
            _ => None,
        }) {
            Type::Int if is_int => put_long(value, self.writer.out),
            Type::Long => put_long(value, self.writer.out),
            Type::Float | Type::Double => return self.serialize_f64(value as f64),
            _ => return Err(self.refuse(value)),
        }
        Ok(())
    }

    fn float(mut self, value: f64, is_single: bool) -> Result<(), Fault> {
        match self.choose(|ty| match ty {
            Type::Float => Some(u8::from(!is_single)),
            Type::Double => Some(u8::from(is_single)),
            _ => None,
        }) {
            Type::Double => self.writer.out.extend_from_slice(&value.to_le_bytes()),
            Type::Float if (value as f32).is_finite() == value.is_finite() => {
                self.writer.out.extend_from_slice(&(value as f32).to_le_bytes());
            }
            _ => return Err(self.refuse(format_args!("{value:?}"))),
        }
        Ok(())
    }

    fn other_text(mut self, text: &str, is_symbol: bool) -> Result<(), Fault> {
        match self.choose(|ty| match ty {
            Type::String => Some(1),
            Type::Enum { symbols, .. } if symbols.iter().any(|symbol| symbol == text) => {
                Some(if is_symbol { 0 } else { 2 })
            }
            Type::Null if is_symbol && text.eq_ignore_ascii_case("null") => Some(2),
            Type::Bytes | Type::Fixed { .. } => Some(3),
            _ => None,
        }) {
            Type::String => put_bytes(text.as_bytes(), self.writer.out),
            Type::Enum { symbols, .. } => {
                let index = symbols.iter().position(|symbol| symbol == text);
                put_long(index.ok_or_else(|| self.refuse(excerpt(text)))? as i64, self.writer.out);
            }
            Type::Null if is_symbol && text.eq_ignore_ascii_case("null") => {}
            Type::Bytes | Type::Fixed { .. } if self.writer.is_default => {
                let bytes: Result<Vec<u8>, _> = text.chars().map(u8::try_from).collect();
                let bytes = bytes.map_err(|_| self.refuse(excerpt(text)))?;
                return self.serialize_bytes(&bytes);
            }
            Type::Bytes | Type::Fixed { .. } => return self.serialize_bytes(text.as_bytes()),
            _ => return Err(self.refuse(excerpt(text))),
        }
        Ok(())
    }
}

/// Writes bytes that came as a list, to a type already chosen.
pub(super) fn bytes(writer: Writer<'_>, ty: &Type, bytes: &[u8]) -> Result<(), Fault> {
    Slot { writer, ty, attempt: 0 }.serialize_bytes(bytes)
}

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Fault> {
            match value.try_into().ok() {
                Some(value) => self.serialize_i64(value),
                None => Err(self.refuse(value)),
            }
        }
    )*};
}

impl<'a> Serializer for Slot<'a> {
    type Ok = ();
    type Error = Fault;
    type SerializeSeq = List<'a>;
    type SerializeTuple = List<'a>;
    type SerializeTupleStruct = List<'a>;
    type SerializeTupleVariant = Impossible<(), Fault>;
    type SerializeMap = Entries<'a>;
    type SerializeStruct = Record<'a>;
    type SerializeStructVariant = Record<'a>;

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result<(), Fault> {
        let Type::Long = self.ty else { return self.other_integer(value) };
        put_long(value, self.writer.out);
        Ok(())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<(), Fault> {
        let Type::String = self.ty else { return self.other_text(text, false) };
        put_bytes(text.as_bytes(), self.writer.out);
        Ok(())
    }

    #[inline]
    fn serialize_bool(mut self, value: bool) -> Result<(), Fault> {
        let Type::Boolean = self.choose(|ty| matches!(ty, Type::Boolean).then_some(0)) else {
            return Err(self.refuse(value));
        };
        self.writer.out.push(value.into());
        Ok(())
    }

    fn serialize_f32(self, value: f32) -> Result<(), Fault> {
        self.float(value.into(), true)
    }

    fn serialize_f64(self, value: f64) -> Result<(), Fault> {
        self.float(value, false)
    }

    fn serialize_char(self, value: char) -> Result<(), Fault> {
        self.serialize_str(value.encode_utf8(&mut [0; 4]))
    }

    fn serialize_bytes(mut self, bytes: &[u8]) -> Result<(), Fault> {
        let fits = |ty: &Type| match ty {
            Type::Fixed { size, .. } => *size == bytes.len(),
            ty => matches!(ty, Type::Bytes),
        };
        match self.choose(|ty| fits(ty).then_some(0)) {
            Type::Bytes => put_bytes(bytes, self.writer.out),
            ty if fits(ty) => self.writer.out.extend_from_slice(bytes),
            _ => return Err(self.refuse(format_args!("{} bytes", bytes.len()))),
        }
        Ok(())
    }

    #[inline]
    fn serialize_unit(mut self) -> Result<(), Fault> {
        match self.choose(|ty| matches!(ty, Type::Null).then_some(0)) {
            Type::Null => Ok(()),
            _ => Err(self.refuse("null")),
        }
    }

    #[inline]
    fn serialize_none(self) -> Result<(), Fault> {
        self.serialize_unit()
    }

    #[inline]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<(), Fault> {
        value.serialize(self)
    }

    fn serialize_unit_struct(self, _: &'static str) -> Result<(), Fault> {
        self.serialize_unit()
    }

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Fault> {
        self.other_text(variant, true)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: &'static str, value: &T) -> Result<(), Fault> {
        value.serialize(self)
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        value: &T,
    ) -> Result<(), Fault> {
        value.serialize(self.variant(variant)?)
    }

    fn serialize_seq(mut self, len: Option<usize>) -> Result<List<'a>, Fault> {
        match self.choose(|ty| match ty {
            Type::Array(_) => Some(0),
            Type::Bytes | Type::Fixed { .. } => Some(1),
            _ => None,
        }) {
            &Type::Array(item) => Ok(List::array(self.writer.nested()?, item, len)),
            ty @ (Type::Bytes | Type::Fixed { .. }) => Ok(List::Bytes(self.writer, ty, Vec::new())),
            _ => Err(self.refuse("a list")),
        }
    }

    fn serialize_tuple(self, len: usize) -> Result<List<'a>, Fault> {
        self.serialize_seq(Some(len))
    }

    fn serialize_tuple_struct(self, _: &'static str, len: usize) -> Result<List<'a>, Fault> {
        self.serialize_seq(Some(len))
    }

    fn serialize_tuple_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        _: usize,
    ) -> Result<Impossible<(), Fault>, Fault> {
        Err(self.refuse(format_args!("the tuple variant `{variant}`")))
    }

    fn serialize_map(mut self, len: Option<usize>) -> Result<Entries<'a>, Fault> {
        match self.choose_with_fields("") {
            &Type::Map(item) => Ok(Entries::map(self.writer.nested()?, item, len)),
            Type::Record { fields, .. } => Ok(Entries::Record(Record::new(self.writer.nested()?, fields), 0)),
            _ => Err(self.refuse("a map")),
        }
    }

    #[inline]
    fn serialize_struct(mut self, name: &'static str, _: usize) -> Result<Record<'a>, Fault> {
        match self.choose_with_fields(name) {
            Type::Record { fields, .. } => Ok(Record::new(self.writer.nested()?, fields)),
            _ => Err(self.refuse(format_args!("the struct `{name}`"))),
        }
    }

    fn serialize_struct_variant(
        self,
        _: &'static str,
        _: u32,
        variant: &'static str,
        len: usize,
    ) -> Result<Record<'a>, Fault> {
        self.variant(variant)?.serialize_struct(variant, len)
    }
}
