//! Records as people and scripts read them.

use potok_core::Record;
use potok_schemas::{Codec, CodecError, KEY_SCHEMA_HEADER, KeyCodec, VALUE_SCHEMA_HEADER};
use serde_json::value::RawValue;

/// Bytes as text or as a list of numbers, or null.
pub(crate) fn raw(bytes: Option<&[u8]>) -> Box<RawValue> {
    bytes.and_then(|bytes| decoded(&mut Codec::bytes(), bytes).ok()).unwrap_or_default()
}

/// Each header's name and value.
pub(crate) fn headers(record: Record<'_>) -> Vec<[Box<RawValue>; 2]> {
    record.headers.iter().map(|(name, value)| [raw(Some(name)), raw(value)]).collect()
}

fn decoded(codec: &mut Codec, bytes: &[u8]) -> Result<Box<RawValue>, CodecError> {
    let mut text = Vec::new();
    codec.decode_json(bytes, &mut text)?;
    serde_json::from_slice(&text).map_err(|error| CodecError::Bad(error.to_string()))
}

/// Decodes one topic's records to JSON.
pub(crate) struct Viewer {
    codec: Codec,
    keys: Option<KeyCodec>,
}

impl Viewer {
    pub(crate) fn new(codec: &Codec) -> Self {
        Self { keys: codec.keys().cloned(), codec: codec.clone() }
    }

    /// The canonical key.
    pub(crate) fn key(&mut self, record: Record<'_>) -> Result<Box<RawValue>, CodecError> {
        let (Some(keys), mut key) = (&mut self.keys, Vec::new()) else { return Ok(raw(record.key)) };
        let present = keys.decode(record.headers.get(KEY_SCHEMA_HEADER), record.key, &mut key)?;
        Ok(raw(present.then_some(&key)))
    }

    /// The value; null for a tombstone.
    pub(crate) fn value(&mut self, record: Record<'_>) -> Result<Box<RawValue>, CodecError> {
        let Some(value) = record.value else { return Ok(raw(None)) };
        let frame = record.headers.get(VALUE_SCHEMA_HEADER).filter(|_| self.codec.is_avro()).unwrap_or_default();
        decoded(&mut self.codec, &[frame, value].concat())
    }
}
