//! One interface over every format.

use std::fmt;
use std::sync::Arc;

use potok_config::{Format, StreamSpec};
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::avro::Avro;
use crate::tombstone::{self, Present};
use crate::{CodecError, Registry, RegistryError, check, json, plain};

/// Reads and writes one stream's values.
///
/// Make one per stream and clone it for each task. Clones share fetched schemas, and take no lock per record.
#[derive(Clone)]
pub struct Codec(Kind);

#[derive(Clone)]
enum Kind {
    Bytes,
    Text,
    Json,
    Internal,
    Avro(Avro),
}

impl Codec {
    /// The codec that a stream's settings call for.
    pub fn of(stream: &StreamSpec, registry: &Arc<dyn Registry>) -> Result<Codec, String> {
        match stream.format.as_deref().zip(stream.topic.as_deref()) {
            None => Ok(Codec::internal()),
            Some((Format::Bytes, _)) => Ok(Codec::bytes()),
            Some((Format::Text, _)) => Ok(Codec::text()),
            Some((Format::Json, _)) => Ok(Codec::json()),
            Some((Format::Avro, topic)) => {
                Codec::avro(stream.schema.as_deref().map(String::as_str), topic, registry.clone())
            }
        }
    }

    /// Values as they are.
    pub fn bytes() -> Codec {
        Codec(Kind::Bytes)
    }

    /// UTF-8, with numbers in decimal.
    pub fn text() -> Codec {
        Codec(Kind::Text)
    }

    /// One JSON value a record.
    pub fn json() -> Codec {
        Codec(Kind::Json)
    }

    /// MessagePack with field names, for state and repartitioned messages. It survives an added field.
    pub fn internal() -> Codec {
        Codec(Kind::Internal)
    }

    /// Avro in Confluent's framing. Parses `schema` and makes no registry call.
    ///
    /// Without a schema, each record is read as its writer wrote it, and nothing can be written.
    pub fn avro(schema: Option<&str>, topic: &str, registry: Arc<dyn Registry>) -> Result<Codec, String> {
        Avro::new(schema, topic, registry).map(|avro| Codec(Kind::Avro(avro)))
    }

    /// Registers an Avro schema as `TOPIC-value`, once. [`encode`](Self::encode) calls this if nobody did.
    pub fn register(&self) -> Result<(), RegistryError> {
        match &self.0 {
            Kind::Avro(avro) => avro.register(),
            _ => Ok(()),
        }
    }

    /// Reads a record's value.
    ///
    /// `None` is a tombstone. A `T` that is an `Option` sees it as `Ok(Some(None))`; any other `T` gives `Ok(None)`.
    #[inline]
    pub fn decode<T: DeserializeOwned + 'static>(&mut self, bytes: Option<&[u8]>) -> Result<Option<T>, CodecError> {
        let Some(bytes) = bytes else { return Ok(tombstone::read()) };
        match &mut self.0 {
            Kind::Bytes => plain::decode_bytes(bytes),
            Kind::Text => plain::decode_text(bytes),
            Kind::Json => json::decode(bytes),
            Kind::Internal => {
                T::deserialize(Present(&mut rmp_serde::Deserializer::from_read_ref(bytes))).map_err(CodecError::bad)
            }
            Kind::Avro(avro) => avro.decode(bytes),
        }
        .map(Some)
    }

    /// Appends a record's value to `out`. On error `out` is as before.
    ///
    /// Returns false, with nothing written, for a top-level `None`: a tombstone.
    #[inline]
    pub fn encode<T: Serialize + 'static>(&mut self, value: &T, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        if tombstone::is_none(value) {
            return Ok(false);
        }
        all_or_nothing(out, |out| match &self.0 {
            Kind::Bytes => plain::encode_bytes(value, out),
            Kind::Text => plain::encode_text(value, out),
            Kind::Json => serde_json::to_writer(out, value).map_err(CodecError::bad),
            Kind::Internal => rmp_serde::encode::write_named(out, value).map_err(CodecError::bad),
            Kind::Avro(avro) => avro.encode(value, out),
        })?;
        Ok(true)
    }

    /// Refuses a `T` that no record of this stream could be read into.
    pub fn check_reading<T: DeserializeOwned>(&self) -> Result<(), String> {
        match &self.0 {
            Kind::Bytes => check::fits_bytes::<T>(),
            Kind::Text => check::fits_text::<T>(),
            Kind::Json | Kind::Internal => Ok(()),
            Kind::Avro(avro) => avro.types().map_or(Ok(()), check::reads_avro::<T>),
        }
    }

    /// Refuses a `T` that could not be written to this stream, taking it to write the fields that it reads.
    pub fn check_writing<T: DeserializeOwned>(&self) -> Result<(), String> {
        match &self.0 {
            Kind::Avro(avro) => check::writes_avro::<T>(avro.types_for_writing()?),
            _ => self.check_reading::<T>(),
        }
    }

    /// Appends the record that one JSON value stands for. JSON `null` is a tombstone, and gives false.
    pub fn encode_json(&mut self, json: &str, out: &mut Vec<u8>) -> Result<bool, CodecError> {
        let json = json::validated(json.as_bytes())?;
        if json == "null" {
            return Ok(false);
        }
        match self.0 {
            Kind::Bytes | Kind::Text if json.starts_with('"') => {
                return self.encode(&json::decode::<String>(json.as_bytes())?, out);
            }
            Kind::Bytes | Kind::Text | Kind::Json => out.extend_from_slice(json.as_bytes()),
            Kind::Internal | Kind::Avro(_) => {
                return self.encode(&json::decode::<serde_json::Value>(json.as_bytes())?, out);
            }
        }
        Ok(true)
    }

    /// Appends a record's value as one line of JSON, with no newline. On error `out` is as before.
    pub fn decode_json(&mut self, bytes: &[u8], out: &mut Vec<u8>) -> Result<(), CodecError> {
        all_or_nothing(out, |out| match &mut self.0 {
            Kind::Bytes => match str::from_utf8(bytes) {
                Ok(text) => serde_json::to_writer(out, text).map_err(CodecError::bad),
                Err(_) => serde_json::to_writer(out, bytes).map_err(CodecError::bad),
            },
            Kind::Text => serde_json::to_writer(out, plain::utf8(bytes)?).map_err(CodecError::bad),
            Kind::Json => json::compact(bytes, out),
            Kind::Internal => json::transcode(&mut rmp_serde::Deserializer::from_read_ref(bytes), out),
            Kind::Avro(avro) => avro.decode_json(bytes, out),
        })
    }
}

#[inline]
fn all_or_nothing(
    out: &mut Vec<u8>,
    write: impl FnOnce(&mut Vec<u8>) -> Result<(), CodecError>,
) -> Result<(), CodecError> {
    let start = out.len();
    write(out).inspect_err(|_| out.truncate(start))
}

impl fmt::Debug for Codec {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.0 {
            Kind::Bytes => "Codec(bytes)",
            Kind::Text => "Codec(text)",
            Kind::Json => "Codec(json)",
            Kind::Internal => "Codec(internal)",
            Kind::Avro(_) => "Codec(avro)",
        })
    }
}
