//! A whole record on one line of JSON, as `tail` and a run on files print it.

use potok_schemas::{KEY_SCHEMA_HEADER, VALUE_SCHEMA_HEADER};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::Timestamp;
use crate::format::headers::Headers;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Envelope<'a> {
    #[serde(default)]
    key: Value,
    #[serde(borrow)]
    pub(crate) value: &'a RawValue,
    #[serde(default)]
    headers: Vec<(Value, Value)>,
    pub(crate) timestamp: Option<Timestamp>,
    /// Where it was read has no say in where it goes.
    #[serde(rename = "topic")]
    _topic: Option<IgnoredAny>,
    #[serde(rename = "partition")]
    _partition: Option<IgnoredAny>,
    #[serde(rename = "offset")]
    _offset: Option<IgnoredAny>,
}

impl<'a> Envelope<'a> {
    pub(crate) fn parse(line: &'a str) -> Result<Self, String> {
        let unfit = |cause: &dyn std::fmt::Display| {
            format!("the line is not a record: {cause}; write {{\"key\": ..., \"value\": ...}}")
        };
        if !line.trim_start().starts_with('{') {
            return Err(unfit(&"it is not an object"));
        }
        serde_json::from_str(line).map_err(|error| unfit(&crate::engine::printable_cause(&error.to_string())))
    }

    /// The canonical key, if the line has one.
    pub(crate) fn key(&self) -> Option<Vec<u8>> {
        bytes(&self.key)
    }

    /// The headers, without those that name a schema: the record gets its own framing.
    pub(crate) fn headers(&self) -> Vec<u8> {
        let mut headers = Vec::new();
        for (name, value) in
            self.headers.iter().filter(|(name, _)| name != KEY_SCHEMA_HEADER && name != VALUE_SCHEMA_HEADER)
        {
            Headers::append(&mut headers, &bytes(name).unwrap_or_default(), bytes(value).as_deref());
        }
        headers
    }
}

/// Text is its UTF-8, a list of small numbers those bytes, and anything else its JSON with the fields in order.
fn bytes(shown: &Value) -> Option<Vec<u8>> {
    let json = || {
        let mut sorted = shown.clone();
        sorted.sort_all_objects();
        sorted.to_string().into_bytes()
    };
    match shown {
        Value::Null => None,
        Value::String(text) => Some(text.clone().into_bytes()),
        _ => Some(Vec::deserialize(shown).unwrap_or_else(|_| json())),
    }
}
