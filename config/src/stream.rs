//! Streams: topics, formats, keys and event time.

use schemars::JsonSchema;

use crate::json_schema::forms::{Either, GroupStart, TimeField};
use crate::{FieldPath, Located, Span, Start, TopicSettings};

/// One entry of `streams`. With `topic` it is a Kafka topic that others can use; without, it stays inside the pipeline.
#[derive(Debug, Clone, Default, JsonSchema)]
pub struct StreamSpec {
    /// The topic's name.
    pub topic: Option<Located<String>>,
    /// How values are written. Only with `topic`. Default: `topics.format`.
    pub format: Option<Located<Format>>,
    /// The text of the Avro schema. The YAML gives the path of an `.avsc` file, relative to the spec.
    pub schema: Option<Located<String>>,
    /// The texts of schemas that define types which `schema` or `key_schema` names. The YAML gives a list of paths.
    pub schema_references: Vec<String>,
    /// What the subject of `schema` is named after.
    pub subject_strategy: SubjectStrategy,
    /// How keys are written. Default: they are taken as they are.
    pub key_format: Option<Located<Format>>,
    /// The text of the keys' Avro schema. The YAML gives a path.
    pub key_schema: Option<Located<String>>,
    /// What the subject of `key_schema` is named after.
    pub key_subject_strategy: SubjectStrategy,
    /// Whether its readers get it through a repartition topic, by the keys that its records have. Default: no.
    pub repartition: bool,
    /// The field that is the key. Absent, a message keeps its parent's key.
    pub key: Option<Located<FieldPath>>,
    /// The topic's partitions. Default: any number in a topic that exists, and the pipeline's in a new one.
    #[schemars(range(min = 1, max = 10_000))]
    pub partitions: Option<Located<u32>>,
    /// The topic's other settings.
    #[schemars(flatten)]
    pub settings: TopicSettings,
    /// Where event time comes from. Default: the record's timestamp.
    #[schemars(with = "Either<String, TimeField>")]
    pub event_time: Option<Located<EventTime>>,
    /// How far out of order event times may be. Default: 0.
    pub disorder: Option<Located<Span>>,
    /// Where to begin reading, if no position is stored. Default: at the beginning.
    #[schemars(with = "Either<String, GroupStart>")]
    pub start: Option<Located<Start>>,
    /// What to do when retention has deleted records that were not yet read.
    pub on_lost_input: OnLostInput,
    /// A header in which to write each message's id.
    pub id_header: Option<Located<String>>,
}

impl StreamSpec {
    /// The keys' format, if a key's bytes in the topic are not the key.
    pub fn decoded_key(&self) -> Option<Located<Format>> {
        self.key_format.filter(|format| matches!(format.value, Format::Json | Format::Avro))
    }

    /// Where it first says that it is Avro, if its values or its keys are.
    pub fn avro(&self) -> Option<Located<Format>> {
        [self.format, self.key_format].into_iter().flatten().find(|format| format.value == Format::Avro)
    }
}

/// What a schema's subject in the registry is named after.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum SubjectStrategy {
    /// `TOPIC-value`, or `TOPIC-key`.
    #[default]
    TopicName,
    /// The record's full name.
    RecordName,
    /// The topic, a hyphen, and the record's full name.
    TopicRecordName,
}

/// How a topic's values or keys are written.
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
    /// Days since 1970.
    Days,
    /// Seconds since 1970, with or without a fraction.
    Seconds,
    /// Milliseconds since 1970.
    #[default]
    Milliseconds,
    /// Microseconds since 1970.
    Microseconds,
    /// Nanoseconds since 1970.
    Nanoseconds,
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
