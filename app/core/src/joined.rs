//! A lookup's copy of a topic whose records name schemas, or whose keys have a format.
//!
//! One key can lie in several partitions of such a topic, once for each schema id that it was written with. Those are
//! read in no particular order. So the copy keeps each partition's last word on a key, and a lookup takes the newest.

use potok_schemas::{Codec, CodecError, KEY_SCHEMA_HEADER, KeyCodec, VALUE_SCHEMA_HEADER};

use crate::format::entry;
use crate::store::{Store, Update, plain_value};
use crate::{Failure, Record};

/// The table in which a join's store keeps a topic's records.
pub(crate) const JOINED: &str = "j:";

/// Turns the records of one partition into changes to a lookup's store.
pub struct Copier {
    keys: Option<KeyCodec>,
    is_avro: bool,
    partition: u32,
}

impl Copier {
    /// `None` if the records can be stored as they are.
    pub fn of(codec: &Codec, partition: u32) -> Option<Self> {
        let (keys, is_avro) = (codec.encoded_keys().cloned(), codec.is_avro());
        (keys.is_some() || is_avro).then_some(Self { keys, is_avro, partition })
    }

    /// Makes the change that a record stands for. It is `Bad` if the key does not decode.
    pub fn apply(&mut self, update: &mut Update, record: Record<'_>) -> Result<(), CodecError> {
        // A schema's header has the form of a frame, so the two together are a framed value.
        let frame = record.headers.get(VALUE_SCHEMA_HEADER).filter(|_| self.is_avro).unwrap_or_default();
        let value = plain_value(record, frame);
        let (mut key, mut canonical) = (Vec::new(), Vec::new());
        match (&mut self.keys, record.key) {
            (_, None) => {}
            (None, Some(plain)) => {
                entry::put_key(&mut key, plain);
                update.put(JOINED, &key, value.as_deref());
            }
            (Some(keys), _) => {
                if keys.decode(record.headers.get(KEY_SCHEMA_HEADER), record.key, &mut canonical)? {
                    entry::put_key(&mut key, &canonical);
                    key.extend_from_slice(&self.partition.to_be_bytes());
                    // A tombstone is kept too, to hide what another partition has.
                    let dated = [&record.timestamp.to_be_bytes(), value.as_deref().unwrap_or_default()].concat();
                    update.put(JOINED, &key, Some(&dated));
                }
            }
        }
        Ok(())
    }
}

/// Like [`Store::get`], in a copy whose keys were decoded.
pub(crate) fn newest(store: &dyn Store, key: &[u8], value: &mut Vec<u8>) -> Result<bool, Failure> {
    let mut latest = None;
    value.clear();
    store.scan(JOINED, key, &mut |found, dated| {
        let Some((time, content)) = dated.split_first_chunk().filter(|_| found.starts_with(key)) else { return false };
        let time = Some(i64::from_be_bytes(*time));
        if time > latest {
            latest = time;
            content.clone_into(value);
        }
        true
    })?;
    Ok(!value.is_empty())
}
