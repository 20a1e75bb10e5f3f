//! Importing a compacted topic, such as the changelog of a store in Kafka Streams.

use potok_core::Failure;
use potok_core::engine::{printable, printable_cause};
use potok_core::format::entry::{self, NEVER, TableKind};
use potok_core::plan::{Form, StatePlan};
use potok_schemas::{Codec, CodecError, KeyCodec};

use super::{Incoming, Staging};
use crate::tools::placement::Origin;
use crate::tools::snapshot::{PLAIN, each};
use crate::tools::{Edit, Tools, patiently};

/// A topic that has each key's latest value.
pub struct TopicSource {
    /// Its name.
    pub topic: String,
    /// How its values are written.
    pub values: ValueFormat,
    /// How its keys are, unless they are the same bytes as the pipeline's keys.
    pub keys: Option<KeyCodec>,
}

/// How a topic's values are written.
pub enum ValueFormat {
    /// In a format that a stream can have.
    Codec(Codec),
    /// As numbers, end to end. One is the value itself; more are its fields, in order.
    Numbers(Vec<Number>),
}

/// One of Java's numbers, big-endian, as its serializers and `ByteBuffer` write them.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Number {
    bytes: usize,
    is_float: bool,
}

impl Number {
    /// The number that Java calls so.
    pub fn named(name: &str) -> Option<Self> {
        let all = [("short", 2, false), ("int", 4, false), ("long", 8, false), ("float", 4, true), ("double", 8, true)];
        all.into_iter().find(|(each, ..)| *each == name).map(|(_, bytes, is_float)| Self { bytes, is_float })
    }

    fn read(self, bytes: &[u8]) -> Option<serde_json::Number> {
        let bits = bytes.iter().fold(i64::from(bytes[0].cast_signed() >> 7), |bits, byte| bits << 8 | i64::from(*byte));
        match (self.is_float, self.bytes) {
            (false, _) => Some(bits.into()),
            (true, 4) => serde_json::Number::from_f64(f32::from_bits(bits as u32).into()),
            (true, _) => serde_json::Number::from_f64(f64::from_bits(bits as u64)),
        }
    }
}

/// Numbers from Java, as the JSON that [`Form::Json`] reads.
fn as_json(numbers: &[Number], mut bytes: &[u8]) -> Result<Vec<u8>, CodecError> {
    let length: usize = numbers.iter().map(|number| number.bytes).sum();
    if bytes.len() != length {
        return Err(CodecError::Bad(format!("the value has {} bytes, and the format {length}", bytes.len())));
    }
    let values: Option<Vec<_>> = numbers.iter().map(|number| number.read(bytes.split_off(..number.bytes)?)).collect();
    let object = match &values.ok_or_else(|| CodecError::Bad("a number is not finite".to_owned()))?[..] {
        [only] => serde_json::json!({ "value": only }),
        several => serde_json::json!({ "value": several }),
    };
    Ok(object.to_string().into_bytes())
}

impl Tools {
    /// Imports each key's latest value as its value in a state. With `replace`, the state loses its other keys.
    pub fn import_topic(&self, mut source: TopicSource, name: &str, replace: bool) -> Result<Edit<'_>, Failure> {
        let (state, topic) = (self.state_named(name).map_err(Failure::Stop)?, source.topic.clone());
        if !matches!(state.kind, TableKind::Value | TableKind::External) {
            return Err(Failure::Stop(format!(
                "`{name}` is {}, and a topic can only fill value state",
                state.kind.describe()
            )));
        }
        let is_legal = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        let info = if topic.chars().all(is_legal) { patiently(|| self.log.describe(&topic))? } else { None };
        let info = info.ok_or_else(|| Failure::Stop(format!("there is no topic {topic:?}")))?;
        if !info.compacted && patiently(|| self.log.starts(&topic, 0..info.partitions))?.iter().any(|start| *start > 0)
        {
            return Err(Failure::Stop(format!(
                "topic {topic} is not only compacted, and has lost its oldest records: keys may be missing"
            )));
        }
        let (mut edit, mut staging) = self.begin_import()?;
        // A group that still runs is refused before its state is read, and one that runs meanwhile after.
        self.pin_starts(&mut edit)?;
        let pins = std::mem::take(&mut edit.pins);
        edit.summary.positions.clear();
        for partition in 0..info.partitions {
            each(&*self.restore_plain((&topic, &info), partition, 1)?, PLAIN, &[], |key, value| {
                let key = entry::split_key(key).0;
                staging.add_record(state, &mut source, (partition, info.partitions), &key, value).map_err(|error| {
                    let (key, cause) = (printable(&key), printable_cause(&error.to_string()));
                    Failure::Stop(format!(
                        "topic {topic} partition {partition} key {key}: {cause}; nothing was imported"
                    ))
                })?;
                staging.spill(false)
            })?;
        }
        if let count @ 1.. = staging.repeats()? {
            return Err(Failure::Stop(format!(
                "topic {topic} has {count} keys more than once, in other partitions or spellings; nothing was imported"
            )));
        }
        let edit = staging.finish(edit, replace)?;
        let mut groups =
            crate::start::declared(&self.plan).filter(|(_, start)| matches!(start, potok_config::Start::Group(_)));
        match groups.find(|(input, _)| pins.get(&input.id) != edit.pins.get(&input.id)) {
            Some((_, start)) => Err(Failure::Stop(format!("{start} have moved meanwhile; nothing was imported"))),
            None => Ok(edit),
        }
    }
}

impl<'a> Staging<'a> {
    fn add_record(
        &mut self,
        state: &'a StatePlan,
        source: &mut TopicSource,
        origin: Origin,
        key: &[u8],
        value: &[u8],
    ) -> Result<(), CodecError> {
        let ((expires, value), mut decoded) = (entry::split_header(value).map_err(CodecError::Bad)?, Vec::new());
        let key = match &mut source.keys {
            Some(keys) => keys
                .decode(None, Some(key), &mut decoded)?
                .then_some(&decoded[..])
                .ok_or_else(|| CodecError::Bad("the key is null".to_owned()))?,
            None => key,
        };
        let object;
        let value = match &mut source.values {
            ValueFormat::Codec(codec) => (Form::Topic(codec), value),
            ValueFormat::Numbers(numbers) => {
                object = as_json(numbers, value)?;
                (Form::Json, &object[..])
            }
        };
        let expires = Some(expires).filter(|expires| *expires != NEVER);
        self.add(state, Incoming { key, origin: Some(origin), subkey: &[], expires, value: Some(value) })
    }
}
