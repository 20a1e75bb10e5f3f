//! A state's values and map keys outside the engine, checked against their Rust types.

use potok_schemas::{Codec, CodecError};
use serde::{Deserialize, Serialize};

use crate::{MapKey, Message};

/// How a value is written.
pub enum Form<'a> {
    /// As the changelog holds it.
    Stored,
    /// As the field `value` of a JSON object, whose other fields are ignored.
    Json,
    /// In a topic's format.
    Topic(&'a mut Codec),
}

/// Reads a value in one form and appends it in another.
pub(crate) type Convert = fn(Form<'_>, &[u8], Form<'_>, &mut Vec<u8>) -> Result<(), CodecError>;

#[derive(Serialize, Deserialize)]
struct Object<T> {
    value: T,
}

pub(crate) fn convert<T: Message>(
    from: Form<'_>,
    bytes: &[u8],
    to: Form<'_>,
    out: &mut Vec<u8>,
) -> Result<(), CodecError> {
    let bad = |cause: &dyn std::fmt::Display| CodecError::Bad(cause.to_string());
    let null = || bad(&"null stands for no value here");
    let value: T = match from {
        Form::Stored => potok_schemas::decode_internal(bytes)?,
        Form::Json => Codec::json().decode::<Object<T>>(Some(bytes))?.ok_or_else(null)?.value,
        Form::Topic(codec) => codec.decode(Some(bytes))?.ok_or_else(null)?,
    };
    match to {
        Form::Stored => potok_schemas::encode_internal(&value, out),
        Form::Json => serde_json::to_writer(out, &Object { value }).map_err(|error| bad(&error)),
        Form::Topic(codec) => codec.encode(&value, out)?.then_some(()).ok_or_else(null),
    }
}

/// What the stored bytes of a map's key stand for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Spelling {
    /// UTF-8.
    Text,
    /// An `i64`.
    Signed,
    /// A `u64`.
    Unsigned,
    /// Anything else.
    Bytes,
}

/// The Rust type of a map's keys.
#[derive(Clone, Copy)]
pub struct MapKeyType {
    /// Its name.
    pub name: &'static str,
    /// What its bytes stand for.
    pub spelling: Spelling,
    /// Whether these bytes are a key of this type.
    pub fits: fn(&[u8]) -> bool,
}

impl MapKeyType {
    pub(crate) fn of<K: MapKey>() -> Self {
        Self { name: std::any::type_name::<K>(), spelling: K::SPELLING, fits: |bytes| K::from_bytes(bytes).is_some() }
    }
}
