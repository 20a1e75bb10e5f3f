//! A serde deserializer that follows a [`Plan`].

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeSeed, Deserializer, IgnoredAny, IntoDeserializer, MapAccess, SeqAccess, Visitor};

use super::MAX_DEPTH;
use super::plan::{FieldStep, Plan, Source, Step, StepId};
use super::wire::Input;
use crate::error::Fault;

/// Items such as `null` take no bytes, so a record's size alone does not bound how many it can claim.
const MAX_EMPTY_ITEMS: u64 = 65_536;

pub(super) struct Reader<'a> {
    plan: &'a Plan,
    input: Input<'a>,
    depth: u32,
    items_left: u64,
}

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn new(plan: &'a Plan, body: &'a [u8]) -> Self {
        Reader { plan, input: Input(body), depth: 0, items_left: body.len() as u64 + MAX_EMPTY_ITEMS }
    }

    #[inline]
    pub(super) fn root(&mut self) -> Datum<'_, 'a> {
        self.datum(0)
    }

    #[inline]
    pub(super) fn unread(&self) -> usize {
        self.input.0.len()
    }

    #[inline]
    fn datum(&mut self, step: StepId) -> Datum<'_, 'a> {
        Datum { step: &self.plan[step], reader: self }
    }

    #[inline]
    fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T, Fault>) -> Result<T, Fault> {
        if self.depth == MAX_DEPTH {
            return Err(Fault::new(format_args!("the value is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let value = read(self);
        self.depth -= 1;
        value
    }

    #[inline]
    fn record<V: Visitor<'a>>(&mut self, fields: &'a [FieldStep], visitor: V) -> Result<V::Value, Fault> {
        self.nested(|reader| {
            let mut fields = Fields { reader, rest: fields };
            let value = visitor.visit_map(&mut fields)?;
            if fields.rest.is_empty() { Ok(value) } else { Err(left_unread()) }
        })
    }

    fn items<T>(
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

    #[cold]
    fn default<V: DeserializeSeed<'a>>(&self, bytes: &'a [u8], step: StepId, seed: V) -> Result<V::Value, Fault> {
        seed.deserialize(Reader::new(self.plan, bytes).datum(step))
    }

    #[cold]
    fn skip(&mut self, step: StepId) -> Result<(), Fault> {
        self.datum(step).deserialize_ignored_any(IgnoredAny).map(drop)
    }
}

/// Reading on from the middle of a value would give wrong values for all that follows.
fn left_unread() -> Fault {
    Fault::new("the Rust type takes fewer items than were written")
}

/// One value, about to be read.
pub(super) struct Datum<'r, 'a> {
    reader: &'r mut Reader<'a>,
    step: &'a Step,
}

impl<'a> Datum<'_, 'a> {
    /// Reads the writer's choice of branch, if there is one to read.
    #[inline]
    fn chosen(mut self) -> Result<Self, Fault> {
        if let Step::Union(branches) = self.step {
            self.step = &self.reader.plan[*self.reader.input.one_of(branches)?];
        }
        Ok(self)
    }

    /// The step that reads the value itself, once the branch is chosen.
    #[inline]
    fn content(&self) -> &'a Step {
        match self.step {
            Step::Branch(_, step) => &self.reader.plan[*step],
            step => step,
        }
    }

    fn symbol(self, symbols: &'a [Result<String, String>]) -> Result<&'a str, Fault> {
        self.reader.input.one_of(symbols)?.as_deref().map_err(Fault::new)
    }
}

impl<'a> IntoDeserializer<'a, Fault> for Datum<'_, 'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

impl<'a> Deserializer<'a> for Datum<'_, 'a> {
    type Error = Fault;

    #[inline(never)]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        let step = datum.content();
        let input = &mut datum.reader.input;
        match step {
            Step::Null => visitor.visit_unit(),
            Step::Boolean => visitor.visit_bool(input.boolean()?),
            Step::Int => visitor.visit_i32(input.int()?),
            Step::Long => visitor.visit_i64(input.long()?),
            Step::Float => visitor.visit_f32(f32::from_le_bytes(input.array()?)),
            Step::Double => visitor.visit_f64(f64::from_le_bytes(input.array()?)),
            Step::LongAsFloat => visitor.visit_f32(input.long()? as f32),
            Step::LongAsDouble => visitor.visit_f64(input.long()? as f64),
            Step::FloatAsDouble => visitor.visit_f64(f32::from_le_bytes(input.array()?).into()),
            Step::Bytes => visitor.visit_borrowed_bytes(input.bytes()?),
            Step::String => visitor.visit_borrowed_str(input.string()?),
            Step::Fixed(size) => visitor.visit_borrowed_bytes(input.fixed(*size)?),
            Step::Enum(symbols) => visitor.visit_borrowed_str(datum.symbol(symbols)?),
            Step::Array(item) => datum.reader.items(*item, |items| visitor.visit_seq(items)),
            Step::Map(item) => datum.reader.items(*item, |items| visitor.visit_map(items)),
            Step::Record(fields) => datum.reader.record(fields, visitor),
            Step::Mismatch(cause) => Err(Fault::new(cause)),
            Step::Union(_) | Step::Branch(..) => Err(Fault::new("a union holds a union")),
        }
    }

    // The commonest types keep clear of the large match, so that they can be inlined.

    #[inline]
    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &'static str,
        _: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        match self.step {
            Step::Record(fields) => self.reader.record(fields, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.step {
            Step::Long => visitor.visit_i64(self.reader.input.long()?),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_u64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_i64(visitor)
    }

    #[inline(always)]
    fn deserialize_string<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.step {
            Step::String => visitor.visit_borrowed_str(self.reader.input.string()?),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        if let Step::Null = datum.content() { visitor.visit_none() } else { visitor.visit_some(datum) }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &'static str, visitor: V) -> Result<V::Value, Fault> {
        visitor.visit_newtype_struct(self)
    }

    /// A `Vec<u8>` or a `[u8; N]` asks for a list.
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        let bytes = match datum.content() {
            Step::Bytes => datum.reader.input.bytes()?,
            Step::Fixed(size) => datum.reader.input.fixed(*size)?,
            _ => return datum.deserialize_any(visitor),
        };
        SeqDeserializer::new(bytes.iter().copied()).deserialize_any(visitor)
    }

    fn deserialize_tuple<V: Visitor<'a>>(self, _: usize, visitor: V) -> Result<V::Value, Fault> {
        self.deserialize_seq(visitor)
    }

    fn deserialize_enum<V: Visitor<'a>>(
        self,
        _: &'static str,
        variants: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        if let Step::Branch(label, _) = datum.step
            && let Some(&variant) = variants.iter().find(|variant| variant.eq_ignore_ascii_case(label))
        {
            let entry = MapDeserializer::new([(variant, Datum { step: datum.content(), ..datum })].into_iter());
            return visitor.visit_enum(MapAccessDeserializer::new(entry));
        }
        match datum.content() {
            Step::Enum(symbols) => visitor.visit_enum(datum.symbol(symbols)?.into_deserializer()),
            Step::String => visitor.visit_enum(datum.reader.input.string()?.into_deserializer()),
            _ => datum.deserialize_any(visitor),
        }
    }

    #[inline]
    fn deserialize_ignored_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.step {
            Step::String => visitor.visit_borrowed_bytes(self.reader.input.bytes()?),
            _ => self.deserialize_any(visitor),
        }
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool i8 i16 i32 i128 u8 u16 u32 u128 f32 f64 char str bytes byte_buf unit unit_struct tuple_struct map identifier
    }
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
            self.reader.skip(field.step).map_err(|fault| fault.in_field(&field.name))?;
            self.rest = rest;
        }
        Ok(None)
    }

    #[inline(always)]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Fault> {
        let field = self.rest.split_off_first().ok_or_else(|| Fault::new("the record has no more fields"))?;
        match &field.source {
            Source::Default(bytes) => self.reader.default(bytes, field.step, seed),
            _ => seed.deserialize(self.reader.datum(field.step)),
        }
        .map_err(|fault| fault.in_field(&field.name))
    }
}

/// The items of an array or the entries of a map, which come in blocks.
struct Items<'r, 'a> {
    reader: &'r mut Reader<'a>,
    item: StepId,
    in_block: u64,
    ended: bool,
}

impl Items<'_, '_> {
    /// Moves to the next item, if there is one.
    #[inline]
    fn advance(&mut self) -> Result<bool, Fault> {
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
