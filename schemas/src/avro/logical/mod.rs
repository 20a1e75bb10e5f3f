//! Logical types. Serde has no dates, decimals or UUIDs, and every library's types for them read and write text, so
//! text is what a logical type is turned into and made from.

mod decimal;
mod duration;
mod time;

use std::fmt;

use apache_avro::Uuid;
use apache_avro::schema::{Schema, UuidSchema};

pub(crate) use self::time::{Scale, Time, TimeKind};
use crate::error::Fault;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Logical {
    /// On an `int` or a `long`.
    Time(Time),
    /// On `bytes` or `fixed`. A UUID may also be on a `string`.
    Coded(Coded),
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Coded {
    Decimal { precision: usize, scale: usize },
    BigDecimal,
    Uuid,
    Duration,
}

impl Logical {
    pub(crate) fn of(schema: &Schema) -> Option<Logical> {
        let time = |kind, scale| Logical::Time(Time { kind, scale });
        Some(match schema {
            Schema::Date => time(TimeKind::Date, Scale::Days),
            Schema::TimeMillis => time(TimeKind::OfDay, Scale::Millis),
            Schema::TimeMicros => time(TimeKind::OfDay, Scale::Micros),
            Schema::TimestampMillis => time(TimeKind::Instant, Scale::Millis),
            Schema::TimestampMicros => time(TimeKind::Instant, Scale::Micros),
            Schema::TimestampNanos => time(TimeKind::Instant, Scale::Nanos),
            Schema::LocalTimestampMillis => time(TimeKind::Local, Scale::Millis),
            Schema::LocalTimestampMicros => time(TimeKind::Local, Scale::Micros),
            Schema::LocalTimestampNanos => time(TimeKind::Local, Scale::Nanos),
            Schema::Decimal(decimal) => {
                Logical::Coded(Coded::Decimal { precision: decimal.precision.get(), scale: decimal.scale })
            }
            Schema::BigDecimal => Logical::Coded(Coded::BigDecimal),
            Schema::Uuid(UuidSchema::String | UuidSchema::Fixed(_)) => Logical::Coded(Coded::Uuid),
            Schema::Duration(_) => Logical::Coded(Coded::Duration),
            _ => return None,
        })
    }

    /// Whether the same bytes mean the same in both.
    pub(crate) fn agrees_with(self, other: Logical) -> bool {
        use Logical::{Coded as C, Time as T};
        match (self, other) {
            (T(a), T(b)) => a.scale == b.scale && (a.kind == TimeKind::OfDay) == (b.kind == TimeKind::OfDay),
            (C(Coded::Decimal { scale: a, .. }), C(Coded::Decimal { scale: b, .. })) => a == b,
            _ => self == other,
        }
    }
}

impl Coded {
    pub(crate) fn is_number(self) -> bool {
        matches!(self, Coded::Decimal { .. } | Coded::BigDecimal)
    }

    pub(crate) fn text(self, bytes: &[u8]) -> Result<String, Fault> {
        match self {
            Coded::Decimal { scale, .. } => decimal::text(bytes, scale.try_into().unwrap_or(i64::MAX)),
            Coded::BigDecimal => decimal::big_text(bytes),
            Coded::Uuid => Uuid::from_slice(bytes).map(|uuid| uuid.to_string()).map_err(Fault::new),
            Coded::Duration => duration::text(bytes),
        }
    }

    /// The bytes that `text` stands for, or why there are none. `size` is that of a `fixed`.
    pub(crate) fn bytes(self, text: &str, size: Option<usize>) -> Result<Vec<u8>, &'static str> {
        match self {
            Coded::Decimal { precision, scale } => decimal::bytes(text, precision, scale, size),
            Coded::BigDecimal => decimal::big_bytes(text),
            Coded::Uuid => Uuid::try_parse(text).map(Vec::from).map_err(|_| "it is not a UUID"),
            Coded::Duration => duration::bytes(text),
        }
    }
}

impl fmt::Display for Logical {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Logical::Time(time) => time.fmt(f),
            Logical::Coded(Coded::Decimal { precision, scale }) => write!(f, "decimal({precision}, {scale})"),
            Logical::Coded(Coded::BigDecimal) => f.write_str("big-decimal"),
            Logical::Coded(Coded::Uuid) => f.write_str("uuid"),
            Logical::Coded(Coded::Duration) => f.write_str("duration"),
        }
    }
}
