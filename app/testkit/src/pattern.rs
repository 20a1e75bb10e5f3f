//! Compares records by what a test says of them.

use std::collections::BTreeSet;

use serde_json::{Map, Value};

use crate::TestRecord;
use crate::diff::compare;
use crate::trouble::Checked;
use crate::wire::{Wire, show_bytes};

/// What a test says of a record.
pub(crate) struct Pattern {
    pub(crate) stated: Map<String, Value>,
    /// Whether the value may have more fields than are stated.
    open: bool,
}

impl Pattern {
    pub(crate) fn new(record: &TestRecord, wire: &mut Wire) -> Checked<Self> {
        let value = record.value.as_ref().map(|value| wire.value(value)).transpose()?;
        let headers = record.headers.iter().map(|(name, value)| (name.clone(), show_bytes(value.as_deref())));
        let parts = [
            ("key", record.key.as_ref().map(|key| show_bytes(key.as_deref()))),
            ("value", value.map(|value| wire.show_value(value.as_deref())).or_else(|| record.fields.clone())),
            ("time", record.time.map(|time| time.millis().into())),
            ("headers", (!record.headers.is_empty()).then(|| headers.collect())),
            ("partition", record.partition.map(Value::from)),
            (
                "parents",
                record.parents.as_ref().map(|parents| BTreeSet::from_iter(parents.clone()).into_iter().collect()),
            ),
        ];
        let stated = parts.into_iter().filter_map(|(name, part)| Some((name.to_owned(), part?))).collect();
        Ok(Self { stated, open: record.fields.is_some() })
    }

    /// The parts of a record that this says something of.
    fn parts_of(&self, record: &Value) -> Value {
        let part = |(name, stated): (&String, &Value)| {
            let got = &record[name];
            let part = match (name.as_str(), stated) {
                ("headers", Value::Object(names)) => {
                    names.keys().map(|name| (name.clone(), got[name].clone())).collect()
                }
                ("value", _) if self.open => fields_of(got, stated),
                ("cause", Value::String(words)) if got.as_str().is_some_and(|cause| cause.contains(words)) => {
                    stated.clone()
                }
                _ => got.clone(),
            };
            (name.clone(), part)
        };
        self.stated.iter().map(part).collect()
    }
}

/// The value without the fields that `stated` lacks.
fn fields_of(value: &Value, stated: &Value) -> Value {
    let (Value::Object(fields), Value::Object(stated)) = (value, stated) else { return value.clone() };
    stated.iter().filter_map(|(name, stated)| Some((name.clone(), fields_of(fields.get(name)?, stated)))).collect()
}

/// Compares each record with the pattern in its place. Those beyond the last are shown like it.
pub(crate) fn compare_records(what: &str, wanted: &[Pattern], got: impl ExactSizeIterator<Item = Value>) -> Checked {
    let counts = format!("wanted {}, got {}", wanted.len(), got.len());
    let show = |(index, mut record): (usize, Value)| match wanted.get(index).or(wanted.last()) {
        Some(pattern) if index < wanted.len() || !pattern.stated.is_empty() => pattern.parts_of(&record),
        _ => {
            record
                .as_object_mut()
                .into_iter()
                .for_each(|parts| parts.retain(|name, _| ["key", "value", "node", "cause"].contains(&&**name)));
            record
        }
    };
    let got: Vec<_> = got.enumerate().map(show).collect();
    let wanted: Vec<_> = wanted.iter().map(|pattern| Value::Object(pattern.stated.clone())).collect();
    compare(format_args!("{what}: {counts}"), &wanted, &got)
}
