//! Streams: topics, formats, keys and event time.

use crate::{FieldPath, Located, Span, TopicSettings};

/// One entry of `streams`. With `topic` it is a Kafka topic that others can use; without, it stays inside the pipeline.
#[derive(Debug, Clone)]
pub struct StreamSpec {
    /// The topic's name.
    pub topic: Option<Located<String>>,
    /// How values are written. Only with `topic`. Default: `topics.format`.
    pub format: Option<Located<Format>>,
    /// The text of the Avro schema. The YAML gives the path of an `.avsc` file, relative to the spec.
    pub schema: Option<Located<String>>,
    /// The field that is the key. Absent, a message keeps its parent's key.
    pub key: Option<Located<FieldPath>>,
    /// The topic's partitions. Default: any number in a topic that exists, and the pipeline's in a new one.
    pub partitions: Option<Located<u32>>,
    /// The topic's other settings.
    pub settings: TopicSettings,
    /// Where event time comes from. Default: the record's timestamp.
    pub event_time: Option<Located<EventTime>>,
    /// How far out of order event times may be. Default: 0.
    pub disorder: Option<Located<Span>>,
    /// What to do when retention has deleted records that were not yet read.
    pub on_lost_input: OnLostInput,
    /// A header in which to write each message's id.
    pub id_header: Option<Located<String>>,
}

/// How a topic's values are written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    /// As they are.
    Bytes,
    /// UTF-8; numbers in decimal.
    Text,
    /// One JSON value.
    Json,
    /// Avro in Confluent's framing.
    Avro,
}

/// Where event time comes from: `timestamp`, `FIELD` or `{ field: FIELD, unit: seconds }`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum EventTime {
    /// The record's timestamp; on a source's output, the time that the function gave the message.
    Timestamp,
    /// A field that holds a number in `unit`, or ISO 8601 text.
    Field {
        /// The field.
        field: FieldPath,
        /// The unit of a number.
        unit: TimeUnit,
    },
}

/// The unit of a numeric event time.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum TimeUnit {
    /// Seconds since 1970, with or without a fraction.
    Seconds,
    /// Milliseconds since 1970.
    #[default]
    Milliseconds,
}

/// What to do when unread input is gone.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum OnLostInput {
    /// Stop, naming the partition and the range.
    #[default]
    Stop,
    /// Log the range and go on from the oldest record left.
    Skip,
}
