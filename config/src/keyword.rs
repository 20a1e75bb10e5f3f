//! How the spec spells its enums.

use std::borrow::Cow;
use std::fmt;

use schemars::{JsonSchema, Schema, SchemaGenerator};

use crate::json_schema::forms::one_of;
use crate::{Clock, Format, Guarantee, Mode, OnLostInput, SegmentKind, SubjectStrategy, TimeUnit};

/// An enum that is written as one of a few words.
pub(crate) trait Keyword: Copy + 'static {
    const WORDS: &[(&str, Self)];
}

macro_rules! keywords {
    ($($kind:ident { $($variant:ident = $word:literal),+ })+) => {$(
        impl Keyword for $kind {
            const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),+];
        }

        impl JsonSchema for $kind {
            fn schema_name() -> Cow<'static, str> {
                stringify!($kind).into()
            }

            fn json_schema(_: &mut SchemaGenerator) -> Schema {
                one_of(&[$($word),+])
            }
        }

        impl fmt::Display for $kind {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(match self { $(Self::$variant => $word),+ })
            }
        }
    )+};
}

keywords! {
    Clock { EventTime = "event_time", SystemTime = "system_time", WallClock = "wall_clock" }
    Format { Bytes = "bytes", Text = "text", Json = "json", Avro = "avro" }
    Guarantee { ExactlyOnce = "exactly_once", AtLeastOnce = "at_least_once" }
    Mode { Transform = "transform", Swift = "swift", Source = "source", OrderedSource = "ordered_source" }
    OnLostInput { Stop = "stop", Skip = "skip" }
    SegmentKind { Start = "start", Point = "point", Connector = "connector", Finish = "finish" }
    SubjectStrategy { TopicName = "topic_name", RecordName = "record_name", TopicRecordName = "topic_record_name" }
    TimeUnit {
        Days = "days", Seconds = "seconds", Milliseconds = "milliseconds", Microseconds = "microseconds",
        Nanoseconds = "nanoseconds"
    }
}
