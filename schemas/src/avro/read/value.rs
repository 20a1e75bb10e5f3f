//! Reads a [`Value`], which unlike serde has decimals and times.

use serde::Deserialize;

use super::{Datum, Reader};
use crate::avro::plan::{Source, Step, StepId};
use crate::error::Fault;
use crate::{Decimal, Fields, Moment, Value};

impl<'a> Reader<'a> {
    pub(in crate::avro) fn value(&mut self, step: StepId) -> Result<Value, Fault> {
        let plan = self.plan;
        Ok(match &plan[step] {
            Step::Long => Value::Int(self.input.long()?),
            Step::String => self.input.string()?.into(),
            Step::Union(branches) => {
                let branch = *self.input.one_of(branches)?;
                return self.value(branch);
            }
            &Step::Branch(_, step) => return self.value(step),
            &Step::Time(time) => Moment::value_of(time, self.input.long()?),
            &Step::Coded(size, coded) if coded.is_number() => {
                Decimal::spelt(&coded.text(self.input.bytes_or_fixed(size)?)?).into()
            }
            &Step::Array(item) => self.items(item, |items| {
                let mut list = Vec::new();
                while items.advance()? {
                    list.push(items.reader.value(item)?);
                }
                Ok(list.into())
            })?,
            &Step::Map(item) => self.items(item, |items| {
                let mut entries = Vec::new();
                while items.advance()? {
                    entries.push((items.reader.input.string()?, items.reader.value(item)?));
                }
                Ok(Fields::from_iter(entries).into())
            })?,
            Step::Record(record) => {
                self.count_fields(record)?;
                self.nested(|reader| {
                    let mut values = Vec::with_capacity(record.fields.len());
                    for field in &record.fields {
                        let read = match field.source {
                            Source::Dropped => reader.skip(&plan[field.step]),
                            _ => reader.field(field, |reader| reader.value(field.step)).map(|value| values.push(value)),
                        };
                        read.map_err(|fault| fault.in_field(&field.name))?;
                    }
                    Ok(Fields::new(record.names.clone(), values).into())
                })?
            }
            step => Value::deserialize(Datum { reader: self, step })?,
        })
    }
}
