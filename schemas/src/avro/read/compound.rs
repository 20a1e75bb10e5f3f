//! Reads records, arrays and maps.

use std::mem::replace;

use serde::de::{DeserializeSeed, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::{Datum, Reader};
use crate::avro::plan::{FieldStep, RecordStep, Source, Step, StepId};
use crate::avro::wire::Input;
use crate::error::Fault;

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn record<V: Visitor<'a>>(&mut self, record: &'a RecordStep, visitor: V) -> Result<V::Value, Fault> {
        self.count_fields(record)?;
        self.nested(|reader| {
            let mut fields = Fields { reader, rest: &record.fields };
            let value = visitor.visit_map(&mut fields)?;
            if fields.rest.is_empty() { Ok(value) } else { Err(left_unread()) }
        })
    }

    /// A default is read by the same code as a written field, from other bytes.
    #[inline(always)]
    pub(super) fn field<T>(&mut self, field: &'a FieldStep, read: impl FnOnce(&mut Self) -> T) -> T {
        let aside = match &field.source {
            // Its items are paid for in the record's cost.
            Source::Default(bytes) => {
                Some((replace(&mut self.input, Input(bytes)), replace(&mut self.items_left, u64::MAX)))
            }
            _ => None,
        };
        let value = read(self);
        if let Some(aside) = aside {
            (self.input, self.items_left) = aside;
        }
        value
    }

    pub(super) fn items<T>(
        &mut self,
        item: StepId,
        read: impl FnOnce(&mut Items<'_, 'a>) -> Result<T, Fault>,
    ) -> Result<T, Fault> {
        self.nested(|reader| {
            let mut items = Items { reader, item, in_block: 0, ended: false };
            let value = read(&mut items)?;
            if items.advance()? { Err(left_unread()) } else { Ok(value) }
        })
    }
}

/// Reading on from the middle of a value would give wrong values for all that follows.
fn left_unread() -> Fault {
    Fault::new("the Rust type takes fewer items than were written")
}

struct Fields<'r, 'a> {
    reader: &'r mut Reader<'a>,
    rest: &'a [FieldStep],
}

impl<'a> MapAccess<'a> for Fields<'_, 'a> {
    type Error = Fault;

    #[inline(always)]
    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        while let [field, rest @ ..] = self.rest {
            let Source::Dropped = field.source else {
                return seed.deserialize(field.name.as_str().into_deserializer()).map(Some);
            };
            self.reader.skip(&self.reader.plan[field.step]).map_err(|fault| fault.in_field(&field.name))?;
            self.rest = rest;
        }
        Ok(None)
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let field = self.rest.split_off_first().ok_or_else(|| Fault::new("the record has no more fields"))?;
        let value = self.reader.field(field, |reader| seed.deserialize(reader.datum(field.step)));
        value.map_err(|fault| fault.in_field(&field.name))
    }
}

/// The items of an array or the entries of a map, which come in blocks.
pub(super) struct Items<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
    item: StepId,
    in_block: u64,
    ended: bool,
}

impl Items<'_, '_> {
    /// Moves to the next item, if there is one.
    #[inline]
    pub(super) fn advance(&mut self) -> Result<bool, Fault> {
        if self.in_block == 0 && !self.ended {
            let count = self.reader.input.long()?;
            if count < 0 {
                let _size_in_bytes = self.reader.input.long()?;
            }
            (self.in_block, self.ended) = (count.unsigned_abs(), count == 0);
            let left = self.reader.items_left.checked_sub(self.in_block);
            self.reader.items_left = left.ok_or_else(|| Fault::new("the record claims more items than it can hold"))?;
        }
        self.in_block = self.in_block.saturating_sub(1);
        Ok(!self.ended)
    }
}

impl<'a> SeqAccess<'a> for Items<'_, 'a> {
    type Error = Fault;

    #[inline]
    fn next_element_seed<T: DeserializeSeed<'a>>(&mut self, seed: T) -> Result<Option<T::Value>, Fault> {
        self.advance()?.then(|| seed.deserialize(self.reader.datum(self.item))).transpose()
    }
}

impl<'a> MapAccess<'a> for Items<'_, 'a> {
    type Error = Fault;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Fault> {
        self.advance()?.then(|| seed.deserialize(Datum { reader: self.reader, step: &Step::String })).transpose()
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        seed.deserialize(self.reader.datum(self.item))
    }
}
