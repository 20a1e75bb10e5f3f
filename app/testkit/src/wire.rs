//! How one stream's records are written and shown.

use std::fs::File;
use std::io::BufReader;
use std::path::Path;

use potok_config::{FieldPath, Format};
use potok_core::format::headers::Headers;
use potok_core::format::partition_of;
use potok_core::lines::Lines;
use potok_core::plan::Plan;
use potok_core::{Message, Record, Records, Timestamp};
use potok_schemas::{Codec, key_of};
use serde_json::{Map, Value, json};

use crate::record::{Payload, Received, TestRecord};
use crate::trouble::{Checked, Trouble};

/// A stream's format.
pub(crate) struct Wire {
    pub(crate) name: String,
    /// Its index among the plan's topics, unless it stays inside the pipeline.
    pub(crate) topic: Option<usize>,
    codec: Codec,
    key_field: Option<FieldPath>,
    /// Whether its values are text or bytes, so that `1.10` in a case is not a number.
    plain: bool,
}

/// The name of each stream, with repeats.
pub(crate) fn streams(plan: &Plan) -> impl Iterator<Item = &String> {
    plan.topics.iter().flat_map(|topic| &topic.stream).chain(plan.stages.iter().flat_map(|stage| &stage.streams))
}

pub(crate) fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into_owned()
}

/// Text if the bytes are UTF-8, and otherwise their numbers.
pub(crate) fn show_bytes(bytes: Option<&[u8]>) -> Value {
    bytes.map_or(Value::Null, |bytes| str::from_utf8(bytes).map_or_else(|_| bytes.into(), Value::from))
}

impl Wire {
    pub(crate) fn of(plan: &Plan, stream: &str) -> Checked<Self> {
        if streams(plan).all(|name| name != stream) {
            return Err(
                match plan.topics.iter().find(|topic| *topic.name == *stream).and_then(|topic| topic.stream.as_ref()) {
                    Some(name) => {
                        Trouble::misuse(format_args!("`{stream}` is a topic"), format!("use its stream, `{name}`"))
                    }
                    None => Trouble::unknown("stream", stream, streams(plan)),
                },
            );
        }
        let topic = plan.topics.iter().position(|topic| topic.stream.as_deref() == Some(stream));
        let settings = plan.spec.streams.get(stream);
        Ok(Self {
            topic,
            codec: topic.map_or_else(Codec::internal, |topic| plan.topics[topic].codec.clone()),
            key_field: settings.and_then(|stream| Some(stream.key.as_ref()?.value.clone())),
            plain: matches!(settings.and_then(|stream| stream.format.as_deref()), Some(Format::Text | Format::Bytes)),
            ..Self::internal(stream)
        })
    }

    /// The format of state, and of messages between nodes.
    pub(crate) fn internal(name: &str) -> Self {
        Self { name: name.to_owned(), topic: None, codec: Codec::internal(), key_field: None, plain: false }
    }

    /// For values that are shown as they are.
    pub(crate) fn plain(name: &str) -> Self {
        Self { codec: Codec::bytes(), plain: true, ..Self::internal(name) }
    }

    /// The topic, for a test to write to.
    pub(crate) fn input(&self) -> Checked<usize> {
        self.topic.ok_or_else(|| {
            let mend = "send to an input topic, or use `only` to start from the node that reads this stream";
            Trouble::misuse(format_args!("stream `{}` has no topic", self.name), mend)
        })
    }

    /// A value's bytes; `None` for a tombstone.
    pub(crate) fn value(&mut self, payload: &Payload) -> Checked<Option<Vec<u8>>> {
        let mut bytes = Vec::new();
        let present = match payload {
            Payload::Bytes(bytes) => return Ok(bytes.clone()),
            Payload::Literal(literal) if self.plain && literal.text.is_some() => {
                return Ok(literal.text.clone().map(String::into_bytes));
            }
            Payload::Literal(literal) => self.codec.encode_json(&literal.json.to_string(), &mut bytes),
            Payload::Typed(encode) => encode(&mut self.codec, &mut bytes),
        };
        let unfit = |cause| Trouble::misuse(format_args!("the value does not fit `{}`: {cause}", self.name), FIT);
        Ok(present.map_err(unfit)?.then_some(bytes))
    }

    /// Appends a record, with its partition.
    pub(crate) fn encode(
        &mut self,
        sent: &TestRecord,
        now: Timestamp,
        partitions: u32,
        into: &mut Records<u32>,
    ) -> Checked {
        let Some(payload) = sent.value.as_ref().filter(|_| sent.parents.is_none()) else {
            return Err(Trouble::misuse("a record that is sent has a value and no parents", "expect it instead"));
        };
        if let Some(partition) = sent.partition.filter(|partition| *partition >= partitions) {
            let mend = format!("they count from 0 and there are {partitions}; set `partitions` for more");
            return Err(Trouble::misuse(format_args!("there is no partition {partition}"), mend));
        }
        let value = self.value(payload)?;
        let key = match &sent.key {
            Some(key) => key.clone(),
            None => self.key_in(value.as_deref())?,
        };
        let mut headers = Vec::new();
        sent.headers.iter().for_each(|(name, value)| Headers::append(&mut headers, name.as_bytes(), value.as_deref()));
        let record = Record {
            key: key.as_deref(),
            value: value.as_deref(),
            headers: Headers::from_bytes(&headers),
            timestamp: sent.time.unwrap_or(now).millis(),
        };
        into.push(sent.partition.unwrap_or_else(|| home(record, partitions)), record);
        Ok(())
    }

    fn key_in(&mut self, value: Option<&[u8]>) -> Checked<Option<Vec<u8>>> {
        let Some(field) = self.key_field.clone() else { return Ok(None) };
        let (value, mut key) = (value.map(|value| self.show_value(Some(value))), Vec::new());
        let found = key_of(&value, &field, &mut key);
        Ok(found.map_err(|cause| Trouble::misuse(cause, "add the field, or give the record a `key`"))?.then_some(key))
    }

    /// Appends a file's records, as a run on files reads them.
    pub(crate) fn read_file(
        &self,
        plan: &Plan,
        path: &Path,
        now: Timestamp,
        partitions: u32,
        into: &mut Records<u32>,
    ) -> Checked {
        let unreadable =
            |cause| Trouble::misuse(format_args!("cannot read {}: {cause}", path.display()), "check the path");
        let mut file = BufReader::new(File::open(path).map_err(unreadable)?);
        let mut lines = Lines::new(plan, &plan.topics[self.input()?], now.millis());
        for number in 1.. {
            let Some(taken) = lines.read(&mut file, number == 1).map_err(unreadable)? else { break };
            taken.map_err(|cause| Trouble::misuse(format_args!("{} line {number}: {cause}", path.display()), FIT))?;
        }
        lines.records.iter().for_each(|(_, record)| into.push(home(record, partitions), record));
        Ok(())
    }

    pub(crate) fn decode<T: Message>(&mut self, value: Option<&[u8]>) -> Checked<Option<T>> {
        let unfit = |cause| {
            let message = format!("`{}` cannot be read as `{}`: {cause}", self.name, std::any::type_name::<T>());
            Trouble::misuse(message, "use the type that is written there")
        };
        value.map_or(Ok(None), |value| self.codec.decode(Some(value)).map_err(unfit))
    }

    pub(crate) fn receive<T: Message>(
        &mut self,
        partition: u32,
        record: Record<'_>,
        parents: &[String],
    ) -> Checked<Received<T>> {
        Ok(Received {
            key: record.key.map(text),
            value: self.decode(record.value)?,
            time: Timestamp::from_millis(record.timestamp),
            headers: record.headers.iter().map(|(name, value)| (text(name), text(value.unwrap_or_default()))).collect(),
            partition,
            parents: parents.to_vec(),
        })
    }

    /// A value as JSON, or as it is if it cannot be read.
    pub(crate) fn show_value(&mut self, value: Option<&[u8]>) -> Value {
        let mut text = Vec::new();
        let shown = value.and_then(|value| self.codec.decode_json(value, &mut text).ok());
        shown.and_then(|()| serde_json::from_slice(&text).ok()).unwrap_or_else(|| show_bytes(value))
    }

    /// A record's key, value, time and headers.
    pub(crate) fn show(&mut self, record: Record<'_>) -> Value {
        let headers =
            record.headers.iter().map(|(name, value)| (String::from_utf8_lossy(name).into(), show_bytes(value)));
        json!({
            "key": show_bytes(record.key),
            "value": self.show_value(record.value),
            "time": record.timestamp,
            "headers": headers.collect::<Map<_, _>>(),
        })
    }
}

const FIT: &str = "make it fit the stream's format and schema";

/// The partition of a record's key, or else the first.
pub(crate) fn home(record: Record<'_>, partitions: u32) -> u32 {
    record.key.map_or(0, |key| partition_of(key, partitions))
}
