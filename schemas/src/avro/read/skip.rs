//! Passes over a value that the reader's schema or the Rust type has no field for.

use super::Reader;
use crate::avro::plan::{Source, Step};
use crate::error::Fault;

impl<'a> Reader<'a> {
    #[inline]
    pub(super) fn skip(&mut self, step: &'a Step) -> Result<(), Fault> {
        match step {
            Step::String => self.input.bytes().map(drop),
            _ => self.skip_other(step),
        }
    }

    fn skip_other(&mut self, step: &'a Step) -> Result<(), Fault> {
        let (plan, input) = (self.plan, &mut self.input);
        match step {
            Step::Null => Ok(()),
            Step::Boolean => input.boolean().map(drop),
            Step::Int | Step::Long | Step::Time(_) | Step::LongAsFloat | Step::LongAsDouble => input.long().map(drop),
            Step::Float | Step::FloatAsDouble => input.fixed(4).map(drop),
            Step::Double => input.fixed(8).map(drop),
            Step::String => input.bytes().map(drop),
            &(Step::Bytes(size) | Step::Coded(size, _)) => input.bytes_or_fixed(size).map(drop),
            Step::Enum(symbols) => input.one_of(symbols)?.as_ref().map(drop).map_err(Fault::new),
            Step::Union(branches) => input.one_of(branches).and_then(|&branch| self.skip(&plan[branch])),
            &Step::Branch(_, inner) => self.skip(&plan[inner]),
            &(Step::Array(item) | Step::Map(item)) => self.items(item, |items| {
                while items.advance()? {
                    if let Step::Map(_) = step {
                        items.reader.input.bytes()?;
                    }
                    items.reader.skip(&plan[item])?;
                }
                Ok(())
            }),
            Step::Record(record) => {
                self.count_fields(record)?;
                let mut written = record.fields.iter().filter(|field| !matches!(field.source, Source::Default(_)));
                self.nested(|reader| {
                    written.try_for_each(|field| {
                        reader.skip(&plan[field.step]).map_err(|fault| fault.in_field(&field.name))
                    })
                })
            }
            Step::Mismatch(cause) => Err(Fault::new(cause)),
        }
    }
}
