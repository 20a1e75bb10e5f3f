//! How the spec spells its enums.

use std::fmt;

use crate::{Clock, Format, Guarantee, Mode, OnLostInput, SubjectStrategy, TimeUnit};

/// An enum that is written as one of a few words.
pub(crate) trait Keyword: Copy + 'static {
    const WORDS: &[(&str, Self)];
}

macro_rules! keywords {
    ($($kind:ident { $($variant:ident = $word:literal),+ })+) => {$(
        impl Keyword for $kind {
            const WORDS: &[(&str, Self)] = &[$(($word, Self::$variant)),+];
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
    SubjectStrategy { TopicName = "topic_name", RecordName = "record_name", TopicRecordName = "topic_record_name" }
    TimeUnit {
        Days = "days", Seconds = "seconds", Milliseconds = "milliseconds", Microseconds = "microseconds",
        Nanoseconds = "nanoseconds"
    }
}
