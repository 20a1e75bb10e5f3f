//! Writes a record, whose fields may come in any order or not at all.

use std::ops::Range;

use serde::ser::{self, Serialize};

use super::Writer;
use crate::avro::types::{Field, Fields};
use crate::error::{Fault, excerpt};

pub(super) struct Record<'a> {
    writer: Writer<'a>,
    fields: &'a Fields,
    /// How many fields came in the schema's order, and so are in place.
    placed: usize,
    /// The fields that came after those, by index, and where each was written for now.
    strays: Vec<(usize, Range<usize>)>,
}

impl<'a> Record<'a> {
    #[inline]
    pub(super) fn new(writer: Writer<'a>, fields: &'a Fields) -> Self {
        Record { writer, fields, placed: 0, strays: Vec::new() }
    }

    #[inline]
    pub(super) fn index_of(&self, name: &str) -> Result<usize, Fault> {
        match self.fields.get(self.placed) {
            Some(next) if next.name == name => Ok(self.placed),
            _ => self.search(name),
        }
    }

    fn search(&self, name: &str) -> Result<usize, Fault> {
        let index = self.fields.position(name);
        index.ok_or_else(|| Fault::new(format_args!("the Avro schema has no field {}", excerpt(name))))
    }

    #[inline]
    pub(super) fn put<T: Serialize + ?Sized>(&mut self, index: usize, value: &T) -> Result<(), Fault> {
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
    pub(super) fn finish(self) -> Result<(), Fault> {
        if self.placed == self.fields.len() && self.strays.is_empty() { Ok(()) } else { self.arrange() }
    }

    /// Writes the remaining fields in order after the strays, then closes the gap.
    fn arrange(mut self) -> Result<(), Fault> {
        let end = self.writer.out.len();
        let start = self.strays.first().map_or(end, |(_, bytes)| bytes.start);
        self.strays.sort_unstable_by_key(|(index, _)| *index);
        let mut strays = self.strays.iter().peekable();
        for (index, Field { name, ty, default, .. }) in self.fields.iter().enumerate().skip(self.placed) {
            match (strays.next_if(|(stray, _)| *stray <= index), default) {
                (Some(&(stray, _)), _) if stray < index => return Err(repeated(&self.fields[stray])),
                (Some((_, bytes)), _) => self.writer.out.extend_from_within(bytes.clone()),
                (None, Some(default)) => self.writer.out.extend_from_slice(default),
                (None, None) if self.writer.types.is_nullable(*ty) => self.writer.value(*ty, &())?,
                (None, None) => return Err(Fault::new("it is missing, and has no default").in_field(name)),
            }
        }
        self.writer.out.drain(start..end);
        strays.next().map_or(Ok(()), |&(stray, _)| Err(repeated(&self.fields[stray])))
    }
}

fn repeated(field: &Field) -> Fault {
    Fault::new("it is given twice").in_field(&field.name)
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
