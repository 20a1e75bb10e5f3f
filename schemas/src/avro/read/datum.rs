//! Reads one value, as whatever the Rust type asks for.

use serde::de::value::{MapAccessDeserializer, MapDeserializer, SeqDeserializer};
use serde::de::{Deserializer, IntoDeserializer, Visitor};

use super::Reader;
use super::logical::{Form, Want};
use crate::TIMESTAMP;
use crate::avro::plan::Step;
use crate::error::Fault;

/// One value, about to be read.
pub(in crate::avro) struct Datum<'r, 'a> {
    pub(super) reader: &'r mut Reader<'a>,
    pub(super) step: &'a Step,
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

    #[inline(never)]
    fn read<V: Visitor<'a>>(self, want: Want, visitor: V) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        let (step, for_json) = (datum.content(), datum.reader.for_json);
        let input = &mut datum.reader.input;
        let real = |number: f64, is_single: bool, visitor: V| match number {
            f64::INFINITY if for_json => visitor.visit_str("Infinity"),
            f64::NEG_INFINITY if for_json => visitor.visit_str("-Infinity"),
            _ if for_json && number.is_nan() => visitor.visit_str("NaN"),
            _ if is_single => visitor.visit_f32(number as f32),
            _ => visitor.visit_f64(number),
        };
        match step {
            Step::Null => visitor.visit_unit(),
            Step::Boolean => visitor.visit_bool(input.boolean()?),
            Step::Int => visitor.visit_i32(input.int()?),
            Step::Long => visitor.visit_i64(input.long()?),
            Step::Float => real(f32::from_le_bytes(input.array()?).into(), true, visitor),
            Step::Double => real(f64::from_le_bytes(input.array()?), false, visitor),
            Step::LongAsFloat => visitor.visit_f32(input.long()? as f32),
            Step::LongAsDouble => visitor.visit_f64(input.long()? as f64),
            Step::FloatAsDouble => real(f32::from_le_bytes(input.array()?).into(), false, visitor),
            Step::String => visitor.visit_borrowed_str(input.string()?),
            &Step::Bytes(size) => visitor.visit_borrowed_bytes(input.bytes_or_fixed(size)?),
            &Step::Time(time) => Form::of_time(time, input.long()?, want)?.visit(visitor),
            &Step::Coded(size, coded) => Form::of_coded(coded, input.bytes_or_fixed(size)?, want)?.visit(visitor),
            Step::Enum(symbols) => visitor.visit_borrowed_str(datum.symbol(symbols)?),
            Step::Array(item) => datum.reader.items(*item, |items| visitor.visit_seq(items)),
            Step::Map(item) => datum.reader.items(*item, |items| visitor.visit_map(items)),
            Step::Record(record) => datum.reader.record(record, visitor),
            Step::Mismatch(cause) => Err(Fault::new(cause)),
            Step::Union(_) | Step::Branch(..) => Err(Fault::new("a union holds a union")),
        }
    }
}

impl<'a> IntoDeserializer<'a, Fault> for Datum<'_, 'a> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! wanting {
    ($($want:ident: $($method:ident)*;)*) => {$($(
        #[inline]
        fn $method<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
            self.read(Want::$want, visitor)
        }
    )*)*};
}

impl<'a> Deserializer<'a> for Datum<'_, 'a> {
    type Error = Fault;

    wanting! {
        Any: deserialize_any;
        Integer: deserialize_i8 deserialize_i16 deserialize_i32 deserialize_i128
            deserialize_u8 deserialize_u16 deserialize_u32 deserialize_u128;
        Real: deserialize_f32 deserialize_f64;
        Text: deserialize_str;
        Bytes: deserialize_bytes deserialize_byte_buf;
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
            Step::Record(record) => self.reader.record(record, visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    #[inline(always)]
    fn deserialize_i64<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.step {
            Step::Long | Step::Time(_) => visitor.visit_i64(self.reader.input.long()?),
            _ => self.read(Want::Integer, visitor),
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
            _ => self.read(Want::Text, visitor),
        }
    }

    #[inline]
    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        if let Step::Null = datum.content() { visitor.visit_none() } else { visitor.visit_some(datum) }
    }

    #[inline]
    fn deserialize_newtype_struct<V: Visitor<'a>>(self, name: &'static str, visitor: V) -> Result<V::Value, Fault> {
        match self.step {
            _ if name != TIMESTAMP => visitor.visit_newtype_struct(self),
            Step::Time(time) => visitor.visit_i64(time.millis(self.reader.input.long()?)?),
            _ => self.read(Want::Millis, visitor),
        }
    }

    /// An enum's variant without data may stand for a record.
    fn deserialize_unit<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        match self.step {
            Step::Record(_) => self.deserialize_ignored_any(visitor),
            _ => self.deserialize_any(visitor),
        }
    }

    /// A `Vec<u8>` or a `[u8; N]` asks for a list.
    fn deserialize_seq<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Fault> {
        let datum = self.chosen()?;
        let &(Step::Bytes(size) | Step::Coded(size, _)) = datum.content() else {
            return datum.deserialize_any(visitor);
        };
        SeqDeserializer::new(datum.reader.input.bytes_or_fixed(size)?.iter().copied()).deserialize_any(visitor)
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
            && !matches!(datum.content(), Step::Enum(symbols) if is_symbol_of(variants, symbols))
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
        self.reader.skip(self.step)?;
        visitor.visit_unit()
    }

    serde::forward_to_deserialize_any! {
        <V: Visitor<'a>>
        bool char unit_struct tuple_struct map identifier
    }
}

/// Whether the Rust enum stands for this Avro enum itself, though one of its variants may be named like it.
fn is_symbol_of(variants: &[&str], symbols: &[Result<String, String>]) -> bool {
    symbols.first().is_some_and(|symbol| symbol.as_deref().is_ok_and(|symbol| variants.contains(&symbol)))
}
