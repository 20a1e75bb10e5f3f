//! Segments that name no pipeline type, so they support all and see the record as JSON.

use potok::execution::*;
use potok::prelude::*;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct TakeInput;

/// Takes the input as the record.
#[segment]
impl Start for TakeInput {
    fn start(&self, input: Value, _: &mut Run) -> Result<Value> {
        Ok(input)
    }
}

#[derive(Deserialize)]
struct Trim;

/// Trims white space from each field that is text.
#[segment]
impl Change for Trim {
    fn change(&self, record: &mut Value, _: &mut Run) -> Result {
        for field in record.as_object_mut().into_iter().flat_map(|fields| fields.values_mut()) {
            if let Value::String(text) = field {
                *text = text.trim().to_owned();
            }
        }
        Ok(())
    }
}

#[derive(Deserialize)]
struct Require {
    fields: Vec<String>,
}

/// Rejects a record in which one of `fields` is missing or empty.
#[segment]
impl Inspect for Require {
    fn inspect(&self, record: &Draft<Value>, _: &mut Run) -> Result {
        match self.fields.iter().find(|field| record[field].is_null() || record[field] == "") {
            Some(field) => Err(Error::bad_record(format_args!("`{field}` is required"))),
            None => Ok(()),
        }
    }
}

#[derive(Deserialize)]
struct Audit;

/// Notes which segments have run, and which fields they have changed.
#[segment]
impl Inspect for Audit {
    fn inspect(&self, record: &Draft<Value>, run: &mut Run) -> Result {
        let fields = record.as_object().into_iter().flatten();
        let changed = fields.filter(|(name, value)| record.original()[name] != **value).map(|(name, _)| name);
        let mut changed: Vec<_> = changed.collect();
        changed.sort();
        run.note(json!({ "changed": changed, "trail": run.trail() }))
    }
}

#[derive(Deserialize)]
struct GiveRecord;

/// Gives the record, with its changes, as the result.
#[segment]
impl Finish for GiveRecord {
    fn finish(&self, record: Draft<Value>, _: &mut Run) -> Result<Value> {
        Ok(record.apply())
    }
}
