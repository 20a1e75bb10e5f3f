//! Dates, times of day and timestamps.

use std::fmt;

use jiff::{SignedDuration, civil};

use crate::error::Fault;
use crate::time::{EPOCH, iso_nanos};

#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Time {
    pub(crate) kind: TimeKind,
    pub(crate) scale: Scale,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum TimeKind {
    Date,
    OfDay,
    Instant,
    Local,
}

/// What a number counts. The value is its length in nanoseconds.
#[derive(Clone, Copy, PartialEq)]
#[repr(i64)]
pub(crate) enum Scale {
    Days = 86_400_000_000_000,
    Millis = 1_000_000,
    Micros = 1_000,
    Nanos = 1,
}

const NO_DATE: &str = "a time of day has no date";

impl Time {
    /// How `Timestamp` is written everywhere.
    pub(crate) const MILLIS: Time = Time { kind: TimeKind::Instant, scale: Scale::Millis };

    /// ISO 8601.
    pub(crate) fn text(self, number: i64) -> Result<String, Fault> {
        let nanos = i128::from(number) * self.scale as i128;
        let moment = SignedDuration::try_from_nanos_i128(nanos).and_then(|since| EPOCH.checked_add(since).ok());
        match (self.kind, moment.filter(|moment| moment.year() >= 0)) {
            (TimeKind::OfDay, Some(moment)) if moment.date() == EPOCH.date() => Ok(moment.time().to_string()),
            (TimeKind::Date, Some(moment)) => Ok(moment.date().to_string()),
            (TimeKind::Instant, Some(moment)) => Ok(format!("{moment}Z")),
            (TimeKind::Local, Some(moment)) => Ok(moment.to_string()),
            (TimeKind::OfDay, _) => Err(Fault::new(format_args!("the `{self}` {number} is outside the day"))),
            _ => Err(Fault::new(format_args!("the `{self}` {number} is outside the years 0 to 9999"))),
        }
    }

    /// Milliseconds since 1970, rounded down. A date or a local time counts as UTC.
    #[inline]
    pub(crate) fn millis(self, number: i64) -> Result<i64, Fault> {
        match (self.kind, self.scale) {
            (TimeKind::OfDay, _) => Err(Fault::new(NO_DATE)),
            (_, Scale::Days) => Ok(number.saturating_mul(86_400_000)),
            (_, Scale::Millis) => Ok(number),
            (_, Scale::Micros) => Ok(number.div_euclid(1_000)),
            (_, Scale::Nanos) => Ok(number.div_euclid(1_000_000)),
        }
    }

    pub(crate) fn number_of_text(self, text: &str) -> Result<i64, &'static str> {
        self.number_of_nanos(match self.kind {
            TimeKind::OfDay => {
                let time: civil::Time = text.parse().map_err(|_| "it is not a time of day such as 03:04:05")?;
                time.duration_since(civil::Time::midnight()).as_nanos()
            }
            _ => iso_nanos(text).ok_or("it is not ISO 8601, such as 2024-01-02 or 2024-01-02T03:04:05Z")?,
        })
    }

    pub(crate) fn number_of_millis(self, millis: i64) -> Result<i64, &'static str> {
        match self.kind {
            TimeKind::OfDay => Err(NO_DATE),
            _ => self.number_of_nanos(i128::from(millis) * 1_000_000),
        }
    }

    /// Like Java, it drops the digits of a second that are too fine.
    fn number_of_nanos(self, nanos: i128) -> Result<i64, &'static str> {
        let (number, rest) = (nanos.div_euclid(self.scale as i128), nanos % self.scale as i128);
        match self.kind {
            TimeKind::Date if rest != 0 => Err("it is not the start of a day in UTC"),
            TimeKind::Date => i32::try_from(number).map(i64::from).map_err(|_| "it is out of range"),
            _ => number.try_into().map_err(|_| "it is out of range"),
        }
    }
}

impl fmt::Display for Time {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self.kind {
            TimeKind::Date => "date",
            TimeKind::OfDay => "time",
            TimeKind::Instant => "timestamp",
            TimeKind::Local => "local-timestamp",
        })?;
        f.write_str(match self.scale {
            Scale::Days => "",
            Scale::Millis => "-millis",
            Scale::Micros => "-micros",
            Scale::Nanos => "-nanos",
        })
    }
}
