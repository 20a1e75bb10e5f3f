//! Writes arrays and maps.

use serde::ser::{self, Serialize, Serializer};

use super::Writer;
use super::record::Record;
use super::slot::Slot;
use crate::avro::types::TypeId;
use crate::avro::wire::{put_bytes, put_long};
use crate::error::Fault;
use crate::scalar::{self, Lists, Miss, Scalar};

/// An array's or a map's items: one block of the announced length, then a block for each item beyond it.
pub(super) struct Blocks<'a> {
    writer: Writer<'a>,
    item: TypeId,
    announced: usize,
}

impl<'a> Blocks<'a> {
    fn new(writer: Writer<'a>, item: TypeId, len: Option<usize>) -> Self {
        let announced = len.unwrap_or(0);
        if announced > 0 {
            put_long(announced as i64, writer.out);
        }
        Blocks { writer, item, announced }
    }

    #[inline]
    fn begin_item(&mut self) {
        match self.announced {
            0 => put_long(1, self.writer.out),
            _ => self.announced -= 1,
        }
    }

    fn finish(self) -> Result<(), Fault> {
        if self.announced > 0 {
            return Err(Fault::new("a list or map has fewer items than it announced"));
        }
        put_long(0, self.writer.out);
        Ok(())
    }
}

pub(super) enum List<'a> {
    Array(Blocks<'a>),
    /// A list of numbers for `bytes` or `fixed`.
    Bytes(Slot<'a>, Vec<u8>),
}

impl<'a> List<'a> {
    pub(super) fn array(writer: Writer<'a>, item: TypeId, len: Option<usize>) -> Self {
        List::Array(Blocks::new(writer, item, len))
    }

    #[inline]
    fn push<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Fault> {
        match self {
            List::Array(blocks) => {
                blocks.begin_item();
                blocks.writer.value(blocks.item, item)
            }
            List::Bytes(_, bytes) => scalar::find(item, &[], Lists::Refused, |item| {
                bytes.push(match item {
                    Scalar::Byte(byte) => byte,
                    Scalar::Unsigned(byte @ 0..=255) => byte as u8,
                    Scalar::Signed(byte @ 0..=255) => byte as u8,
                    _ => return Err(Miss::Composite),
                });
                Ok(())
            })
            .map_err(|_| Fault::new("bytes are numbers from 0 to 255")),
        }
    }
}

macro_rules! lists {
    ($($trait:ident::$method:ident)*) => {$(
        impl ser::$trait for List<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline]
            fn $method<T: Serialize + ?Sized>(&mut self, item: &T) -> Result<(), Fault> {
                self.push(item)
            }

            fn end(self) -> Result<(), Fault> {
                match self {
                    List::Array(blocks) => blocks.finish(),
                    List::Bytes(slot, bytes) => slot.serialize_bytes(&bytes),
                }
            }
        }
    )*};
}

lists!(SerializeSeq::serialize_element SerializeTuple::serialize_element SerializeTupleStruct::serialize_field);

pub(super) enum Entries<'a> {
    Map(Blocks<'a>),
    /// With the index of the field whose value comes next.
    Record(Record<'a>, usize),
}

impl<'a> Entries<'a> {
    pub(super) fn map(writer: Writer<'a>, item: TypeId, len: Option<usize>) -> Self {
        Entries::Map(Blocks::new(writer, item, len))
    }
}

impl ser::SerializeMap for Entries<'_> {
    type Ok = ();
    type Error = Fault;

    fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), Fault> {
        scalar::find(key, &[], Lists::Refused, |key| {
            let Scalar::Text(key) = key else { return Err(Miss::Composite) };
            match self {
                Entries::Map(blocks) => {
                    blocks.begin_item();
                    put_bytes(key.as_bytes(), blocks.writer.out);
                }
                Entries::Record(record, next) => *next = record.index_of(key).map_err(Miss::Refused)?,
            }
            Ok(())
        })
        .map_err(|miss| match miss {
            Miss::Refused(fault) => fault,
            _ => Fault::new("the keys of an Avro map are strings"),
        })
    }

    fn serialize_value<T: Serialize + ?Sized>(&mut self, value: &T) -> Result<(), Fault> {
        match self {
            Entries::Map(blocks) => blocks.writer.value(blocks.item, value),
            Entries::Record(record, next) => record.put(*next, value),
        }
    }

    fn end(self) -> Result<(), Fault> {
        match self {
            Entries::Map(blocks) => blocks.finish(),
            Entries::Record(record, _) => record.finish(),
        }
    }
}
