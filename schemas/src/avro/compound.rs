//! Writes records, arrays and maps.

use std::ops::Range;

use serde::ser::{self, Serialize};

use super::types::{Field, Type, TypeId};
use super::wire::{put_bytes, put_long};
use super::write::{self, Writer};
use crate::error::{Fault, excerpt};
use crate::scalar::{self, Lists, Miss, Scalar};

pub(super) struct Record<'a> {
    writer: Writer<'a>,
    fields: &'a [Field],
    /// How many fields came in the schema's order, and so are in place.
    placed: usize,
    /// The fields that came after those, by index, and where each was written for now.
    strays: Vec<(usize, Range<usize>)>,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn new(writer: Writer<'a>, fields: &'a [Field]) -> Self {
        Record { writer, fields, placed: 0, strays: Vec::new() }
    }

    #[inline]
    fn index_of(&self, name: &str) -> Result<usize, Fault> {
        match self.fields.get(self.placed) {
            Some(next) if next.name == name => Ok(self.placed),
            _ => self.search(name),
        }
    }

    fn search(&self, name: &str) -> Result<usize, Fault> {
        let index = self.fields.iter().position(|field| field.name == name);
        index.ok_or_else(|| Fault::new(format_args!("the Avro schema has no field {}", excerpt(name))))
    }

    #[inline]
    fn put<T: Serialize + ?Sized>(&mut self, index: usize, value: &T) -> Result<(), Fault> {
        let (field, start) = (&self.fields[index], self.writer.out.len());
        self.writer.value(field.ty, value).map_err(|fault| fault.in_field(&field.name))?;
        if index == self.placed && self.strays.is_empty() {
            self.placed += 1;
        } else {
            self.strays.push((index, start..self.writer.out.len()));
        }
        Ok(())
    }

    #[inline]
    fn finish(self) -> Result<(), Fault> {
        if self.placed == self.fields.len() && self.strays.is_empty() { Ok(()) } else { self.arrange() }
    }

    /// Writes the remaining fields in order after the strays, then closes the gap.
    fn arrange(mut self) -> Result<(), Fault> {
        let end = self.writer.out.len();
        let start = self.strays.first().map_or(end, |(_, bytes)| bytes.start);
        for (index, field) in self.fields.iter().enumerate().skip(self.placed) {
            match (self.strays.iter().find(|(stray, _)| *stray == index), &field.default) {
                (Some((_, bytes)), _) => self.writer.out.extend_from_within(bytes.clone()),
                (None, Some(default)) => self.writer.default(field.ty, default)?,
                (None, None) if self.writer.types.is_nullable(field.ty) => self.writer.value(field.ty, &())?,
                (None, None) => return Err(Fault::new("it is missing, and has no default").in_field(&field.name)),
            }
        }
        self.writer.out.drain(start..end);
        Ok(())
    }
}

macro_rules! records {
    ($($trait:ident)*) => {$(
        impl ser::$trait for Record<'_> {
            type Ok = ();
            type Error = Fault;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: &'static str, value: &T) -> Result<(), Fault> {
                self.put(self.index_of(name)?, value)
            }

            #[inline]
            fn end(self) -> Result<(), Fault> {
                self.finish()
            }
        }
    )*};
}

records!(SerializeStruct SerializeStructVariant);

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
    Bytes(Writer<'a>, &'a Type, Vec<u8>),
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
            List::Bytes(_, _, bytes) => scalar::find(item, &[], Lists::Refused, |item| {
                bytes.push(match item {
                    Scalar::Byte(byte) => byte,
                    Scalar::Unsigned(byte @ 0..=255) => byte as u8,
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
                    List::Bytes(writer, ty, bytes) => write::bytes(writer, ty, &bytes),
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
