//! Serde's data model, as Avro's types.

use serde::ser::{Impossible, Serialize, Serializer};

use super::compound::{Entries, List};
use super::record::Record;
use super::slot::Slot;
use crate::TIMESTAMP;
use crate::avro::logical::{Logical, Time};
use crate::avro::types::{Node, Type};
use crate::avro::wire::{put_bytes, put_long};
use crate::error::Fault;
use crate::scalar::passed_on;
use crate::value::{NUMBER, digits_path};

macro_rules! integers {
    ($($method:ident($type:ty))*) => {$(
        #[inline]
        fn $method(self, value: $type) -> Result<(), Fault> {
            match value.try_into().ok() {
                Some(value) => self.serialize_i64(value),
                None => self.number(itoa::Buffer::new().format(value)),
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

    passed_on!();

    integers! {
        serialize_i8(i8) serialize_i16(i16) serialize_i32(i32) serialize_i128(i128)
        serialize_u8(u8) serialize_u16(u16) serialize_u32(u32) serialize_u64(u64) serialize_u128(u128)
    }

    #[inline]
    fn serialize_i64(self, value: i64) -> Result<(), Fault> {
        let Type::Long = self.node.ty else { return self.other_integer(value) };
        put_long(value, self.writer.out);
        Ok(())
    }

    #[inline]
    fn serialize_str(self, text: &str) -> Result<(), Fault> {
        let Node { ty: Type::String, logical: None } = self.node else { return self.other_text(text, false) };
        put_bytes(text.as_bytes(), self.writer.out);
        Ok(())
    }

    #[inline]
    fn serialize_bool(mut self, value: bool) -> Result<(), Fault> {
        let Type::Boolean = self.choose(|node| matches!(node.ty, Type::Boolean).then_some(0)).ty else {
            return Err(self.refuse(value));
        };
        self.writer.out.push(value.into());
        Ok(())
    }

    fn serialize_f32(self, value: f32) -> Result<(), Fault> {
        self.float(value, value.into(), true)
    }

    fn serialize_f64(self, value: f64) -> Result<(), Fault> {
        self.float(value, value, false)
    }

    fn serialize_bytes(mut self, bytes: &[u8]) -> Result<(), Fault> {
        let fits = |ty: &Type| match ty {
            Type::Fixed { size, .. } => *size == bytes.len(),
            ty => matches!(ty, Type::Bytes),
        };
        match &self.choose(|node| fits(&node.ty).then_some(0)).ty {
            Type::Bytes => put_bytes(bytes, self.writer.out),
            ty if fits(ty) => self.writer.out.extend_from_slice(bytes),
            _ => return Err(self.refuse(format_args!("{} bytes", bytes.len()))),
        }
        Ok(())
    }

    #[inline]
    fn serialize_unit(mut self) -> Result<(), Fault> {
        match self.choose(|node| matches!(node.ty, Type::Null).then_some(0)).ty {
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

    fn serialize_unit_variant(self, _: &'static str, _: u32, variant: &'static str) -> Result<(), Fault> {
        self.other_text(variant, true)
    }

    #[inline]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, name: &'static str, value: &T) -> Result<(), Fault> {
        match name {
            TIMESTAMP if self.node.logical != Some(Logical::Time(Time::MILLIS)) => self.marked(value, &[]),
            NUMBER => self.marked(value, digits_path()),
            _ => value.serialize(self),
        }
    }

    fn serialize_seq(mut self, len: Option<usize>) -> Result<List<'a>, Fault> {
        let node = self.choose(|node| match node.ty {
            Type::Array(_) => Some(0),
            Type::Bytes | Type::Fixed { .. } => Some(1),
            _ => None,
        });
        match node.ty {
            Type::Array(item) => Ok(List::array(self.writer.nested()?, item, len)),
            Type::Bytes | Type::Fixed { .. } => Ok(List::Bytes(self, Vec::new())),
            _ => Err(self.refuse("a list")),
        }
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
}
