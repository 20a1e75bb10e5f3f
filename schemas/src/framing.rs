//! How Confluent's serializers name a record's schema: in front of the key or value, or in a header.

use std::fmt;

/// The header that names the schema of a record's key, which then has no frame.
pub const KEY_SCHEMA_HEADER: &str = "__key_schema_id";
/// The header that names the schema of a record's value, which then has no frame.
pub const VALUE_SCHEMA_HEADER: &str = "__value_schema_id";

/// A schema's name in the registry.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) enum SchemaId {
    /// Framed as a zero and four bytes.
    Number(u32),
    /// Framed as a one and sixteen bytes.
    Guid([u8; 16]),
}

impl SchemaId {
    /// The id that `bytes` begin with, and the rest.
    #[inline]
    pub(crate) fn split(bytes: &[u8]) -> Option<(SchemaId, &[u8])> {
        match bytes {
            &[0, a, b, c, d, ref rest @ ..] => Some((SchemaId::Number(u32::from_be_bytes([a, b, c, d])), rest)),
            [1, rest @ ..] => rest.split_first_chunk().map(|(guid, rest)| (SchemaId::Guid(*guid), rest)),
            _ => None,
        }
    }

    /// A header holds a frame and nothing else.
    pub(crate) fn of_header(header: &[u8]) -> Option<SchemaId> {
        SchemaId::split(header).and_then(|(id, rest)| rest.is_empty().then_some(id))
    }
}

/// The frame of a schema's number.
#[inline]
pub(crate) fn frame(id: u32) -> [u8; 5] {
    let [a, b, c, d] = id.to_be_bytes();
    [0, a, b, c, d]
}

impl fmt::Display for SchemaId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            SchemaId::Number(number) => number.fmt(f),
            SchemaId::Guid(bytes) => bytes.iter().enumerate().try_for_each(|(index, byte)| {
                write!(f, "{}{byte:02x}", if matches!(index, 4 | 6 | 8 | 10) { "-" } else { "" })
            }),
        }
    }
}
