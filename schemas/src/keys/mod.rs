//! Keys that have a format. The engine sees only their canonical form, which no schema id or field order changes.

mod canonical;
mod shape;

use self::canonical::Key;
pub(crate) use self::canonical::append_value;
use self::shape::KeyShape;
use crate::avro::Avro;
use crate::error::excerpt;
use crate::{Codec, CodecError};

/// Turns a topic's keys into their canonical form, and back.
///
/// A single value has the bytes that [`key_of`](crate::key_of) gives it, and a record of one field stands for that
/// field. Anything larger is JSON without white space, with its fields in the order of their names.
#[derive(Clone)]
pub struct KeyCodec {
    pub(crate) codec: Codec,
    /// What the key's schema takes, if there is one to write with.
    shape: Option<KeyShape>,
    /// Whether the topic holds the canonical form itself.
    pub(crate) is_plain: bool,
}

impl KeyCodec {
    /// For keys that are written as this codec's values are.
    pub fn new(codec: Codec) -> KeyCodec {
        KeyCodec { shape: codec.as_avro().and_then(Avro::types).map(KeyShape::of), codec, is_plain: false }
    }

    /// Appends a key's canonical form. `header` is the value of the record's header
    /// [`KEY_SCHEMA_HEADER`](crate::KEY_SCHEMA_HEADER). On error `out` is as before.
    ///
    /// Returns false, with nothing written, if there is no key or it is null.
    pub fn decode(&mut self, header: Option<&[u8]>, key: Option<&[u8]>, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        let Some(bytes) = key else { return Ok(false) };
        if self.is_plain {
            out.extend_from_slice(bytes);
            return Ok(true);
        }
        match self.codec.decode_with::<Key>(header, key) {
            Ok(key) => Ok(key.is_some_and(|key| key.append(out))),
            Err(CodecError::Bad(cause)) => Err(CodecError::Bad(format!("its key does not decode: {cause}"))),
            Err(retry) => Err(retry),
        }
    }

    /// Like [`encode`](Self::encode), and for JSON keys too. A number, a record or a list is written as it is, and any
    /// other key as a string; that decodes to the same key, though another producer may spell it otherwise.
    pub fn encode_any(&self, key: &[u8], out: &mut Vec<u8>) -> Result<(), CodecError> {
        if self.codec.is_avro() {
            return self.encode(key, out);
        }
        let mut again = Vec::new();
        if self.clone().decode(None, Some(key), &mut again).is_ok() && again == key {
            out.extend_from_slice(key);
            return Ok(());
        }
        serde_json::to_writer(out, crate::plain::utf8(key)?).map_err(CodecError::bad)
    }

    /// Appends the topic's form of a canonical key. On error `out` is as before.
    pub fn encode(&self, key: &[u8], out: &mut Vec<u8>) -> Result<(), CodecError> {
        let (Some(shape), Some(avro)) = (&self.shape, self.codec.as_avro()) else {
            return Err(CodecError::bad("writing a key needs `key_format: avro` and a `key_schema`"));
        };
        let start = out.len();
        avro.encode(&shape.fill(key), out).inspect_err(|_| out.truncate(start)).map_err(|error| match error {
            CodecError::Bad(cause) => {
                let key = excerpt(&String::from_utf8_lossy(key));
                CodecError::Bad(format!("the key {key} does not fit the `key_schema`: {cause}"))
            }
            retry => retry,
        })?;
        if self.is_plain {
            out.truncate(start);
            out.extend_from_slice(key);
        }
        Ok(())
    }
}
