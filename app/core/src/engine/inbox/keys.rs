//! The canonical keys of an input whose keys have a format. Its records keep the bytes that the topic has.

use potok_schemas::{CodecError, KEY_SCHEMA_HEADER, KeyCodec};

use crate::{Record, Records};

pub(super) struct DecodedKeys {
    codec: KeyCodec,
    /// Each key as a record's value, under the index of the record that it is from.
    keys: Records<()>,
}

impl DecodedKeys {
    pub(super) fn new(codec: KeyCodec) -> Self {
        Self { codec, keys: Records::default() }
    }

    /// Decodes the key of the record at `index`, unless that is done.
    pub(super) fn decode(&mut self, index: usize, record: Record<'_>) -> Result<(), CodecError> {
        // Bad records that were passed over.
        while self.keys.len() < index {
            self.keys.push((), Record::default());
        }
        if self.keys.len() == index {
            let header = record.headers.get(KEY_SCHEMA_HEADER);
            self.keys.push_with((), Record::default(), |out| self.codec.decode(header, record.key, out))?;
        }
        Ok(())
    }

    /// The record at `index` with its canonical key, if that is decoded.
    pub(super) fn apply<'a>(&'a self, index: usize, record: Record<'a>) -> Record<'a> {
        if index < self.keys.len() { Record { key: self.keys.get(index).value, ..record } } else { record }
    }

    pub(super) fn clear(&mut self) {
        self.keys.clear();
    }
}
