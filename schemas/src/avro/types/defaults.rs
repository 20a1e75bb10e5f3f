//! Checks fields' defaults and encodes them, once for each schema.

use std::collections::BTreeMap;

use serde_json::Value;

use super::{Type, TypeId, Types};
use crate::avro::MAX_DEPTH;
use crate::avro::wire::{put_bytes, put_long};

/// The most values and bytes in a schema's defaults. A record's default takes in its fields' defaults, so that a few
/// lines can stand for any number of values.
const MAX_WORK: usize = 4 << 20;

/// As the schema spells them, by the record and the field's position in it.
#[derive(Default)]
pub(super) struct Defaults(pub(super) BTreeMap<(TypeId, usize), Value>);

impl Defaults {
    pub(super) fn encode_into(&self, types: &mut Types) -> Result<(), String> {
        let mut work_left = MAX_WORK;
        for (&(record, index), default) in &self.0 {
            let Type::Record { name, fields } = &types[record] else { continue };
            let (field, mut out) = (&fields[index], Vec::new());
            let mut encoder = Encoder { types, defaults: self, out: &mut out, work_left: &mut work_left };
            if encoder.value(field.ty, default, 0).is_none() {
                let cause = match work_left {
                    0 => "makes the defaults larger than 4 MiB".to_owned(),
                    _ => format!(
                        "is {}, which is not a value of {}",
                        format_args!("{:.60}", default.to_string()),
                        types[field.ty]
                    ),
                };
                return Err(format!("the default of `{}.{}` {cause}", name.short, field.name));
            }
            if let Type::Record { fields, .. } = &mut types.nodes[record].ty {
                fields.list[index].default = Some(out);
            }
        }
        Ok(())
    }
}

struct Encoder<'a> {
    types: &'a Types,
    defaults: &'a Defaults,
    out: &'a mut Vec<u8>,
    work_left: &'a mut usize,
}

impl Encoder<'_> {
    fn spend(&mut self, work: usize) -> Option<()> {
        *self.work_left = self.work_left.saturating_sub(work);
        (*self.work_left > 0).then_some(())
    }

    fn value(&mut self, id: TypeId, value: &Value, depth: u32) -> Option<()> {
        self.spend(1 + value.as_str().map_or(0, str::len))?;
        let (types, defaults, inner) = (self.types, self.defaults, (depth <= MAX_DEPTH).then_some(depth + 1)?);
        match &types[id] {
            Type::Null => value.as_null()?,
            Type::Boolean => self.out.push(value.as_bool()?.into()),
            Type::Int => put_long(i32::try_from(value.as_i64()?).ok()?.into(), self.out),
            Type::Long => put_long(value.as_i64()?, self.out),
            Type::Float => self.out.extend((real(value)? as f32).to_le_bytes()),
            Type::Double => self.out.extend(real(value)?.to_le_bytes()),
            Type::String => put_bytes(value.as_str()?.as_bytes(), self.out),
            Type::Bytes => put_bytes(&latin1(value)?, self.out),
            &Type::Fixed { size, .. } => {
                // As Java does.
                let mut bytes = latin1(value)?;
                self.spend(size)?;
                bytes.resize(size, 0);
                self.out.extend(bytes);
            }
            Type::Enum { symbols, .. } => put_long(symbols.iter().position(|symbol| value == symbol)? as i64, self.out),
            &Type::Array(item) => {
                for value in value.as_array()? {
                    put_long(1, self.out);
                    self.value(item, value, inner)?;
                }
                put_long(0, self.out);
            }
            &Type::Map(item) => {
                for (key, value) in value.as_object()? {
                    self.spend(key.len())?;
                    put_long(1, self.out);
                    put_bytes(key.as_bytes(), self.out);
                    self.value(item, value, inner)?;
                }
                put_long(0, self.out);
            }
            Type::Union(branches) => {
                let start = self.out.len();
                let is_spelt_number = |id: TypeId| value.is_string() && matches!(types[id], Type::Float | Type::Double);
                branches.iter().enumerate().filter(|(_, id)| !is_spelt_number(**id)).find_map(|(index, &branch)| {
                    self.out.truncate(start);
                    put_long(index as i64, self.out);
                    self.value(branch, value, depth)
                })?;
            }
            Type::Record { fields, .. } => {
                let given = value.as_object()?;
                for (index, field) in fields.iter().enumerate() {
                    self.value(field.ty, given.get(&field.name).or_else(|| defaults.0.get(&(id, index)))?, inner)?;
                }
            }
        }
        Some(())
    }
}

/// JSON has no number for `"NaN"` or `"Infinity"`.
fn real(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.parse().ok())
}

fn latin1(value: &Value) -> Option<Vec<u8>> {
    value.as_str()?.chars().map(|letter| u8::try_from(letter).ok()).collect()
}
